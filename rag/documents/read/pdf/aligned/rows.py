"""Gathers a page's glyphs into would-be cells and rows, in the order that the file has them.

Word processors store a table cell by cell, which tells a wrapped cell from the next row. Where a
file stores it line by line, only the look of the lines tells that.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median

from rag.documents.blocks import Line
from rag.documents.read.pdf.drawing import RuledLine
from rag.documents.read.pdf.glyphs import Glyph
from rag.documents.read.pdf.lines import GlyphRun, line_of, pieces_of, runs_of
from rag.documents.tables.grid import is_value
from rag.text.markers import LEGAL_HEADINGS, marker_of

# Distances are in font sizes.
LEVEL = 0.3  # within which two lines stand at one height
TALLEST_ROW = 16
_NARROWEST_GUTTER = 0.6
_CELL_MARGINS = 0.8  # all that parts a figure at the right of its cell from the next cell
_LINE_GAP = 0.9  # the widest between the lines of a cell
_LETTERED = re.compile(r"\(?[A-Z][.)] ")
_SPREAD = re.compile("[가-힣․·:]")


@dataclass(eq=False)
class Text:
    """The lines of one cell."""

    lines: list[Line]
    glyphs: list[Glyph]
    first: int = 0  # the columns that it covers
    last: int = 0

    @property
    def left(self) -> float:
        return min(line.left for line in self.lines)

    @property
    def right(self) -> float:
        return max(line.right for line in self.lines)

    @property
    def top(self) -> float:
        return self.lines[0].top

    @property
    def bottom(self) -> float:
        return self.lines[-1].bottom

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def size(self) -> float:
        return max(1, self.lines[0].size)

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    def extend(self, other: "Text") -> None:
        self.lines = sorted([*self.lines, *other.lines], key=lambda line: line.top)
        self.glyphs = [*self.glyphs, *other.glyphs]

    def doubt(self) -> None:
        self.lines[0].doubt = "shape"

    def meets(self, left: float, right: float) -> bool:
        return self.left < right and left < self.right


@dataclass(eq=False)
class TextRow:
    """Cells that follow each other in the file, from left to right."""

    texts: list[Text] = field(default_factory=list)

    @property
    def top(self) -> float:
        return min(text.top for text in self.texts)

    @property
    def bottom(self) -> float:
        """Without a merged cell that hangs down beside the next rows."""
        level = min(text.bottom for text in self.texts)
        return max(text.bottom for text in self.texts if text.top < level or text.bottom == level)

    @property
    def is_lone(self) -> bool:
        return len(self.texts) == 1


def texts_of(glyphs: list[Glyph]) -> list[Text]:
    """Empty for a page of plain prose, where no piece begins to the right of the one before it."""
    pieces = list(_pieces(glyphs))
    if not any(after[0].left >= before[-1].right for before, after in pairwise(pieces)):
        return []
    return [Text([line], piece) for piece in pieces if (line := line_of(piece))]


def _pieces(glyphs: list[Glyph]) -> Iterator[GlyphRun]:
    """Lines cut at wide gaps, and at narrow ones that hold no space or end at a column."""
    runs = [pieces_of(run) for run in runs_of(glyphs)]
    starts = Counter(round(piece[0].left) for pieces in runs for piece in pieces[1:])
    for before, pieces in zip([None, *runs], runs, strict=False):
        first = pieces[0][0]
        last = before[-1][-1] if before else None
        opens_line = not (last and last.right < first.left and last.bottom > first.centre[1])
        cut = _with_spaced_words([part for piece in pieces for part in _cut_at(piece, starts)])
        yield from _with_marker(cut, opens_line) if len(cut) > 1 else cut


def _with_marker(pieces: list[GlyphRun], opens_line: bool) -> list[GlyphRun]:
    """The gap after an article's or an item's number parts no cells."""
    whole = " ".join("".join(glyph.text for glyph in piece) for piece in pieces)
    first, second, *rest = pieces
    marker = marker_of(whole)
    if marker and marker.kind in LEGAL_HEADINGS:
        return [[glyph for piece in pieces for glyph in piece]]
    is_number = marker and whole.startswith(f"{marker.text} ") and len(first) <= len(marker.text)
    is_item = opens_line and len(second) > 1 and (is_number or _LETTERED.match(whole))
    return [first + second, *rest] if is_item else pieces


def _with_spaced_words(pieces: list[GlyphRun]) -> list[GlyphRun]:
    """A short Korean word is often spread over its cell's width: "총   재"."""
    joined: list[GlyphRun] = []
    for is_letter, group in groupby(pieces, key=_is_syllable):
        own = list(group)
        joined += [[piece[0] for piece in own]] if is_letter else own
    return joined


