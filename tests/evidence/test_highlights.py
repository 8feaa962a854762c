"""Every sentence is marked at its own place on a PDF's page. The benchmark's oracle judges."""

from collections import Counter

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reportlab.lib.utils import ImageReader

from rag.errors import NotIndexed
from rag.evidence.preview.highlights import Alignment, LineStretch
from rag.evidence.preview.pages import view_of
from scripts.benchmark.highlights import every_mark
from tests.support import SAMPLES, SHARED, needs_shared
from tests.support.pdfs import draw, draw_table, needs_ocr, scan_of, write_pdf

TWICE = [
    "제1조(부모) 부모는 유족으로 한다.",
    "다만, 60세 이상인 경우만 해당한다.",
    "제2조(조부모) 조부모는 유족으로 한다.",
    "다만, 60세 이상인 경우만 해당한다.",
]


def repeated_sentence(canvas):
    draw(canvas, TWICE)


def repeated_rows(canvas):
    draw_table(canvas, [["Grade", "Days", "Pay"], *[["A", "10", "10"], ["B", "10", "100"]] * 2])


def stacked_rows(canvas):
    """One ruled row holds a list and its figures, and the file stores all the figures last."""
    draw_table(canvas, [["Disorder", "Rate"]], step=200)
    canvas.rect(60, 540, 200, 74)
    canvas.rect(260, 540, 200, 74)
    draw(canvas, ["1) Severe fits", "2) Clear fits", "3) Slight fits"], x=66, y=598)
    draw(canvas, ["10", "40", "10"], x=266, y=598)


def figures_stored_last(canvas):
    for y in (660, 640):
        draw(canvas, ["Leave is"], y=y)
        draw(canvas, ["days a year."], x=119, y=y)
        draw(canvas, ["15"], x=104, y=y)


def right_column_stored_first(canvas):
    for x, topic in ((320, "Travel"), (60, "Leave")):
        draw(canvas, [f"{topic} needs the approval of a manager.", "Ask a week before."], x=x)


def hidden_twin(canvas):
    canvas.setFillGray(1)
    draw(canvas, ["Leave is 15 days a year."], y=700)
    canvas.setFillGray(0)
    draw(canvas, ["Leave is 15 days a year."], y=500)


def struck_twin(canvas):
    draw(canvas, ["Leave is 15 days a year."] * 2)
    canvas.line(60, 663.5, 180, 663.5)


def turned(canvas):
    canvas.setPageRotation(90)
    draw(canvas, TWICE, y=400)


def drawn_sideways(canvas):
    canvas.rotate(90)
    draw(canvas, TWICE, y=-200)


def verdicts(path):
    marks = every_mark(path)
    return Counter(mark.by_offsets for mark in marks), Counter(mark.by_quote for mark in marks)


@pytest.mark.parametrize(
    "page",
    [
        *(repeated_sentence, repeated_rows, figures_stored_last, right_column_stored_first),
        *(turned, drawn_sideways),
    ],
)
def test_words_that_stand_twice_are_told_apart_which_their_quote_cannot_do(docs, page):
    by_offsets, by_quote = verdicts(write_pdf(docs / "rules.pdf", [page]))
    assert set(by_offsets) == {"right"}
    assert by_quote["wrong place"] > 0


@pytest.mark.parametrize("page", [stacked_rows, hidden_twin, struck_twin])
def test_a_mark_follows_what_was_read_and_not_what_the_file_stores(docs, page):
    assert set(verdicts(write_pdf(docs / "rules.pdf", [page]))[0]) == {"right"}


def test_a_running_header_and_a_page_number_are_not_taken_for_the_text(docs):
    def page(number):
        def drawn(canvas):
            draw(canvas, ["Leave rules"], y=810)
            draw(canvas, [str(number)], x=290, y=30)
            draw(
                canvas,
                ["Leave rules", "", f"{number} days are given for reason {'ABCD'[number]}."],
                y=500,
            )

        return drawn

    by_offsets, _ = verdicts(write_pdf(docs / "rules.pdf", [page(n) for n in (1, 2, 3)]))
    assert by_offsets == {"right": 6}


def test_the_rectangle_of_a_row_is_where_its_figure_was_drawn(docs, stored):
    snapshot = stored(write_pdf(docs / "rules.pdf", [stacked_rows]))
    (document,) = snapshot.documents
    row = next(s for s in snapshot.sentences(document.id, 1, 9) if s.text == "3) Slight fits 10")
    view = view_of(snapshot, document, None, "10", "", sentence=row.number)
    ((left, top, wide, high),) = view.highlights
    assert (left * 595, wide * 595) == pytest.approx((266, 12.2), abs=1)
    assert top * 842 < 842 - (598 - 2 * 17.6) < (top + high) * 842


def test_a_filled_in_form_field_is_marked_with_its_line(docs, stored):
    def form(canvas):
        draw(canvas, ["The limit is"])
        canvas.acroForm.textfield(name="n", value="30 days", x=130, y=655, width=80, height=16)

    snapshot = stored(write_pdf(docs / "form.pdf", [form]))
    ((left, _, wide, _),) = view_of(snapshot, snapshot.documents[0], 1, "30 days", "").highlights
    assert 112 < left * 595 < 130 < (left + wide) * 595 < 215  # from the end of its label


