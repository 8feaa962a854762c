"""Word documents, as they read with every tracked change accepted."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from rag.documents import notices
from rag.documents.blocks import MAX_NESTING, Block, RawPage, ReadOptions
from rag.documents.read.equations import office_equation
from rag.documents.read.flow import LOWERED, NOTE_MARK, RAISED, Flow, Paragraph, Picture, Stack
from rag.documents.read.grids import (
    ALIGNMENTS,
    HEADER_SHADE,
    GridCell,
    check_nesting,
    shade_of,
    table_blocks,
)
from rag.documents.read.icons import counts_in_cell, mark_of
from rag.documents.read.numbering import Counts, Level, ListItem, Nesting
from rag.documents.read.packages import (
    EMU,
    Element,
    Package,
    attribute,
    integer,
    parse_xml,
    relations,
)
from rag.documents.read.symbols import as_drawn

# What a DOCX paragraph inherits from its style: heading level, font and automatic number.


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
        self._definitions: dict[tuple[str | None, int], Element] = {}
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
                self._definitions[name, _depth(element)] = element
                self._style_depths[value(element, "pStyle")] = _depth(element)
            for override in instance.findall("lvlOverride"):
                depth, start = _depth(override), value(override, "startOverride")
                if start is not None and depth in levels:
                    levels[depth] = replace(levels[depth], start=integer(start, 1))
                    self._restarts[name].append(depth)
            self._lists[name] = counts[key], levels
        self._style_depths.pop(None, None)

    def next_item(self, paragraph: Element, styles: list[Element]) -> ListItem | None:
        sources = [paragraph, *styles]
        name = attribute(_inherited(sources, "pPr/numPr/numId"), "val")
        if name not in self._lists:
            return None
        counts, levels = self._lists[name]
        for depth in self._restarts.pop(name, []):
            counts.restart(depth)
        depth = self._depth_of(sources)
        if (definition := self._definitions.get((name, depth))) is not None:
            # A list's indent overrides those of the styles beneath the one that names the list.
            named = next(n for n, s in enumerate(sources) if s.find("pPr/numPr/numId") is not None)
            sources.insert(named + 1, definition)
        indent = _indent(sources, "left", "start") + _indent(sources, "hanging", "firstLine")
        return ListItem(counts.next_label(levels, depth), name, depth, indent)

    def _depth_of(self, sources: list[Element]) -> int:
        for source in sources:
            if (level := value(source, "pPr/numPr/ilvl")) is not None:
                return integer(level, 0) + 1
            if (style := attribute(source, "styleId")) in self._style_depths:
                return self._style_depths[style]
        return 1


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
        font=attribute(element.find("rPr/rFonts"), "ascii") or "",
    )


def _indent(sources: list[Element], *sides: str) -> float:
    """In points, from the first source that gives one of these sides."""
    for source in sources:
        for side in sides:
            if (twips := attribute(source.find("pPr/ind"), side)) is not None:
                return integer(twips, 0) / (-20 if side == "hanging" else 20)
    return 0


_LEFT_OUT = ("del", "moveFrom", "pPr", "rPr", "sdtPr", "rt")
_CHARACTERS = {"tab": "\t", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_OBJECTS = ("drawing", "pict", "object")


def read_docx(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    with Package(path) as package:
        package.check_size()
        roles = {role: name for _, role, name in relations(package, "")}
        flow = _Reader(package, roles.get("officeDocument", "word/document.xml")).read()
        yield from flow.pages(options)


def _inside(element: Element, *tags: str) -> Iterator[Element]:
    """The nearest descendants with these tags, through content controls and other wrappers."""
    for child in element[:1] if element.tag == "AlternateContent" else element:
        if child.tag in tags:
            yield child
        elif child.tag not in _LEFT_OUT and not _is_prompt(child):
            yield from _inside(child, *tags)


def _is_prompt(element: Element) -> bool:
    return element.tag == "sdt" and is_on(element.find("sdtPr/showingPlcHdr"))


def _field_value(field: Element) -> str:
    """What a ticked box or a list of an old-style form shows. A typed value is ordinary text."""
    if (box := field.find("checkBox")) is not None:
        state = box.find("checked") if box.find("checked") is not None else box.find("default")
        return "☑" if is_on(state) else "☐"
    entries = [attribute(entry, "val") or "" for entry in field.iterfind("ddList/listEntry")]
    chosen = integer(value(field, "ddList/result") or value(field, "ddList/default"), 0)
    return entries[chosen] if 0 <= chosen < len(entries) else ""


def _size_of(drawing: Element) -> tuple[float, float]:
    if (extent := drawing.find(".//extent")) is not None:
        return integer(extent.get("cx"), 0) / EMU, integer(extent.get("cy"), 0) / EMU
    style = attribute(drawing.find(".//shape"), "style") or ""
    found = re.search(r"width:(\d{1,5})(?:\.\d+)?pt;height:(\d{1,5})(?:\.\d+)?pt", style)
    return (float(found[1]), float(found[2])) if found else (0, 0)


def _names_of(drawing: Element) -> list[str | None]:
    """A picture's descriptions, and the name of the file that it was inserted from."""
    holders = drawing.iter("docPr", "cNvPr", "shape", "imagedata")
    return [attribute(h, name) for h in holders for name in ("descr", "alt", "title", "name")]


