"""How a SQLite format is migrated. These tests give it further steps, as a later release would."""

import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from rag import Library, RagError
from rag.store.opening import open_records
from rag.store.sqlite import connection, schema
from rag.store.sqlite.migration import statements
from rag.store.sqlite.service_files import DESK_STEPS
from tests.support.fakes import python_with_fakes

QUESTION = "How much does parking cost?"
NEW_TABLE = statements("CREATE TABLE titles (title TEXT)")
FILL_IT = statements("INSERT INTO titles SELECT title FROM documents")


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return [*database.iterdump(), *database.execute("PRAGMA user_version")]


@pytest.fixture
def database(library, docs, index):
    """An index in the present format."""
    (docs / "parking.txt").write_text("Parking costs $12 a day.")
    library.index(docs)
    return index / "index.sqlite"


@pytest.fixture
def later():
    """Adds steps to a format, as a later release would."""
    formats = [(steps, len(steps)) for steps in (schema.STEPS, DESK_STEPS)]
    yield lambda *steps, to=schema.STEPS: to.extend(steps)
    for steps, length in formats:
        del steps[length:]


@pytest.mark.parametrize(
    "first_use",
    [Library.documents, Library.index, lambda library: library.index(rebuild=True)],
    ids=["a reader", "a build", "a rebuild"],
)
def test_whoever_opens_it_first_migrates_it_and_nothing_is_lost(database, index, later, first_use):
    before = Library(index).ask(QUESTION)
    later(NEW_TABLE, FILL_IT)
    first_use(Library(index))
    assert query(database, "PRAGMA user_version") == [(len(schema.STEPS),)]
    assert (Library(index).ask(QUESTION), Library(index).index().embedded) == (before, 0)
    assert query(database, "SELECT * FROM titles") == [("parking",)]


def test_any_table_can_gain_a_column(database, index, docs, later):
    tables = ("documents", "left_out", "pages", "passages", "sentences", "vectors")
    later(statements(*(f"ALTER TABLE {table} ADD COLUMN owner TEXT" for table in tables)))
    (docs / "gym.txt").write_text("The gym opens at 6 a.m.")
    (docs / "empty.txt").touch()
    report = Library(index).index()
    assert (report.added, report.embedded, len(report.skipped)) == (["gym.txt"], 1, 1)
    assert "$12" in Library(index).ask(QUESTION).answer


def test_readers_that_come_at_once_migrate_it_once(database, index, later):
    later(NEW_TABLE, FILL_IT)
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda _: len(Library(index).documents()), range(6)))
    assert (found, query(database, "SELECT * FROM titles")) == ([1] * 6, [("parking",)])


def test_a_new_index_has_the_tables_of_a_migrated_one(database, index, docs, tmp_path, later):
    later(NEW_TABLE, FILL_IT)
    Library(index).documents()
    Library(tmp_path / "new").index(docs)
    tables = "SELECT sql FROM sqlite_master ORDER BY name"
    assert query(tmp_path / "new" / "index.sqlite", tables) == query(database, tables)


@pytest.mark.parametrize("rebuild", [None, False, True])
def test_a_step_that_fails_undoes_the_steps_before_it(database, index, later, rebuild):
    def fill_the_disk(database):
        database.execute("PRAGMA max_page_count = 1")
        database.execute("INSERT INTO titles VALUES (zeroblob(9000000))")

    before, library = dump(database), Library(index)
    later(NEW_TABLE, statements("DELETE FROM pages"), fill_the_disk)
    with pytest.raises(RagError, match=str(index)):
        library.documents() if rebuild is None else library.index(rebuild=rebuild)
    assert dump(database) == before


def test_a_migration_that_is_killed_leaves_the_index_as_it_was(database, index):
    before = dump(database)
    program = (
        "import os; from rag.store.sqlite import schema, migration\n"
        "schema.STEPS += [migration.statements('DELETE FROM pages'), lambda _: os._exit(9)]\n"
        "rag.Library(sys.argv[1]).documents()"
    )
    assert subprocess.run([*python_with_fakes(program), index]).returncode == 9
    assert dump(database) == before
    assert "$12" in Library(index).ask(QUESTION).answer


def test_it_is_not_migrated_under_a_build(database, index, later, monkeypatch):
    before = dump(database)
    later(NEW_TABLE)
    monkeypatch.setattr(connection, "_PATIENCE", 0)
    with connection.build_lock(index), pytest.raises(RagError, match="another build is writing"):
        Library(index).documents()
    assert dump(database) == before


def test_on_a_read_only_disk_it_says_what_to_do(rag, database, index, later, monkeypatch):
    def refuse(*_, **__):
        raise OSError(30, os.strerror(30))

    later(NEW_TABLE)
    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    rag("ask", QUESTION, "--index", index).fails_with("earlier format, and cannot be written")


def test_desk_records_migrate_the_same_way(tmp_path, later):
    path = tmp_path / "desk.sqlite"
    record = open_records(path).add("C1", "refund", "O1", "defect", "pending")
    later(statements("ALTER TABLE records ADD COLUMN shop TEXT"), to=DESK_STEPS)
    assert open_records(path).find() == open_records(path).find(status="pending") == [record]
    assert query(path, "PRAGMA user_version") == [(len(DESK_STEPS),)]
    records = open_records(path)
    records.decide(records.add("C2", "cancel", "O2", "", "pending"), "approved", "")
    assert query(path, "SELECT status, shop FROM records") == [
        ("pending", None),
        ("approved", None),
    ]
