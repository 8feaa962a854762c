"""Who gets in, and as whom, with providers that behave as Google, Entra ID, Okta and Keycloak."""

from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest
from fastapi.testclient import TestClient

from rag.errors import UsageError
from rag.serve.api import create_app
from rag.serve.auth.admission import load_oidc_settings
from rag.serve.auth.callers import Access
from tests.support.editions import write_rules
from tests.support.services.identity import (
    BASIC,
    CLIENT,
    ENTRA,
    GOOGLE,
    KEYCLOAK,
    OKTA,
    POST,
    SECRET,
    MockProvider,
)

PAGE = {"X-Requested-With": "policy-rag"}
OPEN, ALL = ["gym.txt"], ["gym.txt", "hr/leave.txt"]
MANY = ["hr", *map(str, range(200))]


class Site:
    """A server with its provider."""

    def __init__(self, client, provider):
        self.client, self.provider = client, provider

    def sign_in(self, sub="1", **claims):
        """Returns the headers of a new browser in which they have tried to sign in."""
        self.client.cookies.clear()
        address = self.client.get("/auth/login").headers["location"]
        reply = self.client.get(self.provider.authorize(address, {"sub": sub, **claims}))
        self.outcome = reply.headers["location"].partition("#")[2]
        self.client.cookies.clear()
        return PAGE | {"Cookie": f"rag-sign-in={reply.cookies.get('rag-sign-in', '')}"}

    def me(self, browser, *names):
        said = self.client.get("/api/me", headers=browser).json()
        return [said[name] for name in names]

    def files(self, browser, **params):
        reply = self.client.get("/api/documents", headers=browser, params=params)
        if reply.status_code != 200:
            return reply.status_code
        return [entry["file"] for entry in reply.json()["documents"]]


@pytest.fixture
def site_at(library, docs, environment, monkeypatch):
    files = {"gym.txt": "The gym opens at 6.", "hr/leave.txt": "Leave lasts 9 days."}
    library.index(write_rules(docs, files | {"hr/access.toml": 'groups = ["hr"]'}))
    with ExitStack() as stack:

        def start(issuer, *, provider=None, cap=None, **variables):
            provider = provider or MockProvider(issuer)
            monkeypatch.setattr(
                "rag.serve.auth.oidc.client_options",
                lambda *_: {"transport": provider.transport, "trust_env": False, "event_hooks": {}},
            )
            own = {"issuer": issuer, "client_id": CLIENT, "client_secret": SECRET, **variables}
            environment(**{f"RAG_OIDC_{name.upper()}": value for name, value in own.items()})
            oidc = load_oidc_settings()
            app = create_app(library, Access(), None, oidc=oidc, questions_per_minute=cap)
            client = TestClient(app, base_url="http://127.0.0.1", follow_redirects=False)
            return Site(stack.enter_context(client), provider)

        yield start


def test_two_people_of_one_name_keep_their_own_groups_role_and_cap(site_at):
    site = site_at(OKTA, admin_group="admins", cap=1)
    first = site.sign_in("1", preferred_username="kim", groups=[])
    second = site.sign_in("2", preferred_username="kim", groups=["hr", "admins"])
    assert site.me(first, "groups", "is_admin") == [[], False]
    assert (site.files(first), site.files(second)) == (OPEN, ALL)
    ids = [site.me(browser, "id")[0] for browser in (first, second)]
    assert [site.files(second, user=user) for user in (*ids, "kim")] == [OPEN, ALL, 404]
    renamed = site.sign_in("1", preferred_username="lee", groups=[])
    asked = [
        site.client.post("/api/ask", json={"question": "Gym?"}, headers=browser).status_code
        for browser in (first, second, renamed)
    ]
    assert (asked, site.me(renamed, "id")) == ([200, 200, 429], ids[:1])


