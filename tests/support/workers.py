"""Real `rag worker` processes with the fake models, each with a fault if a test gives it one.

They are forked from a process that has imported everything, so that one costs little.
"""

import multiprocessing
import os
import signal
import sys
from pathlib import Path

import rag.documents.read.pdf.reader
import rag.documents.read.readers
import rag.documents.split.splitter
import rag.library
import rag.store.postgres.index.store
import rag.store.postgres.queue_procrastinate
from rag.cli import main
from rag.documents.worker import FileReader
from rag.errors import ModelError
from rag.indexing.workers import dispatch, worker
from rag.store.postgres import queue, queue_procrastinate
from rag.store.postgres.index.writer import PostgresWriter
from tests.support.fakes import FakeEmbedder, registry_with_fakes
from tests.support.reader_process import read_in_this_process
from tests.support.waiting import PATIENCE, eventually

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__, "pytest"])  # each child imports the main module


class Worker:
    def __init__(self, database, log, fault, *details):
        self._log = log
        log.touch()
        arguments = (database, log, dict(os.environ), fault, details)
        self.process = _PROCESSES.Process(target=_run, args=arguments, daemon=True)
        self.process.start()

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")

    def says(self, words, times=1):
        eventually(lambda: self.log.count(words) >= times)
        return self

    def signal(self, number):
        os.kill(self.process.pid, number)

    def exit_status(self):
        self.process.join(PATIENCE)
        return self.process.exitcode

    def kill(self):
        self.process.kill()
        self.process.join()


def _run(database, log, environment, fault, details):
    os.environ.clear()
    os.environ.update(environment)
    sys.stderr = log.open("a", encoding="utf-8")
    rag.library.ModelRegistry = registry_with_fakes
    queue.BEAT_SECONDS = worker._RETRY_SECONDS = 0.1
    if fault is not as_released:
        FileReader.read = read_in_this_process
    if fault:
        fault(*details)
    sys.exit(main(["worker", "--index", database]))


def _while_putting(name, action):
    """At the worst moment: the rows are written and the index locked, but nothing committed."""
    put = PostgresWriter.put

    def putting(self, document):
        with self._connection.transaction():
            put(self, document)
            if document.path.name == name:
                action()

    PostgresWriter.put = putting


def as_released():
    """No fault, and it reads in a process of its own."""


def signalled_at(name, number):
    _while_putting(name, lambda: os.kill(os.getpid(), number))


def cut_off_at(name, mended):
    """It loses every connection, and can make none until the file `mended` exists."""
    import psycopg

    connect, made = psycopg.Connection.connect.__func__, []

    def connecting(kind, *arguments, **options):
        if is_cut and not Path(mended).exists():
            raise psycopg.OperationalError("no route to host")
        made.append(connect(kind, *arguments, **options))
        return made[-1]

    def cut():
        if not Path(mended).exists():
            is_cut.append(True)
            for connection in made:
                with connection.lock:
                    connection.pgconn.finish()
            raise psycopg.OperationalError("no route to host")

    is_cut = []
    psycopg.Connection.connect = classmethod(connecting)
    psycopg.connect = psycopg.Connection.connect
    _while_putting(name, cut)


def killed_while_embedding():
    PostgresWriter.add_vectors = lambda *_: os.kill(os.getpid(), signal.SIGKILL)


def of_another_reader():
    dispatch.READER_VERSION += 1


def of_another_procrastinate():
    queue_procrastinate._TABLES += "CREATE TABLE procrastinate_novelties ();"
    queue_procrastinate._DIGEST = "another"


def with_other_weights():
    passages = FakeEmbedder.passages
    FakeEmbedder.passages = lambda self, texts: passages(self, texts)[:, ::-1]


def without_the_model():
    def fail(*_):
        raise ModelError("no model here")

    FakeEmbedder.passages = fail


def without_programs():
    os.environ["PATH"] = ""
