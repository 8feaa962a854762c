"""Puts every value of a table under its own headers and labels, and says where that is in doubt."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from rag.documents.blocks import Cell, Entry, ReadingDoubt, Row, Table
from rag.documents.tables.grid import (
    SAME_EDGE,
    GridRow,
    grid_of,
    is_label,
    is_marked,
    is_sentence,
    is_total,
    is_value,
    look_of,
    moved,
    overlaps,
    unit_of,
)
from rag.documents.tables.headers import Header, headers_in, is_apart, is_field
from rag.documents.tables.neighbours import Part, parts_of
from rag.text.markers import introduces_list, marker_of, without_notes
from rag.text.strings import squash, width

_LONGEST_BAND = 160  # if it is set off
_DITTO = re.compile(r"[〃″\"”]|상 ?동|위와 (?:같음|동일)|ditto|(?:same )?as above", re.IGNORECASE)
_SLACK = 30  # points by which text may reach past the edge that other text gave its column


@dataclass
class OpenTable:
    """What a table hands on to its continuation, such as on the next page."""

    edges: list[float] = field(default_factory=list)
    header: Header | None = None
    bands: list[Cell] = field(default_factory=list)  # rows of one cell that label those under them
    above: list[Cell] = field(default_factory=list)  # the last row, with the labels that it took
    is_in_header: bool = False  # nothing stands under its header yet, whose rest may follow

    def close(self) -> None:
        self.header, self.bands, self.above, self.is_in_header = None, [], [], False

    def is_continued_by(self, table: Table) -> bool:
        """Whether that table has the same columns."""
        own, edges = self.edges, _edges(table)
        if len(own) < 3 or len(edges) < 3:
            return False
        if table.is_unruled:  # its edges are only as exact as its text is regular
            places = [(cell.row, *self.columns_of(cell)) for cell in table.cells]
            has_room = own[0] - _SLACK < edges[0] and edges[-2] < own[-1]
            return has_room and all(a[0] != b[0] or a[2] <= b[1] for a, b in pairwise(places))
        fewer, more = sorted(([edge - e[0] for edge in e] for e in (own, edges)), key=len)
        return abs(fewer[-1] - more[-1]) <= SAME_EDGE and all(
            any(abs(edge - other) <= SAME_EDGE for other in more) for edge in fewer
        )

    def columns_of(self, cell: Cell) -> tuple[float, float]:
        """The edges of the columns in which a cell's text begins and ends."""
        left, right = min(x.left for x in cell.lines), max(x.right for x in cell.lines)
        slack = min(_SLACK, (right - left) / 2)
        first, last = (
            bisect_right(self.edges, x, 1, len(self.edges) - 1)
            for x in (left + slack, right - slack)
        )
        return self.edges[first - 1], self.edges[last]


def _edges(table: Table) -> list[float]:
    return sorted({edge for cell in table.cells for edge in (cell.left, cell.right)})


def read_rows(table: Table, state: OpenTable, *, follows_break: bool = False) -> Iterator[Row]:
    """Its rows in order. `state` is that of the table which it continues, and is updated.

    After a page break a table is expected to go on. Anywhere else it may well be another.
    """
    edges = _edges(table)
    if state.edges and table.is_unruled and follows_break:
        edges = state.edges
        for cell in table.cells:
            cell.left, cell.right = state.columns_of(cell)
    elif state.edges:
        across = edges[0] - state.edges[0]
        state.header = state.header and state.header.moved(across)
        state.above = moved(state.above, across)
    state.edges = edges
    for part in parts_of(grid_of(table.cells)):
        if part.has_neighbours:
            state.close()
        headers = list(headers_in(part.rows, state.header if follows_break else None))
        if state.header and not follows_break and not (headers and headers[0].is_topmost):
            headers = list(headers_in(part.rows, state.header))
        for row in _PartReader(part, headers, state, follows_break).rows():
            row.doubt = row.doubt or table.doubt
            yield row
        if part.has_neighbours:
            state.close()


