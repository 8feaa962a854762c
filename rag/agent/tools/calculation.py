"""The tools that work out sums, deadlines and the days between two dates."""

from collections.abc import Callable
from datetime import date

from rag.agent.tools.formatting import shown
from rag.answers.answering import Request, Run
from rag.errors import UsageError
from rag.messages import Note, worded
from rag.sources import calculation as arithmetic
from rag.sources.calculation import Operands
from rag.sources.computed import BadToolCall, calculation
from rag.sources.dates import Calendar, PeriodUnit, period_of
from rag.text.figures.finding import normalised
from rag.text.figures.units import CURRENCY_SIGNS, unit_at

# The tool that does arithmetic on figures from the evidence or the question.


def calculate_tool(request: Request, run: Run) -> Callable[..., str]:
    def calculate(
        expression: str, evidence: list[int], unit: str = "", places: int | None = None
    ) -> str:
        """Do exact arithmetic on figures from the question or from numbered sentences.

        Args:
            expression: Numbers with + - * / ( ) and %, as in 39*2 + 39*(1 - 20%).
            evidence: The numbers of the sentences that its figures come from.
            unit: Optional. The result's unit: one that an input has, such as 원, or %.
            places: Optional. Round to this many decimal places.
        """
        try:
            worked = arithmetic.calculate(expression)
            operands = Operands(run.ledger, evidence, request.said)
            for place, (written, value) in enumerate(worked.inputs):
                operands.number(written, value, optional=place in worked.formal)
            if len(worked.inputs) < 2 or not operands.units:
                raise BadToolCall("there is nothing to work out from the evidence or the question")
            result, exact = worked.rounded(places)
            result += _checked_unit(unit, operands)
        except UsageError as error:
            return f"Not calculated: {error}."
        working = f"{worked.working} {'=' if exact else '≈'} {result}"
        return shown(run.ledger, [calculation(working, operands.used, topic=request.question)])

    return calculate


def _checked_unit(unit: str, operands: Operands) -> str:
    """Otherwise "30 × 1" could turn 30 days into 30 business days."""
    unit = normalised(unit)
    unit = CURRENCY_SIGNS.get(unit, unit)
    found = unit_at(unit.lower(), 0)
    if unit and not (
        found and found[1] == len(unit) and found[0].name in {*operands.units, "percent"}
    ):
        raise BadToolCall(f'no input is in "{unit}"; give the unit of an input, or none')
    return f" {unit}" if unit[:1].isascii() and unit[:1].isalpha() else unit


# The tools that give today's date, a deadline, and the days between two dates.


def date_tools(request: Request, run: Run, calendar: Calendar) -> list[Callable[..., str]]:
    language, now = request.language, calendar.today()

    def named(day: date) -> str:
        return Note("sources.which_is_today", day=day).text(language) if day == now else str(day)

    def with_holidays(working: str, start: date, end: date) -> str:
        days = calendar.holidays_between(start, end)
        return Note("sources.holidays_skipped", working=working, days=days) if days else working

    def result(working: str, operands: Operands) -> str:
        text = str(worded(working, language))
        return shown(run.ledger, [calculation(text, operands.used, topic=request.question)])

    def today() -> str:
        """Today's date, as a sentence that can be cited."""
        text = Note("sources.today_is", day=now, weekday=Note(f"sources.weekday_{now.weekday()}"))
        return result(text, Operands(run.ledger, [], request.said))

    def deadline(start: str, count: int, unit: PeriodUnit, evidence: list[int]) -> str:
        """The date that a period ends on. The start day is not counted.

        Args:
            start: A date such as 2026-03-01, or "today".
            count: The length of the period. Negative counts backwards.
            unit: As the evidence has it. business_days skips weekends and public holidays.
            evidence: The numbers of the sentences that the date and the period come from.
        """
        try:
            operands = Operands(run.ledger, evidence, request.said)
            first = operands.day(start, now)
            operands.period(count, unit)
            last = calendar.add(first, count, unit)
        except UsageError as error:
            return f"Not calculated: {error}."
        length = f"{'-' if count < 0 else '+'} {period_of(abs(count), unit).text(language)}"
        working = f"{named(first)} {length} = {named(last)}"
        if unit == "business_days":
            working = with_holidays(working, first, last)
        return result(working, operands)

    def days_between(start: str, end: str, evidence: list[int], business_days: bool = False) -> str:
        """The number of days from one date to another. The start day is not counted.

        Args:
            start: The earlier date, such as 2026-03-01, or "today".
            end: The later date, or "today".
            evidence: The numbers of the sentences that the dates come from.
            business_days: Optional. Leave out weekends and public holidays.
        """
        try:
            operands = Operands(run.ledger, evidence, request.said)
            first, last = sorted([operands.day(start, now), operands.day(end, now)])
            if business_days:
                count = calendar.business_days(first, last)
                length = with_holidays(period_of(count, "business_days"), first, last)
            else:
                length = period_of((last - first).days, "days")
        except UsageError as error:
            return f"Not calculated: {error}."
        return result(f"{named(first)} → {named(last)} = {worded(length, language)}", operands)

    return [today, deadline, days_between]
