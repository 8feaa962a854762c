"""Finds the rows of a sheet that name its columns. Every function takes the rows that show."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rag.documents.read.spreadsheets.cells import SheetRow
from rag.documents.read.spreadsheets.delimited import clean_cell
from rag.documents.tables import is_value
from rag.text.markers import ends_sentence
from rag.text.strings import clean, squash, width

_TOP = 30  # rows among which a sheet's first header is looked for
_LONGEST_HEADER = 90
_AHEAD = 10  # rows that show how wide a table is
_MOST_HEADER_ROWS = 3
_UNIT = re.compile(
    r"\(?(?:[천만억]?원|백만원|[일명회개년월%$-]|개월|시간|km|kg|KRW|USD|days?|hours?)\)?"
)
_LABEL = re.compile(r"[:：]$")
_AUTHOR = re.compile(r"작성\s?(?:자|부서)?|author|prepared by", re.IGNORECASE)
_QUESTION = re.compile(r"[?？]|[나가까]요|[니습]까")


@dataclass(frozen=True)
class Header:
    """The rows that head a table, and the name that they give each column."""

    start: int  # the index of its first row
    rows: Sequence[SheetRow]
    names: dict[int, str]
    is_topmost: bool  # only titles and form fields stand above it

    @property
    def end(self) -> int:
        """The index of the first row under it."""
        return self.start + len(self.rows)


def headers_in(rows: Sequence[SheetRow]) -> Iterator[Header]:
    """The header of each table on a sheet, where a row plainly is one."""
    header, is_first = None, True
    for index, row in enumerate(rows):
        former = header.rows[0] if header else None
        if len(row.own) <= 1 or (header and index < header.end):
            continue
        if former and row.texts == former.texts:  # repeated on each printed page
            continue
        if _opens_table(rows, index, former, is_first=is_first):
            yield (header := _header_at(rows, index, is_topmost=is_first))
            is_first = False
        else:
            is_first = is_first and _is_above_table(rows, index)


def first_header(rows: Sequence[SheetRow]) -> Header:
    """The header of a sheet that ought to begin with one.

    If no row plainly is one, it is the first that is about as full as the table's rows are.
    """
    if (plain := next(headers_in(rows[: _TOP + _AHEAD]), None)) and plain.is_topmost:
        return plain
    counts = [len(row.own) for row in rows[:_TOP]]
    usual = max(Counter(counts).items(), key=lambda item: (item[0] > 1, item[1], item[0]))[0]

    def is_full(index: int) -> bool:
        count = counts[index]
        has_blank_corner = count == usual - 1 and list(rows[index].texts) == [*range(1, usual)]
        is_over_values = has_blank_corner and _heads_values(rows[: index + 2], index)
        return count >= usual or count > max(2, 0.7 * usual) or is_over_values

    return _header_at(rows, next(filter(is_full, range(len(counts)))), is_topmost=False)


def find_column(rows: Sequence[SheetRow], names: Sequence[str]) -> tuple[Header, int] | None:
    """The column that has the first of these names, and the header that names it.

    A cell of the data is never taken for a name: "문의" may well be the type of a question.
    """
    first, keys = first_header(rows), [_key(name) for name in names]
    for key in keys:
        for column, name in first.names.items():
            if _key(name) == key:
                return first, column
    for key in keys:
        for index, row in enumerate(rows[: max(_AHEAD, first.end)]):
            for column in (c for c, text in row.texts.items() if _key(text) == key):
                if _may_name(rows, index, column, first, len(names) == 1):
                    return Header(index, [row], row.texts, is_topmost=False), column
    return None


def _key(name: str) -> str:
    return squash(clean_cell(name)).lower()


def _may_name(
    rows: Sequence[SheetRow], index: int, column: int, first: Header, is_chosen: bool
) -> bool:
    """Whether a cell can name its column though `first` seemed to be the header."""
    row = rows[index]
    if index < first.start:  # a lone word above a plain header is its title
        return len(row.own) > 1 or not first.is_topmost or is_chosen
    if index < first.end:
        return True
    above, below = rows[:index], rows[index + 1 : index + _AHEAD]
    if any(other.texts.get(column) == row.texts[column] for other in below):
        return False
    if all(len(other.own) == 1 for other in (*above, row)):  # titles, or the first questions
        return not any(_QUESTION.search(other.own[0]) for other in above)
    if len(row.texts) > max(len(other.own) for other in above):
        return not any(map(is_value, row.own))
    is_apart = above[-1].number + 1 < row.number or len(above[-1].own) == 1
    is_plain = is_apart or _stands_out(rows, index) or _heads_values(rows, index)
    under = [other.texts.get(column, "") for other in below]
    heads_texts = any(_QUESTION.search(text) or ends_sentence(text) for text in under)
    return _could_head(row) and (is_plain or heads_texts or all(map(_is_title_or_field, above)))


def _is_title_or_field(row: SheetRow) -> bool:
    """Such as "출력일, 2026-01-02" or "작성자, 인사팀"."""
    label, *rest = row.own
    is_field = len(rest) == 1 and (
        is_value(rest[0]) or _LABEL.search(label) or _AUTHOR.fullmatch(label)
    )
    return bool(is_field or not rest)


def _header_at(rows: Sequence[SheetRow], start: int, *, is_topmost: bool) -> Header:
    last = _last_header_row(rows, start) if len(rows[start].texts) > 1 else start
    own = rows[start : last + 1]
    return Header(start, own, _names_of(own), is_topmost)


def _could_head(row: SheetRow) -> bool:
    return not any(
        width(text) > _LONGEST_HEADER
        or ends_sentence(text)
        or is_value(text)
        or _LABEL.search(text)
        for text in row.texts.values()
    )


def _is_narrow(rows: Sequence[SheetRow], index: int) -> bool:
    """As "작성자, 인사팀" is, above the table."""
    widest = max(len(row.texts) for row in rows[index : index + _AHEAD])
    reach = max(rows[index].texts) - min(rows[index].texts) + 2
    return reach <= 0.75 * widest or len(rows[index].texts) == 2 == reach - 1 < widest - 1


def _is_form_field(rows: Sequence[SheetRow], index: int) -> bool:
    """Whether a row stands just above a fuller one that is plainly the header."""
    row = rows[index]
    near = range(index + 1, min(index + 4, len(rows) - 1))
    at = next((at for at in near if len(rows[at].own) > len(row.own)), None)
    if at is None or row.repeated:
        return False
    fuller = rows[at]
    if min(fuller.texts) != min(row.texts) or not _could_head(fuller):
        return False
    if len(row.own) == 2 and _AUTHOR.fullmatch(row.own[0]):
        return True
    if any(len(below.cells) <= len(row.texts) for below in _data_under(rows, at)[:1]):
        return False
    is_apart = rows[at - 1].number + 1 < fuller.number
    return is_apart or _stands_out(rows, at) or _heads_values(rows, at)


def _is_above_table(rows: Sequence[SheetRow], index: int) -> bool:
    return _is_narrow(rows, index) or _is_form_field(rows, index)


def _stands_out(rows: Sequence[SheetRow], index: int) -> bool:
    return rows[index].is_marked and not all(r.is_marked for r in rows[index + 1 : index + 4])


def _data_under(rows: Sequence[SheetRow], index: int) -> list[SheetRow]:
    """The next few rows, without bands and remarks."""
    return [row for row in rows[index + 1 : index + _AHEAD] if len(row.own) > 1][:3]


def _heads_values(rows: Sequence[SheetRow], index: int) -> bool:
    """Whether one of its words stands over nothing but amounts or dates."""
    below = _data_under(rows, index)
    return bool(below) and any(
        all(is_value(r.texts.get(c, "")) for r in below) for c in rows[index].texts
    )


def _overflows(rows: Sequence[SheetRow], index: int) -> bool:
    """A CSV row with a stray separator is wider than both its neighbours, but heads nothing."""
    above, row, below = rows[index - 1 : index + 2] if index else [rows[0]] * 3
    return len(above.own) > 1 and above.width == below.width < row.width


def _opens_table(
    rows: Sequence[SheetRow], index: int, former: SheetRow | None, *, is_first: bool
) -> bool:
    row = rows[index]
    if index + 1 == len(rows) or _is_narrow(rows, index):
        return False
    below = rows[index + 1]
    stands_out = _stands_out(rows, index)
    if is_first:
        if _is_form_field(rows, index) or _overflows(rows, index):
            return False
        return _could_head(row) or (stands_out and not is_value(row.own[-1])) or _is_scale(row)
    above = rows[index - 1]
    has_title = len(above.own) == 1
    is_after_gap = index > 1 and rows[index - 2].number + 1 < above.number
    is_other = stands_out or is_after_gap or former is None or len(row.texts) > len(former.texts)
    is_apart = above.number + 1 < row.number or (has_title and is_other)
    if not (is_apart and _could_head(row)):
        return False
    heads_values = any(is_value(below.texts.get(column, "")) for column in row.texts)
    is_reshaped = former is None or len(row.texts) >= len(below.texts)
    return stands_out or (heads_values and is_reshaped and not _has_blank_marks(row))


def _is_scale(row: SheetRow) -> bool:
    """Figures head the columns if the corner is left blank or names the rows: "구분, 1년, 3년"."""
    values = row.own
    if len(values) < 3 and min(row.texts) == 0:
        return False
    has_corner = re.fullmatch(r"구\s?분|[^\\/＼]{1,20}[\\/＼].{1,20}", values[0])
    return bool(has_corner) or (min(row.texts) == 1 and all(map(is_value, values)))


def _has_blank_marks(row: SheetRow) -> bool:
    return any(
        re.fullmatch(r"[-–—]|n/a|없음|해당\s?없음|미정|무료|실비", t.lower()) for t in row.own
    )


def _last_header_row(rows: Sequence[SheetRow], first: int) -> int:
    """A header goes on in the next row where that divides its cells."""
    last = first
    while last + 2 < len(rows) and last - first + 1 < _MOST_HEADER_ROWS:
        above, row = rows[last], rows[last + 1]
        blanks = set(row.texts) - set(above.texts)
        # A CSV file keeps of a merged cell only the blanks beside and under it.
        was_merged = any(c > min(above.texts) for c in blanks) and min(row.texts) > min(above.texts)
        is_divided = above.repeated - row.repeated and _subdivides(rows, last + 1)
        if not (is_divided or _gives_units(row) or (was_merged and _could_head(row))):
            break
        last += 1
    return last


def _subdivides(rows: Sequence[SheetRow], index: int) -> bool:
    """Whether the row under a merged heading names its parts, and is not the first of the data."""
    above, row = rows[index - 1], rows[index]
    if any(cell.is_inherited for cell in row.cells.values()):
        return True
    merged = above.repeated | {column - 1 for column in above.repeated}
    single = set(above.texts) - merged
    is_full = single and all(row.texts.get(c, above.texts[c]) != above.texts[c] for c in single)
    return _could_head(row) and (not is_full or row.is_marked or _heads_values(rows, index))


def _gives_units(row: SheetRow) -> bool:
    return any(text != "-" for text in row.own) and all(map(_UNIT.fullmatch, row.own))


def _names_of(rows: Sequence[SheetRow]) -> dict[int, str]:
    parts: dict[int, list[str]] = {c: [] for c in sorted({c for row in rows for c in row.texts})}
    named = [row for row in rows if not _gives_units(row)] or rows
    for row in rows:
        at_left = ""
        for column, texts in parts.items():
            is_spanned = row is not named[-1] and not row.repeated and not _gives_units(row)
            at_left = row.texts.get(column, at_left if is_spanned else "")
            unit = at_left.strip("()-")
            texts.append(f"({unit})" if unit and _gives_units(row) else clean(at_left).strip("-"))
    return {column: " ".join(filter(None, dict.fromkeys(texts))) for column, texts in parts.items()}
