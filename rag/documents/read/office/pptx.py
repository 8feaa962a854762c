"""PowerPoint presentations, a page a slide. The speaker's notes are not shown, and not read."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

from rag.documents import notices
from rag.documents.blocks import MAX_PAGES, Block, RawPage, ReadOptions
from rag.documents.read.equations import office_equation
from rag.documents.read.flow import LOWERED, RAISED, Flow, Paragraph, Picture, Stack, lines_in
from rag.documents.read.grids import ALIGNMENTS, HEADER_SHADE, GridCell, table_blocks
from rag.documents.read.icons import UNREAD_ICON, mark_of
from rag.documents.read.numbering import ListItem, Nesting, bullet, numeral
from rag.documents.read.office.slides import MARGINS, TITLES, Area, Part, Shape, Slide, is_true
from rag.documents.read.packages import EMU, Element, Package, attribute, integer, relations
from rag.documents.read.symbols import as_drawn
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.markers import ends_sentence
from rag.text.strings import width

_MAIN = "ppt/presentation.xml"
_LEVEL = 20  # points within which two shapes stand level
_MOST_ICONS = 500  # on a slide; each is compared with every text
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
        try:
            deck = package.xml(_MAIN)
        except DocumentError as error:
            raise DocumentError(Note("documents.damaged_slides")) from error
        size = (integer(attribute(deck.find("sldSz"), side), 10**9) / EMU for side in ("cx", "cy"))
        screen, seen = Area(0, 0, *size), set[str]()
        for number, slide in enumerate(_slides(package, deck)):
            reader = _SlideReader(slide, screen, title_level=2 if number else 1)
            if slide.is_hidden:
                reader.flow.note(notices.HIDDEN_SLIDE)
            else:
                reader.read(slide.shapes)
                reader.read_backdrop(seen)
            for raw_page in reader.flow.pages(options, paged=True):
                raw_page.sheet = ""  # no heading reaches on from the slide before
                yield raw_page


def _slides(package: Package, deck: Element) -> Iterator[Slide]:
    names = {key: name for key, _, name in relations(package, _MAIN)}
    listed = deck.findall("sldIdLst/sldId")
    if len(listed) > MAX_PAGES:
        raise DocumentError(Note("documents.too_many_slides", most=MAX_PAGES))
    shared = cache(partial(Part, package))
    for entry in listed:
        key = next((value for name, value in entry.items() if name.endswith("}id")), "")
        if names.get(key) not in package.names:
            raise DocumentError(Note("documents.damaged_slides"))
        own = Part(package, names[key])
        layout = shared(own.name_of("slideLayout"))
        master = shared(layout.name_of("slideMaster"))
        yield Slide(own, layout, master, shared(master.name_of("theme")))


def _reading_order(shape: Shape) -> tuple[bool, float, float]:
    """The title, then row by row."""
    return shape.role not in TITLES, shape.area.top // _LEVEL, shape.area.left


def _grids(boxes: list[Shape]) -> Iterator[list[list[Shape]]]:
    """Text boxes that stand in rows and columns are read as the table that they look like."""
    rows: list[list[Shape]] = []
    for box in sorted(boxes, key=lambda box: box.area.top):
        if not rows or box.area.top - rows[-1][0].area.top > _LEVEL:
            rows.append([])
        rows[-1].append(box)
    grid: list[list[Shape]] = []
    for row in (*(sorted(row, key=lambda box: box.area.left) for row in rows), []):
        is_under = (
            bool(grid)
            and len(row) == len(grid[-1])
            and all(
                abs(a.area.left - b.area.left) < 2 * _LEVEL
                for a, b in zip(row, grid[-1], strict=True)
            )
        )
        if not is_under:
            if len(grid) > 1 and len(grid[0]) > 1:
                yield grid
            grid = []
        grid.append(row)


def _mark_of(shape: Shape) -> str:
    """What a small picture says, or a shape that is drawn as a cross."""
    about, outline = shape.element.find("*/cNvPr"), shape.element.find("spPr/prstGeom")
    names = [attribute(about, name) for name in ("descr", "title", "name")]
    if attribute(outline, "prst") in ("mathMultiply", "noSmoking"):
        names = ["✗"]
    elif shape.element.tag != "pic" and shape.element.find("spPr/custGeom") is None:
        return ""
    return "" if shape.text else mark_of(names, shape.area.width, shape.area.height)


def _inherited(sources: Sequence[Element], name: str) -> str | None:
    return next((value for source in sources if (value := source.get(name)) is not None), None)


def _formats(paragraph: Element, styles: Sequence[Element]) -> list[Element]:
    """A paragraph's own properties, then those of its level in each list style."""
    found = [paragraph.find("pPr"), *(s.find(f"lvl{_level(paragraph) + 1}pPr") for s in styles)]
    return [properties for properties in found if properties is not None]


