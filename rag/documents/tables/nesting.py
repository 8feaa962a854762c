"""Tables that stand in a cell of another table."""

from collections.abc import Iterable, Iterator

from rag.documents.blocks import Block, Cell, Entry, Line, Row, Table
from rag.documents.tables.grid import UNIT_CAPTION, is_column_word, is_label
from rag.text.markers import marker_of


def with_titles(blocks: Iterable[Block]) -> tuple[list[Line], list[Table]]:
    """A cell's lines and its tables. Each table is told the title and the unit just above it."""
    lines: list[Line] = []
    tables: list[Table] = []
    start = 0  # of the lines under the last table
    for block in blocks:
        if isinstance(block, Line):
            lines.append(block)
        else:
            block.titles = _titles_among(lines[start:][-3:], is_top=len(lines) - start <= 3)
            tables.append(block)
            start = len(lines)
    return lines, tables


def _titles_among(lines: list[Line], *, is_top: bool) -> list[str]:
    titles: list[str] = []
    for line in reversed(lines):
        marker, is_bracketed = marker_of(line.text), line.text[0] in "<[〈【"
        # On a page, a short line may only be the end of a sentence.
        is_whole = line.whole or marker or is_bracketed or (is_top and line is lines[0])
        is_title = is_whole and is_label(line.text) and not (marker and marker.kind == "dash")
        if not (is_title or UNIT_CAPTION.search(line.text)):
            break
        if is_bracketed or all(map(UNIT_CAPTION.search, titles)):  # others may be earlier items
            titles.insert(0, line.text)
    return titles


def tables_in(row: Row) -> Iterator[tuple[Table, list[Entry]]]:
    """Each table in a row, with what says whose it is: the row's labels, its column and title."""
    labels: list[Entry] = []
    for entry in row.entries if any(entry.cell.tables for entry in row.entries) else ():
        for table in entry.cell.tables if entry.cell.row == row.number else ():
            names = [entry.header] if entry.header and not is_column_word(entry.header) else []
            names += [title for title in table.titles if not UNIT_CAPTION.search(title)]
            own = [Entry(Cell([], row.number, text=name), own=False) for name in names]
            yield table, [*labels, *own]
        if entry.text and not entry.cell.tables and (not labels or is_label(entry.text)):
            labels.append(Entry(entry.cell, entry.header, own=False))


def only_holds_tables(row: Row) -> bool:
    """Whether all that a row says itself is said again by the rows of the tables in it."""
    inner = list(tables_in(row))
    said = {entry.text for _, labels in inner for entry in labels}
    said |= {title for table, _ in inner for title in table.titles}
    return bool(inner) and all(
        entry.text in said or all(line.text in said for line in entry.cell.lines)
        for entry in row.entries
        if entry.own
    )
