"""What a server does by itself: follows the indexed folders, and tends the question log."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rag.errors import StoreError
from rag.indexing.comparison import Digest
from rag.indexing.watching import Watcher
from rag.insights.vectors import embed_waiting
from rag.serve.service import Service

log = logging.getLogger(__name__)

_LOG_SECONDS = 3600


@contextmanager
def in_background(service: Service, *, watch: bool) -> Iterator[None]:
    """For as long as the server runs."""
    stop = threading.Event()
    for work in [_tend_log, _watch] if watch else [_tend_log]:
        threading.Thread(target=work, args=[service, stop], daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _tend_log(service: Service, stop: threading.Event) -> None:
    service.logging.purge()
    while not stop.wait(_LOG_SECONDS):
        service.logging.purge()
        # A report embeds only a few questions itself, and would not catch up with a busy log.
        with suppress(StoreError):
            while not stop.is_set() and embed_waiting(service.logging.questions, service.engine):
                pass


def _watch(service: Service, stop: threading.Event) -> None:
    uploads, told = service.uploads, set[str]()

    def refresh(digest: Digest) -> None:
        report = uploads.change(lambda: uploads.build(digest=digest))
        for group in ("added", "changed", "removed"):
            for file in getattr(report, group):
                log.info("%s %s", group, file)
        news = [f"skipped {skip.file}: {skip.reason}" for skip in report.skipped]
        news += [f"not read: {skip.file}: {skip.reason}" for skip in report.unread_pages]
        news += [f"set aside {file}: {why}" for file, why in report.set_aside.items()]
        for line in (line for line in news if line not in told):
            log.info("%s", line)
        told.update(news)

    Watcher(service.engine.store, refresh).run(stop)
