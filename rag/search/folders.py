"""What a question within a folder searches besides the folder's own files.

An upload lies in no folder, so it counts as lying where the file that it replaces does.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import Path, PurePosixPath

from rag.editions.standing import Editions
from rag.store.names import prefix_of
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument


def uploaded_successors(
    snapshot: Snapshot,
    editions: Editions,
    day: date,
    chosen: Sequence[StoredDocument],
    folder: str,
) -> list[StoredDocument]:
    """Those of the chosen documents, and of the folder's files that were replaced and not kept.

    An upload that is in doubt with a chosen document may be its successor, so it counts too.
    """
    known = {document.id for document in chosen}
    starts = [*chosen, *_successors_of_removed(snapshot, chosen, prefix_of(folder))]
    starts += [
        upload
        for upload in snapshot.documents
        if upload.is_upload and any(r.id in known for r in editions.standing(upload, day).rivals)
    ]
    found = {d.id: d for first in starts for d in (first, *editions_along(editions.after, first))}
    return [d for d in found.values() if d.is_upload and d.id not in known]


def editions_along(
    step: Callable[[StoredDocument], StoredDocument | None], document: StoredDocument
) -> Iterator[StoredDocument]:
    """Each edition that `Editions.after` or `Editions.before` leads to, one step at a time."""
    passed = {document.id}
    while (other := step(document)) and other.id not in passed:
        passed.add(other.id)
        yield (document := other)


def _successors_of_removed(
    snapshot: Snapshot, chosen: Sequence[StoredDocument], prefix: str
) -> list[StoredDocument]:
    whole = snapshot.unrestricted
    if not (links := whole.manifest.choices.replaced_by):
        return []
    places = {
        document.path.parents[len(PurePosixPath(document.name.removeprefix(prefix)).parts) - 1]
        for document in chosen
        if document.name.startswith(prefix)
    }
    removed = links.keys() - {str(document.path) for document in whole.documents}
    successors = {links[old] for old in removed if not places.isdisjoint(Path(old).parents)}
    return [document for document in snapshot.documents if str(document.path) in successors]
