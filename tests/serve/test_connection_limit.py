"""A server whose database allows only a few connections."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from rag import Library
from rag.location import location_of
from rag.store.opening import open_store
from tests.serve.test_operations import readiness
from tests.support.editions import write_rules
from tests.support.waiting import eventually

PARKING = {"question": "How much does parking cost?"}


@pytest.fixture
def limit(postgres, database, docs):
    """Sets the limit of an index's owner, whose connections all end, and returns its address."""
    url, name = postgres.ordinary_owner(database), database.rpartition("/")[2]
    with closing(open_store(location_of(url))):
        Library(url).index(write_rules(docs, {"lot.txt": "Parking costs 12 dollars a day."}))

    def set_to(connections):
        postgres.execute(f"ALTER ROLE {name} CONNECTION LIMIT {connections}")
        postgres.execute(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '{name}'"
        )
        return url

    return set_to


def test_two_connections_answer_many_questions_at_once(start, limit):
    api = start(database=limit(2), log_days=1, questions_per_minute=99)
    with ThreadPoolExecutor(10) as threads:
        routes = ["/api/ask", "/api/ask/stream"] * 5
        replies = list(threads.map(lambda route: api.post(route, json=PARKING), routes))
    assert [(reply.status_code, "12 dollars" in reply.text) for reply in replies] == [
        (200, True)
    ] * 10


def test_three_take_an_upload(start, limit):
    api = start(database=limit(3))
    api.put("/api/documents/gym.txt", content="The gym opens at 6.").raise_for_status()
    assert "gym.txt" in api.get("/api/search?q=gym").text


def test_a_server_that_is_only_busy_stays_ready(start, limit, monkeypatch):
    monkeypatch.setattr("rag.serve.operating.health._QUEUED_SECONDS", 0.1)
    url = limit(2)
    api = start(database=url, warm_up=True)
    eventually(lambda: readiness(api) == "ready")
    with ThreadPoolExecutor() as threads, ExitStack() as long_question:
        long_question.enter_context(open_store(location_of(url)).snapshot())
        waiting = threads.submit(api.post, "/api/ask", json=PARKING)
        assert (readiness(api), waiting.done()) == ("ready", False)
        long_question.close()
        assert "12 dollars" in waiting.result().text


def test_with_none_to_be_had_it_is_a_503_that_says_so(start, limit, monkeypatch, caplog):
    monkeypatch.setattr("rag.store.postgres.pool._STARVED_SECONDS", 0.2)
    api = start(database=limit(9), warm_up=True)
    eventually(lambda: readiness(api) == "ready")
    limit(0)
    reply = api.post("/api/ask", json=PARKING)
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "2")
    assert "limit of connections" in reply.json()["error"]
    assert readiness(api) == "store_unavailable"
    on_the_page = api.post("/api/ask/stream", json=PARKING, headers={"X-Page-Language": "ko"})
    assert (on_the_page.status_code, "연결 수가 한도" in on_the_page.text) == (503, True)
    assert "has no free connection: too many connections for role" in caplog.text
    limit(9)
    eventually(lambda: api.post("/api/ask", json=PARKING).status_code == 200)