class _PartReader:
    """Walks rows that are read from top to bottom, with the headers and labels that are open."""

    def __init__(
        self, part: Part, headers: list[Header], state: OpenTable, may_be_cut: bool
    ) -> None:
        self._may_be_cut = may_be_cut
        self._rows, self._is_doubtful, self._state = part.rows, part.is_doubtful, state
        self._starts = {header.start: header for header in headers}
        self._inset: Header | None = None
        tables = {_names(header) for header in headers if not header.beside}
        is_titled = [header.start and self._rows[header.start - 1].is_lone for header in headers]
        # A title is a label only where it tells one table from another.
        self._titles_label = part.has_neighbours or len(tables) > 1 or sum(map(bool, is_titled)) > 1
        self._lacks_labels = self._is_under_table = False

    def rows(self) -> Iterator[Row]:
        index = 0
        while index < len(self._rows):
            if header := self._starts.get(index):
                self._open(header)
                # With no row under it, it may be all that there is to find, or no header at all.
                is_last = header.end == len(self._rows)
                is_header = not is_last and header.end not in self._starts
                for row in self._rows[index : header.end]:
                    yield Row(row.number, [Entry(cell) for cell in row.own], is_header)
                index, self._state.is_in_header = header.end, is_last
            else:
                yield self._row(index)
                index, self._state.is_in_header = index + 1, False

    def _open(self, header: Header) -> None:
        state, self._is_under_table = self._state, False
        if header.beside:
            self._inset = header
            return
        begun = state.header if state.is_in_header else None
        if begun and not set(_names(begun)) <= set(_names(header)):
            header = replace(header, cells=[*begun.cells, *header.cells])
        is_repeat = state.header is not None and _names(header) == _names(state.header)
        title = self._title_above(header.start)
        if title and (self._titles_label or (is_repeat and state.bands)):
            state.bands, state.above = [title], []
        elif title or not is_repeat:
            state.bands, state.above = [], []
        state.header, self._inset, self._lacks_labels = header, None, False

    def _title_above(self, index: int) -> Cell | None:
        lone = takewhile(lambda row: row.is_lone, reversed(self._rows[max(0, index - 2) : index]))
        cells = (row.own[0] for row in lone if not introduces_list(row.own[0].text))
        return next((cell for cell in cells if is_label(cell.text)), None)

    def _row(self, index: int) -> Row:
        row, state = self._rows[index], self._state
        if state.header and self._leaves_table(index):
            state.close()
        cell, following = row.own[0], self._rows[index + 1 : index + 2]
        if row.is_lone and any(cell is other.filled[0] for other in following):  # it labels those
            return Row(row.number, [Entry(cell)], is_header=is_label(cell.text))
        if row.is_lone and (self._is_set_off(index) or not self._is_in_a_later_column(cell)):
            self._pass_lone(index)
            is_outside = state.header is None or is_apart(self._rows, index) or self._is_under_table
            self._is_under_table = is_outside
            return Row(row.number, [Entry(cell)], is_outside=is_outside, doubt=_doubt_in(row.own))
        self._is_under_table = False
        return self._labelled_row(index)

    def _labelled_row(self, index: int) -> Row:
        row, state = self._rows[index], self._state
        is_sum = is_total(row.filled[0].text)
        taken = [] if is_sum or not state.header else self._labels_from_above(index)
        repeated = _repeated(row.filled, state.above)
        said = (replace(c, text=repeated[id(c)]) if id(c) in repeated else c for c in row.filled)
        state.above = [*taken, *said]
        entries = [Entry(band, own=False) for band in state.bands]
        entries += [Entry(cell, self._name(cell, row), own=False) for cell in taken]
        for cell in row.filled:
            name = self._name(cell, row)
            is_own = cell.row == row.number and not (self._inset and cell is self._inset.beside)
            if name != cell.text or is_own:
                beside = self._labels_beside(cell, index) if is_own else ""
                header = name if name != cell.text else ""
                entries.append(Entry(cell, header, is_own, beside, repeated.get(id(cell), "")))
        is_unsure = self._is_doubtful or self._lacks_labels or self._is_ambiguous(index, entries)
        doubt = _doubt_in([entry.cell for entry in entries])
        if state.header and not doubt:
            doubt = _doubt_in([c for c in state.header.cells if c.lines and c.lines[0].doubt])
        return Row(row.number, entries, doubt=doubt or ("shape" if is_unsure else None))

    def _name(self, cell: Cell, row: GridRow) -> str:
        inset, header = self._inset, self._state.header
        is_inside = inset and inset.beside and row.number < inset.beside.row + inset.beside.rows
        if inset and is_inside and (name := inset.over(cell.left, cell.right)):
            return name
        return header.over(cell.left, cell.right) if header else ""

    def _labels_beside(self, cell: Cell, index: int) -> str:
        first = self._rows[index].filled[0]
        if first.rows >= cell.rows or first.row < cell.row:
            return ""
        rows = [r for r in self._rows[index : index + cell.rows] if r.number < cell.row + cell.rows]
        return ", ".join(dict.fromkeys(row.filled[0].text for row in rows))

    def _is_in_a_later_column(self, cell: Cell) -> bool:
        """Whether a row's only cell is a value, whose labels are blank or on the page before."""
        header = self._state.header
        if header is None or cell.left < header.cells[0].right - SAME_EDGE:
            return False
        return bool(header.over(cell.left, cell.right)) and not cell.text.startswith("※")

    def _leaves_table(self, index: int) -> bool:
        """Whether a row after a blank one leads to the next table, or is a form's field."""
        row, above = self._rows[index], self._state.above
        if not is_apart(self._rows, index):
            return False
        if row.is_lone:
            text = row.own[0].text
            return (introduces_list(text) or is_sentence(text)) and not marker_of(text)
        if is_field(row) and (not is_marked(above[0]) if above else len(row.own) > 2):
            return True
        units = [{unit_of(c.text) for c in cells if is_value(c.text)} for cells in (above, row.own)]
        is_unlike = bool(units[0]) and not units[0] & units[1]
        return is_unlike and len(row.filled) < len(above)

    def _is_set_off(self, index: int) -> bool:
        """Whether a row of one cell is shaded or bold, as the cell under it is not."""
        row = self._rows[index]
        if row.look is None or is_value(row.own[0].text):
            return False
        left, right = row.own[0].left, row.own[0].right
        below = (other for other in self._rows[index + 1 : index + 2] if not other.is_lone)
        under = [cell for other in below for cell in other.filled if overlaps(cell, left, right)]
        return look_of(under) != row.look

    def _pass_lone(self, index: int) -> None:
        """A band labels the rows under it. A first cell beside blanks may be only a blank row."""
        state, row = self._state, self._rows[index]
        cell, before, is_set_off = row.own[0], self._rows[index - 1], self._is_set_off(index)
        may_label = is_label(cell.text, _LONGEST_BAND) if is_set_off else is_label(cell.text)
        if not (state.header and may_label) or cell.tables or is_total(cell.text):
            if is_apart(self._rows, index):
                state.bands = []
            return
        over = [c for c in state.header.cells if overlaps(c, cell.left, cell.right)]
        is_wide = bool(over) and max(c.left for c in over) > min(c.right for c in over) - SAME_EDGE
        following = self._rows[index + 1 : index + 2]
        is_first = not state.above and all(r.is_lone or r.filled == r.cells for r in following)
        is_like_band = any(_style(band) == _style(cell) for band in state.bands)
        if not (is_wide or is_set_off or is_first or is_like_band or cell.text[0] in "[<【〈■□○●"):
            return
        outer = list(takewhile(lambda band: _style(band) != _style(cell), state.bands))
        follows_band = bool(index and state.bands) and before.own[0] is state.bands[-1]
        if not follows_band and len(outer) == len(state.bands):
            outer = outer[:-1]
        state.bands, state.above = [*outer[-1:], cell], []

    def _labels_from_above(self, index: int) -> list[Cell]:
        """Blank cells at a row's left mean what stands over them."""
        row, state = self._rows[index], self._state
        assert state.header
        start = row.filled[0].left + SAME_EDGE
        if not state.above and state.header.cells[0].right < start:
            # A label that is set in the middle of its rows would go to the wrong ones.
            later = (other for other in self._rows[index + 1 : index + 4] if not other.is_lone)
            self._lacks_labels |= any(
                other.filled[0].right < start and not is_value(other.filled[0].text)
                for other in later
            )
        if is_apart(self._rows, index):
            return []
        over = (cell for cell in state.above if cell.right < start)
        labels = list(takewhile(lambda c: not is_value(c.text) or c is state.above[0], over))
        # A row with no label of its own may be a total, unless a page break has cut its row.
        is_cut = self._may_be_cut and index == (self._starts[0].end if 0 in self._starts else 0)
        has_label = not (row.is_lone or all(is_value(cell.text) for cell in row.filled))
        return labels if is_cut or has_label else []

    def _is_ambiguous(self, index: int, entries: Sequence[Entry]) -> bool:
        """Whether a row has several values that their headers do not tell apart."""
        values = [e for e in entries[1:] if e.own and is_value(e.text)]
        if self._state.header is None and is_field(self._rows[index]):
            return False
        kinds = Counter((entry.header, unit_of(entry.text)) for entry in values)
        if self._state.header is None and self._may_be_cut:  # its header may be on the page before
            return any(len(e.text) < 20 and re.search(r"\d", e.text) for e in entries[1:])
        if self._state.header is None:  # labels and values may take turns
            filled = self._rows[index].filled
            return any(is_value(a.text) and is_value(b.text) for a, b in pairwise(filled[1:]))
        header, row = self._state.header, self._rows[index]
        if values and any(cell.row + cell.rows > row.number for cell in header.cells if header.end):
            return True  # what was taken for a header reaches down into the rows
        end = max(cell.right for cell in header.cells) - SAME_EDGE
        return any(count > 1 for count in kinds.values()) or any(e.cell.left > end for e in values)


