"""Authors stack several rows in one, without rules. This pairs their lines across the cells."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from rag.documents.blocks import Cell, Line, Table
from rag.text.markers import marker_of

_MARK = re.compile(r"[○◯〇●◎◉⊙✓✔√∨OoㅇVv△▲×✗✕Xx☐☑☒□■]")
_FIGURE = re.compile(r"[$₩]?\d[\d,.]*\s?(?:%|만\s?원|[가-힣]{1,2}|days?)?")
_WITH_FIGURE = re.compile(r"[^(].{0,15}\d.{0,15}")
_LETTER, _LABEL = re.compile("."), re.compile("[^(].{0,30}")
_PREDICATE = re.compile("없음|있음|참조|별도|포함|제외|이상|이하|이내|미만|초과")
_NUMBERED = re.compile(r"\d{1,2}[.)]\s?[^\d\s.]|\d{1,2}\)|[∘⋅·•◦-]")

Parts = dict[int, list[list[Line]]]  # by a cell's id: its lines in each of the new rows


class Unpaired(Exception):
    """A row has several lines, and it cannot be told which of them go together."""


def pair_lines(table: Table) -> None:
    """Splits the table's stacked rows. One that has to be left as it is, is in doubt."""
    table.cells = [part for cell in table.cells for part in _one_a_row(cell)]
    rows: defaultdict[int, list[Cell]] = defaultdict(list)
    for cell in sorted(table.cells, key=lambda cell: cell.left):
        if cell.rows == 1 and cell.lines and not cell.tables:
            rows[cell.row].append(cell)
    parts: Parts = {}
    extra: dict[int, int] = {}
    for number in sorted(rows):
        try:
            if found := _by_marks(rows[number]) or _by_count(rows[number]):
                parts |= found
                extra[number] = len(next(iter(found.values()))) - 1
            elif _is_stacked(rows[number]):
                raise Unpaired
        except Unpaired:
            rows[number][-1].lines[0].doubt = "pairing"
    if parts:
        table.cells = _divided(table.cells, parts, extra)
    for inner in (inner for cell in table.cells for inner in cell.tables):
        pair_lines(inner)


def _one_a_row(cell: Cell) -> list[Cell]:
    """A column may lack the rules between its rows, and still have a figure for each."""
    if min(cell.rows, len(cell.lines)) < 2 or not _all_match(cell, _FIGURE):
        return [cell]
    if cell.rows != len(cell.lines):
        cell.lines[0].doubt = "pairing"
        return [cell]
    return [replace(cell, row=cell.row + n, rows=1, lines=[x]) for n, x in enumerate(cell.lines)]


def _is_stacked(row: list[Cell]) -> bool:
    """Whether a row holds several figures, or several lines that lead to one, beside other text."""
    lists = [cell for cell in row if len(cell.lines) > 2]
    has_figures = any(sum(bool(_FIGURE.fullmatch(x.text)) for x in c.lines) > 2 for c in lists)
    has_leaders = any(sum(". . . ." in line.text for line in cell.lines) > 2 for cell in lists)
    return (has_figures and len(lists) > 1) or (has_leaders and len(row) > 1)


def _divided(cells: list[Cell], parts: Parts, extra: dict[int, int]) -> list[Cell]:
    numbers, added = list(extra), [0, *accumulate(extra.values())]
    result = []
    for cell in cells:
        top, end = (n + added[bisect_left(numbers, n)] for n in (cell.row, cell.row + cell.rows))
        if id(cell) in parts:
            result += [replace(cell, row=top + n, lines=x) for n, x in enumerate(parts[id(cell)])]
        else:
            result.append(replace(cell, row=top, rows=end - top))
    return result


def _by_marks(row: list[Cell]) -> Parts:
    """Each ○ belongs to the line that it is level with."""
    marked = [cell for cell in row if all(_MARK.fullmatch(line.text) for line in cell.lines)]
    marks = [line for cell in marked for line in cell.lines]
    levels = [_middle(line) for line in marks]
    if not marks or max(levels) - min(levels) < 0.6 * (marks[0].bottom - marks[0].top):
        return {}  # marks on one level hold for the whole row
    texts = [cell for cell in row if all(cell is not other for other in marked)]
    lists = [cell for cell in texts if len(cell.lines) > 1]
    key = next((cell for cell in reversed(lists) if cell.left < marked[0].left), None)
    if key is None:
        if len(marks) > len(marked) and texts:
            raise Unpaired
        return {}
    starts = _item_starts(key, marks)
    if len(starts) < 2:
        return {}
    # A last line that wraps takes up more than its own height.
    end = max(line.bottom for line in key.lines)
    tops = [line.top for line in starts]
    for mark in marks:
        slack = 0.2 * (mark.bottom - mark.top)
        is_between = any(abs(_middle(mark) - top) < slack for top in tops)
        if is_between or not tops[0] < _middle(mark) < end:
            raise Unpaired
    beside = [
        c for c in texts if c.left > key.left and (len(c.lines) > 1 or c.left < marked[-1].left)
    ]
    divided = [key, *marked, *(cell for cell in beside if _is_level(cell, starts))]
    return {id(cell): _cut(cell, tops) for cell in divided}


