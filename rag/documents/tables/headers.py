"""Finds the rows of a table that name its columns."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from operator import ne
from statistics import median_low

from rag.documents.blocks import Cell
from rag.documents.tables.grid import (
    SAME_EDGE,
    GridRow,
    are_names,
    is_column_word,
    is_label,
    is_marked,
    is_total,
    is_value,
    look_of,
    moved,
    overlaps,
    stands_for_a_value,
    unit_of,
)
from rag.text.markers import introduces_list
from rag.text.polarity import are_opposite_labels
from rag.text.strings import shorten, squash

AHEAD = 10  # rows that show what a table holds
_MOST_ROWS = 4
_LONGEST_NAME = 200  # every row under it repeats it
_UNIT = re.compile(
    r"\(?(?:[천만억]?원|백만원|[일명회개년월%$-]|개월|시간|km|kg|KRW|USD|days?|hours?)\)?"
)
_FIELD = re.compile(
    r".{1,30}[:：]|(?:작성|출력|승인|검토|주관|[제개]정)\s?(?:자|일자?|부서)|문서\s?번호"
    r"|author|(?:prepared|approved|reviewed) by",
    re.IGNORECASE,
)
# What a column of values is called. The value beside a form's label is seldom such a word.
_NAMES_VALUES = re.compile(
    r"\D{0,12}(?:[액률율명료비]|기간|기한|일수|점수|한도|대상|방법|사유|조건|요건|서류"
    r"|\b(?:amount|fee|rate|limit|period|value|price|cost|meaning|action)s?)(?: ?\(.{1,12}\))?",
    re.IGNORECASE,
)
_BAND = re.compile(r"이상|이하|미만|초과|\b(?:under|over|up to|or more)\b", re.IGNORECASE)
_CORNER = re.compile(r"[^\\/＼]{1,20}[\\/＼].{1,20}")  # "직급＼근속"

Rows = Sequence[GridRow]


@dataclass
class Header:
    """The rows that head a table, and the names that they give its columns."""

    start: int  # the index of its first row
    end: int  # and of the first row under it
    cells: list[Cell]  # from the top, each as wide as the columns that it names
    look: Hashable = None
    is_topmost: bool = False  # only titles and form fields stand above it
    beside: Cell | None = None  # the merged label beside a table that is set inside another
    _names: dict[tuple[float, float], str] = field(default_factory=dict, init=False)

    def over(self, left: float, right: float) -> str:
        """The name of what stands between these edges, with each level of the header."""
        if (left, right) not in self._names:
            over = {c.text: c.row for c in self.cells if overlaps(c, left, right)}
            names = (" / ".join(level) for _, level in groupby(over, key=over.get))
            self._names[left, right] = shorten(" ".join(names), _LONGEST_NAME)
        return self._names[left, right]

    def moved(self, across: float) -> "Header":
        """For the rest of its table, on a page with other margins."""
        return Header(0, 0, moved(self.cells, across), self.look)


def headers_in(rows: Rows, continued: Header | None = None) -> Iterator[Header]:
    """The header of each table among these rows. They may go on from a page with its own."""
    former, end, is_first = continued, 0, continued is None
    for index, row in enumerate(rows):
        if index < end or len(row.own) < 2:
            continue
        if beside := _inset_label(rows, index, former):
            header = replace(header_at(rows, index, beside), beside=beside)
        elif _heads_again(rows, index, former) if former else _heads(rows, index, is_first):
            start = index - 1 if index > end and _heads_some(rows[index - 1], row) else index
            former = header = replace(header_at(rows, start), is_topmost=is_first)
        else:
            is_first = is_first and _is_above_table(rows, index)
            continue
        end, is_first = header.end, False
        yield header


def header_at(rows: Rows, start: int, beside: Cell | None = None) -> Header:
    """The header that begins in this row. It goes on in each row that divides its cells."""
    end = start + 1
    is_merged = any(cell.rows > 1 for cell in rows[start].own)  # then it may be all of this page
    while (
        end + 1 < len(rows) + is_merged
        and end - start < _MOST_ROWS
        and _goes_on(rows, start, end, beside)
    ):
        end += 1
    levels = [[c for c in row.own if c is not beside] for row in rows[start:end]]
    cells: list[Cell] = []
    for depth, level in enumerate(levels):
        if depth and _gives_units(level):
            cells += [replace(c, text=f"({c.text.strip('()')})") for c in level if c.text != "-"]
        else:
            lower = [c for below in levels[depth + 1 :] if not _gives_units(below) for c in below]
            cells += _widened(level, lower)
    return Header(start, end, cells, look_of(levels[0]))


def _heads_some(above: GridRow, row: GridRow) -> bool:
    """Whether a row of one cell is a heading over some of the columns, and no title."""
    cell = above.own[0]
    under = [other for other in row.own if overlaps(other, cell.left, cell.right)]
    is_next = above.is_lone and above.number + 1 == row.number
    return is_next and is_label(cell.text) and len(under) > 1 and under[0] is not row.own[0]


def _widened(level: list[Cell], lower: list[Cell]) -> Iterator[Cell]:
    """Where cells cannot be merged, a heading is followed by blanks over its other columns."""
    for cell, following in zip(level, [*level[1:], None], strict=True):
        limit = following.left + SAME_EDGE if following else float("inf")
        under = [c for c in lower if cell.left - SAME_EDGE < c.left and c.right < limit]
        is_over_one = sum(overlaps(c, cell.left, cell.right) for c in under) == 1
        yield replace(cell, right=max(c.right for c in under)) if is_over_one else cell


# Whether a row is a header.


def _heads(rows: Rows, index: int, is_first: bool) -> bool:
    """Whether it opens the first table."""
    row, below = rows[index], _data_under(rows, index)
    if not below:  # the rest may be on the next page
        return is_first and row.look is not None and are_names(row.own) and not is_field(row)
    if _is_above_table(rows, index) or _is_first_of_series(row, below):
        return False
    if stands_out(rows, index):
        is_striped = any(other.look == row.look and not are_names(other.own) for other in below)
        return are_names(row.own) or _is_scale(rows, index) or (is_first and not is_striped)
    if not are_names(row.own):
        return is_first and _is_scale(rows, index)
    if _has_column_word(row) and (is_first or heads_values(rows, index)):
        return True
    if is_first and len(row.own) > 2:
        return not any(stands_for_a_value(cell.text) for cell in row.own[1:])
    if is_first:  # or else labels at the left, each with its own kind of value
        is_named = _names_a_column(row.own[1].text)
        return is_named or _heads_one_kind(rows, index) or _goes_on(rows, index, index + 1, None)
    is_wider = len(row.own) != len(rows[index - 1].filled)
    return (is_wider or is_apart(rows, index)) and heads_values(rows, index)


def _is_first_of_series(row: GridRow, below: Rows) -> bool:
    """Whether its label is that of the rows under it but for one word: it is only emphasised."""
    words, *others = (other.own[0].text.split() for other in (row, *below))
    if len(words) < 3 or any(_names_a_column(cell.text) for cell in row.own):
        return False
    return all(len(other) == len(words) and sum(map(ne, words, other)) == 1 for other in others)


def _names_a_column(text: str) -> bool:
    is_named = is_column_word(text) or _NAMES_VALUES.fullmatch(text)
    return bool(is_named) and not stands_for_a_value(text)


def _heads_again(rows: Rows, index: int, former: Header) -> bool:
    """Whether it opens another table under the last, or repeats that one's header."""
    row = rows[index]
    first = row.own[0]
    if all(squash(cell.text) in squash(former.over(cell.left, cell.right)) for cell in row.own):
        return are_names(row.own) or row.look == former.look
    is_set_off = row.look is not None and not is_total(first.text) and stands_out(rows, index)
    has_same_corner = squash(first.text) == squash(former.cells[0].text)
    if not are_names(row.own):
        is_like_former = has_same_corner or (is_set_off and row.look == former.look)
        return (is_like_former or is_apart(rows, index)) and _is_scale(rows, index)
    if not _data_under(rows, index) or is_field(row) or len(row.own) < len(row.filled):
        return False
    if has_same_corner or (is_set_off and (row.look == former.look or is_apart(rows, index))):
        return True
    above = rows[index - 1]
    is_announced = index and above.is_lone and introduces_list(above.own[0].text)
    if is_announced or (is_apart(rows, index) and _has_other_columns(rows, index, former)):
        return True
    if is_apart(rows, index) or is_set_off or _has_column_word(row):
        return heads_values(rows, index) or sum(is_column_word(c.text) for c in row.own) > 1
    return _changes_units(rows, index)


