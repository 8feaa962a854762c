"""One column of texts in a CSV, XLSX or JSONL file, and a copy with results beside each."""

import csv
import io
import json
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from rag.documents.read.spreadsheets.cells import Sheet, SheetCell, SheetRow, check_extent
from rag.documents.read.spreadsheets.delimited import clean_cell
from rag.documents.read.spreadsheets.headers import Header, find_column, first_header
from rag.documents.read.spreadsheets.reader import open_workbook, read_delimited, read_workbook
from rag.errors import DocumentError
from rag.messages import Note, joined
from rag.text.bounded import MAX_ROWS, bounded_lines, check_cell_count, check_row_count
from rag.text.strings import shorten, width

# Writes rows for a spreadsheet program, so that text stays text and nothing runs as a formula.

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


SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")

Results = Sequence[Mapping[str, Any]]  # for each text, its new columns


@dataclass(frozen=True)
class BatchEntry:
    """One text of a batch."""

    row: int  # as a spreadsheet or an editor numbers it
    text: str
    sheet: str = ""


class Batch(Protocol):
    """A file of texts, held in memory. Results take the place of an earlier run's."""

    entries: list[BatchEntry]
    skipped: tuple[str, ...]  # sheets with text, but without the column
    omissions: tuple[Note, ...]  # the texts that are hidden or struck out, and so are no entries

    def with_results(self, results: Results, header: str = "") -> bytes:
        """The file in its own format, with all that it had, and the results added.

        A lone column that had no header gets `header`, if one is given.
        """
        ...

    def rows_with(self, results: Results, header: str = "") -> dict[str, list[list[str]]]:
        """The same as text alone, by sheet, for a copy in another format."""
        ...


def read_batch(path: Path, names: Sequence[str]) -> Batch:
    """The texts are in the column that has the first of these names."""
    kinds: dict[str, Callable[[Path, Sequence[str]], Batch]]
    kinds = {".xlsx": _Workbook, ".jsonl": _JsonLines}
    batch = kinds.get(path.suffix.lower(), _Delimited)(path, names)
    if not batch.entries:
        raise DocumentError(joined([Note("batch.no_texts"), *batch.omissions], "; "))
    check_row_count(len(batch.entries), MAX_ROWS)
    return batch


def converted(sheets: Mapping[str, list[list[str]]], suffix: str) -> bytes:
    """An .xlsx, .csv or .tsv file. In the last two, sheets follow each other under their names."""
    if suffix == ".xlsx":
        return xlsx_bytes(sheets)
    rows = []
    for name, own in sheets.items():
        rows += [[name], *own, []] if len(sheets) > 1 else own
    return csv_bytes(rows, "\t" if suffix == ".tsv" else ",")


class _TextColumn:
    """The column of texts on one sheet."""

    def __init__(self, sheet: Sheet, names: Sequence[str]) -> None:
        self.sheet = sheet
        rows = sheet.shown_rows
        self.header, self.column = _located(rows, names)
        headings = [row.texts for row in self.header.rows] if self.header else []
        self.rows = [
            row
            for row in rows[self.header.end if self.header else 0 :]
            if (cell := row.cells.get(self.column)) and cell.text
            # A merged cell is one text, and a header may be repeated on each printed page.
            if not (cell.is_repeated or cell.is_inherited or row.texts in headings)
        ]

    def entries(self) -> list[BatchEntry]:
        """A text keeps its line breaks, and loses only what is struck out."""
        cells = ((row.number, row.cells[self.column]) for row in self.rows)
        return [
            BatchEntry(number, cell.text if cell.is_struck else cell.written, self.sheet.name)
            for number, cell in cells
        ]

    def result_cells(
        self, results: Mapping[int, Mapping[str, Any]], names: Sequence[str]
    ) -> tuple[int, dict[int, list[str]]]:
        """The index of the results' first column, and by row what stands from there on."""
        cells = {row: [str(value) for value in added.values()] for row, added in results.items()}
        if self.header is None:
            return self.sheet.width, cells
        top = self.header.rows[0]
        own = [top.cells[c].written if c in top.cells else "" for c in range(top.width)]
        if (first := _earlier_run([clean_cell(name) for name in own], names)) is None:
            return self.sheet.width, cells | {top.number: [_unused(name, own) for name in names]}
        # A row whose text is gone loses its old result. One that was only left out keeps it.
        stale = [
            row.number
            for row in self.sheet.rows
            if row.number > top.number
            and not (self.column in row.cells and row.cells[self.column].written.strip())
        ]
        return first, {number: [""] * len(names) for number in stale} | cells

    def with_results(
        self, results: Mapping[int, Mapping[str, Any]], names: Sequence[str], header: str
    ) -> list[list[str]]:
        first, cells = self.result_cells(results, names)
        rows = self.sheet.as_written()
        for number, added in cells.items():
            rows[number - 1][first : first + len(names)] = added
        if header and not self.header:
            rows.insert(0, [header, *[""] * (self.sheet.width - 1), *names])
        return rows


class _Delimited:
    """A CSV or TSV file."""

    skipped: tuple[str, ...] = ()
    omissions: tuple[Note, ...] = ()

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self._texts = texts = _TextColumn(read_delimited(path, most_rows=MAX_ROWS), names)
        self.entries = texts.entries()
        width = max(row.width for row in texts.header.rows) if texts.header else 1
        for row in texts.rows:
            if max(row.texts) >= width:
                raise DocumentError(Note("batch.ragged_row", row=row.number))

    def with_results(self, results: Results, header: str = "") -> bytes:
        return csv_bytes(self.rows_with(results, header)[""], self._texts.sheet.separator)

    def rows_with(self, results: Results, header: str = "") -> dict[str, list[list[str]]]:
        by_row = _by_row(self.entries, results)
        return {"": self._texts.with_results(by_row, list(results[0]), header)}


