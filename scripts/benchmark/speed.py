"""Times the product beside the plain recipe, in one run.

python -m scripts.benchmark.speed SET_FOLDER
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

from rag import Library
from rag.answers.answering import Run
from rag.evaluation.questions import read_questions
from rag.library import engine_of
from rag.search.searcher import Stages
from scripts.benchmark.folders import copy_pages

_SMALL_FOLDER = 50  # pages at most


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def command(*arguments: object, runs: int = 3) -> float:
    line = [sys.executable, "-m", *map(str, arguments)]
    run = partial(subprocess.run, line, check=True, capture_output=True)
    return median(seconds(run) for _ in range(runs))


def indexing(docs: Path, work: Path, pages: int, turns: int) -> None:
    """Each as a command, so with its start-up. The recipe has no OCR, so ours runs without."""
    folder, index = work / f"{pages} pages", work / "index"
    pages = copy_pages(docs, folder, pages)
    ours, plain = [], []
    for _ in range(turns):
        shutil.rmtree(index, ignore_errors=True)
        with patch.dict(os.environ, PATH=""):
            ours.append(command("rag", "index", folder, "--index", index, runs=1))
        plain.append(command("scripts.benchmark.peers", "index", work, folder, runs=1))
    print(
        f"{pages} pages: {pages / median(ours):.1f} a second; plain recipe "
        f"{pages / median(plain):.1f}; {median(plain) / median(ours):.2f} times",
        flush=True,
    )


def main(folder: Path, work: Path) -> None:
    docs, index = folder / "docs", work / "index"
    questions = [question.question for question in read_questions(folder / "questions.jsonl")][::3]
    indexing(docs, work, pages=_SMALL_FOLDER, turns=3)
    indexing(docs, work, pages=sys.maxsize, turns=1)
    library = Library(index, model="quote")
    ours = command("rag.ask", questions[0], "--index", index, "--model", "quote")
    plain = command("scripts.benchmark.peers", "ask", work, questions[0])
    print(f"command to answer: {ours:.2f} s; plain recipe {plain:.2f} s")
    print(f"--help: {command('rag', '--help', runs=9):.3f} s")
    answering = median(seconds(partial(library.ask, question)) for question in questions)
    print(f"a quoted answer in a running process: {answering:.2f} s")
    with engine_of(library).services(Run()) as services:
        searcher = replace(services.searcher, stages=Stages(rerank=False))
        searching = median(seconds(partial(searcher.search, text, 5)) for text in questions)
    print(f"search without reranking: {1000 * searching:.0f} ms")
    print(f"nothing changed, 1,000 files of 200 KB: {unchanged_thousand(work):.2f} s")


def unchanged_thousand(work: Path) -> float:
    (work / "many").mkdir()
    for number in range(1000):
        text = f"Room {chr(97 + number % 26)}{number} opens at noon." + " " * 200_000
        (work / "many" / f"room {number}.txt").write_text(text)
    arguments = ("rag", "index", work / "many", "--index", work / "many-index")
    command(*arguments, runs=1)
    return command(*arguments)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
