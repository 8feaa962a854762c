"""Runs the app on uvicorn, and stops it cleanly."""

import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from types import FrameType

import uvicorn
from fastapi import FastAPI

from rag.messages import Note
from rag.serve.operating.health import Lifecycle

log = logging.getLogger(__name__)

_CTRL_C_SECONDS = 5
_KEEP_ALIVE_SECONDS = 75  # more than a balancer's usual 60, or it may send on a closing connection


def serve_until_stopped(
    app: FastAPI, listener: socket.socket, stop_seconds: float, announce: Callable[[], None]
) -> None:
    """`announce` is called once a signal would stop it cleanly."""
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="warning",
        access_log=False,  # addresses hold search terms and quotes
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=1,
    )
    lifecycle: Lifecycle = app.state.lifecycle
    server = _DrainingServer(config, lifecycle, stop_seconds)
    with server.capture_signals():
        announce()
        server.run([listener])
    log.info(Note("serve.stopped_cutting_off" if lifecycle.has_cut_off else "serve.stopped"))
    for thread in lifecycle.threads:
        thread.join(0.5)
    if lifecycle.has_cut_off or any(thread.is_alive() for thread in lifecycle.threads):
        # Python would wait for a thread that is inside a model, or abort under it.
        sys.stderr.flush()
        os._exit(0)


class _DrainingServer(uvicorn.Server):
    """Told to stop, it goes on listening, and refusing, until the work under way is done."""

    def __init__(self, config: uvicorn.Config, lifecycle: Lifecycle, stop_seconds: float) -> None:
        super().__init__(config)
        self._lifecycle, self._stop_seconds = lifecycle, stop_seconds
        self._deadline = float("inf")

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        seconds = self._stop_seconds
        if sig == signal.SIGINT:  # someone is waiting at a terminal
            seconds = 0 if self._lifecycle.is_stopping else min(seconds, _CTRL_C_SECONDS)
        self._deadline = min(self._deadline, time.monotonic() + seconds)
        self._lifecycle.is_stopping = True

    async def on_tick(self, counter: int) -> bool:
        in_flight = self._lifecycle.in_flight
        is_done = self._lifecycle.is_stopping and in_flight.total() == in_flight["free"]
        return await super().on_tick(counter) or is_done or time.monotonic() >= self._deadline
