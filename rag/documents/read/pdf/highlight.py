"""A PDF page as a picture, and where on it a quote stands."""

import io
import math
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any, BinaryIO

import pypdfium2

from rag.documents.blocks import LINE_END_HYPHEN
from rag.documents.read.pdf.furniture import without_line_numbers, without_stamps
from rag.documents.read.pdf.glyphs import Frame, Glyph, read_glyphs
from rag.documents.read.pdf.lines import runs_of
from rag.documents.read.pdf.reader import open_pdf
from rag.errors import DocumentError
from rag.text.strings import squash

Rectangle = tuple[float, float, float, float]  # left, top, width, height, as shares of the page

_PDFIUM = threading.Lock()  # it is not thread-safe
_PIXELS = 2.6e6


def page_png(file: BinaryIO, number: int) -> bytes:
    """The page, drawn at about 2.6 million pixels whatever its size."""
    with _page(file, number) as page:
        width, height = page.get_size()
        bitmap = page.render(scale=math.sqrt(_PIXELS / max(1.0, width * height)))
        image = bitmap.to_pil().copy()
        bitmap.close()
    output = io.BytesIO()
    image.save(output, "PNG", compress_level=3)
    return output.getvalue()


def rectangles(file: BinaryIO, number: int, quote: str, ocr_cache: str | None) -> list[Rectangle]:
    """One for each line of the quote. `ocr_cache` is given for a page that was read by OCR."""
    with _page(file, number) as page:
        shown = page.get_size()
        if ocr_cache:
            from rag.documents.read.pdf.ocr import recognise

            found = recognise(page, ocr_cache)
            glyphs, size, turn = found.words, (found.width, found.height), found.angle
        else:
            frame: Frame
            glyphs, frame, _ = read_glyphs(page)
            glyphs = without_line_numbers(without_stamps(glyphs, max(1.0, frame.size[0]))[0])
            size, turn = frame.size, page.get_rotation() - frame.rotation
    return [_on_shown_page(run, size, turn, shown) for run in runs_of(_matching(glyphs, quote))]


@contextmanager
def _page(file: BinaryIO, number: int) -> Iterator[Any]:
    with _PDFIUM:
        document, _ = open_pdf(file, ())
        if document is None:
            raise DocumentError("the PDF cannot be drawn")
        try:
            yield document[number - 1]
        except pypdfium2.PdfiumError as error:
            raise DocumentError("the page cannot be drawn") from error
        finally:
            document.close()


def _matching(glyphs: list[Glyph], quote: str) -> list[Glyph]:
    def spelled(text: str) -> str:
        return squash(unicodedata.normalize("NFKD", text.replace(LINE_END_HYPHEN, "-")))

    owners = [glyph for glyph in glyphs for _ in spelled(glyph.text)]
    page, wanted = "".join(spelled(glyph.text) for glyph in glyphs), spelled(quote)
    pieces = [(page.find(wanted), len(wanted))]
    if pieces[0][0] < 0:  # the file stores these words in another order than they are read
        pieces = _scattered(page, wanted, owners)
    matched = (owner for start, size in pieces for owner in owners[start : start + size])
    return [next(same) for _, same in groupby(matched, key=id)]


def _scattered(page: str, wanted: str, owners: list[Glyph]) -> list[tuple[int, int]]:
    """Longest pieces first; of a piece's occurrences, the one nearest the first piece's line."""
    pieces: list[tuple[int, int]] = []
    pending = [wanted]
    while pending and len(pieces) < 40:
        part = pending.pop(0)
        match = SequenceMatcher(None, page, part, autojunk=False).find_longest_match()
        if match.size < min(len(part), 4) or not part:
            continue
        text = part[match.b : match.b + match.size]
        starts = [index for index in range(len(page)) if page.startswith(text, index)]
        level = owners[pieces[0][0] if pieces else match.a].top
        pieces.append((min(starts, key=lambda index: abs(owners[index].top - level)), match.size))
        pending += filter(None, [part[: match.b], part[match.b + match.size :]])
    return pieces if sum(size for _, size in pieces) >= 0.7 * len(wanted) else []


def _on_shown_page(
    run: list[Glyph], size: tuple[float, float], turn: float, shown: tuple[float, float]
) -> Rectangle:
    """Turns a line's box `turn` degrees clockwise about the page's centre."""
    cosine, sine = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    corners = [
        (x - size[0] / 2, y - size[1] / 2)
        for x in (min(g.left for g in run), max(g.right for g in run))
        for y in (min(g.top for g in run), max(g.bottom for g in run))
    ]
    xs = [(x * cosine - y * sine) / shown[0] + 0.5 for x, y in corners]
    ys = [(x * sine + y * cosine) / shown[1] + 0.5 for x, y in corners]
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
