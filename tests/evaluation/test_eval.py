import json
from dataclasses import replace

import pytest

from rag.evaluation.metrics import Trial, answer_measures, rank_of, rate
from rag.evaluation.questions import Question
from tests.support import DEFECT_QUESTION

RIGHT = {"id": "a", "question": DEFECT_QUESTION, "file": "환불교환정책.pdf", "pages": [1]}
OFF_TOPIC = {"id": "c", "question": "Who painted the Mona Lisa?", "pages": []}


@pytest.fixture
def evaluate(rag, sample_index, tmp_path):
    def run(lines, *options, encoding="utf-8"):
        text = "".join(
            f"{json.dumps(x, ensure_ascii=False) if isinstance(x, dict) else x}\r\n" for x in lines
        )
        (tmp_path / "q.jsonl").write_bytes(text.encode(encoding))
        return rag("eval", tmp_path / "q.jsonl", "--index", sample_index, *options)

    return run


def test_wilsons_interval():
    measure = rate([True] * 8 + [False] * 2)
    assert (measure.value, measure.low, measure.high) == pytest.approx(
        (0.8, 0.490, 0.943), abs=1e-3
    )


def test_rank_counts_distinct_pages():
    question = Question(id="1", question="?", file="a", pages=(2,))
    assert rank_of(question, [("a", 1), ("a", 1), ("b", 2), ("a", 2)]) == 3


def test_metrics_and_misses(evaluate):
    mislabelled = RIGHT | {"id": "b", "pages": [99]}
    report = evaluate(
        [RIGHT | {"evidence": "30일 이내"}, "", mislabelled, OFF_TOPIC], "--json"
    ).json
    values = {name: measure["value"] for name, measure in report["metrics"].items()}
    for name in (
        "hit@1",
        "hit@5",
        "mrr",
        "cites_right_page",
        "right_citations",
        "right_when_answering",
    ):
        assert values[name] == 0.5
    assert (values["quotes_evidence"], values["declines_unanswerable"]) == (1, 1)
    assert [(miss["id"], miss["got"]) for miss in report["misses"]] == [
        ("b", "환불교환정책.pdf p. 1")
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
def test_thresholds_decide_the_exit_status(evaluate, encoding):
    assert evaluate([RIGHT], "--min", "hit@1=1", "--search-only", encoding=encoding).status == 0
    failed = evaluate([RIGHT], "--max", "hit@1=0.5", "--search-only", encoding=encoding)
    assert (failed.status, failed.err) == (1, "error: hit@1 is 1.000, above 0.5\n")
    assert evaluate([RIGHT], "--min", "hit@2=1", "--search-only").status == 2


@pytest.mark.real_models
def test_replay_searches_with_the_stored_terms(evaluate):
    vague = RIGHT | {"question": "울릉도", "searches": ["불량 하자 반품 신청 기간"]}
    assert evaluate([vague], "--search-only", "--min", "hit@1=1").status == 1
    assert evaluate([vague], "--search-only", "--min", "hit@1=1", "--replay").status == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{oops", "q.jsonl line 2: not one JSON object"),
        (RIGHT | {"pages": "1"}, 'q.jsonl line 2: "pages" must'),
        ({"question": "?", "pages": [1]}, '"file" is missing'),
        (RIGHT | {"file": "오타.pdf"}, "오타.pdf is not in the index"),
    ],
)
def test_a_bad_line_is_named(evaluate, line, words):
    evaluate([RIGHT, line]).fails_with(words)


def test_a_question_with_no_pages_is_judged_by_its_clause(evaluate):
    asked = {"question": DEFECT_QUESTION, "file": "환불교환정책.pdf"}
    lines = [asked | {"section": "제4조", "evidence": "30일 이내"}, asked | {"section": "제9조"}]
    report = evaluate(
        [*lines, {"question": "What is the capital of France?", "evidence": None}], "--json"
    )
    values = {name: measure["value"] for name, measure in report.json["metrics"].items()}
    assert (values["hit@1"], values["clause_hit@1"], values["cites_right_clause"]) == (1, 0.5, 0.5)
    assert (values["wrong_ticks"], values["shows_evidence"]) == (1, 1)


def test_an_unlabelled_question_is_neither_right_nor_wrong_nor_fitted(evaluate):
    unlabelled = [line | {"pages": "unknown"} for line in (RIGHT, OFF_TOPIC)]
    report = evaluate(unlabelled, "--json").json
    rates = {name: m["value"] for name, m in report["metrics"].items() if m["low"] is not None}
    assert rates == {"unlabelled_sure": 0.5, "unlabelled_likely": 0, "unlabelled_none": 0.5}
    assert report["misses"] == []
    evaluate([RIGHT, unlabelled[1]] * 6, "--fit").fails_with("too few questions to fit")


def test_a_citation_without_the_tick_is_shown_but_declined(samples):
    question = Question(id="1", question=DEFECT_QUESTION, file=RIGHT["file"], pages=(1,))
    unsure = replace(samples.ask(DEFECT_QUESTION), certainty="likely", doubt="lapsed", nearest=())
    measures = answer_measures([Trial(question, [], unsure)])
    names = ("cites_right_page", "shows_right_page", "declines_answerable")
    assert [measures[name].value for name in names] == [0, 1, 1]
