// Where the files leave it in doubt, an admin says which edition is in force, and from when.
import * as api from "../api.js";
import { catalog, entryOf } from "../catalog.js";
import { dayField, labelled, showDialog, tickBox } from "../dialog.js";
import { element } from "../dom.js";
import { t } from "../language.js";

const MOST_RIVALS = 20;
const DAY_MS = 24 * 60 * 60 * 1000;

const withDay = ({ file, effective_date: day }) => [file, element("small", {}, day ? t("effective", day) : t("undated"))];

// The successor's own date, unless that would leave its predecessors no days.
// Where they share a past first day, none is proposed: it may be a correction as well as an amendment.
export function firstDayOf(successor, predecessors) {
  const latest = predecessors.map((entry) => entry.effective_date ?? "").sort().at(-1);
  if (successor.effective_date === latest && latest < catalog.today) return "";
  return successor.effective_date > latest ? successor.effective_date : [catalog.today, latest].sort().at(-1);
}

export function replacementInWords(successor, predecessors, day) {
  const [old, from] = [predecessors.map((entry) => entry.file).join(", "), day || successor.effective_date];
  if (predecessors.every((entry) => entry.effective_date === from) && from) return t("correctionOutcome", old, successor.file, from);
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

// These resolve as `showDialog` does.
export function askWhichIsInForce(entry) {
  const rivals = [entry, ...entry.in_doubt_with.slice(0, MOST_RIVALS).map(entryOf).filter(Boolean)];
  const othersThan = (successor) => rivals.filter((rival) => rival !== successor);
  const choices = [...rivals.map((rival) => [rival, withDay(rival)]), [null, t("differentRules")]];
  const [options, chosen] = optionsOf(t("settleQuestion"), choices, propose);
  const day = Object.assign(dayField(), { oninput: drawOutcome });
  const from = Object.assign(labelled(t("inForceFrom"), day), { hidden: true });
  const outcome = element("p", { className: "outcome", role: "status" });

  function propose() {
    from.hidden = !chosen();
    day.value = chosen() ? firstDayOf(chosen(), othersThan(chosen())) : "";
    day.required = Boolean(chosen()?.effective_date) && !day.value;
    drawOutcome();
  }

  function drawOutcome() {
    if (day.required && !day.value) outcome.textContent = t("sameDayNeedsDay", chosen().effective_date);
    else outcome.textContent = chosen() ? replacementInWords(chosen(), othersThan(chosen()), day.value) : t("differentOutcome");
  }

  async function save() {
    if (!chosen()) await api.stateDifferent(rivals.map((rival) => rival.file));
    else for (const old of othersThan(chosen())) await api.stateReplacement(old.file, chosen().file, day.value);
  }

  return showDialog({ id: "settle-dialog", title: t("settleTitle"), body: [options, from, outcome], actions: [{ text: t("save"), run: save }] });
}

// Two texts that give one first day: the later is a correction, or an amendment that kept the old date.
export function askCorrectionOrAmendment(entry, olds = entry.same_day_as.map((file) => ({ file, effective_date: entry.effective_date }))) {
  const dayAfter = new Date(Date.parse(entry.effective_date) + DAY_MS).toISOString().slice(0, 10);
  const [options, isAmendment] = optionsOf(t("sameDayQuestion"), [[false, t("isCorrection")], [true, t("isAmendment")]], drawOutcome);
  const day = Object.assign(dayField([catalog.today, dayAfter].sort().at(-1)), { min: dayAfter, required: true, disabled: true, oninput: drawOutcome });
  const from = Object.assign(labelled(t("inForceFrom"), day), { hidden: true });
  const outcome = element("p", { className: "outcome", role: "status" }, entry.same_day_as.length && t("untilSettled", entry.effective_date));

  function drawOutcome() {
    from.hidden = day.disabled = !isAmendment();
    outcome.textContent = replacementInWords(entry, olds, isAmendment() ? day.value : "");
  }

  async function save() {
    const first = isAmendment() ? day.value : "";
    for (const old of olds) await api.stateReplacement(old.file, entry.file, first);
  }

  return showDialog({
    id: "same-day-dialog",
    title: t("sameDayTitle"),
    body: [element("p", {}, t("sameDay", olds.map((old) => old.file).join(", "), entry.file, entry.effective_date)), options, from, outcome],
    actions: [{ text: t("save"), run: save }],
  });
}

// Resolves to the two with the older first, or to null if it was cancelled.
export function askWhichIsNewer(one, other) {
  const [options, chosen] = optionsOf(t("orderQuestion"), [[[other, one], withDay(one)], [[one, other], withDay(other)]]);
  return showDialog({ id: "order-dialog", title: t("orderTitle"), body: [options], actions: [{ text: t("ok"), run: chosen }] });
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
