// Which documents the next question is asked of: null for all, else {files} or {folder}.
import { catalog, foldersOf, followedNames, isIndexed, matching, onCatalog } from "../catalog.js";
import { labelled, showDialog, tickBox } from "../dialog.js";
import { $, element, faint, fill, option, toast } from "../dom.js";
import { t } from "../language.js";
import { recall, remember } from "../storage.js";

// The dialog in which documents, or a folder, are chosen to ask within.

const MOST_SHOWN = 100;

// Resolves to {scope}, or to null if it was cancelled. Ticked documents win over the folder.
function pickScope(current) {
  const indexed = catalog.documents.filter(isIndexed);
  const ticked = new Set(indexed.map((entry) => entry.file).filter((file) => current?.files?.includes(file)));
  const folders = foldersOf(indexed);
  const search = element("input", { type: "search", oninput: drawFiles });
  const folder = element("select", { onchange: drawFiles }, option("", t("allFolders")), folders.map((name) => option(name)));
  const files = element("div", { className: "picks", role: "group", ariaLabel: t("documents") });
  const summary = element("p", { role: "status" });

  function chosen() {
    if (ticked.size) return { files: [...ticked] };
    return folder.value ? { folder: folder.value } : null;
  }

  function drawSummary() {
    const whole = folder.value ? t("folderNamed", folder.value) : t("allDocuments");
    summary.textContent = t("within", ticked.size ? t("tickedCount", ticked.size) : whole);
  }

  function boxOf({ file }) {
    const onchange = () => {
      if (!ticked.delete(file)) ticked.add(file);
      drawSummary();
    };
    return tickBox(file, { checked: ticked.has(file), onchange });
  }

  // What is ticked stays in sight whatever the search, so that it can be unticked.
  function drawFiles() {
    const found = matching(indexed, search.value, folder.value).filter((entry) => !ticked.has(entry.file));
    fill(
      files,
      indexed.filter((entry) => ticked.has(entry.file)).map(boxOf),
      found.slice(0, MOST_SHOWN).map(boxOf),
      found.length > MOST_SHOWN && faint(t("searchForMore", found.length - MOST_SHOWN)),
      !found.length && !ticked.size && faint(t("noMatch")),
    );
    drawSummary();
  }

  // Enter here means "search", which typing has already done.
  search.onkeydown = (event) => event.key !== "Enter";
  if (folders.includes(current?.folder)) folder.value = current.folder;
  drawFiles();
  return showDialog({
    id: "scope-dialog",
    title: t("scopeTitle"),
    body: [labelled(t("findDocument"), search), folders.length && labelled(t("folder"), folder), files, summary],
    actions: [{ text: t("ok"), run: () => ({ scope: chosen() }) }],
  });
}

export let scope = null;
export const scopeEvents = new EventTarget();

export function nameOfScope({ files, folder }) {
  if (folder) return t("folderNamed", folder);
  return files.length === 1 ? files[0] : t("someDocuments", files.length, files[0]);
}

export function drawScope() {
  $("scope").textContent = $("scope").title = t("within", scope ? nameOfScope(scope) : t("allDocuments"));
  $("scope").classList.toggle("narrowed", Boolean(scope));
  $("clear-scope").hidden = !scope;
}

export function restoreScope() {
  scope = recall("scope");
}

function setScope(chosen) {
  scope = chosen;
  remember("scope", scope);
  scopeEvents.dispatchEvent(new Event("changed"));
  drawScope();
}

onCatalog(() => {
  if (!scope || !catalog.isLoaded) return;
  const files = scope.files && followedNames(scope.files);
  if (files ? !files.length : !foldersOf(catalog.documents).includes(scope.folder)) {
    setScope(null);
    toast(t("scopeGone"));
  } else if (files && files.join("\n") !== scope.files.join("\n")) setScope({ files });
});

export function askWithin(chosen) {
  setScope(chosen);
  if ($("ask-view").hidden) location.hash = "";
  else $("question").focus();
}

$("clear-scope").onclick = () => askWithin(null);
$("scope").onclick = async () => {
  const picked = await pickScope(scope);
  if (picked) askWithin(picked.scope);
};
