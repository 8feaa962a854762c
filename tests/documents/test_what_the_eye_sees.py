"""What is struck out, hidden, raised, ticked or typed into a field, in every format."""

import base64
import io
import zipfile
from functools import cache

import pypdfium2
import pytest
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, FloatObject, NameObject
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from rag.documents import notices
from rag.errors import DocumentError
from rag.text.figures.finding import figures_in, normalised
from tests.support.office import docx_table, paragraph, run, write_docx, write_hwpx
from tests.support.pdfs import draw, needs_ocr, write_pdf
from tests.support.reading import Read

START, END = "Leave is ", "20 days a year."
OLD_AT, NEW_AT = (60 + stringWidth(text, "Helvetica", 11) for text in (START, START + "10"))
FILLER = "Staff book their own hotels and claim the cost back after they return from the trip."


def pdf(tmp_path, *pages):
    return Read(write_pdf(tmp_path / "a.pdf", pages))


def html(tmp_path, source):
    (tmp_path / "a.html").write_text(source, encoding="utf-8")
    return Read(tmp_path / "a.html")


def docx(tmp_path, body, **parts):
    return Read(write_docx(tmp_path / "a.docx", body, **parts))


def hwpx(tmp_path, *runs, shape="", attributes=""):
    """The second run has the character shape."""
    header = f'<charPr id="0"/><charPr id="1" {attributes}>{shape}</charPr>'
    body = "".join(
        f'<run charPrIDRef="{n % 2}">{r if r[0] == "<" else f"<t>{r}</t>"}</run>'
        for n, r in enumerate(runs)
    )
    return Read(write_hwpx(tmp_path / "a.hwpx", f"<p>{body}</p>", header))


def amended(before=None, after=None):
    """A page on which something is done to an old 10, just before or after it is drawn."""

    def page(canvas):
        draw(canvas, [START])
        canvas.saveState()
        if before:
            before(canvas)
        text = canvas.beginText(OLD_AT, 660)
        text.setTextRenderMode(getattr(canvas, "mode", 0))
        text.textOut("10")
        canvas.drawText(text)
        canvas.restoreState()
        canvas.saveState()
        if after:
            after(canvas)
        canvas.restoreState()
        draw(canvas, [END], x=NEW_AT)

    return page


def clip_to_a_corner(canvas):
    corner = canvas.beginPath()
    corner.rect(0, 0, 50, 50)
    canvas.clipPath(corner, stroke=0)


def box(grey):
    def paint(canvas):
        canvas.setFillGray(grey)
        canvas.rect(OLD_AT - 0.3, 656, NEW_AT - OLD_AT + 0.6, 15, stroke=0, fill=1)

    return paint


@pytest.mark.parametrize(
    ("page", "notice"),
    [
        (amended(after=lambda c: c.line(OLD_AT, 663.3, NEW_AT, 663.3)), notices.STRUCK_OUT),
        (amended(after=box(1)), notices.HIDDEN),
        (amended(after=box(0)), notices.HIDDEN),
        (amended(before=box(0)), notices.HIDDEN),
        (amended(before=lambda c: c.setFillGray(1)), notices.HIDDEN),
        (amended(before=lambda c: c.setFillAlpha(0)), notices.HIDDEN),
        (amended(before=lambda c: setattr(c, "mode", 3)), notices.HIDDEN),
        (amended(before=clip_to_a_corner), notices.HIDDEN),
    ],
    ids=[
        "struck",
        "whited out",
        "blacked out",
        "black on black",
        "white",
        "clear",
        "unpainted",
        "clipped",
    ],
)
def test_pdf_text_that_is_not_the_rule(tmp_path, page, notice):
    read = pdf(tmp_path, page)
    assert (read.texts, read.pages[0].notices) == ([START + END], (notice,))


def test_a_correction_typed_over_a_white_box(tmp_path):
    def page(canvas):
        draw(canvas, [START + "10 days."])
        box(1)(canvas)
        canvas.setFillGray(0)
        draw(canvas, ["25"], x=OLD_AT)

    assert pdf(tmp_path, page).texts == ["Leave is 25 days."]


def test_a_strike_out_annotation(tmp_path):
    writer = PdfWriter(clone_from=write_pdf(tmp_path / "a.pdf", [amended()]))
    rectangle = ArrayObject(map(FloatObject, (OLD_AT, 657, NEW_AT, 670)))
    fields = {"/Subtype": NameObject("/StrikeOut"), "/Rect": rectangle}
    writer.add_annotation(0, DictionaryObject({NameObject(k): v for k, v in fields.items()}))
    writer.write(tmp_path / "b.pdf")
    assert Read(tmp_path / "b.pdf").texts == [START + END]


