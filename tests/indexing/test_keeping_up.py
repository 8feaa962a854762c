"""The index follows its folders, and keeps what it was told."""

import json
import shutil
import sqlite3
import unicodedata
from contextlib import closing

import pytest

from rag import Library
from rag.errors import ModelError
from rag.indexing.build import BuildOptions
from rag.indexing.folders.watching import SETTLE_SECONDS, Watcher
from rag.library import engine_of
from rag.messages import verbatim
from rag.serve.uploads import Uploads
from tests.support.editions import rules, write_rules

FILES = {
    "gym.txt": "The gym opens at 6 a.m.",
    "주차.txt": "Parking costs $12 a day.",
    "pool.txt": "The pool is 25 m.",
}


@pytest.fixture
def built(library, docs):
    library.index(write_rules(docs, FILES))
    return library


def listed(library):
    return sorted(document.file for document in library.documents() if document.title)


def upload(library, folder, name, text):
    uploads = Uploads(engine_of(library), write_rules(folder, {".part": text}))
    return uploads.add(folder / ".part", uploads.path_for(name), None)


def test_a_file_is_read_once_it_has_stopped_growing(built, docs):
    engine, reports = engine_of(built), []
    watcher = Watcher(
        engine.store, lambda digest: reports.append(engine.build(BuildOptions(digest=digest)))
    )
    write_rules(docs, {"slow.txt": "Lockers cost", "quick.txt": "Towels are free."})
    watcher.look(0)
    write_rules(docs, {"slow.txt": "Lockers cost $3 a day."})
    watcher.look(SETTLE_SECONDS)
    watcher.look(2 * SETTLE_SECONDS)
    (docs / "gym.txt").unlink()
    for moment in (3, 4, 5):
        watcher.look(moment * SETTLE_SECONDS)
    assert [(r.added, r.removed) for r in reports] == [
        (["quick.txt"], []),
        (["slow.txt"], []),
        ([], ["gym.txt"]),
    ]


@pytest.mark.parametrize("quotes_models", [False, True])
def test_a_failing_model_is_told_of_and_tried_once_a_minute(built, docs, caplog, quotes_models):
    tries = []

    def refresh(digest):
        tries.append(digest)
        raise ModelError(verbatim("cannot embed: Towels are free"))

    watcher = Watcher(engine_of(built).store, refresh, quotes_models=quotes_models)
    write_rules(docs, {"quick.txt": "Towels are free."})
    for second in range(0, 90, 5):
        watcher.look(second)
    assert len(tries) == len(caplog.messages) == 2
    assert ("Towels" in caplog.text, "ModelError" in caplog.text) == (
        quotes_models,
        not quotes_models,
    )


def test_rag_docs_names_what_is_new_changed_or_missing(rag, built, docs, index):
    assert rag("docs", "--index", index, "--json").json["pending"] == []
    write_rules(docs, {"new.txt": "Towels are free.", "gym.txt": "The gym opens at 7 a.m."})
    (docs / "pool.txt").unlink()
    lines = rag("docs", "--index", index).out.splitlines()[-3:]
    assert [line.split() for line in lines] == [
        ["changed", "gym.txt"],
        ["new", "new.txt"],
        ["missing", "pool.txt"],
    ]


@pytest.mark.parametrize("with_index", [True, False])
def test_a_moved_folder_is_recognised(tmp_path, with_index):
    index = tmp_path / "a" / "index" if with_index else tmp_path / "index"
    Library(index).index(write_rules(tmp_path / "a" / "docs", FILES))
    Library(index).index(forget=[tmp_path / "a" / "docs" / "pool.txt"])
    moved = write_rules(
        (tmp_path / "a").rename(tmp_path / "b") / "docs", {"gym.txt": "The gym is shut."}
    )
    library = Library(tmp_path / "b" / "index" if with_index else index)
    report = library.index() if with_index else library.index(moved)
    assert (report.changed, report.unchanged, report.skipped) == (["gym.txt"], ["주차.txt"], [])
    assert listed(library) == ["gym.txt", "주차.txt"]


