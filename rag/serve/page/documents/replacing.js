// What the user is asked before a document is replaced or removed.
// An identical copy would take its place, so the copies are named.
import * as api from "../api.js";
import { baseName, catalog, copiesOf, entryOf, latestEdition, loadCatalog } from "../catalog.js";
import { dayField, labelled, showDialog, tickBox } from "../dialog.js";
import { element, faint, fill, note, option } from "../dom.js";
import { t } from "../language.js";

const listOf = (files) => element("ul", { className: "copies" }, files.map((file) => element("li", {}, file)));

// In any folder. An upload is listed under its folder's name where another document has the bare one.
export const namesakesOf = (name) => catalog.documents.filter((entry) => baseName(entry.file) === name && entry.status !== "skipped");

// A file that has been replaced already stands for the edition that is in force now.
function candidatesFor(name) {
  const candidates = [...new Set(namesakesOf(name).map(latestEdition))];
  return candidates.length ? candidates.sort((one, other) => other.is_upload - one.is_upload) : [{ file: name }];
}

// Keeping a folder's file costs nothing. An undated upload has no days to answer for.
const isWorthKeeping = (entry) => !entry.is_upload || Boolean((entryOf(entry.duplicate_of) ?? entry).effective_date);

// What `askHowToReplace` proposes, or null if there is a choice to make or a copy to tell of.
export function usualReplacement(name) {
  const [old, ...others] = candidatesFor(name);
  return others.length || copiesOf(old.file).length ? null : { replacing: { replaces: old.file, keep: isWorthKeeping(old) }, copies: [] };
}

// Resolves to {replacing, copies}, where the copies are to be removed, or to null if it was cancelled.
export function askHowToReplace(name) {
  const candidates = candidatesFor(name);
  const which = element("select", { onchange: propose }, candidates.map(({ file }) => option(file)));
  const keep = tickBox(t("keepEarlier"), { onchange: drawOutcome });
  const withCopies = tickBox(t("removeWithCopies"), { checked: true });
  const [day, dayHint] = [dayField(), faint(t("replaceDayHint"))];
  const [outcome, aboutCopies] = [element("p", { className: "outcome", role: "status" }), element("div")];
  const old = () => candidates[which.selectedIndex];

  function propose() {
    keep.control.checked = isWorthKeeping(old());
    drawOutcome();
  }

  function drawOutcome() {
    const [{ file, is_upload }, isKept] = [old(), keep.control.checked];
    const copies = copiesOf(file);
    const fate = isKept ? "keptOutcome" : is_upload ? "deletedOutcome" : "leftOutOutcome";
    outcome.textContent = [t(fate), !is_upload && t("folderUnchanged")].filter(Boolean).join(" ");
    dayHint.hidden = !isKept;
    fill(aboutCopies, copies.length && [note(t(isKept ? "copiesSuperseded" : "copyWillAnswer")), listOf(copies), !isKept && withCopies]);
  }

  function chosen() {
    const replacing = { replaces: old().file, keep: keep.control.checked, effective: day.value };
    return { replacing, copies: !replacing.keep && withCopies.control.checked ? copiesOf(old().file) : [] };
  }

  propose();
  return showDialog({
    id: "confirm-dialog",
    title: t("replaceTitle"),
    body: [
      candidates.length > 1 ? labelled(t("replaceWhich"), which) : element("p", {}, t("replaceQuestion", old().file)),
      keep,
      outcome,
      aboutCopies,
      element("div", {}, labelled(t("inForceFrom"), day), dayHint),
    ],
    actions: [{ text: t("replace"), run: chosen }],
  });
}

// Resolves to the copies that are to go too, or to null if it was cancelled.
export async function confirmRemoval(file) {
  await loadCatalog();
  const entry = entryOf(file);
  const copies = entry?.duplicate_of ? [] : copiesOf(file);
  const alone = { text: t(copies.length ? "removeAlone" : "remove"), run: () => [] };
  const together = { text: t("removeWithCopies"), run: () => copies };
  return showDialog({
    id: "confirm-dialog",
    title: t("removeTitle"),
    body: [
      element("p", {}, t("removeQuestion", file)),
      entry?.previous && entry.status === "current" && note(t("willReturn", entry.previous)),
      copies.length && [note(t("copyWillAnswer")), listOf(copies)],
    ],
    actions: copies.length ? [alone, together] : [alone],
  });
}

export async function removeAll(files) {
  for (const file of files) await api.remove(file);
}
