import shutil
import unicodedata

from tests.support.pdfs import write_pdf


def test_names_as_people_have_them(library, docs, tmp_path):
    decomposed = unicodedata.normalize("NFD", "환불 정책")
    write_pdf(docs / "2024 자료" / f"{decomposed}.PDF", [["One rule."]])
    write_pdf(docs / "a" / "terms.pdf", [["Two rules."]])
    write_pdf(docs / "b" / "terms.pdf", [["Three rules."]])
    shutil.copy(docs / "a" / "terms.pdf", docs / "a" / "terms (copy).pdf")
    for clutter in ("~$terms.docx", ".DS_Store", "._terms.pdf", "Thumbs.db"):
        (docs / clutter).write_bytes(b"\x05junk")
    (docs / "a" / "loop").symlink_to(docs)
    (docs / "a" / "above").symlink_to(tmp_path)
    (docs / "self").symlink_to(docs / "self")
    write_pdf(tmp_path / "private.pdf", [["Not for the index."]])
    report = library.index(docs)
    assert sorted(report.added) == ["2024 자료/환불 정책.PDF", "a/terms.pdf", "b/terms.pdf"]
    assert (report.duplicates, report.skipped) == ({"a/terms (copy).pdf": "a/terms.pdf"}, [])
    (docs / "a" / "terms.pdf").unlink()
    assert library.index().added == ["a/terms (copy).pdf"]


def test_the_same_name_in_two_indexed_folders(library, tmp_path):
    for folder in ("hr", "sales"):
        library.index(write_pdf(tmp_path / folder / "rules.pdf", [[f"Ask {folder}."]]).parent)
    assert [document.file for document in library.documents()] == [
        "hr/rules.pdf",
        "sales/rules.pdf",
    ]


def test_a_huge_file_is_refused_unread(library, docs):
    write_pdf(docs / "small.pdf", [["One rule."]])
    with (docs / "huge.pdf").open("wb") as sparse:
        sparse.truncate(2**36)
    report = library.index(docs)
    assert (report.added, report.skipped[0].reason[:27]) == (
        ["small.pdf"],
        "it is over the limit of 500",
    )


def test_a_refusal_is_remembered_until_the_file_changes(library, docs):
    write_pdf(docs / "good.pdf", [["One rule."]])
    (docs / "bad.pdf").write_bytes(b"%PDF-1.4 cut short")
    first, stages = library.index(docs), []
    assert library.index(progress=lambda *step: stages.append(step)).skipped == first.skipped
    assert stages == []
    write_pdf(docs / "bad.pdf", [["Two rules."]])
    assert library.index().added == ["bad.pdf"]
