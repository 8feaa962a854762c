"""Gives each request an id, counts it and logs it. Its address is never kept: only its route."""

import logging
import re
import secrets
import time
from collections.abc import Sequence

from fastapi.routing import APIRoute
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rag.serve.metrics import Metrics
from rag.serve.request_id import HEADER, REQUEST_LOG, current_request

log = logging.getLogger(REQUEST_LOG)

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE")
_PROXYS_ID = re.compile(r"[0-9a-fA-F-]{16,36}")  # as nginx and Envoy make them, and no free text


class Observer:
    """The middleware around the guard, so that it sees refusals too."""

    def __init__(self, app: ASGIApp, metrics: Metrics, routes: Sequence[APIRoute]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = Headers(scope=scope).get(HEADER, "")
        id = given if _PROXYS_ID.fullmatch(given) else secrets.token_hex(8)
        current_request.set(id)  # never reset: uvicorn logs a failure after this has returned
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route, status, began = self._route_of(scope["path"]), 500, time.perf_counter()

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, MutableHeaders(scope=message)[HEADER] = message["status"], id
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            seconds = time.perf_counter() - began
            self._metrics.count_request(method, route, status, seconds)
            fields = {"method": method, "route": route, "status": status}
            log.debug("request", extra={"fields": fields | {"ms": round(1000 * seconds, 1)}})

    def _route_of(self, path: str) -> str:
        """The page's own files are "other", like any path that does not exist."""
        return next((r.path_format for r in self._routes if r.path_regex.match(path)), "other")
