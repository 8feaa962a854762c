"""Tables that stand in a cell of another table."""

from collections.abc import Iterable, Iterator

from rag.documents.blocks import Block, Cell, Entry, Line, Row, Table
from rag.documents.tables.grid import UNIT_CAPTION, is_column_word, is_label
from rag.text.markers import marker_of

_MOST_TITLES = 3


def with_titles(blocks: Iterable[Block]) -> tuple[list[Line], list[Table]]:
    """A cell's lines and its tables. Each table takes the title and the unit just above it."""
    lines: list[Line] = []
    tables: list[Table] = []
    taken = 0  # lines above an earlier table
    for block in blocks:
        if isinstance(block, Line):
            lines.append(block)
            continue
        if len(lines) > taken and UNIT_CAPTION.fullmatch(lines[-1].text):
            block.titles.insert(0, lines.pop())
        while len(block.titles) < _MOST_TITLES and _ends_in_title(lines[taken:]):
            block.titles.insert(0, lines.pop())
        tables.append(block)
        taken = len(lines)
    return lines, tables


def _ends_in_title(lines: list[Line]) -> bool:
    """On a page, a short last line may only be the end of a sentence."""
    if not lines or not is_label(lines[-1].text):
        return False
    return lines[-1].whole or len(lines) == 1 or marker_of(lines[-1].text) is not None


def tables_in(row: Row) -> Iterator[tuple[Table, list[Entry]]]:
    """Each table in a row, with what says whose it is: the row's labels, its column and title."""
    labels: list[Entry] = []
    for entry in row.entries:
        for table in entry.cell.tables if entry.cell.row == row.number else ():
            names = [entry.header] if entry.header and not is_column_word(entry.header) else []
            names += [line.text for line in table.titles if not UNIT_CAPTION.fullmatch(line.text)]
            own = [Entry(Cell([], row.number, text=name), own=False) for name in names]
            yield table, [*labels, *own]
        if entry.text and not entry.cell.tables and (not labels or is_label(entry.text)):
            labels.append(Entry(entry.cell, entry.header, own=False))
