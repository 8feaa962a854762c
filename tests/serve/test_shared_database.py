"""Servers on one PostgreSQL database: together, and while it is away."""

import json
import os
import re
import signal
import sys

import pytest
from mcp import Client
from playwright.sync_api import expect

from rag import Library
from rag.errors import StoreUnavailable
from rag.messages import verbatim
from rag.serve.auth.admission import OidcSettings
from rag.serve.mcp import create_server
from tests.serve.test_operations import ADMIN, SCRAPER, TOKENS, readiness, samples_of
from tests.support.browser import CHROMIUM, ask, send_question
from tests.support.editions import write_rules
from tests.support.scripted import Scripted, call
from tests.support.waiting import awaited, eventually

PARKING = {"question": "How much does parking cost?"}
UNAVAILABLE = {"error": "the database is not available; try again in a few seconds"}
ANY_PARAMETERS = dict.fromkeys(["file", "q", "old", "new", "word", "term"], "lot.txt") | {"page": 1}
ANY_BODY = PARKING | {"text": "Parking is free.", "id": "0", "thumb": "up"}


@pytest.fixture
def indexed(database, docs):
    Library(database).index(write_rules(docs, {"lot.txt": "Parking costs 12 dollars a day."}))
    return database


@pytest.fixture
def account(rag, indexed):
    token = rag("users", "add", "ann", "--index", indexed).out.strip()
    return {"Authorization": f"Bearer {token}"}


def test_two_servers_with_no_disk_in_common_are_one(start, database, rag, environment, tmp_path):
    servers = []
    for name in ("one", "two"):
        environment(RAG_WORKSPACE=tmp_path / name / "workspace")
        options = {"log_days": 1, "questions_per_minute": 2, "warm_up": True}
        servers.append(start(database=database, **options))
    one, two = servers
    eventually(lambda: readiness(one) == readiness(two) == "ready")
    assert two.post("/api/ask", json=PARKING).json()["error"].startswith("no index")
    assert "127.0.0.1" not in two.get("/api/search?q=parking").text
    one.put("/api/documents/lot.txt", content="Parking costs 12 dollars a day.").raise_for_status()
    token = rag("users", "add", "ann", "--index", database).out.strip()
    assert [api.get("/api/documents").status_code for api in servers] == [401, 401]
    one.headers["Authorization"] = two.headers["Authorization"] = f"Bearer {token}"
    answer = two.post("/api/ask", json=PARKING)
    assert "12 dollars" in answer.text
    rating = {"id": answer.headers["X-Question-Id"], "thumb": "up"}
    assert one.post("/api/feedback", json=rating).status_code == 204
    assert [api.post("/api/ask", json=PARKING).status_code for api in servers] == [200, 429]
    rag("users", "remove", "ann", "--index", database)
    assert [api.get("/api/documents").status_code for api in servers] == [401, 401]


