"""A pool of connections that fails quickly while its server is down, and recovers at once."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

Connection = psycopg.Connection[Any]

# Else Python prints its warnings, though each failure is raised here too.
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())

_LOOK_SECONDS = 0.5  # of waiting for a connection, before asking whether the server is there
_PATIENCE = 30  # seconds to wait while every connection is in use
_IDLE_SECONDS = 30


class Pool:
    """psycopg's pool hides why it cannot connect, and retries ever more slowly.

    So one connection is tried by hand before a pool is made, and a pool that fails is dropped.
    """

    def __init__(
        self,
        address: str,
        options: dict[str, Any],
        configure: Callable[[Connection], None],
        size: int,
    ) -> None:
        self._address, self._options = address, options
        self._configure, self._size = configure, size
        self._pool: ConnectionPool[Connection] | None = None
        self._lock = threading.Lock()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """One that answered a moment ago."""
        pool, connection = self._taken()
        try:
            yield connection
        finally:
            if connection.broken:
                self._drop(pool)
            pool.putconn(connection)

    def close(self) -> None:
        """Connections in use stay open until they are given back. A later use starts afresh."""
        if pool := self._pool:
            self._drop(pool)

    def _taken(self) -> tuple[ConnectionPool[Connection], Connection]:
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            pool = self._pool or self._opened()
            try:
                connection = pool.getconn(_LOOK_SECONDS)
            except PoolTimeout:
                if pool.get_stats().get("connections_errors"):
                    self._drop(pool)
                continue
            except PoolClosed:
                continue
            try:
                pool.check_connection(connection)
            except psycopg.OperationalError:  # the server restarted, so the others are dead too
                self._drop(pool)
                pool.putconn(connection)
                continue
            return pool, connection
        raise psycopg.OperationalError("every connection is in use")

    def _opened(self) -> ConnectionPool[Connection]:
        psycopg.connect(self._address, **self._options).close()
        with self._lock:
            if self._pool is None:
                self._pool = ConnectionPool(
                    self._address,
                    kwargs=self._options,
                    configure=self._configure,
                    min_size=1,
                    max_size=self._size,
                    max_idle=_IDLE_SECONDS,
                    num_workers=1,
                    open=True,
                )
            return self._pool

    def _drop(self, pool: ConnectionPool[Connection]) -> None:
        with self._lock:
            if self._pool is pool:
                self._pool = None
        with suppress(RuntimeError):  # the collector may call this on one of the pool's threads
            pool.close(timeout=0)
