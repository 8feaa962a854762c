import unicodedata

import pypdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rag.documents.blocks import Line, ReadOptions
from rag.documents.read.pdf.order import in_reading_order
from rag.errors import DocumentError, PasswordNeeded
from rag.text.strings import clean, squash
from tests.support import SHARED, needs_shared
from tests.support.pdfs import draw, raw_pdf, write_pdf
from tests.support.reading import Read

LEFT = [
    "Members may cancel any order at",
    "no charge before it is shipped to",
    "the address they gave us.",
]
RIGHT = [
    "Refunds are paid to the card that",
    "was used within five working days",
    "of the parcel coming back.",
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.pdf"


def across(canvas):
    for row, (left, right) in enumerate(zip(LEFT, RIGHT, strict=True)):
        draw(canvas, [left], y=660 - 16 * row)
        draw(canvas, [right], x=320, y=660 - 16 * row)


def right_first(canvas):
    draw(canvas, RIGHT, x=320)
    draw(canvas, LEFT)


def spread(canvas):
    canvas.setPageSize((1190, 842))
    draw(canvas, RIGHT, x=660)
    draw(canvas, LEFT)


@pytest.mark.parametrize("layout", [across, right_first, spread])
def test_columns_are_read_left_then_right(path, layout):
    def page(canvas):
        layout(canvas)
        draw(canvas, ["Terms of sale for all of our members and guests"], y=720, size=20)

    assert Read(write_pdf(path, [page])).texts[1:] == [" ".join(LEFT), " ".join(RIGHT)]


@pytest.mark.parametrize("shown", [0, 90, 180, 270])
@pytest.mark.parametrize("drawn", [0, 90, 180, 270])
def test_rotated_pages(path, shown, drawn):
    def page(canvas):
        canvas.translate(297, 421)
        canvas.rotate(drawn)
        draw(canvas, LEFT + RIGHT, x=-100, y=100)

    writer = pypdf.PdfWriter(clone_from=write_pdf(path, [page]))
    writer.pages[0].rotate(shown)
    writer.write(path)
    assert Read(path).texts == [" ".join(LEFT), " ".join(RIGHT)]


def test_korean_words_broken_across_lines_are_mended(path):
    text = "사원은 근무시간 중에 기숙사를 이용할 수 없으며 관리자는 신청서를 검토하여야 한다. " * 14
    lines = [text[start : start + 29].strip() for start in range(0, len(text), 29)]
    read = Read(write_pdf(path, [[line for line in lines if line]]))
    assert set(read.texts) == {text[: text.index(".") + 1]}


def test_letter_spacing_hyphens_ligatures_and_jamo(path):
    lines = [
        "The customer must pay the non-refundable deposit and any can-",
        "cellation fee set out in the booking, a fee that is likewise non-",
        "refundable.",
    ]

    def page(canvas):
        draw(canvas, ["환 불 정 책"], y=720, size=20)
        draw(canvas, lines)

    read = Read(write_pdf(path, [page]))
    assert read.facts.title == "환불정책"
    assert "cancellation fee" in read.texts[1]
    assert read.texts[1].endswith("likewise non-refundable.")
    assert "can-cellation" in read.sentences[1].spans[0].quote
    assert clean("oﬃce " + unicodedata.normalize("NFD", "환불")) == "office 환불"


def test_running_lines_go_and_like_sentences_stay(path):
    def page(number):
        def paint(canvas):
            draw(canvas, ["ACME staff handbook"], y=800, size=9)
            draw(canvas, [f"Gate {number} opens at dawn."], y=760)
            draw(canvas, [f"Internal use | {number + 10}"], y=40, size=9)

        return paint

    read = Read(write_pdf(path, [page(number) for number in range(1, 7)]))
    assert read.texts == [f"Gate {number} opens at dawn." for number in range(1, 7)]
    assert [page.printed for page in read.pages] == [str(number) for number in range(11, 17)]


def test_a_watermark_is_not_text(path):
    def page(canvas):
        draw(canvas, LEFT)
        canvas.rotate(45)
        draw(canvas, ["DRAFT"], x=450, y=350, size=60)

    assert Read(write_pdf(path, [page])).texts == [" ".join(LEFT)]


@pytest.mark.parametrize("encoding", ["KSCms-UHC-H", "KSC-EUC-H"])
def test_legacy_korean_fonts(path, encoding):
    text = "환불은 칠일 이내에 합니다."
    font = (
        f"<</Type/Font/Subtype/Type0/BaseFont/HYGoThic-Medium/Encoding/{encoding}/DescendantFonts"
        "[<</Type/Font/Subtype/CIDFontType0/BaseFont/HYGoThic-Medium/DW 1000/CIDSystemInfo"
        "<</Registry(Adobe)/Ordering(Korea1)/Supplement 1>>>>]>>"
    )
    raw_pdf(path, font, f"BT /F 12 Tf 60 600 Td <{text.encode('cp949').hex()}> Tj ET")
    assert Read(path).texts == [text]


def locked(path, user_password):
    writer = pypdf.PdfWriter(clone_from=write_pdf(path, [["Parking costs $12 a day."]]))
    writer.encrypt(user_password, "owner", algorithm="AES-256")
    writer.write(path)
    return path


def test_passwords(path):
    assert Read(locked(path, "")).texts == ["Parking costs $12 a day."]
    locked(path, "비밀 word")
    with pytest.raises(PasswordNeeded, match="--password"):
        Read(path)
    assert Read(path, ReadOptions(("wrong", "비밀 word"))).texts == ["Parking costs $12 a day."]


def test_a_password_comes_from_the_option_or_a_prompt_and_is_not_stored(rag, library, docs, index):
    locked(docs / "a.pdf", "sesame-1")
    locked(docs / "b.pdf", "sesame-2")
    outcome = rag("index", docs, "--index", index, "--password", "sesame-1")
    assert (outcome.status, "skipped b.pdf: no password given" in outcome.out) == (3, True)
    typed = ["sesame-2", "typo"]
    report = library.index(ask_password=lambda file: typed.pop())
    assert (report.added, report.unchanged) == (["b.pdf"], ["a.pdf"])
    assert not any(b"sesame" in file.read_bytes() for file in index.iterdir() if file.is_file())


def test_too_many_pages(path, monkeypatch):
    monkeypatch.setattr("rag.documents.read.pdf.reader.MAX_PAGES", 2)
    with pytest.raises(DocumentError, match="3 pages, over the limit of 2"):
        Read(write_pdf(path, [LEFT] * 3))


boxes = st.tuples(st.integers(0, 500), st.integers(0, 800), st.integers(1, 300))


@given(st.lists(boxes, max_size=25))
def test_reading_order_keeps_every_line_once(places):
    lines = [
        Line(str(n), left=x, right=x + wide, top=y, bottom=y + 10, order=n)
        for n, (x, y, wide) in enumerate(places)
    ]
    assert sorted(line.order for line in in_reading_order(lines)) == list(range(len(lines)))


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.integers(2, 10), st.integers(2, 10), st.integers(1, 8), st.booleans()),
        max_size=16,
    )
)
def test_no_arrangement_of_rules_loses_a_word(tmp_path_factory, rules):
    words = [f"w{column}x{row}" for column in "abcd" for row in "pqrs"]

    def page(canvas):
        for number, word in enumerate(words):
            draw(canvas, [word], x=105 + 100 * (number // 4), y=515 - 100 * (number % 4))
        for x, y, length, down in rules:
            canvas.line(50 * x, 50 * y, 50 * (x + length * (not down)), 50 * (y + length * down))

    text = squash(Read(write_pdf(tmp_path_factory.getbasetemp() / "r.pdf", [page])).pages[0].text)
    assert [word for word in words if text.count(word) != 1] == []


@needs_shared
def test_real_front_matter_is_printed_ten_behind():
    assert Read(SHARED / "files/korean-pdf/kb_driver_insurance.pdf").pages[42].printed == "33"


@needs_shared
def test_a_real_page_that_trips_pypdf():
    (tripping,) = (SHARED / "sets/mmlongbench/docs").glob("8e7c4cb5*")
    assert len(Read(tripping).pages[2].text) > 1000
