"""An index in a folder."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from rag.access.folders import is_there
from rag.access.viewer import Viewer
from rag.errors import DocumentError, UsageError
from rag.messages import Note
from rag.paths import close_to_others, replacing
from rag.store.access import IndexAccess
from rag.store.jobs import LiveWorker
from rag.store.protocol import Catalogue, Snapshot
from rag.store.restricted import as_seen_by
from rag.store.sqlite.access_records import SqliteAccessRecords
from rag.store.sqlite.connection import (
    FILE_NAME,
    FillTable,
    build_lock,
    explaining_failures,
    is_damage,
    migrate_index,
    no_index,
    open_for_reading,
    open_for_writing,
)
from rag.store.sqlite.migration import version_of
from rag.store.sqlite.schema import STEPS, IndexState, copy_in
from rag.store.sqlite.snapshot import DocumentCache, SqliteSnapshot
from rag.store.sqlite.uploads import FolderUploads
from rag.store.sqlite.vector_file import VectorCache
from rag.store.sqlite.writer import SqliteWriter
from rag.store.stored import Choices

# The cited files that came with a copied index, for as long as this machine lacks their folder.

KEPT_FILES = "files-by-digest"


def keep_file(folder: Path, path: Path, digest: str) -> None:
    (kept := folder / KEPT_FILES).mkdir(mode=0o700, exist_ok=True)
    with replacing(kept / digest) as staged:
        shutil.copyfile(path, staged)


def drop_unused_files(folder: Path, index: Catalogue) -> None:
    with suppress(OSError):  # as a rule there are none
        kept = list((folder / KEPT_FILES).iterdir())
        used = {document.digest for document in index.documents}
        for file in kept:
            if file.is_dir():  # left by a copy that was killed
                shutil.rmtree(file)
            elif file.name not in used:
                file.unlink()


_WITH_TEXT = (f"{FILE_NAME}*", "vectors-*", "paths.json", "ocr", KEPT_FILES)


class SqliteStore:
    """`Store` in a folder, which is also its workspace."""

    outage_seconds = None  # on a network drive, a reader may have to wait for a build

    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self.workspace, self._records = folder, SqliteAccessRecords(folder)
        self.access = IndexAccess(self._records, self.name)
        self._documents, self._vectors = DocumentCache(), VectorCache(folder)
        self.jobs = _NoQueue(self.name)

    @property
    def address(self) -> str:
        return str(self.workspace.resolve())

    def exists(self) -> bool:
        with explaining_failures(self.workspace):
            return (self.workspace / FILE_NAME).exists()

    @contextmanager
    def snapshot(
        self, viewer: Viewer | None = None, *, may_be_empty: bool = False
    ) -> Iterator[Snapshot]:
        folder, fill = self.workspace, self._records.migrate
        with explaining_failures(folder), closing(open_for_reading(folder, fill)) as connection:
            snapshot = SqliteSnapshot(
                connection, self._documents, self._vectors, folder / KEPT_FILES, self._records
            )
            if not snapshot.manifest.passages and not may_be_empty:
                raise no_index(folder)
            yield as_seen_by(viewer, snapshot, self.access)

    @contextmanager
    def writer(
        self, *, rebuild: bool = False, may_lose_paths: bool = False
    ) -> Iterator[SqliteWriter]:
        folder, fill = self.workspace, self._records.migrate
        with explaining_failures(folder), build_lock(folder):
            starts_again = rebuild and self.exists()
            former = _start_again(folder, may_lose_paths, fill) if starts_again else None
            with closing(open_for_writing(folder, fill)) as connection:
                writer = SqliteWriter(connection, folder, self._records)
                self._records.tidy()
                if former:
                    writer.remember(
                        paths=former.paths,
                        excluded=former.excluded,
                        stated={},
                        glossaries={},
                        embedder=former.embedder,
                    )
                    writer.choose(former.choices)
                yield writer
                drop_unused_files(folder, writer)
                if writer.stored_access().records or writer.manifest.choices.locked:
                    _close_to_others(folder, writer.manifest.choices)

    def uploads(self, folder: Path | None = None) -> FolderUploads:
        return FolderUploads(self, folder)

    def read_small_file(self, name: str) -> bytes | None:
        with explaining_failures(self.workspace), suppress(FileNotFoundError):
            return (self.workspace / name).read_bytes()
        return None

    def write_small_file(self, name: str, content: bytes) -> None:
        with explaining_failures(self.workspace):
            if not content:
                (self.workspace / name).unlink(missing_ok=True)
                return
            with replacing(self.workspace / name) as staged:
                staged.write_bytes(content)
                with suppress(OSError):
                    shutil.copymode(self.workspace / FILE_NAME, staged)

    def place_of(self, name: str) -> str:
        return str(self.workspace / name)

    def assisting(self, build: str) -> NoReturn:
        self.jobs.check_attendable()

    def keep_file(self, path: Path, digest: str, *, unless_at: Sequence[Path] = ()) -> None:
        if not (unless_at and all(map(is_there, unless_at))):
            with explaining_failures(self.workspace):
                keep_file(self.workspace, path, digest)

    def fetch_file(self, digest: str, target: Path) -> None:
        if not (kept := self.workspace / KEPT_FILES / digest).is_file():
            raise DocumentError(Note("store.file_gone"))
        shutil.copyfile(kept, target)

    def file_to_read(self, path: Path, digest: str, spare: Path) -> Path:
        return path

    def held_roots(self, roots: Sequence[Path]) -> list[Path]:
        return []

    def indexed_elsewhere(self, roots: Sequence[Path]) -> list[Path]:
        return []

    def close(self) -> None:
        """Nothing stays open between snapshots."""


class _NoQueue:
    """`Jobs` for a folder, which no worker can join."""

    def __init__(self, place: str) -> None:
        self._place = place

    def counts(self) -> None:
        return None

    def workers(self) -> list[LiveWorker]:
        return []

    def check_attendable(self) -> NoReturn:
        raise UsageError(Note("store.workers_need_database", place=self._place))

    def submitting(self, version: str) -> NoReturn:
        self.check_attendable()

    def attending(self, worker: LiveWorker) -> NoReturn:
        self.check_attendable()


def _close_to_others(folder: Path, choices: Choices) -> None:
    """Makes the files that hold text private. Earlier releases let every user read them."""
    own = (path for pattern in _WITH_TEXT for path in folder.glob(pattern))
    for path in (*own, *map(Path, choices.uploads)):
        close_to_others(path)


def _start_again(folder: Path, may_lose_paths: bool, fill: FillTable) -> IndexState | None:
    """A sound index is marked out of date, and answers meanwhile. Any other is deleted.

    Returns what could still be read of a deleted index's manifest.
    """
    former = copy_in(folder)
    with _unless_damaged(), closing(sqlite3.connect(folder / FILE_NAME)) as db:
        former = IndexState.read(db)
        is_ours = version_of(db) <= len(STEPS)
        if is_ours and db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]:
            with db:
                db.execute("BEGIN IMMEDIATE")
                migrate_index(db, fill)
                db.execute("INSERT INTO keywords (keywords) VALUES ('integrity-check')")
                db.execute("UPDATE documents SET reader = ''")
                db.execute("DELETE FROM left_out")
                db.execute("DELETE FROM vectors")
                replace(IndexState.read(db), vectors_current=False).written(db)
            return None
    if not former.paths and not may_lose_paths:
        raise UsageError(Note("store.paths_lost", place=folder))
    if not former.paths:  # an earlier release's, which may have skipped a payroll sheet
        former = replace(former, choices=Choices(holds_back=True))
    for suffix in ("-wal", "-shm", "-journal", ""):
        (folder / f"{FILE_NAME}{suffix}").unlink(missing_ok=True)
    return former


@contextmanager
def _unless_damaged() -> Iterator[None]:
    """Swallows the signs of damage, but not those of a full or busy disk."""
    try:
        yield
    except (sqlite3.Error, ValueError, TypeError) as error:
        if not is_damage(error):
            raise
