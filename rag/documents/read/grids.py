"""Tells tables of data from tables that only lay text out."""

from collections import Counter
from dataclasses import dataclass, field, replace

from rag.documents.blocks import LINE_STEP, MAX_NESTING, Block, Cell, Line, Table
from rag.documents.read.flow import Stack, lines_in
from rag.documents.tables.grid import COLUMN_WIDTH
from rag.documents.tables.nesting import with_titles
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.markers import ends_sentence, marker_of
from rag.text.strings import width

HEADER_SHADE = 0xDDDDDD
MAX_COLUMNS = 1000
MAX_SPANNED = 2_000_000  # places that one table's merged cells cover; each costs work later
_LONGEST_LABEL = 100
ALIGNMENTS = {"center": 0.5, "ctr": 0.5, "bottom": 1.0, "b": 1.0}


@dataclass(slots=True)
class GridCell:
    """A cell as a file stores it, before it is known whether its table holds data."""

    row: int
    column: int
    rows: int = 1
    columns: int = 1
    shade: int | None = None
    content: Stack = field(default_factory=Stack)
    align: float = 0  # where the content stands: 0 at the top, 0.5 in the middle, 1 at the bottom

    @property
    def blocks(self) -> list[Block]:
        return self.content.blocks


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise DocumentError(Note("sheets.nested_too_deep", most=MAX_NESTING))


def check_spans(last_column: int, spanned: int) -> None:
    if last_column > MAX_COLUMNS or spanned > MAX_SPANNED:
        raise DocumentError(Note("sheets.spans_too_large"))


def shade_of(colour: str | None) -> int | None:
    """A fill such as "#D9D9D9". White, "auto" and "none" are no shade."""
    try:
        value = int((colour or "").lstrip("#"), 16) & 0xFFFFFF
    except ValueError:
        return None
    return None if value == 0xFFFFFF else value


def table_blocks(cells: list[GridCell], *, layout: bool = False) -> list[Block]:
    """`cells` are in reading order."""
    check_spans(
        max((cell.column + cell.columns for cell in cells), default=0),
        sum(cell.rows * cell.columns - 1 for cell in cells),
    )
    filled = [cell for cell in cells if cell.blocks]
    if layout or _is_layout(filled):
        return _unwrapped(filled)
    _align(cells)
    last_row = max(cell.row for cell in cells)
    table = Table([])
    for order, cell in enumerate(cells):
        lines, inner = with_titles(cell.blocks)
        table.cells.append(
            Cell(
                lines,
                row=cell.row,
                rows=min(cell.rows, last_row - cell.row + 1),
                shade=cell.shade,
                tables=inner,
                left=cell.column * COLUMN_WIDTH,
                right=(cell.column + cell.columns) * COLUMN_WIDTH,
                order=order,
            )
        )
    return [table]


def _is_layout(filled: list[GridCell]) -> bool:
    per_row = Counter(cell.row for cell in filled)
    if len(per_row) < 2 or len({cell.column for cell in filled}) < 2:
        return True
    if max(per_row.values()) == 1 and all(cell.rows == 1 for cell in filled):
        return True
    # A page frame: one cell holds nearly all the text, with headings of its own.
    lengths = [sum(len(line.text) for line in lines_in(cell.blocks)) for cell in filled]
    largest = filled[lengths.index(max(lengths))]
    headings = sum(_opens_section(block) for block in largest.blocks)
    return headings >= 2 and max(lengths) > 0.7 * sum(lengths)


def _align(cells: list[GridCell]) -> None:
    """Moves each cell's lines down to where they stand beside the tallest cell of their row."""
    tallest: Counter[int] = Counter()
    for cell in cells:
        if cell.rows == 1:
            tallest[cell.row] = max(tallest[cell.row], cell.content.height)
    for cell in cells:
        shift = max(0, tallest[cell.row] - cell.content.height) * cell.align * LINE_STEP
        for line in (block for block in cell.blocks if isinstance(block, Line)):
            line.top, line.bottom = line.top + shift, line.bottom + shift


def _opens_section(block: Block) -> bool:
    if not isinstance(block, Line):
        return False
    marker = marker_of(block.text)
    return block.heading or bool(marker and marker.kind == "article")


def _is_label(cell: GridCell) -> bool:
    first = cell.blocks[0]
    return (
        len(cell.blocks) == 1
        and isinstance(first, Line)
        and width(first.text) <= _LONGEST_LABEL
        and not ends_sentence(first.text)
    )


def _unwrapped(filled: list[GridCell]) -> list[Block]:
    """A label stays with what stands beside it: "Ⅰ | 추진 배경" is one heading."""
    blocks: list[Block] = []
    for before, cell in zip([None, *filled], filled, strict=False):
        first, *rest = cell.blocks
        beside_label = before is not None and before.row == cell.row and _is_label(before)
        if beside_label and isinstance(first, Line) and not _opens_section(first):
            label = blocks.pop()
            assert isinstance(label, Line)
            first = replace(first, text=f"{label.text} {first.text}")
        blocks += [first, *rest]
    return blocks