def test_what_only_resembles_those_is_kept(tmp_path):
    def page(canvas):
        draw(canvas, ["Underlined for 30 days."], y=700)
        canvas.line(60, 698, 175, 698)
        draw(canvas, ["A chart's line crosses 40 days."], y=660)
        canvas.line(20, 663, 570, 663)
        draw(canvas, ["Marked for 50 days."], y=620)
        canvas.setFillColorRGB(1, 1, 0, alpha=0.4)
        canvas.rect(55, 615, 200, 18, stroke=0, fill=1)
        canvas.setFillColorRGB(0, 0, 0.4, alpha=1)
        canvas.rect(55, 575, 200, 18, stroke=0, fill=1)
        canvas.setFillGray(1)
        draw(canvas, ["White on blue for 60 days."], y=580)

    read = pdf(tmp_path, page)
    assert ([text[-8:-6] for text in read.texts], read.pages[0].notices) == (
        ["30", "40", "50", "60"],
        (),
    )


@pytest.mark.parametrize(
    ("properties", "notice"),
    [
        ("<strike/>", notices.STRUCK_OUT),
        ("<vanish/>", notices.HIDDEN),
        ('<color w:val="FFFFFF"/>', notices.HIDDEN),
        ('<highlight w:val="black"/>', notices.HIDDEN),
        ('<sz w:val="2"/>', notices.HIDDEN),
    ],
)
def test_docx_text_that_is_not_the_rule(tmp_path, properties, notice):
    read = docx(tmp_path, paragraph(run(START) + run("10", properties) + run(END)))
    assert (read.texts, read.pages[0].notices) == ([START + END], (notice,))


def test_white_on_a_shaded_paragraph_is_kept(tmp_path):
    body = paragraph(run(START + END, '<color w:val="FFFFFF"/>'), '<shd w:fill="003366"/>')
    assert docx(tmp_path, body).texts == [START + END]


@pytest.mark.parametrize(
    ("look", "notice"),
    [
        ({"shape": '<strikeout shape="SOLID"/>'}, notices.STRUCK_OUT),
        ({"attributes": 'textColor="#FFFFFF"'}, notices.HIDDEN),
    ],
)
def test_hwpx_text_that_is_not_the_rule(tmp_path, look, notice):
    read = hwpx(tmp_path, START, "10", END, **look)
    assert (read.texts, read.pages[0].notices) == ([START + END], (notice,))


@pytest.mark.parametrize(
    ("attributes", "notice"),
    [
        ('style="text-decoration: line-through"', notices.STRUCK_OUT),
        ('class="a old"', notices.STRUCK_OUT),
        ('id="gone"', notices.HIDDEN),
        ('style="font-size:0"', notices.HIDDEN),
        ('style="color: #FFF"', notices.HIDDEN),
    ],
)
def test_html_text_that_is_not_the_rule(tmp_path, attributes, notice):
    sheet = "<style>/* } */ .old{text-decoration:line-through} #gone{display:none}</style>"
    read = html(tmp_path, f"{sheet}<p>{START}<span {attributes}>10</span>{END}")
    assert (read.texts, read.pages[0].notices) == ([START + END], (notice,))


def test_a_folded_answer_and_what_is_hidden_only_in_print_are_kept(tmp_path):
    sheet = ".a{display:none} .open .a{display:block} @media print{.b{display:none}}"
    read = html(tmp_path, f'<style>{sheet}</style><p class="a">Five days.<p class="b">Six days.')
    assert read.texts == ["Five days.", "Six days."]


def test_a_note_mark_is_no_part_of_a_figure(tmp_path):
    def page(canvas):
        draw(canvas, ["The fee is $25"])
        x = 60 + stringWidth("The fee is $25", "Helvetica", 11)
        draw(canvas, ["1"], x=x, y=664, size=7)
        draw(canvas, [" a card."], x=x + 4)

    raised = run("1", '<vertAlign w:val="superscript"/>')
    for read in (
        pdf(tmp_path, page),
        docx(tmp_path, paragraph(run("The fee is $25") + raised + run(" a card."))),
        hwpx(tmp_path, "The fee is $25", "1", " a card.", shape="<supscript/>"),
        html(tmp_path, "<p>The fee is $25<sup>1</sup> a card."),
    ):
        assert read.texts == ["The fee is $25 ¹ a card."]
    assert [figure.number for figure in figures_in(normalised(read.texts[0]))] == [25]
    assert html(tmp_path, "<p>85m<sup>2</sup>, A<sup>+</sup>, 7<sub>2</sub>.").texts == [
        "85m², A+, 7 ₂."
    ]