def _has_other_columns(rows: Rows, index: int, former: Header) -> bool:
    """Whether it and the next row end where the table above does not, or reach past it."""
    end = max(cell.right for cell in former.cells)
    ends = [row.filled[-1].right for row in (rows[index], *_data_under(rows, index))]
    is_narrower = ends[0] < end and len(ends) > 2 and len(set(ends)) == 1
    return is_narrower or max(ends) == ends[0] > end


def _inset_label(rows: Rows, index: int, former: Header | None) -> Cell | None:
    """The merged label beside a row that heads a table inside the label's row."""
    row = rows[index]
    label, *rest = row.filled
    own = [cell for cell in rest if cell.row == row.number]
    if label.row + label.rows <= row.number + 1 or len(own) < 2:
        return None
    if not (are_names(own) or _is_bold_scale(own, rows[index + 1 : index + 2])):
        return None
    is_corner = former is not None and squash(label.text) == squash(former.cells[0].text)
    if is_corner or is_column_word(label.text) or not _reaches_data(rows, index, label):
        return None
    below = _data_under(rows, index)
    is_set_off = look_of(own) is not None and any(r.look != look_of(own) for r in below[:1])
    is_under_one = former and len({former.over(cell.left, cell.right) for cell in own}) < len(own)
    return label if is_set_off or (is_under_one and heads_values(rows, index)) else None


