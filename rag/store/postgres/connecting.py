"""Opens a connection whose session is ours alone, whatever pooler stands before the server."""

import selectors
import time
from contextlib import ExitStack, closing
from typing import Any

import psycopg
from psycopg import errors, pq

from rag.errors import StoreError
from rag.location import DatabaseUrl
from rag.messages import Note

Connection = psycopg.Connection[Any]

_LONGEST_WAIT = 30  # seconds, where the address turns connect_timeout off
_ROUNDS = 6


def connect(url: DatabaseUrl, options: dict[str, Any], *, check_pooler: bool) -> Connection:
    """Nothing has been set or locked on it, so a refusal leaves no trace for other clients."""
    with ExitStack() as unless_usable:
        connection = unless_usable.enter_context(closing(psycopg.connect(url.secret, **options)))
        # A pooler makes up the process id that it greets a client with.
        if _process_behind(connection) != connection.info.backend_pid and check_pooler:
            with closing(psycopg.connect(url.secret, **options)) as other:
                if not _keep_their_sessions(connection, other):
                    raise StoreError(Note("store.pooler_mode", place=url))
        unless_usable.pop_all()
    return connection


def _keep_their_sessions(one: Connection, other: Connection) -> bool:
    """A pooler does not tell its mode, so two clients see which server processes they get.

    Outside session mode, one that reuses the latest process gives both the same, and one that goes
    round gives a client two in a row. The rounds rule out luck among other clients' traffic.
    """
    seen = {
        (client is one, _process_behind(client))
        for _ in range(_ROUNDS)
        for client in (one, one, other)
    }
    return len(seen) == len({process for _, process in seen}) == 2


def _process_behind(connection: Connection) -> int:
    """A pooler that is full accepts a client, and leaves its first query waiting.

    So this asks through libpq itself, since psycopg cannot give up on a query.
    """
    seconds = float(connection.info.get_parameters().get("connect_timeout", 0)) or _LONGEST_WAIT
    raw, deadline = connection.pgconn, time.monotonic() + seconds
    raw.send_query(b"SELECT pg_backend_pid()")
    results: list[bytes | None] = []
    with selectors.DefaultSelector() as selector:
        selector.register(raw.socket, selectors.EVENT_READ)
        while True:
            while raw.is_busy():
                if not selector.select(deadline - time.monotonic()):
                    raise errors.TooManyConnections(Note("store.pooler_full", seconds=seconds))
                raw.consume_input()
            if (result := raw.get_result()) is None:
                return int(results[0] or 0)
            if result.status != pq.ExecStatus.TUPLES_OK:
                raise psycopg.OperationalError(result.get_error_message())
            results.append(result.get_value(0, 0))
