"""For formats without pages: gathers text into paragraphs, and cuts it into parts."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from rag.documents.blocks import (
    BODY_SIZE,
    LINE_STEP,
    Block,
    Line,
    RawPage,
    ReadingDoubt,
    ReadOptions,
)
from rag.documents.read.equations import Equation
from rag.documents.read.icons import UNREAD_ICON, is_icon
from rag.documents.read.numbering import ListItem, Nesting
from rag.messages import Note
from rag.text.markers import ends_sentence, marker_of
from rag.text.marks import shifted
from rag.text.strings import clean, width

# Gathers runs of text into paragraphs, and paragraphs into the content of a cell or a body.

NOTE_MARK = "* "  # a footnote follows its paragraph as a remark, which leaves an open list open
RAISED, LOWERED = 1, -1
_SHORTEST_WRAPPED_LINE = 50


class Paragraph:
    """Text as it arrives. "\\n" in it is a line break that the author typed."""

    def __init__(self) -> None:
        self._in_cell = False  # it has an icon that may be a table's value
        self._icons: list[str] = []  # those before its first word
        self._parts: list[str] = []
        self._sizes: Counter[float] = Counter()
        self._bold = True
        self._after_equation = False
        self.doubt: ReadingDoubt | None = None

    @property
    def has_text(self) -> bool:
        return bool(self._sizes or (self._icons and self._in_cell))

    @property
    def is_blank_line(self) -> bool:
        """Whether it was typed to take up a line, as a web page needs a break or a hard space."""
        return any("\n" in part or "\u00a0" in part for part in self._parts)

    @property
    def height(self) -> int:
        """In lines as they were typed, empty ones too."""
        return 1 + sum(part.count("\n") for part in self._parts)

    def add(
        self, text: str, *, size: float = BODY_SIZE, bold: bool = False, shift: int = 0
    ) -> None:
        if not text:
            return
        if self._after_equation and text[0].isalnum() and text[0].isascii():
            text = f" {text}"
        self._after_equation = False
        if shift:
            text = shifted(text, "".join(self._parts[-2:]), lowered=shift == LOWERED)
        self._parts.append(text)
        if visible := len(text.strip()):
            self._sizes[size] += visible
            self._bold = self._bold and bold

    def add_icon(self, mark: str, *, in_cell: bool = False) -> None:
        """Takes what a small picture says. One that was not read counts only where ticks stand."""
        self._in_cell |= in_cell and bool(mark)
        if mark and not self._sizes:
            self._icons.append(mark)
        elif mark and (mark != UNREAD_ICON or self._in_cell):
            self._parts.append(f" {mark} ")
            self.doubt = "mark" if mark == UNREAD_ICON else self.doubt

    def add_equation(self, equation: Equation) -> None:
        """A space parts it from a word or a figure, but not from a Korean particle after it."""
        follows_word = "".join(self._parts[-1:])[-1:] not in "([ "
        if equation.is_raised:
            self.add(equation.text, shift=RAISED)
        else:
            self.add(f" {equation.text}" if follows_word else equation.text)
        self._after_equation = True
        self.doubt = self.doubt if equation.is_sure else "mark"

    def _with_icons(self, text: str, *, is_item: bool, is_heading: bool) -> str:
        """Before a heading or a clause's number, only a cross or a box is more than ornament."""
        opening = clean(text[:200])
        icons = self._icons if opening or self._in_cell else []
        if is_heading or marker_of(opening):
            icons = [icon for icon in icons if icon not in (UNREAD_ICON, "✓")]
        elif not (is_item or self._in_cell):
            icons = [icon for icon in icons if icon != UNREAD_ICON]
        self.doubt = "mark" if UNREAD_ICON in icons else self.doubt
        return " ".join([*icons, text.lstrip()]) if icons else text

    def lines(self, label: str = "", level: int | None = None, depth: int = 0) -> list[Block]:
        """`label` is its automatic number, and `depth` its depth in a list.

        `level` is 1 for a top heading, and None for body text.
        """
        whole = self._with_icons("".join(self._parts), is_item=depth > 0, is_heading=bool(level))
        typed = (_line(text, number) for number, text in enumerate(whole.split("\n")))
        lines = [line for line in typed if line.text]
        if (label := clean(label)) and lines:
            lines[0].text, lines[0].tabbed = f"{label} {lines[0].text}", ()
        elif label and label[-1].isalpha():
            lines = [_line(label, 0)]
        if level and lines and not ends_sentence(heading := " ".join(x.text for x in lines)):
            size = BODY_SIZE + 1 + 1.5 * max(1, 8 - level)
            return [Line(heading, size=size, whole=True, heading=True, bottom=LINE_STEP)]
        for line in lines:
            line.size = self._sizes.most_common(1)[0][0] if self._sizes else BODY_SIZE
            line.bold = self._bold and bool(self._sizes)
            line.doubt = self.doubt
            if label or not marker_of(line.text):
                line.depth = depth
            else:  # its typed marker places it, and between like markers its indent does
                line.left = depth * LINE_STEP
        return list(_unwrapped(lines))

    def placed(
        self,
        nesting: Nesting,
        item: ListItem | None,
        indent: float,
        level: int | None = None,
        mark: str = "",
    ) -> list[Block]:
        """Its lines, at the depth that it has as this item, or else at this indent in points."""
        label = item.label if item else ""
        if not self.has_text:
            return self.lines(mark + label, level)
        depth = nesting.enter(item) if item and label else nesting.go_on(indent)
        lines = self.lines(mark + label, level, depth)
        typed = "".join(self._parts)
        for line in lines_in(lines):
            line.left = indent + width(typed[: len(typed) - len(typed.lstrip())]) * line.size / 2
        if any(line.heading for line in lines_in(lines)):
            nesting.close()
        return lines


