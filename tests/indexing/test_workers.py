"""Builds on a real PostgreSQL server, with real workers that are killed, frozen and cut off."""

import itertools
import os
import signal
import subprocess
import sys
from dataclasses import asdict

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from rag import Library
from rag.documents.worker import FileReader
from rag.indexing import reading as refresh
from rag.indexing.build import BuildOptions
from rag.indexing.report import Skip
from rag.indexing.workers import dispatch
from rag.library import engine_of
from rag.messages import Note
from rag.store.jobs import JobCounts
from tests.support import ROOT
from tests.support.fakes import python_with_fakes
from tests.support.pdfs import scan_of, write_pdf
from tests.support.reader_process import read_in_this_process

pytest.importorskip("procrastinate")
if sys.platform == "win32":
    pytest.skip("the workers are forked", allow_module_level=True)

from rag.store.postgres import queue
from tests.support import workers as faults
from tests.support.pgbouncer import pgbouncer
from tests.support.waiting import eventually
from tests.support.workers import Worker

KILLS_WORKERS = Note("indexing.kills_workers")

READY = "Waiting for work"
NAMES = ["bonus.txt", "leave.txt", "meals.txt", "travel.txt"]


@pytest.fixture(autouse=True)
def impatience(monkeypatch):
    monkeypatch.setattr(dispatch, "_LOOK_SECONDS", 0.05)
    monkeypatch.setattr(queue, "BEAT_SECONDS", 0.1)
    monkeypatch.setattr(queue, "GONE_SECONDS", 0.3)
    monkeypatch.setattr(FileReader, "read", read_in_this_process)


