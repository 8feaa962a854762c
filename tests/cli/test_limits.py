"""Whatever is past its limit is refused at once, in one line, and before it is held in memory."""

import io
import os
import tracemalloc
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from openpyxl import Workbook

from rag import RagError
from rag.cli.terminal import messages
from rag.desk.rules import read_rules
from rag.errors import DocumentError
from rag.sources.batches import read_batch
from rag.sources.tables import read_notes, read_tables
from rag.text.bounded import MAX_ROWS, bounded_lines
from tests.support.reading import Read


def huge(path):
    """4 GB that take no room on the disk."""
    with path.open("wb") as file:
        file.truncate(4 * 2**30)
    return path


@contextmanager
def within_megabytes(most):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < most * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("command", "name", "megabytes"),
    [
        (["eval"], "q.jsonl", 50),
        (["ask", "--batch"], "q.jsonl", 50),
        (["ask", "--batch"], "q.csv", 50),
        (["ask", "--batch"], "q.xlsx", 100),
        (["check"], "q.tsv", 50),
        (["check"], "q.txt", 1),
    ],
)
def test_a_huge_file_of_questions_or_replies(rag, tmp_path, command, name, megabytes):
    outcome = rag(*command, huge(tmp_path / name))
    outcome.fails_with(f"{name}: the file is larger than {megabytes} MB")


def test_huge_rules_tables_and_notes(tmp_path):
    with pytest.raises(RagError, match=r"rules\.toml: the file is larger than 5 MB"):
        read_rules(huge(tmp_path / "rules.toml"))
    huge(tmp_path / "notes.md")
    with pytest.raises(RagError, match=r"notes\.md: the file is larger than 50 MB"):
        read_notes(tmp_path)
    for name in ("b.xlsx", "a.csv"):
        huge(tmp_path / name)
        with pytest.raises(RagError, match=f"{name}: the file is larger than"):
            read_tables(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "the file is larger than 5 MB"),
        ("a = " + "[" * 5000, "its values are nested too deep"),
        ("a = " + "9" * 5000, "Exceeds the limit"),
    ],
    ids=["huge", "deep", "long number"],
)
def test_an_editions_file_that_cannot_be_held(rag, docs, index, text, cause):
    (docs / "a.txt").write_text("Leave is 15 days.")
    (docs / "editions.toml").write_text(text) if text else huge(docs / "editions.toml")
    rag("index", docs, "--index", index).fails_with(f"editions.toml: {cause}")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such device")
def test_what_states_no_size_and_never_ends(rag, monkeypatch):
    rag("eval", "/dev/zero").fails_with("larger than 50 MB")
    with Path("/dev/zero").open("rb") as endless:
        monkeypatch.setattr("sys.stdin", piped := io.TextIOWrapper(endless))
        rag("check", "-").fails_with("-: the file is larger than 1 MB")
        with pytest.raises(RagError, match="standard input: a line is longer than 1 MB"):
            next(messages())
        piped.close()


def test_a_csv_file_of_twelve_million_rows(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"q,b\n" + b"1,2\n" * 12_000_000)
    for read, error, rows in (
        (Read, DocumentError, "100,000"),
        (lambda path: read_batch(path, ["q"]), DocumentError, "100,000"),
        (lambda path: read_tables(path.parent), RagError, "2,000,000"),
    ):
        with within_megabytes(200), pytest.raises(error, match=f"more than {rows} rows"):
            read(path)
    path.unlink()


def test_rows_are_counted_to_the_limit_and_empty_ones_are_not(tmp_path):
    (path := tmp_path / "a.csv").write_text("q,b\n" + "x,2\n" * (MAX_ROWS - 1) + ",\n" * 9)
    assert len(read_batch(path, ["q"]).entries) == MAX_ROWS - 1
    path.write_text("q,b\n" + "x,2\n" * MAX_ROWS)
    with pytest.raises(DocumentError, match="more than 100,000 rows"):
        read_batch(path, ["q"])
    path.write_text("\n \r\n{}\r\n\n" + "{}\n" * (MAX_ROWS - 1))
    assert [number for number, _ in bounded_lines(path)[:2]] == [3, 5]
    path.write_text("{}\n" * (MAX_ROWS + 1))
    with pytest.raises(DocumentError, match="more than 100,000 rows"):
        bounded_lines(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "q" + "," * 5000 + "\n" + "x\n" * 5000),
        ("a.jsonl", "".join(f'{{"q": "x", "k{number}": 1}}\n' for number in range(4000))),
    ],
    ids=["csv", "jsonl"],
)
def test_a_small_file_whose_copy_would_be_vast(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(DocumentError, match="more than 10,000,000 cells"):
        read_batch(tmp_path / name, ["q"])


@pytest.mark.parametrize("tag", ["mergeCell", "hyperlink"])
def test_a_workbook_with_a_range_over_its_whole_sheet(tmp_path, tag):
    book, saved = Workbook(), io.BytesIO()
    book.active.append(["q", "b"])
    book.save(saved)
    area = f'</sheetData><{tag}s><{tag} ref="A2:XFD1048576"/></{tag}s>'.encode()
    with zipfile.ZipFile(saved) as plain, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as changed:
        for name in plain.namelist():
            changed.writestr(name, plain.read(name).replace(b"</sheetData>", area))
    for read in (Read, lambda path: read_batch(path, ["q"]), lambda path: read_tables(path.parent)):
        with pytest.raises(RagError, match="ranges cover more than 2,000,000 cells"):
            read(tmp_path / "a.xlsx")


def test_the_sheets_of_a_workbook_are_counted_together(tmp_path):
    book = Workbook()
    for name in ("a", "b"):
        book.create_sheet(name).cell(30_000, 100, "far")
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(RagError, match="a workbook may span 5,000,000 cells"):
        read_tables(tmp_path)


def test_a_long_text_to_check_is_refused_before_the_index_is_opened(rag, tmp_path, index):
    sentence = "불량 상품의 반품 배송비와 " * 30 + "회사가 부담합니다. "
    (path := tmp_path / "reply.txt").write_text((sentence * 50)[:20_000], encoding="utf-8")
    outcome = rag("check", path, "--index", index)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert "10,000자까지" in outcome.err
