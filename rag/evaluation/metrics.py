"""Judges each question's outcome against its labels, and sums the outcomes up as metrics."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean, median, stdev

from rag.answers.answer import Answer
from rag.evaluation.questions import Question
from rag.evidence.evidence import Citation
from rag.search.results import SearchResult
from rag.text.strings import squash

# Rates and means, each with a 95% interval.

_Z = 1.96
DEEPEST_RANK = 10

Place = tuple[str, int | None]


@dataclass(frozen=True)
class Measure:
    """A figure, how many cases it is from, and for a rate its 95% interval."""

    value: float
    count: int
    low: float | None = None
    high: float | None = None


def rate(outcomes: Iterable[object]) -> Measure | None:
    """Wilson's interval, which stays honest for few questions and rates near 0 or 1."""
    flags = [bool(outcome) for outcome in outcomes]
    if not (n := len(flags)):
        return None
    share = sum(flags) / n
    centre = (share + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    half = _Z * math.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
    return Measure(share, n, max(0.0, centre - half), min(1.0, centre + half))


def mean_reciprocal_rank(ranks: Sequence[int | None]) -> Measure | None:
    values = [1 / rank if rank else 0.0 for rank in ranks]
    if not values:
        return None
    half = _Z * stdev(values) / math.sqrt(len(values)) if len(values) > 1 else 1.0
    centre = mean(values)
    return Measure(centre, len(values), max(0.0, centre - half), min(1.0, centre + half))


def rank_of(question: Question, places: Iterable[Place]) -> int | None:
    """Where the first right page stands among distinct pages."""
    pages = list(dict.fromkeys(places))[:DEEPEST_RANK]
    return next((n for n, place in enumerate(pages, 1) if question.is_answered_at(*place)), None)


def search_measures(ranks: Sequence[int | None]) -> dict[str, Measure | None]:
    return {
        "hit@1": rate(rank == 1 for rank in ranks),
        "hit@3": rate(rank and rank <= 3 for rank in ranks),
        "hit@5": rate(rank and rank <= 5 for rank in ranks),
        "mrr": mean_reciprocal_rank(ranks),
    }


# What search and the answerer made of one question, judged against its labels.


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
    def is_ticked_rightly(self) -> bool:
        """Whether the ticked words decide the asker's case."""
        return self.is_sure and self.question.is_decided_by(self.ticked)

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

    @property
    def marks_evidence(self) -> bool:
        """Whether they are ticked, or marked in a likely clause, and so not folded away."""
        marked = ["\n".join(clause.marked) for clause in self.likely]
        ticked = [
            "\n".join(c.headers or c.quote for c in self.ticked),
            "".join(c.quote for c in self.ticked),
        ]
        return any(map(self.question.has_evidence_in, [*ticked, *marked]))


# The figures that `rag eval` reports of answers and of clauses.


def answer_measures(trials: list[Trial]) -> dict[str, Measure | None]:
    """The measures of answers by page. To decline is to answer without the tick."""
    pairs = [(trial, trial.answer) for trial in trials if trial.answer]
    answerable = [(trial, answer) for trial, answer in pairs if trial.question.is_answerable]
    unanswerable = [(trial, answer) for trial, answer in pairs if trial.question.is_unanswerable]
    labelled = answerable + unanswerable
    unlabelled = [answer for trial, answer in pairs if not trial.question.is_labelled]
    answers = [answer for _, answer in pairs]

    def middle(values: list[float] | list[int]) -> Measure | None:
        return Measure(median(values), len(values)) if values else None

    tokens = [answer.usage.input_tokens + answer.usage.output_tokens for answer in answers]
    kinds = sorted({trial.question.kind for trial, _ in unanswerable if trial.question.kind})
    return {
        "cites_right_page": rate(any(trial.right_citations) for trial, _ in answerable),
        "quotes_evidence": rate(
            squash(trial.question.evidence) in squash("".join(c.quote for c in trial.ticked))
            for trial, _ in answerable
            if trial.question.evidence
        ),
        "right_when_answering": rate(any(t.right_citations) for t, _ in labelled if t.is_sure),
        "right_citations": rate(right for trial, _ in labelled for right in trial.right_citations),
        "declines_answerable": rate(not trial.is_sure for trial, _ in answerable),
        "declines_unanswerable": rate(not trial.is_sure for trial, _ in unanswerable),
        **{
            f"declines_{kind}": rate(
                not t.is_sure for t, _ in unanswerable if t.question.kind == kind
            )
            for kind in kinds
            if len(kinds) > 1
        },
        **{
            f"none_for_{kind}": rate(
                a.certainty == "none" for t, a in unanswerable if t.question.kind == kind
            )
            for kind in kinds
        },
        "shows_right_page": rate(trial.shows_right_page for trial, _ in answerable),
        "shows_evidence": rate(t.shows_evidence for t, _ in answerable if t.question.evidence),
        **{
            f"unlabelled_{certainty}": rate(answer.certainty == certainty for answer in unlabelled)
            for certainty in ("sure", "likely", "none")
        },
        "median_quote_length": middle([len(c.quote) for a in answers for c in a.citations]),
        "median_answer_length": middle([len(a.answer) for t, a in pairs if t.is_sure]),
        "median_seconds": middle([trial.seconds for trial in trials]),
        "mean_tokens": Measure(mean(tokens), len(tokens)),
    }


def clause_measures(trials: list[Trial]) -> dict[str, Measure | None]:
    """The measures by clause, which are stricter than those by page and need no pages."""
    named = [trial for trial in trials if trial.question.names_its_clause]
    if not named:
        return {}
    answered = [trial for trial in named if trial.answer]
    judged = [*named, *(trial for trial in trials if trial.question.is_unanswerable)]
    ticks = [trial.cites_right_clause for trial in judged if trial.is_sure]
    return {
        "clause_hit@1": rate(trial.clause_rank == 1 for trial in named),
        "clause_hit@3": rate(trial.clause_rank in (1, 2, 3) for trial in named),
        "cites_right_clause": rate(trial.cites_right_clause for trial in answered),
        "shows_right_clause": rate(trial.shows_right_clause for trial in answered),
        "right_clause_when_answering": rate(ticks),
        "wrong_ticks": Measure(ticks.count(False), len(ticks)) if answered else None,
    }


def word_measures(trials: list[Trial]) -> dict[str, Measure | None]:
    """The measures by the ticked words, which are the strictest, for questions with `evidence`."""
    worded = [t for t in trials if t.answer and t.question.is_answerable and t.question.evidence]
    if not worded:
        return {}
    ticks = [t for t in (*worded, *(t for t in trials if t.question.is_unanswerable)) if t.is_sure]
    lengths = [sum(len(citation.quote) for citation in trial.ticked) for trial in ticks]
    kinds = sorted({trial.question.kind for trial in worded if trial.question.kind})
    return {
        "right_words_when_answering": rate(trial.is_ticked_rightly for trial in ticks),
        "ticks_right_words": rate(trial.is_ticked_rightly for trial in worded),
        **{
            f"ticks_right_{kind}": rate(
                t.is_ticked_rightly for t in worded if t.question.kind == kind
            )
            for kind in kinds
            if len(kinds) > 1
        },
        "marks_evidence": rate(trial.marks_evidence for trial in worded),
        "median_ticked_length": Measure(median(lengths), len(lengths)) if lengths else None,
    }
