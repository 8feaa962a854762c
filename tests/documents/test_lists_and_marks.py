"""List depth, ticks, crosses and equations, and what a slide, a sheet or a style hides."""

import io
import zipfile

import pytest
from openpyxl import Workbook
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image as SheetImage
from openpyxl.formatting.rule import IconSetRule
from PIL import Image
from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.util import Pt
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from rag.documents import notices
from rag.documents.read.equations import hancom_equation
from rag.documents.read.flow import lines_in
from rag.documents.read.icons import mark_of
from rag.documents.read.readers import read_pages
from rag.documents.read.spreadsheets.reader import read_sheets, read_workbook
from rag.errors import DocumentError
from rag.text.figures.finding import normalised
from tests.support.office import docx_table, paragraph, run, write_docx, write_hwpx, write_zip
from tests.support.reading import Read


def lines(path):
    return [line for raw_page in read_pages(path) for line in lines_in(raw_page.blocks)]


def texts(path):
    """A line in doubt ends in "!"."""
    return [line.text + "!" * bool(line.doubt) for line in lines(path)]


def depths(path):
    return [line.depth for line in lines(path)]


def noted(path):
    return {notice for raw_page in read_pages(path) for notice in raw_page.notices}


def saved(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def icon():
    Image.new("RGB", (16, 16), "red").save(data := io.BytesIO(), "PNG")
    return io.BytesIO(data.getvalue())


def slide(layout=6):
    deck = Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[layout])


def text_box(shapes, text, top):
    box = shapes.add_textbox(Pt(100), Pt(top), Pt(400), Pt(40))
    box.text_frame.text = text
    return box


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as package:
        parts = {name: package.read(name).replace(old, new) for name in package.namelist()}
    return write_zip(path, parts)


def test_docx_lists_nest_by_level_and_by_indent(tmp_path):
    def level(number, left):
        return (
            f'<lvl w:ilvl="{number}"><numFmt w:val="bullet"/><lvlText w:val="\uf0d8"/>'
            f'<pPr><ind w:left="{left}" w:hanging="360"/></pPr>'
            '<rPr><rFonts w:ascii="Wingdings"/></rPr></lvl>'
        )

    def item(text, name, number=0):
        return paragraph(text, f'<numPr><ilvl w:val="{number}"/><numId w:val="{name}"/></numPr>')

    numbering = "".join(
        f'<abstractNum w:abstractNumId="{name}">{levels}</abstractNum>'
        f'<num w:numId="{name}"><abstractNumId w:val="{name}"/></num>'
        for name, levels in ((1, level(0, 360) + level(1, 720)), (2, level(0, 1080)))
    )
    more = paragraph("More.", '<ind w:left="360"/>')
    body = item("a", 1) + item("b", 1, 1) + item("c", 2) + item("d", 1) + more + paragraph("End.")
    path = write_docx(tmp_path / "a.docx", body, numbering=numbering)
    assert (depths(path), texts(path)[0]) == ([1, 2, 3, 1, 1, 0], "• a")


def test_hwpx_bullets_nest_by_indent(tmp_path):
    header = "".join(
        f'<paraPr id="{n}"><heading type="BULLET" idRef="1" level="0"/>'
        f'<margin><left value="{n * 2000}"/></margin></paraPr>'
        for n in (0, 1)
    )
    body = "".join(f'<p paraPrIDRef="{n}"><run><t>항목</t></run></p>' for n in (0, 1, 1, 0))
    assert depths(write_hwpx(tmp_path / "a.hwpx", body, header)) == [1, 2, 2, 1]


def test_web_lists_nest(tmp_path):
    page = "<ul><li><p>a<p>more<ul><li>b</ul><li>c</li><ul><li>d</ul></ul><p>end"
    assert depths(saved(tmp_path / "a.html", page)) == [1, 1, 2, 1, 2, 0]
    assert depths(saved(tmp_path / "a.md", "- a\n  - b\n\n  more\n\nend")) == [1, 2, 1, 0]
    typed = "<h1>Cars</h1><p>Read this.<ul><li>• Never do this<ul><li>• Tow a trailer"
    read = Read(saved(tmp_path / "b.html", typed))
    assert read.sentence("Tow").lead_in == read.sentence("Never").number


