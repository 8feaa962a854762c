"""Leaves out the text that is covered, unpainted, too small to see, or struck out."""

import ctypes
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pypdfium2.raw as raw
from numpy.typing import NDArray

from rag.documents.read.pdf.drawing import Drawing, RuledLine, Slant
from rag.documents.read.pdf.glyphs import Frame, Glyph, can_be_drawn
from rag.documents.read.pdf.lines import runs_of

# Finds the text that a line is drawn through.

_LOWEST, _HIGHEST = 0.14, 0.52  # above the baseline, in font sizes: neither underline nor overline
_LARGEST = 40  # points
_MOST_RULES = 5000
_MOST_SLANTS = 40  # more are a chart or a drawing


def struck_out(glyphs: list[Glyph], rules: list[RuledLine]) -> list[Glyph]:
    """A table's or a chart's rule may cross text too, but runs on far beyond it."""
    level = sorted((g for g in glyphs if not 5 < g.pen.angle < 355), key=lambda g: g.baseline)
    baselines = [glyph.baseline for glyph in level]
    struck: list[Glyph] = []
    for rule in _joined(rules[:_MOST_RULES]):
        first = bisect_left(baselines, rule.at)
        near = level[first : bisect_right(baselines, rule.at + _HIGHEST * _LARGEST)]
        crossed = [glyph for glyph in near if _crosses(rule, glyph)]
        if _fills(crossed, rule.start, rule.end):
            struck += crossed
    return struck


def _fills(crossed: list[Glyph], start: float, end: float) -> bool:
    """Whether these glyphs take up most of the stroke that crosses them."""
    if not any(glyph.text.isalnum() for glyph in crossed):
        return False
    left, right = min(g.left for g in crossed), max(g.right for g in crossed)
    overhang = left - start + end - right
    inked = sum(glyph.right - glyph.left for glyph in crossed)
    is_tight = overhang < max(1.5 * crossed[0].size, 0.3 * (right - left))
    return is_tight and inked > 0.4 * (right - left)


def slashed(glyphs: list[Glyph], slants: list[Slant]) -> tuple[list[Glyph], list[Slant]]:
    """The words that a slanted stroke strikes out, and the strokes that may cancel a passage.

    The diagonal of a table's corner cell passes between its two labels, and so is neither.
    """
    struck: list[Glyph] = []
    across: list[Slant] = []
    for slant in slants if len(slants) <= _MOST_SLANTS else ():
        under = (glyph for glyph in glyphs if slant.left < glyph.centre[0] < slant.right)
        crossed = [g for g in under if -0.1 < _height_in(g, slant) < 0.85]
        lines = Counter(round(glyph.baseline / 3) for glyph in crossed if glyph.text.isalnum())
        is_shallow = crossed and abs(slant.right_y - slant.left_y) < 1.5 * crossed[0].size
        if len(lines) == 1 and is_shallow and _fills(crossed, slant.left, slant.right):
            first = crossed[0]
            struck += [
                glyph
                for glyph in glyphs
                if slant.left < glyph.centre[0] < slant.right
                and abs(glyph.baseline - first.baseline) < first.size / 3
            ]
        elif lines.total() >= 8:
            across.append(slant)
    return struck, across


def _height_in(glyph: Glyph, slant: Slant) -> float:
    """How far above the glyph's baseline the stroke passes, in font sizes."""
    return (glyph.baseline - slant.y_at(glyph.centre[0])) / max(1.0, glyph.size)


def _joined(rules: list[RuledLine]) -> list[RuledLine]:
    """A rule may be drawn in short pieces."""
    joined: list[RuledLine] = []
    for rule in sorted(rules, key=lambda rule: (round(rule.at, 1), rule.start)):
        last = joined[-1] if joined else None
        if last and abs(last.at - rule.at) < 0.1 and last.start <= rule.start <= last.end + 0.5:
            joined[-1] = last._replace(end=max(last.end, rule.end))
        else:
            joined.append(rule)
    return joined


def _crosses(rule: RuledLine, glyph: Glyph) -> bool:
    if not _LOWEST * glyph.size < glyph.baseline - rule.at < _HIGHEST * glyph.size:
        return False
    return min(rule.end, glyph.right) - max(rule.start, glyph.left) > 0.6 * (
        glyph.right - glyph.left
    )


