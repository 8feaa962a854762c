"""What real servers put in the way: a pooler, timeouts, and limits on connections."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from rag import Library
from rag.errors import IndexBusy, StoreError, StoreUnavailable
from rag.location import location_of
from rag.store.opening import open_store
from tests.support.editions import write_rules
from tests.support.waiting import eventually

psycopg = pytest.importorskip("psycopg")

from rag.store.postgres.database import (  # noqa: E402
    Database,
    Lock,
    holding,
)
from tests.support.pgbouncer import pgbouncer  # noqa: E402

SESSION = (
    "SELECT current_setting('search_path'), current_setting('jit'), "
    "current_setting('tcp_keepalives_idle'), (SELECT count(*) FROM pg_prepared_statements), "
    "(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')"
)


@pytest.fixture
def owner(postgres, database):
    """The address for an ordinary role, since a superuser is exempt from most limits."""
    return postgres.ordinary_owner(database)


@pytest.fixture
def name(database):
    """Of the database, and of its owner."""
    return database.rpartition("/")[2]


@pytest.fixture
def gym(docs):
    return write_rules(docs, {"gym.txt": "The gym opens at 6."})


@pytest.fixture
def impatience(monkeypatch):
    monkeypatch.setattr("rag.store.postgres.pool._STARVED_SECONDS", 0.2)
    monkeypatch.setattr("rag.store.postgres.pool._RETRY_SECONDS", 0.05)


def clients(url, number, stack):
    connect = psycopg.connect
    return [stack.enter_context(closing(connect(url, autocommit=True))) for _ in range(number)]


def sessions_of(url, number):
    """What other clients find on so many different server connections."""
    with ExitStack() as stack:
        others = clients(url, number, stack)
        for other in others:
            other.execute("BEGIN")
        found = {other.execute(SESSION).fetchone() for other in others}
        for other in others:
            other.execute("COMMIT")
        return found


def test_through_a_pooler_in_session_mode_one_build_runs_and_nothing_stays(
    postgres, owner, rag, gym
):
    with pgbouncer(owner, pool_mode="session", default_pool_size=6) as url:
        untouched = sessions_of(url, 6)
        with closing(open_store(location_of(url))) as store:
            with store.writer():
                rag("index", gym, "--index", url).fails_with("another build is writing")
            assert rag("index", gym, "--index", url).status == 0
            assert "gym.txt" in rag("search", "gym", "--index", url).out
        assert sessions_of(url, 6) == untouched


@pytest.mark.parametrize(
    ("settings", "servers"),
    [
        ({"pool_mode": "transaction"}, 1),
        ({"pool_mode": "transaction"}, 3),
        ({"pool_mode": "transaction", "server_round_robin": 1}, 2),
        ({"pool_mode": "transaction", "server_round_robin": 1}, 3),
        ({"pool_mode": "transaction", "server_reset_query_always": 1}, 2),
    ],
)
def test_transaction_mode_is_refused_before_anything_is_set(owner, rag, gym, settings, servers):
    Library(owner).index(gym)
    with pgbouncer(owner, default_pool_size=servers, **settings) as url:
        untouched = sessions_of(url, servers)
        for command in (["index", gym], ["search", "gym"], ["users", "list"], ["worker"]):
            rag(*command, "--index", url).fails_with("set pool_mode=session")
        assert sessions_of(url, servers) == untouched


def test_so_is_statement_mode(owner, rag, gym):
    with pgbouncer(owner, pool_mode="statement") as url:
        rag("index", gym, "--index", url).fails_with("set pool_mode=session")


def test_and_other_clients_traffic_does_not_hide_it(owner):
    over = threading.Event()

    def chatter(other):
        while not over.is_set():
            other.execute("SELECT 1", prepare=False)

    with pgbouncer(owner, pool_mode="transaction") as url, ExitStack() as stack:
        others = clients(url, 3, stack)
        stack.enter_context(ThreadPoolExecutor(3)).map(chatter, others)
        stack.callback(over.set)
        for _ in range(30):
            with pytest.raises(StoreError, match="pool_mode=session"):
                Database(location_of(url)).exists()


def test_two_clients_of_one_server_process_never_both_hold_a_lock(owner):
    with pgbouncer(owner, pool_mode="transaction", default_pool_size=1) as url, ExitStack() as both:
        first, second = clients(url, 2, both)
        both.enter_context(holding(first, Lock.BUILD, "busy"))
        with pytest.raises(IndexBusy):
            both.enter_context(holding(second, Lock.BUILD, "busy"))


@pytest.mark.parametrize(
    "timeout", ["statement", "lock", "idle_session", "idle_in_transaction_session", "transaction"]
)
def test_a_servers_timeout_ends_no_build_and_no_question(postgres, owner, name, gym, timeout):
    if not postgres.execute(f"SELECT 1 FROM pg_settings WHERE name = '{timeout}_timeout'"):
        pytest.skip("this PostgreSQL has no such timeout")
    postgres.execute(f"ALTER ROLE {name} SET {timeout}_timeout = '150ms'")
    library, store = Library(owner), open_store(location_of(owner))
    library.index(gym)
    slow = "SET LOCAL statement_timeout = 0; LOCK policy_rag.left_out; SELECT pg_sleep(0.3)"
    with store.snapshot() as snapshot, store.writer() as writer, ThreadPoolExecutor() as threads:
        writer.publish(writer.manifest.embedder, complete=True)  # it has a lock_timeout of its own
        time.sleep(0.2)
        blocking = threads.submit(postgres.execute, slow, postgres.url(name))
        asleep = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        eventually(lambda: blocking.done() or postgres.execute(asleep))
        writer.save_left_out([])
        assert [document.name for document in snapshot.documents] == ["gym.txt"]
        blocking.result()


def test_a_timeout_that_cannot_be_lifted_is_named(owner):
    with pgbouncer(owner, pool_mode="session", query_timeout=0.5) as url:
        told = pytest.raises(StoreUnavailable, match=r"cut the work short: query.timeout; ")
        with told, Database(location_of(url)).session(make=True) as session:
            session.execute("SELECT pg_sleep(5)")


@pytest.fixture(params=["role", "database", "role, in words we do not know", "pooler"])
def limited(request, postgres, owner, name, gym, monkeypatch):
    """The address of an index, with room for three connections."""
    with closing(open_store(location_of(owner))):
        Library(owner).index(gym)
    ours = f"SELECT 1 FROM pg_stat_activity WHERE usename = '{name}'"
    eventually(lambda: not postgres.execute(ours))
    if request.param == "pooler":
        with pgbouncer(owner, pool_mode="session", default_pool_size=3) as url:
            yield url
        return
    kind, _, is_translated = request.param.partition(",")
    if is_translated:
        monkeypatch.setattr("rag.store.postgres.failures._LIMITS", ())
    postgres.execute(f"ALTER {kind} {name} CONNECTION LIMIT 3")
    yield owner


def test_under_a_limit_questions_take_turns(limited):
    store = open_store(location_of(limited))

    def ask(_):
        with store.snapshot() as snapshot:
            time.sleep(0.05)
            assert store.exists()  # a second connection, while it holds the first
            return len(snapshot.documents)

    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(ask, range(12))) == [1] * 12


@pytest.mark.parametrize("limited", ["role", "database"], indirect=True)
def test_a_limit_that_others_have_used_up_is_named(limited, rag, impatience):
    with ExitStack() as stack:
        clients(limited, 3, stack)
        outcome = rag("search", "gym", "--index", limited)
        outcome.fails_with("has no free connection: too many connections for")
    assert "gym.txt" in rag("search", "gym", "--index", limited).out


def test_so_is_the_whole_servers(postgres, owner, rag, gym, impatience):
    with ExitStack() as stack:
        for url, cause in (
            (owner, "slots are reserved"),
            (postgres.url("rag"), "too many clients"),
        ):
            for _ in range(2):  # a client that was refused holds its slot for a moment
                time.sleep(0.5)
                with pytest.raises(psycopg.OperationalError, match=cause):
                    clients(url, 300, stack)
            outcome = rag("index", gym, "--index", owner)
            outcome.fails_with("has no free connection")
            assert cause in outcome.err


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("default_pool_size", "no server connection in 1 s"), ("max_client_conn", "max_client_conn")],
)
def test_and_a_poolers(owner, rag, gym, impatience, setting, cause):
    with pgbouncer(owner, pool_mode="session", **{setting: 1}) as url, ExitStack() as stack:
        clients(url, 1, stack)[0].execute("SELECT 1")
        outcome = rag("index", gym, "--index", f"{url}?connect_timeout=1")
        outcome.fails_with("has no free connection")
        assert cause in outcome.err


def test_a_burst_leaves_only_two_connections_open(postgres, owner, name, gym, monkeypatch):
    monkeypatch.setattr("rag.store.postgres.pool._IDLE_SECONDS", 0.1)
    store = open_store(location_of(owner))
    Library(owner).index(gym)
    ours = f"SELECT 1 FROM pg_stat_activity WHERE usename = '{name}'"
    with ExitStack() as stack:
        for _ in range(5):
            stack.enter_context(store.snapshot())
        assert len(postgres.execute(ours)) > 5
    eventually(lambda: len(postgres.execute(ours)) == 2)
