"""The web page in real Chromium: the document behind a citation."""

import io
import re

import numpy as np
import pypdf
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import DEFECT_QUESTION
from tests.support.browser import CHROMIUM, PHONE, ask
from tests.support.certainty import with_chances
from tests.support.editions import write_rules
from tests.support.office import write_policy
from tests.support.pdfs import draw, needs_ocr, scan_of, write_pdf

pytestmark = [CHROMIUM, pytest.mark.slow]
PARKING = "Parking costs 12 dollars a day."


@pytest.mark.parametrize(
    ("turn", "scanned"),
    [(0, False), (90, False), (270, False), pytest.param(90, True, marks=needs_ocr)],
)
def test_the_highlight_lies_over_the_quoted_words(
    visit, start, library, docs, tmp_path, turn, scanned
):
    """The page is drawn twice, once with only the quote; that ink must be what is highlighted."""

    def made(path, lines):
        write_pdf(path, [lambda canvas: draw(canvas, lines, size=14)])
        if scanned:
            write_pdf(path, [scan_of(path)])
        writer = pypdf.PdfWriter(clone_from=path)
        writer.pages[0].rotate(turn)
        writer.write(path)

    made(
        docs / "rules.pdf",
        ["The gym opens at dawn for all staff.", "", PARKING, "", "Dogs stay outside the yard."],
    )
    made(docs / "alone.pdf", ["", "", PARKING])
    library.index(docs)
    ys, xs = np.nonzero(
        (ink := np.asarray(Image.open(io.BytesIO(library.page_image("alone.pdf", 1))).convert("L")))
        < 128
    )
    expected = np.array([xs.min(), ys.min(), xs.max(), ys.max()]) / [
        *ink.shape[::-1],
        *ink.shape[::-1],
    ]
    library.index(forget=[docs / "alone.pdf"])
    page = visit(start())
    ask(page, "How much does parking cost?")
    page.locator(".source").first.click()
    mark, image = (
        page.locator(".highlight").bounding_box(),
        page.locator(".sheet img").bounding_box(),
    )
    corners = [mark["x"], mark["y"], mark["x"] + mark["width"], mark["y"] + mark["height"]]
    shown = (np.array(corners) - [image["x"], image["y"]] * 2) / (
        [image["width"], image["height"]] * 2
    )
    assert shown == pytest.approx(expected, abs=0.01)


def test_a_repeated_sentence_keeps_its_own_mark_when_the_page_is_turned(
    visit, start, library, docs
):
    lines = ["Article 1 (Cars)", PARKING, "", "Article 2 (Motorcycles)", PARKING]
    write_pdf(docs / "rules.pdf", [lambda canvas: draw(canvas, lines)] * 2)
    library.index(docs)
    client = start()
    second = client.get("/api/outline?file=rules.pdf").json()["headings"][1]
    page = visit(client)
    by_hand = f"{page.url}#cite?file=rules.pdf&page=1&quote={PARKING}"
    page.goto(by_hand)
    first_top = page.locator(".highlight").evaluate("mark => mark.offsetTop")
    assert not re.search("rules|Parking", page.evaluate("location.href"))
    page.goto(f"{by_hand}&sentence={second['sentence'] + 1}")
    page.wait_for_url(re.compile(f"doc=.*&sentence={second['sentence'] + 1}"))
    page.reload()
    own_top = page.locator(".highlight").evaluate("mark => mark.offsetTop")
    assert own_top > first_top
    page.locator("#next").click()
    expect(page.locator("#preview-place")).to_have_text("2 / 2")
    expect(page.locator(".highlight, #preview .note")).to_have_count(0)
    page.locator("#previous").click()
    assert page.locator(".highlight").evaluate("mark => mark.offsetTop") == own_top


def test_on_a_phone_the_marked_lines_are_whole_and_also_given_as_text(visit, start, with_samples):
    page = visit(start(), **PHONE)
    ask(page, DEFECT_QUESTION)
    page.locator(".source").tap()
    expect(page.locator(".highlight")).to_be_in_viewport(ratio=1)
    assert page.locator(".highlight").bounding_box()["width"] > 340
    expect(page.locator("#preview-quote")).to_contain_text("30일 이내")
    page.locator("#close-up").tap()
    assert page.locator(".sheet").bounding_box()["width"] > 890
    page.locator("#zoom").tap()
    expect(page.locator(".sheet")).to_be_in_viewport(ratio=0.99)
    page.locator("#toggle-outline").tap()
    page.locator("#outline").get_by_text("제7조(").tap()
    expect(page.locator("#preview-quote")).to_contain_text("제7조")
    expect(page.locator(".highlight")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("name", ["출장.hwp", "출장.docx"])
def test_the_reader_draws_the_clause_and_its_table(visit, start, library, docs, name):
    library.index(write_policy(docs / name))
    page = visit(start(), locale="ko-KR")
    ask(page, "국외 숙박비 상한은?")
    page.locator("tr.marked", has_text="300").locator("a.marker").click()
    expect(page.locator(".reader th")).to_have_text(["지역", "직급", "상한"])
    expect(page.locator(".reader tbody tr")).to_have_count(3)
    expect(page.locator(".reader p", has_text="직급")).to_have_count(0)
    expect(page.locator(".reader tr.marked td")).to_have_text(["국외", "전원", "300"])
    expect(page.locator(".reader .in-clause").first).to_have_text("제3조(숙박비)")
    expect(page.locator("#outline [aria-current]")).to_have_text("제3조(숙박비)")
    page.locator("#outline").get_by_text("제2조").click()
    expect(page.locator(".reader .in-clause").last).to_contain_text("전자영수증")


def test_a_nearest_page_opens_at_its_place_and_keeps_its_mark(visit, start, library, docs, index):
    filler = [f"## Topic {n}\n\n{'Nothing of note is said here. ' * 12}" for n in range(30)]
    text = "\n\n".join(["# Handbook", *filler, f"## Parking\n\n{PARKING}"])
    library.index(write_rules(docs, {"handbook.md": text}))
    with_chances(index, -9, -9)
    page = visit(start())
    ask(page, "How much does parking cost?")
    page.locator(".source").first.click()
    mark = page.locator(".reader mark", has_text=PARKING)
    expect(mark).to_be_in_viewport()
    page.locator("#previous").click()
    expect(page.locator(".reader")).not_to_contain_text(PARKING)
    page.locator("#next").click()
    expect(mark).to_be_in_viewport()
