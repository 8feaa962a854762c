"""Opens a process's connections to one database, and shares them out when it allows no more.

psycopg's own pool hides why it cannot connect, so it cannot tell an outage from a limit.
"""

import copy
import logging
import selectors
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg import errors, pq
from psycopg.pq import TransactionStatus

from rag.errors import StoreError
from rag.location import DatabaseUrl
from rag.messages import Note
from rag.store.connections import seconds_to_wait
from rag.store.postgres.failures import cause_of, is_limit, is_refusal, limit_reached

# Opens a connection whose session is ours alone, whatever pooler stands before the server.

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


# A process's connections to one database, shared out when the server allows no more.
#
# psycopg's own pool hides why it cannot connect, so it cannot tell an outage from a limit.

log = logging.getLogger(__name__)

# A question keeps its connection from start to end, and a server runs up to 48 at once.
_MOST_LONG, _MOST_SHORT = 52, 4
_STARVED_SECONDS = 2.0  # of waiting for other clients to leave, with none of ours to wait for
_RETRY_SECONDS = 0.25  # between attempts to connect, while the server is full
_SILENT_SECONDS = 30.0  # for a server that accepts a connection and then says nothing
_IDLE_SECONDS, _KEPT_IDLE = 10.0, 2
_WARNING_SECONDS = 600.0
# What a connection was set up for: its server process, and the schema that pgvector is in.
_SESSION = (
    "SELECT pg_backend_pid(), (SELECT extnamespace FROM pg_extension WHERE extname = 'vector')"
)


@dataclass
class _Pooled:
    """An open connection, and what the pool knows of it."""

    connection: Connection
    session: object
    generation: int
    idle_since: float = field(default_factory=time.monotonic)


@dataclass
class _Lane:
    """The users of one kind: how many have a connection, and who waits, in order of arrival."""

    most: int
    in_use: int = 0
    waiting: list[object] = field(default_factory=list)


