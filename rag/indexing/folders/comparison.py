"""Compares the files found with the files indexed, and notices uploads that would be lost."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

from rag.access.folders import is_there
from rag.access.review import Absence, out_of_reach
from rag.documents.blocks import MAX_FILE_BYTES
from rag.documents.content import READER_VERSION
from rag.documents.notices import waits_for_libreoffice, waits_for_ocr
from rag.documents.read.formats import is_later_format
from rag.documents.read.programs import libreoffice, missing_for_ocr
from rag.errors import UsageError, system_cause
from rag.indexing.folders.files import FoundFiles, display_name
from rag.indexing.report import HELD_BACK, IndexReport, Skip, cause_in
from rag.messages import Note
from rag.store.protocol import Catalogue
from rag.store.stored import FileState, LeftOutFile, digest_of
from rag.store.uploads import UPLOADS

Digest = Callable[[Path], str | None]  # None: the file is still being written

_ABSENCES: dict[Absence, str] = {
    "empty": "indexing.folder_empty",
    "unmounted": "indexing.folder_unmounted",
    "upload": "indexing.lost_upload",
}


class Comparison:
    """What a build has to read and remove, and what it will leave out."""

    def __init__(
        self,
        index: Catalogue,
        found: FoundFiles,
        *,
        moved: Mapping[Path, Path] = MappingProxyType({}),
        named: Collection[Path] = (),  # by a user or a server, who knows what it is
        digest: Digest = digest_of,
    ) -> None:
        self._found, self._named, self._digest = found, named, digest
        self.moved, self.report = moved, IndexReport()
        self.left_out: dict[Path, LeftOutFile] = {}
        self.originals: dict[Path, Path] = {}  # of each copy
        self.to_read: dict[Path, FileState] = {}
        oldest_first = sorted(index.documents, key=lambda document: document.id)
        self.indexed = {path_after(moved, d.path): d.state for d in oldest_first}
        self._refused = {file.state: file.reason for file in index.left_out() if file.reason}
        self._awaiting_ocr = {
            page.document.name for page in index.flagged_pages() if waits_for_ocr(page.notices)
        }
        # An upload in a database that is a copy of a document is listed nowhere else.
        self._uploaded_copies = {
            file.path: file
            for file in index.left_out()
            if file.copy_of and file.path.parent == UPLOADS
        }
        self._keep_what_is_out_of_reach()
        self.gone = [path for path in self.indexed if self._is_gone(path)]
        self._compare()

    def skip(self, path: Path, state: FileState, cause: Note) -> None:
        """Leaves a file out. What the index has of it stays."""
        reason = Note("indexing.text_kept", cause=cause) if path in self.indexed else cause
        self.report.skipped.append(Skip(state.name, reason))
        self.left_out[path] = self._uploaded_copies.get(path) or LeftOutFile(path, state, reason)

    def _keep_what_is_out_of_reach(self) -> None:
        """Adds to the places that the walk could not open those that only look empty."""
        found = self._found
        missing = [p for p in self.indexed if p not in found.files and not found.is_excluded(p)]
        if not missing:
            return
        arrived = {state.digest for path, state in self._states.items() if path not in self.indexed}
        places = out_of_reach(
            [path for path in missing if self.indexed[path].digest not in arrived],
            self.indexed.keys() & found.files.keys(),
            empty=found.empty,
            unmounted=found.unmounted,
            uploads=found.choices.uploads,
        )
        for place, absence in places.items():
            is_accounted_for = place in self._named or place.parent in found.unreachable
            if absence != "upload" or not is_accounted_for:
                found.unreachable[place] = Note(_ABSENCES[absence])

    def _is_gone(self, path: Path) -> bool:
        is_out_of_reach = any(path.is_relative_to(place) for place in self._found.unreachable)
        return path not in self._found.files and (
            self._found.is_excluded(path) or not is_out_of_reach
        )

    def _compare(self) -> None:
        for place, cause in self._found.unreachable.items():
            if not self._found.is_excluded(place):
                holds_text = any(place in path.parents for path in self.indexed)
                reason = Note("indexing.folder_text_kept", cause=cause) if holds_text else cause
                name = self.indexed[place].name if place in self.indexed else display_name(place)
                self.skip(place, FileState(name, None, ""), reason)
        for path, file in self._found.held.refused.items():
            if not self._found.is_excluded(path):
                self.left_out[path] = file
        states = self._states
        firsts: dict[str | None, Path] = {}
        # Of several copies, the one already indexed stays; else the one with the shortest name.
        for path in sorted(
            states, key=lambda p: (not self._has(p, states[p]), len(states[p].name))
        ):
            firsts.setdefault(states[path].digest, path)
        for path, state in states.items():
            first, refusal = firsts[state.digest], self._refused.get(state)
            is_copy = first != path and path.suffix.lower() == first.suffix.lower()
            if is_copy and not self._is_kept_elsewhere(path, state):
                self.originals[path] = first
                self.report.duplicates[state.name] = states[first].name
                self.left_out[path] = LeftOutFile(path, state, copy_of=states[first].name)
                if path in self.indexed:
                    self.gone.append(path)
            elif refusal and not self._is_cured(refusal):
                self.skip(path, state, cause_in(refusal))
            elif self.indexed.get(path) != state or (
                state.name in self._awaiting_ocr and self._has_ocr
            ):
                self.to_read[path] = state
            else:
                self.report.unchanged.append(state.name)

    def _has(self, path: Path, state: FileState) -> bool:
        return path in self.indexed and self.indexed[path].digest == state.digest

    def _is_kept_elsewhere(self, path: Path, state: FileState) -> bool:
        """Whether another machine's build made it a document. Only that machine may undo that."""
        is_held = path in self._found.held.files and path.parent != UPLOADS
        return is_held and self._has(path, state)

    def _is_cured(self, refusal: Note) -> bool:
        has_office = waits_for_libreoffice([refusal]) and libreoffice() is not None
        return has_office or (waits_for_ocr([refusal]) and self._has_ocr)

    @cached_property
    def _has_ocr(self) -> bool:
        return missing_for_ocr() is None

    @cached_property
    def _states(self) -> dict[Path, FileState]:
        return dict(self._read_states())

    def _read_states(self) -> Iterator[tuple[Path, FileState]]:
        for path, name in self._found.files.items():
            if held := self._found.held.files.get(path):
                yield path, FileState(name, held.digest, str(READER_VERSION))
                continue
            try:
                if (cause := self._why_not(path)) is None:
                    if digest := self._digest(path):
                        yield path, FileState(name, digest, str(READER_VERSION))
                    continue
            except OSError as error:
                cause = Note("documents.unreadable", cause=system_cause(error))
            self.skip(path, FileState(name, None, ""), cause)

    def _why_not(self, path: Path) -> Note | None:
        """Why a file is not even to be read."""
        size = path.stat().st_size
        if size > MAX_FILE_BYTES:
            return Note("indexing.file_too_large", most=MAX_FILE_BYTES >> 20)
        if not size:
            return Note("indexing.file_empty")
        # The first release skipped sheets and slides, so its folders may hold a payroll that was
        # never meant to be searched. Migrating such an index sets `holds_back`.
        is_unasked = path not in self.indexed and path not in self._named
        if self._found.choices.holds_back and is_unasked and is_later_format(path):
            return HELD_BACK
        return None


