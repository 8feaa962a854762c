"""Finds tables that have no vertical rules, by the white space between their columns.

Word processors store a table cell by cell, which tells a wrapped cell from the next row. Where a
file stores it line by line, only the look of the lines tells that.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise, zip_longest
from statistics import median

from rag.documents.blocks import Box, Cell, Line, Table
from rag.documents.read.pdf.drawing import Drawing, RuledLine
from rag.documents.read.pdf.glyphs import Glyph
from rag.documents.read.pdf.lines import PROSE_WIDTH, GlyphRun, line_of, pieces_of, runs_of
from rag.documents.read.pdf.order import gaps
from rag.documents.tables.grid import is_label, is_value
from rag.text.markers import LEGAL_HEADINGS, marker_of
from rag.text.strings import width

# Distances are in font sizes.
_NARROWEST_GUTTER = 0.6
_CELL_MARGINS = 0.8  # all that parts a figure at the right of its cell from the next cell
_LEVEL = 0.3  # within which two lines stand at one height
_LINE_GAP, _ROW_GAP = 0.9, 3.2  # the widest between the lines of a cell, and between rows
_TALLEST_ROW = 16
_MOST_LONE_ROWS = 3  # one after another inside a table
_MOST_PIECES = 4000
_LETTERED = re.compile(r"\(?[A-Z][.)] ")
_SPREAD = re.compile("[가-힣․·:]")

Span = tuple[float, float]


@dataclass(eq=False)
class _Text:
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
        return self.lines[0].size

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    def extend(self, other: "_Text") -> None:
        self.lines = sorted([*self.lines, *other.lines], key=lambda line: line.top)
        self.glyphs = [*self.glyphs, *other.glyphs]

    def doubt(self) -> None:
        self.lines[0].doubt = "shape"

    def meets(self, left: float, right: float) -> bool:
        return self.left < right and left < self.right


@dataclass(eq=False)
class _Row:
    """Cells that follow each other in the file, from left to right."""

    texts: list[_Text] = field(default_factory=list)

    @property
    def top(self) -> float:
        return min(text.top for text in self.texts)

    @property
    def bottom(self) -> float:
        """Without a merged cell that hangs down beside the next rows."""
        level = min(text.bottom for text in self.texts)
        return max(text.bottom for text in self.texts if text.top < level)

    @property
    def is_lone(self) -> bool:
        return len(self.texts) == 1


def take_aligned_tables(glyphs: list[Glyph], drawing: Drawing) -> tuple[list[Table], list[Glyph]]:
    """The tables among these glyphs, and the glyphs that are in none."""
    texts = list(_pieces(glyphs))
    if len(texts) > _MOST_PIECES:
        return [], glyphs
    floors = [rule for rule in drawing.horizontal if rule.end - rule.start > 12]
    tables, taken = [], set[int]()
    for rows in _stretches(_with_whole_labels(_rows_of(texts, floors), floors), floors):
        is_last = rows[-1].texts[-1] in texts[-3:]
        if table := _table_of(rows, floors, drawing, is_last):
            tables.append(table)
            taken.update(id(g) for row in rows for text in row.texts for g in text.glyphs)
    return tables, [glyph for glyph in glyphs if id(glyph) not in taken]


# From glyphs to rows.


def _pieces(glyphs: list[Glyph]) -> Iterator[_Text]:
    """Lines cut at wide gaps, and at narrow ones that hold no space or end at a column."""
    runs = [pieces_of(run) for run in runs_of(glyphs)]
    starts = Counter(round(piece[0].left) for pieces in runs for piece in pieces[1:])
    for before, pieces in zip([None, *runs], runs, strict=False):
        first = pieces[0][0]
        opens_line = not (
            before and before[-1][-1].right < first.left and before[-1][-1].bottom > first.centre[1]
        )
        cut = _with_spaced_words([part for piece in pieces for part in _cut_at(piece, starts)])
        whole = " ".join("".join(glyph.text for glyph in piece) for piece in cut)
        marker = marker_of(whole) if len(cut) > 1 else None
        if marker and marker.kind in LEGAL_HEADINGS:
            cut = [[glyph for piece in cut for glyph in piece]]
        elif (
            opens_line
            and len(cut) > 1
            and (
                _LETTERED.match(whole)
                or (
                    marker
                    and whole.startswith(f"{marker.text} ")
                    and len(cut[0]) <= len(marker.text)
                )
            )
        ):
            cut[:2] = [cut[0] + cut[1]] if len(cut[1]) > 1 else cut[:2]  # an item and its number
        yield from (_Text([line], piece) for piece in cut if (line := line_of(piece)))


def _with_spaced_words(pieces: list[GlyphRun]) -> list[GlyphRun]:
    """A short Korean word is often spread over its cell's width: "총   재"."""
    joined: list[GlyphRun] = []
    for is_letter, group in groupby(
        pieces, key=lambda p: len(p) == 1 and bool(_SPREAD.match(p[0].text))
    ):
        own = list(group)
        joined += [[piece[0] for piece in own]] if is_letter else own
    return joined