def _is_syllable(piece: GlyphRun) -> bool:
    return len(piece) == 1 and bool(_SPREAD.match(piece[0].text))


def _cut_at(piece: GlyphRun, starts: Counter[int]) -> Iterator[GlyphRun]:
    start = 0
    for index, (before, glyph) in enumerate(pairwise(piece), 1):
        gap = 0 if before.gap_is_text else (glyph.left - before.right) / glyph.size
        is_at_column = gap > _NARROWEST_GUTTER and starts[round(glyph.left)]
        is_no_space = gap > _CELL_MARGINS and not before.real_space_after and before.text != "."
        if is_at_column or is_no_space:
            yield piece[start:index]
            start = index
    yield piece[start:]


def rows_of(texts: list[Text], floors: list[RuledLine]) -> list[TextRow]:
    """A line that has nothing beside it is a row of its own."""
    rows: list[TextRow] = []
    for index, text in enumerate(texts):
        row = rows[-1].texts if rows else []
        if row and _is_next_cell(rows[-1], text, texts[index + 1 : index + TALLEST_ROW]):
            row.append(text)
        elif (
            len(row) > 1
            and text.left > row[-2].right
            and is_under(row[-1], text, floors)
            and not _is_subheading(text, row[-1], texts[index + 1 : index + 2])
        ):
            row[-1].extend(text)
        else:
            rows.append(TextRow([text]))
    return _with_whole_labels(rows, floors)


def _is_next_cell(row: TextRow, text: Text, following: list[Text]) -> bool:
    last = row.texts[-1]
    if text.left < last.right or text.top < last.top - TALLEST_ROW * text.size:
        return False
    if text.top < max(other.bottom for other in row.texts) - LEVEL * text.size:
        return True
    # A cell that is merged down stands lower, and the next row then begins beside or above it.
    after = next((other for other in following if other.right < text.left), None)
    is_merged = after is not None and last.top < after.top < text.bottom - LEVEL * text.size
    return is_merged and not row.is_lone


def _is_subheading(text: Text, heading: Text, following: list[Text]) -> bool:
    """Whether it shares the space under a cell with a neighbour, and so is not its next line."""
    return any(
        other.left > text.right
        and other.meets(heading.left, heading.right)
        and other.top > heading.middle
        for other in following
    )


def is_under(upper: Text, lower: Text, floors: list[RuledLine]) -> bool:
    """Whether one could be the next line of the other."""
    gap = (lower.top - upper.bottom) / upper.size
    is_next = -0.5 < gap < _LINE_GAP and lower.meets(upper.left, upper.right)
    return is_next and not _floors_between(upper.lines[-1], lower.lines[0], floors, upper)


def _floors_between(upper: Line, lower: Line, floors: list[RuledLine], under: Text) -> bool:
    start, end = ((line.top + line.bottom) / 2 for line in (upper, lower))
    return any(start < rule.at < end and under.meets(rule.start, rule.end) for rule in floors)


def _with_whole_labels(rows: list[TextRow], floors: list[RuledLine]) -> list[TextRow]:
    """Gives a row's first cell its earlier lines, if the rest is level with their top or middle."""
    result: list[TextRow] = []
    for row in rows:
        label, *rest = row.texts
        earlier = [label]
        for other in reversed(result[-TALLEST_ROW:]) if rest else ():
            text = other.texts[0]
            is_at_left = other.is_lone and text.right < rest[0].left
            if not (is_at_left and is_under(text, earlier[-1], floors)):
                break
            earlier.append(text)
        starts = (n for n, text in enumerate(earlier) if n and _begins_row(text, label, rest))
        count = max(starts, default=0)
        for text in earlier[1 : count + 1]:
            label.extend(text)
        result[len(result) - count :] = [row]
    return result


def _begins_row(text: Text, last: Text, rest: list[Text]) -> bool:
    slack, middle = LEVEL * text.size, (text.top + last.bottom) / 2
    is_centred = abs(middle - median(other.middle for other in rest)) < slack
    return is_centred or text.top > min(other.top for other in rest) - slack


def wraps(upper: Text, lower: Text, limit: float) -> bool:
    """Whether the lower one's first word would not have fitted on the line above."""
    line, following = upper.lines[-1], lower.lines[0]
    if line.bold != following.bold or marker_of(following.text) or is_value(line.text):
        return False
    word = line.room_for_word_of(following)
    return line.right + word + 1.2 * line.size > limit and not is_value(following.text)
