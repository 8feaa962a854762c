// The queue of uploads. One is sent at a time, and one that needs the user does not hold up the rest.
import * as api from "../api.js";
import { catalog, loadCatalog } from "../catalog.js";
import { $, button, element, isInSight, joined, problem, quietButton, refill, toast } from "../dom.js";
import { failure } from "../http.js";
import { askForAdminToken, lacksAdminToken, mayEdit, owner } from "../identity.js";
import { t } from "../language.js";
import { audienceForUpload, describeAccess, usesGroups } from "./groups.js";
import { askHowToReplace, namesakesOf, removeAll, usualReplacement } from "./replacing.js";
import { askCorrectionOrAmendment } from "./settling.js";
import { forgetUpload, holdUpload, keepUpload, keptUpload, keptUploads } from "./upload-store.js";

// One upload on the screen. Its `state` is "waiting", "sending", "conflict" or "failed".

function showProgress(upload) {
  const bar = upload.node.querySelector("progress");
  upload.node.querySelector(".stage").textContent = t(upload.stage);
  if (upload.share) bar.value = upload.share;
  else bar.removeAttribute("value");
}

function uploadRow(upload, actions) {
  const { name } = upload.file;
  const control = (make, text, action) =>
    make(t(text), () => actions[action](upload), { name: `${action} ${upload.id}`, ariaLabel: `${t(text)} ${name}` });
  const stage = (text) => element("span", { className: "stage faint" }, text);
  const parts = {
    waiting: () => [stage(t("waiting")), control(quietButton, "cancel", "discard")],
    sending: () => [stage(), element("progress", { ariaLabel: name })],
    conflict: () =>
      element(
        "div",
        { className: "conflict", role: "alert" },
        element("span", {}, upload.elsewhere ? t("nameTakenIn", upload.elsewhere) : t("nameTaken")),
        control(button, "replace", "replace"),
        upload.elsewhere && control(button, "addSeparately", "addSeparately"),
        control(button, "keepOld", "discard"),
      ),
    failed: () =>
      problem(
        { message: upload.error.message.replace(`${name.normalize()}: `, "") }, // the name stands above it
        null,
        upload.mayRetry && control(button, "retry", "retry"),
        control(quietButton, "dismiss", "discard"),
      ),
  };
  upload.node = element("li", { className: `upload-${upload.state}` }, element("b", {}, name), parts[upload.state]());
  if (upload.state === "sending") showProgress(upload);
  return upload.node;
}

const POLL_MS = 1000;
const NAME_TAKEN = 412;
const UNREADABLE = 422;
const FILE_REFUSED = [400, 413, UNREADABLE]; // sending the same file again would change nothing
let uploads = [];
let count = 0;

const inState = (state) => uploads.filter((upload) => upload.state === state);
// They sort in the order of their making, and differ between tabs.
const newId = () => `${Date.now()}-${String(count++).padStart(6, "0")}-${Math.random()}`;

export function drawUploads() {
  const rows = uploads.map((upload) => uploadRow(upload, { addSeparately, discard, replace, retry }));
  refill($("uploads"), rows, rows.map((row) => row.querySelector("button")).find(Boolean) ?? $("choose"));
  for (const [id, state] of [["cancel-all", "waiting"], ["replace-all", "conflict"], ["dismiss-all", "failed"]]) {
    $(id).hidden = inState(state).length < 2;
  }
  const needingUser = inState("conflict").length + inState("failed").length;
  $("upload-alerts").textContent = needingUser || "";
}

function advance() {
  const [next] = inState("waiting");
  if (next && !inState("sending").length) send(next);
  drawUploads();
}

async function forget(upload) {
  await forgetUpload(upload.id);
  upload.release();
}

function discard(...unwanted) {
  uploads = uploads.filter((upload) => !unwanted.includes(upload));
  for (const upload of unwanted) forget(Object.assign(upload, { state: "gone" }));
  drawUploads();
}

function retry(upload) {
  upload.state = "waiting";
  advance();
}

function addSeparately(upload) {
  keepUpload(Object.assign(upload, { isSeparate: true }));
  retry(upload);
}

async function replace(upload, { onlyIfUnclear = false } = {}) {
  const name = upload.file.name.normalize();
  await loadCatalog();
  const chosen = (onlyIfUnclear && usualReplacement(name)) || (await askHowToReplace(name));
  if (!chosen || upload.state !== "conflict") return; // it may have been answered meanwhile
  keepUpload(Object.assign(upload, chosen));
  retry(upload);
}

function report(upload, stage, share) {
  if (upload.state === "sending") showProgress(Object.assign(upload, { stage, share }));
}

async function followIndexing(upload) {
  while (upload.state === "sending") {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (upload.state !== "sending" || upload.stage === "uploading") continue;
    const { indexing } = await api.get("documents").catch(() => ({}));
    if (indexing) report(upload, indexing.stage, indexing.done / indexing.total);
  }
}

