// Questions that went unanswered or were disliked, and teaching the glossary a word from them.
import * as api from "../api.js";
import { labelled, showDialog } from "../dialog.js";
import { button, element, faint, joined, toast } from "../dom.js";
import { mayEdit } from "../identity.js";
import { t } from "../language.js";
import { linkTo, placeOf } from "../places.js";

const QUESTIONS_SHOWN = 3;

async function addWord(gap) {
  const [word, term] = ["word", "term"].map((name) => element("input", { id: `glossary-${name}`, required: true, autocomplete: "off" }));
  const added = await showDialog({
    id: "glossary-dialog",
    title: t("addWord"),
    body: [
      faint(t("glossaryHint")),
      labelled(t("theirWord"), word),
      element("q", { className: "faint" }, gap.questions[0].question),
      labelled(t("documentsWord"), term),
      gap.nearest && element("q", { className: "faint excerpt" }, gap.nearest.text),
    ],
    actions: [{ text: t("add"), run: () => api.addGlossaryWord(word.value.trim(), term.value.trim()) }],
  });
  if (added) toast(t("wordAdded", word.value.trim(), term.value.trim()));
}

function questionItem({ question, count, outcome, comments, names }) {
  const facts = joined([count > 1 && t("times", count), t(`outcome.${outcome}`), names.join(", ")]);
  return element(
    "li",
    {},
    question,
    " ",
    element("small", { className: "faint" }, facts),
    comments.map((comment) => element("q", { className: "remark" }, comment)),
  );
}

function questionList(questions) {
  const list = (some) => element("ul", { className: "questions" }, some.map(questionItem));
  const rest = questions.slice(QUESTIONS_SHOWN);
  const folded = rest.length && element("details", {}, element("summary", {}, t("showMore", rest.length)), list(rest));
  return [list(questions.slice(0, QUESTIONS_SHOWN)), folded];
}

function nearestCard(clause) {
  return element(
    "a",
    { className: "source", href: linkTo(clause) },
    element("b", {}, t("nearestClause", placeOf(clause))),
    element("q", { className: "excerpt" }, clause.text),
  );
}

export function gapCard(gap) {
  const counts = joined([t("questionCount", gap.count), gap.disliked && t("dislikedCount", gap.disliked)]);
  return element(
    "li",
    { className: "gap card" },
    element("header", {}, element("h4", {}, gap.label), element("span", { className: "faint" }, counts)),
    questionList(gap.questions),
    gap.nearest ? nearestCard(gap.nearest) : faint(t("noNearClause")),
    mayEdit() && button(t("addWord"), () => addWord(gap)),
  );
}
