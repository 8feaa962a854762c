"""What a DOCX paragraph inherits from its style: heading level, font and automatic number."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice

from rag.documents.options import MAX_NESTING
from rag.documents.read.numbering import Counts, Level
from rag.documents.read.packages import Element, attribute, integer
from rag.documents.read.paragraphs import LOWERED, RAISED


def value(element: Element | None, path: str) -> str | None:
    return None if element is None else attribute(element.find(path), "val")


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _inherited(sources: list[Element], path: str) -> Element | None:
    return next((found for source in sources if (found := source.find(path)) is not None), None)


def font_of(sources: list[Element]) -> dict[str, Element]:
    """Run properties by name. An earlier source overrides a later one."""
    return {
        str(item.tag): item
        for source in reversed(sources)
        for properties in source.iterchildren("rPr")
        for item in properties
    }


def shift_of(font: dict[str, Element]) -> int:
    """RAISED, LOWERED or 0."""
    place = attribute(font.get("vertAlign"), "val")
    rise = integer(attribute(font.get("position"), "val"), 0)  # in half points
    if place == "superscript" or rise >= 6:
        return RAISED
    return LOWERED if place == "subscript" else 0


def is_unseen(font: dict[str, Element], paragraph: Element, styles: list[Element]) -> bool:
    """Whether text is hidden, too small to see, blacked out, or in the colour of its ground."""
    if is_on(font.get("vanish")) or integer(attribute(font.get("sz"), "val"), 20) <= 2:
        return True
    colour = (attribute(font.get("color"), "val") or "auto").upper()
    if (marker := attribute(font.get("highlight"), "val")) not in (None, "none"):
        return marker == "black" and colour in ("AUTO", "000000")
    if colour == "FFFFFF":
        return _ground(font, paragraph, styles) == colour
    return colour != "AUTO" and (attribute(font.get("shd"), "fill") or "").upper() == colour


def _ground(font: dict[str, Element], paragraph: Element, styles: list[Element]) -> str | None:
    """The colour behind a run. None where a shape or a table's style may give one."""
    shadings = [font.get("shd"), _inherited([paragraph, *styles], "pPr/shd")]
    shadings += [cell.find("tcPr/shd") for cell in paragraph.iterancestors("tc")]
    for shading in shadings:
        if attribute(shading, "val") not in (None, "clear", "nil"):
            return None
        if (fill := (attribute(shading, "fill") or "auto").upper()) != "AUTO":
            return fill
    root = paragraph.getroottree().getroot()
    in_shape = next(paragraph.iterancestors("txbxContent"), None) is not None
    tables = paragraph.iterancestors("tbl")
    in_styled_table = any(
        value(table, "tblPr/tblStyle") not in (None, "TableGrid") for table in tables
    )
    near = [paragraph, *islice(paragraph.itersiblings(preceding=True), 5)]
    on_shape = any(other.find(".//anchor") is not None for other in near)
    is_unknown = in_shape or in_styled_table or on_shape or root.find("background") is not None
    return None if is_unknown or root.tag != "document" else "FFFFFF"


class Styles:
    """A document's styles, each with those it is based on."""

    def __init__(self, root: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in root.iter("style")}
        self.defaults = root.findall("docDefaults/*")
        self._normal = next(
            (
                name
                for name, style in self._styles.items()
                if attribute(style, "type") == "paragraph"
                and attribute(style, "default") in ("1", "true")
            ),
            None,
        )

    def chain(self, name: str | None) -> list[Element]:
        """The style, then those it is based on."""
        chain: list[Element] = []
        while name and (style := self._styles.get(name)) is not None and style not in chain:
            chain.append(style)
            if len(chain) == MAX_NESTING:  # it is walked for every run of text
                break
            name = value(style, "basedOn")
        return chain

    def of_paragraph(self, paragraph: Element) -> list[Element]:
        return self.chain(value(paragraph, "pPr/pStyle")) or self.chain(self._normal)


def heading_level(paragraph: Element, styles: list[Element]) -> int | None:
    for source in (paragraph, *styles):
        if (outline := value(source, "pPr/outlineLvl")) is not None:
            level = integer(outline, 9) + 2  # the title is level 1
            return level if level <= 10 else None
        name = (value(source, "name") or value(source, "pPr/pStyle") or "").lower()
        if name == "title":
            return 1
        if found := re.fullmatch(r"heading ?(\d)", name):
            return int(found[1]) + 1
    return None


class Numbering:
    """A document's automatic lists, and how far each has counted."""

    def __init__(self, root: Element) -> None:
        abstracts = {attribute(a, "abstractNumId"): a for a in root.findall("abstractNum")}
        linked = {value(a, "styleLink"): key for key, a in abstracts.items()}
        self._lists: dict[str | None, tuple[Counts, dict[int, Level]]] = {}
        self._restarts: defaultdict[str | None, list[int]] = defaultdict(list)
        self._style_depths: dict[str | None, int] = {}
        # Lists made from one definition count on from each other, unless told to restart.
        counts: defaultdict[str | None, Counts] = defaultdict(Counts)
        for instance in root.findall("num"):
            name, key = attribute(instance, "numId"), value(instance, "abstractNumId")
            if link := value(abstracts.get(key), "numStyleLink"):
                key = linked.get(link, key)
            own = abstracts[key].findall("lvl") if key in abstracts else []
            levels = {}
            for element in own + instance.findall("lvlOverride/lvl"):
                levels[_depth(element)] = _level(element)
                self._style_depths[value(element, "pStyle")] = _depth(element)
            for override in instance.findall("lvlOverride"):
                depth, start = _depth(override), value(override, "startOverride")
                if start is not None and depth in levels:
                    levels[depth] = replace(levels[depth], start=integer(start, 1))
                    self._restarts[name].append(depth)
            self._lists[name] = counts[key], levels
        self._style_depths.pop(None, None)

    def next_label(self, paragraph: Element, styles: list[Element]) -> str:
        sources = [paragraph, *styles]
        name = attribute(_inherited(sources, "pPr/numPr/numId"), "val")
        if name not in self._lists:
            return ""
        counts, levels = self._lists[name]
        for depth in self._restarts.pop(name, []):
            counts.restart(depth)
        for source in sources:
            if (level := value(source, "pPr/numPr/ilvl")) is not None:
                return counts.next_label(levels, integer(level, 0) + 1)
            if (style := attribute(source, "styleId")) in self._style_depths:
                return counts.next_label(levels, self._style_depths[style])
        return counts.next_label(levels, 1)


def _depth(element: Element) -> int:
    return integer(attribute(element, "ilvl"), 0) + 1


def _level(element: Element) -> Level:
    restart = value(element, "lvlRestart")
    return Level(
        template=value(element, "lvlText") or "",
        style=value(element, ".//numFmt") or "decimal",
        start=integer(value(element, "start"), 0),
        restarts_after=None if restart is None else integer(restart, 0),
        digits_only=is_on(element.find("isLgl")),
    )
