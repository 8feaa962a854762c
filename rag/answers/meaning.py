"""The estimated check: is the evidence about what the claim says?"""

from collections.abc import Sequence

from rag.answers.evidence import Evidence
from rag.index.terms import terms_of
from rag.models.shelf import Models

_SHARED_TERMS = 0.6
_LOWEST_RELEVANCE = -2.0


def unrelated(claim: str, evidence: Sequence[Evidence], models: Models) -> str | None:
    text = " ".join(item.text for item in evidence)
    context = " > ".join(dict.fromkeys(h for item in evidence for h in item.context))
    terms = set(terms_of(claim))
    if terms and len(terms & set(terms_of(f"{context} {text}"))) >= _SHARED_TERMS * len(terms):
        return None
    if models.reranker().scores(claim, [f"{context}\n{text}"])[0] >= _LOWEST_RELEVANCE:
        return None
    return "the evidence is about something else"
