"""Marks every sentence of some PDFs, by its stored offsets and by its quote alone, and counts.

    python -m scripts.benchmark.highlights FOLDER_OR_PDF...

What is right comes from two sources that share nothing with the matching. While a file is split,
the box of the line that each character came from is noted; a mark must cover those lines and no
others. And the letters that PDFium finds inside the mark must be the quote's.
"""

import math
import sys
import tempfile
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple
from unittest.mock import patch

import pypdfium2

from rag.documents.blocks import Entry, Line, ReadOptions, Row
from rag.documents.content import Content, Page, Span
from rag.documents.read.pdf.glyphs import keep_inkless_text, read_glyphs
from rag.documents.read.readers import read_pages
from rag.documents.split.composer import Composer
from rag.documents.split.splitter import split
from rag.documents.tables.rows import read_rows
from rag.evidence.preview.pages import view_of
from rag.indexing.reading import new_document
from rag.store.opening import open_store
from rag.store.stored import FileState, digest_of
from rag.text.strings import nfkc, squash

Verdict = Literal["right", "wrong place", "in part", "unmarked"]
Edges = tuple[float, float, float, float]  # left, top, right and bottom, in points
Sources = dict[int, list[Edges | None]]  # by page: for each character but spaces, its line's box

VERDICTS: tuple[Verdict, ...] = ("right", "wrong place", "in part", "unmarked")
_SLACK = 1.5  # points


class Marked(NamedTuple):
    """What became of a sentence, or of its half on one page."""

    sentence: int
    span: Span
    by_offsets: Verdict
    by_quote: Verdict


def read_with_sources(path: Path, ocr_cache: str) -> tuple[list[Content], Sources]:
    """Splits a file as indexing does, watching which line each piece of a page's text is from."""
    sources: Sources = defaultdict(list)
    cells: list[Entry] = []  # of the row that is being written, in the order they will be
    write = Composer._write  # noqa: SLF001 (the one place where a page's text is written)

    def watched_rows(*arguments: Any, **options: Any) -> Iterator[Row]:
        for row in read_rows(*arguments, **options):
            cells[:] = sorted(
                (e for e in row.entries if e.own and e.text), key=lambda e: e.cell.order
            )
            yield row

    def lines_behind(line: Line) -> list[Line]:
        """A row is written as a new line without a box, of all its cells or of one."""
        if line.right:
            return [line]
        for written in (cells, [entry for entry in cells if entry.text in line.text]):
            if line.text == " ".join(entry.text for entry in written):
                return [own for entry in written for own in entry.cell.lines]
        entry = next((entry for entry in cells if entry.text == line.text), None)
        if entry is None:
            return [line]  # a running header, whose box splitting does not keep
        cells.remove(entry)
        return entry.cell.lines

    def watched_write(composer: Composer, lines: list[tuple[int, Line]]) -> Any:
        for page, written in lines:
            for line in lines_behind(written):
                box = (line.left, line.top, line.right, line.bottom) if line.right else None
                sources[page] += [box] * len(squash(line.text))
        return write(composer, lines)

    with (
        patch.object(Composer, "_write", watched_write),
        patch("rag.documents.split.composer.read_rows", watched_rows),
    ):
        return list(split(read_pages(path, ReadOptions(ocr_cache=ocr_cache)))), sources


