"""Reads a workbook or a CSV file into sheets, within limits."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from lxml import etree

from rag.documents.read.flow import NOTE_MARK
from rag.documents.read.grids import check_spans
from rag.documents.read.icons import UNREAD_ICON
from rag.documents.read.packages import Package, parse_xml
from rag.documents.read.spreadsheets.cells import Sheet, SheetCell, SheetRow
from rag.documents.read.spreadsheets.delimited import MOST_LINES, clean_cell, delimited_rows
from rag.documents.read.spreadsheets.number_formats import (
    KOREAN_FORMATS,
    LOCAL_CURRENCY_FORMATS,
    as_shown,
)
from rag.documents.read.spreadsheets.overlays import Overlays, overlays_of, sheet_parts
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
_MOST_RULES = 200  # ranges of conditional formats that each cell is compared with
_FORMULA_WITHOUT_VALUE = re.compile(
    rb"<(?:/(?:\w{1,9}:)?f|(?:\w{1,9}:)?f [^<>]*/)>\s*"
    rb"<(?:/(?:\w{1,9}:)?c|(?:\w{1,9}:)?v(?: ?/|></(?:\w{1,9}:)?v))>"
)
_FORMULA_WITH_ZERO = re.compile(rb"</(?:\w{1,9}:)?f><(?:\w{1,9}:)?v>0<")
_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w{1,30})/")
_ODD_STYLE = re.compile(rb"<(?:\w{1,9}:)?(?:fill ?/>|fill></|AlternateContent)")
_ESCAPED_CONTROL = re.compile("_x00[01][0-9A-F]_")
_STYLES, _WORKBOOK = "xl/styles.xml", "xl/workbook.xml"


def read_sheets(path: Path) -> list[Sheet]:
    """The sheets of a workbook, or the one sheet of any other file."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".xlsb"):
        raise DocumentError(Note("sheets.format_not_read"))
    is_workbook = suffix in (".xlsx", ".xlsm") or zipfile.is_zipfile(path)
    return read_workbook(path, with_overlays=False) if is_workbook else [read_delimited(path)]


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