def _is_bold_scale(cells: Sequence[Cell], following: Rows) -> bool:
    """Whether figures that are set off stand over figures of another kind."""
    units, *below = (
        {unit_of(c.text) for c in own[1:]} for own in (cells, *(r.own for r in following))
    )
    is_set_off = look_of(cells) is not None and not is_total(cells[0].text)
    return is_set_off and len(cells) > 3 and any(not units & other for other in below)


def _reaches_data(rows: Rows, index: int, label: Cell) -> bool:
    """Whether a merged cell reaches down past the header that would begin in this row."""
    if label.rows == 1:
        return False
    end = header_at(rows, index).end if label.row == rows[index].number else index + 1
    return end < len(rows) and label.row + label.rows > rows[end].number


def _data_under(rows: Rows, index: int) -> list[GridRow]:
    """The next few rows, without bands and remarks. Past a blank row may be another table."""
    found: list[GridRow] = []
    for above, row in pairwise(rows[index : index + AHEAD]):
        if len(found) == 4 or (len(found) > 1 and above.number + 1 < row.number):
            break
        found += [] if row.is_lone else [row]
    return found


def stands_out(rows: Rows, index: int) -> bool:
    """Whether it is shaded or bold, and the rows under it are not so alike."""
    look = rows[index].look
    return look is not None and any(row.look != look for row in _data_under(rows, index))


def is_apart(rows: Rows, index: int) -> bool:
    """Whether a blank row stands above it, or above the lines that lead to it."""
    for at in range(index, max(0, index - _MOST_ROWS), -1):
        if rows[at - 1].number + 1 < rows[at].number:
            return True
        if not rows[at - 1].is_lone:
            break
    return False


def _columns_under(rows: Rows, index: int) -> Iterator[list[str]]:
    """For each of its words, the texts of the next few rows in that column."""
    by_left: dict[int, list[str]] = {}
    for row in _data_under(rows, index):
        if row.look is None or not are_names(row.own):
            for cell in row.own:
                by_left.setdefault(round(cell.left / SAME_EDGE), []).append(cell.text)
    for cell in rows[index].own:
        if not stands_for_a_value(cell.text):
            texts = by_left.get(round(cell.left / SAME_EDGE), [])
            yield [text for text in texts if not stands_for_a_value(text)]


