"""The variables that turn OpenID Connect on, and say who may enter."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from rag.access.viewer import group_set
from rag.errors import UsageError
from rag.messages import Note
from rag.network import is_address, is_loopback
from rag.settings import Variables
from rag.text.strings import nfc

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
