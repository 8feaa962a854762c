"""Keeps the accounts, the question log, the cap's counts and the desk's records in a database."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import datetime, timedelta
from typing import Any

from psycopg.errors import LockNotAvailable
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    DateTime,
    Dialect,
    LargeBinary,
    Text,
    TypeDecorator,
    cast,
    extract,
    func,
)
from sqlalchemy.dialects.postgresql import insert

from rag.errors import NoIndex, StoreError
from rag.location import DatabaseUrl
from rag.messages import Note
from rag.store.postgres.database import Lock, database_at
from rag.store.postgres.schema import storable
from rag.store.service.accounts import as_expiry
from rag.store.service.question_log import DEFAULT_LOG_DAYS
from rag.store.service.tables import BorrowingEngine, Tables

# Keeps the accounts, the question log and the desk's records in the index's database.


class _StorableText(TypeDecorator[str]):
    """Text without the characters that PostgreSQL refuses."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and storable(value)


class _IsoTime(TypeDecorator[str]):
    """A timestamp in the database, and its ISO 8601 string in Python."""

    impl, cache_ok = DateTime(timezone=True), True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> datetime | None:
        return datetime.fromisoformat(value) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> str | None:
        return as_expiry(value) if value else None


def _question_digest(context: Any) -> bytes:
    return hashlib.sha256(storable(context.get_current_parameters()["question"]).encode()).digest()


_ENGINE = BorrowingEngine("postgresql+psycopg", use_native_hstore=False)
_TABLES = Tables(
    names={
        "last_change": "accounts_changed",
        "retention": "log_retention",
        "entries": "log_entries",
        "vectors": "log_vectors",
        "records": "desk_records",
    },
    text=_StorableText(),
    time=_IsoTime(),
    # By the database's clock, so that one server with a wrong date cannot erase the log.
    now=func.now(),
    milliseconds=cast(extract("epoch", func.now()) * 1000, BigInteger),
    insert=insert,
    vector_key=Column("digest", LargeBinary, primary_key=True, default=_question_digest),
)


class _InDatabase:
    """The reading half of `Storage`, on the connections that this process has for the index."""

    tables = _TABLES

    def __init__(self, url: DatabaseUrl) -> None:
        self._database = database_at(url)

    def reading(self, *, make: bool = False) -> AbstractContextManager[Connection]:
        return _ENGINE.on(self._database.transaction(make=make))

    def snapshot(self) -> AbstractContextManager[Connection]:
        return _ENGINE.on(self._database.reading())


class _MarkedStorage(_InDatabase):
    """`Storage` that exists once the table `marker` has its one row, which is also its lock."""

    def __init__(self, url: DatabaseUrl, marker: str, first_row: str) -> None:
        super().__init__(url)
        self._marker, self._first_row = marker, first_row

    def exists(self) -> bool:
        with suppress(NoIndex), self._database.transaction() as connection:
            return connection.execute(f"SELECT FROM {self._marker}").rowcount > 0
        return False

    @contextmanager
    def writing(self, *, make: bool = False) -> Iterator[Connection]:
        with _ENGINE.on(self._database.transaction(make=make)) as db:
            if make:
                db.exec_driver_sql(
                    f"INSERT INTO {self._marker} {self._first_row} ON CONFLICT DO NOTHING"
                )
            yield db

    def lock(self, db: Connection) -> None:
        db.exec_driver_sql(f"SELECT FROM {self._marker} FOR UPDATE")


def accounts_storage(url: DatabaseUrl) -> _MarkedStorage:
    """Accounts have existed from the first one on, even after all are removed."""
    return _MarkedStorage(url, "accounts_have_existed", "DEFAULT VALUES")


def log_storage(url: DatabaseUrl) -> _MarkedStorage:
    """A log exists once it has a retention period."""
    return _MarkedStorage(url, "log_retention", f"(days) VALUES ({DEFAULT_LOG_DAYS})")


class DeskStorage(_InDatabase):
    """`Storage` for the desk's records, which many desks may share."""

    def exists(self) -> bool:
        return self._database.exists()

    @contextmanager
    def writing(self, *, make: bool = False) -> Iterator[Connection]:
        # A shop's own code runs inside and may take its time, so this is no short transaction.
        with (
            self._database.session(make=make) as connection,
            connection.transaction(),
            _ENGINE.on(nullcontext(connection)) as db,
        ):
            yield db

    def lock(self, db: Connection) -> None:
        db.exec_driver_sql("SET LOCAL lock_timeout = '30s'")
        try:
            db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({Lock.RECORDS.key})")
        except LockNotAvailable:
            raise StoreError(Note("records.desk_busy", place=self._database.url)) from None


# The times of each person's latest questions, by the database's clock.

# It locks the asker's row, so two servers cannot both give them the last question.
_RECENT = """
INSERT INTO recent_questions AS known VALUES (%(asker)s, '{}') ON CONFLICT (asker) DO UPDATE
SET times = ARRAY(
    SELECT time FROM unnest(known.times) AS time
    WHERE time > clock_timestamp() - %(period)s ORDER BY time DESC
)
RETURNING cardinality(times), extract(epoch FROM times[%(most)s] + %(period)s - clock_timestamp())
"""
_COUNT = "UPDATE recent_questions SET times = clock_timestamp() || times WHERE asker = %(asker)s"
_FORGET = """
DELETE FROM recent_questions WHERE asker IN (
    SELECT asker FROM recent_questions WHERE times[1] <= now() - %(period)s FOR UPDATE SKIP LOCKED
)
"""
_LARGEST_INTEGER = 2**31 - 1
_SHORTEST_WAIT = 0.001  # since 0 would say that the question was counted


class PostgresQuestionCounts:
    """`QuestionCounts` in one table: a row an asker, with the latest time first."""

    def __init__(self, url: DatabaseUrl) -> None:
        self._database = database_at(url)

    def count(self, asker: str, most: int, seconds: int) -> float:
        values = {
            "asker": hashlib.sha256(asker.encode(errors="surrogatepass")).digest(),
            "most": min(most, _LARGEST_INTEGER),
            "period": timedelta(seconds=seconds),
        }
        with self._database.transaction() as connection:
            asked, wait = connection.execute(_RECENT, values).fetchall()[0]
            if asked >= most:
                return max(float(wait), _SHORTEST_WAIT)
            connection.execute(_COUNT, values)
            connection.execute(_FORGET, values)
        return 0