def heads_values(rows: Rows, index: int) -> bool:
    """Whether one of its words stands over amounts, dates or ticks."""
    return any(map(_are_values, _columns_under(rows, index)))


def _are_values(texts: list[str]) -> bool:
    return bool(texts) and is_value(texts[0]) and sum(map(is_value, texts)) > len(texts) / 2


def _heads_one_kind(rows: Rows, index: int) -> bool:
    """Whether one of its words stands over figures that are all of one kind."""
    if any(re.search(r"\d", cell.text) for cell in rows[index].own[1:]):
        return False
    return any(
        texts
        and all(re.search(r"\d", text) or is_value(text) for text in texts)
        and len(set(map(unit_of, texts))) <= (len(texts) + 1) // 2
        for texts in _columns_under(rows, index)
    )


def _changes_units(rows: Rows, index: int) -> bool:
    """Whether a row of words stands between values of two kinds, or in place of several values."""
    above, row = rows[index - 1], rows[index]
    if not index or above.is_lone or not heads_values(rows, index):
        return False
    words = [cell.text for cell in row.own]
    if len(set(words)) < len(words) or any(map(stands_for_a_value, words)):
        return False
    before, after = (
        {(round(cell.left), unit_of(cell.text)) for cell in other.own if is_value(cell.text)}
        for other in (above, _data_under(rows, index)[0])
    )
    return bool(before) and not (before <= after or after <= before)


def _has_column_word(row: GridRow) -> bool:
    is_beside_value = len(row.own) == 2 and re.search(r"\d", row.own[1].text)
    texts = [cell.text for cell in row.own]
    return (any(map(is_column_word, texts)) and not is_beside_value) or are_opposite_labels(texts)


def _is_scale(rows: Rows, index: int) -> bool:
    """Figures head the columns if the corner is left blank or names the rows: "구분, 1년, 3년"."""
    row, below = rows[index], _data_under(rows, index)
    corner, *rest = row.own
    if is_value(corner.text):
        is_over_labels = all(other.filled[0].left < corner.left - SAME_EDGE for other in below)
        return bool(below) and is_over_labels and row.filled[0] is corner and _rise(row.own)
    is_corner = is_column_word(corner.text) or bool(_CORNER.fullmatch(corner.text))
    units = [{unit_of(cell.text) for cell in other.own[1:]} for other in (row, *below[:1])]
    is_set_off = row.look is not None or (len(rest) > 2 and not units[0] & units[-1])
    has_bands_below = any(_BAND.search(cell.text) for other in below for cell in other.own[1:])
    are_bands = bool(below) and not has_bands_below and all(_BAND.search(c.text) for c in rest)
    return len(rest) > 1 and (is_corner or are_bands or (is_set_off and _rise(rest)))


def _rise(cells: Sequence[Cell]) -> bool:
    """Whether they are small counts that rise from left to right, as years of service do."""
    found = [re.match(r"\d{1,4}(?![\d,.])(?!\s?[만천]?\s?원)", cell.text) for cell in cells]
    numbers = [int(number[0]) for number in found if number]
    return len(numbers) == len(cells) and numbers == sorted(set(numbers))


# What stands above a table: its title, and form fields such as "작성자, 인사팀".


