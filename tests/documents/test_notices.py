"""Notices and refusals keep their codes across the reader's process, and out of old indexes."""

from pathlib import Path

import pytest

from rag.documents import notices
from rag.documents.blocks import ReadOptions
from rag.documents.content import Page
from rag.documents.stored_sentences import notes_of
from rag.documents.worker import FileReader
from rag.errors import DocumentError
from tests.support.editions import rules

# A code and a sentence a line, as indexes before format 4 hold them. Never reword these.
STORED = Path(__file__).with_name("stored_sentences.txt").read_text(encoding="utf-8").splitlines()
ON_WINDOWS = (
    'a picture, which needs OCR: pip install ".[ocr]" (in the policy-rag folder) and winget '
    "install -i UB-Mannheim.TesseractOCR (tick Korean; add its folder to PATH)"
)


def codes(sentence):
    return [note.code for note in notes_of(sentence)]


def test_every_stored_sentence_has_its_code():
    for code, sentence in (line.split("\t") for line in STORED):
        assert (codes(sentence), notes_of(sentence)) == ([code], (sentence,))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (f"{ON_WINDOWS}; no text", ["notices.scan_needs_ocr", "notices.no_text"]),
        (
            "2 pictures were not read; 1 embedded document was not read",
            ["documents.unread_pictures", "documents.unread_documents"],
        ),
        ("no text was found: garbled text, on which OCR failed", ["documents.no_text_because"]),
        ("an image is not a supported format; save it as PDF", ["documents.unsupported"]),
        ("who knows {why}; no text", ["common.verbatim", "notices.no_text"]),
        ("", []),
    ],
)
def test_a_stored_list_keeps_its_wording(sentence, expected):
    assert (codes(sentence), "; ".join(notes_of(sentence))) == (expected, sentence)


def test_what_the_first_release_worded_otherwise():
    refusal = "not a supported format; save it as PDF, DOCX, HWP, HWPX, HTML, Markdown or text"
    assert codes(refusal) == ["documents.unknown_format"]
    refusal = "the text is larger than 50 MB; split it into smaller files"
    assert codes(refusal) == ["documents.file_too_large"]


def test_what_waits_for_a_program_is_told_by_its_code():
    scan = notes_of(f"no text was found: {ON_WINDOWS}")
    old_word = notes_of(
        "old Word (.doc) needs LibreOffice; install that, or save it as DOCX or PDF"
    )
    assert (notices.waits_for_ocr(scan), notices.waits_for_libreoffice(scan)) == (True, False)
    assert (notices.waits_for_ocr(old_word), notices.waits_for_libreoffice(old_word)) == (
        False,
        True,
    )
    assert not notices.waits_for_ocr(notes_of("cannot be read: needs OCR"))


def test_notes_cross_the_readers_process(tmp_path):
    (tmp_path / "a.html").write_text("<p>Refunds take <del>7</del>14 days.")
    (tmp_path / "b.html").write_text("<p hidden>Refunds take 7 days.")
    with FileReader(tmp_path) as reader:
        contents = list(reader.read(tmp_path / "a.html", ReadOptions()))
        with pytest.raises(DocumentError) as refusal:
            reader.read(tmp_path / "b.html", ReadOptions())
    (page,) = (content for content in contents if isinstance(content, Page))
    assert [notice.code for notice in page.notices] == ["notices.struck_out"]
    korean = "읽을 수 있는 글이 없습니다: 숨겨지거나 가려진 글은 빼고 읽었습니다"
    assert refusal.value.note.text("ko") == korean


def test_rag_docs_in_korean(rag, docs, index, monkeypatch):
    (docs / "복무규정_2024.txt").write_text(rules(15, "2024년 3월 1일"), encoding="utf-8")
    (docs / "복무규정_2026.txt").write_text(rules(20, "2026년 3월 1일"), encoding="utf-8")
    (docs / "안내.txt").write_text("연차는 미리 신청한다.\f\f병가는 따로 정한다.", encoding="utf-8")
    (docs / "묶음.7z").write_bytes(b"7z\xbc\xaf'\x1c")
    rag("index", docs, "--index", index)
    (docs / "출장.txt").write_text("출장비는 열흘 안에 정산한다.", encoding="utf-8")
    as_json = rag("docs", "--index", index, "--json").out
    monkeypatch.setenv("RAG_LANGUAGE", "ko")
    lines = rag("docs", "--index", index, "--as-of", "2026-06-01").out.splitlines()
    assert lines[0] == "상태        시행일       쪽수  OCR  파일"
    assert {
        "이전 판     2024-03-01      -    -  복무규정_2024.txt",
        "복무규정_2026.txt로 대체되었습니다",
        "2쪽을 다 읽지 못했습니다: 글이 없습니다",
        "압축 파일은 지원하지 않습니다. 압축을 풀고 안의 파일을 색인하세요",
        "새 파일     출장.txt",
    } <= {line.strip() for line in lines}
    assert rag("docs", "--index", index, "--json").out == as_json