@pytest.fixture
def start(database, tmp_path, monkeypatch):
    """Starts a worker, and waits until it is live."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    started, numbers = [], itertools.count()

    def start(fault=None, *details, until_it_says=READY, url=database):
        started.append(Worker(url, tmp_path / f"{next(numbers)}.log", fault, *details))
        return started[-1].says(until_it_says)

    yield start
    for worker in started:
        worker.kill()


@pytest.fixture
def shared(database):
    return Library(database)


@pytest.fixture
def rules(docs):
    """A passage each. They get shorter, so their jobs come in the order of their names."""
    for number, name in enumerate(NAMES):
        (docs / name).write_text(f"The {name} allowance is {10 ** (12 - 3 * number)} won.")
    return docs


@pytest.fixture
def read_here(monkeypatch):
    """The names of the files that the submitter reads itself."""
    names, read = [], refresh.Refresh._read

    def reading(self, reader, path):
        names.append(path.name)
        read(self, reader, path)

    monkeypatch.setattr(refresh.Refresh, "_read", reading)
    return names


def build(library, folder, progress, **options):
    return engine_of(library).build(BuildOptions(paths=[folder], progress=progress, **options))


def counts(library):
    return engine_of(library).store.jobs.counts()


def content(library):
    """Every passage with its vector, which also shows that each is there once and is published."""
    with engine_of(library).store.snapshot() as snapshot:
        passages = [p for d in snapshot.documents for p in snapshot.passages_from(d.id, 0, 1000)]
        assert (len(passages), snapshot.embedded_share) == (snapshot.manifest.passages, 1)
        vectors = snapshot.vectors([passage.id for passage in passages])
        return [
            (p.document.name, p.headed_text, vectors[p.id].astype("float16").tobytes())
            for p in passages
        ]


def assert_whole(library, names=NAMES):
    assert [name for name, *_ in content(library)] == names
    assert counts(library)[:2] == (0, 0)


def test_workers_make_the_index_that_a_folder_gets(
    start, shared, library, rules, read_here, postgres, database
):
    (rules / "cut.docx").write_bytes(b"PK\x03\x04 and no more")
    (rules / "copy of leave.txt").write_bytes((rules / "leave.txt").read_bytes())
    if sys.platform == "linux":
        (rules / os.fsdecode("규정.txt".encode("cp949"))).write_text("휴가는 15일로 한다.")
    alone = library.index(rules)
    read_here.clear()
    workers, steps = [start(faults.as_released), start(faults.as_released)], []
    assert counts(shared) == JobCounts(waiting=0, running=0, workers=2)

    report = build(shared, rules, lambda *step: steps.append(step))

    assert asdict(report) == asdict(alone)
    assert content(shared) == content(library)
    assert read_here == ["cut.docx"]  # a refusal is always the submitter's own
    files = len(alone.added) + 1
    assert steps[: files + 1] == [("reading", done, files) for done in range(files + 1)]
    assert steps[-1] == ("embedding", alone.embedded, alone.embedded)
    eventually(lambda: any("passages: done" in worker.log for worker in workers))
    logs = "".join(worker.log for worker in workers)
    assert [logs.count(f"read {name}: done") for name in NAMES] == [1] * 4
    assert "allowance" not in logs
    assert postgres.password not in logs
    for table in ("procrastinate_jobs", "procrastinate_events", "queue_endings"):
        assert postgres.execute(f"SELECT 1 FROM policy_rag.{table}", database) == []
    assert postgres.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'", database) == []


def test_a_build_with_no_worker_pays_nothing_for_the_queue(database, postgres, shared, rules):
    program = (
        "library = rag.library.Library(sys.argv[1]); library.index(sys.argv[2])\n"
        "print(rag.library.engine_of(library).store.jobs.counts())\n"
        "sys.exit('procrastinate' in sys.modules)"
    )
    done = subprocess.run([*python_with_fakes(program), database, rules], capture_output=True)
    assert (done.returncode, done.stdout.decode().strip()) == (0, str(JobCounts(0, 0, 0)))
    tables = "SELECT relname FROM pg_class WHERE relname ~ '^(procrastinate|queue)_'"
    assert postgres.execute(tables, database) == []
    assert_whole(shared)


def test_a_worker_that_comes_half_way_is_used(start, shared, rules, read_here, monkeypatch):
    def progress(stage, done, total):
        if (stage, done) == ("reading", 1):
            start()
            monkeypatch.setattr(dispatch, "_LOOK_SECONDS", 0.001)

    build(shared, rules, progress)
    assert read_here == ["bonus.txt"]
    assert_whole(shared)


def test_a_killed_workers_file_is_read_again_once(start, shared, rules, read_here):
    doomed = start(faults.signalled_at, "bonus.txt", signal.SIGKILL)
    others = []

    def replace_it(*_):
        if not others:
            assert doomed.exit_status() == -signal.SIGKILL
            with engine_of(shared).store.snapshot(may_be_empty=True) as snapshot:
                assert (list(snapshot.documents), snapshot.manifest.passages) == ([], 0)
            others.append(start())

    with pytest.MonkeyPatch.context() as patch:
        collect = dispatch._Dispatch._collect
        patch.setattr(dispatch._Dispatch, "_collect", lambda *a: replace_it() or collect(*a))
        report = shared.index(rules)
    assert (report.added, report.skipped, read_here) == (NAMES, [], [])
    assert others[0].says("passages: done").log.count("read bonus.txt") == 1
    assert_whole(shared)


@pytest.mark.parametrize(
    "fault", [(faults.signalled_at, "leave.txt", signal.SIGKILL), (faults.killed_while_embedding,)]
)
def test_the_submitter_finishes_when_the_last_worker_dies(start, shared, rules, fault, caplog):
    worker = start(*fault)
    assert shared.index(rules).added == NAMES
    assert worker.exit_status() == -signal.SIGKILL
    assert "went away in the middle of a job" in caplog.text
    assert_whole(shared)


def test_a_file_that_kills_two_workers_is_set_aside(start, rag, database, shared, rules, read_here):
    workers = [start(faults.signalled_at, "bonus.txt", signal.SIGKILL) for _ in range(3)]
    first = rag("index", rules, "--index", database)
    assert (first.status, read_here) == (3, [])
    assert f"skipped bonus.txt: {KILLS_WORKERS}" in first.out
    assert KILLS_WORKERS in rag("docs", "--index", database).out
    assert_whole(shared, NAMES[1:])

    assert shared.index().skipped == [Skip("bonus.txt", KILLS_WORKERS)]
    (survivor,) = (worker for worker in workers if worker.process.is_alive())
    assert read_here == []

    survivor.kill()
    eventually(lambda: counts(shared).workers == 0)
    assert rag("index", "--rebuild", "--index", database).status == 0
    assert_whole(shared)


def test_a_file_is_not_blamed_for_workers_that_are_stopped(start, shared, rules, tmp_path):
    workers = [start(faults.signalled_at, "bonus.txt", n) for n in (signal.SIGTERM, signal.SIGINT)]
    report = shared.index(rules)
    assert (report.added, report.skipped) == (NAMES, [])
    assert [worker.exit_status() for worker in workers] == [0, 0]
    assert all(worker.log.endswith("Stopped\n") for worker in workers)
    assert list(tmp_path.glob("workspace/*/worker-*")) == []
    assert_whole(shared)


def test_nor_for_workers_that_lost_the_database(start, shared, rules, tmp_path, monkeypatch):
    mended, plan = tmp_path / "mended", dispatch._Dispatch._plan_again
    workers = [start(faults.cut_off_at, "bonus.txt", mended) for _ in range(2)]

    def planning(self, piece, ending):
        plan(self, piece, ending)
        if self._fatal:  # both have been taken for dead
            mended.touch()
            for worker in workers:
                worker.says(READY, times=2)

    monkeypatch.setattr(dispatch._Dispatch, "_plan_again", planning)
    report = shared.index(rules)
    assert (report.added, report.skipped, mended.exists()) == (NAMES, [], True)
    assert_whole(shared)


def test_a_frozen_worker_holds_nothing_up_and_does_no_harm_when_it_wakes(
    start, shared, rules, monkeypatch, caplog
):
    worker = start(faults.signalled_at, "bonus.txt", signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(queue, "SILENT_SECONDS", 1.5)
        assert shared.index(rules).added == NAMES
    assert "does not answer" in caplog.text
    worker.signal(signal.SIGCONT)
    worker.says(READY, times=2)
    assert_whole(shared)


def test_the_submitter_reads_locked_files_and_no_password_is_stored(
    start, shared, docs, read_here, postgres, database
):
    write_pdf(docs / "given.pdf", [["Leave is 15 days."]], encrypt="open-sesame")
    write_pdf(docs / "asked.pdf", [["Meals cost 9 euros."]], encrypt="swordfish")
    worker = start()
    postgres.execute(
        "CREATE TABLE sent (args jsonb); CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql "
        "AS 'BEGIN INSERT INTO public.sent VALUES (NEW.args); RETURN NEW; END'; CREATE TRIGGER "
        "keep AFTER INSERT ON policy_rag.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION keep()",
        database,
    )
    passwords = {"passwords": ["open-sesame"], "ask_password": lambda name: "swordfish"}
    report = build(shared, docs, lambda *_: None, **passwords)
    assert report.added == sorted(read_here) == ["asked.pdf", "given.pdf"]
    assert worker.log.count("handed back: a locked file is read where") == 2
    dump = subprocess.check_output([postgres.programs / "pg_dump", database], text=True)
    assert dump.count("has_ocr") == 2  # it has the jobs
    assert "open-sesame" not in dump
    assert "swordfish" not in dump


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (faults.of_another_reader, "is not used: it has policy-rag"),
        (faults.of_another_procrastinate, "another version of policy-rag or Procrastinate"),
        (faults.with_other_weights, "gives other vectors here"),
        (faults.without_the_model, "is not used: no model here"),
    ],
)
def test_a_worker_that_differs_changes_nothing(start, shared, library, rules, caplog, fault, told):
    worker = start(fault)
    assert asdict(shared.index(rules)) == asdict(library.index(rules))
    assert content(shared) == content(library)
    assert told in caplog.text
    assert "passages: done" not in worker.log


def test_a_worker_without_ocr_or_libreoffice_hands_back_what_needs_them(
    start, shared, docs, caplog, monkeypatch, tmp_path
):
    lines = ["Leave is 15 days a year for all employees."]
    write_pdf(docs / "partly scanned.pdf", [lines, scan_of(write_pdf(tmp_path / "a.pdf", [lines]))])
    (docs / "old.rtf").write_text(r"{\rtf1 Meals cost 9 euros.}")
    start(faults.without_programs)
    read_here = []  # who is to read them is the point, and the programs are slow
    monkeypatch.setattr(refresh, "missing_for_ocr", lambda: None)
    monkeypatch.setattr(refresh.Refresh, "_read", lambda _, __, path: read_here.append(path.name))
    (docs / "plain.txt").write_text("Travel is by train.")
    shared.index(docs)
    assert sorted(read_here) == ["old.rtf", "partly scanned.pdf"]
    assert "hands work back: it has no OCR" in caplog.text
    assert "hands work back: it has no LibreOffice" in caplog.text


def test_a_callers_own_embeddings_stay_with_the_caller(start, database, rules, read_here, caplog):
    worker, own = start(), Library(database, embedder=DeterministicFakeEmbedding(size=8))
    assert (own.index(rules).added, read_here) == (NAMES, [])
    assert "No worker embeds" in caplog.text
    assert "embed" not in worker.log
    assert_whole(own)


def test_an_interrupted_submitter_keeps_what_the_workers_finished(start, shared, rules):
    def interrupt(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    start()
    with pytest.raises(KeyboardInterrupt):
        build(shared, rules, interrupt)
    assert counts(shared) == JobCounts(0, 0, workers=1)
    assert shared.index().unchanged[:2] == NAMES[:2]
    assert_whole(shared)


def test_a_worker_outlasts_a_crash_of_the_database(start, postgres, shared, rules, read_here):
    worker = start()
    postgres.kill()
    worker.says("this worker keeps trying")
    postgres.start()
    worker.says(READY, times=2)
    assert (shared.index(rules).added, read_here) == (NAMES, [])
    assert "Traceback" not in worker.log


def test_a_restored_queue_of_another_procrastinate_is_replaced_once_nobody_uses_it(
    start, postgres, database, rules, read_here, request
):
    old = start(faults.of_another_procrastinate)
    new = start(until_it_says="another version of policy-rag or Procrastinate")
    dump = subprocess.check_output([postgres.programs / "pg_dump", "-Fc", database])
    old.kill()
    new.says(READY).kill()

    copy = postgres.new_database()
    request.addfinalizer(lambda: postgres.drop(copy))
    subprocess.run([postgres.programs / "pg_restore", "-d", copy], input=dump, check=True)
    restored = Library(copy)
    assert counts(restored) == JobCounts(0, 0, 0)
    start(url=copy)
    assert (restored.index(rules).added, read_here) == (NAMES, [])
    assert postgres.execute("SELECT 1 FROM pg_class WHERE relname ~ 'novelties'", copy) == []


def test_workers_and_a_build_work_through_a_pooler_in_session_mode(
    start, postgres, database, rules, read_here
):
    with pgbouncer(postgres.ordinary_owner(database), pool_mode="session") as url:
        dying = start(faults.signalled_at, NAMES[0], signal.SIGKILL, url=url)
        library = Library(url)
        assert library.index(rules).added == NAMES
        assert dying.exit_status() == -signal.SIGKILL
        eventually(lambda: counts(library).workers == 0)
        start(url=url)
        read_here.clear()
        (rules / "visas.txt").write_text("Visas are paid for.")
        assert (library.index(rules).added, read_here) == (["visas.txt"], [])
        assert_whole(library, [*NAMES, "visas.txt"])


def test_the_next_worker_clears_what_a_killed_one_left(start, tmp_path):
    start().kill()
    (left,) = tmp_path.glob("workspace/*/worker-*/")
    start(), start()
    assert not left.exists()
    assert len(list(tmp_path.glob("workspace/*/worker-*/"))) == 2


def test_a_worker_needs_a_database_that_it_can_reach(rag, index, postgres):
    rag("worker", "--index", index).fails_with("workers need a database", status=2)
    assert not index.exists()
    rag("worker", "--index", postgres.url("absent")).fails_with("make it with createdb")


def test_a_worker_and_a_build_need_three_connections_each(
    start, postgres, database, rules, read_here
):
    url = postgres.ordinary_owner(database)
    with pgbouncer(url, default_pool_size=3) as one, pgbouncer(url, default_pool_size=3) as two:
        start(url=one)
        assert (Library(two).index(rules).added, read_here) == (NAMES, [])
