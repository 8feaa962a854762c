"""The variables that turn OpenID Connect on."""

from dataclasses import dataclass, field

from rag.errors import UsageError
from rag.network import is_address, is_loopback
from rag.settings import Variables
from rag.text.strings import nfc


@dataclass(frozen=True, kw_only=True)
class OidcSettings:
    """The provider, and this server as the provider knows it."""

    issuer: str
    client_id: str
    client_secret: str | None = field(default=None, repr=False)  # None: a public client
    public_url: str | None = None  # None: the loopback address that the browser used
    scopes: str = "openid profile email"
    groups_claim: str = "groups"
    admin_group: str | None = None
    hours: float = 8  # that a sign-in lasts

    def __post_init__(self) -> None:
        for name, url in (("RAG_OIDC_ISSUER", self.issuer), ("RAG_PUBLIC_URL", self.public_url)):
            if url and not (is_address(url) and (url.startswith("https://") or is_loopback(url))):
                raise UsageError(f"{name} must begin with https://, unless it is on this machine")
        if "openid" not in self.scopes.split():
            raise UsageError("RAG_OIDC_SCOPES must include openid")


def load_oidc_settings() -> OidcSettings | None:
    """None unless a provider is named."""
    variables = Variables()
    value = variables.value
    issuer, client_id = value("RAG_OIDC_ISSUER"), value("RAG_OIDC_CLIENT_ID")
    if not (issuer or client_id):
        return None
    if not (issuer and client_id):
        raise UsageError("signing in needs both RAG_OIDC_ISSUER and RAG_OIDC_CLIENT_ID")
    return OidcSettings(
        issuer=issuer,
        client_id=client_id,
        client_secret=value("RAG_OIDC_CLIENT_SECRET"),
        public_url=value("RAG_PUBLIC_URL"),
        scopes=value("RAG_OIDC_SCOPES") or OidcSettings.scopes,
        groups_claim=value("RAG_OIDC_GROUPS_CLAIM") or OidcSettings.groups_claim,
        admin_group=nfc(value("RAG_OIDC_ADMIN_GROUP") or "") or None,
        hours=variables.positive("RAG_OIDC_HOURS") or OidcSettings.hours,
    )
