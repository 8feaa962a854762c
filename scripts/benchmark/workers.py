"""Indexes real PDFs into PostgreSQL with one `rag worker`, then two, each on a core of its own.

    python -m scripts.benchmark.workers FOLDER [--pages 300] [--server postgresql://...]

The time is that of the whole `rag index`, with the loading of every model. The database and the
submitter are not pinned, so on two cores they take their time from the workers. Each run makes and
drops a database of its own, on a server of this machine. Linux only.
"""

import argparse
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pypdfium2

from rag.store.postgres.local_server import LocalServer

RAG = [sys.executable, "-m", "rag"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Run:
    """One build. Times are seconds; all but the first are of the processor."""

    elapsed: float
    database: float
    submitter: float
    workers: float
    passages: int
    jobs: list[int]  # that each worker did


def copy_pages(source: Path, target: Path, wanted: int) -> int:
    """Whole files, the longest that still fits first, up to so many pages. Returns their number."""
    lengths = {}
    for path in source.rglob("*.pdf"):
        with closing(pypdfium2.PdfDocument(path)) as document:
            lengths[path] = len(document)
    pages = 0
    target.mkdir()
    for number, path in enumerate(sorted(lengths, key=lambda path: (-lengths[path], path))):
        if pages + lengths[path] <= wanted:
            shutil.copyfile(path, target / f"{number} {path.name}")
            pages += lengths[path]
    return pages


@contextmanager
def own_server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="rag-postgres-") as folder:
        server = LocalServer(Path(folder))
        server.start(port)
        try:
            yield server.address(port).secret
        finally:
            server.stop()


@contextmanager
def own_database(server: str) -> Iterator[tuple[str, int]]:
    """Its address, and the process id of its server."""
    name = f"rag_benchmark_{secrets.token_hex(4)}"
    with psycopg.connect(server, autocommit=True) as admin:
        backend = Path(f"/proc/{admin.info.backend_pid}/comm")
        if not (backend.exists() and backend.read_text().startswith("post")):
            sys.exit("the server must run on this machine, so that its processor time can be read")
        admin.execute(f"CREATE DATABASE {name} ENCODING UTF8 TEMPLATE template0".encode())
        try:
            url = urlsplit(server)._replace(path=f"/{name}").geturl()
            yield url, int(status_of(admin.info.backend_pid)[1])
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)".encode())


def status_of(process: int) -> list[str]:
    """The fields of /proc/PID/stat after the name."""
    return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()


def processor_seconds(parent: int) -> float:
    """Of a process and its children, living or ended."""
    ticks = 0
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            status = status_of(int(folder.name))
        except OSError:
            continue
        if parent in (int(folder.name), int(status[1])):
            ticks += sum(map(int, status[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def worker_on(core: int, url: str, log: Path) -> Iterator[int]:
    """The encoder has a thread for each core that it may use, so this one has one."""
    command = ["taskset", "-c", str(core), *RAG, "worker"]
    variables = os.environ | ONE_THREAD | {"RAG_INDEX": url}
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, env=variables) as worker:
        try:
            while "Waiting for work" not in log.read_text():
                if worker.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            yield worker.pid
        finally:
            worker.terminate()


def build(server: str, documents: Path, cores: list[int]) -> Run:
    logs = {core: documents.parent / f"worker-{core}.log" for core in cores}
    with own_database(server) as (url, postmaster), ExitStack() as stack:
        workers = [stack.enter_context(worker_on(core, url, log)) for core, log in logs.items()]
        database_before = processor_seconds(postmaster)
        workers_before = sum(map(processor_seconds, workers))
        before = os.times()
        done = subprocess.run(
            [*RAG, "index", str(documents), "--json"],
            env=os.environ | {"RAG_INDEX": url},
            capture_output=True,
            text=True,
        )
        after = os.times()
        if done.returncode:
            sys.exit(done.stderr or done.stdout)
        return Run(
            elapsed=after.elapsed - before.elapsed,
            database=processor_seconds(postmaster) - database_before,
            submitter=sum(after[2:4]) - sum(before[2:4]),
            workers=sum(map(processor_seconds, workers)) - workers_before,
            passages=json.loads(done.stdout)["passages"],
            jobs=[log.read_text().count(": done") for log in logs.values()],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="of PDFs")
    parser.add_argument("--pages", type=int, default=300, help="300 take about four minutes")
    parser.add_argument("--server", metavar="URL", help="default: one is started")
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        sys.exit("this needs two cores")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        os.environ["RAG_WORKSPACE"] = f"{scratch}/workspace"
        documents = Path(scratch) / "documents"
        if not (pages := copy_pages(options.folder, documents, options.pages)):
            sys.exit(f"{options.folder} has no PDF")
        server = options.server or stack.enter_context(own_server())
        one, two = (build(server, documents, cores[:count]) for count in (1, 2))
    assert one.passages == two.passages
    print(f"{pages} pages, {one.passages:,} passages. Processor time is in ms a page.\n")
    print(
        "| Workers | Seconds | Pages a second | Workers' time | Database's | Submitter's | Jobs |"
    )
    print("|---|---|---|---|---|---|---|")
    for run in (one, two):
        times = (f"{1000 * t / pages:.1f}" for t in (run.workers, run.database, run.submitter))
        cells = [len(run.jobs), f"{run.elapsed:.1f}", f"{pages / run.elapsed:.2f}", *times]
        print("|", " | ".join(map(str, cells)), "|", " + ".join(map(str, run.jobs)), "|")
    print(f"\nTwo workers do {one.elapsed / two.elapsed:.2f} times the work a second of one.")
    print(f"One database core would feed {two.workers / two.database:.0f} workers of one core,")
    print(
        f"and one submitter at least {two.workers / two.submitter:.0f} (its start-up is counted)."
    )


if __name__ == "__main__":
    main()
