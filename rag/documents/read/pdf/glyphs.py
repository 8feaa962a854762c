"""A page's characters with their places, upright and the same whatever fonts this machine has."""

import ctypes
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pypdfium2.raw as raw

from rag.documents.blocks import LINE_END_HYPHEN
from rag.documents.read.symbols import HANCOM, UNKNOWN, drawn, symbol_font

# Makes what is read from a PDF the same whatever fonts this machine has.
#
# For a font that the file does not embed, PDFium takes any installed one that claims the language.
# Debian's Droid Sans Fallback claims Korean, and draws Hangul and digits as nothing.

# CPDF_TextPage::ProcessTextObject skips a piece of text whose ink is narrower than this.
_NARROWEST = 0.01
_SMALLEST = 0.5  # points; smaller text has no width because it is meant not to be seen
_MAX_NESTING = 8


def keep_inkless_text(page: Any) -> None:
    """Has PDFium read the text that it would skip: sideways lines, and letters set one by one."""
    inkless = [item for item in _text_objects(page) if _lacks_only_its_font(item)]
    if not inkless:
        return
    for item in inkless:
        _measure_as_outlined(item)
    text = page.get_textpage()
    try:
        spaces = [item for item in inkless if not _text_of(item, text).strip()]
    finally:
        text.close()
    for item in spaces:  # these have no ink in any font, and are skipped on every machine
        _measure(item)


def can_be_drawn(character: str, source: int) -> bool:
    """Whether the font that stands in for a text object's has ink for this character."""
    font = raw.FPDFTextObj_GetFont(ctypes.cast(source, raw.FPDF_PAGEOBJECT))
    return bool(raw.FPDFFont_GetGlyphPath(font, ord(character[0]), 10))


def _text_objects(page: Any) -> Iterator[Any]:
    """pypdfium2's own walk makes a Python object of each path too, which this spares."""
    count = raw.FPDFPage_CountObjects(page.raw)
    pending = [(raw.FPDFPage_GetObject(page.raw, index), 0) for index in range(count)]
    while pending:
        item, depth = pending.pop()
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            yield item
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_NESTING:
            inner = range(raw.FPDFFormObj_CountObjects(item))
            pending += [(raw.FPDFFormObj_GetObject(item, index), depth + 1) for index in inner]


def _lacks_only_its_font(item: Any) -> bool:
    if raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(item)) == 1:
        return False
    left, bottom, right, top, size = (ctypes.c_float() for _ in range(5))
    raw.FPDFPageObj_GetBounds(item, left, bottom, right, top)
    if right.value - left.value >= _NARROWEST:
        return False
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    raw.FPDFTextObj_GetFontSize(item, size)
    scale = min(math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d))
    return abs(size.value) * scale >= _SMALLEST


def _measure_as_outlined(item: Any) -> None:
    """An outline's width counts in the box. The box stays when the outline is taken off again."""
    mode, width = raw.FPDFTextObj_GetTextRenderMode(item), ctypes.c_float()
    raw.FPDFPageObj_GetStrokeWidth(item, width)
    raw.FPDFTextObj_SetTextRenderMode(item, raw.FPDF_TEXTRENDERMODE_STROKE)
    raw.FPDFPageObj_SetStrokeWidth(item, 10 * _NARROWEST)
    _measure(item)
    raw.FPDFTextObj_SetTextRenderMode(item, mode)
    raw.FPDFPageObj_SetStrokeWidth(item, width)


def _measure(item: Any) -> None:
    """PDFium works out an object's box again when it is moved, even by nothing."""
    raw.FPDFPageObj_Transform(item, 1, 0, 0, 1, 0, 0)


