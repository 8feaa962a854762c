// Which documents the next question is asked of: null for all, else {files} or {folder}.
import { $ } from "../dom.js";
import { t } from "../language.js";
import { recall, remember } from "../storage.js";
import { pickScope } from "./scope-picker.js";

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

export function askWithin(chosen) {
  scope = chosen;
  remember("scope", scope);
  scopeEvents.dispatchEvent(new Event("changed"));
  drawScope();
  if ($("ask-view").hidden) location.hash = "";
  else $("question").focus();
}

$("clear-scope").onclick = () => askWithin(null);
$("scope").onclick = async () => {
  const picked = await pickScope(scope);
  if (picked) askWithin(picked.scope);
};
