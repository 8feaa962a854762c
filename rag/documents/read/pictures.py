"""Pictures, as files and inside documents. Their text goes through OCR, or they are named."""

import io
import math
import time
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from rag.documents.blocks import MAX_PAGES, SECONDS_A_PAGE, Block, Line, RawPage, ReadOptions
from rag.documents.notices import UNREAD_PICTURE, UNSURE_OCR
from rag.documents.read.flow import Picture
from rag.documents.read.pdf.scans import on_white
from rag.documents.read.programs import missing_for_ocr
from rag.errors import DocumentError
from rag.messages import Note

_FORMATS = ("PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP")  # others would start outside programs
_LARGEST = 120e6  # pixels of a picture that is opened
_MAX_PIXELS = 20e6  # of one that is given to OCR
_SCALE = 300 / 72
_PAGE_WIDTH = 595.0  # points; taken for a picture that has no size of its own
_LEGIBLE = 89  # Tesseract's confidence; under it, most pictures tried had a misread figure
_FEWEST_LETTERS = 6
_UNOPENED = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)

missing_ocr = cache(missing_for_ocr)


class PictureReader:
    """Reads the pictures of one page, for as long as a page may take."""

    def __init__(self, raw_page: RawPage, options: ReadOptions) -> None:
        self._raw_page, self._cache = raw_page, options.ocr_cache
        self._deadline = time.monotonic() + SECONDS_A_PAGE / 4

    def stored(self, picture: Picture) -> list[Block]:
        try:
            with _opened(picture.load() or b"") as source:
                image = _grey(source)
        except (*_UNOPENED, DocumentError):
            self._raw_page.add_notice(UNREAD_PICTURE)
            return []
        return self.drawn(*_for_ocr(image, picture.width or image.width * 0.75))

    def drawn(self, image: Image.Image, scale: float) -> list[Block]:
        """Its lines and tables. The page gets a notice if it may hold more than those."""
        pixels = np.asarray(image.reduce(2) if min(image.size) > 8 else image).astype(int)
        edges = (abs(np.diff(pixels, axis=1)) > 40).sum()
        if edges < 300:  # a plain or shaded area
            return []
        if missing := missing_ocr():
            self._raw_page.add_notice(Note("notices.picture_needs_ocr", install=missing))
            return []
        from rag.documents.read.pdf.ocr import recognise_image

        try:
            if time.monotonic() > self._deadline:
                raise RuntimeError("out of time")
            found = recognise_image(on_white(image, scale), scale, self._cache, may_be_turned=False)
        except RuntimeError:
            self._raw_page.add_notice(UNREAD_PICTURE)
            return []
        letters = sum(character.isalnum() for word in found.words for character in word.text)
        if found.confidence < _LEGIBLE or letters < _FEWEST_LETTERS:
            is_photograph = (
                np.histogram(pixels, bins=8, range=(0, 256))[0].max() < 0.45 * pixels.size
            )
            if letters >= _FEWEST_LETTERS or not is_photograph:
                self._raw_page.add_notice(UNREAD_PICTURE)
            return []
        if found.is_incomplete:
            self._raw_page.add_notice(UNSURE_OCR)
        blocks = found.blocks()
        for block in blocks:
            block.ocr = True
            if isinstance(block, Line):
                block.aside = True
        return blocks


def read_image(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    """A page for each frame of a TIFF; one for any other picture."""
    if missing := missing_ocr():
        raise DocumentError(Note("notices.scan_needs_ocr", install=missing))
    from rag.documents.read.pdf.ocr import recognise_image

    for image in _frames(path):
        scaled, scale = _for_ocr(image, _width_of(image))
        try:
            found = recognise_image(on_white(scaled, scale), scale, options.ocr_cache)
        except RuntimeError:
            yield RawPage(notices=[Note("notices.ocr_failed", what=Note("notices.scan"))])
            continue
        blocks = found.blocks()
        raw_page = RawPage(blocks, height=found.height, ocr=bool(blocks))
        if not blocks:
            raw_page.add_notice(Note("notices.ocr_found_nothing", what=Note("notices.scan")))
        elif found.is_incomplete:
            raw_page.add_notice(UNSURE_OCR)
        yield raw_page


def _frames(path: Path) -> Iterator[Image.Image]:
    try:
        with _opened(path.read_bytes()) as source:
            count = getattr(source, "n_frames", 1) if source.format == "TIFF" else 1
            if count > MAX_PAGES:
                raise DocumentError(Note("documents.too_many_frames", most=MAX_PAGES))
            for number in range(count):
                source.seek(number)
                yield _grey(source)
    except Image.DecompressionBombError:
        raise DocumentError(Note("documents.too_many_pixels")) from None
    except _UNOPENED as error:
        raise DocumentError(Note("documents.damaged_picture")) from error


def _opened(data: bytes) -> Image.Image:
    with warnings.catch_warnings(action="ignore"):  # of its size, which is checked before decoding
        return Image.open(io.BytesIO(data), formats=_FORMATS)


def _grey(source: Image.Image) -> Image.Image:
    """Upright, as a camera noted, and on white where it is clear."""
    if source.width * source.height > _LARGEST:
        raise Image.DecompressionBombError
    image = ImageOps.exif_transpose(source)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L")


def _width_of(image: Image.Image) -> float:
    """A small picture is a screenshot at 96 dpi; a large one is a whole page."""
    return min(image.width * 0.75, _PAGE_WIDTH * max(1.0, image.width / image.height))


def _for_ocr(image: Image.Image, width: float) -> tuple[Image.Image, float]:
    """At about 300 dpi, with its pixels a point."""
    factor = min(
        3, _SCALE * width / image.width, math.sqrt(_MAX_PIXELS / image.width / image.height)
    )
    size = max(1, round(image.width * factor)), max(1, round(image.height * factor))
    return image.resize(size, Image.Resampling.LANCZOS), size[0] / width
