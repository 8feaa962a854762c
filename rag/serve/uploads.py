"""Adds uploaded files to the index, and removes documents from it, one change at a time."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import date
from itertools import count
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
from rag.indexing.restrictions import choose_groups, take_groups
from rag.indexing.statements import Replacement, state_effective
from rag.messages import Note
from rag.paths import as_path
from rag.serve.replies import Refusal
from rag.store.access_decisions import with_groups
from rag.store.names import find_document
from rag.store.stored import digest_of
from rag.store.uploads import BuildProgress
from rag.text.decoding import as_text
from rag.text.strings import nfc, printable

T = TypeVar("T")

_UNSAFE = re.compile(r'[/\\:*?"<>|\n\t]|^[.~]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)', re.I)
_PATIENCE = 600  # seconds that a queued change waits for another
_LONGEST_STEM = 220  # bytes, so that a name with a date added still fits a file system


@dataclass(frozen=True)
class Replacing:
    """What an upload is asked to replace, and how."""

    file: str | None = None  # None: the upload of its name, or else the file that is cited by it
    keep: bool | None = None  # the old text as the earlier edition; None: where that is of use
    effective: date | None = None  # the upload's first day


_NAMESAKE = Replacing()


@dataclass(frozen=True)
class _Replaced:
    """The file that an upload replaces. It may be a copy of the document that has its text."""

    path: Path
    is_copy: bool
    replacement: Replacement

    @property
    def text(self) -> FileText:
        return FileText(self.path, self.replacement.old.digest)

    def needs_a_copy(self, target: Path) -> bool:
        """Whether its text is to be kept, and would be lost by writing to `target`."""
        return self.replacement.keeps and self.path == target and not self.is_copy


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
        replacing: Replacing | None = _NAMESAKE,  # None: it may replace nothing
    ) -> DocumentInfo:
        """A file that cannot be read is not kept, and replaces nothing."""
        if viewer and not viewer.meets(self._needs_at(target)):
            raise Refusal("editing")
        store, digest = self._engine.store, digest_of(received)
        if replacing is None and self._is_taken(target, digest, viewer):
            raise Refusal("exists")
        old = self._replaced(replacing, target, digest, viewer) if replacing else None
        if old and old.path != target:  # the upload that has its name may be another rule
            target = self._free_path(target, "", digest)
        if needs is not None:
            choose_groups(store, FileText(target, digest), needs)
        elif old and old.path != target:
            take_groups(store, FileText(target, digest), old.text)
        with self._keeping(old) if old and old.needs_a_copy(target) else nullcontext():
            self._take_in(received, target, old.replacement if old else None)
        if old and old.path != target and not old.replacement.keeps:
            self._remove(old.path)
        elif not old and replacing and replacing.effective:
            name = next(d.file for d in self._listed(None) if d.path == str(target))
            state_effective(store, name, replacing.effective, None)
        # It may have inherited groups that its sender lacks.
        note = Note("uploads.withheld")
        hidden = DocumentInfo(file=as_text(target.name), path="", status="current", note=note)
        return next((d for d in self._listed(viewer) if d.path == str(target)), hidden)

    def remove(self, file: str, viewer: Viewer | None) -> None:
        """An upload is deleted. A file in the user's own folders is only left out of the index."""
        self._remove(Path(self._entry_of(file, viewer).path))

    def set_groups(self, file: str, needs: Needs) -> None:
        if not self.holds(path := Path(self._entry_of(file, None).path)):
            raise Refusal("not_an_upload")
        store = self._engine.store
        with store.snapshot(may_be_empty=True) as snapshot:
            decided = with_groups(store.access, snapshot, path, needs)
        store.access.save(decided)

    def build(self, **options: Any) -> IndexReport:
        return self._engine.build(BuildOptions(**options, progress=self._report))

    def _remove(self, path: Path) -> None:
        self.build(forget=[path], deletes_uploads=True, looks_at_folders=False)
        if self.holds(path):
            self._storage.delete(path)

    def _replaced(
        self, asked: Replacing, target: Path, digest: str, viewer: Viewer | None
    ) -> _Replaced | None:
        """None if there is no text to replace, or if it is the same, as when a page resends."""
        if not (asked.file or self._engine.has_passages()):
            return None
        listed = self._listed(viewer)
        entry = _named(asked.file, listed) if asked.file else _namesake_of(target, listed)
        if entry is None and asked.file and self._digest_at(target) != digest:
            raise NotIndexed(Note("store.no_such_file", name=asked.file))
        if entry is None or entry.status == "skipped":
            return None
        with self._engine.store.snapshot(viewer) as snapshot:
            old, path = find_document(snapshot, entry.file), Path(entry.path)
            is_lost = path == target and snapshot.file_change(old) is not None
        # A program that only sends a name again expects one document under it, as with any PUT.
        is_worth_keeping = not self.holds(path) or bool(asked.file and old.effective)
        replacement = Replacement(
            old=old,
            digest=digest,
            keeps=(is_worth_keeping if asked.keep is None else asked.keep) and not is_lost,
            has_copies=any(other.duplicate_of == old.name for other in listed),
            effective=asked.effective,
            today=self._engine.day(None),
        )
        is_copy = entry.duplicate_of is not None
        return None if old.digest == digest else _Replaced(path, is_copy, replacement)

    @contextmanager
    def _keeping(self, old: _Replaced) -> Iterator[None]:
        """Copies an upload that is about to be overwritten, so that no failure can lose its text.

        The copy is a mere duplicate until the new text is in. If that never comes, it goes again.
        """
        store, document = self._engine.store, old.replacement.old
        path = self._free_path(old.path, f" ({document.effective or 'old'})", document.digest)
        part = self.new_part()
        try:
            with store.snapshot() as snapshot, snapshot.open_file(document) as file:
                part.write_bytes(file.read())
            take_groups(store, FileText(path, document.digest), old.text)
            self._take_in(part, path, None)
        finally:
            part.unlink(missing_ok=True)
        try:
            yield
        except StoreUnavailable:
            raise
        except BaseException:
            with suppress(RagError):
                if self._digest_at(old.path) == document.digest:
                    self._remove(path)
            raise

    def _free_path(self, upload: Path, mark: str, digest: str) -> Path:
        """The upload's name with a mark after its stem, and a number if other bytes have that."""
        stem = as_text(upload.stem).encode()[:_LONGEST_STEM].decode(errors="ignore")
        marked = (f"{stem}{mark}{f' ({number})' if number > 1 else ''}" for number in count(1))
        paths = (upload.with_name(as_path(name) + upload.suffix) for name in marked)
        return next(path for path in paths if self._digest_at(path) in (None, digest))

    def _take_in(self, received: Path, target: Path, replacement: Replacement | None) -> None:
        try:
            with self._storage.receiving(target, received) as file:
                self._index(target, file, replacement)
        except StoreUnavailable:
            raise
        except BaseException:
            with suppress(RagError):  # this build only drops the refused file from the list
                self.build(uploads=target.parent, uploaded=target, looks_at_folders=False)
            raise

    def _index(self, target: Path, file: Path, replacement: Replacement | None) -> None:
        """Takes in an upload whose bytes are in `file`. DocumentError if it cannot be read."""
        skipped = []
        with suppress(NoText):  # the file's own entry says why
            skipped = self.build(
                uploads=target.parent,
                arriving={target: file},
                uploaded=target,
                replacement=replacement,
                looks_at_folders=False,
            ).skipped
        entry = next((d for d in self._listed(None) if d.path == str(target)), None)
        reasons = [skip.reason for skip in skipped if entry and skip.file == entry.file]
        if entry and entry.status != "skipped" and not reasons:
            return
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

    def _digest_at(self, upload: Path) -> str | None:
        with suppress(NoIndex):
            return self._storage.digest_at(upload)
        return None

    def _entry_of(self, file: str, viewer: Viewer | None) -> DocumentInfo:
        if (entry := _named(file, self._listed(viewer))) is None:
            raise NotIndexed(Note("store.no_such_file", name=file))
        return entry

    def _is_taken(self, target: Path, digest: str, viewer: Viewer | None) -> bool:
        """The same bytes again replace nothing, so that a page may resend after a reload."""
        if there := self._digest_at(target):
            return there != digest
        with suppress(NoIndex):
            return any(entry.file == as_text(target.name) for entry in self._listed(viewer))
        return False


def _named(file: str, listed: list[DocumentInfo]) -> DocumentInfo | None:
    return next((entry for entry in listed if entry.file == nfc(file)), None)


def _namesake_of(target: Path, listed: list[DocumentInfo]) -> DocumentInfo | None:
    """The upload at that path, or else a file of its name that nothing has replaced yet."""
    name = as_text(target.name)
    at_path = (entry for entry in listed if entry.path == str(target))
    named = (entry for entry in listed if entry.file == name and not entry.superseded_by)
    return next(at_path, None) or next(named, None)
