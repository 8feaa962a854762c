"""Real build processes, killed, starved of disk and raced. The last good index always answers."""

import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from rag import Library, RagError
from rag.documents import worker
from rag.documents.blocks import ReadOptions
from tests.support.fakes import python_with_fakes
from tests.support.pdfs import write_pdf

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")

QUESTION = "How much does parking cost?"
# Stops itself the nth time that a function is called, so that the test acts at a known point.
BUILD = """
import importlib, os, signal, sys
from rag.cli import main
module, owner, name, nth = sys.argv[1:5]
module = importlib.import_module(module)
owner = getattr(module, owner) if owner else module
original, calls = getattr(owner, name), []
def stopping(*arguments, **options):
    calls.append(1)
    if len(calls) == int(nth):
        os.kill(os.getpid(), signal.SIGSTOP)
    return original(*arguments, **options)
setattr(owner, name, stopping)
sys.exit(main(sys.argv[5:]))
"""
MID_DOCUMENT = ("rag.store.sqlite.writer", "SqliteWriter", "_add_passage", 90)
MID_EMBEDDING = ("rag.store.sqlite.writer", "SqliteWriter", "add_vectors", 2)
BEFORE_THE_SWITCH = ("os", "", "fsync", 1)


@pytest.fixture
def good(library, docs):
    """An index that answers, and two new files waiting to be added to it."""
    write_pdf(docs / "parking.pdf", [["Parking costs $12 a day."]])
    library.index(docs)
    for name in "ab":
        articles = [f"Article {n} (Room)\nRoom {name}{n} opens at noon.\n" for n in range(1, 71)]
        (docs / f"{name}.txt").write_text("".join(articles))
    return library


def stopped_build(point, *arguments):
    command = [*python_with_fakes(BUILD), *map(str, point), "index", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    return process


def answers(index):
    return Library(index).ask(QUESTION).answer == "Parking costs $12 a day. [1]"


@pytest.mark.parametrize(
    ("point", "added", "embedded"),
    [(MID_DOCUMENT, ["b.txt"], 140), (MID_EMBEDDING, [], 40), (BEFORE_THE_SWITCH, [], 0)],
)
def test_asking_racing_and_killing(rag, good, index, point, added, embedded):
    build = stopped_build(point, "--index", index)
    try:
        assert answers(index)
        rag("index", "--index", index).fails_with("another build is writing")
    finally:
        build.send_signal(signal.SIGKILL)
        build.wait()
    assert answers(index)
    report = good.index()
    assert (report.added, report.embedded, report.passages) == (added, embedded, 141)
    assert good.ask(QUESTION).warnings == ()
    assert len([*index.glob("*.faiss"), *index.glob("*.spool")]) == 1


def test_a_killed_rebuild_still_answers(good, index):
    build = stopped_build(MID_DOCUMENT, "--index", index, "--rebuild")
    build.kill()
    build.wait()
    assert answers(index)


def test_a_question_keeps_its_snapshot(good, docs, index):
    def remove_the_file(event):
        if event.kind == "call":
            (docs / "parking.pdf").unlink()
            Library(index).index()

    assert "$12" in Library(index).ask(QUESTION, on_event=remove_the_file).answer
    assert good.ask(QUESTION).status == "not_found"


@pytest.mark.parametrize("room", [10_000, 200_000])
def test_a_full_disk(good, index, room):
    import resource

    done = subprocess.run(
        [*python_with_fakes(), "index", "--index", index],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert re.match(rf"error: .*{index}", done.stderr.splitlines()[-1])
    assert answers(index)
    assert good.index().passages == 141


def test_an_unreadable_file_or_a_missing_folder_empties_nothing(good, docs, index):
    for name in "ab":
        (docs / f"{name}.txt").unlink()
    (docs / "parking.pdf").write_bytes(b"%PDF-1.4 cut short")
    assert "last indexed text is kept" in good.index().skipped[0].reason
    assert good.ask(QUESTION).warnings == (
        "parking.pdf has changed since it was indexed; run rag index again.",
    )
    docs.rename(docs.with_name("unplugged"))
    report = good.index()
    assert (report.removed, report.skipped[0].reason[:7]) == ([], "missing")
    assert answers(index)
    assert "can no longer be opened" in good.ask(QUESTION).warnings[0]


def test_an_unmounted_share_empties_nothing(good, docs, index):
    good.index()
    docs.rename(docs.with_name("unplugged"))
    docs.mkdir()
    report = good.index()
    assert (report.removed, report.skipped[0].reason[:9]) == ([], "now empty")
    assert answers(index)


def garble(path):
    path.write_bytes(b"not a database" * 500)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 3)


def from_the_future(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("harm", "words"), [(garble, "damaged"), (cut_short, "damaged"), (from_the_future, "newer")]
)
def test_a_damaged_or_newer_index_says_how_to_rebuild(rag, good, docs, index, harm, words):
    harm(index / "index.sqlite")
    for command in (["ask", QUESTION], ["index"], ["docs"]):
        outcome = rag(*command, "--index", index)
        outcome.fails_with(words)
        assert "--rebuild" in outcome.err
    assert rag("index", docs / "parking.pdf", "--rebuild", "--index", index).status == 0
    assert answers(index)


def test_a_reader_that_hangs_or_dies_costs_one_file(tmp_path, monkeypatch):
    path = write_pdf(tmp_path / "a.pdf", [["Parking costs $12 a day."]])
    os.mkfifo(tmp_path / "endless.pdf")
    with worker.FileReader(tmp_path) as reader:
        with monkeypatch.context() as patch:
            patch.setattr(worker, "SECONDS_A_PAGE", 1)
            with pytest.raises(RagError, match="limit of 1 s a page"):
                reader.read(tmp_path / "endless.pdf", ReadOptions())
        assert len(list(reader.read(path, ReadOptions()))) == 3
        reader._process.kill()
        with pytest.raises(RagError, match="crashed"):
            reader.read(path, ReadOptions())
        assert len(list(reader.read(path, ReadOptions()))) == 3
