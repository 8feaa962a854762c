"""Finds a table's headers, and puts every value of a row under its own."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

from rag.documents.blocks import Cell, Table
from rag.text.markers import ends_sentence
from rag.text.strings import shorten, squash, width

UNIT_CAPTION = re.compile(
    r"[(\[<（]\s*(?:금액\s*)?단\s*위\s*[:：]?[^)\]>）]{1,40}[)\]>）]|단\s*위\s*[:：]\s*\S+(?:,\s+\S+)*"
    r"|\((?:units?\s*:|(?:\w+ |\$ ?)?in (?:thousands|millions|billions))[^)]{0,60}\)",
    re.IGNORECASE,
)
_VALUE = re.compile(r"[-+($₩]*\s*\d[\d,.]*\s*(?:[%)]|[가-힣]{1,3}|days?)?")
_YEAR_OR_RANK = re.compile(
    r"(?:19|20)\d\d\s*(?:학?년도?)?|\d{1,2}\s*(?:인|급|등급|순위|학년|학기|차|종|분기)"
)
_DATE = re.compile(r"\d{4}\s?[.-]\s?\d\d?\s?[.-]\s?\d")
_MAX_HEADER_ROWS = 4
_LONGEST_HEADER = 200  # every row under it repeats it


@dataclass(frozen=True)
class Entry:
    """One cell as a row sees it."""

    cell: Cell
    header: str
    text: str
    own: bool  # False: a merged cell that began in a row above


@dataclass
class Row:
    """One row of a table, each value with the header above it."""

    entries: list[Entry]
    is_header: bool = False


@dataclass
class Headers:
    """What a table hands on to its continuation on the next page."""

    caption: str | None = None
    columns: list[tuple[float, float, str]] = field(default_factory=list)  # left, right, text
    edges: list[float] = field(default_factory=list)
    last_row: list[Entry] = field(default_factory=list)

    def over(self, left: float, right: float) -> str:
        names = [
            text
            for start, end, text in self.columns
            if min(right, end) - max(left, start) > 0.5 * min(right - left, end - start)
        ]
        return shorten(" ".join(dict.fromkeys(names)), _LONGEST_HEADER)


def read_rows(
    table: Table, text_of: Callable[[Cell], str], headers: Headers, *, may_continue: bool
) -> Iterator[Row]:
    """The rows in order. `headers` holds the previous table's, and is updated as they pass."""
    texts = {id(cell): text_of(cell) for cell in table.cells}
    if table.in_sheet:
        given = [Entry(cell, cell.header, texts[id(cell)], True) for cell in table.cells]
        yield Row([entry for entry in given if entry.text], table.cells[0].shade is not None)
        return
    covering: defaultdict[int, list[Cell]] = defaultdict(list)
    for cell in sorted(table.cells, key=lambda cell: cell.left):
        for number in range(cell.row, cell.row + cell.rows):
            covering[number].append(cell)
    numbers = [n for n in sorted(covering) if any(c.row == n and texts[id(c)] for c in covering[n])]
    rows = [covering[number] for number in numbers]
    if not rows:
        return
    origin = min(cell.left for cell in table.cells)
    edges = sorted({edge - origin for cell in table.cells for edge in (cell.left, cell.right)})
    continued = may_continue and _same_columns(edges, headers.edges)
    # A first row of one cell is the table's title; the headers come after it.
    first = 1 if len(rows) > 2 and len(rows[0]) == 1 else 0
    count = _header_rows(rows[first:], texts)
    if continued and count and not _is_shaded(rows[first], texts):
        known = {squash(text) for _, _, text in headers.columns}
        repeated = any(squash(texts[id(cell)]) in known for cell in rows[first] if texts[id(cell)])
        count = count if repeated else 0
    if not continued:
        headers.columns, headers.last_row, headers.caption = [], [], None
    headers.edges = edges
    top_row = rows[first] if count else []
    carried = {round(e.cell.left - _origin(headers.last_row)): e.text for e in headers.last_row}
    was_header = False
    header_over = cache(headers.over)  # or each cell of a wide table looks through every column
    for index, (number, cells) in enumerate(zip(numbers, rows, strict=True)):
        begun = [cell for cell in cells if cell.row == number and texts[id(cell)]]
        is_header = first <= index < first + count or (
            first + count <= index < len(rows) - 1
            and not was_header
            and _heads_again(begun, rows[index + 1], top_row, texts)
        )
        if is_header:
            headers.columns = (headers.columns if was_header else []) + [
                (cell.left - origin, cell.right - origin, texts[id(cell)])
                for cell in cells
                if cell.row == number and texts[id(cell)]
            ]
            header_over.cache_clear()
        was_header = is_header
        entries: list[Entry] = []
        for cell in cells:
            text, own = texts[id(cell)], cell.row == number
            if not text and not entries and index >= first + count:
                # A merged label that began on the previous page leaves an empty cell here.
                starts_page = cell.row <= numbers[min(first + count, len(numbers) - 1)]
                text, own = carried.get(round(cell.left - origin), "") * starts_page, False
            plain = is_header or len(cells) == 1
            header = "" if plain else header_over(cell.left - origin, cell.right - origin)
            if text and text != header:
                entries.append(Entry(cell, header, text, own))
            elif text and own:
                entries.append(Entry(cell, "", text, own))
        if not is_header:
            headers.last_row = entries
        yield Row(entries, is_header)


