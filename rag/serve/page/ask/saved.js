// Conversations in the tab's storage. A conversation is a list of turns.
import { forget, recall, remember } from "../storage.js";

// Without how it was getting on, a turn that has no answer comes back as stopped.
function lasting({ question, asOf, scope, quote, steps, answer, questionId, thumb, comment }) {
  return { question, asOf, scope, quote, steps, answer, questionId, thumb, comment };
}

// An earlier version saved an answer as one text, and called a draft sure. It is shown as that
// text with its sources, and gets no tick.
function upgraded(turn) {
  const { answer } = turn;
  if (!answer || answer.parts) return turn;
  const parts = { before: answer.answer.split("\n"), after: [], clauses: [], doubt: null };
  return { ...turn, answer: { ...answer, parts, claims: [], status: answer.status === "answered" ? null : answer.status } };
}

export function savedConversations() {
  const { current, earlier } = recall("conversations") ?? { current: [], earlier: [] };
  return { current: current.map(upgraded), earlier: earlier.map((turns) => turns.map(upgraded)) };
}

// Where they do not all fit, the oldest conversations go first, and then the oldest turns.
export function saveConversations(current, earlier) {
  const kept = { current: current.map(lasting), earlier: earlier.map((turns) => turns.map(lasting)) };
  while (!remember("conversations", kept)) {
    if (kept.earlier.length) kept.earlier.pop();
    else if (kept.current.length) kept.current.shift();
    else return forget("conversations");
  }
}
