"""A workbook or a CSV file as a document: pages of rows, each row under its headers."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from rag.documents import notices
from rag.documents.blocks import Cell, Line, RawPage, ReadOptions, Table
from rag.documents.read.flow import Flow, Paragraph, Picture
from rag.documents.read.grids import MAX_COLUMNS
from rag.documents.read.packages import Package, attribute, relations
from rag.documents.read.spreadsheets.cells import Sheet, SheetRow
from rag.documents.read.spreadsheets.headers import Header, headers_in
from rag.documents.read.spreadsheets.reader import read_delimited, read_workbook
from rag.documents.tables import is_value
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.bounded import MAX_ROWS
from rag.text.markers import ends_sentence
from rag.text.strings import clean, width

_PART_LENGTH = 2500
_TOTAL = re.compile(r"[합총]\s?계|total", re.IGNORECASE)
_BAND = -1  # the column that a band's label is given

Texts = dict[int, str]  # by column


def read_csv(path: Path) -> Iterator[RawPage]:
    """The pages of a CSV or TSV file."""
    return sheet_pages(read_delimited(path, most_rows=MAX_ROWS))


def sheet_pages(sheet: Sheet) -> Iterator[RawPage]:
    """What is left out of a row that shows nothing is noted on the page of the next that does."""
    rows = sheet.shown_rows
    if len(rows) > MAX_ROWS or any(len(row.texts) > MAX_COLUMNS for row in rows):
        raise DocumentError(Note("sheets.sheet_too_large", rows=MAX_ROWS, columns=MAX_COLUMNS))
    raw_page, length = RawPage(paged=False, sheet=sheet.name), 0
    unnoted = iter(sheet.rows)
    for row, texts, headers in _headed(rows):
        if length > _PART_LENGTH:
            yield raw_page
            raw_page, length = RawPage(paged=False), 0
        for passed in unnoted:
            _note_omissions(passed, raw_page)
            if passed is row:
                break
        repeated = row.repeated
        own = [text for column, text in texts.items() if column not in repeated]
        cells = [
            Cell(
                [
                    Line(
                        line,
                        whole=True,
                        doubt="format"
                        if column in row.cells and row.cells[column].is_doubtful
                        else None,
                    )
                    for line in map(clean, text.split("\n"))
                    if line
                ],
                row.number,
                left=column,
                right=column + 1,
                order=column,
                header=(headers or {}).get(column, ""),
                shade=0 if headers is None else None,
            )
            for column, text in texts.items()
            if column not in repeated or (len(own) > 1 and _is_under_new_header(column, headers))
        ]
        if cells:
            raw_page.blocks.append(Table(cells, in_sheet=True))
        length += sum(map(len, own))
    for passed in unnoted:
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


def _is_under_new_header(column: int, headers: Texts | None) -> bool:
    """A value merged across two columns holds for both."""
    return headers is not None and headers.get(column) != headers.get(column - 1)


def _headed(rows: Sequence[SheetRow]) -> Iterator[tuple[SheetRow, Texts, Texts | None]]:
    """Each row, with the labels that it takes from above, and its headers: None if it is one."""
    starts = {header.start: header for header in headers_in(rows)}
    header: Header | None = None
    band, above, above_number = "", Texts(), 0
    for index, row in enumerate(rows):
        if index in starts:
            header, band = starts[index], ""
        names = header.names if header else {}
        if header and (index < header.end or row.texts == header.rows[0].texts):
            yield row, row.texts, None
        elif len(row.own) <= 1:
            is_in_table = any(column != min(names, default=column) for column in row.texts)
            is_cell = is_in_table and not row.repeated
            band = band if is_cell or not names else _band_of(row)
            yield row, row.texts, names if is_cell else {}
        else:
            follows = names and above_number + 1 == row.number
            above, above_number = _as_above(row, above) if follows else row.texts, row.number
            yield row, {_BAND: band, **above} if band else above, names


def _band_of(row: SheetRow) -> str:
    """A row with only "국외" in it says whose the rows under it are; a remark does not."""
    text = "".join(row.own)
    is_label = width(text) <= 30 and not ends_sentence(text) and text[:1] not in "※*"
    return text if is_label else ""


def _as_above(row: SheetRow, above: Texts) -> Texts:
    """Blank cells at a row's left mean what stands over them."""
    if _TOTAL.search(row.own[0]):
        return row.texts
    first = min(row.texts)
    return {c: text for c, text in above.items() if c < first and not is_value(text)} | row.texts


# An Excel workbook as a document: its visible sheets, and what is drawn over them.


def read_xlsx(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    """The pages of an XLSX file."""
    with Package(path) as package:
        package.check_size()
        sheets, parts = read_workbook(path), _sheet_parts(package)
        shown = [sheet for sheet in sheets if not sheet.is_hidden]
        for sheet in shown:
            for raw_page in sheet_pages(sheet):
                if len(shown) < len(sheets) and sheet is shown[0] and raw_page.sheet:
                    raw_page.add_notice(notices.HIDDEN_SHEET)
                yield raw_page
            for raw_page in _drawn_on(package, parts.get(sheet.name, "")).pages(options):
                if raw_page.blocks or raw_page.notices:
                    yield raw_page


def _sheet_parts(package: Package) -> dict[str, str]:
    main = "xl/workbook.xml"
    names = {key: name for key, _, name in relations(package, main) if name in package.names}
    listed = (
        (s.get("name", ""), attribute(s, "id") or "") for s in package.xml(main).iter("sheet")
    )
    return {title: names[key] for title, key in listed if key in names}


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
