"""A worker, which reads and embeds for the builds of other machines."""

import logging
import os
import secrets
import shutil
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from rag.documents.blocks import ReadOptions, ocr_cache_in
from rag.documents.content import Content, Page
from rag.documents.notices import listed, waits_for_libreoffice, waits_for_ocr
from rag.documents.worker import FileReader
from rag.errors import (
    BuildOver,
    DocumentError,
    ModelError,
    PasswordNeeded,
    RagError,
    StoreError,
    StoreUnavailable,
    file_failure,
    system_cause,
)
from rag.indexing.embedding import embed
from rag.indexing.reading import new_document, spare_file
from rag.indexing.workers.dispatch import PROBE, EmbedJob, ReadJob, job_from, work_version
from rag.messages import Note
from rag.models.registry import ModelRegistry
from rag.store.jobs import Job, JobEnding, Jobs, Lease, LiveWorker, QueueMismatch
from rag.store.protocol import Store, Writer

# Does one job for another machine's build.
#
# It stores only what the submitter would have stored. At any doubt the job goes back, so that even
# a refusal is the submitter's own and never comes from a fault of this machine.

_SAME_WEIGHTS = 0.995  # a cosine; processors differ a little in their integer arithmetic


class JobRunner:
    """Does a worker's jobs. It keeps a writer, and a process to read in, between them."""

    def __init__(
        self, store: Store, models: ModelRegistry, folder: Path, options: ReadOptions
    ) -> None:
        """`folder` is its own, for a file's copy and the spool."""
        self._store, self._models, self._folder, self._options = store, models, folder, options
        self._held = ExitStack()
        self._tools: tuple[Writer, FileReader] | None = None
        self._is_compared = False

    def do(self, job: ReadJob | EmbedJob, is_wanted: Callable[[], bool]) -> JobEnding:
        """BuildOver if the job is no longer wanted by the time that it is done."""
        writer, reader = self._tools_for(job.build)
        if isinstance(job, EmbedJob):
            self._compare_weights(job)
            try:
                embed(writer, job.embedder, self._models, job.passages)
            except ModelError:  # a server's complaint may quote the passages
                return JobEnding(
                    "unfit", Note("indexing.worker_embedder_failed", embedder=job.embedder.name)
                )
            return JobEnding("done")
        try:
            with spare_file(job.path, self._folder) as copy:
                self._store.fetch_file(job.state.digest or "", copy)
                contents = _checked(reader.read(copy, self._options), job, is_wanted)
            writer.put(new_document(job.path, job.state, contents))
        except DocumentError as error:
            return JobEnding("returned", _lack_behind(error, job))
        return JobEnding("done")

    def release(self) -> None:
        """Lets go of its connection and its process, until the next job."""
        self._tools, self._is_compared = None, False
        self._held.close()

    def _tools_for(self, build: str) -> tuple[Writer, FileReader]:
        if self._tools is None or self._tools[0].build != build:
            self.release()
            writer = self._held.enter_context(self._store.assisting(build))
            self._tools = writer, self._held.enter_context(FileReader(self._folder))
        return self._tools

    def _compare_weights(self, job: EmbedJob) -> None:
        """Before any passage goes to the embedder, which may be another server than was meant."""
        if not self._is_compared:
            (own,) = self._models.embedder(job.embedder).passages([PROBE])
            if len(own) != len(job.probe) or np.dot(own, job.probe) < _SAME_WEIGHTS:
                raise ModelError(Note("indexing.worker_other_vectors", embedder=job.embedder.name))
            self._is_compared = True


def _checked(
    contents: Iterable[Content], job: ReadJob, is_wanted: Callable[[], bool]
) -> Iterator[Content]:
    """This runs inside `put`, which an exception undoes."""
    for content in contents:
        if job.has_ocr and isinstance(content, Page) and waits_for_ocr(content.notices):
            raise DocumentError(listed(content.notices))
        yield content
    if not is_wanted():
        raise BuildOver(Note("indexing.build_over"))


def _lack_behind(error: DocumentError, job: ReadJob) -> Note | None:
    """What this worker lacks. It is never the error's own words, which may quote the file."""
    if isinstance(error, PasswordNeeded):
        return Note("indexing.worker_has_no_password")
    if job.has_ocr and waits_for_ocr([error.note]):
        return Note("indexing.worker_has_no_ocr")
    return (
        Note("indexing.worker_has_no_libreoffice") if waits_for_libreoffice([error.note]) else None
    )


