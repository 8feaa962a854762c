"""Embedders: a local model, or a server's."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from rag.errors import ModelError
from rag.messages import Note
from rag.models.endpoints import Endpoint, announce, endpoint_of
from rag.models.onnx.download import deltas_for, prepared, revision_of
from rag.models.onnx.encoder import Encoder, load_encoder
from rag.models.providers import provider_of, traced
from rag.models.remote import RemoteModel, remote_model
from rag.settings import PROVIDERS, Choice, Settings

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

Vectors = NDArray[np.float32]

OBJECT = "object:"
_BATCH_TEXTS = 100  # Gemini's cap
_BATCH_CHARACTERS = 17_000  # under this, the Gemini client sends a batch as one request


@dataclass(frozen=True)
class EmbedderId:
    """What an index records, so that it is always queried with the embedder that built it."""

    name: str
    revision: str = ""
    base_url: str | None = None

    @property
    def is_remote(self) -> bool:
        """Whether a provider's server runs it."""
        return self.name.partition(":")[0] in PROVIDERS

    @property
    def is_local(self) -> bool:
        """Whether it runs in this process, from a folder or the hub's files."""
        return not self.is_remote and not self.name.startswith(OBJECT)

    @property
    def key(self) -> str:
        """Equal for embedders that give equal vectors."""
        return hashlib.sha256((self.revision or self.name).encode()).hexdigest()[:16]


class Embedder(Protocol):
    """Turns text into vectors of length 1, so that an inner product is a cosine."""

    def passages(self, texts: Sequence[str]) -> Vectors:
        """A row for each text that is to be found."""
        ...

    def query(self, text: str) -> Vectors:
        """One row, for a text to search with."""
        ...


def adopted(client: "Embeddings", settings: Settings) -> tuple[EmbedderId, Embedder]:
    """A caller's own LangChain embeddings object, named by its class and model."""
    models = (getattr(client, field, None) for field in ("model", "model_name", "model_id"))
    name = f"{OBJECT}{type(client).__name__}:{next(filter(None, models), '')}".rstrip(":")
    return EmbedderId(name), LangChainEmbedder(client, remote_model(name, "embedder=", settings))


def identify(name: str, base_url: str | None, cache: Path | None = None) -> EmbedderId:
    """What an index is to record of an embedder. A hub name may be looked up there."""
    if name.startswith(OBJECT):
        return EmbedderId(name)
    if EmbedderId(name).is_remote:
        return EmbedderId(name, base_url=base_url)
    folder = Path(name).expanduser()
    name = str(folder.resolve()) if folder.is_dir() else name
    return EmbedderId(name, revision_of(name, cache))


def load_embedder(identity: EmbedderId, settings: Settings, *, tuned: bool = True) -> Embedder:
    """Loads a local embedder, or connects to a served one after a notice."""
    if identity.name.startswith(OBJECT):
        given = settings.embedder or Note("models.a_named_model")
        raise ModelError(Note("models.other_embedder", built=identity.name, given=given))
    if not identity.is_remote:
        folder = prepared(identity.name, identity.revision, cache=settings.cache, role="embedder")
        return LocalEmbedder(load_encoder(folder), deltas_for(identity.revision) if tuned else None)
    # This model ignores task types and takes its task from a prefix instead.
    prefixed = identity.name.startswith("google_genai:") and "embedding-001" not in identity.name
    prefixes = ("title: none | text: ", "task: search result | query: ") if prefixed else ("", "")
    endpoint = traced(embedder_endpoint(identity, settings), settings)
    remote = remote_model(identity.name, "rag index --embedder", settings, endpoint)
    client = remote.call(partial(provider_of(endpoint).embeddings, endpoint, settings))
    choice = settings.embedder_choice if settings.embedder == identity.name else None
    announce(endpoint, Note("models.sent_to_embedder"), choice)
    return LangChainEmbedder(client, remote, *prefixes)


def check_width(identity: EmbedderId, width: int, expected: int) -> None:
    """Refuses vectors of another width than an index holds. `expected` is 0 if it holds none."""
    if expected and width != expected:
        raise ModelError(
            Note("models.other_width", model=identity.name, width=width, expected=expected)
        )


def embedder_endpoint(identity: EmbedderId, settings: Settings) -> Endpoint:
    """Where a served embedder is: as the settings say, or else as the index recorded."""
    stored = identity.base_url
    recorded = Choice(stored, Note("models.stored_address"), is_stored=True) if stored else None
    return endpoint_of(identity.name, settings.embedder_base_url or recorded, settings)


class LocalEmbedder:
    """`Embedder` on ONNX Runtime, with the prefixes that its model was trained with."""

    def __init__(self, encoder: Encoder, deltas: Path | None = None) -> None:
        """The deltas tune only the query's side, so that stored vectors stay valid."""
        self._encoder, self._deltas = encoder, deltas

    def load(self) -> None:
        """Spends now the seconds that the first passages would wait."""
        self._encoder.load()

    def passages(self, texts: Sequence[str]) -> Vectors:
        prompts = self._encoder.prompts
        prefix = prompts.get("document") or prompts.get("passage", "")
        return _normalised(self._encoder.run([prefix + text for text in texts]))

    def query(self, text: str) -> Vectors:
        prefix = self._encoder.prompts.get("query", "")
        return _normalised(self._encoder.run([prefix + text], self._deltas))


@dataclass(frozen=True)
class LangChainEmbedder:
    """`Embedder` over a LangChain client, which it sends batches that servers accept."""

    client: "Embeddings"
    remote: RemoteModel
    passage_prefix: str = ""
    query_prefix: str = ""

    def passages(self, texts: Sequence[str]) -> Vectors:
        batches: list[list[str]] = [[]]
        for text in texts:
            size = sum(map(len, batches[-1])) + len(text)
            if batches[-1] and (len(batches[-1]) == _BATCH_TEXTS or size > _BATCH_CHARACTERS):
                batches.append([])
            batches[-1].append(self.passage_prefix + text)
        return self._checked([vector for batch in batches for vector in self._send(batch)])

    def query(self, text: str) -> Vectors:
        text = self.query_prefix + text
        return self._checked([self.remote.call(lambda: self.client.embed_query(text))])

    def _send(self, batch: list[str]) -> list[list[float]]:
        vectors = self.remote.call(lambda: self.client.embed_documents(batch))
        if len(vectors) != len(batch):
            raise ModelError(
                Note(
                    "models.vectors_missing",
                    model=self.remote.name,
                    vectors=len(vectors),
                    texts=len(batch),
                )
            )
        return vectors

    def _checked(self, vectors: list[list[float]]) -> Vectors:
        if len({len(v) for v in vectors}) != 1 or not vectors[0] or not np.isfinite(vectors).all():
            raise ModelError(Note("models.vectors_malformed", model=self.remote.name))
        return _normalised(np.asarray(vectors, dtype=np.float32))


def _normalised(vectors: Vectors) -> Vectors:
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return np.asarray(vectors / lengths, dtype=np.float32)