def test_while_the_database_is_down_everything_is_a_503_and_then_it_recovers(
    start, postgres, indexed, account, caplog
):
    provider = OidcSettings(issuer="http://127.0.0.1:1", client_id="rag")  # it is never called
    api = start(database=indexed, log_days=1, questions_per_minute=99, oidc=provider, **TOKENS)
    unaware = start(database=indexed, **TOKENS)
    for server in (api, unaware):
        assert server.post("/api/ask", json=PARKING, headers=account).status_code == 200
    assert samples_of(api.get("/metrics", headers=SCRAPER))["rag_jobs", "waiting"] == 0
    postgres.kill()

    # An admin's token is looked up nowhere, so only the stream itself can notice.
    assert unaware.post("/api/ask/stream", json=PARKING, headers=ADMIN).status_code == 503
    assert api.post("/api/ask", json=PARKING, headers=account).status_code == 503
    # Once the server knows, it refuses before it reads a request, so one body does for every route.
    assert readiness(api) == "store_unavailable"
    routes = api.get("/openapi.json").json()["paths"]
    for path in sorted(routes.keys() - {"/api/live", "/api/ready", "/metrics"}):
        for method in routes[path]:
            for headers in (account, ADMIN):
                options = {"params": ANY_PARAMETERS, "json": ANY_BODY, "headers": headers}
                reply = api.request(method, path, **options)
                assert (reply.status_code, reply.json()) == (503, UNAVAILABLE), path
                assert reply.headers["Retry-After"] == "2"
    signing_in = api.get("/auth/callback")
    assert (signing_in.status_code, "데이터베이스" in signing_in.text) == (503, True)
    assert api.get("/api/live").status_code == 200
    assert samples_of(api.get("/metrics", headers=SCRAPER))["rag_store_up",] == 0

    async def search():
        async with Client(create_server(Library(indexed))) as client:
            return await client.call_tool("search", {"query": "parking"})

    assert UNAVAILABLE["error"] in awaited(search()).content[0].text

    postgres.start()
    eventually(lambda: readiness(api) == "ready")
    assert "12 dollars" in api.post("/api/ask", json=PARKING, headers=account).text
    assert caplog.text.count("cannot reach the database") == 2  # once for each server
    assert postgres.password not in caplog.text


def test_an_answer_outlives_its_log_entry_which_is_written_later(start, indexed, monkeypatch):
    def refuse(log, entry):
        raise StoreUnavailable(verbatim("cannot reach the database"))

    api = start(database=indexed, log_days=1)
    with monkeypatch.context() as patch:
        patch.setattr("rag.store.service.sql_question_log.SqlQuestionLog.add", refuse)
        answer = api.post("/api/ask", json=PARKING).raise_for_status()
    rating = {"id": answer.headers["X-Question-Id"], "thumb": "up"}
    eventually(lambda: api.post("/api/feedback", json=rating).status_code == 204)


def test_a_database_that_goes_in_mid_answer_ends_the_stream_with_an_error(start, postgres, indexed):
    def search_too_late(seen):
        postgres.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE application_name = 'policy-rag'"
        )
        return call("search", terms="parking")

    api = start(Scripted(steps=[search_too_late]), database=indexed)
    events = re.findall("event: (.*)\ndata: (.*)", api.post("/api/ask/stream", json=PARKING).text)
    assert (events[-1][0], json.loads(events[-1][1])) == ("error", UNAVAILABLE)
    assert api.get("/api/search?q=parking").status_code == 200


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGSTOP")
def test_a_database_that_says_nothing_counts_as_down(start, postgres, indexed, monkeypatch):
    api = start(database=indexed)
    api.get("/api/documents").raise_for_status()
    ours = "SELECT pid FROM pg_stat_activity WHERE application_name = 'policy-rag'"
    processes = [pid for (pid,) in postgres.execute(ours)]
    with monkeypatch.context() as patch:
        patch.setattr("rag.store.postgres.index.store.PostgresStore.outage_seconds", 0.1)
        patch.setattr("rag.serve.operating.health._WAIT_SECONDS", 0.1)
        try:
            for process in processes:
                os.kill(process, signal.SIGSTOP)
            assert api.get("/api/documents").json() == UNAVAILABLE
            assert readiness(api) == "store_unavailable"
        finally:
            for process in processes:
                os.kill(process, signal.SIGCONT)
    eventually(lambda: api.get("/api/documents").status_code == 200)


@CHROMIUM
def test_the_page_says_so_and_keeps_its_user(visit, start, postgres, indexed, account):
    page = visit(start(database=indexed), account["Authorization"].split()[1])
    expect(page.locator("#who")).to_have_text("ann")
    postgres.stop()
    send_question(page, PARKING["question"])
    expect(page.locator("#turns")).to_contain_text("cannot reach its database")
    page.locator("#language").click()
    page.reload()
    expect(page.locator("#start-problem")).to_contain_text("데이터베이스")
    postgres.start()
    page.locator("#start-problem button").click()
    expect(page.locator("#who")).to_have_text("ann")
    ask(page, PARKING["question"])
