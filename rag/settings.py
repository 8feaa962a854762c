"""One frozen object, read once: flag, then environment, then .env, then default."""

import os
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from rag.errors import UsageError

QUOTE = "quote"
PROVIDERS = ("google_genai", "openai", "ollama")
DEFAULT_INDEX = Path("indexes/default")
DEFAULT_DOCUMENTS = Path("data/docs")
DEFAULT_GEMINI = "gemini-3.8-flash"
DEFAULT_EMBEDDER = "ibm-granite/granite-embedding-97m-multilingual-r2"
DEFAULT_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
MAX_QUESTION_LENGTH = 2000


@dataclass(frozen=True, kw_only=True)
class Settings:
    index: Path
    model: str
    model_chosen_by_key: bool
    base_url: str | None
    embedder: str | None  # None: the index's own, or the default for a new index
    embedder_base_url: str | None
    reranker: str
    cache: Path
    timeout: float
    max_steps: int
    max_tokens: int
    tables: Path | None
    web: bool | str  # a SearXNG address, or True for the search library
    today: date | None  # None: the clock's
    calc: bool  # the date and arithmetic tools, which come with any of the three above
    timezone: str
    holidays: str
    gemini_base_url: str | None
    google_api_key: str | None = field(repr=False)
    openai_api_key: str | None = field(repr=False)


def load_settings(
    *,
    index: str | os.PathLike[str] | None = None,
    model: str | None = None,
    base_url: str | None = None,
    embedder: str | None = None,
    embedder_base_url: str | None = None,
    tables: str | os.PathLike[str] | None = None,
    web: bool | str = False,
    today: date | str | None = None,
    calc: bool = False,
) -> Settings:
    sources = (os.environ, _dotenv())

    def variable(*names: str) -> str | None:
        # A variable that is set but empty hides the same name in .env.
        for source in sources:
            if any(name in source for name in names):
                return next(filter(None, (source.get(n, "").strip() for n in names)), None)
        return None

    def positive(name: str, default: float) -> float:
        raw = variable(name)
        try:
            value = default if raw is None else float(raw)
        except ValueError:
            value = 0
        if not 0 < value < 1e6:
            raise UsageError(f"{name} must be a positive number, not {raw!r}")
        return value

    google_api_key = variable("GOOGLE_API_KEY", "GEMINI_API_KEY")
    chosen = model or variable("RAG_MODEL")
    by_key = f"google_genai:{variable('GOOGLE_MODEL') or DEFAULT_GEMINI}"
    user_cache = variable("XDG_CACHE_HOME", "LOCALAPPDATA") or Path.home() / ".cache"
    return Settings(
        index=Path(index or variable("RAG_INDEX") or DEFAULT_INDEX).expanduser(),
        model=_checked_model(chosen or (by_key if google_api_key else QUOTE)),
        model_chosen_by_key=not chosen and google_api_key is not None,
        base_url=base_url or variable("RAG_BASE_URL"),
        embedder=embedder or variable("RAG_EMBEDDER"),
        embedder_base_url=embedder_base_url or variable("RAG_EMBEDDER_BASE_URL"),
        reranker=variable("RAG_RERANKER") or DEFAULT_RERANKER,
        cache=Path(variable("RAG_CACHE") or Path(user_cache) / "policy-rag").expanduser(),
        timeout=positive("RAG_TIMEOUT", 120),
        max_steps=max(2, int(positive("RAG_MAX_STEPS", 8))),
        max_tokens=int(positive("RAG_MAX_TOKENS", 4096)),
        tables=None if tables is None else Path(tables).expanduser(),
        web=web,
        today=None if today is None else read_day(today),
        calc=calc or bool(web) or tables is not None or today is not None,
        timezone=variable("RAG_TIMEZONE") or "Asia/Seoul",
        holidays=variable("RAG_HOLIDAYS") or "KR",
        gemini_base_url=variable("GOOGLE_GEMINI_BASE_URL"),
        google_api_key=google_api_key,
        openai_api_key=variable("OPENAI_API_KEY"),
    )


def server_tokens() -> tuple[str | None, str | None]:
    """The token and the admin token of `rag serve`."""
    values = {**_dotenv(), **os.environ}
    return values.get("RAG_TOKEN") or None, values.get("RAG_ADMIN_TOKEN") or None


def read_day(given: date | str) -> date:
    try:
        day = date.fromisoformat(given) if isinstance(given, str) else given
    except ValueError:
        raise UsageError(f"{given!r} is not a date; write it as 2025-03-01") from None
    return date(day.year, day.month, day.day)  # a datetime would not compare with dates


def _checked_model(model: str) -> str:
    provider, _, name = model.partition(":")
    if model != QUOTE and not (provider in PROVIDERS and name):
        choices = ", ".join(f"{provider}:NAME" for provider in PROVIDERS)
        raise UsageError(f"unknown model {model!r}: use {QUOTE}, {choices}")
    return model


def _dotenv() -> dict[str, str]:
    path = Path(".env")
    if not path.is_file():
        return {}
    import io

    from dotenv import dotenv_values

    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UsageError(f".env: {error.strerror}") from error
    # Windows editors add a BOM, and PowerShell's ">" writes UTF-16.
    encoding = "utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    values = dotenv_values(stream=io.StringIO(raw.decode(encoding, "replace")))
    return {name: value for name, value in values.items() if value is not None}
