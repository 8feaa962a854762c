"""Reads a workbook or a CSV file into sheets, within limits."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from rag.documents.read.grids import check_spans
from rag.documents.read.spreadsheets.cells import Sheet, SheetCell, SheetRow
from rag.documents.read.spreadsheets.delimited import MOST_LINES, clean_cell, delimited_rows
from rag.documents.read.spreadsheets.number_formats import as_shown
from rag.documents.read.symbols import as_drawn
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.bounded import MAX_TEXT_BYTES, bounded_bytes, bounded_text
from rag.text.marks import shifted

_LARGEST_WORKBOOK = 100 << 20  # bytes, unpacked
_MOST_IN_RANGES = 2_000_000  # one whole column fits
_RANGE = re.compile(
    rb"""[<:](?:mergeCell|hyperlink)\s[^<>]{0,500}?\bref=["']([$\w]{1,12}:[$\w]{1,12})"""
)
_LAST_COLUMN = 16384
_FORMULA_WITHOUT_VALUE = re.compile(
    rb"<(?:/(?:\w{1,9}:)?f|(?:\w{1,9}:)?f [^<>]*/)>\s*"
    rb"<(?:/(?:\w{1,9}:)?c|(?:\w{1,9}:)?v(?: ?/|></(?:\w{1,9}:)?v))>"
)


def read_sheets(path: Path) -> list[Sheet]:
    """The sheets of a workbook, or the one sheet of any other file."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".xlsb"):
        raise DocumentError(Note("sheets.format_not_read"))
    is_workbook = suffix in (".xlsx", ".xlsm") or zipfile.is_zipfile(path)
    return read_workbook(path) if is_workbook else [read_delimited(path)]


def read_delimited(
    path: Path, *, most_rows: int = MOST_LINES, most_bytes: int = MAX_TEXT_BYTES
) -> Sheet:
    """A CSV or TSV file, in which `most_rows` rows may hold anything."""

    @lru_cache(4096)  # a column of data repeats its values, which can then share one cell
    def cell_of(written: str) -> SheetCell:
        text = clean_cell(written)
        return SheetCell(written if text == written else text, written)

    separator, records = delimited_rows(bounded_text(path, most_bytes), most_rows)
    rows, height, width = [], 0, 0
    for height, record in enumerate(records, 1):
        width = max(width, len(record))
        if cells := {column: cell_of(written) for column, written in enumerate(record) if written}:
            rows.append(SheetRow(height, cells, len(record)))
    return Sheet("", rows, height, width, separator=separator)


def read_workbook(path: Path) -> list[Sheet]:
    """The visible sheets of an XLSX file, and the names of hidden ones that hold anything."""
    book = open_workbook(path, saved_values=True)
    formulas = open_workbook(path, saved_values=False) if _may_lack_values(path) else None
    return [
        _sheet(sheet, formulas and formulas[sheet.title])
        if sheet.sheet_state == "visible"
        else Sheet(sheet.title, is_hidden=True)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible" or _stored_cells(sheet)
    ]


def open_workbook(path: Path, *, saved_values: bool) -> Any:
    """An openpyxl workbook, with each formula's saved value or else the formula itself."""
    from openpyxl import load_workbook

    try:
        data = io.BytesIO(bounded_bytes(path, _LARGEST_WORKBOOK))
        with zipfile.ZipFile(data) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
            if unpacked > _LARGEST_WORKBOOK:
                raise DocumentError(Note("sheets.workbook_too_large"))
            if _cells_in_ranges(archive) > _MOST_IN_RANGES:
                raise DocumentError(Note("sheets.ranges_too_large", most=_MOST_IN_RANGES))
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            return load_workbook(data, data_only=saved_values, rich_text=True)
    except (DocumentError, OSError, MemoryError):
        raise
    except Exception:  # openpyxl lets its zip and XML libraries' errors through
        raise DocumentError(Note("sheets.not_a_workbook")) from None


def _cells_in_ranges(archive: zipfile.ZipFile) -> int:
    """openpyxl makes an object for each, so a few bytes could ask for billions."""
    from openpyxl.utils import range_boundaries

    cells = 0
    for part in _parts_of(archive):
        for area in _RANGE.findall(part):
            left, top, right, bottom = range_boundaries(area.decode())
            columns, rows = (right or 2**14) - (left or 1), (bottom or 2**20) - (top or 1)
            cells += (abs(columns) + 1) * (abs(rows) + 1)
    return cells


def _parts_of(archive: zipfile.ZipFile) -> Iterator[bytes]:
    """No more of each is unpacked than the size that it states, which has been checked."""
    for entry in archive.infolist():
        with archive.open(entry) as part:
            yield part.read(entry.file_size)


