"""The web page in real Chromium: the list of documents, and changing them."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, ask, choose_files
from tests.support.editions import rules, write_rules

pytestmark = [CHROMIUM, pytest.mark.slow]


def parking(price):
    return f"Parking costs {price} dollars a day."


def test_dropping_asking_and_removing_keep_text_as_text(visit, start):
    page = visit(start(), viewport={"width": 375, "height": 700}, color_scheme="dark")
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
    page.locator("#close").click()
    page.locator("#documents-tab").click()
    page.get_by_role("button", name="Remove").click()
    page.locator("#confirm-dialog .primary").press("Enter")
    expect(page.locator("#documents")).to_contain_text("no documents yet")


def test_two_editions_side_by_side_and_one_replacing_the_other(visit, start, library, docs):
    files = {"복무규정.txt": rules(15, None), "새 규칙.txt": rules(20, None, "취업규칙")}
    library.index(write_rules(docs, files))
    page = visit(start(), locale="ko-KR")
    page.locator("#documents-tab").click()
    page.locator("#older").select_option("복무규정.txt")
    page.locator("#newer").select_option("새 규칙.txt")
    page.get_by_text("새 판이 이전 판을 대체함").click()
    page.locator("#link-dialog .primary").click()
    expect(page.locator(".badge")).to_have_text(["이전 판", "시행 중"])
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
    expect(page.locator("#documents .badge")).to_have_text(["시행 중", "시행 중"])


def test_a_long_list_is_searched_and_fails_where_the_user_looks(visit, start, library, docs):
    library.index(write_rules(docs, {"one.txt": parking(12)}))
    client = start()
    listing = client.get("/api/documents").json()
    [entry] = listing["documents"]
    listing["documents"] = [{**entry, "file": f"팀{n % 7}/복무 규정 {n}.txt"} for n in range(2000)]
    page = visit(client)
    page.route("**/api/documents", lambda route: route.fulfill(json=listing))
    page.locator("#documents-tab").click()
    expect(page.locator("#document-count")).to_have_text("Documents: 2000")
    row = page.locator(".document").nth(150)
    row.locator("button").click()  # the server has no such file
    page.locator("#confirm-dialog .primary").click()
    expect(row.locator(".problem")).to_be_in_viewport()
    row.get_by_text("Dismiss").click()
    expect(row.locator("a")).to_be_focused()
    page.locator("#more").click()
    expect(page.locator(".document a").nth(200)).to_be_focused()
    page.locator("#search").fill("1999 복무규정")
    expect(page.locator(".document a")).to_have_text(["팀4/복무 규정 1999.txt"])


def test_the_queue_outlasts_a_reload_and_one_tab_sends_it(visit, start):
    page = visit(start())
    page.route("**/api/documents/", lambda route: None, times=1)  # it never gets through
    page.locator("#documents-tab").click()
    choose_files(page, {f"{name}.txt": parking(price) for price, name in enumerate("abc")})
    page.get_by_label("Cancel b.txt").click()
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#documents")).to_contain_text("no documents yet")
    expect(other.locator("#uploads li")).to_have_count(0)
    assert other.evaluate("navigator.locks.query().then(locks => locks.pending.length)") == 2
    other.close()
    page.reload()
    expect(page.locator(".document a")).to_have_text(["a.txt", "c.txt"])
    expect(page.locator("#uploads li")).to_have_count(0)


def test_failed_uploads_are_dismissed_also_where_nothing_can_be_stored(visit, start):
    page = visit(start(), locale="ko-KR")
    page.add_init_script("""
        for (const name of ["indexedDB", "sessionStorage", "localStorage"]) {
            Object.defineProperty(window, name, {get() { throw new Error("forbidden"); }});
        }
        delete Navigator.prototype.locks;
    """)
    page.reload()
    page.locator("#documents-tab").click()
    choose_files(page, {"Thumbs.db": "x", "desktop.ini": "x", "~a.txt": "x", "b.txt": parking(1)})
    expect(page.locator(".document a")).to_have_text(["b.txt"])
    expect(page.locator("#upload-alerts")).to_have_text("3")
    expect(page.locator("#uploads .problem").first).to_contain_text("파일")
    page.get_by_label("닫기 Thumbs.db").click()
    expect(page.get_by_label("닫기 desktop.ini")).to_be_focused()
    page.locator("#dismiss-all").click()
    expect(page.locator("#uploads li")).to_have_count(0)


def test_the_copies_stay_if_their_replacement_cannot_be_read(visit, start, tmp_path):
    client = start()
    for name in ("a.txt", "a2.txt"):
        client.put(f"/api/documents/{name}", content=parking(1))
    page = visit(client)
    page.locator("#documents-tab").click()
    choose_files(page, {"a.txt": "\0\1"})
    page.get_by_label("Replace a.txt").click()
    page.locator("#confirm-dialog .primary").click()
    expect(page.locator(".upload-failed")).to_be_visible()
    assert [f.read_text() for f in (tmp_path / "uploads").glob("*.txt")] == [parking(1)] * 2


def test_replacing_and_removing_ask_first_and_name_the_copies(visit, start, tmp_path):
    client = start()
    for name, price in [("a.txt", 1), ("a2.txt", 1), ("b.txt", 2), ("b2.txt", 2)]:
        client.put(f"/api/documents/{name}", content=parking(price))
    page = visit(client)
    page.locator("#documents-tab").click()
    choose_files(page, {"a.txt": parking(8), "b.txt": parking(9)})
    page.locator("#replace-all").click()
    for name in ("a2.txt", "b2.txt"):
        expect(page.locator(".copies")).to_have_text(name)
        page.keyboard.press("Escape")
    page.get_by_label("Keep the old one b.txt").click()
    assert (tmp_path / "uploads" / "a.txt").read_text() == parking(1)
    page.get_by_label("Replace a.txt").click()
    expect(page.locator("#confirm-dialog")).to_contain_text("will answer in its place")
    expect(page.get_by_label("Remove the copies too")).to_be_checked()
    page.locator("#confirm-dialog .primary").click()
    expect(page.locator("#toast")).to_have_text("Replaced a.txt")
    page.get_by_label("Remove b.txt").click()
    expect(page.locator(".copies")).to_have_text("b2.txt")
    page.get_by_text("Remove the copies too").click()
    expect(page.locator(".document")).to_have_count(1)
    assert [file.read_text() for file in (tmp_path / "uploads").glob("*.txt")] == [parking(8)]
