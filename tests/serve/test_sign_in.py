"""OpenID Connect against a real provider on loopback, in Chromium and behind nginx with TLS."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote_plus

import httpx
import pytest
from playwright.sync_api import expect

from rag import RagError
from rag.serve.auth.admission import OidcSettings
from scripts.ports import free_port
from tests.support import ROOT
from tests.support.browser import CHROMIUM, serious_findings, traces_in
from tests.support.editions import write_rules

PAGE = {"X-Requested-With": "policy-rag"}
LEAVE = {"question": "How long does leave last?"}
SECRET_WORDS = r"leave\.txt|leave lasts?|9 days"
PEOPLE = {
    "1": {"preferred_username": "인사팀장", "groups": ["hr"]},
    "2": {"email": "staff@example.invalid"},
    "3": {"groups": "admins", "realm": {"roles": ["hr"]}},
}
pytestmark = pytest.mark.skipif(
    not shutil.which("oidc-provider-mock"),
    reason="no oidc-provider-mock on PATH; .ci/run shows how to install it",
)
expect.set_options(timeout=40_000)


@contextmanager
def listening(command, port):
    with subprocess.Popen(command) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def issuer():
    port = free_port()
    url = f"http://localhost:{port}"  # another site than 127.0.0.1
    with listening(["oidc-provider-mock", "--port", str(port), "--require-nonce", "true"], port):
        for subject, claims in PEOPLE.items():
            httpx.put(f"{url}/users/{subject}", json=claims, trust_env=False).raise_for_status()
        yield url


@pytest.fixture
def signing_in(start, issuer, library, docs):
    files = {"gym.txt": "The gym opens at 6.", "hr/leave.txt": "Leave lasts 9 days."}
    library.index(write_rules(docs, files | {"hr/access.toml": 'groups = ["hr"]'}))

    def run(**settings):
        client = {"issuer": issuer, "client_id": "rag", "client_secret": "secret"}
        return start(oidc=OidcSettings(**client | settings, admin_group="admins"))

    return run


def providers_reply(api, subject):
    """Where the provider sends this client back to."""
    address = api.get("/auth/login").headers["location"]
    assert "code_challenge=" in address
    return httpx.post(address, data={"sub": subject}, trust_env=False).headers["location"]


def me(api, *names):
    said = api.get("/api/me").json()
    return [said[name] for name in names]


def test_groups_and_the_admin_role_come_from_a_claim(signing_in):
    api = signing_in()
    assert (api.get("/api/documents").status_code, me(api, "needs_sign_in")) == (401, [True])
    for subject, expected, documents in [
        ("1", ["인사팀장", ["hr"], False], 2),
        ("2", ["staff@example.invalid", [], False], 1),
        ("3", ["3", ["admins"], True], 2),
    ]:
        cookie = api.get(providers_reply(api, subject)).headers["set-cookie"]
        assert "HttpOnly" in cookie
        assert me(api, "name", "groups", "is_admin") == expected
        assert len(api.get("/api/documents").json()["documents"]) == documents
    api = signing_in(groups_claim="realm.roles")
    api.get(providers_reply(api, "3"))
    assert me(api, "groups", "is_admin") == [["hr"], False]


def test_a_reply_counts_once_and_only_in_the_browser_that_asked(signing_in):
    api = signing_in()

    def fails(reply):
        return api.get(reply).headers["location"].endswith("#sign-in-failed")

    first = providers_reply(api, "1")
    second = providers_reply(api, "1")
    attempt = dict(api.cookies)
    assert fails(first)
    api.cookies.clear()
    assert fails(second)
    assert me(api, "name") == [None]
    api.cookies.update(attempt)
    assert not fails(second)
    api.cookies = attempt
    assert fails(second)


def test_a_token_for_another_attempt_is_refused(signing_in, caplog):
    api = signing_in()
    reply = providers_reply(api, "1")
    state, _, verifier = api.cookies["rag-sign-in-attempt"].split(".")
    api.cookies = {"rag-sign-in-attempt": f"{state}.another-nonce.{verifier}"}
    assert api.get(reply).headers["location"].endswith("#sign-in-failed")
    assert "claim: 'nonce'" in caplog.text


def test_the_cookie_alone_does_nothing_for_another_site(signing_in):
    api = signing_in()
    api.get(providers_reply(api, "3"))
    assert api.post("/api/ask", json=LEAVE, headers=PAGE).status_code == 200
    for headers in (
        {},
        PAGE | {"Origin": "https://other.example"},
        PAGE | {"Sec-Fetch-Site": "same-site"},
    ):
        assert api.post("/api/ask", json=LEAVE, headers=headers).status_code == 403
        assert api.delete("/api/documents/gym.txt", headers=headers).status_code == 403
        assert api.post("/api/sign-out", headers=headers).status_code == 403


def test_a_sign_in_ends_by_signing_out_by_removal_and_by_itself(
    signing_in, rag, index, monkeypatch
):
    class Later(datetime):
        @classmethod
        def now(cls, zone=UTC):
            return datetime.now(zone) + timedelta(hours=2, seconds=1)

    api = signing_in(hours=2)
    for end in (
        lambda: api.post("/api/sign-out", headers=PAGE),
        lambda: rag("users", "remove", "인사팀장", "--index", index),
        lambda: monkeypatch.setattr("rag.store.sqlite.service_files.datetime", Later),
    ):
        api.cookies.clear()
        api.get(providers_reply(api, "1"))
        kept = dict(api.cookies)
        assert api.get("/api/documents").status_code == 200
        end()
        api.cookies = kept
        assert api.get("/api/documents").status_code == 401


def test_a_provider_that_fails_and_settings_that_are_unsafe(
    signing_in, serve, rag, environment, caplog
):
    api = signing_in(issuer=serve(lambda request: (503, {})).url)
    assert api.get("/auth/login").headers["location"].endswith("#sign-in-failed")
    assert "a sign-in failed" in caplog.text
    with pytest.raises(RagError, match="https://"):
        OidcSettings(issuer="http://id.example.invalid", client_id="rag")
    environment(RAG_OIDC_ISSUER="https://id.example.invalid")
    rag("serve").fails_with("RAG_OIDC_CLIENT_ID", 2)
    environment(RAG_OIDC_CLIENT_ID="rag")
    rag("serve", "--allow-host", "a.example.invalid").fails_with("RAG_PUBLIC_URL", 2)


def sign_in_ask_and_sign_out(page, url):
    """Returns the cookie that the browser held."""
    page.goto(url)
    expect(page.locator("#sign-in")).to_be_visible()
    assert serious_findings(page) == []
    page.locator("#sign-in").click()
    page.locator("input[name=sub]").first.fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#who")).to_contain_text("인사팀장")
    (cookie,) = [c for c in page.context.cookies() if "rag-sign-in" in c["name"]]
    page.locator("#question").fill(LEAVE["question"])
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("9 days")
    page.locator("a.source").first.click()
    expect(page.locator("#preview mark")).to_contain_text("9 days")
    second = page.context.new_page()
    second.goto(page.url)
    expect(second.locator("#preview mark")).to_contain_text("9 days")
    page.locator("#close").click()
    page.locator("#sign-out").dispatch_event("click")
    page.wait_for_url("**/end_session?id_token_hint=*")
    page.go_back(wait_until="commit")
    for tab in (page, second):
        expect(tab.locator("#sign-in")).to_be_visible()
        assert traces_in(tab, SECRET_WORDS) == []
    return cookie


def new_page(browser, **options):
    """The provider's own pages name a style sheet elsewhere, which is not fetched."""
    context = browser.new_context(**options)
    context.route(
        lambda url: httpx.URL(url).host not in ("localhost", "127.0.0.1"), lambda r: r.abort()
    )
    return context.new_page()


