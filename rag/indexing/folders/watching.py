"""What has changed in the indexed folders since the last build, and watching for more."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from rag.errors import IndexBusy, ModelError, NoIndex, NoText, RagError
from rag.indexing.folders.comparison import Comparison, Digest
from rag.indexing.folders.files import FoundFiles, find_files, stored_files
from rag.messages import Note
from rag.store.protocol import Catalogue, Store
from rag.store.stored import digest_of

# What has happened in the indexed folders since the last build.


class PendingFile(NamedTuple):
    """A file that the next build would add, read again or remove."""

    file: str
    change: Literal["new", "changed", "missing"]


def files_now(index: Catalogue, store: Store) -> FoundFiles:
    """What the index's paths hold at this moment."""
    manifest = index.manifest
    roots = [Path(path) for path in manifest.paths]
    return find_files(
        roots,
        index=store.workspace,
        excluded=[Path(path) for path in manifest.excluded],
        choices=manifest.choices,
        held=stored_files(index, store, roots),
    )


def pending_files(index: Catalogue, store: Store) -> list[PendingFile]:
    """It reads every file's bytes, as a build does."""
    found = files_now(index, store)
    compared = Comparison(index, found)
    known = {file.path: file.state for file in index.left_out()}
    states = compared.to_read | {path: file.state for path, file in compared.left_out.items()}
    pending = [
        PendingFile(s.name, "missing") for p, s in compared.indexed.items() if p not in found.files
    ]
    for path, state in states.items():
        before = known.get(path) or compared.indexed.get(path)
        if path not in found.files:
            continue
        if before is None:
            pending.append(PendingFile(state.name, "new"))
        elif before.digest and before.digest != state.digest:
            pending.append(PendingFile(state.name, "changed"))
    return sorted(pending)


# Follows the indexed folders. It looks, rather than listens, so it also works on a share.

log = logging.getLogger(__name__)

SETTLE_SECONDS = 3.0  # that a file must stay the same for; less, and it may still be copied
_PAUSE = 1.0
_RETRY_SECONDS = 60.0

Stamp = tuple[int, int, int]  # size, and the times of the last writing and of any change


class Watcher:
    """Calls `refresh` whenever a file has changed and then stayed the same for a while."""

    def __init__(
        self, store: Store, refresh: Callable[[Digest], object], *, quotes_models: bool = False
    ) -> None:
        """A model's complaint may quote a passage, so it is logged only with `quotes_models`."""
        self._store, self._refresh, self._quotes_models = store, refresh, quotes_models
        self._seen: dict[Path, tuple[Stamp | None, float]] = {}  # and since when; None: it is gone
        self._indexed: dict[Path, Stamp | None] = {}
        self._digests: dict[Path, tuple[Stamp, str]] = {}
        self._unsettled: set[Path] = set()
        self._not_before = 0.0
        self._looking = 0.0  # seconds that the last look took

    def run(self, stop: threading.Event) -> None:
        while True:
            self.look(time.monotonic())
            # In a large folder, looking stays a small share of the time.
            if stop.wait(max(_PAUSE, min(30, 4 * self._looking))):
                return

    def look(self, now: float) -> None:
        """Looks once, and refreshes the index if that is due."""
        started = time.monotonic()
        try:
            settled = self._settled(now)
            self._looking = time.monotonic() - started
            is_due = any(self._indexed.get(path) != stamp for path, stamp in settled.items())
            # An editor that saves by replacing a file leaves it missing for a moment.
            is_vanishing = any(self._seen[path][0] is None for path in self._unsettled)
            if is_due and not is_vanishing and now >= self._not_before:
                with suppress(NoText):
                    self._refresh(self._digest)
                self._indexed |= settled
        except (IndexBusy, NoIndex):
            pass  # at the next look, then
        except RagError as error:
            if now >= self._not_before:
                is_private = isinstance(error, ModelError) and not self._quotes_models
                told = type(error).__name__ if is_private else error
                log.error(Note("indexing.watch_failed", error=told))
                self._not_before = now + _RETRY_SECONDS

    def _settled(self, now: float) -> dict[Path, Stamp | None]:
        with self._store.snapshot(may_be_empty=True) as snapshot:
            found = files_now(snapshot, self._store)
            self._store.access.of(snapshot)  # which stores a changed rule, for other machines too
        present = {*found.files, *found.sidecars, *found.glossaries} - found.held.files.keys()
        for path in present | self._seen.keys():
            stamp = _stamp_of(path) if path in present else None
            if path not in self._seen or self._seen[path][0] != stamp:
                self._seen[path], self._not_before = (stamp, now), 0
        self._unsettled = {
            p for p, (_, since) in self._seen.items() if now - since < SETTLE_SECONDS
        }
        return {p: stamp for p, (stamp, _) in self._seen.items() if p not in self._unsettled}

    def _digest(self, path: Path) -> str | None:
        stamp = _stamp_of(path)
        if stamp is None or path in self._unsettled or self._seen.get(path, (None,))[0] != stamp:
            return None
        if self._digests.get(path, (None,))[0] != stamp:
            self._digests[path] = stamp, digest_of(path)
        return self._digests[path][1]


def _stamp_of(path: Path) -> Stamp | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
