"""What keeps one kind of work, or one person, from taking the whole server."""

import asyncio
import math
import sys
import time
from collections import deque
from collections.abc import Callable
from typing import TypeVar

import anyio
from starlette.requests import ClientDisconnect, Request

from rag.cancelling import Cancellation
from rag.serve.callers import Caller
from rag.serve.refusals import Refusal

T = TypeVar("T")

_MINUTE = 60


class Workers:
    """Threads for one kind of work. Waiting for one is in order of arrival."""

    def __init__(self, count: int) -> None:
        self._limiter = anyio.CapacityLimiter(count)

    async def run(self, work: Callable[[], T]) -> T:
        """To its end, whatever becomes of the request."""
        return await anyio.to_thread.run_sync(work, limiter=self._limiter)

    async def run_for(self, request: Request, work: Callable[[], T]) -> T:
        """Cancelled if the client leaves. The request's body has been read."""
        cancellation = Cancellation()
        job = asyncio.ensure_future(
            anyio.to_thread.run_sync(
                cancellation.run, work, limiter=self._limiter, abandon_on_cancel=True
            )
        )
        leaving = asyncio.ensure_future(_until_gone(request))
        try:
            await asyncio.wait([job, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not job.done():
                raise ClientDisconnect
            return job.result()
        finally:
            job.cancel()
            leaving.cancel()
            cancellation.cancel()


async def _until_gone(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


class QuestionCap:
    """Counts each person's questions in the last minute. Without an account, each address's."""

    def __init__(self, most: int | None, clock: Callable[[], float] = time.monotonic) -> None:
        self._most, self._clock = most, clock
        self._asked: dict[tuple[str, str], deque[float]] = {}  # the latest asker last

    def count(self, caller: Caller) -> None:
        """Refusal if they have had their share. A refused question does not count."""
        if self._most is None:
            return
        now = self._clock()
        who = ("account", caller.account.name) if caller.account else ("address", caller.address)
        while self._asked and self._asked[idlest := next(iter(self._asked))][-1] <= now - _MINUTE:
            del self._asked[idlest]
        times = self._asked.get(who, deque(maxlen=min(self._most, sys.maxsize)))
        if len(times) == self._most and (wait := times[0] + _MINUTE - now) > 0:
            raise Refusal("cap", most=self._most, seconds=math.ceil(wait))
        times.append(now)
        self._asked.pop(who, None)
        self._asked[who] = times
