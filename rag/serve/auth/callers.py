"""Recognises who sent a request, by the server's tokens, an account's token or a sign-in cookie."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass, field
from typing import Annotated, Literal

import anyio
from fastapi import Depends
from starlette.requests import HTTPConnection
from starlette.responses import Response

from rag.access.viewer import Viewer
from rag.errors import UsageError
from rag.messages import Language, Note
from rag.serve.operating.health import StoreProbe, silence
from rag.serve.replies import Refusal, page_language
from rag.store.service.accounts import Account, Accounts

# The ways into a server: the hosts that it answers as, and its tokens.

_SHORTEST_TOKEN = 16


@dataclass(frozen=True, kw_only=True)
class Access:
    """Which hosts the server answers as, and the tokens that it asks for."""

    host: str = "127.0.0.1"
    allowed_hosts: tuple[str, ...] = ()
    token: str | None = field(default=None, repr=False)
    admin_token: str | None = field(default=None, repr=False)
    metrics_token: str | None = field(default=None, repr=False)  # opens /metrics and nothing else
    has_accounts: bool = False  # or a provider to sign in with, so that it needs no shared token

    def __post_init__(self) -> None:
        if self.is_shared and not (self.token or self.has_accounts):
            raise UsageError(Note("serve.needs_token"))
        for token in filter(None, (self.token, self.admin_token, self.metrics_token)):
            if len(token) < _SHORTEST_TOKEN or not token.isascii():
                raise UsageError(Note("serve.short_token", least=_SHORTEST_TOKEN))
        if self.token and self.token == self.admin_token:
            raise UsageError(Note("serve.same_admin_token"))
        if self.metrics_token and self.metrics_token in (self.token, self.admin_token):
            raise UsageError(Note("serve.same_metrics_token"))

    @property
    def is_shared(self) -> bool:
        """Another host name on loopback means a proxy in front, and so other people behind it."""
        return bool(self.allowed_hosts) or not _is_loopback(self.host)

    def knows_host(self, name: str) -> bool:
        """A name that an outsider controls could be pointed at this machine; an address cannot."""
        if _is_loopback(name) or name in map(str.lower, (self.host, *self.allowed_hosts)):
            return True
        is_exposed = not _is_loopback(self.host)
        return is_exposed and (_address(name) is not None or name == socket.gethostname().lower())


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return name == "localhost" or (address is not None and address.is_loopback)


# The two cookies of signing in. No script can read them, and no other site's request has them.

SIGN_IN, ATTEMPT = "rag-sign-in", "rag-sign-in-attempt"

_THIS_HOST = "__Host-"  # a browser takes such a cookie only over TLS, and not from a sibling domain


def cookie_of(request: HTTPConnection, name: str) -> str:
    """Empty if there is none."""
    return request.cookies.get(_spelled(request, name), "")


def set_cookie(
    request: HTTPConnection, response: Response, name: str, value: str, seconds: int
) -> None:
    """With 0 seconds, it deletes the cookie."""
    spelled = _spelled(request, name)
    # "strict" would keep it from the provider's redirect back.
    response.set_cookie(
        spelled, value, seconds, secure=spelled != name, httponly=True, samesite="lax"
    )


def _spelled(request: HTTPConnection, name: str) -> str:
    return _THIS_HOST + name if request.app.state.has_tls else name


# Who is asking: the holder of a token, someone signed in, or nobody in particular.

Editing = Literal["open", "token", "off"]

_LOOKUPS = 4  # at once, on threads that no question can take


@dataclass(frozen=True, kw_only=True)
class Caller:
    """Whoever sent one request."""

    account: Account | None = None
    is_admin: bool = False
    signed_in_by: Literal["oidc", "token"] | None = None
    is_admitted: bool  # they showed what the server asks for, or it asks for nothing
    has_accounts: bool  # the server has, or has had
    editing: Editing  # who may change documents on this server
    language: Language | None  # the page's; None for a program
    address: str

    @property
    def viewer(self) -> Viewer | None:
        """None for an admin, who sees everything."""
        if self.is_admin:
            return None
        return Viewer(self.account.groups if self.account else ())

    @property
    def may_edit(self) -> bool:
        return self.is_admin or self.editing == "open"

    def must_be_admin(self) -> None:
        if not self.is_admin:
            raise Refusal("admin")


class Callers:
    """Recognises callers. Accounts are read at each request, so a removal holds at once."""

    def __init__(
        self,
        accounts: Accounts,
        access: Access,
        *,
        has_provider: bool,
        probe: StoreProbe,
    ) -> None:
        self._probe, self._metrics_token = probe, access.metrics_token
        self._accounts, self._token, self._admin_token = accounts, access.token, access.admin_token
        self._has_provider = has_provider
        # Never reset, so that losing their file does not open a running server.
        self._has_had_accounts = has_provider or access.has_accounts
        self._lookups = anyio.CapacityLimiter(_LOOKUPS)

    async def of(self, request: HTTPConnection) -> Caller:
        """StoreUnavailable while the accounts cannot be read: nobody is taken for a stranger."""
        await self._probe.admit()
        with anyio.move_on_after(self._probe.outage_seconds):
            return await anyio.to_thread.run_sync(
                self._recognised, request, limiter=self._lookups, abandon_on_cancel=True
            )
        self._probe.look_again(after_silence=True)
        raise silence()

    def is_scraper(self, request: HTTPConnection) -> bool:
        """By a token that needs no database, so that an outage can be watched."""
        return any(_is(_bearer(request), own) for own in (self._metrics_token, self._admin_token))

    def _recognised(self, request: HTTPConnection) -> Caller:
        self._has_had_accounts = self._has_had_accounts or self._accounts.have_existed()
        has_accounts = self._has_had_accounts
        bearer = _bearer(request)
        cookie = cookie_of(request, SIGN_IN) if self._has_provider and not bearer else ""
        is_admin, is_shared = _is(bearer, self._admin_token), _is(bearer, self._token)
        account = None
        if has_accounts and (bearer or cookie) and not (is_admin or is_shared):
            account = self._accounts.holder_of(bearer or cookie)
        if account and account.issuer and not self._has_provider:
            account = None  # turning the provider off ends what it vouched for
        is_known = is_admin or is_shared or account is not None
        return Caller(
            account=account,
            is_admin=is_admin or (account is not None and account.is_admin),
            signed_in_by=("oidc" if cookie else "token") if is_known else None,
            is_admitted=is_known or not (self._token or has_accounts),
            has_accounts=has_accounts,
            editing=self._editing(),
            language=page_language(request),
            address=request.client.host if request.client else "",
        )

    def _editing(self) -> Editing:
        if self._admin_token or self._has_had_accounts:
            return "token"
        return "off" if self._token else "open"


def _bearer(request: HTTPConnection) -> str:
    return request.headers.get("authorization", "").partition(" ")[2]


def _is(given: str, token: str | None) -> bool:
    return bool(token and secrets.compare_digest(given.encode("latin-1"), token.encode()))


async def _caller_of(request: HTTPConnection) -> Caller:
    caller: Caller = request.state.caller  # the guard has put it there
    return caller


Asker = Annotated[Caller, Depends(_caller_of)]
