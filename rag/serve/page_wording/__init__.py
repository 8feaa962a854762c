"""Errors, notes and reasons for someone at the web page, in the page's language."""


def error_for_page(error: Exception, korean: bool) -> str:
    """The cause, and what to do about it at the page."""
    if korean:
        return "요청을 처리하지 못했습니다. 다시 시도하고, 계속되면 관리자에게 알려 주세요."
    return "That did not work. Try again, and tell the administrator if it keeps happening."


def note_for_page(note: str, korean: bool) -> str:
    """Why a document, or a part of it, was not read."""
    return note


def reason_for_page(reason: str, korean: bool) -> str:
    """Why a checked sentence was not confirmed."""
    return reason
