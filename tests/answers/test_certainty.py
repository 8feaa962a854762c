"""The three outcomes, and fitting them to other models."""

import shutil

import numpy as np
import pytest

from rag import Library, RagError
from rag.answers.quoting.certainty import chance
from rag.evaluation.fitting import logistic
from tests.support import DEFECT_QUESTION, ROOT
from tests.support.certainty import with_chances


@pytest.fixture
def own_index(sample_index, index):
    return shutil.copytree(sample_index, index)


def test_likely_has_whole_clauses_and_no_claim(own_index):
    answer = with_chances(own_index, -9, 9).ask(DEFECT_QUESTION)
    assert (answer.status, answer.certainty) == ("not_found", "likely")
    assert (answer.claims, answer.citations) == ((), ())
    assert len({clause.section for clause in answer.nearest}) == len(answer.nearest) <= 3
    (whole,) = Library(own_index).read_clause("환불교환정책.pdf", "제4조")
    assert whole.text in [clause.text for clause in answer.nearest]
    assert str(answer).startswith("확실하지 않습니다.")
    assert all(words in str(answer) for clause in answer.nearest for words in clause.marked)
    assert "30일 이내" in answer.nearest[0].marked[0]
    assert "3개월" in whole.text and "3개월" not in str(answer)  # folded


def test_none_shows_no_text(own_index):
    answer = with_chances(own_index, -9, -9).ask(DEFECT_QUESTION)
    assert (answer.status, answer.certainty) == ("not_found", "none")
    assert "30일" not in str(answer)


def test_other_models_are_warned_of_until_they_are_fitted(rag, own_index, environment):
    assert Library(own_index).ask(DEFECT_QUESTION).warnings == ()
    environment(RAG_RERANKER="someone/else")
    assert "--fit" in Library(own_index).ask(DEFECT_QUESTION).warnings[0]
    outcome = rag(
        "eval", ROOT / "data/questions.jsonl", "--fit", "--search-only", "--index", own_index
    )
    assert (outcome.status, "measure on others" in outcome.err) == (0, True)
    answer = Library(own_index).ask("What is the capital of France?")
    assert (answer.warnings, answer.claims) == ((), ())


def test_a_damaged_fit_says_what_to_do(own_index):
    (own_index / "certainty.json").write_text('{"version": 2, "right": 3}')
    with pytest.raises(RagError, match=r"certainty\.json is damaged; delete it"):
        Library(own_index).ask(DEFECT_QUESTION)


def test_the_fit_finds_the_weights_that_made_the_data():
    random, truth = np.random.default_rng(0), {"bias": -1, "a": 2, "b": 0}
    features = [{"a": a, "b": 5 * b} for a, b in random.normal(size=(4000, 2))]
    cases = [(own, random.random() < chance(truth, own)) for own in features]
    assert logistic(cases) == pytest.approx(truth, abs=0.15)
    with pytest.raises(RagError, match="too few questions"):
        logistic(cases[:6])
