"""Probes, metrics, the log and stopping."""

import json
import logging
import os
import socket
import subprocess
import sys
import threading
import warnings
from argparse import Namespace
from contextlib import ExitStack
from http.client import HTTPResponse

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from rag.cli.logs import use_log_format
from rag.errors import ModelError
from rag.messages import verbatim
from rag.serve.operating.health import StoreProbe
from tests.support import DEFECT_QUESTION, ROOT
from tests.support.editions import write_rules
from tests.support.waiting import PATIENCE, eventually

ASK = {"question": DEFECT_QUESTION}
TOKENS = {name: f"the-secret-{name}-here" for name in ("token", "admin_token", "metrics_token")}
READER, ADMIN, SCRAPER = ({"Authorization": f"Bearer {token}"} for token in TOKENS.values())
# With fake models, and an outline that fails with the name that it was asked for.
PROGRAM = """
import sys, rag.cli, rag.library, tests.support.fakes as fakes
rag.library.ModelRegistry = fakes.registry_with_fakes
rag.library.Library.outline = lambda self, file: {}[file]
sys.exit(rag.cli.main())
"""


def readiness(api):
    reply = api.get("/api/ready")
    assert reply.status_code == (200 if reply.json()["status"] == "ready" else 503)
    return reply.json()["status"]


def samples_of(reply):
    families = text_string_to_metric_families(reply.raise_for_status().text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_probes_need_no_token_and_come_by_any_address(start):
    api, stranger = start(**TOKENS), {"Host": "192.0.2.7:8000"}
    for path, status in (("/api/live", "live"), ("/api/ready", "ready")):
        assert api.get(path, headers=stranger).json() == {"status": status}
        assert api.head(path, headers=stranger).status_code == 200
    assert api.get("/api/health", headers=stranger).status_code == 400
    assert api.get("/api/health").json() == {"status": "no_index"}


def test_a_server_is_ready_once_its_models_are_loaded(start, with_samples, monkeypatch):
    may_fail, may_load = threading.Event(), threading.Event()

    def load(engine):
        may_fail.wait(PATIENCE)
        if not may_load.is_set():
            raise ModelError(verbatim("no network"))

    monkeypatch.setattr("rag.serve.operating.background.warm_up", load)
    monkeypatch.setattr("rag.serve.operating.background._AFTER_FAILURE_SECONDS", 0.05)
    api = start(warm_up=True)
    assert (readiness(api), api.get("/api/live").status_code) == ("starting", 200)
    may_fail.set()
    eventually(lambda: readiness(api) == "models_failed")
    may_load.set()
    eventually(lambda: readiness(api) == "ready")


def test_a_store_that_has_not_answered_yet_is_neither_ready_nor_empty(
    start, with_samples, monkeypatch
):
    may_answer, found = threading.Event(), StoreProbe._found
    monkeypatch.setattr(
        StoreProbe, "_found", lambda self: may_answer.wait(PATIENCE) and found(self)
    )
    monkeypatch.setattr("rag.serve.operating.health._WAIT_SECONDS", 0.01)
    api = start()
    samples = samples_of(api.get("/metrics"))
    assert (readiness(api), samples["rag_store_up",]) == ("starting", 0)
    assert ("rag_passages",) not in samples
    may_answer.set()
    eventually(lambda: readiness(api) == "ready")
    assert samples_of(api.get("/metrics"))["rag_passages",] > 0


def test_an_empty_index_is_ready_and_a_damaged_one_is_not(start, index):
    api = start(warm_up=True)
    eventually(lambda: readiness(api) == "ready")
    index.mkdir()
    (index / "index.sqlite").write_bytes(b"not a database" * 100)
    eventually(lambda: readiness(api) == "store_failed")
    assert api.get("/api/live").status_code == 200


def test_metrics_count_by_route_and_hold_nothing_that_was_sent(start, with_samples):
    api = start(**TOKENS)
    certainty = api.post("/api/ask", json=ASK, headers=READER).json()["certainty"]
    api.post("/api/ask/stream", json=ASK, headers=READER)
    api.get("/api/search?q=zebra")
    api.delete("/api/documents/zebra.pdf", headers=ADMIN)
    api.request("PATCH", "/zebra")
    reply = api.get("/metrics", headers=SCRAPER | {"Host": "rag.example.invalid"})
    samples = samples_of(reply)
    assert {key[1:] for key in samples if key[0] == "rag_requests_total"} == {
        ("POST", "/api/ask", "200"),
        ("POST", "/api/ask/stream", "200"),
        ("GET", "/api/search", "401"),
        ("DELETE", "/api/documents/{name}", "404"),
        ("other", "other", "405"),
    }
    assert samples["rag_questions_total", certainty] == 2
    assert samples["rag_request_seconds_count", "/api/ask"] == samples["rag_store_up",] == 1
    assert samples["rag_passages",] > 0
    assert "zebra" not in reply.text


def test_who_may_read_the_metrics(start, library, docs, rules_at_once):
    library.index(write_rules(docs, {"a.txt": "The gym opens at 6.", "hr/b.txt": "Leave is paid."}))
    api = start(**TOKENS)
    statuses = [api.get("/metrics", headers=h).status_code for h in ({}, READER, ADMIN, SCRAPER)]
    assert statuses == [401, 403, 200, 200]
    assert api.get("/api/documents", headers=SCRAPER).status_code == 401
    api = start()
    assert samples_of(api.get("/metrics"))["rag_passages",] == 2
    write_rules(docs, {"hr/access.toml": 'groups = ["hr"]'})
    assert ("rag_passages",) not in samples_of(api.get("/metrics"))


@pytest.mark.parametrize("kind", ["text", "json"])
def test_the_log_never_has_another_librarys_words(kind, capsys):
    def fail():
        try:
            raise KeyError(DEFECT_QUESTION)
        except KeyError as error:
            raise ExceptionGroup(DEFECT_QUESTION, [ValueError(DEFECT_QUESTION)]) from error

    with use_log_format(Namespace(log_format=kind)):
        (thread := threading.Thread(target=fail)).start()
        thread.join()
        warnings.showwarning(DEFECT_QUESTION, UserWarning, "library.py", 1)
        logging.getLogger("rag.insights").warning("failed: %s", ModelError(DEFECT_QUESTION))
    logged = capsys.readouterr().err
    for word in ("KeyError", "ValueError", " fail", "UserWarning", "ModelError"):
        assert word in logged
    assert DEFECT_QUESTION not in logged


def test_a_failed_start_is_json_too(rag, capsys):
    with pytest.raises(SystemExit, match="2"):
        rag("serve", "--log-format", "json", "--host", "0.0.0.0")
    line = json.loads(capsys.readouterr().err)
    assert (line["level"], "needs a token" in line["message"]) == ("error", True)


@pytest.fixture
def process(sample_index):
    """Starts `rag serve`, and returns it with a client once it is ready."""
    if sys.platform == "win32":
        pytest.skip("Windows has no SIGTERM")
    with ExitStack() as stack:

        def run(*flags):
            command = [sys.executable, "-c", PROGRAM, "serve", "--port", "0", *flags]
            variables = {f"RAG_{name.upper()}": token for name, token in TOKENS.items()}
            variables |= {"PYTHONPATH": str(ROOT), "RAG_INDEX": str(sample_index)}
            server = stack.enter_context(
                subprocess.Popen(
                    command, stderr=subprocess.PIPE, encoding="utf-8", env=os.environ | variables
                )
            )
            stack.callback(server.kill)
            url = server.stderr.readline().partition("Serving at ")[2].split()[0]
            api = httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False, verify=False)
            stack.enter_context(api)
            eventually(lambda: readiness(api) == "ready")
            return server, api

        yield run