def test_values_in_fields_and_ticked_boxes(tmp_path):
    def page(canvas):
        draw(canvas, ["The deductible is"])
        canvas.acroForm.textfield(name="a", value="$750", x=150, y=655, width=60, height=17)
        draw(canvas, ["a claim."], x=215)
        for x, days in ((60, 30), (140, 60)):
            canvas.acroForm.checkbox(name=f"b{x}", checked=days == 60, x=x, y=597, size=12)
            draw(canvas, [f"{days} days"], x=x + 16, y=600)

    read = pdf(tmp_path, page)
    assert " ".join(read.texts) == "The deductible is $750 a claim. ☐ 30 days ☑ 60 days"
    legacy = "<r><fldChar><ffData><checkBox><checked/></checkBox></ffData></fldChar></r>"
    wingding = '<r><sym w:font="Wingdings" w:char="F0A8"/></r>'
    buttons = '<checkBtn caption="30 days"/><checkBtn caption="60 days" value="CHECKED"/>'
    for read in (
        docx(tmp_path, paragraph(wingding + run(" 30 days ") + legacy + run(" 60 days"))),
        hwpx(tmp_path, buttons),
        html(tmp_path, "<p><input type=radio>30 days <input type=radio checked>60 days"),
    ):
        assert read.texts == ["☐ 30 days ☑ 60 days"]


@pytest.mark.parametrize("text", ["☐ 30 days ☑ 60 days ☐ 90 days", "통지: 30일 □ 60일 ■ 90일 □"])
def test_only_the_ticked_option_states_its_figure(text):
    assert [figure.number for figure in figures_in(normalised(text))] == [60]


def test_symbol_fonts(tmp_path):
    signs = run("Bags ") + run("£", '<rFonts w:ascii="Symbol"/>') + run(" 23 kg are free.")
    assert docx(tmp_path, paragraph(signs)).texts == ["Bags ≤ 23 kg are free."]
    unknown = run("Dental: ") + '<r><sym w:font="Wingdings" w:char="F021"/></r>'
    assert docx(tmp_path, paragraph(unknown)).pages[0].notices == (notices.UNKNOWN_SYMBOL,)


BILL = [
    "A tenant who disagrees with a decision of the landlord has thirty",
    "days to appeal to the board, which shall hear the appeal within 14",
    "working days. The landlord shall keep each complaint file for six",
    "years after the complaint is closed.",
]


def test_line_numbers_and_a_margin_stamp_stay_out(tmp_path):
    def page(canvas):
        for number, line in enumerate(BILL, 1):
            draw(canvas, [str(number)], x=66, y=700 - 18 * number)
            draw(canvas, [line], x=90, y=700 - 18 * number)
            if number == 2:
                canvas.saveState()
                canvas.rotate(90)
                draw(canvas, ["RECEIVED 12"], x=600, y=-25)
                canvas.restoreState()

    assert " ".join(pdf(tmp_path, page).texts) == " ".join(BILL)


def test_the_numbers_of_a_list_are_no_line_numbers(tmp_path):
    def page(canvas):
        for number in range(1, 6):
            draw(canvas, [str(number)], x=66, y=700 - 18 * number)
            draw(
                canvas,
                ["Bring a receipt for each of the nights that you claim."],
                x=90,
                y=700 - 18 * number,
            )

    assert "5 Bring" in " ".join(pdf(tmp_path, page).texts)


def test_a_footnote_does_not_cut_the_sentence_that_runs_past_it(tmp_path):
    def first(canvas):
        draw(canvas, BILL[:2], y=200)
        draw(canvas, ["1) Holidays are not counted."], y=120, size=8)

    read = pdf(tmp_path, first, BILL[2:])
    assert "within 14 working days." in read.texts[0]
    assert read.sentence("Holidays").spans[0].page == 1


def test_a_note_that_runs_over_the_page_stays_whole(tmp_path):
    def first(canvas):
        draw(canvas, [FILLER] * 4 + ["Points for service"], y=260)
        draw(
            canvas,
            ["* Service of more than one year and less than two years earns 6"],
            y=120,
            size=8,
        )

    def second(canvas):
        draw(
            canvas,
            ["points, and any longer service that was not interrupted earns", "nine points."],
            size=8,
        )
        draw(canvas, [FILLER], y=600)

    read = pdf(tmp_path, first, second)
    note = read.sentence("earns 6")
    assert note.text.endswith(
        "6 points, and any longer service that was not interrupted earns nine points."
    )
    assert [span.page for span in note.spans] == [1, 2]


