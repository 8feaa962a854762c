"""Procrastinate's tables and its job manager, on our connections.

Its own worker loop is not used: that runs a job on a thread that no signal can stop, and ends
when the database restarts. Only the manager's documented methods are called. What we need beyond
them (the schema's text, a connector's query methods and some columns) may change in a minor
release, so pyproject.toml allows only one, and tests/store/test_procrastinate.py lists it all.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, LiteralString

import psycopg
from procrastinate import SyncPsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from psycopg import sql

from rag.errors import StoreError
from rag.messages import Note
from rag.store.jobs import QueueMismatch
from rag.store.postgres import queue_tables
from rag.store.postgres.connecting import Connection
from rag.store.postgres.database import Database, Lock

JOBS_CHANNEL, ENDINGS_CHANNEL = "policy_rag_jobs", "policy_rag_endings"

_TABLES = SchemaManager.get_schema() + queue_tables.QUEUE_TABLES
_DIGEST = hashlib.sha256(_TABLES.encode()).hexdigest()


class _Connector(SyncPsycopgConnector):
    """Runs the manager's queries inside a transaction of ours. Its coroutines simply block."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection

    def execute_query_all(self, query: LiteralString, **arguments: Any) -> list[dict[str, Any]]:
        try:
            return self.execute_query_all_with_connection(self._connection, query, **arguments)
        except ConnectorException as error:  # the driver's own says what went wrong
            raise error.__cause__ or psycopg.Error(str(error)) from None

    def execute_query_one(self, query: LiteralString, **arguments: Any) -> dict[str, Any]:
        return self.execute_query_all(query, **arguments)[0]

    async def execute_query_all_async(
        self, query: LiteralString, **arguments: Any
    ) -> list[dict[str, Any]]:
        return self.execute_query_all(query, **arguments)

    async def execute_query_one_async(
        self, query: LiteralString, **arguments: Any
    ) -> dict[str, Any]:
        return self.execute_query_one(query, **arguments)

    async def execute_query_async(self, query: LiteralString, **arguments: Any) -> None:
        self.execute_query_all(query, **arguments)


def manager_on(connection: Connection) -> JobManager:
    return JobManager(_Connector(connection))


@contextmanager
def using_queue(database: Database, channel: str, *, make: bool) -> Iterator[Connection]:
    """A session that listens to a channel, and keeps the tables from being replaced.

    With `make`, tables of another layout are replaced if nobody uses them. No job is worth keeping.
    """
    key = [Lock.QUEUE.key]
    with database.session(make=make) as session:
        if make and not _is_ours(session):
            with session.transaction():
                is_free = session.execute("SELECT pg_try_advisory_xact_lock(%s)", key).fetchall()
                if is_free[0][0] and not _is_ours(session):
                    session.execute(queue_tables.DROP_QUEUE.encode())
                    session.execute(_TABLES.encode())
                    session.execute("INSERT INTO queue_format VALUES (%s)", [_DIGEST])
        session.execute("SELECT pg_advisory_lock_shared(%s)", key)
        if not _is_ours(session):
            cause = Note("store.queue_mismatch")
            raise QueueMismatch(Note("store.cannot_use", place=database.url, cause=cause))
        session.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
        yield session


def wait_for_notification(session: Connection, seconds: float) -> None:
    """Waits for a notification. It returns at once if one has come since the last call."""
    list(session.notifies(timeout=seconds, stop_after=1))


@contextmanager
def every_beat(action: Callable[[], None]) -> Iterator[None]:
    """Repeats it on a thread of its own, also while the database is away."""
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(queue_tables.BEAT_SECONDS):
            with suppress(StoreError):
                action()

    thread = threading.Thread(target=repeat, name="queue", daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _is_ours(session: Connection) -> bool:
    if not queue_tables.has_queue(session):
        return False
    return session.execute("SELECT digest FROM queue_format").fetchall() == [(_DIGEST,)]
