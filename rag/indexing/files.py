"""Finds the files under the indexed paths, and names them."""

import errno
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath

from rag.access.folders import is_clutter, walk
from rag.access.rule_file import is_misnamed_rule, is_rule_file
from rag.errors import system_cause
from rag.indexing.held import StoredFiles
from rag.messages import Note, verbatim
from rag.paths import beside, mounted_folders
from rag.store.stored import Choices
from rag.store.uploads import UPLOADS
from rag.text.decoding import as_text
from rag.text.strings import nfc, printable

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
