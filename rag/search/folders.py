"""What a question within a folder searches besides the folder's own files.

An upload lies in no folder, so it counts as lying where the file that it replaces does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import chain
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
    """The uploads that count as lying in a folder or under it, and are not chosen yet."""
    known, prefix = {document.id for document in chosen}, prefix_of(folder)
    places = folders_of_uploads(snapshot, editions, day)
    return [
        upload
        for upload in snapshot.documents
        if upload.id not in known
        and any(f"{place}/".startswith(prefix) for place in places.get(upload.id, ()))
    ]


def folders_of_uploads(snapshot: Snapshot, editions: Editions, day: date) -> dict[int, set[str]]:
    """By an upload's id, the folders of the files that it replaces, kept or not, as names spell
    them. An upload that is in doubt with a file may be its successor, so that file counts too.
    """
    documents = snapshot.documents
    if not (uploads := [document for document in documents if document.is_upload]):
        return {}
    by_name, by_path = {d.name: d for d in documents}, {d.path: d for d in documents}
    copies = (file for file in snapshot.left_out() if file.copy_of in by_name)
    starts = [
        *((document.name, document) for document in documents),
        *((copy.state.name, by_name[copy.copy_of or ""]) for copy in copies),
        *((rival.name, u) for u in uploads for rival in editions.standing(u, day).rivals),
        *_successors_of_removed(snapshot),
    ]

    def after(document: StoredDocument) -> StoredDocument | None:
        corrector = document.maybe_corrected_by
        return by_path.get(corrector) if corrector else editions.after(document)

    found: defaultdict[int, set[str]] = defaultdict(set)
    for name, first in starts:
        folder = name.rpartition("/")[0]
        for document in chain([first], editions_along(after, first)) if folder else ():
            if folder in found[document.id]:
                break
            found[document.id].add(folder)
    return {upload.id: found[upload.id] for upload in uploads if upload.id in found}


def editions_along(
    step: Callable[[StoredDocument], StoredDocument | None], document: StoredDocument
) -> Iterator[StoredDocument]:
    """Each edition that `Editions.after` or `Editions.before` leads to, one step at a time."""
    passed = {document.id}
    while (other := step(document)) and other.id not in passed:
        passed.add(other.id)
        yield (document := other)


def _successors_of_removed(snapshot: Snapshot) -> Iterator[tuple[str, StoredDocument]]:
    """Each removed file is named as lying in the nearest folder that the viewer can see."""
    whole = snapshot.unrestricted
    links = whole.manifest.choices.replaced_by
    if not (removed := links.keys() - {str(document.path) for document in whole.documents}):
        return
    by_path = {str(document.path): document for document in snapshot.documents}
    names = {
        place: name
        for document in snapshot.documents
        for place, name in zip(
            document.path.parents, PurePosixPath(document.name).parents, strict=False
        )
        if name.parts
    }
    for old in (Path(path) for path in removed if links[path] in by_path):
        if place := next((folder for folder in old.parents if folder in names), None):
            yield str(names[place] / old.name), by_path[links[str(old)]]
