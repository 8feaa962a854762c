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

from sqlalchemy import Connection, Select, exists, func, select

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
from rag.store.service.tables import Storage
from rag.text.strings import printable

_HOUR = 3600  # seconds
_LOOKED_UP_AT_ONCE = 500  # questions, since a statement takes only so many values


class SqlQuestionLog:
    """`QuestionLog` in three tables."""

    def __init__(self, storage: Storage) -> None:
        self._storage, tables = storage, storage.tables
        self._entries, self._vectors = tables.entries, tables.vectors
        stored_days = select(tables.retention.c.days).scalar_subquery()
        self._days = func.coalesce(stored_days, DEFAULT_LOG_DAYS)
        self._last_expired_hour = tables.milliseconds // (1000 * _HOUR) - 24 * self._days
        self._has_expired = select(func.min(self._entries.c.hour) <= self._last_expired_hour)
        self._in_order = select(self._entries).order_by(self._entries.c.hour, self._entries.c.id)
        self._add = tables.insert(self._entries).on_conflict_do_nothing()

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
                is_due = db.scalar(self._has_expired)
            if is_due:
                with self._storage.writing() as db:
                    self._delete_expired(db)

    def add(self, entry: LogEntry) -> None:
        self._notice_a_restore()
        with self._storage.writing(make=True) as db:
            db.execute(self._add, _entry_row(entry))
            self._delete_expired(db)
        self._notice_a_restore()

    def rate(self, id: str, thumb: Thumb | None, comment: str | None = "") -> bool:
        self.purge()
        update = self._entries.update().where(self._entries.c.id == printable(id))
        rating = {"thumb": thumb, "comment": loggable(comment or "", LONGEST_COMMENT)}
        with suppress(NoIndex), self._storage.writing() as db:
            return db.execute(update.values(rating)).rowcount > 0
        return False

    def entries(self, since: datetime) -> list[LogEntry]:
        first_hour = math.ceil(since.timestamp() / _HOUR)
        return _entries_in(self._rows(self._in_order.where(self._entries.c.hour >= first_hour)))

    def vectors(self, embedder: str) -> dict[str, bytes]:
        kept = self._vectors.c
        return dict(self._rows(select(kept.question, kept.vector).where(kept.embedder == embedder)))

    def without_vectors(self, embedder: str, limit: int) -> list[str]:
        asked, kept = self._entries.c, self._vectors.c
        query = (
            select(asked.question)
            .where(~exists().where(kept.embedder == embedder, kept.question == asked.question))
            .group_by(asked.question)
            .order_by(func.max(asked.hour).desc())
            .limit(limit)
        )
        return [question for (question,) in self._rows(query)]

    def keep_vectors(self, embedder: str, vectors: Mapping[str, bytes]) -> None:
        with suppress(NoIndex), self._storage.writing() as db:
            self._keep_vectors(db, {asked: (embedder, vector) for asked, vector in vectors.items()})

    def dump(self) -> LogDump | None:
        if not self.exists():
            return None
        self.purge()
        kept = self._vectors.c
        with self._storage.snapshot() as db:
            entries = _entries_in(db.execute(self._in_order))
            rows = db.execute(select(kept.question, kept.embedder, kept.vector))
            vectors = {question: (embedder, vector) for question, embedder, vector in rows}
            return LogDump(self._days_kept(db), entries, vectors)

    def load(self, dump: LogDump) -> None:
        check_log_days(dump.days)
        self._notice_a_restore()
        with self._storage.writing(make=True) as db:
            self._keep_for(db, dump.days)
            if dump.entries:
                db.execute(self._add, [_entry_row(entry) for entry in dump.entries])
            self._keep_vectors(db, dump.vectors)
        self._notice_a_restore()

    def _notice_a_restore(self) -> None:
        """Runs before anything is purged, and after entries or the period have changed.

        A log that is restored only together with its index has nothing to notice.
        """

    def _rows(self, query: Select[Any]) -> Sequence[Any]:
        self.purge()
        with suppress(NoIndex), self._storage.reading() as db:
            return db.execute(query).all()
        return []

    def _days_kept(self, db: Connection) -> int:
        return int(db.execute(select(self._days)).scalar_one())

    def _set_days(self, db: Connection, days: int) -> None:
        retention = self._storage.tables.retention
        if not db.execute(retention.update().values(days=days)).rowcount:
            db.execute(retention.insert().values(days=days))

    def _keep_for(self, db: Connection, days: int) -> None:
        self._delete_expired(db)  # first, so that a longer period brings nothing back
        self._set_days(db, days)
        self._delete_expired(db)

    def _delete_expired(self, db: Connection) -> None:
        if not db.scalar(self._has_expired):
            return
        entries, vectors = self._entries, self._vectors
        self._storage.lock(db)
        db.execute(entries.delete().where(entries.c.hour <= self._last_expired_hour))
        is_asked = exists().where(entries.c.question == vectors.c.question)
        db.execute(vectors.delete().where(~is_asked))

    def _keep_vectors(self, db: Connection, vectors: Mapping[str, tuple[str, bytes]]) -> None:
        """Only for questions that are in the log. The lock keeps a purge from coming between."""
        self._storage.lock(db)
        insert = self._storage.tables.insert(self._vectors)
        upsert = insert.on_conflict_do_update(
            index_elements=self._vectors.primary_key,
            set_={"embedder": insert.excluded.embedder, "vector": insert.excluded.vector},
        )
        column, questions = self._entries.c.question, list(vectors)
        for start in range(0, len(questions), _LOOKED_UP_AT_ONCE):
            some = questions[start : start + _LOOKED_UP_AT_ONCE]
            logged = set(db.scalars(select(column).where(column.in_(some)).distinct()))
            rows = [
                {"question": asked, "embedder": vectors[asked][0], "vector": vectors[asked][1]}
                for asked in some
                if asked in logged
            ]
            if rows:
                db.execute(upsert, rows)


class GuardedQuestionLog(SqlQuestionLog):
    """A log that can be restored or lost apart from its index.

    `last_seen` is a file in the index, which says how far the log had got.
    """

    def __init__(self, storage: Storage, last_seen: Path) -> None:
        super().__init__(storage)
        self._seen, hour = LastSeen(last_seen), self._entries.c.hour
        self._latest_hour = select(hour, func.count()).group_by(hour).order_by(hour.desc()).limit(1)
        self._period = select(self._days, self._last_expired_hour)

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
            latest = tuple(db.execute(self._latest_hour).first() or ())
            own_days, last_expired = db.execute(self._period).one()
            there = db.execute(select(func.count()).where(self._entries.c.hour == hour))
            is_whole = there.scalar_one() >= count or hour <= last_expired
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
