"""The product's promise, on the sample PDFs, with the real local models."""

from functools import cache

import pytest
from pypdf import PdfReader

from rag.text.strings import squash
from tests.support import DEFECT_QUESTION, SAMPLES
from tests.support.pdfs import draw, write_pdf
from tests.support.reading import Read

pytestmark = pytest.mark.real_models


@cache
def pages_by_pypdf(file):
    return [squash(page.extract_text()) for page in PdfReader(SAMPLES / file).pages]


@pytest.fixture(scope="module")
def answers(indexed_samples, sample_questions):
    samples = indexed_samples(real=True).library
    return [(question, samples.ask(question["question"])) for question in sample_questions]


@pytest.mark.parametrize("file", sorted(path.name for path in SAMPLES.iterdir()))
def test_everything_quotable_is_on_its_page_for_the_other_library(file):
    spans = [span for sentence in Read(SAMPLES / file).sentences for span in sentence.spans]
    assert len(spans) > 50
    assert [s for s in spans if squash(s.quote) not in pages_by_pypdf(file)[s.page - 1]] == []


def test_every_quote_of_every_answer_is_on_its_page(answers):
    citations = [citation for _, answer in answers for citation in answer.citations]
    assert len(citations) > 30
    assert [c for c in citations if squash(c.quote) not in pages_by_pypdf(c.file)[c.page - 1]] == []


@pytest.mark.parametrize(
    ("question", "file", "page", "words"),
    [
        (DEFECT_QUESTION, "환불교환정책.pdf", 1, "30일"),
        ("단순 변심이면 며칠 안에 청약철회할 수 있나요?", "환불교환정책.pdf", 1, "7일"),
        ("사이즈 교환은 언제까지 신청할 수 있나요?", "환불교환정책.pdf", 2, "14일"),
        ("무통장 입금 주문은 언제 자동으로 취소되나요?", "환불교환정책.pdf", 2, "48시간"),
        ("배송지 변경은 언제까지 가능한가요?", "배송정책.pdf", 2, "출고 전"),
        ("주소를 잘못 입력하면 재배송비는 얼마인가요?", "배송정책.pdf", 2, "6,000원"),
        ("울릉도 추가 배송비는 얼마인가요?", "배송정책.pdf", 4, "8,000원"),
        ("우도 추가 배송비는 얼마인가요?", "배송정책.pdf", 3, "5,000원"),
        ("How heavy may a parcel be?", "international_shipping_policy.pdf", 1, "20 kg"),
        ("When is standard shipping free?", "international_shipping_policy.pdf", 1, "200,000"),
    ],
)
def test_named_questions_cite_exactly_the_right_page(samples, question, file, page, words):
    answer = samples.ask(question)
    assert {(citation.file, citation.page) for citation in answer.citations} == {(file, page)}
    assert words in answer.answer


def test_a_case_that_no_row_covers_gets_no_tick(samples):
    assert samples.ask("동생 결혼하면 휴가 며칠이에요?").certainty == "likely"


def test_first_and_last_page_are_one_and_three(library, docs):
    pages = [["The gym opens at 6 a.m."], ["Visitors sign the book."], ["Parking costs $12 a day."]]
    library.index(write_pdf(docs / "rules.pdf", pages))
    assert library.ask("When does the gym open?").citations[0].page == 1
    assert library.ask("How much does parking cost?").citations[0].page == 3


def test_a_printed_number_is_shown_beside_the_page(library, docs):
    def numbered(canvas):
        draw(canvas, ["Parking costs $12 a day."])
        draw(canvas, ["- 1 -"], x=280, y=40)

    library.index(write_pdf(docs / "rules.pdf", [["House rules"], ["Preface"], numbered]))
    answer = library.ask("How much does parking cost?")
    assert (answer.citations[0].page, answer.citations[0].printed_page) == (3, "1")
    assert "Sources: rules.pdf p. 3 (printed 1)\n[1] House rules" in str(answer)


def test_a_sentence_across_a_page_break_is_whole_and_cited_on_both(samples):
    answer = samples.ask("운송 중 분실로 확인되면 상품을 다시 보내 주나요?")
    assert "고객의 선택에 따라 상품을 다시 보내거나 전액 환불합니다." in answer.claims[0].text
    assert [answer.citations[n - 1].page for n in answer.claims[0].citations] == [2, 3]


def test_an_off_topic_question_gets_no_citation(samples):
    answer = samples.ask("What is the capital of France?")
    assert (answer.status, answer.citations, answer.claims) == ("not_found", (), ())
    assert 'Searches tried: "What is the capital of France?"' in str(answer)
    assert f"Nearest pages (not evidence):\n- {answer.nearest[0].file}" in str(answer)