def _repeated(row: Sequence[Cell], above: Sequence[Cell]) -> dict[int, str]:
    """By its id, what each cell that says "ditto" stands for."""
    repeated: dict[int, str] = {}
    for before, cell in zip([None, *row], row, strict=False):
        if cell.text == "좌동" and before:
            repeated[id(cell)] = repeated.get(id(before), before.text)
        elif _DITTO.fullmatch(cell.text):
            over = [other.text for other in above if overlaps(other, cell.left, cell.right)]
            repeated |= {id(cell): over[0]} if len(over) == 1 else {}
    return {key: text for key, text in repeated.items() if width(text) <= _LONGEST_BAND}


def _names(header: Header) -> tuple[str, ...]:
    return tuple(squash(cell.text) for cell in header.cells)


def _style(band: Cell) -> tuple[object, ...]:
    """What bands of one level have in common."""
    marker = marker_of(without_notes(band.text))
    return marker and marker.kind, band.shade, bool(band.lines) and band.lines[0].bold


def _doubt_in(cells: Sequence[Cell]) -> ReadingDoubt | None:
    """A doubt that holds for the whole row. A cut holds only for its own sentence."""
    doubts = (line.doubt for cell in cells for line in cell.lines)
    return next((doubt for doubt in doubts if doubt and doubt != "cut"), None)