class _Workbook:
    """Every visible sheet of an XLSX file that has the column."""

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        check_extent(sheets := read_workbook(path, with_overlays=False))
        self._book = open_workbook(path, saved_values=False)
        self._sheets: dict[str, _TextColumn] = {}
        problems = {}
        for sheet in (sheet for sheet in sheets if sheet.shown_rows):
            try:
                self._sheets[sheet.name] = _TextColumn(sheet, names)
            except DocumentError as problem:
                problems[sheet.name] = problem
        if problems and not self._sheets:
            raise next(iter(problems.values()))
        bare = [name for name, text in self._sheets.items() if not text.header]
        covers = bare if len(bare) < len(self._sheets) else []  # beside a sheet with the header
        self._sheets = {name: text for name, text in self._sheets.items() if name not in covers}
        self.entries = [entry for text in self._sheets.values() for entry in text.entries()]
        self.skipped = (*problems, *covers)
        omissions = [note for sheet in sheets if not sheet.shown_rows for note in sheet.omissions()]
        for name, text in self._sheets.items():
            for note in text.sheet.omissions([text.column]):
                omissions.append(Note("common.about", subject=name, what=note))
        self.omissions = tuple(omissions)

    def with_results(self, results: Results, header: str = "") -> bytes:
        names = list(results[0])
        for name, text in self._sheets.items():
            sheet = self._book[name]
            first, cells = text.result_cells(_by_row(self.entries, results, name), names)
            if header and not text.header:
                insert_top_row(sheet)
                sheet["A1"] = str(header)
                cells = {1: names} | {row + 1: added for row, added in cells.items()}
            write_cells(sheet, cells, first + 1)
        return workbook_bytes(self._book)

    def rows_with(self, results: Results, header: str = "") -> dict[str, list[list[str]]]:
        return {
            name: text.with_results(_by_row(self.entries, results, name), list(results[0]), header)
            for name, text in self._sheets.items()
        }


class _JsonLines:
    """One JSON object a line."""

    skipped: tuple[str, ...] = ()
    omissions: tuple[Note, ...] = ()

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self._records = {number: _record(line, number) for number, line in bounded_lines(path)}
        keys = list(dict.fromkeys(key for record in self._records.values() for key in record))
        check_cell_count(len(keys) * len(self._records))
        header = SheetRow(1, {at: SheetCell(key, key) for at, key in enumerate(keys)}, len(keys))
        found = find_column([header], names) if header.texts else None
        if found is None:
            raise _no_column(names, keys)
        key = keys[found[1]]
        self.entries = []
        for number, record in self._records.items():
            if not isinstance(text := record.get(key), str | None):
                raise DocumentError(Note("batch.not_text", line=number, key=key))
            if text and text.strip():
                self.entries.append(BatchEntry(number, text))

    def with_results(self, results: Results, header: str = "") -> bytes:
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in self._filled(results))
        return "".join(lines).encode(errors="backslashreplace")

    def rows_with(self, results: Results, header: str = "") -> dict[str, list[list[str]]]:
        records = self._filled(results)
        keys = list(dict.fromkeys(key for record in records for key in record))
        return {
            "": [keys, *([_as_cell(record.get(key, "")) for key in keys] for record in records)]
        }

    def _filled(self, results: Results) -> list[dict[str, Any]]:
        by_row, names, records = _by_row(self.entries, results), list(results[0]), []
        for number, record in self._records.items():
            keys = list(record)
            first = _earlier_run(keys, names)
            earlier = [] if first is None else keys[first : first + len(names)]
            own = {key: value for key, value in record.items() if key not in earlier}
            records.append(own | {_unused(k, own): v for k, v in by_row.get(number, {}).items()})
        return records


def _as_cell(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _by_row(
    entries: Sequence[BatchEntry], results: Results, sheet: str = ""
) -> dict[int, Mapping[str, Any]]:
    return {e.row: own for e, own in zip(entries, results, strict=True) if e.sheet == sheet}


def _earlier_run(header: Sequence[str], names: Sequence[str]) -> int | None:
    """Where all the results' names stand in a row. One of them alone is the file's own column."""
    plain = [name.rstrip("_") for name in header]
    starts = reversed(range(len(plain)))
    return next((at for at in starts if plain[at : at + len(names)] == list(names)), None)


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _record(line: str, number: int) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise DocumentError(Note("batch.not_an_object", line=number))
    return record


def _located(rows: Sequence[SheetRow], names: Sequence[str]) -> tuple[Header | None, int]:
    """The header and the column's index. A lone column needs no header, unless it was named."""
    if rows and (found := find_column(rows, names)):
        return found
    if len(names) > 1 and all(len(row.own) == 1 and 0 in row.texts for row in rows):
        return None, 0
    raise _no_column(names, first_header(rows).names.values() if rows else [])


def _no_column(wanted: Sequence[str], present: Iterable[str]) -> DocumentError:
    names = shorten(", ".join(filter(None, present)), 200) or Note("batch.no_names")
    return DocumentError(Note("batch.no_column", name=wanted[0], names=names))
