"""Sheets, rows and cells as the spreadsheet reader gives them, and what they do not show."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rag.documents.blocks import Cell, Line
from rag.documents.tables.grid import COLUMN_WIDTH
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.strings import clean

_MOST_CELLS = 5_000_000
_MOST_NAMED = 8  # places in one notice


class SheetCell(NamedTuple):
    """A cell that holds anything. A merged cell stands in each place that it covers."""

    text: str  # as the sheet shows it, without what is hidden or struck out
    written: str  # with those too, and in a CSV file exactly as it was saved
    value: object = None  # a workbook's number or date, before its format rounds it
    number_format: str = ""
    is_hidden: bool = False  # with its row or column, by white text, or by its format
    is_struck: bool = False  # wholly or in part
    is_unsaved: bool = False  # a formula with no saved value
    is_doubtful: bool = False  # a spreadsheet program may show it otherwise
    is_bold: bool = False
    shade: int | None = None  # equal for equal fills
    indent: int = 0
    is_merged_down: bool = False  # it covers several rows
    is_repeated: bool = False  # merged, and it began further left
    is_inherited: bool = False  # merged, and it began further up


@dataclass
class SheetRow:
    """A row that holds anything."""

    number: int  # as a spreadsheet program shows it
    cells: dict[int, SheetCell]  # by column, from 0 and in order
    width: int  # in a CSV file how many cells it was saved with, empty ones too; else the sheet's
    is_hidden: bool = False

    @cached_property
    def texts(self) -> dict[int, str]:
        """What it shows, by column."""
        return {column: cell.text for column, cell in self.cells.items() if cell.text}

    @property
    def own(self) -> list[str]:
        """What it shows, with a cell that is merged across columns only once."""
        return [cell.text for cell in self.cells.values() if cell.text and not cell.is_repeated]

    @property
    def repeated(self) -> set[int]:
        """The columns whose cell began further left."""
        return {column for column, cell in self.cells.items() if cell.is_repeated}

    @property
    def is_struck(self) -> bool:
        """Whether all of it is struck out, apart from labels that it shares with other rows."""
        own = [cell for cell in self.cells.values() if not cell.is_merged_down]
        return any(cell.is_struck for cell in own) and not any(cell.text for cell in own)


@dataclass(frozen=True)
class Sheet:
    """A sheet of a workbook, or a CSV file, which has no name."""

    name: str
    rows: Sequence[SheetRow] = ()
    height: int = 0
    width: int = 0
    is_hidden: bool = False  # its rows are then not read
    hidden_columns: frozenset[int] = frozenset()
    separator: str = ""  # of a CSV file

    @cached_property
    def shown_rows(self) -> list[SheetRow]:
        """The rows that show any text."""
        return [row for row in self.rows if any(cell.text for cell in row.cells.values())]

    def as_written(self) -> list[list[str]]:
        """All that it holds as a full grid of text, for a copy that must lose nothing."""
        grid = [[""] * self.width for _ in range(self.height)]
        for row in self.rows:
            for column, cell in row.cells.items():
                if not (cell.is_repeated or cell.is_inherited):
                    grid[row.number - 1][column] = cell.written
        return grid

    def omissions(self, columns: Container[int] | None = None) -> Iterator[Note]:
        """Names what it holds but does not show, in these columns or else in all."""
        if self.is_hidden:
            yield Note("sheets.hidden_sheet", sheet=self.name)
        places: dict[str, dict[str, None]] = {}
        for row in self.rows:
            lost = {
                column: cell
                for column, cell in row.cells.items()
                if (cell.is_hidden or cell.is_struck or cell.is_unsaved)
                and (columns is None or column in columns)
            }
            is_struck = bool(lost) and row.is_struck
            for column, cell in lost.items():
                letter = column_letter(column)
                if row.is_hidden:
                    code, place = "sheets.hidden_rows", str(row.number)
                elif column in self.hidden_columns:
                    code, place = "sheets.hidden_columns", letter
                elif is_struck:
                    code, place = "sheets.struck_rows", str(row.number)
                elif cell.is_unsaved:
                    code, place = "sheets.unsaved_cells", f"{letter}{row.number}"
                else:
                    code = "sheets.hidden_cells" if cell.is_hidden else "sheets.struck_cells"
                    place = f"{letter}{row.number}"
                places.setdefault(code, {})[place] = None
        for code, named in places.items():
            yield Note(code, places=first_few(list(named)))


def table_cells(rows: Sequence[SheetRow]) -> list[Cell]:
    """What these rows show as a table's cells, in which a merged cell is one."""
    cells: list[Cell] = []
    above: dict[int, Cell] = {}  # by column
    for row in rows:
        last = None
        for column, stored in row.cells.items():
            if not stored.text:
                continue
            right = (column + 1) * COLUMN_WIDTH
            lines = _lines_of(stored)
            text = " ".join(line.text for line in lines)
            if stored.is_repeated and last:
                last.right = right
            elif stored.is_inherited and column in above and above[column].text == text:
                last = above[column]
                last.rows = row.number - last.row + 1
            else:
                last = above[column] = Cell(lines, row.number, shade=stored.shade, text=text)
                last.left, last.right, last.order = right - COLUMN_WIDTH, right, column
                cells.append(last)
    return cells


def _lines_of(cell: SheetCell) -> list[Line]:
    return [
        Line(
            text,
            bold=cell.is_bold,
            whole=True,
            left=cell.indent,
            doubt="format" if cell.is_doubtful else None,
        )
        for text in map(clean, cell.text.split("\n"))
        if text
    ]


def first_few(places: list[str]) -> list[str] | Note:
    """A list short enough for one line, which says how many more there are."""
    if len(places) <= _MOST_NAMED:
        return places
    return Note("sheets.and_more", first=places[:_MOST_NAMED], count=len(places) - _MOST_NAMED)


def column_letter(column: int) -> str:
    """A workbook's name for a column that is counted from 0."""
    from openpyxl.utils import get_column_letter

    return get_column_letter(column + 1)


def check_extent(sheets: Sequence[Sheet]) -> None:
    """Refuses a workbook whose sheets are too large to go through place by place."""
    sizes = {sheet.name: sheet.height * sheet.width for sheet in sheets if not sheet.separator}
    if sum(sizes.values()) > _MOST_CELLS:
        largest = max(sizes, key=sizes.__getitem__)
        raise DocumentError(Note("sheets.too_many_cells", sheet=largest, most=_MOST_CELLS))
