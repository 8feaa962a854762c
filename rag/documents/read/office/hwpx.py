"""Hancom's XML format. HWP 5 files are converted to it, and read here too."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from rag.documents import notices
from rag.documents.blocks import BODY_SIZE, Block, RawPage, ReadOptions
from rag.documents.read.equations import Equation, hancom_equation
from rag.documents.read.flow import (
    LOWERED,
    NOTE_MARK,
    RAISED,
    Flow,
    Paragraph,
    Picture,
    Stack,
    lines_in,
)
from rag.documents.read.grids import (
    ALIGNMENTS,
    HEADER_SHADE,
    GridCell,
    check_nesting,
    shade_of,
    table_blocks,
)
from rag.documents.read.icons import counts_in_cell, mark_of
from rag.documents.read.numbering import Counts, Level, ListItem, Nesting, bullet, numeral
from rag.documents.read.packages import Element, Package, attribute, integer
from rag.documents.read.symbols import HANCOM, as_drawn
from rag.errors import DocumentError
from rag.messages import Note

# How a run of HWPX text looks, and whether it can be seen at all.

_WHITE = "#FFFFFF"
_CLEAR = (None, "NONE", "#FFFFFFFF", _WHITE)
_SHAPES = ("rect", "pic", "container", "polygon", "ellipse")


@dataclass(frozen=True)
class Font:
    """One of a document's character shapes."""

    size: float = BODY_SIZE
    bold: bool = False
    shift: int = 0
    face: str = ""
    is_struck: bool = False
    colour: str = "#000000"
    ground: str | None = None


class Fonts:
    """A document's character shapes, and the fills that text may stand on."""

    def __init__(self, header: Element) -> None:
        latin = header.iterfind(".//fontface[@lang='LATIN']/font")
        faces = {font.get("id"): font.get("face", "") for font in latin}
        self._fonts = {shape.get("id"): _font(shape, faces) for shape in header.iter("charPr")}
        self._filled = {fill.get("id") for fill in header.iter("borderFill") if _is_filled(fill)}
        self._filled_paragraphs = {
            shape.get("id")
            for shape in header.iter("paraPr")
            if attribute(shape.find("border"), "borderFillIDRef") in self._filled
        }

    def of(self, run: Element) -> Font:
        return self._fonts.get(run.get("charPrIDRef")) or Font()

    def is_unseen(self, run: Element) -> bool:
        """Whether it is too small to see, or has the colour of its ground."""
        font = self.of(run)
        if font.size <= 1 or font.colour == font.ground:
            return True
        return font.colour == _WHITE and font.ground is None and self._is_on_white(run)

    def _is_on_white(self, run: Element) -> bool:
        for above in run.iterancestors():
            if above.tag == "drawText" or above.get("borderFillIDRef", "") in self._filled:
                return False
            if above.tag == "tbl" and above.find("cellzoneList") is not None:
                return False
            if above.tag == "p":
                near = [above, *islice(above.itersiblings(preceding=True), 5)]
                if above.get("paraPrIDRef", "") in self._filled_paragraphs or any(
                    paragraph.find(f"run/{shape}") is not None
                    for paragraph in near
                    for shape in _SHAPES
                ):
                    return False
        return True


def _font(shape: Element, faces: dict[str | None, str]) -> Font:
    lowered = LOWERED if shape.find("subscript") is not None else 0
    ground = shape.get("shadeColor", "none").upper()
    return Font(
        size=integer(shape.get("height"), 1000) / 100,
        bold=shape.find("bold") is not None,
        shift=RAISED if shape.find("supscript") is not None else lowered,
        face=faces.get(attribute(shape.find("fontRef"), "latin"), ""),
        # Some versions write "3D" on text that is not struck out.
        is_struck=attribute(shape.find("strikeout"), "shape") not in (None, "NONE", "3D"),
        colour=shape.get("textColor", "#000000").upper(),
        # Old files write black for no shade.
        ground=None if ground in (*_CLEAR, "#000000") else ground,
    )


def _is_filled(fill: Element) -> bool:
    if fill.find(".//gradation") is not None or fill.find(".//imgBrush") is not None:
        return True
    return (attribute(fill.find(".//winBrush"), "faceColor") or "none").upper() not in _CLEAR


_MANIFEST, _LISTING = "META-INF/manifest.xml", "Contents/content.hpf"
_SECTION = re.compile(r"Contents/section(\d{1,6})\.xml")
_LEFT_OUT = ("hiddenComment", "fieldBegin", "secPr", "btn")  # a field holds memos
_NOTES = ("footNote", "endNote")
_CHARACTERS = {"lineBreak": "\n", "tab": "\t", "nbSpace": " ", "fwSpace": " ", "hyphen": "-"}

_FILE_NAME = re.compile("원본 그림의 이름: ?(.*)")  # in the description that Hancom gives a picture


@dataclass(frozen=True)
class _Icon:
    """What a small picture says, and whether it stands where a table's value does."""

    mark: str
    in_cell: bool