def test_a_providers_user_named_like_an_account_is_someone_else(site_at, rag, index, add_user):
    site, built_in = site_at(OKTA), add_user("kim")
    namesake = site.sign_in(preferred_username="kim", groups=["hr"])
    rag("users", "remove", "kim", "--index", index).fails_with("several people are named", 2)
    assert (site.files(built_in), site.files(namesake)) == (OPEN, ALL)
    [id] = site.me(namesake, "id")
    assert f"kim  (id: {id}; groups: hr; signed in" in rag("users", "list", "--index", index).out
    seen = [rag("docs", "--user", user, "--index", index).out for user in ("kim", id)]
    assert ["leave.txt" in listing for listing in seen] == [False, True]
    rag("users", "change", id, "--index", index).fails_with("through the provider", 2)
    rag("users", "remove", id, "--index", index)
    assert (site.files(built_in), site.files(namesake)) == (OPEN, 401)


def test_a_sign_in_counts_for_nothing_once_the_provider_is_off(site_at, library):
    token = site_at(OKTA).sign_in()["Cookie"].partition("=")[2]
    client = TestClient(create_app(library, Access(), None), base_url="http://127.0.0.1")
    assert Site(client, None).files({"Authorization": f"Bearer {token}"}) == 401


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"ISSUER": GOOGLE}, "set RAG_OIDC_ALLOWED_DOMAINS"),
        ({"ISSUER": "https://Accounts.Google.com/", "ADMIN_GROUP": "a"}, "a Google account"),
        ({"ISSUER": "https://kauth.kakao.com"}, "or RAG_OIDC_ALLOWED_GROUPS"),
        *(
            ({"ISSUER": ENTRA.replace(ENTRA.split("/")[3], tenant)}, "your own tenant")
            for tenant in ("common", "organizations", "9188040d-6c67-4c5b-b112-36a304b66dad")
        ),
        ({"ALLOWED_DOMAINS": "*"}, "whole domains"),
        ({"ALLOWED_GROUPS": ","}, "names nothing"),
        ({"ADMIN_EMAILS": "kim"}, "whole addresses"),
        ({"AUTH_METHOD": "post"}, "or client_secret_post"),
    ],
)
def test_settings_that_would_admit_the_world_or_mean_nothing(environment, variables, words):
    variables = {"ISSUER": OKTA, "CLIENT_ID": CLIENT} | variables
    environment(**{f"RAG_OIDC_{name}": value for name, value in variables.items()})
    with pytest.raises(UsageError, match=words):
        load_oidc_settings()


def test_google_admits_by_the_hosted_domain_and_not_by_the_address(site_at):
    """Google's "Authenticate with a backend server" says which addresses it vouches for."""
    admins = "Boss@corp.example, own@gmail.com"
    site = site_at(GOOGLE, allowed_domains="Corp.example", admin_emails=admins)
    for claims, files in [
        ({"email": "anyone@gmail.com"}, 401),
        ({"email": "kim@corp.example"}, 401),  # a private account, opened under a work address
        ({"email": "boss@corp.example"}, 401),
        ({"email": "kim@other.example", "hd": "other.example"}, 401),
        ({"email": "kim@corp.example", "hd": "corp.example"}, OPEN),
        ({"email": "kim@corp.example", "hd": "corp.example", "iss": "accounts.google.com"}, OPEN),
        ({"email": "boss@corp.example", "hd": "corp.example", "email_verified": False}, OPEN),
        ({"email": "boss@corp.example", "hd": "corp.example"}, ALL),
        ({"email": "own@gmail.com"}, ALL),
    ]:
        assert site.files(site.sign_in(**{"email_verified": True} | claims)) == files, claims
        assert site.outcome == ("sign-in-refused?why=outsider" if files == 401 else "")


def test_elsewhere_a_domain_and_an_admin_need_a_verified_address(site_at):
    site = site_at(OKTA, allowed_domains="corp.example", admin_emails="kim@corp.example")
    verified = {"email_verified": True}
    for claims, userinfo, files in [
        ({"email": "kim@corp.example"}, {}, 401),
        ({"email": "kim@corp.example", "email_verified": "false"}, {}, 401),
        ({"email": "kim@corp.example"}, {"email": "a@other.example"} | verified, 401),
        ({"email": "lee@notcorp.example", "hd": "corp.example"} | verified, {}, 401),
        ({"email": "\u212aim@corp.example"} | verified, {}, OPEN),
        ({"preferred_username": "kim@corp.example"}, {"email": "a@corp.example"} | verified, OPEN),
        ({"email": "kim@corp.example"}, {"email": "kim@corp.example"} | verified, ALL),
    ]:
        site.provider.userinfo = userinfo
        assert site.files(site.sign_in(groups=[], **claims)) == files, claims
    site.sign_in(iss=KEYCLOAK, email="kim@corp.example", **verified)
    assert site.outcome == "sign-in-failed"


