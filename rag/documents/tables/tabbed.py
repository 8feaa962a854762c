"""Tables that were typed as paragraphs, with tabs between their columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from rag.documents.blocks import Block, Cell, Line, Table
from rag.documents.tables.grid import COLUMN_WIDTH, is_sentence, is_value
from rag.text.markers import marker_of


def with_tabbed_tables(blocks: Sequence[Block]) -> Iterator[Block]:
    """Where the tabs do not tell a value's column, the lines stay as they are, in doubt."""
    for is_tabbed, group in groupby(blocks, key=_is_tabbed):
        run = list(group)
        lines = [block for block in run if isinstance(block, Line)]
        if not is_tabbed or len(lines) < 2 or all(len(_filled(line)) < 3 for line in lines):
            yield from run
        elif len({len(_filled(line)) for line in lines}) == 1:  # short texts take several tabs
            yield _table(lines, [_filled(line) for line in lines])
        elif {len(line.tabbed) for line in lines} == {len(_filled(lines[0]))}:
            yield _table(lines, [line.tabbed for line in lines])
        else:
            for line in lines:
                yield replace(line, doubt="shape") if any(map(is_value, line.tabbed)) else line


def _is_tabbed(block: Block) -> bool:
    """A tab after an item's number parts no columns."""
    if not isinstance(block, Line) or len(texts := _filled(block)) < 2 or is_sentence(texts[0]):
        return False
    marker = marker_of(block.text)
    return not (marker and marker.text == texts[0])


def _filled(line: Line) -> list[str]:
    return [text for text in line.tabbed if text]


def _table(lines: Sequence[Line], rows: Sequence[Sequence[str]]) -> Table:
    table = Table([])
    for number, (line, texts) in enumerate(zip(lines, rows, strict=True)):
        for column, text in enumerate(texts):
            own = [replace(line, text=text, whole=True)] if text else []
            cell = Cell(own, number, order=len(table.cells))
            cell.left, cell.right = column * COLUMN_WIDTH, (column + 1) * COLUMN_WIDTH
            table.cells.append(cell)
    return table
