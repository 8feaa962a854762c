// What an answer amounts to. The card and the copied text must say the same.
import { t } from "../language.js";

export const likelyOf = (answer) => (answer.certainty === "none" ? [] : answer.nearest);

// The name of its status text, or null for small talk. The server has decided how sure it is.
export function outcomeOf(answer) {
  if (answer.certainty === "likely") return answer.parts.doubt ?? "likely";
  return answer.status === "no_search" ? null : answer.status;
}

export function cautionsOf(answer) {
  return answer.dropped.length ? [...answer.warnings, t("dropped", answer.dropped.length)] : answer.warnings;
}
