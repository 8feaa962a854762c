"""What is particular to HTML and Markdown."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag.documents.blocks import Table
from rag.documents.read.css import MAX_CSS_LENGTH
from rag.documents.read.flow import lines_in
from rag.documents.read.html import html_pages
from rag.documents.read.readers import read_pages
from rag.errors import DocumentError


def texts(raw_pages):
    return [line.text for raw_page in raw_pages for line in lines_in(raw_page.blocks)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "<nav>menu</nav><script>x()</script><style>p{}</style><p hidden>a</p>"
            "<p style='display: none'>b</p><p>in <del>7</del>14<!-- c --> days</p>",
            ["in 14 days"],
        ),
        (
            "<ol start=3><li><p>aa</p><ol type=a><li>bb</ol><li value=9>cc</ol><ul><li>dd</ul>",
            ["3. aa", "a. bb", "9. cc", "• dd"],
        ),
        ("<ol><li>① typed</ol>", ["① typed"]),
        ("<p>제1조(목적)<br>① 하나<br>② 둘째</p>", ["제1조(목적)", "① 하나", "② 둘째"]),
        ("<p>30<sup>1</sup> days</p>", ["30 ¹ days"]),
        ("<body>one</body></html><p>two", ["one", "two"]),
        ("<font>" * 600 + "deep", ["deep"]),
        ("<table><tr><td>Ⅰ<td><td>추진 배경</table>", ["Ⅰ 추진 배경"]),
    ],
    ids=range(8),
)
def test_html(source, expected):
    assert texts(html_pages(source)) == expected


@pytest.mark.parametrize(
    ("sheet", "is_hidden"),
    [
        ("<!-- SPAN.a { DISPLAY : NONE } -->", True),
        ('.z::before{content:"}"} .z{content:"/*"} .a{display:none}', True),
        (".a::-moz-thing, .a{display:none", True),
        (".z{color:red}; .a{display:none}", True),
        (".z{color:red}} .a{display:none}", True),
        (".a{display:none !important} #i{display:inline}", True),
        ("#i{display:none} .a{display:inline}", True),
        (".b{display:inline} .a{display:none}", True),
        (".a{display:none} .b{display:inline}", False),
        (".a{display:none} :is(.a):hover{display:inline}", False),
        (".a::after{display:none}", False),
        (".a{color:rgb(255, 255, 255)}", True),
        (".a{color:white} p{background:black}", False),
    ],
)
def test_style_sheets(sheet, is_hidden):
    source = f'<style>{sheet}</style><p>In <span id="i" class="a b">1</span>5 days.'
    assert texts(html_pages(source)) == ["In 5 days." if is_hidden else "In 15 days."]


ODD_SHEETS = {
    "brackets": "{" * 5000,
    "value": ".b{color:" + "(" * 5000,
    "media": "@media x{" * 5000,
    "selector": ":not(" * 5000 + ")" * 5000 + "{color:red}",
    "repeats": ".b{color:red}" * 5000,
    "font": "@font-face{src:url(data:font/woff;base64," + "A" * MAX_CSS_LENGTH + ")}",
}


@pytest.mark.parametrize("name", ODD_SHEETS)
def test_an_odd_style_sheet_shows_nothing_hidden(name):
    source = f"<style>.a{{display:none}}{ODD_SHEETS[name]}</style><p class=a>No."
    assert texts(html_pages(source + "<p class=b>Yes." * 2000)) == ["Yes."] * 2000


def test_too_much_css_is_refused():
    with pytest.raises(DocumentError, match="style sheets are larger than 5 MB"):
        html_pages(f"<style>{'.a{}' * (MAX_CSS_LENGTH // 4 + 1)}</style><p>Yes.")


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("ks_c_5601-1987", "cp949", "똠방 환불"),
        ("shift_jis", "shift_jis", "返金"),
        ("euc-kr", "utf-8", "환불"),
        ("utf-8", "cp949", "환불"),
        ("utf-16", "cp949", "환불"),
        ("iso-8859-1", "cp949", "환불 규정"),
        ("iso-8859-1", "cp1252", "It’s £5"),
    ],
)
def test_declared_charset(tmp_path, label, encoding, text):
    (path := tmp_path / "a.html").write_bytes(f"<meta charset={label}><p>{text}".encode(encoding))
    assert texts(read_pages(path)) == [text]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("---\nlayout: x\n---\nRefunds take\n[ten](a.md) days.", ["Refunds take ten days."]),
        ("1. aa\n1. bb\n\ntext\n\n2) cc\n5) dd", ["1. aa", "2. bb", "text", "2) cc", "5) dd"]),
        ("2024. 1. 1. 시행", ["2024. 1. 1. 시행"]),
        ("3*4*5 cm, 3~5일, ~~7일~~ **30일(영업일)**이내", ["3*4*5 cm, 3~5일, 30일(영업일)이내"]),
        ("Ten days[^1].\n\n[^1]: 영업일", ["Ten days[^1].", "[^1]: 영업일"]),
        ("```\nfirst\nsecond\n```", ["first", "second"]),
    ],
)
def test_markdown(tmp_path, source, expected):
    (path := tmp_path / "a.md").write_text(source, encoding="utf-8")
    assert texts(read_pages(path)) == expected


SPANS = st.tuples(st.integers(0, 3), st.integers(1, 3))


@given(st.lists(st.lists(SPANS, min_size=1, max_size=4), min_size=1, max_size=5))
def test_any_table_keeps_each_word_once_and_no_cell_starts_under_another(rows):
    words = (f"w{number}" for number in itertools.count())
    source = "<table>" + "".join(
        "<tr>" + "".join(f"<td rowspan={r} colspan={c}>{next(words)}" for r, c in row)
        for row in rows
    )
    (raw_page,) = html_pages(source)
    assert " ".join(texts([raw_page])).split() == [f"w{n}" for n in range(sum(map(len, rows)))]
    cells = [cell for block in raw_page.blocks if isinstance(block, Table) for cell in block.cells]
    for a, b in itertools.combinations(cells, 2):
        assert not (a.row <= b.row < a.row + a.rows and a.left <= b.left < a.right)


TAGS = ["table", "tr", "td", "th", "tbody", "caption", "ol", "li", "p", "h2", "b", "pre", "br"]


@given(
    st.lists(st.sampled_from([f"<{end}{tag}>" for tag in TAGS for end in ("", "/")]), max_size=25)
)
def test_tag_soup_loses_no_text(tags):
    found = " ".join(texts(html_pages("".join(f"{tag}w{n}w " for n, tag in enumerate(tags)))))
    assert all(f"w{number}w" in found for number in range(len(tags)))
