// Two editions side by side. Which two is in the address, so the view can be linked to.
import * as api from "./api.js";
import { $, element, problem } from "./dom.js";
import { linkTo } from "./preview.js";
import { pageOf, t } from "./texts.js";

let latest = 0;
let shown = null;

export const linkToDiff = (old, current) => `#diff?${new URLSearchParams({ old, new: current })}`;

function labelOf(change) {
  if (change.label === "front") return t("front");
  return [...new Set([change.old?.label, change.new?.label].filter(Boolean))].join(" → ");
}

function sideOf(side, tag, otherwise) {
  if (!side) return element("div", { className: "side faint" }, `<${t(otherwise)}>`);
  const pieces = side.pieces.map(([text, differs]) => (differs ? element(tag, {}, text) : text));
  const place = [side.file, pageOf(side)].filter(Boolean).join(" ");
  return element("div", { className: "side" }, element("a", { href: linkTo(side) }, place), element("p", {}, pieces));
}

function changeCard(change) {
  const figures = change.figures.map(([old, current]) => element("b", { className: "figure" }, `${old} → ${current}`));
  const badge = element("span", { className: "badge" }, t(`diff.${change.kind}`));
  return element(
    "li",
    { className: "change" },
    element("header", {}, element("h3", {}, labelOf(change)), badge, figures),
    sideOf(change.old, "del", "diff.added"),
    sideOf(change.new, "ins", "diff.removed"),
  );
}

async function download(pair, kind) {
  try {
    const blob = await (await api.get("diff/table", { ...pair, kind })).blob();
    const link = element("a", { href: URL.createObjectURL(blob), download: `${t("diffTable")}.${kind}` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    $("changes").prepend(problem(error));
  }
}

export async function drawDiff(pair = shown) {
  if (!pair) return;
  shown = pair;
  const request = ++latest;
  $("diff-pair").textContent = `${pair.old} → ${pair.new}`;
  $("changes").replaceChildren(element("p", { className: "working" }, t("loading")));
  try {
    const { changes, warnings } = await (await api.get("diff", pair)).json();
    if (request !== latest) return;
    const buttons = ["docx", "html"].map((kind) =>
      element("button", { onclick: () => download(pair, kind) }, `${t("diffTable")} (${kind.toUpperCase()})`),
    );
    const count = element("span", {}, t(changes.length ? "changeCount" : "noChanges", changes.length));
    $("changes").replaceChildren(
      element("div", { className: "choices" }, count, changes.length && buttons),
      ...warnings.map((warning) => element("p", { className: "note" }, warning)),
      element("ul", {}, changes.map(changeCard)),
    );
  } catch (error) {
    if (request === latest) $("changes").replaceChildren(problem(error, () => drawDiff(pair)));
  }
}
