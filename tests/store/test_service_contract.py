"""Accounts, the question log and the cap, on every store."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import psycopg
import pytest

from rag.errors import StoreError, UsageError
from rag.messages import Note
from rag.paths import beside
from rag.store.opening import losses_of, open_accounts, open_question_counts, open_question_log
from rag.store.postgres import schema
from rag.store.service.accounts import Account, account_named, only_account_named, token_digest
from rag.store.service.copying import copy_service
from rag.store.service.question_log import LogDump, LogEntry, LoggedQuote
from rag.store.sqlite.service_files import ACCOUNT_STEPS, SideFile

EVER = datetime(2000, 1, 1, tzinfo=UTC)
KIM = Account("김'; --", ("hr", "임원"), False)
SIGNED_IN = replace(KIM, issuer="https://id.example.invalid", subject="1")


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
    accounts.remove(KIM)
    assert (accounts.holder_of(second), accounts.have_existed()) == (None, True)
    for change in (partial(only_account_named, accounts), accounts.replace_token):
        with pytest.raises(UsageError, match="no account named"):
            change(KIM.name)


def test_a_sign_in_expires_and_follows_the_providers_latest_word(accounts):
    now = datetime.now(UTC)
    expired = accounts.sign_in(SIGNED_IN, now - timedelta(seconds=5))
    laptop = accounts.sign_in(SIGNED_IN, now + timedelta(hours=1))
    phone = accounts.sign_in(replace(SIGNED_IN, groups=()), now + timedelta(hours=2), "id token")
    assert (accounts.holder_of(expired), accounts.holder_of(laptop).groups) == (None, ())
    assert accounts.listed() == [accounts.holder_of(phone)]
    with pytest.raises(UsageError, match="signs in through the provider"):
        accounts.change(KIM)
    assert accounts.sign_out(phone) == "id token"
    assert (accounts.holder_of(phone), accounts.holder_of(laptop).name) == (None, KIM.name)


def test_a_person_is_an_issuer_and_a_subject_and_never_a_name(accounts, location, tmp_path):
    until = datetime.now(UTC) + timedelta(hours=1)
    people = [
        SIGNED_IN,
        replace(SIGNED_IN, subject="2", groups=(), groups_unknown="too_many"),
        replace(SIGNED_IN, issuer="https://other.example.invalid", is_admin=True),
    ]
    tokens = [accounts.add(KIM), *(accounts.sign_in(one, until, "id token") for one in people)]
    holders = [accounts.holder_of(token) for token in tokens]
    assert [replace(holder, expires=None) for holder in holders] == [KIM, *people]
    assert [account_named(accounts, holder.id) for holder in holders] == holders
    assert account_named(accounts, KIM.name) == KIM
    with pytest.raises(UsageError, match="several people are named"):
        only_account_named(accounts, KIM.name)
    copy_service(location, tmp_path / "copy")
    assert open_accounts(tmp_path / "copy").dump() == accounts.dump()
    accounts.remove(KIM)
    accounts.remove(people[1])
    assert [bool(accounts.holder_of(token)) for token in tokens] == [False, True, False, True]


def test_format_1_keeps_its_accounts_and_ends_its_sign_ins(location, request):
    """Those were kept by name, so one may have been given a namesake's role."""
    own, cookie = token_digest("own"), token_digest("cookie")
    rows = "INSERT INTO tokens VALUES (?, 'kim', '[]', false, NULL), (?, 'lee', '[]', true, ?)"
    values = [own, cookie, "2999-01-01T00:00:00+00:00"]
    if isinstance(location, Path):
        file = beside(location, "service") / "accounts.sqlite"
        first_format = SideFile(file, ACCOUNT_STEPS[:1], 0x52414741, Note("records.accounts"))
        with first_format.transaction() as database:
            database.execute(rows, values)
    else:
        with psycopg.connect(request.getfixturevalue("database")) as connection:
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector; CREATE SCHEMA policy_rag")
            connection.execute("SET search_path = policy_rag, public")
            connection.execute(schema.STEPS[0] + "CREATE TABLE format AS SELECT 1 AS version")
            connection.execute(rows.replace("?", "%s"), values)
    accounts = open_accounts(location)
    assert (accounts.holder_of("own"), accounts.holder_of("cookie")) == (Account("kim"), None)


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


def test_a_vector_is_replaced_and_a_long_log_is_copied_whole(log, location, tmp_path):
    questions = ["가" * 2000, *map(str, range(600))]
    entries = sorted((entry(str(n), q) for n, q in enumerate(questions)), key=lambda e: e.id)
    log.load(LogDump(30, entries, dict.fromkeys(questions, ("old", b"1"))))
    log.keep_vectors("new", {questions[0]: b"2"})
    assert (log.vectors("new"), len(log.vectors("old"))) == ({questions[0]: b"2"}, 600)
    copy_service(location, tmp_path / "copy")
    assert open_question_log(tmp_path / "copy").dump() == log.dump()
    assert log.dump().entries == entries


def test_a_sign_in_without_a_subject_changes_no_built_in_account(accounts):
    token = accounts.add(KIM)
    with pytest.raises(StoreError):
        accounts.sign_in(Account("lee", is_admin=True), datetime.now(UTC) + timedelta(hours=1))
    assert accounts.holder_of(token) == KIM


def test_a_failing_statement_is_one_line_and_leaves_the_store_usable(accounts):
    token = accounts.add(KIM)
    with pytest.raises(StoreError) as failure:
        accounts.load(accounts.dump())
    assert [part for part in ("\n", "INSERT", KIM.name) if part in str(failure.value)] == []
    assert accounts.holder_of(token) == KIM


def test_a_shops_own_error_is_not_taken_for_ours(records):
    with pytest.raises(ConnectionError), records.transaction():
        records.add("C1", "cancel", "O1", "", "pending")
        raise ConnectionError("the shop's system is down")
    assert records.find() == []


def test_a_loss_is_kept_as_a_note_and_an_earlier_releases_sentence_is_still_told(tmp_path):
    index = tmp_path / "index"
    open_accounts(index).add(Account("김"))
    (beside(index, "service") / "accounts.sqlite").unlink()
    (loss,) = losses_of(index)
    assert loss.text("ko").startswith("김의 계정을 찾을 수 없습니다.")
    earlier = {"loss": str(loss), "noticed": time.time(), "gone": True}
    (index / "has-accounts").write_text(json.dumps(earlier), encoding="utf-8")
    (kept,) = losses_of(index)
    assert (kept, kept.has_page_wording) == (loss, True)
