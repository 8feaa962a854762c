"""An item of a list keeps the lead-in that it cannot be read without."""

import pytest

from rag.text.markers import without_marker
from scripts.cross_formats.model import Item, Items
from scripts.cross_formats.writers import WRITERS
from tests.support.grids import write_article
from tests.support.pdfs import draw, write_pdf
from tests.support.reading import Read


def lead_ins(path):
    """The text of each sentence that has one, and of its lead-in."""
    sentences = Read(path).sentences
    texts = {sentence.number: without_marker(sentence.text).strip() for sentence in sentences}
    return {texts[s.number]: texts[s.lead_in] for s in sentences if s.lead_in is not None}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("markers", [["•", "–"], ["1.", "(a)"]], ids=["bullets", "numbers"])
def test_a_nested_item_hangs_from_the_item_above_it(tmp_path, suffix, markers):
    opening, never, trainee = "These rules apply:", "Riders must never:", "Trainee pass"
    items = [
        Item(never, (), 1),
        Item("Carry a passenger", (never,), 1),
        Item("Ride after dark", (never,), 2),
        Item(trainee, (), 2),
        Item("Valid for 3 months", (trainee,), 1),
    ]
    path = write_article(tmp_path / f"a.{suffix}", opening, Items(items, markers))
    assert lead_ins(path) == {item.text: (opening, *item.parents)[-1] for item in items}


def test_on_a_page_only_the_indent_tells_the_depth(tmp_path):
    def page(canvas):
        draw(canvas, ["- Riders must never:", "", "", "- Riders may:"])
        draw(canvas, ["", "- Carry a passenger", "- Ride after dark", "", "- Use the yard"], x=80)

    assert lead_ins(write_pdf(tmp_path / "a.pdf", [page])) == {
        "Carry a passenger": "Riders must never:",
        "Ride after dark": "Riders must never:",
        "Use the yard": "Riders may:",
    }


BANNED = "다음 각 호의 행위는 금지한다."


@pytest.mark.parametrize(
    ("paragraphs", "expected"),
    [
        (
            [f"제1조(금지) {BANNED}", "1. 대여", "가. 가족 대여", "나. 지인 대여", "2. 개조"],
            {"대여": BANNED, "가족 대여": "대여", "지인 대여": "대여", "개조": BANNED},
        ),
        (
            [f"제1조(금지) {BANNED}", "1. 대여", "※ 가족도 같다.", "2. 개조"],
            {"대여": BANNED, "개조": BANNED},
        ),
        ([f"제1조(금지) ① {BANNED}", "1. 대여", "② 열쇠는 반납한다."], {"대여": BANNED}),
        ([f"제1조(금지) {BANNED}", "1. 대여", "제2조(반납) 열쇠는 반납한다."], {"대여": BANNED}),
        (
            ["Riders must never:", "Carry a passenger", "Ride after dark", "Helmets are free."],
            dict.fromkeys(["Carry a passenger", "Ride after dark"], "Riders must never:"),
        ),
        (
            ["Riders must never:", "(h) Race", "(i) Tow"],
            dict.fromkeys(["Race", "Tow"], "Riders must never:"),
        ),
        (
            ["Riders must never:", "(a) Carry:", "(i) Pets", "(ii) Fuel", "(b) Race"],
            dict.fromkeys(["Carry:", "Race"], "Riders must never:")
            | dict.fromkeys(["Pets", "Fuel"], "Carry:"),
        ),
    ],
    ids=["nested", "remark", "next paragraph", "next article", "no bullets", "letter", "roman"],
)
def test_typed_markers_tell_where_a_list_goes_on_and_ends(tmp_path, paragraphs, expected):
    (path := tmp_path / "a.txt").write_text("\n\n".join(["Bikes", *paragraphs]), "utf-8")
    assert lead_ins(path) == expected


def test_a_lead_in_on_the_first_line_is_no_title(tmp_path):
    (path := tmp_path / "a.txt").write_text("Riders must never:\n\n(a) Race\n\n(b) Tow")
    assert lead_ins(path) == dict.fromkeys(["Race", "Tow"], "Riders must never:")
