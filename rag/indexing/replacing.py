"""Records that one indexed file replaces another, as people say on the page."""

from dataclasses import replace

from rag.editions.validity import is_draft
from rag.errors import NoIndex, UsageError
from rag.indexing.sidecar import goes_in_a_circle
from rag.store.names import find_document
from rag.store.protocol import Store


def state_successor(store: Store, old: str, new: str | None) -> None:
    """With no `new`, takes back what was said of `old`."""
    if not store.exists():
        raise NoIndex("there is no index yet")
    with store.writer() as writer:
        choices, replaced = writer.manifest.choices, str(find_document(writer, old).path)
        successors = {a: b for a, b in choices.replaced_by.items() if a != replaced}
        if new is not None:
            successor = find_document(writer, new)
            if is_draft(successor):
                raise UsageError(
                    f"{successor.name} is a draft; if it is not, say draft = false in editions.toml"
                )
            if successors.get(str(successor.path)) == replaced:
                del successors[str(successor.path)]
            successors[replaced] = str(successor.path)
        stated = {
            str(d.path): d.stated["replaced_by"]
            for d in writer.documents
            if "replaced_by" in d.stated
        }
        if goes_in_a_circle(stated | successors):
            raise UsageError(f"{new} cannot replace {old}: it would then replace itself")
        writer.choose(replace(choices, replaced_by=successors))
