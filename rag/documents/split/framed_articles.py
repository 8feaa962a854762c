"""Articles that are laid out inside a table, perhaps beside a column of comments on them."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from rag.documents.blocks import Block, Cell, Line, Table
from rag.text.markers import LEGAL_HEADINGS, ends_sentence, marker_of
from rag.text.strings import squash, width

_MOST_COLUMNS = 3
_LONGEST_HEADER = 40
_SAME_EDGE = 6


class FramedArticles:
    """Takes a document's tables in order, since one frame may run over many pages."""

    def __init__(self) -> None:
        self._edges: list[float] = []  # of the open frame's columns
        self._headers: list[str] = []
        self._main = 0

    def unframed(self, table: Table) -> list[Block]:
        """The table's lines if it only frames articles, and otherwise the table."""
        rows = _rows(table)
        edges = sorted({cell.left for row in rows for cell in row})
        if table.sheet_row or table.ocr or not rows or len(edges) > _MOST_COLUMNS:
            return [table]
        headers = [_text(cell) for cell in rows[0]] if _is_header(rows) else []
        body = rows[bool(headers) :]
        if _is_one_article_a_row(body):
            return [block for row in body for block in (*_article_of(row), *_tables_in(row))]
        if not self._goes_on(table, edges, headers):
            holding = [
                e for e in edges if any(_has_article(c) for r in body for c in r if c.left == e)
            ]
            # In a comparison of two editions, each side needs its header.
            if len(holding) != 1 or not _is_mostly(holding[0], body):
                return [table]
            self._edges, self._main = edges, edges.index(holding[0])
            self._headers = headers if len(headers) == len(edges) else [""] * len(edges)
        return [block for row in body for block in (*self._lines_of(row), *_tables_in(row))]

    def _goes_on(self, table: Table, edges: list[float], headers: list[str]) -> bool:
        is_alike = all(any(abs(a - b) < _SAME_EDGE for b in self._edges) for a in edges)
        if headers and any(self._headers):
            return is_alike and list(map(squash, headers)) == list(map(squash, self._headers))
        has_pages = table.bottom > table.top
        return is_alike and has_pages and not headers and len(edges) == len(self._edges)

    def close(self) -> None:
        """Text outside any table ends the frame, unless its header comes again."""
        if not any(self._headers):
            self._edges = []

    def _lines_of(self, row: list[Cell]) -> list[Line]:
        main: list[Line] = []
        aside: list[Line] = []
        for cell in row:
            column = min(range(len(self._edges)), key=lambda n: abs(self._edges[n] - cell.left))
            if column == self._main:
                main += cell.lines
            else:
                header = self._headers[column]
                aside += [replace(line, aside=True, column=header) for line in cell.lines]
        # A comment follows the article that it stands beside.
        lines, taken = [], 0
        for line in main:
            if _opens_clause(line) and not line.whole:
                while taken < len(aside) and aside[taken].top < line.top - 0.7 * line.size:
                    lines.append(aside[taken])
                    taken += 1
            lines.append(line)
        return lines + aside[taken:]


def _rows(table: Table) -> list[list[Cell]]:
    filled = sorted(
        (cell for cell in table.cells if cell.lines or cell.tables), key=lambda c: (c.row, c.left)
    )
    return [list(cells) for _, cells in groupby(filled, key=lambda cell: cell.row)]


def _tables_in(row: list[Cell]) -> list[Block]:
    return [table for cell in row for table in cell.tables]


def _text(cell: Cell) -> str:
    return " ".join(line.text for line in cell.lines)


def _is_header(rows: list[list[Cell]]) -> bool:
    texts = [_text(cell) for cell in rows[0]]
    is_plain = not any(
        marker_of(t) or ends_sentence(t) or width(t) > _LONGEST_HEADER for t in texts
    )
    return len(rows) > 1 and len(texts) > 1 and is_plain


def _opens_clause(line: Line) -> bool:
    marker = marker_of(line.text)
    return bool(marker and marker.kind in LEGAL_HEADINGS)


def _has_article(cell: Cell) -> bool:
    """An article with its title and its text, and not a mention of one."""
    markers = (marker_of(line.text) for line in cell.lines)
    is_titled = any(m and m.kind == "article" and m.text[-1] in ")]】）.:" for m in markers)
    return is_titled and any(ends_sentence(line.text) for line in cell.lines)


def _is_mostly(edge: float, rows: list[list[Cell]]) -> bool:
    """Whether that column is articles throughout, and the others do not say whose they are."""
    cells: defaultdict[bool, list[Cell]] = defaultdict(list)
    for cell in (cell for row in rows for cell in row):
        cells[cell.left == edge].append(cell)
    opened = [cell for cell in cells[True] if any(map(_opens_clause, cell.lines))]
    has_labels = any(cell.left < edge and width(_text(cell)) > 4 for cell in cells[False])
    return len(opened) >= 0.5 * len(cells[True]) and not has_labels


def _is_one_article_a_row(rows: list[list[Cell]]) -> bool:
    """As in "제3조(휴가) | 휴가는 15일로 한다.", or with the title in a cell of its own."""

    def is_article(row: list[Cell]) -> bool:
        label = _text(row[0])
        marker = marker_of(label)
        is_label = (
            marker and marker.kind == "article" and width(label) < 60 and not ends_sentence(label)
        )
        return bool(is_label) and len(row) > 1 and any(ends_sentence(x.text) for x in row[-1].lines)

    articles = [row for row in rows if is_article(row)]
    is_titled = all(len(row) == 2 or not ends_sentence(_text(row[1])) for row in articles)
    return len(articles) >= max(2, 0.7 * len(rows)) and is_titled


def _article_of(row: list[Cell]) -> list[Line]:
    if len(row) == 1:
        return row[0].lines
    label, *titles = map(_text, row[:-1])
    heading = "".join([label, *(f"({title.strip('()')})" for title in titles)])
    return [*(replace(x, text=heading, whole=True) for x in row[0].lines[:1]), *row[-1].lines]