def test_a_date_in_the_header_and_a_rule_in_the_footer_are_found(tmp_path):
    links = (
        '<Relationships><Relationship Id="h" Type="x/header" Target="header1.xml"/></Relationships>'
    )
    path = write_docx(
        tmp_path / "a.docx",
        paragraph("Travel Policy") + '<sectPr><headerReference w:id="h"/></sectPr>',
        header1=paragraph("HR-014 Effective date: 1 March 2025"),
    )
    with zipfile.ZipFile(path, "a") as package:
        package.writestr("word/_rels/document.xml.rels", links)
    read = Read(path)
    assert (read.facts.title, read.facts.effective) == ("Travel Policy", "2025-03-01")
    assert read.sentence("1 March 2025").section is None
    page = html(tmp_path, "<h2>Fees</h2><p>None.<footer>Refunds take 14 days.</footer>")
    assert page.sentence("14 days").section is None


def test_a_list_with_leaders_is_no_table_of_contents(tmp_path):
    days = {"형제 결혼": 1, "자녀 결혼": 1, "조부모 사망": 3, "부모 사망": 5, "본인 결혼": 7}
    lines = [f"{event} ........ {count}" for event, count in days.items()]
    (tmp_path / "a.txt").write_text("\n".join(["경조 휴가", *lines]), encoding="utf-8")
    assert Read(tmp_path / "a.txt").texts[1:] == lines


def test_hanja_in_cp949(tmp_path):
    text = "勤勞者의 年次 有給休暇는 十五日로 한다. 使用者는 賃金을 支給하여야 한다."
    (tmp_path / "a.txt").write_bytes(text.encode("cp949"))
    assert " ".join(Read(tmp_path / "a.txt").texts) == text


def test_the_cover_of_a_protected_file_is_refused(tmp_path):
    with pytest.raises(DocumentError, match="protected by DRM"):
        pdf(tmp_path, ["This PDF file is protected.", "Open it in a reader that supports that."])


def lines(*texts):
    return "".join(paragraph(text) if text else "<p/>" for text in texts)


def test_each_mark_goes_with_its_own_line(tmp_path):
    duties = lines("1)국외 출장", "2)국내 출장", "3)시내 출장")
    rows = [["업무", "사장", "팀장"], [duties, lines("○", "", ""), lines("", "○", "○")]]
    assert [row.reading for row in docx(tmp_path, docx_table(rows)).rows] == [
        "업무: 1)국외 출장 | 사장: ○",
        "업무: 2)국내 출장 | 팀장: ○",
        "업무: 3)시내 출장 | 팀장: ○",
    ]
    rows[1][2] = lines("", "○", "", "○")
    assert docx(tmp_path, docx_table(rows)).pages[0].notices == (notices.UNPAIRED_LINES,)


@pytest.mark.parametrize(
    ("left", "right", "second"),
    [
        ("본인 결혼<br>자녀 결혼", "5일<br>1일", "자녀 결혼 1일"),
        ("1) 국외<br>2) 국내", "사장<br>팀장", "2) 국내 팀장"),
    ],
)
def test_lists_side_by_side_pair_up(tmp_path, left, right, second):
    read = html(tmp_path, f"<table><tr><th>구분<th>기준<tr><td>{left}<td>{right}</table>")
    assert read.rows[1].text == second


def test_articles_in_a_table_are_articles(tmp_path):
    first, second = "제1조(목적) 이 규칙은 복무를 정한다.", "제2조(휴가) 휴가는 15일로 한다."
    beside_comments = [["규칙", "해설"], [first, "필수 사항이다."], [second, "법정 기준이다."]]
    one_a_row = [text.split(" ", 1) for text in (first, second)]
    for rows in (one_a_row, beside_comments):
        read = docx(tmp_path, docx_table(rows))
        assert read.sentence("15일").section == "제2조(휴가)"
    assert read.sentence("법정").reading == "[해설] 법정 기준이다."
    old_and_new = [["현행", "개정"], [second, second.replace("15", "20")]]
    assert "개정: " in docx(tmp_path, docx_table(old_and_new)).sentence("20일").reading


@cache
def picture_of_text():
    canvas = Canvas(data := io.BytesIO(), pagesize=(350, 75))
    canvas.setFillColor("#f5c9a8")
    canvas.rect(0, 0, 350, 75, stroke=0, fill=1)
    canvas.setFillGray(0)
    draw(canvas, ["A room in London may cost up to $240."], x=10, y=30, size=13)
    canvas.save()
    with pypdfium2.PdfDocument(data.getvalue()) as document:
        return document[0].render(scale=4).to_pil().copy()


