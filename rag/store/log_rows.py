"""A log's entry as a row of plain values, which is the same in every store."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from typing import Any

from rag.store.question_log import LogEntry, LoggedQuote
from rag.text.strings import printable

COLUMNS = "hour, id, question, outcome, cited, nearest, name, thumb, comment"
HOUR = 3600  # seconds


def hour_number(time: datetime) -> int:
    """An hour is stored as the number of hours since 1970."""
    return int(time.timestamp()) // HOUR


def row_of(entry: LogEntry) -> tuple[object, ...]:
    return (
        hour_number(entry.hour),
        printable(entry.id),
        entry.question,
        entry.outcome,
        _as_json([asdict(quote) for quote in entry.cited]),
        _as_json(asdict(entry.nearest)) if entry.nearest else None,
        entry.name,
        entry.thumb,
        entry.comment,
    )


def entries_in(rows: Iterable[Sequence[Any]]) -> list[LogEntry]:
    # Many entries share each of these values.
    time_of, quotes_in, quote_in = cache(_time_of), cache(_quotes_in), cache(_quote_in)
    return [
        LogEntry(
            id=entry_id,
            hour=time_of(hour),
            question=question,
            outcome=outcome,
            cited=quotes_in(cited),
            nearest=quote_in(nearest) if nearest else None,
            name=name,
            thumb=thumb,
            comment=comment,
        )
        for hour, entry_id, question, outcome, cited, nearest, name, thumb, comment in rows
    ]


def _time_of(hour: int) -> datetime:
    return datetime.fromtimestamp(hour * HOUR, UTC)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _quotes_in(stored: str) -> tuple[LoggedQuote, ...]:
    return tuple(LoggedQuote(**fields) for fields in json.loads(stored))


def _quote_in(stored: str) -> LoggedQuote:
    return LoggedQuote(**json.loads(stored))
