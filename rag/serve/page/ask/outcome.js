// What an answer amounts to. The card and the copied text must say the same.
import { t } from "../language.js";

export const likelyOf = (answer) => (answer.certainty === "none" ? [] : answer.nearest);

// The name of its status text, or null for small talk.
export function outcomeOf(answer) {
  if (answer.status === "no_search") return null;
  if (answer.certainty === "likely") return "likely";
  if (answer.status !== "answered") return answer.status;
  // A tick says that this is the rule, which a draft's or an old edition's text is not.
  if (!answer.citations.some((citation) => citation.in_force)) return "lapsed";
  return answer.checks.includes("figures") && !answer.checks.includes("meaning") ? "unchecked" : "answered";
}

export function cautionsOf(answer) {
  return answer.dropped.length ? [...answer.warnings, t("dropped", answer.dropped.length)] : answer.warnings;
}