def _cut_at(piece: GlyphRun, starts: Counter[int]) -> Iterator[GlyphRun]:
    start = 0
    for index, (before, glyph) in enumerate(pairwise(piece), 1):
        gap = 0 if before.gap_is_text else (glyph.left - before.right) / glyph.size
        is_at_column = gap > _NARROWEST_GUTTER and starts[round(glyph.left)]
        if is_at_column or (
            gap > _CELL_MARGINS and not before.real_space_after and before.text != "."
        ):
            yield piece[start:index]
            start = index
    yield piece[start:]


def _rows_of(texts: list[_Text], floors: list[RuledLine]) -> list[_Row]:
    """Each line of a row's first cell is still a row of its own."""
    rows: list[_Row] = []
    for index, text in enumerate(texts):
        row = rows[-1].texts if rows else []
        if row and _is_next_cell(rows[-1], text, texts[index + 1 : index + _TALLEST_ROW]):
            row.append(text)
        elif (
            len(row) > 1
            and text.left > row[-2].right
            and _is_under(row[-1], text, floors)
            and not _is_subheading(text, row[-1], texts[index + 1 : index + 2])
        ):
            row[-1].extend(text)
        else:
            rows.append(_Row([text]))
    return rows


def _is_next_cell(row: _Row, text: _Text, following: list[_Text]) -> bool:
    last = row.texts[-1]
    if text.left < last.right or text.top < last.top - _TALLEST_ROW * text.size:
        return False
    if text.top < max(other.bottom for other in row.texts) - _LEVEL * text.size:
        return True
    # A cell that is merged down stands lower, and the next row then begins beside or above it.
    after = next((other for other in following if other.right < text.left), None)
    is_merged = after is not None and last.top < after.top < text.bottom - _LEVEL * text.size
    return is_merged and not row.is_lone


def _is_subheading(text: _Text, heading: _Text, following: list[_Text]) -> bool:
    """Whether it shares the space under a cell with a neighbour, and so is not its next line."""
    return any(
        other.left > text.right
        and other.meets(heading.left, heading.right)
        and other.top > heading.middle
        for other in following
    )


def _is_under(upper: _Text, lower: _Text, floors: list[RuledLine]) -> bool:
    """Whether one could be the next line of the other."""
    gap = (lower.top - upper.bottom) / upper.size
    is_next = -0.5 < gap < _LINE_GAP and lower.meets(upper.left, upper.right)
    return is_next and not _floors_between(upper.lines[-1], lower.lines[0], floors, upper)


def _floors_between(upper: Line, lower: Line, floors: list[RuledLine], under: _Text) -> bool:
    start, end = ((line.top + line.bottom) / 2 for line in (upper, lower))
    return any(start < rule.at < end and under.meets(rule.start, rule.end) for rule in floors)


def _with_whole_labels(rows: list[_Row], floors: list[RuledLine]) -> list[_Row]:
    """Gives a row's first cell its earlier lines, if the rest is level with their top or middle."""
    result: list[_Row] = []
    for row in rows:
        label, *rest = row.texts
        earlier = [label]
        for other in reversed(result[-_TALLEST_ROW:]) if rest else ():
            text = other.texts[0]
            if not (
                other.is_lone and text.right < rest[0].left and _is_under(text, earlier[-1], floors)
            ):
                break
            earlier.append(text)
        count = max(
            (n for n, text in enumerate(earlier) if n and _begins_row(text, label, rest)), default=0
        )
        for text in earlier[1 : count + 1]:
            label.extend(text)
        result[len(result) - count :] = [row]
    return result


