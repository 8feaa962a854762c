"""A folder of CSV and Excel files as typed tables, without their totals and remarks."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from rag.documents.read.spreadsheets.cells import (
    Sheet,
    SheetCell,
    SheetRow,
    check_extent,
    column_letter,
)
from rag.documents.read.spreadsheets.delimited import clean_cell
from rag.documents.read.spreadsheets.headers import Header, first_header
from rag.documents.read.spreadsheets.reader import read_sheets
from rag.errors import DocumentError, RagError, UsageError, system_cause
from rag.messages import Note
from rag.sources.columns import (
    Column,
    caption_in,
    covered_by,
    is_blank,
    is_figure,
    may_be_scaled,
    read_column,
    scale_in_name,
    written,
)
from rag.text.bounded import bounded_text
from rag.text.strings import nfc, squash

log = logging.getLogger(__name__)

_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
_NOTES = "notes.md"
_TOTAL = re.compile(r"합계|총계|소계|총합계?|계|(?:grand|sub)?totals?:?|sum", re.IGNORECASE)
_SUBTOTAL = re.compile(
    r".{1,40}(?:[ (]계|합계|소계|총계| (?:sub)?totals?)\)?:?|totals?(?: for|:| -) .{1,40}",
    re.IGNORECASE,
)
_EMPTY = SheetCell("", "")


@dataclass(frozen=True)
class DataTable:
    """A CSV file, or a sheet of a workbook, as typed columns."""

    name: str
    file: str
    columns: Sequence[Column]
    rows: Sequence[int]  # each row's number in the file

    def column(self, name: str) -> Column:
        """The column of this name. UsageError, listing the others, if there is none."""
        for column in self.columns:
            if _identifier(column.name) == _identifier(name):
                return column
        names = [column.name for column in self.columns]
        raise UsageError(Note("sources.no_column", file=self.file, name=name, names=names))

    def cells(self, index: int) -> list[tuple[str, str]]:
        """One row, as each column's name and its value in writing."""
        return [(c.name, written(c.values[index], c.unit)) for c in self.columns]


def read_tables(folder: Path) -> dict[str, DataTable]:
    """The tables of a folder's CSV and Excel files, by name."""
    tables: dict[str, DataTable] = {}
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(
            Note("sources.not_a_folder", folder=folder, cause=system_cause(error))
        ) from None
    for path in paths:
        if _is_table(path):
            for table in tables_in(path):
                if (other := tables.setdefault(table.name, table)) is not table:
                    raise RagError(
                        Note("sources.same_table_name", one=other.file, other=table.file)
                    )
    if not tables:
        raise UsageError(Note("sources.no_tables", folder=folder))
    return tables


def is_read(path: Path) -> bool:
    """Whether a file in the tables' folder is taken in."""
    return _is_table(path) or path.name == _NOTES


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith((".", "~$"))


def read_notes(folder: Path) -> str:
    """What the folder's notes.md tells a model about the tables, if there is one."""
    try:
        return nfc(bounded_text(folder / _NOTES)).strip()
    except FileNotFoundError:
        return ""
    except (DocumentError, OSError) as error:
        raise _refusal(folder / _NOTES, error) from None


def tables_in(path: Path) -> list[DataTable]:
    """A table for each sheet that shows anything. What is left out is named in warnings."""
    try:
        sheets = read_sheets(path)
        check_extent(sheets)
        for sheet in sheets:
            _check_formulas(sheet)
        count, tables = sum(bool(sheet.shown_rows) for sheet in sheets), []
        for sheet in sheets:
            is_named = count > 1 and not sheet.is_hidden
            file = f"{path.name} [{sheet.name}]" if is_named else path.name
            for omission in sheet.omissions():
                _warn(file, omission)
            if sheet.shown_rows:
                name = f"{path.stem} {sheet.name}" if is_named else path.stem
                tables.append(_table(name, file, sheet))
        if not tables:
            raise DocumentError(Note("sources.empty_table"))
    except (DocumentError, OSError) as error:
        raise _refusal(path, error) from None
    return tables


def _refusal(path: Path, error: DocumentError | OSError) -> RagError:
    cause = system_cause(error) if isinstance(error, OSError) else error
    return RagError(Note("common.about", subject=path, what=cause))


def _warn(file: str, what: Note) -> None:
    log.warning(Note("common.about", subject=file, what=what))


def _check_formulas(sheet: Sheet) -> None:
    """A value that is missing would make every sum wrong."""
    for row in sheet.rows:
        for column, cell in row.cells.items():
            if cell.is_unsaved and not cell.is_hidden:
                place = f"{column_letter(column)}{row.number}"
                raise DocumentError(Note("sources.unsaved_formula", sheet=sheet.name, cell=place))


def _identifier(name: str) -> str:
    return re.sub(r"\W+", "_", nfc(name)).strip("_").lower()


