"""32 clients ask a real `rag serve` on loopback for a minute, while its index is rebuilt.

    python -m scripts.benchmark.load

An answer is crossed if it does not repeat its own question, or cites other pages than the same
question does on a quiet server, without a warning that the index is being embedded. Linux only.
"""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from rag.evaluation.questions import read_questions

CLIENTS, SECONDS = 32, 60
DATA = Path(__file__).parents[2] / "data"
RAG = [sys.executable, "-m", "rag"]


def ask(url: str, question: str) -> dict[str, Any]:
    body = json.dumps({"question": question}).encode()
    request = Request(f"{url}api/ask", body, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
        return dict(json.load(response))


def pages_of(answer: dict[str, Any]) -> list[tuple[str, int]]:
    return [(citation["file"], citation["page"]) for citation in answer["citations"]]


def measure(url: str, index: str, process: int) -> None:
    questions = [q.question for q in read_questions(DATA / "questions.jsonl")][:CLIENTS]
    expected = {question: pages_of(ask(url, question)) for question in questions}
    started = time.monotonic()
    latencies, outcomes, memory, rebuilds = list[float](), list[str](), list[int](), 0

    def client(question: str) -> None:
        while (sent := time.monotonic()) < started + SECONDS:
            try:
                answer = ask(url, question)
                as_before = pages_of(answer) == expected[question] or answer["warnings"]
                outcomes.append(
                    "right" if answer["question"] == question and as_before else "crossed"
                )
            except OSError:
                outcomes.append("failed")
            latencies.append(time.monotonic() - sent)
            status = Path(f"/proc/{process}/status").read_text()
            memory.append(int(status.split("VmRSS:")[1].split()[0]) >> 10)

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = pool.map(client, questions)
        while time.monotonic() < started + SECONDS:
            subprocess.run(
                [*RAG, "index", "--rebuild", "--index", index], check=True, capture_output=True
            )
            rebuilds += 1
        list(clients)
    print(
        f"{len(outcomes)} answers, {outcomes.count('failed')} failed, "
        f"{outcomes.count('crossed')} crossed"
    )
    print(f"{len(outcomes) / (time.monotonic() - started):.1f} a second; {rebuilds} rebuilds")
    print(f"median {median(latencies):.1f} s, p95 {quantiles(latencies, n=20)[-1]:.1f} s")
    print(
        "server memory in MB, by quarter:", [memory[len(memory) * n // 4 - 1] for n in (1, 2, 3, 4)]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [*RAG, "index", DATA / "docs", "--index", folder], check=True, capture_output=True
        )
        serve = [*RAG, "serve", "--index", folder, "--port", "0", "--model", "quote"]
        with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                measure(server.stderr.readline().split()[2], folder, server.pid)
            finally:
                server.terminate()
