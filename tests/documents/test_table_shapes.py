"""Each value stands under its own headers and labels, whichever format its table is saved in."""

import pytest

from tests.support.grids import grid, write_grid
from tests.support.office import docx_table, paragraph, write_docx
from tests.support.reading import Read

NESTING = ["docx", "hwpx", "html", "md"]
MERGING = ["docx", "hwpx", "html", "pptx", "xlsx"]
STYLED = [*MERGING, "md"]
EVERY = [*STYLED, "csv", "pdf"]

# The formats that can show it, the table, and the readings of the rows that hold values.
SHAPES = {
    "a blank cell": (
        EVERY,
        grid("Record|On site|In archive", "Invoices|2 years|5 years", "Permits||30 years"),
        ["Record: Invoices | On site: 2 years | In archive: 5 years",
         "Record: Permits | In archive: 30 years"],
    ),
    "a header with a full stop": (
        EVERY,
        grid("No.|직급|일비", "1|국장|40,000원", "2|주임|25,000원"),
        ["No.: 1 | 직급: 국장 | 일비: 40,000원", "No.: 2 | 직급: 주임 | 일비: 25,000원"],
    ),
    "a header with a question": (
        EVERY,
        grid("Expense|Limit|Receipt needed?", "Taxi|$40|Yes", "Tips|$5|No"),
        ["Expense: Taxi | Limit: $40 | Receipt needed?: Yes",
         "Expense: Tips | Limit: $5 | Receipt needed?: No"],
    ),
    "a header under form fields": (
        EVERY,
        grid("작성자|총무팀|작성일|2026-01-05", "문서번호|총무-12|보존|5년",
             "직급|일비|식비|숙박비", "국장|4만원|3만원|9만원", "주임|2만원|1만원|7만원"),
        ["작성자 | 총무팀 | 작성일 | 2026-01-05", "문서번호 | 총무-12 | 보존 | 5년",
         "직급: 국장 | 일비: 4만원 | 식비: 3만원 | 숙박비: 9만원",
         "직급: 주임 | 일비: 2만원 | 식비: 1만원 | 숙박비: 7만원"],
    ),
    "side by side": (
        EVERY,
        grid("사유|휴가||근속|포상금", "결혼|5일||10년|50만원", "이사|1일||20년|90만원"),
        ["사유: 결혼 | 휴가: 5일", "사유: 이사 | 휴가: 1일",
         "근속: 10년 | 포상금: 50만원", "근속: 20년 | 포상금: 90만원"],
    ),
    "side by side, with titles": (
        EVERY,
        grid("본관|<||별관|<", "시설|요금||시설|요금",
             "강당|9만원||식당|4만원", "서고|2만원||창고|1만원"),
        ["본관 | 시설: 강당 | 요금: 9만원", "본관 | 시설: 서고 | 요금: 2만원",
         "별관 | 시설: 식당 | 요금: 4만원", "별관 | 시설: 창고 | 요금: 1만원"],
    ),
    "one table in halves": (
        EVERY,
        grid("지역|운임|지역|운임", "대전|2만원|부산|5만원", "대구|3만원|제주|9만원"),
        ["지역: 대전 | 운임: 2만원", "지역: 대구 | 운임: 3만원",
         "지역: 부산 | 운임: 5만원", "지역: 제주 | 운임: 9만원"],
    ),
    "bands": (
        EVERY,
        grid("직급|일비|식비", "국내|<|<", "국장|4만원|3만원", "주임|2만원|1만원",
             "*국외|<|<", "국장|9만원|8만원"),
        ["국내 | 직급: 국장 | 일비: 4만원 | 식비: 3만원",
         "국내 | 직급: 주임 | 일비: 2만원 | 식비: 1만원",
         "국외 | 직급: 국장 | 일비: 9만원 | 식비: 8만원"],
    ),
    "a row with only its label is no band": (
        EVERY,
        grid("직급|일비|식비", "국장|4만원|3만원", "인턴||", "주임|2만원|1만원"),
        ["직급: 국장 | 일비: 4만원 | 식비: 3만원", "직급: 주임 | 일비: 2만원 | 식비: 1만원"],
    ),
    "a header of two rows": (
        EVERY,
        grid("객실|주중|<|주말|<", "^|회원|일반|회원|일반", "온돌|3만원|5만원|4만원|7만원",
             "침대|6만원|8만원||9만원"),
        ["객실: 온돌 | 주중 회원: 3만원 | 주중 일반: 5만원 | 주말 회원: 4만원 | 주말 일반: 7만원",
         "객실: 침대 | 주중 회원: 6만원 | 주중 일반: 8만원 | 주말 일반: 9만원"],
    ),
    "a heading over some columns": (
        [*STYLED, "pdf"],
        grid("|상한액|<", "직급|숙박|식사", "국장|9만원|3만원", "주임|7만원|2만원"),
        ["직급: 국장 | 상한액 숙박: 9만원 | 상한액 식사: 3만원",
         "직급: 주임 | 상한액 숙박: 7만원 | 상한액 식사: 2만원"],
    ),
    "a merged label": (
        EVERY,
        grid("사유|대상|휴가", "결혼|본인|5일", "^|자녀|1일", "사망|부모|7일"),
        ["사유: 결혼 | 대상: 본인 | 휴가: 5일", "사유: 결혼 | 대상: 자녀 | 휴가: 1일",
         "사유: 사망 | 대상: 부모 | 휴가: 7일"],
    ),
    "an emphasised first row": (
        EVERY,
        grid("*객실이용 당일 예약 취소|환불 없음", "객실이용 1일전 예약 취소|50% 환불",
             "객실이용 2일전 예약 취소|80% 환불"),
        ["객실이용 당일 예약 취소 | 환불 없음", "객실이용 1일전 예약 취소 | 50% 환불",
         "객실이용 2일전 예약 취소 | 80% 환불"],
    ),
    "an emphasised header over such rows": (
        EVERY,
        grid("*취소 시점|환불", "객실이용 1일전 예약 취소|50%", "객실이용 2일전 예약 취소|80%"),
        ["취소 시점: 객실이용 1일전 예약 취소 | 환불: 50%",
         "취소 시점: 객실이용 2일전 예약 취소 | 환불: 80%"],
    ),
    "tables in cells": (
        NESTING,
        grid("구분|내용", "입학 축하금|entry", "졸업 축하금|leaving",
             entry=grid("학교|첫째|둘째", "중학교|40만원|50만원"),
             leaving=grid("학교|첫째|둘째", "중학교|10만원|15만원")),
        ["구분: 입학 축하금 | 학교: 중학교 | 첫째: 40만원 | 둘째: 50만원",
         "구분: 졸업 축하금 | 학교: 중학교 | 첫째: 10만원 | 둘째: 15만원"],
    ),
    "tables in cells of named columns": (
        NESTING,
        grid("*시설|여름|겨울", "수영장|summer|winter",
             summer=grid("대상|요금", "어른|5천원", "아이|2천원"),
             winter=grid("대상|요금", "어른|7천원", "아이|3천원")),
        ["시설: 수영장 | 여름 | 대상: 어른 | 요금: 5천원",
         "시설: 수영장 | 여름 | 대상: 아이 | 요금: 2천원",
         "시설: 수영장 | 겨울 | 대상: 어른 | 요금: 7천원",
         "시설: 수영장 | 겨울 | 대상: 아이 | 요금: 3천원"],
    ),
}  # fmt: skip


