"""Who may read each text of one index: its stored records, kept in step with the folders."""

import logging
import threading
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from rag.access.folders import is_there
from rag.access.problems import AccessProblem, problems_of, shell_quoted
from rag.access.records import AccessRecord, AccessRecords, FileText, newest_of
from rag.access.review import AccessReview, IndexedPlaces
from rag.access.viewer import CLOSED, Needs, Viewer, is_as_strict
from rag.errors import StoreError
from rag.messages import Note
from rag.settings import DEFAULT_INDEX
from rag.store.stored import Manifest, StoredAccess, digest_of
from rag.store.uploads import UPLOADS

if TYPE_CHECKING:
    from rag.store.protocol import Catalogue

log = logging.getLogger(__name__)

FRESH_SECONDS = 1.0  # for which one look at the folders is trusted
STALE_SECONDS = 3600  # after which admins are told that nobody has looked at a folder's rules
_MOST_SLOWNESS = 5  # times as long in a large index, so that looking stays a small share of time
_HEARTBEAT_SECONDS = 300
_SEARCH_SECONDS = 1.0  # that a request spends on reading unknown files


class AccessStorage(Protocol):
    """Where a store keeps its access records. `Catalogue.stored_access` reads them."""

    def save(self, records: AccessRecords, *, waits: bool) -> None:
        """Each replaces a record of a lower version, and no other. None is ever deleted."""

    def note_looked_at(self, roots: Collection[Path], *, takes_over: bool) -> None:
        """Tells other machines that this one has read these folders' rules just now."""


@dataclass(frozen=True)
class Permissions:
    """What one state of an index needs of its readers."""

    needs: Mapping[Path, Needs]  # of every file that it knows
    of_uploads: Mapping[Path, Needs]  # their own groups, also while those are in doubt
    problems: Sequence[AccessProblem]
    records: AccessRecords  # also of the texts that it no longer holds

    @cached_property
    def kinds(self) -> set[Needs]:
        return set(self.needs.values())

    @property
    def restricts_anything(self) -> bool:
        return any(self.kinds)

    def problems_at(self, place: Path) -> list[AccessProblem]:
        """Those about exactly this folder or file. A file may be one of several in a problem."""
        found, is_ruled = [], any(problem.place == place for problem in self.problems)
        for problem in self.problems:
            texts = tuple(text for text in problem.texts if text.path == place)
            if (problem.place == place and problem.kind != "stale") or (
                problem.is_about_one_file and problem.place.parent == place and not is_ruled
            ):
                found.append(problem)
            elif texts and problem.is_about_several:
                found.append(replace(problem, place=place, texts=texts))
        return [problem for problem in found if problem.can_be_opened] or found

    def hides_anything_from(self, viewer: Viewer | None) -> bool:
        return viewer is not None and not all(map(viewer.meets, self.kinds))


