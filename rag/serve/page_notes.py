"""Words notes and errors for someone at the web page.

An entry's `text` is for an operator, and may name a path, a host or a command. So the page is shown
only `page` wordings, at every depth of nesting, and a general sentence in place of anything else.
"""

import errno
from pathlib import PureWindowsPath
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from rag import errors
from rag.messages import Language, Note, joined, verbatim
from rag.serve.refusals import Refusal
from rag.store.connections import ConnectionLimit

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
