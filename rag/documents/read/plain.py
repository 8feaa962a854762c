"""Text files. A form feed ends a page; a file with none has no pages."""

from collections.abc import Iterator
from pathlib import Path

from rag.documents.blocks import BODY_SIZE, LINE_STEP, MAX_PAGES, Block, Line, RawPage, ReadOptions
from rag.documents.notices import NO_TEXT
from rag.documents.read.flow import Flow, between_tabs
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.bounded import bounded_text
from rag.text.strings import clean, nfc, width

_WIDEST_WRAPPED_LINE = 200


def read_text(path: Path) -> Iterator[RawPage]:
    text = bounded_text(path)
    if "\f" not in text:
        flow = Flow()
        flow.add(text_lines(text))
        yield from flow.pages(ReadOptions())
        return
    if text.count("\f") > MAX_PAGES:
        raise DocumentError(Note("documents.too_many_text_pages", most=MAX_PAGES))
    pages = text.split("\f")
    for page in pages if pages[-1].strip() else pages[:-1]:
        lines = text_lines(page.strip())
        height = lines[-1].bottom if lines else 0
        yield RawPage(lines, height=height, notices=[] if lines else [NO_TEXT])


def text_lines(text: str) -> list[Block]:
    lines: list[Block] = []
    for number, raw in enumerate(text.splitlines()):
        if cleaned := clean(raw):
            top = number * LINE_STEP  # so that a blank line is a gap between paragraphs
            line = Line(cleaned, top=top, bottom=top + BODY_SIZE)
            line.right = width(nfc(raw.rstrip())) * BODY_SIZE / 2
            line.whole = width(cleaned) > _WIDEST_WRAPPED_LINE
            line.tabbed = between_tabs(raw)
            line.ends_in_space = raw.endswith(" ")
            lines.append(line)
    return lines
