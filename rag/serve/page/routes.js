// The address says what is on the screen. A citation opens beside the view that it came from.
import { drawDiff } from "./diff.js";
import { $ } from "./dom.js";
import { me } from "./identity.js";
import { drawInsights } from "./insights/insights.js";
import { follow, keyOf, parsed, withoutNames } from "./links.js";
import { closePreview, openPreview } from "./preview/preview.js";

const VIEWS = ["ask", "check", "documents", "diff", "insights"];
let viewAddress = "";

// Resolves to what an address stands for, and puts the form that outlasts this page in its place.
async function resolve(address) {
  const { target, lasting } = await follow(address);
  if (viewAddress === address) viewAddress = lasting;
  setAddress(location.hash === address ? lasting : location.hash);
  return target;
}

// A citation's entry in the history also says which view it is beside, so that a reload keeps both.
// Like the address, that holds no name.
function setAddress(address) {
  const state = parsed(address).view === "cite" ? { viewAddress } : null;
  if (state || address !== location.hash) history.replaceState(state, "", address);
}

function showView(isNew) {
  const address = viewAddress;
  const name = parsed(address).view;
  const isOffered = VIEWS.includes(name) && (name !== "insights" || me.may_see_insights);
  const view = isOffered ? name : "ask";
  const hadFocus = document.activeElement.closest("main > section");
  for (const candidate of VIEWS) {
    $(`${candidate}-view`).hidden = candidate !== view;
    const tab = $(`${candidate}-tab`);
    if (tab) tab.ariaCurrent = candidate === (view === "diff" ? "documents" : view) ? "page" : null;
  }
  if (hadFocus?.hidden) (view === "ask" ? $("question") : $(`${view}-view`)).focus({ preventScroll: true });
  if (isNew && view === "diff") drawDiff(() => resolve(address));
  if (isNew && view === "insights") drawInsights();
}

function show(mustRedraw) {
  const address = withoutNames(location.hash);
  const isCitation = parsed(address).view === "cite";
  const before = viewAddress;
  viewAddress = isCitation ? (history.state?.viewAddress ?? viewAddress) : address;
  setAddress(address);
  showView(mustRedraw || viewAddress !== before);
  for (const card of document.querySelectorAll("a.source")) card.ariaCurrent = keyOf(card.hash) === keyOf(address);
  if (isCitation) openPreview(() => resolve(address));
  else closePreview();
}

export const route = () => show(false);
export const redrawView = () => show(true);

$("close").onclick = () => (location.hash = viewAddress);
document.onkeydown = (event) => {
  if (event.key === "Escape" && !$("preview").hidden && !document.querySelector("dialog[open]")) $("close").click();
};
