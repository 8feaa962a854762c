"""The log as a question file for `rag eval`, or as a spreadsheet."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from rag.insights.entries import entries_by_question
from rag.insights.period import LogPeriod, last_days
from rag.insights.terminal import place_in_a_line
from rag.messages import Language
from rag.settings import load_settings
from rag.sources.spreadsheets import csv_bytes
from rag.store.question_log import LogEntry, QuestionLog

ExportKind = Literal["jsonl", "csv"]

_COLUMNS = ("hour", "question", "outcome", "thumb", "comment", "name", "cited", "nearest")


def exported(log: QuestionLog, days: int, kind: ExportKind, language: Language = "en") -> bytes:
    """The last `days` days: as JSONL each distinct question, as CSV each entry."""
    period = last_days(days, load_settings().timezone)
    entries = log.entries(period.start)
    if kind == "csv":
        return csv_bytes([_COLUMNS, *(_row(entry, period) for entry in entries)])
    askable = (entry for entry in entries if any(map(str.isalnum, entry.question)))
    most_asked = sorted(entries_by_question(askable).values(), key=len, reverse=True)
    lines = (_line(number, own) for number, own in enumerate(most_asked, 1))
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()


def _row(entry: LogEntry, period: LogPeriod) -> list[str]:
    return [
        f"{period.local(entry.hour):%Y-%m-%d %H:%M}",
        entry.question,
        entry.outcome,
        entry.thumb or "",
        entry.comment,
        entry.name or "",
        "\n".join(dict.fromkeys(map(place_in_a_line, entry.cited))),
        place_in_a_line(entry.nearest) if entry.nearest else "",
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