class IndexAccess:
    """Many threads may share it."""

    def __init__(self, storage: AccessStorage, index_name: str) -> None:
        self._storage, self._lock = storage, threading.Lock()
        quoted = shell_quoted(index_name)
        self.index_option = "" if index_name == str(DEFAULT_INDEX) else f" --index {quoted}"
        self._latest: tuple[object, float, Permissions] | None = None
        self._unsaved: dict[FileText, AccessRecord] = {}  # as on a read-only disk
        self._told: set[Note] = set()
        self.warns = True  # of each problem, once, in the log

    def of(self, index: "Catalogue", *, latest: bool = False) -> Permissions:
        """Looks at the folders, unless it just has, and stores what has changed there.

        With `latest`, an old snapshot is judged by the records as they are now.
        """
        stored, left_out = index.stored_access(latest=latest), index.left_out()
        state = index.manifest.revision, stored.revision, left_out
        with self._lock:
            started = time.monotonic()
            if self._latest and self._latest[0] == state and started < self._latest[1]:
                return self._latest[2]
            review = self.review(index, stored, seconds=_SEARCH_SECONDS)
            changes = review.changes()
            self._unsaved |= changes
            needs, problems = _as_reviewed(review)
            outdated = self._stricter_here(index, stored, needs)
            needs |= outdated
            if any(needs.values()):
                problems += _stale(index.manifest, stored, outdated.keys())
            own = {t.path: n for t, r in review.records.items() if (n := r.own or r.inherited)}
            records = newest_of(stored.records, self._unsaved)
            permissions = Permissions(needs, own, problems, records)
            slowness = min(max(1, 10 * (time.monotonic() - started)), _MOST_SLOWNESS)
            self._latest = state, time.monotonic() + FRESH_SECONDS * slowness, permissions
            self._tell(permissions.problems)
        self._save_if_possible(stored)
        return permissions

    def of_paths(self, index: "Catalogue", paths: Iterable[Path]) -> list[Needs]:
        """What files that are not indexed need, such as a user's tables."""
        stored = index.stored_access(latest=True)
        with self._lock:
            review = self.review(index, stored, texts=[])
            found = [(review.look.rules_of(p), review.look.own_rule_of(p)) for p in paths]
            self._unsaved |= review.changed_rules()
            doubts = {above.doubt for above, _ in found if above.doubt}
            self._tell([AccessProblem(*doubt) for doubt in doubts], are_all=False)
        self._save_if_possible(stored)
        return [CLOSED if above.doubt else above.needs | own for above, own in found]

    def review(
        self,
        index: "Catalogue",
        stored: StoredAccess,
        *,
        texts: Sequence[FileText] | None = None,
        manifest: Manifest | None = None,
        ours: Collection[Path] | None = None,
        seconds: float = float("inf"),
    ) -> AccessReview:
        """Compares the records with the folders. A build gives the manifest that it will store."""
        manifest = manifest or index.manifest
        roots = [Path(root) for root in manifest.paths]
        texts = texts_in(index) if texts is None else texts
        if ours is None:
            ours = [root for root, k in (stored.keepers or {}).items() if k.is_in_sight]
        own_roots, all_roots = set(roots).intersection(ours), set(roots)
        # A file that is indexed by itself may have a glossary beside it.
        beside = {text.path.parent for text in texts if text.digest and text.path in own_roots}

        @cache
        def is_our_folder(folder: Path) -> bool:
            return folder in beside or not own_roots.isdisjoint((folder, *folder.parents))

        def is_ours(path: Path) -> bool:
            if stored.keepers is None or path in own_roots:
                return True
            return path not in all_roots and is_our_folder(path.parent)

        choices = manifest.choices
        places = IndexedPlaces(
            roots=roots,
            uploads={*choices.uploads, str(UPLOADS)},
            mounts=choices.mounts,
            named_as=dict(choices.named_as),
            is_ours=is_ours,
        )
        records = newest_of(stored.records, self._unsaved) if self._unsaved else stored.records
        return AccessReview(texts, records, places, _digest_at, seconds=seconds)

    def save(self, records: AccessRecords, *, now_ours: Collection[Path] = ()) -> None:
        """Stores a build's or an admin's records before it returns, or raises StoreError."""
        self._storage.save(newest_of(records, dict(self._unsaved)), waits=True)
        if now_ours:
            self._storage.note_looked_at(now_ours, takes_over=True)
        self.forget()

    def forget(self) -> None:
        """Makes the next question look at the folders again."""
        with self._lock:
            self._latest = None

    def _stricter_here(
        self, index: "Catalogue", stored: StoredAccess, needs: Mapping[Path, Needs]
    ) -> dict[Path, Needs]:
        """Another machine's folder may be in sight here too. It may be an old copy, so its rules
        add to what is stored, for this machine alone, and never lift it.
        """
        if stored.keepers is None:
            return {}
        ours = {root for root, keeper in stored.keepers.items() if keeper.is_in_sight}
        roots = [r for r in map(Path, index.manifest.paths) if r not in ours and is_there(r)]
        if not roots:
            return {}
        stricter = {}
        seen = self.review(index, stored, ours=roots, seconds=_SEARCH_SECONDS).records
        for text, record in seen.items():
            is_broken = record.doubt and record.doubt.is_of_a_rule_file
            own = CLOSED if is_broken else record.needs | record.inherited
            if not is_as_strict(needs[text.path], own):
                stricter[text.path] = needs[text.path] | own
        return stricter

    def _save_if_possible(self, stored: StoredAccess) -> None:
        """A failure is ignored: someone who may only read the index obeys the unsaved records."""
        unsaved = dict(self._unsaved)
        keepers = (stored.keepers or {}).items()
        due = [root for root, k in keepers if k.is_in_sight and k.age > _HEARTBEAT_SECONDS]
        with suppress(StoreError):
            if unsaved or stored.copies_differ:
                self._storage.save(unsaved, waits=False)
                with self._lock:
                    self._unsaved = {t: r for t, r in self._unsaved.items() if unsaved.get(t) != r}
            if due:
                self._storage.note_looked_at(due, takes_over=False)

    def _tell(self, problems: Iterable[AccessProblem], *, are_all: bool = True) -> None:
        """Logs each new problem, except that an upload is undecided, as all are for a moment."""
        lines = {p.line(self.index_option) for p in problems if p.kind != "undecided"}
        for line in sorted(lines - self._told) if self.warns else ():
            log.warning(Note("common.warning", what=line))
        self._told = lines if are_all else self._told | lines


def texts_in(index: "Catalogue") -> list[FileText]:
    """Its documents, the files that it left out, and its glossaries."""
    documents = {document.path: document.digest for document in index.documents}
    left_out = (FileText(file.path, file.state.digest or "") for file in index.left_out())
    return [
        *(FileText(path, digest) for path, digest in documents.items()),
        *(text for text in left_out if text.digest or text.path not in documents),
        *(FileText(Path(path), "") for path in index.manifest.glossaries),
    ]


def _as_reviewed(review: AccessReview) -> tuple[dict[Path, Needs], list[AccessProblem]]:
    """What each file needs, and what is wrong."""
    needs: dict[Path, Needs] = {}
    doubts = []
    for text, record in review.records.items():
        own = record.in_effect
        needs[text.path] = needs[text.path] | own if text.path in needs else own
        # A missing glossary or unread file is hidden too, but there is nothing to settle.
        if (doubt := record.doubt_at(text.path)) and (text.digest or doubt.kind != "gone"):
            doubts.append((text, doubt))
    lost = [text for text in review.missing if text.digest and review.is_upload(text.path)]
    return needs, problems_of(doubts, lost)


def _stale(
    manifest: Manifest, stored: StoredAccess, outdated: Collection[Path]
) -> list[AccessProblem]:
    """The folders of a shared store whose rules may have changed unseen."""
    if stored.keepers is None:
        return []
    problems = []
    for root in (root for root in map(Path, manifest.paths) if root != UPLOADS):
        if (keeper := stored.keepers.get(root)) is None:
            cause = Note("store.rules_never_read")
        elif any(path.is_relative_to(root) for path in outdated):
            cause = Note("store.rules_stricter")
        elif not keeper.is_in_sight and keeper.age > STALE_SECONDS:
            cause = keeper.last_seen
        else:
            continue
        problems.append(AccessProblem("stale", root, cause))
    return problems


def _digest_at(path: Path) -> str | None:
    with suppress(OSError):
        status = path.stat()
        if path.is_file():
            return _digest_with(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return None


@lru_cache(maxsize=2**16)
def _digest_with(path: Path, *stamp: int) -> str:
    return digest_of(path)
