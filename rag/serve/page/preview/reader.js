// A part of a document that has no pages: its headings, paragraphs and tables.
import { $, element, fill, narrowScreen } from "../dom.js";
import { t } from "../language.js";
import { linkTo } from "../links.js";

// A document's headings, to jump by. On a phone they cover the document, so they wait to be asked for.

const DEEPEST_INDENT = 3;

function setOpen(isOpen) {
  $("outline").hidden = !isOpen;
  $("toggle-outline").ariaExpanded = isOpen;
  $("outline").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

export function hideOutline() {
  setOpen(false);
  $("toggle-outline").hidden = true;
}

function listOf(headings, file) {
  const topDepth = Math.min(...headings.map((heading) => heading.depth));
  const items = headings.map(({ text, depth, page, sentence }) => {
    const className = `depth-${Math.min(depth - topDepth, DEEPEST_INDENT)}`;
    return element("li", {}, element("a", { className, href: linkTo({ file, page, sentence }) }, text));
  });
  return element("ul", {}, items);
}

// The heading over the marked sentence, or else the first that the page has or goes on from.
function indexOfCurrent(headings, place, position) {
  if (place.sentence && !place.turned) return headings.findLastIndex((heading) => heading.sentence <= place.sentence);
  const first = headings.findIndex((heading) => heading.page === position);
  return first >= 0 ? first : headings.findLastIndex((heading) => heading.page && heading.page < position);
}

export function drawOutline(headings, place, { position, isReader, isNewFile, onToggle }) {
  if (isNewFile) fill($("outline"), listOf(headings, place.file));
  const current = indexOfCurrent(headings, place, position);
  for (const [index, link] of $("outline").querySelectorAll("a").entries()) link.ariaCurrent = index === current ? "location" : null;
  $("toggle-outline").hidden = headings.length === 0;
  setOpen(isNewFile ? Boolean(isReader) && headings.length > 1 && !narrowScreen.matches : !$("outline").hidden);
  $("toggle-outline").onclick = () => {
    setOpen($("outline").hidden);
    onToggle();
    ($("outline").querySelector("[aria-current]") ?? $("outline").querySelector("a")).focus();
  };
}

$("outline").onclick = (event) => {
  if (!event.target.closest("a") || !narrowScreen.matches) return;
  setOpen(false);
  $("preview-body").focus();
};

const HEADING_TAGS = ["h3", "h4", "h5", "h6"];

const isRow = (block) => block.kind === "row" && block.cells?.length > 0;
const headersOf = (row) => row.cells.map(([header]) => header);
const classesOf = (block, own) => [own, block.in_clause && "in-clause"].filter(Boolean).join(" ");

// A table's header row also comes as a line of text, just before the rows that carry the same words.
function isHeaderLine(block, next) {
  if (isRow(block) || block.kind === "heading" || !next || !isRow(next)) return false;
  const unspaced = (texts) => texts.join("").replace(/[\s|]/g, "");
  return unspaced(block.pieces.map(([text]) => text)) === unspaced(headersOf(next));
}

// Each run is one block, or consecutive rows with equal headers.
function runsOf(blocks) {
  const runs = [];
  for (const block of blocks) {
    const first = runs.at(-1)?.[0];
    const continues = first && isRow(first) && isRow(block) && headersOf(first).join("\n") === headersOf(block).join("\n");
    if (continues) runs.at(-1).push(block);
    else runs.push([block]);
  }
  return runs;
}

function tableRow(row) {
  const isMarked = row.pieces.some(([, marked]) => marked);
  const cells = row.cells.map(([, value]) => element("td", {}, isMarked && value ? element("mark", {}, value) : value));
  return element("tr", { className: classesOf(row, isMarked && "marked") }, cells);
}

function tableOf(rows) {
  const headers = headersOf(rows[0]);
  const head = element("tr", {}, headers.map((header) => element(header ? "th" : "td", { scope: "col" }, header)));
  const table = element("table", {}, headers.some(Boolean) && element("thead", {}, head), element("tbody", {}, rows.map(tableRow)));
  return element("div", { className: "scrolls", tabIndex: 0, role: "group", ariaLabel: t("table") }, table);
}

function paragraphOf(block, topDepth) {
  const tag = block.kind === "heading" ? (HEADING_TAGS[block.depth - topDepth] ?? HEADING_TAGS.at(-1)) : "p";
  const pieces = block.pieces.map(([text, isMarked]) => (isMarked ? element("mark", {}, text) : text));
  return element(tag, { className: classesOf(block, block.kind === "note" && "small-print") }, pieces);
}

export function readerOf(blocks) {
  const topDepth = Math.min(...blocks.filter((block) => block.kind === "heading").map((block) => block.depth));
  const shown = blocks.filter((block, index) => !isHeaderLine(block, blocks[index + 1]));
  const parts = runsOf(shown).map((run) => (isRow(run[0]) ? tableOf(run) : paragraphOf(run[0], topDepth)));
  return element("div", { className: "reader" }, parts);
}
