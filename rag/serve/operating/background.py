"""What a server does by itself: it loads the models, follows the folders and tends the question
log.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from rag.answers.answering import Run
from rag.engine import Engine
from rag.errors import ModelError, NoIndex, RagError, StoreError
from rag.indexing.folders.comparison import Digest
from rag.indexing.folders.watching import Watcher
from rag.insights.topics import embed_waiting
from rag.messages import Note
from rag.models.onnx.encoder import NARROW_CALLS
from rag.search.searcher import Stages
from rag.serve.service import Service

# Loads, ahead of the first question, what it would otherwise wait for.

log = logging.getLogger(__name__)

_TEXT = "규정 policy"


def warm_up(engine: Engine) -> None:
    """Nothing is sent to a served model. NoIndex while there is nothing to ask."""
    models = engine.models
    with engine.services(Run()) as services:
        embedder = services.snapshot.manifest.embedder
        local = embedder if embedder and embedder.is_local else None
        stages = Stages(vectors=local is not None, rerank=False)
        replace(services.searcher, stages=stages).search(_TEXT, 1)
    # Only then does a model load its whole vocabulary, which would hold up an early question.
    for _ in range(NARROW_CALLS + 1):
        models.reranker().scores(_TEXT, [_TEXT])
        if local:
            models.embedder(local).query(_TEXT)
    if engine.agent:
        try:
            models.entailment().chances(_TEXT, _TEXT)
        except ModelError as error:  # answers do without it, and say so
            log.warning(Note("common.warning", what=error))


# What a server does by itself: loads the models, follows the folders, tends the question log.

_LOG_SECONDS, _RULES_SECONDS = 3600, 5
_RETRY_SECONDS, _AFTER_FAILURE_SECONDS = 1, 30

Task = Callable[[Service, threading.Event], None]  # goes on until it is done, or told to stop


@contextmanager
def in_background(service: Service, *, watch: bool) -> Iterator[None]:
    """For as long as the server runs."""
    stop = threading.Event()
    wanted: dict[Task, bool] = {
        _load_models: service.lifecycle.models == "loading",
        _tend_log: True,
        _catch_up: service.logging.is_on,
        _watch: watch,
        _follow_rules: True,
    }
    for task in filter(wanted.get, wanted):
        thread = threading.Thread(target=_keep_at, args=[task, service, stop], daemon=True)
        service.lifecycle.threads.append(thread)
        thread.start()
    try:
        yield
    finally:
        stop.set()


def _keep_at(task: Task, service: Service, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            task(service, stop)
            return
        except Exception:
            log.exception(Note("serve.background_failed"))
            stop.wait(_AFTER_FAILURE_SECONDS)


def _load_models(service: Service, stop: threading.Event) -> None:
    """A server that was ready while empty stays so, or the first upload would take them all out."""
    lifecycle, pause = service.lifecycle, 0
    while not stop.wait(pause):
        pause = _RETRY_SECONDS
        try:
            warm_up(service.engine)
        except NoIndex:
            lifecycle.models = "loaded"
        except StoreError:
            pass  # readiness says so by itself
        except RagError as error:
            log.error(Note("common.error", what=error))
            pause = _AFTER_FAILURE_SECONDS
            if lifecycle.models == "loading":
                lifecycle.models = "failed"
        else:
            lifecycle.models = "loaded"
            return


def _catch_up(service: Service, stop: threading.Event) -> None:
    while not stop.wait(_RETRY_SECONDS):
        service.logging.catch_up()
    service.logging.catch_up()


def _tend_log(service: Service, stop: threading.Event) -> None:
    service.logging.purge()
    while not stop.wait(_LOG_SECONDS):
        service.logging.purge()
        # A report embeds only a few questions itself, and would not catch up with a busy log.
        with suppress(StoreError):
            while not stop.is_set() and embed_waiting(service.logging.questions, service.engine):
                pass


def _follow_rules(service: Service, stop: threading.Event) -> None:
    """An idle server too records a changed rule or account, so that no restore undoes it unseen."""
    while not stop.wait(_RULES_SECONDS):
        with suppress(StoreError):
            service.accounts.losses()
            service.engine.access()


def _watch(service: Service, stop: threading.Event) -> None:
    uploads, told = service.uploads, set[Note]()

    def refresh(digest: Digest) -> None:
        report = uploads.change(lambda: uploads.build(digest=digest))
        for group in ("added", "changed", "removed"):
            for file in getattr(report, group):
                log.info(Note(f"serve.watch_{group}", file=file))
        news = [Note("serve.watch_skipped", file=s.file, reason=s.reason) for s in report.skipped]
        news += [
            Note("serve.watch_not_read", file=s.file, reason=s.reason) for s in report.unread_pages
        ]
        news += [
            Note("serve.watch_set_aside", file=file, reason=why)
            for file, why in report.set_aside.items()
        ]
        for line in (line for line in news if line not in told):
            log.info(line)
        told.update(news)

    Watcher(service.engine.store, refresh).run(stop)
