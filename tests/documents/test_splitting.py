import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag.documents.read.pdf import reader
from rag.text.sentences import LONGEST_SENTENCE, sentence_ranges
from rag.text.strings import squash
from tests.support.pdfs import draw, write_pdf
from tests.support.reading import Read


def read_text(folder, text):
    (folder / "a.txt").write_text(text, encoding="utf-8")
    return Read(folder / "a.txt")


@pytest.mark.parametrize(
    "sentences",
    [
        ["① 7일 이내에 신청한다.", "다만, 2025. 3. 1. 이후는 제외한다.", "<개정 2016. 7. 29.>"],
        ["가. 이율은 3.5%로 한다(단, 예외가 있다. 별표 참조).", "② 끝으로 한다."],
        ["1. Fees are $1.50 in the U.S. per Dr. Lee.", "However, e.g. members pay less."],
    ],
)
def test_sentence_boundaries(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_ranges(text)] == sentences


def test_a_very_long_sentence_is_cut_at_commas():
    text = "회사는 이것을 하고, " * 200
    pieces = [text[start:end] for start, end in sentence_ranges(text)]
    assert all(len(piece) <= LONGEST_SENTENCE and piece.endswith(",") for piece in pieces)


PIECES = [
    "제1조(목적)",
    "①",
    "1.",
    "가.",
    "한다.",
    "다만,",
    "Fee",
    "is",
    "(",
    ")",
    "<개정 2020.1.1>",
]


@given(
    st.lists(st.sampled_from([*PIECES, " ", "\n", "\n\n", "부칙", "1.2 A", "가" * 90]), max_size=40)
)
def test_splitting_loses_nothing_and_every_span_is_on_its_page(tmp_path_factory, pieces):
    text = "시작\n" + "".join(pieces)
    read = read_text(tmp_path_factory.getbasetemp(), text)
    spans = [span for sentence in read.sentences for span in sentence.spans]
    assert all(read.pages[s.page - 1].text[s.start : s.end] == s.quote for s in spans)
    assert squash("".join(page.text for page in read.pages)) == squash(text)
    assert squash("".join(span.quote for span in spans)) == squash(text)


def test_sections_follow_riders_chapters_and_articles(tmp_path):
    read = read_text(
        tmp_path,
        "여행보험 약관\n제 1 장 총 칙\n제 1조(목적) 여행 중의 사고를 보상한다.\n"
        "제2조의2(해지) ① 제1조(목적)에 따라 해지한다.\n② 언제든 할 수 있다.\n\n"
        "휴대품 특별약관\n제1조(보상) 도난을 보상한다.\n부 칙\n오늘부터 시행한다.",
    )
    assert read.facts.title == "여행보험 약관"
    assert read.sentence("사고를").path == ["제1장 총칙", "제1조(목적)"]
    assert read.sentence("언제든").section == "제2조의2(해지)"
    assert read.sentence("도난을").section == "휴대품 특별약관 > 제1조(보상)"
    assert read.sentence("오늘부터").path[-1] == "부칙"
    assert all(
        len({s.section for s in p.sentences if s.kind == "text"}) <= 1 for p in read.passages
    )


def test_a_form_feed_ends_a_page(tmp_path):
    read = read_text(tmp_path, "First fact.\f\fThird fact.\f")
    assert [page.notices for page in read.pages] == [(), ("no text",), ()]
    assert read.sentence("Third").spans[0].page == 3


def test_a_contents_page_is_not_searched(tmp_path):
    contents = ["Contents", *(f"Chapter {n} Topic ........ {n + 1}" for n in range(1, 7))]
    read = Read(write_pdf(tmp_path / "a.pdf", [contents, ["Parking costs $12 a day."]]))
    assert read.texts == ["Parking costs $12 a day."]


def test_a_price_list_is_not_contents_and_a_repeated_figure_is_no_header(tmp_path):
    prices = [
        f"Service {name} ........ {price}"
        for name, price in zip("ABCDEF", [50, 30, 90, 10, 70, 20], strict=True)
    ]
    assert "Service C" in " ".join(Read(write_pdf(tmp_path / "a.pdf", [prices])).texts)
    pages = [
        lambda c, n=n: draw(c, [f"근속 {n}년 직원", "기한: 수령 후 30일"], y=780) for n in (4, 5, 6)
    ]
    read = Read(write_pdf(tmp_path / "b.pdf", [*pages]))
    assert [text in " ".join(read.texts) for text in ("4년", "6년", "30일")] == [True] * 3
    assert [page.printed for page in read.pages] == [None] * 3


def test_pypdf_reads_a_page_that_pdfium_cannot(tmp_path, monkeypatch):
    read_page, calls = reader.read_page, []

    def fail_on_second(*arguments):
        calls.append(1)
        if len(calls) == 2:
            raise reader.pypdfium2.PdfiumError("Failed to load page.")
        return read_page(*arguments)

    monkeypatch.setattr(reader, "read_page", fail_on_second)
    path = write_pdf(tmp_path / "a.pdf", [["Gyms open."], ["Pools close."], ["Cars park."]])
    assert [(s.spans[0].page, s.text) for s in Read(path).sentences] == [
        (1, "Gyms open."),
        (2, "Pools close."),
        (3, "Cars park."),
    ]
