// Two documents, to compare or to say that one replaces the other.
import * as api from "../api.js";
import { catalog, entryOf, isIndexed, loadCatalog } from "../catalog.js";
import { showDialog } from "../dialog.js";
import { $, element, fill, note, option, toast } from "../dom.js";
import { mayEdit } from "../identity.js";
import { t } from "../language.js";
import { linkToDiff } from "../links.js";
import { recall, remember } from "../storage.js";
import { askCorrectionOrAmendment, askWhichIsNewer, firstDayOf, replacementInWords } from "./settling.js";

const FIELDS = ["older", "newer"];
let pair = [null, null]; // by their ids, which outlast a change of name
let offered = "";

const chosen = () => FIELDS.map((id) => entryOf($(id).value));

export function restorePair() {
  pair = recall("pair") ?? pair;
}

function drawChoice() {
  const [older, newer] = chosen();
  $("newer").setCustomValidity(older && older === newer ? t("sameDocument") : "");
  const proposed = older && newer ? firstDayOf(newer, [older]) : "";
  // A day that the user has typed stays while the proposal does.
  if ($("pair-day").defaultValue !== proposed) $("pair-day").value = $("pair-day").defaultValue = proposed;
}

function choose(...entries) {
  pair = entries.map((entry) => entry?.doc);
  remember("pair", pair);
  drawPair();
}

export function drawPair() {
  const indexed = catalog.documents.filter(isIndexed);
  const files = indexed.map((entry) => entry.file);
  $("pair").hidden = files.length < 2;
  $("state-replacement").hidden = $("pair-day-field").hidden = !mayEdit();
  const offer = [t("chooseDocument"), ...files].join("\n");
  for (const [index, id] of FIELDS.entries()) {
    // Thousands of options are slow to make again.
    if (offer !== offered) fill($(id), option("", t("chooseDocument")), files.map((file) => option(file)));
    $(id).value = indexed.find((entry) => entry.doc === pair[index])?.file ?? "";
  }
  offered = offer;
  drawChoice();
}

// By what is known to replace what, or else by two dates. A name or a place says nothing of it.
function isOlder(one, other) {
  const replaces = (newer, older) => older.superseded_by === newer.file || newer.previous === older.file;
  if (replaces(one, other) || replaces(other, one)) return replaces(other, one);
  return Boolean(one.effective_date && other.effective_date) && one.effective_date < other.effective_date;
}

export async function proposePair(...files) {
  const [one, other] = files.map(entryOf);
  const known = [[one, other], [other, one]].find((order) => isOlder(...order));
  const order = known ?? (await askWhichIsNewer(one, other));
  if (!order) return;
  choose(...order);
  $("older").focus();
  $("pair").scrollIntoView();
}

$("older").onchange = $("newer").onchange = () => choose(...chosen());
$("swap").onclick = () => choose(...chosen().reverse());

function confirmLink(older, newer, day) {
  if (!day && newer.effective_date && newer.effective_date === older.effective_date) return askCorrectionOrAmendment(newer, [older]);
  const isBackwards = newer.effective_date && newer.effective_date < older.effective_date;
  return showDialog({
    id: "link-dialog",
    title: t("linkTitle"),
    body: [element("p", {}, replacementInWords(newer, [older], day)), isBackwards && note(t("datedEarlier", newer.effective_date, older.effective_date))],
    actions: [{ text: t("save"), run: () => api.stateReplacement(older.file, newer.file, day) }],
  });
}

$("state-replacement").onclick = async () => {
  if (!$("pair").reportValidity() || !(await confirmLink(...chosen(), $("pair-day").value))) return;
  await loadCatalog();
  toast(t("saved"));
};
$("pair").onsubmit = (event) => {
  event.preventDefault();
  location.hash = linkToDiff($("older").value, $("newer").value);
};
