"""The two models that read a pair of texts: the reranker and the entailment model."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from rag.models.onnx.download import deltas_for, prepared, revision_of
from rag.models.onnx.encoder import Encoder, load_encoder
from rag.settings import Settings

# The cross-encoder: reads a query beside a text and scores how well the text answers it.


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


# The entailment model: reads evidence beside a claim, and says whether the claim follows.


class Chances(NamedTuple):
    """Three probabilities that sum to 1.

    A model with two labels cannot tell the last two apart. Its `contradiction` is NaN, so that no
    comparison finds a claim contradicted, and none finds it free of contradiction.
    """

    entailment: float
    neutral: float
    contradiction: float


class Entailment(Protocol):
    """Judges one claim by one text, in Korean, English or one of each."""

    def chances(self, premise: str, claim: str) -> Chances:
        """That the claim follows from the premise, is left open by it, or goes against it."""
        ...


class LocalEntailment:
    """`Entailment` on ONNX Runtime."""

    def __init__(self, encoder: Encoder, deltas: Path | None = None) -> None:
        self._encoder, self._deltas = encoder, deltas

    def chances(self, premise: str, claim: str) -> Chances:
        (logits,) = self._encoder.run([(premise, claim)], self._deltas)
        odds = np.exp(logits - logits.max())
        entailment, neutral, *rest = (odds / odds.sum()).tolist()
        return Chances(entailment, neutral, rest[0] if rest else math.nan)


def load_entailment(settings: Settings, *, tuned: bool = True) -> Entailment:
    """The settings' model, which is fetched if this is its first use."""
    revision = revision_of(settings.entailment, settings.cache)
    folder = prepared(settings.entailment, revision, cache=settings.cache, role="entailment")
    return LocalEntailment(load_encoder(folder), deltas_for(revision) if tuned else None)
