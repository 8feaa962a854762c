"""Signing in through an organisation's OpenID Connect provider."""

import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth

from rag.errors import RagError
from rag.messages import Note, verbatim
from rag.network import client_options, host_of, proxy_for
from rag.serve.auth.admission import AUTH_METHODS, OidcSettings, account_of, as_line, needs_userinfo
from rag.store.service.accounts import Account

log = logging.getLogger(__name__)

_TIMEOUT = 15  # seconds
_LONGEST_HINT = 7000  # characters of an ID token in an address; servers commonly refuse 8 KB


class SignInFailed(RagError):
    """The provider could not be reached, or did not vouch for anyone."""


class IdentityProvider:
    """The authorisation code flow, with PKCE and a nonce. The server keeps nothing in between."""

    def __init__(self, settings: OidcSettings) -> None:
        self.settings = settings
        transport = client_options(settings.issuer, proxy_for(settings.issuer))
        # A provider's keys and tokens may be on other hosts of its own.
        del transport["event_hooks"]
        oauth: Any = OAuth()
        self._client = oauth.register(
            "provider",
            client_id=settings.client_id,
            client_secret=settings.client_secret,
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": settings.scopes,
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT,
                **transport,
            },
        )

    async def begin(self, callback: str) -> tuple[str, str]:
        """Where to send the browser, and the secrets that it must bring back in a cookie."""
        # Else Google picks the same account again, after it was refused here or signed out.
        options = {"prompt": "select_account"} if self.settings.is_google else {}
        with self._explained():
            begun = await self._client.create_authorization_url(callback, **options)
        return begun["url"], ".".join(begun[part] for part in ("state", "nonce", "code_verifier"))

    async def finish(
        self, callback: str, reply: Mapping[str, str], attempt: str
    ) -> tuple[Account, str]:
        """Whom the reply vouches for, and their ID token, if it is to this browser's attempt."""
        state, nonce, verifier = parts if len(parts := attempt.split(".")) == 3 else ("", "", "")
        if not (
            state
            and nonce
            and secrets.compare_digest(state.encode(), reply.get("state", "").encode())
        ):
            raise SignInFailed(Note("serve.other_attempt"))
        if "code" not in reply:
            words = as_line(reply.get("error", "nothing"))
            raise SignInFailed(Note("serve.provider_said", words=words))
        with self._explained():
            metadata = await self._client.load_server_metadata()
            self._client.client_kwargs["token_endpoint_auth_method"] = self._auth_method(metadata)
            token = await self._client.fetch_access_token(
                callback, code=reply["code"], code_verifier=verifier
            )
            issuer = metadata["issuer"]
            # Google's tokens may name it without the scheme.
            spellings = [issuer, host_of(issuer)] if self.settings.is_google else [issuer]
            claims = await self._client.parse_id_token(token, nonce, {"iss": {"values": spellings}})
        if not claims:
            raise SignInFailed(Note("serve.no_id_token"))
        userinfo: Mapping[str, Any] | None = {}
        if "userinfo_endpoint" in metadata and needs_userinfo(self.settings, claims):
            userinfo = await self._userinfo(token, claims)
        return account_of(self.settings, issuer, claims, userinfo), token["id_token"]

    async def sign_out_address(self, home: str, id_token: str | None) -> str | None:
        """Where the provider ends its own sign-in, if it says. Okta insists on the ID token."""
        hint = id_token if id_token and len(id_token) <= _LONGEST_HINT else None
        try:
            with self._explained():
                ending = await self._client.create_logout_url(
                    home, hint, client_id=self.settings.client_id
                )
        except SignInFailed:
            return None
        return str(ending["url"])

    def _auth_method(self, metadata: Mapping[str, Any]) -> str:
        """Basic is the standard's default, so the form is used only where that alone is offered."""
        if not self.settings.client_secret:
            return "none"
        offered = metadata.get("token_endpoint_auth_methods_supported") or []
        usable = (method for method in AUTH_METHODS if method in offered)
        return self.settings.auth_method or next(usable, AUTH_METHODS[0])

    async def _userinfo(
        self, token: dict[str, Any], claims: Mapping[str, Any]
    ) -> Mapping[str, Any] | None:
        """None if it fails. The ID token has already said who this is."""
        token["userinfo"] = claims  # against which Authlib checks whom the reply is about
        try:
            with self._explained():
                return dict(await self._client.userinfo(token=token))
        except SignInFailed as error:
            log.error(Note("serve.userinfo_failed", cause=error))
            return None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (AuthlibBaseError, httpx2.HTTPError, ValueError, LookupError, RuntimeError) as error:
            cause = str(error) or type(error).__name__
            if secret := self.settings.client_secret:
                cause = cause.replace(secret, "***")
            host, what = host_of(self.settings.issuer), verbatim(as_line(cause))
            raise SignInFailed(Note("common.about", subject=host, what=what)) from None
