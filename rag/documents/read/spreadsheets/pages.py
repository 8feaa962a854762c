"""A workbook or a CSV file as a document: pages of rows, each row under its headers."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from rag.documents import notices
from rag.documents.blocks import RawPage, ReadOptions, Table
from rag.documents.read.flow import Flow, Paragraph, Picture
from rag.documents.read.grids import MAX_COLUMNS
from rag.documents.read.packages import Package, attribute, relations
from rag.documents.read.spreadsheets.cells import Sheet, SheetCell, SheetRow, table_cells
from rag.documents.read.spreadsheets.overlays import sheet_parts
from rag.documents.read.spreadsheets.reader import read_delimited, read_workbook
from rag.documents.tables.rows import OpenTable, read_rows
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.bounded import MAX_ROWS

_PART_LENGTH = 2500
_BEFORE_THOUSANDS, _THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}$"), re.compile(r"\d{3}(?![\d,])")


def read_csv(path: Path) -> Iterator[RawPage]:
    """The pages of a CSV or TSV file."""
    sheet = read_delimited(path, most_rows=MAX_ROWS)
    if sheet.separator == ",":
        sheet = replace(sheet, rows=list(_with_whole_amounts(sheet.rows)))
    return sheet_pages(sheet)


def _with_whole_amounts(rows: Sequence[SheetRow]) -> Iterator[SheetRow]:
    """An amount that was typed without quotation marks, such as 70,000, is cut at its commas.

    It is joined where exactly that makes its row as wide as the last row of words, and is
    otherwise in doubt.
    """
    width = 0
    for row in rows:
        texts = row.texts
        cuts = [
            column
            for column, text in texts.items()
            if _THOUSANDS.match(text) and _BEFORE_THOUSANDS.search(texts.get(column - 1, ""))
        ]
        if len(texts) > 1 and not any(
            text[-1].isdigit() or text[0].isdigit() for text in texts.values()
        ):
            width = row.width
        if cuts and row.width - len(cuts) == width:
            cells: dict[int, SheetCell] = {}
            for column, cell in row.cells.items():
                at = column - bisect_right(cuts, column)
                text = f"{cells[at].text},{cell.text}" if at in cells else cell.text
                cells[at] = SheetCell(text, text)
            row = SheetRow(row.number, cells, width)
        elif any(0 < width < row.width or texts[column].startswith("000") for column in cuts):
            doubted = {at: cell._replace(is_doubtful=True) for at, cell in row.cells.items()}
            row = SheetRow(row.number, doubted, row.width)
        yield row


def sheet_pages(sheet: Sheet) -> Iterator[RawPage]:
    """What is left out of a row that shows nothing is noted on the page of the next that does."""
    rows = sheet.shown_rows
    if len(rows) > MAX_ROWS or any(len(row.texts) > MAX_COLUMNS for row in rows):
        raise DocumentError(Note("sheets.sheet_too_large", rows=MAX_ROWS, columns=MAX_COLUMNS))
    raw_page, length = RawPage(paged=False, sheet=sheet.name), 0
    unnoted = list(sheet.rows)[::-1]
    for row in read_rows(Table(table_cells(rows)), OpenTable()):
        if length > _PART_LENGTH:
            yield raw_page
            raw_page, length = RawPage(paged=False), 0
        while unnoted and unnoted[-1].number <= row.number:
            _note_omissions(unnoted.pop(), raw_page)
        own = [entry.cell for entry in row.entries if entry.own]
        raw_page.blocks.append(Table(own, sheet_row=row))
        length += sum(len(cell.text) for cell in own)
    for passed in reversed(unnoted):
        _note_omissions(passed, raw_page)
    yield raw_page


def _note_omissions(row: SheetRow, raw_page: RawPage) -> None:
    for cell in row.cells.values():
        if cell.is_unsaved:
            raw_page.add_notice(notices.NO_VALUE)
        elif cell.is_hidden:
            raw_page.add_notice(notices.HIDDEN)
        elif cell.is_struck:
            raw_page.add_notice(notices.STRUCK_OUT)


# An Excel workbook as a document: its visible sheets, and what is drawn over them.


def read_xlsx(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    """The pages of an XLSX file."""
    with Package(path) as package:
        package.check_size()
        sheets, parts = read_workbook(path), sheet_parts(package)
        shown = [sheet for sheet in sheets if not sheet.is_hidden]
        for sheet in shown:
            for raw_page in sheet_pages(sheet):
                if len(shown) < len(sheets) and sheet is shown[0] and raw_page.sheet:
                    raw_page.add_notice(notices.HIDDEN_SHEET)
                yield raw_page
            for raw_page in _drawn_on(package, parts.get(sheet.name, "")).pages(options):
                if raw_page.blocks or raw_page.notices:
                    yield raw_page


def _drawn_on(package: Package, sheet: str) -> Flow:
    """The text boxes and pictures that float over a sheet."""
    flow = Flow()
    for _, role, drawing in relations(package, sheet):
        if role != "drawing" or drawing not in package.names:
            continue
        for paragraph in package.xml(drawing).iter("p"):
            text = Paragraph()
            for run in paragraph.iter("r"):
                if attribute(run.find("rPr"), "strike") in (None, "noStrike"):
                    text.add(run.findtext("t", ""))
                else:
                    flow.note(notices.STRUCK_OUT)
            flow.add(text.lines())
        for _, kind, name in relations(package, drawing):
            if kind == "image":
                flow.picture(Picture(partial(package.read, name)))
            elif kind != "hyperlink":
                flow.note(notices.UNREAD_OBJECT)
    return flow
