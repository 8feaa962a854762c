from itertools import combinations

import numpy as np
import pytest

from rag.insights import topics as grouping
from rag.insights.topics import grouped, linked


def linked_plainly(vectors, cutoff):
    groups = [frozenset([row]) for row in range(len(vectors))]

    def likeness(pair):
        return (vectors[list(pair[0])] @ vectors[list(pair[1])].T).mean()

    while (
        len(groups) > 1 and likeness(best := max(combinations(groups, 2), key=likeness)) >= cutoff
    ):
        groups = [group for group in groups if group not in best] + [best[0] | best[1]]
    return set(groups)


@pytest.mark.parametrize("seed", range(5))
def test_the_chain_gives_what_plain_average_linkage_gives(seed):
    vectors = np.random.default_rng(seed).normal(size=(24, 4)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert set(map(frozenset, linked(vectors, 0.4))) == linked_plainly(vectors, 0.4)


def test_equal_vectors_are_one_group_and_empty_ones_stand_alone():
    vectors = np.array([[1, 0]] * 5 + [[0, 0]] * 2, np.float32)
    assert linked(vectors, 0.5) == [[0, 1, 2, 3, 4], [5], [6]]


def test_words_alone_group_both_languages():
    topics = [
        {"월급날 언제예요", "급여 지급일"},
        {"병가 며칠까지 되나요", "병가는 며칠?"},
        {"is parking free", "free parking for staff?"},
        {"왜요?"},
        {"뭐요?"},
    ]
    groups = grouped(sorted(set().union(*topics)), {})
    assert sorted(map(sorted, groups)) == sorted(map(sorted, topics))


def test_past_each_bound_a_question_joins_a_group_or_stands_alone(monkeypatch):
    monkeypatch.setattr(grouping, "_LINKED_AT_ONCE", 1)
    monkeypatch.setattr(grouping, "MOST_BY_WORDS", 1)
    axes = {"parking": 0, "b": 1, "car": 0, "c": 2, "d": 3, "b2": 1}
    vectors = {question: np.eye(4)[axis] for question, axis in axes.items()}
    assert grouped([*axes, "parking?", "parking!"], vectors) == [
        ["parking", "car", "parking?"],
        ["b", "b2"],
        ["c"],
        ["d"],
        ["parking!"],
    ]
