"""Whether a server can take requests: where it stands since its start, and whether its store
answers.
"""

import asyncio
import logging
import threading
import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Literal

from rag.errors import NoIndex, StoreError, StoreUnavailable
from rag.messages import Note
from rag.store.connections import ConnectionLimit, waiting_at_most
from rag.store.protocol import Store

ModelsState = Literal["loading", "loaded", "failed"]


@dataclass
class Lifecycle:
    """Shared by the guard, the readiness route and whatever stops the server."""

    models: ModelsState = "loaded"
    is_stopping: bool = False
    in_flight: Counter[str] = field(default_factory=Counter)  # requests, by their kind
    threads: list[threading.Thread] = field(default_factory=list)  # of the work in the background
    has_cut_off: bool = False  # a request that did not finish in time


# Whether the store answers. While it does not, one thread keeps asking and no request waits.

log = logging.getLogger(__name__)

_WAIT_SECONDS = 0.5  # an orchestrator's probe gives up after a second
_QUEUED_SECONDS = 3.0  # behind questions, for a connection; any longer would pass for silence


@dataclass(frozen=True)
class StoreState:
    """What one look at the store found."""

    passages: int | None = None  # None until a look has found them
    failure: StoreError | None = None

    @property
    def has_answered(self) -> bool:
        return self.passages is not None

    @property
    def is_down(self) -> bool:
        return isinstance(self.failure, StoreUnavailable)


def silence() -> StoreUnavailable:
    return StoreUnavailable(Note("indexing.database_silent"))


class StoreProbe:
    """Those who ask together share one look, on a thread that no other work can take."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._known = StoreState()
        self._look: Future[None] | None = None
        self._began = 0.0

    @property
    def outage_seconds(self) -> float | None:
        return self._store.outage_seconds

    async def state(self) -> StoreState:
        """As it is now, or if finding out takes long, as it last was."""
        await asyncio.wait([asyncio.wrap_future(self.look_again())], timeout=_WAIT_SECONDS)
        return self._known

    async def confirm(self) -> None:
        """StoreUnavailable if the store is down. One that has no outages is not asked."""
        if self.outage_seconds is not None:
            await self.state()
            self.stop_if_down()

    async def admit(self) -> None:
        """The same, but it costs nothing unless the store was down when last seen."""
        if self._known.is_down:
            await self.confirm()

    def stop_if_down(self) -> None:
        """For work that was queued before: each would wait out its own attempt to connect."""
        if isinstance(failure := self._known.failure, StoreUnavailable):
            raise type(failure)(failure.note)

    def look_again(self, *, after_silence: bool = False) -> "Future[None]":
        """Starts a look, unless one is under way."""
        with self._lock:
            limit = self.outage_seconds
            is_silent = self._look and limit and time.monotonic() - self._began > limit
            if after_silence or is_silent:
                self._learn(StoreState(failure=silence()))
            if self._look is None:
                self._look, self._began = Future(), time.monotonic()
                threading.Thread(target=self._finish, args=[self._look], daemon=True).start()
            return self._look

    def _finish(self, look: "Future[None]") -> None:
        state = self._known
        try:
            state = self._found()
        finally:
            with self._lock:
                self._learn(state)
                self._look = None
            look.set_result(None)

    def _found(self) -> StoreState:
        try:
            with (
                waiting_at_most(_QUEUED_SECONDS),
                self._store.snapshot(may_be_empty=True) as snapshot,
            ):
                return StoreState(passages=snapshot.manifest.passages)
        except NoIndex:
            return StoreState(passages=0)
        except StoreError as error:
            if isinstance(error, ConnectionLimit) and error.is_only_busy:
                return StoreState(passages=self._known.passages)
            return StoreState(failure=error)

    def _learn(self, state: StoreState) -> None:
        """An outage is logged when it begins and when it ends, and not for each request."""
        if state.failure and type(state.failure) is not type(self._known.failure):
            log.error(Note("common.error", what=state.failure))
        elif self._known.failure and not state.failure:
            log.info(Note("indexing.store_answers_again"))
        self._known = state
