"""Draws a table in plain text, for a terminal of a given width.

The rules are ASCII, since terminals disagree on how wide a box-drawing character is.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rag.answers.excerpts import GAP_ROW, Row, Table
from rag.text.columns import columns, wrapped
from rag.text.strings import one_line

_BETWEEN = " | "
_NARROWEST = 10  # columns that a cell may be wrapped to, unless its longest word needs more
_LONGEST_WORD = 20  # a wider one may be cut


def markers_of(numbers: Sequence[int]) -> str:
    """Citations' numbers as they stand after a claim: "[1][2]"."""
    return "".join(f"[{number}]" for number in numbers)


def lines_of_table(table: Table, width: int, mark: str) -> list[str]:
    """`mark` begins each marked row. Where the columns cannot fit, the rows are listed."""
    margin = max(len(markers_of(row.citations)) for row in table.rows)
    room = width - 2 - (margin + 1 if margin else 0)
    widths = _widths(table, room)
    lines = _grid(table, widths, mark) if widths else _records(table, room, mark)
    caption = [f"  {one_line(table.caption)}"] if table.caption else []
    return [line.rstrip() for line in (*lines, *caption)]


def _widths(table: Table, room: int) -> list[int] | None:
    """The widest columns give way first, but not so far that a figure would be cut in two."""
    rows = [table.headers, *(row.cells for row in table.rows if len(row.cells) > 1)]
    by_column = [[one_line(cell) for cell in column] for column in zip(*rows, strict=True)]
    widths = [max(1, *map(columns, cells)) for cells in by_column]
    words = [max(map(columns, " ".join(cells).split()), default=0) for cells in by_column]
    least = [max(_NARROWEST, min(word, _LONGEST_WORD)) for word in words]
    for _ in range(sum(widths) + len(_BETWEEN) * (len(widths) - 1) - room):
        narrowable = [index for index, own in enumerate(widths) if own > least[index]]
        if not narrowable:
            return None
        widths[max(narrowable, key=widths.__getitem__)] -= 1
    return widths


def _grid(table: Table, widths: list[int], mark: str) -> Iterator[str]:
    whole = sum(widths) + len(_BETWEEN) * (len(widths) - 1)
    rule = "  " + "-+-".join("-" * width for width in widths)
    if any(table.headers):
        yield from (f"  {line}" for line in _side_by_side(table.headers, widths))
        yield rule
    drawn = [_side_by_side(r.cells, widths if len(r.cells) > 1 else [whole]) for r in table.rows]
    is_ruled = any(len(lines) > 1 for lines in drawn)  # else one could not tell where a row ends
    for index, (row, lines) in enumerate(zip(table.rows, drawn, strict=True)):
        if index and is_ruled and GAP_ROW not in (row, table.rows[index - 1]):
            yield rule
        yield from _with_mark(row, lines, mark)


def _side_by_side(cells: Sequence[str], widths: Sequence[int]) -> list[str]:
    stacks = (wrapped(one_line(cell), width) for cell, width in zip(cells, widths, strict=True))
    return [
        _BETWEEN.join(
            text + " " * (w - columns(text)) for text, w in zip(line, widths, strict=True)
        )
        for line in zip_longest(*stacks, fillvalue="")
    ]


def _records(table: Table, room: int, mark: str) -> Iterator[str]:
    """Each marked row, or every row if none is, downwards: a value after its header."""
    for index, row in enumerate([row for row in table.rows if row.marked] or table.rows):
        lines = []
        for cell in table.headed(row):
            first, *others = wrapped(one_line(cell), room - 2)
            lines += [first, *(f"  {line}" for line in others)]
        if index:
            yield ""
        yield from _with_mark(row, lines, mark)


def _with_mark(row: Row, lines: Sequence[str], mark: str) -> Iterator[str]:
    yield f"{mark if row.marked else ' '} {lines[0]} {markers_of(row.citations)}"
    yield from (f"  {line}" for line in lines[1:])
