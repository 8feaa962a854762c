"""Hung models, stopped questions, the cap, and uploads that meet."""

import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rag import Library
from rag.store.service.question_log import CountsInMemory
from tests.support import DEFECT_QUESTION
from tests.support.scripted import Scripted, call
from tests.support.waiting import awaited

ASK = {"question": DEFECT_QUESTION}
PATIENCE = 60


class HungModel:
    """A server on loopback that reads a model's request, and waits for the client to hang up."""

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.asked, self.hung_up, self.requests = threading.Event(), threading.Event(), 0
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        while True:
            with self._listener.accept()[0] as connection:
                if b"/api/show" in connection.recv(2**16):
                    connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\n{}")
                    connection.recv(2**16)
                    continue
                self.requests += 1
                self.asked.set()
                while connection.recv(2**16):
                    pass
                self.hung_up.set()


@pytest.fixture
def hung(environment):
    model = HungModel()
    environment(RAG_BASE_URL=model.url, GOOGLE_API_KEY="test-key", RAG_TIMEOUT=600)
    return model


@pytest.mark.parametrize(
    ("model", "path"),
    [
        ("openai:m", "/api/ask/stream"),
        ("openai:m", "/api/ask"),
        ("ollama:m", "/api/ask/stream"),
        ("google_genai:gemini-3.8-flash", "/api/ask/stream"),
    ],
)
def test_leaving_hangs_up_on_the_model(start, with_samples, hung, waits, model, path):
    address, body = start(model).base_url, json.dumps(ASK)
    with socket.create_connection((address.host, address.port)) as client:
        head = (
            f"Host: {address.host}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        )
        client.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        assert hung.asked.wait(PATIENCE)
    assert hung.hung_up.wait(PATIENCE)
    assert (hung.requests, waits) == (1, [])


def test_so_does_cancelling_aask(sample_index, hung):
    async def ask_and_cancel():
        asking = asyncio.ensure_future(
            Library(sample_index, model="openai:m").aask(DEFECT_QUESTION)
        )
        assert await asyncio.to_thread(hung.asked.wait, PATIENCE)
        asking.cancel()
        return await asyncio.to_thread(hung.hung_up.wait, PATIENCE)

    assert awaited(ask_and_cancel())


def test_hung_questions_block_nothing_else(start, with_samples):
    entered, release = threading.Semaphore(0), threading.Event()

    def hang(seen):
        entered.release()
        release.wait(PATIENCE)
        return call("answer", claims=[], small_talk=True)

    api = start(Scripted(steps=[hang]))
    with ThreadPoolExecutor(40) as pool:
        asked = [pool.submit(api.post, "/api/ask", json=ASK) for _ in range(40)]
        assert all(entered.acquire(timeout=PATIENCE) for _ in range(32))
        paths = ["/", "/api/health", "/api/documents", "/api/search?q=배송비"]
        paths += [f"/api/{route}?file=배송정책.pdf&page=1" for route in ("page", "page/image")]
        statuses = {api.get(path).status_code for path in paths}
        quoted = api.post("/api/ask", json=ASK | {"quote": True}).json()
        is_still_hung = not any(question.done() for question in asked)
        release.set()
    assert (statuses, is_still_hung) == ({200}, True)
    assert (quoted["model"], quoted["status"]) == ("quote", "answered")


def test_a_failed_model_says_that_quoting_is_on_offer(start, with_samples, serve, environment):
    environment(RAG_BASE_URL=serve(lambda request: (401, {"error": {"message": "no"}})).url)
    page = {"X-Page-Language": "ko"}
    error = start("openai:m").post("/api/ask/stream", json=ASK, headers=page).text
    said = json.loads(error.partition("data: ")[2])
    assert (said["model_failed"], "관리자" in said["error"]) == (True, True)


def test_the_cap_is_for_each_user(start, with_samples, add_user):
    api, one, other = start(questions_per_minute=2), add_user("a"), add_user("b")
    replies = [api.post(f"/api/ask{end}", json=ASK, headers=one) for end in ("", "/stream") * 2]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 429]
    assert 0 < int(replies[-1].headers["Retry-After"]) <= 60
    assert api.post("/api/ask", json=ASK, headers=other).status_code == 200
    assert api.get("/api/search?q=배송비", headers=one).status_code == 200


def test_a_check_counts_too_and_a_long_text_for_more(start, with_samples, add_user):
    api = start(questions_per_minute=4)
    short, long, longest = ("배송비는 3,000원입니다.".ljust(size) for size in (20, 1400, 10_000))
    for name, texts, statuses in [
        ("a", [short] * 5, [200, 200, 200, 200, 429]),
        ("b", [long, short, short], [200, 200, 429]),
        ("c", [longest, short], [200, 429]),
        ("d", [short, short, long], [200, 200, 429]),
    ]:
        user = add_user(name)
        replies = [api.post("/api/check", json={"text": text}, headers=user) for text in texts]
        assert [reply.status_code for reply in replies] == statuses
        assert api.post("/api/ask", json=ASK, headers=user).status_code == 429
    assert "counts as 3 questions" in replies[-1].json()["error"]


def test_the_cap_lifts_a_minute_after_the_oldest_question():
    counts = CountsInMemory(clock=iter([0, 30, 59, 60, 61, 200]).__next__)
    assert [counts.count("ann", 2, 60) for _ in range(6)] == [0, 0, 1, 0, 29, 0]


def test_uploads_at_once_queue_and_none_is_overwritten_unasked(start):
    api = start()

    def put(name, fee, **params):
        content = f"Parking costs {fee} dollars.".encode()
        return api.put(f"/api/documents/{name}", content=content, params=params).status_code

    with ThreadPoolExecutor() as pool:
        sent = [("parking.txt", 1), ("parking.txt", 2), ("a.txt", 3), ("b.txt", 4)]
        statuses = list(pool.map(lambda file: put(*file, queue=True, replace=False), sent))
    assert sorted(statuses) == [201, 201, 201, 412]
    assert (put("a.txt", 3, replace=False), put("a.txt", 5)) == (201, 201)


@pytest.mark.parametrize(
    "name", ["Thumbs.db", "desktop.ini", "a.part", "access.toml", "Access.toml.txt"]
)
def test_a_file_that_no_build_would_read_is_refused_and_not_kept(start, tmp_path, name):
    assert start().put(f"/api/documents/{name}", content=b"Text.").status_code == 400
    assert list(tmp_path.glob("uploads/*")) == []
