from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from rag.errors import RagError, UsageError
from rag.sources.queries import MOST_ROWS, TableDatabase
from rag.sources.tables import read_tables, tables_in
from scripts.make_tables import make_tables
from tests.support import ROOT

PLAIN = "우편,상품,금액,주문일\n00123,이어폰,159000,2026-03-04\n04500,텀블러,24000,2026-03-15\n"
EXPECTED = {
    "우편": ["00123", "04500"],
    "상품": ["이어폰", "텀블러"],
    "금액": [159000, 24000],
    "주문일": [date(2026, 3, 4), date(2026, 3, 15)],
}


@pytest.fixture
def read(tmp_path):
    def run(content, name="표.csv"):
        if isinstance(content, Workbook):
            content.save(tmp_path / name)
        else:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (table,) = tables_in(tmp_path / name)
        return {column.name: list(column.values) for column in table.columns}

    return run


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r\n").encode("cp949"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        PLAIN.replace(",", " | "),
        "3월 주문, 본점\n\n" + PLAIN,
        "주문 내역,,,\n출력일,2026-04-01,,\n,,,\n" + PLAIN,
        PLAIN + ",,,\n합계,,183000,\n※ 부가세 포함\n",
        PLAIN.replace("159000", '"159,000원"').replace("24000", '"₩24,000"'),
        PLAIN.replace("159000", '"159.000,00"').replace("24000", '"24.000,00"'),
        PLAIN.replace("2026-03-04", "2026. 3. 4.").replace("2026-03-15", "2026년 3월 15일"),
        PLAIN.replace("2026-03-04", "04/03/2026").replace("2026-03-15", "15/03/2026"),
        PLAIN.replace("2026-03-04", "46085").replace("2026-03-15", "46096"),
        PLAIN.replace("2026-03-04", "4 Mar 2026").replace("159000", "1.59E+05"),
        PLAIN.replace("00123", '="00123"'),
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (PLAIN.replace("159000", "159,000"), "row 2 has 5 cells"),
        (PLAIN.replace("이어폰", '"이어폰'), "quotation marks"),
        (PLAIN.split("\n", 1)[1], "add a header"),
        (PLAIN.replace("상품", "금액"), "two columns"),
        ("a,b\nx,01/02/2026\n", '"01/02/2026" has two readings'),
        ("a,b\nx,159.000\n", '"159.000" has two readings'),
        (bytes(range(256)) * 4, "not text"),
    ],
)
def test_a_doubtful_file_is_refused_by_name(read, content, cause):
    with pytest.raises(RagError, match=f"표.csv: .*{cause}"):
        read(content)


def test_a_stray_word_among_numbers_is_reported(read, caplog):
    assert read("a,b\nx,1\ny,2\nz,문의\n")["b"] == ["1", "2", "문의"]
    assert 'column b is read as text: row 4 has "문의"' in caplog.text


def test_a_workbook(read):
    book = Workbook()
    sheet = book.active
    for cells in [["주문 내역"], [], [*EXPECTED], [123, "이어폰", 159000.0, datetime(2026, 3, 4)]]:
        sheet.append(cells)
    sheet.append(["04500", "텀블러", "24,000원", date(2026, 3, 15)])
    sheet["A4"].number_format = "00000"
    assert read(book, "표.xlsx") == EXPECTED
    sheet["C4"] = "=1+1"
    with pytest.raises(RagError, match="C4 is a formula with no saved value"):
        read(book, "표.xlsx")
    with pytest.raises(RagError, match="not an Excel workbook"):
        read("text", "표.xlsx")


