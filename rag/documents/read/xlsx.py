"""An Excel workbook as a document: its visible sheets, and what is drawn over them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rag.documents import notices
from rag.documents.blocks import RawPage
from rag.documents.options import ReadOptions
from rag.documents.read.flow import Flow, Picture
from rag.documents.read.packages import Package, attribute, relations
from rag.documents.read.paragraphs import Paragraph
from rag.documents.read.sheets import sheet_pages
from rag.documents.read.spreadsheets.reader import read_workbook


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
