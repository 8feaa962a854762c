"""Keeps a build from losing uploads, and tells what a restore has done to them."""

import logging
from pathlib import Path

from rag.access.folders import is_there
from rag.errors import UsageError
from rag.indexing.comparison import Comparison
from rag.indexing.files import FoundFiles, display_name
from rag.messages import Note
from rag.store.protocol import Catalogue
from rag.store.uploads import UPLOADS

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
