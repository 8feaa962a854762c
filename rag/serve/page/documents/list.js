// The Documents tab's list: searching it, ticking in it, and acting on a row.
import * as api from "../api.js";
import { asOf, drawAsOf } from "../as-of.js";
import { askWithin } from "../ask/scope.js";
import { catalog, foldersOf, followedNames, isIndexed, loadCatalog, matching, onCatalog } from "../catalog.js";
import { showDialog } from "../dialog.js";
import { $, button, element, faint, fill, joined, note, option, problem, quietButton, refill, toast } from "../dom.js";
import { mayEdit } from "../identity.js";
import { t } from "../language.js";
import { linkTo, linkToDiff } from "../links.js";
import { changeGroups, describeAccess, usesGroups } from "./groups.js";
import { drawPair, proposePair } from "./pair.js";
import { confirmRemoval, removeAll } from "./replacing.js";
import { askCorrectionOrAmendment, askForStanding, askWhichIsInForce } from "./settling.js";

// One document of the list. Controls are named so that focus finds them again after a redraw.

const isInDoubt = (entry) => Boolean(entry.in_doubt_with.length || entry.name_suggests || entry.start_in_doubt);
const needsSettling = (entry) => isInDoubt(entry) || entry.same_day_as.length > 0;

function statedOf({ stated }) {
  const standing = stated.draft && (stated.draft === "true" ? "draft" : stated.repealed === "true" ? "repealed" : "stated.current");
  return [standing && t(standing), stated.ends && t("stated.ends", stated.ends), stated.effective && t("stated.effective"), stated.policy && t("stated.policy")].filter(Boolean);
}

function doubtsOf(entry, control) {
  const [rival, ...others] = entry.in_doubt_with;
  const doubt = (text, action) => element("div", { className: "doubt" }, note(text), mayEdit() && control(action, button));
  return [
    entry.same_day_as.length && doubt(t("sameDayDoubt", entry.same_day_as.join(", "), entry.effective_date), "correctionOrAmendment"),
    rival && !entry.same_day_as.includes(rival) && doubt(t("inDoubtWith", others.length ? t("fileAndMore", rival, others.length) : rival), "settle"),
    entry.name_suggests && doubt(t(`nameSuggests.${entry.name_suggests}`), "setStanding"),
    entry.start_in_doubt && !entry.name_suggests && doubt(t("startInDoubt"), "setStanding"),
  ];
}

function detailsOf(entry) {
  return joined([
    entry.pages && t("pages", entry.pages),
    entry.ocr_pages.length && t("ocrPages", entry.ocr_pages.length),
    entry.effective_date && t("effective", entry.effective_date),
    entry.superseded_by && t("supersededBy", entry.superseded_by),
    entry.duplicate_of && t("sameAs", entry.duplicate_of),
    usesGroups() && !entry.access?.length && t("readBy", t("everyone")),
  ]);
}

function rowOf(entry, { isTicked, error, actions }) {
  const { file } = entry;
  const stated = statedOf(entry);
  const control = (action, make = quietButton) =>
    make(t(action), () => actions[action](entry), { name: `${action} ${file}`, ariaLabel: `${t(action)} ${file}` });
  const tick = element("input", {
    type: "checkbox",
    name: `tick ${file}`,
    ariaLabel: t("tickFile", file),
    checked: isTicked,
    onchange: () => actions.tick(entry),
  });
  const unread = entry.unread_pages.length ? `${t("unread", entry.unread_pages.join(", "))} — ` : "";
  return element(
    "li",
    { className: "document" },
    isIndexed(entry) ? element("label", { className: "tick" }, tick) : element("span", { className: "tick" }),
    element(
      "div",
      { className: "about" },
      isIndexed(entry) ? element("a", { href: linkTo({ file }), name: `open ${file}` }, file) : element("b", {}, file),
      faint(detailsOf(entry)),
      stated.length && faint(t("statedHere", stated.join(", "))),
      doubtsOf(entry, control),
      entry.access?.length && element("p", { className: "restricted" }, t("readBy", describeAccess(entry.access))),
      entry.note && note(unread + entry.note),
      entry.previous && element("a", { className: "aside", href: linkToDiff(entry.previous, file), name: `diff ${file}` }, t("whatChanged")),
    ),
    element(
      "div",
      { className: "controls" },
      isInDoubt(entry) && entry.status === "current"
        ? element("span", { className: "badge" }, t("inDoubt"))
        : element("span", { className: `badge ${entry.status}` }, t(entry.standing ?? entry.status)),
      mayEdit() && entry.standing && !stated.length && control("setStanding"),
      mayEdit() && stated.length && control("takeBack"),
      mayEdit() && entry.stated_successor && control("undoReplacement"),
      entry.is_upload && entry.groups && usesGroups() && control("groups"),
      mayEdit() && control("remove"),
    ),
    error && problem(error, null, control("dismiss")),
  );
}

// Also after a dialog was cancelled, since it may have saved a part of its work.
async function reloadAfter(dialog) {
  if (await dialog) toast(t("saved"));
  await loadCatalog();
}

// What an admin has to settle about access, and the button that lifts a restriction.

async function lift({ id, files, count }) {
  const names = [...files, ...(count > files.length ? [t("andMore", count - files.length)] : [])];
  const lifting = showDialog({
    id: "lift-dialog",
    title: t("lift"),
    body: [note(t("liftQuestion")), element("ul", { className: "copies" }, names.map((name) => element("li", {}, name)))],
    actions: [{ text: t("lift"), run: () => api.liftRestriction(id) }],
  });
  await reloadAfter(lifting);
}

const lineOf = (doubt) => element("p", {}, doubt.message, doubt.can_open && [" ", button(t("lift"), () => lift(doubt))]);

