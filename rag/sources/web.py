"""Web search through a SearXNG server, or the ddgs library. No result page is ever opened."""

import json
import re
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from rag.errors import RagError, UsageError, missing_extra
from rag.messages import Note
from rag.network import client_options, is_address, proxy_for, route_to
from rag.text.language import is_korean
from rag.text.strings import nfc, one_line, shorten

_RESULTS = 5
_SECONDS = 15
_LARGEST_REPLY = 2 << 20
_LONGEST_SNIPPET = 600
_ADDRESS = re.compile(r"https?://[^\s/?#]\S{0,2000}", re.IGNORECASE)
_REFUSALS = {403: "sources.searxng_forbids_json", 429: "sources.searxng_limits"}


@dataclass(frozen=True)
class WebResult:
    """One result of a web search: its snippet, not its page."""

    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Web:
    """A web search, through SearXNG or the search library."""

    searxng: str | None  # None: the ddgs library

    def __post_init__(self) -> None:
        if self.searxng is None and not find_spec("ddgs"):
            raise missing_extra(Note("sources.web_without_address"), "web")
        if self.searxng is not None and not is_address(self.searxng):
            raise UsageError(Note("sources.not_a_searxng_address", given=self.searxng))

    @property
    def route(self) -> Note:
        """Who gets the search terms."""
        if self.searxng is None:
            return Note("sources.public_engines")
        return Note(
            "sources.through_searxng", route=route_to(self.searxng, proxy_for(self.searxng))
        )

    def search(self, terms: str) -> list[WebResult]:
        """The first few results. RagError if the search could not be made."""
        found = _ask_searxng(self.searxng, terms) if self.searxng else _ask_ddgs(terms)
        results = []
        for item in (item for item in found if isinstance(item, dict)):
            url = _text(item.get("url") or item.get("href"))
            text = shorten(_text(item.get("content") or item.get("body")), _LONGEST_SNIPPET)
            if text and _ADDRESS.fullmatch(url):
                results.append(WebResult(url, shorten(_text(item.get("title")), 120), text))
        return results[:_RESULTS]


def _text(value: object) -> str:
    return one_line(nfc(value)) if isinstance(value, str) else ""


def _ask_searxng(address: str, terms: str) -> list[Any]:
    import httpx

    url = address.rstrip("/").removesuffix("/search") + "/search"
    headers = {
        # Its limiter refuses a request that lacks any of these, or names a known HTTP library.
        "Accept": "application/json, text/html;q=0.1",
        "Accept-Language": "ko-KR, ko;q=0.9" if is_korean(terms) else "en-US, en;q=0.9",
        "User-Agent": "policy-rag",
    }
    body = bytearray()
    try:
        options = client_options(url, proxy_for(url))
        with (
            httpx.Client(headers=headers, timeout=_SECONDS, **options) as client,
            client.stream("GET", url, params={"q": terms, "format": "json"}) as reply,
        ):
            if (status := reply.status_code) != 200:
                raise RagError(Note(_REFUSALS.get(status, "sources.searxng_status"), status=status))
            for chunk in reply.iter_bytes():
                body += chunk
                if len(body) > _LARGEST_REPLY:
                    raise RagError(Note("sources.searxng_reply_too_large"))
        found = json.loads(body)
        results = list(found["results"])
        failed = [f"{name}: {why}" for name, why, *_ in found.get("unresponsive_engines") or []]
    except (httpx.HTTPError, httpx.InvalidURL, ImportError):  # the last, for a SOCKS proxy
        raise RagError(Note("sources.searxng_unreachable")) from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise RagError(Note("sources.not_searxng")) from None
    if failed and not results:
        causes = shorten(one_line(", ".join(failed)), 160)
        raise RagError(Note("sources.searxng_engines_failed", causes=causes))
    return results


def _ask_ddgs(terms: str) -> list[Any]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    region = "kr-ko" if is_korean(terms) else "us-en"
    try:
        return list(DDGS(timeout=_SECONDS).text(terms, region=region, max_results=2 * _RESULTS))
    except DDGSException as error:
        # It says "No results" also when every engine has refused, which is the likelier cause.
        if "No results" in str(error):
            raise RagError(Note("sources.no_web_results")) from None
        cause = shorten(one_line(str(error)), 160)
        raise RagError(Note("sources.search_failed", cause=cause)) from None
