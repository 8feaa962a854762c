"""Parts tables that stand side by side in one grid."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rag.documents.tables.grid import (
    SAME_EDGE,
    GridRow,
    are_names,
    is_sentence,
    is_value,
    unit_of,
)
from rag.text.strings import squash

_AMOUNT = re.compile(r"[원%$₩£€]")


class Part(NamedTuple):
    """Rows that are read from top to bottom."""

    rows: list[GridRow]
    has_neighbours: bool = False
    is_doubtful: bool = False  # it may instead be more columns of its neighbour


def parts_of(rows: list[GridRow]) -> Iterator[Part]:
    """The whole grid as one part, unless a blank column or a repeated header divides some rows."""
    undivided: list[GridRow] = []
    stretches = list(_stretches(rows))[::-1]
    while stretches:
        stretch = stretches.pop()
        if not (cuts := _repeats_at(stretch) or _spacers_in(stretch)):
            undivided += stretch
            continue
        if undivided and _are_titles(undivided[-1], cuts):
            stretch.insert(0, undivided.pop())
        while stretches and _goes_on(stretches[-1], cuts):
            stretch += stretches.pop()
        yield Part(undivided)
        end = max(index for index, row in enumerate(stretch) if not row.is_lone) + 1
        sides, undivided = _divided(stretch[:end], cuts), stretch[end:]
        is_doubtful = not _repeats_at(stretch) and any(map(_may_be_one, sides, sides[1:]))
        yield from (Part(side, True, is_doubtful) for side in sides)
    yield Part(undivided)


def _stretches(rows: list[GridRow]) -> Iterator[list[GridRow]]:
    """The rows between blank rows and sentences."""
    starts = [
        index
        for index, (above, row) in enumerate(pairwise(rows), 1)
        if above.number + 1 < row.number or (above.is_lone and is_sentence(above.own[0].text))
    ]
    return (rows[start:end] for start, end in pairwise([0, *starts, len(rows)]))


def _repeats_at(rows: list[GridRow]) -> list[float]:
    """A long, narrow table is often set in halves: 구분, 금액, 구분, 금액."""
    for row in [row for row in rows if not row.is_lone][:2]:
        names = [squash(cell.text) for cell in row.filled]
        period = names.index(names[0], 1) if names[0] in names[1:] else 0
        is_periodic = period > 1 and not len(names) % period and set(names[::period]) == {names[0]}
        is_whole = all(other.filled[0].left > row.filled[0].left - SAME_EDGE for other in rows[:4])
        if is_periodic and is_whole and len(row.own) == len(names) and are_names(row.own):
            return [cell.left for cell in row.filled[period::period]]
    return []


def _spacers_in(rows: list[GridRow]) -> list[float]:
    """Where a blank column ends that has a table on each side."""
    spans = sorted({(c.left, c.right) for row in rows if not row.is_lone for c in row.filled})
    cuts: list[float] = []
    reach = spans[0][1] if spans else 0
    for left, right in spans:
        if left - reach > SAME_EDGE:
            cuts.append(left)
        reach = max(reach, right)
    if not cuts:
        return []
    are_tables = [_is_table(side) for side in _divided(rows, cuts)]
    return [cut for cut, pair in zip(cuts, pairwise(are_tables), strict=True) if all(pair)]


def _is_table(rows: list[GridRow]) -> bool:
    full = [row for row in rows if not row.is_lone]
    return len(full) > 1 and (full[0].look is not None or are_names(full[0].own))


def _are_titles(row: GridRow, cuts: list[float]) -> bool:
    sides = {bisect_right(cuts, cell.left + SAME_EDGE) for cell in row.filled}
    return len(sides) == len(row.filled) > 1


def _goes_on(rows: list[GridRow], cuts: list[float]) -> bool:
    """Whether rows after a blank one keep to the two sides, and open no table of their own."""
    ends = {cell.right for row in rows for cell in row.filled}
    is_apart = not any(abs(end - cut) <= SAME_EDGE for end in ends for cut in cuts)
    return is_apart and not rows[0].is_lone and not are_names(rows[0].own)


def _divided(rows: Sequence[GridRow], cuts: list[float]) -> list[list[GridRow]]:
    sides: list[list[GridRow]] = [[] for _ in range(len(cuts) + 1)]
    for row in rows:
        halves: dict[int, GridRow] = {}
        for cell in row.cells:
            side = bisect_right(cuts, cell.left + SAME_EDGE)
            halves.setdefault(side, GridRow(row.number, [])).cells.append(cell)
        for side, half in halves.items():
            if half.own:
                sides[side].append(half)
    return sides


def _may_be_one(left: list[GridRow], right: list[GridRow]) -> bool:
    """Whether the right one has no title, no length and no labels of its own."""
    if right[0].is_lone or left[-1].number != right[-1].number:
        return False
    keys = [row.filled[0].text for row in right[1:]]
    units = {unit_of(key) for key in keys}
    beside = {unit_of(row.filled[-1].text) for row in left[1:]}
    return all(map(is_value, keys)) and (units <= beside or any(map(_AMOUNT.search, units)))