def test_a_slide_takes_its_bullets_and_its_own_text_from_the_layout(tmp_path):
    deck, first = slide(1)
    frame = first.placeholders[1].text_frame
    frame.text = "Drivers must never:\nTow a trailer"
    frame.paragraphs[1].level = 1
    for text, top in (("Repay it within 18 months.", 400), ("ACME", 500)):
        first.slide_layout.shapes._spTree.append(text_box(first.shapes, text, top).element)
    deck.slides.add_slide(first.slide_layout)
    deck.save(path := tmp_path / "a.pptx")
    assert texts(path) == ["• Drivers must never:", "– Tow a trailer", "Repay it within 18 months."]
    assert depths(path) == [1, 2, 0]
    assert texts(rewritten(path, b"presentation.main", b"slideshow.main"))[0].endswith("never:")


def test_a_docx_table_style_marks_the_header(tmp_path):
    styles = (
        '<style w:styleId="t"><tblStylePr w:type="firstRow"><rPr><b/></rPr></tblStylePr></style>'
    )
    for switch in (0, 1):
        look = f'<tbl><tblPr><tblStyle w:val="t"/><tblLook w:firstRow="{switch}"/></tblPr>'
        table = docx_table([["Grade", "Days"], ["A", "5"]]).replace("<tbl>", look)
        path = write_docx(tmp_path / "a.docx", table, styles=styles)
        assert [line.bold for line in lines(path)] == [switch, switch, False, False]


@pytest.mark.parametrize(
    ("mark", "names"),
    [
        ("✓", ["(tick)", "img/ico_check.gif?v=2", "Checkmark with solid fill", "fa-check", "가능"]),
        (
            "✗",
            ["(error)", "redCross.png", "bi-x-lg", "emoji/274c.png", "Not included", "닫기 윤곽선"],
        ),
        ("☐", ["checkbox-off", "unchecked.svg"]),
        ("❌", ["❌"]),
        ("[?]", ["Picture 3", "no smoking", "check-in desk", "image1.png", "no/yes/a1.png"]),
        ("", ["bullet01.gif", "spacer.gif", "Red Cross logo", "ico_hwp.gif"]),
    ],
)
def test_a_small_picture_is_told_by_its_name(mark, names):
    assert [mark_of([name], 12, 12) for name in names] == [mark] * len(names)
    assert mark_of(names, 300, 200) == ""


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('<ul><li><img alt="(error)" src="a.svg"> Dropbox', ["• ✗ Dropbox"]),
        ('<ul><li><img src="a1.png" width=16 height=16> Dropbox', ["• [?] Dropbox!"]),
        ('<ul><li><i class="fa fa-times"></i><p>Dropbox', ["• ✗ Dropbox"]),
        ('<ul><li><span class="material-icons">close</span> Dropbox', ["• ✗ Dropbox"]),
        ('<ul><li><svg class="octicon octicon-x"><path/></svg> Dropbox', ["• ✗ Dropbox"]),
        ('<ul><li><div class="checkbox checkbox-off"></div> Dropbox', ["• ☐ Dropbox"]),
        ('<ul class="inline-task-list"><li class="checked">a<li>b', ["• ☑ a", "• ☐ b"]),
        ('<style>.no li:before{content:"\\2717"}</style><ul class=no><li>a', ["• ✗ a"]),
        ('<button><i class="fa fa-times"></i></button>Rules', ["Rules"]),
        ('<table><tr><td><img src="a1.gif"><td>Rules<td><img src="a2.gif"></table>', ["Rules"]),
        ("<p>Pay <math><mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", ["Pay 1 1/2"]),
        (
            "<style>.t .old{text-decoration:line-through}</style><p class=t><i class=old>1</i>5",
            ["5"],
        ),
        ("<style>p>i.a.b{display:none}</style><p><i class='a b'>1</i><i class=a>5</i>", ["5"]),
        ("<style>body{display:none}</style><body><p>Rules", ["Rules"]),
        ('<%@ page language="java" %><?php if ($a > 1) { ?><p>Rules', ["Rules"]),
    ],
    ids=range(15),
)
def test_what_a_web_page_draws(tmp_path, page, expected):
    assert texts(saved(tmp_path / "a.html", page)) == expected


def test_selectors_that_would_take_for_ever_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("rag.documents.read.css._STEPS_A_PAGE", 0)
    page = f"<style>p {'div ' * 20}{{display:none}}</style>{'<div>' * 100}Rules"
    with pytest.raises(DocumentError, match="too intricate"):
        lines(saved(tmp_path / "a.html", page))