def _heads_again(
    cells: list[Cell], below: list[Cell], top: list[Cell], texts: dict[int, str]
) -> bool:
    """Whether a row further down is a header: of a table stacked under, or set inside, this one."""
    if len(cells) < 2 or not _could_be_header(cells, texts):
        return False
    if top and texts[id(cells[0])] == texts[id(top[0])]:
        return True
    shades = {cell.shade for cell in cells}
    if top:
        return shades == {top[0].shade} != {None}
    return len(shades) == 1 and None not in shades and not _is_shaded(below, texts)


def _could_be_header(cells: list[Cell], texts: dict[int, str]) -> bool:
    return not any(
        width(text := texts[id(cell)]) > 90 or ends_sentence(text) or is_value(text)
        for cell in cells
    )


def _origin(entries: list[Entry]) -> float:
    return min((entry.cell.left for entry in entries), default=0)


def _same_columns(edges: list[float], previous: list[float]) -> bool:
    if len(previous) < 3 or len(edges) < 3 or abs(edges[-1] - previous[-1]) > 4:
        return False
    fewer, more = sorted((edges, previous), key=len)
    return all(any(abs(edge - other) <= 4 for other in more) for edge in fewer)


def is_value(text: str) -> bool:
    """Whether a cell holds an amount or a date, which a header would not."""
    if _DATE.match(text):
        return True
    return bool(_VALUE.fullmatch(text)) and not _YEAR_OR_RANK.fullmatch(text)


def _is_shaded(cells: list[Cell], texts: dict[int, str]) -> bool:
    return all(cell.shade is not None for cell in cells if texts[id(cell)])


def _header_rows(rows: list[list[Cell]], texts: dict[int, str]) -> int:
    if len(rows) < 2:
        return 0
    top = rows[0]
    shaded = _is_shaded(top, texts) and not all(_is_shaded(row, texts) for row in rows)
    if not shaded:
        labels_at_left = top[0].shade is not None and top[-1].shade is None
        pair = len(top) == 2 and bool(re.search(r"\d", texts[id(top[1])]))
        is_form = sum(bool(texts[id(cell)]) for cell in top) < 2 and bool(texts[id(top[0])])
        # Over a blank corner even figures are headers: "1년, 3년" above each grade's days.
        has_corner = len(top) > 2 and [bool(texts[id(c)]) for c in top] == [False] + [True] * (
            len(top) - 1
        )
        is_cross = (
            has_corner
            and all(texts[id(row[0])] for row in rows[1:])
            and all(width(texts[id(c)]) < 30 for c in top)
        )
        if not is_cross and (labels_at_left or pair or is_form or not _could_be_header(top, texts)):
            return 0
    count = 1
    while count < min(_MAX_HEADER_ROWS, len(rows) - 1):
        above, row = rows[count - 1], rows[count]
        reaches_down = any(cell.row <= top[0].row for cell in row)
        subdivides = len(row) > len(above) and _could_be_header(row, texts)
        if shaded and not _is_shaded(row, texts):
            break
        if not (reaches_down and (shaded or subdivides or _could_be_header(row, texts))):
            wide = sum(
                sum(a.left <= c.left and c.right <= a.right for c in row) > 1 for a in above[1:]
            )
            if not (subdivides and wide):
                break
        count += 1
    return count
