"""Asks one `rag serve` on a PostgreSQL index, then two, each on a core of its own with one thread.

    python -m scripts.benchmark.servers postgresql://... QUESTIONS.jsonl [--count 120]

Each run starts fresh servers and asks every question once, as someone with no groups. Nothing is
written to the index. The database and the clients are not pinned, so on two cores they take their
time from the servers. The database must be on this machine, and otherwise idle. Linux only.
"""

import argparse
import os
import secrets
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx

from rag.evaluation.questions import read_questions
from scripts.benchmark.load import client_of, pages_of
from scripts.benchmark.machines import (
    ServerMachine,
    postmaster_of,
    processor_seconds,
    seconds_until,
)

CLIENTS_A_SERVER = 4
WARMING = 4  # other questions, which each server is asked before the clock starts


@dataclass(frozen=True)
class Round:
    """All the questions, once. Times are seconds; all but the first are of the processor."""

    elapsed: float
    database: float
    servers: float
    pages: dict[str, list[tuple[str, int]]]  # that each question's answer cites


def cited(client: httpx.Client, question: str) -> list[tuple[str, int]]:
    return pages_of(client.post("api/ask", json={"question": question}).raise_for_status().json())


def ask_all(index: str, questions: list[str], cores: list[int]) -> Round:
    postmaster, token = postmaster_of(index), secrets.token_hex(16)
    waiting, pages = iter(questions[WARMING:]), {}

    def keep_asking(client: httpx.Client) -> None:
        for question in waiting:
            pages[question] = cited(client, question)

    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        servers = [
            ServerMachine(Path(scratch, str(core)), index, f"--token={token}", core=core)
            for core in cores
        ]
        for server in [stack.enter_context(server) for server in servers]:
            seconds_until(server.is_ready)
            for question in questions[:WARMING]:
                cited(client_of(server.url, token), question)
        clients = [client_of(server.url, token) for server in servers * CLIENTS_A_SERVER]

        def clocks() -> tuple[float, float, float]:
            own = sum(processor_seconds(server.process.pid) for server in servers)
            return time.monotonic(), processor_seconds(postmaster), own

        before = clocks()
        with ThreadPoolExecutor(len(clients)) as pool:
            list(pool.map(keep_asking, clients))
        elapsed, database, own = (b - a for a, b in zip(before, clocks(), strict=True))
    return Round(elapsed, database, own, pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("index", metavar="URL")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--count", type=int, default=120, help="120 take about three minutes")
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:2]
    distinct = list(dict.fromkeys(q.question for q in read_questions(options.questions)))
    questions = distinct[:: max(1, len(distinct) // (options.count + WARMING))]
    questions = questions[: options.count + WARMING]
    if len(cores) < 2 or (count := len(questions) - WARMING) < 1:
        sys.exit(f"this needs two cores, and more than {WARMING} questions")
    one, two = (ask_all(options.index, questions, cores[:servers]) for servers in (1, 2))
    same = sum(one.pages[question] == pages for question, pages in two.pages.items())
    print(f"{count} distinct questions; {same} cite the same pages in both runs.")
    print("Processor time is in ms an answer.\n")
    print("| Servers | Seconds | Answers a second | Servers' time | Database's |")
    print("|---|---|---|---|---|")
    for servers, run in enumerate((one, two), 1):
        times = " | ".join(f"{1000 * spent / count:.1f}" for spent in (run.servers, run.database))
        print(f"| {servers} | {run.elapsed:.1f} | {count / run.elapsed:.2f} | {times} |")
    print(f"\nTwo servers give {one.elapsed / two.elapsed:.2f} times the answers a second of one.")
    print(f"One database core would feed {two.servers / two.database:.0f} servers of one core.")


if __name__ == "__main__":
    main()
