"""Puts a page's lines and tables in reading order: columns and spreads left to right."""

from collections.abc import Sequence
from dataclasses import dataclass

from rag.documents.blocks import Block, Box, Line

_NARROWEST_COLUMN = 90  # points; anything narrower is a label beside its text
_NARROWEST_GUTTER = 6
_MAX_DEPTH = 12


@dataclass(slots=True)
class _Group(Box):
    """Lines that follow each other both in the file and down the page. They are never parted."""

    blocks: list[Block]


def in_reading_order(blocks: list[Block]) -> list[Block]:
    groups: list[_Group] = []
    for block in sorted(blocks, key=lambda block: block.order):
        if not groups or not _follows(groups[-1].blocks[-1], block):
            edges = {"left": block.left, "top": block.top, "right": block.right}
            groups.append(_Group([], order=block.order, **edges))
        group = groups[-1]
        group.blocks.append(block)
        group.left, group.right = min(group.left, block.left), max(group.right, block.right)
        group.bottom = block.bottom
    return [block for group in _ordered(groups, 0) for block in group.blocks]


def gaps(intervals: Sequence[tuple[float, float]], narrowest: float) -> list[tuple[float, float]]:
    """The stretches between the intervals that none of them covers."""
    found = []
    reach = None
    for start, end in sorted(intervals):
        if reach is not None and start - reach >= narrowest:
            found.append((reach, start))
        reach = end if reach is None else max(reach, end)
    return found


def _follows(before: Block, block: Block) -> bool:
    return (
        isinstance(before, Line)
        and isinstance(block, Line)
        and abs(before.size - block.size) < 0.15 * block.size
        and before.top < block.top < before.bottom + 1.1 * block.size
        and block.left < before.right
        and before.left < block.right
    )


def _gutter(groups: list[_Group]) -> float | None:
    left, right = min(group.left for group in groups), max(group.right for group in groups)
    for start, end in gaps([(group.left, group.right) for group in groups], _NARROWEST_GUTTER):
        if start - left >= _NARROWEST_COLUMN and right - end >= _NARROWEST_COLUMN:
            before = [group for group in groups if group.left < start]
            after = [group for group in groups if group.left >= start]
            side_by_side = min(g.top for g in after) < max(g.bottom for g in before)
            if side_by_side and min(g.top for g in before) < max(g.bottom for g in after):
                return start
    return None


def _ordered(groups: list[_Group], depth: int) -> list[_Group]:
    if len(groups) < 2 or depth > _MAX_DEPTH:
        return groups
    if (gutter := _gutter(groups)) is not None:
        parts = [[g for g in groups if g.left < gutter], [g for g in groups if g.left >= gutter]]
    else:
        parts = _bands(groups)
        if len(parts) == 1:
            return sorted(groups, key=lambda group: group.order)
    return [group for part in parts for group in _ordered(part, depth + 1)]


def _bands(groups: list[_Group]) -> list[list[_Group]]:
    """Horizontal strips; strips that share a gutter stay together, to be read by column."""
    strips: list[list[_Group]] = []
    reach = float("-inf")
    for group in sorted(groups, key=lambda group: group.top):
        if group.top > reach - 2:
            strips.append([])
        strips[-1].append(group)
        reach = max(reach, group.bottom)
    bands = [strips[0]]
    for strip in strips[1:]:
        joined = bands[-1] + strip
        gutter = _gutter(joined)
        # Two tables side by side make no columns of the text above and under them.
        if gutter is not None and any(
            isinstance(g.blocks[0], Line) for g in joined if g.left >= gutter
        ):
            bands[-1] = joined
        else:
            bands.append(strip)
    return bands
