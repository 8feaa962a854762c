// An answer as text to forward, with everything that qualifies it on the screen.
import { joined } from "../dom.js";
import { t } from "../language.js";
import { placeOf, remarksOn } from "../places.js";
import { cautionsOf, likelyOf, outcomeOf } from "./outcome.js";
import { nameOfScope } from "./scope.js";

const lines = (parts, separator = "\n") => parts.filter(Boolean).join(separator);
const headOf = (source) => joined([placeOf(source), remarksOn(source)]);

export const conditionsOf = ({ asOf, scope }) => [asOf && t("asOfDay", asOf), scope && t("within", nameOfScope(scope))];

export function withSources(turn) {
  const { answer } = turn;
  const outcome = outcomeOf(answer);
  const sources = answer.citations.map((citation, index) =>
    lines([`[${index + 1}] ${headOf(citation)}`, `"${citation.quote}"`, citation.headers], "\n    "),
  );
  const unsure = likelyOf(answer).map((clause) => `? ${headOf(clause)}\n${clause.text}`);
  return lines(
    [
      lines([joined([outcome && t(outcome), ...conditionsOf(turn)]), answer.answer]),
      lines(cautionsOf(answer).map((caution) => `! ${caution}`)),
      lines(sources),
      lines([answer.claims.length && unsure.length && t("likelyPart"), ...unsure]),
    ],
    "\n\n",
  );
}
