"""A PDF page as a picture, and where on that picture its lines stand."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, BinaryIO

import pypdfium2

from rag.documents.blocks import LINE_END_HYPHEN, Block, Line, ReadOptions
from rag.documents.read.pdf.drawing import Drawing, read_drawing
from rag.documents.read.pdf.glyphs import Frame, Glyph, read_glyphs
from rag.documents.read.pdf.layout import lay_out
from rag.documents.read.pdf.lines import in_line_order, without_line_numbers, without_stamps
from rag.documents.read.pdf.reader import open_pdf, read_page
from rag.documents.read.pdf.second_reader import SecondReader
from rag.documents.read.pdf.visibility import (
    seen_glyphs,
    struck_out,
    with_corrections_in_place,
    with_ink_through,
)
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.strings import squash, width

Rectangle = tuple[float, float, float, float]  # left, top, width, height, as shares of the page

_PDFIUM = threading.Lock()  # it is not thread-safe
_PIXELS = 2.6e6


@dataclass(frozen=True)
class PageLayout:
    """A page's lines and tables as the reader lays them out, upright."""

    blocks: list[Block]
    glyphs: list[Glyph]
    size: tuple[float, float]
    turn: float  # in degrees clockwise, from upright to the page as it is shown
    shown_size: tuple[float, float]

    def rectangle(self, line: Line, start: int, end: int) -> Rectangle:
        """Around some of a line's characters, counted without whitespace, on the shown page."""
        left, right = line.left, line.right
        if end - start < len(squash(line.text)):
            edges = self._edges(line)[start:end]
            left, right = min(edge[0] for edge in edges), max(edge[1] for edge in edges)
        cosine, sine = math.cos(math.radians(self.turn)), math.sin(math.radians(self.turn))
        corners = [
            (x - self.size[0] / 2, y - self.size[1] / 2)
            for x in (left, right)
            for y in (line.top, line.bottom)
        ]
        xs = [(x * cosine - y * sine) / self.shown_size[0] + 0.5 for x, y in corners]
        ys = [(x * sine + y * cosine) / self.shown_size[1] + 0.5 for x, y in corners]
        return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)

    def _edges(self, line: Line) -> list[tuple[float, float]]:
        """Each character's left and right. A line keeps no glyphs, so they are found by its box."""
        text = squash(line.text)
        inside = [
            (character, edges)
            for glyph in self.glyphs
            if line.left <= glyph.centre[0] <= line.right
            and line.top <= glyph.centre[1] <= line.bottom
            for character, edges in zip(
                glyph.text, _spread(glyph.text, glyph.left, glyph.right), strict=True
            )
        ]
        drawn = "".join(character for character, _ in inside).replace(LINE_END_HYPHEN, "-")
        found: list[tuple[float, float]] = []
        for own, theirs, size in SequenceMatcher(None, text, drawn).get_matching_blocks():
            # What has no glyph, as in a picture or a form field, shares the room between.
            left = found[-1][1] if found else line.left
            right = inside[theirs][1][0] if size else line.right
            found += _spread(text[len(found) : own], left, max(left, right))
            found += [edges for _, edges in inside[theirs : theirs + size]]
        return found


def page_png(file: BinaryIO, number: int) -> bytes:
    """The page, drawn at about 2.6 million pixels whatever its size."""
    with _page(file, number) as page:
        across, down = page.get_size()
        bitmap = page.render(scale=math.sqrt(_PIXELS / max(1.0, across * down)))
        image = bitmap.to_pil().copy()
        bitmap.close()
    output = io.BytesIO()
    image.save(output, "PNG", compress_level=3)
    return output.getvalue()


def check_drawable(file: BinaryIO, number: int) -> None:
    """DocumentError unless the file is a PDF whose page can be drawn."""
    with _page(file, number):
        pass


def layout_of(file: BinaryIO, number: int, ocr_cache: str, *, with_pictures: bool) -> PageLayout:
    """Of a page of text. Its pictures are read only if asked for, since OCR may take long."""
    with _page(file, number) as page:
        glyphs, frame, _ = read_glyphs(page)
        glyphs = without_stamps(glyphs, max(1.0, frame.size[0]))[0]
        if with_pictures or page.pdf.get_formtype():
            second, options = SecondReader(file, None), ReadOptions(ocr_cache=ocr_cache)
            blocks = read_page(page, number - 1, second, options).blocks
        else:
            drawing = read_drawing(page, frame)
            glyphs = without_line_numbers(in_line_order(_standing(page, frame, glyphs, drawing)))
            blocks = lay_out(glyphs, drawing)
        turn = page.get_rotation() - frame.rotation
        return PageLayout(blocks, glyphs, frame.size, turn, page.get_size())


def layout_of_scan(file: BinaryIO, number: int, ocr_cache: str) -> PageLayout:
    """Of a page that was read by OCR."""
    from rag.documents.read.pdf.ocr import recognise

    with _page(file, number) as page:
        found, shown_size = recognise(page, ocr_cache), page.get_size()
    blocks = found.blocks()
    return PageLayout(blocks, found.words, (found.width, found.height), found.angle, shown_size)


@contextmanager
def _page(file: BinaryIO, number: int) -> Iterator[Any]:
    with _PDFIUM:
        document, _ = open_pdf(file, ())
        if document is None:
            raise DocumentError(Note("documents.pdf_not_drawn"))
        try:
            yield document[number - 1]
        except pypdfium2.PdfiumError as error:
            raise DocumentError(Note("documents.page_not_drawn")) from error
        finally:
            document.close()


def _standing(page: Any, frame: Frame, glyphs: list[Glyph], drawing: Drawing) -> list[Glyph]:
    """Without what is hidden or struck out, which often repeats the words that were kept."""
    seen, _ = seen_glyphs(page, frame, glyphs, [], drawing, has_layers=False)
    seen = with_corrections_in_place(glyphs, seen)[1]
    crossed = struck_out(seen, drawing.strokes) if drawing.strokes else []
    struck = set(map(id, with_ink_through(page, frame, crossed)))
    return [glyph for glyph in seen if id(glyph) not in struck]


def _spread(text: str, left: float, right: float) -> list[tuple[float, float]]:
    """The characters side by side from left to right, a Hangul one twice as wide as a Latin."""
    step, edges = (right - left) / max(1, sum(map(width, text))), []
    for character in text:
        edges.append((left, left + step * width(character)))
        left = edges[-1][1]
    return edges
