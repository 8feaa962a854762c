"""Works out which of an index's files one viewer sees."""

from dataclasses import dataclass, replace
from pathlib import Path

from rag.store.protocol import Catalogue
from rag.store.stored import Glossaries, LeftOutFile, StoredDocument, title_of


@dataclass(frozen=True)
class VisibleDocuments:
    """What one viewer sees. Nothing in it names a hidden file."""

    documents: dict[int, StoredDocument]  # by id
    stand_ins: set[int]  # hidden documents that are shown as a copy which the viewer may read
    left_out: list[LeftOutFile]
    glossaries: Glossaries


def visible_documents(index: Catalogue, allowed: set[Path]) -> VisibleDocuments:
    """A copy that the viewer may read stands in for a hidden document with the same bytes."""
    glossaries = {p: words for p, words in index.manifest.glossaries.items() if Path(p) in allowed}
    visible = VisibleDocuments(
        {d.id: d for d in index.documents if d.path in allowed}, set(), [], glossaries
    )
    left_out = index.left_out()
    indexed = {document.name: document for document in index.documents}
    skipped = {file.state.name: file for file in left_out if file.reason}
    for file in (file for file in left_out if file.path in allowed):
        original = indexed.get(file.copy_of or "")
        if original and original.digest == file.state.digest:
            if shown := visible.documents.get(original.id):
                visible.left_out.append(file._replace(copy_of=shown.name))
            else:
                visible.documents[original.id] = _as_copy(original, file)
                visible.stand_ins.add(original.id)
        elif refused := skipped.get(file.copy_of or ""):
            is_seen = refused.path in allowed
            visible.left_out.append(file if is_seen else LeftOutFile(*file[:2], refused.reason))
        elif not file.copy_of:
            visible.left_out.append(file)
    return visible


def _as_copy(original: StoredDocument, copy: LeftOutFile) -> StoredDocument:
    name = copy.state.name
    return replace(
        original,
        path=copy.path,
        name=name,
        title=title_of(name, original.facts),
        stated={},
        policy=None,
        replaced_by=None,
    )
