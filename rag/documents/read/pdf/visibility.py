"""Leaves out the text that a reader of the page does not see: covered, unpainted or too small."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rag.documents.read.pdf.drawing import Drawing
from rag.documents.read.pdf.glyphs import Frame, Glyph
from rag.documents.read.pdf.lines import runs_of

_SCALE = 1.5  # pixels a point
_MAX_PIXELS = 6e6
_SMALLEST = 1.6  # points
_FAINTEST = 16  # grey levels between ink and its ground
_MOST_PATCHES = 3000

Mask = NDArray[np.bool_]


class Places:
    """Where a page's glyphs stand, for asking about all of them at once."""

    def __init__(self, glyphs: Sequence[Glyph]) -> None:
        self._x, self._y = np.array([glyph.centre for glyph in glyphs]).reshape(-1, 2).T

    def within(self, box: Sequence[float]) -> Mask:
        left, top, right, bottom = box
        inside: Mask = (left < self._x) & (self._x < right) & (top < self._y) & (self._y < bottom)
        return inside


def seen_glyphs(
    page: Any, frame: Frame, glyphs: list[Glyph], drawing: Drawing, *, has_layers: bool
) -> list[Glyph]:
    """The file tells which glyphs may be hidden; the page, drawn, tells which are.

    Unpainted text over a picture of the same text, as a scanner adds it, is therefore kept.
    """
    places, picture = Places(glyphs), _Picture(page, frame)
    layers = np.array([drawing.layers.get(glyph.pen.source, 0) for glyph in glyphs])
    greys = np.array([_grey(glyph.pen.colour or 0) for glyph in glyphs])
    unpainted = np.array([glyph.pen.colour is None for glyph in glyphs], dtype=bool)
    covered, under_picture, on_picture = (np.zeros(len(glyphs), dtype=bool) for _ in range(3))
    faint = greys > 255 - _FAINTEST
    for box, layer in drawing.covers[-_MOST_PATCHES:]:
        covered |= places.within(box) & (layers < layer)
    for box, layer in drawing.pictures[-_MOST_PATCHES:]:
        on_picture |= places.within(box)
        under_picture |= places.within(box) & (layers < layer)
    for box, colour in drawing.shades[-_MOST_PATCHES:]:
        faint |= places.within(box) & (abs(greys - _grey(colour)) < _FAINTEST)
    plain = ~(covered | unpainted | faint | under_picture)

    def is_overtyped(index: int) -> bool:
        glyph = glyphs[index]
        if not (covered[index] or unpainted[index] or faint[index]):
            return False
        reach = 0.3 * glyph.size
        box = (
            glyph.left - reach,
            glyph.centre[1] - reach,
            glyph.right + reach,
            glyph.centre[1] + reach,
        )
        if not covered[index]:  # its neighbours in the line are not typed over it
            box = glyph.left, box[1], glyph.right, box[3]
            return bool((places.within(box) & plain).any())
        patches = [p for p in drawing.covers if p.layer > layers[index] and _holds(p.box, glyph)]
        near = places.within(box) & plain
        return any((near & places.within(p.box) & (layers > p.layer)).any() for p in patches)

    def is_hidden(index: int) -> bool:
        glyph = glyphs[index]
        ground = picture.flat_grey(glyph)
        if ground is None:
            return is_overtyped(index)
        if unpainted[index]:
            return not on_picture[index]  # a scanner's boxes are only near their letters
        is_drawable = glyph.pen.has_font or glyph.text.isascii()
        return bool(is_drawable or covered[index] or abs(ground - greys[index]) < _FAINTEST)

    doubted = np.ones(len(glyphs), dtype=bool) if has_layers else ~plain
    if _is_text_layer(under_picture | (unpainted & on_picture), drawing):
        doubted &= ~on_picture
    judged = {
        i: is_hidden(i) for i in map(int, np.flatnonzero(doubted)) if glyphs[i].text.isalnum()
    }
    is_tiny = _tiny(glyphs)
    return [
        glyph
        for index, glyph in enumerate(glyphs)
        if not is_tiny[index] and not (doubted[index] and _verdict(index, judged))
    ]


def with_corrections_in_place(
    glyphs: list[Glyph], seen: list[Glyph]
) -> tuple[list[Glyph], list[Glyph]]:
    """Both lists, with what was typed over hidden text moved to that text's place in the order."""
    shown = set(map(id, seen))
    hidden = [glyph for glyph in glyphs if id(glyph) not in shown]
    if not hidden:
        return glyphs, seen
    places = Places(hidden)
    for run in runs_of(seen):
        first = run[0]
        under = np.flatnonzero(places.within((first.left, first.top, run[-1].right, first.bottom)))
        if len(under) and hidden[under[-1]].order < first.order:
            for glyph in run:
                glyph.order = hidden[under[0]].order
            run[-1].space_after = hidden[under[-1]].space_after
    ordered = sorted(glyphs, key=lambda glyph: glyph.order)
    return ordered, [glyph for glyph in ordered if id(glyph) in shown]


def _verdict(index: int, judged: dict[int, bool]) -> bool:
    """Punctuation leaves too little ink to judge, and goes with the letters beside it."""
    nearest = (index, index - 1, index + 1, index - 2, index + 2, index - 3)
    return next((judged[other] for other in nearest if other in judged), False)


def _is_text_layer(behind_picture: Mask, drawing: Drawing) -> bool:
    return drawing.picture_share > 0.5 and behind_picture.sum() > 0.8 * len(behind_picture)


def _tiny(glyphs: list[Glyph]) -> list[bool]:
    """A Type 3 font's size means nothing, so the glyph's box has to be as small."""
    tiny = [g.size < _SMALLEST and g.bottom - g.top < 1.5 * _SMALLEST for g in glyphs]
    return tiny if sum(tiny) < 0.9 * len(tiny) else [False] * len(tiny)


def _holds(box: Sequence[float], glyph: Glyph) -> bool:
    x, y = glyph.centre
    return box[0] < x < box[2] and box[1] < y < box[3]


def _grey(colour: int) -> float:
    return 0.3 * (colour >> 16) + 0.59 * (colour >> 8 & 255) + 0.11 * (colour & 255)


def drawn_upright(page: Any, frame: Frame, scale: float) -> Any:
    """The page as a grey picture in which the frame's coordinates hold, times `scale`."""
    turn = (frame.rotation - page.get_rotation()) % 360
    return page.render(scale=scale, rotation=turn, grayscale=True).to_pil().convert("L")


class _Picture:
    """The page as it looks. Most pages never need drawing."""

    def __init__(self, page: Any, frame: Frame) -> None:
        self._page, self._frame = page, frame
        self._scale = min(_SCALE, (_MAX_PIXELS / max(1.0, frame.size[0] * frame.size[1])) ** 0.5)

    @cached_property
    def _pixels(self) -> NDArray[np.uint8]:
        return np.asarray(drawn_upright(self._page, self._frame, self._scale))

    def flat_grey(self, glyph: Glyph) -> int | None:
        """The grey of the middle of its box, if nothing can be made out there."""
        height = glyph.bottom - glyph.top
        box = glyph.left, glyph.top + 0.28 * height, glyph.right, glyph.bottom - 0.28 * height
        left, top, right, bottom = (max(0, round(edge * self._scale)) for edge in box)
        inset = (right - left) // 5
        area = self._pixels[top:bottom, left + inset : right - inset]
        if area.size < 6 or int(area.max()) - int(area.min()) > _FAINTEST // 2:
            return None
        return int(area.max())
