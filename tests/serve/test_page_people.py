"""The web page in real Chromium: who is asking, what they may read, and what they ask."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    CHROMIUM,
    ask,
    choose_files,
    enter_token,
    send_question,
)
from tests.support.editions import write_rules

pytestmark = [CHROMIUM, pytest.mark.slow]
TOKEN, ADMIN_TOKEN = "user-token-0123456789", "admin-token-0123456789"
PARKING = "How much does parking cost?"


@pytest.fixture
def indexed(library, docs):
    library.index(write_rules(docs, {"lot.txt": "Parking costs 12 dollars a day."}))


@pytest.fixture
def token_of(rag, index, indexed):
    """Adds an account."""
    return lambda *arguments: rag("users", "add", *arguments, "--index", index).out.strip()


def test_an_admin_chooses_an_uploads_readers_before_it_is_sent(visit, start, token_of):
    admin, staff = token_of("ann", "--admin", "--group", "hr"), token_of("bob", "--group", "staff")
    client = start()
    page = visit(client, admin)
    page.locator("#documents-tab").click()
    choose_files(page, {"pay.txt": "Executives get a holiday bonus of 900 dollars."})
    page.get_by_label("hr", exact=True).check()
    with page.expect_request(lambda request: request.method == "PUT") as sent:
        page.get_by_role("button", name="Upload").click()
    assert sent.value.headers["x-parameters"].endswith("&group=hr")
    expect(page.locator(".restricted")).to_have_text("Readers: hr")
    page.locator("#view-as").select_option(label="bob · staff")
    expect(page.locator(".document a")).to_have_text(["lot.txt"])
    page.locator("#view-as").select_option("")
    page.get_by_label("Groups pay.txt").click()
    page.get_by_label("staff", exact=True).check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".restricted")).to_have_text("Readers: hr or staff")
    choose_files(page, {"pay.txt": "Executives get no holiday bonus."})
    expect(page.get_by_label("As now (hr, staff)")).to_be_checked()
    page.locator("#other-groups").fill("HR")
    page.keyboard.press("Enter")
    expect(page.locator("#groups-dialog")).to_contain_text("Nobody is known to be in HR")

    page = visit(client, staff)
    expect(page.locator("#account")).to_have_text("bob staff")
    page.locator("#documents-tab").click()
    expect(page.locator(".document")).to_have_count(2)
    expect(
        page.locator("#drop, #insights-tab, .document button").filter(visible=True)
    ).to_have_count(0)


def test_an_unreadable_access_rule_is_shown_to_the_admin(visit, start, token_of, docs):
    (docs / "access.toml").write_text("groups = [")
    page = visit(start(), token_of("ann", "--admin"))
    expect(page.locator("#access-problems")).to_contain_text("access.toml")
    page.locator("#documents-tab").click()
    expect(page.locator(".restricted")).to_have_text("Readers: Admins only")


def test_a_button_opens_a_folder_that_has_lost_its_rule(visit, start, token_of, docs, library):
    (docs / "access.toml").write_text('groups = ["hr"]')
    library.index()
    (docs / "access.toml").unlink()
    client, staff = start(), {"Authorization": f"Bearer {token_of('bob')}"}
    page = visit(client, token_of("ann", "--admin"))
    expect(page.locator("#access-problems")).to_contain_text("docs has lost its access.toml")
    assert client.get("/api/documents", headers=staff).json()["documents"] == []
    page.locator("#access-problems button").click()
    expect(page.locator("#lift-dialog li")).to_have_text(["lot.txt"])
    page.locator("#lift-dialog .primary").click()
    expect(page.locator("#access-problems")).to_be_hidden()
    assert len(client.get("/api/documents", headers=staff).json()["documents"]) == 1


def test_an_uploaded_edition_is_as_restricted_as_the_last_unless_the_admin_opens_it(
    visit, start, token_of
):
    client, admin = start(), token_of("ann", "--admin")
    headers = {"Authorization": f"Bearer {admin}"}
    client.put("/api/documents/pay.txt?group=hr", content="Pay is 1.", headers=headers)
    page = visit(client, admin)
    page.locator("#documents-tab").click()
    choose_files(page, {"pay_2026.txt": "Pay is 2."})
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#toast")).to_have_text("Added pay_2026.txt · Readers: hr")
    choose_files(page, {"pay_2027.txt": "Pay is 3."})
    page.get_by_label("Everyone", exact=True).check()
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#toast")).to_have_text("Added pay_2027.txt · Readers: Everyone")
    expect(page.locator(".restricted")).to_have_count(2)


def test_the_next_user_of_a_tab_sees_nothing_of_the_last(visit, start, token_of, rag, index):
    ann, bob = token_of("ann"), token_of("bob")
    page = visit(start(), ann)
    ask(page, PARKING)
    rag("users", "remove", "ann", "--index", index)
    send_question(page, "And at night?")
    with page.expect_event("load"):
        enter_token(page, bob)
    expect(page.locator("#who")).to_have_text("bob")
    expect(page.locator(".turn")).to_have_count(0)
    ask(page, PARKING)
    page.locator("#sign-out").click()
    expect(page.locator("#token")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


def test_a_sign_in_returns_to_its_address_and_keeps_the_question_on_expiry(visit, start, indexed):
    """The provider is played by the browser. The real one is in the tests of signing in."""
    client = start()
    me = {**client.get("/api/me").json(), "oidc": True, "needs_sign_in": True}
    page = visit(client)
    home = page.url

    def sign_in(route):
        me.update(needs_sign_in=False, id="1", name="ann", signed_in_by="oidc")
        route.fulfill(status=303, headers={"Location": home})

    page.route("**/api/me", lambda route: route.fulfill(json=me))
    page.route("**/auth/login", sign_in)
    failure = {"status": 303, "headers": {"Location": f"{home}#sign-in-failed"}}
    page.route("**/auth/login", lambda route: route.fulfill(**failure), times=1)
    page.goto(f"{home}#check")
    page.reload()
    page.locator("#sign-in").click()
    expect(page.locator("#sign-in-failed")).to_be_visible()
    refusal = {"status": 303, "headers": {"Location": f"{home}#sign-in-refused?why=outsider"}}
    page.route("**/auth/login", lambda route: route.fulfill(**refusal), times=1)
    page.locator("#sign-in").click()
    expect(page.locator("#sign-in-failed")).to_contain_text("not admitted")
    page.locator("#sign-in").click()
    expect(page.locator("#check-view")).to_be_visible()
    page.locator("#ask-tab").click()
    page.route("**/ask/stream", lambda route: route.fulfill(status=401, json={}))
    send_question(page, PARKING)
    expect(page.locator("#expired")).to_be_visible()
    expect(page.locator("#question")).to_have_value(PARKING)
    page.locator("#sign-in-again").click()
    expect(page.locator("#expired")).to_be_hidden()
    expect(page.locator("#question")).to_have_value(PARKING)
    me.update(id="2", groups_unknown="too_many")  # another ann has signed in from another tab
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#groups-unknown")).to_contain_text("too many groups")
    expect(page.locator("#question")).to_have_value("")


def test_the_admin_token_is_asked_for_at_the_first_change(visit, start, indexed):
    page = visit(start(token=TOKEN, admin_token=ADMIN_TOKEN), TOKEN)
    ask(page, PARKING)
    expect(page.locator(".thumb, #log-notice:not(:empty)")).to_have_count(0)
    page.locator("#documents-tab").click()
    choose_files(page, {"gym.txt": "The gym opens at dawn."})
    enter_token(page, TOKEN)
    expect(page.locator("#token-dialog .problem")).to_contain_text("not the admin token")
    enter_token(page, ADMIN_TOKEN)
    expect(page.locator(".document")).to_have_count(2)
    page.reload()
    expect(page.locator(".answer")).to_have_count(1)
    page.locator("#insights-tab").click()
    expect(page.locator("#insights")).to_contain_text("--log-questions")


def test_from_a_thumb_down_to_a_glossary_word(visit, start, indexed):
    page = visit(start(admin_token=ADMIN_TOKEN, log_days=30))
    expect(page.locator("#log-notice")).to_contain_text("30 days, without your name")
    ask(page, "garage fee?")
    page.locator("#clear").click()
    ask(page, PARKING)
    page.get_by_label("Not helpful").click()
    page.get_by_label("Add a comment").fill("<b>And monthly?</b>")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Not helpful")).to_be_focused()
    page.reload()
    expect(page.get_by_label("Not helpful")).to_have_attribute("aria-pressed", "true")
    page.locator("#enter-admin").click()
    enter_token(page, ADMIN_TOKEN)
    page.locator("#insights-tab").click()
    expect(page.locator(".figures dd")).to_have_text(["2", "50%", "0", "1"])
    expect(page.locator("#insights tbody td").last).to_have_text("2")
    expect(page.locator(".remark")).to_have_text("<b>And monthly?</b>")
    page.locator("#insights-cited .source").click()
    expect(page.locator("#preview mark")).to_contain_text("12 dollars")
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        page.locator("#export-jsonl").click()
    lines = download.value.path().read_text(encoding="utf-8").splitlines()
    assert {json.loads(line)["question"] for line in lines} == {"garage fee?", PARKING}
    page.locator(".gap", has_text="garage").get_by_role("button").click()
    page.locator("#glossary-word").fill("garage")
    page.locator("#glossary-term").fill("parking")
    page.keyboard.press("Enter")
    expect(page.locator("#glossary-dialog")).to_have_count(0)
    page.locator("#ask-tab").click()
    page.locator("#clear").click()
    ask(page, "garage fee?")
    expect(page.locator(".answer")).to_contain_text("Also searched: parking")
    page.locator("#insights-tab").click()
    page.get_by_label("Remove garage").click()
    expect(page.locator("#words")).to_be_empty()


def test_signing_out_during_a_question_leaves_no_conversation(visit, start, token_of):
    token = token_of("bob")
    page = visit(start(), token)
    ask(page, PARKING)
    page.route("**/ask/stream", lambda route: None)
    send_question(page, PARKING)
    with page.expect_navigation():
        page.locator("#sign-out").click()
    page.locator("#token").wait_for()
    assert "parking" not in page.evaluate("JSON.stringify(sessionStorage)").lower()
