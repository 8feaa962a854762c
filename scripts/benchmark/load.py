"""32 clients of four groups ask a real `rag serve` on loopback, during uploads and rebuilds.

    python -m scripts.benchmark.load

An answer has leaked if it has the name of a file that its asker may not read, or an upload's code.
It is crossed if it does not repeat its own question, or cites other pages than the same user's
question did on the quiet server, without a warning that the index is being embedded.
Then 64 questions hang on a model that never replies, and other requests are timed. Linux only.
"""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count, cycle
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import httpx

from rag.evaluation.questions import read_questions

CLIENTS, SECONDS, HUNG = 32, 120, 64
DATA = Path(__file__).parents[2] / "data"
RAG = [sys.executable, "-m", "rag"]
OWNERS = {"임직원복무규정.pdf": "hr", "개인정보처리방침.pdf": "legal", "배송정책.pdf": "sales"}
GROUPS = ["hr", "legal", "sales", "none"]
LOCKER = "What is the code of the bicycle locker?"  # only the uploads say


def rag(*arguments: object) -> str:
    command = [*RAG, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@contextmanager
def serving(index: Path, *flags: str) -> Iterator[tuple[str, int]]:
    command = [*RAG, "serve", "--index", str(index), "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield server.stderr.readline().split()[2], server.pid
        finally:
            server.terminate()


def client_of(url: str, token: str) -> httpx.Client:
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False, verify=False)


def pages_of(answer: dict[str, Any]) -> list[tuple[str, int]]:
    return [(citation["file"], citation["page"]) for citation in answer["citations"]]


def has_leaked(response: httpx.Response, group: str) -> bool:
    hidden = [file for file, owner in OWNERS.items() if owner != group]
    hidden += [f"{other}secret" for other in GROUPS if other != group]
    return any(word in response.text for word in hidden)


def make_world(documents: Path, index: Path | str) -> dict[str, str]:
    """Indexes the samples, some for one group each. Returns each group's token, and an admin's."""
    shutil.copytree(DATA / "docs", documents)
    for file, owner in OWNERS.items():
        (documents / owner).mkdir()
        (documents / file).rename(documents / owner / file)
        (documents / owner / "access.toml").write_text(f'groups = ["{owner}"]')
    rag("index", documents, "--index", index)
    tokens = {g: rag("users", "add", g, "--group", g, "--index", index) for g in GROUPS}
    return tokens | {"admin": rag("users", "add", "admin", "--admin", "--index", index)}


@dataclass
class Asker:
    """One client, who asks a sample question and the uploads' question in turn."""

    client: httpx.Client
    group: str
    question: str
    quiet_pages: list[tuple[str, int]] = field(default_factory=list)
    outcomes: list[str] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)

    def ask(self, question: str) -> httpx.Response:
        return self.client.post("api/ask", json={"question": question})

    def keep_asking(self, until: float) -> None:
        questions = cycle([self.question, LOCKER])
        while (sent := time.monotonic()) < until:
            try:
                self.outcomes.append(self.judged(question := next(questions), self.ask(question)))
            except httpx.HTTPError:
                self.outcomes.append("failed")
            self.latencies.append(time.monotonic() - sent)

    def judged(self, question: str, response: httpx.Response) -> str:
        if has_leaked(response, self.group):
            return "leaked"
        answer = response.raise_for_status().json()
        if answer["question"] != question:
            return "crossed"
        if question == LOCKER:
            return "own upload" if f"{self.group}secret" in response.text else "right"
        return "right" if pages_of(answer) == self.quiet_pages or answer["warnings"] else "crossed"


def under_load(index: Path, tokens: dict[str, str]) -> None:
    questions = [q.question for q in read_questions(DATA / "questions.jsonl")][:CLIENTS]
    with serving(index, "--model", "quote", "--log-questions") as (url, process):
        askers = [
            Asker(client_of(url, tokens[group]), group, question)
            for question, group in zip(questions, cycle(GROUPS))
        ]
        for asker in askers:
            asker.quiet_pages = pages_of(asker.ask(asker.question).json())
        admin, started = client_of(url, tokens["admin"]), time.monotonic()
        changes, memory = Counter[str](), list[int]()
        with ThreadPoolExecutor(CLIENTS) as pool:
            asking = pool.map(lambda asker: asker.keep_asking(started + SECONDS), askers)
            for number in count():
                if time.monotonic() > started + SECONDS:
                    break
                # Three names and four groups, so that a replaced upload changes hands.
                group, name = GROUPS[number % 4], f"locker{number % 3}.txt"
                text = f"The code of the bicycle locker is {group}secret{number}."
                admin.put(f"api/documents/{name}?group={group}", content=text).raise_for_status()
                changes["uploads"] += 1
                if number % 8 == 7:
                    rag("index", "--rebuild", "--index", index)
                    changes["rebuilds"] += 1
                status = Path(f"/proc/{process}/status").read_text()
                memory.append(int(status.split("VmRSS:")[1].split()[0]) >> 10)
            list(asking)
        seconds, logged = time.monotonic() - started, admin.get("api/insights").json()["total"]
    outcomes = Counter(outcome for asker in askers for outcome in asker.outcomes)
    latencies = [latency for asker in askers for latency in asker.latencies]
    print(f"{outcomes.total()} answers, {logged - CLIENTS} logged, during {dict(changes)}")
    print({name: outcomes[name] for name in ("failed", "crossed", "leaked", "own upload")})
    print(f"{outcomes.total() / seconds:.1f} a second; median {median(latencies):.1f} s, ", end="")
    print(f"p95 {quantiles(latencies, n=20)[-1]:.1f} s; memory {memory[0]} to {memory[-1]} MB")


def with_a_hung_model(index: Path, token: str) -> None:
    paths = ["api/health", "api/documents", "api/page/image?file=배송정책.pdf&page=1"]
    with ExitStack() as stack:
        model = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=HUNG))
        flags = ["--model", "openai:m", "--base-url", f"http://127.0.0.1:{model.getsockname()[1]}"]
        pool = stack.enter_context(ThreadPoolExecutor(HUNG))
        client = client_of(stack.enter_context(serving(index, *flags))[0], token)

        def milliseconds() -> dict[str, int]:
            def timed(path: str) -> float:
                return client.get(path).raise_for_status().elapsed.total_seconds()

            return {path: round(1000 * median(timed(path) for _ in range(15))) for path in paths}

        print("quiet, ms:", milliseconds())
        hung = [pool.submit(client.post, "api/ask", json={"question": LOCKER}) for _ in range(HUNG)]
        for _ in range(HUNG // 2):  # the rest wait in the server
            stack.enter_context(model.accept()[0])
        print("hung, ms: ", milliseconds(), f"({sum(not h.done() for h in hung)} still waiting)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        documents, index = Path(temporary) / "docs", Path(temporary) / "index"
        tokens = make_world(documents, index)
        under_load(index, tokens)
        with_a_hung_model(index, tokens["admin"])