def read_workbook(path: Path, *, with_overlays: bool = True) -> list[Sheet]:
    """The visible sheets of an XLSX file, and the names of hidden ones that hold anything.

    `with_overlays` adds notes and pictures of ticks to their cells' text, which data must not have.
    """
    book, is_uncalculated = open_workbook(path, saved_values=True), _is_uncalculated(path)
    needs_formulas = is_uncalculated or _may_lack_values(path)
    formulas = open_workbook(path, saved_values=False) if needs_formulas else None
    with Package(path) as package:
        parts = sheet_parts(package) if with_overlays else {}
        overlays = {title: overlays_of(package, part) for title, part in parts.items()}
    return [
        _sheet(
            sheet,
            formulas and formulas[sheet.title],
            overlays.get(sheet.title, Overlays()),
            is_uncalculated=is_uncalculated,
        )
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
            data = _mended(archive) or data
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            return load_workbook(data, data_only=saved_values, rich_text=True)
    except (DocumentError, OSError, MemoryError):
        raise
    except Exception:  # openpyxl lets its zip and XML libraries' errors through
        raise DocumentError(Note("sheets.not_a_workbook")) from None


def _mended(archive: zipfile.ZipFile) -> io.BytesIO | None:
    """A copy that openpyxl can read, if this is strict Open XML or has styles that it refuses."""
    is_strict = _STRICT_NAMESPACE.search(_part(archive, _WORKBOOK))
    if not is_strict and not _ODD_STYLE.search(_part(archive, _STYLES)):
        return None
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as mended:
        for name in dict.fromkeys(archive.namelist()):
            part = _part(archive, name)
            if is_strict and name.endswith((".xml", ".rels")):
                part = _STRICT_NAMESPACE.sub(rb"http://schemas.openxmlformats.org/\1/2006/", part)
            mended.writestr(name, _plain_styles(part) if name == _STYLES else part)
    return copy


def _plain_styles(part: bytes) -> bytes:
    """Some programs write an empty fill, and Hancell writes a style in two ways."""
    styles = parse_xml(part)
    for fill in styles.iterfind("fills/fill"):
        if not len(fill):
            etree.SubElement(fill, "patternFill")
    etree.strip_elements(styles, "Choice")
    etree.strip_tags(styles, "AlternateContent", "Fallback")
    return etree.tostring(styles)


def _part(archive: zipfile.ZipFile, name: str) -> bytes:
    with suppress(KeyError), archive.open(name) as part:
        return part.read(archive.getinfo(name).file_size)
    return b""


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


def _is_uncalculated(path: Path) -> bool:
    """A program that writes formulas without working them out asks for that, and saves 0."""
    with zipfile.ZipFile(path) as archive:
        asks = re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", _part(archive, _WORKBOOK))
        return bool(asks) and any(map(_FORMULA_WITH_ZERO.search, _parts_of(archive)))


def _stored_cells(sheet: Any) -> dict[tuple[int, int], Any]:
    """Those that the file holds. openpyxl's public ways make one for every empty place too."""
    return dict(sheet._cells)  # noqa: SLF001


def _sheet(sheet: Any, formulas: Any, overlays: Overlays, *, is_uncalculated: bool) -> Sheet:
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
        if lacks_value and is_uncalculated and stored.value == 0:
            stored.value = None
        if stored.value is None and not lacks_value:
            continue
        if number not in rows:
            rows[number] = SheetRow(number, {}, width, is_hidden=number in hidden_rows)
        row, cell = rows[number], _cell(stored, sheet)
        if row.is_hidden or column - 1 in hidden_columns:
            cell = cell._replace(text="", is_hidden=True, is_struck=False)
        row.cells[column - 1] = cell
    _spread_merged(sheet, rows, hidden_columns)
    _doubt_other_looks(sheet, rows)
    _lay_over(overlays, rows, hidden_columns, width)
    ordered = [rows[number] for number in sorted(rows)]
    return Sheet(sheet.title, ordered, sheet.max_row, width, False, hidden_columns)


def _doubt_other_looks(sheet: Any, rows: dict[int, SheetRow]) -> None:
    """Doubts the numbers whose look depends on a conditional format, or on who opens the file."""
    areas = [
        area
        for formatting in sheet.conditional_formatting
        if any(map(_changes_text, formatting.rules))
        for area in formatting.sqref.ranges
    ]
    texts = (cell.text for row in rows.values() for cell in row.cells.values())
    is_korean = any(re.search("[가-힣]", text) for text in texts)
    for number, row in rows.items():
        for column, cell in row.cells.items():
            if cell.value is None or not cell.text:
                continue
            may_be_won = is_korean and "$" in cell.text
            if may_be_won:
                may_be_won = _format_id(sheet.cell(number, column + 1)) in LOCAL_CURRENCY_FORMATS
            is_ruled = len(areas) > _MOST_RULES or any(
                a.min_row <= number <= a.max_row and a.min_col <= column + 1 <= a.max_col
                for a in areas
            )
            if may_be_won or is_ruled:
                row.cells[column] = cell._replace(is_doubtful=True)


def _changes_text(rule: Any) -> bool:
    """Whether a conditional format shows an icon for the value, or writes it in another way."""
    is_icon = rule.iconSet is not None and rule.iconSet.showValue is False
    return is_icon or (rule.dxf is not None and rule.dxf.numFmt is not None)


def _lay_over(
    overlays: Overlays, rows: dict[int, SheetRow], hidden_columns: frozenset[int], width: int
) -> None:
    """A note follows its cell's text as a remark. A picture beside no row's text is a logo."""
    changed, top = {}, min(rows, default=0)
    for number, column in {*overlays.marks, *overlays.notes}:
        row, mark = rows.get(number), overlays.marks.get((number, column), "")
        note = overlays.notes.get((number, column), "")
        if row is None and note != "":
            row = rows[number] = SheetRow(number, {}, width)
        if row is None or row.is_hidden or column in hidden_columns:
            continue
        cell = row.cells.get(column, SheetCell("", ""))
        if mark == UNREAD_ICON and (cell.text or number == top):
            mark = ""
        remark = f"\n{NOTE_MARK}{' '.join(note.split())}" if note else ""
        row.cells[column] = cell._replace(
            text=f"{mark} {cell.text}{remark}".strip(),
            is_hidden=cell.is_hidden or note is None,
            is_doubtful=cell.is_doubtful or mark == UNREAD_ICON,
        )
        changed[number] = row
    for row in changed.values():
        row.cells = dict(sorted(row.cells.items()))


def _format_id(stored: Any) -> int:
    """openpyxl has no public name for it, and calls a format that it does not know General."""
    return int(stored._style.numFmtId) if stored.has_style else 0  # noqa: SLF001


def _value_and_format(stored: Any, sheet: Any) -> tuple[object, str]:
    from openpyxl.utils.datetime import from_excel

    value = stored.value
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(" ", value), stored.number_format
    if (form := KOREAN_FORMATS.get(_format_id(stored))) and type(value) in (int, float):
        with suppress(OverflowError, ValueError):
            value = from_excel(value, sheet.parent.epoch)
    return value, form or stored.number_format


def _cell(stored: Any, sheet: Any) -> SheetCell:
    """A cell as it would show if its row and its column did."""
    if stored.value is None:
        return SheetCell("", "", is_unsaved=True)
    is_rich = isinstance(stored.value, list)  # of plain strings, and runs with their own font
    value, form = _value_and_format(stored, sheet)
    is_text = is_rich or isinstance(value, str)
    shown, is_sure = (str(value), True) if is_rich else as_shown(value, form)
    written = str(value) if is_text else shown
    if _is_unseen(stored, sheet) or (value and not shown):
        return SheetCell("", written or str(value), is_hidden=True)
    text, is_struck = "", False
    for run in stored.value if is_rich else [shown]:
        font = getattr(run, "font", stored.font)
        piece = as_drawn(str(run), getattr(font, "rFont", None) or stored.font.name or "")
        if font.strike:
            is_struck = True
        elif is_rich and font.vertAlign in ("superscript", "subscript"):
            text += shifted(piece, text, lowered=font.vertAlign == "subscript")
        else:
            text += piece
    value = None if is_text else value
    cell = SheetCell(
        text.strip(), written, value, form, is_struck=is_struck, is_doubtful=not is_sure
    )
    indent = int(stored.alignment.indent or 0)
    return cell._replace(is_bold=bool(stored.font.b), shade=_shade_of(stored.fill), indent=indent)


def _shade_of(fill: Any) -> int | None:
    if not fill.fill_type:
        return None
    colour = getattr(fill, "fgColor", None)  # a gradient has none
    if colour is None or colour.tint:
        return zlib.crc32(repr(colour and (colour.value, colour.tint)).encode())
    return None if _is_white(colour) else zlib.crc32(str(colour.value).encode())


def _is_white(colour: Any) -> bool:
    return bool(colour.value == 0 or str(colour.value).endswith("FFFFFF"))


def _is_unseen(cell: Any, sheet: Any) -> bool:
    colour = cell.font.color
    is_white = colour is not None and _is_white(colour)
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
