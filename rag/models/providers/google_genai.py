"""Gemini: the Gemini API with a key, or Vertex AI with Google Cloud credentials."""

import json
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google import genai
from google.genai import types
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_google_genai import ChatGoogleGenerativeAI, GoogleGenerativeAIEmbeddings
from pydantic import SecretStr

from rag.errors import ModelError, set_variable
from rag.messages import Note
from rag.models.endpoints import GEMINI_HOST, Endpoint
from rag.network import client_options
from rag.paths import path_of
from rag.settings import Settings, Vertex

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_BEFORE_IDS = re.compile(r"gemini-[12]\.")
_THINKS_AT_LENGTH = re.compile(r"gemini-(?:[4-9]|[1-9]\d)\b")
# The other kinds say where on this machine to read a secret, and where to send it.
_SELF_CONTAINED = ("service_account", "authorized_user")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def chat_model(endpoint: Endpoint, settings: Settings) -> BaseChatModel:
    client = _client(endpoint, settings)
    model = _Gemini(
        **_wrapper_arguments(endpoint),
        use_interactions_api=False,
        request_timeout=settings.timeout,
        max_tokens=settings.max_tokens,
        retries=1,
        thinking_config={"thinking_level": settings.thinking} if settings.thinking else None,
    )
    model.client = client
    return model


def embeddings(endpoint: Endpoint, settings: Settings) -> Embeddings:
    client = _client(endpoint, settings)
    model = GoogleGenerativeAIEmbeddings(**_wrapper_arguments(endpoint))
    model.client = client
    return model


def mended(model: BaseChatModel) -> BaseChatModel:
    """A copy of a caller's own Gemini client that words its requests as ours does."""
    if type(model) is not ChatGoogleGenerativeAI:
        return model
    copy = model.model_copy()
    object.__setattr__(copy, "__class__", _Gemini)  # building one anew would lose its connection
    return copy


class _Gemini(ChatGoogleGenerativeAI):
    """Words LangChain's request so that current models take it, keep no copy and soon finish."""

    def _prepare_request(self, messages: list[BaseMessage], **options: Any) -> dict[str, Any]:
        request = super()._prepare_request(messages, **options)
        config = request["config"]
        config.candidate_count = None
        # Paid projects log every request unless told not to. Vertex has no such field.
        if self.client and not self.client.vertexai:
            config.store = bool(config.store or self.store)
        # Else the client asks for more of an unfinished reply without end, and each part is billed.
        config.automatic_continuation = bool(config.automatic_continuation)
        if config.thinking_config is None and _THINKS_AT_LENGTH.search(self.model):
            config.thinking_config = types.ThinkingConfig(thinking_level=types.ThinkingLevel.LOW)
        parts = [part for content in request["contents"] for part in content.parts]
        uses = filter(None, (part.function_call or part.function_response for part in parts))
        for use, call_id in zip(uses, _call_ids(messages), strict=True):
            # Where an older model gave no id, LangChain made up a UUID.
            if not (_BEFORE_IDS.search(self.model) and _UUID.fullmatch(call_id)):
                use.id = call_id
        return request


def _call_ids(messages: list[BaseMessage]) -> Iterator[str]:
    """The id of each call and each response, in order. Without them the reply is mostly empty."""
    for message in messages:
        if isinstance(message, AIMessage):
            yield from (call["id"] or "" for call in message.tool_calls)
        elif isinstance(message, ToolMessage):
            yield message.tool_call_id


def _wrapper_arguments(endpoint: Endpoint) -> dict[str, Any]:
    """LangChain's own client obeys the environment, so it gets no key and ours replaces it."""
    return {
        "model": endpoint.model,
        "api_key": SecretStr("unused"),
        "vertexai": False,
        "base_url": endpoint.url,
        "client_args": client_options(endpoint.url, None),
    }


def _client(endpoint: Endpoint, settings: Settings) -> genai.Client:
    if endpoint.withheld:
        raise ModelError(Note("models.key_withheld", provider="Gemini", why=endpoint.withheld))
    vertex = endpoint.vertex
    if vertex and endpoint.address and endpoint.host == GEMINI_HOST:
        switch, address = vertex.switch.origin, endpoint.address.origin
        raise ModelError(Note("models.vertex_at_gemini", switch=switch, address=address))
    options = types.HttpOptions(
        base_url=endpoint.url,
        api_version="v1beta1" if vertex else "v1beta",  # v1 has no preview models
        timeout=int(settings.timeout * 1000),
        client_args=client_options(endpoint.url, endpoint.proxy),
        async_client_args=client_options(endpoint.url, endpoint.proxy),
    )
    if vertex and not vertex.by_key:
        credentials, project = _credentials(vertex)
        return genai.Client(
            vertexai=True,
            credentials=credentials,
            project=project,
            location=vertex.location,
            http_options=options,
        )
    if not endpoint.key:
        command = set_variable("GOOGLE_API_KEY", "...")
        raise ModelError(Note("models.no_gemini_key", command=command))
    return genai.Client(vertexai=bool(vertex), api_key=endpoint.key, http_options=options)


def _credentials(vertex: Vertex) -> tuple[Any, str]:
    import google.auth
    from google.auth.exceptions import GoogleAuthError

    auth: Any = google.auth  # its functions have no types
    named = vertex.credentials
    file = path_of(named.value) if named else None
    try:
        if named and named.file and file:
            _check_self_contained(file)
        with warnings.catch_warnings(action="ignore"):  # advice for programmers
            if file:
                credentials, project = auth.load_credentials_from_file(str(file), _SCOPES)
            else:  # on Google Cloud, the machine's own account
                credentials, project = auth.default(_SCOPES)
    except (GoogleAuthError, OSError, ValueError, AttributeError):
        cure = Note("models.cure_google_login")
        if not file:
            raise ModelError(Note("models.no_credentials", cure=cure)) from None
        code = "models.not_credentials" if file.is_file() else "models.no_credentials_file"
        raise ModelError(Note(code, file=file, cure=cure)) from None
    if not (project := vertex.project or project or credentials.quota_project_id):
        command = set_variable("GOOGLE_CLOUD_PROJECT", "...")
        raise ModelError(Note("models.no_project", command=command))
    return credentials, project


def _check_self_contained(file: Path) -> None:
    if file.is_file() and json.loads(file.read_bytes()).get("type") not in _SELF_CONTAINED:
        raise ModelError(Note("models.credentials_read_secrets", file=file))
