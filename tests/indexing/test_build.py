import os
import shutil
from dataclasses import replace

import pytest

from rag import Library
from rag.indexing import reading
from tests.support.pdfs import write_pdf

GYM = [
    "Article 1 (Gym)",
    "The gym opens at 6 a.m.",
    "Article 2 (Pool)",
    "The pool closes at 9 p.m.",
]
PARKING = ["Parking costs $12 a day."]


def files(library):
    return {result.file for result in library.search("gym pool parking", k=50)}


def test_a_second_run_costs_only_what_changed(library, docs):
    write_pdf(docs / "gym.pdf", [GYM])
    write_pdf(docs / "sub" / "parking.pdf", [PARKING])
    first = library.index(docs)
    assert (first.added, first.embedded) == (["gym.pdf", "sub/parking.pdf"], 3)
    again = library.index()
    assert (again.unchanged, again.embedded) == (first.added, 0)
    write_pdf(docs / "gym.pdf", [[*GYM[:3], "The pool closes at 8 p.m."]])
    (docs / "sub" / "parking.pdf").unlink()
    edited = library.index()
    assert (edited.changed, edited.removed) == (["gym.pdf"], ["sub/parking.pdf"])
    assert (edited.embedded, edited.passages) == (1, 2)
    assert "8 p.m." in library.ask("When does the pool close?").answer


def test_the_same_size_and_time_do_not_hide_a_change(library, docs):
    path = docs / "fee.txt"
    path.write_text("Parking costs $12 a day.")
    library.index(docs)
    stamp = path.stat()
    path.write_text("Parking costs $15 a day.")
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert library.index().changed == ["fee.txt"]


def test_a_rename_embeds_nothing(library, docs):
    write_pdf(docs / "a.pdf", [["House rules", *GYM]])
    library.index(docs)
    (docs / "a.pdf").rename(docs / "b.pdf")
    report = library.index()
    assert (report.added, report.removed, report.embedded) == (["b.pdf"], ["a.pdf"], 0)


def test_a_new_reader_reads_files_again(library, docs, monkeypatch):
    library.index(write_pdf(docs / "gym.pdf", [GYM]))
    monkeypatch.setattr("rag.indexing.folders.comparison.READER_VERSION", 999)
    report = library.index()
    assert (report.changed, report.embedded) == (["gym.pdf"], 0)


def test_paths_are_remembered_and_forgotten(library, tmp_path):
    library.index(write_pdf(tmp_path / "a" / "gym.pdf", [GYM]).parent)
    library.index(write_pdf(tmp_path / "b" / "parking.pdf", [PARKING]).parent)
    assert files(library) == {"gym.pdf", "parking.pdf"}
    assert library.index(forget=[tmp_path / "a"]).removed == ["gym.pdf"]
    assert files(library) == {"parking.pdf"}


def test_one_bad_file_among_good_ones_indexed_twice(rag, docs, index):
    write_pdf(docs / "gym.pdf", [GYM, []])
    (docs / "broken.pdf").write_bytes((docs / "gym.pdf").read_bytes()[:200])
    (docs / "photo.xyz").write_bytes(bytes(range(256)))
    for _ in range(2):
        outcome = rag("index", docs, "--index", index)
        assert outcome.status == 3
        assert "2 skipped. 2 passages" in outcome.out
        assert "skipped broken.pdf: the PDF is damaged" in outcome.out
        assert "skipped photo.xyz: " in outcome.out
        assert "gym.pdf p. 2: no text" in outcome.out


def test_nothing_to_read_says_so_and_where(rag, docs, index):
    rag("index", docs, "--index", index).fails_with(f"no text was found in {docs}")
    (docs / "zero.pdf").touch()
    rag("index", docs, "--index", index).fails_with("zero.pdf: the file is empty")
    rag("index", docs / "nope", "--index", index).fails_with("nope: no such file or folder")
    rag("ask", "anything", "--index", index).fails_with("no index at")


def test_text_answers_before_it_is_embedded(library, docs, index):
    early = []

    def progress(stage, done, total):
        if (stage, done) == ("embedding", 0):
            early.append(Library(index).ask("How much does parking cost?"))

    library.index(write_pdf(docs / "parking.pdf", [PARKING]), progress=progress)
    assert "$12" in early[0].answer
    assert "Only 0% of the index is embedded" in early[0].warnings[0]
    assert library.ask("How much does parking cost?").warnings == ()


def test_a_document_added_is_found_by_the_next_question(library, docs, index):
    library.index(write_pdf(docs / "gym.pdf", [GYM]).parent)
    assert library.ask("How much does parking cost?").status == "not_found"
    write_pdf(docs / "parking.pdf", [PARKING])
    Library(index).index()
    assert library.ask("How much does parking cost?").citations[0].file == "parking.pdf"


def test_sqlite_is_the_truth(sample_index, samples, index):
    shutil.copytree(sample_index, index)
    (vector_file,) = index.glob("*.faiss")
    vector_file.write_bytes(b"damaged")
    assert Library(index).search("물건이 고장났어요") == samples.search("물건이 고장났어요")
    assert Library(index).index().embedded == 0
    assert [path.stat().st_size > 1000 for path in index.glob("*.faiss")] == [True]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_later_reader_embeds_only_what_it_reads_differently(
    kind, index, docs, request, monkeypatch
):
    library = Library(index if kind == "sqlite" else request.getfixturevalue("database"))
    write_pdf(docs / "gym.pdf", [GYM])
    with_terms = reading.with_terms

    def misreading(passage, *names):
        return with_terms(replace(passage, text=passage.text.replace("9 p.m.", "9")), *names)

    with monkeypatch.context() as earlier:
        earlier.setattr("rag.indexing.folders.comparison.READER_VERSION", 0)
        earlier.setattr(reading, "with_terms", misreading)
        library.index(docs)
    report = library.index()
    assert (report.changed, report.passages, report.embedded) == (["gym.pdf"], 2, 1)
