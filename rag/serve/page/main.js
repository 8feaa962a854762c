import { drawFindings } from "./check.js";
import { drawConversation } from "./conversation.js";
import { drawDiff } from "./diff.js";
import { drawDocuments } from "./documents.js";
import { $ } from "./dom.js";
import { closePreview, openPreview } from "./preview.js";
import { toggleLanguage, translatePage } from "./texts.js";

const root = document.documentElement;
const VIEWS = ["ask", "check", "documents", "diff"];
let view = "ask";
let diffAddress = "";

function route() {
  const [name, query] = location.hash.slice(1).split(/\?(.*)/);
  if (name !== "cite") view = VIEWS.includes(name) ? name : "ask";
  for (const candidate of VIEWS) {
    $(`${candidate}-view`).hidden = candidate !== view;
    const tab = $(`${candidate}-tab`);
    if (tab) tab.ariaCurrent = candidate === (view === "diff" ? "documents" : view) ? "page" : null;
  }
  for (const card of document.querySelectorAll(".source")) card.ariaCurrent = card.hash === location.hash;
  if (name === "diff" && location.hash !== diffAddress) {
    diffAddress = location.hash;
    drawDiff(Object.fromEntries(new URLSearchParams(query)));
  }
  if (view !== "diff") diffAddress = "";
  if (name === "cite") openPreview(Object.fromEntries(new URLSearchParams(query)));
  else closePreview();
}

function draw() {
  translatePage();
  drawConversation();
  drawFindings();
  drawDocuments();
  drawDiff();
  route();
}

$("close").onclick = () => (location.hash = diffAddress || (view === "ask" ? "" : view));
document.onkeydown = (event) => {
  if (event.key === "Escape" && !$("preview").hidden && !$("token-dialog").open) $("close").click();
};
$("documents-tab").onclick = $("as-of").onchange = () => void drawDocuments();
$("language").onclick = () => {
  toggleLanguage();
  draw();
};
$("theme").onclick = () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
};
window.onhashchange = route;

if (localStorage.theme) root.dataset.theme = localStorage.theme;
draw();
if (!location.hash) $("question").focus();
