"""The commands that build and guard an index speak Korean, and their JSON stays English."""

import pytest

from tests.support.editions import rules, write_rules
from tests.support.pdfs import write_pdf

pytestmark = pytest.mark.usefixtures("rules_at_once")

FILES = {
    "규정_2024.txt": rules(15, "2024년 3월 1일"),
    "규정_2025.txt": rules(20, "2025년 3월 1일"),
    "인사/급여.txt": "임원의 일당은 90만원이다.",
    "인사/access.toml": 'groups = ["인사", "임원"]',
    "주차.txt": "주차 요금은 하루 1만원이다.",
    "주차 사본.txt": "주차 요금은 하루 1만원이다.",
    "빈 파일.txt": "",
}


@pytest.fixture
def run(rag, index, monkeypatch):
    monkeypatch.setenv("RAG_LANGUAGE", "ko")
    return lambda *arguments: rag(*arguments, "--index", index)


@pytest.fixture
def built(run, docs):
    return run("index", write_rules(docs, FILES))


def test_the_report_of_a_build(built, run, docs):
    counts, *lines = built.out.splitlines()
    assert counts.startswith("추가 4개, 변경 0개, 제거 0개, 그대로 0개, 건너뜀 1개.")
    assert lines == [
        "건너뜀: 빈 파일.txt: 빈 파일(0바이트)이라 읽을 글이 없습니다",
        "중복: 주차 사본.txt: 주차.txt와 같습니다",
        "적용 제외: 규정_2024.txt: 규정_2025.txt로 대체되었습니다",
    ]
    report = run("index", "--json").json
    assert report["skipped"][0]["reason"] == "the file is empty (0 bytes), so no text was found"
    assert report["set_aside"] == {"규정_2024.txt": "superseded by 규정_2025.txt"}


def test_a_remembered_refusal_says_once_that_the_text_is_kept(built, run, docs):
    run("index", write_pdf(docs / "안내.pdf", [["One rule."]]))
    (docs / "안내.pdf").write_bytes(b"%PDF-1.4 cut short")
    first, second = (run("index").out.splitlines()[1:] for _ in range(2))
    assert first == second
    (line,) = (line for line in first if line.startswith("건너뜀: 안내.pdf: "))
    assert (line.count("마지막으로 색인한 내용은 그대로 둡니다"), "damaged" in line) == (1, False)


def test_who_may_read_what_and_what_is_in_doubt(built, run, docs):
    assert run("access").out == "인사/급여.txt: 인사 또는 임원에 속한 사람만 열람\n"
    write_rules(docs, {"인사/access.toml": "group = 1"})
    closed, problem = run("access").out.splitlines()
    assert closed == "인사/급여.txt: 관리자만 열람"
    assert problem.startswith("확인 필요: ")
    assert "access.toml: 그룹 목록이 아닙니다." in problem
    assert "it is not a list of groups" in run("access", "--json").json["problems"][0]["message"]


def test_a_copy_and_the_refusals_of_each_command(built, run, rag, index, tmp_path):
    copied = rag("copy", index, tmp_path / "copy")
    assert "복사했습니다. 문서 4개(그중 올린 파일 0개)" in copied.out
    assert "이미 색인이 있습니다" in rag("copy", index, tmp_path / "copy").err
    assert "그런 파일이나 폴더가 없습니다" in run("index", tmp_path / "없음").err
    assert "데이터베이스" in run("worker").err
    assert "1부터 65535까지" in rag("database", "start", "--port", "0").err
