"""Finds the files under the indexed paths, on this disk or in the store, and names them."""

import errno
import stat
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath

from rag.access.folders import is_clutter, is_there, walk
from rag.access.rule_file import is_misnamed_rule, is_rule_file
from rag.errors import system_cause
from rag.messages import Note, verbatim
from rag.paths import beside, mounted_folders
from rag.store.protocol import Catalogue, Store
from rag.store.stored import Choices, FileState, LeftOutFile
from rag.store.uploads import UPLOADS
from rag.text.decoding import as_text
from rag.text.strings import nfc, printable

# The files that a build takes from the store itself, and not from a disk.
#
# They are the uploads, and the folders that other machines look after.

_SAMPLE = 20  # files by which a folder is known again


@dataclass(frozen=True)
class StoredFiles:
    """It is empty for a store that leaves files where they were indexed."""

    roots: frozenset[Path] = frozenset()
    files: Mapping[Path, FileState] = field(default_factory=dict)  # documents and their copies
    refused: Mapping[Path, LeftOutFile] = field(default_factory=dict)  # by those other machines

    def covers(self, path: Path) -> bool:
        """Whether a path is taken from the store, whatever this machine's disk has there."""
        return bool(self.roots) and not self.roots.isdisjoint((path, *path.parents))

    def has_neighbour(self, path: Path) -> bool:
        """Whether it stands beside a file that was indexed by itself, as its glossary does."""
        return any(root.parent == path.parent and root in self.files for root in self.roots)


def stored_files(
    index: Catalogue,
    store: Store,
    roots: list[Path],
    *,
    named: Collection[Path] = (),
    looks_at_folders: bool = True,
) -> StoredFiles:
    """The files that this build takes as they are stored.

    A folder that another machine indexed last is read from this disk only if it is named, or if
    no PATH is named and its files are here too. Otherwise a stale copy of it, perhaps without its
    access.toml, could take the place of the real one.
    """
    if not (others := store.held_roots(roots)):
        return StoredFiles()
    if looks_at_folders:
        others = [
            root
            for root in store.indexed_elsewhere(roots)
            if not _is_asked_for(root, named) and (named or not _is_here(root, index))
        ]
    places, here = StoredFiles(frozenset([UPLOADS, *others])), set(roots) - {UPLOADS, *others}

    def is_held(path: Path) -> bool:
        return places.covers(path) and here.isdisjoint((path, *path.parents))

    left_out = [file for file in index.left_out() if is_held(file.path)]
    files = {
        document.path: document.state for document in index.documents if is_held(document.path)
    }
    files |= {file.path: file.state for file in left_out if file.copy_of}
    refused = {file.path: file for file in left_out if file.reason and file.path.parent != UPLOADS}
    return StoredFiles(places.roots, files, refused)


def _is_asked_for(root: Path, named: Collection[Path]) -> bool:
    return any(root.is_relative_to(path) or path.is_relative_to(root) for path in named)


