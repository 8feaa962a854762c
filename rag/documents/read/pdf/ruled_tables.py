"""Groups a page's rules into tables, and gives each cell its text."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

from rag.documents.blocks import Block, Cell, Table
from rag.documents.read.pdf.aligned.tables import take_aligned_tables
from rag.documents.read.pdf.drawing import Drawing, RuledLine
from rag.documents.read.pdf.glyphs import Glyph
from rag.documents.read.pdf.lines import lines_of
from rag.documents.read.pdf.order import gaps
from rag.documents.tables.grid import look_of
from rag.documents.tables.nesting import with_titles
from rag.text.markers import marker_of
from rag.text.marks import is_crossed, is_ticked

SNAP = 2.5  # points within which two rules are one
_MAX_RULES = 600


@dataclass
class Ruling:
    """The ruled lines that frame one table."""

    horizontal: list[RuledLine]
    vertical: list[RuledLine]

    @property
    def xs(self) -> list[float]:
        """Column edges. A table may have no side borders, so the ends of its rules count too."""
        return _edges(self.vertical, self.horizontal)

    @property
    def ys(self) -> list[float]:
        return _edges(self.horizontal, self.vertical)


def find_rulings(drawing: Drawing, glyphs: list[Glyph]) -> list[Ruling]:
    """Smallest first, so that a table inside a cell claims its own text."""
    horizontal, vertical = _merged(drawing.horizontal), _merged(drawing.vertical)
    if len(horizontal) + len(vertical) > _MAX_RULES:
        return []
    horizontal = _clear_of(glyphs, horizontal) if vertical else []
    rulings: list[Ruling] = [Ruling([rule], []) for rule in horizontal]
    for down in vertical:
        crossed = [r for r in rulings if any(_cross(across, down) for across in r.horizontal)]
        if crossed:
            rulings = [r for r in rulings if all(r is not other for other in crossed)]
            across = [rule for ruling in crossed for rule in ruling.horizontal]
            rulings.append(Ruling(across, [down, *(rule for r in crossed for rule in r.vertical)]))
    tables = [ruling for ruling in rulings if ruling.vertical and len(ruling.xs) > 2]
    return sorted(tables, key=lambda r: (r.xs[-1] - r.xs[0]) * (r.ys[-1] - r.ys[0]))


def _clear_of(glyphs: list[Glyph], rules: list[RuledLine]) -> list[RuledLine]:
    """A line behind the middle of a word is a strip of a gradient, and parts no rows."""
    placed = sorted((glyph.centre[1], glyph.centre[0], glyph.size) for glyph in glyphs)

    def crossed(rule: RuledLine) -> int:
        near = placed[bisect_right(placed, (rule.at - 3,)) : bisect_right(placed, (rule.at + 3,))]
        return sum(rule.start < x < rule.end and abs(y - rule.at) < size / 4 for y, x, size in near)

    return [rule for rule in rules if crossed(rule) < 2]


def _edges(along: list[RuledLine], across: list[RuledLine]) -> list[float]:
    edges = sorted({rule.at for rule in along})
    start, end = min(rule.start for rule in across), max(rule.end for rule in across)
    before = [start] if start < edges[0] - 6 else []
    after = [end] if end > edges[-1] + 6 else []
    return [*before, *edges, *after]


def _cross(across: RuledLine, down: RuledLine) -> bool:
    return (
        across.start - SNAP <= down.at <= across.end + SNAP
        and down.start - SNAP <= across.at <= down.end + SNAP
    )


def _merged(rules: list[RuledLine]) -> list[RuledLine]:
    levels: list[list[RuledLine]] = []
    for rule in sorted(rules):
        if not levels or rule.at - levels[-1][0].at > SNAP:
            levels.append([])
        levels[-1].append(rule)
    merged = []
    for level in levels:
        at = level[0].at
        holes = gaps([(rule.start, rule.end) for rule in level], SNAP)
        starts = [min(rule.start for rule in level), *(end for _, end in holes)]
        ends = [*(start for start, _ in holes), max(rule.end for rule in level)]
        merged += [RuledLine(at, a, b) for a, b in zip(starts, ends, strict=True) if b - a > 7]
    return merged


# Cuts a ruled area into cells, and gives each its text.

_FIGURE = re.compile(r"[^가-힣A-Za-z\d]*\d[^가-힣A-Za-z]*(?:[가-힣]{1,3}|[A-Za-z]{1,5})?")


def take_tables(glyphs: list[Glyph], drawing: Drawing) -> tuple[list[Table], list[Glyph]]:
    """The page's ruled tables, and the glyphs that are in none."""
    tables: list[Table] = []
    for ruling in find_rulings(drawing, glyphs):
        xs, ys = ruling.xs, ruling.ys
        slots = _slots(ruling, xs, ys)
        inside: defaultdict[int, list[Glyph]] = defaultdict(list)
        outside = []
        cells = {id(cell): cell for cell in slots.values()}
        for glyph in glyphs:
            row = bisect_right(ys, (glyph.top + glyph.bottom) / 2) - 1
            column = bisect_right(xs, (glyph.left + glyph.right) / 2) - 1
            if cell := slots.get((row, column)):
                inside[id(cell)].append(glyph)
            else:
                outside.append(glyph)
        for key, held in inside.items():
            cell = cells[key]
            cell.lines, cell.order = lines_of(held), held[0].order
        _doubt_overflows(glyphs, {id(g): cells[key] for key, held in inside.items() for g in held})
        for cell in cells.values():
            cell.shade = drawing.shade_under(cell)
        filled = [c for c in cells.values() if c.lines or any(_holds(c, t) for t in tables)]
        if _is_table(filled, len(cells)) and not (len(filled) < 4 and _cuts_word(glyphs, outside)):
            for cell in filled:
                _nest(cell, inside[id(cell)], [t for t in tables if _holds(cell, t)], drawing)
            order = min(cell.order for cell in filled)
            nested = {id(inner) for cell in cells.values() for inner in cell.tables}
            tables = [table for table in tables if id(table) not in nested]
            table = Table(_with_unruled_rows(list(cells.values())), order=order)
            table.left, table.top, table.right, table.bottom = xs[0], ys[0], xs[-1], ys[-1]
            tables.append(table)
            glyphs = outside
    return tables, glyphs


