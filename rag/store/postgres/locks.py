"""Locks that last for a block, and that a killed holder loses."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg

from rag.errors import IndexBusy
from rag.messages import Note
from rag.store.postgres.connecting import Connection
from rag.store.postgres.database import Lock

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
