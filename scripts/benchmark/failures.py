"""Kills a server, a worker and the database in turn, under 32 clients, uploads and builds.

    python -m scripts.benchmark.failures [--clients 32] [--seconds 20]

It starts a PostgreSQL of its own, two servers and two workers, each with its own workspace. The
documents are those of load.py, whose folder is deleted once it is indexed. Each client turns from
one server to the other, like a round-robin balancer that checks nothing. An answer is crossed if it
is to another question, and wrong if it cites other pages than on quiet servers, before or after.
The exit status is 1 if anything was lost, wrong, crossed or leaked. Linux only.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count, cycle
from pathlib import Path
from statistics import median

import httpx

from rag import Library
from rag.evaluation.questions import read_questions
from rag.library import engine_of
from rag.store.postgres.local_server import LocalServer
from scripts.benchmark import load
from scripts.benchmark.machines import Machine, ServerMachine, seconds_until, status_of
from scripts.ports import free_port

DOWN_SECONDS = 5
FILES_A_BUILD, CLAUSES_A_FILE = 6, 12
PAUSE = 0.5  # seconds before anything that failed is tried again


@dataclass(frozen=True)
class Exchange:
    """One request, and the reply if one came."""

    sent: float
    ended: float
    reply: httpx.Response | None

    @property
    def status(self) -> int | str:
        return "no connection" if self.reply is None else self.reply.status_code


class Client:
    """One person, who sends each request to the next server."""

    def __init__(self, servers: list[ServerMachine], token: str, first: int = 0) -> None:
        turns = [*servers[first % 2 :], *servers[: first % 2]]
        self._clients = cycle([load.client_of(server.url, token) for server in turns])

    def send(self, method: str, path: str, **options: object) -> Exchange:
        sent, reply = time.monotonic(), None
        with suppress(httpx.TransportError):
            reply = next(self._clients).request(method, path, **options)  # type: ignore[arg-type]
        return Exchange(sent, time.monotonic(), reply)

    def fetch(self, method: str, path: str, **options: object) -> httpx.Response:
        """For when nothing is failing."""
        reply = self.send(method, path, **options).reply
        assert reply is not None
        return reply


@dataclass
class Asker:
    """Asks a sample question and the uploads' question in turn."""

    client: Client
    group: str
    question: str
    quiet_pages: list[list[tuple[str, int]]] = field(default_factory=list)
    asked: list[tuple[str, Exchange]] = field(default_factory=list)

    def ask_in_quiet(self) -> None:
        reply = self.client.fetch("POST", "api/ask", json={"question": self.question})
        self.quiet_pages.append(load.pages_of(reply.raise_for_status().json()))

    def keep_asking(self, stop: threading.Event) -> None:
        for question in cycle([self.question, load.LOCKER]):
            exchange = self.client.send("POST", "api/ask", json={"question": question})
            self.asked.append((question, exchange))
            if stop.wait(0 if exchange.status == 200 else PAUSE):
                return

    def outcomes(self) -> Iterator[str]:
        for question, exchange in self.asked:
            if (reply := exchange.reply) is None:
                continue
            if load.has_leaked(reply, self.group) or re.search(r"depot ?\d", reply.text):
                print(f"To {self.group}: {reply.text}", file=sys.stderr)
                yield "leaked"
            elif reply.is_success:
                answer = reply.json()
                is_usual = question == load.LOCKER or load.pages_of(answer) in self.quiet_pages
                yield (
                    "crossed"
                    if answer["question"] != question
                    else "right"
                    if is_usual
                    else "wrong"
                )
                rating = {"id": reply.headers["X-Question-Id"], "thumb": "up"}
                if not self.client.fetch("POST", "api/feedback", json=rating).is_success:
                    yield "not logged"


@dataclass
class Uploader:
    """Uploads a file for one group after another, each until that is acknowledged."""

    client: Client
    acknowledged: dict[str, tuple[str, str]] = field(default_factory=dict)  # its group and text
    statuses: Counter[int | str] = field(default_factory=Counter)

    def keep_uploading(self, stop: threading.Event) -> None:
        while not stop.is_set():
            number = len(self.acknowledged)
            group, name = load.GROUPS[number % 4], f"locker{number}.txt"
            text = f"The code of the bicycle locker is {group}secret{number}."
            path = f"api/documents/{name}?group={group}&queue=true"
            status = self.client.send("PUT", path, content=text).status
            self.statuses[status] += 1
            if status == 201:
                self.acknowledged[name] = group, text
            stop.wait(4 * PAUSE if status == 201 else PAUSE)

    def count_lost(self) -> int:
        listed = self.client.fetch("GET", "api/documents").json()["documents"]
        groups = {entry["file"]: entry["groups"] for entry in listed}
        return sum(
            groups.get(name) != [group]
            or text not in self.client.fetch("GET", f"api/page?file={name}&page=1").text
            for name, (group, text) in self.acknowledged.items()
        )


