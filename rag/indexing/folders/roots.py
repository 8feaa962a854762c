"""Which folders and files a build looks at: those remembered, added, moved and forgotten."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rag.errors import StoreError, UsageError
from rag.indexing.folders.files import display_name
from rag.messages import Note
from rag.paths import mounted_folders
from rag.settings import DEFAULT_DOCUMENTS
from rag.store.protocol import Catalogue, Store
from rag.store.stored import Choices, StoredDocument, digest_of
from rag.store.uploads import UPLOADS

log = logging.getLogger(__name__)

_SAMPLE = 20  # files by which a folder is known again


@dataclass(frozen=True)
class Roots:
    """An index's paths, as a build is about to remember them."""

    paths: list[Path]
    excluded: list[Path]  # forgotten inside them
    choices: Choices
    moved: dict[Path, Path]


def first_roots(added: Sequence[Path], forget: Sequence[Path]) -> list[Path]:
    """For an index that has no paths yet."""
    if forget:
        raise UsageError(Note("indexing.has_no_paths", path=display_name(forget[0])))
    if not added and not DEFAULT_DOCUMENTS.is_dir():
        raise StoreError(Note("indexing.no_default_folder", folder=DEFAULT_DOCUMENTS))
    return [located(path) for path in added or [DEFAULT_DOCUMENTS]]


def roots_of(
    index: Catalogue, store: Store, added: Sequence[Path], forget: Sequence[Path]
) -> Roots:
    """The index's paths once these have been added and forgotten, and any that moved are found."""
    workspace = store.workspace
    before, wanted = index.manifest, [located(path) for path in added]
    forgotten = [_meant_by(path, index) for path in forget]
    remembered = [root for root in map(Path, before.paths) if root != UPLOADS]
    missing = [root for root in remembered if root not in forgotten and not _exists(root)]
    moved = {old: new for old in missing if (new := _new_place(old, index, wanted, workspace))}

    def now(path: str) -> Path:
        old = next((old for old in moved if Path(path).is_relative_to(old)), None)
        return moved[old] / Path(path).relative_to(old) if old else Path(path)

    forgotten = [now(str(path)) for path in forgotten]
    paths = [root for root in map(now, before.paths) if root not in forgotten]
    paths = list(dict.fromkeys([*paths, *wanted])) or ([] if forget else first_roots([], []))
    # A file inside an indexed folder needs no entry of its own.
    paths = [r for r in paths if not (_is_file(r) and any(o in r.parents for o in paths))]
    # What was forgotten stays so, even while it is missing, until it is named as a PATH.
    named = set(map(display_name, wanted))
    excluded = [
        path
        for path in dict.fromkeys([*map(now, before.excluded), *forgotten])
        if display_name(path) not in named and any(root in path.parents for root in paths)
    ]
    uploads = {*map(now, before.choices.uploads), store.uploads().default_folder}
    digests = {now(path): digest for path, digest in before.choices.forgotten.items()}
    digests |= {now(str(d.path)): d.digest for d in index.documents if not d.is_upload}
    left_out = set(excluded)
    # A folder is known by its real path, but the rules above a link to it must hold too.
    links = {now(root): Path(link) for root, link in before.choices.named_as.items()}
    spelled = (p if _is_in_store(p) else Path(os.path.normpath(p.absolute())) for p in added)
    links |= {real: link for real, link in zip(wanted, spelled, strict=True) if real != link}
    mounts = {*map(now, before.choices.mounts), *mounted_folders()}
    dropped = {*map(now, before.choices.forgotten_uploads), *uploads.intersection(forgotten)}
    choices = replace(
        before.choices,
        mounts=sorted(str(m) for m in mounts if any(map(m.is_relative_to, paths))),
        forgotten_uploads=sorted(str(folder) for folder in dropped if folder not in paths),
        forgotten={
            str(p): d
            for p, d in digests.items()
            if left_out and not left_out.isdisjoint((p, *p.parents))
        },
        named_as={str(root): str(link) for root, link in links.items() if root in paths},
        uploads=[str(root) for root in paths if root in uploads],
        replaced_by={str(now(a)): str(now(b)) for a, b in before.choices.replaced_by.items()},
        stated={str(now(path)): entry for path, entry in before.choices.stated.items()},
    )
    return Roots(paths, excluded, choices, moved)


