import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from rag.answers.answer import Answer, Claim
from rag.errors import UsageError
from rag.evidence.evidence import Citation
from rag.insights.entries import entry_of
from rag.store.opening import open_question_log
from rag.store.service.question_log import LoggedQuote

EVER = datetime(2000, 1, 1, tzinfo=UTC)
ANSWER = Answer(question="?", status="answered", certainty="sure", model="quote")


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_only_adding_and_setting_the_period_make_a_log(log, tmp_path):
    log.purge()
    log.keep_vectors("model", {"a": b"1"})
    assert (log.rate("1", "up", ""), log.entries(EVER), log.vectors("model")) == (False, [], {})
    assert (log.exists(), log.days_kept(), list(tmp_path.iterdir())) == (False, 90, [])


def test_an_entry_comes_back_whole_and_can_be_rated_again(log, asked):
    quote = LoggedQuote(file="a.pdf", page=2, section="제1조", text="가", sentence=3)
    entry = asked("연차?", cited=(quote,), nearest=quote, name="kim")
    log.add(replace(entry, question="the same id"))
    assert log.rate(entry.id, "down", "틀려요")
    assert log.entries(EVER) == [replace(entry, thumb="down", comment="틀려요")]
    assert (log.rate(entry.id, None, ""), log.rate("\ud800", "up", "")) == (True, False)
    assert log.entries(EVER) == [entry]


def test_a_shorter_period_erases_for_every_later_reader(log, asked, index, tmp_path):
    old = asked("old-secret", hours_ago=24 * 8, comment="old-comment")
    asked("again", hours_ago=24 * 8)
    asked("again", hours_ago=24 * 6)
    log.keep_vectors("model", {"old-secret": b"old-vector", "again": b"2", "never asked": b"3"})
    assert b"old-secret" in stored_bytes(tmp_path)
    log.keep_for(7)
    assert b"old-" not in stored_bytes(tmp_path)
    later = open_question_log(index)
    later.add(old)
    assert [entry.question for entry in later.entries(EVER)] == ["again"]
    assert (later.days_kept(), later.vectors("model")) == (7, {"again": b"2"})
    assert later.vectors("another model") == {}


@pytest.mark.parametrize(
    "use",
    [
        lambda log: log.purge(),
        lambda log: log.entries(EVER),
        lambda log: log.rate("1", "up", ""),
        lambda log: log.keep_for(365),
    ],
)
def test_what_time_has_overtaken_goes_at_the_next_use(log, asked, tmp_path, use):
    asked("old-secret")
    with closing(sqlite3.connect(next(tmp_path.rglob("questions.sqlite")))) as db, db:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("UPDATE entries SET hour = hour - 24 * 90")
    use(log)
    assert b"old-secret" not in stored_bytes(tmp_path)


@pytest.mark.parametrize("days", [0, -1, 10**30])
def test_an_impossible_period_is_refused(log, days):
    with pytest.raises(UsageError, match="1 to 3650 days"):
        log.keep_for(days)


def test_many_threads_lose_nothing(log):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: log.add(entry_of(str(n), "연차?", None, None)), range(24)))
    assert len(log.entries(EVER)) == 24


@pytest.mark.parametrize(
    ("status", "certainty", "outcome"),
    [
        ("answered", "sure", "sure"),
        ("partial", "sure", "partial"),
        ("not_found", "likely", "likely"),
        ("not_found", "none", "none"),
        ("incomplete", "none", "failed"),
    ],
)
def test_outcomes(status, certainty, outcome):
    answer = replace(ANSWER, status=status, certainty=certainty)
    assert entry_of("1", "?", answer, None).outcome == outcome


def test_an_entry_has_no_minute_no_table_row_and_no_models_words():
    row = Citation(kind="row", file="customers.csv", quote="김민수 010-1234-5678")
    citations = (row, Citation(file="a.md", quote="15일"))
    answer = replace(ANSWER, claims=(Claim("김민수 님", (1,)),), citations=citations)
    entry = entry_of("1", "연차?", answer, None)
    assert (entry.hour.minute, entry.hour.second, entry.hour.microsecond) == (0, 0, 0)
    assert ([quote.text for quote in entry.cited], "김민수" in repr(entry)) == (["15일"], False)


def test_odd_text_is_stored_as_one_plain_bounded_line(log):
    odd = "a\ud800b\x00c\u202ed\x1b[2J\n" + "가" * 5000
    answer = replace(ANSWER, citations=(Citation(file=odd[:9], section=odd[:9], quote=odd),))
    log.add(entry_of("1", odd, answer, odd))
    log.rate("1", "down", odd)
    (entry,) = log.entries(EVER)
    for text in (entry.question, entry.name, entry.comment, entry.cited[0].text):
        assert (text[:12], len(text) <= 2000) == ("a b c d [2J ", True)
