"""Spends the reranker, which is most of an answer's time, only where it could change the lead."""

from collections.abc import Sequence

from rag.models.reranker import Reranker, probability
from rag.search.thresholds import LOOKS_LIKE_AN_ANSWER

_STEP = 4  # texts, which are read side by side; the first step is always taken
# How far a later text's logit is expected to pass the best so far. Chosen on data/calibration.
_SURPRISE = 4.0


def logits_of(
    reranker: Reranker, query: str, texts: Sequence[str], priors: Sequence[float], shallow: int
) -> list[float]:
    """The logits of the first few texts: as many as could still come first.

    A text's score is its logit plus its prior, and the likeliest texts come first. Those after
    `shallow` are read only while none looks like an answer.
    """
    logits = reranker.scores(query, texts[:_STEP])
    while (read := len(logits)) < len(texts):
        if read >= shallow and probability(max(logits)) >= LOOKS_LIKE_AN_ANSWER:
            break
        best = max(logit + prior for logit, prior in zip(logits, priors, strict=False))
        needed = best - max(logits) - _SURPRISE
        step = range(read, min(read + _STEP, len(texts)))
        if not (hopeful := [position for position in step if priors[position] > needed]):
            break
        logits += reranker.scores(query, texts[read : hopeful[-1] + 1])
    return logits