def _table(name: str, file: str, sheet: Sheet) -> DataTable:
    rows = sheet.shown_rows
    header = _checked_header(rows)
    for row in rows[: header.start]:
        if len(row.own) > 1:  # a lone title is plainly no data
            _warn(file, Note("sources.above_header", row=row.number, cell=row.own[0]))
    width = max(row.width for row in header.rows)
    places = [place for place in range(width) if place not in sheet.hidden_columns]
    end = len(rows)
    while end > header.end and len(header.names) > 2 and _is_remark(rows[end - 1]):
        end -= 1
    body = list(_body(file, rows, header, end, places))
    numbers = [row.number for row in body]
    titles = _titles(header)
    cells: dict[str, list[SheetCell]] = {}
    for place in places:
        # A number that is merged across columns counts once.
        own = [_EMPTY if (c := row.cells.get(place, _EMPTY)).is_repeated else c for row in body]
        title = titles.get(place) or f"column_{place + 1}"
        if title.lower() in map(str.lower, cells):
            row_number = header.rows[0].number
            raise DocumentError(Note("sources.same_column_name", row=row_number, name=title))
        if titles.get(place) or any(cell.text for cell in own):
            cells[title] = own
    around = [text for row in (*rows[: header.start], *rows[end:]) for text in row.own]
    columns = _columns(file, cells, numbers, around)
    for column in columns:
        if column.doubt:
            _warn(file, Note("sources.read_as_text", column=column.name, doubt=column.doubt))
    return DataTable(_identifier(name) or "data", nfc(file), columns, numbers)


def _checked_header(rows: Sequence[SheetRow]) -> Header:
    header = first_header(rows)
    first = header.rows[0]
    figures = [t for t in first.own if is_figure(t) and not re.fullmatch(r"(19|20)\d\d", t)]
    has_blank_corner = min(first.texts) == 1 and 0 in rows[min(header.end, len(rows) - 1)].texts
    if figures and not (has_blank_corner or first.own[0] == "구분"):
        raise DocumentError(Note("sources.no_header", row=first.number, cell=figures[0]))
    return header


def _titles(header: Header) -> dict[int, str]:
    """A heading that is merged across columns, with none under it, names only the first."""
    names, merged = header.names, header.rows[-1].repeated
    return {
        place: clean_cell(name)
        for place, name in names.items()
        if place not in merged or name != names.get(place - 1)
    }


def _columns(
    file: str, cells: dict[str, list[SheetCell]], rows: Sequence[int], around: Sequence[str]
) -> list[Column]:
    """Reads each column under the scale of its header, or else of a caption `around` the table."""
    columns, bare = {}, []
    for title, own in cells.items():
        name, scale = scale_in_name(title)
        column = read_column(title, own, rows, scale)
        if column.kind == "number" and name not in cells:
            column = replace(column, name=name)
        if column.kind == "number" and not (scale or column.unit) and may_be_scaled(title):
            bare.append(title)
        columns[title] = column
    if caption := caption_in(around):
        covered = covered_by(caption, bare)
        for title in covered:
            columns[title] = read_column(title, cells[title], rows, caption.scale)
        if others := [title for title in bare if title not in covered]:
            _warn(file, Note("sources.scale_not_applied", caption=caption.text, columns=others))
    return list(columns.values())


def _body(
    file: str, rows: Sequence[SheetRow], header: Header, end: int, places: Sequence[int]
) -> Iterator[SheetRow]:
    """The rows of data. From `end` on there are only remarks."""
    width, last_named = max(row.width for row in header.rows), max(header.names)
    headings = [row.own for row in header.rows]
    for index in range(header.end, len(rows)):
        row = rows[index]
        if row.own in headings or row.is_struck:  # a header is repeated on each printed page
            continue
        cells = (row.cells.get(place, _EMPTY) for place in range(row.width))
        texts = ["" if cell.is_repeated else cell.text for cell in cells]
        if index >= end or _is_total([texts[p] for p in places if p < row.width] + texts[width:]):
            _warn(file, Note("sources.total_left_out", row=row.number, cell=row.own[0]))
        elif any(texts[width:]) or row.width <= last_named:
            note = Note("sources.ragged_row", row=row.number, cells=row.width, width=width)
            raise DocumentError(note)
        else:
            yield row


def _is_total(cells: list[str]) -> bool:
    """Whether a row is "합계", "의류 소계" or "의류, 소계", with only figures after that."""
    filled = [cell for cell in cells if not is_blank(cell)]
    *_, label = ["", *takewhile(lambda cell: not is_figure(cell), filled)]
    words = sum(not is_figure(cell) for cell in filled)
    if label == "" or filled.index(label) + 1 != words or words > 2:
        return False
    # A product may be called "Colgate Total", but then its row has no cell left blank.
    is_sparse = len(filled) < len(cells) or len(cells) == 2 or not label.isascii()
    return bool(
        _TOTAL.fullmatch(squash(label)) or (is_sparse and words == 1 and _SUBTOTAL.fullmatch(label))
    )


def _is_remark(row: SheetRow) -> bool:
    first, *others = row.own
    return not others and (" " in first or first[0] in "※*#`(")
