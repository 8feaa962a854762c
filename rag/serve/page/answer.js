import { copy, element } from "./dom.js";
import { linkTo } from "./preview.js";
import { pageOf, t } from "./texts.js";

const CLAUSE_LINE = "│ ";
const joined = (parts) => parts.filter(Boolean).join(" · ");

function placeOf(source) {
  const page = pageOf(source);
  const printed = source.printed_page && `(${t("printed", source.printed_page)})`;
  return joined([[source.url ?? source.file ?? source.kind, page, printed].filter(Boolean).join(" "), source.section]);
}

// A row, a calculation or a web result has no page to open.
function linked(citation, properties, ...children) {
  if (citation.kind !== "document") return element("span", properties, ...children);
  return element("a", { ...properties, href: linkTo(citation) }, ...children);
}

export function sourceCard(citation, index) {
  const remarks = joined([
    citation.effective_date && t("effective", citation.effective_date),
    !citation.in_force && t("notInForce"),
    citation.ocr && "OCR",
  ]);
  return linked(
    citation,
    { className: "source" },
    element("span", { className: "marker" }, `${index + 1}`),
    element("b", {}, placeOf(citation)),
    element("q", {}, citation.quote),
    citation.headers && element("small", {}, citation.headers),
    remarks && element("small", {}, remarks),
  );
}

// Markers come from the claims, never from brackets that happen to be in the text.
function lineOf(line, answer) {
  const spelled = (claim) => `${claim.text} ${claim.citations.map((n) => `[${n}]`).join("")}`;
  const claim = answer.claims.find((candidate) => spelled(candidate) === line);
  if (!claim) return element("p", { className: answer.claims.length ? "note" : "claim" }, line);
  const markers = claim.citations.map((n) =>
    linked(answer.citations[n - 1], { className: "marker", ariaLabel: t("source", n) }, `${n}`),
  );
  return element("p", { className: "claim" }, claim.text, markers);
}

function withSources(answer) {
  const sources = answer.citations.map((citation, index) =>
    [`[${index + 1}] ${placeOf(citation)}`, `"${citation.quote}"`, citation.headers].filter(Boolean).join("\n    "),
  );
  const unsure = likelyOf(answer).map((clause) => `? ${placeOf(clause)}\n${clause.text}`);
  return [answer.answer, "", ...sources, ...unsure].join("\n").trim();
}

const likelyOf = (answer) => (answer.certainty === "none" ? [] : answer.nearest);

function likelyCard(clause) {
  const place = joined([placeOf(clause), !clause.in_force && t("notInForce")]);
  return element("div", { className: "likely-clause" }, element("a", { href: linkTo(clause) }, place), element("p", {}, clause.text));
}

// The clause around the claims, with the sentence that answers marked.
function clauseBlock(lines, answer) {
  const text = lines.map((line) => line.slice(CLAUSE_LINE.length)).join("\n");
  const lead = [answer.citations[0].headers, answer.citations[0].quote, answer.claims[0].text].find((own) => own && text.includes(own));
  const at = lead ? text.indexOf(lead) : -1;
  const parts = at < 0 ? [text] : [text.slice(0, at), element("mark", {}, lead), text.slice(at + lead.length)];
  return element("blockquote", { className: "clause", ariaLabel: t("inItsClause") }, parts);
}

function choiceButtons(answer, ask) {
  const buttons = answer.choices.map((choice) => element("button", { onclick: () => ask(`${answer.question} (${choice})`) }, choice));
  return element("div", { className: "choices" }, t("choices"), buttons);
}

export function answerCard(answer, ask) {
  const lines = answer.answer.split("\n");
  const isClaim = (line) => answer.claims.some((claim) => line.startsWith(claim.text));
  const inClause = (line) => line.startsWith(CLAUSE_LINE) && !isClaim(line);
  const isUnchecked = answer.status === "answered" && answer.checks.includes("figures") && !answer.checks.includes("meaning");
  // A tick says that this is the rule, which a draft's or an old edition's text is not.
  const isLapsed = answer.status === "answered" && !answer.citations.some((citation) => citation.in_force);
  const settled = isLapsed ? "lapsed" : answer.status;
  const outcome = answer.certainty === "likely" ? "likely" : isUnchecked ? "unchecked" : settled;
  const notes = [...answer.warnings, answer.dropped.length && t("dropped", answer.dropped.length)];
  const unlikely = answer.certainty === "none" ? answer.nearest : [];
  const nearest = unlikely.map((near) => element("a", { className: "source", href: linkTo(near) }, placeOf(near)));
  return element(
    "div",
    { className: "answer" },
    answer.status !== "no_search" && element("p", { className: `status ${outcome}` }, t(outcome)),
    lines.filter((line) => !inClause(line)).map((line) => lineOf(line, answer)),
    lines.some(inClause) && clauseBlock(lines.filter(inClause), answer),
    answer.choices.length && choiceButtons(answer, ask),
    notes.filter(Boolean).map((note) => element("p", { className: "note" }, note)),
    answer.citations.map(sourceCard),
    answer.claims.length && likelyOf(answer).length && element("p", { className: "note" }, t("likelyPart")),
    likelyOf(answer).map(likelyCard),
    nearest.length && element("p", { className: "faint" }, t("nearest")),
    nearest,
    answer.also_searched.length && element("p", { className: "faint" }, t("alsoSearched", answer.also_searched.join(", "))),
    element(
      "footer",
      {},
      t("writtenBy", answer.model === "quote" ? t("quoteModel") : answer.model),
      element("button", { className: "quiet", onclick: () => copy(withSources(answer)) }, t("copy")),
    ),
  );
}
