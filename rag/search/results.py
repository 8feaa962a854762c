"""What a search finds: hits inside, and results for the caller."""

from dataclasses import dataclass

from rag.editions.standing import Standing
from rag.models.cross_encoders import probability
from rag.search.query import Query
from rag.store.stored import StoredPassage

_NAMED_BONUS, _DEMOTION = 6, 4  # beside the logit, in a hit's score


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    """A passage that a search found. `score` orders results; it is no probability."""

    file: str
    page: int | None
    section: str | None
    text: str
    score: float
    effective_date: str | None = None
    in_force: bool = True
    # The numbers in the document of its first sentence, which may be its heading, and its last.
    sentence: int | None = None
    last_sentence: int | None = None
    marked: tuple[str, ...] = ()  # in a clause that an answer shows, the sentences to read first


@dataclass(frozen=True)
class Hit:
    """A passage that a search found, with what each stage thought of it."""

    passage: StoredPassage
    query: Query
    logit: float  # the reranker's
    fused: float  # 1: first by both keywords and vectors
    named: bool  # the query names this clause by its number
    is_demoted: bool  # a blank form, a draft or repealed rule, or the opposite of the case
    fused_weight: float  # beside the logit

    @property
    def score(self) -> float:
        """What hits are ordered by."""
        score = self.logit + self.fused_weight * self.fused + (_NAMED_BONUS if self.named else 0)
        return score - _DEMOTION if self.is_demoted else score

    @property
    def relevance(self) -> float:
        """The probability that it answers, by the reranker alone."""
        return probability(self.logit)


def result_of(hit: Hit, standing: Standing) -> SearchResult:
    """A hit as callers see it. `standing` is that of its document."""
    passage, document = hit.passage, hit.passage.document
    return SearchResult(
        file=document.name,
        page=passage.page if document.paged else None,
        section=passage.section,
        text=passage.text,
        score=round(hit.score, 4),
        effective_date=document.effective_date,
        in_force=standing.in_force_at(passage.last_sentence),
        sentence=passage.first_sentence,
        last_sentence=passage.last_sentence,
    )
