"""Answers with no language model: sure, with quotes; likely, with whole clauses; or none."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from rag.answers.answer import Answer
from rag.answers.assembly import Conclusion, Supported, assemble
from rag.answers.choices import choices_among
from rag.answers.quoting.asking import parts_of
from rag.answers.quoting.attempts import Attempt, attempt
from rag.answers.quoting.certainty import Fit, chance, fit_for
from rag.answers.quoting.follow_up import split_follow_up, surely_leans_back, topic_of
from rag.answers.quoting.lookups import looked_up
from rag.answers.quoting.statements import in_its_clause, likely_clauses, statements
from rag.answers.request import Request
from rag.answers.run import Event, Run
from rag.answers.services import Services
from rag.messages import Note
from rag.search.results import Hit, SearchResult
from rag.search.thresholds import LIKELY, SURE
from rag.settings import MAX_QUESTION_LENGTH
from rag.store.protocol import Store
from rag.text.words import topic_words

SEARCHED = 10  # passages
_ABOUT_THE_NEW_PART = 0.5  # of its words, in a passage that answers a follow-up


@dataclass(frozen=True)
class QuotingAnswerer:
    """`Answerer` that writes nothing of its own, so that there is nothing to verify."""

    store: Store  # where an index's own fit is

    def answer(self, request: Request, run: Run, services: Services) -> Answer:
        conclusion = looked_up(request, services)
        if conclusion is None:
            fit, is_own = fit_for(*model_names(services), self.store)
            if not is_own:
                run.warn(Note("answers.unfitted"))
            conclusion = _Quoting(request, run, services, fit).conclusion()
        return assemble(conclusion, request, run, services)

    def first_calls(self, request: Request, run: Run, services: Services) -> list[dict[str, Any]]:
        return [{"tool": "search", "arguments": {"terms": request.question}}]


def model_names(services: Services) -> tuple[str, str]:
    """The embedder and the reranker, as a fit names them."""
    embedder = services.snapshot.manifest.embedder
    return embedder.name if embedder else "", services.models.settings.reranker


@dataclass(frozen=True)
class _Quoting:
    """Tries each part of one question, in each way that it can be read."""

    request: Request
    run: Run
    services: Services
    fit: Fit

    def conclusion(self) -> Conclusion:
        first, *others = parts = parts_of(self.request.question)
        attempts = [self._opening(first)]
        for part in others:  # "…, 배송비는 누가 내요?" goes on about the first part's subject
            attempts.append(self._best_reading(topic_of(first), part, leans_back=False))
        sure = [tried for tried in attempts if tried and self._chance(tried) >= SURE]
        unsure = [(p, tried) for p, tried in zip(parts, attempts, strict=True) if tried not in sure]
        worth_reading = [
            tried.hits
            for _, tried in unsure
            if tried and chance(self.fit.on_topic, tried.features) >= LIKELY
        ]
        in_turn = list(filter(None, chain.from_iterable(zip_longest(*worth_reading))))
        likely = likely_clauses(in_turn, self.services)
        if not sure:
            return Conclusion(likely=likely)
        missing = " / ".join(part for part, _ in unsure) if unsure else None
        return self._stated(sure, missing, likely)

    def _stated(
        self, sure: list[Attempt], missing: str | None, likely: list[SearchResult]
    ) -> Conclusion:
        supported: dict[str, Supported] = {}
        choices: Sequence[str] = ()
        clauses, after = [], []
        for tried in sure:
            stated = statements(tried.lead.evidence, tried.query, self.services)
            clauses.append(in_its_clause(tried.lead.evidence, stated, self.services))
            if tried.other:
                file = tried.other.hit.passage.document.name
                theirs = statements(tried.other.evidence, tried.query, self.services)[0]
                stated.append(Supported(f"{file}: {theirs.text}", theirs.evidence))
                after.append(
                    Note("answers.differs", file=file, used=tried.lead.hit.passage.document.name)
                )
                choices = choices_among([tried.lead.evidence, tried.other.evidence])
            for claim in stated:
                supported.setdefault(claim.text, claim)
        return Conclusion(
            list(supported.values()),
            missing=missing,
            likely=likely,
            clauses=list(dict.fromkeys(tuple(lines) for lines in clauses if lines)),
            after=after,
            choices=choices,
        )

    def _opening(self, question: str) -> Attempt | None:
        earlier = [asked[:MAX_QUESTION_LENGTH] for asked, _ in self.request.history]
        if follow_up := split_follow_up(question, earlier):
            topic, new = follow_up
            return self._best_reading(topic, new, leans_back=surely_leans_back(question))
        return attempt(self._search(question), self.services)

    def _best_reading(self, topic: str, new: str, *, leans_back: bool) -> Attempt | None:
        """The new part under the earlier topic, or by itself."""
        by_itself = None
        if stands_alone := not leans_back and len(topic_words(new)) > 1:
            by_itself = attempt(self._search(new), self.services)
            if self._chance(by_itself) >= SURE:
                return by_itself
        query = self.services.searcher.query(new, self.request.within)
        # Only a passage about the new part will do, or the last answer would come again.
        hits = [
            hit
            for hit in self._search(f"{topic} {new}")
            if not query.words or query.coverage(hit.passage.text) >= _ABOUT_THE_NEW_PART
        ]
        carried = attempt(hits, self.services, query)
        if self._chance(carried) >= SURE:
            return carried
        if not stands_alone:
            by_itself = attempt(self._search(new), self.services)
        return max(carried, by_itself, key=self._chance)

    def _chance(self, tried: Attempt | None) -> float:
        return chance(self.fit.right, tried.features) if tried and not tried.is_wrong_row else 0

    def _search(self, terms: str) -> Sequence[Hit]:
        self.run.report(Event("call", "search", {"terms": terms}))
        hits = self.run.search(self.services.lead_searcher, terms, SEARCHED, self.request.within)
        found = [f"{hit.score:5.1f} {hit.passage.heading}" for hit in hits[:5]]
        self.run.report(Event("result", "search", {"text": "\n".join(found)}))
        return hits