def test_a_required_group_keeps_out_others_and_those_whose_groups_are_unknown(site_at):
    site = site_at(ENTRA, allowed_groups="CN=staff,OU=seoul; hr", admin_group="admins")
    for groups, files, outcome in [
        (["CN=staff,OU=seoul"], OPEN, ""),
        (["admins"], ALL, ""),
        (["guests"], 401, "sign-in-refused?why=outsider"),
        (MANY, 401, "sign-in-refused?why=too_many"),
    ]:
        assert (site.files(site.sign_in(groups=groups)), site.outcome) == (files, outcome)


def test_oktas_sign_out_gets_the_id_token(site_at):
    site = site_at(OKTA)
    browser = site.sign_in()
    address = site.client.post("/api/sign-out", headers=browser).json()["next"]
    assert (site.provider.sign_out(address), site.files(browser)) == (302, 401)


def test_an_id_token_too_long_for_an_address_is_left_out_of_it(site_at):
    site = site_at(ENTRA)
    browser = site.sign_in(groups=[f"{number:036}" for number in range(200)])
    assert len(site.client.post("/api/sign-out", headers=browser).json()["next"]) < 1000


def test_past_entras_200_groups_the_person_and_the_operator_are_told(site_at, rag, index, caplog):
    site = site_at(ENTRA)
    assert site.files(site.sign_in(groups=MANY[:200])) == ALL
    browser = site.sign_in(groups=MANY)
    assert "only the groups assigned to this application" in caplog.text
    assert (site.files(browser), site.me(browser, "groups_unknown")) == (OPEN, ["too_many"])
    assert "groups unknown: too many" in rag("users", "list", "--index", index).out


def test_keycloaks_paths_name_their_own_group_and_no_other(site_at):
    site = site_at(KEYCLOAK, admin_group="admins")
    assert site.files(site.sign_in(groups=["hr"])) == ALL
    assert site.files(site.sign_in(groups=["seoul/hr", "hr/interns", "club/admins"])) == OPEN
    assert site.me(site.sign_in(groups=["admins"]), "is_admin") == [True]


def test_a_failing_userinfo_leaves_a_sign_in_without_groups(site_at):
    site = site_at(OKTA)
    for failure in (503, 200, httpx2.ReadTimeout("slow"), {"sub": "other", "groups": ["hr"]}):
        site.provider.userinfo = failure
        browser = site.sign_in()
        assert site.files(browser) == OPEN
        assert site.me(browser, "groups_unknown") == ["userinfo_failed"]
    site.provider.userinfo = {"groups": ["hr"]}
    site.sign_in()
    assert (site.files(browser), site.me(browser, "groups_unknown")) == (ALL, [None])


@pytest.mark.parametrize(
    ("offered", "registered", "chosen"),
    [([POST], POST, ""), ([POST, BASIC], POST, POST), ([POST, BASIC], BASIC, ""), ([], BASIC, "")],
)
def test_the_secret_is_sent_as_the_provider_wants_it(site_at, offered, registered, chosen):
    provider = MockProvider(OKTA, offered=offered, registered=registered)
    site = site_at(OKTA, provider=provider, auth_method=chosen)
    assert site.files(site.sign_in()) == OPEN


def test_the_shells_secret_does_not_go_to_a_folders_issuer(environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".env").write_text(
        f"RAG_OIDC_ISSUER={KEYCLOAK}\nRAG_OIDC_CLIENT_ID=rag\nRAG_OIDC_CLIENT_SECRET=its-own\n"
    )
    assert load_oidc_settings().client_secret == "its-own"
    environment(RAG_OIDC_CLIENT_SECRET=SECRET)
    with pytest.raises(UsageError, match=r"\.env is not given the shell's") as refusal:
        load_oidc_settings()
    assert SECRET not in str(refusal.value)
    environment(RAG_OIDC_ISSUER=OKTA)
    assert (load_oidc_settings().issuer, load_oidc_settings().client_secret) == (OKTA, SECRET)
