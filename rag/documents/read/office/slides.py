"""The shapes that a slide shows: what they inherit, where they stand, and what hides them."""

import colorsys
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from rag.documents.read.grids import check_nesting
from rag.documents.read.packages import (
    EMU,
    Element,
    Package,
    attribute,
    integer,
    parse_xml,
    relations,
)

TITLES = ("title", "ctrTitle")
MARGINS = ("ftr", "dt", "sldNum", "hdr")
_SHAPES = ("sp", "pic", "grpSp", "graphicFrame", "cxnSp")
_FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_MOST_COMPARED = 500  # shapes of a slide; each text is compared with them all
_FULL = 100_000  # a percentage


def is_true(value: str | None) -> bool:
    return value in ("1", "true")


class Area(NamedTuple):
    """A rectangle on a slide, in points."""

    left: float = 0
    top: float = 0
    width: float = 0
    height: float = 0

    def shared_with(self, other: "Area") -> "Area":
        left, top = max(self.left, other.left), max(self.top, other.top)
        right = min(self.left + self.width, other.left + other.width)
        bottom = min(self.top + self.height, other.top + other.height)
        return Area(left, top, max(0, right - left), max(0, bottom - top))

    def share_in(self, other: "Area") -> float:
        """How much of it lies in the other, from 0 to 1."""
        shared = self.shared_with(other)
        return shared.width * shared.height / max(1, self.width * self.height)


class Part:
    """A slide, a layout or a master."""

    def __init__(self, package: Package, name: str | None) -> None:
        self._package = package
        self.root = package.xml(name) if name else parse_xml(b"<none/>")
        self._related = [r for r in relations(package, name or "") if r[2] in package.names]
        for choice in list(self.root.iter("AlternateContent")):
            del choice[1:]  # what older programs show instead

    def name_of(self, role: str) -> str | None:
        return next((name for _, other, name in self._related if other == role), None)

    def load(self, key: str | None) -> bytes | None:
        """A picture's bytes. None if it is only linked."""
        name = next((name for other, _, name in self._related if other == key), None)
        return self._package.read(name) if name else None

    @cached_property
    def placeholders(self) -> dict[tuple[str, str], Element]:
        """By ("idx", its number) and by ("type", its role)."""
        found: dict[tuple[str, str], Element] = {}
        for shape in self.root.iter("sp"):
            if (mark := shape.find("*/nvPr/ph")) is not None:
                found.setdefault(("idx", mark.get("idx", "0")), shape)
                found.setdefault(("type", mark.get("type", "obj")), shape)
        return found


@dataclass(eq=False)
class Shape:
    """A shape, a picture, a table or a group."""

    part: Part
    sources: list[Element]  # its own element, then the placeholders that it inherits from
    role: str | None  # as a placeholder
    area: Area = field(default_factory=Area)
    is_turned: bool = False
    members: list["Shape"] = field(default_factory=list)

    @property
    def element(self) -> Element:
        return self.sources[0]

    @property
    def is_hidden(self) -> bool:
        return is_true(attribute(self.element.find("*/cNvPr"), "hidden"))

    @cached_property
    def text(self) -> str:
        return "".join(piece.text or "" for piece in self.element.iter("t")).strip()

    @cached_property
    def fill(self) -> Element | None:
        """What it is filled with: None if nothing, and a picture's own element for a picture."""
        for source in self.sources:
            for fill in source.iterfind("spPr/*"):
                if fill.tag in _FILLS and source.tag != "pic":
                    return None if fill.tag == "noFill" else fill
        if self.element.tag in ("pic", "graphicFrame"):
            return self.element
        styled = self.element.find("style/fillRef")
        return styled if integer(attribute(styled, "idx"), 0) else None

    @cached_property
    def is_opaque(self) -> bool:
        """Whether nothing shows through its rectangle."""
        outline = attribute(self.element.find("spPr/prstGeom"), "prst")
        if self.fill is None or self.is_turned or outline not in ("rect", "roundRect"):
            return False
        if self.fill.tag == "pic":
            blip = self.fill.find("blipFill/blip")
            has_effect = blip is None or any(effect.tag != "extLst" for effect in blip)
            return not has_effect and _is_opaque_picture(self.part.load(attribute(blip, "embed")))
        is_clear = any(integer(a.get("val"), 0) < _FULL for a in self.fill.iter("alpha"))
        return self.fill.tag in ("solidFill", "gradFill", "fillRef") and not is_clear


