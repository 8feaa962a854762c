"""Fits certainty to an index's own embedder and reranker, from labelled questions."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rag.answers.answering import Run, Services
from rag.answers.quoting.answerer import SEARCHED, model_names
from rag.answers.quoting.certainty import FILE_NAME, Coefficients, Fit, attempt
from rag.answers.quoting.leads import Lead
from rag.answers.quoting.question import case_of
from rag.errors import RagError
from rag.evaluation.questions import Question
from rag.evaluation.run import with_indexed_names
from rag.library import Library, engine_of
from rag.messages import Note
from rag.search.results import Hit
from rag.store.names import find_document

_FEWEST = 5  # of each outcome
_RIDGE = 3.0  # pulls standardised weights toward zero, so that few questions give a timid fit
_OFF_TOPIC = ("off_topic", "off-topic")
_SHOWN = 3


class Sample(NamedTuple):
    """The features of one attempt, and how it turned out."""

    features: Mapping[str, float]
    is_right: bool
    is_on_topic: bool | None  # None: neither showing its clauses nor hiding them would be wrong
    may_be_sure: bool = True  # the case does not bar its lead


def fit_certainty(
    library: Library,
    questions: Sequence[Question],
    *,
    as_of: str | None = None,
    advance: Callable[[], object] = lambda: None,
) -> str:
    """Saves the fit where this index's questions will find it, and returns that file."""
    engine = engine_of(library)
    with engine.services(Run(), as_of) as services:
        samples = samples_of(with_indexed_names(library, questions), services, advance)
        embedder, reranker = model_names(services)
    engine.store.write_small_file(FILE_NAME, fitted(samples, embedder, reranker).to_json())
    return engine.store.place_of(FILE_NAME)


def fitted(samples: Sequence[Sample], embedder: str, reranker: str) -> Fit:
    """The two logistic fits of these samples."""
    on_topic = [(s.features, s.is_on_topic) for s in samples if s.is_on_topic is not None]
    return Fit(
        embedder=embedder,
        reranker=reranker,
        questions=len(samples),
        right=logistic([(sample.features, sample.is_right) for sample in samples]),
        on_topic=logistic(on_topic),
    )


def samples_of(
    questions: Sequence[Question], services: Services, advance: Callable[[], object] = lambda: None
) -> list[Sample]:
    """A sample for each labelled question that finds anything."""
    has_off_topic = any(question.kind in _OFF_TOPIC for question in questions)
    samples = []
    for question in questions:
        advance()
        if question.is_labelled and (tried := attempt(hits_for(question, services), services)):
            is_off_topic = (
                question.kind in _OFF_TOPIC if has_off_topic else not question.is_answerable
            )
            is_found = any(_is_on_right_page(question, hit) for hit in tried.hits[:_SHOWN])
            on_topic = True if is_found else False if is_off_topic else None
            samples.append(
                Sample(tried.features, is_right(question, tried.lead), on_topic, not tried.bar)
            )
    return samples


def hits_for(question: Question, services: Services) -> list[Hit]:
    """What the first search of a quoted answer finds."""
    within = find_document(services.snapshot, question.within) if question.within else None
    case = case_of(question.question, question.earlier)
    return services.lead_searcher.search(case, SEARCHED, within)


def is_right(question: Question, lead: Lead) -> bool:
    """By its words where the question gives them, else by its clause, else by its page."""
    cited = [citation for part in lead.parts for citation in part.citations]
    if question.evidence:
        return question.is_decided_by(cited)
    if question.names_its_clause:
        return any(question.is_answered_in(c.file, c.section, c.quote) for c in cited)
    return any(question.is_answered_at(c.file, c.page) for c in cited)


def _is_on_right_page(question: Question, hit: Hit) -> bool:
    document = hit.passage.document
    return question.is_answered_at(document.name, hit.passage.page if document.paged else None)


def logistic(cases: Sequence[tuple[Mapping[str, float], bool]]) -> Coefficients:
    """Ridge logistic regression, by Newton's method."""
    outcomes = np.array([outcome for _, outcome in cases], dtype=float)
    if min(outcomes.sum(), len(cases) - outcomes.sum()) < _FEWEST:
        raise RagError(Note("evaluation.too_few_to_fit", fewest=_FEWEST))
    names = list(dict.fromkeys(name for own, _ in cases for name in own))
    features = np.array([[own.get(name, 0) for name in names] for own, _ in cases], dtype=float)
    centre, spread = features.mean(axis=0), np.maximum(features.std(axis=0), 0.1)
    design = np.column_stack([(features - centre) / spread, np.ones(len(cases))])
    ridge = np.diag([*[_RIDGE] * len(names), 1e-6])
    weights = np.zeros(len(names) + 1)
    for _ in range(25):
        chances = 0.5 * (1 + np.tanh(design @ weights / 2))
        curvature = design.T @ (design * (chances * (1 - chances))[:, None]) + ridge
        weights += np.linalg.solve(curvature, design.T @ (outcomes - chances) - ridge @ weights)
    slopes = weights[:-1] / spread
    by_name = {"bias": weights[-1] - slopes @ centre, **dict(zip(names, slopes, strict=True))}
    return {name: round(float(weight), 4) for name, weight in by_name.items()}
