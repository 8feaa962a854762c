// Where a question is typed, and what the user should know before sending it.
import { catalog, hasLanguageModel, onCatalog } from "../catalog.js";
import { $ } from "../dom.js";
import { me } from "../identity.js";
import { t } from "../language.js";
import { recall, remember } from "../storage.js";
import { ask, isAnswering, withdraw } from "./conversation.js";

function setDraft(text) {
  $("question").value = text;
  remember("draft", text);
}

export const restoreDraft = () => setDraft(recall("draft") ?? "");

export function drawComposer() {
  const receiver = catalog.model_host ? `${catalog.model} (${catalog.model_host})` : catalog.model;
  $("remote").textContent = hasLanguageModel() ? t("remote", receiver) : "";
  $("log-notice").textContent = me.log ? t(me.log.names ? "loggedWithNames" : "logged", me.log.days) : "";
}

$("composer").onsubmit = async (event) => {
  event.preventDefault();
  const question = $("question").value.trim();
  if (!question || isAnswering()) return;
  setDraft("");
  $("question").focus();
  const turn = await ask(question);
  // It waits in the composer while the user signs in again.
  if (turn.error?.status === 401 && me.signed_in_by === "oidc" && !$("question").value) {
    withdraw(turn);
    setDraft(question);
  }
};

$("question").oninput = () => remember("draft", $("question").value);
$("question").onkeydown = (event) => {
  // Enter also ends a Hangul syllable. Safari reports that only through keyCode 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  $("composer").requestSubmit();
};
onCatalog(drawComposer);
