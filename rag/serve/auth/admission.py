"""Decides who may enter through OpenID Connect, from the settings and a provider's claims."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from rag.access.viewer import group_set
from rag.errors import RagError, UsageError
from rag.messages import Note
from rag.network import is_address, is_loopback
from rag.settings import Variables
from rag.store.service.accounts import Account, GroupsUnknown
from rag.text.strings import nfc, one_line, shorten

# The variables that turn OpenID Connect on, and say who may enter.

AUTH_METHODS = ("client_secret_basic", "client_secret_post")

_GOOGLE = "accounts.google.com"
# Issuers at which anyone can open an account, or which all of a service's customers share.
_OPEN_TO_ALL = (
    *(_GOOGLE, "appleid.apple.com", "account.apple.com", "login.live.com", "api.login.yahoo.com"),
    *("kauth.kakao.com", "nid.naver.com", "access.line.me", "facebook.com", "linkedin.com"),
    *("gitlab.com", "github.com", "codeberg.org", "slack.com", "discord.com", "id.twitch.tv"),
    *("login.salesforce.com", "orcid.org", "paypal.com", "dropbox.com"),
)
_MICROSOFT = ("microsoftonline", "microsoft", "windows", "chinacloudapi")  # a label of its hosts
# The last is the tenant of all personal accounts.
_SHARED_TENANTS = ("common", "organizations", "consumers", "9188040d-6c67-4c5b-b112-36a304b66dad")


@dataclass(frozen=True, kw_only=True)
class OidcSettings:
    """The provider, this server as the provider knows it, and whom it lets in."""

    issuer: str
    client_id: str
    client_secret: str | None = field(default=None, repr=False)  # None: a public client
    auth_method: str | None = None  # None: by what the provider offers
    public_url: str | None = None  # None: the loopback address that the browser used
    scopes: str = "openid profile email"
    groups_claim: str = "groups"
    allowed_domains: frozenset[str] = frozenset()  # empty: any
    allowed_groups: frozenset[str] = frozenset()  # empty: none is needed
    admin_group: str | None = None
    admin_emails: frozenset[str] = frozenset()
    hours: float = 8  # that a sign-in lasts

    def __post_init__(self) -> None:
        for name, url in (("RAG_OIDC_ISSUER", self.issuer), ("RAG_PUBLIC_URL", self.public_url)):
            if url and not (is_address(url) and (url.startswith("https://") or is_loopback(url))):
                raise UsageError(Note("serve.needs_https", variable=name))
        if "openid" not in self.scopes.split():
            raise UsageError(Note("serve.needs_openid_scope"))
        if self.auth_method not in (None, *AUTH_METHODS):
            raise UsageError(Note("serve.unknown_auth_method", methods=AUTH_METHODS))
        if self.auth_method and not self.client_secret:
            raise UsageError(Note("serve.needs_client_secret"))
        if any("@" not in email for email in self.admin_emails):
            raise UsageError(Note("serve.partial_email"))
        if any(sign in domain for domain in self.allowed_domains for sign in "@*/ "):
            raise UsageError(Note("serve.partial_domain"))
        self._refuse_the_whole_world()

    @property
    def is_google(self) -> bool:
        return self._host == _GOOGLE

    @property
    def _host(self) -> str:
        return (urlsplit(self.issuer).hostname or "").removesuffix(".").removeprefix("www.")

    def _refuse_the_whole_world(self) -> None:
        tenant = urlsplit(self.issuer).path.strip("/").partition("/")[0].lower()
        if tenant in _SHARED_TENANTS and any(part in _MICROSOFT for part in self._host.split(".")):
            # No domain or group would help: each tenant's own admin decides what its tokens say.
            raise UsageError(Note("serve.shared_tenant"))
        if self.is_google and not self.allowed_domains:  # it sends no groups
            raise UsageError(Note("serve.any_google_account"))
        if self._host in _OPEN_TO_ALL and not (self.allowed_domains or self.allowed_groups):
            raise UsageError(Note("serve.any_account", host=self._host))


def load_oidc_settings() -> OidcSettings | None:
    """None unless a provider is named."""
    variables = Variables()
    value = variables.value
    issuer, client_id = variables.choice("RAG_OIDC_ISSUER"), value("RAG_OIDC_CLIENT_ID")
    if not (issuer or client_id):
        return None
    if not (issuer and client_id):
        raise UsageError(Note("serve.needs_issuer_and_client"))
    secret = variables.choice("RAG_OIDC_CLIENT_SECRET")
    if secret and issuer.file and not secret.file:
        raise UsageError(Note("serve.secret_withheld", origin=issuer.origin))

    def listed(name: str) -> frozenset[str]:
        text = value(name) or ""
        items = group_set(text.split(";" if "=" in text else ","))  # CN=hr,OU=seoul is one group
        if text and not items:
            raise UsageError(Note("serve.names_nothing", variable=name))
        return items

    return OidcSettings(
        issuer=issuer.value,
        client_id=client_id,
        client_secret=secret.value if secret else None,
        auth_method=value("RAG_OIDC_AUTH_METHOD"),
        public_url=value("RAG_PUBLIC_URL"),
        scopes=value("RAG_OIDC_SCOPES") or OidcSettings.scopes,
        groups_claim=value("RAG_OIDC_GROUPS_CLAIM") or OidcSettings.groups_claim,
        allowed_domains=frozenset(map(folded, listed("RAG_OIDC_ALLOWED_DOMAINS"))),
        allowed_groups=listed("RAG_OIDC_ALLOWED_GROUPS"),
        admin_group=nfc(value("RAG_OIDC_ADMIN_GROUP") or "") or None,
        admin_emails=frozenset(map(folded, listed("RAG_OIDC_ADMIN_EMAILS"))),
        hours=variables.positive("RAG_OIDC_HOURS") or OidcSettings.hours,
    )


def folded(address: str) -> str:
    """An address or a domain as it is compared. Unicode's rules would make the Kelvin sign a k."""
    return address.lower() if address.isascii() else address