@CHROMIUM
def test_in_chromium(browser, signing_in):
    cookie = sign_in_ask_and_sign_out(new_page(browser), str(signing_in().base_url))
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")


def nginx(folder, port, upstream):
    """With the location block of docs/operating.md."""
    manual = (ROOT / "docs/operating.md").read_text(encoding="utf-8")
    location = manual.partition("```nginx\n")[2].partition("```")[0]
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out cert"
    subprocess.run(["openssl", *certificate.split()], cwd=folder, check=True, capture_output=True)
    spools = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {} http { access_log access.log;"
        + "".join(f"{spool}_temp_path spool;" for spool in spools)
        + f"server {{ listen 127.0.0.1:{port} ssl; ssl_certificate cert; ssl_certificate_key key;"
        + location.replace("http://127.0.0.1:8000", upstream)
        + "}}"
    )
    return listening(["nginx", "-p", folder, "-e", "stderr", "-c", "nginx.conf"], port)


@CHROMIUM
@pytest.mark.skipif(
    not all(map(shutil.which, ("nginx", "openssl"))), reason="needs nginx and openssl"
)
def test_behind_nginx_with_tls(browser, signing_in, tmp_path):
    port = free_port()
    url = f"https://127.0.0.1:{port}"
    with nginx(tmp_path, port, str(signing_in(public_url=url).base_url)):
        cookie = sign_in_ask_and_sign_out(new_page(browser, ignore_https_errors=True), url)
    assert (cookie["name"], cookie["secure"]) == ("__Host-rag-sign-in", True)
    logged = unquote_plus((tmp_path / "access.log").read_text())
    assert ("/api/reader" in logged, re.findall(SECRET_WORDS, logged, re.IGNORECASE)) == (True, [])
