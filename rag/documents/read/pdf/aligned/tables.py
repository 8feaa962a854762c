"""Makes tables of aligned text: which lines are one cell, and how far each cell reaches."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from rag.documents.blocks import Cell, Table
from rag.documents.read.pdf.aligned.columns import Span, columns_of, edges_of, place
from rag.documents.read.pdf.aligned.finding import is_table, stretches
from rag.documents.read.pdf.aligned.rows import (
    LEVEL,
    Text,
    TextRow,
    is_under,
    rows_of,
    texts_of,
    wraps,
)
from rag.documents.read.pdf.drawing import Drawing, RuledLine
from rag.documents.read.pdf.glyphs import Glyph
from rag.documents.tables.grid import is_value

_MOST_PIECES = 4000
_NEAR = 12  # points: the shortest rule, and how far from a table's text its rules may be


def take_aligned_tables(glyphs: list[Glyph], drawing: Drawing) -> tuple[list[Table], list[Glyph]]:
    """The tables among these glyphs, and the glyphs that are in none."""
    texts = texts_of(glyphs)
    if len(texts) > _MOST_PIECES:
        return [], glyphs
    floors = [rule for rule in drawing.horizontal if rule.end - rule.start > _NEAR]
    all_rows, found = rows_of(texts, floors), []
    for rows in stretches(all_rows, floors):
        columns = columns_of(rows)
        across = _across(_floors_of(rows, floors), columns)
        if is_table(rows, columns, across, is_last=rows[-1].texts[-1] in texts[-3:]):
            found.append((rows, columns))
    in_tables = {row for rows, _ in found for row in rows}
    loose = [text for row in all_rows if row not in in_tables for text in row.texts]
    for rows, columns in found:
        loose = [text for text in loose if not _finishes_cell(text, rows, columns, floors)]
    taken = {id(glyph) for row in in_tables for text in row.texts for glyph in text.glyphs}
    tables = [
        _table_of(rows, columns, _floors_of(rows, floors), drawing) for rows, columns in found
    ]
    return tables, [glyph for glyph in glyphs if id(glyph) not in taken]


def _floors_of(rows: list[TextRow], floors: list[RuledLine]) -> list[RuledLine]:
    top, bottom = rows[0].top - _NEAR, rows[-1].bottom + _NEAR
    return [rule for rule in floors if top < rule.at < bottom]


def _across(floors: list[RuledLine], columns: list[Span]) -> list[RuledLine]:
    """A shorter one may be the line of a form's blank."""
    return [r for r in floors if r.end - r.start > 0.4 * (columns[-1][1] - columns[0][0])]


def _finishes_cell(
    text: Text, rows: list[TextRow], columns: list[Span], floors: list[RuledLine]
) -> bool:
    """Adds it to the cell above it, if a rule closes both. A design program stores it anywhere."""
    if not rows[0].top < text.top < rows[-1].bottom + _NEAR:
        return False
    above = [cell for row in rows for cell in row.texts if is_under(cell, text, floors)]
    closing = (rule for rule in _across(floors, columns) if text.meets(rule.start, rule.end))
    if len(above) != 1 or not any(-2 < rule.at - text.bottom < _NEAR for rule in closing):
        return False
    above[0].extend(text)
    return True


def _table_of(
    rows: list[TextRow], columns: list[Span], floors: list[RuledLine], drawing: Drawing
) -> Table:
    place(rows, columns)
    edges, is_ruled = edges_of(columns, floors), _is_ruled(rows, _across(floors, columns))
    found = _cells_between(floors, rows) if is_ruled else _cells_by_look(rows, columns, floors)
    cells = []
    for text, number, covered in found:
        cell = Cell(text.lines, number, covered, drawing.shade_under(text.lines[0]))
        cell.left, cell.right = edges[text.first][0], edges[text.last][1]
        cell.top, cell.bottom, cell.order = text.top, text.bottom, text.lines[0].order
        cells.append(cell)
    table = Table(cells, is_unruled=True, order=cells[0].order)
    table.left, table.right = edges[0][0], edges[-1][1]
    table.top, table.bottom = rows[0].top, rows[-1].bottom
    return table


