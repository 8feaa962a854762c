"""Compares an index's access records with its folders, and works out the records to keep."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from rag.access.folders import FolderLook, is_there
from rag.access.records import (
    FOLDER,
    NO_RECORD,
    AccessRecord,
    AccessRecords,
    Doubt,
    FileText,
    when_absent,
    when_present,
    with_own_rule,
)
from rag.access.viewer import CLOSED, OPEN, Needs
from rag.paths import mounted_folders

# Tells a file that is only out of reach from one that has left its folder.
#
# A build keeps the text of the first, and removes that of the second. Until that build, the text of
# the second is in doubt, since its file may have gone to a restricted folder. Both decide it here.

Absence = Literal["empty", "unmounted", "upload"]


def out_of_reach(
    lost: Collection[Path],
    present: Collection[Path],
    *,
    empty: Iterable[Path],
    unmounted: Iterable[Path],
    uploads: Collection[str],
) -> dict[Path, Absence]:
    """The places whose lost files count as still there, besides those that cannot be opened.

    `lost` are the known files that are missing and whose bytes have turned up nowhere else, and
    `present` those that are in their place.
    """
    lost_under = Counter(folder for path in lost for folder in path.parents)
    places: dict[Path, Absence] = {}
    # A share that is not mounted looks like an empty folder. So does one whose last file has left.
    for folder in empty:
        if lost_under[folder] > 1:
            places[folder] = "empty"
    for folder in unmounted:
        if lost_under[folder] and not any(folder in path.parents for path in present):
            places[folder] = "unmounted"
    # Only a server removes an upload, so one that is missing was lost in a restore.
    for path in lost:
        if str(path.parent) in uploads and path.parent not in places:
            places[path] = "upload"
    return places


@dataclass(frozen=True, kw_only=True)
class IndexedPlaces:
    """Where an index looks for its files."""

    roots: Sequence[Path]
    uploads: Collection[str]
    mounts: Collection[str]
    named_as: dict[str, str]
    is_ours: Callable[[Path], bool]  # whether this machine's disk speaks for a path


class AccessReview:
    """One look at the folders, for the texts that an index holds."""

    def __init__(
        self,
        texts: Sequence[FileText],
        records: AccessRecords,
        places: IndexedPlaces,
        digest_at: Callable[[Path], str | None],
        *,
        seconds: float = float("inf"),  # for reading unknown files, to see which have moved
    ) -> None:
        self._texts, self._records, self._places = texts, records, places
        self._digest_at, self._deadline = digest_at, time.monotonic() + seconds
        rules = {t.path: r for t, r in records.items() if t.digest == FOLDER}
        self.look = FolderLook(rules, places.named_as, places.roots)

    def record_of(self, text: FileText) -> AccessRecord:
        """As stored. A file that could not be read is known by its path alone."""
        if text.digest or text in self._records:
            return self._records.get(text, NO_RECORD)
        return replace(self.latest_by_path.get(text.path, NO_RECORD), version=0)

    @cached_property
    def latest_by_path(self) -> dict[Path, AccessRecord]:
        in_order = sorted(self._records.items(), key=lambda item: item[1].version)
        return {text.path: record for text, record in in_order if text.digest != FOLDER}

    @cached_property
    def missing(self) -> set[FileText]:
        """Of those on this machine."""
        is_ours, holds = self._places.is_ours, self.look.holds
        return {text for text in self._texts if is_ours(text.path) and not holds(text.path)}

    @cached_property
    def records(self) -> dict[FileText, AccessRecord]:
        """Each text's, as it should be now. Another machine's texts keep theirs."""
        now = {text: self.record_of(text) for text in self._texts}
        by_digest: defaultdict[str, Needs] = defaultdict(frozenset)
        for text, before in now.items():
            if text not in self.missing and self._places.is_ours(text.path):
                now[text] = record = self.in_place(text, before)
                if record is not NO_RECORD and text.digest:
                    by_digest[text.digest] |= record.last_known
        for text in self.missing:
            now[text] = self._absent(text, now[text], by_digest[text.digest])
        if followers := [text for text, record in now.items() if record.follows]:
            held: defaultdict[Path, Needs] = defaultdict(frozenset)
            for text, record in now.items():
                held[text.path] |= _passed_on(record)
            for text in followers:
                now[text] = self._following(now[text], held)
        return now

    def changes(self) -> dict[FileText, AccessRecord]:
        """The records that differ from those stored."""
        changed = {
            text: record.after(before)
            for text, record in self.records.items()
            if record is not (before := self._records.get(text, NO_RECORD)) and record != before
        }
        return changed | self.changed_rules()

    def changed_rules(self) -> dict[FileText, AccessRecord]:
        """The folders' own. Another machine's folder is for that machine to record."""
        ours = [root for root in self._places.roots if self._places.is_ours(root)]
        theirs = set(self._places.roots).difference(ours)

        def is_ours(folder: Path) -> bool:
            return _meets(folder, ours) or not _meets(folder, theirs)

        return {
            FileText(f, FOLDER): record for f, record in self.look.changed.items() if is_ours(f)
        }

    def in_place(
        self, text: FileText, before: AccessRecord, *, is_new: bool = False
    ) -> AccessRecord:
        """The record of a text whose file is there. A new one has just been read from it."""

        def has_changed() -> bool:
            return bool(text.digest) and not is_new and self._digest_at(text.path) != text.digest

        above, own = self.look.rules_of(text.path), self.look.own_rule_of(text.path)
        if before is NO_RECORD and not above.by_folder and not own:
            return NO_RECORD
        return with_own_rule(when_present(before, above, has_changed), own, text.path)

    def is_ours(self, path: Path) -> bool:
        return self._places.is_ours(path)

    def is_upload(self, path: Path) -> bool:
        return str(path.parent) in self._places.uploads

    def _following(self, upload: AccessRecord, held: Mapping[Path, Needs]) -> AccessRecord:
        """An upload is as restricted as the files that it stands in for have become."""
        needs = OPEN
        for path in upload.follows:
            needs |= held[path] if path in held else self._of_removed(path, upload.inherited)
        return replace(upload, inherited=needs - (upload.own or OPEN))

    def _of_removed(self, path: Path, as_last_seen: Needs) -> Needs:
        """A file that the index no longer holds keeps what it needed, and its folder may add."""
        needs = self.latest_by_path.get(path, NO_RECORD).last_known
        if self.is_upload(path):
            return needs
        if not self.is_ours(path):
            return needs | as_last_seen
        above = self.look.rules_of(path)
        is_in_doubt = above.doubt and above.doubt.kind != "vanished"
        return needs | above.needs | self.look.own_rule_of(path) | (CLOSED if is_in_doubt else OPEN)

    @cached_property
    def _has_restrictions(self) -> bool:
        return any(record.in_effect for record in self._records.values())

    def _absent(self, text: FileText, before: AccessRecord, of_copies: Needs) -> AccessRecord:
        """A file that is only out of reach keeps what it needed. One that has left may be
        anywhere, so it is in doubt until its bytes are found, or a build removes it.
        """
        look, arrivals = self.look, self._arrivals
        here, own = look.rules_of(text.path), look.own_rule_of(text.path)
        if not (look.has_rules or self._has_restrictions or own):
            return before
        namesakes = [look.rules_of(p) for p in arrivals.get(text.path.name, [])]
        found = [look.rules_of(p) for p in self._arrivals_by_digest.get(text.digest, [])]
        record = when_absent(before, here, *found)
        needs = record.needs.union(of_copies, *(above.needs for above in namesakes))
        # A restricted folder that has gone as a whole has taken its rule along.
        has_its_rule = bool(record.needs) and not is_there(text.path.parent)
        is_kept = has_its_rule or is_there(text.path) or self._is_out_of_reach(text.path)
        doubts = [
            *(above.doubt for above in found),
            here.doubt if here.doubt and here.doubt.kind != "vanished" else None,
            None if self._is_over(before.doubt) else before.doubt,
            None if found or is_kept else Doubt("gone", text.path),
        ]
        record = replace(record, needs=needs, doubt=next(filter(None, doubts), None))
        return replace(record, own=(record.own or OPEN) | own) if own else record

    def _is_over(self, doubt: Doubt | None) -> bool:
        if doubt is None or doubt.kind == "gone":
            return True
        return (
            doubt.place.parent if doubt.is_of_a_rule_file else doubt.place
        ) in self.look.readable

    def _is_out_of_reach(self, path: Path) -> bool:
        """Whether a build would keep its text."""
        return not self._places_out_of_reach.isdisjoint((path, *path.parents))

    @cached_property
    def _places_out_of_reach(self) -> set[Path]:
        places, found = self._places, self._arrivals_by_digest
        lost = {text.path for text in self.missing if text.digest not in found}
        present = {t.path for t in self._texts if t not in self.missing and self.is_ours(t.path)}
        hollow = set(filter(None, map(self.look.empty_or_unreadable_above, lost)))
        unmounted = set(map(Path, places.mounts)) - mounted_folders()
        return {
            *(place for place in (*places.roots, *hollow) if not is_there(place)),
            *out_of_reach(lost, present, empty=hollow, unmounted=unmounted, uploads=places.uploads),
        }

    @cached_property
    def _arrivals(self) -> dict[str, list[Path]]:
        """By name, the files that the index does not know: a missing one may be among them."""
        known, look = {text.path for text in self._texts}, self.look
        roots = [root for root in self._places.roots if self._places.is_ours(root)]
        paths = [*look.files_under(roots), *self._beside_absent_roots(roots)]
        arrivals: defaultdict[str, list[Path]] = defaultdict(list)
        for path in (path for path in paths if path not in known):
            arrivals[path.name].append(path)
        return arrivals

    def _beside_absent_roots(self, roots: list[Path]) -> Iterable[Path]:
        """A whole indexed folder may have been renamed, or moved into a restricted neighbour."""
        for root in (root for root in roots if not is_there(root)):
            inside = [t.path.relative_to(root) for t in self.missing if t.path.is_relative_to(root)]
            for neighbour in self.look.folders_in(root.parent):
                for place in (neighbour, neighbour / root.name):
                    if self.look.rules_of(place).by_folder:
                        yield from filter(is_there, (place / path for path in inside))

    @cached_property
    def _arrivals_by_digest(self) -> dict[str, list[Path]]:
        names = {text.path.name for text in self.missing}
        suffixes = {text.path.suffix for text in self.missing}
        by_digest: defaultdict[str, list[Path]] = defaultdict(list)
        for name in sorted(self._arrivals, key=lambda name: name not in names):
            for path in self._arrivals[name]:
                is_worth_it = path.suffix in suffixes and time.monotonic() < self._deadline
                if is_worth_it and (digest := self._digest_at(path)):
                    by_digest[digest].append(path)
        return by_digest


def _passed_on(source: AccessRecord) -> Needs:
    """Deleting a file that has been replaced is usual, and does not close its successor."""
    is_in_doubt = source.dropped or (source.doubt and source.doubt.kind != "gone")
    return source.needs | (source.own or OPEN) | (CLOSED if is_in_doubt else OPEN)


def _meets(folder: Path, roots: Iterable[Path]) -> bool:
    return any(folder.is_relative_to(root) or root.is_relative_to(folder) for root in roots)
