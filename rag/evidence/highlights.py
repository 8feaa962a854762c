"""The rectangles on a PDF's page that cover stretches of its stored text."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

from rag.documents.blocks import LINE_END_HYPHEN, Block, Line
from rag.documents.content import Page
from rag.documents.read.pdf.highlight import (
    PageLayout,
    Rectangle,
    check_drawable,
    layout_of,
    layout_of_scan,
)
from rag.documents.split.pairing import pair_lines
from rag.evidence.alignment import Alignment, LineStretch
from rag.evidence.marking import sentences_at
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument
from rag.text.strings import squash

_LEAST_FOUND = 0.7  # of a stretch's characters; with less, no mark is better than a misleading one
_REMEMBERED_PAGES = 8  # an answer's citations are often on one page, and laying it out is slow

_latest: OrderedDict[Hashable, "_Highlighter"] = OrderedDict()
_latest_lock = threading.Lock()


def highlights_of(
    snapshot: Snapshot,
    document: StoredDocument,
    page: Page,
    stretches: Sequence[tuple[int, int]],
    ocr_cache: str,
) -> list[Rectangle]:
    """DocumentError if the file is no PDF that can be drawn. It must be as it was indexed."""
    if not stretches:
        with snapshot.open_file(document) as file:
            check_drawable(file, page.number)
        return []
    marked = sentences_at(snapshot, document, page.number, stretches)
    with_pictures = any(sentence.ocr for sentence in marked)
    key = (document.digest, page.number, page.text, with_pictures)
    with _latest_lock:
        highlighter = _latest.pop(key, None)
    if highlighter is None:
        with snapshot.open_file(document) as file:
            if page.ocr:
                layout = layout_of_scan(file, page.number, ocr_cache)
            else:
                layout = layout_of(file, page.number, ocr_cache, with_pictures=with_pictures)
        highlighter = _Highlighter(page.text, layout)
    with _latest_lock:
        _latest[key] = highlighter
        if len(_latest) > _REMEMBERED_PAGES:
            _latest.popitem(last=False)
    return highlighter.rectangles(stretches)


class _Highlighter:
    """Marks one page. It never changes, so threads may share it."""

    def __init__(self, text: str, layout: PageLayout) -> None:
        self._text, self._layout = text, layout
        self._lines = list(_in_written_order(layout.blocks))
        spelled = [line.text.replace(LINE_END_HYPHEN, "-") for line in self._lines]
        self._alignment = Alignment(text, spelled)

    def rectangles(self, stretches: Sequence[tuple[int, int]]) -> list[Rectangle]:
        """One for each line of the stretches, and for each of a row's cells."""
        places = [place for stretch in stretches for place in self._places(*stretch)]
        found = []
        for number, group in groupby(places, key=lambda place: place.line):
            words = list(group)
            start, end = min(word.start for word in words), max(word.end for word in words)
            found.append(self._layout.rectangle(self._lines[number], start, end))
        return found

    def _places(self, start: int, end: int) -> list[LineStretch]:
        places = self._alignment.places(start, end)
        found = sum(place.end - place.start for place in places)
        return places if found >= _LEAST_FOUND * len(squash(self._text[start:end])) else []


def _in_written_order(blocks: Sequence[Block]) -> Iterator[Line]:
    """As splitting writes them: a table by rows, and a row in the order that the file stores."""
    for block in blocks:
        if isinstance(block, Line):
            yield block
            continue
        pair_lines(block)
        for cell in sorted(block.cells, key=lambda cell: (cell.row, cell.order)):
            yield from cell.lines