@needs_ocr
def test_a_skewed_scan_and_a_picture_on_a_page_of_text(docs):
    lines = ["Leave is given every year.", "Ask your manager first.", "Travel is paid by us."]
    source = write_pdf(docs / "source.pdf", [[*lines, lines[1]]])
    with pypdfium2.PdfDocument(source) as pdf:
        picture = pdf[0].render(scale=4, crop=(40, 590, 300, 160)).to_pil()

    def with_picture(canvas):
        draw(
            canvas, [*(f"Rule {letter} applies to all the staff." for letter in "ABCDE"), lines[1]]
        )
        canvas.drawImage(ImageReader(picture), 60, 300, 255, 92)

    marks = every_mark(write_pdf(docs / "scan.pdf", [scan_of(source, turn=2), with_picture]))
    assert [mark.span.page for mark in marks if mark.span.quote == lines[1]] == [1, 1, 2, 2, 2]
    assert {mark.by_offsets for mark in marks} == {"right"}


def test_every_sentence_of_the_samples():
    counted = sum((verdicts(path)[0] for path in SAMPLES.glob("*.pdf")), Counter())
    assert set(counted) == {"right"}


@needs_shared
@pytest.mark.parametrize("name", ["(LH)2025", "교원연구", "기숙사", "시간외", "장학금"])
def test_every_sentence_of_a_real_pdf(name):
    (path,) = (SHARED / "sets" / "policies-ko" / "docs").glob(f"{name}*.pdf")
    by_offsets, by_quote = verdicts(path)
    assert set(by_offsets) == {"right"}
    assert by_quote["wrong place"] > 0  # so the oracle does tell a twin from the sentence


def lines_at(text, lines, part, start=0):
    first = text.index(part, start)
    return [place.line for place in Alignment(text, lines).places(first, first + len(part))]


def test_equal_cells_that_were_read_in_another_order_are_paired_in_turn():
    text, lines = "first 10\nsecond 10", ["first", "second", "Rate", "10", "10"]
    assert [lines_at(text, lines, "10", start) for start in (0, 9)] == [[3], [4]]


def test_what_could_be_either_of_two_lines_gets_no_place():
    assert lines_at("10", ["10", "other", "10"], "10") == []


def test_a_run_does_not_take_the_page_number_for_the_start_of_a_note():
    lines = ["3) A note on leave.", "Leave is given every year.", "3"]
    assert lines_at("Leave is given every year.\n3) A note on leave.", lines, "3)") == [0]


def test_a_word_that_an_earlier_reader_spelled_otherwise_costs_only_itself():
    text, lines = "It costs 25 won1 a day", ["It costs 25 won¹ a day"]
    assert Alignment(text, lines).places(0, len(text))[-1] == LineStretch(0, 14, 17)


def test_thousands_of_equal_cells():
    lines = ["0"] * 3000
    assert lines_at(" ".join(lines), lines, "0", 4000) == [2000]
    assert lines_at(" ".join(lines[1:]), lines, "0", 4000) == []


_LINES = st.lists(st.lists(st.text("ab1", min_size=1, max_size=3), min_size=1).map(" ".join))


@given(_LINES, _LINES)
def test_a_place_has_the_same_characters_and_is_given_once(lines, others):
    text = "\n".join([*others, *reversed(lines)])
    alignment, taken = Alignment(text, lines), []
    for index, character in enumerate(text):
        for line, start, end in alignment.places(index, index + 1):
            assert lines[line].replace(" ", "")[start:end] == character
            taken.append((line, start))
    assert len(taken) == len(set(taken))


@given(_LINES)
def test_a_page_that_was_written_as_it_stands_is_placed_whole(lines):
    text = "\n".join(lines)
    places = Alignment(text, lines).places(0, len(text))
    assert [place.line for place in places] == [n for n, x in enumerate(lines) for _ in x.split()]


def test_a_locked_pdf_has_text_but_no_image_and_asks_for_no_password(library, docs):
    write_pdf(docs / "locked.pdf", [["Leave is 15 days."]], encrypt="secret")
    library.index(docs, passwords=["secret"])
    view = library.read_page("locked.pdf", 1)
    assert (view.text, view.has_image) == ("Leave is 15 days.", False)
    with pytest.raises(NotIndexed, match=r"no page image: it is locked, and no password is kept$"):
        library.page_image("locked.pdf", 1)


def test_equal_cells_of_tables_side_by_side_are_told_apart(docs):
    halves = [("측벽", "바닥"), ("외벽", "조명"), ("창호", "난방"), ("지붕", "수도")]
    rows = [["구분", "여부"] * 2, *([left, "적용", right, "적용"] for left, right in halves)]
    path = write_pdf(docs / "halves.pdf", [lambda canvas: draw_table(canvas, rows)])
    assert verdicts(path)[0] == {"right": 8}
