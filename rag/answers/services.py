"""What a question is answered with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from rag.errors import NotIndexed
from rag.evidence.reader import EvidenceReader
from rag.messages import Note
from rag.models.registry import ModelRegistry
from rag.search.searcher import Searcher
from rag.store.names import find_document
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument
from rag.verify.verifier import Verifier


@dataclass(frozen=True, kw_only=True)
class Services:
    """One snapshot as it stands on one day, and the means to search, read and verify it."""

    snapshot: Snapshot
    day: date
    searcher: Searcher
    reader: EvidenceReader
    verifier: Verifier
    models: ModelRegistry

    @property
    def documents(self) -> Sequence[StoredDocument]:
        """The documents to answer from: all that the viewer sees, or those that they chose."""
        return self.searcher.chosen or self.snapshot.documents

    @property
    def lead_searcher(self) -> Searcher:
        """The faster searcher that quoted answers use, and that certainty is fitted on."""
        return replace(self.searcher, for_a_lead=True)

    def among(self, chosen: Sequence[StoredDocument]) -> "Services":
        """The same services, answering from these documents alone."""
        return replace(self, searcher=replace(self.searcher, chosen=tuple(chosen)))

    def find(self, name: str) -> StoredDocument:
        """The one of `documents` that a name means."""
        document = find_document(self.snapshot, name)
        if self.searcher.chosen and document not in self.searcher.chosen:
            raise NotIndexed(Note("answers.not_among_chosen", file=document.name))
        return document