def begin_asking(api):
    """A question under way, and the last byte, for which the server is waiting."""
    address, body = api.base_url, json.dumps(ASK).encode()
    head = f"POST /api/ask HTTP/1.1\r\nHost: {address.host}\r\nContent-Length: {len(body)}\r\n"
    head += f"Content-Type: application/json\r\nAuthorization: {READER['Authorization']}\r\n\r\n"
    client = socket.create_connection((address.host, address.port), PATIENCE)
    client.sendall(head.encode() + body[:-1])
    in_flight = "rag_requests_in_flight", "question"
    eventually(lambda: samples_of(api.get("/metrics", headers=SCRAPER))[in_flight])
    return client, body[-1:]


def reply_on(client):
    with client, HTTPResponse(client) as reply:
        reply.begin()
        return reply.status, json.load(reply)


def test_a_json_log_from_the_start_to_a_clean_stop(process):
    server, api = process("--log-format", "json")
    proxys_id = {"X-Request-Id": "0123456789abcdef"}
    api.get("/api/search", params={"q": "zebra"}, headers=READER | proxys_id)
    odd = {"X-Request-Id": "zebra", "Connection": "close"}  # as uvicorn will, after a 500
    failed = api.get("/api/outline?file=zebra", headers=READER | odd)
    client, rest = begin_asking(api)
    server.terminate()
    eventually(lambda: readiness(api) == "stopping")
    refused = api.post("/api/ask", json=ASK, headers=READER)
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
    assert api.get("/api/live").status_code == 200
    client.sendall(rest)
    status, answer = reply_on(client)
    assert (status, answer["question"]) == (200, DEFECT_QUESTION)
    logged = server.stderr.read()
    assert server.wait() == 0
    for secret in ("zebra", DEFECT_QUESTION[:5], *TOKENS.values()):
        assert secret not in logged
    lines = [json.loads(line) for line in logged.splitlines()]
    (search,) = (line for line in lines if line.get("route") == "/api/search")
    assert (search["ms"] > 0, lines[-1]["message"]) == (True, "Stopped.")
    assert search.items() > {"request_id": "0123456789abcdef", "status": 200}.items()
    request, error = (e for e in lines if e.get("request_id") == failed.headers["X-Request-Id"])
    assert (request["status"], error["level"], error["traceback"][0]) == (500, "error", "KeyError")


def test_a_request_that_outlasts_the_stop_is_told_so(process):
    server, api = process("--stop-seconds", "1")
    client, _ = begin_asking(api)
    server.terminate()
    assert reply_on(client) == (503, {"error": "this server is stopping; try again"})
    assert server.stderr.readlines()[1:] == ["Stopped, cutting off requests.\n"]
    assert server.wait() == 0
