"""What a data table's column holds: numbers with their scale and unit, dates, or text."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from rag.documents.read.spreadsheets.cells import SheetCell
from rag.documents.read.spreadsheets.delimited import clean_cell
from rag.documents.read.spreadsheets.number_formats import as_shown, has_conditions
from rag.documents.tables.grid import UNIT_CAPTION
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.figures.numerals import IN_DIGITS, SCALES, value_of
from rag.text.figures.units import CURRENCIES, CURRENCY_SIGNS, implied_units
from rag.text.strings import nfkc, squash

# The scale that a header or a caption gives to the bare numbers under it: "(단위: 천원)".

_KOREAN = r"(?P<scale>[십백천]?[만억조]|[백천]) ?(?P<unit>원|달러|명|건|개)(?![가-힣])"
_CURRENCY = r"[$€£₩]|USD|EUR|GBP|KRW"
_ENGLISH = (
    rf"(?:in )?(?P<before>{_CURRENCY})? ?(?:in )?(?P<words>(?:{'|'.join(SCALES)})s?|['’]?000s?)"
    rf"(?: (?:of )?(?P<after>{_CURRENCY}|won|dollars))?"
)
_SCALE = re.compile(rf"(?<![^\W_])(?<![,.])(?:{_KOREAN}|{_ENGLISH}(?![^\W_]))", re.IGNORECASE)
_BRACKETS = re.compile(r"[(\[](?:단 ?위 ?:? ?|units? ?: ?)?([^()\[\]]{1,40})[)\]]", re.IGNORECASE)
_OWN_UNIT = re.compile(
    r"[(\[](?:단위 ?:? ?)?(?:[원명개건일년회%$]|개월|시간|달러|[A-Za-z]{1,3})[)\]]"
)
_MONEY = re.compile(
    r"[금액료비가]$|이익|손익|수익|예산|실적|연봉|월급|budget|profit", re.IGNORECASE
)
_NO_AMOUNT = re.compile(
    r"(?:[수량율률]|번호|순번|연번|순위|[연년]도|인원|등급|호봉|재고|평가|[년월대]비|휴가|기간)$"
    r"|^[년월일]$|(?<![a-z])(?:no|id|year|month|qty|quantity|count|rank|stock)(?![a-z])",
    re.IGNORECASE,
)


class Scale(NamedTuple):
    """What a bare number is a multiple of: 천원 is 1,000 of 원."""

    factor: int
    unit: str


class Caption(NamedTuple):
    """A line about a whole table that gives a scale."""

    text: str
    scale: Scale | None  # None: it gives several, and does not say where each holds
    is_sole_unit: bool  # unlike "(단위: 명, 천원)"


def scale_in_name(name: str) -> tuple[str, Scale | None]:
    """A header's scale, and the name that fits once it is applied: "금액(천원)" is "금액(원)"."""
    plain = nfkc(name)
    for brackets in _BRACKETS.finditer(plain):
        if found := _SCALE.fullmatch(brackets[1].strip()):
            scale = _scale_of(found)
            unit = f"({scale.unit})" if scale.unit else ""
            return f"{plain[: brackets.start()]}{unit}{plain[brackets.end() :]}".strip(), scale
    found = _SCALE.search(plain)
    if found and found["scale"] and found.start() and found.end() == len(plain):  # 매출_백만원
        return plain[: found.start()] + found["unit"], _scale_of(found)
    return name, None


def caption_in(texts: Iterable[str]) -> Caption | None:
    """The first of these titles and remarks that gives a scale."""
    for text in map(nfkc, texts):
        stated = UNIT_CAPTION.search(text) or _BRACKETS.search(text)
        if stated is None:
            continue
        words = text[stated.start() :] if stated[0][0] == "단" else stated[0]
        is_stated = stated.re is UNIT_CAPTION or _SCALE.fullmatch(stated[1])
        if is_stated and (scales := set(map(_scale_of, _SCALE.finditer(words)))):
            scale = scales.pop() if len(scales) == 1 else None
            return Caption(words, scale, is_sole_unit=not re.search("[,/]", words))
    return None


def may_be_scaled(name: str) -> bool:
    """False for a column that names a unit of its own, or holds no amounts."""
    return not (_OWN_UNIT.search(name) or _NO_AMOUNT.search(name))


