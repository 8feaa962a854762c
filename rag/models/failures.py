"""Reads what any provider's client raised into one shape."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from rag.network import Redirected
from rag.text.strings import one_line, shorten

_LONGEST_REPLY = 8000  # characters of an error that are read
_RETRY_DELAY = re.compile(r"retryDelay['\"]?: ['\"]?(\d{1,9}(?:\.\d{1,9})?)s")
_QUOTA = re.compile(r"Quota exceeded for metric: [^\n]{1,300}")
_SECONDS = re.compile(r"\d{1,9}(?:\.\d{1,9})?")
_TITLE = re.compile(r"<(?:title|h1)>([^<]{1,200})<", re.IGNORECASE)


class UnusableReply(Exception):
    """The server answered, but with nothing usable, as its note says. Asking again may help."""


@dataclass(frozen=True)
class Failure:
    """What a client's exception says, in one shape for every provider."""

    status: int | None
    kinds: str  # the names of the exception and its causes
    reason: str  # the server's own words, fit to print
    whole: str  # all that was said, in lower case; never printed
    page: str | None  # the title, perhaps empty, of a web page that came in place of JSON
    wait: float | None  # seconds that the server asks for

    def mentions(self, *words: str) -> bool:
        return any(word in self.whole for word in words)


def failure_of(error: Exception, secrets: Sequence[str]) -> Failure:
    links = list(_chain(error))
    reason = next(filter(None, map(_servers_words, reversed(links))), str(error))
    if quota := _QUOTA.search(reason[:_LONGEST_REPLY]):  # Google says it after a long preamble
        reason = quota[0]
    reason = _printable(reason, secrets)
    if isinstance(error, UnusableReply) and reason == error.args[0]:
        reason = error.args[0]  # our own note, which can be put into any language
    codes = (getattr(link, name, None) for link in links for name in ("status_code", "code"))
    said = (f"{getattr(link, 'body', '')} {link}" for link in links)
    return Failure(
        status=next((code for code in codes if isinstance(code, int) and 400 <= code < 600), None),
        kinds=" ".join(type(link).__name__ for link in links),
        reason="" if reason.startswith("<") else reason,  # a web page is not quoted
        whole=" ".join(text[:_LONGEST_REPLY] for text in said).lower(),
        page=_page_title(links, secrets),
        wait=next((wait for wait in map(_requested_wait, links) if wait is not None), None),
    )


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(8):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _printable(words: str, secrets: Sequence[str]) -> str:
    for secret in secrets:
        if len(secret) > 3:  # a local server's "x" is no secret, and is in many words
            words = words.replace(secret, "***")
    return shorten(one_line(words[:_LONGEST_REPLY]), 200).rstrip(".")


def _page_title(links: list[BaseException], secrets: Sequence[str]) -> str | None:
    text = " ".join(f"{_body_of(link)} {link}"[:_LONGEST_REPLY] for link in links)
    if "<html" not in text.lower() and "<!doctype" not in text.lower():
        return None
    title = _TITLE.search(text)
    return _printable(title[1], secrets) if title else ""


def _body_of(error: BaseException) -> str:
    """What the server sent, if the error kept it."""
    with suppress(RuntimeError):  # a stream that was never read
        return str(getattr(getattr(error, "response", None), "text", getattr(error, "doc", "")))
    return ""


def _servers_words(error: BaseException) -> str | None:
    """OpenAI's client keeps them in `body`, Ollama's in `error`, and Google's in `message`."""
    if isinstance(error, Redirected) or type(error).__name__ == "RefreshError":
        return str(error.args[0])
    found = (getattr(error, name, None) for name in ("body", "error", "message"))
    words = next(filter(None, found), None)
    if isinstance(words, dict):
        words = words.get("message") or words.get("detail") or words.get("error")
    return words if isinstance(words, str) else None


def _requested_wait(error: BaseException) -> float | None:
    if found := _RETRY_DELAY.search(str(error)[:_LONGEST_REPLY]):
        return float(found.group(1))
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    if _SECONDS.fullmatch(str(headers.get("retry-after"))):
        return float(headers["retry-after"])
    return None
