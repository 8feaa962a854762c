"""What every request must pass before any work is done for it."""

import asyncio
from urllib.parse import parse_qsl, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rag.errors import RagError, StoreUnavailable
from rag.serve.auth.callers import Access, Caller, Callers
from rag.serve.operating.health import Lifecycle, StoreProbe
from rag.serve.public_errors import RETRY_SECONDS
from rag.serve.replies import Refusal, problem

MAX_REQUEST_BYTES = 64 * 1024
MAX_UPLOAD_BYTES = 100 * 2**20
MAX_IN_FLIGHT = 64  # of each kind of request, so that hung questions keep no page out
_SAFETY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_PARAMETERS = "x-parameters"
_UNNAMED_DOCUMENT = "/api/documents/"
_FOR_ANYONE = ("/api/me", "/api/sign-out")
_PROBES = ("/api/live", "/api/ready")


class Guard:
    """The middleware that refuses a request by its host, token or size, or the server's state."""

    def __init__(
        self,
        app: ASGIApp,
        access: Access,
        callers: Callers,
        lifecycle: Lifecycle,
        probe: StoreProbe,
    ) -> None:
        self._app, self._access, self._callers = app, access, callers
        self._lifecycle, self._in_flight, self._probe = lifecycle, lifecycle.in_flight, probe

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        scope = _with_parameters(scope)
        limit, received = MAX_UPLOAD_BYTES if scope["method"] == "PUT" else MAX_REQUEST_BYTES, 0
        has_replied = False

        async def send_safely(message: Message) -> None:
            nonlocal has_replied
            if message["type"] == "http.response.start":
                has_replied = True
                if self._lifecycle.is_stopping:
                    MutableHeaders(scope=message)["Connection"] = "close"
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:  # a chunked body declares no length
                raise _too_large(limit)
            return message

        request = HTTPConnection(scope)
        try:
            kind = await self._admitted(request, limit)
        except (Refusal, RagError) as refusal:
            if isinstance(refusal, StoreUnavailable):
                self._probe.look_again()
            await problem(request, refusal)(scope, receive, send_safely)
            return
        self._in_flight[kind] += 1
        try:
            await self._app(scope, receive_within_limit, send_safely)
        except asyncio.CancelledError:
            if not self._lifecycle.is_stopping:
                raise
            self._lifecycle.has_cut_off = True
            if not has_replied:
                await problem(request, _stopping())(scope, receive, send_safely)
        finally:
            self._in_flight[kind] -= 1

    async def _admitted(self, request: HTTPConnection, limit: int) -> str:
        """The kind of work that it counts as."""
        path, kind = request.scope["path"], _kind_of(request.scope)
        # They come by any address or name. A probe learns nothing, and no other site has the token.
        if path in _PROBES or (path == "/metrics" and self._callers.is_scraper(request)):
            return "free"
        self._check_origin(request, is_work=kind is not None)
        if self._lifecycle.is_stopping:
            raise _stopping()
        if kind is None:
            return "free"
        request.state.caller = caller = await self._callers.of(request)
        _check_caller(caller, request)
        if int(request.headers.get("content-length", 0)) > limit:
            raise _too_large(limit)
        if self._lifecycle.is_stopping:  # since the lookup began, and nobody waits for this yet
            raise _stopping()
        if self._in_flight[kind] >= MAX_IN_FLIGHT:
            raise Refusal("busy", seconds=2)
        return kind

    def _check_origin(self, request: HTTPConnection, *, is_work: bool) -> None:
        headers = request.headers
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        try:
            name, origin_host = urlsplit(f"//{host}").hostname, urlsplit(origin or "").netloc
        except ValueError:
            name, origin_host = None, ""
        if not name or not self._access.knows_host(name):
            raise Refusal("host")
        from_elsewhere = is_work and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if from_elsewhere or (origin is not None and origin_host.lower() != host):
            raise Refusal("other_site")


def _with_parameters(scope: Scope) -> Scope:
    """Moves a query that came in a header to its usual place. A proxy logs addresses, not headers.

    A document's name comes in the same header as its groups, so neither arrives without the other.
    """
    if not (given := Headers(scope=scope).get(_PARAMETERS)):
        return scope
    path, query = scope["path"], [scope["query_string"], given.encode("latin-1")]
    if path == _UNNAMED_DOCUMENT:
        path += dict(parse_qsl(given)).get("name", "")
    return {**scope, "path": path, "query_string": b"&".join(filter(None, query))}


def _kind_of(scope: Scope) -> str | None:
    """None for what the guard asks no token of: the page, signing in, health and metrics."""
    path = scope["path"]
    if not path.startswith("/api/") or path == "/api/health":
        return None
    if scope["method"] in ("PUT", "DELETE"):
        return "change"
    return "question" if path.startswith(("/api/ask", "/api/check")) else "reading"


def _check_caller(caller: Caller, request: HTTPConnection) -> None:
    method = request.scope["method"]
    if not caller.is_admitted and request.scope["path"] not in _FOR_ANYONE:
        raise Refusal("token")
    # A browser adds the cookie by itself, but lets only our own page add a header.
    is_unmarked = method != "GET" and "x-requested-with" not in request.headers
    if caller.signed_in_by == "oidc" and is_unmarked:
        raise Refusal("other_site")
    if method in ("PUT", "DELETE") and not caller.may_edit:
        raise Refusal("editing")


def _too_large(limit: int) -> Refusal:
    return Refusal("too_large", size=f"{limit >> 20} MB" if limit >> 20 else f"{limit >> 10} KB")


def _stopping() -> Refusal:
    return Refusal("stopping", seconds=RETRY_SECONDS)
