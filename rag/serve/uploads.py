"""Adds uploaded files to the index, and removes documents from it, one change at a time."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from rag.access.folders import is_there
from rag.access.records import FileText
from rag.access.viewer import OPEN, Needs, Viewer
from rag.editions.listing import DocumentInfo
from rag.engine import Engine
from rag.errors import (
    DocumentError,
    IndexBusy,
    NoIndex,
    NoText,
    NotIndexed,
    RagError,
    StoreUnavailable,
    UsageError,
)
from rag.indexing.build import BuildOptions
from rag.indexing.folders.files import is_set_apart
from rag.indexing.report import IndexReport, cause_in
from rag.indexing.restrictions import choose_groups
from rag.messages import Note
from rag.paths import as_path
from rag.serve.replies import Refusal
from rag.store.access_decisions import with_groups
from rag.store.stored import digest_of
from rag.store.uploads import BuildProgress
from rag.text.decoding import as_text
from rag.text.strings import nfc, printable

T = TypeVar("T")

_UNSAFE = re.compile(r'[/\\:*?"<>|\n\t]|^[.~]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)', re.I)
_PATIENCE = 600  # seconds that a queued change waits for another


class Uploads:
    """A server's changes to the documents. With no `folder`, uploads go where they went before."""

    def __init__(self, engine: Engine, folder: Path | None = None) -> None:
        self._engine, self._storage = engine, engine.store.uploads(folder)
        self.folder = self._storage.folders[0]

    @property
    def progress(self) -> BuildProgress | None:
        """How far the change that is under way has got."""
        return self._storage.progress()

    def new_part(self) -> Path:
        """A local file to receive an upload in."""
        return self._storage.new_part()

    def remember_place(self) -> None:
        """Lets a server that is started without being told find the uploads again."""
        self._storage.remember_folders()

    def holds(self, path: Path) -> bool:
        """Whether an indexed file is an upload."""
        return path.parent in self._storage.folders

    def change(self, work: Callable[[], T], *, wait: bool = False) -> T:
        """Every change goes through here. IndexBusy during another, or with `wait`, after long."""
        deadline = time.monotonic() + (_PATIENCE if wait else 0)
        while True:
            try:
                with self._storage.changing():
                    try:
                        return work()
                    finally:
                        self._engine.store.access.forget()
            except IndexBusy:
                if time.monotonic() >= deadline:
                    raise
            time.sleep(0.5)

    def path_for(self, name: str) -> Path:
        """An upload that is replaced stays in the folder that it was uploaded to."""
        name = nfc(name)
        is_plain = name == printable(name) and not _UNSAFE.search(name)
        if is_set_apart(Path(name)):
            raise UsageError(Note("uploads.not_a_document", name=printable(name)))
        if not is_plain or not 0 < len(name.encode()) <= 240:
            raise UsageError(Note("uploads.wrong_name", name=printable(name)))
        places = [folder / as_path(name) for folder in self._storage.folders]
        return next(filter(is_there, places), places[0])

    def add(
        self,
        received: Path,
        target: Path,
        viewer: Viewer | None,
        *,
        needs: Needs | None = None,  # None: those of the document that it is an edition of
        replace: bool = True,
    ) -> DocumentInfo:
        """A file that cannot be read is not kept, and does not replace an earlier upload."""
        if viewer and not viewer.meets(self._needs_at(target)):
            raise Refusal("editing")
        if not replace and self._is_taken(received, target, viewer):
            raise Refusal("exists")
        if needs is not None:
            choose_groups(self._engine.store, FileText(target, digest_of(received)), needs)
        try:
            with self._storage.receiving(target, received) as file:
                entry = self._index(target, file)
        except StoreUnavailable:
            raise
        except BaseException:
            with suppress(RagError):  # this build only drops the refused file from the list
                self.build(uploads=target.parent, uploaded=target, looks_at_folders=False)
            raise
        if viewer is None:
            return entry
        # It may have inherited groups that its sender lacks.
        note = Note("uploads.withheld")
        hidden = DocumentInfo(file=as_text(target.name), path="", status="current", note=note)
        return next((d for d in self._listed(viewer) if d.path == str(target)), hidden)

    def remove(self, file: str, viewer: Viewer | None) -> None:
        """An upload is deleted. A file in the user's own folders is only left out of the index."""
        path = self._path_of(file, viewer)
        self.build(forget=[path], deletes_uploads=True, looks_at_folders=False)
        if self.holds(path):
            self._storage.delete(path)

    def set_groups(self, file: str, needs: Needs) -> None:
        if not self.holds(path := self._path_of(file, None)):
            raise Refusal("not_an_upload")
        store = self._engine.store
        with store.snapshot(may_be_empty=True) as snapshot:
            decided = with_groups(store.access, snapshot, path, needs)
        store.access.save(decided)

    def build(self, **options: Any) -> IndexReport:
        return self._engine.build(BuildOptions(**options, progress=self._report))

    def _index(self, target: Path, file: Path) -> DocumentInfo:
        """Takes in an upload whose bytes are in `file`. DocumentError if it cannot be read."""
        skipped = []
        with suppress(NoText):  # the file's own entry says why
            skipped = self.build(
                uploads=target.parent,
                arriving={target: file},
                uploaded=target,
                looks_at_folders=False,
            ).skipped
        entry = next((d for d in self._listed(None) if d.path == str(target)), None)
        reasons = [skip.reason for skip in skipped if entry and skip.file == entry.file]
        if entry and entry.status != "skipped" and not reasons:
            return entry
        reason = next(iter(reasons), None) or (entry and entry.note) or Note("documents.no_text")
        name = as_text(target.name)
        raise DocumentError(Note("common.about", subject=name, what=cause_in(reason)))

    def _report(self, stage: str, done: int, total: int) -> None:
        self._storage.report((stage, done, total))

    def _listed(self, viewer: Viewer | None) -> list[DocumentInfo]:
        return self._engine.documents(viewer=viewer)

    def _needs_at(self, target: Path) -> Needs:
        with suppress(NoIndex):
            return self._engine.access().needs.get(target, OPEN)
        return OPEN

    def _path_of(self, file: str, viewer: Viewer | None) -> Path:
        entry = next((d for d in self._listed(viewer) if d.file == nfc(file)), None)
        if entry is None:
            raise NotIndexed(Note("store.no_such_file", name=file))
        return Path(entry.path)

    def _is_taken(self, received: Path, target: Path, viewer: Viewer | None) -> bool:
        """The same bytes again replace nothing, so that a page may resend after a reload."""
        with suppress(NoIndex):
            if digest := self._storage.digest_at(target):
                return digest != digest_of(received)
            return any(entry.file == as_text(target.name) for entry in self._listed(viewer))
        return False
