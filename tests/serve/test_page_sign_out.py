"""The web page in real Chromium: what is left after signing out, and links to documents."""

import re
from urllib.parse import unquote_plus

import pytest
from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, ask, choose_files, enter_token, traces_in
from tests.support.editions import write_rules

pytestmark = [CHROMIUM, pytest.mark.slow]
QUESTION = "How much is the severance?"
SECRET_WORDS = "layoffs|severance|wombat|boardroom"


def plan(months):
    return f"# Wombat\n\nThe plan starts in May.\n\nThe severance is {months} months of pay."


@pytest.fixture
def token_of(rag, index, library, docs):
    """Adds an account."""
    files = {"boardroom/layoffs.md": plan(9), "boardroom/wombat.md": "# Wombat\n\nIt is off."}
    files |= {"gym.txt": "The gym opens at 6.", "boardroom/access.toml": 'groups = ["hr"]'}
    library.index(write_rules(docs, files))
    return lambda *arguments: rag("users", "add", *arguments, "--index", index).out.strip()


def compare(page):
    page.locator("#older").select_option("boardroom/layoffs.md")
    page.locator("#newer").select_option("boardroom/wombat.md")
    page.locator("#pair").get_by_role("button", name="Compare").click()


def open_citation(page):
    page.locator("a.source").first.click()
    expect(page.locator("#preview mark")).to_contain_text("9 months")


def sign_out(page):
    page.locator("#sign-out").click()
    expect(page.locator("#token")).to_be_visible()


def new_tab(page, token, address):
    tab = page.context.new_page()
    tab.goto(address)
    enter_token(tab, token)
    return tab


def test_back_after_signing_out_shows_nothing_and_no_address_held_anything(visit, start, token_of):
    page, requested = visit(start(log_days=1), token_of("ann", "--admin")), []
    page.on("request", lambda request: requested.append(unquote_plus(request.url)))
    page.locator("#check-tab").click()
    page.locator("#reply").fill("The severance is 9 months of pay.")
    page.locator("#documents-tab").click()
    page.locator("#search").fill("layoffs")
    page.locator("#folder").select_option("boardroom")
    compare(page)
    page.locator(".side a").first.click()
    page.locator("#preview mark").first.wait_for()
    page.locator("#documents-tab").click()
    page.locator("#ask-folder").click()
    ask(page, QUESTION)
    open_citation(page)
    page.locator("#insights-tab").click()
    page.locator("#insights-cited .source").first.click()
    expect(page.locator("#preview mark")).to_contain_text("9 months")
    assert traces_in(page, SECRET_WORDS)
    page.goto(page.url.partition("#")[0] + "icon.svg")  # so that Back has a whole page to restore
    page.goto(page.url.removesuffix("icon.svg"))
    sign_out(page)
    assert traces_in(page, SECRET_WORDS) == []
    for steps in (-2, -1):
        page.evaluate(f"history.go({steps})")
        page.wait_for_url(re.compile("#cite" if steps == -2 else "#insights"), wait_until="commit")
        expect(page.locator("#token")).to_be_visible()
        assert traces_in(page, SECRET_WORDS) == []
    assert [url for url in requested if re.search(SECRET_WORDS, url, re.IGNORECASE)] == []


def test_a_page_that_is_kept_for_the_back_button_is_kept_empty(visit, start, token_of):
    """A browser decides for itself whether to keep one, so the event is sent by hand."""
    page = visit(start(), token_of("ann", "--admin"))
    ask(page, QUESTION)
    page.evaluate("dispatchEvent(new PageTransitionEvent('pagehide', {persisted: true}))")
    assert not re.search(SECRET_WORDS, page.content())
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    expect(page.locator(".answer")).to_contain_text("9 months")


def test_every_tab_signs_out_also_one_that_is_away(visit, start, token_of):
    token = token_of("ann", "--admin")
    page = visit(start(), token)
    home = page.url
    second, away = new_tab(page, token, home), new_tab(page, token, home)
    for tab in (second, away):
        ask(tab, QUESTION)
        open_citation(tab)
    away.goto(f"{home}icon.svg")
    second.route("**/api/documents/**", lambda route: None)  # the upload never gets through
    second.locator("#documents-tab").click()
    choose_files(second, {"layoffs-2.txt": plan(3)})
    with second.expect_request(lambda request: request.method == "PUT"):
        second.get_by_role("button", name="Upload").click()
    sign_out(page)
    away.go_back(wait_until="commit")
    for tab in (second, away):
        expect(tab.locator("#token")).to_be_visible()
        assert traces_in(tab, f"{SECRET_WORDS}|{token}") == []
    assert "layoffs" not in str(page.context.storage_state(indexed_db=True))


def test_links_outlast_a_reload_and_open_only_for_a_reader(visit, start, token_of, library, docs):
    page = visit(start(), token_of("ann", "--group", "hr"))
    page.locator("#documents-tab").click()
    compare(page)
    page.locator(".side a").first.click()
    page.locator("#close").click()
    page.reload()
    expect(page.locator("#diff-pair")).to_have_text("boardroom/layoffs.md → boardroom/wombat.md")
    page.locator("#ask-tab").click()
    ask(page, QUESTION)
    source = page.locator("a.source").first
    source.hover()
    expect(source).to_have_attribute("href", re.compile("doc="))
    link = source.evaluate("link => link.href")
    colleague = new_tab(page, token_of("bob", "--group", "hr"), link)
    expect(colleague.locator("#preview mark")).to_have_text("The severance is 9 months of pay.")
    outsider = new_tab(page, token_of("eve"), link)
    expect(outsider.locator("#preview .problem")).to_contain_text("cannot be opened")
    assert traces_in(outsider, SECRET_WORDS) == []

    library.index(write_rules(docs, {"boardroom/layoffs.md": plan(9).replace("May.", "May. Hm.")}))
    colleague.reload()
    expect(colleague.locator("#preview .problem")).to_contain_text("It has changed")
    open_citation(page)  # the answer's own tab still has the quote to look for
