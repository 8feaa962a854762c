"""The reader for formats without pages."""

from dataclasses import asdict

import pytest

from rag.errors import NotIndexed
from rag.evidence.preview.reader_view import reader_view_of
from rag.text.strings import squash
from tests.support import SHARED, needs_shared
from tests.support.office import docx_table, paragraph, write_docx


def text_of(blocks, *, marked=False):
    return "".join(text for b in blocks for text, is_marked in b.pieces if is_marked or not marked)


@pytest.fixture
def reader(docs, stored):
    def of(*body):
        snapshot = stored(write_docx(docs / "rules.docx", "".join(body)))
        return lambda part=None, quote="", **place: reader_view_of(
            snapshot, snapshot.documents[0], part, quote, **place
        )

    return of


@pytest.fixture
def short(reader):
    return reader(
        paragraph("제1조(휴가) 휴가는 15일로 한다. 미리 알린다."),
        paragraph("제2조(여비) 여비는 실비로 한다. 미리 알린다. 영수증을 낸다."),
        docx_table([["구분", "일비"], ["임원", "30,000원"]]),
        paragraph("[전문개정 2020. 1. 1.]"),
        paragraph("제3조(식대) 식대는 없다."),
    )


def test_blocks_with_the_sentence_and_its_clause_marked(short):
    view = short(None, "미리 알린다.", sentence=6)
    assert set(asdict(view)) == {"file", "title", "part", "parts", "changed", "found", "blocks"}
    assert [(block.kind, block.depth, block.in_clause) for block in view.blocks] == [
        *[("heading", 1, False), ("text", 1, False)],
        *[("heading", 1, True), ("text", 1, True), ("text", 1, True), ("row", 1, True)],
        *[("note", 1, True), ("heading", 1, False), ("text", 1, False)],
    ]
    assert view.blocks[3].pieces == (
        ("여비는 실비로 한다. ", False),
        ("미리 알린다.", True),
        (" 영수증을 낸다.", False),
    )
    assert view.blocks[5].cells == (("구분", "임원"), ("일비", "30,000원"))
    assert text_of(view.blocks, marked=True) == "미리 알린다."


def test_a_range_is_one_mark_in_each_block(short):
    blocks = short(sentence=1, last_sentence=3).blocks
    assert blocks[1].pieces == (("휴가는 15일로 한다. 미리 알린다.", True),)
    assert [block.in_clause for block in blocks[:3]] == [True, True, False]


def test_found_says_whether_what_was_asked_for_is_there(short):
    assert short().found
    assert not any(block.in_clause for block in short().blocks)
    assert text_of(short(None, "실비로", sentence=2).blocks, marked=True) == "실비로"
    assert [short(None, "없는 말").found, short(sentence=2**70).found] == [False, False]
    with pytest.raises(NotIndexed):
        short(2)


def long_document(reader, items):
    """Enough of 제1조 to fill most of a part, then a 제2조 of so many items."""
    rule = (
        "{}. 직원은 맡은 일을 성실히 하여야 하며, 정해진 때에 그 결과를 부서장에게 보고하여야 한다."
    )
    return reader(
        *(paragraph("제1조(복무)"), *(paragraph(rule.format(n)) for n in range(1, 21))),
        paragraph("제2조(보고)"),
        *(paragraph(rule.format(n % 90 + 1)) for n in range(items)),
        *(paragraph("끝으로 서명한다."), paragraph("제3조(식대) 식대는 없다.")),
    )


def test_a_clause_that_crosses_parts_is_shown_whole(reader):
    view = long_document(reader, 80)
    last = view(None, "끝으로 서명한다.")
    assert last.part > 1
    assert (text_of(last.blocks[:1]), last.blocks[0].in_clause) == ("제2조(보고)", True)
    assert sum(block.in_clause for block in last.blocks) == 82
    turned = view(1, "끝으로 서명한다.")
    assert (turned.part, turned.found, text_of(turned.blocks, marked=True)) == (1, True, "")
    assert text_of(turned.blocks) == text_of(view(1).blocks)


def test_a_huge_clause_is_not(reader):
    view = long_document(reader, 600)
    last = view(None, "끝으로 서명한다.")
    assert text_of(last.blocks) == text_of(view(last.part).blocks)


@needs_shared
@pytest.mark.parametrize("name", ["여비규정*.hwp", "mpm*.hwpx", "sample-word*.docx"])
def test_no_text_of_a_real_file_is_lost_and_every_sentence_is_marked(stored, name):
    snapshot = stored(*(SHARED / "files" / "office").glob(name))
    (document,) = snapshot.documents
    for part in range(1, document.pages + 1):
        blocks = reader_view_of(snapshot, document, part, "").blocks
        assert squash(text_of(blocks)) == squash(snapshot.page(document.id, part).text)
    for sentence in snapshot.sentences(document.id, 1, 2**31):
        blocks = reader_view_of(snapshot, document, None, "", sentence=sentence.number).blocks
        in_clause = [block for block in blocks if block.in_clause]
        assert squash(text_of(in_clause, marked=True)) == squash(sentence.text)
