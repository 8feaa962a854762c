"""The queue by which a build hands its work to workers on any machine.

A build's *submitter* holds the index's writer, so there is one at a time. Jobs do not outlive it.
"""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple, Protocol

from rag.errors import StoreError
from rag.messages import Note

JobArguments = Mapping[str, Any]  # JSON


class QueueMismatch(StoreError):
    """The queue is in use by an installation with other tables. Its note has a `cause`."""


class Job(NamedTuple):
    """One piece of work."""

    id: int
    arguments: JobArguments


class JobEnding(NamedTuple):
    """What became of a job. Each ends once: trying again is a new job.

    returned: the submitter is to do it. unfit: this worker can do none of this submission.
    interrupted: its worker stopped, froze or lost the database. lost: its worker died.
    """

    state: Literal["done", "returned", "unfit", "interrupted", "lost"]
    reason: Note | None = None  # what the worker lacks, for the submitter to tell
    worker: str = ""


class LiveWorker(NamedTuple):
    """A worker that is connected and shows signs of life."""

    name: str
    version: str


class JobCounts(NamedTuple):
    """The queue at a glance."""

    waiting: int
    running: int
    workers: int


class Submission(Protocol):
    """The submitter's end of the queue. Leaving it drops the jobs that are left."""

    def submit(self, arguments: JobArguments) -> int:
        """Returns the job's id."""

    def withdraw(self) -> Collection[int]:
        """Drops the jobs that no worker has taken."""

    def endings(self, seconds: float) -> Mapping[int, JobEnding]:
        """Of the jobs that have ended since the last call. It waits up to so long for one."""


class Lease(Protocol):
    """A worker's place in the queue, which its heartbeat renews.

    Leaving it interrupts the job in hand.
    """

    def take(self, seconds: float) -> Job | None:
        """The oldest job for this worker's version, or None after waiting up to so long."""

    def holds(self, job: Job) -> bool:
        """False once the job has been given up for lost, or dropped."""

    def finish(self, job: Job, ending: JobEnding) -> None:
        """It has no effect unless this worker holds the job."""


class Jobs(Protocol):
    """The queue of one index. Making the object touches nothing."""

    def counts(self) -> JobCounts | None:
        """It is cheap. Zeros if no worker has ever come, and None if none ever can."""

    def workers(self) -> list[LiveWorker]:
        """Those that are there now. It is as cheap."""

    def check_attendable(self) -> None:
        """UsageError if this store can have no workers, and StoreError if it cannot be reached."""

    def submitting(self, version: str) -> AbstractContextManager[Submission]:
        """For the workers of this version, once there are any. It drops all earlier jobs."""

    def attending(self, worker: LiveWorker) -> AbstractContextManager[Lease]:
        """Makes the queue if need be. It takes over this process's connections to the store."""
