"""A worker: it takes job after job, and waits for the database whenever that is away."""

import logging
import os
import secrets
import shutil
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from rag.documents.options import ReadOptions, ocr_cache_in
from rag.errors import BuildOver, RagError, StoreError, StoreUnavailable, file_failure, system_cause
from rag.indexing.assistant import JobRunner
from rag.indexing.dispatch import work_version
from rag.indexing.jobs import EmbedJob, ReadJob, job_from
from rag.messages import Note
from rag.models.registry import ModelRegistry
from rag.store.jobs import Job, JobEnding, Jobs, Lease, LiveWorker, QueueMismatch
from rag.store.protocol import Store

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