def _item_starts(key: Cell, marks: list[Line]) -> list[Line]:
    if _is_item(key.lines[0]):
        return [line for line in key.lines if _is_item(line)]
    if all(line.whole for line in key.lines):
        return key.lines
    starts = [x for x in key.lines if any(x.top < _middle(mark) < x.bottom for mark in marks)]
    if not starts or starts[0] is not key.lines[0]:
        raise Unpaired
    return starts


def _by_count(row: list[Cell]) -> Parts:
    """Lists of one length: a column of bare figures beside labels, or values beside items."""
    several = [c for c in row if len(c.lines) > 1 and c.shade is None]
    counts = {len(cell.lines) for cell in several if _all_match(cell, _FIGURE)}
    figures = [cell for cell in several if _all_match(cell, _FIGURE)]
    alike = [c for c in several if len(c.lines) in counts and _stands_beside(c, figures[0])]
    if len(counts) == 1 and len(alike) > 1:
        stack = [
            c
            for c in alike
            if _all_match(c, _FIGURE)
            or _all_match(c, _WITH_FIGURE)
            or all(map(_is_item, c.lines))
            or _all_match(c, _LETTER)
        ]
        # Plain words may be one label, wrapped; unless nothing else tells the figures apart.
        if all(_all_match(cell, _FIGURE) for cell in stack):
            figures = [cell for cell in stack if cell is not row[0]]
            before = [
                c for c in alike if figures and c.left < figures[0].left and _all_match(c, _LABEL)
            ]
            stack += [cell for cell in before[-1:] if all(cell is not other for other in stack)]
        if len(stack) > 1:
            return {id(cell): [[line] for line in cell.lines] for cell in stack}
    for key, values in pairwise(several):
        starts = [line for line in key.lines if _is_item(line)]
        is_list = len(starts) > 1 and starts[0] is key.lines[0]
        if (
            is_list
            and len(values.lines) == len(starts)
            and _are_values(values)
            and _is_level(values, starts)
        ):
            tops = [line.top for line in starts]
            level = [
                c
                for c in several
                if c.left > key.left and len(c.lines) == len(starts) and _is_level(c, starts)
            ]
            return {id(cell): _cut(cell, tops) for cell in (key, *level)}
    return {}


def _stands_beside(cell: Cell, figures: Cell) -> bool:
    """On a page, each line must be level with its figure, and end before it had to."""
    if all(line.whole for line in cell.lines):
        return True
    is_short = all(x.right - x.left < 0.7 * (cell.right - cell.left) for x in cell.lines)
    return cell is figures or (is_short and _is_level(cell, figures.lines))


def _are_values(cell: Cell) -> bool:
    """Short lines, which are neither a list of their own nor one text, wrapped."""
    if _PREDICATE.fullmatch(cell.lines[-1].text) and len(cell.lines) == 2:
        return False  # "수수료 / 없음" is one statement
    return all(
        len(line.text) <= 15
        and not _is_item(line)
        and line.text[0] != "("
        and (line.whole or line.right - line.left < 0.7 * (cell.right - cell.left))
        for line in cell.lines
    )


def _is_level(cell: Cell, starts: Sequence[Line]) -> bool:
    return all(any(s.top < _middle(line) < s.bottom for s in starts) for line in cell.lines)


def _cut(cell: Cell, tops: list[float]) -> list[list[Line]]:
    parts: list[list[Line]] = [[] for _ in tops]
    for line in cell.lines:
        parts[max(0, bisect_right(tops, _middle(line)) - 1)].append(line)
    return parts


def _middle(line: Line) -> float:
    return (line.top + line.bottom) / 2


def _is_item(line: Line) -> bool:
    marker = marker_of(line.text)
    return bool(_NUMBERED.match(line.text) or (marker and marker.kind != "remark"))


def _all_match(cell: Cell, pattern: re.Pattern[str]) -> bool:
    return all(pattern.fullmatch(line.text) for line in cell.lines)
