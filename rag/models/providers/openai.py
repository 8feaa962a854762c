"""OpenAI, Azure OpenAI, and every server that speaks their API."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import openai
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from pydantic import SecretStr

from rag.errors import ModelError
from rag.messages import Note
from rag.models.endpoints import GEMINI_HOST, OPENAI_HOST, Endpoint
from rag.network import client_options
from rag.settings import DEFAULT_REPLY_TOKENS, Settings

_SEALED_REASONING = "reasoning.encrypted_content"
_PLAIN_HEADERS = (
    *("host", "accept", "accept-encoding", "connection"),
    *("content-type", "content-length", "user-agent"),
    "x-stainless-raw-response",  # the client reads this one back
)


@dataclass(frozen=True)
class Dialect:
    """How a request is worded. Servers and models differ, and say so when they refuse one."""

    responses: bool  # /responses, not /chat/completions
    limit_field: str = "max_tokens"  # which compatible servers know, and reasoning models refuse
    seals_reasoning: bool = True  # the only way to keep reasoning without storing it there

    def after(self, refusal: str) -> "Dialect":
        if self.responses:
            if "encrypted content is not supported" in refusal.lower():
                return replace(self, seals_reasoning=False)
        elif "/responses" in refusal:
            return replace(self, responses=True)
        elif "'max_completion_tokens'" in refusal:
            return replace(self, limit_field="max_completion_tokens")
        return self


class _Adapting(ChatOpenAI):
    """Asks again in the dialect that a refusal names, and keeps it for later requests."""

    dialect: Dialect
    reply_tokens: int | None

    def _generate(self, *arguments: Any, **options: Any) -> ChatResult:
        dialect = self.dialect
        while True:  # a dialect changes each field at most once
            try:
                return ChatOpenAI._generate(self._speaking(dialect), *arguments, **options)
            except (openai.BadRequestError, openai.NotFoundError) as error:
                if (wanted := dialect.after(str(error))) == dialect:
                    raise
                self.dialect = dialect = wanted

    def _speaking(self, dialect: Dialect) -> ChatOpenAI:
        """A copy, since other threads may be using this one."""
        fields: dict[str, Any] = {"use_responses_api": dialect.responses}
        if dialect.responses:
            include = [_SEALED_REASONING] if dialect.seals_reasoning else None
            fields |= {"store": False, "include": include, "max_tokens": self.reply_tokens}
        elif self.reply_tokens:
            fields["extra_body"] = {dialect.limit_field: self.reply_tokens}
        return self.model_copy(update=fields)


def chat_model(endpoint: Endpoint, settings: Settings) -> BaseChatModel:
    if endpoint.host == GEMINI_HOST:  # it refuses `store`
        raise ModelError(Note("models.google_would_log", model=endpoint.model))
    # Their reasoning models take tools only at /responses. Other servers may not have it.
    is_openais = endpoint.host == OPENAI_HOST or endpoint.host.endswith(".openai.azure.com")
    return _Adapting(
        **_arguments(endpoint, settings),
        dialect=Dialect(responses=is_openais),
        reply_tokens=settings.max_tokens or (None if is_openais else DEFAULT_REPLY_TOKENS),
    )


def embeddings(endpoint: Endpoint, settings: Settings) -> Embeddings:
    return OpenAIEmbeddings(
        **_arguments(endpoint, settings),
        openai_api_type=None,
        check_embedding_ctx_length=False,  # else it sends OpenAI's token ids, not text
    )


def _arguments(endpoint: Endpoint, settings: Settings) -> dict[str, Any]:
    options, key = client_options(endpoint.url, endpoint.proxy), _key(endpoint)
    if not endpoint.is_trusted:
        options["event_hooks"]["request"].append(partial(_keep_plain_headers, key))
    return {
        "model": endpoint.model,
        "api_key": SecretStr(key),
        "base_url": endpoint.url,
        "timeout": settings.timeout,
        "max_retries": 0,
        "openai_proxy": None,
        "http_client": openai.DefaultHttpxClient(**options),
        "http_async_client": openai.DefaultAsyncHttpxClient(**options),
    }


def _keep_plain_headers(key: str, request: Any) -> None:
    """The client adds OPENAI_CUSTOM_HEADERS and the account's ids from the shell by itself."""
    has_password = bool(request.url.userinfo)  # then the header was made from the address
    for name in list(request.headers):
        if name not in _PLAIN_HEADERS and not (has_password and name == "authorization"):
            del request.headers[name]
    request.headers.setdefault("authorization", f"Bearer {key}")


def _key(endpoint: Endpoint) -> str:
    if endpoint.key:
        return endpoint.key
    if endpoint.is_azure and endpoint.withheld:
        raise ModelError(Note("models.key_withheld", provider="Azure", why=endpoint.withheld))
    if endpoint.is_azure:
        raise ModelError(Note("models.no_azure_key"))
    if not endpoint.address:
        raise ModelError(Note("models.no_openai_key"))
    return "none"  # local servers take anything
