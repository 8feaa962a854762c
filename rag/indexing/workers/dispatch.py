"""The jobs of a build, and how it hands them to the workers that are there."""

import logging
import math
import os
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Generic, Literal, TypeVar

from rag import settings
from rag.documents.content import READER_VERSION
from rag.messages import Note
from rag.models.embedders import EmbedderId
from rag.store.jobs import JobArguments, JobEnding, Jobs, QueueMismatch, Submission
from rag.store.stored import FileState

# The two kinds of job, as the submitter writes them and a worker reads them. None has a secret.

PROBE = "제1조(목적) 연차휴가는 15일로 한다. Annual leave is 15 days."


@dataclass(frozen=True, kw_only=True)
class ReadJob:
    """Read a file whose bytes are in the store, and put its document."""

    build: str
    path: Path
    state: FileState
    has_ocr: bool  # the submitter; so a worker without it must not settle for less

    def arguments(self) -> JobArguments:
        # The path's bytes, since another machine's locale may decode them differently.
        return {**asdict(self), "path": os.fsencode(self.path.as_posix()).hex()}


@dataclass(frozen=True, kw_only=True)
class EmbedJob:
    """Add the vectors of some passages."""

    build: str
    embedder: EmbedderId
    passages: Sequence[int]
    probe: list[float]  # the submitter's vector of PROBE, which shows if the weights are the same

    def arguments(self) -> JobArguments:
        return asdict(self)


def job_from(arguments: JobArguments) -> ReadJob | EmbedJob:
    fields = dict(arguments)
    if "embedder" in fields:
        return EmbedJob(embedder=EmbedderId(**fields.pop("embedder")), **fields)
    path = Path(os.fsdecode(bytes.fromhex(fields.pop("path"))))
    return ReadJob(path=path, state=FileState(*fields.pop("state")), **fields)


# Hands a build's work to the workers that are there, and leaves the rest to the build itself.

log = logging.getLogger(__name__)

T = TypeVar("T")
# done: a worker did it. here: the caller is to do it now. fatal: workers died over it.
Outcome = Literal["done", "here", "fatal"]

_LOOK_SECONDS = 1.0  # between looks at who is there
_JOBS_A_WORKER = 3  # queued or in hand: none waits for work, and little has to be taken back
_FATAL_DEATHS = 2
_MOST_INTERRUPTIONS = 3


@cache
def work_version() -> str:
    """Machines that agree in this make the same index of the same files."""
    return f"policy-rag {settings.version()} with reader {READER_VERSION}"


@contextmanager
def dispatched(
    jobs: Jobs,
    pieces: Iterable[T],
    describe: Callable[[T], JobArguments | None],
    size: Callable[[T], int] = lambda piece: 0,
) -> Iterator[Iterator[tuple[T, Outcome]]]:
    """Each piece once, with what became of it. `describe` makes its job, if it can have one.

    Workers are given the largest pieces first, so that none is left with a long one at the end.
    """
    with ExitStack() as stack:
        yield _Dispatch(jobs, pieces, describe, size, stack).outcomes()