def _is_here(root: Path, index: Catalogue) -> bool:
    paths = [document.path for document in index.documents if document.path.is_relative_to(root)]
    return any(map(is_there, paths[:: max(1, len(paths) // _SAMPLE)] or [root]))


# Finds the files under the indexed paths, and names them.

SIDECAR = "editions.toml"
GLOSSARIES = ("glossary.csv", "glossary.tsv", "glossary")


@dataclass
class FoundFiles:
    """What a walk of the indexed paths came upon."""

    files: dict[Path, str] = field(default_factory=dict)  # and the name each is cited by
    unreachable: dict[Path, Note] = field(default_factory=dict)  # and why
    empty: list[Path] = field(default_factory=list)  # folders with nothing to see in them
    unmounted: list[Path] = field(default_factory=list)  # where something was mounted before
    excluded: list[Path] = field(default_factory=list)
    sidecars: list[Path] = field(default_factory=list)
    glossaries: list[Path] = field(default_factory=list)
    choices: Choices = field(default_factory=Choices)  # those that the walk was made under
    held: StoredFiles = field(
        default_factory=StoredFiles
    )  # those of `files` that no walk came upon

    def is_unseen(self, path: Path) -> bool:
        """Whether the walk could not tell what has become of it."""
        if self.held.covers(path) and path not in self.glossaries:
            return path not in self.files or path in self.held.files
        return any(path.is_relative_to(place) for place in self.unreachable)

    def is_excluded(self, path: Path) -> bool:
        """However its Hangul is composed, which a copy to or from a Mac changes."""
        if not self.excluded:
            return False
        return not self._forgotten.isdisjoint(map(display_name, (path, *path.parents)))

    @cached_property
    def _forgotten(self) -> set[str]:
        return set(map(display_name, self.excluded))


def find_files(
    roots: list[Path], *, index: Path, excluded: list[Path], choices: Choices, held: StoredFiles
) -> FoundFiles:
    """The documents, glossaries and lists of editions under these paths."""
    found = FoundFiles(excluded=excluded, choices=choices, held=held)
    if choices.mounts:
        unmounted = set(map(Path, choices.mounts)) - mounted_folders()
        found.unmounted = sorted(place for place in unmounted if not held.covers(place))
    depths: dict[Path, int] = {}  # how many parts of its path name a file
    visited = {index.resolve(), beside(index, "service")}
    for root in (root for root in roots if root not in held.roots):
        if root.is_file():
            if root.name.lower() not in GLOSSARIES and not is_rule_file(root.name):
                depths.setdefault(root, 1)
            found.glossaries += filter(Path.is_file, map(root.with_name, GLOSSARIES))
            if root.with_name(SIDECAR).is_file():
                found.sidecars.append(root.with_name(SIDECAR))
            continue
        for path in _files_under(root, visited, found):
            if found.is_excluded(path) or is_rule_file(path.name) or is_misnamed_rule(path):
                continue
            if path.name.lower() == SIDECAR:
                found.sidecars.append(path)
            elif path.name.lower() in GLOSSARIES:
                found.glossaries.append(path)
            else:
                depths.setdefault(path, len(path.relative_to(root).parts))
    kept = {path: s.name for path, s in held.files.items() if not found.is_excluded(path)}
    depths |= {path: 1 for path in kept if path.parent == UPLOADS}
    fixed = {path: name for path, name in kept.items() if path not in depths}
    found.files = fixed | _named(depths, choices.uploads, taken=set(fixed.values()))
    return found


def _named(depths: dict[Path, int], uploads: Sequence[str], taken: set[str]) -> dict[Path, str]:
    """The names that are `taken` are those of another machine's files, which keep them."""
    # The same name under two indexed folders: add parent folders until they differ.
    while True:
        names = {path: display_name(Path(*path.parts[-depth:])) for path, depth in depths.items()}
        counts = Counter([*taken, *names.values()])
        clashing = [p for p, name in names.items() if counts[name] > 1 and depths[p] < len(p.parts)]
        twins = Counter(display_name(path) for path in clashing)
        clashing = [path for path in clashing if twins[display_name(path)] == 1]
        if not clashing:
            break
        # An upload gives way, so that a folder's file keeps the name that it is cited by.
        for path in [path for path in clashing if str(path.parent) in uploads] or clashing:
            depths[path] += 1
    seen, named = Counter(taken), {}
    for path, name in names.items():  # only spellings that differ by normalisation still clash
        seen[name] += 1
        named[path] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return named


def display_name(path: PurePath) -> str:
    """A path as one printable line, whatever the locale."""
    return printable(nfc(as_text(path.as_posix()))).replace("\n", " ")


def is_set_apart(path: Path) -> bool:
    """Whether a walk would take a file of this name for clutter or for settings."""
    is_settings = path.name.lower() in (SIDECAR, *GLOSSARIES) or is_rule_file(path.name)
    return is_settings or is_clutter(path.name)


def _files_under(root: Path, visited: set[Path], found: FoundFiles) -> Iterator[Path]:
    """The regular files. It records in `found` what is empty or cannot be opened."""
    for folder in walk(root, visited):
        if folder.failure:
            found.unreachable[folder.path] = _why_unlisted(folder.failure)
        if folder.is_empty and str(folder.path) not in found.choices.uploads:
            found.empty.append(folder.path)
        for path in folder.files:
            try:
                if stat.S_ISREG(path.stat().st_mode):
                    yield path
            except OSError as error:
                if error.errno != errno.ELOOP:  # a link to itself holds nothing to miss
                    cause = system_cause(error)
                    found.unreachable[path] = Note("indexing.file_unopened", cause=cause)


def _why_unlisted(failure: OSError | RuntimeError) -> Note:
    if isinstance(failure, FileNotFoundError):
        return Note("indexing.folder_missing")
    return system_cause(failure) if isinstance(failure, OSError) else verbatim(failure)
