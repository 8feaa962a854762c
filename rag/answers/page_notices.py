"""What an answer must say of a cited page that was not read in full."""

from collections.abc import Iterator

from rag.answers.notes import Note, place_of
from rag.documents import notices
from rag.evidence.evidence import Evidence
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument

_PHRASES = {
    notices.STRUCK_OUT: "notice.struck_out",
    notices.HIDDEN: "notice.hidden",
    notices.HIDDEN_SHEET: "notice.hidden_sheet",
    notices.UNKNOWN_SYMBOL: "notice.symbol",
    notices.UNREAD_PICTURE: "notice.picture",
    notices.UNSURE_OCR: "notice.ocr",
    notices.UNREAD_OBJECT: "notice.object",
    notices.UNREAD_FIELD: "notice.field",
    notices.UNPAIRED_LINES: "notice.unpaired",
    notices.NO_VALUE: "notice.no_value",
}


def notice_notes(file: str, page: int | None, problem: str | None) -> Iterator[Note]:
    """A note for each thing that is said of a page."""
    for part in problem.split(notices.SEPARATOR) if problem else ():
        name = _PHRASES.get(part.partition(", which")[0], "verbatim")
        yield Note("notice", place=place_of(file, page), what=Note(name, text=part))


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
