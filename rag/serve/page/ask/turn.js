// One question on the screen, with how far its answer has got.
import * as api from "../api.js";
import { hasLanguageModel } from "../catalog.js";
import { button, copy, element, fill, joined, problem, quietButton, toast, working } from "../dom.js";
import { t } from "../language.js";
import { answerCard, conditionsOf, withSources } from "./answer.js";

// Thumbs up or down on an answer, and then a comment if the user has one.

const LONGEST_COMMENT = 1000;

function feedbackControls(turn, onSaved) {
  const buttons = ["up", "down"].map((thumb) => {
    const label = t(`thumb.${thumb}`);
    return quietButton("", () => choose(thumb), { className: `quiet thumb ${thumb}`, value: thumb, ariaLabel: label, title: label });
  });
  const field = element("input", { maxLength: LONGEST_COMMENT, ariaLabel: t("comment"), placeholder: t("comment"), value: turn.comment ?? "" });
  const form = element("form", { className: "comment", hidden: true }, field, element("button", {}, t("sendComment")));
  const failure = element("div", { className: "feedback-problem" });
  let sending = Promise.resolve();

  function showThumb() {
    for (const button of buttons) button.ariaPressed = button.value === turn.thumb;
  }

  async function send(thumb, comment) {
    fill(failure);
    try {
      await api.sendFeedback({ id: turn.questionId, thumb, comment });
    } catch (error) {
      fill(failure, problem(error));
      return false;
    }
    Object.assign(turn, { thumb, comment });
    showThumb();
    onSaved();
    return true;
  }

  // One after another, so that the server ends with the last click.
  function choose(clicked) {
    sending = sending.then(async () => {
      const thumb = turn.thumb === clicked ? null : clicked;
      if (!(await send(thumb, thumb ? (turn.comment ?? "") : ""))) return;
      form.hidden = !thumb;
      form.scrollIntoView({ block: "nearest" });
    });
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!(await send(turn.thumb, field.value.trim()))) return;
    form.hidden = true;
    buttons.find((button) => button.value === turn.thumb)?.focus();
    toast(t("thanks"));
  };
  showThumb();
  return [buttons, form, failure];
}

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
