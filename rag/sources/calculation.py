"""Exact arithmetic, on figures that the evidence or the user gave."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction

from rag.evidence.evidence import Evidence, Ledger
from rag.evidence.stated_figures import stated_figures
from rag.sources.computed import BadToolCall
from rag.sources.dates import PeriodUnit, period_of
from rag.text.figures.finding import Figure, Reading, figures_in, normalised

# Exact arithmetic on fractions, by a parser that knows four operations and nothing else.

_LONGEST = 200  # characters, which also bounds nesting and the size of the result
_MOST_PLACES = 10
_DEFAULT_PLACES = 4
_TOKEN = re.compile(r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?%?|\S")
_SIGNS = str.maketrans("*x/−–", "××÷--")
_PERCENTAGES = [
    re.compile(pattern)
    for pattern in (
        r"(?:^|\()(1) [+-] \(?(?:[\d.,]{1,30}(?:%| ÷)|0\.\d)",
        r"÷ [\d.,]{1,30}\)? - (1)(?![\d.,%])",
        r"÷ (100)(?![\d.,%])",
        r"÷[^÷]{1,60}× (100)$",
        r"^(100) ×[^÷]{1,60}÷",
        r"\((100) [+-] [\d.]{1,30}\) ÷ 100",
        r"\((100)% [+-] [\d.]{1,30}%",
    )
]
_FORM = "use only numbers, + - * /, brackets and %, as in 39*2 + 39*(1 - 20%)"


@dataclass(frozen=True)
class Calculation:
    """An expression worked out exactly, with the numbers that went into it."""

    working: str
    inputs: tuple[tuple[str, Fraction], ...]  # each number as written, and its value
    formal: frozenset[int]  # the places in `inputs` of a percentage's own 1 and 100
    value: Fraction

    def rounded(self, places: int | None = None) -> tuple[str, bool]:
        """The value in digits, halves away from zero, and whether those digits are exact."""
        if places is None:
            ends = (self.value * 10**_MOST_PLACES).denominator == 1
            places = _MOST_PLACES if ends else _DEFAULT_PLACES
        if not 0 <= places <= _MOST_PLACES:
            raise BadToolCall(f"round to between 0 and {_MOST_PLACES} places")
        scaled = abs(self.value) * 10**places
        digits = int(scaled + Fraction(1, 2))
        text = f"{Decimal(f'{digits}e-{places}'):,f}"
        text = text.rstrip("0").rstrip(".") if places else text
        sign = "-" if self.value < 0 < digits else ""
        return sign + text, scaled == digits


def calculate(expression: str) -> Calculation:
    """Works out an expression that a model wrote."""
    if len(expression) > _LONGEST:
        raise BadToolCall(f"an expression can have at most {_LONGEST} characters")
    if re.search("[²³¹⁰-⁹]", expression):  # NFKC would turn 10² into 102
        raise BadToolCall(_FORM)
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", expression).translate(_SIGNS))
    parser = _Parser(tokens)
    value = parser.sum()
    if parser.rest:
        raise BadToolCall(_FORM)
    working = " ".join(tokens).replace("( ", "(").replace(" )", ")")
    return Calculation(working, tuple(parser.inputs), _formal(working), value)


def _formal(working: str) -> frozenset[int]:
    """The places of each 1 and 100 that only writes a percentage, and so needs no source.

    Those in "1 - 20%" and "a ÷ b × 100" are such; those in "30 × (1 + 1)" are made up.
    """
    starts = {m.start(m.lastindex or 0) for form in _PERCENTAGES for m in form.finditer(working)}
    numbers = [token.start() for token in _TOKEN.finditer(working) if token.group()[0].isdigit()]
    return frozenset(place for place, start in enumerate(numbers) if start in starts)


class _Parser:
    """Evaluates an expression by recursive descent, so that nothing is run as code."""

    def __init__(self, tokens: list[str]) -> None:
        self.rest = tokens[::-1]
        self.inputs: list[tuple[str, Fraction]] = []

    def sum(self) -> Fraction:
        value = self._product()
        while sign := self._take("+", "-"):
            value += self._product() * (1 if sign == "+" else -1)
        return value

    def _product(self) -> Fraction:
        value = self._factor()
        while sign := self._take("×", "÷"):
            factor = self._factor()
            if sign == "÷" and not factor:
                raise BadToolCall("that divides by zero")
            value = value * factor if sign == "×" else value / factor
        return value

    def _factor(self) -> Fraction:
        if self._take("-"):
            return -self._factor()
        if self._take("("):
            value = self.sum()
            if not self._take(")"):
                raise BadToolCall("a bracket is not closed")
            return value
        if not self.rest or not "0" <= self.rest[-1][0] <= "9":
            raise BadToolCall(_FORM)
        written = self.rest.pop()
        value = Fraction(written.replace(",", "").rstrip("%")) / (100 if "%" in written else 1)
        self.inputs.append((written, value))
        return value

    def _take(self, *signs: str) -> str | None:
        return self.rest.pop() if self.rest and self.rest[-1] in signs else None


# A calculation may use only figures from the evidence it names, or from the user.

_UNITS = {"days": "day", "business_days": "business day", "months": "month"}


class Operands:
    """Finds the source of each figure in a calculation, and raises if there is none.

    `used` collects the evidence that gave a figure.
    """

    def __init__(self, ledger: Ledger, numbers: Sequence[int], said: str) -> None:
        self.used: list[Evidence] = []
        self.units: set[str | None] = set()
        self._figures: list[tuple[Figure, Evidence | None]] = []
        for number in numbers:
            if (item := ledger.get(number)) is None:
                raise BadToolCall(f"sentence {number} was never shown")
            self._figures += [(figure, item) for figure, _ in stated_figures(item)]
        self._figures += [(figure, None) for figure in figures_in(normalised(said))]

    def number(self, written: str, value: Fraction, *, optional: bool) -> None:
        """Looks for a number of an expression."""

        def states(figure: Figure) -> bool:
            if (value * 100, "percent") in figure.readings:
                return True
            values = [figure.number, *(reading for reading, _ in figure.readings)]
            return "%" not in written and value in values

        self._find(written, states, optional=optional)

    def day(self, written: str, today: date) -> date:
        """Reads a date or "today", and looks for it."""
        if written.strip().lower() == "today":
            return today
        try:
            day = date.fromisoformat(written.strip())
        except ValueError:
            raise BadToolCall(f"{written!r} is not a date; write it as 2026-03-01") from None
        readings: set[Reading] = {((day.year, day.month, day.day), "date")}
        if abs((day - today).days) <= 366:  # people leave out the year of a near date
            readings.add(((None, day.month, day.day), "date"))
        self._find(written, lambda figure: bool(figure.readings & readings), optional=day == today)
        return day

    def period(self, count: int, unit: PeriodUnit) -> None:
        """Looks for a length of time, in this very unit."""
        reading = (Fraction(abs(count)), _UNITS[unit])
        is_next_day = abs(count) == 1 and unit != "months"  # "yesterday" has no digit
        written = period_of(abs(count), unit)
        self._find(written, lambda figure: reading in figure.readings, optional=is_next_day)

    def _find(self, written: str, states: Callable[[Figure], bool], *, optional: bool) -> None:
        found = [(figure, item) for figure, item in self._figures if states(figure)]
        if not found and not optional:
            raise BadToolCall(
                f'"{written}" is not in the question or in the sentences named in `evidence`. '
                "Find it first, and give its sentence number"
            )
        for figure, item in found:
            self.units |= {unit for _, unit in figure.readings} | figure.open_units
            if item and item not in self.used:
                self.used.append(item)
