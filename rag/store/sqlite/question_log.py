"""The question log, in a SQLite file of its own."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from rag.errors import UsageError
from rag.store.question_log import (
    DEFAULT_LOG_DAYS,
    LONGEST_COMMENT,
    MOST_LOG_DAYS,
    LogEntry,
    LoggedQuote,
    Thumb,
    loggable,
)
from rag.store.sqlite.migration import statements
from rag.store.sqlite.side_file import SideFile
from rag.text.strings import printable

_APPLICATION_ID = 0x52414751  # "RAGQ"
_HOUR = 3600  # seconds

# Without row ids, the table does not tell in which order an hour's questions came.
STEPS = (
    statements(
        "CREATE TABLE retention (days INTEGER NOT NULL)",
        """CREATE TABLE entries (
            hour INTEGER NOT NULL,
            id TEXT NOT NULL UNIQUE,
            question TEXT NOT NULL,
            outcome TEXT NOT NULL,
            cited TEXT NOT NULL,
            nearest TEXT,
            name TEXT,
            thumb TEXT CHECK (thumb IN ('up', 'down')),
            comment TEXT NOT NULL,
            PRIMARY KEY (hour, id)
        ) WITHOUT ROWID""",
        "CREATE INDEX entries_by_question ON entries (question)",
        """CREATE TABLE vectors (
            question TEXT PRIMARY KEY, embedder TEXT NOT NULL, vector BLOB NOT NULL
        )""",
    ),
)


class SqliteQuestionLog:
    """`QuestionLog` in one file. An hour is stored as the number of hours since 1970."""

    def __init__(self, path: Path) -> None:
        self._file = SideFile(path, STEPS, _APPLICATION_ID, "a question log")

    def exists(self) -> bool:
        return self._file.exists()

    def keep_for(self, days: int) -> None:
        if not 1 <= days <= MOST_LOG_DAYS:
            raise UsageError(f"questions can be kept for 1 to {MOST_LOG_DAYS} days, not {days}")
        with self._file.transaction() as db:
            _delete_expired(db)  # a longer period brings nothing back
            db.execute("DELETE FROM retention")
            db.execute("INSERT INTO retention VALUES (?)", (days,))
            _delete_expired(db)

    def days_kept(self) -> int:
        if not self.exists():
            return DEFAULT_LOG_DAYS
        with self._file.reading() as db:
            return _days_kept(db)

    def purge(self) -> None:
        if not self.exists():
            return
        with self._file.reading() as db:
            expired = "SELECT 1 FROM entries WHERE hour <= ?"
            is_due = db.execute(expired, (_last_expired_hour(db),)).fetchone()
        if is_due:
            with self._file.transaction() as db:
                _delete_expired(db)

    def add(self, entry: LogEntry) -> None:
        row = (
            _hour_number(entry.hour),
            printable(entry.id),
            entry.question,
            entry.outcome,
            _as_json([asdict(quote) for quote in entry.cited]),
            _as_json(asdict(entry.nearest)) if entry.nearest else None,
            entry.name,
            entry.thumb,
            entry.comment,
        )
        with self._file.transaction() as db:
            db.execute(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", row
            )
            _delete_expired(db)

    def rate(self, id: str, thumb: Thumb | None, comment: str | None = "") -> bool:
        if not self.exists():
            return False
        values = (thumb, loggable(comment or "", LONGEST_COMMENT), printable(id))
        with self._file.transaction() as db:
            _delete_expired(db)
            rated = db.execute("UPDATE entries SET thumb = ?, comment = ? WHERE id = ?", values)
            return rated.rowcount > 0

    def entries(self, since: datetime) -> list[LogEntry]:
        if not self.exists():
            return []
        self.purge()
        with self._file.reading() as db:
            rows = db.execute(
                "SELECT hour, id, question, outcome, cited, nearest, name, thumb, comment "
                "FROM entries WHERE hour >= ? ORDER BY hour, id",
                (since.timestamp() / _HOUR,),
            ).fetchall()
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

    def vectors(self, embedder: str) -> dict[str, bytes]:
        if not self.exists():
            return {}
        self.purge()
        with self._file.reading() as db:
            rows = db.execute(
                "SELECT question, vector FROM vectors WHERE embedder = ?", (embedder,)
            )
            return {row[0]: row[1] for row in rows}

    def without_vectors(self, embedder: str, limit: int) -> list[str]:
        if not self.exists():
            return []
        self.purge()
        with self._file.reading() as db:
            rows = db.execute(
                "SELECT question FROM entries "
                "WHERE question NOT IN (SELECT question FROM vectors WHERE embedder = ?) "
                "GROUP BY question ORDER BY max(hour) DESC LIMIT ?",
                (embedder, limit),
            )
            return [row[0] for row in rows]

    def keep_vectors(self, embedder: str, vectors: Mapping[str, bytes]) -> None:
        if not (vectors and self.exists()):
            return
        with self._file.transaction() as db:
            db.executemany(
                "INSERT OR REPLACE INTO vectors SELECT question, ?, ? "
                "FROM entries WHERE question = ? LIMIT 1",
                [(embedder, vector, question) for question, vector in vectors.items()],
            )


def _days_kept(db: sqlite3.Connection) -> int:
    stored = db.execute("SELECT days FROM retention").fetchone()
    return int(stored[0]) if stored else DEFAULT_LOG_DAYS


def _last_expired_hour(db: sqlite3.Connection) -> int:
    return _hour_number(datetime.now(UTC)) - 24 * _days_kept(db)


def _delete_expired(db: sqlite3.Connection) -> None:
    last = {"last": _last_expired_hour(db)}
    db.execute(
        "DELETE FROM vectors WHERE question IN (SELECT question FROM entries WHERE hour <= :last) "
        "AND NOT EXISTS (SELECT 1 FROM entries WHERE question = vectors.question AND hour > :last)",
        last,
    )
    db.execute("DELETE FROM entries WHERE hour <= :last", last)


def _hour_number(time: datetime) -> int:
    return int(time.timestamp()) // _HOUR


def _time_of(hour: int) -> datetime:
    return datetime.fromtimestamp(hour * _HOUR, UTC)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _quotes_in(stored: str) -> tuple[LoggedQuote, ...]:
    return tuple(LoggedQuote(**fields) for fields in json.loads(stored))


def _quote_in(stored: str) -> LoggedQuote:
    return LoggedQuote(**json.loads(stored))
