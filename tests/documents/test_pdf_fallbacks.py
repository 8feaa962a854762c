"""A page is read whatever fonts a machine has, and by pypdf where PDFium finds nothing.

Neither way may bring back what the eye does not see.
"""

import json
import subprocess
import sys

import pypdfium2
import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from rag.documents import notices
from rag.text.strings import squash
from tests.support import ROOT
from tests.support.fonts import write_inkless_font
from tests.support.pdfs import KOREAN, draw, write_pdf
from tests.support.reading import Read

RULE, OLD = "연차휴가는 20일로 한다.", "연차휴가는 10일로 한다."
OLD_AT = (60, 500)


def write_old(canvas, *, mode=0, size=11, scale=100, at=OLD_AT):
    text = canvas.beginText(*at)
    text.setFont(KOREAN, size)
    text.setTextRenderMode(mode)
    text.setHorizScale(scale)
    text.textOut(OLD)
    canvas.drawText(text)


def white(canvas):
    canvas.setFillGray(1)
    write_old(canvas)


def covered(canvas):
    write_old(canvas)
    canvas.setFillGray(1)
    canvas.rect(50, 490, 200, 30, stroke=0, fill=1)


def struck(canvas):
    write_old(canvas)
    canvas.line(60, 503.5, 60 + stringWidth(OLD, KOREAN, 11), 503.5)


def clipped(canvas):
    path = canvas.beginPath()
    path.rect(0, 0, 10, 10)
    canvas.clipPath(path, stroke=0)
    write_old(canvas)


HIDING = {
    "white": white,
    "covered": covered,
    "struck": struck,
    "clipped": clipped,
    "unpainted": lambda canvas: write_old(canvas, mode=3),
    "tiny": lambda canvas: write_old(canvas, size=0.001),
    "squeezed": lambda canvas: write_old(canvas, scale=0),
    "off the page": lambda canvas: write_old(canvas, at=(60, 5000)),
}


def beside_the_rule(hide, *, is_sideways=False):
    def page(canvas):
        if is_sideways:
            canvas.translate(595, 0)
            canvas.rotate(90)
        draw(canvas, [RULE], y=540)
        hide(canvas)

    return page


def letter_by_letter(canvas):
    for number, letter in enumerate(RULE):
        draw(canvas, [letter], x=60 + stringWidth(RULE[:number], KOREAN, 11), font=KOREAN)


def white_on_black(canvas):
    """White on dark may be hidden, so it is judged by its ink, of which the font gives none."""
    canvas.rect(50, 650, 200, 30, fill=1)
    canvas.setFillGray(1)
    draw(canvas, [RULE])


PAGES = {
    "sideways": beside_the_rule(lambda canvas: None, is_sideways=True),
    "letter by letter": letter_by_letter,
    "white on black": white_on_black,
    **{name: beside_the_rule(hide, is_sideways=True) for name, hide in HIDING.items()},
}


@pytest.fixture(scope="module", params=["an inkless font", "no font"])
def readings(request, tmp_path_factory):
    fonts, folder = tmp_path_factory.mktemp("fonts"), tmp_path_factory.mktemp("pages")
    if request.param == "an inkless font":
        write_inkless_font(fonts / "inkless.ttf")
    files = [write_pdf(folder / f"{name}.pdf", [page]) for name, page in PAGES.items()]
    command = [sys.executable, "-m", "tests.support.fonts", fonts, *files]
    found = json.loads(subprocess.check_output(command, cwd=ROOT))
    if request.param == "an inkless font" and sys.platform == "linux":
        assert found["sideways"]["unaided"] == 0  # so the font does trip PDFium
    return found


@pytest.mark.parametrize("name", PAGES)
def test_what_is_seen_is_read_and_can_be_marked_whatever_the_fonts(readings, name):
    reading = readings[name]
    assert squash(reading["text"]) == squash("".join(reading["lines"])) == squash(RULE)


@pytest.fixture
def pdfium_finds_nothing(monkeypatch):
    def without_text(page):
        for item in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT]):
            pypdfium2.raw.FPDFPageObj_SetIsActive(item.raw, False)

    monkeypatch.setattr("rag.documents.read.pdf.glyphs.keep_inkless_text", without_text)


@pytest.mark.usefixtures("pdfium_finds_nothing")
class TestWherePdfiumFindsNoText:
    def test_the_second_reader_reads_the_page(self, tmp_path):
        read = Read(write_pdf(tmp_path / "a.pdf", [PAGES["sideways"], []]))
        assert read.texts == [RULE]
        assert [page.notices for page in read.pages] == [(), (notices.NO_TEXT,)]

    @pytest.mark.parametrize("name", HIDING)
    def test_but_not_one_that_may_hide_text(self, tmp_path, name):
        read = Read(write_pdf(tmp_path / "a.pdf", [beside_the_rule(HIDING[name])]))
        assert (read.texts, read.pages[0].notices) == ([], (notices.NO_TEXT,))


@pytest.mark.parametrize("name", ["white", "covered", "struck", "unpainted", "off the page"])
def test_a_page_with_nothing_but_hidden_text_stays_empty(tmp_path, name):
    assert Read(write_pdf(tmp_path / "a.pdf", [HIDING[name]])).texts == []


@pytest.mark.parametrize(
    ("name", "notice"), [("covered", notices.HIDDEN), ("struck", notices.STRUCK_OUT)]
)
def test_a_file_that_only_pypdf_opens_is_read_without_its_hidden_text(tmp_path, name, notice):
    path = write_pdf(tmp_path / "a.pdf", [beside_the_rule(HIDING[name])])
    path.write_bytes(path.read_bytes().replace(b"/Root", b"/Rooo"))
    with pytest.raises(pypdfium2.PdfiumError):
        pypdfium2.PdfDocument(path)
    read = Read(path)
    assert (read.texts, read.pages[0].notices) == ([RULE], (notice,))


@pytest.mark.parametrize(("grey", "texts"), [(0, {RULE, OLD}), (1, {RULE})])
def test_a_stamp_along_the_margin_is_read_only_if_it_is_seen(tmp_path, grey, texts):
    def page(canvas):
        draw(canvas, [RULE] * 3)
        canvas.rotate(90)
        canvas.setFillGray(grey)
        write_old(canvas, at=(300, -20))

    assert set(Read(write_pdf(tmp_path / "a.pdf", [page])).texts) == texts
