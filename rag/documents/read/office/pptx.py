"""PowerPoint presentations, a page a slide. The speaker's notes are not shown, and not read."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from lxml.etree import tostring
from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture as PictureShape

from rag.documents import notices
from rag.documents.blocks import BODY_SIZE, MAX_PAGES, Block, RawPage, ReadOptions
from rag.documents.read.flow import LOWERED, RAISED, Flow, Paragraph, Picture, Stack
from rag.documents.read.grids import (
    ALIGNMENTS,
    HEADER_SHADE,
    GridCell,
    check_nesting,
    table_blocks,
)
from rag.documents.read.numbering import numeral
from rag.documents.read.packages import Element, Package, attribute, integer, parse_xml
from rag.documents.read.symbols import as_drawn
from rag.errors import DocumentError
from rag.messages import Note

_EMU = 12700  # to a point
_LEVEL = 20 * _EMU
_TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE)
_MARGINS = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.SLIDE_NUMBER)
_NUMERALS = {
    "alphaLc": "a",
    "alphaUc": "A",
    "romanLc": "i",
    "romanUc": "I",
    "circleN": "CIRCLED_DIGIT",
}


def read_pptx(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    with Package(path) as package:
        package.check_size()
    with path.open("rb") as file:
        try:
            deck = Presentation(file)
        except (KeyError, ValueError, SyntaxError) as error:
            raise DocumentError(Note("documents.damaged_slides")) from error
    if len(deck.slides) > MAX_PAGES:
        raise DocumentError(Note("documents.too_many_slides", most=MAX_PAGES))
    size = deck.slide_width or 10**9, deck.slide_height or 10**9
    for number, slide in enumerate(deck.slides):
        reader = _SlideReader(title_level=2 if number else 1, size=size)
        if slide.element.get("show") in ("0", "false"):
            reader.flow.note(notices.HIDDEN_SLIDE)
        else:
            reader.read(slide.shapes, 0)
        for raw_page in reader.flow.pages(options, paged=True):
            raw_page.sheet = ""  # no heading reaches on from the slide before
            yield raw_page


def _role(shape: Any) -> Any:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _reading_order(shape: Any) -> tuple[bool, int, int]:
    """The title, then row by row."""
    return _role(shape) not in _TITLES, (shape.top or 0) // _LEVEL, shape.left or 0


def _grids(boxes: list[Any]) -> Iterator[list[list[Any]]]:
    """Text boxes that stand in rows and columns are read as the table that they look like."""
    rows: list[list[Any]] = []
    for box in sorted(boxes, key=lambda box: box.top or 0):
        if not rows or (box.top or 0) - (rows[-1][0].top or 0) > _LEVEL:
            rows.append([])
        rows[-1].append(box)
    grid: list[list[Any]] = []
    for row in (*(sorted(row, key=lambda box: box.left or 0) for row in rows), []):
        is_under = (
            bool(grid)
            and len(row) == len(grid[-1])
            and all(
                abs((a.left or 0) - (b.left or 0)) < 2 * _LEVEL
                for a, b in zip(row, grid[-1], strict=True)
            )
        )
        if not is_under:
            if len(grid) > 1 and len(grid[0]) > 1:
                yield grid
            grid = []
        grid.append(row)


def _image_of(shape: Any) -> bytes | None:
    try:
        return bytes(shape.image.blob)
    except (ValueError, KeyError):  # it is only linked
        return None


class _SlideReader:
    """Walks one slide's shapes."""

    def __init__(self, title_level: int, size: tuple[int, int]) -> None:
        self.flow, self._title_level, self._size = Flow(), title_level, size

    def read(self, shapes: Any, depth: int) -> None:
        check_nesting(depth)
        ordered = sorted(shapes, key=_reading_order)
        grids = {id(rows[0][0]): rows for rows in _grids(list(filter(self._is_text_box, ordered)))}
        in_grid = {id(shape) for rows in grids.values() for row in rows for shape in row}
        for shape in ordered:
            if id(shape) in in_grid:
                self.flow.add(self._grid(grids.get(id(shape), [])))
                continue
            element = parse_xml(tostring(shape.element))
            is_hidden = attribute(element.find("*/cNvPr"), "hidden") in ("1", "true")
            if is_hidden or (depth == 0 and self._is_outside(shape)):
                if any(text.text for text in element.iter("t")):
                    self.flow.note(notices.HIDDEN)
            elif isinstance(shape, GroupShape):
                self.read(shape.shapes, depth + 1)
            elif isinstance(shape, PictureShape):
                size = (shape.width or 0) / _EMU, (shape.height or 0) / _EMU
                self.flow.picture(Picture(partial(_image_of, shape), *size))
                self.flow.add([])
            elif (table := element.find(".//tbl")) is not None:
                self.flow.add(self._table(table))
            elif element.tag == "graphicFrame":
                self.flow.note(notices.UNREAD_OBJECT)
            elif _role(shape) in _MARGINS:
                self.flow.add_running(self._text(element).blocks)
            else:
                level = self._title_level if _role(shape) in _TITLES else None
                self.flow.add(self._text(element, level).blocks)

    def _is_text_box(self, shape: Any) -> bool:
        has_text = shape.has_text_frame and shape.text_frame.text.strip()
        is_shown = not shape.element.xpath("*/p:cNvPr[@hidden='1']") and not self._is_outside(shape)
        return bool(has_text and is_shown and _role(shape) not in (*_TITLES, *_MARGINS))

    def _grid(self, rows: list[list[Any]]) -> list[Block]:
        cells = [
            GridCell(number, column, content=self._text(parse_xml(tostring(shape.element))))
            for number, row in enumerate(rows)
            for column, shape in enumerate(row)
        ]
        return table_blocks(cells)

    def _is_outside(self, shape: Any) -> bool:
        left, top = shape.left or 0, shape.top or 0
        is_before = left + (shape.width or 1) <= 0 or top + (shape.height or 1) <= 0
        return bool(is_before or left >= self._size[0] or top >= self._size[1])

    def _text(self, holder: Element, level: int | None = None) -> Stack:
        stack, counts = Stack(), dict[str, int]()
        for paragraph in holder.iterfind("txBody/p"):
            text = Paragraph()
            for run in paragraph.iterchildren("r", "fld", "br"):
                self._run(run, text)
            if text.has_text:
                stack.add(text.lines(_label(paragraph, counts), level), text.height)
            else:
                stack.add([], text.height)
        return stack

    def _run(self, run: Element, text: Paragraph) -> None:
        look = run.find("rPr")
        piece = "\n" if run.tag == "br" else run.findtext("t", "")
        if attribute(look, "strike") not in (None, "noStrike"):
            self.flow.note(notices.STRUCK_OUT)
            return
        if integer(attribute(look, "sz"), 1800) <= 100 or run.find("rPr/noFill") is not None:
            self.flow.note(notices.HIDDEN)
            return
        # The symbol font draws only the private codes; the Latin one draws all.
        face, symbols = (
            attribute(run.find(f"rPr/{kind}"), "typeface") or "" for kind in ("latin", "sym")
        )
        shown = "".join(
            as_drawn(c, symbols or face if "\uf000" <= c <= "\uf0ff" else face) for c in piece
        )
        rise = integer(attribute(look, "baseline"), 0)
        shift = RAISED if rise > 0 else LOWERED if rise < 0 else 0
        text.add(shown, size=BODY_SIZE, bold=attribute(look, "b") == "1", shift=shift)

    def _table(self, table: Element) -> list[Block]:
        has_header = attribute(table.find("tblPr"), "firstRow") == "1"
        cells = [
            GridCell(
                row=number,
                column=column,
                rows=max(1, integer(cell.get("rowSpan"), 1)),
                columns=max(1, integer(cell.get("gridSpan"), 1)),
                shade=HEADER_SHADE if has_header and number == 0 else None,
                content=self._text(cell),
                align=ALIGNMENTS.get(attribute(cell.find("tcPr"), "anchor") or "", 0),
            )
            for number, row in enumerate(table.iterfind("tr"))
            for column, cell in enumerate(row.iterfind("tc"))
            if "1" not in (cell.get("hMerge"), cell.get("vMerge"))
        ]
        return table_blocks(cells)


def _label(paragraph: Element, counts: dict[str, int]) -> str:
    depth, automatic = (
        attribute(paragraph.find("pPr"), "lvl") or "0",
        paragraph.find("pPr/buAutoNum"),
    )
    for deeper in [other for other in counts if other > depth]:
        del counts[deeper]
    if automatic is None:
        counts.pop(depth, None)
        return ""
    counts[depth] = counts.get(depth, integer(automatic.get("startAt"), 1) - 1) + 1
    kind = automatic.get("type", "")
    ending = ")" if "Paren" in kind else "." if "Period" in kind else ""
    return numeral(counts[depth], _NUMERALS.get(kind[:7], "decimal")) + ending
