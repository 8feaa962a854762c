"""The files that a build takes from the store itself, and not from a disk.

They are the uploads, and the folders that other machines look after.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rag.access.folders import is_there
from rag.store.protocol import Catalogue, Store
from rag.store.stored import FileState, LeftOutFile
from rag.store.uploads import UPLOADS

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