def _text_of(item: Any, text: Any) -> str:
    size = raw.FPDFTextObj_GetText(item, text.raw, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    raw.FPDFTextObj_GetText(item, text.raw, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


# A page's characters with their places, turned so that the text is upright.

_STROKED = 2  # the render mode that word processors use to fake bold
_UNFILLED = (1, 5)
_INVISIBLE = (3, 7)
_SQUEEZED = 0.02  # of the width that its height would give it


class Pen(NamedTuple):
    """How one piece of text is painted."""

    size: float = 10.0
    bold: bool = False
    angle: float = 0  # in degrees, against the page's other text
    colour: int | None = 0  # None: it leaves no ink
    symbols: str | None = None  # the family, if its font is one of symbols
    has_font: bool = True  # False: whether it can be drawn depends on this machine's fonts
    source: int = 0  # the address of PDFium's object
    is_squeezed: bool = False  # to no width, so that nobody can read it


@dataclass(slots=True)
class Glyph:
    """A character, or a word from OCR, with its box on the upright page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool
    order: int
    space_after: bool = False
    real_space_after: bool = False  # stored in the file, not inferred from a gap
    gap_is_text: bool = False  # what stood between it and the next was left out
    baseline: float = 0  # 0 where it is not known
    pen: Pen = Pen()  # noqa: RUF009 (a tuple)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2


@dataclass(frozen=True)
class Frame:
    """Maps PDF coordinates to the page as it looks after `rotation` degrees clockwise."""

    box: tuple[float, float, float, float]  # left, bottom, right, top
    rotation: int

    @property
    def size(self) -> tuple[float, float]:
        across, down = self.box[2] - self.box[0], self.box[3] - self.box[1]
        return (down, across) if self.rotation % 180 else (across, down)

    def place(self, x0: float, y0: float, x1: float, y1: float) -> tuple[float, ...]:
        """Left, top, right and bottom of a rectangle given with x0 <= x1 and y0 <= y1."""
        left, bottom, right, top = self.box
        if self.rotation == 0:
            return x0 - left, top - y1, x1 - left, top - y0
        if self.rotation == 90:
            return y0 - bottom, x0 - left, y1 - bottom, x1 - left
        if self.rotation == 180:
            return right - x1, y0 - bottom, right - x0, y1 - bottom
        return top - y1, right - x1, top - y0, right - x0


def read_glyphs(page: Any) -> tuple[list[Glyph], Frame, float]:
    """The glyphs in the file's order, their frame, and the share with no known character."""
    keep_inkless_text(page)
    text = page.get_textpage()
    try:
        rotation = _text_rotation(text)
        shown = page.get_rotation()
        if rotation != shown:  # PDFium orders a line's pieces by how the page is shown
            text.close()
            page.set_rotation(rotation)
            text = page.get_textpage()
            page.set_rotation(shown)
        frame = Frame(page.get_bbox(), rotation)
        glyphs = _glyphs(text.raw, frame)
        sample = glyphs[:: max(1, len(glyphs) // 100)]
        unmapped = sum(raw.FPDFText_HasUnicodeMapError(text.raw, g.order) == 1 for g in sample)
        return glyphs, frame, unmapped / max(1, len(sample))
    finally:
        text.close()


def _text_rotation(text: Any) -> int:
    count = text.count_chars()
    matrix = raw.FS_MATRIX()
    turns: Counter[int] = Counter()
    for index in range(0, count, max(1, count // 40)):
        if raw.FPDFText_GetUnicode(text.raw, index) > 32:
            raw.FPDFText_GetMatrix(text.raw, index, matrix)
            turns[round(math.degrees(math.atan2(matrix.b, matrix.a)) / 90) % 4 * 90] += 1
    return turns.most_common(1)[0][0] if turns else 0


def _glyphs(text: Any, frame: Frame) -> list[Glyph]:
    glyphs: list[Glyph] = []
    box = raw.FS_RECTF()
    page_width, page_height = frame.size
    pen, baseline, new_word = Pen(), 0.0, True
    x, y = ctypes.c_double(), ctypes.c_double()
    for index in range(raw.FPDFText_CountChars(text)):
        code = raw.FPDFText_GetUnicode(text, index)
        character = LINE_END_HYPHEN if code in (2, 0xFFFE) else chr(min(code, 0x10FFFF))
        if character.isspace():
            if glyphs:
                glyphs[-1].space_after = True
                if character == " " and not raw.FPDFText_IsGenerated(text, index):
                    glyphs[-1].real_space_after = True
            new_word = True
            continue
        if 0xDC00 <= code < 0xE000 and glyphs:  # the second half of a surrogate pair
            pair = (glyphs[-1].text + character).encode("utf-16", "surrogatepass")
            glyphs[-1].text = pair.decode("utf-16", "replace").translate(HANCOM)
            continue
        raw.FPDFText_GetLooseCharBox(text, index, box)
        left, top, right, bottom = frame.place(box.left, box.bottom, box.right, box.top)
        source = raw.FPDFText_GetTextObject(text, index)
        is_new = address_of(source) != pen.source
        if is_new:
            pen = _pen(text, index, source, frame.rotation)
        if is_new or new_word:
            raw.FPDFText_GetCharOrigin(text, index, x, y)
            baseline = frame.place(x.value, y.value, x.value, y.value)[1]
        new_word = False
        is_on_page = right >= 0 and bottom >= 0 and left <= page_width and top <= page_height
        if is_on_page and not pen.is_squeezed:
            size = pen.size or max(1.0, bottom - top)
            shown = _as_drawn(character, pen.symbols) if pen.symbols or code > 0xFFFF else character
            glyph = Glyph(shown, left, top, right, bottom, size, pen.bold, index)
            glyph.baseline, glyph.pen = baseline, pen
            glyphs.append(glyph)
    return glyphs


def address_of(item: Any) -> int:
    """What tells one of a page's objects from the others."""
    return ctypes.addressof(item.contents) if item else 0


def colour_of(getter: Any, item: Any, *, opaque: bool = False) -> int | None:
    """An object's fill or stroke. None if it is clear, or with `opaque`, translucent."""
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    if not getter(item, red, green, blue, alpha) or alpha.value < (255 if opaque else 1):
        return None
    return red.value << 16 | green.value << 8 | blue.value


def _as_drawn(character: str, family: str | None) -> str:
    # PDFium knows the Symbol font, unless the file maps it to private codes.
    if family is None or (family == "symbol" and character < "\uf000"):
        return character.translate(HANCOM)
    return drawn(character, family) or UNKNOWN


def _pen(text: Any, index: int, source: Any, rotation: int) -> Pen:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    font, mode = name.value.decode("latin-1").lower(), raw.FPDFTextObj_GetTextRenderMode(source)
    paint = raw.FPDFPageObj_GetStrokeColor if mode in _UNFILLED else raw.FPDFPageObj_GetFillColor
    return Pen(
        size=abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d),
        bold=mode == _STROKED or "bold" in font or "black" in font or "cmbx" in font,
        angle=(math.degrees(math.atan2(matrix.b, matrix.a)) - rotation) % 360,
        colour=None if mode in _INVISIBLE else colour_of(paint, source),
        symbols=symbol_font(font),
        has_font=raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(source)) == 1,
        source=address_of(source),
        is_squeezed=math.hypot(matrix.a, matrix.b) < _SQUEEZED * math.hypot(matrix.c, matrix.d),
    )
