"""A calculation may use only figures from the evidence it names, or from the user."""

from collections.abc import Callable, Sequence
from datetime import date
from fractions import Fraction

from rag.evidence.evidence import Evidence
from rag.evidence.ledger import Ledger
from rag.sources.computed import BadToolCall
from rag.sources.dates import PeriodUnit, period_of
from rag.text.figures.finding import Figure, Reading, figures_in, normalised
from rag.verify.stated_figures import stated_figures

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