@pytest.mark.parametrize(
    ("shape", "suffix"), [(name, suffix) for name, case in SHAPES.items() for suffix in case[0]]
)
def test_a_table_is_read_as_it_is_shown(tmp_path, shape, suffix):
    _, table, expected = SHAPES[shape]
    read = Read(write_grid(tmp_path / f"a.{suffix}", table))
    assert [row.reading for row in read.rows if len(row.cells) > 1] == expected
    assert [sentence.text for sentence in read.sentences if sentence.doubt] == []


@pytest.mark.parametrize("suffix", MERGING)
def test_a_merged_cell_of_notes_belongs_to_all_its_rows(tmp_path, suffix):
    notes = [
        "- 냉난방을 가동하는 경우에는 시간당 5,000원을 따로 부과한다.",
        "- 주말과 공휴일에 사용하는 경우에는 요금의 20%를 더하여 부과한다.",
        "- 사용일 3일 전까지 취소하지 않으면 이미 낸 요금을 돌려주지 않는다.",
        "- 사용이 끝난 뒤의 청소 비용은 사용자가 따로 부담하여야 한다.",
    ]
    table = grid("시설|요금|비고", "강당|9만원|" + "\n".join(notes), "서고|2만원|^")
    read = Read(write_grid(tmp_path / f"a.{suffix}", table))
    assert [sentence.reading for sentence in read.sentences if sentence.cells][-6:] == [
        "시설: 강당 | 요금: 9만원",
        *(f"[시설: 강당, 서고 | 비고] {note}" for note in notes),
        "시설: 서고 | 요금: 2만원",
    ]


