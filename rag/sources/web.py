"""Web search through a SearXNG server, or the ddgs library. No result page is ever opened."""

import json
import re
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from rag.errors import RagError, UsageError, missing_extra
from rag.text import nfc, one_line, shorten

_RESULTS = 5
_SECONDS = 15
_LARGEST_REPLY = 2 << 20
_LONGEST_SNIPPET = 600
_ADDRESS = re.compile(r"https?://[^\s/?#]\S{0,2000}", re.IGNORECASE)


@dataclass(frozen=True)
class WebResult:
    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Web:
    searxng: str | None  # None: the ddgs library

    def __post_init__(self) -> None:
        if self.searxng is None and not find_spec("ddgs"):
            raise missing_extra("--web without an address", "web")
        if self.searxng is not None and not _ADDRESS.fullmatch(self.searxng):
            raise UsageError(f"--web takes a SearXNG address (http://…), not {self.searxng!r}")

    def search(self, terms: str) -> list[WebResult]:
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
    body = b""
    try:
        query = {"q": terms, "format": "json"}
        with httpx.stream("GET", url, params=query, timeout=_SECONDS) as reply:
            if reply.status_code != 200:
                cure = "; add json to search.formats in its settings" * (reply.status_code == 403)
                raise RagError(f"the SearXNG server answered {reply.status_code}{cure}")
            for chunk in reply.iter_bytes():
                if len(body := body + chunk) > _LARGEST_REPLY:
                    raise RagError("the SearXNG server's reply is too large")
        return list(json.loads(body)["results"])
    except (httpx.HTTPError, httpx.InvalidURL):
        raise RagError("cannot reach the SearXNG server; check --web") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise RagError("the reply is not SearXNG's JSON; check --web") from None


def _ask_ddgs(terms: str) -> list[Any]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        return list(DDGS(timeout=_SECONDS).text(terms, max_results=2 * _RESULTS))
    except DDGSException as error:
        if "No results" in str(error):
            return []
        raise RagError(f"the search failed: {shorten(one_line(str(error)), 160)}") from None