def _doubt_overflows(glyphs: list[Glyph], holders: dict[int, Cell]) -> None:
    """A figure that runs over a rule is cut in two, or else two figures touch."""
    for a, b in pairwise(glyph for glyph in glyphs if glyph.text.isdigit()):
        cells = [holders[id(glyph)] for glyph in (a, b) if id(glyph) in holders]
        touch = abs(b.left - a.right) < 0.15 * a.size and abs(a.top - b.top) < 1
        if touch and len(cells) == 2 and cells[0] is not cells[1]:
            for line in (*cells[0].lines, *cells[1].lines):
                line.doubt = "shape"


def _holds(cell: Cell, table: Table) -> bool:
    is_between = cell.left - SNAP < table.left and table.right < cell.right + SNAP
    return is_between and cell.top - SNAP < table.top and table.bottom < cell.bottom + SNAP


def _nest(cell: Cell, glyphs: list[Glyph], inner: list[Table], drawing: Drawing) -> None:
    """Gives a cell the tables that stand in it, whether they are ruled or only aligned."""
    if len(cell.lines) > 2:
        aligned, rest = take_aligned_tables(glyphs, drawing)
        # Without a header they are only lines, to be paired with those of the cells beside.
        if aligned and all(look_of([c for c in t.cells if not c.row]) for t in aligned):
            inner, cell.lines = inner + aligned, lines_of(rest)
    if inner:
        blocks: list[Block] = [*inner, *cell.lines]
        cell.lines, cell.tables = with_titles(sorted(blocks, key=lambda block: block.top))
        cell.order = cell.order or inner[0].order


def _cuts_word(glyphs: list[Glyph], outside: list[Glyph]) -> bool:
    """As the would-be table does that two boxes of a form make by touching."""
    out = set(map(id, outside))
    return any(
        (id(a) in out) != (id(b) in out) and not a.space_after and abs(b.left - a.right) < 1
        for a, b in pairwise(glyphs)
    )


def _is_table(filled: list[Cell], total: int) -> bool:
    """Not a box around a paragraph, a decorated heading or a chart's grid."""
    beside = any(
        a.right <= b.left and a.top < b.bottom and b.top < a.bottom
        for a in filled[:40]
        for b in filled[:40]
    )
    one_row = len({cell.row for cell in filled}) == 1
    heading = one_row and len(filled) == 2 and all(len(cell.lines) == 1 for cell in filled)
    heading = heading and min(len(cell.lines[0].text) for cell in filled) <= 2
    continued_prose = len(filled) == 1 and total > 1 and len(filled[0].lines) > 8
    return continued_prose or (beside and not heading and len(filled) > 0.15 * total)


