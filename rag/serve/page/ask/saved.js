// Conversations in the tab's storage. A conversation is a list of turns.
import { forget, recall, remember } from "../storage.js";

// Without how it was getting on, a turn that has no answer comes back as stopped.
function lasting({ question, asOf, scope, quote, steps, answer, questionId, thumb, comment }) {
  return { question, asOf, scope, quote, steps, answer, questionId, thumb, comment };
}

export const savedConversations = () => recall("conversations") ?? { current: [], earlier: [] };

// Where they do not all fit, the oldest conversations go first, and then the oldest turns.
export function saveConversations(current, earlier) {
  const kept = { current: current.map(lasting), earlier: earlier.map((turns) => turns.map(lasting)) };
  while (!remember("conversations", kept)) {
    if (kept.earlier.length) kept.earlier.pop();
    else if (kept.current.length) kept.current.shift();
    else return forget("conversations");
  }
}
