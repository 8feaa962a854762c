"""Every screen of the web page: what axe-core finds, and whether a finger can hit the controls."""

import pytest
from playwright.sync_api import expect

from tests.support import DEFECT_QUESTION
from tests.support.browser import (
    CHROMIUM,
    PHONE,
    ask,
    choose_files,
    enter_token,
    launched,
    send_question,
    serious_findings,
    visits,
)
from tests.support.editions import rules
from tests.support.office import policy_source

pytestmark = [CHROMIUM, pytest.mark.slow]

# A tick box is hit through its label.
_TOO_SMALL = """() => {
    const controls = [...document.querySelectorAll("a, button, input, select, summary, textarea")];
    return controls.filter((control) => {
        const target = control.closest(".tick") ?? control;
        const {width, height} = target.getBoundingClientRect();
        return control.checkVisibility() && Math.min(width, height) < 43.5;
    }).map((control) => control.outerHTML);
}"""
_OVERFLOWING = """() => [...document.querySelectorAll("html, .view, #scroller, dialog")]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.id)"""


def asking_screens(page):
    page.locator("#examples button").first.wait_for()
    yield "welcome"
    page.locator("#scope").click()
    yield "scope"
    page.keyboard.press("Escape")
    page.route("**/ask/stream", lambda route: route.abort(), times=1)
    send_question(page, "Lost?")
    page.locator(".turn .problem").wait_for()
    ask(page, "Do zebras fly?")
    ask(page, DEFECT_QUESTION)
    page.locator(".thumb.down").last.click()
    page.locator(".comment:visible").wait_for()
    yield "answers"
    page.locator(".source").last.click()
    page.locator(".highlight").wait_for()
    yield "page"
    page.keyboard.press("Escape")
    page.locator("#clear").click()
    page.locator("#earlier").click()
    yield "earlier"
    page.keyboard.press("Escape")
    page.locator("#check-tab").click()
    page.locator("#reply").fill("상품 불량·하자로 인한 반품은 수령일로부터 61일 이내에 신청하세요.")
    page.locator("#run-check").click()
    page.locator(".finding").wait_for()
    yield "check"


def admin_screens(page):
    page.locator("#documents-tab").click()
    choose_files(page, {"~bad.txt": "x", "출장.md": "x"})
    page.locator("#groups-dialog").wait_for()
    yield "groups"
    page.locator("#groups-dialog .primary").click()
    page.locator(".conflict").wait_for()
    page.locator(".document input").first.check()
    yield "documents"
    page.locator(".conflict button").first.click()
    page.locator("#confirm-dialog").wait_for()
    yield "replace"
    page.keyboard.press("Escape")
    page.locator(".doubt button").first.click()
    page.locator("#settle-dialog input").first.check()
    yield "settle"
    page.keyboard.press("Escape")
    page.get_by_role("link", name="출장.md").click()
    page.locator(".reader table").wait_for()
    yield "reader"
    page.locator("#toggle-outline").click()
    yield "outline"
    page.keyboard.press("Escape")
    page.locator("a.aside").click()
    page.locator(".change").first.wait_for()
    yield "diff"
    page.locator("#insights-tab").click()
    page.locator("#insights summary").first.click()
    yield "insights"
    page.locator(".gap > button").first.click()
    yield "glossary"


def screens(page, token):
    enter_token(page, "wrong")
    expect(page.locator("#token-dialog .problem")).to_be_visible()
    yield "token"
    page.keyboard.press("Escape")
    yield "sign-in"
    page.locator("#use-token").click()
    enter_token(page, token)
    yield from asking_screens(page)
    yield from admin_screens(page)


@pytest.mark.parametrize(
    "device",
    [
        {"color_scheme": "light", "locale": "en-US"},
        {"color_scheme": "dark", "locale": "ko", **PHONE},
    ],
    ids=["light desktop", "dark phone"],
)
def test_every_screen_is_accessible(start, with_samples, rag, index, device):
    token = rag("users", "add", "ann", "--admin", "--group", "hr", "--index", index).out.strip()
    client = start(log_days=30)
    uploads = {
        "출장.md": policy_source(".md"),
        "근무규칙.txt": rules(10, None, "근무규칙"),
        "근무규칙 최종.txt": rules(12, None, "근무규칙"),
        "복무규정 2024.txt": rules(15, "2024년 1월 1일"),
        "복무규정 2025.txt": rules(20, "2025년 1월 1일"),
    }
    for name, text in uploads.items():
        path = f"/api/documents/{name}?group=hr"
        client.put(path, content=text, headers={"Authorization": f"Bearer {token}"})
    faults = {}
    with launched() as browser, visits(browser) as visit:
        page = visit(client, **device)
        for screen in screens(page, token):
            faults[screen] = serious_findings(page) + page.evaluate(_OVERFLOWING)
            if "is_mobile" in device:
                faults[screen] += page.evaluate(_TOO_SMALL)
    assert {screen: found for screen, found in faults.items() if found} == {}