@dataclass
class Builder:
    """Adds files that no client may see to a folder, and runs `rag index` until it succeeds."""

    folder: Path
    index: str
    files: int = 0
    runs: list[subprocess.CompletedProcess[str]] = field(default_factory=list)

    def keep_building(self, stop: threading.Event) -> None:
        self.folder.mkdir()
        (self.folder / "access.toml").write_text('groups = ["stores"]')
        while not stop.is_set():
            for number in range(self.files, self.files + FILES_A_BUILD):
                clauses = (self._clause(number, clause) for clause in range(CLAUSES_A_FILE))
                (self.folder / f"depot{number}.md").write_text("\n\n".join(clauses))
            self.files += FILES_A_BUILD
            seconds_until(self._build)
            stop.wait(2 * PAUSE)

    def count_not_there_once(self) -> int:
        with Library(self.index) as library:
            with engine_of(library).store.snapshot() as snapshot:
                if snapshot.embedded_share < 1:
                    return self.files
            return sum(
                any(
                    len(library.find_quote(self._rule(number, c))) != 1
                    for c in (0, CLAUSES_A_FILE - 1)
                )
                for number in range(self.files)
            )

    def _build(self) -> bool:
        command = [*load.RAG, "index", str(self.folder), "--index", self.index]
        variables = os.environ | {"RAG_WORKSPACE": f"{self.folder.parent}/builder/workspace"}
        self.runs.append(subprocess.run(command, capture_output=True, text=True, env=variables))
        return self.runs[-1].returncode == 0

    def _clause(self, number: int, clause: int) -> str:
        return f"## Aisle {clause}\n\n{self._rule(number, clause)}"

    def _rule(self, number: int, clause: int) -> str:
        return f"Pallets in aisle {clause} of depot {number} weigh at most {clause + 2} tonnes."


class Database:
    """A PostgreSQL with its usual settings for durability."""

    def __init__(self, folder: Path) -> None:
        self._server, self._port = LocalServer(folder), free_port()
        self._pid_file = folder / "data" / "postmaster.pid"
        self.url = self._server.address(self._port).secret

    def start(self) -> None:
        self._server.start(self._port)

    def kill(self) -> None:
        """Every one of its processes, as if the power had failed."""
        postmaster = int(self._pid_file.read_text().split()[0])
        os.kill(postmaster, signal.SIGSTOP)  # so that it starts no more
        processes = [postmaster]
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if int(status_of(int(folder.name))[1]) == postmaster:
                    processes.append(int(folder.name))
        for process in processes:
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        self._pid_file.unlink()  # a container's first process may leave the dead one unreaped

    def stop(self) -> None:
        if self._server.running_port():
            self._server.stop()


@contextmanager
def own_database() -> Iterator[Database]:
    with tempfile.TemporaryDirectory(prefix="rag-postgres-") as folder:
        (database := Database(Path(folder))).start()
        try:
            yield database
        finally:
            database.stop()


def kill_a_server(server: ServerMachine) -> str:
    server.kill()
    time.sleep(DOWN_SECONDS)
    server.start()
    return f"ready {seconds_until(server.is_ready):.1f} s after its start"


def kill_a_worker(worker: Machine, builder: Builder) -> str:
    """Again, if its job had just ended."""
    jobs = engine_of(Library(builder.index)).store.jobs
    for attempt in count(1):
        seconds_until(lambda: (counts := jobs.counts()) and counts.running == 2)
        worker.kill()
        earlier = len(builder.runs)
        seconds = seconds_until(lambda: builder.runs[earlier:])  # noqa: B023 (called at once)
        worker.start()
        seconds_until(worker.is_ready)
        if "in the middle of a job" in (run := builder.runs[earlier]).stderr or attempt == 3:
            break
    noticed = "in the middle of a job" if "middle of a job" in run.stderr else "between jobs"
    return f"killed {noticed}; the build ended {seconds:.1f} s later, with status {run.returncode}"


