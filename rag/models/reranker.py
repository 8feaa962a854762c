"""The cross-encoder: reads a query beside a text and scores how well the text answers it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from rag.models.onnx.download import prepared, revision_of
from rag.models.onnx.encoder import Encoder, load_encoder
from rag.models.onnx.tuning import deltas_for
from rag.settings import Settings


class Reranker(Protocol):
    """Judges how well each of several texts answers a query."""

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """Logits: above 0 the text probably answers, below -4 it almost surely does not."""
        ...


class CrossEncoder:
    """`Reranker` on ONNX Runtime."""

    def __init__(self, encoder: Encoder, deltas: Path | None = None) -> None:
        self._encoder, self._deltas = encoder, deltas

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        rows = self._encoder.run([(query, text) for text in texts], self._deltas)
        return [float(row[0]) for row in rows]


def prepare_reranker(settings: Settings) -> Path:
    name = settings.reranker
    return prepared(name, revision_of(name, settings.cache), cache=settings.cache, role="reranker")


def load_reranker(settings: Settings, *, tuned: bool = True) -> Reranker:
    """The settings' reranker, which is fetched if this is its first use."""
    deltas = deltas_for(revision_of(settings.reranker, settings.cache)) if tuned else None
    return CrossEncoder(load_encoder(prepare_reranker(settings)), deltas)


def probability(logit: float) -> float:
    """A reranker's score as a number from 0 to 1, which is what thresholds are compared with."""
    return 0.5 * (1 + math.tanh(logit / 2))  # the logistic function, without its overflow