// The server would add it beside these without asking, since their whole names differ.
function onlyInSubfolders(name) {
  const namesakes = namesakesOf(name);
  return !namesakes.some((entry) => entry.is_upload || entry.file === name) && namesakes.map((entry) => entry.file).join(", ");
}

async function transfer(upload) {
  // A dropped folder, or a file that has gone, would otherwise look like a lost server.
  await upload.file.slice(0, 1).arrayBuffer().catch(() => {
    throw failure(t("unreadableFile"), UNREADABLE);
  });
  if (!catalog.isLoaded) await loadCatalog();
  upload.elsewhere = !upload.replacing && !upload.isSeparate && onlyInSubfolders(upload.file.name.normalize());
  if (upload.elsewhere) throw failure(t("nameTaken"), NAME_TAKEN);
  return api.upload(upload, (share) => (share < 1 ? report(upload, "uploading", share) : report(upload, "reading")));
}

function outcomeOf(name, entry, replacing) {
  if (entry.duplicate_of) return t("addedAsCopy", name, entry.duplicate_of);
  if (!replacing) return t("added", name);
  if (entry.standing === "draft") return t("addedAsDraft", name);
  return joined([t("replaced", replacing.replaces), entry.effective_date && t("effective", entry.effective_date)]);
}

function saidOfAdded({ file, replacing }, entry) {
  const added = outcomeOf(file.name, entry, replacing);
  const readers = entry.access.length ? describeAccess(entry.access) : usesGroups() && t("everyone");
  return joined([added, readers && t("readBy", readers)]);
}

async function send(upload) {
  const { name } = upload.file;
  Object.assign(upload, { state: "sending", stage: "uploading", share: 0 });
  followIndexing(upload);
  try {
    const entry = await transfer(upload);
    // The copies go only now, when their replacement is in.
    const failed = await removeAll(upload.copies ?? []).catch((error) => error);
    discard(upload);
    toast(failed?.message ?? saidOfAdded(upload, entry));
    // Only now is the new file's date known. Its row asks too, so no other dialog is covered.
    if (entry.same_day_as.length && !document.querySelector("dialog[open]")) askCorrectionOrAmendment(entry).then(loadCatalog);
  } catch (error) {
    const isConflict = error.status === NAME_TAKEN;
    Object.assign(upload, { state: isConflict ? "conflict" : "failed", error, mayRetry: !FILE_REFUSED.includes(error.status) });
    if (!upload.mayRetry) forget(upload);
    if (!isInSight(upload.node)) toast(t(isConflict ? "uploadNeedsYou" : "uploadFailed", name));
  }
  advance();
  loadCatalog();
}

function enqueue(...held) {
  uploads.push(...held.map((upload) => ({ ...upload, state: "waiting" })));
  advance();
}

async function addUploads(files, audience) {
  const hold = async (file) => {
    const id = newId();
    return { id, owner: owner(), file, ...audience, release: await holdUpload(id) };
  };
  const held = await Promise.all(files.map(hold));
  held.forEach(keepUpload);
  enqueue(...held);
}

// What another tab is still sending is taken over only if that tab closes first.
export async function resumeUploads() {
  if (!mayEdit()) return;
  for (const { id } of await keptUploads(owner())) {
    holdUpload(id).then(async (release) => {
      const kept = await keptUpload(id);
      if (kept) enqueue({ ...kept, release });
      else release();
    });
  }
}

for (const [id, state] of [["cancel-all", "waiting"], ["dismiss-all", "failed"]]) {
  $(id).onclick = () => {
    discard(...inState(state));
    $("choose").focus();
  };
}
$("replace-all").onclick = async () => {
  $("choose").focus();
  for (const upload of inState("conflict")) await replace(upload, { onlyIfUnclear: true });
};

// Files that are chosen or dropped, on their way to the queue.

// The groups are settled first, so that a restricted file is never public for a moment.
async function accept(files) {
  if (!files.length || (lacksAdminToken() && !(await askForAdminToken()))) return;
  const audience = await audienceForUpload(files);
  if (!audience) return;
  await addUploads(files, audience);
  $("drop").scrollIntoView({ block: "nearest" });
}

$("choose").onclick = () => $("files").click();
$("files").onchange = () => {
  accept([...$("files").files]);
  $("files").value = "";
};

// A file dropped beside the box would otherwise replace the page.
const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
window.ondragover = (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  $("drop").classList.add("over");
};
window.ondragleave = () => $("drop").classList.remove("over");
window.ondrop = (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  $("drop").classList.remove("over");
  if ($("drop").hidden || document.querySelector("dialog[open]")) return;
  location.hash = "documents";
  accept([...event.dataTransfer.files]);
};
