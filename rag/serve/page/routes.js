// The address says what is on the screen. A citation opens beside the view that it came from.
import { drawDiff } from "./diff.js";
import { $ } from "./dom.js";
import { me } from "./identity.js";
import { drawInsights } from "./insights/insights.js";
import { closePreview, openPreview } from "./preview/preview.js";

const VIEWS = ["ask", "check", "documents", "diff", "insights"];
let viewAddress = "";

function parsed(address) {
  const [name, query] = address.slice(1).split(/\?(.*)/);
  return { name, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

function showView(isNew) {
  const { name, parameters } = parsed(viewAddress);
  const isOffered = VIEWS.includes(name) && (name !== "insights" || me.may_see_insights);
  const view = isOffered ? name : "ask";
  const hadFocus = document.activeElement.closest("main > section");
  for (const candidate of VIEWS) {
    $(`${candidate}-view`).hidden = candidate !== view;
    const tab = $(`${candidate}-tab`);
    if (tab) tab.ariaCurrent = candidate === (view === "diff" ? "documents" : view) ? "page" : null;
  }
  if (hadFocus?.hidden) (view === "ask" ? $("question") : $(`${view}-view`)).focus({ preventScroll: true });
  if (isNew && view === "diff") drawDiff(parameters);
  if (isNew && view === "insights") drawInsights();
}

function show(mustRedraw) {
  const { name, parameters } = parsed(location.hash);
  const before = viewAddress;
  if (name !== "cite") viewAddress = location.hash;
  showView(mustRedraw || viewAddress !== before);
  for (const card of document.querySelectorAll(".source")) card.ariaCurrent = card.hash === location.hash;
  if (name === "cite") openPreview(parameters);
  else closePreview();
}

export const route = () => show(false);
export const redrawView = () => show(true);

$("close").onclick = () => (location.hash = viewAddress);
document.onkeydown = (event) => {
  if (event.key === "Escape" && !$("preview").hidden && !document.querySelector("dialog[open]")) $("close").click();
};
