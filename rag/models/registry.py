"""The one place that the rest of the code gets a model from."""

import threading
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from rag.errors import ModelError
from rag.messages import verbatim
from rag.models.cross_encoders import (
    Entailment,
    Reranker,
    load_entailment,
    load_reranker,
    prepare_reranker,
)
from rag.models.embedders import Embedder, EmbedderId, adopted, load_embedder
from rag.settings import QUOTE, Settings

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel


_RETRY_AFTER = 600  # seconds before a download that failed is tried again


class ModelRegistry:
    """Loads each model that the settings name when it is first needed, unless one was given.

    `chat` and `embeddings` are a caller's own LangChain objects. `local_embedder` stands in for
    whichever local embedder an index names, and `reranker` and `entailment` for the usual ones.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        chat: "BaseChatModel | None" = None,
        embeddings: "Embeddings | None" = None,
        local_embedder: Embedder | None = None,
        reranker: Reranker | None = None,
        entailment: Entailment | None = None,
    ) -> None:
        self.settings = settings
        self._chat, self._local_embedder, self._reranker = chat, local_embedder, reranker
        self._embedders: dict[EmbedderId, Embedder] = {}
        self._rerankers: dict[bool, Reranker] = {}
        if embeddings is not None:
            identity, embedder = adopted(embeddings, settings)
            self._embedders[identity] = embedder
            self.settings = replace(settings, embedder=identity.name)
        self._embedder_lock = threading.Lock()
        self._reranker_lock = threading.Lock()
        self._entailment, self._entailment_lock = entailment, threading.Lock()
        self._failure, self._retry_at = verbatim(""), 0.0

    @property
    def chat_name(self) -> str:
        """The language model's name as answers give it, or "quote" if there is none."""
        if self._chat is None:
            return self.settings.model
        names = (getattr(self._chat, field, None) for field in ("model_name", "model"))
        return str(next(filter(None, names), type(self._chat).__name__))

    def chat(self) -> "BaseChatModel | None":
        """A new client of the language model, or None if there is none."""
        if self._chat is None and self.settings.model == QUOTE:
            return None
        from rag.models import chat

        return chat.adopted(self._chat) if self._chat else chat.load_chat_model(self.settings)

    def embedder(self, identity: EmbedderId) -> Embedder:
        """The embedder that an index names."""
        if self._local_embedder and identity.is_local:
            return self._local_embedder
        with self._embedder_lock:
            if identity not in self._embedders:
                self._embedders[identity] = load_embedder(identity, self.settings)
            return self._embedders[identity]

    def reranker(self, *, tuned: bool = True) -> Reranker:
        """It is tuned to questions. Untuned, it judges better what a statement is about."""
        with self._reranker_lock:
            if tuned not in self._rerankers:
                self._rerankers[tuned] = self._reranker or load_reranker(self.settings, tuned=tuned)
            return self._rerankers[tuned]

    def entailment(self) -> Entailment:
        """If it cannot be had, this raises at once for a while, so that no claim waits again."""
        with self._entailment_lock:
            if self._entailment is None and time.monotonic() >= self._retry_at:
                try:
                    self._entailment = load_entailment(self.settings)
                except ModelError as error:
                    self._failure, self._retry_at = error.note, time.monotonic() + _RETRY_AFTER
            if self._entailment is None:
                raise ModelError(self._failure)
            return self._entailment

    def prepare_reranker(self) -> None:
        """Fetches the reranker without loading it, so that later questions need no network."""
        if self._reranker is None:
            prepare_reranker(self.settings)