def _may_lack_values(path: Path) -> bool:
    """Only a second opening tells such a formula from an empty cell, and it doubles the time."""
    with zipfile.ZipFile(path) as archive:
        return any(map(_FORMULA_WITHOUT_VALUE.search, _parts_of(archive)))


def _stored_cells(sheet: Any) -> dict[tuple[int, int], Any]:
    """Those that the file holds. openpyxl's public ways make one for every empty place too."""
    return dict(sheet._cells)  # noqa: SLF001


def _sheet(sheet: Any, formulas: Any) -> Sheet:
    hidden_columns = frozenset(
        column
        for group in sheet.column_dimensions.values()
        if group.hidden
        for column in range(group.min - 1, min(group.max, _LAST_COLUMN))
    )
    # Rows that a filter hides are as much the rule as those that it happens to show.
    is_filtered = sheet.auto_filter.filterColumn or any(
        table.autoFilter and table.autoFilter.filterColumn for table in sheet.tables.values()
    )
    hidden_rows = {n for n, row in sheet.row_dimensions.items() if row.hidden and not is_filtered}
    written, width = _stored_cells(formulas) if formulas else {}, sheet.max_column
    rows: dict[int, SheetRow] = {}
    for (number, column), stored in sorted(_stored_cells(sheet).items()):
        formula = written.get((number, column))
        lacks_value = formula is not None and formula.data_type == "f" and stored.data_type == "n"
        if stored.value is None and not lacks_value:
            continue
        if number not in rows:
            rows[number] = SheetRow(number, {}, width, True, is_hidden=number in hidden_rows)
        row, cell = rows[number], _cell(stored, sheet)
        if row.is_hidden or column - 1 in hidden_columns:
            cell = cell._replace(text="", is_hidden=True, is_struck=False)
        elif cell.text:
            row.is_marked &= bool(stored.font.b or stored.fill.fill_type)
        row.cells[column - 1] = cell
    _spread_merged(sheet, rows, hidden_columns)
    return Sheet(sheet.title, list(rows.values()), sheet.max_row, width, False, hidden_columns)


def _cell(stored: Any, sheet: Any) -> SheetCell:
    """A cell as it would show if its row and its column did."""
    if stored.value is None:
        return SheetCell("", "", is_unsaved=True)
    is_rich = isinstance(stored.value, list)  # of plain strings, and runs with their own font
    written = str(stored.value) if is_rich else as_shown(stored.value, stored.number_format)
    if _is_unseen(stored, sheet):
        return SheetCell("", written or str(stored.value), is_hidden=True)
    text, is_struck = "", False
    for run in stored.value if is_rich else [written]:
        font = getattr(run, "font", stored.font)
        piece = as_drawn(str(run), getattr(font, "rFont", None) or stored.font.name or "")
        if font.strike:
            is_struck = True
        elif is_rich and font.vertAlign in ("superscript", "subscript"):
            text += shifted(piece, text, lowered=font.vertAlign == "subscript")
        else:
            text += piece
    value = None if is_rich or isinstance(stored.value, str) else stored.value
    return SheetCell(text.strip(), written, value, stored.number_format, is_struck=is_struck)


def _is_unseen(cell: Any, sheet: Any) -> bool:
    colour = cell.font.color
    is_white = colour is not None and (colour.value == 0 or str(colour.value).endswith("FFFFFF"))
    may_be_shaded = cell.fill.fill_type or sheet.tables or len(sheet.conditional_formatting)
    is_blanked = is_white and colour.type != "indexed" and not colour.tint and not may_be_shaded
    return bool(cell.number_format == ";;;" or is_blanked)


def _spread_merged(sheet: Any, rows: dict[int, SheetRow], hidden_columns: frozenset[int]) -> None:
    """A merged cell shows wherever it is not hidden, also if its first row or column is."""
    spanned, changed = 0, {}
    for area in sheet.merged_cells.ranges:
        first = rows.get(area.min_row)
        if first is None or area.min_col - 1 not in first.cells:
            continue
        cell = _cell(sheet.cell(area.min_row, area.min_col), sheet)
        if not cell.text:
            continue
        spanned += area.size["rows"] * area.size["columns"]
        check_spans(area.size["columns"], spanned)
        columns = [c for c in range(area.min_col - 1, area.max_col) if c not in hidden_columns]
        for row in filter(None, map(rows.get, range(area.min_row, area.max_row + 1))):
            if row.is_hidden:
                continue
            changed[row.number] = row
            for column in columns:
                row.cells[column] = cell._replace(
                    is_merged_down=area.max_row > area.min_row,
                    is_repeated=column != columns[0],
                    is_inherited=row is not first,
                )
    for row in changed.values():
        row.cells = dict(sorted(row.cells.items()))