def test_a_table_in_a_cell_has_the_title_and_the_unit_above_it(tmp_path):
    def titled(title, fee):
        fees = docx_table([["대상", "요금"], ["어른", fee]])
        return paragraph(title) + paragraph("(단위: 천원)") + fees

    outer = [["구분", "내용"], ["수영장", titled("[여름]", "5") + titled("[겨울]", "7")]]
    read = Read(write_docx(tmp_path / "a.docx", docx_table(outer)))
    assert [row.reading for row in read.rows if "어른" in row.text] == [
        "구분: 수영장 | [여름] | 대상: 어른 | 요금: 5 (단위: 천원)",
        "구분: 수영장 | [겨울] | 대상: 어른 | 요금: 7 (단위: 천원)",
    ]


@pytest.mark.parametrize("suffix", ["docx", "xlsx", "html", "csv", "pdf"])
@pytest.mark.parametrize(
    "table",
    [
        grid("국장|4만원|3만원", "주임|2만원|1만원"),
        grid("직급|한도|<", "국장|4만원|3만원", "주임|2만원|1만원"),
        grid("직급|일비||식비|숙박비", "국장|4만원||3만원|9만원", "주임|2만원||1만원|7만원"),
    ],
    ids=["no header", "two values under one name", "a blank column that may part nothing"],
)
def test_values_that_cannot_be_told_apart_are_in_doubt(tmp_path, table, suffix):
    read = Read(write_grid(tmp_path / f"a.{suffix}", table))
    assert [row.doubt for row in read.rows if "만원" in row.text] in (["shape"] * 2, ["shape"] * 4)
    assert [notice.code for notice in read.pages[-1].notices] == ["notices.unsure_shape"]


@pytest.mark.parametrize(
    ("row", "reading"),
    [
        ("국장,70,000,3", "직급: 국장 | 숙박비: 70,000 | 일수: 3"),
        ("국장,1,250,000원,3", "직급: 국장 | 숙박비: 1,250,000원 | 일수: 3"),
        ('국장,"70,000",3', "직급: 국장 | 숙박비: 70,000 | 일수: 3"),
        ("국장,70,120", "직급: 국장 | 숙박비: 70 | 일수: 120"),
        ("국장,70,000", None),
        ("국장,70,500,120", None),
    ],
)
def test_an_unquoted_amount_in_a_csv_is_joined_or_in_doubt(tmp_path, row, reading):
    (path := tmp_path / "a.csv").write_text(f"직급,숙박비,일수\n주임,900,2\n{row}", "utf-8")
    plain, last = Read(path).rows
    assert (plain.reading, plain.doubt) == ("직급: 주임 | 숙박비: 900 | 일수: 2", None)
    assert (None if last.doubt else last.reading) == reading


def test_a_card_has_no_header_and_a_scale_in_a_row_heads_its_figures(tmp_path):
    shaded = 'bgcolor="#dddddd"'
    (path := tmp_path / "a.html").write_text(
        f"<table><tr><td colspan=2 {shaded}>번호<td>SEC-7"
        f"<tr><td rowspan=2 {shaded}>설명<td {shaded}>정의<td>출입 통제"
        f"<tr><td {shaded}>세부내용<td>방문객은 명찰을 단다</table><p>끝.</p>"
        "<table><tr><th>No.<th>Cover<th>Basic<th>Plus<th>Top<tr><td>1<td>Dental<td>Yes<td>No<td>No"
        "<tr><td rowspan=3>2<td><b>Age</b><td><b>20 years</b><td><b>40 years</b><td><b>60 years</b>"
        "<tr><td>Single<td>100<td>200<td>300<tr><td>Family<td>150<td>250<td>350</table>",
        "utf-8",
    )
    found = Read(path)
    assert found.sentence("명찰").reading == "설명 | 세부내용 | 방문객은 명찰을 단다"
    assert found.sentence("Family").cells[-1] == ("60 years", "350")


def test_what_seems_a_header_with_no_rows_can_still_be_found(tmp_path):
    table = grid("*적용학번|<|15~17", "*No.|과목|학점", "1|회로|3", "2|논리|2")
    assert "15~17" in " ".join(
        row.reading for row in Read(write_grid(tmp_path / "a.xlsx", table)).rows
    )
