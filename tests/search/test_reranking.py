from hypothesis import given
from hypothesis import strategies as st

from rag.search.lazy_reranking import Contender, logits_of


class ReadsTheLogit:
    def scores(self, query, texts):
        return [float(text) for text in texts]


def read(logits, priors):
    contenders = [Contender("", str(x), prior) for x, prior in zip(logits, priors, strict=True)]
    return logits_of(ReadsTheLogit(), "", contenders, shallow=12, most_gain=4)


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


def test_a_later_passage_is_skimmed_where_it_matches_and_read_whole_only_if_close():
    class Reranker:
        def scores(self, query, texts):
            seen.extend(texts)
            return [0 if "parking" in text else -9 for text in texts]

    seen, filler = [], "Staff wear a badge. " * 40
    close = Contender("Rules > Cars", f"{filler}The parking is free. {filler}", 5)
    far = Contender("Rules > Dress", filler, 5)
    contenders = [Contender("", "No parking.", 5)] * 4 + [close, far]
    assert logits_of(Reranker(), "parking", contenders, shallow=12, most_gain=4)[4:] == [0, -9]
    assert [text.partition("\n")[0] for text in seen[4:]] == ["Cars", "Dress", "Rules > Cars"]
    assert (len(seen[4]) < 240, seen[-1]) == (True, close.whole)
