// Where the files leave it in doubt, an admin says which edition is in force, and from when.
import * as api from "../api.js";
import { catalog, entryOf } from "../catalog.js";
import { dayField, labelled, showDialog, tickBox } from "../dialog.js";
import { element } from "../dom.js";
import { t } from "../language.js";

const MOST_RIVALS = 20;

// The successor's own date, unless that would leave its predecessors no days.
export function firstDayOf(successor, predecessors) {
  const latest = predecessors.map((entry) => entry.effective_date ?? "").sort().at(-1);
  return successor.effective_date > latest ? successor.effective_date : [catalog.today, latest].sort().at(-1);
}

export function replacementInWords(successor, predecessors, day) {
  const [old, from] = [predecessors.map((entry) => entry.file).join(", "), day || successor.effective_date];
  return t(from ? "replacesFrom" : "replacesAlways", old, successor.file, from);
}

// Radio buttons, of which none is chosen for the user. `chosen` throws until they have chosen.
function optionsOf(legend, choices, onchange) {
  const radios = choices.map(([, text]) => tickBox(text, { type: "radio", name: "choice", onchange }));
  function chosen() {
    const index = radios.findIndex((radio) => radio.control.checked);
    if (index < 0) throw new Error(t("nothingChosen"));
    return choices[index][0];
  }
  return [element("fieldset", { className: "options" }, element("legend", {}, legend), radios), chosen];
}

// Both resolve as `showDialog` does.
export function askWhichIsInForce(entry) {
  const rivals = [entry, ...entry.in_doubt_with.slice(0, MOST_RIVALS).map(entryOf).filter(Boolean)];
  const othersThan = (successor) => rivals.filter((rival) => rival !== successor);
  const describe = ({ file, effective_date: day }) => [file, element("small", {}, day ? t("effective", day) : t("undated"))];
  const choices = [...rivals.map((rival) => [rival, describe(rival)]), [null, t("differentRules")]];
  const [options, chosen] = optionsOf(t("settleQuestion"), choices, propose);
  const day = Object.assign(dayField(), { oninput: drawOutcome });
  const from = Object.assign(labelled(t("inForceFrom"), day), { hidden: true });
  const outcome = element("p", { className: "outcome", role: "status" });

  function propose() {
    from.hidden = !chosen();
    day.value = chosen() ? firstDayOf(chosen(), othersThan(chosen())) : "";
    drawOutcome();
  }

  function drawOutcome() {
    outcome.textContent = chosen() ? replacementInWords(chosen(), othersThan(chosen()), day.value) : t("differentOutcome");
  }

  async function save() {
    if (!chosen()) await api.stateDifferent(rivals.map((rival) => rival.file));
    else for (const old of othersThan(chosen())) await api.stateReplacement(old.file, chosen().file, day.value);
  }

  return showDialog({ id: "settle-dialog", title: t("settleTitle"), body: [options, from, outcome], actions: [{ text: t("save"), run: save }] });
}

export function askForStanding({ file }) {
  const choices = ["current", "draft", "repealed"].map((standing) => [standing, t(`standing.${standing}`)]);
  const day = dayField();
  const since = Object.assign(labelled("", day), { hidden: true });
  const [options, chosen] = optionsOf(file, choices, () => {
    since.hidden = chosen() === "draft";
    if (!since.hidden) since.firstChild.textContent = t(`since.${chosen()}`);
    day.value = "";
  });
  const save = () => api.stateStanding(file, chosen(), day.value);
  return showDialog({ id: "standing-dialog", title: t("standingTitle"), body: [options, since], actions: [{ text: t("save"), run: save }] });
}
