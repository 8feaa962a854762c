// An answer: what it amounts to, its card on the screen, and its text to forward.
import { button, element, faint, joined, note } from "../dom.js";
import { t } from "../language.js";
import { linkTo } from "../links.js";
import { placeOf, remarksOn } from "../places.js";
import { nameOfScope } from "./scope.js";

// What an answer amounts to. The card and the copied text must say the same.

const likelyOf = (answer) => (answer.certainty === "none" ? [] : answer.nearest);

// The name of its status text, or null for small talk. The server has decided how sure it is.
function outcomeOf(answer) {
  if (answer.certainty === "likely") return answer.parts.doubt ?? "likely";
  return answer.status === "no_search" ? null : answer.status;
}

function cautionsOf(answer) {
  return answer.dropped.length ? [...answer.warnings, t("dropped", answer.dropped.length)] : answer.warnings;
}

// A row, a calculation or a web result has no page to open.
function linked(citation, properties, ...children) {
  if (citation.kind !== "document") return element("span", properties, ...children);
  return element("a", { ...properties, href: linkTo(citation) }, ...children);
}

export function sourceCard(citation, index) {
  const remarks = remarksOn(citation);
  return linked(
    citation,
    { className: "source" },
    element("span", { className: "marker" }, `[${index + 1}]`),
    " ",
    element("b", {}, placeOf(citation)),
    element("q", {}, citation.quote),
    citation.headers && element("small", {}, citation.headers),
    remarks && element("small", {}, remarks),
  );
}

// Markers come from the claims, never from brackets that happen to be in the text.
// The space and the brackets are real text, so that a copied "6 [1]" never reads "61".
function claimLines(claim, answer) {
  const markers = claim.citations.map((n) => linked(answer.citations[n - 1], { className: "marker", title: t("source", n) }, `[${n}]`));
  const conditions = claim.conditions.map((text) => element("p", { className: "note" }, `↳ ${t("condition", text)}`));
  return [element("p", { className: "claim" }, claim.text, " ", markers), ...conditions];
}

function likelyCard(clause) {
  const place = joined([placeOf(clause), !clause.in_force && t("notInForce")]);
  return element("div", { className: "likely-clause" }, element("a", { href: linkTo(clause) }, place), element("p", {}, clause.text));
}

// The clause around the claims, with the sentence that answers marked.
function clauseBlock(answer) {
  const text = answer.parts.clauses.flat().join("\n");
  const lead = [answer.citations[0].headers, answer.citations[0].quote, answer.claims[0].text].find((own) => own && text.includes(own));
  const at = lead ? text.indexOf(lead) : -1;
  const parts = at < 0 ? [text] : [text.slice(0, at), element("mark", {}, lead), text.slice(at + lead.length)];
  return element("blockquote", { className: "clause", ariaLabel: t("inItsClause") }, parts);
}

function choiceButtons(answer, ask) {
  const buttons = answer.choices.map((choice) => button(choice, () => ask(`${answer.question} (${choice})`)));
  return element("div", { className: "choices" }, t("choices"), buttons);
}

export function answerCard(answer, ask, ...tools) {
  const { before, after, clauses } = answer.parts;
  // With no claims, the notes are the answer.
  const noteLine = (text) => element("p", { className: answer.claims.length ? "note" : "claim" }, text);
  const outcome = outcomeOf(answer);
  const unlikely = answer.certainty === "none" ? answer.nearest : [];
  const nearest = unlikely.map((near) => element("a", { className: "source", href: linkTo(near) }, placeOf(near)));
  const author = t("writtenBy", answer.model === "quote" ? t("quoteModel") : answer.model);
  return element(
    "div",
    { className: "answer" },
    outcome && element("p", { className: `status ${outcome}` }, t(outcome)),
    before.map(noteLine),
    answer.claims.flatMap((claim) => claimLines(claim, answer)),
    after.map(noteLine),
    clauses.length && clauseBlock(answer),
    answer.choices.length && choiceButtons(answer, ask),
    cautionsOf(answer).map(note),
    answer.citations.map(sourceCard),
    answer.claims.length && likelyOf(answer).length && note(t("likelyPart")),
    likelyOf(answer).map(likelyCard),
    nearest.length && faint(t("nearest")),
    nearest,
    answer.also_searched.length && faint(t("alsoSearched", answer.also_searched.join(", "))),
    element("footer", {}, element("span", {}, author), tools),
  );
}

// An answer as text to forward, with everything that qualifies it on the screen.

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
