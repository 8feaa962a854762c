"""Loads, ahead of the first question, what it would otherwise wait for."""

import logging
from dataclasses import replace

from rag.answers.run import Run
from rag.engine import Engine
from rag.errors import ModelError
from rag.messages import Note
from rag.models.onnx.encoder import NARROW_CALLS
from rag.search.searcher import Stages

log = logging.getLogger(__name__)

_TEXT = "규정 policy"


def warm_up(engine: Engine) -> None:
    """Nothing is sent to a served model. NoIndex while there is nothing to ask."""
    models = engine.models
    with engine.services(Run()) as services:
        embedder = services.snapshot.manifest.embedder
        local = embedder if embedder and embedder.is_local else None
        stages = Stages(vectors=local is not None, rerank=False)
        replace(services.searcher, stages=stages).search(_TEXT, 1)
    # Only then does a model load its whole vocabulary, which would hold up an early question.
    for _ in range(NARROW_CALLS + 1):
        models.reranker().scores(_TEXT, [_TEXT])
        if local:
            models.embedder(local).query(_TEXT)
    if engine.agent:
        try:
            models.entailment().chances(_TEXT, _TEXT)
        except ModelError as error:  # answers do without it, and say so
            log.warning(Note("serve.warning", cause=error))
