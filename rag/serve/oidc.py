"""Signing in through an organisation's OpenID Connect provider."""

import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth

from rag.access.viewer import group_set
from rag.errors import RagError
from rag.network import client_options, host_of, proxy_for
from rag.serve.oidc_settings import OidcSettings
from rag.store.accounts import Account
from rag.text.strings import nfc, one_line, shorten

log = logging.getLogger(__name__)

_PATIENCE = 15  # seconds
_NAME_CLAIMS = ("preferred_username", "email", "sub")


class SignInFailed(RagError):
    """The provider could not be reached, or did not vouch for anyone."""


class IdentityProvider:
    """The authorisation code flow, with PKCE and a nonce. The server keeps nothing in between."""

    def __init__(self, settings: OidcSettings) -> None:
        self.settings = settings
        transport = client_options(settings.issuer, proxy_for(settings.issuer))
        del transport[
            "event_hooks"
        ]  # a provider's keys and tokens may be on other hosts of its own
        oauth: Any = OAuth()
        self._client = oauth.register(
            "provider",
            client_id=settings.client_id,
            client_secret=settings.client_secret,
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": settings.scopes,
                "code_challenge_method": "S256",
                "timeout": _PATIENCE,
                **transport,
            },
        )

    async def begin(self, callback: str) -> tuple[str, str]:
        """Where to send the browser, and the secrets that it must bring back in a cookie."""
        with self._explained():
            begun = await self._client.create_authorization_url(callback)
        return begun["url"], ".".join(begun[part] for part in ("state", "nonce", "code_verifier"))

    async def finish(self, callback: str, reply: Mapping[str, str], attempt: str) -> Account:
        """Whom the provider's reply vouches for, if it answers this browser's own attempt."""
        state, nonce, verifier = parts if len(parts := attempt.split(".")) == 3 else ("", "", "")
        if not (
            state
            and nonce
            and secrets.compare_digest(state.encode(), reply.get("state", "").encode())
        ):
            raise SignInFailed("the reply is not to this browser's attempt, or came too late")
        if "code" not in reply:
            raise SignInFailed(f"the provider said: {_line(reply.get('error', 'nothing'))}")
        with self._explained():
            token = await self._client.fetch_access_token(
                callback, code=reply["code"], code_verifier=verifier
            )
            if not (claims := await self._client.parse_id_token(token, nonce)):
                raise SignInFailed("the provider gave no ID token")
            has_more = "userinfo_endpoint" in self._client.server_metadata
            if self._groups_in(claims) is None and has_more:
                token["userinfo"] = claims  # against which Authlib checks whom the reply is about
                claims = {**await self._client.userinfo(token=token), **claims}
        return self._account_of(claims)

    async def sign_out_address(self, home: str) -> str | None:
        """Where the provider ends its own sign-in, if it says."""
        try:
            with self._explained():
                ending = await self._client.create_logout_url(
                    home, client_id=self.settings.client_id
                )
        except SignInFailed:
            return None
        return str(ending["url"])

    def _account_of(self, claims: Mapping[str, Any]) -> Account:
        name = _line(str(next(claims[claim] for claim in _NAME_CLAIMS if claims.get(claim))))
        if (groups := self._groups_in(claims)) is None:
            claim = self.settings.groups_claim
            log.warning("note: a sign-in had no claim %r, and so gives no groups", claim)
        groups = groups or frozenset()
        return Account(name, tuple(sorted(groups)), self.settings.admin_group in groups)

    def _groups_in(self, claims: Mapping[str, Any]) -> frozenset[str] | None:
        """The claim's name may be an address with dots, or a path such as realm_access.roles."""
        name = self.settings.groups_claim
        value: Any = claims
        for part in [name] if name in claims else name.split("."):
            value = value.get(part) if isinstance(value, Mapping) else None
        if not isinstance(value, str | list):
            return None
        return group_set(value if isinstance(value, str) else [g for g in value if type(g) is str])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (AuthlibBaseError, httpx2.HTTPError, ValueError, LookupError, RuntimeError) as error:
            cause = str(error) or type(error).__name__
            if secret := self.settings.client_secret:
                cause = cause.replace(secret, "***")
            raise SignInFailed(f"{host_of(self.settings.issuer)}: {_line(cause)}") from None


def _line(text: str) -> str:
    return shorten(one_line(nfc(text)), 200)
