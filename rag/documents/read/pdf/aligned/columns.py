"""Finds the columns that rows of text keep to, and gives each cell its own."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from rag.documents.read.pdf.aligned.rows import Text, TextRow
from rag.documents.read.pdf.drawing import RuledLine
from rag.documents.read.pdf.order import gaps

Span = tuple[float, float]


def columns_of(rows: Sequence[TextRow]) -> list[Span]:
    """A heading that stands over subheadings makes no column, and joins none."""
    top, *rest = [row for row in rows if not row.is_lone]
    if len(rest) < 2 or rest[0].texts[0].left < top.texts[0].right:
        return _stretches_of_text([top, *rest])
    below = _stretches_of_text(rest)
    divided = [c for c in below if any(text.meets(*c) for text in rest[0].texts)] or below
    own = [text for text in top.texts if not text.meets(divided[0][0], divided[-1][1])]
    header = TextRow(sorted([*own, *rest[0].texts], key=lambda text: text.left))
    return _stretches_of_text([header, *rest[1:]])


def _stretches_of_text(full: list[TextRow]) -> list[Span]:
    """The stretches that hold text, leaving out cells that reach over two of another row."""
    gutters = {(a.right, b.left) for row in full[:40] for a, b in pairwise(row.texts)}
    every = list({(text.left, text.right) for row in full for text in row.texts})
    spans = [(a, b) for a, b in every if not any(a < start and end < b for start, end in gutters)]
    lefts, rights = zip(*spans or every, strict=True)
    edges = [min(lefts), *(edge for gap in gaps(spans, 1) for edge in gap), max(rights)]
    columns = list(zip(edges[::2], edges[1::2], strict=True))
    # A heading may be set at its column's left or in its middle, and the figures at its right.
    users = [{id(row) for row in full if any(t.meets(*c) for t in row.texts)} for c in columns]
    for at in reversed(range(1, len(columns))):
        is_heading = any(own <= set(map(id, full[:2])) for own in users[at - 1 : at + 1])
        if is_heading and not users[at - 1] & users[at]:
            columns[at - 1 : at + 1] = [(columns[at - 1][0], columns[at][1])]
            users[at - 1 : at + 1] = [users[at - 1] | users[at]]
    return columns


def crossing(rows: Sequence[TextRow], columns: list[Span]) -> int:
    """How many cells reach over several columns."""
    texts = (text for row in rows if not row.is_lone for text in row.texts)
    return sum(sum(text.meets(*column) for column in columns) > 1 for text in texts)


def place(rows: list[TextRow], columns: list[Span]) -> None:
    """Gives each cell its first and last column."""
    for row in rows:
        _place(row, columns)
    if len(rows) > 1:
        _spread_headings(rows[0], rows[1], columns)
    for text in (text for row in rows[2:] if not row.is_lone for text in row.texts):
        if text.first < text.last and _has_figure(text):
            text.doubt()  # it may be two cells with too little between them


def _has_figure(text: Text) -> bool:
    return bool(re.search(r"\d", text.text))


def _place(row: TextRow, columns: list[Span]) -> None:
    """Gives each cell its columns. Pieces that share one are one cell."""
    for text in row.texts:
        met = [at for at, column in enumerate(columns) if text.meets(*column)]
        distances = [abs(left + right - text.left - text.right) for left, right in columns]
        nearest = distances.index(min(distances))
        text.first, text.last = (met[0], met[-1]) if met else (nearest, nearest)
    placed = row.texts[:1]
    for text in row.texts[1:]:
        if text.first <= placed[-1].last:
            if _has_figure(text) and _has_figure(placed[-1]):
                text.doubt()
            placed[-1].extend(text)
            placed[-1].last = max(placed[-1].last, text.last)
        else:
            placed.append(text)
    row.texts = placed


def _spread_headings(top: TextRow, second: TextRow, columns: list[Span]) -> None:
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


def edges_of(columns: list[Span], floors: list[RuledLine]) -> list[Span]:
    """Columns touch, unless every rule breaks between them, as it does between two tables."""
    breaks = gaps([(rule.start, rule.end) for rule in floors], 6)
    edges = [columns[0][0]]
    for (_, start), (end, _) in pairwise(columns):
        middle = (start + end) / 2
        inside = [gap for gap in breaks if start - 1 < gap[0] and gap[1] < end + 1]
        edges += inside[0] if inside and len(breaks) < len(columns) - 1 else (middle, middle)
    edges.append(columns[-1][1])
    return list(zip(edges[::2], edges[1::2], strict=True))
