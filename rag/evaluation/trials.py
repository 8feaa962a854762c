"""What search and the answerer made of one question, judged against its labels."""

from collections.abc import Sequence
from dataclasses import dataclass

from rag.answers.answer import Answer
from rag.evaluation.metrics import Place, rank_of
from rag.evaluation.questions import Question
from rag.evidence.citation import Citation
from rag.search.results import SearchResult


@dataclass(frozen=True)
class Trial:
    """One question, with what search and the answerer made of it."""

    question: Question
    results: list[SearchResult]
    answer: Answer | None = None
    seconds: float = 0

    @property
    def places(self) -> list[Place]:
        return [(result.file, result.page) for result in self.results]

    @property
    def rank(self) -> int | None:
        return rank_of(self.question, self.places)

    @property
    def clause_rank(self) -> int | None:
        """Where the answering clause stands among distinct clauses."""
        seen: dict[tuple[str, str | None], int] = {}
        for result in self.results:
            rank = seen.setdefault((result.file, result.section), len(seen) + 1)
            if self.question.is_answered_in(result.file, result.section, result.text):
                return rank
        return None

    @property
    def is_sure(self) -> bool:
        """Whether the answer got the tick."""
        return self.answer is not None and self.answer.certainty == "sure"

    @property
    def citations(self) -> Sequence[Citation]:
        """All that the answer shows, with the tick or without."""
        return self.answer.citations if self.answer else ()

    @property
    def ticked(self) -> Sequence[Citation]:
        return self.citations if self.is_sure else ()

    @property
    def right_citations(self) -> list[bool]:
        return [self.question.is_answered_at(c.file, c.page) for c in self.ticked]

    @property
    def likely(self) -> tuple[SearchResult, ...]:
        """The clauses that were shown as likely. Those of an outcome "none" are not shown."""
        return self.answer.nearest if self.answer and self.answer.certainty != "none" else ()

    @property
    def shows_right_page(self) -> bool:
        shown: list[Citation | SearchResult] = [*self.citations, *self.likely]
        return any(self.question.is_answered_at(c.file, c.page) for c in shown)

    @property
    def cites_right_clause(self) -> bool:
        return any(self.question.is_answered_in(c.file, c.section, c.quote) for c in self.ticked)

    @property
    def shows_right_clause(self) -> bool:
        likely = (self.question.is_answered_in(c.file, c.section, c.text) for c in self.likely)
        cited = (self.question.is_answered_in(c.file, c.section, c.quote) for c in self.citations)
        return any(cited) or any(likely)

    @property
    def shows_evidence(self) -> bool:
        """Whether the answering words are among those that the user gets to read."""
        assert self.answer
        quotes = "".join(citation.quote for citation in self.answer.citations)
        texts = [self.answer.answer, quotes, *(clause.text for clause in self.likely)]
        return any(map(self.question.has_evidence_in, texts))
