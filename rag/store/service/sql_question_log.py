"""The question log, in any store's tables."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from rag.errors import NoIndex
from rag.messages import Note
from rag.store.service.question_log import (
    DEFAULT_LOG_DAYS,
    LONGEST_COMMENT,
    LogDump,
    LogEntry,
    LoggedQuote,
    Thumb,
    check_log_days,
    loggable,
)
from rag.store.service.restores import LastSeen
from rag.store.service.sql import Storage, Transaction, insert_into
from rag.text.strings import printable

_HOUR = 3600  # seconds

_COLUMNS = ("hour", "id", "question", "outcome", "cited", "nearest", "name", "thumb", "comment")
_ADD = insert_into("{entries}", _COLUMNS) + " ON CONFLICT DO NOTHING"
_SINCE = f"SELECT {', '.join(_COLUMNS)} FROM {{entries}} WHERE hour >= :hour ORDER BY hour, id"
_DAYS = f"coalesce((SELECT days FROM {{retention}}), {DEFAULT_LOG_DAYS})"
_LAST_EXPIRED_HOUR = f"{{milliseconds}} / {1000 * _HOUR} - 24 * {_DAYS}"
_HAS_EXPIRED = f"SELECT min(hour) <= {_LAST_EXPIRED_HOUR} FROM {{entries}}"
_WITHOUT_VECTORS = """
SELECT question FROM {entries} AS asked WHERE NOT EXISTS (
    SELECT 1 FROM {vectors} WHERE embedder = :embedder AND question = asked.question
) GROUP BY question ORDER BY max(hour) DESC LIMIT :limit
"""
_KEEP_VECTOR = """
INSERT INTO {vectors} SELECT {vector_row}
WHERE EXISTS (SELECT 1 FROM {entries} WHERE question = :question)
ON CONFLICT ({vector_key}) DO UPDATE SET embedder = excluded.embedder, vector = excluded.vector
"""
_FORGET_VECTORS = """
DELETE FROM {vectors} WHERE NOT EXISTS (
    SELECT 1 FROM {entries} WHERE question = {vectors}.question
)
"""
_LATEST_HOUR = "SELECT hour, count(*) FROM {entries} GROUP BY hour ORDER BY hour DESC LIMIT 1"


class SqlQuestionLog:
    """`QuestionLog` in three tables."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def exists(self) -> bool:
        return self._storage.exists()

    def losses(self) -> list[Note]:
        return []

    def keep_for(self, days: int) -> None:
        check_log_days(days)
        self._notice_a_restore()
        with self._storage.writing(make=True) as db:
            self._keep_for(db, days)
        self._notice_a_restore()

    def days_kept(self) -> int:
        with suppress(NoIndex), self._storage.reading() as db:
            return self._days_kept(db)
        return DEFAULT_LOG_DAYS

    def purge(self) -> None:
        self._notice_a_restore()
        with suppress(NoIndex):
            with self._storage.reading() as db:  # so that a log on a read-only disk can be read
                is_due = db.value(_HAS_EXPIRED)
            if is_due:
                with self._storage.writing() as db:
                    self._delete_expired(db)

    def add(self, entry: LogEntry) -> None:
        self._notice_a_restore()
        with self._storage.writing(make=True) as db:
            db.run(_ADD, **_entry_row(entry))
            self._delete_expired(db)
        self._notice_a_restore()

    def rate(self, id: str, thumb: Thumb | None, comment: str | None = "") -> bool:
        self.purge()
        update = "UPDATE {entries} SET thumb = :thumb, comment = :comment WHERE id = :id"
        comment = loggable(comment or "", LONGEST_COMMENT)
        with suppress(NoIndex), self._storage.writing() as db:
            return bool(db.run(update, id=printable(id), thumb=thumb, comment=comment).rowcount)
        return False

    def entries(self, since: datetime) -> list[LogEntry]:
        first_hour = math.ceil(since.timestamp() / _HOUR)
        return _entries_in(self._rows(_SINCE, hour=first_hour))

    def vectors(self, embedder: str) -> dict[str, bytes]:
        query = "SELECT question, vector FROM {vectors} WHERE embedder = :embedder"
        return dict(self._rows(query, embedder=embedder))

    def without_vectors(self, embedder: str, limit: int) -> list[str]:
        return [asked for (asked,) in self._rows(_WITHOUT_VECTORS, embedder=embedder, limit=limit)]

    def keep_vectors(self, embedder: str, vectors: Mapping[str, bytes]) -> None:
        with suppress(NoIndex), self._storage.writing() as db:
            self._keep_vectors(db, {asked: (embedder, vector) for asked, vector in vectors.items()})

    def dump(self) -> LogDump | None:
        if not self.exists():
            return None
        self.purge()
        with self._storage.snapshot() as db:
            entries = _entries_in(db.run(_SINCE, hour=0))
            rows = db.run("SELECT question, embedder, vector FROM {vectors}")
            vectors = {question: (embedder, vector) for question, embedder, vector in rows}
            return LogDump(self._days_kept(db), entries, vectors)

    def load(self, dump: LogDump) -> None:
        check_log_days(dump.days)
        self._notice_a_restore()
        with self._storage.writing(make=True) as db:
            self._keep_for(db, dump.days)
            db.run_for_each(_ADD, map(_entry_row, dump.entries))
            self._keep_vectors(db, dump.vectors)
        self._notice_a_restore()

    def _notice_a_restore(self) -> None:
        """Runs before anything is purged, and after entries or the period have changed.

        A log that is restored only together with its index has nothing to notice.
        """

    def _rows(self, query: str, **values: object) -> Sequence[Any]:
        self.purge()
        with suppress(NoIndex), self._storage.reading() as db:
            return list(db.run(query, **values))
        return []

    def _days_kept(self, db: Transaction) -> int:
        return int(db.value(f"SELECT {_DAYS}"))

    def _set_days(self, db: Transaction, days: int) -> None:
        if not db.run("UPDATE {retention} SET days = :days", days=days).rowcount:
            db.run(insert_into("{retention}", ["days"]), days=days)

    def _keep_for(self, db: Transaction, days: int) -> None:
        self._delete_expired(db)  # first, so that a longer period brings nothing back
        self._set_days(db, days)
        self._delete_expired(db)

    def _delete_expired(self, db: Transaction) -> None:
        if db.value(_HAS_EXPIRED):
            self._storage.lock(db)
            db.run(f"DELETE FROM {{entries}} WHERE hour <= {_LAST_EXPIRED_HOUR}")
            db.run(_FORGET_VECTORS)

    def _keep_vectors(self, db: Transaction, vectors: Mapping[str, tuple[str, bytes]]) -> None:
        """Only for questions that are in the log. The lock keeps a purge from coming between."""
        self._storage.lock(db)
        rows = (
            {"question": question, "embedder": embedder, "vector": vector}
            for question, (embedder, vector) in vectors.items()
        )
        db.run_for_each(_KEEP_VECTOR, rows)


