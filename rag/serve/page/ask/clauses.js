// A clause's paragraphs and tables, as the server has marked and folded them.
import { element } from "../dom.js";
import { t } from "../language.js";

const SHORT_CELL = 8; // characters, as of "100만 원", which must not break in two

function rowOf(row, columns, endOf) {
  const colSpan = row.cells.length === 1 ? columns : 1;
  const classOf = (cell) => (cell.length <= SHORT_CELL ? "short" : "");
  const cells = row.cells.map((cell) => element("td", { colSpan, className: classOf(cell) }, row.marked ? cell && element("mark", {}, cell) : cell));
  if (row.citations.length && endOf) cells.at(-1).append(" ", ...endOf(row));
  return element("tr", { className: row.marked ? "marked" : "" }, cells);
}

// `endOf` gives what follows a cited row's last value.
export function tableOf({ headers, rows, caption }, endOf) {
  const head = headers.map((header) => element(header ? "th" : "td", {}, header));
  const table = element(
    "table",
    {},
    caption && element("caption", {}, caption),
    headers.some(Boolean) && element("thead", {}, element("tr", {}, head)),
    element("tbody", {}, rows.map((row) => rowOf(row, headers.length, endOf))),
  );
  // A wide table scrolls sideways, which the keyboard must be able to do too.
  return element("div", { className: "scrolls rows", tabIndex: 0, role: "group", ariaLabel: t("table") }, table);
}

function paragraphOf({ words, label, is_heading }, above) {
  const sentences = words.map(({ text, marked }, index) => [index && " ", marked ? element("mark", {}, text) : text]);
  return [label && label !== above?.label && element("small", {}, label), element("p", { className: is_heading ? "heading" : "" }, sentences)];
}

export function clauseOf(blocks) {
  const parts = blocks.map((block, index) => (block.rows ? tableOf(block) : paragraphOf(block, blocks[index - 1])));
  return element("div", { className: "clause" }, parts);
}

export const foldOf = (blocks) => blocks.length && element("details", {}, element("summary", {}, t("wholeClause")), clauseOf(blocks));
