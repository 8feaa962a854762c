"""Spreadsheets are cited by sheet and row, presentations by slide."""

from datetime import datetime, timedelta

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from pptx import Presentation
from pptx.util import Cm

from rag.documents import notices
from rag.documents.read.programs import libreoffice
from rag.documents.read.spreadsheets.number_formats import as_shown
from rag.sources.tables import tables_in
from tests.support.reading import Read


def workbook(path, rows, prepare=lambda sheet: None):
    book = Workbook()
    book.active.title = "여비"
    for row in rows:
        book.active.append(row)
    prepare(book.active)
    book.save(path)
    return path


def csv(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    return tmp_path / "a.csv"


def test_a_row_has_its_headers_its_sheet_and_its_number(tmp_path):
    def merge(sheet):
        for cells in ("A1:D1", "A4:A5", "B4:B5", "C4:D4", "A6:A7"):
            sheet.merge_cells(cells)

    rows = [
        ["여비 지급표"],
        ["(단위: 천원)"],
        [],
        ["지역", "직급", "상한"],
        [None, None, "숙박", "식비"],
    ]
    rows += [["국내", "임원", 150, 30], [None, "직원", 90, 25]]
    last = Read(workbook(tmp_path / "a.xlsx", rows, merge)).rows[-1]
    assert last.reading == "지역: 국내 | 직급: 직원 | 상한 숙박: 90 | 상한 식비: 25 (단위: 천원)"
    assert last.section == "여비 > row 7"


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (0.155, "0.0%", "15.5%"),
        (30000, '#,##0"원"', "30,000원"),
        (1234567, '#,##0,"천원"', "1,235천원"),
        (-1200.5, "[$$-409]#,##0.00_);\\([$$-409]#,##0.00\\)", "($1,200.50)"),
        (-5, "0;[Red]0", "-5"),
        (0.1 + 0.2, "General", "0.3"),
        (355000, '0\\.0,"만원"', "35.5만원"),
        (7, "000", "007"),
        (1012345678, "000-0000-0000", "010-1234-5678"),
        (12000, "0.00E+00", "12000"),
        (0.5, ".00", "0.50"),
        (0.75, "# ?/?", "3/4"),
        (1.5, "?/4", "6/4"),
        (0.15, "[>=1]0%;0.0%", "15.0%"),
        (-3, '[=0]"없음";0"일"', "-3일"),
        (3, 'G/표준"일"', "3일"),
        (123456789012345, "General", "123456789012345"),
        ("3", '@"급"', "3급"),
        (datetime(2026, 3, 1), "m/d/yy", "2026-03-01"),
        (datetime(2026, 3, 1), "dd/mm/yyyy", "2026-03-01"),
        (datetime(2026, 3, 1), "mmm-yy", "2026-03"),
        (datetime(2026, 3, 1), "mmmm d, yyyy", "March 1, 2026"),
        (datetime(2026, 3, 1, 23), 'm"월" d"일"(aaa)', "3월 1일(일)"),
        (datetime(2026, 3, 1, 15, 5), "[$-412]AM/PM h:mm", "오후 3:05"),
        (datetime(1900, 1, 1), "h:mm", "0:00"),
        (timedelta(days=1), "[h]:mm", "24:00"),
        (timedelta(minutes=90), '[m]"분"', "90분"),
        (timedelta(minutes=90), '[h]"시간"', "1시간"),
    ],
)
def test_a_value_is_written_as_the_sheet_shows_it(value, form, shown):
    assert as_shown(value, form) == (shown, True)


def test_what_a_sheet_does_not_show_is_left_out_and_named(tmp_path):
    def prepare(sheet):
        sheet.column_dimensions["C"].hidden = sheet.row_dimensions[3].hidden = True
        sheet["B2"] = CellRichText(TextBlock(InlineFont(strike=True), "10"), "20일")
        sheet["A4"].font = sheet["B4"].font = Font(strike=True)
        hidden = sheet.parent.create_sheet("급여")
        hidden["A1"], hidden.sheet_state = "연봉", "hidden"

    rows = [["휴가", "일수", "원가"], ["출산", None, 1], ["병가", 9], ["결혼", 3], ["여름", "=1+1"]]
    read = Read(workbook(tmp_path / "a.xlsx", rows, prepare))
    assert [row.reading for row in read.rows] == ["휴가: 출산 | 일수: 20일", "여름"]
    said = {notices.HIDDEN, notices.STRUCK_OUT, notices.NO_VALUE, notices.HIDDEN_SHEET}
    assert set(read.pages[0].notices) == said


