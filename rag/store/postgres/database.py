"""One database: its transactions, its advisory locks, and whether it has our tables yet."""

import logging
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from rag.errors import IndexBusy
from rag.location import DatabaseUrl
from rag.messages import Note
from rag.store.postgres.failures import check_address, explaining_failures, no_index
from rag.store.postgres.pool import Connection, Pool
from rag.store.postgres.schema import bring_up_to_date, pgvector_defects, use_our_schema

log = logging.getLogger(__name__)

# So that a machine that has vanished is noticed in seconds. The address may say otherwise.
_DEFAULTS = {
    "application_name": "policy-rag",
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_LOCKS = 0x72616700  # "rag": the first half of each advisory lock's key

_OPEN: "weakref.WeakValueDictionary[DatabaseUrl, Database]" = weakref.WeakValueDictionary()
_OPENING = threading.Lock()


class Lock(IntEnum):
    """Advisory locks. The migration's is 0."""

    BUILD = 1
    UPLOADS = 2
    RECORDS = 3
    QUEUE = 4

    @property
    def key(self) -> int:
        return (_LOCKS << 32) + self


class Database:
    """Making it touches nothing. Inside each of its blocks, a driver's error becomes a StoreError.

    With `make`, a block makes our tables if there are none. Without, that is NoIndex.
    """

    def __init__(self, url: DatabaseUrl) -> None:
        check_address(url)
        self.url, self._unnamed_hosts = url, url.remote_hosts
        given = conninfo_to_dict(url.secret)
        self.options: dict[str, Any] = {n: v for n, v in _DEFAULTS.items() if n not in given}
        self.options |= {"autocommit": True, "client_encoding": "utf8"}
        self._pool = Pool(url, self.options, use_our_schema)
        weakref.finalize(self, self._pool.close)

    def exists(self) -> bool:
        """Whether it has our tables."""
        with explaining_failures(self.url), self._pool.connection() as connection:
            return bring_up_to_date(connection, self.url, make=False)

    def known_defects(self) -> list[Note]:
        """Of the server's software, each with its cure. It need not have our tables."""
        with explaining_failures(self.url), self._pool.connection() as connection:
            return pgvector_defects(connection)

    @contextmanager
    def transaction(self, *, make: bool = False) -> Iterator[Connection]:
        """A short one, committed at the end. Never open one inside another."""
        with explaining_failures(self.url), self._pool.connection() as connection:
            self._prepare(connection, make)
            with connection.transaction():
                yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees one unchanging state, for as long as it is needed."""
        with explaining_failures(self.url), self._pool.connection(for_long=True) as connection:
            self._prepare(connection, make=False)
            connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            try:
                yield connection
            finally:
                _end(connection)

    @contextmanager
    def session(self, *, make: bool = False) -> Iterator[Connection]:
        """A connection of its own, in autocommit. Its locks end with it."""
        with (
            explaining_failures(self.url),
            self._pool.connection(for_long=True, reuse=False) as connection,
        ):
            self._prepare(connection, make)
            yield connection

    def close(self) -> None:
        """Lets go of the idle connections."""
        self._pool.close()

    def _prepare(self, connection: Connection, make: bool) -> None:
        if self._unnamed_hosts:
            hosts, self._unnamed_hosts = self._unnamed_hosts, []
            log.warning(Note("store.remote_index", hosts=hosts))
        # Every time, since a newer release on another machine may migrate it under us.
        if not bring_up_to_date(connection, self.url, make=make):
            raise no_index(self.url)


def database_at(url: DatabaseUrl) -> Database:
    """The index, the accounts and the log of one process share its connections."""
    with _OPENING:
        return _OPEN.get(url) or _OPEN.setdefault(url, Database(url))


def _end(connection: Connection) -> None:
    """What was read is right, even if the server has gone since."""
    try:
        connection.execute("COMMIT")  # a rollback would drop the prepared statements
    except psycopg.OperationalError:
        if not connection.closed:
            raise


# Locks that last for a block, and that a killed holder loses.

_HOLDERS = (
    "SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) "
    "AND (classid::bigint << 32) + objid::bigint = %(key)s"
)
# A server process gets a lock that it already has, though a pooler may have lent it to another.
_TAKE = f"SELECT CASE WHEN EXISTS ({_HOLDERS}) THEN false ELSE pg_try_advisory_lock(%(key)s) END"


@contextmanager
def holding(connection: Connection, lock: Lock, busy: Note) -> Iterator[None]:
    """IndexBusy with that message, at once, if it is held already."""
    if not connection.execute(_TAKE, {"key": lock.key}).fetchall()[0][0]:
        raise IndexBusy(busy)
    try:
        yield
    finally:
        # Closing would free it too, but only a moment later.
        with suppress(psycopg.Error):
            connection.execute("SELECT pg_advisory_unlock(%s)", [lock.key])


def is_held(connection: Connection, lock: Lock) -> bool:
    return bool(connection.execute(_HOLDERS, {"key": lock.key}).rowcount)
