"""What is laid over a page: filled-in fields, typed notes, strokes and boxes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from rag.documents.read.pdf.drawing import Slant, slant_between
from rag.documents.read.pdf.glyphs import Frame, Glyph
from rag.text.strings import width

_HIDDEN, _NOT_SHOWN = 2, 32  # an annotation's flags
_PASSWORD, _PUSH_BUTTON = 1 << 13, 1 << 16  # a field's
_DEEPEST = 8
_LONGEST_VALUE = 5000
_SIZE = 10.0

Edges = tuple[float, ...]  # left, top, right, bottom


@dataclass
class Overlay:
    """A page's annotations, by what each does to its text."""

    values: list[tuple[Edges, str]] = field(default_factory=list)
    struck: list[Edges] = field(default_factory=list)
    covers: list[Edges] = field(default_factory=list)
    stamps: list[Edges] = field(default_factory=list)  # they may cover, or be seen through
    slants: list[Slant] = field(default_factory=list)
    has_unread: bool = False


def overlay_of(annotations: list[Any] | None, frame: Frame) -> Overlay:
    """`annotations` are pypdf's dictionaries, or None if it could not read them."""
    overlay = Overlay(has_unread=annotations is None)
    for annotation in annotations or []:
        try:
            _add(overlay, annotation, frame)
        except Exception:  # pypdf fails in many ways on a damaged one
            overlay.has_unread = True
    return overlay


def _add(overlay: Overlay, annotation: Any, frame: Frame) -> None:
    kind = annotation.get("/Subtype")
    if kind in ("/Link", "/Popup") or int(annotation.get("/F", 0)) & (_HIDDEN | _NOT_SHOWN):
        return
    box = _box(annotation["/Rect"], frame)
    if kind == "/StrikeOut":
        points = annotation["/QuadPoints"] if "/QuadPoints" in annotation else []  # noqa: SIM401 (get does not follow references)
        quads = [_box(points[start : start + 8], frame) for start in range(0, len(points), 8)]
        overlay.struck += quads or [box]
    elif kind == "/Line" and "/L" in annotation:
        ends = [float(number) for number in annotation["/L"]]
        overlay.slants += slant_between(ends[:2], ends[2:4], frame)
    elif kind == "/Redact":
        overlay.covers.append(box)
    elif kind in ("/Square", "/Circle", "/Stamp", "/Highlight", "/Ink", "/Polygon"):
        overlay.stamps.append(box)
    elif kind == "/FreeText":
        overlay.stamps.append(box)
        overlay.values.append((box, _text(_inherited(annotation, "/Contents"))))
    elif kind == "/Widget" and (value := _value(annotation)):
        overlay.stamps.append(box)
        overlay.values.append((box, value))


def _value(widget: Any) -> str:
    kind, value = _inherited(widget, "/FT"), _inherited(widget, "/V")
    if int(_inherited(widget, "/Ff") or 0) & (_PASSWORD | _PUSH_BUTTON) or kind == "/Sig":
        return ""
    if kind == "/Btn":
        return "☐" if widget.get("/AS", value) in (None, "/Off", "") else "☑"
    options = [option.get_object() for option in _inherited(widget, "/Opt") or []]
    shown = {_text(option[0]): _text(option[1]) for option in options if isinstance(option, list)}
    chosen = value if isinstance(value, list) else [value]
    return ", ".join(shown.get(_text(item), _text(item)) for item in chosen)


def _inherited(item: Any, key: str) -> Any:
    for _ in range(_DEEPEST):
        if key in item:
            return item[key]
        if "/Parent" not in item:
            break
        item = item["/Parent"]
    return None


def _text(value: Any) -> str:
    value = value.get_data() if hasattr(value, "get_data") else value
    if isinstance(value, bytes):
        value = value.decode("utf-16" if value[:2] == b"\xfe\xff" else "utf-8", "replace")
    return " ".join(value.split())[:_LONGEST_VALUE] if isinstance(value, str) else ""


def _box(numbers: Any, frame: Frame) -> Edges:
    xs, ys = [float(x) for x in numbers[::2]], [float(y) for y in numbers[1::2]]
    return frame.place(min(xs), min(ys), max(xs), max(ys))


def with_values(glyphs: list[Glyph], values: list[tuple[Edges, str]]) -> list[Glyph]:
    """The glyphs, with each value in its place in the line that its field stands in."""
    for box, text in sorted(values, key=lambda value: value[0][0]):
        if not text:
            continue
        left, top, right, bottom = box
        # The blank or the box that is printed under a field says nothing once it is filled in.
        glyphs = [
            glyph
            for glyph in glyphs
            if glyph.text not in "_.□☐"
            or not (left - 2 < glyph.centre[0] < right + 2 and top < glyph.centre[1] < bottom)
        ]
        place, beside = _place_in(glyphs, box)
        if place:
            glyphs[place - 1].space_after = glyphs[place - 1].text not in "$₩€£("
        order = glyphs[max(0, place - 1)].order if glyphs else 0
        glyphs[place:place] = _spelled(text, box, beside, order)
    return glyphs


def _place_in(glyphs: list[Glyph], box: Edges) -> tuple[int, Glyph | None]:
    left, top, _, bottom = box
    level = [i for i, glyph in enumerate(glyphs) if top < glyph.centre[1] < min(bottom, top + 24)]
    if before := [i for i in level if glyphs[i].centre[0] < left]:
        nearest = max(before, key=lambda i: glyphs[i].left)
        return nearest + 1, glyphs[nearest]
    if level:
        nearest = min(level, key=lambda i: glyphs[i].left)
        return nearest, glyphs[nearest]
    above = [i for i, glyph in enumerate(glyphs) if glyph.centre[1] <= top]
    return max(above, key=lambda i: (round(glyphs[i].bottom), i), default=-1) + 1, None


def _spelled(text: str, box: Edges, beside: Glyph | None, order: int) -> Iterator[Glyph]:
    """Spread over the field's width, so that no gap is left for a column to be seen in."""
    left, top, right, _ = box
    size = beside.size if beside else _SIZE
    top, bottom = (beside.top, beside.bottom) if beside else (top, top + size)
    words = text.split()
    step = (right - left) / sum(map(width, words))
    for word in words:
        end = left + step * width(word)
        yield Glyph(word, left, top, end, bottom, size, False, order, space_after=True)
        left = end
