"""Writes the insights for a terminal, and exports the log as a sheet or a question file."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cache
from math import ceil
from typing import Any, Literal

from rag.answers.answer import section_of
from rag.insights.entries import entries_by_question
from rag.insights.report import (
    CitedClause,
    DayCounts,
    Gap,
    Insights,
    LogPeriod,
    OutcomeCounts,
    last_days,
)
from rag.messages import Language, Note, joined
from rag.settings import load_settings
from rag.sources.batches import csv_bytes
from rag.store.service.question_log import LogEntry, LoggedQuote, QuestionLog
from rag.text.strings import shorten

_MOST_BARS, _LONGEST_BAR = 15, 30
_MOST_LISTED, _MOST_QUESTIONS = 10, 4
_LONGEST_LINE = 100


def as_text_report(insights: Insights, days_kept: int) -> Note:
    """Many lines, with the first items of each list. The JSON has more."""
    code = "insights.total_today" if insights.days == 1 else "insights.total"
    summary = Note(code, count=insights.total, days=insights.days, kept=days_kept)
    if not insights.total:
        return summary
    shares = (
        Note("insights.share", outcome=_outcome(name), count=count, share=count / insights.total)
        for name, count in asdict(insights.outcomes).items()
    )
    lines: list[str] = [summary, joined(shares)]
    lines.append(Note("insights.thumbs", up=insights.thumbs.up, down=insights.thumbs.down))
    lines += ["", Note("insights.over_time"), *_bars(insights.by_day)]
    lines += ["", Note("insights.most_asked")]
    for topic in insights.topics[:_MOST_LISTED]:
        marked = Note("insights.unanswered", label=topic.label, count=topic.unanswered)
        lines.append(_counted(topic.count, marked if topic.unanswered else topic.label))
    if insights.gaps:
        lines += ["", Note("insights.gaps")]
        for gap in insights.gaps[:_MOST_LISTED]:
            lines += _gap_lines(gap)
        lines.append(Note("insights.add_a_word"))
    if insights.cited:
        lines += ["", Note("insights.most_cited")]
        lines += [_counted(c.count, place_in_a_line(c)) for c in insights.cited[:_MOST_LISTED]]
    return joined(lines, "\n")


def place_in_a_line(clause: LoggedQuote | CitedClause) -> Note:
    """Its file, page and section."""
    file = clause.file
    if clause.page:
        file = Note("insights.file_page", file=file, page=clause.page)
    return joined(filter(None, [file, section_of(clause.section)]), " · ")


def _counted(count: int, *columns: str) -> Note:
    return joined([f"{count:7,}", *filter(None, columns)], "  ")


def _outcome(name: str) -> Note:
    return Note(f"insights.outcome_{name}")


def _total(counts: OutcomeCounts) -> int:
    return counts.sure + counts.partial + counts.likely + counts.none + counts.failed


def _bars(by_day: Sequence[DayCounts]) -> Iterator[Note]:
    """From the first day with a question. In a long period, a bar is several days."""
    days = by_day[next(n for n, day in enumerate(by_day) if _total(day)) :]
    step = ceil(len(days) / _MOST_BARS)
    spans = [days[start : start + step] for start in range(0, len(days), step)]
    totals = [sum(map(_total, span)) for span in spans]
    for span, total in zip(spans, totals, strict=True):
        length = ceil(_LONGEST_BAR * total / max(totals))
        sure = round(length * sum(day.sure for day in span) / total) if total else 0
        first, last = span[0].day, span[-1].day[5:]
        dates = first if step == 1 else Note("insights.day_span", first=first, last=last)
        yield _counted(total, dates, "█" * sure + "░" * (length - sure))


def _gap_lines(gap: Gap) -> Iterator[str]:
    indent = " " * 9
    marked = Note("insights.disliked", label=gap.label, count=gap.disliked)
    yield _counted(gap.count, marked if gap.disliked else gap.label)
    for asked in gap.questions[:_MOST_QUESTIONS]:
        question = shorten(asked.question, _LONGEST_LINE)
        details = [_outcome(asked.outcome), *asked.names]
        line = Note("insights.wording", question=question, count=asked.count, details=details)
        yield joined([indent, line], "")
        yield from (f'{indent}    "{shorten(c, _LONGEST_LINE)}"' for c in asked.comments)
    if gap.nearest:
        yield joined([indent, Note("insights.nearest", place=place_in_a_line(gap.nearest))], "")
        yield f"{indent}    {shorten(gap.nearest.text, _LONGEST_LINE)}"


# The log as a question file for `rag eval`, or as a spreadsheet.

ExportKind = Literal["jsonl", "csv"]

_COLUMNS = ("hour", "question", "outcome", "thumb", "comment", "name", "cited", "nearest")


def exported(log: QuestionLog, days: int, kind: ExportKind, language: Language) -> bytes:
    """The last `days` days: as JSONL each distinct question, as CSV each entry.

    The language is that of the CSV's headings and places. Outcomes and thumbs stay as codes.
    """
    period = last_days(days, load_settings().timezone)
    entries = log.entries(period.start)
    if kind == "csv":
        headings = [Note(f"insights.column_{name}").text(language) for name in _COLUMNS]
        place = cache(lambda quote: place_in_a_line(quote).text(language))
        return csv_bytes([headings, *(_row(entry, period, place) for entry in entries)])
    askable = (entry for entry in entries if any(map(str.isalnum, entry.question)))
    most_asked = sorted(entries_by_question(askable).values(), key=len, reverse=True)
    lines = (_line(number, own) for number, own in enumerate(most_asked, 1))
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()


def _row(entry: LogEntry, period: LogPeriod, place: Callable[[LoggedQuote], str]) -> list[str]:
    return [
        f"{period.local(entry.hour):%Y-%m-%d %H:%M}",
        entry.question,
        entry.outcome,
        entry.thumb or "",
        entry.comment,
        entry.name or "",
        "\n".join(dict.fromkeys(map(place, entry.cited))),
        place(entry.nearest) if entry.nearest else "",
    ]


def _line(number: int, entries: Sequence[LogEntry]) -> dict[str, Any]:
    """`rag eval` does not read "logged", which is for whoever labels the question."""
    latest, thumbs = entries[-1], Counter(entry.thumb for entry in entries)
    found = latest.cited[0] if latest.cited else latest.nearest
    logged = {
        "count": len(entries),
        "outcome": latest.outcome,
        "up": thumbs["up"],
        "down": thumbs["down"],
        "found": place_in_a_line(found) if found else None,
    }
    return {"id": f"q{number}", "question": latest.question, **_label(entries), "logged": logged}


def _label(entries: Sequence[LogEntry]) -> dict[str, Any]:
    """Only a person vouches for a place: a sure answer from one file, liked and never disliked."""
    unknown = {"pages": "unknown"}
    liked = [e for e in entries if e.thumb == "up" and e.outcome == "sure" and e.cited]
    if not liked or any(entry.thumb == "down" for entry in entries):
        return unknown
    cited = liked[-1].cited
    if len({quote.file for quote in cited}) > 1:
        return unknown
    if pages := sorted({quote.page for quote in cited if quote.page}):
        place: dict[str, Any] = {"pages": pages}
    else:
        place = {"evidence": cited[0].text.removesuffix("…")}
    return {"file": cited[0].file, **place, "labelled_by": "thumb"}
