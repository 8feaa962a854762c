"""What an answer must say of a cited page that was not read in full."""

from collections.abc import Iterator

from rag.answers.rendering import warning_of
from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument


def notices_on(snapshot: Snapshot, evidence: Evidence) -> Iterator[Note]:
    """The warnings about the pages that a piece of evidence stands on."""
    if evidence.origin:
        document, sentence = evidence.origin
        for span in sentence.spans:
            yield from notices_of_page(snapshot, document, span.page)


def notices_of_page(snapshot: Snapshot, document: StoredDocument, number: int) -> Iterator[Note]:
    """The warnings about one page, or about one part of a document that has no pages."""
    if page := snapshot.page(document.id, number):
        for notice in page.notices:
            yield warning_of(document.name, number if document.paged else None, notice)