def test_markdown_tasks_and_shortcodes(tmp_path):
    path = saved(tmp_path / "a.md", "- [x] Drive\n- [ ] Box\n- :x: Dropbox :smile:")
    assert texts(path) == ["• ☑ Drive", "• ☐ Box", "• ✗ Dropbox :smile:"]


@pytest.mark.parametrize(("name", "shown"), [("cross.png", "✗"), ("a1.png", "[?]!")])
def test_a_picture_in_a_cell_is_kept_in_every_format(tmp_path, name, shown):
    rows = [["Perk", "Interns"], ["Gym", ""]]

    drawing = (
        f'<r><drawing><extent cx="150000" cy="150000"/><docPr name="{name}"/><pic/></drawing></r>'
    )
    table = docx_table([rows[0], ["Gym", paragraph(drawing)]])
    assert texts(write_docx(tmp_path / "a.docx", table))[-1] == shown

    picture = f'<pic><sz width="1200" height="1200"/><shapeComment>원본 그림의 이름: {name}'
    cell = "<tc><subList><p><run>{}</run></p></subList></tc>".format
    table = f"<tr>{cell('<t>Perk</t>')}{cell('<t>Interns</t>')}</tr>"
    table += f"<tr>{cell('<t>Gym</t>')}{cell(picture + '</shapeComment></pic>')}</tr>"
    path = write_hwpx(tmp_path / "a.hwpx", f"<p><run><tbl>{table}</tbl></run></p>")
    assert texts(path)[-1] == shown

    path = saved(tmp_path / "a.md", f"|Perk|Interns|\n|-|-|\n|Gym|![]({name})|")
    assert texts(path)[-1] == shown

    deck, first = slide()
    table = first.shapes.add_table(2, 2, 0, 0, Pt(400), Pt(80)).table
    for place, text in zip(table.iter_cells(), [*rows[0], *rows[1]], strict=True):
        place.text = text
    first.shapes.add_picture(icon(), Pt(290), Pt(50)).name = name
    deck.save(tmp_path / "a.pptx")
    assert texts(tmp_path / "a.pptx")[-1] == shown

    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.active.add_image(SheetImage(icon()), "B2")
    book.save(path := tmp_path / "a.xlsx")
    assert texts(rewritten(path, b'descr="Picture"', f'descr="{name}"'.encode()))[-1] == shown


def test_a_pdf_with_a_picture_in_a_cell_and_slanted_strokes(tmp_path):
    canvas = Canvas(str(path := tmp_path / "a.pdf"))
    canvas.drawString(60, 700, "The fee is")
    canvas.drawString(120, 700, "$250")
    canvas.drawString(152, 700, "$300 a year.")
    canvas.line(119, 699, 148, 709)
    for number in range(3):
        canvas.drawString(60, 640 - 15 * number, "Staff may park in the yard on all working days.")
    canvas.line(60, 608, 300, 650)
    canvas.grid([60, 200, 340], [500, 460, 420])
    canvas.line(60, 500, 200, 460)
    for text, x, y in (
        ("Who", 165, 485),
        ("Perk", 65, 465),
        ("Interns", 210, 475),
        ("Gym", 65, 435),
    ):
        canvas.drawString(x, y, text)
    canvas.drawImage(ImageReader(icon()), 260, 432, 14, 14)
    canvas.save()
    read = texts(path)
    assert (read[0], noted(path)) == ("The fee is $300 a year.", {notices.STRUCK_OUT})
    assert all(text.endswith("days.!") for text in read[1:4])
    assert read[4:] == ["Who", "Perk", "Interns", "Gym", "[?]!"]


@pytest.mark.parametrize(
    ("script", "text", "is_sure"),
    [
        ("{3} over {4}", "3/4", True),
        ("1 {1} over {2}", "1 1/2", True),
        ("월액 TIMES LEFT ( {근무 일수} over 30일 RIGHT )", "월액 × ((근무 일수)/30일)", True),
        ("{a+b} over 2", "(a + b)/2", True),
        ("sqrt {x} + y ^{2}", "√x + y^2", True),
        ("a+b over c", "a + b/c", False),
        ("sum _{i=1} ^{n} x", "∑_(i = 1)^n x", False),
    ],
    ids=range(7),
)
def test_hancom_equations(script, text, is_sure):
    assert hancom_equation(script)[:2] == (text, is_sure)
    assert not hancom_equation("{" * 2000 + script).is_sure