def path_after(moved: Mapping[Path, Path], path: Path) -> Path:
    """Where a file is, once the indexed folders have moved."""
    places = (new / path.relative_to(old) for old, new in moved.items() if path.is_relative_to(old))
    return next(places, path)


# Keeps a build from losing uploads, and tells what a restore has done to them.

log = logging.getLogger(__name__)


def refuse_to_delete_uploads(index: Catalogue, comparison: Comparison) -> None:
    """UsageError if a build would remove an upload whose only copy is in a shared store."""
    copies = [file.path for file in index.left_out() if file.copy_of]
    kept = {
        *comparison.left_out,
        *comparison.to_read,
        *comparison.indexed.keys() - {*comparison.gone},
    }
    for path in [*comparison.indexed, *copies]:
        if path.parent == UPLOADS and path not in kept:
            raise UsageError(Note("uploads.only_copy", file=display_name(Path(path.name))))


def warn_of_restored_uploads(
    index: Catalogue, comparison: Comparison, found: FoundFiles, uploaded: Path | None
) -> None:
    """Only a server changes uploads, so any other change comes of restoring a folder."""
    changed = {
        path: "uploads.restored_other_bytes"
        for path, state in comparison.to_read.items()
        if comparison.indexed.get(path, state).digest != state.digest
    }
    copies = {
        file.path: "uploads.restored_without_copy"
        for file in index.left_out()
        if file.copy_of and file.path not in found.files and not found.is_excluded(file.path)
    }
    removed = {
        path: "uploads.restored_after_removal"
        for path in map(Path, index.manifest.excluded)
        if found.is_excluded(path) and str(path.parent) in found.choices.uploads and is_there(path)
    }
    for path, code in (changed | copies | removed).items():
        if str(path.parent) in found.choices.uploads and path != uploaded:
            log.warning(Note(code, file=display_name(path)))
