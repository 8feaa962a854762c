// The day that answers, checks and the list's badges follow. Each tab has a field for it.
import { $ } from "./dom.js";
import { recall, remember } from "./storage.js";

export let asOf = null; // null: today, which the server knows
let listedDay = "";

export function drawAsOf(dayOfList = listedDay) {
  listedDay = dayOfList;
  for (const field of document.querySelectorAll(".as-of input")) {
    // Setting a field's value would throw away a date that is half typed.
    if (field !== document.activeElement) field.value = asOf ?? (field === $("documents-as-of") ? listedDay : "");
  }
  for (const reset of document.querySelectorAll(".as-of button")) reset.hidden = !asOf;
}

export function restoreAsOf(onChange) {
  asOf = recall("asOf");
  const choose = (day) => {
    asOf = day || null;
    remember("asOf", asOf);
    drawAsOf();
    onChange();
  };
  for (const group of document.querySelectorAll(".as-of")) {
    const field = group.querySelector("input");
    field.onchange = () => choose(field.value);
    field.onblur = () => drawAsOf();
    group.querySelector("button").onclick = () => {
      choose(null);
      group.focus();
    };
  }
  drawAsOf();
}