def _slots(ruling: Ruling, xs: list[float], ys: list[float]) -> dict[tuple[int, int], Cell]:
    """The cell at each row and column. Slots with no rule between them are one merged cell."""
    walls, floors = _by_position(ruling.vertical), _by_position(ruling.horizontal)

    def parted(rules: list[RuledLine], start: float, end: float) -> bool:
        return any(rule.start <= (start + end) / 2 <= rule.end for rule in rules)

    slots: dict[tuple[int, int], Cell] = {}
    for row in range(len(ys) - 1):
        for column in range(len(xs) - 1):
            if (row, column) in slots:
                continue
            right, bottom = column + 1, row + 1
            while (
                right < len(xs) - 1
                and (row, right) not in slots
                and not parted(walls[xs[right]], ys[row], ys[row + 1])
            ):
                right += 1
            while bottom < len(ys) - 1 and not any(
                parted(floors[ys[bottom]], xs[c], xs[c + 1]) for c in range(column, right)
            ):
                bottom += 1
            cell = Cell([], row, bottom - row, left=xs[column], right=xs[right])
            cell.top, cell.bottom = ys[row], ys[bottom]
            slots.update({(r, c): cell for r in range(row, bottom) for c in range(column, right)})
    # An L-shaped area, as around a box's title, came out as several cells: make it one again.
    for row, column in sorted(slots):
        cell, beside = slots[row, column], slots.get((row, column + 1))
        if beside and beside is not cell and not parted(walls[xs[column + 1]], *ys[row : row + 2]):
            cell.left, cell.right = min(cell.left, beside.left), max(cell.right, beside.right)
            slots.update({slot: cell for slot, other in slots.items() if other is beside})
    return slots


def _by_position(rules: list[RuledLine]) -> defaultdict[float, list[RuledLine]]:
    grouped: defaultdict[float, list[RuledLine]] = defaultdict(list)
    for rule in rules:
        grouped[rule.at].append(rule)
    return grouped


def _with_unruled_rows(cells: list[Cell]) -> list[Cell]:
    """Splits a ruled row that is really several: a column of figures, each level with a label."""
    for row in sorted({cell.row for cell in cells}, reverse=True):
        single = [cell for cell in cells if cell.row == row and cell.rows == 1 and cell.lines]
        tops = _row_tops(single)
        if len(tops) < 2:
            continue
        extra = len(tops) - 1
        marked = _with_a_mark_a_line(single)
        divided = [cell for cell in single if len(cell.lines) >= len(tops) or cell in marked]
        # Where a text wraps between the figures, its lines may go with either.
        uneven = [cell for cell in divided if len(cell.lines) > len(tops)] if marked else []
        for line in (line for cell in uneven for line in cell.lines):
            line.doubt = "pairing"
        cells = [cell for cell in cells if all(cell is not other for other in divided)]
        for cell in cells:
            if cell.row > row:
                cell.row += extra
            elif cell.row + cell.rows > row:
                cell.rows += extra
        for cell in divided:
            for index in range(len(tops)):
                lines = [
                    line
                    for line in cell.lines
                    if max(0, bisect_right(tops, line.top + 0.5 * line.size) - 1) == index
                ]
                order = lines[0].order if lines else cell.order
                cells.append(replace(cell, lines=lines, row=row + index, order=order))
    return cells


def _with_a_mark_a_line(row: list[Cell]) -> list[Cell]:
    """The cells of marks, unless all stand at one height and so hold for the whole row."""
    marked = [c for c in row if all(is_ticked(x.text) or is_crossed(x.text) for x in c.lines)]
    lines = [line for cell in marked for line in cell.lines]
    return marked if any(abs(line.top - lines[0].top) > line.size / 2 for line in lines) else []


def _row_tops(cells: list[Cell]) -> list[float]:
    for figures in cells:
        lines = figures.lines
        wrapped = any(line.text[0] in "(~∼" or line.text[-1] in "~∼,/" for line in lines)
        if len(lines) < 2 or wrapped or not all(_FIGURE.fullmatch(line.text) for line in lines):
            continue
        level = [
            cell
            for cell in cells
            if all(any(abs(a.top - b.top) < 0.4 * a.size for b in cell.lines) for a in lines)
        ]
        if len(level) > 1 and (len(lines) > 2 or len(level) == len(cells)):
            return [line.top for line in lines]
        for cell in cells:  # not level, but as many figures as there are numbered items
            items = [line for line in cell.lines if marker_of(line.text)]
            if cell is not figures and len(items) == len(lines) > 2:
                tops = [min(a.top, b.top) for a, b in zip(items, lines, strict=True)]
                lows = [
                    max(a.top + a.size / 2, b.top + b.size / 2)
                    for a, b in zip(items, lines, strict=True)
                ]
                if all(low < top for low, top in zip(lows, tops[1:], strict=False)):
                    return tops
    return []
