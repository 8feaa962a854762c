"""A generated document: how it is laid out, and what it is known to state."""

from dataclasses import dataclass, field, replace
from datetime import date, time, timedelta
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

Rules = Literal["ruled", "ruled across", "unruled"]
Stored = float | date | time | timedelta

PAGE_WIDTH_MM = 175
_LETTER_MM, _BOLD_LETTER_MM = 1.8, 2.1


@dataclass(frozen=True)
class Cell:
    text: str = ""  # as it is shown, with "\n" between its lines
    row: int = 0
    column: int = 0
    rows: int = 1
    columns: int = 1
    bold: bool = False
    shaded: bool = False
    align: Literal["left", "center", "right"] = "left"
    rules: Rules = "ruled"
    number: tuple[Stored, str] | None = None  # a spreadsheet's value and its format
    inner: "Grid | None" = None

    @property
    def sides(self) -> tuple[str, ...]:
        """Those that have a line."""
        count = {"ruled": 4, "ruled across": 2, "unruled": 0}[self.rules]
        return ("top", "bottom", "left", "right")[:count]


@dataclass(frozen=True)
class Grid:
    cells: list[Cell]  # merged cells are listed once
    flagged: int = 0  # how many rows are marked up as the header, where a format can do so
    centred: bool = False  # vertically

    @property
    def height(self) -> int:
        return max(cell.row + cell.rows for cell in self.cells)

    @property
    def width(self) -> int:
        return max(cell.column + cell.columns for cell in self.cells)

    def row(self, number: int) -> list[Cell]:
        """The cells that start in it, from the left."""
        return sorted((c for c in self.cells if c.row == number), key=lambda c: c.column)

    def widths_mm(self, wrap_at: int = 24) -> list[float]:
        """Long texts wrap, and sooner if the table would not fit the page."""
        widths = [6.0] * self.width
        for cell in self.cells:
            if cell.inner:
                widths[cell.column] = max(widths[cell.column], sum(cell.inner.widths_mm()) + 5)
            elif cell.text and cell.columns == 1:
                letters = min(max(map(letters_wide, cell.text.split("\n"))), wrap_at)
                width = letters * (_BOLD_LETTER_MM if cell.bold else _LETTER_MM) + 7
                widths[cell.column] = max(widths[cell.column], width)
        if sum(widths) > PAGE_WIDTH_MM and wrap_at > 12:
            return self.widths_mm(wrap_at - 2)
        return [width * min(1, PAGE_WIDTH_MM / sum(widths)) for width in widths]

    def beside(self, other: "Grid") -> "Grid":
        """One grid of both, with an empty column between them."""
        moved = [replace(cell, column=cell.column + self.width + 1) for cell in other.cells]
        spacer = [Cell("", row, self.width, rules="unruled") for row in range(self.height)]
        return replace(self, cells=[*self.cells, *spacer, *moved])

    def above(self, other: "Grid") -> "Grid":
        moved = [replace(cell, row=cell.row + self.height) for cell in other.cells]
        return replace(self, cells=[*self.cells, *moved])


def letters_wide(text: str) -> int:
    return sum(2 if east_asian_width(letter) == "W" else 1 for letter in text)


class Value(NamedTuple):
    headers: tuple[str, ...]  # from the top level down
    text: str  # empty for a blank cell
    identifies: bool = True  # marks and serial numbers recur, so they identify no row


class Row(NamedTuple):
    labels: tuple[str, ...]
    values: list[Value]


class Aside(NamedTuple):
    """A form field's value or a note, which stands in a table but in none of its columns."""

    text: str
    label: str = ""


@dataclass
class Table:
    grid: Grid
    flat: Grid  # for formats that cannot put a table in a cell
    features: list[str]
    label_headers: list[str]
    rows: list[Row]
    asides: list[Aside] = field(default_factory=list)


@dataclass
class Tables:
    """One table, or two that are adjacent."""

    tables: list[Table]
    arrangement: Literal["apart", "side by side", "in one grid"] = "apart"

    def grids(self, *, can_nest: bool = True) -> list[Grid]:
        grids = [table.grid if can_nest else table.flat for table in self.tables]
        if self.arrangement == "apart":
            return grids
        first, second = grids
        return [first.beside(second) if self.arrangement == "side by side" else first.above(second)]


class Item(NamedTuple):
    text: str
    parents: tuple[str, ...]
    position: int  # among its siblings, from 1

    @property
    def depth(self) -> int:
        return len(self.parents)


@dataclass
class Items:
    """A nested list."""

    items: list[Item]
    markers: list[str]  # the first marker of each level, such as "1.", "(a)" or "•"

    def marker(self, item: Item) -> str:
        first = self.markers[item.depth]
        counter = counter_of(first)
        return first.replace(counter, _COUNTERS[counter][item.position - 1]) if counter else first


_COUNTERS = {
    "1": "123456",
    "a": "abcdef",
    "가": "가나다라마바",
    "i": ("i", "ii", "iii", "iv", "v", "vi"),
}


def counter_of(marker: str) -> str:
    """The "a" of "(a)". A bullet has none."""
    return next((letter for letter in marker if letter in _COUNTERS), "")


class Article(NamedTuple):
    heading: str
    opening: str  # a list's lead-in, or a sentence before the tables
    body: Tables | Items | None


@dataclass
class Document:
    seed: int
    language: str
    title: str
    articles: list[Article]

    @property
    def tables(self) -> list[Table]:
        bodies = [article.body for article in self.articles]
        return [table for body in bodies if isinstance(body, Tables) for table in body.tables]