class Oracle:
    """Judges marks on one page."""

    def __init__(self, drawn: Any, page: Page, sources: list[Edges | None], ocr_cache: str) -> None:
        assert len(sources) == len(squash(page.text)), f"lost track on page {page.number}"
        self._text, self._sources, self._shown = page.text, sources, drawn.get_size()
        self._letters = [] if page.ocr else sorted(_letters_on(drawn))
        if page.ocr:
            from rag.documents.read.pdf.ocr import recognise

            found = recognise(drawn, ocr_cache)
            self._size, self._turn = (found.width, found.height), found.angle
        else:
            frame = read_glyphs(drawn)[1]
            self._size, self._turn = frame.size, drawn.get_rotation() - frame.rotation

    def verdict(self, span: Span, marks: Sequence[Sequence[float]], *, is_ocr: bool) -> Verdict:
        if not marks:
            return "unmarked"
        first = len(squash(self._text[: span.start]))
        own = self._sources[first : first + len(squash(span.quote))]
        lines = [box for box, _ in groupby(own) if box]
        centres = [self._upright(x + wide / 2, y + high / 2) for x, y, wide, high in marks]
        if lines and not all(any(_holds(box, *centre) for box in lines) for centre in centres):
            return "wrong place"
        if not is_ocr:
            inside = {index for mark in marks for index in self._letters_in(*mark)}
            covered = Counter(self._letters[index][2] for index in inside)
            quoted = Counter(filter(str.isalnum, nfkc(span.quote)))
            if covered - quoted:
                return "wrong place"
            if quoted - covered:
                return "in part"
        is_whole = all(any(_holds(box, *centre) for centre in centres) for box in lines)
        return "right" if is_whole else "in part"

    def _letters_in(self, left: float, top: float, wide: float, high: float) -> list[int]:
        first, end = (bisect(self._letters, (y,)) for y in (top, top + high))
        return [i for i in range(first, end) if left <= self._letters[i][1] <= left + wide]

    def _upright(self, across: float, down: float) -> tuple[float, float]:
        x, y = (across - 0.5) * self._shown[0], (down - 0.5) * self._shown[1]
        cosine, sine = math.cos(math.radians(self._turn)), math.sin(math.radians(self._turn))
        return x * cosine + y * sine + self._size[0] / 2, y * cosine - x * sine + self._size[1] / 2


def _holds(box: Edges, x: float, y: float) -> bool:
    return box[0] - _SLACK <= x <= box[2] + _SLACK and box[1] <= y <= box[3]


def _letters_on(drawn: Any) -> Iterator[tuple[float, float, str]]:
    """How far down and across the shown page each letter or digit is, as shares; and which."""
    keep_inkless_text(drawn)
    text, steps = drawn.get_textpage(), 100_000
    converter = pypdfium2.PdfPosConv(drawn, (0, 0, steps, steps, 0))
    for index in range(text.count_chars()):
        character = chr(pypdfium2.raw.FPDFText_GetUnicode(text.raw, index))
        left, bottom, right, top = text.get_charbox(index)
        x, y = converter.to_bitmap((left + right) / 2, (bottom + top) / 2)
        for letter in filter(str.isalnum, nfkc(character)):
            yield y / steps, x / steps, letter


def marks_in(
    path: Path, contents: list[Content], sources: Sources, folder: Path
) -> Iterator[Marked]:
    """Stores the document in a new index in `folder`, and has each of its sentences marked."""
    store, ocr_cache = open_store(folder / "index"), str(folder / "ocr")
    with store.writer() as writer:
        state = FileState(path.name, digest_of(path), "")
        writer.put(new_document(path, state, [contents[-1], *contents[:-1]]))
    with store.snapshot() as snapshot, pypdfium2.PdfDocument(path) as pdf:
        (document,) = snapshot.documents
        for page in (content for content in contents if isinstance(content, Page)):
            oracle = Oracle(pdf[page.number - 1], page, sources.get(page.number, []), ocr_cache)
            for sentence in snapshot.sentences_on(document.id, page.number):
                (span,) = [span for span in sentence.spans if span.page == page.number]
                views = (
                    view_of(snapshot, document, span.page, span.quote, ocr_cache, sentence=number)
                    for number in (sentence.number, None)
                )
                is_ocr = page.ocr or sentence.ocr
                verdicts = (oracle.verdict(span, view.highlights, is_ocr=is_ocr) for view in views)
                yield Marked(sentence.number, span, *verdicts)


def every_mark(path: Path) -> list[Marked]:
    with tempfile.TemporaryDirectory() as folder:
        contents, sources = read_with_sources(path, str(Path(folder, "ocr")))
        return list(marks_in(path, contents, sources, Path(folder)))


def table_row(name: str, marks: Sequence[Marked]) -> str:
    ways = Counter(m.by_offsets for m in marks), Counter(m.by_quote for m in marks)
    counts = (" / ".join(f"{way[verdict]:,}" for verdict in VERDICTS) for way in ways)
    return f"| {name} | {len(marks):,} | {' | '.join(counts)} |"


def main(places: Sequence[Path]) -> None:
    print(f"| File | Quotes | By offsets: {' / '.join(VERDICTS)} | By the quote alone |")
    total: list[Marked] = []
    for place in places:
        for path in sorted(place.glob("*.pdf")) if place.is_dir() else [place]:
            marks = every_mark(path)
            print(table_row(path.name, marks), flush=True)
            total += marks
    print(table_row("all", total))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main([Path(argument).resolve() for argument in sys.argv[1:]])
