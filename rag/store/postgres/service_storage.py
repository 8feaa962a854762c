"""Keeps the accounts, the question log, the cap's counts and the desk's records in a database."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta

from psycopg.errors import LockNotAvailable

from rag.errors import NoIndex, StoreError
from rag.location import DatabaseUrl
from rag.messages import Note
from rag.store.postgres.database import Lock, database_at
from rag.store.postgres.schema import storable_row
from rag.store.service.question_log import DEFAULT_LOG_DAYS
from rag.store.service.sql import Dialect, Transaction, Values


def _storable_values(values: Values) -> Values:
    return dict(zip(values, storable_row(*values.values()), strict=True))


_DIALECT = Dialect(
    last_change="accounts_changed",
    retention="log_retention",
    entries="log_entries",
    vectors="log_vectors",
    records="desk_records",
    # By the database's clock, so that one server with a wrong date cannot erase the log.
    now="now()",
    milliseconds="CAST(extract(epoch FROM now()) * 1000 AS bigint)",
    vector_key="digest",  # a question is too long for a key
    vector_row="sha256(convert_to(:question, 'UTF8')), :question, :embedder, :vector",
    placeholder=r"%(\1)s",
    bound=_storable_values,
)


@contextmanager
def _as_transaction(block: AbstractContextManager[object]) -> Iterator[Transaction]:
    with block as connection:
        yield Transaction(connection, _DIALECT)


class _InDatabase:
    """The reading half of `Storage`, on the connections that this process has for the index."""

    def __init__(self, url: DatabaseUrl) -> None:
        self._database = database_at(url)

    def reading(self, *, make: bool = False) -> AbstractContextManager[Transaction]:
        return _as_transaction(self._database.transaction(make=make))

    def snapshot(self) -> AbstractContextManager[Transaction]:
        return _as_transaction(self._database.reading())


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
    def writing(self, *, make: bool = False) -> Iterator[Transaction]:
        with _as_transaction(self._database.transaction(make=make)) as db:
            if make:
                db.connection.execute(
                    f"INSERT INTO {self._marker} {self._first_row} ON CONFLICT DO NOTHING"
                )
            yield db

    def lock(self, db: Transaction) -> None:
        db.connection.execute(f"SELECT FROM {self._marker} FOR UPDATE")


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
    def writing(self, *, make: bool = False) -> Iterator[Transaction]:
        # A shop's own code runs inside and may take its time, so this is no short transaction.
        with self._database.session(make=make) as connection, connection.transaction():
            yield Transaction(connection, _DIALECT)

    def lock(self, db: Transaction) -> None:
        db.connection.execute("SET LOCAL lock_timeout = '30s'")
        try:
            db.connection.execute(f"SELECT pg_advisory_xact_lock({Lock.RECORDS.key})")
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
