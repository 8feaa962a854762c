"""Every floor on quality, measured with the real local models.

A floor stands just under the value measured today, leaving room for one case, since processors
round differently. Raise it when the result improves. Never lower it to let a change pass.
"""

import re

import pytest

from rag.insights.topics import grouped, meaning_vectors
from rag.library import engine_of
from rag.models.embedders import identify
from rag.settings import DEFAULT_EMBEDDER
from scripts.benchmark import topics, verification
from tests.support import ROOT, SHARED, needs_shared

pytestmark = pytest.mark.real_models

SLACK = 0.07  # a floor further than this under its result no longer guards it


def assert_floors(measured, floors):
    results = {name: round(measured[name], 3) for name in floors}
    assert {n: value for n, value in results.items() if value < floors[n]} == {}, "got worse"
    assert {n: value for n, value in results.items() if value > floors[n] + SLACK} == {}, (
        "got better: raise the floor"
    )


def metrics_of(rag, questions, index):
    report = rag("eval", questions, "--index", index, "--json").json
    return {name: metric["value"] for name, metric in report["metrics"].items()}


def rejected_shares(library, cases):
    return {
        kind: sum(fault is not None for _, fault in found) / len(found)
        for kind, found in verification.verdicts(library, cases).items()
    }


def test_search_and_answers_on_the_samples(rag, sample_index):
    assert_floors(
        metrics_of(rag, ROOT / "data/questions.jsonl", sample_index),
        {
            "hit@1": 0.93,
            "hit@5": 0.97,
            "clause_hit@1": 0.79,
            "shows_evidence": 0.95,
            "cites_right_page": 0.66,
            "right_words_when_answering": 1,
            "right_clause_when_answering": 1,
            "declines_unanswerable": 1,
            "none_for_off-topic": 1,
        },
    )


def test_paraphrases_pass_under_their_own_sentence_only(samples):
    rejected = rejected_shares(samples, verification.paraphrased)
    assert_floors(
        rejected | {"paraphrase passes": 1 - rejected["faithful paraphrase"]},
        {
            "paraphrase passes": 0.905,
            "paraphrase with figures, unrelated sentence": 1,
            "paraphrase without figures, unrelated sentence": 0.98,
        },
    )


def test_a_negated_sentence_is_rejected(samples):
    assert_floors(rejected_shares(samples, verification.negations), {"negation": 0.96})


def test_questions_are_grouped_by_topic(library):
    engine, labelled = engine_of(library), topics.read_set("choose")
    embedder = engine.models.embedder(identify(DEFAULT_EMBEDDER, None, engine.settings.cache))
    vectors = dict(zip(labelled, meaning_vectors(list(labelled), embedder), strict=True))
    precision, recall, _ = topics.scores(grouped(list(labelled), vectors), labelled)
    assert_floors({"precision": precision, "recall": recall}, {"precision": 0.74, "recall": 0.5})


@needs_shared
@pytest.mark.slow
def test_the_published_figures_hold_on_real_documents(rag, index):
    """The last column of the table in docs/figures.md, which the README repeats."""
    page = (ROOT / "docs/figures.md").read_text(encoding="utf-8")
    published = re.findall(r"\| `([\w@]+)` \| [\d.]+ \| ([\d.]+) \|", page)
    assert len(published) == 8
    rag("index", SHARED / "sets/policies-ko/docs", "--index", index)
    room = {"right_words_when_answering": 0.03}  # one case of its forty
    assert_floors(
        metrics_of(rag, SHARED / "sets/policies-ko/questions.jsonl", index),
        {name: round(float(value) - room.get(name, 0.02), 2) for name, value in published},
    )
