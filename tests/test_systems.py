"""What differs on Windows, on a network drive and under other locales."""

import io
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from rag import Library, RagError, paths
from rag.documents.blocks import ReadOptions
from rag.documents.worker import FileReader
from rag.store.sqlite import connection as opening
from tests.support import DEFECT_QUESTION

POLICY = "환불 정책\n제1조(반품) 반품은 수령일로부터 7일 이내에 신청한다."


def journal_mode(index):
    with closing(sqlite3.connect(index / "index.sqlite")) as connection:
        return connection.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.fixture
def on_network(monkeypatch, tmp_path):
    """Calling it makes the test's folder look like a mounted share."""
    mounts = [("/", "ext4"), (str(tmp_path.resolve()), "cifs"), (f"{tmp_path}-other", "ext4")]
    return lambda: monkeypatch.setattr(paths, "_mounts", lambda: mounts)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\nas\docs\a b#1\index.sqlite", "file:////nas/docs/a%20b%231/index.sqlite"),
        (r"C:\100%\index.sqlite", "file:///C:/100%25/index.sqlite"),
    ],
)
def test_a_windows_path_becomes_a_uri_with_no_host(path, uri):
    assert opening.uri_of(PureWindowsPath(path)) == uri


@pytest.mark.skipif(os.name == "nt", reason="it stands in for a share with a table of mounts")
class TestOnAShare:
    @pytest.fixture(autouse=True)
    def built(self, library, docs):
        (docs / "a.txt").write_text(POLICY, encoding="utf-8")
        library.index(docs)

    def test_a_moved_index_opens_and_then_does_without_wal(self, library, index, on_network):
        assert journal_mode(index) == "wal"
        on_network()
        assert "7일" in library.search("반품")[0].text
        library.index()
        assert journal_mode(index) == "delete"
        assert "7일" in Library(index).search("반품")[0].text

    def test_a_lock_is_not_called_damage(self, library, index, on_network, monkeypatch):
        on_network()
        library.index()
        monkeypatch.setattr(opening, "_PATIENCE", 0)
        with closing(sqlite3.connect(index / "index.sqlite")) as other:
            other.execute("BEGIN EXCLUSIVE")
            with pytest.raises(RagError, match="on a network drive: database is locked"):
                library.documents()

    def test_a_killed_build_is_rolled_back_for_a_reader(self, library, index, on_network):
        on_network()
        library.index()
        killed = (
            "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); "
            "db.execute('PRAGMA cache_size = 1'); db.execute('DELETE FROM documents'); "
            "db.execute('UPDATE pages SET text = zeroblob(900000)'); os._exit(1)"
        )
        subprocess.run([sys.executable, "-c", killed, index / "index.sqlite"])
        assert (index / "index.sqlite-journal").exists()
        assert [document.file for document in library.documents()] == ["a.txt"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp949"])
def test_a_question_piped_to_chat_under_code_page_949(rag, sample_index, monkeypatch, encoding):
    piped = io.BytesIO(f"{DEFECT_QUESTION}\r\n/exit\r\n".encode(encoding))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped, "cp949", "surrogateescape"))
    outcome = rag("chat", "--index", sample_index)
    assert (outcome.out.count("근거: 환불교환정책.pdf 1쪽"), outcome.err) == (1, "")


def test_ctrl_c_closes_the_spool_before_deleting_it(docs, tmp_path, monkeypatch):
    (docs / "a.txt").write_text(POLICY, encoding="utf-8")
    opened, real_open, real_unlink = [], Path.open, Path.unlink

    def remember(path, *arguments, **options):
        opened.append(real_open(path, *arguments, **options))
        return opened[-1]

    def unlink_as_windows_does(path, **options):
        if not all(file.closed for file in opened):
            raise PermissionError(13, "it is being used by another process")
        real_unlink(path, **options)

    monkeypatch.setattr(Path, "open", remember)
    monkeypatch.setattr(Path, "unlink", unlink_as_windows_does)
    with pytest.raises(KeyboardInterrupt), FileReader(tmp_path) as reader:
        records = reader.read(docs / "a.txt", ReadOptions())
        next(records), next(records)
        raise KeyboardInterrupt
    assert (len(opened), list(tmp_path.glob("*.spool"))) == (1, [])


@pytest.mark.real_models
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names ignore the locale")
def test_korean_names_and_questions_under_the_c_locale(library, index, tmp_path):
    (folder := tmp_path / "규정").mkdir()
    (folder / "환불.txt").write_text(POLICY, encoding="utf-8")
    sidecar = '["환불.txt"]\neffective = {}'
    (folder / "editions.toml").write_text(sidecar.format("2020-01-01"), encoding="utf-8")
    library.index(folder)
    (folder / "editions.toml").write_text(sidecar.format("2021-02-03"), encoding="utf-8")

    def run(*arguments):
        bare = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
        command = [sys.executable, "-m", "rag", *arguments, "--index", index]
        return subprocess.run(command, env=bare, capture_output=True, check=True).stdout.decode()

    assert run("index").startswith("0 added, 0 changed, 0 removed, 1 unchanged")
    assert "2021-02-03" in run("ask", "반품은 며칠 이내에 신청하나요?", "--file", "환불.txt")
    assert library.documents()[0].effective_date == "2021-02-03"
