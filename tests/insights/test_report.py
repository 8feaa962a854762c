from dataclasses import asdict, replace
from datetime import UTC, datetime, time, timedelta

import pytest

from rag import Library
from rag.errors import ModelError
from rag.insights import topics
from rag.insights.entries import entry_of
from rag.insights.report import insights_of
from rag.library import engine_of
from rag.messages import verbatim
from rag.settings import current_day
from rag.store.service.question_log import LoggedQuote
from tests.support.fakes import FakeEmbedder

LEAVE = LoggedQuote(file="휴가.md", page=None, section="제1조", text="연차는 15일이다.")
NO_OUTCOMES = dict.fromkeys(("sure", "partial", "likely", "none", "failed"), 0)


def test_no_log_and_no_index_give_an_empty_report_and_no_file(log, library, tmp_path):
    report = asdict(insights_of(log, library, 2))
    assert [day | {"day": ""} for day in report.pop("by_day")] == [NO_OUTCOMES | {"day": ""}] * 2
    counts = {"days": 2, "total": 0, "outcomes": NO_OUTCOMES, "thumbs": {"up": 0, "down": 0}}
    assert report == counts | {"topics": [], "gaps": [], "cited": []}
    assert list(tmp_path.iterdir()) == []


def test_a_day_begins_at_the_zones_midnight(log, asked, index, environment):
    environment(RAG_TIMEZONE="Asia/Seoul")
    today = current_day("Asia/Seoul")
    midnight = datetime.combine(today, time(), UTC) - timedelta(hours=9)
    for hours, outcome in [(0, "sure"), (-1, "none"), (-24, "likely"), (-25, "failed")]:
        asked("연차?", outcome, hour=midnight + timedelta(hours=hours))
    assert asdict(insights_of(log, Library(index), 2))["by_day"] == [
        NO_OUTCOMES | {"day": str(today - timedelta(days=1)), "none": 1, "likely": 1},
        NO_OUTCOMES | {"day": str(today), "sure": 1},
    ]


@pytest.mark.parametrize("state", ["whole", "damaged"])
def test_topics_gaps_and_citations(log, asked, indexed, index, state):
    asked("연차 휴가 며칠?", cited=(LEAVE, replace(LEAVE, text="다만")), thumb="up")
    asked("연차 휴가 며칠?", cited=(LEAVE,))
    asked("연차 휴가 며칠인가요", cited=(LEAVE,), thumb="down", comment="틀려요", name="kim")
    asked("is parking free", "failed", hours_ago=1)
    asked("is parking free", "none")
    if state == "damaged":
        (index / "index.sqlite").write_bytes(b"not a database" * 100)
    report = asdict(insights_of(log, Library(index), 7))
    assert (report["total"], report["thumbs"]) == (5, {"up": 1, "down": 1})
    assert [tuple(topic.values()) for topic in report["topics"]] == [
        ("연차 휴가 며칠?", 3, 0, ["연차 휴가 며칠?", "연차 휴가 며칠인가요"]),
        ("is parking free", 2, 1, ["is parking free"]),
    ]
    leave, parking = report["gaps"]
    assert (parking["count"], parking["nearest"]) == (1, None)
    assert parking["questions"][0]["outcome"] == "none"
    assert (leave["count"], leave["disliked"], leave["nearest"]) == (1, 1, asdict(LEAVE))
    assert tuple(leave["questions"][0].values())[1:] == (1, "sure", ["틀려요"], ["kim"])
    assert [(clause["quote"], clause["count"]) for clause in report["cited"]] == [(LEAVE.text, 3)]


def test_a_sentences_number_is_dropped_once_an_edit_shifts_it(log, indexed, docs):
    answer = indexed.ask("병가는 며칠 이내로 하나요?")
    log.add(entry_of("1", answer.question, answer, None))
    assert insights_of(log, indexed, 1).cited[0].sentence == answer.citations[0].sentence > 0
    text = (docs / "휴가.md").read_text(encoding="utf-8")
    (docs / "휴가.md").write_text(text.replace("15일로 한다.", "15일로 한다. 더 준다."), "utf-8")
    indexed.index(docs)
    (cited,) = insights_of(log, indexed, 1).cited
    assert (cited.sentence, cited.quote) == (None, answer.citations[0].quote)


def test_a_question_is_embedded_once_and_a_call_embeds_few(log, asked, indexed, monkeypatch):
    embed, batches = FakeEmbedder.passages, []

    def recorded(self, texts):
        batches.append([text for text in texts if text.startswith("zz")])
        return embed(self, texts)

    monkeypatch.setattr(FakeEmbedder, "passages", recorded)
    monkeypatch.setattr(topics, "MOST_NEW", 2)
    for hours_ago, question in enumerate(["zza", "zzb", "zzc", "zzc"]):
        asked(question, hours_ago=hours_ago)
    assert [len(insights_of(log, indexed, 2).topics) for _ in range(3)] == [3, 3, 3]
    assert batches == [["zzc", "zza"], ["zzb"]]
    for hours_ago, question in enumerate(["zzd", "zzd", "zze", "zzf"]):
        asked(question, hours_ago=hours_ago)
    assert [topics.embed_waiting(log, engine_of(indexed)) for _ in range(3)] == [2, 1, 0]
    insights_of(log, indexed, 2)
    assert batches[2:] == [["zzd", "zze"], ["zzf"]]


def test_words_serve_when_the_embedder_fails(log, asked, indexed, monkeypatch, caplog):
    def failing(self, texts):
        raise ModelError(verbatim("no reply"))

    monkeypatch.setattr(FakeEmbedder, "passages", failing)
    asked("병가 며칠")
    asked("병가는 며칠인가요?")
    assert [topic.count for topic in insights_of(log, indexed, 1).topics] == [2]
    assert "by their words alone: no reply" in caplog.text


def test_lists_are_bounded(log, asked, library):
    for number in range(25):
        asked(str(1000 + number), "none", cited=(replace(LEAVE, section=str(number)),))
        asked("parking" + "?" * number, "none")
    report = insights_of(log, library, 1)
    assert [len(listed) for listed in (report.topics, report.gaps, report.cited)] == [20, 20, 20]
    assert (report.gaps[0].count, len(report.gaps[0].questions)) == (25, 10)