@dataclass
class Stack:
    """Paragraphs one under another. Their heights pair the lines of neighbouring cells."""

    blocks: list[Block] = field(default_factory=list)
    height: int = 0  # in lines

    def add(self, blocks: list[Block], height: int = 0) -> None:
        """Takes a paragraph's lines and its height, or what is anchored in it and has none."""
        for line in (block for block in blocks if isinstance(block, Line)):
            line.top += self.height * LINE_STEP
            line.bottom += self.height * LINE_STEP
        self.blocks += blocks
        self.height += height

    def embolden(self) -> None:
        """Makes all its lines bold, as a table's style does."""
        for line in (block for block in self.blocks if isinstance(block, Line)):
            line.bold = True


def _line(typed: str, number: int) -> Line:
    line = Line(clean(typed), whole=True, top=number * LINE_STEP, bottom=(number + 1) * LINE_STEP)
    line.tabbed = between_tabs(typed)
    return line


def between_tabs(typed: str) -> tuple[str, ...]:
    return tuple(map(clean, typed.split("\t"))) if "\t" in typed.strip() else ()


def _unwrapped(lines: list[Line]) -> Iterator[Line]:
    """A typed break ends a paragraph, unless it only wraps a long sentence."""
    groups: list[list[Line]] = []
    for before, line in zip(["", *(line.text for line in lines)], lines, strict=False):
        if width(before) < _SHORTEST_WRAPPED_LINE or ends_sentence(before) or marker_of(line.text):
            groups.append([])
        groups[-1].append(line)
    for group in groups:
        group[0].tabbed = group[0].tabbed if len(group) == 1 else ()
        group[0].text, group[0].bottom = " ".join(line.text for line in group), group[-1].bottom
        yield group[0]


def lines_in(blocks: list[Block]) -> Iterator[Line]:
    for block in blocks:
        if isinstance(block, Line):
            yield block
        else:
            yield from block.lines()


# For formats without fixed pages: cuts a document into parts, each with its own notices.

_PART_LENGTH = 2500
_MOST_PICTURES = 5  # in a part, which has a page's time to be read in


@dataclass(frozen=True)
class Picture:
    """A picture in a document, not yet unpacked."""

    load: Callable[[], bytes | None]  # None: the file only links to it
    width: float = 0  # in points, as shown; 0 if that is not known
    height: float = 0


@dataclass
class _Stretch:
    """A paragraph or a table of the body, with what was met inside it."""

    blocks: list[Block] = field(default_factory=list)
    notices: list[Note] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)


class Flow:
    """Takes a document's body in order. Notices and pictures go with the next blocks added."""

    def __init__(self) -> None:
        self.running: list[str] = []
        self._stretches = [_Stretch()]

    def note(self, notice: Note) -> None:
        if notice not in self._stretches[-1].notices:
            self._stretches[-1].notices.append(notice)

    def picture(self, picture: Picture) -> None:
        if not is_icon(picture.width, picture.height):
            self._stretches[-1].pictures.append(picture)

    def add(self, blocks: list[Block]) -> None:
        last = self._stretches[-1]
        if blocks or last.pictures:
            last.blocks = blocks
            self._stretches.append(_Stretch())

    def add_running(self, blocks: list[Block]) -> None:
        """Takes a header or a footer."""
        self.running += [line.text for line in lines_in(blocks)]

    def pages(self, options: ReadOptions, *, paged: bool = False) -> Iterator[RawPage]:
        """Parts about a page long, which are never cited; or with `paged`, all as one page."""
        _scale_to_body_size([block for stretch in self._stretches for block in stretch.blocks])
        raw_page = RawPage(paged=paged, running=list(dict.fromkeys(self.running)))
        length, pictures = 0, 0
        for stretch in self._stretches:
            for notice in stretch.notices:
                raw_page.add_notice(notice)
            for item in (*stretch.blocks, *stretch.pictures):
                if not paged and (pictures >= _MOST_PICTURES or _is_full(raw_page, length)):
                    yield raw_page
                    raw_page, length, pictures = RawPage(paged=False), 0, 0
                    for notice in stretch.notices:
                        raw_page.add_notice(notice)
                if isinstance(item, Picture):
                    from rag.documents.read.pictures import PictureReader

                    if not pictures:
                        reader = PictureReader(raw_page, options)
                    raw_page.blocks += reader.stored(item)
                    pictures += 1
                else:
                    raw_page.blocks.append(item)
                    length += sum(len(line.text) for line in lines_in([item]))
        yield raw_page


def _is_full(raw_page: RawPage, length: int) -> bool:
    last = raw_page.blocks[-1] if length > _PART_LENGTH else None
    return length > 4 * _PART_LENGTH or (isinstance(last, Line) and ends_sentence(last.text))


def _scale_to_body_size(blocks: list[Block]) -> None:
    """Styled headings are sized against BODY_SIZE, so the author's sizes must be too."""
    sizes: Counter[float] = Counter()
    for block in blocks:
        if isinstance(block, Line) and not block.heading:
            sizes[block.size] += len(block.text)
    body = max(1.0, sizes.most_common(1)[0][0]) if sizes else BODY_SIZE
    for line in lines_in(blocks):
        if not line.heading:
            line.size *= BODY_SIZE / body
