"""What a page draws besides text: rules, shaded areas and pictures."""

import ctypes
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as raw

from rag.documents.blocks import Box
from rag.documents.read.pdf.glyphs import Frame, address_of, colour_of

_THIN = 2.5  # points
_SHORTEST_SLANT = 8
_MAX_PATHS = 20_000  # more is artwork, not tables
_MAX_SEGMENTS = 4000
_MAX_NESTING = 8
_LARGEST_BOX = 18  # points, of one to tick

Matrix = tuple[float, ...]


class RuledLine(NamedTuple):
    """A straight line: y and its x range if horizontal, x and its y range if vertical."""

    at: float
    start: float
    end: float


class Slant(NamedTuple):
    """A straight stroke that is neither level nor upright, from its left end to its right."""

    left: float
    left_y: float
    right: float
    right_y: float

    def y_at(self, x: float) -> float:
        share = (x - self.left) / (self.right - self.left)
        return self.left_y + share * (self.right_y - self.left_y)


def slant_between(start: Sequence[float], end: Sequence[float], frame: Frame) -> list[Slant]:
    """The stroke between two points of the file, if it is slanted and as long as a word."""
    (left, left_y), (right, right_y) = sorted(frame.place(*p, *p)[:2] for p in (start, end))
    is_slanted = right - left > _SHORTEST_SLANT and abs(right_y - left_y) > _THIN
    return [Slant(left, left_y, right, right_y)] if is_slanted else []


class Patch(NamedTuple):
    """An area that is painted over whatever lies under it."""

    box: tuple[float, ...]  # left, top, right, bottom
    layer: int  # what is painted later has a higher one


@dataclass
class Drawing:
    """The ruled lines, shading and pictures of one page."""

    horizontal: list[RuledLine] = field(default_factory=list)
    vertical: list[RuledLine] = field(default_factory=list)
    shades: list[tuple[tuple[float, ...], int]] = field(default_factory=list)  # box, colour
    picture_share: float = 0  # of the page's area
    paths: int = 0
    strokes: list[RuledLine] = field(default_factory=list)  # the horizontal rules that show
    slants: list[Slant] = field(default_factory=list)  # each a line of its own, not a shape's side
    covers: list[Patch] = field(default_factory=list)  # opaque rectangles
    pictures: list[Patch] = field(default_factory=list)
    squares: list[tuple[float, ...]] = field(default_factory=list)  # small and hollow
    ticks: list[tuple[float, ...]] = field(default_factory=list)  # small slanted strokes and dots
    rule_layers: dict[RuledLine, int] = field(default_factory=dict)
    layers: dict[int, int] = field(default_factory=dict)  # of each piece of text, by its address
    holders: dict[int, int] = field(default_factory=dict)  # likewise, the form that holds it, or 0
    clips: dict[int, tuple[float, ...]] = field(default_factory=dict)  # and the box it is cut to

    def shade_under(self, box: Box) -> int | None:
        """The colour of the topmost area that fills most of a cell's or a line's width."""
        x, y, width = (box.left + box.right) / 2, (box.top + box.bottom) / 2, box.right - box.left
        for (left, top, right, bottom), colour in reversed(self.shades):
            if left < x < right and top < y < bottom and right - left > 0.8 * width:
                return colour
        return None


def read_drawing(page: Any, frame: Frame) -> Drawing:
    drawing = Drawing()
    page_area = max(1.0, frame.size[0] * frame.size[1])
    count = raw.FPDFPage_CountObjects(page.raw)
    pending: list[tuple[Any, Matrix, int]] = [
        (raw.FPDFPage_GetObject(page.raw, i), (1.0, 0, 0, 1.0, 0, 0), 0) for i in range(count)
    ]
    pending.reverse()
    layer = holder = 0
    known_clips: dict[tuple[int, Matrix], tuple[float, ...]] = {}
    while pending:
        layer += 1
        item, outer, depth = pending.pop()
        kind = raw.FPDFPageObj_GetType(item)
        holder = holder if depth else layer
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            drawing.layers[address_of(item)] = layer
            drawing.holders[address_of(item)] = holder if depth else 0
            if clip := _clip_of(item, outer, frame, known_clips):
                drawing.clips[address_of(item)] = clip
            continue
        matrix = _combined(item, outer)
        if kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_NESTING:
            inner = reversed(range(raw.FPDFFormObj_CountObjects(item)))
            pending += [(raw.FPDFFormObj_GetObject(item, i), matrix, depth + 1) for i in inner]
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            drawing.picture_share += abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]) / page_area
            drawing.pictures.append(Patch(_picture_box(matrix, frame), layer))
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            drawing.paths += 1
            if drawing.paths <= _MAX_PATHS:
                _add_path(
                    drawing, item, matrix, frame, layer, _clip_of(item, outer, frame, known_clips)
                )
    return drawing


def _combined(item: Any, outer: Matrix) -> Matrix:
    m = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, m)
    a, b, c, d, e, f = outer
    linear = (m.a * a + m.b * c, m.a * b + m.b * d, m.c * a + m.d * c, m.c * b + m.d * d)
    return (*linear, m.e * a + m.f * c + e, m.e * b + m.f * d + f)