def book_of(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_what_a_sheet_does_not_show_is_left_out_and_named(read, caplog):
    rows = [["팀", "이름", "원가", "금액"], ["영업", "숨김", 1, 1], [None, "김", 1, 10]]
    rows += [["총무", "삭제", 1, 2], [None, "이", 1, 20], ["인사", "박", 1, 3]]
    sheet = (book := book_of(*rows)).active
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("A4:A5")
    sheet.row_dimensions[2].hidden = sheet.column_dimensions["C"].hidden = True
    sheet["B4"].font = sheet["D4"].font = Font(strike=True)
    sheet["D6"] = CellRichText(TextBlock(InlineFont(strike=True), "3"), "30")
    hidden = book.create_sheet("급여")
    hidden["A1"], hidden.sheet_state = "연봉", "hidden"
    assert read(book, "표.xlsx") == {
        "팀": ["영업", "총무", "인사"],
        "이름": ["김", "이", "박"],
        "금액": [10, 20, 30],
    }
    assert [record.msg.text("ko") for record in caplog.records] == [
        "표.xlsx: 숨겨진 열은 제외했습니다: C",
        "표.xlsx: 숨겨진 행은 제외했습니다. 행 번호: 2",
        "표.xlsx: 취소선이 그어진 행은 제외했습니다. 행 번호: 4",
        "표.xlsx: 취소선이 그어진 글자는 제외했습니다: D6",
        "표.xlsx: 급여 시트는 숨겨져 있어 제외했습니다",
    ]


def test_rows_that_a_filter_hides_are_data(read):
    sheet = (book := book_of(["a", "b"], ["x", 1], ["y", 2])).active
    sheet.auto_filter.ref, sheet.row_dimensions[2].hidden = "A1:B3", True
    sheet.auto_filter.add_filter_column(0, ["y"])
    assert read(book, "표.xlsx")["b"] == [1, 2]


@pytest.mark.parametrize(
    ("value", "form", "amount", "unit"),
    [
        (5000, '#,##0"천원"', 5_000_000, "원"),
        (-5000, '#,##0"천원";△#,##0"천원"', -5_000_000, "원"),
        (5_000_400, '#,##0,"천원"', 5_000_400, "원"),
        (300, '#,##0,"천원"', 300, "원"),
        (35.5, '0" 만원"', 355_000, "원"),
        (355_000, '0\\.0,"만원"', 355_000, "원"),
        (5000, '#,##0"백만원"', 5_000_000_000, "원"),
        (1.5, '0.0"억"', 150_000_000, ""),
        (5_000_400, "#,##0,", 5_000_400, ""),
        (0, '_-"₩"* #,##0_-;-"₩"* #,##0_-;_-"₩"* "-"_-', 0, "원"),
        (0.1555, "0%", Decimal("15.55"), "%"),
        (1.234, "General", Decimal("1.234"), ""),
        (3, '0"개월"', 3, ""),
        ("5,000천원", "General", 5_000_000, "원"),
        ("2천만 원", "General", 20_000_000, "원"),
        ("1억 2,500만원", "General", 125_000_000, "원"),
        ("3만 5천원", "General", 35_000, "원"),
        ("1.5조원", "General", 1_500_000_000_000, "원"),
        ("$1.2 million", "General", 1_200_000, "USD"),
        ("3조", "General", "3조", ""),
        ("1,000¹", "General", "1,000¹", ""),
        (1012345678, "000-0000-0000", "010-1234-5678", ""),
    ],
)
def test_an_amount_is_read_in_full(tmp_path, value, form, amount, unit):
    book = book_of(["a", "b"], ["x", value])
    book.active["B2"].number_format = form
    book.save(tmp_path / "a.xlsx")
    column = tables_in(tmp_path / "a.xlsx")[0].column("b")
    assert (column.values, column.unit) == ([amount], unit)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("팀,예산(천원)\nx,5000", {"예산(원)": [5_000_000]}),
        ("팀,예산 [단위: 백만 원]\nx,1.5", {"예산 (원)": [1_500_000]}),
        ("팀,예산_억원\nx,2\ny,500원", {"예산_원": [200_000_000, 500]}),
        ("팀,예산,인원\n,만원,명\nx,30,4", {"예산 (원)": [300_000], "인원 (명)": [4]}),
        ("팀,Sales ($ millions)\nx,2", {"Sales (USD)": [2_000_000]}),
        ("(단위: 천원)\n팀,예산,인원\nx,5000,4", {"예산": [5_000_000], "인원": [4]}),
        ("(단위: 명, 천원)\n팀,급여,정원\nx,5,4", {"급여": [5000], "정원": [4]}),
        ("(단위: 만원)\n팀,1월,2월\nx,1,2", {"1월": [10_000], "2월": [20_000]}),
        ("단위: 천원\n팀,금액,단가(원)\nx,1,2", {"금액": [1000], "단가(원)": [2]}),
        ("팀,금액,수량\nx,1,2\n※ 단위: 천원", {"금액": [1000], "수량": [2]}),
        ("(in thousands)\n팀,cost,year\nx,1,2026", {"cost": [1000], "year": [2026]}),
        ("팀,천원샵,한도(5만원)\nx,1,2", {"천원샵": [1], "한도(5만원)": [2]}),
        ("팀,예산\nx,5천원\ny,3000", {"예산": ["5천원", "3000"]}),
    ],
)
def test_a_scale_in_a_header_or_a_caption(read, text, expected):
    columns = read(text.replace("(단위: 명, 천원)", '"(단위: 명, 천원)"'))
    assert {name: values for name, values in columns.items() if name != "팀"} == expected


def test_a_caption_applies_once_to_what_a_format_has_scaled(read, caplog):
    book = book_of(["(단위: 천원)"], ["팀", "금액", "기타"], ["x", 5_000_400, 7])
    book.active["B3"].number_format = "#,##0,"
    assert read(book, "표.xlsx") == {"팀": ["x"], "금액": [5_000_400], "기타": [7]}
    assert '"(단위: 천원)" was not applied to 기타' in caplog.text


