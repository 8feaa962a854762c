"""A table's cells row by row, and what a cell's text and look say of its part in the table."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from rag.documents.blocks import Cell
from rag.text.markers import ends_sentence, marker_of, without_notes
from rag.text.strings import squash, width

COLUMN_WIDTH = 100  # of every column, where a format has no geometry
SAME_EDGE = 4  # points

UNIT_CAPTION = re.compile(
    r"[(\[<（]\s*(?:금액\s*)?단\s*위\s*[:：]?[^)\]>）]{1,40}[)\]>）]|단\s*위\s*[:：]\s*\S+(?:,\s+\S+)*"
    r"|\((?:units?\s*:|(?:\w+ |\$ ?)?in (?:thousands|millions|billions))[^)]{0,60}\)",
    re.IGNORECASE,
)
_VALUE = re.compile(
    r"[-+(△▲$₩£€]{0,3}\s?(?:[A-Z]{3} )?\d[\d,.:/]{0,30}\s?"
    r"(?:[%)]|(?:[천만억]{1,2} ?)?[가-힣]{1,3}|[A-Za-z]{1,7})?"
)
_YEAR_OR_RANK = re.compile(
    r"(?:19|20)\d\d\s*(?:학?년도?)?|\d{1,2}\s*(?:인|급|등급|순위|학년|학기|차|종|분기|st|nd|rd|th)"
)
_DATE = re.compile(r"\d{4}\s?[.년-]\s?\d\d?\s?[.월-]\s?\d|\d\d?월 ?\d\d?일")
_MARK = re.compile(r"[○◯〇●◎✓✔✅√△▲×✗✘✕❌☐☑☒OXoxVv]")
# What stands in a column of amounts for an amount.
_NO_AMOUNT = re.compile(
    r"[-–—]|n/a|none|nil|free|yes|no|tbd|actual(?:costs?)?|unlimited|(?:해당|제한)?없음|미정|무료|면제|불가|가능"
    r"|실비(?:정산|지급)?|미지급|전액|(?:별도)?협의|무제한|영구|상동|〃"
)
# Words that name a column in any table, and so say nothing of any one row.
_COLUMN_WORD = re.compile(
    r"구분|항목|종류|종별|분류|유형|[연순]번|번호|비고|(?:세부|주요|상세|지원|지급)?(?:내용|내역|기준)|설명|정의|용어"
    r"|질문|답변|no\.?|#|items?|types?|category|descriptions?|details?|notes?|remarks?|terms?"
    r"|definitions?|questions?|answers?"
)
_TOTAL = re.compile(r"[소누]?계|.{0,20}(?:[합총]계|total)")
_LONGEST_HEADER = 90
_LONGEST_LABEL = 60


@dataclass
class GridRow:
    """A row that shows any text."""

    number: int
    cells: list[Cell]  # all that cover it, blank ones too, from the left

    @cached_property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.text or cell.tables]

    @cached_property
    def own(self) -> list[Cell]:
        """The filled cells that begin in it."""
        return [cell for cell in self.filled if cell.row == self.number]

    @cached_property
    def look(self) -> Hashable:
        return look_of(self.own)

    @property
    def is_lone(self) -> bool:
        """Whether it is one cell: a title, a band, a remark, or a row with nothing to say."""
        return len(self.filled) == 1


def grid_of(cells: Iterable[Cell]) -> list[GridRow]:
    """The rows in which any filled cell begins."""
    covering: defaultdict[int, list[Cell]] = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: cell.left):
        for number in range(cell.row, cell.row + cell.rows):
            covering[number].append(cell)
    rows = (GridRow(number, covering[number]) for number in sorted(covering))
    return [row for row in rows if row.own]


def look_of(cells: Sequence[Cell]) -> Hashable:
    """How these cells are set off, if each is shaded or bold. Otherwise None."""
    if not cells or not all(map(is_marked, cells)):
        return None
    return cells[-1].shade, _is_bold(cells[-1])


def is_marked(cell: Cell) -> bool:
    return cell.shade is not None or _is_bold(cell)


def _is_bold(cell: Cell) -> bool:
    return bool(cell.lines) and cell.lines[0].bold


def overlaps(cell: Cell, left: float, right: float) -> bool:
    """Whether the narrower of the two stands mostly in the other's column."""
    shared = min(cell.right, right) - max(cell.left, left)
    return shared > 0.5 * min(cell.right - cell.left, right - left)


def moved(cells: Sequence[Cell], across: float) -> list[Cell]:
    return [replace(cell, left=cell.left + across, right=cell.right + across) for cell in cells]


@lru_cache(maxsize=4096)  # each cell of a row is asked about several times
def is_value(text: str) -> bool:
    """Whether a cell holds an amount, a date or a tick, which a header would not."""
    if _DATE.match(text) or _MARK.fullmatch(text):
        return True
    return bool(_VALUE.fullmatch(text)) and not _YEAR_OR_RANK.fullmatch(text)


def unit_of(value: str) -> str:
    """What is left of a value without its number: the same for 3일 and 15일."""
    return "mark" if _MARK.fullmatch(value) else re.sub(r"[\d\s,.천만억]|s$", "", value)


def stands_for_a_value(text: str) -> bool:
    """As 실비 and "none" do."""
    return bool(_NO_AMOUNT.fullmatch(_key(text)))


def is_column_word(text: str) -> bool:
    return bool(_COLUMN_WORD.fullmatch(_key(text)))


def is_total(text: str) -> bool:
    return bool(_TOTAL.fullmatch(_key(text)))


def _key(text: str) -> str:
    return squash(text[:_LONGEST_HEADER]).lower()


def is_sentence(text: str) -> bool:
    """Whether a cell states something. "No." and "Receipt needed?" only end as if they did."""
    if not ends_sentence(text):
        return False
    return len(text.split()) > 3 or bool(re.search("[다요까][.?!]?$", without_notes(text)))


def are_names(cells: Sequence[Cell]) -> bool:
    """Whether these cells could name columns. A question may, unless it is its row's subject."""
    return not any(
        width(cell.text) > _LONGEST_HEADER
        or cell.tables
        or (cell.text.endswith((":", "：")) and (cell is not cells[0] or len(cells) < 3))
        or is_value(cell.text)
        or (is_sentence(cell.text) and (cell is cells[0] or not cell.text.endswith("?")))
        for cell in cells
    )


def is_label(text: str, longest: int = _LONGEST_LABEL) -> bool:
    """Whether a text can say whose the rows under it are, as "국외" does and a remark does not."""
    marker = marker_of(text)
    return (
        width(without_notes(text)) <= longest
        and not (is_sentence(text) or is_value(text) or UNIT_CAPTION.fullmatch(text))
        and not (marker and marker.kind == "remark")
    )
