"""The server's replies and refusals, worded for a program or for the web page."""

import errno
import json
from pathlib import PureWindowsPath
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse, Response

from rag import errors
from rag.messages import LANGUAGES, Language, Note, joined, verbatim
from rag.serve.operating.request_id import HEADER, current_request
from rag.serve.public_errors import RETRY_SECONDS, public_message
from rag.store.connections import ConnectionLimit
from rag.text.strings import escaped_json

# The server's own refusals, as a program is told them and as the page shows them.

# Each is worded by the entry refused_NAME of serve.toml.
_REFUSAL_STATUSES = {
    "host": 400,
    "token": 401,
    "other_site": 403,
    "editing": 403,
    "admin": 403,
    "metrics": 403,
    "not_an_upload": 400,
    "groups": 400,
    "no_doubt": 409,
    "no_user": 404,
    "dead_link": 404,
    "not_logged": 404,
    "exists": 412,
    "too_large": 413,
    "busy": 429,
    "cap": 429,
    "cap_on_text": 429,
    "stopping": 503,
    "build": 503,
}


class Refusal(HTTPException):
    """A request that the server turns down. With `seconds`, it may be tried again after them."""

    def __init__(self, name: str, **values: object) -> None:
        status, self.note = _REFUSAL_STATUSES[name], Note(f"serve.refused_{name}", **values)
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        if "seconds" in values:
            headers["Retry-After"] = str(values["seconds"])
        super().__init__(status, str(self.note), headers)


# Words notes and errors for someone at the web page.
#
# An entry's `text` is for an operator, and may name a path, a host or a command. So the page is
# shown only `page` wordings, at every depth of nesting, and a general sentence in place of anything
# else.

# What these areas say in an answer, a check or a comparison is written for whoever asked.
_FOR_THE_ASKER = ("answers.", "audit.", "diff.", "verify.")
# Values of these names are messages themselves. One that is a plain string, as in a notice that an
# earlier version stored, is not known to be ours.
_MESSAGES = ("cause", "notices", "parts", "what")
_BY_KIND = (
    (ClientDisconnect, "serve.connection_broke"),
    (errors.NotIndexed, "serve.not_there"),
    (errors.UsageError, "serve.bad_request"),
    (errors.ModelError, "serve.model_failed"),
    (errors.StoreError, "serve.store_failed"),
    (OSError, "serve.store_failed"),
)
_BY_STATUS = {
    401: "serve.sign_in_again",
    403: "serve.forbidden",
    404: "serve.not_there",
    405: "serve.wrong_method",
    413: "serve.too_large",
    429: "serve.busy",
}


def note_for_page(note: Note, language: Language) -> str:
    """A line or a warning of an answer or a comparison, a finding's reason, or an admin's doubt."""
    return _screened(note, Note("serve.ask_for_details"), _FOR_THE_ASKER).for_page(language)


def cause_for_page(cause: str, language: Language) -> str:
    """Why a document, or a part of it, was not read."""
    return _screened(verbatim(cause), Note("serve.unread")).for_page(language)


def error_for_page(error: Exception, language: Language) -> str:
    """The cause, and what to do about it at the page."""
    if isinstance(error, errors.DocumentError):
        cause = cause_for_page(error.note, language)
        if error.note.code != "common.about":
            return cause
        # Windows' paths take both separators, so no folder of either kind is left.
        return f"{PureWindowsPath(error.note.values['subject']).name}: {cause}"
    general = _general(error)
    # An outage is told by its kind, whichever statement met it.
    if isinstance(error, errors.RagError | Refusal) and not isinstance(
        error, errors.StoreUnavailable
    ):
        return _screened(error.note, general).for_page(language)
    return general.for_page(language)


def _screened(note: Note, general: Note, trusted: tuple[str, ...] = ()) -> Note:
    """The note, with `general` for each part that has no page wording and is not `trusted`."""

    def screened(value: Any, is_message: bool) -> Any:
        if isinstance(value, list):
            # Causes that differ only in what the page is not told are said once.
            items = [screened(item, is_message) for item in value]
            return list({i.for_page("en") if isinstance(i, Note) else i: i for i in items}.values())
        if is_message or isinstance(value, Note):
            return _screened(verbatim(value), general, trusted)
        return value

    values = {name: screened(value, name in _MESSAGES) for name, value in note.values.items()}
    if note.code == "common.about":  # its subject may be a path or a host
        return verbatim(values["what"])
    if note.code == "common.joined":
        return joined(values["parts"], " ")
    is_shown = note.has_page_wording or note.code.startswith(trusted)
    return Note(note.code, **values) if is_shown else general


def _general(error: Exception) -> Note:
    """What can be said of an error by its kind alone."""
    if isinstance(error, ConnectionLimit):
        return Note("serve.database_full")
    if isinstance(error, errors.StoreUnavailable):
        return Note("serve.database_down")
    if isinstance(error, RequestValidationError):
        return _invalid(error)
    if isinstance(error, HTTPException):
        otherwise = "serve.bad_request" if error.status_code < 500 else "serve.failed"
        return Note(_BY_STATUS.get(error.status_code, otherwise))
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Note("serve.disk_full")
    return Note(next((code for kind, code in _BY_KIND if isinstance(error, kind)), "serve.failed"))


def _invalid(error: RequestValidationError) -> Note:
    """Words the first fault. The field's name means nothing to someone at the page."""
    fault: dict[str, Any] = next(iter(error.errors()), {})
    kind, most = fault.get("type", ""), fault.get("ctx", {}).get("max_length")
    if kind.startswith("date"):
        return Note("serve.not_a_date")
    if most is not None:
        return Note("serve.too_long" if kind.startswith("string") else "serve.too_many", most=most)
    return Note("serve.empty_field" if kind.endswith("too_short") else "serve.bad_request")


# JSON replies, and a failure as one line in the words of whoever asked.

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
