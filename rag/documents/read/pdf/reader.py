"""Reads a PDF page by page."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

import pypdfium2

from rag.documents.blocks import Line, RawPage
from rag.documents.notices import UNREAD_OBJECT
from rag.documents.options import MAX_PAGES, ReadOptions
from rag.documents.read.pdf.page import is_junk, read_page
from rag.documents.read.pdf.second_reader import SecondReader
from rag.documents.read.plain import text_lines
from rag.documents.read.refusals import STAND_INS
from rag.errors import DocumentError, PasswordNeeded
from rag.messages import Note
from rag.text.strings import one_line, squash

_PAGES_AN_OPENING = 200
_LONGEST_COVER = 900


def read_pdf(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    with path.open("rb") as stream, path.open("rb") as second_stream:
        document, password = open_pdf(stream, options.passwords)
        try:
            _check_length(0 if document is None else len(document))
            second = SecondReader(second_stream, password)
            count = second.page_count if document is None else len(document)
            _check_length(count)
            if not count:
                raise DocumentError(Note("documents.damaged_pdf"))
            labels, bookmarks = second.labels(), second.bookmarks()
            for index in range(count):
                if document is not None and index % _PAGES_AN_OPENING == _PAGES_AN_OPENING - 1:
                    document.close()  # PDFium keeps all it has parsed until then
                    document, _ = open_pdf(stream, options.passwords)
                raw_page = (
                    _first_reading(document, index, index, second, options)
                    or _mended_reading(index, second, options)
                    or _second_reading(second, index)
                    or RawPage(notices=[Note("notices.damaged_page")])
                )
                if count == 1:
                    _refuse_stand_in(raw_page)
                if index == 0 and document is not None and document.count_attachments() > 0:
                    raw_page.add_notice(UNREAD_OBJECT)
                if index < len(labels) and labels[index] != str(index + 1):
                    raw_page.printed = one_line(labels[index])[:20] or None
                _mark_headings(raw_page, bookmarks.get(index, []))
                yield raw_page
        finally:
            if document is not None:
                document.close()


def open_pdf(stream: IO[bytes], passwords: tuple[str, ...]) -> tuple[Any, str | None]:
    """The document and the password that opened it. None if PDFium finds it damaged."""
    for password in (None, *passwords):
        try:
            return pypdfium2.PdfDocument(stream, password=password), password
        except pypdfium2.PdfiumError as error:
            if error.err_code == pypdfium2.raw.FPDF_ERR_SECURITY:
                raise DocumentError(Note("documents.pdf_drm")) from error
            if error.err_code != pypdfium2.raw.FPDF_ERR_PASSWORD:
                return None, password
    raise PasswordNeeded(
        Note("documents.wrong_password" if passwords else "documents.pdf_needs_password")
    )


def _check_length(pages: int) -> None:
    if pages > MAX_PAGES:
        raise DocumentError(Note("documents.too_many_pdf_pages", count=pages, most=MAX_PAGES))


def _first_reading(
    document: Any, place: int, index: int, second: SecondReader, options: ReadOptions
) -> RawPage | None:
    """The page at `place` of this document, which is the file's page `index`."""
    if document is None:
        return None
    with suppress(pypdfium2.PdfiumError), closing(document[place]) as page:
        raw_page = read_page(page, index, second, options)
        # Text that PDFium found and that was then left out must not be read a second time.
        if not raw_page.blocks and not _has_characters(page):
            return _second_reading(second, index) or raw_page
        return raw_page
    return None


def _has_characters(page: Any) -> bool:
    with closing(page.get_textpage()) as text:
        return bool(text.get_text_range().strip())


def _mended_reading(index: int, second: SecondReader, options: ReadOptions) -> RawPage | None:
    """Only PDFium can tell what is hidden, so it reads the page that pypdf has written anew."""
    if mended := second.page_alone(index):
        with suppress(pypdfium2.PdfiumError), closing(pypdfium2.PdfDocument(mended)) as document:
            return _first_reading(document, 0, index, second, options)
    return None


def _refuse_stand_in(raw_page: RawPage) -> None:
    """Some files show other readers only a cover that says which program opens them."""
    text = " ".join(block.text for block in raw_page.blocks if isinstance(block, Line))
    for cover, code in STAND_INS.items():
        if len(text) < _LONGEST_COVER and cover.search(text):
            raise DocumentError(Note(code))


def _second_reading(second: SecondReader, index: int) -> RawPage | None:
    text = second.text(index) or ""
    lines = [] if is_junk(squash(text), 0) else text_lines(text)
    return RawPage(lines, height=lines[-1].bottom) if lines else None


def _mark_headings(raw_page: RawPage, titles: list[str]) -> None:
    wanted = {squash(title) for title in titles}
    for block in raw_page.blocks:
        if isinstance(block, Line) and squash(block.text) in wanted:
            block.heading = True
