"""Adds uploaded files to the index, and removes documents from it, one change at a time."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rag.editions.listing import DocumentInfo
from rag.errors import DocumentError, IndexBusy, NoText, NotIndexed, RagError, UsageError
from rag.indexing.build import BuildOptions
from rag.indexing.comparison import Digest
from rag.indexing.files import GLOSSARIES, SIDECAR
from rag.indexing.replacing import state_successor
from rag.indexing.report import KEPT, IndexReport
from rag.library import Library, engine_of
from rag.paths import as_path, as_text
from rag.text.strings import nfc, printable

_UNSAFE = re.compile(r'[/\\:*?"<>|\n\t]|^[.~]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)', re.I)


class Uploads:
    """The folder that uploaded files are kept in, and their way into the index."""

    def __init__(self, library: Library, folder: Path) -> None:
        self._library = library
        self.folder = folder.resolve()
        self._lock = threading.Lock()
        self.progress: tuple[str, int, int] | None = None

    def path_for(self, name: str) -> Path:
        name = nfc(name)
        is_plain = name == printable(name) and not _UNSAFE.search(name)
        if (
            not is_plain
            or not 0 < len(name.encode()) <= 240
            or name.lower() in (SIDECAR, *GLOSSARIES)
        ):
            raise UsageError(
                f"{printable(name)}: this cannot be a document's name; rename the file"
            )
        return self.folder / as_path(name)

    def add(self, received: Path, target: Path) -> DocumentInfo:
        """A file that cannot be read is not kept, and does not replace an earlier upload."""
        earlier = received.with_suffix(".earlier")
        with self._changing():
            if target.exists():
                target.replace(earlier)
            received.replace(target)
            try:
                with suppress(NoText):  # the file's own entry says why
                    self._build(paths=[self.folder, target], uploads=self.folder)
                entry = next(d for d in self._library.documents() if d.path == str(target))
                if entry.status == "skipped" or entry.stale:
                    cause = (entry.note or "").partition(KEPT)[0]
                    raise DocumentError(f"{as_text(target.name)}: {cause}")
            except RagError:
                target.unlink()
                if earlier.exists():
                    earlier.replace(target)
                with suppress(RagError):  # only to drop the refused file from the list
                    self._library.index(self.folder)
                raise
            earlier.unlink(missing_ok=True)
            return entry

    def remove(self, file: str) -> None:
        """An upload is deleted. A file in the user's own folders is only left out of the index."""
        with self._changing():
            entry = next((d for d in self._library.documents() if d.file == nfc(file)), None)
            if entry is None:
                raise NotIndexed(f"no indexed file is named {file!r}")
            path = Path(entry.path)
            self._library.index(forget=[path], progress=self._report)
            if path.parent == self.folder:
                path.unlink(missing_ok=True)

    def state_successor(self, old: str, new: str | None) -> None:
        with self._changing():
            state_successor(engine_of(self._library).store, old, new)

    def refresh(self, digest: Digest) -> IndexReport:
        """What a watcher does when a folder has changed."""
        with self._changing():
            return self._build(digest=digest)

    def _build(self, **options: Any) -> IndexReport:
        return engine_of(self._library).build(BuildOptions(**options, progress=self._report))

    def _report(self, stage: str, done: int, total: int) -> None:
        self.progress = stage, done, total

    @contextmanager
    def _changing(self) -> Iterator[None]:
        if not self._lock.acquire(blocking=False):
            raise IndexBusy("another change is being indexed; try again when it is done")
        try:
            yield
        finally:
            self.progress = None
            self._lock.release()
