"""The language model that drives the agent."""

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from rag.errors import missing_extra
from rag.models.remote import google_key, openai_key
from rag.settings import Settings

_OLLAMA_CONTEXT = 16384  # its default silently cuts the instructions off


def load_chat_model(settings: Settings) -> BaseChatModel:
    """The clients' own retries are off: `Service.call` retries, and heeds the server's delay."""
    provider, _, name = settings.model.partition(":")
    if provider == "google_genai":
        key = google_key(settings)
        from langchain_google_genai import ChatGoogleGenerativeAI

        return ChatGoogleGenerativeAI(
            model=name,
            api_key=SecretStr(key),
            base_url=settings.base_url or settings.gemini_base_url,
            timeout=settings.timeout,
            max_retries=1,
        )
    if provider == "openai":
        try:
            from langchain_openai import ChatOpenAI
        except ImportError:
            raise missing_extra("An OpenAI-compatible model", "openai") from None
        return ChatOpenAI(
            model=name,
            api_key=SecretStr(openai_key(settings, settings.base_url)),
            base_url=settings.base_url,
            timeout=settings.timeout,
            max_retries=0,
            # Compatible servers know max_tokens, which the client would rename.
            extra_body={"max_tokens": settings.max_tokens} if settings.base_url else None,
            use_responses_api=False if settings.base_url else None,
        )
    try:
        from langchain_ollama import ChatOllama
    except ImportError:
        raise missing_extra("An Ollama model", "ollama") from None
    return ChatOllama(
        model=name,
        base_url=settings.base_url,
        num_ctx=_OLLAMA_CONTEXT,
        num_predict=settings.max_tokens,
        client_kwargs={"timeout": settings.timeout},
    )