def test_equations_stand_in_their_sentences(tmp_path):
    def equation(script):
        return f"<equation><script>{script}</script></equation>"

    body = f"<t>성적이 C</t>{equation('{} ^{+}')}<t>이면 수당의</t>"
    body += f"{equation('3 over 4')}<t>을 준다.</t>"
    path = write_hwpx(tmp_path / "a.hwpx", f"<p><run>{body}</run></p>")
    assert texts(path) == ["성적이 C+이면 수당의 3/4을 준다."]
    fraction = f"<oMath><f><num>{run('1')}</num><den>{run('2')}</den></f></oMath>"
    total = f"<oMath><nary><e>{run('x')}</e></nary></oMath>"
    body = paragraph(run("Pay 1") + fraction + run("days.")) + paragraph(total)
    assert texts(write_docx(tmp_path / "a.docx", body)) == ["Pay 1 1/2 days.", "∫ x!"]
    assert normalised("1 1/2 days, 2¼, ½, 3 1/4분기") == "1.5 days, 2.25, 1/2, 3 1/4분기"


def test_text_that_a_slide_does_not_show(tmp_path):
    def patch(left, top, width):
        shape = first.shapes.add_shape(1, Pt(left), Pt(top), Pt(width), Pt(40))
        shape.fill.solid()
        shape.fill.fore_color.rgb = RGBColor(0, 0, 128)

    deck, first = slide()
    patch(100, 400, 400)
    text_box(first.shapes, "The fee is $10.", 100)
    patch(100, 100, 400)
    text_box(first.shapes, "The fee is $20.", 200)
    patch(190, 200, 60)
    for text, top in (("The fee is $30.", 300), ("The fee is $40.", 400)):
        font = text_box(first.shapes, text, top).text_frame.paragraphs[0].runs[0].font
        font.color.theme_color = MSO_THEME_COLOR.BACKGROUND_1
    deck.save(path := tmp_path / "a.pptx")
    assert (texts(path), noted(path)) == (["The fee is $20.!", "The fee is $40."], {notices.HIDDEN})


def book_of(path, value, number_format="General", change=lambda sheet: None):
    book = Workbook()
    book.active.append(["항목", "값"])
    book.active.append(["기준", value])
    book.active["B2"].number_format = number_format
    change(book.active)
    book.save(path)
    return path


def test_a_note_is_read_if_it_is_set_to_show(tmp_path):
    def add_note(sheet):
        sheet["B2"].comment = Comment("Needs a helmet.", "HR")

    path = book_of(tmp_path / "a.xlsx", 30, change=add_note)
    assert (texts(path)[-1], noted(path)) == ("30", {notices.HIDDEN})
    rewritten(path, b"visibility:hidden", b"visibility:visible")
    assert (texts(path)[-2:], noted(path)) == (["30", "* Needs a helmet."], set())
    assert read_sheets(path)[0].rows[1].texts[1] == "30"


def test_a_cell_whose_look_is_not_known_is_in_doubt(tmp_path):
    def add_icons(sheet):
        rule = IconSetRule("3Symbols", "num", [0, 1, 2], showValue=False)
        sheet.conditional_formatting.add("B2:B9", rule)

    path = tmp_path / "a.xlsx"
    assert texts(book_of(path, 1, change=add_icons))[-1] == "1!"
    assert texts(book_of(path, 5, '"$"#,##0_);("$"#,##0)'))[-1] == "$5!"
    assert texts(book_of(path, 5, "0 k"))[-1] == "5!"


def test_workbooks_as_other_programs_save_them(tmp_path):
    def value(path):
        return read_workbook(path)[0].rows[1].cells[1]

    path = rewritten(book_of(tmp_path / "a.xlsx", 45658, "0.00"), b'numFmtId="2"', b'numFmtId="31"')
    assert value(path).text == "2025년 01월 01일"
    assert str(value(path).value) == "2025-01-01 00:00:00"
    rewritten(path, b'<fill><patternFill patternType="gray125"/></fill>', b"<fill/>")
    for name in (b"spreadsheetml", b"officeDocument"):
        old = b"http://schemas.openxmlformats.org/%s/2006/" % name
        rewritten(path, old, b"http://purl.oclc.org/ooxml/%s/" % name)
    assert value(path).text == "2025년 01월 01일"
    rewritten(book_of(path, "=5*3"), b"<v></v>", b"<v>0</v>")
    assert b"<v>0</v>" in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert (value(path).text, value(path).is_unsaved) == ("", True)
