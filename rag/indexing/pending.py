"""What has happened in the indexed folders since the last build."""

from pathlib import Path
from typing import Literal, NamedTuple

from rag.indexing.comparison import Comparison
from rag.indexing.files import FoundFiles, find_files
from rag.indexing.held import stored_files
from rag.store.protocol import Catalogue, Store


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