def kill_the_database(database: Database, servers: list[ServerMachine], askers: list[Asker]) -> str:
    jobs = engine_of(Library(database.url)).store.jobs
    seconds_until(lambda: (counts := jobs.counts()) and counts.running)
    killed = time.monotonic()
    database.kill()
    time.sleep(DOWN_SECONDS)
    database.start()
    back = time.monotonic()
    ready = seconds_until(lambda: all(server.is_ready() for server in servers))

    def since(moment: float, status: int) -> list[Exchange]:
        every = (exchange for asker in askers for _, exchange in list(asker.asked))
        return [e for e in every if e.status == status and e.ended > moment]

    seconds_until(lambda: [e for e in since(back, 200) if e.sent > killed])
    answered = min(e.ended for e in since(back, 200) if e.sent > killed) - back
    refused = since(killed, 503)
    waits = [1000 * (e.ended - e.sent) for e in refused if e.sent > killed]
    cut = max((e.ended - killed for e in refused if e.sent <= killed), default=0)
    return (
        f"down for {back - killed:.1f} s; questions under way had a 503 within {cut:.1f} s, and "
        f"{len(waits)} new ones in {median(waits):.0f} ms (median; at most {max(waits):.0f}); "
        f"both servers ready {ready:.1f} s and the first answer {answered:.1f} s after it was back"
    )


def report(askers: list[Asker], uploader: Uploader, builder: Builder, logs: list[str]) -> bool:
    """Whether all is well."""
    statuses = Counter(exchange.status for asker in askers for _, exchange in asker.asked)
    outcomes = Counter(outcome for asker in askers for outcome in asker.outcomes())
    failed = Counter(run.stderr.splitlines()[-1][:32] for run in builder.runs if run.returncode)
    print(f"Questions: {dict(statuses)}")
    print(f"Uploads: {dict(uploader.statuses)}")
    print(f"Builds: {builder.files} files in {len(builder.runs)} runs; failed: {dict(failed)}")
    logs = [*logs, *(run.stderr for run in builder.runs)]
    faults = {
        **{
            f"answers {name}": outcomes[name]
            for name in ("wrong", "crossed", "leaked", "not logged")
        },
        "unexpected statuses": sum(
            times
            for status, times in (statuses + uploader.statuses).items()
            if status not in (200, 201, 503, "no connection")
        ),
        "acknowledged uploads lost": uploader.count_lost(),
        "built files not there exactly once": builder.count_not_there_once(),
        "tracebacks": sum(log.lower().count("traceback") for log in logs),
    }
    for name, times in faults.items():
        print(f"{times:5} {name}")
    return not any(faults.values())


def trial(scratch: Path, database: Database, clients: int, seconds: float) -> bool:
    tokens = load.make_world(scratch / "docs", database.url)
    shutil.rmtree(scratch / "docs")
    servers = [
        ServerMachine(scratch / f"server{n}", database.url, "--log-questions") for n in (1, 2)
    ]
    workers = [Machine(scratch / f"worker{n}", database.url, "worker") for n in (1, 2)]
    questions = [q.question for q in read_questions(load.DATA / "questions.jsonl")]
    askers = [
        Asker(Client(servers, tokens[group], number // 4), group, question)
        for number, group, question in zip(range(clients), cycle(load.GROUPS), cycle(questions))
    ]
    uploader = Uploader(Client(servers, tokens["admin"]))
    builder, stop = Builder(scratch / "depots", database.url), threading.Event()
    with ExitStack() as stack:
        machines = [stack.enter_context(machine) for machine in (*servers, *workers)]
        seconds_until(lambda: all(machine.is_ready() for machine in machines))
        pool = stack.enter_context(ThreadPoolExecutor(clients + 2))
        stack.callback(stop.set)
        list(pool.map(Asker.ask_in_quiet, askers))
        work = [uploader.keep_uploading, builder.keep_building, *(a.keep_asking for a in askers)]
        running = [pool.submit(job, stop) for job in work]
        time.sleep(seconds)
        print("A server:", kill_a_server(servers[0]), flush=True)
        time.sleep(seconds)
        print("A worker:", kill_a_worker(workers[0], builder), flush=True)
        time.sleep(seconds)
        print("The database:", kill_the_database(database, servers, askers), flush=True)
        time.sleep(seconds)
        stop.set()
        for job in running:
            job.result()
        seconds_until(lambda: all(machine.is_ready() for machine in machines))
        list(pool.map(Asker.ask_in_quiet, askers))
        return report(askers, uploader, builder, [machine.log for machine in machines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--clients", type=int, default=load.CLIENTS)
    parser.add_argument("--seconds", type=float, default=20, help="of calm around each failure")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, own_database() as database:
        os.environ["RAG_WORKSPACE"] = f"{scratch}/first/workspace"
        sys.exit(0 if trial(Path(scratch), database, options.clients, options.seconds) else 1)


if __name__ == "__main__":
    main()
