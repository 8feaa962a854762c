"""Who the caller is and who else there is; signing in through a provider, and signing out."""

import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import anyio
from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

from rag.access.viewer import groups_in
from rag.errors import NoIndex, RagError, StoreError, StoreUnavailable
from rag.messages import LANGUAGES, Note
from rag.serve import schemas
from rag.serve.auth.admission import NotAdmitted
from rag.serve.auth.callers import ATTEMPT, SIGN_IN, Asker, cookie_of, set_cookie
from rag.serve.public_errors import RETRY_SECONDS
from rag.serve.replies import error_for_page
from rag.serve.service import Service, api_router

# Who the caller is, and for an admin, who else there is.


def router_of(service: Service) -> APIRouter:
    router, logging = api_router(), service.logging

    @router.get("/me")
    def me(caller: Asker) -> schemas.Me:
        """Needs no token: it says whether one is needed."""
        account, may_see_insights = caller.account, False
        try:
            may_see_insights = service.shows_insights_to(caller)
        except StoreError as error:  # a damaged index must not keep people from signing in
            if isinstance(error, StoreUnavailable):
                raise
        return schemas.Me(
            needs_sign_in=not caller.is_admitted,
            oidc=service.provider is not None,
            id=account.id if account else None,
            name=account.name if account else None,
            groups=list(account.groups) if account else [],
            groups_unknown=account.groups_unknown if account else None,
            is_admin=caller.is_admin,
            signed_in_by=caller.signed_in_by,
            editing=caller.editing,
            has_accounts=caller.has_accounts,
            may_see_insights=may_see_insights,
            log=schemas.LogNotice(days=logging.days, names=logging.names) if logging.days else None,
        )

    @router.get("/users")
    def users(caller: Asker) -> schemas.Users:
        """For an admin: the accounts, those signed in now, and every group that is named."""
        caller.must_be_admin()
        accounts = service.accounts.listed()
        groups = {group for account in accounts for group in account.groups}
        with suppress(NoIndex):
            groups |= groups_in(service.engine.access().needs.values())
        listed = [schemas.User.model_validate(account) for account in accounts]
        return schemas.Users(users=listed, groups=sorted(groups))

    return router


# The way to the provider and back, and signing out.

log = logging.getLogger(__name__)

_ATTEMPT_SECONDS = 600


def routers_of(service: Service) -> list[APIRouter]:
    router, api = APIRouter(), api_router()
    provider, accounts = service.provider, service.accounts

    def home(request: Request) -> str:
        """The guard has checked the Host."""
        stated = provider.settings.public_url if provider else None
        return f"{(stated or str(request.base_url)).rstrip('/')}/"

    def failed(request: Request, error: RagError) -> Response:
        if isinstance(error, StoreUnavailable):
            return _come_back_later(error)
        log.error(Note("serve.sign_in_failed", cause=error))
        outcome = f"refused?why={error.why}" if isinstance(error, NotAdmitted) else "failed"
        return RedirectResponse(f"{home(request)}#sign-in-{outcome}", 303)

    @api.post("/sign-out")
    async def sign_out(request: Request, response: Response) -> schemas.SignedOut:
        """Ends a provider's sign-in here. `next` is where the provider ends its own."""
        if not (provider and (token := cookie_of(request, SIGN_IN))):
            return schemas.SignedOut(next=None)
        id_token = await anyio.to_thread.run_sync(accounts.sign_out, token)
        set_cookie(request, response, SIGN_IN, "", 0)
        return schemas.SignedOut(next=await provider.sign_out_address(home(request), id_token))

    if provider is None:
        return [api]

    @router.get("/auth/login", include_in_schema=False)
    async def login(request: Request) -> Response:
        try:
            address, attempt = await provider.begin(f"{home(request)}auth/callback")
        except RagError as error:
            return failed(request, error)
        response = RedirectResponse(address, 303)
        set_cookie(request, response, ATTEMPT, attempt, _ATTEMPT_SECONDS)
        return response

    @router.get("/auth/callback", include_in_schema=False)
    async def callback(request: Request) -> Response:
        lasting = timedelta(hours=provider.settings.hours)
        try:
            await service.probe.confirm()  # before the provider's code, which works once, is spent
            account, id_token = await provider.finish(
                f"{home(request)}auth/callback", request.query_params, cookie_of(request, ATTEMPT)
            )
            until = datetime.now(UTC) + lasting
            token = await anyio.to_thread.run_sync(accounts.sign_in, account, until, id_token)
        except RagError as error:
            return failed(request, error)
        response = RedirectResponse(home(request), 303)
        set_cookie(request, response, SIGN_IN, token, round(lasting.total_seconds()))
        set_cookie(request, response, ATTEMPT, "", 0)
        return response

    return [api, router]


def _come_back_later(error: StoreUnavailable) -> Response:
    """The browser is between pages, so it is told in both languages, and tries again by itself."""
    text = "\n".join(error_for_page(error, language) for language in reversed(LANGUAGES))
    return PlainTextResponse(
        text, 503, dict.fromkeys(["Retry-After", "Refresh"], str(RETRY_SECONDS))
    )
