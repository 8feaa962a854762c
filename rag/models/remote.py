"""What every remote model shares: a bounded retry, then one clear line."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from rag.errors import ModelError, RagError
from rag.settings import Settings
from rag.text import one_line, shorten

log = logging.getLogger(__name__)

T = TypeVar("T")

ATTEMPTS = 3
_LONGEST_WAIT = 60  # seconds; a server that asks for more has run out of quota for the day
_RETRY_DELAY = re.compile(r"retryDelay['\"]?: ['\"]?(\d+(?:\.\d+)?)s")
_KEY_VARIABLES = {"google_genai": "GOOGLE_API_KEY", "openai": "OPENAI_API_KEY"}


class UnusableReply(Exception):
    """The server answered, but with nothing usable. Asking again may help."""


@dataclass(frozen=True)
class Service:
    name: str  # provider:model
    setting: str  # how the user chooses another
    secrets: tuple[str | None, ...] = field(default=(), repr=False)

    def call(self, request: Callable[[], T]) -> T:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return request()
            except RagError:
                raise
            except Exception as error:  # each provider's client has its own exception classes
                cause, worth_retrying = self._explain(error)
                wait = _requested_wait(error)
                wait = 2.0 ** (attempt - 1) if wait is None else wait
                if not worth_retrying or attempt == ATTEMPTS or wait > _LONGEST_WAIT:
                    # "from None": a client's own message may repeat the key.
                    raise ModelError(f"{self.name}: {cause}") from None
                if wait > 5:
                    log.info("%s asks for a pause; trying again in %.0f s", self.name, wait)
                time.sleep(wait)
        raise AssertionError("unreachable")

    def _explain(self, error: Exception) -> tuple[str, bool]:
        status = _status(error)
        kinds = " ".join(type(link).__name__ for link in _chain(error))
        messages = (getattr(link, "message", None) for link in _chain(error))
        detail = one_line(str(next(filter(None, messages), error)))
        for secret in filter(None, self.secrets):
            detail = detail.replace(secret, "***")
        detail = shorten(detail, 160)
        if isinstance(error, UnusableReply):
            return f"{detail}; try again, or choose another model with {self.setting}", True
        if status in (401, 403) or (status == 400 and re.search(r"API.?key", detail, re.I)):
            variable = _KEY_VARIABLES.get(self.name.partition(":")[0], "the server's key")
            return f"the API key was refused ({status}); check {variable}", False
        if status == 404:
            return f"no such model (404); choose another with {self.setting}", False
        if status == 429:
            return "rate limit or quota exceeded (429); wait and try again", True
        if status is not None and status >= 500:
            return f"the service is unavailable ({status}); try again later", True
        if "Timeout" in kinds or status == 408:
            return "timed out with no reply; try again, or raise RAG_TIMEOUT (seconds)", True
        if "Connect" in kinds or "Protocol" in kinds or "ReadError" in kinds:
            return "cannot reach the server; check the network and --base-url", True
        return f"the request failed ({status or type(error).__name__}): {detail}", False


def service(name: str, setting: str, settings: Settings) -> Service:
    return Service(name, setting, (settings.google_api_key, settings.openai_api_key))


def google_key(settings: Settings) -> str:
    if not settings.google_api_key:
        raise ModelError("Gemini needs a key: export GOOGLE_API_KEY=... or put that line in .env")
    return settings.google_api_key


def openai_key(settings: Settings, base_url: str | None) -> str:
    if not settings.openai_api_key and not base_url:
        raise ModelError("set OPENAI_API_KEY, or give your own server's address with --base-url")
    return settings.openai_api_key or "none"  # local servers take anything


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(8):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _status(error: Exception) -> int | None:
    codes = (
        getattr(link, name, None) for link in _chain(error) for name in ("status_code", "code")
    )
    return next((code for code in codes if isinstance(code, int) and 400 <= code < 600), None)


def _requested_wait(error: Exception) -> float | None:
    for link in _chain(error):
        if found := _RETRY_DELAY.search(str(link)):
            return float(found.group(1))
        headers = getattr(getattr(link, "response", None), "headers", None) or {}
        if re.fullmatch(r"\d+(\.\d+)?", str(headers.get("retry-after"))):
            return float(headers["retry-after"])
    return None
