"""The answers a second of `rag serve` on a folder's index, for this checkout and another in turns.

    python -m scripts.benchmark.throughput OTHER_CHECKOUT SET_FOLDER [--turns 2]

Each builds its own index with its own model cache. Each turn starts a fresh server, so no question
is ever repeated to it. There is no language model.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from rag.evaluation.questions import Question, read_questions
from scripts.benchmark.load import DATA, RAG, client_of, pages_of

_CLIENTS, _WARMING = 4, 8

Reply = dict[str, Any]


class Checkout:
    """One version of the product. The folder that a command runs in comes first on its path."""

    def __init__(self, folder: Path, work: Path, documents: Path) -> None:
        self._folder = folder
        self._variables = os.environ | {"RAG_CACHE": f"{work}/cache"}
        self._index = ["--index", f"{work}/index"]
        command = [*RAG, "index", str(documents), *self._index]
        subprocess.run(command, cwd=folder, env=self._variables, check=True, capture_output=True)

    def answer(self, questions: list[Question]) -> tuple[float, list[Reply]]:
        """The seconds that all took, and the answers."""
        command = [*RAG, "serve", *self._index, "--port", "0", "--model", "quote", "--no-browser"]
        with (
            tempfile.NamedTemporaryFile("r") as log,
            subprocess.Popen(command, cwd=self._folder, env=self._variables, stderr=log) as server,
            ThreadPoolExecutor(_CLIENTS) as clients,
        ):
            try:
                while not (url := re.search(r"http\S+/", Path(log.name).read_text())):
                    assert server.poll() is None, Path(log.name).read_text()
                    time.sleep(0.1)
                ask = partial(_ask, client_of(url[0], "none"))
                list(map(ask, read_questions(DATA / "questions.jsonl")[:_WARMING]))
                started = time.monotonic()
                replies = list(clients.map(ask, questions))
                return time.monotonic() - started, replies
            finally:
                server.terminate()


def _ask(client: httpx.Client, question: Question) -> Reply:
    body = {"question": question.question, "file": question.within}
    return dict(client.post("api/ask", json=body).raise_for_status().json())


def quality(questions: list[Question], replies: list[Reply]) -> str:
    ticks = right = shown = 0
    for question, reply in zip(questions, replies, strict=True):
        cites_it = any(question.is_answered_at(*place) for place in pages_of(reply))
        likely = reply["nearest"] if reply.get("certainty") == "likely" else []
        ticks += bool(reply["claims"])
        right += cites_it
        shown += cites_it or any(question.is_answered_at(n["file"], n["page"]) for n in likely)
    return f"{right} of {ticks} | {shown} of {sum(q.is_answerable for q in questions)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("other", type=Path)
    parser.add_argument("set", type=Path)
    parser.add_argument("--turns", type=int, default=2)
    options = parser.parse_args()
    every = read_questions(options.set / "questions.jsonl")
    questions = list({question.question: question for question in every}.values())
    folders = {"other": options.other, "this": Path(__file__).parents[2]}
    with tempfile.TemporaryDirectory() as work:
        documents = (options.set / "docs").resolve()
        checkouts = {n: Checkout(f, Path(work, n), documents) for n, f in folders.items()}
        turns = [
            {name: checkout.answer(questions) for name, checkout in checkouts.items()}
            for _ in range(options.turns)
        ]
    print("| | Answers a second | Right ticks | Right page shown |")
    for name in folders:
        rates = ", ".join(f"{len(questions) / turn[name][0]:.2f}" for turn in turns)
        print(f"| {name} | {rates} | {quality(questions, turns[0][name][1])} |")
    print(f"{median(turn['other'][0] / turn['this'][0] for turn in turns):.2f} times")


if __name__ == "__main__":
    main()
