// All text goes in through text nodes, so nothing from a document or a model becomes markup.
import { t } from "./texts.js";

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function problem(error, retry) {
  const again = retry && element("button", { onclick: retry }, t("retry"));
  return element("div", { className: "problem", role: "alert" }, element("span", {}, error.message), again);
}

let toastTimer;
export function toast(text) {
  $("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("toast").replaceChildren(), 2200);
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // The clipboard API is absent over plain HTTP on another machine.
    const focused = document.activeElement;
    const field = document.body.appendChild(element("textarea", { value: text }));
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    focused?.focus();
    if (!copied) return toast(t("notCopied"));
  }
  toast(t("copied"));
}
