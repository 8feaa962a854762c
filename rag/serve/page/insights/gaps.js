// Questions that went unanswered or were disliked, and teaching the glossary a word from them.
import * as api from "../api.js";
import { labelled, showDialog } from "../dialog.js";
import { $, button, element, faint, fill, joined, toast } from "../dom.js";
import { mayEdit } from "../identity.js";
import { t } from "../language.js";
import { linkTo } from "../links.js";
import { placeOf } from "../places.js";

// The words that have been added to the glossary, each of which can be taken back.

function wordItem([word, term]) {
  const remove = async () => {
    await api.removeGlossaryWord(word, term).catch((error) => toast(error.message));
    await drawWords();
    ($("words").querySelector("button") ?? $("period")).focus();
  };
  const removal = Object.assign(button(t("remove"), remove), { className: "quiet", ariaLabel: `${t("remove")} ${word}` });
  return element("li", {}, `${word} → ${term} `, removal);
}

export async function drawWords() {
  const { words } = await api.get("glossary").catch(() => ({ words: [] }));
  fill($("words"), words.length && [element("h3", {}, t("addedWords")), element("ul", { className: "card" }, words.map(wordItem))]);
}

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
  if (!added) return;
  toast(t("wordAdded", word.value.trim(), term.value.trim()));
  drawWords();
}

const remarksOf = ({ comments }) => comments.map((comment) => element("q", { className: "remark" }, comment));
const factsOf = ({ outcome, names }) => [t(`outcome.${outcome}`), names.join(", ")];

function questionItem(asked) {
  const facts = joined([asked.count > 1 && t("times", asked.count), ...factsOf(asked)]);
  return element("li", {}, asked.question, " ", element("small", { className: "faint" }, facts), remarksOf(asked));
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
  // A single wording is already the heading.
  const only = gap.questions.length === 1 && gap.questions[0].question === gap.label ? gap.questions[0] : null;
  const counts = joined([t("questionCount", gap.count), gap.disliked && t("dislikedCount", gap.disliked), only && joined(factsOf(only))]);
  return element(
    "li",
    { className: "gap card" },
    element("header", {}, element("h4", {}, gap.label), element("span", { className: "faint" }, counts)),
    only ? remarksOf(only) : questionList(gap.questions),
    gap.nearest ? nearestCard(gap.nearest) : faint(t("noNearClause")),
    mayEdit() && button(t("addWord"), () => addWord(gap)),
  );
}
