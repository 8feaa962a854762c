"""Stops work that nobody waits for any more, also in the middle of a model's request."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import TypeVar

from rag.errors import RagError
from rag.messages import Note

T = TypeVar("T")


class Cancelled(RagError):
    """Whoever asked has stopped waiting."""


class Cancellation:
    """One thread may `run` work, and any other may `cancel` it."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._connections: list[socket.socket] = []

    def run(self, work: Callable[[], T]) -> T:
        before = _current.set(self)
        try:
            self.check()
            return work()
        finally:
            _current.reset(before)

    def cancel(self) -> None:
        """Also hangs up on a model's server, which is how that is told to stop generating."""
        self._cancelled.set()
        for connection in list(self._connections):
            with suppress(OSError):  # its request has ended
                # The base class's method closes the connection beneath TLS, without a handshake.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def watch(self, connection: socket.socket) -> None:
        """Takes a connection that no other work shares."""
        self._connections.append(connection)
        if self._cancelled.is_set():
            self.cancel()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled(Note("models.stopped"))


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def current_cancellation() -> Cancellation | None:
    """That of the work which this thread is doing, if it can be cancelled."""
    return _current.get()


def stop_if_cancelled() -> None:
    """Raises Cancelled if nobody waits for this thread's work."""
    if cancellation := _current.get():
        cancellation.check()
