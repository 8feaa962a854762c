"""Glyphs and rules in; lines and tables in reading order out."""

from collections.abc import Iterator

from rag.documents.blocks import Block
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
    for pieces in (pieces for run in runs_of(rest) for pieces in _columns(pieces_of(run))):
        if line := line_of([glyph for piece in pieces for glyph in piece]):
            marker = marker_of(line.text)
            line.whole = len(pieces) > 2 and not (marker and marker.kind in LEGAL_HEADINGS)
            # It may be a row of a table whose header was not found.
            parts = (line_of(piece) for piece in pieces[1:] if line.whole)
            if sum(is_value(part.text) for part in parts if part) > 1:
                line.doubt = "shape"
            blocks.append(line)
    return in_reading_order(blocks)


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
