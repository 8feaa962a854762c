"""Insights as text for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from math import ceil

from rag.insights.report import CitedClause, DayCounts, Gap, Insights, OutcomeCounts
from rag.store.question_log import LoggedQuote
from rag.text.strings import shorten

_MOST_BARS, _LONGEST_BAR = 15, 30
_MOST_LISTED, _MOST_QUESTIONS = 10, 4
_LONGEST_LINE = 100


def as_text_report(insights: Insights, days_kept: int) -> str:
    """The first of each list; the JSON has more."""
    kept = f"The log keeps them for {_counted(days_kept, 'day')}."
    period = "today" if insights.days == 1 else f"in the last {insights.days} days"
    lines = [f"{_counted(insights.total, 'question')} {period}. {kept}"]
    if not insights.total:
        return lines[0]
    outcomes = asdict(insights.outcomes).items()
    lines.append(", ".join(f"{name} {n:,} ({n / insights.total:.0%})" for name, n in outcomes))
    lines.append(f"thumbs up {insights.thumbs.up:,}, down {insights.thumbs.down:,}")
    lines += ["", "Over time (█ sure, ░ the rest)", *_bars(insights.by_day)]
    lines += ["", "Most asked"]
    for topic in insights.topics[:_MOST_LISTED]:
        unanswered = f" ({topic.unanswered:,} unanswered)" if topic.unanswered else ""
        lines.append(f"{topic.count:7,}  {topic.label}{unanswered}")
    if insights.gaps:
        lines += ["", "Unanswered or disliked"]
        for gap in insights.gaps[:_MOST_LISTED]:
            lines += _gap_lines(gap)
        lines.append("If the documents use another word: rag insights --add-word WORD TERM")
    if insights.cited:
        lines += ["", "Most cited"]
        lines += [f"{c.count:7,}  {place_in_a_line(c)}" for c in insights.cited[:_MOST_LISTED]]
    return "\n".join(lines)


def place_in_a_line(clause: LoggedQuote | CitedClause) -> str:
    """Its file, page and section."""
    page = f" p. {clause.page}" if clause.page else ""
    return " · ".join(filter(None, [clause.file + page, clause.section]))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _total(counts: OutcomeCounts) -> int:
    return counts.sure + counts.partial + counts.likely + counts.none + counts.failed


def _bars(by_day: Sequence[DayCounts]) -> Iterator[str]:
    """From the first day with a question. In a long period, a bar is several days."""
    days = by_day[next(n for n, day in enumerate(by_day) if _total(day)) :]
    step = ceil(len(days) / _MOST_BARS)
    spans = [days[start : start + step] for start in range(0, len(days), step)]
    totals = [sum(map(_total, span)) for span in spans]
    for span, total in zip(spans, totals, strict=True):
        length = ceil(_LONGEST_BAR * total / max(totals))
        sure = round(length * sum(day.sure for day in span) / total) if total else 0
        dates = span[0].day if step == 1 else f"{span[0].day} to {span[-1].day[5:]}"
        yield f"{total:7,}  {dates}  {'█' * sure}{'░' * (length - sure)}".rstrip()


def _gap_lines(gap: Gap) -> Iterator[str]:
    indent = " " * 9
    disliked = f" ({gap.disliked:,} disliked)" if gap.disliked else ""
    yield f"{gap.count:7,}  {gap.label}{disliked}"
    for asked in gap.questions[:_MOST_QUESTIONS]:
        details = ", ".join([f"{asked.count:,}×", asked.outcome, *asked.names])
        yield f"{indent}- {shorten(asked.question, _LONGEST_LINE)} ({details})"
        yield from (f'{indent}    "{shorten(c, _LONGEST_LINE)}"' for c in asked.comments)
    if gap.nearest:
        yield f"{indent}nearest: {place_in_a_line(gap.nearest)}"
        yield f"{indent}    {shorten(gap.nearest.text, _LONGEST_LINE)}"