def _fonts(run: Element, formats: list[Element]) -> list[Element]:
    found = [run.find("rPr"), *(properties.find("defRPr") for properties in formats)]
    return [font for font in found if font is not None]


def _level(paragraph: Element) -> int:
    return min(8, max(0, integer(attribute(paragraph.find("pPr"), "lvl"), 0)))


class _SlideReader:
    """Walks one slide's shapes."""

    def __init__(self, slide: Slide, screen: Area, title_level: int) -> None:
        self.flow, self._slide, self._screen, self._title_level = Flow(), slide, screen, title_level
        icons = ((shape.area, _mark_of(shape)) for shape in slide.drawn)
        self._icons = [(area, mark) for area, mark in icons if mark][:_MOST_ICONS]

    def read(self, shapes: list[Shape]) -> None:
        shown = [shape for shape in sorted(shapes, key=_reading_order) if self._is_shown(shape)]
        boxes = [
            shape
            for shape in shown
            if shape.element.tag == "sp" and shape.text and shape.role not in (*TITLES, *MARGINS)
        ]
        grids = {rows[0][0]: rows for rows in _grids(boxes)}
        in_grid = {shape for rows in grids.values() for row in rows for shape in row}
        for shape in shown:
            element = shape.element
            if shape in in_grid:
                self.flow.add(self._grid(grids.get(shape, [])))
            elif element.tag == "grpSp":
                self.read(shape.members)
            elif element.tag == "pic":
                load = partial(shape.part.load, attribute(element.find(".//blip"), "embed"))
                self.flow.picture(Picture(load, shape.area.width, shape.area.height))
                self.flow.add([])
            elif (table := element.find(".//tbl")) is not None:
                self.flow.add(self._table(shape, table))
            elif element.tag == "graphicFrame":
                self.flow.note(notices.UNREAD_OBJECT)
            elif shape.role in MARGINS:
                self.flow.add_running(self._box(shape).blocks)
            else:
                self.flow.add(self._box(shape).blocks)

    def read_backdrop(self, seen: set[str]) -> None:
        """A layout's or a master's own text is read on the first slide that shows it."""
        for shape in self._slide.backdrop:
            if not shape.text or shape.text in seen or not self._is_shown(shape):
                continue
            if self._is_running(shape):
                self.flow.add_running(self._box(shape).blocks)
            else:
                seen.add(shape.text)
                self.read([shape])

    def _is_running(self, shape: Shape) -> bool:
        """Whether it is a stamp, or a name or a number at the slide's edge."""
        if shape.element.tag != "sp" or ends_sentence(shape.text):
            return False
        middle = (shape.area.top + shape.area.height / 2) / max(1, self._screen.height)
        is_label = not any(character.isdigit() for character in shape.text)
        return is_label and width(shape.text) <= (20 if 0.12 < middle < 0.88 else 50)

    def _is_shown(self, shape: Shape) -> bool:
        has_size = shape.area.width > 0 and shape.area.height > 0
        is_shown = not shape.is_hidden and not (has_size and not shape.area.share_in(self._screen))
        if is_shown and shape.text:
            area = self._text_area(shape)
            is_shown = all(area.share_in(cover) < 0.9 for cover in self._slide.covers(shape, area))
        if shape.text and not is_shown:
            self.flow.note(notices.HIDDEN)
        return is_shown

    def _text_area(self, shape: Shape) -> Area:
        """About where its text stands, which the file does not record."""
        frames = [f for source in shape.sources for f in source.iterfind("txBody/bodyPr")]
        if not frames or shape.is_turned or _inherited(frames, "vert") not in (None, "horz"):
            return shape.area
        side = integer(_inherited(frames, "lIns"), 91440) / EMU
        rim = integer(_inherited(frames, "tIns"), 45720) / EMU
        shrunk = integer(attribute(frames[0].find("normAutofit"), "fontScale"), 10**5) / 10**5
        room, across, down, leaning = max(1, shape.area.width - 2 * side), 0.0, 0.0, 0.0
        styles = self._slide.list_styles(shape)
        for paragraph in shape.element.iterfind("txBody/p"):
            formats = _formats(paragraph, styles)
            fonts = _fonts(next(paragraph.iterchildren("r"), paragraph), formats)
            size = shrunk * integer(_inherited(fonts, "sz"), 1800) / 100
            length = sum(width(piece.text or "") for piece in paragraph.iter("t")) * size / 2
            indent = integer(_inherited(formats, "marL"), 0) / EMU
            lines = 1 if _inherited(frames, "wrap") == "none" else max(1, math.ceil(length / room))
            down += 1.2 * size * (lines + len(paragraph.findall("br")))
            across = max(across, min(room, indent + length))
            leaning = {"ctr": 0.5, "r": 1.0}.get(_inherited(formats, "algn") or "", 0.0)
        sinking = ALIGNMENTS.get(_inherited(frames, "anchor") or "", 0)
        left = shape.area.left + side + leaning * (room - across)
        top = shape.area.top + rim + sinking * (shape.area.height - 2 * rim - down)
        return Area(left, top, across, down)

    def _box(self, shape: Shape) -> Stack:
        if not shape.text:
            return Stack()
        area, paragraphs = self._text_area(shape), shape.element.findall("txBody/p")
        # Pictures cannot stand in a slide's text, so a tick or a cross is put beside it.
        margin = Area(area.left - 3 * _LEVEL, area.top, 3.5 * _LEVEL, area.height)
        marks = [m for icon, m in self._icons if m != UNREAD_ICON and icon.share_in(margin) > 0.3]
        is_paired = len(marks) == len(paragraphs) == 1
        stack = self._text(
            paragraphs,
            self._slide.list_styles(shape),
            self._slide.ground(shape, area),
            level=self._title_level if shape.role in TITLES else None,
            marks=marks if is_paired else (),
        )
        if self._is_patched(shape, area) or (not is_paired and set(marks) - {"✓", "☑"}):
            _doubt(stack.blocks)
        return stack

    def _is_patched(self, shape: Shape, area: Area) -> bool:
        """Whether something lies over enough of its text to hide a word, we cannot tell which."""
        hidden = (area.shared_with(cover) for cover in self._slide.covers(shape, area))
        return any(part.width > 15 and part.height > 12 for part in hidden)

    def _grid(self, rows: list[list[Shape]]) -> list[Block]:
        cells = [
            GridCell(number, column, shade=self._shade(shape.fill), content=self._box(shape))
            for number, row in enumerate(rows)
            for column, shape in enumerate(row)
        ]
        return table_blocks(cells)

    def _shade(self, fill: Element | None) -> int | None:
        colour = self._slide.colour(fill)
        return None if colour == 0xFFFFFF else colour

    def _text(
        self,
        paragraphs: list[Element],
        styles: Sequence[Element],
        ground: int | None,
        *,
        level: int | None = None,
        marks: Sequence[str] = (),
    ) -> Stack:
        stack, nesting, counts = Stack(), Nesting(), dict[int, int]()
        for paragraph, following in zip(paragraphs, [*paragraphs[1:], None], strict=False):
            text, formats = Paragraph(), _formats(paragraph, styles)
            for mark in marks if paragraph is paragraphs[0] else ():
                text.add_icon(mark, in_cell=True)
            for run in paragraph.iter("r", "fld", "br", "oMath"):
                if run.tag == "oMath":
                    text.add_equation(office_equation(run))
                elif next(run.iterancestors("oMath"), None) is None:
                    self._run(run, _fonts(run, formats), ground, text)
            if not text.has_text:
                stack.add([], text.height)
                continue
            own = _level(paragraph)
            label = "" if level else _label(formats, own, counts)
            margin, first = (integer(_inherited(formats, n), 0) / EMU for n in ("marL", "indent"))
            # Many layouts have no bullets, and show the levels by size and indent alone.
            if label or own or (following is not None and _level(following) > own):
                depth = nesting.enter(ListItem(label, None, own, margin + min(0, first)))
            else:
                depth = nesting.go_on(margin)
            stack.add(text.lines(label, level, depth), text.height)
        return stack

    def _run(self, run: Element, fonts: list[Element], ground: int | None, text: Paragraph) -> None:
        piece = "\n" if run.tag == "br" else run.findtext("t", "")
        if _inherited(fonts, "strike") not in (None, "noStrike"):
            self.flow.note(notices.STRUCK_OUT)
            return
        if piece.strip() and self._is_unseen(run, fonts, ground):
            self.flow.note(notices.HIDDEN)
            return
        # The symbol font draws only the private codes; the Latin one draws all.
        face, symbols = (
            attribute(run.find(f"rPr/{kind}"), "typeface") or "" for kind in ("latin", "sym")
        )
        shown = "".join(
            as_drawn(c, symbols or face if "\uf000" <= c <= "\uf0ff" else face) for c in piece
        )
        rise = integer(_inherited(fonts, "baseline"), 0)
        shift = RAISED if rise > 0 else LOWERED if rise < 0 else 0
        text.add(shown, bold=is_true(_inherited(fonts, "b")), shift=shift)

    def _is_unseen(self, run: Element, fonts: list[Element], ground: int | None) -> bool:
        if integer(_inherited(fonts, "sz"), 1800) <= 100:
            return True
        if any(run.find(f"rPr/{edge}") is not None for edge in ("ln/solidFill", "effectLst/*")):
            return False
        if run.find("rPr/noFill") is not None:
            return True
        if attribute(run.find("rPr/solidFill/*/alpha"), "val") == "0":
            return True
        is_on_ground = ground is not None and run.find("rPr/highlight") is None
        return is_on_ground and self._slide.colour(run.find("rPr/solidFill")) == ground

    def _table(self, shape: Shape, table: Element) -> list[Block]:
        has_header, has_labels = (
            is_true(attribute(table.find("tblPr"), name)) for name in ("firstRow", "firstCol")
        )
        marks, is_placed = self._marks_over(shape.area, table)
        cells = []
        for number, row in enumerate(table.iterfind("tr")):
            for column, cell in enumerate(row.iterfind("tc")):
                if is_true(cell.get("hMerge")) or is_true(cell.get("vMerge")):
                    continue
                rows, columns = (max(1, integer(cell.get(n), 1)) for n in ("rowSpan", "gridSpan"))
                over = [
                    mark
                    for down, across, mark in marks
                    if 0 <= down - number < rows and 0 <= across - column < columns
                ]
                fill, is_header = cell.find("tcPr/solidFill"), has_header and number == 0
                paragraphs = cell.findall("txBody/p")
                content = self._text(paragraphs, (), self._slide.colour(fill), marks=over)
                if is_header or (has_labels and column == 0):
                    content.embolden()
                shade = HEADER_SHADE if is_header else self._shade(fill)
                align = ALIGNMENTS.get(attribute(cell.find("tcPr"), "anchor") or "", 0)
                cells.append(GridCell(number, column, rows, columns, shade, content, align))
        if not is_placed or (not marks and self._is_patched(shape, shape.area)):
            _doubt([block for cell in cells for block in cell.blocks])
        return table_blocks(cells)

    def _marks_over(self, area: Area, table: Element) -> tuple[list[tuple[int, int, str]], bool]:
        """The row and column of each mark that lies on a table, and whether those are certain."""
        columns = (integer(column.get("w"), 0) / EMU for column in table.iter("gridCol"))
        rights = list(accumulate(columns))
        bottoms = list(accumulate(integer(row.get("h"), 0) / EMU for row in table.iterfind("tr")))
        marks = [
            (
                min(len(bottoms) - 1, bisect_right(bottoms, icon.top + icon.height / 2 - area.top)),
                min(len(rights) - 1, bisect_right(rights, icon.left + icon.width / 2 - area.left)),
                mark,
            )
            for icon, mark in self._icons
            if icon.share_in(area) > 0.5
        ]
        # A row grows with its text, and the file then has only the height of the whole table.
        return marks, not marks or abs(max(bottoms, default=0) - area.height) < _LEVEL / 2


def _doubt(blocks: list[Block]) -> None:
    for line in lines_in(blocks):
        line.doubt = "mark"


def _label(formats: list[Element], level: int, counts: dict[int, int]) -> str:
    kinds = ("buNone", "buAutoNum", "buChar", "buBlip")
    chosen = next((item for source in formats for item in source.iterchildren(*kinds)), None)
    for deeper in [other for other in counts if other > level]:
        del counts[deeper]
    if chosen is None or chosen.tag != "buAutoNum":
        counts.pop(level, None)
        if chosen is None or chosen.tag == "buNone":
            return ""
        fonts = [font for source in formats for font in source.iterchildren("buFont")]
        return bullet(chosen.get("char", "•"), _inherited(fonts, "typeface") or "")
    counts[level] = counts.get(level, integer(chosen.get("startAt"), 1) - 1) + 1
    kind = chosen.get("type", "")
    ending = ")" if "Paren" in kind else "." if "Period" in kind else ""
    number = numeral(counts[level], _NUMERALS.get(kind[:7], "decimal")) + ending
    return f"({number}" if "Both" in kind else number