# A worker: it takes job after job, and waits for the database whenever that is away.

log = logging.getLogger(__name__)

_WAIT_SECONDS = 2.0  # for a job; a new one ends the wait at once
_RETRY_SECONDS = 0.5


def work(store: Store, models: ModelRegistry, stop: threading.Event) -> None:
    """Until `stop` is set. A KeyboardInterrupt ends it sooner, and hands back the job in hand."""
    tag = f"{os.getpid()}-{secrets.token_hex(2)}"
    worker = LiveWorker(f"{socket.gethostname()}:{tag}", work_version())
    store.jobs.check_attendable()  # a wrong address is an error now, and later is waited out
    try:
        with _own_folder(store.workspace, tag) as folder:
            options = ReadOptions(ocr_cache=ocr_cache_in(store.workspace))
            runner = JobRunner(store, models, folder, options)
            _serve_queue(store.jobs, worker, runner, stop, store.name)
    except OSError as error:
        raise file_failure(error, store.workspace) from error


def _serve_queue(
    jobs: Jobs, worker: LiveWorker, runner: JobRunner, stop: threading.Event, index: str
) -> None:
    has_connected, is_waiting = False, False
    while not stop.is_set():
        try:
            with jobs.attending(worker) as lease:
                has_connected, is_waiting = True, False
                log.info(Note("indexing.worker_waiting", index=index, worker=worker.name))
                _take_jobs(lease, runner, stop)
        except StoreError as error:
            # Once it has worked, any failure may be a restart, a restore or an upgrade.
            if not (has_connected or isinstance(error, StoreUnavailable | QueueMismatch)):
                raise
            if not is_waiting:
                log.warning(Note("indexing.worker_keeps_trying", error=error))
            is_waiting = True
            time.sleep(_RETRY_SECONDS)


def _take_jobs(lease: Lease, runner: JobRunner, stop: threading.Event) -> None:
    try:
        while not stop.is_set():
            started = time.monotonic()
            if (job := lease.take(_WAIT_SECONDS)) is None:
                if time.monotonic() - started >= _WAIT_SECONDS:
                    runner.release()
                continue
            wanted = job_from(job.arguments)
            ending = _attempt(lease, runner, job, wanted)
            lease.finish(job, ending)
            _log_job(wanted, ending, time.monotonic() - started)
    finally:
        runner.release()


def _attempt(lease: Lease, runner: JobRunner, job: Job, wanted: ReadJob | EmbedJob) -> JobEnding:
    try:
        return runner.do(wanted, lambda: lease.holds(job))
    except BuildOver:
        return JobEnding("interrupted", Note("indexing.no_longer_wanted"))
    except StoreUnavailable:
        raise
    except StoreError as error:
        runner.release()
        return JobEnding("returned", error.note)
    except RagError as error:  # the embedder cannot be had here
        return JobEnding("unfit", error.note)
    except OSError as error:
        return JobEnding("unfit", Note("indexing.worker_disk_failed", cause=system_cause(error)))
    except Exception as error:  # if it is no accident, the submitter will show it in full
        runner.release()
        return JobEnding(
            "returned", Note("indexing.worker_met_exception", exception=type(error).__name__)
        )


def _log_job(job: ReadJob | EmbedJob, ending: JobEnding, seconds: float) -> None:
    outcome = Note(f"indexing.job_{ending.state}")
    if ending.reason:
        outcome = Note("common.about", subject=outcome, what=ending.reason)
    if isinstance(job, ReadJob):
        kind, name = "read", job.state.name
        note = Note("indexing.read_job_ended", file=name, outcome=outcome, seconds=seconds)
    else:
        kind, count = "embed", len(job.passages)
        note = Note("indexing.embed_job_ended", count=count, outcome=outcome, seconds=seconds)
    fields = {"job": kind, "outcome": ending.state, "seconds": round(seconds, 3)}
    log.info(note, extra={"fields": fields})


@contextmanager
def _own_folder(workspace: Path, tag: str) -> Iterator[Path]:
    """A killed worker leaves a copy of a document in its folder, so the next one clears that."""
    workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
    for left in workspace.glob("worker-*/"):
        with suppress(OSError), FileLock(f"{left}.lock", timeout=0):  # a Timeout is an OSError
            _remove(left)
    folder = workspace / f"worker-{tag}"
    with FileLock(f"{folder}.lock"):
        folder.mkdir()
        try:
            yield folder
        finally:
            _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # on Windows, releasing the lock does this
        Path(f"{folder}.lock").unlink()