def is_field(row: GridRow) -> bool:
    """Whether it is one or more labels, each with its value beside it."""
    cells = row.cells[row.cells.index(row.filled[0]) :]
    are_labels = [bool(_FIELD.fullmatch(cell.text)) for cell in row.own]
    takes_turns = are_labels == [True, False] * (len(are_labels) // 2)
    if _FIELD.fullmatch(cells[0].text) and (
        takes_turns or len(row.own) == 2 or not are_names(row.own)
    ):
        return True
    *labels, value = row.filled
    if len(labels) > 1 and all(c.shade is not None for c in labels) and not is_marked(value):
        return True  # a label, and one of its parts
    marks = [is_marked(cell) for cell in (cells if cells[0].shade is not None else row.filled)]
    return len(marks) > 1 and marks == [True, False] * (len(marks) // 2)


def _is_above_table(rows: Rows, index: int) -> bool:
    row, below = rows[index], _data_under(rows, index)
    if not below or (is_field(row) and not all(is_column_word(c.text) for c in row.own)):
        return True
    if _reaches_data(rows, index, row.own[0]) and not _has_column_word(row):
        return True  # a label beside several fields
    if _goes_on(rows, index, index + 1, None) or _has_column_word(row):
        return False
    left, right = row.filled[0].left - SAME_EDGE, row.filled[-1].right + SAME_EDGE
    outside = median_low(sum(not left < c.left < right for c in other.own[1:]) for other in below)
    if outside > max(1, len(row.own) / 3) and not stands_out(rows, index):
        return True
    # The first row that is fuller, or is set off where this one is not, may be the real header.
    for at in range(index + 1, min(index + 5, len(rows) - 1)):
        other = rows[at]
        if len(other.own) > 1 and (len(other.own) > len(row.own) or (other.look and not row.look)):
            is_plain = is_apart(rows, at) or stands_out(rows, at) or heads_values(rows, at)
            has_data = any(is_value(c.text) for r in rows[index + 1 : at] for c in r.own)
            is_rival = are_names(other.own) and is_plain and not stands_out(rows, index)
            return is_rival and not (has_data and _heads_one_kind(rows, index))
    return False


# A header of several rows.


def _goes_on(rows: Rows, start: int, index: int, beside: Cell | None) -> bool:
    """Whether a row names the parts of the headings above it, and is not the first of the data."""
    top, above, row = rows[start], rows[index - 1], rows[index]
    upper = [cell for cell in above.filled if cell is not beside]
    if above.number + 1 < row.number or not upper:
        return False
    if _gives_units(row.own) or _heads_some(above, row):
        return True
    is_alike = row.look is not None and row.look == look_of([c for c in top.own if c is not beside])
    is_alike = is_alike and stands_out(rows, index)
    parts = _parts_under(upper, row)
    is_shaded_apart = any(c.shade is not None for c in top.own[1:]) and row.own[-1].shade is None
    if any(cell.row < row.number and cell is not beside for cell in row.filled):
        ends_here = all(cell.row + cell.rows <= row.number + 1 for cell in upper)
        is_divided = any(len(under) > 1 for under in parts) and (ends_here or not is_shaded_apart)
        return is_alike or (is_divided and (are_names(row.own) or _rise(row.own)))
    if row.is_lone or not (is_alike or are_names(row.own)):
        return False
    if _divides_only(upper, row):
        return True
    over_values = sum(map(_are_values, _columns_under(rows, index)))
    is_divided = any(len(under) > 1 for under in parts[1:])
    return is_divided and (is_alike or over_values > is_shaded_apart)


def _parts_under(upper: list[Cell], row: GridRow) -> list[list[Cell]]:
    """The row's cells under each heading, which reaches over repeats of itself and blanks."""
    starts = [next(run).left - SAME_EDGE for _, run in groupby(upper, key=lambda cell: cell.text)]
    parts: list[list[Cell]] = [[] for _ in starts]
    at = 0
    for cell in row.own:
        while at + 1 < len(starts) and cell.left > starts[at + 1]:
            at += 1
        if cell.left > starts[0]:
            parts[at].append(cell)
    return parts


def _divides_only(upper: list[Cell], row: GridRow) -> bool:
    """Whether the row divides some headings, and under the rest is blank or says them again."""
    names = [text for text, _ in groupby(cell.text for cell in upper)]
    parts = _parts_under(upper, row)
    is_clear = [
        not under or all(cell.text == name for cell in under)
        for name, under in zip(names, parts, strict=True)
    ]
    divides = [len(under) > 1 for under, clear in zip(parts, is_clear, strict=True) if not clear]
    return is_clear[0] and bool(divides) and all(divides)


def _gives_units(cells: Sequence[Cell]) -> bool:
    texts = [cell.text for cell in cells]
    return any(text != "-" for text in texts) and all(map(_UNIT.fullmatch, texts))
