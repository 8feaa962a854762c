"""The same document reads the same in every format, whatever its name."""

import re
import unicodedata

import pytest

from tests.support import SHARED, needs_shared
from tests.support.office import policy_source, write_policy
from tests.support.reading import Read

UNPAGED = [".docx", ".hwpx", ".hwp", ".html", ".md", ".txt"]
PROSE = [
    ("제1조(목적)", "이 규정은 임직원의 출장에 관한 사항을 정한다."),
    ("제2조(정산)", "① 출장비는 귀임일부터 14일 이내에 정산하여야 한다."),
    ("제2조(정산)", "② 영수증은 원본을 제출한다."),
    ("제2조(정산)", "다만, 전자영수증은 사본도 된다."),
    ("제3조(숙박비)", "숙박비의 상한은 다음 표와 같다."),
    ("제3조(숙박비)", "(단위: 천원)"),
]
LABELS = [
    [("지역", region), ("직급", rank), ("상한", limit)]
    for region, rank, limit in (
        ("국내", "임원", "150"),
        ("국내", "직원", "90"),
        ("국외", "전원", "300"),
    )
]


def assert_is_the_policy(read, suffix):
    assert read.facts.title == "출장 규정"
    assert [(s.section, s.text) for s in read.sentences if s.kind == "text"] == PROSE
    assert [row.cells for row in read.rows] == ([] if suffix == ".txt" else LABELS)
    assert all((r.section, r.caption) == ("제3조(숙박비)", "(단위: 천원)") for r in read.rows)
    assert [page.paged for page in read.pages] == [suffix == ".pdf"]


@pytest.mark.parametrize("suffix", [*UNPAGED, ".pdf"])
def test_every_format_gives_the_same_sentences(tmp_path, suffix):
    assert_is_the_policy(Read(write_policy(tmp_path / f"policy{suffix}")), suffix)


@pytest.mark.parametrize("suffix", [".txt", ".md", ".html"])
@pytest.mark.parametrize(
    ("encoding", "form"),
    [
        *((name, "NFC") for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp949")),
        ("utf-8", "NFD"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_encoding_gives_the_same_sentences(tmp_path, suffix, encoding, form, newline):
    text = unicodedata.normalize(form, policy_source(suffix)).replace("\n", newline)
    (path := tmp_path / f"policy{suffix}").write_bytes(text.encode(encoding))
    assert_is_the_policy(Read(path), suffix)


@pytest.mark.parametrize(
    ("suffix", "name"),
    [
        (".pdf", "a.txt"),
        (".pdf", "a"),
        (".docx", "a.hwp"),
        (".hwp", "a.DOCX"),
        (".hwpx", "a.zip"),
        (".html", "a.doc"),
        (".html", "a.xls"),
        (".html", "a.txt"),
        (".md", "A.MD"),
        (".txt", "LICENSE"),
        (".txt", "규정 2024.12.26"),
    ],
)
def test_content_decides_the_format(tmp_path, suffix, name):
    path = write_policy(tmp_path / f"policy{suffix}").rename(tmp_path / name)
    assert_is_the_policy(Read(path), suffix)


def test_a_text_that_mentions_the_pdf_header_is_text(tmp_path):
    (path := tmp_path / "notes.txt").write_text("Every PDF begins with %PDF-1.7 or the like.")
    assert Read(path).texts == ["Every PDF begins with %PDF-1.7 or the like."]


def test_a_web_page_under_another_name_is_read_with_a_notice(tmp_path):
    read = Read(write_policy(tmp_path / "a.html").rename(tmp_path / "a.hwp"))
    assert read.pages[0].notices == ("read as a web page: it is not a HWP inside",)


def test_every_format_gives_the_same_answer(library, docs):
    for suffix in UNPAGED:
        write_policy(docs / f"policy{suffix}")
    assert not library.index(docs).skipped
    for suffix in UNPAGED:
        answer = library.ask("출장비는 며칠 이내에 정산해야 하나요?", file=f"policy{suffix}")
        cited = answer.citations[0]
        assert (cited.file, cited.page) == (f"policy{suffix}", None)
        assert (cited.section, cited.quote) == PROSE[1]


def office_file(start):
    (path,) = (SHARED / "files" / "office").glob(f"{start}*")
    return Read(path)


# Hangul syllables as other readers count them; they also count running headers.
HANGUL = {
    "Table": 29,
    "distribution": 1439,
    "mfds": 1545,
    "mpm": 456,
    "public": 2559,
    "sample": 3400,
    "덕성": 17995,
    "디지털": 10852,
    "복무": 4791,
    "여비": 2585,
    "장학금": 7635,
}


@needs_shared
@pytest.mark.parametrize("start", HANGUL)
def test_real_files_are_read_whole(start):
    text = "".join(page.text for page in office_file(start).pages)
    assert len(re.findall("[가-힣]", text)) == pytest.approx(HANGUL[start], rel=0.02)


@needs_shared
@pytest.mark.parametrize(("start", "rows"), [("tax.", 0), ("tax_with", 8)])
def test_a_real_statute_reports_its_pictures(start, rows):
    read = office_file(start)
    named = [notice.code for page in read.pages for notice in page.notices]
    assert set(named) == {"notices.picture_needs_ocr"}
    assert len(named) > 20
    assert len(read.rows) == rows
    assert all("제55조" in row.section for row in read.rows)


@pytest.mark.parametrize("stray", ["\0", "\0" * 40, "\x1b[32m"], ids=["nul", "padding", "colour"])
def test_stray_control_bytes_do_not_change_the_encoding(tmp_path, stray):
    text = policy_source(".txt").replace("정한다.", f"정한다.{stray}")
    (path := tmp_path / "policy.txt").write_text(text, encoding="utf-8")
    assert_is_the_policy(Read(path), ".txt")
