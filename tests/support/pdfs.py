"""Small PDFs made on the spot. The Korean font is one that every reader has, so none is needed."""

import pypdfium2
import pytest
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from rag.documents.read.programs import missing_for_ocr

needs_ocr = pytest.mark.skipif(bool(missing_for_ocr()), reason=str(missing_for_ocr()))
KOREAN = "HYSMyeongJo-Medium"
pdfmetrics.registerFont(UnicodeCIDFont(KOREAN))


def new_pdf(path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    return Canvas(str(path), pagesize=(595, 842), invariant=1, **options)


def draw(canvas, lines, x=60, y=660, size=11, font=None):
    for number, line in enumerate(lines):
        canvas.setFont(font or ("Helvetica" if line.isascii() else KOREAN), size)
        canvas.drawString(x, y - number * size * 1.6, line)


def write_pdf(path, pages, **options):
    """Each page is a list of lines, or a function that draws on the canvas."""
    canvas = new_pdf(path, **options)
    for page in pages:
        page(canvas) if callable(page) else draw(canvas, page)
        canvas.showPage()
    canvas.save()
    return path


def draw_table(canvas, rows, *, top=640, sides=True, walls=True, floors=True, step=110):
    """None in a cell merges it with the one above, and "<" with the one to its left."""
    height, right = 26, 60 + step * len(rows[0])
    for number, row in enumerate(rows):
        y = top - height * number
        for column, text in enumerate(row):
            x = 60 + step * column
            if text not in (None, "<"):
                draw(canvas, [text], x=x + 6, y=y - 17, size=10)
            if floors and text is not None:
                canvas.line(x, y, x + step, y)
            if walls and text != "<" and (column or sides):
                canvas.line(x, y, x, y - height)
    bottom = top - height * len(rows)
    if floors:
        canvas.line(60, bottom, right, bottom)
    if walls and sides:
        canvas.line(right, top, right, bottom)


def raw_pdf(path, font, content):
    """One page with the font dictionary and content stream given, for fonts reportlab lacks."""
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
        f"/Resources<</Font<</F {font}>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
    ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n", encoding="latin-1")
    return path


def scan_of(source, *, turn=0.0, stamp=None, crop=(0, 0, 0, 0)):
    with pypdfium2.PdfDocument(source) as document:
        image = document[0].render(scale=200 / 72, grayscale=True, crop=crop).to_pil()
    image = image.rotate(turn, expand=True, fillcolor=255, resample=3)

    def page(canvas):
        size = image.width * 72 / 200, image.height * 72 / 200
        canvas.setPageSize(size)
        canvas.drawImage(ImageReader(image), 0, 0, *size)
        draw(canvas, [stamp] if stamp else [], y=size[1] - 20)

    return page