def _cells_between(floors: list[RuledLine], rows: list[TextRow]) -> Iterator[tuple[Text, int, int]]:
    """Where each row has a rule, a cell is all that stands between two rules of its column."""
    levels = _levels(floors)
    cells: dict[tuple[int, int, int], Text] = {}
    for text in (text for row in rows for text in row.texts):
        own = (rule for rule in floors if text.meets(rule.start + 2, rule.end - 2))
        under = {bisect_left(levels, rule.at - 1) + 1 for rule in own}
        for line in text.lines:
            band = bisect_left(levels, (line.top + line.bottom) / 2)
            start = max((at for at in under if at <= band), default=0)
            end = min((at for at in under if at > band), default=len(levels) + 1)
            part = Text([line], [], text.first, text.last)
            if (cell := cells.setdefault((start, end, text.first), part)) is not part:
                cell.extend(part)
                cell.last = max(cell.last, part.last)
    return ((text, start, end - start) for (start, end, _), text in sorted(cells.items()))


def _levels(floors: list[RuledLine]) -> list[float]:
    heights = sorted(rule.at for rule in floors)
    return heights[:1] + [lower for upper, lower in pairwise(heights) if lower - upper > 3]


def _is_ruled(rows: list[TextRow], floors: list[RuledLine]) -> bool:
    """Whether rules part its rows, and do not only frame it or its header."""
    levels = _levels(floors)
    keyed = [row for row in rows if any(is_value(text.text) for text in row.texts[1:])]
    bands = [bisect_left(levels, min(text.middle for text in row.texts[1:])) for row in keyed]
    return len(levels) > 2 + (len(rows) > 4) and len(set(bands)) >= 0.8 * len(bands)


def _cells_by_look(
    rows: list[TextRow], columns: list[Span], floors: list[RuledLine]
) -> Iterator[tuple[Text, int, int]]:
    """Joins to its row each line that only carries on that row's cells, above or below."""
    limits = [*(left for left, _ in columns[1:]), max([columns[-1][1], *(r.end for r in floors)])]
    is_by_cell = any(len(text.lines) > 1 for row in rows for text in row.texts[:-1])
    steps = [b.top - a.bottom for a, b in pairwise(rows) if not (a.is_lone or b.is_lone)]
    # Rows may be set as closely as lines. If they are not, a line that is as far away is a row.
    widest = max(0.6 * rows[0].texts[0].size, min(steps, default=0) - 1)

    def is_broken_early(upper: Text, lower: Text) -> bool:
        """Two lines that are far closer than any two rows are one cell's, full or not."""
        is_close = max(0.3 * upper.size, lower.top - upper.bottom) < min(steps, default=0) / 2
        goes_on = upper.text[0].isupper() and lower.text[0].islower()
        are_alike = upper.lines[-1].bold == lower.lines[0].bold and not is_value(lower.text)
        return are_alike and (is_close or goes_on)

    def carried_on(upper: TextRow, lower: TextRow) -> list[tuple[Text, Text]]:
        above = {(text.first, text.last): text for text in upper.texts}
        pairs = [(above[t.first, t.last], t) for t in lower.texts if (t.first, t.last) in above]
        near = [(a, b) for a, b in pairs if is_under(a, b, floors) and b.top - a.bottom < widest]
        return [(a, b) for a, b in near if wraps(a, b, limits[a.last]) or is_broken_early(a, b)]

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


def _rows_covered(text: Text, rows: list[TextRow]) -> int:
    """A cell is merged down over the rows that it is centred on."""
    end = 2 * text.middle - rows[0].top + LEVEL * text.size
    for count, row in enumerate(rows[1:], 1):
        is_taken = any(other.first <= text.last and text.first <= other.last for other in row.texts)
        if is_taken or min(other.middle for other in row.texts) > end:
            return count
    return len(rows)
