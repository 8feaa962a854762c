"""The English sentences of SQLite format 3 and PostgreSQL schema 2 become notes."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rag.documents.notices import waits_for_libreoffice
from rag.errors import StoreError
from rag.messages import Note
from rag.store.opening import open_store
from rag.store.stored import FileState, LeftOutFile
from rag.store.stored_notes import notices_from_column
from tests.support.stored import EMBEDDER, document, fill, page, passage, sentence

PAGE = "hidden or covered text was left out; words of no known kind"
REASONS = {
    "old.doc": "an old Word file needs LibreOffice; install that, or save it as DOCX or PDF",
    "empty.txt": "the file is empty (0 bytes), so no text was found; its last indexed text is kept",
    "pay.xlsx": "this index was made before such files were supported, and one may be confidential;"
    " take them all in with: rag index --all-formats, or name one: rag index FILE",
}
WORDS = {"/policies/glossary.csv": {"헬스": ["gym"]}}


@pytest.fixture
def sql(location):
    """Runs a statement on the store's own tables."""

    def run(statement):
        if isinstance(location, Path):
            with closing(sqlite3.connect(location / "index.sqlite")) as database, database:
                return database.execute(statement).fetchall()
        import psycopg

        with psycopg.connect(location.secret, options="-c search_path=policy_rag") as database:
            done = database.execute(statement)
            return done.fetchall() if done.description else []

    return run


@pytest.fixture
def earlier(store, location, sql):
    """An index as the last release with sentences left it."""
    content = [page(1, "gym"), page(2, "", ocr=True), passage(sentence(0, "gym"))]
    fill(store, document("a.pdf", content=content))
    with store.writer() as writer:
        writer.remember(paths=[], excluded=[], stated={}, glossaries=WORDS, embedder=EMBEDDER)
        writer.save_left_out(LeftOutFile(Path("/", n), FileState(n, None, "")) for n in REASONS)
    sql(f"UPDATE pages SET problem = '{PAGE}' WHERE number = 1")
    for name, reason in REASONS.items():
        sql(f"UPDATE left_out SET reason = '{reason}' WHERE name = '{name}'")
    if isinstance(location, Path):
        manifest = json.loads(sql("SELECT json FROM manifest")[0][0])
        manifest["stated"][":glossaries"] = manifest.pop("glossaries")
        sql(f"UPDATE manifest SET json = '{json.dumps(manifest)}'")
        sql("PRAGMA user_version = 3")
    else:
        sql("UPDATE format SET version = 2")
    return open_store(location)


def columns(sql):
    rows = sql("SELECT problem FROM pages UNION ALL SELECT reason FROM left_out")
    return sorted(column for (column,) in rows if column)


def assert_has_notes(index):
    first, second = index.flagged_pages()
    assert [notice.code for notice in first.notices] == ["notices.hidden", "common.verbatim"]
    assert ("; ".join(first.notices), second.notices) == (PAGE, ())
    reasons = {file.state.name: file.reason for file in index.left_out()}
    assert reasons == REASONS
    assert waits_for_libreoffice([reasons["old.doc"]])
    assert reasons["pay.xlsx"].code == "indexing.held_back"
    kept = reasons["empty.txt"]
    assert (kept.code, kept.values["cause"].code) == ("indexing.text_kept", "indexing.file_empty")
    assert (index.manifest.glossaries, index.manifest.stated) == (WORDS, {})


def test_sentences_become_notes_and_the_vectors_stay(earlier, sql):
    with earlier.writer() as writer:
        assert_has_notes(writer)
        assert writer.is_published(EMBEDDER)
        assert writer.documents[0].reader == "1"
    assert [len(json.loads(column)) for column in columns(sql)].count(1) == len(REASONS)


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_a_reader_gets_notes_and_leaves_a_folder_as_it_is(earlier, location):
    before = (location / "index.sqlite").read_bytes()
    with earlier.snapshot() as snapshot:
        assert_has_notes(snapshot)
    assert (location / "index.sqlite").read_bytes() == before


def test_a_migration_that_fails_half_way_changes_nothing(earlier, sql):
    before = columns(sql)
    sql("ALTER TABLE left_out RENAME COLUMN reason TO away")
    with pytest.raises(StoreError), earlier.writer():
        pass
    sql("ALTER TABLE left_out RENAME COLUMN away TO reason")
    assert columns(sql) == before


@pytest.mark.parametrize("location", ["postgres"], indirect=True)
def test_an_earlier_releases_build_is_ended(earlier, sql):
    before = sql("SELECT build FROM state")
    assert earlier.exists()
    assert sql("SELECT build FROM state") != before


def test_a_code_of_a_later_release_does_not_stop_a_reader():
    (notice,) = notices_from_column('[{"code": "notices.not_yet_invented", "values": {}}]')
    assert notice.code == "store.unknown_notice"


def test_a_missing_index_is_told_in_korean(rag, tmp_path, monkeypatch):
    monkeypatch.setenv("RAG_LANGUAGE", "ko")
    assert "none에 색인이 없습니다" in rag("docs", "--index", tmp_path / "none").err
    assert Note("store.no_such_file", name="휴가").text("ko") == "색인에 '휴가'라는 파일이 없습니다"
