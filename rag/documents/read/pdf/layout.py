"""Glyphs and rules in; lines and tables in reading order out."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from rag.documents.blocks import Block, Cell, Line, Table
from rag.documents.read.pdf.drawing import Drawing
from rag.documents.read.pdf.glyphs import Glyph
from rag.documents.read.pdf.lines import GlyphRun, line_of, pieces_of, runs_of
from rag.documents.read.pdf.order import gaps, in_reading_order
from rag.documents.read.pdf.ruled_tables import take_tables
from rag.text.markers import LEGAL_HEADINGS, marker_of

_PROSE_WIDTH = 11  # in font sizes: two pieces this wide on one line are two columns of text


def lay_out(glyphs: list[Glyph], drawing: Drawing) -> list[Block]:
    tables, rest = take_tables(glyphs, drawing)
    blocks: list[Block] = list(tables)
    rows = [pieces for run in runs_of(rest) for pieces in _columns(pieces_of(run))]
    for tabular, group in groupby(rows, key=_is_tabular):
        stretch = list(group)
        if tabular and (table := _aligned_table(stretch)):
            blocks.append(table)
            continue
        for pieces in stretch:
            if line := line_of([glyph for piece in pieces for glyph in piece]):
                line.whole = tabular and len(pieces) > 2
                blocks.append(line)
    return in_reading_order(blocks)


def _columns(pieces: list[GlyphRun]) -> Iterator[list[GlyphRun]]:
    """Parts a line that the file stores straight across two columns."""
    wide = [p[-1].right - p[0].left > _PROSE_WIDTH * p[0].size for p in pieces]
    is_figure = [sum(g.text.isalpha() for g in piece) < 0.4 * len(piece) for piece in pieces]
    if len(pieces) in (2, 3) and any(wide) and not any(is_figure):
        gap = pieces[1][0].left - pieces[0][-1].right
        if all(wide) or (len(pieces) == 2 and (wide[0] or gap > _PROSE_WIDTH * pieces[0][0].size)):
            yield from ([piece] for piece in pieces)
            return
    yield pieces


def _is_tabular(pieces: list[GlyphRun]) -> bool:
    """Several pieces, and not just an item's number set off from its text."""
    if len(pieces) < 2:
        return False
    marker = marker_of(" ".join("".join(glyph.text for glyph in piece) for piece in pieces))
    if marker and marker.kind in LEGAL_HEADINGS:
        return False
    if len(pieces) == 2:
        first = "".join(glyph.text for glyph in pieces[0])
        return len(first) > 5 or (first.isalnum() and len(first) > 1 and not first.isdigit())
    return True


def _aligned_table(rows: list[list[GlyphRun]]) -> Table | None:
    """A table with no rules at all: three or more lines whose pieces stand in columns."""
    lines: list[list[Line]] = [[x for p in pieces if (x := line_of(p))] for pieces in rows]
    every = [line for row in lines for line in row]
    gutters = gaps([(line.left, line.right) for line in every], 4)
    if len(rows) < 3 or not gutters or not all(lines):
        return None
    steps = [b[0].top - a[0].top for a, b in pairwise(lines)]
    if not all(0 < step < 4 * every[0].size for step in steps):
        return None
    left, right = min(line.left for line in every), max(line.right for line in every)
    edges = [left, *((start + end) / 2 for start, end in gutters), right]
    cells = []
    for number, row in enumerate(lines):
        for start, end in pairwise(edges):
            held = [line for line in row if start <= line.left < end]
            for line in held:
                line.whole = True
            order = held[0].order if held else 0
            cells.append(Cell(held, number, left=start, right=end, order=order))
    top, bottom = every[0].top, every[-1].bottom
    return Table(cells, order=every[0].order, left=left, top=top, right=right, bottom=bottom)