class _Reader:
    """Walks one document's XML in reading order."""

    def __init__(self, package: Package, main: str) -> None:
        related = relations(package, main)
        parts = {role: name for _, role, name in related}

        def part(role: str) -> Element:
            name = parts.get(role, f"word/{role}.xml")
            return package.xml(name) if name in package.names else parse_xml(b"<none/>")

        self._package, self._body, self._flow = package, package.xml(main), Flow()
        self._names = {key: name for key, _, name in related if name in package.names}
        self._styles = Styles(part("styles"))
        self._numbering = Numbering(part("numbering"))
        self._notes = {
            (f"{kind}Reference", attribute(note, "id")): note
            for kind in ("footnote", "endnote")
            for note in part(f"{kind}s")
        }

    def read(self) -> Flow:
        self._blocks(self._body, 0)
        flow, self._flow = self._flow, Flow()  # a header's logo is no picture to read
        used = self._body.iter("headerReference", "footerReference")
        for name in dict.fromkeys(self._names.get(attribute(link, "id") or "") for link in used):
            if name:
                margin = self._package.xml(name)
                flow.add_running(self._blocks(margin, 1).blocks)
                flow.running += [mark.get("string", "") for mark in margin.iter("textpath")]
        return flow

    def _blocks(self, container: Element, depth: int, label: str = "") -> Stack:
        """At depth 0, which is the body, they go to the flow instead."""
        check_nesting(depth)
        stack = Stack()
        text, anchored, nesting = Paragraph(), list[Element](), Nesting()
        children = list(_inside(container, "p", "tbl", "altChunk"))
        for child, following in zip(children, [*children[1:], None], strict=False):
            if depth == 0:
                self._flow.add(stack.blocks)
                stack = Stack()
            if child.tag == "altChunk":
                self._flow.note(notices.UNREAD_OBJECT)
                continue
            if any(deleted.text for deleted in child.iter("delText")):
                self._flow.note(notices.STRUCK_OUT)
            if child.tag == "tbl":
                stack.add(self._table(child, depth + 1))
                continue
            styles = self._styles.of_paragraph(child)
            if styles and (value(styles[0], "name") or "").lower().startswith("toc "):
                continue
            lost = self._runs(child, styles, text, anchored)
            removed = any(child.find(f"pPr/rPr/{tag}") is not None for tag in ("del", "moveFrom"))
            if removed and following is not None and following.tag == "p":
                continue  # its end mark is deleted, so what is left runs on into the next
            is_counted = text.has_text or not removed
            item = self._numbering.next_item(child, styles) if is_counted else None
            if text.has_text or not lost:
                level = heading_level(child, styles)
                indent = _indent([child, *styles], "left", "start")
                stack.add(text.placed(nesting, item, indent, level, label), text.height)
            for inner in anchored:
                mark = "" if inner.tag == "txbxContent" else NOTE_MARK
                stack.add(self._blocks(inner, depth + 1, mark).blocks)
            text, anchored, label = Paragraph(), [], ""
        if depth == 0:
            self._flow.add(stack.blocks)
        return stack

    def _runs(
        self, paragraph: Element, styles: list[Element], text: Paragraph, anchored: list[Element]
    ) -> bool:
        """Returns whether any text was left out."""
        base, lost = font_of([*styles, *self._styles.defaults]), False
        for run in _inside(paragraph, "r", "oMath"):
            font = font_of([run])
            font = base | font_of(self._styles.chain(attribute(font.get("rStyle"), "val"))) | font
            is_struck = is_on(font.get("strike")) or is_on(font.get("dstrike"))
            if is_struck or is_unseen(font, paragraph, styles):
                if any((piece.text or "").strip() for piece in run.iter("t")):
                    self._flow.note(notices.STRUCK_OUT if is_struck else notices.HIDDEN)
                    lost = True
                if is_struck or is_on(font.get("vanish")) or run.find("t") is not None:
                    continue
            face = attribute(font.get("rFonts"), "ascii") or ""
            if run.tag == "oMath":
                text.add_equation(office_equation(run))
                continue
            size = integer(attribute(font.get("sz"), "val"), 20) / 2
            for piece in self._content(run, face, anchored, text):
                text.add(piece, size=size, bold=is_on(font.get("b")), shift=shift_of(font))
        return lost

    def _content(
        self, run: Element, face: str, anchored: list[Element], text: Paragraph
    ) -> Iterator[str]:
        notes = ("footnoteReference", "endnoteReference")
        for item in _inside(run, "t", "sym", "ffData", *_CHARACTERS, *_OBJECTS, *notes):
            tag = str(item.tag)
            if tag == "t":
                yield as_drawn((item.text or "").replace("\n", " "), face)
            elif tag == "sym":
                code = re.fullmatch(
                    "(?![Dd])[0-9A-Fa-f]{4}", (attribute(item, "char") or "").zfill(4)
                )
                yield (
                    as_drawn(chr(int(code[0], 16)), attribute(item, "font") or "") if code else " "
                )
            elif tag == "ffData":
                yield _field_value(item)
            elif tag in _CHARACTERS:
                yield _CHARACTERS[tag]
            elif tag in _OBJECTS:
                self._object(item, anchored, text)
            elif (note := self._notes.pop((tag, attribute(item, "id")), None)) is not None:
                anchored.append(note)

    def _object(self, item: Element, anchored: list[Element], text: Paragraph) -> None:
        if item.find("control") is not None:
            self._flow.note(notices.UNREAD_FIELD)
            return
        for part in _inside(
            item, "txbxContent", "pic", "imagedata", "chart", "relIds", "OLEObject"
        ):
            if part.tag == "txbxContent":
                anchored.append(part)
            elif part.tag not in ("pic", "imagedata"):
                self._flow.note(notices.UNREAD_OBJECT)
            elif item.tag != "object":  # an object's picture only stands for it
                key = attribute(part.find(".//blip"), "embed") or attribute(part, "id")
                self._flow.picture(Picture(partial(self._load, key or ""), *_size_of(item)))
                mark = mark_of(_names_of(item), *_size_of(item))
                text.add_icon(mark, in_cell=counts_in_cell(mark, item))

    def _load(self, key: str) -> bytes | None:
        return self._package.read(self._names[key]) if key in self._names else None

    def _table(self, table: Element, depth: int) -> list[Block]:
        cells: list[GridCell] = []
        above: dict[int, GridCell] = {}
        rows = (row for row in _inside(table, "tr") if row.find("trPr/del") is None)
        styles = self._styles.chain(value(table, "tblPr/tblStyle"))
        first_row = _conditional_style(table, styles, "firstRow")
        first_column = _conditional_style(table, styles, "firstCol")
        has_header = _is_bold(first_row) or _fill(first_row) is not None
        for number, row in enumerate(rows):
            column = max(0, integer(value(row, "trPr/gridBefore"), 0))
            header = is_on(row.find("trPr/tblHeader")) or (has_header and number == 0)
            for element in _inside(row, "tc"):
                span = max(1, integer(value(element, "tcPr/gridSpan"), 1))
                if _continues(element, "vMerge") and column in above:
                    above[column].rows = number - above[column].row + 1
                elif _continues(element, "hMerge") and cells and cells[-1].row == number:
                    cells[-1].columns += span
                else:
                    looks = (first_row if number == 0 else []) + ([] if column else first_column)
                    shade = HEADER_SHADE if header else _fill([element, *looks])
                    content = self._blocks(element, depth)
                    if _is_bold(looks):
                        content.embolden()
                    align = ALIGNMENTS.get(value(element, "tcPr/vAlign") or "", 0)
                    cells.append(GridCell(number, column, 1, span, shade, content, align))
                    above[column] = cells[-1]
                column += span
        return table_blocks(cells)


def _conditional_style(table: Element, styles: list[Element], part: str) -> list[Element]:
    """What a table's style says of its "firstRow" or "firstCol", if the table asks for that."""
    look = table.find("tblPr/tblLook")
    name, bit = ("firstRow", 0x20) if part == "firstRow" else ("firstColumn", 0x80)
    if (switch := attribute(look, name)) is not None:
        is_used = switch in ("1", "true", "on")
    else:  # Word 2007 wrote only a mask
        mask = re.fullmatch("[0-9A-Fa-f]{1,4}", attribute(look, "val") or "04A0")
        is_used = bool(mask and int(mask[0], 16) & bit)
    parts = (found for style in styles for found in style.iterfind("tblStylePr"))
    return [found for found in parts if is_used and attribute(found, "type") == part]


def _is_bold(sources: list[Element]) -> bool:
    return is_on(font_of(sources).get("b"))


def _fill(sources: list[Element]) -> int | None:
    return shade_of(attribute(_inherited(sources, "tcPr/shd"), "fill"))


def _continues(cell: Element, merge: str) -> bool:
    mark = cell.find(f"tcPr/{merge}")
    return mark is not None and attribute(mark, "val") != "restart"
