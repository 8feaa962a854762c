"""The language model that drives the agent."""

from functools import partial
from typing import TYPE_CHECKING

from rag.messages import Note
from rag.models.endpoints import Endpoint, announce, endpoint_of
from rag.models.providers import provider_of, traced
from rag.models.remote import RemoteModel, remote_model
from rag.settings import QUOTE, Settings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


def chat_endpoint(settings: Settings) -> Endpoint:
    """Where the chosen language model is served."""
    return endpoint_of(settings.model, settings.base_url, settings)


def load_chat_model(settings: Settings) -> "BaseChatModel":
    """The chosen model's client, after a notice of where its text will go."""
    model, endpoint = chat_client(settings), traced(chat_endpoint(settings), settings)
    what, advice = Note("models.sent_to_chat"), Note("models.to_send_nothing")
    announce(endpoint, what, settings.model_choice, advice)
    return model


def adopted(model: "BaseChatModel") -> "BaseChatModel":
    """A caller's own model. LangChain's Gemini client would fail after its first tool call."""
    if not type(model).__module__.startswith("langchain_google_genai"):
        return model
    from rag.models.providers.google_genai import mended

    return mended(model)


def chat_client(settings: Settings) -> "BaseChatModel":
    """The chosen model's client, with no notice."""
    endpoint = chat_endpoint(settings)
    build = partial(provider_of(endpoint).chat_model, endpoint, settings)
    return remote_chat(settings.model, settings).call(build)


def remote_chat(name: str, settings: Settings) -> RemoteModel:
    """What retries a language model's requests, and explains their failures."""
    if settings.model == QUOTE:  # the caller brought a model of their own
        return remote_model(name, "model=", settings)
    endpoint = chat_endpoint(settings)
    is_googles = endpoint.provider == "google_genai"
    setting = Note("models.google_model_setting") if is_googles else "--model"
    return remote_model(name, setting, settings, endpoint)
