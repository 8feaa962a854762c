"""Reads a PDF page by page."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pypdfium2

from rag.documents.blocks import Line, Sheet
from rag.documents.pdf.drawing import read_drawing
from rag.documents.pdf.glyphs import read_glyphs
from rag.documents.pdf.layout import lay_out
from rag.documents.pdf.second_reader import SecondReader
from rag.documents.plain import text_lines
from rag.errors import DocumentError
from rag.text import squash

_STAMP_LENGTH = 120  # a picture with less text than this has only a stamp or a footer


def read_pdf(path: Path, password: str | None = None) -> Iterator[Sheet]:
    with path.open("rb") as stream, path.open("rb") as second_stream:
        second = SecondReader(second_stream, password)
        document = _open(stream, password)
        count = second.page_count if document is None else len(document)
        if not count:
            raise DocumentError("the PDF is damaged or cut short; get a fresh copy")
        labels, bookmarks = second.labels(), second.bookmarks()
        try:
            for index in range(count):
                sheet = _first_reading(document, index) or _second_reading(second, index)
                if index < len(labels) and labels[index] != str(index + 1):
                    sheet.printed = squash(labels[index])[:20] or None
                _mark_headings(sheet, bookmarks.get(index, []))
                yield sheet
        finally:
            if document is not None:
                document.close()


def _open(stream: IO[bytes], password: str | None) -> Any:
    try:
        return pypdfium2.PdfDocument(stream, password=password)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise DocumentError("the PDF needs a password") from error
        return None


def _first_reading(document: Any, index: int) -> Sheet | None:
    if document is None:
        return None
    try:
        page = document[index]
        try:
            return _read_page(page)
        finally:
            page.close()
    except pypdfium2.PdfiumError:
        return None


def _read_page(page: Any) -> Sheet:
    glyphs, frame, unmapped = read_glyphs(page)
    drawing = read_drawing(page, frame)
    sheet = Sheet(height=frame.size[1])
    if _is_junk("".join(glyph.text for glyph in glyphs), unmapped):
        sheet.problem = "its text layer is garbled"
        return sheet
    sheet.blocks = lay_out(glyphs, drawing)
    if len(glyphs) < _STAMP_LENGTH and (drawing.picture_share > 0.3 or drawing.paths > 300):
        sheet.problem = "a picture, with no text to read"
    elif not sheet.blocks:
        sheet.problem = "a picture, with no text to read" if drawing.picture_share else "no text"
    return sheet


def _second_reading(second: SecondReader, index: int) -> Sheet:
    text = second.text(index)
    if text is None or _is_junk(squash(text), 0):
        return Sheet(problem="the page is damaged")
    lines = text_lines(text)
    return Sheet(
        lines, height=lines[-1].bottom if lines else 0, problem=None if lines else "no text"
    )


def _is_junk(text: str, unmapped: float) -> bool:
    broken = sum(c == "\ufffd" or unicodedata.category(c) in ("Cc", "Co", "Cn") for c in text)
    return broken > max(3, 0.15 * len(text)) or (unmapped > 0.5 and len(text) > 20)


def _mark_headings(sheet: Sheet, titles: list[str]) -> None:
    wanted = {squash(title) for title in titles}
    for block in sheet.blocks:
        if isinstance(block, Line) and squash(block.text) in wanted:
            block.heading = True
