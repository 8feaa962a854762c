"""What an answer must say of a cited page that was not read in full."""

from collections.abc import Iterator

from rag.answers.rendering import place_of
from rag.documents import notices
from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument


def notice_notes(file: str, page: int | None, problem: str | None) -> Iterator[Note]:
    """A note for each thing that is said of a page."""
    for part in problem.split(notices.SEPARATOR) if problem else ():
        yield Note("answers.page_not_read_in_full", place=place_of(file, page), what=part)


def notices_on(snapshot: Snapshot, evidence: Evidence) -> Iterator[Note]:
    """Those of the pages that a piece of evidence stands on."""
    if evidence.origin:
        document, sentence = evidence.origin
        for span in sentence.spans:
            yield from notices_of_page(snapshot, document, span.page)


def notices_of_page(snapshot: Snapshot, document: StoredDocument, number: int) -> Iterator[Note]:
    """Those of one page, or of one part of a document that has no pages."""
    if page := snapshot.page(document.id, number):
        yield from notice_notes(document.name, number if document.paged else None, page.problem)
