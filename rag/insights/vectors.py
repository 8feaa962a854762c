"""Vectors of logged questions, by the index's embedder. The log keeps them for the next time."""

import logging
from collections.abc import Sequence

import numpy as np

from rag.engine import Engine
from rag.errors import ModelError, StoreError
from rag.models.embedders import Vectors
from rag.store.question_log import QuestionLog

_log = logging.getLogger(__name__)

MOST_NEW = 300  # questions embedded in one call
_EMBEDDED_LENGTH = 200  # characters of each


def vectors_of(questions: Sequence[str], log: QuestionLog, engine: Engine) -> dict[str, Vectors]:
    """Those that were kept, and new ones for the first that have none. Empty with no index."""
    try:
        with engine.store.snapshot() as snapshot:
            identity = snapshot.manifest.embedder
    except StoreError:
        return {}
    if identity is None or not questions:
        return {}
    kept = log.vectors(identity.key)
    if new := [question for question in questions if question not in kept][:MOST_NEW]:
        try:
            rows = engine.models.embedder(identity).passages([q[:_EMBEDDED_LENGTH] for q in new])
            packed = {q: row.astype("<f2").tobytes() for q, row in zip(new, rows, strict=True)}
            kept |= packed
            log.keep_vectors(identity.key, packed)
        except (ModelError, StoreError) as error:
            _log.warning("Some questions may be grouped by their words alone: %s", error)
    return {q: np.frombuffer(kept[q], "<f2") for q in questions if q in kept}
