from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import pytest
from openpyxl import Workbook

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
