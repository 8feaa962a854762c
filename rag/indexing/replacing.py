"""Records that one indexed file replaces another, as people say on the page."""

from dataclasses import replace

from rag.access.viewer import Viewer
from rag.editions.validity import is_draft
from rag.errors import NoIndex, UsageError
from rag.indexing.inheriting import inherit_from
from rag.indexing.sidecar import goes_in_a_circle
from rag.messages import Note
from rag.store.names import find_document
from rag.store.protocol import Store


def state_successor(store: Store, old: str, new: str | None, viewer: Viewer | None = None) -> None:
    """With no `new`, takes back what was said of `old`."""
    if not store.exists():
        raise NoIndex(Note("indexing.no_index_yet"))
    with store.writer() as writer:
        with store.snapshot(viewer, may_be_empty=True) as shown:
            predecessor = find_document(shown, old)
            successor = None if new is None else find_document(shown, new)
        by_id = {document.id: document for document in writer.documents}
        indexed = {number: str(document.path) for number, document in by_id.items()}
        choices, replaced = writer.manifest.choices, indexed[predecessor.id]
        successors = {a: b for a, b in choices.replaced_by.items() if a != replaced}
        if successor:
            if is_draft(successor):
                raise UsageError(Note("indexing.successor_is_draft", file=successor.name))
            if successors.get(indexed[successor.id]) == replaced:
                del successors[indexed[successor.id]]
            successors[replaced] = indexed[successor.id]
        stated = {
            str(d.path): d.stated["replaced_by"]
            for d in writer.documents
            if "replaced_by" in d.stated
        }
        if goes_in_a_circle(stated | successors):
            raise UsageError(Note("indexing.would_replace_itself", new=new, old=old))
        if successor:
            inherit_from(by_id[predecessor.id], by_id[successor.id], store, writer)
        writer.choose(replace(choices, replaced_by=successors))