def _begins_row(text: _Text, last: _Text, rest: list[_Text]) -> bool:
    slack, middle = _LEVEL * text.size, (text.top + last.bottom) / 2
    is_centred = abs(middle - median(other.middle for other in rest)) < slack
    return is_centred or text.top > min(other.top for other in rest) - slack


# From rows to tables.


def _stretches(rows: list[_Row], floors: list[RuledLine]) -> Iterator[list[_Row]]:
    """Rows that keep to the same columns, with the bands and wrapped lines among them."""
    current: list[_Row] = []
    between: list[_Row] = []
    for segment in _segments(rows):
        if segment[0].is_lone:
            between += segment
            continue
        joined = [*current, *between, *segment]
        if current and _may_join(current, between, segment):
            current = joined
        else:
            if current:
                yield [*current, *_last_lines(current, between, floors)]
            current = segment
        between = []
    if current:
        yield [*current, *_last_lines(current, between, floors)]


def _segments(rows: list[_Row]) -> Iterator[list[_Row]]:
    """Runs of full rows that are evenly spaced, and runs of lone lines."""
    for is_lone, group in groupby(rows, key=lambda row: row.is_lone):
        run = list(group)
        steps = [(b.top - a.bottom) / b.texts[0].size for a, b in pairwise(run)]
        widest = min(_ROW_GAP, min(steps, default=0) + 0.9)
        cuts = [at for at, step in enumerate(steps, 1) if not (is_lone or -1 < step < widest)]
        yield from (run[start:end] for start, end in pairwise([0, *cuts, len(run)]))


def _may_join(upper: list[_Row], between: list[_Row], lower: list[_Row]) -> bool:
    steps = pairwise([upper[-1], *between, lower[0]])
    if not all(
        -_TALLEST_ROW / 2 < (b.top - a.bottom) / b.texts[0].size < _ROW_GAP for a, b in steps
    ):
        return False
    apart = [_columns_of(rows) for rows in (upper, lower)]
    together = _columns_of([*upper, *lower])
    at_left = [row for row in between if row.texts[0].left < together[0][1]]
    if len(at_left) > _MOST_LONE_ROWS or not all(
        _is_in_table(r.texts[0], together) for r in between
    ):
        return False
    crossing = [
        _crossing(rows, columns) for rows, columns in zip((upper, lower), apart, strict=True)
    ]
    is_as_clear = _crossing([*upper, *lower], together) <= sum(crossing) + (len(upper) == 1) * 3
    return is_as_clear and len(together) <= max(map(len, apart)) + (len(upper) < 3)


def _is_in_table(text: _Text, columns: list[Span]) -> bool:
    marker = marker_of(text.text)
    if marker and marker.kind in LEGAL_HEADINGS:
        return False
    return is_label(text.text) or sum(text.meets(*column) for column in columns) == 1


def _last_lines(rows: list[_Row], following: list[_Row], floors: list[RuledLine]) -> Iterator[_Row]:
    """The lines above the table's last rule, or else those that finish a cell of its last row."""
    left, right = rows[-1].texts[0].left, rows[-1].texts[-1].left
    for count, (before, row) in enumerate(pairwise([rows[-1], *following[:_MOST_LONE_ROWS]]), 1):
        size = row.texts[0].size
        if not -size < row.top - before.bottom < size:
            break
        if any(r.start < left and right < r.end and -2 < r.at - row.bottom < size for r in floors):
            yield from following[:count]
            return
    above = rows[-1].texts
    for row in following[:_MOST_LONE_ROWS]:
        (text,) = row.texts
        for upper, beside in pairwise(above):
            if (
                text.right < beside.left
                and _is_under(upper, text, [])
                and _wraps(upper, text, beside.left)
            ):
                above = [text, beside]
                yield row
                break
        else:
            return


def _wraps(upper: _Text, lower: _Text, limit: float) -> bool:
    """Whether the lower one's first word would not have fitted on the line above."""
    line, following = upper.lines[-1], lower.lines[0]
    if line.bold != following.bold or marker_of(following.text) or is_value(line.text):
        return False
    word = width(following.text.split(" ", 1)[0]) * 0.55 * line.size
    return line.right + word + 1.2 * line.size > limit and not is_value(following.text)


