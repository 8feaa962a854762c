"""The page behind a citation: its text, its picture, and the stretches of it to mark."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rag.documents.content import Page, Sentence, Span
from rag.errors import DocumentError, NotIndexed, PasswordNeeded, UsageError
from rag.messages import Note
from rag.store.protocol import Snapshot
from rag.store.stored import Filter, StoredDocument
from rag.text.markers import without_notes
from rag.text.strings import find_span, printable, squash

# Finds what is to be marked in a document: by the stored offsets, or else by a quote's words.

LONGEST_QUOTE = 20_000  # characters; the widest clause that an answer shows has about 6,000
_MOST_SENTENCES = 2000  # that are marked at once
_HIGHEST_NUMBER = 2**31  # no store is asked for a sentence beyond it
_MOST_PAGES = 200  # on which a quote is looked for, among those that have its characters


@dataclass(frozen=True)
class Marking:
    """The page to show, and what is wanted, which may stand on other pages too."""

    page: Page
    spans: Sequence[Span]  # empty: nothing was asked for, or it is nowhere

    def stretches_on(self, number: int) -> list[tuple[int, int]]:
        """Where the marks start and end in the text of that page, in order."""
        return sorted((span.start, span.end) for span in self.spans if span.page == number)


def marking_of(
    snapshot: Snapshot,
    document: StoredDocument,
    number: int | None,
    quote: str,
    sentence: int | None,
    last_sentence: int | None,
) -> Marking:
    """Sentence numbers count only while they agree with the quote, since indexing renumbers."""
    if len(quote) > LONGEST_QUOTE:
        raise UsageError(Note("answers.long_quote", count=len(quote), most=LONGEST_QUOTE))
    quote = printable(quote)  # as stored text is
    asked = None if number is None else page_at(snapshot, document, number)
    sentences = _numbered(snapshot, document, sentence, last_sentence)
    if not squash(quote):
        spans = _spans_of(sentences)
    elif len(sentences) > 1:
        spans = _spans_of(sentences) if _agree(sentences, quote) else []
    else:
        spans = _in_sentence(snapshot, document, sentences[0], quote) if sentences else []
    spans = spans or _searched(snapshot, document, asked, quote)
    return Marking(asked or page_at(snapshot, document, _first_page(spans, quote)), spans)


def page_at(snapshot: Snapshot, document: StoredDocument, number: int) -> Page:
    """NotIndexed if the document has no such page."""
    page = snapshot.page(document.id, number) if 1 <= number <= document.pages else None
    if page is None:
        raise NotIndexed(Note("answers.no_such_page", file=document.name, last=document.pages))
    return page


def sentences_at(
    snapshot: Snapshot, document: StoredDocument, number: int, stretches: Sequence[tuple[int, int]]
) -> list[Sentence]:
    """Those that these stretches of a page's text touch, in order."""
    return [
        sentence
        for sentence in snapshot.sentences_on(document.id, number)
        for span in sentence.spans
        if span.page == number and any(span.start < b and a < span.end for a, b in stretches)
    ]


def _numbered(
    snapshot: Snapshot, document: StoredDocument, first: int | None, last: int | None
) -> list[Sentence]:
    if first is None or not 1 <= first <= _HIGHEST_NUMBER:
        return []
    last = min(max(first, last or first), first + _MOST_SENTENCES)
    return snapshot.sentences(document.id, first, last)


def _spans_of(sentences: Sequence[Sentence]) -> list[Span]:
    return [span for sentence in sentences for span in sentence.spans]


def _agree(sentences: Sequence[Sentence], quote: str) -> bool:
    """Whether the quote is from these sentences, or is all of them as a result shows them."""
    wanted = squash(quote)
    if wanted in squash("".join(span.quote for span in _spans_of(sentences))):
        return True
    return _is_shown_in(wanted, max(sentences, key=lambda sentence: len(sentence.text)))


def _is_shown_in(squashed: str, sentence: Sentence) -> bool:
    """A result gives a row with its headers, and may leave amendment notes out."""
    forms = (sentence.text, sentence.reading)
    shown = (squash(text) for form in forms for text in (form, without_notes(form)))
    return any(text and text in squashed for text in shown)


def _in_sentence(
    snapshot: Snapshot, document: StoredDocument, sentence: Sentence, quote: str
) -> list[Span]:
    """All of it, if that is what is quoted; else the quote, if it begins in the sentence."""
    wholes = [sentence.text, sentence.reading, *(span.quote for span in sentence.spans)]
    if squash(quote) in {squash(form) for text in wholes for form in (text, without_notes(text))}:
        return sentence.spans
    for span in sentence.spans:
        found = _on_page(page_at(snapshot, document, span.page), quote, span.start)
        if found and found.start < span.end:
            return [found]
    return []


def _searched(
    snapshot: Snapshot, document: StoredDocument, asked: Page | None, quote: str
) -> list[Span]:
    """The quote's first place on the page that was asked for, or else in the document."""
    if not (wanted := squash(quote)):
        return []
    if asked and (found := _on_page(asked, quote)):
        return [found]
    holding = snapshot.pages_holding(wanted, _MOST_PAGES, Filter.within(document))
    for number in sorted(number for _, number in holding):
        if found := _on_page(page_at(snapshot, document, number), quote):
            return [found]
    return []


def _on_page(page: Page, quote: str, start: int = 0) -> Span | None:
    found = find_span(page.text, quote, start)
    return Span(page.number, *found, page.text[slice(*found)]) if found else None


def _first_page(spans: Sequence[Span], quote: str) -> int:
    """Of a sentence that crosses a page break, each half is cited with its own quote."""
    wanted = squash(quote)
    quoted = [span for span in spans if squash(span.quote) == wanted]
    return (quoted or spans)[0].page if spans else 1


# The page behind a citation: its text, its picture, and where a quote stands on it.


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
        from rag.evidence.preview.highlights import highlights_of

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