def with_picture(tmp_path, kind):
    if kind == "png":
        picture_of_text().save(tmp_path / "a.png")
        return Read(tmp_path / "a.png")
    if kind == "html":
        picture_of_text().save(data := io.BytesIO(), "PNG")
        address = f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"
        return html(tmp_path, f'<p>{FILLER}<p><img width=470 src="{address}">')

    def page(canvas):
        draw(canvas, [FILLER, FILLER])
        canvas.drawImage(ImageReader(picture_of_text()), 60, 500, 350, 75)

    return pdf(tmp_path, page)


@needs_ocr
@pytest.mark.parametrize("kind", ["pdf", "html", "png"])
def test_a_picture_goes_through_ocr(tmp_path, kind):
    read = with_picture(tmp_path, kind)
    sentence = read.sentence("London")
    assert (sentence.text, sentence.ocr or read.pages[0].ocr) == (
        "A room in London may cost up to $240.",
        True,
    )
    assert not any(other.ocr for other in read.sentences if other is not sentence)


@pytest.mark.parametrize("kind", ["pdf", "html"])
def test_or_is_named(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("rag.documents.read.pictures.missing_ocr", lambda: "install it")
    (notice,) = with_picture(tmp_path, kind).pages[0].notices
    assert notice == f"{notices.UNREAD_PICTURE}, which needs OCR: install it"
    assert notices.waits_for_ocr([notice])


def test_a_notice_is_given_at_indexing_and_in_the_answer(rag, library, docs, index):
    (docs / "휴가.html").write_text("<p>출산휴가는 <del>10</del>20일로 한다.", encoding="utf-8")
    assert f"휴가.html: {notices.STRUCK_OUT}" in rag("index", docs, "--index", index).out
    (warning,) = library.ask("출산휴가는 며칠인가요?").warnings
    assert warning.startswith("휴가.html: 취소선")


def test_boxes_drawn_with_lines(tmp_path):
    def page(canvas):
        for x, days in ((60, 30), (130, 60)):
            canvas.rect(x, 658, 11, 11)
            draw(canvas, [f"{days} days"], x=x + 14)
        canvas.line(130, 658, 141, 669)

    assert pdf(tmp_path, page).texts == ["☐ 30 days ☑ 60 days"]


def test_two_lines_in_a_pdf_cell_pair_up(tmp_path):
    def page(canvas):
        canvas.grid([60, 180, 300, 420], [700, 676, 630])
        for x, texts in (
            (66, ["구분", "결혼"]),
            (186, ["대상", "본인", "자녀"]),
            (306, ["일수", "5일", "1일"]),
        ):
            draw(canvas, texts[:1], x=x, y=684)
            draw(canvas, texts[1:], x=x, y=658)

    assert pdf(tmp_path, page).rows[1].reading == "구분: 결혼 | 대상: 자녀 | 일수: 1일"


def test_a_footnote_belongs_to_the_clause_that_points_to_it(tmp_path):
    def page(canvas):
        draw(canvas, ["Section 1. Meals are paid up to $24 a day."])
        draw(
            canvas,
            ["1"],
            x=60 + stringWidth("Section 1. Meals are paid up to $24 a day.", "Helvetica", 11),
            y=664,
            size=7,
        )
        draw(canvas, ["Section 2. Hotels are paid in full, against a receipt."], y=600)
        draw(canvas, ["1 20 percent more in London."], y=120, size=8)

    note = pdf(tmp_path, page).sentence("London")
    assert (note.text, note.section) == ("¹ 20 percent more in London.", "Section 1.")


def test_a_page_pasted_over_another(tmp_path):
    def page(canvas):
        draw(canvas, ["Interest is counted on 365 days, and is 10% at most."], y=661)
        canvas.line(60, 663.5, 190, 663.5)
        canvas.setFillGray(1)
        canvas.rect(40, 600, 500, 100, stroke=0, fill=1)
        canvas.setFillGray(0)
        draw(canvas, ["In INR, the fee is 25 a card."])

    read = pdf(tmp_path, page)
    assert (read.texts, read.pages[0].notices) == (
        ["In INR, the fee is 25 a card."],
        (notices.HIDDEN,),
    )


def test_figures_stored_after_the_rest_of_their_line(tmp_path):
    def page(canvas):
        draw(canvas, [START])
        draw(canvas, ["days a year."], x=NEW_AT + 3.1)
        draw(canvas, ["10"], x=OLD_AT)

    assert pdf(tmp_path, page).texts == ["Leave is 10 days a year."]