def _columns_of(rows: Sequence[_Row]) -> list[Span]:
    """A heading that stands over subheadings makes no column, and joins none."""
    top, *rest = [row for row in rows if not row.is_lone]
    if len(rest) < 2 or rest[0].texts[0].left < top.texts[0].right:
        return _stretches_of_text([top, *rest])
    below = _stretches_of_text(rest)
    divided = [c for c in below if any(text.meets(*c) for text in rest[0].texts)]
    own = [text for text in top.texts if not text.meets(divided[0][0], divided[-1][1])]
    header = _Row(sorted([*own, *rest[0].texts], key=lambda text: text.left))
    return _stretches_of_text([header, *rest[1:]])


def _stretches_of_text(full: list[_Row]) -> list[Span]:
    """The stretches that hold text, leaving out cells that reach over two of another row."""
    gutters = {(a.right, b.left) for row in full[:40] for a, b in pairwise(row.texts)}
    spans = [
        (left, right)
        for left, right in {(text.left, text.right) for row in full for text in row.texts}
        if not any(left < start and end < right for start, end in gutters)
    ]
    edges = [
        min(s[0] for s in spans),
        *(e for gap in gaps(spans, 1) for e in gap),
        max(s[1] for s in spans),
    ]
    columns = list(zip(edges[::2], edges[1::2], strict=True))
    # A heading may be set at its column's left or in its middle, and the figures at its right.
    users = [{id(row) for row in full if any(t.meets(*c) for t in row.texts)} for c in columns]
    for at in reversed(range(1, len(columns))):
        is_heading = any(own <= set(map(id, full[:2])) for own in users[at - 1 : at + 1])
        if is_heading and not users[at - 1] & users[at]:
            columns[at - 1 : at + 1] = [(columns[at - 1][0], columns[at][1])]
            users[at - 1 : at + 1] = [users[at - 1] | users[at]]
    return columns


def _crossing(rows: Sequence[_Row], columns: list[Span]) -> int:
    """How many cells reach over several columns."""
    texts = (text for row in rows if not row.is_lone for text in row.texts)
    return sum(sum(text.meets(*column) for column in columns) > 1 for text in texts)


def _table_of(
    rows: list[_Row], floors: list[RuledLine], drawing: Drawing, is_last: bool
) -> Table | None:
    columns = _columns_of(rows)
    floors = [r for r in floors if rows[0].top - 12 < r.at < rows[-1].bottom + 12]
    # A shorter one may be the line of a form's blank.
    across = [r for r in floors if r.end - r.start > 0.4 * (columns[-1][1] - columns[0][0])]
    if not _is_table(rows, columns, across, is_last):
        return None
    for row in rows:
        _place(row, columns)
    if len(rows) > 1:
        _spread_headings(rows[0], rows[1], columns)
    for text in (text for row in rows[2:] if not row.is_lone for text in row.texts):
        if text.first < text.last and re.search(r"\d", text.text):
            text.doubt()  # it may be two cells with too little between them
    edges = _edges_of(columns, floors)
    is_ruled = _is_ruled(rows, across)
    cells = []
    for text, number, covered in (
        _cells_between(floors, rows) if is_ruled else _cells_by_look(rows, columns, floors)
    ):
        cell = Cell(text.lines, number, covered, shade_under(text.lines[0], drawing))
        cell.left, cell.right = edges[text.first][0], edges[text.last][1]
        cell.top, cell.bottom, cell.order = text.top, text.bottom, text.lines[0].order
        cells.append(cell)
    table = Table(
        cells, is_unruled=True, order=cells[0].order, left=edges[0][0], right=edges[-1][1]
    )
    table.top, table.bottom = rows[0].top, rows[-1].bottom
    return table


