"""Fits certainty to an index's own embedder and reranker, from labelled questions."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rag.answers.answering import Run, Services
from rag.answers.quoting.answerer import SEARCHED, model_names
from rag.answers.quoting.certainty import FILE_NAME, Attempt, Coefficients, Fit, attempt
from rag.errors import RagError
from rag.evaluation.questions import Question
from rag.evaluation.run import with_indexed_names
from rag.evidence.reader import clause_of
from rag.library import Library, engine_of
from rag.messages import Note
from rag.search.results import Hit
from rag.store.names import find_document

_FEWEST = 5  # of each outcome
_RIDGE = 3.0  # pulls standardised weights toward zero, so that few questions give a timid fit
_OFF_TOPIC = ("off_topic", "off-topic")
_SHOWN, _CLAUSE_ROOM = 3, 1600


class Sample(NamedTuple):
    """The features of one attempt, and how it turned out."""

    features: Mapping[str, float]
    is_right: bool
    is_on_topic: bool | None  # None: neither showing its clauses nor hiding them would be wrong


def fit_certainty(
    library: Library,
    questions: Sequence[Question],
    *,
    as_of: str | None = None,
    advance: Callable[[], object] = lambda: None,
) -> str:
    """Saves the fit where this index's questions will find it, and returns that file."""
    engine, samples = engine_of(library), []
    has_off_topic = any(question.kind in _OFF_TOPIC for question in questions)
    with engine.services(Run(), as_of) as services:
        for question in with_indexed_names(library, questions):
            advance()
            if not question.is_labelled:
                continue
            within = find_document(services.snapshot, question.within) if question.within else None
            hits = services.lead_searcher.search(question.question, SEARCHED, within)
            if tried := attempt(hits, services):
                samples.append(sample_of(question, tried, services, has_off_topic=has_off_topic))
        embedder, reranker = model_names(services)
    fit = Fit(
        embedder=embedder,
        reranker=reranker,
        questions=len(samples),
        right=logistic([(sample.features, sample.is_right) for sample in samples]),
        on_topic=logistic(
            [(s.features, s.is_on_topic) for s in samples if s.is_on_topic is not None]
        ),
    )
    engine.store.write_small_file(FILE_NAME, fit.to_json())
    return engine.store.place_of(FILE_NAME)


def sample_of(
    question: Question, tried: Attempt, services: Services, *, has_off_topic: bool
) -> Sample:
    """A lead is right on a right page, and in the answering clause where that is labelled."""

    def is_found(hit: Hit) -> bool:
        document = hit.passage.document
        return question.is_answered_at(document.name, hit.passage.page if document.paged else None)

    lead = tried.lead.evidence
    cited = lead.citations[0]
    is_right = any(question.is_answered_at(c.file, c.page) for c in lead.citations)
    if is_right and question.names_its_clause:
        clause = "\n".join(e.text for e in clause_of(services.reader, lead, _CLAUSE_ROOM) if e)
        is_right = question.is_answered_in(cited.file, cited.section, clause)
    if any(map(is_found, tried.hits[:_SHOWN])):
        return Sample(tried.features, is_right, True)
    is_off_topic = question.kind in _OFF_TOPIC if has_off_topic else not question.is_answerable
    return Sample(tried.features, is_right, False if is_off_topic else None)


def logistic(cases: Sequence[tuple[Mapping[str, float], bool]]) -> Coefficients:
    """Ridge logistic regression, by Newton's method."""
    outcomes = np.array([outcome for _, outcome in cases], dtype=float)
    if min(outcomes.sum(), len(cases) - outcomes.sum()) < _FEWEST:
        raise RagError(Note("evaluation.too_few_to_fit", fewest=_FEWEST))
    names = list(cases[0][0])
    features = np.array([[own[name] for name in names] for own, _ in cases], dtype=float)
    centre, spread = features.mean(axis=0), np.maximum(features.std(axis=0), 0.1)
    design = np.column_stack([(features - centre) / spread, np.ones(len(cases))])
    ridge = np.diag([*[_RIDGE] * len(names), 1e-6])
    weights = np.zeros(len(names) + 1)
    for _ in range(25):
        chances = 0.5 * (1 + np.tanh(design @ weights / 2))
        curvature = design.T @ (design * (chances * (1 - chances))[:, None]) + ridge
        weights += np.linalg.solve(curvature, design.T @ (outcomes - chances) - ridge @ weights)
    slopes = weights[:-1] / spread
    fitted = {"bias": weights[-1] - slopes @ centre, **dict(zip(names, slopes, strict=True))}
    return {name: round(float(weight), 4) for name, weight in fitted.items()}
