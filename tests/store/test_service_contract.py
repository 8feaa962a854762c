"""Accounts, the question log and the cap, on every store."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from rag.errors import UsageError
from rag.store.accounts import Account
from rag.store.opening import open_accounts, open_question_counts, open_question_log
from rag.store.question_log import LogEntry, LoggedQuote

EVER = datetime(2000, 1, 1, tzinfo=UTC)
KIM = Account("김'; --", ("hr", "임원"), False)


@pytest.fixture
def accounts(location):
    return open_accounts(location)


@pytest.fixture
def log(location):
    return open_question_log(location)


def entry(id, question="연차?", *, days_ago=0, **fields):
    hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(days_ago)
    return LogEntry(id=id, hour=hour, question=question, outcome="sure", **fields)


def test_an_accounts_life(accounts):
    assert (accounts.have_existed(), accounts.listed(), accounts.holder_of("x")) == (
        False,
        [],
        None,
    )
    first = accounts.add(KIM)
    with pytest.raises(UsageError, match="already has an account"):
        accounts.add(replace(KIM, is_admin=True))
    accounts.sign_out(first)  # ends only a provider's sign-in
    assert accounts.holder_of(first) == KIM
    accounts.change(promoted := replace(KIM, groups=(), is_admin=True))
    second = accounts.replace_token(KIM.name)
    assert (accounts.holder_of(first), accounts.holder_of(second)) == (None, promoted)
    accounts.remove(KIM.name)
    assert (accounts.holder_of(second), accounts.have_existed()) == (None, True)
    for change in (accounts.remove, accounts.replace_token):
        with pytest.raises(UsageError, match="no account named"):
            change(KIM.name)


def test_a_sign_in_expires_and_follows_the_providers_latest_word(accounts):
    now = datetime.now(UTC)
    expired = accounts.sign_in(KIM, now - timedelta(seconds=5))
    laptop = accounts.sign_in(KIM, now + timedelta(hours=1))
    phone = accounts.sign_in(replace(KIM, groups=()), now + timedelta(hours=2))
    assert (accounts.holder_of(expired), accounts.holder_of(laptop).groups) == (None, ())
    assert accounts.listed() == [accounts.holder_of(phone)]
    with pytest.raises(UsageError, match="signs in through the provider"):
        accounts.change(KIM)
    accounts.sign_out(phone)
    assert (accounts.holder_of(phone), accounts.holder_of(laptop).name) == (None, KIM.name)


def test_looking_makes_no_log(log):
    log.purge()
    log.keep_vectors("model", {"a": b"1"})
    assert (log.rate("1", "up"), log.entries(EVER), log.vectors("model")) == (False, [], {})
    assert (log.exists(), log.days_kept(), log.dump()) == (False, 90, None)


def test_an_entry_comes_back_whole_and_once(log):
    quote = LoggedQuote(file="a.pdf", page=2, section="제1조", text="가", sentence=3)
    log.add(asked := entry("1", cited=(quote,), nearest=quote, name="kim"))
    log.add(replace(asked, question="the same id"))
    assert (log.rate("1", "down", "틀려\0요"), log.rate("\ud800", "up")) == (True, False)
    assert log.entries(EVER) == [replace(asked, thumb="down", comment="틀려 요")]
    assert log.entries(asked.hour + timedelta(minutes=1)) == []


def test_a_shorter_period_erases_questions_and_their_vectors(log):
    for number, (question, days) in enumerate([("old", 8), ("again", 8), ("again", 6), ("new", 0)]):
        log.add(entry(str(number), question, days_ago=days))
    log.keep_vectors("model", {"old": b"1", "again": b"2", "never asked": b"3"})
    log.keep_for(7)
    log.keep_for(30)
    assert [each.id for each in log.entries(EVER)] == ["2", "3"]
    assert (log.vectors("model"), log.without_vectors("model", 9)) == ({"again": b"2"}, ["new"])


def test_threads_lose_no_entry_and_pass_no_cap(log, location):
    log.keep_for(1)
    counts = open_question_counts(location)

    def ask(number):
        log.add(entry(str(number)))
        return counts.count("ann", 5, 60)

    with ThreadPoolExecutor(8) as pool:
        waits = list(pool.map(ask, range(16)))
    assert (len(log.entries(EVER)), waits.count(0), max(waits) <= 60) == (16, 5, True)
    assert counts.count("bob", 5, 60) == 0
