"""Finds a sheet's first header and its named columns, for data tables and batches of questions.

Every function takes the rows that show.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rag.documents.read.spreadsheets.cells import SheetRow, table_cells
from rag.documents.read.spreadsheets.delimited import clean_cell
from rag.documents.tables.grid import COLUMN_WIDTH, GridRow, are_names, grid_of, is_value
from rag.documents.tables.headers import (
    AHEAD,
    header_at,
    headers_in,
    heads_values,
    is_apart,
    is_field,
    stands_out,
)
from rag.text.markers import ends_sentence
from rag.text.strings import squash

_TOP = 30  # rows among which a sheet's first header is looked for
_QUESTION = re.compile(r"[?？]|[나가까]요|[니습]까")


@dataclass(frozen=True)
class Header:
    """The rows that head a table, and the name that they give each column."""

    start: int  # the index of its first row
    rows: Sequence[SheetRow]
    names: dict[int, str]
    is_topmost: bool  # only titles and form fields stand above it

    @property
    def end(self) -> int:
        """The index of the first row under it."""
        return self.start + len(self.rows)


def first_header(rows: Sequence[SheetRow]) -> Header:
    """The header of a sheet that ought to begin with one.

    If no row plainly is one, it is the first that is about as full as the table's rows are.
    """
    grid = _grid(rows)
    if not ((found := next(headers_in(grid), None)) and found.is_topmost):
        counts = [len(row.own) for row in rows[:_TOP]]
        usual = max(Counter(counts).items(), key=lambda item: (item[0] > 1, item[1], item[0]))[0]

        def is_full(index: int) -> bool:
            count = counts[index]
            has_blank_corner = count == usual - 1 and list(rows[index].texts) == [*range(1, usual)]
            is_over_values = has_blank_corner and heads_values(grid, index)
            return count >= usual or count > max(2, 0.7 * usual) or is_over_values

        found = header_at(grid, next(filter(is_full, range(len(counts)))))
    own = rows[found.start : found.end]
    columns = sorted({column for row in own for column in row.texts})
    names = {c: found.over(c * COLUMN_WIDTH, (c + 1) * COLUMN_WIDTH) for c in columns}
    return Header(found.start, own, names, found.is_topmost)


def _grid(rows: Sequence[SheetRow]) -> list[GridRow]:
    """The top of the sheet as a table, with a row for each of these."""
    top = rows[: _TOP + AHEAD]
    by_number = {row.number: row for row in grid_of(table_cells(top))}
    return [by_number.get(row.number) or GridRow(row.number, table_cells([row])) for row in top]


def find_column(rows: Sequence[SheetRow], names: Sequence[str]) -> tuple[Header, int] | None:
    """The column that has the first of these names, and the header that names it.

    A cell of the data is never taken for a name: "문의" may well be the type of a question.
    """
    first, keys = first_header(rows), [_key(name) for name in names]
    for key in keys:
        for column, name in first.names.items():
            if _key(name) == key:
                return first, column
    for key in keys:
        for index, row in enumerate(rows[: max(AHEAD, first.end)]):
            for column in (c for c, text in row.texts.items() if _key(text) == key):
                if _may_name(rows, index, column, first, len(names) == 1):
                    return Header(index, [row], row.texts, is_topmost=False), column
    return None


def _key(name: str) -> str:
    return squash(clean_cell(name)).lower()


def _may_name(
    rows: Sequence[SheetRow], index: int, column: int, first: Header, is_chosen: bool
) -> bool:
    """Whether a cell can name its column though `first` seemed to be the header."""
    row = rows[index]
    if index < first.start:  # a lone word above a plain header is its title
        return len(row.own) > 1 or not first.is_topmost or is_chosen
    if index < first.end:
        return True
    above, below = rows[:index], rows[index + 1 : index + AHEAD]
    if any(other.texts.get(column) == row.texts[column] for other in below):
        return False
    if all(len(other.own) == 1 for other in (*above, row)):  # titles, or the first questions
        return not any(_QUESTION.search(other.own[0]) for other in above)
    if len(row.texts) > max(len(other.own) for other in above):
        return not any(map(is_value, row.own))
    grid = _grid(rows)
    is_plain = grid[index - 1].is_lone or any(
        test(grid, index) for test in (is_apart, stands_out, heads_values)
    )
    under = [other.texts.get(column, "") for other in below]
    heads_texts = any(_QUESTION.search(text) or ends_sentence(text) for text in under)
    is_under_fields = all(
        other.is_lone or is_field(other) or (len(other.own) == 2 and is_value(other.own[1].text))
        for other in grid[:index]
    )
    return are_names(grid[index].own) and (is_plain or heads_texts or is_under_fields)