function drawDoubts(doubts) {
  $("access-problems").hidden = !doubts?.length;
  fill($("access-problems"), element("b", {}, t("accessProblems")), doubts?.map(lineOf));
}

const ROWS_AT_ONCE = 200;
let ticked = new Set();
const errors = new Map();
let listed = [];
let rowLimit = ROWS_AT_ONCE;
let latest = 0;

// A failure is drawn in the row that the user acted on, wherever in the list that is.
async function attempt(file, change, doneText) {
  errors.delete(file);
  await change().then(
    () => toast(doneText),
    (error) => errors.set(file, error),
  );
  await loadCatalog();
  if (!errors.has(file)) return;
  const dismiss = document.getElementsByName(`dismiss ${file}`)[0];
  if (dismiss) dismiss.parentNode.scrollIntoView({ block: "nearest" });
  else toast(errors.get(file).message);
}

const actions = {
  tick({ file }) {
    if (!ticked.delete(file)) ticked.add(file);
    drawTicked();
  },
  async remove({ file }) {
    const copies = await confirmRemoval(file);
    if (copies) await attempt(file, () => removeAll([...copies, file]), t("removed", file));
  },
  groups: (entry) => reloadAfter(changeGroups(entry)),
  settle: (entry) => reloadAfter(askWhichIsInForce(entry)),
  correctionOrAmendment: (entry) => reloadAfter(askCorrectionOrAmendment(entry)),
  setStanding: (entry) => reloadAfter(askForStanding(entry)),
  takeBack: ({ file }) => attempt(file, () => api.takeBack(file), t("saved")),
  undoReplacement: ({ file }) => attempt(file, () => api.undoReplacement(file), t("saved")),
  dismiss({ file }) {
    errors.delete(file);
    drawRows();
  },
};

function drawTicked() {
  $("ticked").hidden = ticked.size === 0;
  $("ticked-count").textContent = t("tickedCount", ticked.size);
  $("compare-ticked").hidden = ticked.size !== 2;
}

function emptyText() {
  if (listed.length) return t("noMatch");
  return t(mayEdit() && !$("view-as").value ? "nothingYet" : "nothingForYou");
}

function drawRows() {
  const inDoubt = listed.filter(needsSettling);
  if (!inDoubt.length) $("only-doubts").ariaPressed = false;
  $("only-doubts").hidden = !inDoubt.length;
  $("only-doubts").textContent = t("onlyDoubts", inDoubt.length);
  const found = matching($("only-doubts").ariaPressed === "true" ? inDoubt : listed, $("search").value, $("folder").value);
  const rows = found.slice(0, rowLimit).map((entry) => rowOf(entry, { isTicked: ticked.has(entry.file), error: errors.get(entry.file), actions }));
  // If the focused control is gone, focus stays at that place in the list.
  const position = [...$("documents").children].findIndex((row) => row.contains(document.activeElement));
  const neighbour = (rows[position] ?? rows.at(-1))?.querySelector("a, button");
  refill($("documents"), rows.length ? rows : element("li", { className: "empty" }, emptyText()), neighbour ?? $("documents-view"));
  $("document-count").textContent = found.length === listed.length ? t("documentCount", listed.length) : t("matchCount", found.length, listed.length);
  $("more").hidden = found.length <= rowLimit;
  $("more").textContent = t("showMore", found.length - rowLimit);
  $("ask-folder").hidden = !$("folder").value;
}

function drawList(documents) {
  const [folders, chosen] = [foldersOf(documents), $("folder").value];
  listed = documents;
  fill($("folder"), option("", t("allFolders")), folders.map((name) => option(name)));
  $("folder").value = folders.includes(chosen) ? chosen : "";
  $("folder-field").hidden = folders.length === 0;
  drawRows();
}

async function drawListOf(user) {
  const request = ++latest;
  $("viewing-as").textContent = user && t("viewingAs", $("view-as").selectedOptions[0].text);
  if (!user) return drawList(catalog.documents);
  const { documents = [], error } = await api.get("documents", { user, as_of: asOf }).catch((failure) => ({ error: failure }));
  if (request !== latest) return;
  fill($("documents-problem"), error && problem(error, loadCatalog));
  drawList(documents);
}

onCatalog(() => {
  fill($("documents-problem"), catalog.error && problem(catalog.error, loadCatalog));
  if (!catalog.isLoaded) return;
  ticked = new Set(followedNames(ticked));
  $("drop").hidden = !mayEdit();
  drawAsOf(catalog.as_of);
  drawDoubts(catalog.doubts);
  drawTicked();
  drawPair();
  drawListOf($("view-as").value);
});

$("search").oninput = $("folder").onchange = () => {
  rowLimit = ROWS_AT_ONCE;
  drawRows();
};
$("only-doubts").onclick = () => {
  $("only-doubts").ariaPressed = $("only-doubts").ariaPressed !== "true";
  drawRows();
};
$("view-as").onchange = () => drawListOf($("view-as").value);
$("more").onclick = () => {
  const firstNew = rowLimit;
  rowLimit += ROWS_AT_ONCE;
  drawRows();
  $("documents").children[firstNew].querySelector("a, button")?.focus();
};
// The buttons for what is ticked may be hundreds of Tab stops away.
$("documents").onkeydown = (event) => {
  if (event.key !== "Enter" || event.target.type !== "checkbox" || !ticked.size) return;
  event.preventDefault();
  $("ask-ticked").focus();
};
$("ask-folder").onclick = () => askWithin({ folder: $("folder").value });
$("ask-ticked").onclick = () => askWithin({ files: [...ticked] });
$("compare-ticked").onclick = () => proposePair(...ticked);
$("untick").onclick = () => {
  ticked.clear();
  drawTicked();
  drawRows();
  $("documents-view").focus({ preventScroll: true });
};
