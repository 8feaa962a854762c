// One question on the screen, with how far its answer has got.
import { hasLanguageModel } from "../catalog.js";
import { button, copy, element, joined, problem, quietButton, working } from "../dom.js";
import { t } from "../language.js";
import { answerCard } from "./answer.js";
import { feedbackControls } from "./feedback.js";
import { conditionsOf, withSources } from "./plain-text.js";

export const stepOf = ({ tool, arguments: given }) => element("li", {}, t(tool, joined(Object.values(given))));

function progressOf(turn, { ask, run, save }) {
  if (turn.answer) {
    const copying = quietButton(t("copy"), () => copy(withSources(turn)));
    return answerCard(turn.answer, ask, copying, turn.questionId && feedbackControls(turn, save));
  }
  const retry = () => run(turn);
  const quoting = button(t("quoteInstead"), () => run(turn, { quote: true }), { className: "quote-instead" });
  const mayQuote = hasLanguageModel() && !turn.quote;
  if (turn.error) return problem(turn.error, retry, turn.error.modelFailed && quoting);
  if (turn.running) return element("div", { className: "waiting" }, working(t(turn.isSlow ? "slow" : "working")), turn.isSlow && mayQuote && quoting);
  return element("div", { className: "stopped" }, element("span", {}, t("stopped")), button(t("retry"), retry), mayQuote && quoting);
}

export function partsOf(turn, actions) {
  const conditions = conditionsOf(turn).map((text) => text && element("li", {}, text));
  return [
    element("h2", { className: "question" }, turn.question),
    element("ul", { className: "steps" }, conditions, turn.steps.map(stepOf)),
    progressOf(turn, actions),
  ];
}
