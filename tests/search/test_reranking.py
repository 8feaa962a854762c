from hypothesis import given
from hypothesis import strategies as st

from rag.search.reranking import logits_of


class ReadsTheLogit:
    def scores(self, query, texts):
        return [float(text) for text in texts]


def read(logits, priors, shallow=12):
    return logits_of(ReadsTheLogit(), "", [str(logit) for logit in logits], priors, shallow)


def test_what_is_far_behind_is_not_read():
    assert len(read([1] * 12, [10, 9, 8, 7, 6.5, 5, *[4] * 6])) == 5
    assert len(read([1] * 12, [10, *[1] * 11])) == 4
    assert read([], []) == []


def test_it_goes_deep_only_until_something_looks_like_an_answer():
    assert len(read([1] * 24, [5] * 24)) == 12
    assert len(read([-3] * 24, [5] * 24)) == 24
    assert len(read([*[-3] * 13, 2, *[-3] * 10], [5] * 24)) == 16


@given(st.lists(st.tuples(st.floats(-2, 2), st.floats(0, 10)), min_size=1, max_size=12))
def test_with_no_great_surprise_the_best_is_the_best_of_all(pairs):
    logits, priors = zip(*sorted(pairs, key=lambda pair: -pair[1]), strict=True)
    scores = [logit + prior for logit, prior in zip(logits, priors, strict=True)]
    found = read(logits, priors)
    assert found == list(logits[: len(found)])
    assert max(scores[: len(found)]) >= max(scores) - 1e-9