# Leaves out the text that a reader of the page does not see: covered, unpainted or too small.

_SCALE = 2.0  # pixels a point
_MAX_PIXELS = 6e6
_SMALLEST = 1.6  # points
_FAINTEST = 16  # grey levels between ink and its ground
_MOST_PATCHES, _MOST_FORMS = 3000, 4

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
    page: Any,
    frame: Frame,
    body: list[Glyph],
    stamps: list[Glyph],
    drawing: Drawing,
    *,
    has_layers: bool,
) -> tuple[list[Glyph], list[Glyph]]:
    """The glyphs of the page's body that can be seen, and those of its stamps.

    The file tells which glyphs may be hidden; the page, drawn without them, tells which are.
    Unpainted text over a picture of the same text, as a scanner adds it, is therefore kept.
    """
    glyphs = body + stamps
    in_body = np.arange(len(glyphs)) < len(body)
    places, picture = Places(glyphs), _Picture(page, frame)
    layers = np.array([drawing.layers.get(glyph.pen.source, 0) for glyph in glyphs])
    greys = np.array([_grey(glyph.pen.colour or 0) for glyph in glyphs])
    unpainted = np.array([glyph.pen.colour is None for glyph in glyphs], dtype=bool)
    covered = np.array([_is_clipped(glyph, drawing) for glyph in glyphs], dtype=bool)
    under_picture, on_picture = (np.zeros(len(glyphs), dtype=bool) for _ in range(2))
    faint = greys > 255 - _FAINTEST
    for box, layer in drawing.covers[-_MOST_PATCHES:]:
        covered |= places.within(box) & (layers < layer)
    for box, layer in drawing.pictures[-_MOST_PATCHES:]:
        on_picture |= places.within(box)
        under_picture |= places.within(box) & (layers < layer)
    for box, colour in drawing.shades[-_MOST_PATCHES:]:
        faint |= places.within(box) & (abs(greys - _grey(colour)) < _FAINTEST)
    # A page may hold another page as a form, and show only a strip of it.
    holders = np.array([drawing.holders.get(glyph.pen.source, 0) for glyph in glyphs])
    large = [
        holder
        for holder, count in Counter(holders[in_body]).most_common(_MOST_FORMS)
        if count > 100
    ]
    forms = [holders == holder for holder in large if holder and len(large) > 1]
    in_form = np.any(forms, axis=0) if forms else np.zeros(len(glyphs), dtype=bool)
    doubted = covered | unpainted | faint | under_picture | in_form | has_layers
    plain = ~(covered | unpainted | faint | under_picture)
    if _is_text_layer((under_picture | (unpainted & on_picture))[in_body], drawing):
        doubted &= ~on_picture

    def letters(among: Mask) -> list[int]:
        return [index for index in map(int, np.flatnonzero(among)) if glyphs[index].text.isalnum()]

    hidden: dict[int, bool] = {}
    for index in letters(doubted & unpainted & ~on_picture):
        glyph = glyphs[index]
        is_under_text = (places.within(_middle(glyph)) & plain & in_body).any()
        hidden[index] = bool(is_under_text or np.ptp(picture.at(glyph)) <= _FAINTEST // 2)
    # Each kind by itself, since text of one kind may be typed over that of another.
    beneath = covered | under_picture
    kinds = (beneath, faint & ~beneath, plain)
    parts = [*(part & in_body for part in (*forms, ~in_form)), ~in_body]
    for kind in (kind & part for kind in kinds for part in parts):
        indices = letters(doubted & kind & ~unpainted)
        without = picture.without({glyphs[index].pen.source for index in indices})
        for index in indices:
            glyph, area = glyphs[index], picture.at(glyphs[index])
            # Without its font a letter leaves no ink on this machine, but would on another.
            is_known = _has_ink(glyph) or covered[index]
            is_known = is_known or abs(area.mean() - greys[index]) < _FAINTEST
            hidden[index] = bool(is_known and abs(area - without.at(glyph)).max() <= _FAINTEST // 2)
    is_tiny = _tiny(body) + _tiny(glyphs)[len(body) :]
    seen = [
        index
        for index in range(len(glyphs))
        if not is_tiny[index] and not (doubted[index] and _verdict(index, hidden))
    ]
    return [glyphs[i] for i in seen if in_body[i]], [glyphs[i] for i in seen if not in_body[i]]


def with_ink_through(page: Any, frame: Frame, struck: list[Glyph]) -> list[Glyph]:
    """Those whose stroke can be seen. The file may hold one that is clipped or switched off."""
    ground = _Picture(page, frame, {glyph.pen.source for glyph in struck})
    return [glyph for glyph in struck if np.ptp(ground.at(glyph)) > _FAINTEST]


def drop_covered_rules(drawing: Drawing, hidden: list[Glyph]) -> None:
    """What has been seen to cover text covers the rules under it too."""
    places = Places(hidden)
    covers = [patch for patch in drawing.covers[-_MOST_PATCHES:] if places.within(patch.box).any()]

    def shows(rule: RuledLine, x: float, y: float) -> bool:
        return not any(
            layer > drawing.rule_layers[rule]
            and box[0] < x < box[2]
            and box[1] + 1 < y < box[3] - 1
            for box, layer in covers[-50:]
        )

    for rules in (drawing.horizontal, drawing.strokes):
        rules[:] = [rule for rule in rules if shows(rule, (rule.start + rule.end) / 2, rule.at)]
    drawing.vertical[:] = [r for r in drawing.vertical if shows(r, r.at, (r.start + r.end) / 2)]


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


def _has_ink(glyph: Glyph) -> bool:
    """Beyond ASCII, a font that lacks a letter may draw an empty box, which proves nothing."""
    pen = glyph.pen
    return pen.has_font or (glyph.text.isascii() and can_be_drawn(glyph.text, pen.source))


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


def _is_clipped(glyph: Glyph, drawing: Drawing) -> bool:
    if (clip := drawing.clips.get(glyph.pen.source)) is None:
        return False
    x, y = glyph.centre
    return not (clip[0] <= x <= clip[2] and clip[1] <= y <= clip[3])


def _middle(glyph: Glyph) -> tuple[float, float, float, float]:
    """The part of its box that it has ink in, and its neighbours have not."""
    across, down = 0.2 * (glyph.right - glyph.left), 0.25 * (glyph.bottom - glyph.top)
    return glyph.left + across, glyph.top + down, glyph.right - across, glyph.bottom - down


def _grey(colour: int) -> float:
    return 0.3 * (colour >> 16) + 0.59 * (colour >> 8 & 255) + 0.11 * (colour & 255)


def drawn_upright(page: Any, frame: Frame, scale: float) -> Any:
    """The page as a grey picture in which the frame's coordinates hold, times `scale`."""
    turn = (frame.rotation - page.get_rotation()) % 360
    return page.render(scale=scale, rotation=turn, grayscale=True).to_pil().convert("L")


class _Picture:
    """The page as it looks. Most pages never need drawing."""

    def __init__(self, page: Any, frame: Frame, left_out: Collection[int] = ()) -> None:
        self._page, self._frame, self._left_out = page, frame, left_out
        self._scale = min(_SCALE, (_MAX_PIXELS / max(1.0, frame.size[0] * frame.size[1])) ** 0.5)

    def without(self, sources: Collection[int]) -> "_Picture":
        """The page with these pieces of text taken out."""
        return _Picture(self._page, self._frame, sources)

    def at(self, glyph: Glyph) -> NDArray[np.int16]:
        """The pixels in the middle of its box; at least one."""
        left, top, right, bottom = (edge * self._scale for edge in _middle(glyph))
        rows, columns = self._pixels.shape
        x, y = min(max(0, round(left)), columns - 1), min(max(0, round(top)), rows - 1)
        return self._pixels[y : max(y + 1, round(bottom)), x : max(x + 2, round(right))]

    @cached_property
    def _pixels(self) -> NDArray[np.int16]:
        objects = [
            ctypes.cast(address, raw.FPDF_PAGEOBJECT) for address in self._left_out if address
        ]
        for item in objects:
            raw.FPDFPageObj_SetIsActive(item, False)
        try:
            return np.asarray(drawn_upright(self._page, self._frame, self._scale), dtype=np.int16)
        finally:
            for item in objects:
                raw.FPDFPageObj_SetIsActive(item, True)
