"""Saves a document in each format, with that format's own lists, merges and number formats."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any

import docx
import openpyxl
import pptx
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt
from hwpx import HwpxDocument
from lxml import etree
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN

from scripts.cross_formats.model import (
    Cell,
    Document,
    Grid,
    Item,
    Items,
    Tables,
    counter_of,
    letters_wide,
)

_SHADE = "D9D9D9"


def _habit(document: Document, name: str) -> bool:
    """Which of two usual ways this document's author has of doing something."""
    return Random(f"{document.seed} {name}").random() < 0.5


def _corner(cell: Cell) -> tuple[int, int]:
    """The last row and column that it covers."""
    return cell.row + cell.rows - 1, cell.column + cell.columns - 1


def _is_merged(cell: Cell) -> bool:
    return cell.rows * cell.columns > 1


def _lines_high(grid: Grid, row: int, widths_mm: Sequence[float]) -> int:
    """For formats whose rows do not grow by themselves."""

    def lines(cell: Cell) -> int:
        room = sum(widths_mm[cell.column : cell.column + cell.columns]) / 2.2
        count = sum(1 + int(letters_wide(line) / room) for line in cell.text.split("\n"))
        return -(-count // cell.rows)

    return max(lines(c) for c in grid.cells if c.row <= row < c.row + c.rows)


# DOCX, and PDF from it

_WORD_COUNTERS = {"1": "decimal", "a": "lowerLetter", "i": "lowerRoman", "가": "ganada"}


def _word_xml(tag: str, attributes: str = "", content: str = "") -> Any:
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{content}</w:{tag}>")


def write_docx(document: Document, path: Path) -> None:
    file: Any = docx.Document()
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Mm(17)
    normal = file.styles["Normal"]
    normal.font.size = Pt(10)
    normal.font.name = "NanumGothic" if document.language == "ko" else "DejaVu Sans"
    normal.element.rPr.rFonts.set(docx.oxml.ns.qn("w:eastAsia"), "NanumGothic")
    file.add_heading(document.title, 0)
    for number, (heading, opening, body) in enumerate(document.articles):
        if _habit(document, "heading styles"):
            file.add_heading(heading, 1)
        else:
            paragraph = file.add_paragraph()
            paragraph.add_run(heading).bold = True
            paragraph.paragraph_format.keep_with_next = True
        file.add_paragraph(opening)
        if isinstance(body, Items):
            _word_list(file, body, 100 + number)
        elif body:
            for grid in body.grids():
                _word_table(file.add_table(grid.height, grid.width), grid)
                file.add_paragraph()
    file.save(str(path))


def _word_list(file: Any, items: Items, number: int) -> None:
    levels = ""
    for depth, marker in enumerate(items.markers):
        counter = counter_of(marker)
        text = marker.replace(counter, f"%{depth + 1}") if counter else marker
        levels += (
            f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/>'
            f'<w:numFmt w:val="{_WORD_COUNTERS.get(counter, "bullet")}"/>'
            f'<w:lvlText w:val="{text}"/>'
            f'<w:pPr><w:ind w:left="{440 * (depth + 1) + 200}" w:hanging="440"/></w:pPr></w:lvl>'
        )
    numbering = file.part.numbering_part.element
    numbering.insert(0, _word_xml("abstractNum", f'w:abstractNumId="{number}"', levels))
    instance = numbering.add_num(number).numId
    for item in items.items:
        paragraph = file.add_paragraph(item.text, "List Paragraph")
        place = paragraph.paragraph_format.element.get_or_add_pPr().get_or_add_numPr()
        place.get_or_add_ilvl().val = item.depth
        place.get_or_add_numId().val = instance


def _word_table(table: Any, grid: Grid, room_mm: float | None = None) -> None:
    table.autofit = False
    widths = grid.widths_mm()
    widths = [width * (room_mm or sum(widths)) / sum(widths) for width in widths]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Mm(width)
    places = [row.cells for row in table.rows]
    for number, row in enumerate(places):
        for place, width in zip(row, widths, strict=True):
            place.width = Mm(width)
        properties = _element(row[0]).getparent().get_or_add_trPr()
        properties.append(_word_xml("cantSplit"))
        if number < grid.flagged:
            properties.append(_word_xml("tblHeader"))
    for cell in grid.cells:
        target = places[cell.row][cell.column]
        if _is_merged(cell):
            last_row, last_column = _corner(cell)
            target.merge(places[last_row][last_column])
        sides = [side for side in ("top", "left", "bottom", "right") if side in cell.sides]
        lines = "".join(f'<w:{side} w:val="single" w:sz="4" w:color="000000"/>' for side in sides)
        for covered in places[cell.row : cell.row + cell.rows]:
            properties = _element(covered[cell.column]).get_or_add_tcPr()
            properties.append(_word_xml("tcBorders", content=lines))
            if cell.shaded:
                properties.append(_word_xml("shd", f'w:val="clear" w:fill="{_SHADE}"'))
        if grid.centred:
            target.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.CENTER
        texts = cell.text.split("\n")
        for number, text in enumerate(texts):
            paragraph = target.add_paragraph() if number else target.paragraphs[0]
            paragraph.alignment = getattr(WD_ALIGN_PARAGRAPH, cell.align.upper())
            spacing = paragraph.paragraph_format
            spacing.line_spacing = 1
            spacing.space_before = Pt(0 if number else 3)
            spacing.space_after = Pt(3 if number == len(texts) - 1 else 0)
            run = paragraph.add_run(text)
            run.bold, run.font.size = cell.bold or None, Pt(9)
        if cell.inner:
            inner = target.add_table(cell.inner.height, cell.inner.width)
            _word_table(inner, cell.inner, widths[cell.column] - 5)


def _element(cell: Any) -> Any:
    """A Word cell's XML, which python-docx shows only through its paragraphs."""
    return cell.paragraphs[0].paragraph_format.element.getparent()


def convert_to_pdf(sources: Sequence[Path], folder: Path) -> None:
    """In one call, with a profile of its own, so that several can run at once."""
    with tempfile.TemporaryDirectory() as profile:
        line = ["soffice", f"-env:UserInstallation={Path(profile).as_uri()}", "--headless"]
        line += ["--convert-to", "pdf", "--outdir", str(folder), *map(str, sources)]
        subprocess.run(line, check=True, capture_output=True)


# XLSX

_SHEET_COLUMN_MM = 44


def write_xlsx(document: Document, path: Path) -> None:
    book: Any = openpyxl.Workbook()
    sheet, row = book.active, 3
    sheet.title = document.title
    sheet.cell(1, 1, document.title).font = Font(bold=True, size=16)
    for number, (heading, opening, body) in enumerate(document.articles):
        if number and _habit(document, "a sheet for each article"):
            sheet, row = book.create_sheet(heading.replace(":", "")[:31]), 1
        sheet.cell(row, 1, heading).font = Font(bold=True, size=12)
        sheet.cell(row + 1, 1, opening)
        row += 2
        if isinstance(body, Items):
            for item in body.items:
                text = f"{body.marker(item)} {item.text}"
                sheet.cell(row, 1, text).alignment = Alignment("left", indent=1 + 2 * item.depth)
                row += 1
        elif body:
            for place, grid in enumerate(body.grids(can_nest=False)):
                row += bool(place) or _habit(document, "a blank row above a table")
                _sheet_table(sheet, grid, row)
                row += grid.height
        row += 1
    book.save(path)


def _sheet_table(sheet: Any, grid: Grid, top: int) -> None:
    for column in range(grid.width):
        sheet.column_dimensions[get_column_letter(column + 1)].width = _SHEET_COLUMN_MM / 2
    for row in range(grid.height):
        lines = _lines_high(grid, row, [_SHEET_COLUMN_MM] * grid.width)
        sheet.row_dimensions[top + row].height = 15 * lines + 4
    for cell in grid.cells:
        target = sheet.cell(top + cell.row, cell.column + 1)
        target.value, target.number_format = cell.number or (cell.text or None, "General")
        if cell.text.isdecimal() and not cell.number:
            target.value = int(cell.text)
        target.font = Font(name="Calibri", size=11, bold=cell.bold)
        target.alignment = Alignment(cell.align, "center" if grid.centred else "top", wrapText=True)
        lines_around: dict[str, Any] = {side: Side("thin") for side in cell.sides}
        target.border = Border(**lines_around)
        if cell.shaded:
            target.fill = PatternFill("solid", _SHADE)
        if _is_merged(cell):
            last_row, last_column = _corner(cell)
            end = f"{get_column_letter(last_column + 1)}{top + last_row}"
            sheet.merge_cells(f"{target.coordinate}:{end}")


# PPTX

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_NO_TABLE_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
_SLIDE_COUNTERS = {
    "1.": "arabicPeriod",
    "1)": "arabicParenR",
    "(a)": "alphaLcParenBoth",
    "(i)": "romanLcParenBoth",
    "가.": "alphaLcPeriod",  # PowerPoint cannot count in Hangul
}


def _drawing(parent: Any, tag: str, **attributes: str) -> Any:
    return etree.SubElement(parent, _DRAWING + tag, attributes)


def write_pptx(document: Document, path: Path) -> None:
    deck: Any = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = document.title
    for heading, opening, body in document.articles:
        slide = deck.slides.add_slide(deck.slide_layouts[5 if isinstance(body, Tables) else 1])
        slide.shapes.title.text = heading
        if not isinstance(body, Tables):
            _slide_text(slide.placeholders[1], opening, body, _habit(document, "items under"))
            continue
        slide.shapes.add_textbox(Mm(12), Mm(36), Mm(230), Mm(10)).text_frame.text = opening
        left, top = 12.0, 50.0
        is_beside = body.arrangement == "side by side"
        for grid in [t.flat for t in body.tables] if is_beside else body.grids(can_nest=False):
            width, height = _slide_table(slide, grid, left, top)
            left, top = (left + width + 8, top) if is_beside else (left, top + height + 8)
    deck.save(str(path))


def _slide_text(shape: Any, opening: str, items: Items | None, lead_in_is_bullet: bool) -> None:
    frame = shape.text_frame
    frame.text = opening
    for item in items.items if items else ():
        paragraph = frame.add_paragraph()
        paragraph.text, paragraph.level = item.text, item.depth + lead_in_is_bullet
    first, *others = shape.element.txBody.p_lst
    if not lead_in_is_bullet:
        first.get_or_add_pPr().attrib.update({"marL": "0", "indent": "0"})
        _drawing(first.pPr, "buNone")
    if items:
        for item, paragraph in zip(items.items, others, strict=True):
            marker = items.markers[item.depth]
            if marker in _SLIDE_COUNTERS:
                _drawing(paragraph.get_or_add_pPr(), "buAutoNum", type=_SLIDE_COUNTERS[marker])
            else:
                _drawing(paragraph.get_or_add_pPr(), "buChar", char=marker)
    for paragraph in frame.paragraphs:
        paragraph.runs[0].font.size = Pt(18)


def _slide_table(slide: Any, grid: Grid, left: float, top: float) -> tuple[float, float]:
    """Returns its width and height."""
    widths = [width * 1.1 for width in grid.widths_mm()]
    heights = [3 + 4.3 * _lines_high(grid, row, widths) for row in range(grid.height)]
    size = Mm(sum(widths)), Mm(sum(heights))
    shape = slide.shapes.add_table(grid.height, grid.width, Mm(left), Mm(top), *size)
    shape.element.find(f".//{_DRAWING}tableStyleId").text = _NO_TABLE_STYLE
    table = shape.table
    table.first_row, table.horz_banding = bool(grid.flagged), False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Mm(width)
    for row, height in zip(table.rows, heights, strict=True):
        row.height = Mm(height)
    places = [row.tc_lst for row in shape.element.iter(f"{_DRAWING}tr")]
    for cell in grid.cells:
        target = table.cell(cell.row, cell.column)
        if _is_merged(cell):
            target.merge(table.cell(*_corner(cell)))
        target.text = cell.text
        target.vertical_anchor = MSO_ANCHOR.MIDDLE if grid.centred else MSO_ANCHOR.TOP
        for paragraph in target.text_frame.paragraphs:
            paragraph.alignment, paragraph.font.size = getattr(PP_ALIGN, cell.align.upper()), Pt(10)
            for run in paragraph.runs:
                run.font.size, run.font.bold = Pt(10), cell.bold or None
        properties = places[cell.row][cell.column].get_or_add_tcPr()
        for side in ("left", "right", "top", "bottom"):
            if side in cell.sides:
                line = _drawing(properties, f"ln{side[0].upper()}", w="9525")
                _drawing(_drawing(line, "solidFill"), "srgbClr", val="000000")
        if cell.shaded:
            _drawing(_drawing(properties, "solidFill"), "srgbClr", val=_SHADE)
    return sum(widths), sum(heights)


# HWPX

_HANCOM_COUNTERS = {"1": "DIGIT", "a": "LATIN_SMALL", "i": "ROMAN_SMALL", "가": "HANGUL_SYLLABLE"}
_HANCOM_UNITS_PER_MM = 283


def write_hwpx(document: Document, path: Path) -> None:
    file: Any = HwpxDocument.new()

    def add(text: str, shape: str = "0", **font: Any) -> Any:
        run = file.styles.ensure_run(**font)
        return file.add_paragraph(text, para_pr_id_ref=shape, char_pr_id_ref=run)

    add(document.title, bold=True, size=16)
    for heading, opening, body in document.articles:
        add(heading, bold=True)
        add(opening)
        if isinstance(body, Items):
            shapes = _hancom_list_shapes(file, body)
            for item in body.items:
                if _habit(document, "typed markers"):
                    add(f"{'  ' * (item.depth + 1)}{body.marker(item)} {item.text}")
                else:
                    paragraphs = [add(item.text, shapes[item.depth])]
                    indent = 6 * (item.depth + 1)
                    file.styles.apply_paragraph_format(paragraphs=paragraphs, indent_left_mm=indent)
        elif body:
            for grid in body.grids():
                _hancom_table(file, file, grid)
                add("")
    file.save_to_path(path)


def _hancom_list_shapes(file: Any, items: Items) -> list[str]:
    """The paragraph shape of each level."""
    counters = [counter_of(marker) for marker in items.markers]
    levels = [
        {"format": _HANCOM_COUNTERS[counter], "text": marker.replace(counter, f"^{depth}")}
        if counter
        else {"char": marker}
        for depth, (marker, counter) in enumerate(zip(items.markers, counters, strict=True), 1)
    ]
    numbers, bullets = (
        file.styles.ensure_numbering(kind=kind, levels=levels) for kind in ("number", "bullet")
    )
    # python-hwpx puts the bullets last, and the schema wants them after the numberings.
    header = file.oxml.headers[0].element
    header.find(".//{*}numberings").addnext(header.find(".//{*}bullets"))
    return [(numbers if counter else bullets)[depth] for depth, counter in enumerate(counters)]


def _hancom_table(file: Any, parent: Any, grid: Grid) -> None:
    widths = grid.widths_mm()
    table = parent.add_table(
        grid.height,
        grid.width,
        width=int(sum(widths) * _HANCOM_UNITS_PER_MM),
        border_fill_id_ref=file.styles.ensure_border_fill(active_borders=[]),
    )
    table.set_column_widths(widths)
    table.element.set("repeatHeader", str(int(bool(grid.flagged))))
    aligned: dict[str, list[Any]] = {}
    for cell in grid.cells:
        target = table.cell(cell.row, cell.column)
        target.set_text(cell.text, split_paragraphs=True)
        target.element.set("header", str(int(cell.row < grid.flagged)))
        target.element.find("{*}subList").set("vertAlign", "CENTER" if grid.centred else "TOP")
        fill = file.styles.ensure_border_fill(
            border_color="#000000",
            fill_color=f"#{_SHADE}" if cell.shaded else None,
            active_borders=cell.sides,
        )
        table.set_cell_border_fill(cell.row, cell.column, fill)
        aligned.setdefault(cell.align, []).extend(target.paragraphs)
        if cell.bold:
            target.paragraphs[0].char_pr_id_ref = file.styles.ensure_run(bold=True)
        if cell.inner:
            _hancom_table(file, target, cell.inner)
    for align, paragraphs in aligned.items():
        file.styles.apply_paragraph_format(paragraphs=paragraphs, alignment=align.upper())
    for cell in filter(_is_merged, grid.cells):
        table.merge_cells(cell.row, cell.column, *_corner(cell))


# HTML and Markdown

_CSS = f"""
table {{ border-collapse: collapse; margin-bottom: 1.2em }}
td, th {{ padding: 4px 10px; max-width: 14em; vertical-align: top; text-align: left }}
td[colspan] {{ max-width: none }} td:has(table) {{ max-width: none }}
.centred td, .centred th {{ vertical-align: middle }}
.ruled {{ border: 1px solid }} .across {{ border-top: 1px solid; border-bottom: 1px solid }}
.shaded {{ background: #{_SHADE} }} .center {{ text-align: center }} .right {{ text-align: right }}
"""


def write_html(document: Document, path: Path) -> None:
    parts = [
        f'<!DOCTYPE html>\n<html lang="{document.language}"><head><meta charset="utf-8">',
        f"<title>{document.title}</title><style>{_CSS}</style></head><body>",
        f"<h1>{document.title}</h1>",
    ]
    for heading, opening, body in document.articles:
        parts += [f"<h2>{heading}</h2>", f"<p>{opening}</p>"]
        if isinstance(body, Items):
            parts.append(_html_list(body))
        elif body:
            parts += map(_html_table, body.grids())
    path.write_text("\n".join([*parts, "</body></html>\n"]), encoding="utf-8")


def _html_list(items: Items, parents: tuple[str, ...] = ()) -> str:
    children = [item.text for item in items.items if item.parents == parents]
    if not children:
        return ""
    content = "".join(
        f"<li>{text}{_html_list(items, (*parents, text))}</li>\n" for text in children
    )
    counter = counter_of(items.markers[len(parents)])
    if counter == "가":
        return f'<ol style="list-style-type: hangul">\n{content}</ol>'
    return f'<ol type="{counter}">\n{content}</ol>' if counter else f"<ul>\n{content}</ul>"


def _html_table(grid: Grid, has_css: bool = True) -> str:
    def cell_of(cell: Cell) -> str:
        tag = "th" if cell.row < grid.flagged else "td"
        spans = {"rowspan": cell.rows, "colspan": cell.columns}
        attributes = "".join(f' {name}="{span}"' for name, span in spans.items() if span > 1)
        if has_css:
            classes = [cell.rules.split()[-1], cell.align, *(["shaded"] if cell.shaded else [])]
            attributes += f' class="{" ".join(classes)}"'
        text = escape(cell.text).replace("\n", "<br>")
        content = _html_table(cell.inner, has_css) if cell.inner else text
        return f"<{tag}{attributes}>{f'<b>{content}</b>' if cell.bold else content}</{tag}>"

    def parts() -> Iterator[str]:
        yield '<table class="centred">' if grid.centred and has_css else "<table>"
        for is_header, rows in groupby(range(grid.height), lambda row: row < grid.flagged):
            yield "<thead>" if is_header else "<tbody>"
            yield from (f"<tr>{''.join(map(cell_of, grid.row(row)))}</tr>" for row in rows)
            yield "</thead>" if is_header else "</tbody>"
        yield "</table>"

    return "\n".join(parts())


def write_markdown(document: Document, path: Path) -> None:
    parts = [f"# {document.title}"]
    for heading, opening, body in document.articles:
        parts += [f"## {heading}", opening]
        if isinstance(body, Items):
            parts.append("\n".join(_markdown_item(body, item) for item in body.items))
        elif body:
            for table in body.tables:
                has_spans = any(map(_is_merged, table.grid.cells))
                needs_html = bool(table.asides) or any(
                    cell.inner or (cell.row == 0 and _is_merged(cell)) for cell in table.grid.cells
                )
                if needs_html or (has_spans and _habit(document, "HTML for merged cells")):
                    parts.append(_html_table(table.grid, has_css=False))
                else:
                    parts.append(_pipe_table(table.grid))
    path.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _markdown_item(items: Items, item: Item) -> str:
    marker = f"{item.position}." if counter_of(items.markers[item.depth]) else "-"
    return f"{'    ' * item.depth}{marker} {item.text}"


def _pipe_table(grid: Grid) -> str:
    """A cell that is merged down is repeated, and a band is a bold first cell."""
    rows = [[""] * grid.width for _ in range(grid.height)]
    for cell in grid.cells:
        text = cell.text.replace("\n", "<br>")
        for row in rows[cell.row : cell.row + cell.rows]:
            row[cell.column] = f"**{text}**" if cell.bold and cell.row else text
    rows.insert(1, ["---"] * grid.width)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


WRITERS: dict[str, Callable[[Document, Path], None]] = {
    "docx": write_docx,
    "xlsx": write_xlsx,
    "pptx": write_pptx,
    "hwpx": write_hwpx,
    "html": write_html,
    "md": write_markdown,
}
