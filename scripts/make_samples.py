"""Render the sample policies in data/sources/*.md to data/docs/*.pdf.

The sources use a small part of Markdown, one paragraph a line: "# " for the title, "> " for the
lines under it, "## " and "### " for headings, "1. " and "- " for list items, and pipe tables.
The same sources, fonts and reportlab version give the same bytes.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

from reportlab.lib import colors
from reportlab.lib.enums import TA_CENTER, TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Flowable, Frame, PageTemplate, Paragraph, Table

DATA = Path(__file__).resolve().parent.parent / "data"
FONT_DIR = Path("/usr/share/fonts/truetype/nanum")
REGULAR, BOLD = "NanumGothic", "NanumGothicBold"
PAGE_WIDTH, PAGE_HEIGHT = A4
MARGIN = 25 * mm
TEXT_WIDTH = PAGE_WIDTH - 2 * MARGIN

BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=10.5, leading=18, spaceAfter=3)
BODY.allowOrphans = 1  # As in a word processor, a paragraph may break after its first line.
HEADING = ParagraphStyle("heading", BODY, fontName=BOLD, spaceBefore=9, keepWithNext=True)
TITLE = ParagraphStyle("title", HEADING, fontSize=20, leading=32, alignment=TA_CENTER)
CHAPTER = ParagraphStyle("chapter", HEADING, fontSize=13, spaceBefore=16, alignment=TA_CENTER)
SECTION = ParagraphStyle("section", HEADING, fontSize=12, spaceBefore=14)
# Kept with its table, an annex heading would push a long table whole onto the next page.
ANNEX = ParagraphStyle("annex", HEADING, spaceBefore=16, keepWithNext=False)
NOTE = ParagraphStyle("note", BODY, fontSize=9, leading=13, alignment=TA_RIGHT)
CLAUSE = ParagraphStyle("clause", BODY, leftIndent=14, firstLineIndent=-14)
ITEM = ParagraphStyle("item", BODY, leftIndent=28, firstLineIndent=-13, spaceAfter=1)
CELL = ParagraphStyle("cell", BODY, fontSize=9.5, leading=14)
HEAD_CELL = ParagraphStyle("head-cell", CELL, fontName=BOLD, alignment=TA_CENTER)

# The first pattern that matches a line picks its style; group 1 is the text to print.
LINE_STYLES = [
    (r"# (.+)", TITLE),
    (r"## (\d.+|Appendix.+)", SECTION),
    (r"## (.+)", CHAPTER),
    (r"### (\[별표.+)", ANNEX),
    (r"### (.+)", HEADING),
    (r"> (.+)", NOTE),
    (r"([①-⑳] .+)", CLAUSE),
    (r"((?:\d+\.|-) .+)", ITEM),
]


def paragraph(line: str) -> Paragraph:
    for pattern, style in LINE_STYLES:
        if match := re.fullmatch(pattern, line):
            return Paragraph(escape(match[1]), style)
    return Paragraph(escape(line), BODY)


def table(lines: list[str]) -> Table:
    """Build a ruled table whose header row repeats on every page it reaches."""
    head, _rule, *body = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    # The constant keeps a column of short cells from being squeezed by one of long cells.
    weights = [
        40 + max(pdfmetrics.stringWidth(cell, REGULAR, CELL.fontSize) for cell in column)
        for column in zip(head, *body, strict=True)
    ]
    rows = [[Paragraph(escape(cell), HEAD_CELL) for cell in head]]
    rows += [[Paragraph(escape(cell), CELL) for cell in row] for row in body]
    return Table(
        rows,
        colWidths=[TEXT_WIDTH * weight / sum(weights) for weight in weights],
        repeatRows=1,
        spaceBefore=4,
        spaceAfter=8,
        style=[
            ("FONTNAME", (0, 0), (-1, -1), REGULAR),
            ("GRID", (0, 0), (-1, -1), 0.5, colors.black),
            ("BACKGROUND", (0, 0), (-1, 0), colors.gainsboro),
            ("VALIGN", (0, 0), (-1, -1), "MIDDLE"),
            ("TOPPADDING", (0, 0), (-1, -1), 5),
            ("BOTTOMPADDING", (0, 0), (-1, -1), 4),
        ],
    )


def flowables(lines: list[str]) -> Iterator[Flowable]:
    for is_table, group in groupby(lines, key=lambda line: line.startswith("|")):
        if is_table:
            yield table(list(group))
        else:
            yield from (paragraph(line) for line in group if line)


def render(source: Path, target: Path) -> None:
    lines = [line.strip() for line in source.read_text(encoding="utf-8").splitlines()]
    title = lines[0].removeprefix("# ")

    def header(canvas: Canvas, _doc: BaseDocTemplate) -> None:
        canvas.saveState()
        canvas.setFont(REGULAR, 8.5)
        canvas.setFillGray(0.35)
        canvas.drawString(MARGIN, PAGE_HEIGHT - 16 * mm, title)
        canvas.setLineWidth(0.3)
        canvas.line(MARGIN, PAGE_HEIGHT - 18 * mm, PAGE_WIDTH - MARGIN, PAGE_HEIGHT - 18 * mm)
        canvas.restoreState()

    def footer(canvas: Canvas, _doc: BaseDocTemplate) -> None:
        canvas.setFont(REGULAR, 9)
        canvas.drawCentredString(PAGE_WIDTH / 2, 14 * mm, f"- {canvas.getPageNumber()} -")

    frame = Frame(
        MARGIN, MARGIN, TEXT_WIDTH, PAGE_HEIGHT - 2 * MARGIN, leftPadding=0, rightPadding=0
    )
    BaseDocTemplate(
        str(target),
        pagesize=A4,
        pageTemplates=[PageTemplate(frames=[frame], onPage=header, onPageEnd=footer)],
        title=title,
        author="승승장구몰",
        subject="Sample policy of a fictional shop",
        initialFontName=REGULAR,
        invariant=1,
    ).build(list(flowables(lines)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Render data/sources/*.md to data/docs/*.pdf.")
    parser.add_argument(
        "--font-dir",
        type=Path,
        default=FONT_DIR,
        help=f"folder with {REGULAR}.ttf and {BOLD}.ttf (default: %(default)s)",
    )
    font_dir: Path = parser.parse_args().font_dir
    for name in (REGULAR, BOLD):
        path = font_dir / f"{name}.ttf"
        if not path.is_file():
            sys.exit(f"error: {path} not found; install fonts-nanum or pass --font-dir")
        pdfmetrics.registerFont(TTFont(name, str(path)))

    (DATA / "docs").mkdir(exist_ok=True)
    for source in sorted((DATA / "sources").glob("*.md")):
        target = DATA / "docs" / f"{source.stem}.pdf"
        render(source, target)
        print(target.relative_to(DATA.parent))


if __name__ == "__main__":
    main()
