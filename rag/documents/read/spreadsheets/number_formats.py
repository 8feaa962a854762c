"""Writes a workbook's value as its cell's number format shows it.

xlfmt applies the format. Here is what it lacks or gets wrong, and what text needs beyond the look.
"""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from xlfmt import format_value

from rag.text.figures.finding import figures_in, normalised

# A file names these by number alone, and each East Asian Excel has its own. These are Korea's.
KOREAN_FORMATS = {
    **dict.fromkeys((27, 31, 36, 50, 57), 'yyyy"년" mm"월" dd"일"'),
    **dict.fromkeys((28, 29, 51, 54, 58), "mm-dd"),
    **dict.fromkeys((30, 34, 35, 52, 53, 55, 56), "yyyy-mm-dd"),
    32: 'h"시" mm"분"',
    33: 'h"시" mm"분" ss"초"',
}
LOCAL_CURRENCY_FORMATS = (5, 6, 7, 8, 42, 44)  # their sign is that of the computer that shows them

_LITERAL = r'"[^"]{0,255}"|[\\_*].|\[(?![hms]{1,2}\])[^\]]{0,40}\]'
_WORD = re.compile(rf"{_LITERAL}|(General|G/표준|AM/PM|A/P|오전/오후|a{{3,4}}|d{{3,4}})", re.I)
_NOT_A_CODE = re.compile(rf"{_LITERAL}|General|G/표준|AM/PM|A/P|E[+-]|a{{3,4}}", re.I)
_KOREAN = re.compile(r"\[\$-(?:0?412|ko)|aaa|오전/오후", re.I)
_CONDITION = re.compile(r"\[[<>=]")
_IMPROPER_FRACTION = re.compile(r"[?#0]{1,9}/(\d{1,9})")
_OTHER_CALENDAR = re.compile(r"\[\$-(?:0?[2-9a-f]|1[\da-f])[\da-f]{4}\]|\[\$-[\w-]{2,12},\d", re.I)
_SAMPLE = datetime(2031, 11, 23)
_DAY = 86400  # seconds

Moment = date | time | timedelta


class Shown(NamedTuple):
    """A cell's value as text."""

    text: str
    is_sure: bool = True  # False: its format was not understood, and this is the plain value


def as_shown(value: object, number_format: str) -> Shown:
    """A value under its cell's format: 0.15 as 15%, 30000 as 30,000원."""
    form = number_format[:255]
    try:
        if isinstance(value, Moment):
            return _moment(value, form)
        if isinstance(value, int | float) and not isinstance(value, bool):
            return _number(Decimal(f"{value:.15g}"), form)  # Excel's own precision
        is_plain = isinstance(value, str) and "@" not in form
        return Shown(str(value if is_plain else format_value(value, form)))
    except (ArithmeticError, ValueError, IndexError):
        return Shown(str(value), is_sure=False)


def has_conditions(number_format: str) -> bool:
    """Whether the format writes values of different sizes in different ways."""
    return bool(_CONDITION.search(number_format))


@lru_cache(1024)
def _codes_in(form: str) -> str:
    """The format without its literal text, its colours and its words."""
    return _NOT_A_CODE.sub("", form).lower()


@lru_cache(4096)  # a column repeats its values
def _number(number: Decimal, form: str) -> Shown:
    plain, codes = f"{number.normalize():f}", _codes_in(form)
    # An exponent is not read as a figure, and its digits say the same.
    if form in ("General", "@") or re.search(r"0E[+-]0", form, re.I):
        return Shown(plain)
    if re.search("[a-z]", codes) or (form.count('"') - form.count('\\"')) % 2:
        return Shown(plain, is_sure=False)
    if "@" in codes.partition(";")[0]:
        return as_shown(plain, form)
    if improper := _IMPROPER_FRACTION.fullmatch(form):
        return Shown(f"{number * int(improper[1]):.0f}/{improper[1]}")
    form = _WORD.sub(lambda word: "General" if word[1] == "G/표준" else word[0], form)
    shown = format_value(number, form)
    text = " ".join(shown.split())
    if abs(number) < 1:  # .5 would be read as 5
        text = re.sub(r"(?<!\w)\.(?=\d)", "0.", text)
    has_lost_sign = number < 0 and re.search("[1-9]", text) and not re.search("[-−(△▲▽▼]", text)
    if has_lost_sign and (shown.color or has_conditions(form) or not re.search(r"[^\W\d]", text)):
        return Shown(f"-{text}")  # its colour said so
    return Shown(text)


@lru_cache(4096)
def _moment(value: Moment, form: str) -> Shown:
    codes = _codes_in(form).partition(";")[0]
    if _OTHER_CALENDAR.search(form) or re.search("[beg]", codes):  # or an era's years
        return Shown(str(value).removesuffix(" 00:00:00"), is_sure=False)
    if not re.search("[ymdhs]|aaa", codes) and "aaa" not in form:
        return Shown(str(value).removesuffix(" 00:00:00"))
    if "y" in codes and "m" in codes and not _reads_as_date(form):
        form = "yyyy-mm-dd" if "d" in codes else "yyyy-mm"
        form += " hh:mm:ss" if "s" in codes else " hh:mm" if "h" in codes else ""
    # xlfmt rounds to the last unit shown, where a spreadsheet cuts off: 1:30 is in hour 1.
    has_minutes = re.search(r"h[^ydm]{0,9}m|\[m", codes)
    unit = 1 if "s" in codes else 60 if has_minutes else 3600 if "h" in codes else _DAY
    seconds = _seconds_in(value)
    whole = seconds if "s.0" in codes else round(seconds) // unit * unit
    serial = Decimal(whole) / _DAY
    if serial < 0:
        return Shown("-" + _moment(timedelta(seconds=-seconds), form).text)
    if not _KOREAN.search(form):
        return Shown(" ".join(format_value(serial, form).split()))
    text = " ".join(format_value(serial, _WORD.sub(lambda w: _korean(w, serial), form)).split())
    return Shown(text.replace("AM", "오전").replace("PM", "오후"))


def _seconds_in(value: Moment) -> float:
    """Since the start of Excel's calendar, which counts a 29 February 1900."""
    from openpyxl.utils.datetime import to_excel

    return float(to_excel(value)) * _DAY  # type: ignore[no-untyped-call]


def _korean(word: re.Match[str], serial: Decimal) -> str:
    code = (word[1] or "").lower()
    if code[:3] in ("aaa", "ddd"):
        return f'"{"토일월화수목금"[int(serial) % 7]}{"요일" if len(code) == 4 else ""}"'
    return "AM/PM" if code == "오전/오후" else word[0]


@lru_cache(256)
def _reads_as_date(form: str) -> bool:
    """Whether the format's dates are understood in text. 03/01/24 is not, so it is written out."""
    shown = format_value(_SAMPLE, _WORD.sub(lambda word: _korean(word, Decimal(0)), form))
    day = _SAMPLE.day if "d" in _codes_in(form).replace("dddd", "").replace("ddd", "") else None
    wanted = _SAMPLE.year, _SAMPLE.month, day
    figures = figures_in(normalised(shown))
    return any(value == wanted for figure in figures for value, _ in figure.readings)
