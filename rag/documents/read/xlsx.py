"""Excel workbooks, as their visible sheets show them."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from openpyxl.cell.rich_text import CellRichText, TextBlock

from rag.documents import notices
from rag.documents.blocks import RawPage
from rag.documents.options import ReadOptions
from rag.documents.read.flow import Flow, Picture
from rag.documents.read.grids import check_spans
from rag.documents.read.packages import Package, attribute, relations
from rag.documents.read.paragraphs import Paragraph
from rag.documents.read.sheets import SheetRow, sheet_pages
from rag.documents.read.symbols import as_drawn
from rag.documents.read.workbooks import as_shown, open_workbook
from rag.text.raised import shifted

_FORMULA_WITHOUT_VALUE = re.compile(rb"(?:</f>|<f [^<>]*/>)(?:</c>|<v ?/>|<v></v>)")


def read_xlsx(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    with Package(path) as package:
        package.check_size()
        book = open_workbook(path, saved_values=True, rich_text=True)
        parts = _sheet_parts(package)
        unsaved = any(_FORMULA_WITHOUT_VALUE.search(package.read(part)) for part in parts.values())
        formulas = open_workbook(path, saved_values=False) if unsaved else None
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        has_hidden = any(_cells(sheet) for sheet in book.worksheets if sheet not in shown)
        for sheet in shown:
            rows = _rows(sheet, formulas and formulas[sheet.title])
            for raw_page in sheet_pages(sheet.title, rows):
                if has_hidden and sheet is shown[0] and raw_page.sheet:
                    raw_page.add_problem(notices.HIDDEN_SHEET)
                yield raw_page
            for raw_page in _drawn_on(package, parts.get(sheet.title, "")).pages(options):
                if raw_page.blocks or raw_page.problem:
                    yield raw_page


def _sheet_parts(package: Package) -> dict[str, str]:
    main = "xl/workbook.xml"
    names = {key: name for key, _, name in relations(package, main) if name in package.names}
    listed = (
        (s.get("name", ""), attribute(s, "id") or "") for s in package.xml(main).iter("sheet")
    )
    return {title: names[key] for title, key in listed if key in names}


def _cells(sheet: Any) -> dict[tuple[int, int], Any]:
    """Those that the file holds. openpyxl's public ways make one for every empty place too."""
    return dict(sheet._cells)  # noqa: SLF001


def _rows(sheet: Any, formulas: Any) -> list[SheetRow]:
    hidden_columns = {
        column
        for group in sheet.column_dimensions.values()
        if group.hidden
        for column in range(group.min, min(group.max, 16384) + 1)
    }
    # Rows that a filter hides are as much the rule as those that it happens to show.
    is_filtered = sheet.auto_filter.filterColumn or any(
        table.autoFilter and table.autoFilter.filterColumn for table in sheet.tables.values()
    )
    hidden_rows = {n for n, row in sheet.row_dimensions.items() if row.hidden and not is_filtered}
    written = _cells(formulas) if formulas else {}
    rows: dict[int, SheetRow] = {}
    for (number, column), cell in sorted(_cells(sheet).items()):
        formula = written.get((number, column))
        lacks_value = formula is not None and formula.data_type == "f" and cell.data_type == "n"
        if cell.value is None and not lacks_value:
            continue
        row = rows.setdefault(number, SheetRow(number, is_marked=True))
        if cell.value is None:
            row.problems.append(notices.NO_VALUE)
        elif number in hidden_rows or column in hidden_columns or _is_unseen(cell, sheet):
            row.problems.append(notices.HIDDEN)
        elif text := _text(cell, row.problems).strip():
            row.texts[column - 1] = text
            row.is_marked &= bool(cell.font.b or cell.fill.fill_type)
    _spread_merged(sheet, rows)
    return _without_empty(rows)


def _is_unseen(cell: Any, sheet: Any) -> bool:
    colour = cell.font.color
    is_white = colour is not None and (colour.value == 0 or str(colour.value).endswith("FFFFFF"))
    may_be_shaded = cell.fill.fill_type or sheet.tables or len(sheet.conditional_formatting)
    is_blanked = is_white and colour.type != "indexed" and not colour.tint and not may_be_shaded
    return bool(cell.number_format == ";;;" or is_blanked)


def _text(cell: Any, problems: list[str]) -> str:
    is_rich = isinstance(cell.value, CellRichText)
    text = ""
    for run in cell.value if is_rich else [as_shown(cell.value, cell.number_format)]:
        font = run.font if isinstance(run, TextBlock) else cell.font
        piece = as_drawn(str(run), getattr(font, "rFont", None) or cell.font.name or "")
        if font.strike:
            problems.append(notices.STRUCK_OUT)
        elif is_rich and font.vertAlign in ("superscript", "subscript"):
            text += shifted(piece, text, lowered=font.vertAlign == "subscript")
        else:
            text += piece
    return text


def _spread_merged(sheet: Any, rows: dict[int, SheetRow]) -> None:
    spanned = 0
    for area in sheet.merged_cells.ranges:
        first = rows.get(area.min_row)
        if first is None or not (text := first.texts.get(area.min_col - 1)):
            continue
        spanned += area.size["rows"] * area.size["columns"]
        check_spans(area.size["columns"], spanned)
        for row in filter(None, map(rows.get, range(area.min_row, area.max_row + 1))):
            columns = range(area.min_col - 1, area.max_col)
            row.texts |= dict.fromkeys(columns, text)
            row.repeated.update(columns[1:])
            row.inherited.update(() if row is first else columns)


def _without_empty(rows: dict[int, SheetRow]) -> list[SheetRow]:
    """What is to be said of a row that shows nothing is said of its neighbour."""
    kept: list[SheetRow] = []
    waiting: list[str] = []
    for row in rows.values():
        waiting += row.problems
        if row.texts:
            row.texts, row.problems, waiting = dict(sorted(row.texts.items())), waiting, []
            kept.append(row)
    return [*kept, SheetRow(0, problems=waiting)] if waiting else kept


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
