import pytest

from tests.support.pdfs import draw, draw_table, write_pdf
from tests.support.reading import Read

HEADER = ["직급", "숙박비", "식비"]
BODY = [["부장", "120", "35"], ["과장", "80", "25"], ["사원", "60", "20"]]


@pytest.fixture
def rows(tmp_path):
    return lambda *pages: Read(write_pdf(tmp_path / "a.pdf", pages)).rows


def captioned(table, **style):
    def page(canvas):
        draw(canvas, ["(단위: 천원)"], x=320, y=650, size=9)
        draw_table(canvas, table, **style)

    return page


@pytest.mark.parametrize(
    "style", [{}, {"sides": False}, {"walls": False}, {"walls": False, "floors": False}], ids=str
)
def test_a_row_has_its_headers_and_unit_however_it_is_ruled(rows, style):
    row = rows(captioned([HEADER, *BODY], **style))[1]
    assert row.spans[0].quote == "과장 80 25"
    assert row.headed_cells == "직급: 과장 | 숙박비: 80 | 식비: 25 (단위: 천원)"


def test_merged_cells(rows):
    table = [
        ["지역", "직급", "한도", "<"],
        [None, None, "숙박", "식사"],
        ["국내", "부장", "120", "35"],
        [None, "사원", "60", "20"],
    ]
    row = rows(lambda canvas: draw_table(canvas, table))[-1]
    assert row.spans[0].quote == "사원 60 20"
    assert row.headed_cells == "지역: 국내 | 직급: 사원 | 한도 숙박: 60 | 한도 식사: 20"


@pytest.mark.parametrize("repeated", [[HEADER], []])
def test_a_table_continues_on_the_next_page(rows, repeated):
    rest = [*repeated, ["", "50", "15"], ["인턴", "40", "10"]]
    found = rows(captioned([HEADER, *BODY], top=640), lambda c: draw_table(c, rest, top=780))
    assert [(row.spans[0].page, row.headed_cells) for row in found[3:]] == [
        (2, "직급: 사원 | 숙박비: 50 | 식비: 15 (단위: 천원)"),
        (2, "직급: 인턴 | 숙박비: 40 | 식비: 10 (단위: 천원)"),
    ]


def test_another_table_after_text_inherits_nothing(rows):
    def second(canvas):
        draw(canvas, ["다음은 다른 표이다."], y=700)
        draw_table(canvas, [["품목", "수량", "기한"], ["연필", "3", "7"]])

    assert (
        rows(captioned([HEADER, *BODY]), second)[-1].headed_cells
        == "품목: 연필 | 수량: 3 | 기한: 7"
    )


def test_labels_at_the_left_are_not_column_headers(rows):
    table = [["접수 기간", "3월 2일까지"], ["접수 방법", "방문"]]
    assert [row.headed_cells for row in rows(lambda c: draw_table(c, table))] == [
        "접수 기간 | 3월 2일까지",
        "접수 방법 | 방문",
    ]


def test_rows_without_rules_between_them(rows):
    def page(canvas):
        draw_table(canvas, [["장해", "지급률"], ["", ""], [None, None], [None, None]])
        draw(canvas, ["양쪽 눈", "한쪽 눈", "눈꺼풀"], x=66, y=595, size=10)
        draw(canvas, ["100", "50", "10"], x=176, y=595, size=10)

    assert rows(page)[1].headed_cells == "장해: 한쪽 눈 | 지급률: 50"


def test_figures_set_lower_than_their_numbered_items(rows):
    def page(canvas):
        draw_table(canvas, [["장해", "지급률"], ["", ""], [None, None], [None, None]])
        draw(canvas, ["1) 양쪽 눈", "2) 한쪽 눈", "3) 눈꺼풀"], x=66, y=595, size=10)
        draw(canvas, ["100", "50", "10"], x=176, y=588, size=10)

    assert rows(page)[1].headed_cells == "장해: 2) 한쪽 눈 | 지급률: 50"


def test_a_header_further_down_replaces_the_first(rows):
    table = [
        ["구분", "수원", "시흥"],
        ["인원", "4", "9"],
        ["구분", "안성", "용인"],
        ["인원", "1", "8"],
    ]
    assert rows(lambda c: draw_table(c, table))[-1].headed_cells == "구분: 인원 | 안성: 1 | 용인: 8"


@pytest.mark.real_models
def test_an_answer_shows_the_headers_beside_the_quote(library, docs):
    library.index(write_pdf(docs / "여비규정.pdf", [captioned([HEADER, *BODY])]))
    answer = library.ask("과장의 숙박비는 얼마인가요?")
    assert answer.citations[0].quote == "과장 80 25"
    shown = ("직급 | 숙박비 | 식비\n", "과장 | 80     | 25   [1]\n", "  (단위: 천원)\n")
    assert all(line in str(answer) for line in shown)
