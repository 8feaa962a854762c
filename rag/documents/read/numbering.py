"""Automatic lists: their numbers, which files store as a rule, and how their items nest."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from rag.documents.read.symbols import UNKNOWN, as_drawn

_ROMAN = (
    *((1000, "M"), (900, "CM"), (500, "D"), (400, "CD"), (100, "C"), (90, "XC")),
    *((50, "L"), (40, "XL"), (10, "X"), (9, "IX"), (5, "V"), (4, "IV"), (1, "I")),
)


def _characters(first: str, count: int) -> str:
    return "".join(chr(ord(first) + offset) for offset in range(count))


# Each series under its names in DOCX, HWPX and HTML.
_SERIES = {
    name: series
    for names, series in {
        "decimalEnclosedCircle decimalEnclosedCircleChinese CIRCLED_DIGIT": (
            _characters("①", 20) + _characters("㉑", 15) + _characters("㊱", 15)
        ),
        "decimalEnclosedParen": _characters("⑴", 20),
        "ganada HANGUL_SYLLABLE hangul": "가나다라마바사아자차카타파하",
        "chosung HANGUL_JAMO hangul-consonant": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
        "CIRCLED_HANGUL_SYLLABLE": _characters("㉮", 14),
        "CIRCLED_HANGUL_JAMO": _characters("㉠", 14),
        "upperLetter LATIN_CAPITAL A upper-alpha upper-latin": _characters("A", 26),
        "lowerLetter LATIN_SMALL a lower-alpha lower-latin": _characters("a", 26),
        "CIRCLED_LATIN_CAPITAL": _characters("Ⓐ", 26),
        "CIRCLED_LATIN_SMALL": _characters("ⓐ", 26),
        "koreanDigital koreanCounting HANGUL_PHONETIC": "일이삼사오육칠팔구",
        "ideographDigital IDEOGRAPH": "一二三四五六七八九",
    }.items()
    for name in names.split()
}


def numeral(number: int, style: str) -> str:
    """Digits stand in for an unknown style, and past the end of a series."""
    if style == "none":
        return ""
    if 0 < number <= len(series := _SERIES.get(style, "")):
        return series[number - 1]
    if 0 < number < 4000 and style in ("upperRoman", "ROMAN_CAPITAL", "I", "upper-roman"):
        return _roman(number)
    if 0 < number < 4000 and style in ("lowerRoman", "ROMAN_SMALL", "i", "lower-roman"):
        return _roman(number).lower()
    return f"{number:02}" if style == "decimalZero" else str(number)


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN:
        count, number = divmod(number, value)
        text += letters * count
    return text


def bullet(symbol: str, font: str = "") -> str:
    """A list's bullet as a marker. A symbol font's is only kept if it is a tick or a cross."""
    shown = as_drawn(symbol[:4], font)
    if shown != symbol[:4]:
        return shown if shown in ("✓", "✗", "☒", "☑") else "•"
    return re.sub(f"[\ue000-\uf8ff{UNKNOWN}]", "•", shown)


@dataclass(frozen=True)
class Level:
    """How one depth of an automatic list writes its numbers."""

    template: str  # "제%1조": %1 is the count of the first level
    style: str = "decimal"
    start: int = 1
    restarts_after: int | None = None  # the deepest level that restarts it; None: any above
    digits_only: bool = False
    font: str = ""


class Counts:
    """Where one list stands. Levels are numbered from 1."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}

    def restart(self, depth: int) -> None:
        self._counts.pop(depth, None)

    def next_label(self, levels: Mapping[int, Level], depth: int) -> str:
        if (level := levels.get(depth)) is None:
            return ""
        self._counts[depth] = self._counts.get(depth, level.start - 1) + 1
        for number, other in levels.items():
            if number < depth:
                self._counts.setdefault(number, other.start)
            elif number > depth and (other.restarts_after is None or depth <= other.restarts_after):
                self.restart(number)
        if level.style == "bullet":
            return bullet(level.template, level.font)

        def fill(match: re.Match[str]) -> str:
            shown = levels.get(int(match[1]), level)
            count = self._counts.get(int(match[1]), shown.start)
            return numeral(count, "decimal" if level.digits_only else shown.style)

        return re.sub(r"%(10|\d)", fill, level.template[:100])


_LEAST_INDENT = 5  # points by which a paragraph must begin further right to look indented


@dataclass(frozen=True)
class ListItem:
    """Where an item of a list stands."""

    label: str
    series: object  # what tells its list from another
    level: int
    indent: float  # of its label, in points

    def contains(self, other: "ListItem") -> bool:
        """Authors nest items by level, and also by indenting a list of their own."""
        is_counted = any(character.isalnum() for character in self.label.strip("o"))
        if self.series == other.series and (is_counted or self.level != other.level):
            return self.level < other.level
        if abs(self.indent - other.indent) >= _LEAST_INDENT:
            return self.indent < other.indent
        return self.level < other.level


class Nesting:
    """The items that are open in a body or a cell, which give each paragraph its depth."""

    def __init__(self) -> None:
        self._open: list[ListItem] = []

    def enter(self, item: ListItem) -> int:
        while self._open and not self._open[-1].contains(item):
            self._open.pop()
        self._open.append(item)
        return len(self._open)

    def go_on(self, indent: float) -> int:
        """A paragraph with no label belongs to the item under whose text it is indented."""
        while self._open and indent < self._open[-1].indent + _LEAST_INDENT:
            self._open.pop()
        return len(self._open)

    def close(self) -> None:
        self._open.clear()
