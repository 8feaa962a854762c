import * as api from "./api.js";
import { linkToDiff } from "./diff.js";
import { $, element, problem, toast } from "./dom.js";
import { linkTo } from "./preview.js";
import { t } from "./texts.js";

let listed = [];
let queue = Promise.resolve();

const list = async () => (await api.get("documents", { as_of: $("as-of").value })).json();

function rowOf(entry, editable) {
  const details = [
    entry.pages && t("pages", entry.pages),
    entry.ocr_pages.length && t("ocrPages", entry.ocr_pages.length),
    entry.effective_date && t("effective", entry.effective_date),
    entry.superseded_by && t("supersededBy", entry.superseded_by),
    entry.duplicate_of && t("sameAs", entry.duplicate_of),
  ];
  const unread = entry.unread_pages.length ? `${t("unread", entry.unread_pages.join(", "))} — ` : "";
  const removal = { className: "quiet", ariaLabel: `${t("remove")} ${entry.file}`, onclick: () => remove(entry.file) };
  return element(
    "li",
    { className: "document" },
    element(
      "div",
      {},
      entry.title ? element("a", { href: linkTo({ file: entry.file }) }, entry.file) : element("b", {}, entry.file),
      element("p", { className: "faint" }, details.filter(Boolean).join(" · ")),
      entry.note && element("p", { className: "note" }, unread + entry.note),
      entry.previous && element("a", { className: "aside", href: linkToDiff(entry.previous, entry.file) }, t("whatChanged")),
      editable && entry.stated_successor && element("button", { className: "quiet", onclick: () => stateReplacement(entry.file) }, t("undoReplacement")),
    ),
    element("span", { className: `badge ${entry.status}` }, t(entry.standing ?? entry.status)),
    editable && element("button", removal, t("remove")),
  );
}

export async function drawDocuments() {
  try {
    const { documents, editing, model, model_host: host } = await list();
    listed = documents;
    const indexed = documents.filter((entry) => entry.title).length;
    const rows = documents.map((entry) => rowOf(entry, editing !== "off"));
    $("documents").replaceChildren(...(rows.length ? rows : [element("li", { className: "empty" }, t("nothingYet"))]));
    $("documents-problem").replaceChildren();
    $("drop").hidden = $("state-replacement").hidden = editing === "off";
    drawPair(documents.filter((entry) => entry.title).map((entry) => entry.file));
    $("holdings").replaceChildren(element("a", { href: "#documents" }, t(indexed ? "holdings" : "nothingYet", indexed)));
    const receiver = host ? `${model} (${host})` : model;
    $("remote").textContent = model === "quote" ? "" : t("remote", receiver);
  } catch (error) {
    for (const id of ["documents-problem", "holdings"]) $(id).replaceChildren(problem(error, drawDocuments));
  }
}

function drawPair(files) {
  $("pair").hidden = files.length < 2;
  for (const [index, id] of ["older", "newer"].entries()) {
    const chosen = files.includes($(id).value) ? $(id).value : files[index];
    $(id).replaceChildren(...files.map((file) => element("option", { value: file, selected: file === chosen }, file)));
  }
}

async function stateReplacement(old, successor) {
  try {
    await api.stateReplacement(old, successor);
    $("pair-problem").replaceChildren();
    await drawDocuments();
    toast(t("saved"));
  } catch (error) {
    $(successor ? "pair-problem" : "documents-problem").replaceChildren(problem(error));
  }
}

$("state-replacement").onclick = () => stateReplacement($("older").value, $("newer").value);
$("pair").onsubmit = (event) => {
  event.preventDefault();
  location.hash = linkToDiff($("older").value, $("newer").value);
};

async function remove(file) {
  if (!confirm(t("confirmRemove", file))) return;
  try {
    await api.remove(file);
    await drawDocuments();
    $("choose").focus();
  } catch (error) {
    $("documents-problem").replaceChildren(problem(error));
  }
}

function add(file) {
  if (listed.some((entry) => entry.file === file.name.normalize()) && !confirm(t("replace", file.name))) return;
  const label = element("span");
  const bar = element("progress", { ariaLabel: file.name });
  const row = $("uploads").appendChild(element("li", {}, label, bar));
  const show = (stage, share) => {
    label.textContent = `${file.name} — ${t(stage)}`;
    if (share) bar.value = share;
    else bar.removeAttribute("value");
  };
  show("waiting");
  queue = queue.then(async () => {
    const watch = setInterval(async () => {
      const { indexing } = await list().catch(() => ({}));
      if (indexing) show(indexing.stage, indexing.done / indexing.total);
    }, 800);
    try {
      await api.upload(file, (share) => (share < 1 ? show("uploading", share) : show("reading")));
      row.remove();
      toast(t("added", file.name));
    } catch (error) {
      row.replaceChildren(label, problem(error));
      label.textContent = file.name;
    }
    clearInterval(watch);
    await drawDocuments();
  });
}

$("choose").onclick = () => $("files").click();
$("files").onchange = () => {
  [...$("files").files].forEach(add);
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
  if ($("drop").hidden) return;
  location.hash = "documents";
  [...event.dataTransfer.files].forEach(add);
};
