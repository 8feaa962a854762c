"""What the routes of one server share: the library, the question log, threads and limits."""

import asyncio
import logging
import math
import secrets
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import anyio
from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer
from starlette.requests import ClientDisconnect, Request

from rag.answers.answer import Answer
from rag.cancelling import Cancellation
from rag.engine import Engine
from rag.errors import NoIndex, StoreError, StoreUnavailable
from rag.insights.entries import entry_of
from rag.library import Library, engine_of
from rag.messages import Note
from rag.serve import schemas
from rag.serve.auth.callers import Caller, Callers
from rag.serve.operating.health import Lifecycle, StoreProbe
from rag.serve.operating.metrics import Metrics
from rag.serve.replies import JsonReply, Refusal
from rag.serve.uploads import Uploads
from rag.store.service.accounts import Accounts
from rag.store.service.question_log import LogEntry, QuestionCounts, QuestionLog

if TYPE_CHECKING:
    from rag.serve.auth.oidc import IdentityProvider

# Keeps what a server is asked, if its operator has turned that on.

log = logging.getLogger(__name__)

_MOST_HELD = 1000


@dataclass(frozen=True)
class QuestionLogging:
    """A server's use of the question log."""

    questions: QuestionLog
    days: int | None = None  # for which a question is kept; None: nothing new is
    names: bool = False
    # Of questions that were answered just as the database went away.
    _held: deque[LogEntry] = field(default_factory=lambda: deque(maxlen=_MOST_HELD), repr=False)

    @property
    def is_on(self) -> bool:
        return self.days is not None

    def new_id(self) -> str | None:
        """Only whoever asked is told it, and with it may rate the answer."""
        return secrets.token_hex(16) if self.is_on else None

    def record(self, id: str | None, question: str, answer: Answer | None, caller: Caller) -> None:
        """With no answer, the model failed. A log that cannot be written costs nobody an answer."""
        if id is None or (answer and answer.status == "no_search"):
            return
        name = caller.account.name if self.names and caller.account else None
        self._add(entry_of(id, question, answer, name))

    def catch_up(self) -> None:
        """Writes what was held back during an outage."""
        with suppress(IndexError):
            while self._add(self._held.popleft()):
                pass

    def _add(self, entry: LogEntry) -> bool:
        """False if it has to wait for the database."""
        try:
            self.questions.add(entry)
        except StoreUnavailable:
            self._held.append(entry)
            return False
        except StoreError as error:
            log.error(Note("serve.question_not_logged", cause=error))
        return True

    def purge(self) -> None:
        """Also on a server that is idle, or logs no more."""
        try:
            self.questions.purge()
        except StoreError as error:
            log.error(Note("serve.log_not_purged", cause=error))


# What keeps one kind of work, or one person, from taking the whole server.

T = TypeVar("T")

_MINUTE = 60
_CHARACTERS_A_QUESTION = 500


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

    def __init__(self, most: int | None, counts: QuestionCounts) -> None:
        self._most, self._counts, self._counting = most, counts, Workers(2)

    async def count(self, caller: Caller, questions: int = 1) -> None:
        """Refusal if they have had their share. No request counts for more than a whole share."""
        if self._most is None:
            return
        who = f"account {caller.account.id}" if caller.account else f"address {caller.address}"
        count_one = partial(self._counts.count, who, self._most, _MINUTE)
        if wait := await self._counting.run(count_one):
            raise Refusal("cap", most=self._most, seconds=math.ceil(wait))
        for _ in range(min(questions, self._most) - 1):
            if await self._counting.run(count_one):
                # It has used up the rest of the share, all of which is back in a minute.
                raise Refusal("cap_on_text", count=questions, most=self._most, seconds=_MINUTE)


def questions_in(text: str) -> int:
    """What checking a text counts as, since each of its sentences is searched for."""
    return max(1, math.ceil(len(text) / _CHARACTERS_A_QUESTION))


# What the routes of one server share.


@dataclass(frozen=True, kw_only=True)
class Service:
    """One library, served. Routes reach documents only through the caller's viewer."""

    library: Library
    uploads: Uploads
    accounts: Accounts
    callers: Callers
    provider: "IdentityProvider | None"
    logging: QuestionLogging
    cap: QuestionCap
    probe: StoreProbe
    lifecycle: Lifecycle
    metrics: Metrics = field(default_factory=Metrics)
    # Each kind of work has its own threads, so that a hung model blocks only those who asked it.
    waiting_on_model: Workers = field(default_factory=partial(Workers, 32))
    searching: Workers = field(default_factory=partial(Workers, 8))
    reading: Workers = field(default_factory=partial(Workers, 8))
    queued_changes: Workers = field(default_factory=partial(Workers, 1))
    reporting: Workers = field(default_factory=partial(Workers, 1))
    measuring: Workers = field(default_factory=partial(Workers, 1))

    @property
    def engine(self) -> Engine:
        return engine_of(self.library)

    def library_of(self, caller: Caller) -> Library:
        return self.library.seen_by(caller.viewer)

    def hides_anything_from(self, caller: Caller) -> bool:
        try:
            viewer = caller.viewer
            return viewer is not None and self.engine.access().hides_anything_from(viewer)
        except NoIndex:
            return False

    def shows_insights_to(self, caller: Caller) -> bool:
        """To admins; and on one's own machine with nothing restricted, to whoever is there."""
        if caller.is_admin:
            return True
        return self.logging.is_on and caller.may_edit and not self.hides_anything_from(caller)


def api_router() -> APIRouter:
    """A router for routes under /api."""
    responses: dict[int | str, Any] = {s: {"model": schemas.Problem} for s in ("4XX", "5XX")}
    return APIRouter(
        prefix="/api",
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # only declared: Guard enforces it
        responses=responses,
        default_response_class=JsonReply,
    )
