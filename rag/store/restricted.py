"""A snapshot as one viewer sees it. Any store's snapshot can be wrapped in it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from rag.access.viewer import Viewer
from rag.documents.content import Page, Sentence
from rag.models.embedders import Vectors
from rag.store.access import IndexAccess
from rag.store.protocol import Catalogue, Snapshot
from rag.store.stored import (
    Choices,
    FileChange,
    Filter,
    FlaggedPage,
    Glossaries,
    LeftOutFile,
    Manifest,
    Scores,
    StoredAccess,
    StoredDocument,
    StoredPassage,
    title_of,
)
from rag.text.terms import terms_of

# Works out which of an index's files one viewer sees.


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
        maybe_corrected_by=None,
    )


def as_seen_by(viewer: Viewer | None, whole: Snapshot, access: IndexAccess) -> Snapshot:
    """The snapshot itself, if nothing in it is hidden from the viewer."""
    if viewer is None:
        return whole
    permissions = access.of(whole)
    unmet = {kind for kind in permissions.kinds if not viewer.meets(kind)}
    if not unmet:
        return whole
    allowed = {path for path, needs in permissions.needs.items() if needs not in unmet}
    return _Restricted(whole, visible_documents(whole, allowed))


class _Restricted:
    """`Snapshot` in which a hidden document is one that does not exist."""

    def __init__(self, whole: Snapshot, visible: VisibleDocuments) -> None:
        self._whole, self._visible = whole, visible.documents
        self._stand_ins, self._left_out = visible.stand_ins, visible.left_out
        self._hidden = frozenset(d.id for d in whole.documents if d.id not in self._visible)
        self.documents = sorted(self._visible.values(), key=lambda document: document.name)
        self.manifest = self._own_manifest(whole.manifest, visible.glossaries)

    @property
    def unrestricted(self) -> Snapshot:
        return self._whole

    def stored_access(self, *, latest: bool = False) -> StoredAccess:
        return StoredAccess("", {})

    @property
    def embedded_share(self) -> float:
        return self._whole.embedded_share

    def left_out(self) -> list[LeftOutFile]:
        return self._left_out

    def flagged_pages(self) -> list[FlaggedPage]:
        return [
            page._replace(document=self._visible[page.document.id])
            for page in self._whole.flagged_pages()
            if page.document.id in self._visible
        ]

    def passages(self, ids: Sequence[int]) -> list[StoredPassage]:
        return self._shown(self._whole.passages(ids))

    def by_keywords(self, terms: Sequence[str], limit: int, among: Filter) -> Scores:
        scores = self._whole.by_keywords(terms, limit, self._narrowed(among))
        own = self._terms_of_stand_ins(list(scores))
        return {
            passage: score
            for passage, score in scores.items()
            if passage not in own or any(f" {term} " in own[passage] for term in terms)
        }

    def holding(self, phrases: Sequence[Sequence[str]], limit: int, among: Filter) -> list[int]:
        ids = self._whole.holding(phrases, limit, self._narrowed(among))
        own = self._terms_of_stand_ins(ids)
        return [
            passage
            for passage in ids
            if passage not in own or all(f" {' '.join(p)} " in own[passage] for p in phrases)
        ]

    def possible_terms(self, terms: Collection[str]) -> Collection[str]:
        return self._whole.possible_terms(terms)

    def vectors(self, passages: Sequence[int]) -> dict[int, Vectors]:
        return self._whole.vectors([passage.id for passage in self.passages(passages)])

    def by_vector(self, vector: Vectors, limit: int, among: Filter) -> Scores:
        return self._whole.by_vector(vector, limit, self._narrowed(among))

    def passages_from(self, document: int, sentence: int, limit: int) -> list[StoredPassage]:
        return self._shown(self._whole.passages_from(document, sentence, limit))

    def sentences(self, document: int, first: int, last: int) -> list[Sentence]:
        return self._whole.sentences(document, first, last) if document in self._visible else []

    def sentences_on(self, document: int, page: int) -> list[Sentence]:
        return self._whole.sentences_on(document, page) if document in self._visible else []

    def openings(self, document: int, label: str) -> list[Sentence]:
        return self._whole.openings(document, label) if document in self._visible else []

    def page(self, document: int, number: int) -> Page | None:
        return self._whole.page(document, number) if document in self._visible else None

    def pages_holding(
        self, text: str, limit: int, among: Filter
    ) -> list[tuple[StoredDocument, int]]:
        found = self._whole.pages_holding(text, limit, self._narrowed(among))
        return [(self._visible[document.id], number) for document, number in found]

    def file_change(self, document: StoredDocument) -> FileChange | None:
        own = self._visible.get(document.id)
        return self._whole.file_change(own) if own else "missing"

    def open_file(self, document: StoredDocument) -> BinaryIO:
        if document.id not in self._visible:
            raise FileNotFoundError
        return self._whole.open_file(self._visible[document.id])

    def _narrowed(self, among: Filter) -> Filter:
        return replace(among, without=among.without | self._hidden) if self._hidden else among

    def _shown(self, passages: list[StoredPassage]) -> list[StoredPassage]:
        shown = []
        for passage in passages:
            if own := self._visible.get(passage.document.id):
                heading = own.title + passage.heading.removeprefix(passage.document.title)
                shown.append(replace(passage, document=own, heading=heading))
        return shown

    def _terms_of_stand_ins(self, ids: list[int]) -> dict[int, str]:
        """A copy's passages are also indexed under the hidden file's name, which must not match."""
        if not self._stand_ins:
            return {}
        return {
            p.id: " ".join(["", *terms_of(p.heading), "|", *terms_of(p.text), ""])
            for p in self.passages(ids)
            if p.document.id in self._stand_ins
        }

    def _own_manifest(self, whole: Manifest, glossaries: Glossaries) -> Manifest:
        paths = {document.path for document in self.documents}
        replaced = whole.choices.replaced_by.items()
        return Manifest(
            glossaries=glossaries,
            choices=Choices(replaced_by={a: b for a, b in replaced if {Path(a), Path(b)} <= paths}),
            embedder=whole.embedder,
            dimension=whole.dimension,
            passages=whole.passages,
            revision=whole.revision,
        )
