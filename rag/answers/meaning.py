"""The estimated checks: is the evidence about what the claim says, and not its reverse?"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from rag.answers.bounds import NEGATION, bound_of
from rag.answers.evidence import Evidence
from rag.answers.figures import figures_in, normalised
from rag.documents.markers import without_notes
from rag.index.terms import terms_of
from rag.models.shelf import Models

_SHARED_TERMS = 0.6
_LOWEST_RELEVANCE = -1.5
_ENDING, _PREDICATE = 45, 14  # characters
_NEAR_COPY = 0.75


def unrelated(claim: str, evidence: Sequence[Evidence], models: Models) -> str | None:
    text = " ".join(item.text for item in evidence)
    context = " > ".join(dict.fromkeys(h for item in evidence for h in item.context))
    terms = set(terms_of(claim))
    if terms and len(terms & set(terms_of(f"{context} {text}"))) >= _SHARED_TERMS * len(terms):
        return None
    if max(models.reranker().scores(claim, [text, f"{context}\n{text}"])) >= _LOWEST_RELEVANCE:
        return None
    return "the evidence is about something else"


def reversed_copy(claim: str, evidence: Sequence[Evidence]) -> str | None:
    """Catches only a near copy with a "not" put in or taken out, never a reworded reversal."""
    said = _ending(claim)
    originals = [
        ending
        for ending in (_ending(item.quote) for item in evidence)
        if SequenceMatcher(None, said, ending, autojunk=False).ratio() >= _NEAR_COPY
        and _sides(said) == _sides(ending)  # "not after 7 days" restates "within 7 days"
    ]
    # A claim may join a rule and its exception, so any cited sentence can supply its "not".
    if originals and all(_is_negative(said) != _is_negative(_ending(e.quote)) for e in evidence):
        return "the evidence says the opposite"
    return None


def _ending(sentence: str) -> str:
    """Korean negates at the end of a sentence; English anywhere."""
    text = normalised(re.sub(r"\([^()]*\)", "", without_notes(sentence)))
    return text if text.isascii() else text[-_ENDING:]


def _is_negative(ending: str) -> bool:
    return bool(NEGATION.search(ending if ending.isascii() else ending[-_PREDICATE:]))


def _sides(text: str) -> list[str]:
    return [side for figure in figures_in(text) if (side := bound_of(figure, text).side)]