@pytest.mark.parametrize(
    ("text", "reading", "row"),
    [
        ("직급,일비\n임원,30000", "직급: 임원 | 일비: 30000", 2),
        (
            "여비표;;\r\n작성:;인사팀;\r\n\r\n직급;일비;식비\r\n임원;3;2",
            "직급: 임원 | 일비: 3 | 식비: 2",
            5,
        ),
        (",1년,3년\n사원,15,16", "사원 | 1년: 15 | 3년: 16", 2),
        ("직급,일비,기간\n,천원,일\n임원,30,5", "직급: 임원 | 일비 (천원): 30 | 기간 (일): 5", 3),
        ("구분,금액\n국내,\n일비,3\n국외,\n방법,이체\n일비,8", "국외 | 구분: 일비 | 금액: 8", 6),
        ("구분,대상,일수\n결혼,본인,5\n,자녀,1", "구분: 결혼 | 대상: 자녀 | 일수: 1", 3),
        ("작성자,인사팀\n직급,일비,식비\n임원,3,2", "직급: 임원 | 일비: 3 | 식비: 2", 3),
        ("출력일,2026-01-02\n직급,일비,식비\n임원,3,2", "직급: 임원 | 일비: 3 | 식비: 2", 3),
        ("연차,15일\n병가,60일", "병가 | 60일", 2),
        ("직급,일비\n임원,3\n\n지역,숙박\n서울,9", "지역: 서울 | 숙박: 9", 5),
        ("직급,상한,\n,숙박,식비\n임원,9,3", "직급: 임원 | 상한 숙박: 9 | 상한 식비: 3", 3),
    ],
)
def test_csv_as_people_save_it(tmp_path, text, reading, row):
    last = Read(csv(tmp_path, text, "cp949")).rows[-1]
    assert (last.reading, last.section) == (reading, f"row {row}")


def test_a_merged_label_outlives_its_hidden_first_row(tmp_path):
    def prepare(sheet):
        sheet.merge_cells("A2:A3")
        sheet.row_dimensions[2].hidden = True

    rows = [["지역", "직급", "일비"], ["국내", "임원", 3], [None, "직원", 2]]
    (row,) = Read(workbook(tmp_path / "a.xlsx", rows, prepare)).rows
    assert row.reading == "지역: 국내 | 직급: 직원 | 일비: 2"


def test_a_long_sheet_keeps_its_headers_and_a_passage_is_one_row(tmp_path):
    read = Read(csv(tmp_path, "item,fee\n" + "".join(f"thing {n},{n}\n" for n in range(900))))
    assert len(read.pages) > 1
    assert (read.passages[-1].text, read.passages[-1].section) == (
        "item: thing 899 | fee: 899",
        "row 901",
    )


def test_an_faq_keeps_question_and_answer_together(tmp_path):
    answer = "접수는 누리집에서 합니다. " * 12 + "환불은 3영업일이 걸립니다."
    read = Read(csv(tmp_path, f"질문,답변\n환불은 언제 되나요?,{answer}\n배송비는요?,무료입니다."))
    assert "질문: 환불은 언제 되나요?" in read.sentence("3영업일").reading
    assert read.rows[0].reading == "질문: 배송비는요? | 답변: 무료입니다."


def test_slides(rag, library, docs, index):
    deck = Presentation()
    for title, text in (
        ("Leave", "Annual leave is 15 days."),
        ("Old", "Parking is $5."),
        ("Parking", "Parking costs $12 a day."),
    ):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    deck.slides[1].element.set("show", "0")
    struck = slide.placeholders[1].text_frame.paragraphs[0].add_run()
    struck.text = " It was $9."
    struck.font._element.set("strike", "sngStrike")
    table = deck.slides[0].shapes.add_table(2, 2, Cm(1), Cm(12), Cm(9), Cm(3)).table
    for cell, text in zip(table.iter_cells(), ("Grade", "Days", "Manager", "20"), strict=True):
        cell.text = text
    deck.save(docs / "a.pptx")
    read = Read(docs / "a.pptx")
    assert read.rows[0].reading == "Grade: Manager | Days: 20"
    assert [p.notices for p in read.pages] == [(), (notices.HIDDEN_SLIDE,), (notices.STRUCK_OUT,)]
    assert (read.sentence("$").spans[0].page, read.sentence("$").section) == (3, "Parking")
    library.index(docs)
    assert "a.pptx slide 3" in str(library.ask("How much does parking cost a day?"))


def test_boxes_side_by_side_on_a_slide_keep_their_columns(tmp_path):
    deck = Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for place, text in enumerate(["정규직", "계약직", "휴가 5일", "휴가 2일"]):
        box = shapes.add_textbox(Cm(1 + place % 2 * 12), Cm(4 + place // 2 * 3), Cm(9), Cm(2))
        box.text_frame.text = text
    deck.save(tmp_path / "a.pptx")
    assert Read(tmp_path / "a.pptx").rows[0].reading == "정규직: 휴가 5일 | 계약직: 휴가 2일"


@pytest.mark.skipif(not libreoffice(), reason="needs LibreOffice")
def test_an_old_format_is_read_once_libreoffice_is_there(library, docs, monkeypatch):
    (docs / "gym.txt").write_text("The gym opens at 6 a.m.")
    (docs / "a.doc").write_bytes(rb"{\rtf1\ansi Leave is {\strike 10}20 days.\par}")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(docs))
        assert "needs LibreOffice; install that" in library.index(docs).skipped[0].reason
    assert library.index().added == ["a.doc"]
    assert library.read_page("a.doc").text == "Leave is 20 days."


@pytest.mark.parametrize(
    "total", ["합계,-,3000", "의류 소계,,3000", "Toys Total,,3000", "의류,소계,3000"]
)
def test_a_data_table_leaves_out_its_totals(tmp_path, total):
    text = f"name,kind,amount\nColgate Total,paste,1000\n온도계,tool,2000\n{total}\nhat,cap,5"
    (table,) = tables_in(csv(tmp_path, text))
    assert list(table.column("amount").values) == [1000, 2000, 5]


def test_a_data_table_with_a_blank_corner(tmp_path):
    (table,) = tables_in(csv(tmp_path, ",north,south\nhats,1,2\ncaps,3,4"))
    assert list(table.column("south").values) == [2, 4]
