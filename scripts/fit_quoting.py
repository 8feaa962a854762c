"""Fits the weights that rank statements, and then certainty, on labelled questions.

    python -m scripts.fit_quoting WORK

The collections are data/calibration and those of data/cases/fitting. WORK/NAME is an index of the
documents that the sources.jsonl of collection NAME lists. The two files in rag/answers/quoting are
written again. It prints the curve from which SURE is chosen, with each collection judged by a fit
on the others.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from rag import Library
from rag.answers.answering import Run, Services
from rag.answers.quoting import certainty, leads
from rag.evaluation.fitting import Sample, fitted, hits_for, is_right, logistic, samples_of
from rag.evaluation.questions import Question, read_questions
from rag.library import engine_of
from rag.settings import DEFAULT_EMBEDDER, DEFAULT_RERANKER

DATA = Path(__file__).parents[1] / "data"
CASES, CALIBRATION = DATA / "cases" / "fitting", DATA / "calibration"
_RERANKED = 10  # more than an answer reads, so that the fit sees what it should have read
_RIDGE, _STEPS, _RATE = 4.0, 600, 0.05
# What the cases are too few to teach. The ridge pulls toward these weights, and the others to zero.
_PRIORS = {
    "named": 6.0,
    "demoted": -3.0,
    "opposite": -3.0,
    "affirms": -2.0,
    "addendum": -1.5,
    "on_the_rule_itself": -2.0,
    "ruled_out": -2.0,
    "side_lacking": -1.5,
    "statute": -2.5,
    "other_scope": -1.5,
    "opens_topic": 1.0,
}
_STRAYS = 12  # questions that are also asked of each collection's farthest other, as off topic
_FARTHEST = {"money": "university", "public": "money"}

Ranked = list[tuple[leads.Features, bool]]  # one question's leads, and whether each is right


@contextmanager
def services_of(index: Path) -> Iterator[Services]:
    with engine_of(Library(index, model="quote")).services(Run()) as services:
        yield services


def ranked(questions: Sequence[Question], services: Services) -> Iterator[Ranked]:
    for question in questions:
        if question.is_answerable and (hits := hits_for(question, services)):
            unread = leads.unread_leads(hits, services)[:_RERANKED]
            found = leads.read_leads(unread, services) if unread else []
            yield [(lead.features, is_right(question, lead)) for lead in found]


def ranking_weights(lists: Sequence[Ranked]) -> dict[str, float]:
    """Those under which a softmax over each question's leads gives most to the right ones."""
    lists = [own for own in lists if len({right for _, right in own}) == 2]
    names = list(dict.fromkeys(name for own in lists for features, _ in own for name in features))
    rows = np.array([[f.get(name, 0) for name in names] for own in lists for f, _ in own], float)
    right = np.array([right for own in lists for _, right in own])
    question = np.repeat(np.arange(len(lists)), [len(own) for own in lists])
    spread = np.maximum(rows.std(axis=0), 0.3)
    rows = (rows - rows.mean(axis=0)) / spread
    priors = np.array([_PRIORS.get(name, 0) for name in names]) * spread
    weights, speed = priors.copy(), np.zeros(len(names))
    for _ in range(_STEPS):
        odds = np.exp(rows @ weights)
        given = odds / np.bincount(question, odds)[question]
        wanted = odds * right / np.bincount(question, odds * right)[question]
        speed = 0.9 * speed + (rows.T @ (wanted - given) - _RIDGE * (weights - priors)) / len(lists)
        weights += _RATE * speed
    return {name: round(float(w), 3) for name, w in zip(names, weights / spread, strict=True)}


def off_topic(name: str) -> list[Question]:
    """Everyday questions on no policy, and some that were written for a far collection."""
    if name == CALIBRATION.name:
        return []  # it has its own
    calibration = read_questions(CALIBRATION / "questions.jsonl")
    far = read_questions(CASES / _FARTHEST.get(name, "money") / "questions.jsonl")
    strays = [*far[:: len(far) // _STRAYS], *(q for q in calibration if q.kind == "off_topic")]
    return [Question(id=q.id, question=q.question, kind="off_topic") for q in strays]


def curve(samples: dict[str, list[Sample]]) -> Iterator[str]:
    judged = []
    for name, own in samples.items():
        others = [s for other, theirs in samples.items() if other != name for s in theirs]
        weights = logistic([(sample.features, sample.is_right) for sample in others])
        judged += [
            (certainty.chance(weights, s.features), s.is_right) for s in own if s.may_be_sure
        ]
    for cut in (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95):
        ticks = [right for chance, right in judged if chance >= cut]
        yield f"from {cut:.2f}: {len(ticks)} ticks, {sum(ticks) / max(1, len(ticks)):.3f} right"


def main(work: Path) -> None:
    folders = [*sorted(CASES.iterdir()), CALIBRATION]
    questions = {own.name: read_questions(own / "questions.jsonl") for own in folders}
    lists: list[Ranked] = []
    for name, own in questions.items():
        with services_of(work / name) as services:
            lists += ranked(own, services)
    leads.WEIGHTS.write_text(f"{json.dumps(ranking_weights(lists), indent=2)}\n")
    leads.ranking_weights.cache_clear()
    samples, strays = {}, []
    for name, own in questions.items():
        with services_of(work / name) as services:
            found = samples_of([*own, *off_topic(name)], services)
        # Strays teach what is on topic. For `right` they would only be easy cases.
        strays += [sample for sample in found if sample.is_on_topic is False]
        samples[name] = [sample for sample in found if sample.is_on_topic is not False]
    asked = [sample for own in samples.values() for sample in own]
    fit = fitted([*asked, *strays], DEFAULT_EMBEDDER, DEFAULT_RERANKER)
    right = logistic([(sample.features, sample.is_right) for sample in asked])
    certainty.BUILT_IN.write_bytes(replace(fit, right=right).to_json())
    print("\n".join(curve(samples)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
