"""How probable it is that an attempt is right: a logistic fit, made for one pair of models."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Self

from rag.errors import StoreError
from rag.messages import Note
from rag.models.reranker import probability
from rag.store.protocol import Store

BUILT_IN = Path(__file__).with_name("certainty.json")
FILE_NAME = "certainty.json"  # among a store's notes
_VERSION = 1  # raise it when the features or the deltas change, so that older fits are passed over

Coefficients = Mapping[str, float]  # by feature, and "bias"


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Weights for the features of an attempt, and the models that they hold for."""

    embedder: str
    reranker: str
    questions: int
    right: Coefficients  # that the lead is from a right page
    on_topic: Coefficients  # that the clauses found are worth reading
    version: int = _VERSION

    @classmethod
    def parsed(cls, content: bytes, place: str) -> Self | None:
        """None if it is of another version."""
        try:
            fields = json.loads(content)
            if fields["version"] != _VERSION:
                return None
            for name in ("right", "on_topic"):
                fields[name] = {feature: float(weight) for feature, weight in fields[name].items()}
            return cls(**fields)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise StoreError(Note("answers.damaged_fit", place=place)) from error

    def to_json(self) -> bytes:
        return f"{json.dumps(asdict(self), indent=2)}\n".encode()


def chance(weights: Coefficients, features: Mapping[str, float]) -> float:
    """The probability that these weights give these features."""
    total = sum(weights.get(name, 0) * value for name, value in features.items())
    return probability(weights.get("bias", 0) + total)


def fit_for(embedder: str, reranker: str, store: Store) -> tuple[Fit, bool]:
    """The index's own fit or else the package's, and whether it was made on these models."""
    note = store.read_small_file(FILE_NAME)
    own = None if note is None else Fit.parsed(note, store.place_of(FILE_NAME))
    for fit in (own, _built_in()):
        if fit and (fit.embedder, fit.reranker) == (embedder, reranker):
            return fit, True
    return _built_in(), False


@cache
def _built_in() -> Fit:
    fit = Fit.parsed(BUILT_IN.read_bytes(), str(BUILT_IN))
    assert fit
    return fit
