"""Who is asking: the holder of a token, someone signed in, or nobody in particular."""

import secrets
from dataclasses import dataclass
from typing import Annotated, Literal

import anyio
from fastapi import Depends
from starlette.requests import HTTPConnection

from rag.access.viewer import Viewer
from rag.messages import Language
from rag.serve.cookies import SIGN_IN, cookie_of
from rag.serve.entry import Access
from rag.serve.refusals import Refusal
from rag.serve.replies import page_language
from rag.serve.store_probe import StoreProbe, silence
from rag.store.accounts import Account, Accounts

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
