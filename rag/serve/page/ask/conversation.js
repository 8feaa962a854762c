// The conversation: asking, stopping, and putting it aside for another.
import * as api from "../api.js";
import { asOf } from "../as-of.js";
import { onCatalog } from "../catalog.js";
import { showDialog } from "../dialog.js";
import { $, button, element, faint, fill, quietButton, refill } from "../dom.js";
import { t } from "../language.js";
import { placeOf } from "../places.js";
import { forget, recall, remember } from "../storage.js";
import { scope } from "./scope.js";
import { partsOf, stepOf } from "./turn.js";

// Conversations in the tab's storage. A conversation is a list of turns.

// Without how it was getting on, a turn that has no answer comes back as stopped.
function lasting({ question, asOf, scope, quote, steps, answer, questionId, thumb, comment }) {
  return { question, asOf, scope, quote, steps, answer, questionId, thumb, comment };
}

// Earlier versions saved an answer with other parts, or with none. One of those called a draft
// sure, so its answers are shown as their text with their sources, and get no tick.
function upgraded(turn) {
  if (!turn.answer || turn.answer.parts?.body) return turn;
  const answer = turn.answer.parts ? turn.answer : asOneText(turn.answer);
  const paragraph = (text) => ({ words: [{ text }] });
  const sourceOf = (place, index) => ({ citations: [index + 1], name: place.section, place, labels: [place.headers].filter(Boolean), quotes: [paragraph(place.quote)], whole: [] });
  const excerptOf = (clause) => ({ name: clause.section, place: clause, shown: clause.text.split("\n").map(paragraph), whole: [] });
  const parts = {
    ...answer.parts,
    body: answer.claims,
    sources: answer.citations.map(sourceOf),
    law: [],
    to_read: answer.certainty === "none" ? [] : answer.nearest.map(excerptOf),
    cited: answer.citations.map((place, index) => `[${index + 1}] ${placeOf(place)}`).join("\n"),
  };
  return { ...turn, answer: { ...answer, parts } };
}

function asOneText(answer) {
  const parts = { before: answer.answer.split("\n"), after: [], doubt: null };
  return { ...answer, parts, claims: [], status: answer.status === "answered" ? null : answer.status };
}

function savedConversations() {
  const { current, earlier } = recall("conversations") ?? { current: [], earlier: [] };
  return { current: current.map(upgraded), earlier: earlier.map((turns) => turns.map(upgraded)) };
}

// Where they do not all fit, the oldest conversations go first, and then the oldest turns.
function saveConversations(current, earlier) {
  const kept = { current: current.map(lasting), earlier: earlier.map((turns) => turns.map(lasting)) };
  while (!remember("conversations", kept)) {
    if (kept.earlier.length) kept.earlier.pop();
    else if (kept.current.length) kept.current.shift();
    else return forget("conversations");
  }
}

// The list of this tab's earlier conversations.

// Resolves to the conversation to reopen, or to null.
async function chooseEarlier(conversations, onDiscard) {
  let chosen = null;
  const close = () => $("earlier-dialog").close();

  function rowOf(turns) {
    const { question } = turns[0];
    const open = () => {
      chosen = turns;
      close();
    };
    const discard = () => {
      const neighbour = row.nextElementSibling ?? row.previousElementSibling;
      onDiscard(turns);
      row.remove();
      if (neighbour) neighbour.firstChild.focus();
      else close();
    };
    const row = element(
      "li",
      {},
      button([question, element("small", {}, t("questionCount", turns.length))], open, { className: "reopen" }),
      quietButton(t("delete"), discard, { ariaLabel: `${t("delete")} ${question}` }),
    );
    return row;
  }

  const body = [element("ul", {}, conversations.map(rowOf)), faint(t("keptInTab"))];
  await showDialog({ id: "earlier-dialog", title: t("earlierTitle"), body });
  return chosen;
}

const HISTORY = 4;
const MOST_EARLIER = 10;
const SLOW_MS = 8000;
let turns = [];
let earlier = [];

const save = () => saveConversations(turns, earlier);
export const isAnswering = () => turns.some((turn) => turn.running);

function drawTurn(turn) {
  turn.node ??= element("article", { className: "turn", tabIndex: -1 });
  refill(turn.node, partsOf(turn, { ask, run, save }), turn.node);
  return turn.node;
}

function drawControls() {
  const hadFocus = [$("send"), $("stop")].includes(document.activeElement);
  $("welcome").hidden = turns.length > 0;
  $("clear").hidden = turns.length === 0;
  $("earlier").hidden = earlier.length === 0;
  $("send").hidden = isAnswering();
  $("stop").hidden = !isAnswering();
  if (hadFocus) $(isAnswering() ? "stop" : "send").focus();
}

export function drawConversation() {
  fill($("turns"), turns.map(drawTurn));
  drawControls();
}

export function restoreConversation() {
  ({ current: turns, earlier } = savedConversations());
}

function update(turn) {
  drawTurn(turn).scrollIntoView({ block: "start" });
  drawControls();
  save();
}

function requestFor(turn) {
  const history = turns
    .slice(0, turns.indexOf(turn))
    .filter((before) => before.answer)
    .slice(-HISTORY)
    .map(({ question, answer }) => ({ question, answer: answer.answer.slice(0, 1000) }));
  return { question: turn.question, as_of: turn.asOf, history, quote: turn.quote, ...turn.scope };
}

function stop() {
  for (const turn of turns.filter((candidate) => candidate.running)) {
    turn.running.abort();
    turn.running = null;
    update(turn);
  }
}

async function run(turn, changes = {}) {
  stop();
  const running = new AbortController();
  Object.assign(turn, { steps: [], error: null, isSlow: false, running }, changes);
  update(turn);
  const slow = setTimeout(() => {
    if (running.signal.aborted) return;
    turn.isSlow = true;
    drawTurn(turn);
  }, SLOW_MS);
  const addStep = (step) => {
    if (running.signal.aborted) return;
    turn.steps.push(step);
    turn.node.querySelector(".steps").append(stepOf(step));
  };
  const result = await api.ask(requestFor(turn), running.signal, addStep).catch((error) => ({ error }));
  clearTimeout(slow);
  if (running.signal.aborted) return;
  Object.assign(turn, result, { running: null });
  update(turn);
}

// Resolves, when the answer has come or failed, to the turn.
export async function ask(question) {
  const turn = { question, asOf, scope, steps: [] };
  turns.push(turn);
  $("turns").append(drawTurn(turn));
  await run(turn);
  return turn;
}

export function withdraw(turn) {
  turns = turns.filter((other) => other !== turn);
  turn.node.remove();
  drawControls();
  save();
}

function switchTo(next) {
  stop();
  earlier = [turns, ...earlier].filter((other) => other.length && other !== next).slice(0, MOST_EARLIER);
  turns = next;
  drawConversation();
  save();
  $("turns").lastElementChild?.scrollIntoView();
  $("question").focus();
}

function discard(conversation) {
  earlier = earlier.filter((other) => other !== conversation);
  save();
}

$("stop").onclick = (event) => {
  if (event.detail < 2) stop(); // it takes the place of Ask, and so the second half of a double click
};
$("clear").onclick = () => switchTo([]);
$("earlier").onclick = async () => {
  const chosen = await chooseEarlier(earlier, discard);
  if (chosen) return switchTo(chosen);
  drawControls();
  if (!earlier.length) $("question").focus();
};
// A stopped turn offers the quoted answer only once it is known that there is a language model.
onCatalog(() => turns.filter((turn) => !turn.answer && !turn.running && !turn.error).forEach(drawTurn));
