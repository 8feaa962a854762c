"""Small PDFs made on the spot. The Korean font is one that every reader has, so none is needed."""

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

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
