"""Spends the reranker, which is most of an answer's time, only where it could change the lead."""

from collections.abc import Sequence
from typing import NamedTuple

from rag.models.cross_encoders import Reranker, probability
from rag.search.thresholds import LOOKS_LIKE_AN_ANSWER
from rag.store.stored import under_heading
from rag.text.strings import width
from rag.text.terms import terms_of

# All chosen on data/calibration.
_STEP = 4  # texts, which are read side by side; the first step is always taken, and read whole
_EXCERPT = 230  # in width: about 130 characters of Korean
_CLOSE = 2.0  # a text whose excerpt scores within this of the best is read whole


class Contender(NamedTuple):
    """A passage or sentence that may come first. Its score is its logit plus its prior."""

    heading: str
    text: str
    prior: float

    @property
    def whole(self) -> str:
        return under_heading(self.heading, self.text)

    def excerpt(self, terms: set[str]) -> str:
        """The stretch with most of these terms, under the nearest heading alone."""
        text, half = self.text, _EXCERPT * len(self.text) // max(1, 2 * width(self.text)) or 1
        stretches = (text[at : at + 2 * half] for at in range(0, max(1, len(text) - half), half))
        best = max(stretches, key=lambda stretch: len(terms.intersection(terms_of(stretch))))
        return self.whole if best == text else under_heading(self.heading.split(" > ")[-1], best)


def logits_of(
    reranker: Reranker,
    query: str,
    contenders: Sequence[Contender],
    *,
    shallow: int,
    most_gain: float,
) -> list[float]:
    """The logits of the first few contenders: as many as could still come first.

    They are given likeliest first, and a later one's logit is expected to pass the best so far by
    at most `most_gain`. Those after `shallow` are read only while none looks like an answer.
    """
    logits = reranker.scores(query, [contender.whole for contender in contenders[:_STEP]])
    while (read := len(logits)) < len(contenders):
        if read >= shallow and probability(max(logits)) >= LOOKS_LIKE_AN_ANSWER:
            break
        best = max(logit + c.prior for logit, c in zip(logits, contenders, strict=False))
        step = list(contenders[read : read + _STEP])
        while step and step[-1].prior + max(logits) + most_gain <= best:
            step.pop()
        if not step:
            break
        logits += _skimmed(reranker, query, step, best)
    return logits


def _skimmed(reranker: Reranker, query: str, step: list[Contender], best: float) -> list[float]:
    terms = set(terms_of(query))
    excerpts = [contender.excerpt(terms) for contender in step]
    logits = reranker.scores(query, excerpts)
    close = [
        place
        for place, contender in enumerate(step)
        if logits[place] + contender.prior > best - _CLOSE and excerpts[place] != contender.whole
    ]
    again = reranker.scores(query, [step[place].whole for place in close])
    for place, logit in zip(close, again, strict=True):
        logits[place] = logit
    return logits
