"""Says which rows of a page belong together, and whether they are a table."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from rag.documents.read.pdf.aligned.columns import Span, columns_of, crossing
from rag.documents.read.pdf.aligned.rows import TALLEST_ROW, Text, TextRow, is_under, wraps
from rag.documents.read.pdf.drawing import RuledLine
from rag.documents.read.pdf.lines import PROSE_WIDTH
from rag.documents.tables.grid import is_label, is_value
from rag.text.markers import LEGAL_HEADINGS, marker_of
from rag.text.polarity import are_opposite_labels

_ROW_GAP = 3.2  # the widest between rows, in font sizes
_MOST_LONE_ROWS = 3  # one after another inside a table


def stretches(rows: list[TextRow], floors: list[RuledLine]) -> Iterator[list[TextRow]]:
    """Rows that keep to the same columns, with the bands and wrapped lines among them."""
    current: list[TextRow] = []
    between: list[TextRow] = []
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


def _segments(rows: list[TextRow]) -> Iterator[list[TextRow]]:
    """Runs of full rows that are evenly spaced, and runs of lone lines."""
    for is_lone, group in groupby(rows, key=lambda row: row.is_lone):
        run = list(group)
        steps = _steps(run)
        widest = min(_ROW_GAP, min(steps, default=0) + 0.9)
        cuts = [at for at, step in enumerate(steps, 1) if not (is_lone or -1 < step < widest)]
        yield from (run[start:end] for start, end in pairwise([0, *cuts, len(run)]))


def _steps(rows: list[TextRow]) -> list[float]:
    """The white space between each two, in font sizes."""
    return [(lower.top - upper.bottom) / lower.texts[0].size for upper, lower in pairwise(rows)]


def _may_join(upper: list[TextRow], between: list[TextRow], lower: list[TextRow]) -> bool:
    steps = _steps([upper[-1], *between, lower[0]])
    if not all(-TALLEST_ROW / 2 < step < _ROW_GAP for step in steps):
        return False
    apart = [columns_of(rows) for rows in (upper, lower)]
    together = columns_of([*upper, *lower])
    at_left = [row for row in between if row.texts[0].left < together[0][1]]
    are_in_table = all(_is_in_table(row.texts[0], together) for row in between)
    if len(at_left) > _MOST_LONE_ROWS or not are_in_table:
        return False
    allowed = sum(map(crossing, (upper, lower), apart)) + (len(upper) == 1) * 3  # for its headings
    is_as_clear = crossing([*upper, *lower], together) <= allowed
    return is_as_clear and len(together) <= max(map(len, apart)) + (len(upper) < 3)


def _is_in_table(text: Text, columns: list[Span]) -> bool:
    marker = marker_of(text.text)
    if marker and marker.kind in LEGAL_HEADINGS:
        return False
    return is_label(text.text) or sum(text.meets(*column) for column in columns) == 1


def _last_lines(
    rows: list[TextRow], following: list[TextRow], floors: list[RuledLine]
) -> Iterator[TextRow]:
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
            is_in_column = text.right < beside.left and is_under(upper, text, [])
            if is_in_column and wraps(upper, text, beside.left):
                above = [text, beside]
                yield row
                break
        else:
            return


def is_table(
    rows: list[TextRow], columns: list[Span], floors: list[RuledLine], is_last: bool
) -> bool:
    """Not columns of prose, nor a few lines that happen to have gaps."""
    full = [row for row in rows if not row.is_lone]
    if len(columns) < 2 or crossing(full, columns) > max(3, len(full) / 2):
        return False
    if len(full) == 1:
        return _is_cut_off(full[0], columns, floors, is_last)
    if len(rows) - len(full) > 2 * len(full) and not floors:
        return False  # paragraphs, each with a gap in its first line
    has_values = all(any(is_value(text.text) for text in row.texts[1:]) for row in full[1:])
    is_top_bold = all(text.lines[0].bold for text in full[0].texts)
    is_set_off = is_top_bold and not full[-1].texts[-1].lines[0].bold
    has_header = is_set_off or are_opposite_labels([text.text for text in full[0].texts])
    if len(floors) < 3 and len(full) > 2 and not _are_aligned(full[1:]):
        return False
    if len(full) == 2:
        is_ruled = len({round(rule.at) for rule in floors}) > 2
        is_regular = len(columns) == len(full[0].texts)
        return is_ruled or (is_regular and (has_header or (has_values and len(columns) > 2)))
    prose = sum(all(t.right - t.left > PROSE_WIDTH * t.size for t in row.texts) for row in full)
    used = (sum(t.meets(*column) for row in full for t in row.texts) for column in columns)
    is_dense = sum(count >= len(full) / 2 for count in used) >= max(2, len(columns) / 3)
    return is_dense and (prose < len(full) / 2 or has_header or len({r.at for r in floors}) > 2)


def _is_cut_off(row: TextRow, columns: list[Span], floors: list[RuledLine], is_last: bool) -> bool:
    """Whether it is a table's only row on this page: between rules, or a header at the foot."""
    texts = row.texts
    if max(text.top for text in texts) > min(text.bottom for text in texts):
        return False
    heights = [r.at for r in floors if r.start < texts[0].left + 2 and texts[-1].right - 2 < r.end]
    is_boxed = any(-6 < at - row.top < 2 for at in heights) and max(heights) > row.bottom - 2
    is_header = all(text.lines[0].bold and not is_value(text.text) for text in texts)
    return is_boxed or (is_header and is_last and len(columns) > 2)


def _are_aligned(rows: list[TextRow]) -> bool:
    """Whether most cells share an edge or their middle with another, as blanks in prose do not."""
    texts = [text for row in rows[:20] for text in row.texts[1:]]
    places = [(text.left, text.right, (text.left + text.right) / 2) for text in texts]

    def are_level(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
        return one is not other and any(abs(a - b) < 3 for a, b in zip(one, other, strict=True))

    aligned = sum(any(are_level(own, other) for other in places) for own in places)
    return aligned >= 0.6 * len(places)