def _is_table(
    rows: list[_Row], columns: list[Span], floors: list[RuledLine], is_last: bool
) -> bool:
    """Not columns of prose, nor a few lines that happen to have gaps."""
    full = [row for row in rows if not row.is_lone]
    if len(columns) < 2 or _crossing(full, columns) > max(3, len(full) / 2):
        return False
    if len(full) == 1:  # what a page break has cut off a table
        (row,) = full
        if max(text.top for text in row.texts) > min(text.bottom for text in row.texts):
            return False
        floors = [
            r for r in floors if r.start < row.texts[0].left + 2 and row.texts[-1].right - 2 < r.end
        ]
        is_boxed = any(-6 < r.at - row.top < 2 for r in floors) and any(
            r.at > row.bottom - 2 for r in floors
        )
        is_header = len(columns) > 2 and all(
            t.lines[0].bold and not is_value(t.text) for t in row.texts
        )
        return is_boxed or (is_header and is_last)
    if len(rows) - len(full) > 2 * len(full) and not floors:
        return False  # paragraphs, each with a gap in its first line
    has_values = all(any(is_value(text.text) for text in row.texts[1:]) for row in full[1:])
    has_header = (
        all(text.lines[0].bold for text in full[0].texts) and not full[-1].texts[-1].lines[0].bold
    )
    if len(floors) < 3 and len(full) > 2 and not _are_aligned(full[1:]):
        return False
    if len(full) == 2:
        is_ruled = len({round(rule.at) for rule in floors}) > 2
        is_regular = len(columns) == len(full[0].texts)
        return is_ruled or (is_regular and (has_header or (has_values and len(columns) > 2)))
    prose = sum(all(t.right - t.left > PROSE_WIDTH * t.size for t in row.texts) for row in full)
    used = Counter(
        at for row in full for t in row.texts for at, c in enumerate(columns) if t.meets(*c)
    )
    is_dense = sum(count >= len(full) / 2 for count in used.values()) >= max(2, len(columns) / 3)
    return is_dense and (prose < len(full) / 2 or has_header or len({r.at for r in floors}) > 2)


def _are_aligned(rows: list[_Row]) -> bool:
    """Whether most cells share an edge or their middle with another, as blanks in prose do not."""
    texts = [text for row in rows[:20] for text in row.texts[1:]]
    places = [(text.left, text.right, (text.left + text.right) / 2) for text in texts]
    aligned = sum(
        any(
            abs(a - b) < 3
            for other in places
            if other is not own
            for a, b in zip(own, other, strict=True)
        )
        for own in places
    )
    return aligned >= 0.6 * len(places)


def _place(row: _Row, columns: list[Span]) -> None:
    """Gives each cell its columns. Pieces that share one are one cell."""
    for text in row.texts:
        met = [at for at, column in enumerate(columns) if text.meets(*column)]
        nearest = min(
            range(len(columns)), key=lambda at: abs(sum(columns[at]) - text.left - text.right)
        )
        text.first, text.last = (met[0], met[-1]) if met else (nearest, nearest)
    placed = row.texts[:1]
    for text in row.texts[1:]:
        if text.first <= placed[-1].last:
            if re.search(r"\d", text.text) and re.search(r"\d", placed[-1].text):
                text.doubt()
            placed[-1].extend(text)
            placed[-1].last = max(placed[-1].last, text.last)
        else:
            placed.append(text)
    row.texts = placed


def _spread_headings(top: _Row, second: _Row, columns: list[Span]) -> None:
    """A heading that is centred over its subheadings touches only the middle ones."""
    lower = [text.first for text in second.texts]
    if lower[0] <= top.texts[0].first and top.texts[0].first == 0:
        return
    for _, group in groupby(enumerate(lower), key=lambda pair: pair[1] - pair[0]):
        run = [column for _, column in group]
        over = [text for text in top.texts if run[0] <= text.first <= run[-1]]
        if not over or len(over) >= len(run) or abs(over[0].left - columns[run[0]][0]) < 1:
            continue
        start = run[0]
        for text in over:
            centres = {end: columns[start][0] + columns[end][1] for end in run if end >= start}
            centre = text.left + text.right
            end = min(centres, key=lambda end: abs(centres[end] - centre), default=start)
            text.first, text.last = start, run[-1] if text is over[-1] else end
            start = min(end + 1, run[-1])


def _edges_of(columns: list[Span], floors: list[RuledLine]) -> list[Span]:
    """Columns touch, unless every rule breaks between them, as it does between two tables."""
    breaks = gaps([(rule.start, rule.end) for rule in floors], 6)
    edges = [columns[0][0]]
    for (_, start), (end, _) in pairwise(columns):
        middle = (start + end) / 2
        inside = [gap for gap in breaks if start - 1 < gap[0] and gap[1] < end + 1]
        edges += inside[0] if inside and len(breaks) < len(columns) - 1 else (middle, middle)
    edges.append(columns[-1][1])
    return list(zip(edges[::2], edges[1::2], strict=True))


