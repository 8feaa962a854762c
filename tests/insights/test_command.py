import csv
import io
import json
import re
from dataclasses import replace

import pytest

from rag.insights.entries import entry_of
from rag.insights.output import exported
from rag.store.service.question_log import LoggedQuote

QUOTE = LoggedQuote(file="a.pdf", page=2, section="제1조", text="연차는 15일이다.")


@pytest.fixture
def insights(rag, index):
    return lambda *options: rag("insights", "--index", index, *options)


def test_with_no_log_it_says_how_to_turn_it_on(insights, tmp_path):
    outcome = insights()
    assert outcome.status == 0
    assert all(flag in outcome.out for flag in ("--log-questions", "--log-days", "--log-names"))
    assert insights("--json").json["total"] == 0
    insights("--export", tmp_path / "q.csv").fails_with("rag serve --log-questions")
    assert list(tmp_path.iterdir()) == []


def test_the_report_in_a_terminal(insights, log, asked):
    log.keep_for(60)
    assert insights().out == "0 questions in the last 30 days. The log keeps them for 60 days.\n"
    asked("연차 며칠?", cited=(QUOTE,), hours_ago=24 * 40)
    asked("주차비?", "likely", nearest=QUOTE, thumb="down", comment="없네요", name="kim")
    out = insights("--days", 45).out
    for words in (
        "2 questions in the last 45 days",
        "sure 1 (50%)",
        "1  주차비? (1 disliked)",
        "- 주차비? (1×, likely, kim)",
        '"없네요"',
        "nearest: a.pdf p. 2 · 제1조",
        "Most cited\n      1  a.pdf p. 2 · 제1조",
    ):
        assert words in out


def test_refusals(insights, log, tmp_path):
    log.keep_for(5)
    insights("--days", 0).fails_with("1 to 3650 days", 2)
    insights("--export", tmp_path / "q.txt").fails_with(".jsonl or .csv", 2)
    insights("--export", tmp_path / "q.jsonl").fails_with("no question was logged")
    (tmp_path / "q.csv").write_text("my labels")
    insights("--export", tmp_path / "q.csv").fails_with("exists already")
    next(tmp_path.rglob("questions.sqlite")).write_bytes(b"damaged" * 100)
    insights().fails_with("questions.sqlite")


def test_an_added_word_is_searched_for(insights, indexed):
    assert insights("--add-word", "골골데이", "병가").status == 0
    assert "병가" in indexed.ask("골골데이 며칠?").also_searched


def test_a_csv_holds_no_formula(log, asked):
    asked("=1+1", comment="@SUM(A1)", name="-kim", cited=(QUOTE,))
    data = exported(log, 1, "csv", "en")
    (row,) = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert data.startswith(b"\xef\xbb\xbf")
    assert (row["question"], row["comment"], row["name"]) == ("'=1+1", "'@SUM(A1)", "'-kim")


def test_only_a_liked_and_undisputed_answer_becomes_a_label(log, asked):
    asked("liked", cited=(QUOTE,), thumb="up", name="kim")
    asked("unrated", cited=(QUOTE,))
    asked("disputed", cited=(QUOTE,), thumb="up")
    asked("disputed", cited=(QUOTE,), thumb="down")
    asked("two files", cited=(QUOTE, replace(QUOTE, file="b.pdf")), thumb="up")
    asked("liked silence", "none", nearest=QUOTE, thumb="up")
    asked("???", "failed")
    data = exported(log, 1, "jsonl", "en")
    pages = {line["question"]: line["pages"] for line in map(json.loads, data.splitlines())}
    unknown = dict.fromkeys(["unrated", "disputed", "two files", "liked silence"], "unknown")
    assert (pages, b"kim" in data) == (unknown | {"liked": [2]}, False)


def test_an_export_loads_in_eval_even_after_a_file_has_gone(
    insights, rag, log, asked, indexed, index, tmp_path
):
    for question in ("병가는 며칠 이내로 하나요?", "연차 휴가는 며칠로 하나요?", "is parking free"):
        log.add(entry_of(question, question, indexed.ask(question), None))
    log.rate("병가는 며칠 이내로 하나요?", "up", "")
    asked("a file that has gone", cited=(QUOTE,), thumb="up")
    assert insights("--export", tmp_path / "q.jsonl").status == 0
    outcome = rag("eval", tmp_path / "q.jsonl", "--index", index, "--json")
    metrics = {name: (m["value"], m["count"]) for name, m in outcome.json["metrics"].items()}
    assert metrics["cites_right_clause"] == metrics["right_when_answering"] == (1, 1)
    assert metrics["unlabelled_sure"] == (pytest.approx(1 / 3), 3)
    assert ("declines_unanswerable" in metrics, outcome.json["misses"]) == (False, [])
    assert "a.pdf is not in the index; it counts as unlabelled" in outcome.err


def test_the_report_and_the_sheet_in_korean(insights, asked, monkeypatch, tmp_path):
    asked("연차 며칠?", cited=(QUOTE,))
    asked("주차비?", "likely", nearest=QUOTE, thumb="down", comment="없네요", name="김")
    in_english = insights("--json").json
    monkeypatch.setenv("RAG_LANGUAGE", "ko")
    out = insights().out
    assert out.startswith("최근 30일 동안 받은 질문은 2건입니다.")
    assert "- 주차비? (1회, 확실하지 않음, 김)" in out
    assert "가장 가까운 조항: a.pdf 2쪽 · 제1조" in out
    assert set(re.findall("[a-z]{2,}", out)) == {"pdf", "rag", "insights", "add", "word"}
    assert insights("--json").json == in_english
    insights("--export", tmp_path / "q.csv")
    row, _ = csv.DictReader(io.StringIO((tmp_path / "q.csv").read_text("utf-8-sig")))
    assert (row["질문"], row["결과"]) == ("연차 며칠?", "sure")
    assert row["인용된 조항"] == "a.pdf 2쪽 · 제1조"
    insights("--export", tmp_path / "q.jsonl")
    assert '"found": "a.pdf p. 2 · 제1조"' in (tmp_path / "q.jsonl").read_text("utf-8")
