"""JSON replies, and a failure as one line in the words of whoever asked."""

import json
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse, Response

from rag import errors
from rag.messages import LANGUAGES, Language, Note
from rag.serve.page_notes import error_for_page
from rag.serve.public_errors import RETRY_SECONDS, public_message
from rag.serve.request_id import HEADER, current_request
from rag.text.strings import escaped_json

EXPECTED = (errors.RagError, HTTPException, RequestValidationError, OSError, ClientDisconnect)

_STATUSES = (
    (RequestValidationError, 422),
    (errors.NotIndexed, 404),
    (errors.UsageError, 400),
    (errors.DocumentError, 422),
    (errors.IndexBusy, 409),
    (errors.ModelError, 502),
    (errors.RagError, 503),
    (OSError, 507),
    (ClientDisconnect, 400),
)


class JsonReply(JSONResponse):
    """JSON that is safe to print: a character that reverses or moves text is escaped."""

    def render(self, content: Any) -> bytes:
        return escaped_json(json.dumps(content, ensure_ascii=False, separators=(",", ":"))).encode()


def page_language(request: HTTPConnection) -> Language | None:
    """None unless the request comes from the web page."""
    named = request.headers.get("x-page-language")
    return next((language for language in LANGUAGES if language == named), None)


def problem(request: HTTPConnection, error: Exception) -> Response:
    """The reply to a request that failed."""
    body = {"error": message_of(error, page_language(request))}
    if isinstance(error, HTTPException):
        return JsonReply(body, error.status_code, error.headers)
    status = next((code for kind, code in _STATUSES if isinstance(error, kind)), 500)
    headers = {HEADER: current_request.get() or ""}  # a 500 is sent from outside every middleware
    if isinstance(error, errors.StoreUnavailable):
        headers["Retry-After"] = str(RETRY_SECONDS)
    return JsonReply(body, status, headers)


def message_of(error: Exception, language: Language | None) -> str:
    """For the page in its language, or with None, for a program."""
    if language:
        return error_for_page(error, language)
    if isinstance(error, HTTPException):
        return error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return f"{first['loc'][-1]!s}: {first['msg']}"
    if isinstance(error, OSError):
        return Note("serve.disk_failed", cause=errors.system_cause(error))
    if isinstance(error, errors.RagError):
        return public_message(error)
    return str(error) if isinstance(error, EXPECTED) else Note("serve.failed")


def download(data: bytes, name: str) -> Response:
    """A file that the browser saves, and never shows."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(data, media_type="application/octet-stream", headers=headers)