def with_renamed(
    roots: Roots, index: Catalogue, found: Iterable[Path], wanted: Sequence[Path]
) -> Roots:
    """Also excludes a forgotten file that has turned up under another path."""
    missing = {
        digest for path, digest in roots.choices.forgotten.items() if not _exists(Path(path))
    }
    if not missing:
        return roots
    known = {
        *(d.path for d in index.documents),
        *(f.path for f in index.left_out()),
        *map(located, wanted),
    }
    renamed = {}
    for path in (path for path in found if path not in known):
        with suppress(OSError):
            if (digest := digest_of(path)) in missing:
                log.warning(Note("indexing.forgotten_file_renamed", file=display_name(path)))
                renamed[str(path)] = digest
    kept = {path: d for path, d in roots.choices.forgotten.items() if d not in renamed.values()}
    choices = replace(roots.choices, forgotten=kept | renamed)
    return replace(roots, excluded=[*roots.excluded, *map(Path, renamed)], choices=choices)


def located(path: Path) -> Path:
    """Absolute. A link to a file keeps its own name, as it does when found in a folder."""
    if _is_in_store(path):
        return path
    return path.parent.resolve() / path.name if path.is_file() else path.resolve()


def _is_in_store(path: Path) -> bool:
    return path.is_relative_to(UPLOADS)


def _is_file(path: Path) -> bool:
    return path.parent == UPLOADS or path.is_file()


def _exists(path: Path) -> bool:
    with suppress(OSError):
        return path.exists()
    return True  # it is there, but out of reach


def _meant_by(given: Path, index: Catalogue) -> Path:
    """The path to forget: one that the index knows, in either spelling, or a cited name."""
    manifest, place = index.manifest, located(given)
    files = [
        *((d.path, d.name) for d in index.documents),
        *((f.path, f.state.name) for f in index.left_out()),
    ]
    roots = [Path(path) for path in manifest.paths]
    known = {*roots, *map(Path, manifest.excluded)}
    known |= {
        p for path, _ in files for p in (path, *path.parents) if any(r in p.parents for r in roots)
    }
    spellings = [path for path in known if display_name(path) == display_name(place)]
    if spellings:
        return place if place in spellings else spellings[0]
    is_inside = any(place.is_relative_to(root) for root in roots)
    if is_inside and place.exists():
        return place
    if cited := [path for path, name in files if name == display_name(given)]:
        return cited[0]
    if is_inside:
        raise UsageError(Note("indexing.not_in_index", path=display_name(given)))
    if not roots:
        raise UsageError(Note("indexing.has_no_paths", path=display_name(given)))
    listed = [display_name(root) for root in roots]
    raise UsageError(Note("indexing.not_in_paths", path=display_name(given), paths=listed))


def _new_place(old: Path, index: Catalogue, wanted: list[Path], workspace: Path) -> Path | None:
    """Where a path that is missing has gone: to one that is named now, or along with the index."""
    held = [document for document in index.documents if document.path.is_relative_to(old)]
    sample = held[:: max(1, len(held) // _SAMPLE)]
    with_index = list(_beside(old, workspace.resolve()))
    for new in (*wanted, *with_index):
        if str(new) in index.manifest.paths or not _exists(new):
            continue
        there = [(d, path) for d in sample if (path := new / d.path.relative_to(old)).is_file()]
        if not sample and new in with_index and str(old) in index.manifest.choices.uploads:
            return new
        if not there or 2 * len(there) < len(sample):
            continue
        is_namesake = new.name == old.name and len(there) == len(sample) == 1
        if is_namesake or any(_is_unchanged(*pair) for pair in there):
            return new
    return None


def _beside(old: Path, workspace: Path) -> Iterator[Path]:
    """The places that end as the old one did, under a folder that holds the index."""
    for length in range(min(4, len(old.parts) - 1), 0, -1):
        for folder in list(workspace.parents)[:3]:
            yield folder.joinpath(*old.parts[-length:])


def _is_unchanged(document: StoredDocument, path: Path) -> bool:
    with suppress(OSError):
        return digest_of(path) == document.digest
    return False