class GuardedQuestionLog(SqlQuestionLog):
    """A log that can be restored or lost apart from its index.

    `last_seen` is a file in the index, which says how far the log had got.
    """

    def __init__(self, storage: Storage, last_seen: Path) -> None:
        super().__init__(storage)
        self._seen = LastSeen(last_seen)

    def losses(self) -> list[Note]:
        self._notice_a_restore()
        return self._seen.losses()

    def days_kept(self) -> int:
        self._notice_a_restore()
        if self.exists():
            return super().days_kept()
        return int(self._seen.read().get("days", DEFAULT_LOG_DAYS))

    def _notice_a_restore(self) -> None:
        """An older file may also have a shorter period, so the longer of the two is kept."""
        seen = self._seen.read()
        (hour, count), days = seen.get("latest") or (0, 0), seen.get("days", 0)
        if not self.exists():
            if count and not seen.get("gone"):
                self._seen.report(Note("records.log_missing"), gone=True)
            return
        with self._storage.snapshot() as db:
            latest = tuple(db.run(_LATEST_HOUR).fetchone() or ())
            own_days, last_expired = db.run(f"SELECT {_DAYS}, {_LAST_EXPIRED_HOUR}").fetchone()
            there = db.value("SELECT count(*) FROM {entries} WHERE hour = :hour", hour=hour)
            is_whole = there >= count or hour <= last_expired
        if is_whole:
            if seen.get("gone"):
                self._seen.take_back()
            if latest and (latest, own_days) != ((hour, count), days):
                self._seen.update(latest=latest, days=own_days)
            return
        self._seen.update(latest=latest or None)
        with self._storage.writing() as db:
            self._set_days(db, max(days, self._days_kept(db)))
        last = _as_utc(hour)
        self._seen.report(
            Note("records.log_restored", first=_as_utc(latest[0]), last=last)
            if latest
            else Note("records.log_emptied", last=last)
        )


def _entry_row(entry: LogEntry) -> dict[str, object]:
    fields = asdict(entry)
    return fields | {
        "hour": int(entry.hour.timestamp()) // _HOUR,
        "id": printable(entry.id),
        "cited": json.dumps(fields["cited"], ensure_ascii=False),
        "nearest": entry.nearest and json.dumps(fields["nearest"], ensure_ascii=False),
    }


def _entries_in(rows: Iterable[Sequence[Any]]) -> list[LogEntry]:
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
    return datetime.fromtimestamp(hour * _HOUR, UTC)


def _as_utc(hour: int) -> str:
    return f"{_time_of(hour):%Y-%m-%d %H:%M} UTC"


def _quotes_in(stored: str) -> tuple[LoggedQuote, ...]:
    return tuple(LoggedQuote(**fields) for fields in json.loads(stored))


def _quote_in(stored: str) -> LoggedQuote:
    return LoggedQuote(**json.loads(stored))
