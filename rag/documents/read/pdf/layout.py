"""Glyphs and rules in; lines and tables in reading order out."""

from collections.abc import Iterator
from itertools import pairwise

from rag.documents.blocks import Block, Line
from rag.documents.read.pdf.aligned.tables import take_aligned_tables
from rag.documents.read.pdf.drawing import Drawing
from rag.documents.read.pdf.glyphs import Glyph
from rag.documents.read.pdf.lines import PROSE_WIDTH, GlyphRun, line_of, pieces_of, runs_of
from rag.documents.read.pdf.order import in_reading_order
from rag.documents.read.pdf.ruled_tables import take_tables
from rag.documents.tables.grid import is_value
from rag.text.markers import LEGAL_HEADINGS, marker_of


def lay_out(glyphs: list[Glyph], drawing: Drawing) -> list[Block]:
    ruled, rest = take_tables(glyphs, drawing)
    aligned, rest = take_aligned_tables(rest, drawing)
    blocks: list[Block] = [*ruled, *aligned]
    tabbed: list[Line] = []
    for pieces in (pieces for run in runs_of(rest) for pieces in _columns(pieces_of(run))):
        run = [glyph for piece in pieces for glyph in piece]
        if line := line_of(run):
            marker = marker_of(line.text)
            line.whole = len(pieces) > 2 and not (marker and marker.kind in LEGAL_HEADINGS)
            # It may be a row of a table whose header was not found.
            parts = (line_of(piece) for piece in pieces[1:] if line.whole)
            if sum(is_value(part.text) for part in parts if part) > 1:
                line.doubt = "shape"
            if line.text[0].isalpha() and ":" not in line.text and _leads_to_a_value(run):
                tabbed.append(line)
            blocks.append(line)
    for upper, lower in pairwise(tabbed):
        if abs(upper.left - lower.left) < 1 and -2 < lower.top - upper.bottom < 1.5 * upper.size:
            upper.whole, upper.doubt, lower.whole, lower.doubt = True, "shape", True, "shape"
    return in_reading_order(blocks)


def _leads_to_a_value(run: GlyphRun) -> bool:
    """Whether a tab may stand before a figure in a short line, which keeps to no column."""
    starts = (at for at, (a, b) in enumerate(pairwise(run), 1) if b.left - a.right > 0.9 * b.size)
    is_short = run[-1].right - run[0].left < 2 * PROSE_WIDTH * run[0].size
    return is_short and any(at > 2 and run[at].text in "0123456789$₩£€" for at in starts)


def _columns(pieces: list[GlyphRun]) -> Iterator[list[GlyphRun]]:
    """Parts a line that the file stores straight across two columns."""
    wide = [p[-1].right - p[0].left > PROSE_WIDTH * p[0].size for p in pieces]
    is_figure = [sum(g.text.isalpha() for g in piece) < 0.4 * len(piece) for piece in pieces]
    if len(pieces) in (2, 3) and any(wide) and not any(is_figure):
        gap = pieces[1][0].left - pieces[0][-1].right
        if all(wide) or (len(pieces) == 2 and (wide[0] or gap > PROSE_WIDTH * pieces[0][0].size)):
            yield from ([piece] for piece in pieces)
            return
    yield pieces
