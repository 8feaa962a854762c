"""A worker's life: it takes job after job, and outlasts the database's absences."""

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
from rag.errors import BuildOver, RagError, StoreError, StoreUnavailable, UsageError, file_failure
from rag.indexing.assistant import Assistant
from rag.indexing.dispatch import work_version
from rag.indexing.jobs import EmbedJob, ReadJob, job_from
from rag.models.registry import ModelRegistry
from rag.store.jobs import Attendance, Job, JobEnding, Jobs, LiveWorker, QueueMismatch
from rag.store.protocol import Store

log = logging.getLogger(__name__)

_WAIT_SECONDS = 2.0  # for a job; a new one ends the wait at once
_RETRY_SECONDS = 0.5
_SAID = {
    "done": "done",
    "returned": "handed back",
    "unfit": "handed back with all others like it",
    "interrupted": "given up",
}


def work(store: Store, models: ModelRegistry, stop: threading.Event) -> None:
    """Until `stop` is set. A KeyboardInterrupt ends it sooner, and hands back the job in hand."""
    if store.sharing is None:
        raise UsageError(
            f"{store.name} is a folder, and workers need a database: --index postgresql://..."
        )
    tag = f"{os.getpid()}-{secrets.token_hex(2)}"
    worker = LiveWorker(f"{socket.gethostname()}:{tag}", work_version())
    store.exists()  # a wrong address is an error now, and only later something to wait out
    try:
        with _own_folder(store.workspace, tag) as folder:
            options = ReadOptions(ocr_cache=ocr_cache_in(store.workspace))
            assistant = Assistant(store.sharing, models, folder, options)
            _attend(store.sharing.jobs, worker, assistant, stop, store.name)
    except OSError as error:
        raise file_failure(error, store.workspace) from error


def _attend(
    jobs: Jobs, worker: LiveWorker, assistant: Assistant, stop: threading.Event, index: str
) -> None:
    has_attended, is_waiting = False, False
    while not stop.is_set():
        try:
            with jobs.attending(worker) as attendance:
                has_attended, is_waiting = True, False
                log.info("Waiting for work from %s as %s (Ctrl+C stops it)", index, worker.name)
                _take_jobs(attendance, assistant, stop)
        except StoreError as error:
            # Once it has worked, any failure may be a restart, a restore or an upgrade.
            if not (has_attended or isinstance(error, StoreUnavailable | QueueMismatch)):
                raise
            if not is_waiting:
                log.warning("%s (this worker keeps trying)", str(error))
            is_waiting = True
            time.sleep(_RETRY_SECONDS)


def _take_jobs(attendance: Attendance, assistant: Assistant, stop: threading.Event) -> None:
    try:
        while not stop.is_set():
            started = time.monotonic()
            if (job := attendance.take(_WAIT_SECONDS)) is None:
                if time.monotonic() - started >= _WAIT_SECONDS:
                    assistant.rest()
                continue
            wanted = job_from(job.arguments)
            ending = _attempt(attendance, assistant, job, wanted)
            attendance.finish(job, ending)
            _log_job(wanted, ending, time.monotonic() - started)
    finally:
        assistant.rest()


def _attempt(
    attendance: Attendance, assistant: Assistant, job: Job, wanted: ReadJob | EmbedJob
) -> JobEnding:
    try:
        return assistant.do(wanted, lambda: attendance.holds(job))
    except BuildOver:
        return JobEnding("interrupted", "it is no longer wanted")
    except StoreUnavailable:
        raise
    except StoreError as error:
        assistant.rest()
        return JobEnding("returned", str(error))
    except RagError as error:  # the embedder cannot be had here
        return JobEnding("unfit", str(error))
    except OSError as error:
        return JobEnding("unfit", f"its disk failed: {error.strerror}")
    except Exception as error:  # if it is no accident, the submitter will show it in full
        assistant.rest()
        return JobEnding("returned", f"it met a {type(error).__name__}")


def _log_job(job: ReadJob | EmbedJob, ending: JobEnding, seconds: float) -> None:
    if isinstance(job, ReadJob):
        kind, what = "read", job.state.name
    else:
        kind, what = "embed", f"{len(job.passages)} passages"
    reason = f": {ending.reason}" if ending.reason else ""
    fields = {"job": kind, "outcome": ending.state, "seconds": round(seconds, 3)}
    said = _SAID[ending.state] + reason
    log.info("%s %s: %s (%.1f s)", kind, what, said, seconds, extra={"fields": fields})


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