def covered_by(caption: Caption, names: Sequence[str]) -> list[str]:
    """Of columns that may be scaled, those of money; or all, if the caption can mean no other."""
    if caption.scale is None:
        return []
    is_count = caption.scale.unit in ("명", "건", "개")
    money = [name for name in names if _is_money(name)]
    if money and not is_count:
        return money
    return [name for name in names if name not in money] if caption.is_sole_unit else []


def _is_money(name: str) -> bool:
    implied = {unit.name for unit in implied_units(name.lower().replace("_", " "))}
    return bool(_MONEY.search(name) or implied & CURRENCIES)


def _scale_of(found: re.Match[str]) -> Scale:
    if found["scale"]:
        return Scale(int(value_of(f"1{found['scale']}")), found["unit"])
    sign = (found["before"] or found["after"] or "").lower()
    unit = CURRENCY_SIGNS.get(sign) or {"won": "KRW", "dollars": "USD"}.get(sign, "")
    factor = SCALES.get(found["words"].lower().removesuffix("s"), 1000)
    return Scale(factor, "원" if unit == "KRW" else unit)


# What a column's text means: numbers, dates or text. A form with two meanings is refused.

Value = str | Decimal | date | None

_BLANKS = {"", "-", "–", "—", "n/a", "#n/a", "na", "null", "none", "nan", "없음", "\\n"}
_SIGNS = {"₩": "원", "\\": "원", "KRW": "원", "$": "USD", "€": "EUR", "£": "GBP"}
_NUMBER = re.compile(
    r"(?P<minus>[-−△▲(])?\+?(?P<sign>[₩\\$€£]|KRW|USD|EUR)? ?(?P<minus2>[-−])?"
    r"(?P<digits>\d(?:[\d,.' ’]*\d)?|\.\d+) ?"
    rf"(?P<scale>[십백천만억조][십백천만억조\d,. ]{{0,30}}?|{'|'.join(SCALES)})? ?"
    r"(?P<unit>원|%|개|건|명|점|일|달러|kg|[₩€$£]|KRW|USD|EUR)?(?P<close>[)-])?"
)
_RAISED = re.compile("[²³¹⁰-⁹]")  # NFKC would turn a note's mark into a digit
_SAMPLE = 10**12  # shown under any number format without rounding
# A longer row of digits is no quantity, and stays text.
_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:[,' ’]\d{3}){1,12}|0|[1-9]\d{0,14})(?:\.\d+)?|\.\d+")
_COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:[.' ’]\d{3}){1,12}|0|[1-9]\d{0,14})(?:,\d+)?")
_CLOCK = (
    r"(?: ?\(\w+\))?(?:[ T](?P<half>오전|오후)? ?(?P<h>\d\d?):(?P<min>\d\d)"
    r"(?::(?P<s>\d\d)(?:\.\d+)?)? ?(?P<half2>[AP]M)?)?"
)
_YEAR_FIRST = re.compile(
    r"(?P<y>\d{4}) ?[-./년] ?(?P<m>\d\d?) ?[-./월] ?(?P<d>\d\d?)[.일]?" + _CLOCK
)
_MONTH_FIRST = re.compile(r"(?P<m>\d\d?)[-./](?P<d>\d\d?)[-./](?P<y>\d{4})" + _CLOCK)
_DAY_FIRST = re.compile(r"(?P<d>\d\d?)[-./](?P<m>\d\d?)[-./](?P<y>\d{4})" + _CLOCK)
_COMPACT = re.compile(r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)" + _CLOCK)
_NAMES_A_DATE = re.compile(
    r"(?<![a-z])date|date$|_at$|(?<![메파타요])일$|일자|일시|날짜", re.IGNORECASE
)
_MONTH_NAMES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_EXCEL_EPOCH = date(1899, 12, 30)
_NAMES_A_CODE = re.compile(r"(?:^|[_ ])(?:id|code|zip|phone)$|번호$|코드$", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A data table's column, all of whose values are of one kind."""

    name: str
    kind: Literal["text", "number", "date"]
    values: Sequence[Value]
    unit: str = ""  # what every number was written with: 원, %
    doubt: Note | None = None  # why a column that looks like numbers or dates stayed text


def read_column(
    name: str, cells: Sequence[SheetCell], rows: Sequence[int], scale: Scale | None = None
) -> Column:
    """A column's values. Amounts are given in full, so 5,000천원 is 5,000,000 of 원.

    `scale` holds for the numbers that have no unit of their own.
    """
    full = [_in_full(cell, is_scaled=scale is not None) for cell in cells]
    plain = [cell if _RAISED.search(cell) else nfkc(cell) for cell in full]
    # If the column stays text, an amount with a unit is left as the sheet shows it.
    text = [
        (cell.text if isinstance(cell.value, int | float) and not own[-1:].isdigit() else own)
        or None
        for cell, own in zip(cells, full, strict=True)
    ]
    filled = {cell: row for cell, row in zip(plain, rows, strict=True) if not is_blank(cell)}
    if not filled or _NAMES_A_CODE.search(name):
        return Column(name, "text", text)

    def only_reading(readers: Sequence[Callable[[str], Value]], code: str) -> list[Value] | None:
        readings = [{cell: read(cell) for cell in filled} for read in readers]
        whole = [reading for reading in readings if None not in reading.values()]
        for cell, row in filled.items():
            if any(reading[cell] != whole[0][cell] for reading in whole):
                raise DocumentError(Note(code, row=row, column=name, cell=cell))
        return [whole[0].get(cell) for cell in plain] if whole else None

    if _NAMES_A_DATE.search(name) and all(re.fullmatch(r"[2-5]\d{4}", cell) for cell in filled):
        days = [_EXCEL_EPOCH + timedelta(int(c)) if c in filled else None for c in plain]
        return Column(name, "date", days)  # saved from Excel without their date format
    forms = [_YEAR_FIRST, _COMPACT] if _NAMES_A_DATE.search(name) else [_YEAR_FIRST]
    if dates := only_reading(
        [_date_reader([*forms, order]) for order in (_MONTH_FIRST, _DAY_FIRST)],
        "sources.ambiguous_date",
    ):
        return Column(name, "date", dates)
    # 159,000 is read as Korean and English write it. 159.000 could be either, if no cell tells.
    point, comma = _number_reader(_POINT, ".", scale), _number_reader(_COMMA, ",", scale)
    typed = {text for text, cell in zip(plain, cells, strict=True) if cell.value is not None}
    dotted = any(re.search(r"\.\d{3}", cell) for cell in filled.keys() - typed)
    is_clear = not dotted and None not in map(point, filled)
    readers = [point] if is_clear else [point, lambda c: point(c) if c in typed else comma(c)]
    units = {_unit_of(cell) or (scale.unit if scale else "") for cell in filled} - {""}
    doubt = None if scale else _missing_scale(filled)
    if (
        len(units) <= 1
        and not doubt
        and (numbers := only_reading(readers, "sources.ambiguous_number"))
    ):
        return Column(name, "number", numbers, "".join(units))
    return Column(name, "text", text, doubt=doubt or _doubt(name, filled, units))


def _in_full(cell: SheetCell, *, is_scaled: bool) -> str:
    """A cell's text, with the digits that its format rounds away and the unit that it adds."""
    value = cell.value
    if value is None or not cell.text or isinstance(value, bool):
        return clean_cell(cell.text)
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value.replace(microsecond=0))
    if not isinstance(value, int | float) or abs(value) > sys.float_info.max:
        return str(value)
    if re.match(r"0\d|\d+-\d", cell.text):  # a postcode, a phone number
        return cell.text
    number = Decimal(f"{value:.15g}")  # Excel's own precision
    factor, unit = _format_scale(cell.number_format)
    if unit is None and not is_scaled:  # "#,##0," shows thousands, but nothing says so
        return f"{number:f}"
    return f"{(number * factor).normalize():f}{unit or ''}"


@lru_cache(256)
def _format_scale(number_format: str) -> tuple[Decimal, str | None]:
    """What a format makes of a number, and in which unit, if it says any. Showing one tells.

    Under #,##0"천원" a 5 is 5,000원, but under #,##0,"천원" it is 5원.
    """
    if has_conditions(number_format):  # no one sample stands for all its values
        return Decimal(1), None
    shown = nfkc(as_shown(_SAMPLE, number_format).text).strip()
    amount = _number_reader(_POINT, ".", None)(re.sub(r"(?<=\d),(?=\d)", "", shown))
    if isinstance(amount, Decimal):
        return amount / _SAMPLE, None if re.fullmatch(r"[\d,.]+", shown) else _unit_of(shown)
    return (Decimal(100), "%") if "%" in shown else (Decimal(1), None)


def is_blank(cell: str) -> bool:
    """Whether a cell holds one of the marks that people use for no value."""
    return cell.lower() in _BLANKS


def is_figure(cell: str) -> bool:
    """Whether a cell is written as a number or a date."""
    return bool(_NUMBER.fullmatch(cell) or _YEAR_FIRST.fullmatch(cell))


def written(value: object, unit: str = "") -> str:
    """A value as it is shown and cited: 159,000원."""
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return "" if value is None else str(value)
    number = Decimal(
        f"{value:.12g}" if isinstance(value, float) and abs(value) < 1e9 else str(value)
    )
    grouped = unit or not number.is_finite() or abs(number) >= 10_000  # 2026 may be a year
    text = format(number, ",f" if grouped else "f")
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return f"{text} {unit}" if unit.isascii() and unit.isalpha() else text + unit


def _missing_scale(filled: dict[str, int]) -> Note | None:
    """Among amounts in 천원, a bare 3,000 may as well be 3,000천원 as 3,000원."""
    scaled = next((cell for cell in filled if re.search(r"\d ?(?:천|백만) ?원$", cell)), None)
    bare = (cell for cell in filled if re.fullmatch(r"-?[1-9][\d,.]*", cell))
    if scaled and (cell := next(bare, None)) and all(map(is_figure, filled)):
        return Note("sources.missing_scale", row=filled[cell], cell=cell, other=scaled)
    return None


def _doubt(name: str, filled: dict[str, int], units: set[str]) -> Note | None:
    odd = [cell for cell in filled if not is_figure(cell)]
    if not odd and len(units) > 1:
        return Note("sources.mixed_units", units=sorted(units))
    if _NAMES_A_DATE.search(name) and all(re.search(r"\d", cell) for cell in filled):
        read = _date_reader([_YEAR_FIRST])
        cell = next(cell for cell in filled if read(cell) is None)
        return Note("sources.not_a_date", row=filled[cell], cell=cell)
    if 0 < 2 * len(odd) < len(filled):
        return Note("sources.stray_word", row=filled[odd[0]], cell=odd[0])
    return None


def _unit_of(cell: str) -> str:
    found = _NUMBER.fullmatch(cell)
    unit = found["unit"] or found["sign"] or "" if found else ""
    return _SIGNS.get(unit, unit)


def _number_reader(
    form: re.Pattern[str], point: str, scale: Scale | None
) -> Callable[[str], Value]:
    factor = scale.factor if scale else 1

    def read(cell: str) -> Value:
        if point == "." and re.fullmatch(r"-?\d(?:\.\d+[eE][-+]?|[eE][-+])(?:0?\d|1[0-4])", cell):
            return Decimal(cell) * factor
        found = _NUMBER.fullmatch(cell)
        if not found or not form.fullmatch(found["digits"]):  # 007 and 010-1234 stay text
            return None
        if (found["minus"] == "(") != (found["close"] == ")"):
            return None
        digits = re.sub(rf"[^\d{point}]", "", found["digits"]).replace(",", ".")
        number = Decimal(digits)
        if found["scale"]:
            numeral = f"{number:f}{squash(found['scale'])}"
            whole = re.match(IN_DIGITS, numeral + (found["unit"] or ""))
            if not whole or whole[0] != numeral:  # 3조 is a team or an article
                return None
            amount = value_of(numeral)
            number = Decimal(amount.numerator) / amount.denominator
        elif factor > 1 and not found["unit"]:
            number = Decimal(f"{(number * factor).normalize():f}")
        return -number if found["minus"] or found["minus2"] or found["close"] else number

    return read


def _with_month_name(cell: str) -> date | None:
    if len(cell) < 20 and re.search("[A-Za-z]{3}", cell):
        for form in _MONTH_NAMES:
            with suppress(ValueError):
                return datetime.strptime(re.sub("[-,. ]+", " ", cell), form).date()
    return None


def _date_reader(forms: Sequence[re.Pattern[str]]) -> Callable[[str], Value]:
    def read(cell: str) -> Value:
        found = next(filter(None, (form.fullmatch(cell) for form in forms)), None)
        if not found:
            return _with_month_name(cell)
        hour, minute, second = (int(found[part] or 0) for part in ("h", "min", "s"))
        if half := found["half"] or found["half2"]:
            hour = hour % 12 + (12 if half in ("오후", "PM") else 0)
        try:
            day = date(int(found["y"]), int(found["m"]), int(found["d"]))
            clock = time(hour, minute, second)
        except ValueError:
            return None
        return day if clock == time() else datetime.combine(day, clock)

    return read
