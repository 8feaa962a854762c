"""One column of texts in a CSV, XLSX or JSONL file, and a copy with results beside each."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from rag.documents.read.workbooks import open_workbook
from rag.errors import DocumentError
from rag.sources.sheets import check_cell_count
from rag.text.decoding import decode, text_bytes
from rag.text.delimited import clean_cell, delimited_rows
from rag.text.strings import shorten, squash

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")

Results = Sequence[Mapping[str, Any]]  # for each text, its new columns
_HEADER_ROWS = 10  # a title may stand above the header
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.,]*\s*$))|[\t\r]")
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_LONGEST_CELL = 32_000  # Excel's limit is a little over this


@dataclass(frozen=True)
class BatchEntry:
    """One text of a batch."""

    row: int  # as a spreadsheet or an editor numbers it
    text: str
    sheet: str = ""


class Batch(Protocol):
    """A file of texts, held in memory."""

    entries: list[BatchEntry]
    skipped: tuple[str, ...]  # sheets with text, but without the column

    def with_results(self, results: Results) -> bytes:
        """The file in its own format, with all that it had, and the results added."""
        ...


def read_batch(path: Path, names: Sequence[str]) -> Batch:
    """The texts are in the column that has the first of these names."""
    kinds: dict[str, Callable[[Path, Sequence[str]], Batch]]
    kinds = {".xlsx": _Workbook, ".jsonl": _JsonLines}
    batch = kinds.get(path.suffix.lower(), _Delimited)(path, names)
    if not batch.entries:
        raise DocumentError("no row has any text in that column")
    return batch


def csv_bytes(rows: Iterable[Sequence[str]], separator: str = ",") -> bytes:
    """A file that Excel opens with its Korean intact, and in which it runs no formula."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    for row in rows:
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig", "replace")


class _Delimited:
    """A CSV or TSV file."""

    skipped: tuple[str, ...] = ()

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self._separator, lines = delimited_rows(decode(text_bytes(path)))
        self._rows = [cells for _, cells in lines]
        self._header, column = _located(self._rows, names)
        self.entries = _entries(self._rows, self._header, column)
        width = len(self._rows[self._header - 1]) if self._header else 1
        for entry in self.entries:
            if any(self._rows[entry.row - 1][width:]):
                raise DocumentError(
                    f"row {entry.row} has more cells than the header; check its quotation marks"
                )

    def with_results(self, results: Results) -> bytes:
        width = max(map(len, self._rows))
        added = {e.row: list(own.values()) for e, own in zip(self.entries, results, strict=True)}
        added[self._header] = list(results[0])
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self._separator)
        for number, cells in enumerate(self._rows, 1):
            row = [*cells, *[""] * (width - len(cells)), *map(str, added.get(number, []))]
            writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in row)
        return text.getvalue().encode("utf-8-sig")  # without the mark Excel garbles Korean


class _Workbook:
    """Every visible sheet of an XLSX file that has the column."""

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self._book = open_workbook(path, saved_values=False)
        check_cell_count(self._book)
        self._headers: dict[str, int] = {}
        self.entries: list[BatchEntry] = []
        problems = {}
        for sheet in open_workbook(path, saved_values=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            rows = [["" if v is None else str(v) for v in row] for row in sheet.values]
            try:
                header, column = _located(rows, names)
            except DocumentError as problem:
                problems[sheet.title] = problem
                continue
            self._headers[sheet.title] = header
            self.entries += _entries(rows, header, column, sheet.title)
        if problems and not self._headers:
            raise next(iter(problems.values()))
        self.skipped = tuple(problems)

    def with_results(self, results: Results) -> bytes:
        first = {name: self._book[name].max_column + 1 for name in self._headers}
        rows = [(name, row, list(results[0])) for name, row in self._headers.items() if row]
        rows += [
            (e.sheet, e.row, list(r.values())) for e, r in zip(self.entries, results, strict=True)
        ]
        for name, row, values in rows:
            for column, value in enumerate(values, first[name]):
                cell = self._book[name].cell(row, column)
                cell.value = _UNWRITABLE.sub(" ", str(value))[:_LONGEST_CELL]
                cell.data_type = "s"  # never a formula
        saved = io.BytesIO()
        self._book.save(saved)
        return saved.getvalue()


class _JsonLines:
    """One JSON object a line."""

    skipped: tuple[str, ...] = ()

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self._records: dict[int, dict[str, Any]] = {}
        for number, line in enumerate(decode(text_bytes(path)).split("\n"), 1):
            if line.strip():
                self._records[number] = _record(line, number)
        keys = list(dict.fromkeys(key for record in self._records.values() for key in record))
        key = keys[_located([keys], names, may_be_bare=False)[1]]
        self.entries = []
        for number, record in self._records.items():
            if not isinstance(text := record.get(key), str | None):
                raise DocumentError(f'line {number}: "{key}" is not text')
            if text and text.strip():
                self.entries.append(BatchEntry(number, text))

    def with_results(self, results: Results) -> bytes:
        added = {entry.row: own for entry, own in zip(self.entries, results, strict=True)}
        lines = []
        for number, record in self._records.items():
            for name, value in added.get(number, {}).items():
                while name in record:  # the file's own field is kept
                    name += "_"
                record[name] = value
            lines.append(json.dumps(record, ensure_ascii=False) + "\n")
        return "".join(lines).encode(errors="backslashreplace")


def _record(line: str, number: int) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise DocumentError(f"line {number} is not a JSON object")
    return record


def _located(
    rows: list[list[str]], names: Sequence[str], *, may_be_bare: bool = True
) -> tuple[int, int]:
    """The header's row, from 1, and the column's index. A lone column needs no header: row 0."""
    for name in names:
        for number, cells in enumerate(rows[:_HEADER_ROWS], 1):
            keys = [squash(clean_cell(cell)).lower() for cell in cells]
            if (wanted := squash(name).lower()) in keys:
                return number, keys.index(wanted)
    filled = [cells for cells in rows if any(cells)]
    if may_be_bare and len(names) > 1 and not any(any(cells[1:]) for cells in filled):
        return 0, 0
    have = shorten(", ".join(filter(None, map(clean_cell, filled[0]))), 200) if filled else "none"
    raise DocumentError(f"no column is named {names[0]}; choose with --column from: {have}")


def _entries(rows: list[list[str]], header: int, column: int, sheet: str = "") -> list[BatchEntry]:
    numbered = enumerate(rows[header:], header + 1)
    texts = [(number, cells[column]) for number, cells in numbered if column < len(cells)]
    return [BatchEntry(number, text, sheet) for number, text in texts if text.strip()]
