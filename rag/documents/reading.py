"""Chooses a file's reader by its content. Each reader's library is imported only when needed."""

import re
from collections.abc import Iterator
from pathlib import Path

from rag.documents.blocks import Sheet
from rag.documents.formats.paragraphs import lines_in
from rag.documents.formats.recognition import BINARY_SUFFIXES, format_of, not_what_it_is_named
from rag.documents.options import ReadOptions
from rag.documents.plain import read_text
from rag.errors import DocumentError

_ERROR_PAGE = re.compile(
    r"\b(?:40[0-4]|50[0-4]|error|not found|denied|forbidden|log ?in|sign ?in)\b"
    r"|오류|에러|로그인|찾을 수 없|존재하지 않|권한이 없|잘못된 접근",
    re.IGNORECASE,
)
_LONGEST_ERROR_PAGE = 1000


def read_sheets(path: Path, options: ReadOptions = ReadOptions()) -> Iterator[Sheet]:  # noqa: B008
    match format_of(path):
        case "pdf":
            from rag.documents.pdf.reader import read_pdf

            return read_pdf(path, options)
        case "docx":
            from rag.documents.formats.docx import read_docx

            return read_docx(path)
        case "hwp":
            from rag.documents.formats.hwp import read_hwp

            return read_hwp(path)
        case "hwpx":
            from rag.documents.formats.hwpx import read_hwpx

            return read_hwpx(path)
        case "html":
            from rag.documents.formats.html import read_html

            suffix = path.suffix.lower()
            sheets = read_html(path)
            return _misnamed_page(sheets, suffix) if suffix in BINARY_SUFFIXES else sheets
        case "markdown":
            from rag.documents.formats.markdown import read_markdown

            return read_markdown(path)
        case "text":
            return read_text(path)


def _misnamed_page(sheets: Iterator[Sheet], suffix: str) -> Iterator[Sheet]:
    """Some sites export HTML under such names, but so does a download that failed."""
    first = next(sheets)
    text = " ".join(line.text for line in lines_in(first.blocks))
    if not text or (len(text) < _LONGEST_ERROR_PAGE and _ERROR_PAGE.search(text)):
        raise DocumentError(not_what_it_is_named(suffix))
    note = f"read as a web page: it is not a {suffix[1:].upper()} inside"
    first.problem = "; ".join(filter(None, [note, first.problem]))
    yield first
    yield from sheets
