"""The web page in real Chromium."""

import io
import os
import shutil

import numpy as np
import pypdf
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support import DEFECT_QUESTION
from tests.support.certainty import with_chances
from tests.support.editions import rules, write_rules
from tests.support.pdfs import draw, needs_ocr, scan_of, write_pdf

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH, and CHROMIUM is unset")
PARKING = "Parking costs 12 dollars a day."
expect.set_options(timeout=40_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, start):
    """Opens the page. Any script error, or any request to another host, fails the test."""
    contexts, faults = [], []

    def run(access=None, **options):
        url = str(start(**(access or {})).base_url)
        contexts.append(
            browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda event: faults.append(event))
        page.on(
            "request", lambda r: r.url.removeprefix("blob:").startswith(url) or faults.append(r.url)
        )
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        return page

    yield run
    for context in contexts:
        context.close()
    assert faults == []


def ask(page, question):
    count = page.locator(".answer").count()
    page.locator("#question").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_have_count(count + 1)


def test_keyboard_only_from_question_to_preview_and_back(visit, with_samples):
    page = visit(locale="ko-KR")
    expect(page.locator("#holdings")).to_have_text("문서 6개가 색인되어 있습니다")
    ask(page, DEFECT_QUESTION)
    expect(page.locator(".steps")).to_contain_text("검색: 불량")
    while not page.evaluate("document.activeElement.matches('.source')"):
        page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".highlight")).to_be_in_viewport()
    link = page.url
    page.keyboard.press("Escape")
    expect(page.locator(".source")).to_be_focused()
    page.get_by_text("근거와 함께 복사").click()
    assert "[1] 환불교환정책.pdf 1쪽 · 제4조" in page.evaluate("navigator.clipboard.readText()")
    ask(page, "그럼 배송비는요?")
    expect(page.locator(".answer").last).to_contain_text("회사가 전액 부담")
    reopened = page.context.new_page()
    reopened.goto(link)
    expect(reopened.locator(".highlight")).to_be_in_viewport()


def test_enter_while_composing_hangul_does_not_send(visit, with_samples):
    page = visit()
    page.locator("#question").fill("반")
    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.imeSetComposition", {"text": "품", "selectionStart": 1, "selectionEnd": 1})
    devtools.send(
        "Input.dispatchKeyEvent",
        {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13},
    )
    assert page.locator(".turn").count() == 0
    devtools.send("Input.insertText", {"text": "품"})
    page.keyboard.press("Enter")
    expect(page.locator(".question")).to_have_text("반품")


@pytest.mark.parametrize(
    ("turn", "scanned"),
    [(0, False), (90, False), (270, False), pytest.param(90, True, marks=needs_ocr)],
)
def test_the_highlight_lies_over_the_quoted_words(visit, library, docs, tmp_path, turn, scanned):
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
    page = visit()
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


def test_dropping_asking_and_removing_keep_text_as_text(visit):
    page = visit(viewport={"width": 375, "height": 700}, color_scheme="dark")
    page.get_by_text("There are no documents yet").first.click()
    name, text = (
        "&lt;b&gt; 'fees'.txt",
        "Parking costs <img src=x onerror=fail()> 12 dollars a day.",
    )
    drop = """([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        dataTransfer.items.add(new File(["%PDF-1.4 cut"], "bad.pdf"));
        const target = document.querySelector("#drop");
        target.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(drop, [name, text])
    expect(page.locator("#uploads .problem")).to_contain_text("damaged")
    expect(page.locator(".document a")).to_have_text(name)
    page.locator("#ask-tab").click()
    ask(page, "How much does parking cost?")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.locator(".source").click()
    expect(page.locator("mark")).to_have_text(text)
    assert page.locator("main img, #preview img").count() == 0
    page.get_by_label("Close").click()
    page.locator("#documents-tab").click()
    page.get_by_text("Remove").click()
    expect(page.locator("#documents")).to_contain_text("no documents yet")


def test_a_token_the_as_of_date_and_a_lost_server(visit, with_samples):
    page = visit({"token": "user-token-0123456789"})
    page.locator("#token").fill("user-token-0123456789")
    page.keyboard.press("Enter")
    expect(page.locator("#holdings")).to_contain_text("6")
    page.locator("#as-of").fill("2020-01-01")
    page.route("**/ask/stream", lambda route: route.abort(), times=1)
    page.locator("#question").fill(DEFECT_QUESTION)
    page.locator("#send").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_text("Try again").click()
    expect(page.locator(".source")).to_contain_text("not in force")


def test_the_three_outcomes_look_different(visit, with_samples, index):
    page = visit(locale="ko-KR")
    ask(page, DEFECT_QUESTION)
    expect(page.locator(".status").last).to_contain_text("✓")
    expect(page.locator(".clause mark")).to_contain_text("30일 이내")
    for on_topic, status, clauses in [(9, "? 확실하지 않음", 3), (-9, "문서에서 찾지 못함", 0)]:
        with_chances(index, -9, on_topic)
        ask(page, DEFECT_QUESTION)
        expect(page.locator(".status").last).to_have_text(status)
        expect(page.locator(".answer").last.locator(".likely-clause")).to_have_count(clauses)


def test_a_pasted_reply_is_marked_sentence_by_sentence(visit, with_samples):
    page = visit(locale="en-US")
    page.locator("#check-tab").click()
    right = "상품 불량·하자로 인한 반품은 수령일로부터 30일 이내에 신청하세요."
    page.locator("#reply").fill(
        f"안녕하세요. {right} {right.replace('30', '61')} <b>Zebras</b> fly."
    )
    page.locator("#run-check").click()
    expect(page.locator(".finding .status")).to_have_text(
        ["✓ Supported", "✗ Disagrees", "? No source"]
    )
    expect(page.locator(".sentence").last).to_have_text("<b>Zebras</b> fly.")
    page.locator(".disagrees .sentence").click()
    expect(page.locator(".highlight")).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.locator("#check-view")).to_be_visible()


def test_two_editions_side_by_side_and_one_replacing_the_other(visit, library, docs):
    files = {"복무규정.txt": rules(15, None), "새 규칙.txt": rules(20, None, "취업규칙")}
    library.index(write_rules(docs, files))
    page = visit(locale="ko-KR")
    page.locator("#documents-tab").click()
    page.get_by_text("새 판이 이전 판을 대체함").click()
    expect(page.locator(".badge")).to_have_text(["이전 판", "사용 중"])
    assert library.index().set_aside == {"복무규정.txt": "superseded by 새 규칙.txt"}
    page.get_by_role("link", name="바뀐 내용").click()
    expect(page.locator(".figure")).to_have_text("15일 → 20일")
    page.locator(".side a").first.click()
    expect(page.locator("#preview mark")).to_contain_text("15일")
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        page.get_by_text("(HTML)").click()
    assert "<ins>20일로</ins>" in download.value.path().read_text(encoding="utf-8")
    page.locator("#documents-tab").click()
    page.get_by_text("대체 취소").click()
    expect(page.locator("#documents .badge")).to_have_text(["사용 중", "사용 중"])
