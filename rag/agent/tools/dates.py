"""The tools that give today's date, a deadline, and the days between two dates."""

from collections.abc import Callable
from datetime import date

from rag.agent.tools.formatting import shown
from rag.answers.request import Request
from rag.answers.run import Run
from rag.errors import UsageError
from rag.messages import Note, worded
from rag.sources.computed import calculation
from rag.sources.dates import Calendar, PeriodUnit, period_of
from rag.sources.operands import Operands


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