def test_headers_as_documents_read_them(read, caplog):
    book = book_of(["직급", "상한"], [None, "숙박", "식비"], ["임원", 9, 3])
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("B1:C1")
    assert read(book, "표.xlsx") == {"직급": ["임원"], "상한 숙박": [9], "상한 식비": [3]}
    book = book_of(["이름", "비고"], ["김", "가", "나"], ["이", "다", "라"])
    book.active.merge_cells("B1:C1")
    assert read(book, "표.xlsx")["이름"] == ["김", "이"]
    assert read("작성자,인사팀\n이름,팀,금액\n김,영업,1")["금액"] == [1]
    assert 'row 1 ("작성자") stands above the header' in caplog.text
    with pytest.raises(RagError, match="row 3 has 5 cells"):
        read("a,b\nx,y\np,q,r,s,t\nx,y")


def test_the_samples_come_from_their_seed(tmp_path):
    make_tables(tmp_path)
    for made in tmp_path.iterdir():
        assert made.read_bytes() == (ROOT / "data" / "tables" / made.name).read_bytes()
    assert len(read_tables(tmp_path)["orders"].rows) == 2400


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    rows = "".join(f"{n},0.1\n" for n in range(300))
    (folder / "t.csv").write_text(f'n,"a ""b"""\n{rows}')
    return read_tables(folder)


def test_sums_are_exact_and_rows_are_limited(tables):
    database = TableDatabase(tables)
    assert database.select('SELECT sum("a ""b""") FROM t;').rows == [(Decimal(30),)]
    result = database.select("WITH u AS (FROM t) FROM u WHERE EXISTS (SELECT 1 FROM t)")
    assert (len(result.rows), result.cut_short, result.files) == (MOST_ROWS, True, ["t.csv"])


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 999",
        "SELECT 999 FROM t",
        "SELECT max(999) FROM t",
        "SELECT CASE WHEN count(*) > 0 THEN 777000 END FROM t",
        "SELECT CASE WHEN count(*) > 0 THEN '777000원' END FROM t",
        "SELECT 777000 + 0 * sum(n) FROM t",
        "SELECT 777 * count(*) / count(*) FROM t",
        "SELECT (1 + 1) * sum(n) FROM t",
        "SELECT greatest(777000, max(n)) FROM t",
        "SELECT round(coalesce(NULL, 777000, min(n)), 2) FROM t",
        "SELECT '999원' FROM t",
        "WITH t AS (SELECT 999 AS n) SELECT n FROM t",
        "SELECT v FROM t, (VALUES (999)) AS x(v)",
        "SELECT n FROM t; SELECT n FROM t",
        "DELETE FROM t",
        "COPY t TO '{folder}/out.csv'",
        "SELECT * FROM t, read_text('{folder}/private.csv')",
        "SELECT * FROM t, '{folder}/private.csv'",
        "SELECT * FROM t, read_csv('{url}/a.csv')",
        "SELECT current_date FROM t",
        "SELECT nothing FROM t",
        "",
    ],
)
def test_queries_that_are_not_run(tables, tmp_path, serve, query):
    (tmp_path / "private.csv").write_text("a\n1\n")
    database, server = TableDatabase(tables), serve(lambda _: {})
    with pytest.raises(UsageError):
        database.select(query.format(folder=tmp_path, url=server.url))
    assert database.select("SELECT count(*) FROM t").rows == [(300,)]
    assert not server.requests
    assert not (tmp_path / "out.csv").exists()


def test_a_long_query_is_stopped(tables):
    endless = (
        "WITH RECURSIVE r AS (SELECT min(n) AS n FROM t UNION ALL SELECT n + 1 FROM r) "
        "SELECT count(*) FROM r"
    )
    with pytest.raises(UsageError, match="ran over"):
        TableDatabase(tables, seconds=0.2).select(endless)


@pytest.mark.parametrize(
    "column",
    [
        "round(100.0 * sum(CASE WHEN n > 250 THEN 1 ELSE 0 END) / count(*), 2)",
        "count(*) FILTER (WHERE n BETWEEN 5 AND 9)",
        "sum(n) / 10000",
        "sum(n) * (1 - 0.1)",
        "max(DATE '2026-10-01' - n::INTEGER)",
        "max(date_diff('day', DATE '2026-01-01' + n::INTEGER, DATE '2026-10-01'))",
        "(SELECT max(n) FROM t WHERE n < 7) - min(n)",
    ],
)
def test_figures_that_choose_scale_or_are_known_are_not_typed_in(tmp_path, column):
    (tmp_path / "t.csv").write_text("n\n5\n300\n")
    database = TableDatabase(read_tables(tmp_path))
    assert len(database.select(f"SELECT {column} FROM t", {Fraction(1, 10)}).rows) == 1
