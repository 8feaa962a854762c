"""Puts a question file to a Library, and measures what comes back."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from rag.errors import RagError
from rag.evaluation.measures import answer_measures, clause_measures
from rag.evaluation.metrics import Measure, search_measures
from rag.evaluation.questions import Question
from rag.evaluation.trials import Trial
from rag.library import Library

_log = logging.getLogger(__name__)

_PASSAGES = 30


@dataclass(frozen=True)
class Miss:
    """A question that went wrong, and how."""

    id: str
    question: str
    problem: str
    expected: str
    got: str


@dataclass(frozen=True)
class Report:
    """What `rag eval` prints."""

    model: str
    questions: int
    metrics: dict[str, Measure]
    misses: list[Miss]


def evaluate(
    library: Library,
    questions: Sequence[Question],
    *,
    answers: bool = True,
    replay: bool = False,
    as_of: str | None = None,
    advance: Callable[[], object] = lambda: None,
) -> Report:
    """With `replay`, search uses each question's `searches` in place of its own words."""
    trials = []
    for question in with_indexed_names(library, questions):
        answer, started = None, time.perf_counter()
        try:
            if answers:
                answer = library.ask(question.question, file=question.within, as_of=as_of)
            seconds = time.perf_counter() - started
            queries = (replay and question.searches) or [question.question]
            found = [
                library.search(terms, k=_PASSAGES, file=question.within, as_of=as_of)
                for terms in (queries if question.is_answerable else [])
            ]
        except RagError as error:
            raise RagError(f"question {question.id}: {error}") from error
        results = [result for tier in zip_longest(*found) for result in tier if result]
        trials.append(Trial(question, results, answer, seconds))
        advance()
    measures = search_measures([trial.rank for trial in trials if trial.question.is_answerable])
    if answers:
        measures |= answer_measures(trials)
    measures |= clause_measures(trials)
    metrics = {name: measure for name, measure in measures.items() if measure}
    misses = [miss for trial in trials if (miss := _miss(trial))]
    return Report(library.model_name, len(trials), metrics, misses)


def with_indexed_names(library: Library, questions: Sequence[Question]) -> list[Question]:
    """A misspelt file name would otherwise pass for a failure of search."""
    listed = [d for d in library.documents() if d.status != "skipped"]
    names = {d.file: d.duplicate_of or d.file for d in listed}
    resolved = []
    for question in questions:
        if question.is_answerable:
            file = (question.file or "").replace("\\", "/")
            found = (
                {names[file]}
                if file in names
                else {v for n, v in names.items() if n.endswith(f"/{file}")}
            )
            cause = "names several indexed files" if found else "is not in the index"
            if len(found) == 1:
                question = replace(question, file=found.pop())
            elif question.by_thumb:  # nobody misspelt it: it has gone since
                _log.warning(
                    "question %s: %s %s; it counts as unlabelled", question.id, file, cause
                )
                question = replace(question, pages=(), by_clause=False, is_labelled=False)
            else:
                raise RagError(f"question {question.id}: {file} {cause}")
        resolved.append(question)
    return resolved


def _miss(trial: Trial) -> Miss | None:
    question, answer = trial.question, trial.answer
    if not question.is_labelled:
        return None
    got: list[tuple[str | None, int | None]] = list(trial.places[:1])
    problems = []
    if question.is_answerable and trial.rank != 1:
        problems.append(f"search rank {trial.rank}" if trial.rank else "not in the first 10 pages")
    if answer and answer.claims and not any(trial.right_citations):
        problems.append(
            "cited a wrong page" if question.is_answerable else "answered the unanswerable"
        )
        got = [(citation.file, citation.page) for citation in answer.citations]
    elif answer and answer.claims and question.by_clause and not trial.cites_right_clause:
        problems.append(f"cited a wrong clause, {answer.citations[0].section}")
    elif answer and question.is_answerable and not answer.claims:
        problems.append("only likely" if answer.certainty == "likely" else answer.status)
    if not problems:
        return None
    expected = "no answer"
    if question.pages:
        expected = f"{question.file} p. {', '.join(map(str, question.pages))}"
    elif question.is_answerable:
        expected = f"{question.file} {question.section or ''}".strip()
    found = ", ".join(f"{file} p. {page or '-'}" for file, page in dict.fromkeys(got))
    return Miss(question.id, question.question, "; ".join(problems), expected, found)
