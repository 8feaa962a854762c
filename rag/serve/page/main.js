import { drawAccount, returnFromSignIn, showSignIn } from "./account.js";
import { restoreAsOf } from "./as-of.js";
import { drawComposer, restoreDraft } from "./ask/composer.js";
import { drawConversation, restoreConversation } from "./ask/conversation.js";
import { drawScope, restoreScope } from "./ask/scope.js";
import "./ask/welcome.js";
import { loadCatalog } from "./catalog.js";
import { drawFindings } from "./check.js";
import { loadAccounts } from "./documents/groups.js";
import "./documents/list.js";
import { restorePair } from "./documents/pair.js";
import { drawUploads, resumeUploads } from "./documents/uploads.js";
import { $, fill, problem } from "./dom.js";
import { identify, identityEvents, me, owner } from "./identity.js";
import { toggleLanguage, translatePage } from "./language.js";
import { redrawView, route } from "./routes.js";
import { claimTab, prefer, preference } from "./storage.js";

const root = document.documentElement;
let isStarted = false;

function draw() {
  drawAccount();
  drawConversation();
  drawComposer();
  drawScope();
  drawFindings();
  drawUploads();
  redrawView();
  loadCatalog();
  loadAccounts();
}

async function start() {
  fill($("start-problem"));
  try {
    await identify();
  } catch (error) {
    fill($("start-problem"), problem(error, start));
    return;
  }
  if (me.needs_sign_in) await showSignIn();
  returnFromSignIn();
  claimTab(owner());
  restoreAsOf(loadCatalog);
  restoreScope();
  restorePair();
  restoreDraft();
  restoreConversation();
  resumeUploads();
  isStarted = true;
  $("tabs").hidden = false;
  window.onhashchange = route;
  identityEvents.addEventListener("promoted", draw);
  draw();
  $("turns").lastElementChild?.scrollIntoView();
  if (!location.hash) $("question").focus();
}

$("language").onclick = () => {
  toggleLanguage();
  translatePage();
  if (isStarted) draw();
};
$("theme").onclick = () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  prefer("theme", root.dataset.theme);
};
$("documents-tab").onclick = () => void loadCatalog();

if (preference("theme")) root.dataset.theme = preference("theme");
translatePage();
start();
