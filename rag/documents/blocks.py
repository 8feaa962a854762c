"""What every reader takes and returns: options and limits in, raw pages of lines and tables out."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Literal

from rag.messages import Note
from rag.text.strings import width

# How a file is read, and the limits past which it is refused.

MAX_FILE_BYTES = 500 * 2**20
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_PAGES = 20_000
MAX_NESTING = 32  # tables in tables
MAX_MEMORY_BYTES = 2 * 2**30
SECONDS_A_PAGE = 120
SECONDS_A_FILE = 3600


@dataclass(frozen=True)
class ReadOptions:
    """What reading a file may need beyond the file."""

    passwords: tuple[str, ...] = field(default=(), repr=False)
    ocr_cache: str | None = None  # a folder; None: recognise every page afresh


def ocr_cache_in(workspace: Path) -> str:
    """Where an index keeps the pages that OCR has read."""
    return str(workspace.resolve() / "ocr")


# What every reader returns: raw pages of lines and tables, in reading order.

# Stands for a hyphen at the end of a line, until we know whether the word keeps it.
LINE_END_HYPHEN = "\u00ad"
BODY_SIZE = 10.0  # the font size of formats that have none
LINE_STEP = 2 * BODY_SIZE  # and their distance from one line to the next

# What a reader may have got wrong.
ReadingDoubt = Literal[
    "shape",  # which headers and labels a table's value belongs to
    "pairing",  # which lines of neighbouring cells go together
    "cut",  # how a sentence goes on that a page break has cut
    "format",  # how a cell's format shows its value
    "mark",  # what a mark or an equation says
    "ocr",  # a figure that OCR guessed at
]


@dataclass(slots=True, kw_only=True)
class Box:
    """A place on the upright page, in points from its top left corner."""

    left: float = 0
    top: float = 0
    right: float = 0
    bottom: float = 0
    order: int = 0  # where the file itself stores this, relative to its neighbours


@dataclass(slots=True)
class Line(Box):
    """A line of text as a reader found it, or a whole paragraph where the format has those."""

    text: str
    size: float = BODY_SIZE
    bold: bool = False
    whole: bool = False  # known to be a complete paragraph
    heading: bool = False  # known to be a heading
    ends_in_space: bool = False
    ocr: bool = False  # recognised from a picture on a page of text
    aside: bool = False  # a footnote or a side column: it waits until the open paragraph ends
    column: str = ""  # the header of the side column that it stands in
    depth: int = 0  # in a list, where the file says so: 1 for an item, 2 for that item's own items
    tabbed: tuple[str, ...] = ()  # its texts between typed tabs, if it has any
    doubt: ReadingDoubt | None = None

    def room_for_word_of(self, following: "Line") -> float:
        """About how many points the next line's first word would take up on this one."""
        return width(following.text.split(" ", 1)[0]) * 0.55 * self.size


@dataclass(slots=True)
class Cell(Box):
    """`left` and `right` are column numbers where a format has no geometry."""

    lines: list[Line]
    row: int
    rows: int = 1
    shade: int | None = None  # its background colour; a header cell of any format has one
    tables: list["Table"] = field(default_factory=list)  # those that stand in it
    text: str = ""  # its lines, joined, once the table is about to be read


@dataclass(frozen=True, slots=True)
class Entry:
    """One cell as a row sees it."""

    cell: Cell
    header: str = ""
    own: bool = True  # False: a label from above or from an outer table
    beside: str = ""  # if it is merged down beside several rows, their labels
    repeats: str = ""  # what it stands for, if it says "ditto"

    @property
    def text(self) -> str:
        return self.cell.text


@dataclass(slots=True)
class Row:
    """One row of a table that has been read, each value with the header above it."""

    number: int
    entries: list[Entry]
    is_header: bool = False
    is_outside: bool = False  # one cell above or under the table, such as a title or a list's item
    doubt: ReadingDoubt | None = None


@dataclass(slots=True)
class Table(Box):
    """A grid of cells on a page."""

    cells: list[Cell]
    _: KW_ONLY
    # A sheet is read whole and then cut into pages, so each of its rows is a table, already read.
    sheet_row: Row | None = None
    titles: list[str] = field(default_factory=list)  # above it, in the cell that it stands in
    is_unruled: bool = False  # its columns were found by the white space between them
    ocr: bool = False
    doubt: ReadingDoubt | None = None  # of every row

    def lines(self) -> Iterator[Line]:
        """Those of its cells, and of the tables in them."""
        for cell in self.cells:
            yield from cell.lines
            for inner in cell.tables:
                yield from inner.lines()


Block = Line | Table


@dataclass(slots=True)
class RawPage:
    """A page as a reader gives it, before its lines are joined into sentences."""

    blocks: list[Block] = field(default_factory=list)
    paged: bool = True  # False: the format has no fixed pages, and this is just a stretch of it
    height: float = 0
    printed: str | None = None
    ocr: bool = False
    notices: list[Note] = field(default_factory=list)  # why some or all of its text is missing
    running: list[str] = field(default_factory=list)  # headers, footers and watermarks
    sheet: str | None = None  # the name of a spreadsheet's sheet that begins here

    def add_notice(self, notice: Note) -> None:
        """Adds to what is said of this page, once."""
        if notice not in self.notices:
            self.notices.append(notice)
