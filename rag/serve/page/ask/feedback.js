// Thumbs up or down on an answer, and then a comment if the user has one.
import * as api from "../api.js";
import { element, fill, problem, quietButton, toast } from "../dom.js";
import { t } from "../language.js";

const LONGEST_COMMENT = 1000;

export function feedbackControls(turn, onSaved) {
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
