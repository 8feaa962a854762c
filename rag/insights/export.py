"""The log as a question file for `rag eval`, or as a spreadsheet."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

from rag.insights.entries import entries_by_question
from rag.insights.period import LogPeriod, last_days
from rag.insights.terminal import place_in_a_line
from rag.messages import Language, Note
from rag.settings import load_settings
from rag.sources.spreadsheets import csv_bytes
from rag.store.question_log import LogEntry, LoggedQuote, QuestionLog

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