# What a provider's claims come to: who someone is, whether they may enter, and their role.

log = logging.getLogger(__name__)

TokenClaims = Mapping[str, Any]

_NAME_CLAIMS = ("preferred_username", "email", "sub")


class NotAdmitted(RagError):
    """The provider vouched for someone whom this server does not let in.

    The page is told `why`, and words it. The note is for the server's log.
    """

    def __init__(self, *, why: Literal["outsider"] | GroupsUnknown, note: Note) -> None:
        super().__init__(note)
        self.why = why


def needs_userinfo(settings: OidcSettings, claims: TokenClaims) -> bool:
    """Whether the ID token lacks something that decides. Google's has all that Google will say."""
    if settings.is_google:
        return False
    email_matters = bool(settings.admin_emails or settings.allowed_domains)
    lacks_email = not ("email" in claims and "email_verified" in claims)
    return _groups_in(settings, claims) is None or (email_matters and lacks_email)


def account_of(
    settings: OidcSettings, issuer: str, claims: TokenClaims, userinfo: TokenClaims | None
) -> Account:
    """From an ID token's claims, and UserInfo's, which are None if it failed. Or NotAdmitted."""
    said = {**(userinfo or {}), **claims}
    name = as_line(str(next(said[claim] for claim in _NAME_CLAIMS if said.get(claim))))
    groups, unknown = _groups_in(settings, said), None
    if groups is None:
        groups, unknown = frozenset(), _why_unknown(settings, said, has_failed=userinfo is None)
    # An address and the word that it is verified must come from one reply.
    email = _verified_email(settings, claims) or _verified_email(settings, userinfo or {})
    account = Account(
        name,
        tuple(sorted(groups)),
        is_admin=settings.admin_group in groups or email in settings.admin_emails,
        issuer=issuer,
        subject=str(claims["sub"]),
        groups_unknown=unknown,
    )
    if email not in settings.admin_emails:
        # Anyone can open a Google account under a company's address. Only `hd` says who runs it.
        domain = claims.get("hd") if settings.is_google else email and email.rpartition("@")[2]
        _check_admission(settings, account, folded(str(domain or "")), userinfo is None)
    return account


def as_line(text: str) -> str:
    """A provider's words, fit to be stored and printed."""
    return shorten(one_line(nfc(text)), 200)


def _check_admission(
    settings: OidcSettings, account: Account, domain: str, has_failed: bool
) -> None:
    """`has_failed`: UserInfo did, so the domain or the groups may only be unknown."""
    if settings.allowed_domains and domain not in settings.allowed_domains:
        if domain:
            note = Note("serve.other_domain", name=account.name, domain=as_line(domain))
            raise NotAdmitted(why="outsider", note=note)
        note = Note("serve.no_domain", name=account.name)
        raise NotAdmitted(why="userinfo_failed" if has_failed else "outsider", note=note)
    is_member = account.is_admin or not settings.allowed_groups.isdisjoint(account.groups)
    if settings.allowed_groups and not is_member:
        raise NotAdmitted(
            why=account.groups_unknown or "outsider",
            note=Note("serve.not_in_groups", name=account.name),
        )


def _groups_in(settings: OidcSettings, claims: TokenClaims) -> frozenset[str] | None:
    """The claim's name may be an address with dots, or a path such as realm_access.roles."""
    name = settings.groups_claim
    value: Any = claims
    for part in [name] if name in claims else name.split("."):
        value = value.get(part) if isinstance(value, Mapping) else None
    if not isinstance(value, str | list):
        return None
    groups = group_set(value if isinstance(value, str) else [g for g in value if type(g) is str])
    # Keycloak sends paths. "/hr" is also "hr", but "/seoul/hr" is another group: "seoul/hr".
    return groups | group_set(group.removeprefix("/") for group in groups)


def _why_unknown(
    settings: OidcSettings, claims: TokenClaims, *, has_failed: bool
) -> GroupsUnknown | None:
    """Logs why there is no claim of groups. Providers also leave it out for someone with none."""
    claim, elsewhere = settings.groups_claim, claims.get("_claim_names")
    is_elsewhere = isinstance(elsewhere, Mapping) and claim in elsewhere
    why: GroupsUnknown | None = "userinfo_failed" if has_failed else None
    if is_elsewhere or (claim == "groups" and claims.get("hasgroups")):
        why = "too_many"
    if why:
        log.error(Note(f"serve.groups_{why}"))
    elif not settings.is_google:
        log.warning(Note("serve.no_groups_claim", claim=claim))
    return why


def _verified_email(settings: OidcSettings, claims: TokenClaims) -> str | None:
    email, verified = claims.get("email"), claims.get("email_verified")
    if not (isinstance(email, str) and "@" in email and (verified is True or verified == "true")):
        return None
    email = folded(email)
    # Google checks an address that it does not host only once, and it may have changed hands.
    if settings.is_google and not (claims.get("hd") or email.endswith("@gmail.com")):
        return None
    return email