class Pool:
    """It fails quickly while the server is down, and recovers at once.

    Whoever holds a connection for long may need a short transaction beside it. So long users never
    get the last connection, or under a limit they would all wait for each other.
    """

    def __init__(
        self, url: DatabaseUrl, options: dict[str, Any], configure: Callable[[Connection], None]
    ) -> None:
        self._url, self._options, self._configure = url, options, configure
        self._changed = threading.Condition()
        self._idle: list[_Pooled] = []
        self._long, self._short = _Lane(_MOST_LONG), _Lane(_MOST_SHORT)
        self._generation = 0  # a connection of an earlier one is closed when it is given back
        self._has_connected = False  # in this generation, so any pooler has been checked
        self._is_opening = self._is_trimming = False
        self._failure: Exception | None = None  # of the latest attempt to connect, unless a limit
        self._limit = ""  # what the server said, if that attempt met a limit
        self._retry_at = self._warn_at = 0.0

    @contextmanager
    def connection(self, *, for_long: bool = False, reuse: bool = True) -> Iterator[Connection]:
        """One that answered a moment ago. Without `reuse` it is closed afterwards."""
        lane = self._long if for_long else self._short
        while True:
            pooled = self._take(lane)
            is_fit = False
            try:
                with suppress(psycopg.OperationalError):
                    is_fit = _session_of(pooled.connection) == pooled.session
                if is_fit:
                    yield pooled.connection
                    return
            finally:
                if not is_fit or pooled.connection.broken:
                    self.close()  # what befell this one, such as a restart, befell the others
                self._give_back(pooled, lane, reuse)

    def close(self) -> None:
        """Connections in use stay open until they are given back. A later use starts afresh."""
        with self._changed:
            self._generation += 1
            self._has_connected = False
            while self._idle:
                self._idle.pop().connection.close()

    def _take(self, lane: _Lane) -> _Pooled:
        turn, needed = object(), 2 if lane is self._long else 1
        began = had_enough_at = time.monotonic()
        with self._changed:
            earlier_failure = self._failure
            lane.waiting.append(turn)
            try:
                while True:
                    not_held_long = len(self._idle) + self._short.in_use
                    has_room, now = lane.in_use < lane.most, time.monotonic()
                    if not (self._idle and not_held_long >= needed):
                        if self._failure and self._failure is not earlier_failure:
                            raise copy.copy(self._failure)  # each waiter's own
                        if has_room:
                            self._open_another()
                    elif has_room and lane.waiting[0] is turn:
                        lane.in_use += 1
                        return self._idle.pop()
                    if not_held_long + self._long.in_use >= needed:
                        had_enough_at = now
                    self._check_patience(has_room, now - began, now - had_enough_at)
                    self._changed.wait(_RETRY_SECONDS)
            finally:
                lane.waiting.remove(turn)
                self._changed.notify_all()

    def _check_patience(self, has_room: bool, waited: float, starved: float) -> None:
        if cause := self._limit if has_room else Note("store.own_pool_full"):
            if starved > _STARVED_SECONDS or waited > seconds_to_wait.get():
                raise limit_reached(self._url, cause, is_only_busy=not starved)
            if self._limit and not starved and time.monotonic() > self._warn_at:
                self._warn_at = time.monotonic() + _WARNING_SECONDS
                log.warning(Note("store.waiting_for_connection", cause=cause))
        elif waited > _SILENT_SECONDS:
            raise psycopg.OperationalError(Note("store.silent"))

    def _give_back(self, pooled: _Pooled, lane: _Lane, reuse: bool) -> None:
        is_clean = pooled.connection.info.transaction_status == TransactionStatus.IDLE
        with self._changed:
            lane.in_use -= 1
            if reuse and is_clean:
                self._keep(pooled)
            else:
                pooled.connection.close()
            self._changed.notify_all()

    def _keep(self, pooled: _Pooled) -> None:
        if pooled.generation != self._generation:
            pooled.connection.close()
            return
        pooled.idle_since = time.monotonic()
        self._idle.append(pooled)
        self._trim_later()

    def _open_another(self) -> None:
        """On a thread of its own, so that those who wait take whichever connection comes first."""
        if not self._is_opening and time.monotonic() >= self._retry_at:
            threading.Thread(target=self._open, name="connecting", daemon=True).start()
            self._is_opening = True

    def _open(self) -> None:
        with self._changed:
            generation, check_pooler = self._generation, not self._has_connected
        connection, pooled, failure = None, None, None
        try:
            connection = connect(self._url, self._options, check_pooler=check_pooler)
            self._configure(connection)
            pooled = _Pooled(connection, _session_of(connection), generation)
        except Exception as error:  # those who wait raise it
            failure = error
            if connection:
                connection.close()
        with self._changed:
            self._is_opening, self._failure, self._limit = False, failure, ""
            if isinstance(failure, psycopg.Error) and self._must_share(failure):
                self._failure, self._limit = None, cause_of(failure)
                self._retry_at = time.monotonic() + _RETRY_SECONDS
            elif pooled:
                self._has_connected = generation == self._generation
                self._keep(pooled)
            self._changed.notify_all()

    def _must_share(self, failure: psycopg.Error) -> bool:
        """A server may word its limit in any language, so any refusal of one more counts as one."""
        has_some = self._has_connected and (self._idle or self._long.in_use or self._short.in_use)
        return is_limit(failure) or (bool(has_some) and is_refusal(failure))

    def _trim_later(self) -> None:
        if len(self._idle) > _KEPT_IDLE and not self._is_trimming:
            self._is_trimming = True
            timer = threading.Timer(_IDLE_SECONDS / 2, self._trim)
            timer.daemon = True
            timer.start()

    def _trim(self) -> None:
        """What a burst of questions left open goes back to the server's other clients."""
        with self._changed:
            unused_since = time.monotonic() - _IDLE_SECONDS
            while len(self._idle) > _KEPT_IDLE and self._idle[0].idle_since < unused_since:
                self._idle.pop(0).connection.close()
            self._is_trimming = False
            self._trim_later()


def _session_of(connection: Connection) -> object:
    return connection.execute(_SESSION, prepare=False).fetchone()
