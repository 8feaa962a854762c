"""The page behind a citation: its text, its picture, and where a quote stands on it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from rag.errors import DocumentError, NotIndexed, PasswordNeeded
from rag.evidence.marking import marking_of, page_at
from rag.messages import Note
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument


@dataclass(frozen=True, kw_only=True)
class PageView:
    """A page as `Library.read_page` returns it."""

    file: str
    page: int  # for a format without pages, the number of a part about a page long
    pages: int
    paged: bool
    text: str
    printed_page: str | None
    ocr: bool
    changed: bool = False  # the file is no longer the one that was indexed
    has_image: bool = False
    quote_span: tuple[int, int] | None = None  # in `text`
    # Each is left, top, width and height, from 0 to 1.
    highlights: tuple[tuple[float, float, float, float], ...] = ()


def view_of(
    snapshot: Snapshot,
    document: StoredDocument,
    number: int | None,
    quote: str,
    ocr_cache: str,
    *,
    sentence: int | None = None,
    last_sentence: int | None = None,
) -> PageView:
    """A page with those sentences marked, or else the quote. With no number, their page."""
    marking = marking_of(snapshot, document, number, quote, sentence, last_sentence)
    page = marking.page
    stretches = marking.stretches_on(page.number)
    view = PageView(
        file=document.name,
        page=page.number,
        pages=document.pages,
        paged=document.paged,
        text=page.text,
        printed_page=page.printed,
        ocr=page.ocr,
        changed=snapshot.file_change(document) is not None,
        quote_span=(stretches[0][0], stretches[-1][1]) if stretches else None,
    )
    if view.changed or not document.paged:
        return view
    with suppress(DocumentError, OSError, RuntimeError, ImportError):  # not a PDF, or a locked one
        from rag.evidence.highlights import highlights_of

        highlights = highlights_of(snapshot, document, page, stretches, ocr_cache)
        return replace(view, has_image=True, highlights=tuple(highlights))
    return view


def image_of(snapshot: Snapshot, document: StoredDocument, number: int) -> bytes:
    """A PDF's page as PNG."""
    from rag.documents.read.pdf.highlight import page_png

    page_at(snapshot, document, number)
    if snapshot.file_change(document):  # it would prove nothing, and may now be any file
        raise NotIndexed(Note("answers.image_of_changed_file", file=document.name))
    try:
        with snapshot.open_file(document) as file:
            return page_png(file, number)
    except DocumentError as error:
        # A reader's advice to give the password is for indexing.
        cause = Note("answers.password_not_kept") if isinstance(error, PasswordNeeded) else error
        raise NotIndexed(Note("answers.no_page_image", file=document.name, cause=cause)) from error