def test_another_owners_folder_is_not_the_one_that_is_missing(library, tmp_path):
    library.index(write_rules(tmp_path / "A사", {"규칙.txt": "Leave is 15 days."}))
    shutil.rmtree(tmp_path / "A사")
    assert (
        library.index(write_rules(tmp_path / "B사", {"규칙.txt": "Leave is 20 days."})).moved == {}
    )
    assert len(listed(library)) == 2


def test_what_was_forgotten_stays_so_while_its_folder_is_missing(built, docs, tmp_path):
    built.index(forget=[docs / unicodedata.normalize("NFD", "주차.txt")])
    docs.rename(tmp_path / "away")
    assert built.index(forget=[docs / "pool.txt"]).removed == ["pool.txt"]
    (tmp_path / "away").rename(docs)
    built.index()
    assert listed(built) == ["gym.txt"]


def test_a_misspelt_name_is_not_forgotten_in_silence(rag, built, docs, index):
    rag("index", "--forget", docs / "gim.txt", "--index", index).fails_with("gim.txt is not in", 2)


def test_a_folder_with_only_clutter_left_is_not_emptied(built, docs):
    shutil.rmtree(docs)
    write_rules(docs, {".DS_Store": "x"})
    assert built.index().removed == []


def test_a_rebuild_after_damage_keeps_uploads_and_what_was_forgotten(built, docs, index, tmp_path):
    upload(built, tmp_path / "incoming", "towels.txt", "Towels are free.")
    built.index(forget=[docs / "pool.txt"])
    (index / "index.sqlite").write_bytes(b"damaged" * 1000)
    Library(index).index(docs, rebuild=True)
    assert listed(Library(index)) == ["gym.txt", "towels.txt", "주차.txt"]


def test_an_upload_joins_the_editions_in_a_folder(library, docs, tmp_path):
    files = {
        f"본사/규정_{year}.txt": rules(year - 2000, f"{year}년 3월 1일") for year in (2023, 2024)
    }
    library.index(write_rules(docs, files) / "본사")
    assert (
        upload(library, tmp_path / "up", "규정_2024.txt", files["본사/규정_2024.txt"]).duplicate_of
        == "규정_2024.txt"
    )
    assert (
        upload(library, tmp_path / "up", "규정.txt", rules(30, "2025년 3월 1일")).previous
        == "규정_2024.txt"
    )
    assert [d.file for d in library.documents() if d.status == "current"] == ["규정.txt"]


def test_an_index_of_format_1_takes_in_sheets_only_when_told(rag, built, docs, index):
    with closing(sqlite3.connect(index / "index.sqlite")) as database, database:
        manifest = json.loads(database.execute("SELECT json FROM manifest").fetchone()[0])
        del manifest["choices"]
        database.execute("UPDATE manifest SET json = ?", [json.dumps(manifest)])
        database.executescript("DROP TABLE access_records; DROP TABLE access_state")
        database.execute("PRAGMA user_version = 1")
    write_rules(docs, {"payroll.csv": "name,pay\nA,9", "fees.csv": "item,fee\ntowel,1"})
    for again in ([], ["--rebuild"]):
        assert "rag index --all-formats" in rag("index", "--index", index, *again).out
    assert built.index(docs / "fees.csv").added == ["fees.csv"]
    assert [skip.file for skip in built.index().skipped] == ["payroll.csv"]
    assert rag("index", "--index", index, "--all-formats", "--json").json["added"] == [
        "payroll.csv"
    ]


def test_a_forgotten_file_stays_out_under_another_name(built, docs):
    built.index(forget=[docs / "pool.txt"])
    (docs / "sports").mkdir()
    moved = (docs / "pool.txt").rename(docs / "sports" / "swimming.txt")
    assert [built.index().added, built.index().added] == [[], []]
    assert built.index(moved).added == ["sports/swimming.txt"]