class _Dispatch(Generic[T]):
    """One stage of a build. The queue is opened, on `stack`, only once there is a worker."""

    def __init__(
        self,
        jobs: Jobs,
        pieces: Iterable[T],
        describe: Callable[[T], JobArguments | None],
        size: Callable[[T], int],
        stack: ExitStack,
    ) -> None:
        self._jobs, self._describe, self._size, self._stack = jobs, describe, size, stack
        self._waiting = deque(pieces)
        self._submitted: dict[int, T] = {}
        self._returned: deque[T] = deque()
        self._deaths: defaultdict[T, set[str]] = defaultdict(set)
        self._fatal: list[T] = []
        self._interruptions: Counter[T] = Counter()
        self._able: set[str] = set()
        self._unfit: set[str] = set()
        self._looked, self._is_mismatched = -math.inf, False
        self._said: set[Note] = set()
        self._submission: Submission | None = None

    def outcomes(self) -> Iterator[tuple[T, Outcome]]:
        while self._waiting or self._submitted or self._returned:
            self._look()
            self._submit()
            # While workers need feeding, the submitter starts nothing long, such as a prompt.
            is_feeding = self._waiting and self._able
            own = None if is_feeding else self._waiting or self._returned
            if own:
                yield own.popleft(), "here"
            yield from ((piece, "done") for piece in self._collect(0 if own else _LOOK_SECONDS))
        # Last, since a worker that was only cut off may yet come back.
        yield from ((piece, "fatal") for piece in self._fatal)

    def _look(self) -> None:
        if self._is_mismatched or time.monotonic() - self._looked < _LOOK_SECONDS:
            return
        workers, self._looked = self._jobs.workers(), time.monotonic()
        for name, version in workers:
            if version != work_version():
                self._say(
                    Note(
                        "indexing.worker_of_other_version",
                        worker=name,
                        theirs=version,
                        ours=work_version(),
                    )
                )
        self._forget_deaths_of({worker.name for worker in workers})
        able = {name for name, version in workers if version == work_version()} - self._unfit
        if able and not self._submission:
            try:
                self._submission = self._stack.enter_context(self._jobs.submitting(work_version()))
            except QueueMismatch as error:
                self._say(Note("indexing.no_worker_used", cause=error.note.values["cause"]))
                self._is_mismatched = True
                return
            self._waiting = deque(sorted(self._waiting, key=self._size, reverse=True))
        if able and len(able) != len(self._able):
            log.info(Note("indexing.with_workers", count=len(able)))
        elif self._able and not able:
            log.info(Note("indexing.without_workers"))
        self._able = able

    def _forget_deaths_of(self, living: set[str]) -> None:
        """A worker that is back did not die: it had lost the database."""
        for dead in self._deaths.values():
            dead -= living
        for piece in [p for p in self._fatal if len(self._deaths[p]) < _FATAL_DEATHS]:
            self._fatal.remove(piece)
            self._waiting.appendleft(piece)

    def _submit(self) -> None:
        if not self._submission:
            return
        if self._submitted and not self._able:
            self._waiting.extend(self._submitted.pop(job) for job in self._submission.withdraw())
        while self._waiting and len(self._submitted) < _JOBS_A_WORKER * len(self._able):
            piece = self._waiting.popleft()
            if arguments := self._describe(piece):
                self._submitted[self._submission.submit(arguments)] = piece
            else:
                self._returned.append(piece)

    def _collect(self, seconds: float) -> Iterator[T]:
        if not (self._submission and self._submitted):
            return
        for job, ending in self._submission.endings(seconds).items():
            if job not in self._submitted:
                continue
            piece = self._submitted.pop(job)
            if ending.state == "done":
                yield piece
            else:
                self._plan_again(piece, ending)
        if self._fatal and not (self._waiting or self._submitted):
            self._forget_deaths_of({worker.name for worker in self._jobs.workers()})

    def _plan_again(self, piece: T, ending: JobEnding) -> None:
        worker, reason = ending.worker, ending.reason
        if ending.state == "returned":
            if reason:
                self._say(Note("indexing.worker_hands_back", worker=worker, reason=reason))
            self._returned.append(piece)
            return
        if ending.state == "unfit":
            self._say(Note("indexing.worker_unfit", worker=worker, reason=reason))
            self._unfit.add(worker)
        elif ending.state == "lost":
            log.warning(Note("indexing.worker_lost", worker=worker))
            self._deaths[piece].add(worker)
        self._looked = -math.inf
        if ending.state != "unfit":
            self._interruptions[piece] += 1
        if len(self._deaths[piece]) >= _FATAL_DEATHS:
            self._fatal.append(piece)
        elif self._interruptions[piece] >= _MOST_INTERRUPTIONS and ending.state != "lost":
            self._returned.append(piece)
        else:
            self._waiting.appendleft(piece)

    def _say(self, notice: Note) -> None:
        if notice not in self._said:
            self._said.add(notice)
            log.warning(notice)