def _clip_of(
    item: Any, outer: Matrix, frame: Frame, known: dict[tuple[int, Matrix], tuple[float, ...]]
) -> tuple[float, ...] | None:
    """The box around the innermost path that an object is clipped to. Many objects share one."""
    clip = raw.FPDFPageObj_GetClipPath(item)
    if (last := raw.FPDFClipPath_CountPaths(clip) - 1) < 0:
        return None
    key = address_of(raw.FPDFClipPath_GetPathSegment(clip, last, 0)), outer
    count = 0 if key in known else raw.FPDFClipPath_CountPathSegments(clip, last)
    if 0 < count <= _MAX_SEGMENTS:
        a, b, c, d, e, f = outer
        x, y, xs, ys = ctypes.c_float(), ctypes.c_float(), [], []
        for index in range(count):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, last, index), x, y)
            xs.append(a * x.value + c * y.value + e)
            ys.append(b * x.value + d * y.value + f)
        known[key] = frame.place(min(xs), min(ys), max(xs), max(ys))
    return known.get(key)


def _picture_box(matrix: Matrix, frame: Frame) -> tuple[float, ...]:
    a, b, c, d, e, f = matrix
    xs, ys = (e, e + a, e + c, e + a + c), (f, f + b, f + d, f + b + d)
    return frame.place(min(xs), min(ys), max(xs), max(ys))


def _add_path(
    drawing: Drawing,
    path: Any,
    matrix: Matrix,
    frame: Frame,
    layer: int,
    clip: tuple[float, ...] | None,
) -> None:
    fills, strokes = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fills, strokes)
    fill = colour_of(raw.FPDFPageObj_GetFillColor, path) if fills.value else None
    known, known_down = len(drawing.horizontal), len(drawing.vertical)
    for points in _outlines(path, matrix):
        xs, ys = [x for x, _ in points], [y for _, y in points]
        box = frame.place(min(xs), min(ys), max(xs), max(ys))
        if strokes.value:
            for (x0, y0), (x1, y1) in pairwise(points):
                _add_rule(drawing, frame.place(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))
            is_inked = colour_of(raw.FPDFPageObj_GetStrokeColor, path) not in (None, 0xFFFFFF)
            if is_inked and len(set(points)) == 2:
                drawing.slants += slant_between(points[0], points[1], frame)
        elif fill is not None:
            _add_rule(drawing, box)
        if fill not in (None, 0xFFFFFF) and len(points) <= 6 and box[3] - box[1] > 2 * _THIN:
            drawing.shades.append((box, fill or 0))
        _add_small(drawing, box, points, is_hollow=bool(strokes.value) and fill in (None, 0xFFFFFF))
        is_area = fill is not None and len(points) >= 4 and box[3] - box[1] > 2 * _THIN
        if is_area and _is_opaque(path):
            drawing.covers.append(Patch(box, layer))
    if clip:  # of what is clipped away, rules would make tables that nobody sees
        across, down = drawing.horizontal[known:], drawing.vertical[known_down:]
        drawing.horizontal[known:] = [r for r in across if clip[1] - _THIN < r.at < clip[3] + _THIN]
        drawing.vertical[known_down:] = [r for r in down if r.start < clip[3] and r.end > clip[1]]
    added = (*drawing.horizontal[known:], *drawing.vertical[known_down:])
    drawing.rule_layers.update(dict.fromkeys(added, layer))
    if rules := drawing.horizontal[known:]:
        ink = colour_of(raw.FPDFPageObj_GetStrokeColor, path) if strokes.value else fill
        if ink not in (None, 0xFFFFFF):
            drawing.strokes += rules


def _add_small(
    drawing: Drawing, box: tuple[float, ...], points: list[tuple[float, float]], *, is_hollow: bool
) -> None:
    wide, high = box[2] - box[0], box[3] - box[1]
    if not (2 < wide < _LARGEST_BOX and 2 < high < _LARGEST_BOX):
        return
    if any(abs(a[0] - b[0]) > 1 and abs(a[1] - b[1]) > 1 for a, b in pairwise(points)):
        drawing.ticks.append(box)
    elif is_hollow and len(points) >= 5 and wide > 5 and abs(wide - high) < 1:
        drawing.squares.append(box)


def _is_opaque(path: Any) -> bool:
    solid = colour_of(raw.FPDFPageObj_GetFillColor, path, opaque=True) is not None
    return solid and not raw.FPDFPageObj_HasTransparency(path)


def _add_rule(drawing: Drawing, box: tuple[float, ...]) -> None:
    left, top, right, bottom = box
    if bottom - top <= _THIN and right - left > bottom - top:
        drawing.horizontal.append(RuledLine((top + bottom) / 2, left, right))
    elif right - left <= _THIN and bottom - top > right - left:
        drawing.vertical.append(RuledLine((left + right) / 2, top, bottom))


def _outlines(path: Any, matrix: Matrix) -> Iterator[list[tuple[float, float]]]:
    """The path's stretches of straight lines."""
    count = raw.FPDFPath_CountSegments(path)
    a, b, c, d, e, f = matrix
    x, y = ctypes.c_float(), ctypes.c_float()
    points: list[tuple[float, float]] = []
    for index in range(count if count <= _MAX_SEGMENTS else 0):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO and count > 40:  # a letter or a drawing
            return
        if kind != raw.FPDF_SEGMENT_LINETO:
            if len(points) > 1:
                yield points
            points = []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((a * x.value + c * y.value + e, b * x.value + d * y.value + f))
        if raw.FPDFPathSegment_GetClose(segment):
            points.append(points[0])
    if len(points) > 1:
        yield points
