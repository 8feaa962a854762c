"""Writes rows for a spreadsheet program, so that text stays text and nothing runs as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rag.text.strings import width

_FORMULA = re.compile(r"\s*+(?:[=@]|[+-](?![\d.,]*+\s*+$))|[\t\r]")
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LONGEST_CELL = 32_000  # Excel's limit is a little over this
_NARROWEST, _WIDEST = 12, 60  # of a column, in characters


def csv_bytes(rows: Iterable[Sequence[str]], separator: str = ",") -> bytes:
    """A CSV file, with the mark without which Excel garbles Korean."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    for row in rows:
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig", "replace")


def xlsx_bytes(sheets: Mapping[str, Sequence[Sequence[str]]]) -> bytes:
    """A new workbook with these rows, by the name of their sheet."""
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.worksheets[0])
    for name, rows in sheets.items():
        write_cells(book.create_sheet(name or "Sheet1"), dict(enumerate(rows, 1)), first_column=1)
    return workbook_bytes(book)


def write_cells(sheet: Any, rows: Mapping[int, Sequence[str]], first_column: int) -> None:
    """Puts texts in the numbered rows of an openpyxl sheet, in columns wide enough to read."""
    from openpyxl.cell import MergedCell
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    wrapped, widths = Alignment(wrap_text=True, vertical="top"), dict[int, int]()
    for row, texts in rows.items():
        for column, text in enumerate(texts, first_column):
            cell = sheet.cell(row, column)
            if isinstance(cell, MergedCell):
                sheet.unmerge_cells(
                    next(str(r) for r in sheet.merged_cells if cell.coordinate in r)
                )
                cell = sheet.cell(row, column)
            cell.value = _UNWRITABLE.sub(" ", text)[:_LONGEST_CELL] or None
            if text:
                cell.data_type, cell.alignment = "s", wrapped
            widths[column] = max(widths.get(column, _NARROWEST), width(text))
    for column, widest in widths.items():
        sheet.column_dimensions[get_column_letter(column)].width = min(widest, _WIDEST) + 2


def insert_top_row(sheet: Any) -> None:
    """openpyxl moves only the cells down, which would leave the wrong rows hidden or merged."""
    sheet.insert_rows(1)
    for number in sorted(sheet.row_dimensions, reverse=True):
        sheet.row_dimensions[number + 1] = moved = sheet.row_dimensions.pop(number)
        moved.index = number + 1
    areas = list(sheet.merged_cells.ranges)
    for area in areas:
        area.shift(row_shift=1)
    sheet.merged_cells.ranges = set(areas)


def workbook_bytes(book: Any) -> bytes:
    """An openpyxl workbook as a file."""
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()
