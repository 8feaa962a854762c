"""Brings an index up to date: text first, file by file; then vectors."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from rag.errors import StoreError, UsageError
from rag.index import vectors
from rag.index.database import FILE_NAME, Manifest, explaining_failures, open_for_writing
from rag.index.files import display_name, find_files
from rag.index.refresh import Refresh
from rag.index.report import IndexReport
from rag.index.writer import Writer
from rag.models.embedders import EmbedderId, identify
from rag.models.reranker import prepare_reranker
from rag.models.shelf import Models
from rag.settings import DEFAULT_DOCUMENTS, DEFAULT_EMBEDDER

log = logging.getLogger(__name__)

Progress = Callable[[str, int, int], None]  # "reading" or "embedding", done, total


@dataclass(frozen=True, kw_only=True)
class BuildRequest:
    paths: Sequence[Path] = ()
    forget: Sequence[Path] = ()
    rebuild: bool = False
    progress: Progress = lambda stage, done, total: None


def build(models: Models, request: BuildRequest) -> IndexReport:
    folder = models.settings.index
    with explaining_failures(folder):
        for path in request.paths:
            if not path.exists():
                raise StoreError(f"{display_name(path)}: no such file or folder")
        if not (folder / FILE_NAME).exists():
            _roots([], request)  # fail before making a folder
        with _locked(folder):
            former = _discard(folder, request) if request.rebuild else None
            with closing(open_for_writing(folder)) as connection:
                writer = Writer(connection)
                if former:
                    writer.manifest.paths, writer.manifest.embedder = former.paths, former.embedder
                    writer.save_manifest()
                return _update(writer, models, request)


def _update(writer: Writer, models: Models, request: BuildRequest) -> IndexReport:
    folder, manifest = models.settings.index, writer.manifest
    roots = _roots(manifest.paths, request)
    found = find_files(roots, index=folder)
    for root in (path.resolve() for path in request.paths):
        if str(root) not in manifest.paths and root.is_dir() and not any(root.iterdir()):
            raise StoreError(f"no text was found in {display_name(root)}: the folder is empty")
    identity = _choose_embedder(manifest, models)
    refresh = Refresh(writer, found)
    if refresh.to_read:
        # A model that cannot be had stops the build before anything has changed.
        prepare_reranker(models.settings)
        if identity.is_remote:
            log.info("Passages are sent to %s to be embedded.", identity.name)
        models.embedder(identity).query("ready")
    manifest.paths = [str(root) for root in roots]
    if not manifest.vector_file:
        manifest.embedder = identity
    writer.save_manifest()
    report = refresh.run(lambda done, total: request.progress("reading", done, total))
    report.passages = manifest.passages
    is_current = manifest.vectors_current and manifest.embedder == identity
    if not is_current or not vectors.is_intact(folder, manifest):
        if missing := vectors.missing_passages(writer.connection, identity):

            def advance(count: int) -> None:
                report.embedded += count
                request.progress("embedding", report.embedded, len(missing))

            advance(0)
            vectors.embed(writer, folder, identity, models.embedder(identity), missing, advance)
        vectors.publish(writer, folder, identity, complete=True)
    if not report.passages and not request.forget and not report.removed:
        places = ", ".join(display_name(root) for root in roots)
        causes = "; ".join(f"{skip.file}: {skip.reason}" for skip in report.skipped[:5])
        more = f"; and {len(report.skipped) - 5} more" * (len(report.skipped) > 5)
        raise StoreError(f"no text was found in {places} ({causes or 'no files'}{more})")
    return report


def _roots(remembered: list[str], request: BuildRequest) -> list[Path]:
    roots = [Path(path) for path in remembered]
    for path in request.forget:
        if path.resolve() not in roots:
            known = ", ".join(display_name(root) for root in roots) or "none"
            raise UsageError(f"{display_name(path)} is not one of the index's paths ({known})")
        roots.remove(path.resolve())
    if not roots and not request.paths and not request.forget:
        if not DEFAULT_DOCUMENTS.is_dir():
            raise StoreError(f"there is no {DEFAULT_DOCUMENTS} here; name a folder: rag index PATH")
        return [DEFAULT_DOCUMENTS.resolve()]
    return list(dict.fromkeys([*roots, *(path.resolve() for path in request.paths)]))


def _choose_embedder(manifest: Manifest, models: Models) -> EmbedderId:
    name, own = models.settings.embedder, manifest.embedder
    base_url = models.settings.embedder_base_url
    if own and (name is None or (name == own.name and not Path(name).is_dir())):
        return identify(own.name, base_url) if own.is_remote and base_url else own
    chosen = identify(name or DEFAULT_EMBEDDER, base_url)
    if own and own.key != chosen.key:
        log.info("Embedding again with %s in place of %s.", chosen.name, own.name)
    return chosen


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "build.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise StoreError(f"another build is writing to {folder}; wait for it to finish") from None
    try:
        yield
    finally:
        lock.release()


def _discard(folder: Path, request: BuildRequest) -> Manifest:
    """Delete the index, keeping its paths and embedder if they can still be read."""
    former = Manifest()
    with (
        suppress(sqlite3.Error, ValueError, TypeError),
        closing(sqlite3.connect(folder / FILE_NAME)) as connection,
    ):
        former = Manifest.read(connection)
    for root in _roots(former.paths, request):
        if not os.access(root, os.R_OK):
            raise StoreError(f"{display_name(root)} is missing; restore it, or add --forget for it")
    for suffix in ("-wal", "-shm", ""):
        (folder / f"{FILE_NAME}{suffix}").unlink(missing_ok=True)
    return former