_Content = str | Equation | _Icon | tuple[str, list[Block]]
LoadPicture = Callable[[str], bytes | None]


def read_hwpx(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    with Package(path) as package:
        package.check_size()
        if _MANIFEST in package.names and b"encryption-data" in package.read(_MANIFEST):
            raise DocumentError(Note("documents.hwpx_needs_password"))
        names = {int(m[1]): name for name in package.names if (m := _SECTION.fullmatch(name))}
        header = package.xml("Contents/header.xml")
        if not names or len(names) < integer(header.get("secCnt"), 1):
            raise DocumentError(Note("documents.damaged"))
        items = package.xml(_LISTING).iter("item") if _LISTING in package.names else ()
        parts = {item.get("id"): item.get("href", "") for item in items}

        def load(key: str) -> bytes | None:
            return package.read(parts[key]) if parts.get(key) in package.names else None

        sections = (package.xml(names[n]) for n in sorted(names))
        yield from read_sections(header, sections, load).pages(options)


def read_sections(header: Element, sections: Iterable[Element], load: LoadPicture) -> Flow:
    reader = _Reader(header, load)
    for section in sections:
        reader.section(section)
    return reader.flow


def _levels(numbering: Element) -> dict[int, Level]:
    levels = {}
    for head in numbering.findall(".//paraHead")[:20]:
        depth = min(10, integer(head.get("level"), 1))
        path = ".".join(f"%{number}" for number in range(1, depth + 1))
        text = head.text or ""
        levels[depth] = Level(
            template=text.replace("^N", f"{path}.").replace("^n", path).replace("^", "%"),
            style=head.get("numFormat", "DIGIT"),
            start=integer(head.get("start"), 1),
            digits_only="^n" in text.lower(),
        )
    return levels


def _indent(shape: Element) -> float:
    """A paragraph shape's left margin in points. A hanging first line begins there too."""
    return integer(attribute(shape.find(".//margin/left"), "value"), 0) / 100


class _Reader:
    """Walks one document's sections in reading order."""

    def __init__(self, header: Element, load: LoadPicture) -> None:
        self.flow, self._load, self._fonts = Flow(), load, Fonts(header)
        self._shades = {
            fill.get("id"): shade_of(attribute(fill.find(".//winBrush"), "faceColor"))
            for fill in header.iter("borderFill")
        }
        self._heads = {shape.get("id"): shape.find(".//heading") for shape in header.iter("paraPr")}
        self._indents = {shape.get("id"): _indent(shape) for shape in header.iter("paraPr")}
        self._bullets = {item.get("id"): item.get("char", "•") for item in header.iter("bullet")}
        self._numberings = {item.get("id"): _levels(item) for item in header.iter("numbering")}
        self._counts: defaultdict[str | None, Counts] = defaultdict(Counts)
        self._outline: str | None = None
        self._deleting = False  # a tracked deletion may run over many paragraphs

    def section(self, root: Element) -> None:
        self._outline = attribute(root.find(".//secPr"), "outlineShapeIDRef")
        self._blocks(root, 0)

    def _blocks(self, container: Element | None, depth: int, mark: str = "") -> Stack:
        """At depth 0, which is the body, they go to the flow instead."""
        check_nesting(depth)
        stack, nesting = Stack(), Nesting()
        for paragraph in () if container is None else container.iterfind("p"):
            indent = self._indents.get(paragraph.get("paraPrIDRef"), 0)
            entry, level = self._item(paragraph, indent)
            text, after = Paragraph(), list[Block]()
            for run in paragraph.iterfind("run"):
                for item in self._content(run, depth):
                    if isinstance(item, str | Equation):
                        self._write(item, run, text)
                    elif isinstance(item, _Icon):
                        text.add_icon(item.mark, in_cell=item.in_cell)
                    elif text.has_text or item[0] in _NOTES:
                        after += item[1]
                    else:
                        stack.add(item[1])
            # The file records how its lines were wrapped.
            height = max(text.height, len(paragraph.findall("linesegarray/lineseg")))
            lines = text.placed(nesting, entry, indent, level, mark) if text.has_text else []
            stack.add(lines, height)
            stack.add(after)
            mark = ""
            if depth == 0:
                self.flow.add(stack.blocks)
                stack = Stack()
        return stack

    def _write(self, piece: str | Equation, run: Element, text: Paragraph) -> None:
        font = self._fonts.of(run)
        if font.is_struck or self._fonts.is_unseen(run):
            if isinstance(piece, Equation) or piece.strip():
                self.flow.note(notices.STRUCK_OUT if font.is_struck else notices.HIDDEN)
        elif isinstance(piece, Equation):
            text.add_equation(piece)
        else:
            shown = as_drawn(piece.translate(HANCOM), font.face)
            text.add(shown, size=font.size, bold=font.bold, shift=font.shift)

    def _item(self, paragraph: Element, indent: float) -> tuple[ListItem | None, int | None]:
        """The item of a list that it is, and its level as a heading."""
        head = self._heads.get(paragraph.get("paraPrIDRef"))
        deleted = self._deleting and paragraph.find("run/t/deleteEnd") is None
        if head is None or head.get("type", "NONE") == "NONE" or deleted:
            return None, None
        outline, depth = head.get("type") == "OUTLINE", integer(head.get("level"), 0) + 1
        if head.get("type") == "BULLET":
            label = bullet(self._bullets.get(head.get("idRef"), "•"))
            return ListItem(label, ("bullet", head.get("idRef")), depth, indent), None
        name = self._outline if outline else head.get("idRef")
        label = self._counts[name].next_label(self._numberings.get(name, {}), depth)
        return ListItem(label, name, depth, indent), depth + 1 if outline else None

    def _content(self, element: Element, depth: int) -> Iterator[_Content]:
        """Text, and the blocks of each object that is anchored in it, with the object's tag."""
        for child in element[:1] if element.tag == "switch" else element:
            tag = str(child.tag)
            if tag in ("deleteBegin", "deleteEnd"):
                self._deleting = tag == "deleteBegin"
                self.flow.note(notices.STRUCK_OUT)
            elif tag == "t":
                yield "" if self._deleting else child.text or ""
                yield from self._content(child, depth)
            elif not self._deleting and tag not in _LEFT_OUT:
                yield from self._object(child, depth)
            if element.tag == "t" and not self._deleting:
                yield child.tail or ""

    def _object(self, element: Element, depth: int) -> Iterator[_Content]:
        tag = str(element.tag)
        if tag in _CHARACTERS:
            yield _CHARACTERS[tag]
        elif tag == "tbl":
            yield tag, self._table(element, depth + 1)
        elif tag in _NOTES:
            yield tag, self._blocks(element.find("subList"), depth + 1, NOTE_MARK).blocks
        elif tag == "subList":
            blocks = self._blocks(element, depth + 1).blocks
            if next(element.iterancestors("container"), None) is not None:
                for line in lines_in(blocks):  # the labels of a diagram head no section
                    line.size, line.bold = min(line.size, BODY_SIZE), False
            yield tag, blocks
        elif tag in ("header", "footer"):
            flow, self.flow = self.flow, Flow()  # a header's logo is no picture to read
            flow.add_running(self._blocks(element.find("subList"), depth + 1).blocks)
            self.flow = flow
        elif tag in ("checkBtn", "radioBtn"):
            box = "☑" if element.get("value") == "CHECKED" else "☐"
            yield f" {box} {element.get('caption', '')} "
        elif tag in ("edit", "comboBox", "listBox"):
            shown = element.findtext("text") or element.get("selectedValue", "")
            yield "" if element.get("passwordChar") else shown
        elif tag == "equation":
            yield hancom_equation(element.findtext("script", ""))
        elif tag == "compose":
            yield f"({element.get('composeText', '')})"  # characters drawn inside a ring or a box
        elif tag == "mainText":
            yield element.text or ""
        elif tag == "autoNum":
            if element.get("numType") in ("TABLE", "PICTURE", "EQUATION"):
                style = attribute(element.find("autoNumFormat"), "type") or "DIGIT"
                yield numeral(integer(element.get("num"), 1), style)
        else:
            if tag in ("ole", "chart"):
                self.flow.note(notices.UNREAD_OBJECT)
            elif tag == "pic":
                yield self._picture(element)
            yield from self._content(element, depth)

    def _picture(self, element: Element) -> _Icon:
        key = attribute(element.find("img"), "binaryItemIDRef") or ""
        size = element.find("sz") if element.find("sz") is not None else element.find("curSz")
        across, down = (integer(attribute(size, side), 0) / 100 for side in ("width", "height"))
        self.flow.picture(Picture(partial(self._load, key), across, down))
        about = element.findtext("shapeComment", "")
        mark = mark_of(_FILE_NAME.findall(about) or [about], across, down)
        return _Icon(mark, counts_in_cell(mark, element))

    def _table(self, table: Element, depth: int) -> list[Block]:
        # Wherever it is drawn, a caption goes first: it may give the table's unit.
        caption = self._blocks(table.find("caption/subList"), depth).blocks
        cells = []
        for number, row in enumerate(table.iterfind("tr")):
            for column, cell in enumerate(row.iterfind("tc")):
                address, span = cell.find("cellAddr"), cell.find("cellSpan")
                fill = self._shades.get(cell.get("borderFillIDRef"))
                header = cell.get("header") in ("1", "true")
                cells.append(
                    GridCell(
                        row=integer(attribute(address, "rowAddr"), number),
                        column=integer(attribute(address, "colAddr"), column),
                        rows=max(1, integer(attribute(span, "rowSpan"), 1)),
                        columns=max(1, integer(attribute(span, "colSpan"), 1)),
                        shade=HEADER_SHADE if header and fill is None else fill,
                        content=self._blocks(cell.find("subList"), depth),
                        align=ALIGNMENTS.get(
                            (attribute(cell.find("subList"), "vertAlign") or "").lower(), 0
                        ),
                    )
                )
        return caption + table_blocks(cells)
