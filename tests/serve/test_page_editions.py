"""The web page in real Chromium, on both stores: replacing, linking and settling editions."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, ask, choose_files, serious_findings
from tests.support.editions import rules, write_rules

pytestmark = [CHROMIUM, pytest.mark.slow]

NAME = "복무규정.txt"
OLD, NEW = rules(15, "2024년 1월 1일"), rules(20, "2025년 1월 1일")
PARKING = "주차 요금은 하루 5000원이다."


@pytest.fixture(params=["sqlite", "postgres"])
def index(request, tmp_path):
    return tmp_path / "index" if request.param == "sqlite" else request.getfixturevalue("database")


@pytest.fixture
def documents_tab(visit, start, library, index, docs):
    """Opens the tab over a folder with these files, and these uploads."""

    def opened(files, uploads=()):
        library.index(write_rules(docs, files))
        client = start(database=index if isinstance(index, str) else None)
        for name, text in uploads:
            client.put(f"/api/documents/{name}", content=text).raise_for_status()
        page = visit(client)
        page.locator("#documents-tab").click()
        return page

    return opened


def row(page, file):
    return page.locator(".document").filter(has=page.get_by_role("link", name=file, exact=True))


def tick(page, file):
    return page.get_by_label(f"Choose {file}", exact=True)


def test_a_subfolders_file_is_replaced_and_its_folder_answers_anew(documents_tab, docs):
    old = f"인사/{NAME}"
    page = documents_tab({old: OLD, "인사/주차.txt": PARKING})
    choose_files(page, {NAME: NEW})
    expect(page.locator(".conflict")).to_contain_text(old)
    page.get_by_label(f"Replace {NAME}").press("Enter")
    expect(page.get_by_label("Keep the old text")).to_be_checked()
    page.keyboard.press("Enter")
    expect(row(page, old).locator(".badge")).to_have_text("Superseded")
    assert (docs / old).read_text(encoding="utf-8") == OLD
    page.locator("#folder").select_option("인사")
    expect(row(page, NAME).locator(".badge")).to_have_text("In use")
    page.locator("#ask-folder").click()
    for day, days in (("", "20일"), ("2024-06-01", "15일")):
        page.locator("#as-of").fill(day)
        ask(page, "연차휴가는 며칠로 하나요?")
        expect(page.locator(".answer").last).to_contain_text(days)
    page.locator("#documents-tab").click()
    page.locator("#folder").select_option("")
    choose_files(page, {"주차.txt": "손님의 주차 요금은 무료다."})
    page.get_by_label("Add as another document").click()
    expect(row(page, "주차.txt")).to_be_visible()
    expect(row(page, "인사/주차.txt")).not_to_contain_text("Superseded")


def test_the_reader_the_scope_and_the_ticks_follow_a_replaced_upload(documents_tab):
    page, kept = documents_tab({"주차.txt": PARKING}, [(NAME, OLD)]), "복무규정 (2024-01-01).txt"
    tick(page, NAME).check()
    page.locator("#ask-ticked").click()
    page.locator("#documents-tab").click()
    row(page, NAME).get_by_role("link").click()
    expect(page.locator("#preview-body")).to_contain_text("15일")
    choose_files(page, {NAME: rules(20, None)})
    page.get_by_label(f"Replace {NAME}").click()
    page.locator("#confirm-dialog input[type=date]").fill("2025-03-01")
    page.keyboard.press("Enter")
    expect(row(page, NAME)).to_contain_text("effective 2025-03-01")
    expect(page.locator("#preview-body")).to_contain_text("20일")
    expect(tick(page, NAME)).to_be_checked()
    expect(tick(page, kept)).not_to_be_checked()
    page.get_by_label(f"Remove {NAME}").click()
    expect(page.locator("#confirm-dialog")).to_contain_text(f"{kept}, will be in force again")
    page.locator("#confirm-dialog .primary").click()
    expect(row(page, kept).locator(".badge")).to_have_text("In use")
    expect(page.locator("#preview")).to_be_hidden()
    expect(page.locator("#ticked")).to_be_hidden()
    expect(page.locator("#scope")).to_have_text("In: all documents")


def test_a_doubt_is_shown_settled_by_keyboard_and_taken_back(documents_tab):
    one, other = f"가/{NAME}", f"나/{NAME}"
    page = documents_tab({one: rules(15, None), other: rules(20, None), "주차.txt": PARKING})
    tick(page, one).check()
    page.locator("#ask-ticked").click()
    page.locator("#documents-tab").click()
    page.locator("#only-doubts").click()
    expect(page.locator("#documents .badge")).to_have_text(["In doubt"] * 2)
    page.get_by_label(f"Settle {one}").press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#settle-dialog .problem")).to_have_text("Choose one.")
    page.keyboard.press("ArrowDown")
    page.locator("#settle-dialog input[type=date]").fill("2025-03-01")
    expect(page.locator(".outcome")).to_contain_text(f"From 2025-03-01, answers come from {other}")
    page.keyboard.press("Enter")
    expect(page.locator("#documents .badge")).to_have_text(["Superseded", "In use", "In use"])
    expect(page.locator("#scope")).to_have_text(f"In: {other}")
    expect(tick(page, other)).to_be_checked()
    assert page.evaluate("Boolean(document.activeElement.closest('#documents'))")
    page.get_by_label(f"Undo the replacement {one}").click()
    page.get_by_label(f"Settle {other}").click()
    page.get_by_label("They are different rules").check()
    page.keyboard.press("Enter")
    expect(page.locator("#documents .badge")).to_have_text(["In use"] * 3)
    page.get_by_label(f"Take back {one}").click()
    expect(page.locator("#only-doubts")).to_have_text("In doubt: 2")


def test_a_name_that_reads_two_ways_is_given_a_status(documents_tab):
    name = "복무규정_개정안(검토 반영).txt"
    page = documents_tab({name: NEW})
    row(page, name).get_by_role("link").click()
    for choice, badge in (
        ("It is a draft", "Draft"),
        ("repealed", "Repealed"),
        ("is in", "In use"),
    ):
        page.get_by_label(f"Set status {name}").click()
        page.locator("#standing-dialog").get_by_label(choice).check()
        assert serious_findings(page) == []
        page.keyboard.press("Enter")
        expect(page.locator("#documents .badge")).to_have_text(badge)
        expect(page.locator("#preview-standing .note")).to_have_count(int(badge != "In use"))
        page.get_by_label(f"Take back {name}").click()


def test_the_link_form_goes_by_date_and_a_comparison_outlasts_a_reload(documents_tab):
    page = documents_tab({"나.txt": OLD, "가.txt": rules(20, "2025년 1월 1일", "근무규칙")})
    expect(page.locator("#older option")).to_have_count(3)
    expect(page.locator("#older")).to_have_value("")
    for file in ("가.txt", "나.txt"):
        tick(page, file).check()
    page.locator("#compare-ticked").click()
    expect(page.locator("#older")).to_have_value("나.txt")
    expect(page.locator("#pair-day")).to_have_value("2025-01-01")
    page.locator("#swap").click()
    page.locator("#state-replacement").click()
    expect(page.locator("#link-dialog")).to_contain_text("the new edition is dated earlier")
    page.keyboard.press("Escape")
    page.locator("#swap").click()
    page.reload()
    expect(page.locator("#newer")).to_have_value("가.txt")
    expect(page.locator("#documents .badge")).to_have_text(["In use"] * 2)
    page.locator("#pair-day").fill("2025-02-01")
    page.locator("#state-replacement").click()
    expect(page.locator("#link-dialog")).to_contain_text(
        "From 2025-02-01, answers come from 가.txt"
    )
    page.keyboard.press("Enter")
    expect(page.locator("#documents .badge")).to_have_text(["In use", "Superseded"])
    page.locator("#pair").get_by_role("button", name="Compare").click()
    page.locator(".side a").first.click()
    for _ in range(2):
        expect(page.locator("#preview mark")).to_contain_text("15일")
        page.reload()
        expect(page.locator(".figure").first).to_be_visible()
    page.locator("#close").click()
    page.reload()
    expect(page.locator("#diff-pair")).to_have_text("나.txt → 가.txt")


def test_the_link_form_asks_for_the_order_that_no_date_gives(documents_tab):
    page = documents_tab({"가.txt": rules(15, None), "나.txt": PARKING})
    for file in ("가.txt", "나.txt"):
        tick(page, file).check()
    page.locator("#compare-ticked").click()
    page.keyboard.press("Enter")
    expect(page.locator("#order-dialog .problem")).to_have_text("Choose one.")
    expect(page.locator("#older")).to_have_value("")
    page.locator("#order-dialog").get_by_label("가.txt").check()
    assert serious_findings(page) == []
    page.keyboard.press("Enter")
    expect(page.locator("#older")).to_have_value("나.txt")
    expect(page.locator("#newer")).to_have_value("가.txt")


def test_the_same_first_day_is_put_to_the_admin(documents_tab):
    page = documents_tab({"주차.txt": PARKING}, [(NAME, NEW)])
    dialog = page.locator("#same-day-dialog")
    choose_files(page, {NAME: rules(25, "2025년 1월 1일")})
    page.get_by_label(f"Replace {NAME}").click()
    page.locator("#confirm-dialog .primary").click()
    expect(dialog).to_contain_text("no answer is sure")
    page.keyboard.press("Enter")
    expect(dialog.locator(".problem")).to_have_text("Choose one.")
    page.keyboard.press("Escape")
    expect(page.locator("#only-doubts")).to_have_text("In doubt: 1")
    page.get_by_label(f"Correction or amendment {NAME}").click()
    dialog.get_by_label("A correction").check()
    expect(dialog).to_contain_text("answers for no day")
    dialog.get_by_label("An amendment").check()
    dialog.get_by_label("In force from").fill("2025-03-01")
    assert serious_findings(page) == []
    page.keyboard.press("Enter")
    expect(row(page, NAME)).to_contain_text("effective 2025-03-01")
    expect(page.locator("#only-doubts")).to_be_hidden()


def test_linking_two_files_with_one_first_day_asks_the_same(documents_tab):
    page = documents_tab({"가.txt": NEW, "나.txt": rules(25, "2025년 1월 1일", "근무규칙")})
    page.locator("#older").select_option("가.txt")
    page.locator("#newer").select_option("나.txt")
    page.locator("#state-replacement").click()
    page.get_by_role("radio", name="A correction").check()
    page.keyboard.press("Enter")
    expect(page.locator("#documents .badge")).to_have_text(["Superseded", "In use"])
    expect(row(page, "나.txt")).to_contain_text("effective 2025-01-01")


def test_a_start_that_is_no_date_is_put_to_the_admin(documents_tab):
    page = documents_tab({"복무규정_2020.txt": f"{rules(20, None)}\n시행일: 추후 공지"})
    expect(page.locator(".document .doubt")).to_contain_text("may not apply yet")
    page.get_by_label("Set status").first.click()
    dialog = page.locator("#standing-dialog")
    dialog.get_by_label("is in").check()
    dialog.locator("input[type=date]").fill("2020-04-01")
    page.keyboard.press("Enter")
    expect(page.locator(".document .doubt")).to_have_count(0)
