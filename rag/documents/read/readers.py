"""Chooses a file's reader by its content. Each reader's library is imported only when needed."""

import re
from collections.abc import Iterator
from pathlib import Path

from rag.documents.blocks import RawPage, ReadOptions
from rag.documents.read.flow import lines_in
from rag.documents.read.formats import BINARY_SUFFIXES, format_of
from rag.documents.read.plain import read_text
from rag.errors import DocumentError
from rag.messages import Note

_ERROR_PAGE = re.compile(
    r"\b(?:40[0-4]|50[0-4]|error|not found|denied|forbidden|log ?in|sign ?in)\b"
    r"|오류|에러|로그인|찾을 수 없|존재하지 않|권한이 없|잘못된 접근",
    re.IGNORECASE,
)
_LONGEST_ERROR_PAGE = 1000


def read_pages(path: Path, options: ReadOptions = ReadOptions()) -> Iterator[RawPage]:  # noqa: B008
    match format_of(path):
        case "pdf":
            from rag.documents.read.pdf.reader import read_pdf

            return read_pdf(path, options)
        case "docx":
            from rag.documents.read.office.docx import read_docx

            return read_docx(path, options)
        case "hwp":
            from rag.documents.read.office.hwp import read_hwp

            return read_hwp(path, options)
        case "hwpx":
            from rag.documents.read.office.hwpx import read_hwpx

            return read_hwpx(path, options)
        case "html":
            from rag.documents.read.html import read_html

            suffix = path.suffix.lower()
            raw_pages = read_html(path, options)
            return _misnamed_page(raw_pages, suffix) if suffix in BINARY_SUFFIXES else raw_pages
        case "markdown":
            from rag.documents.read.markdown import read_markdown

            return read_markdown(path, options)
        case "text":
            return read_text(path)
        case "xlsx":
            from rag.documents.read.spreadsheets.pages import read_xlsx

            return read_xlsx(path, options)
        case "csv":
            from rag.documents.read.spreadsheets.pages import read_csv

            return read_csv(path)
        case "pptx":
            from rag.documents.read.office.pptx import read_pptx

            return read_pptx(path, options)
        case "image":
            from rag.documents.read.pictures import read_image

            return read_image(path, options)
        case other:
            return _by_conversion(path, other, options)


def _by_conversion(path: Path, kind: str, options: ReadOptions) -> Iterator[RawPage]:
    from rag.documents.read.programs import converted

    with converted(path, kind) as copy:
        yield from read_pages(copy, options)


def _misnamed_page(raw_pages: Iterator[RawPage], suffix: str) -> Iterator[RawPage]:
    """Some sites export HTML under such names, but so does a download that failed."""
    first = next(raw_pages)
    text = " ".join(line.text for line in lines_in(first.blocks))
    if not text or (len(text) < _LONGEST_ERROR_PAGE and _ERROR_PAGE.search(text)):
        raise DocumentError(Note("documents.failed_download", format=suffix[1:].upper()))
    first.notices.insert(0, Note("notices.read_as_web_page", format=suffix[1:].upper()))
    yield first
    yield from raw_pages