def _cells_between(floors: list[RuledLine], rows: list[_Row]) -> Iterator[tuple[_Text, int, int]]:
    """Where each row has a rule, a cell is all that stands between two rules of its column."""
    levels = _levels(floors)
    cells: dict[tuple[int, int, int], _Text] = {}
    for text in (text for row in rows for text in row.texts):
        under = {
            bisect_left(levels, r.at - 1) + 1 for r in floors if text.meets(r.start + 2, r.end - 2)
        }
        for line in text.lines:
            band = bisect_left(levels, (line.top + line.bottom) / 2)
            start = max((at for at in under if at <= band), default=0)
            end = min((at for at in under if at > band), default=len(levels) + 1)
            part = _Text([line], [], text.first, text.last)
            if (cell := cells.setdefault((start, end, text.first), part)) is not part:
                cell.extend(part)
                cell.last = max(cell.last, part.last)
    return ((text, start, end - start) for (start, end, _), text in sorted(cells.items()))


def _levels(floors: list[RuledLine]) -> list[float]:
    heights = sorted(rule.at for rule in floors)
    return heights[:1] + [lower for upper, lower in pairwise(heights) if lower - upper > 3]


def _is_ruled(rows: list[_Row], floors: list[RuledLine]) -> bool:
    """Whether rules part its rows, and do not only frame it or its header."""
    levels = _levels(floors)
    keyed = [row for row in rows if any(is_value(text.text) for text in row.texts[1:])]
    bands = [bisect_left(levels, min(text.middle for text in row.texts[1:])) for row in keyed]
    return len(levels) > 2 + (len(rows) > 4) and len(set(bands)) >= 0.8 * len(bands)


def _cells_by_look(
    rows: list[_Row], columns: list[Span], floors: list[RuledLine]
) -> Iterator[tuple[_Text, int, int]]:
    """Joins to its row each line that only carries on that row's cells, above or below."""
    limits = [*(left for left, _ in columns[1:]), max([columns[-1][1], *(r.end for r in floors)])]
    is_by_cell = any(len(text.lines) > 1 for row in rows for text in row.texts[:-1])
    steps = [b.top - a.bottom for a, b in pairwise(rows) if not (a.is_lone or b.is_lone)]
    # Rows may be set as closely as lines. If they are not, a line that is as far away is a row.
    widest = max(0.6 * rows[0].texts[0].size, min(steps, default=0) - 1)

    def carried_on(upper: _Row, lower: _Row) -> list[tuple[_Text, _Text]]:
        above = {(text.first, text.last): text for text in upper.texts}
        pairs = [(above[t.first, t.last], t) for t in lower.texts if (t.first, t.last) in above]
        near = [(a, b) for a, b in pairs if _is_under(a, b, floors) and b.top - a.bottom < widest]
        return [(a, b) for a, b in near if _wraps(a, b, limits[a.last])]

    joined = rows[:1]
    for row, following in zip_longest(rows[1:], rows[2:]):
        up = carried_on(joined[-1], row)
        down = carried_on(row, following) if following and row.is_lone else []
        is_rest = row.is_lone or (len(row.texts) < len(joined[-1].texts) and not is_by_cell)
        if is_rest and len(up) == len(row.texts):
            for upper, lower in up:
                upper.extend(lower)
            for _, lower in down:  # it may as well belong to that one
                up[0][0].doubt()
                lower.doubt()
        elif down:
            down[0][1].extend(down[0][0])
        else:
            joined.append(row)
    for number, row in enumerate(joined):
        for text in row.texts:
            covered = _rows_covered(text, joined[number:])
            if covered == 1 and text.top > row.bottom:
                text.doubt()
            yield text, number, covered


def _rows_covered(text: _Text, rows: list[_Row]) -> int:
    """A cell is merged down over the rows that it is centred on."""
    end = 2 * text.middle - rows[0].top + _LEVEL * text.size
    for count, row in enumerate(rows[1:], 1):
        is_taken = any(other.first <= text.last and text.first <= other.last for other in row.texts)
        if is_taken or min(other.middle for other in row.texts) > end:
            return count
    return len(rows)


def shade_under(box: Box, drawing: Drawing) -> int | None:
    """The colour of the topmost area that fills most of a cell's or a line's width."""
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    for (left, top, right, bottom), colour in reversed(drawing.shades):
        if left < x < right and top < y < bottom and right - left > 0.8 * (box.right - box.left):
            return colour
    return None