def _is_opaque_picture(data: bytes | None) -> bool:
    from PIL import Image

    with (
        suppress(OSError, ValueError, Image.DecompressionBombError),
        Image.open(io.BytesIO(data or b""), formats=("PNG", "JPEG", "GIF", "BMP")) as image,
    ):
        return not image.has_transparency_data
    return False


class Slide:
    """A slide with the layout, the master and the theme behind it."""

    def __init__(self, own: Part, layout: Part, master: Part, theme: Part) -> None:
        self._parts, self._theme = (own, layout, master), theme.root
        self._layout, self._master = layout, master
        self.is_hidden = own.root.get("show") in ("0", "false")
        self.shapes = self._shapes_of(own)
        self.backdrop: list[Shape] = []  # what the layout and the master themselves draw
        for above, part in ((own, layout), (layout, master)):
            if above.root.get("showMasterSp") in ("0", "false"):
                break
            self.backdrop[:0] = [shape for shape in self._shapes_of(part) if shape.role is None]
        self.drawn = list(_flattened([*self.backdrop, *self.shapes]))  # from the back to the front
        self._animated = {target.get("spid") for target in own.root.iter("spTgt")}

    def _shapes_of(self, part: Part) -> list[Shape]:
        tree = part.root.find("cSld/spTree")
        return [] if tree is None else list(self._within(tree, part, Area(0, 0, 1, 1), 0))

    def _within(self, group: Element, part: Part, scale: Area, depth: int) -> Iterator[Shape]:
        """`scale` is where the group puts a square of one point at its own origin."""
        check_nesting(depth)
        for element in group:
            if element.tag in ("AlternateContent", "Choice"):
                yield from self._within(element, part, scale, depth + 1)
            elif element.tag in _SHAPES:
                shape = self._inheriting(element, part)
                paths = ("spPr/xfrm", "grpSpPr/xfrm", "xfrm")
                frames = (source.find(path) for source in shape.sources for path in paths)
                frame = next((frame for frame in frames if frame is not None), None)
                shape.area = _placed(_area(frame, "off", "ext"), scale)
                shape.is_turned = bool(integer(attribute(frame, "rot"), 0))
                if element.tag == "grpSp":
                    inner = _scale(_area(frame, "chOff", "chExt"), shape.area) or scale
                    shape.members = list(self._within(element, part, inner, depth + 1))
                    for member in _flattened(shape.members):
                        member.is_turned |= shape.is_turned
                yield shape

    def _inheriting(self, element: Element, part: Part) -> Shape:
        if (mark := element.find("*/nvPr/ph")) is None:
            return Shape(part, [element], None)
        role, slots = mark.get("type", "obj"), self._layout.placeholders
        in_layout = slots.get(("idx", mark.get("idx", "0")), slots.get(("type", role)))
        general = "title" if role in TITLES else role if role in MARGINS else "body"
        sources = (element, in_layout, self._master.placeholders.get(("type", general)))
        return Shape(part, [source for source in sources if source is not None], role)

    def list_styles(self, shape: Shape) -> list[Element]:
        """Where its paragraphs take their bullets, indents and fonts from, the nearest first."""
        styles = [source.find("txBody/lstStyle") for source in shape.sources]
        if shape.role and shape.role not in MARGINS:
            name = "titleStyle" if shape.role in TITLES else "bodyStyle"
            styles.append(self._master.root.find(f"txStyles/{name}"))
        return [style for style in styles if style is not None]

    def covers(self, shape: Shape, area: Area) -> list[Area]:
        """The opaque shapes in front of this area of a shape, but for those that are animated."""
        return [
            other.area
            for other in self._beside(shape)[1]
            if area.share_in(other.area)
            and attribute(other.element.find("*/cNvPr"), "id") not in self._animated
            and other.is_opaque
        ]

    def ground(self, shape: Shape, area: Area) -> int | None:
        """The colour behind this area of a shape's text. None if it is not one known colour."""
        if shape.fill is not None:
            return self.colour(shape.fill)
        if len(self.drawn) > _MOST_COMPARED:
            return None
        for other in reversed(self._beside(shape)[0]):
            if other.fill is not None and (other.is_turned or area.share_in(other.area)):
                is_behind_all = area.share_in(other.area) > 0.99 and other.is_opaque
                return self.colour(other.fill) if is_behind_all else None
        for part in self._parts:
            if (ground := part.root.find("cSld/bg/*")) is not None:
                is_plain = ground.tag == "bgRef" and ground.get("idx") == "1001"
                return self.colour(ground if is_plain else ground.find("solidFill"))
        return 0xFFFFFF

    def _beside(self, shape: Shape) -> tuple[list[Shape], list[Shape]]:
        """The shapes behind it, and those in front of it."""
        if len(self.drawn) > _MOST_COMPARED or shape not in self.drawn:
            return [], []
        place = self.drawn.index(shape)
        return self.drawn[:place], self.drawn[place + 1 :]

    def colour(self, fill: Element | None) -> int | None:
        """A plain fill's colour. None for any other, and for one that is not known."""
        if fill is None or fill.tag not in ("solidFill", "bgRef") or not len(fill):
            return None
        named: Element | None = fill[0]
        if fill[0].tag == "schemeClr":
            maps = [part.root.find("clrMapOvr/overrideClrMapping") for part in self._parts]
            maps.append(self._master.root.find("clrMap"))
            name = fill[0].get("val", "")
            name = next(filter(None, (attribute(names, name) for names in maps)), name)
            scheme = self._theme.iterfind("themeElements/clrScheme/*/*")
            named = next((c for c in scheme if next(c.iterancestors()).tag == name), None)
        changes = {change.tag: integer(change.get("val"), 0) / _FULL for change in fill[0]}
        written = attribute(named, "lastClr") or attribute(named, "val") or ""
        try:
            red, green, blue = bytes.fromhex({"white": "FFFFFF"}.get(written, written))
        except ValueError:
            return None
        if changes.keys() - {"lumMod", "lumOff"}:
            return None
        hue, light, saturation = colorsys.rgb_to_hls(red / 255, green / 255, blue / 255)
        light = min(1, max(0, light * changes.get("lumMod", 1) + changes.get("lumOff", 0)))
        return int.from_bytes(round(255 * c) for c in colorsys.hls_to_rgb(hue, light, saturation))


def _flattened(shapes: list[Shape]) -> Iterator[Shape]:
    for shape in shapes:
        if not shape.is_hidden:
            yield from _flattened(shape.members) if shape.element.tag == "grpSp" else [shape]


def _area(frame: Element | None, corner: str, size: str) -> Area:
    if frame is None:
        return Area()
    sides = ((corner, "x"), (corner, "y"), (size, "cx"), (size, "cy"))
    return Area(*(integer(attribute(frame.find(tag), name), 0) / EMU for tag, name in sides))


def _placed(area: Area, scale: Area) -> Area:
    left, top = scale.left + area.left * scale.width, scale.top + area.top * scale.height
    return Area(left, top, area.width * scale.width, area.height * scale.height)


def _scale(inner: Area, outer: Area) -> Area | None:
    if not (inner.width and inner.height):
        return None
    across, down = outer.width / inner.width, outer.height / inner.height
    return Area(outer.left - inner.left * across, outer.top - inner.top * down, across, down)
