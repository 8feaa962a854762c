"""What stands in for the entailment model where that cannot be had. Its claims are unsure."""

import re
from collections.abc import Sequence
from difflib import Match, SequenceMatcher

from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.models.registry import ModelRegistry
from rag.models.reranker import probability
from rag.search.thresholds import RELATED
from rag.text.figures.bounds import NEGATION, bounded_figures
from rag.text.figures.finding import normalised
from rag.text.language import is_korean
from rag.text.markers import without_notes
from rag.text.terms import terms_of
from rag.text.words import topic_words

_SHARED_TERMS = 0.6
_ENDING, _PREDICATE = 45, 14  # characters
_NEAR_COPY = 0.75
_MOST_PAIRS = 4_000_000  # of characters compared: six times two sentences of 800


def unrelated(claim: str, evidence: Sequence[Evidence], models: ModelRegistry) -> Note | None:
    context, text = _context_and_text(evidence)
    terms = set(terms_of(claim))
    if terms and len(terms & set(terms_of(f"{context} {text}"))) >= _SHARED_TERMS * len(terms):
        return None
    if relatedness(claim, evidence, models) >= RELATED:
        return None
    absent = [word for word in topic_words(claim) if word not in f"{context} {text}".lower()]
    return Note("verify.unrelated_words", words=absent) if absent else Note("verify.unrelated")


def relatedness(claim: str, evidence: Sequence[Evidence], models: ModelRegistry) -> float:
    """The probability that the evidence, with its headings or without, is about the claim."""
    context, text = _context_and_text(evidence)
    logits = models.reranker(tuned=False).scores(claim, [text, f"{context}\n{text}"])
    return probability(max(logits))


def _context_and_text(evidence: Sequence[Evidence]) -> tuple[str, str]:
    context = " > ".join(dict.fromkeys(heading for item in evidence for heading in item.context))
    return context, " ".join(item.text for item in evidence)


def reversed_copy(claim: str, evidence: Sequence[Evidence]) -> Note | None:
    """Catches only a near copy with a "not" put in or taken out, never a reworded reversal."""
    said = _ending(claim)
    endings = [_ending(item.quote) for item in evidence]
    # A claim may join a rule and its exception, so any cited sentence can supply its "not".
    if _is_negative(said) in map(_is_negative, endings):
        return None
    for ending in endings:
        # "Not after 7 days" restates "within 7 days".
        if _BoundedMatcher(said, ending).ratio() >= _NEAR_COPY and _sides(said) == _sides(ending):
            return Note("verify.reversed")
    return None


class _BoundedMatcher(SequenceMatcher[str]):
    """Stops finding matches once its work is spent: difflib takes cubic time on repeats."""

    def __init__(self, one: str, other: str) -> None:
        super().__init__(None, one, other, autojunk=False)
        self._pairs_left = _MOST_PAIRS

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        assert ahi is not None and bhi is not None  # ratio() always gives them
        self._pairs_left -= (ahi - alo) * (bhi - blo)
        if self._pairs_left < 0:
            return Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def _ending(sentence: str) -> str:
    """Korean negates at the end of a sentence; English anywhere."""
    text = normalised(re.sub(r"\([^()]*\)", "", without_notes(sentence)))
    return text[-_ENDING:] if is_korean(text) else text


def _is_negative(ending: str) -> bool:
    return bool(NEGATION.search(ending[-_PREDICATE:] if is_korean(ending) else ending))


def _sides(text: str) -> list[str]:
    return [bound.side for _, bound in bounded_figures(text) if bound.side]
