"""What a reader may have misread gets no tick, and neither does a column that is not there."""

from pathlib import Path

import pytest

from rag import Library
from rag.documents.worker import FileReader
from tests.support.certainty import with_chances
from tests.support.grids import grid, write_grid
from tests.support.pdfs import draw_table, needs_ocr, scan_of, write_pdf
from tests.support.reader_process import read_in_this_process
from tests.support.scripted import Scripted, answers, call

QUESTION, CLAIM = "국장의 숙박비는 얼마인가요?", "국장의 숙박비는 90,000원이다."
TWINS = pytest.mark.parametrize("doubted", [True, False], ids=["doubted", "its twin"])


@pytest.fixture(autouse=True)
def without_a_reader_process(quick_reading, monkeypatch):
    monkeypatch.setattr(FileReader, "read", read_in_this_process)


@pytest.fixture
def rates(library, docs, doubted):
    """On page 2. In the doubted table, no header says which of two amounts is which."""
    rows = [
        ["직급", "숙박비", "<" if doubted else "식비"],
        ["국장", "90,000원", "30,000원"],
        ["주임", "70,000원", "20,000원"],
    ]
    pages = [["이 규정은 출장에 적용한다."], lambda canvas: draw_table(canvas, rows)]
    library.index(write_pdf(docs / "여비규정.pdf", pages))
    return library


def quoting(index):
    """So confident that only a doubt or a bar withholds its tick."""
    return with_chances(index, 9, 9)


def agent(index):
    steps = [call("search", terms="국장 숙박비"), answers((CLAIM, "90,000원"))]
    return Library(index, model=Scripted(steps=steps))


@TWINS
def test_a_doubted_row_is_likely_with_its_page_and_confirms_nothing(rates, index, doubted):
    for answer in (answerer(index).ask(QUESTION) for answerer in (quoting, agent)):
        assert "90,000원" in answer.answer
        if doubted:
            assert (answer.certainty, answer.doubt) == ("likely", "misread")
            assert (answer.claims, answer.citations) == ((), ())
            assert [clause.page for clause in answer.nearest] == [2]
            assert "[1]" not in str(answer)
        else:
            assert (answer.certainty, answer.doubt) == ("sure", None)
            assert [citation.page for citation in answer.citations] == [2]
    assert answer.model != "quote"
    (finding,) = rates.check(CLAIM)
    assert finding.verdict == ("no_source" if doubted else "supported")
    assert not doubted or "may stand under other headers" in finding.reason


@needs_ocr
@TWINS
def test_a_figure_that_ocr_guessed_at_gets_no_tick(library, docs, index, monkeypatch, doubted):
    lines = [CLAIM, "주임의 식비는 20,000원이다."]

    def tesseract(source, stem, *_):
        """It is sure of every word but the first amount."""
        rows = ["header"]
        for line, text in enumerate(lines):
            for place, word in enumerate(text.split()):
                box = 250 + 170 * place, 200 + 150 * line, 150, 40
                confidence = 55 if doubted and "90" in word else 95
                rows.append("\t".join(map(str, [5, 1, 1, 1, line, place, *box, confidence, word])))
        Path(f"{stem}.txt").write_text("\n".join(lines), encoding="utf-8")
        Path(f"{stem}.tsv").write_text("\n".join(rows), encoding="utf-8")

    monkeypatch.setattr("pytesseract.pytesseract.run_tesseract", tesseract)
    scan = scan_of(write_pdf(docs.parent / "source.pdf", [["Rates"]]), crop=(0, 550, 250, 100))
    library.index(write_pdf(docs / "여비규정.pdf", [scan]))
    answer = quoting(index).ask(QUESTION)
    assert (answer.certainty, answer.doubt) == (
        ("likely", "misread") if doubted else ("sure", None)
    )
    assert CLAIM in answer.answer
    wrong = CLAIM.replace("90", "80")
    verdicts = [library.check(text)[0].verdict for text in (CLAIM, wrong)]
    assert verdicts == (["no_source"] * 2 if doubted else ["supported", "disagrees"])
    assert quoting(index).ask("주임의 식비는 얼마인가요?").certainty == "sure"


@pytest.mark.parametrize(
    ("office", "certainty"), [("도쿄", "likely"), ("북경", "sure"), ("방콕", "sure")]
)
def test_a_column_that_is_not_listed_gets_no_tick(library, docs, index, office, certainty):
    table = grid("직급|북경사무소|방콕사무소", "소장|900달러|700달러", "주임|600달러|400달러")
    library.index(write_grid(docs / "주재수당.html", table))
    assert (
        quoting(index).ask(f"{office}사무소 소장의 주재수당은 얼마인가요?").certainty == certainty
    )
