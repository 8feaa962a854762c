"""With RAG_LANGUAGE=ko and Korean documents, no command says anything in English."""

import io
import json
import logging
import platform
import re
import shlex
import socket
import threading
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from rag.cli import build_parser, main
from rag.messages import CATALOGUES, Note
from rag.text.columns import columns
from tests.support import ROOT
from tests.support.services.ollama import Ollama

COMMANDS = list(build_parser()._subparsers._group_actions[0].choices)
QUESTION = "불량 상품의 반품은 며칠 이내에 신청해야 하나요?"
REFUNDS = """환불 규정
시행일: {year}년 1월 1일

제1조(반품 기간) 불량 상품의 반품은 수령일로부터 {days}일 이내에 신청해야 한다.

제2조(배송비) 불량 상품의 반품 배송비는 회사가 부담한다.
"""
LABELLED = [
    {"question": QUESTION, "file": "환불규정_2024.txt", "section": "제2조"},
    {"question": "우주선 주차 요금은 얼마인가요?", "file": "환불규정_2024.txt", "pages": [1]},
    {"question": QUESTION, "pages": []},
]
FILES = {
    "문서/환불규정_2023.txt": REFUNDS.format(year=2023, days=14),
    "문서/환불규정_2024.txt": REFUNDS.format(year=2024, days=30),
    "문서/사본/환불규정_사본.txt": REFUNDS.format(year=2024, days=30),
    "문서/안내.txt": "구내식당은 평일 점심에만 운영합니다.",
    "문서/인사/급여.txt": "제1조(지급일) 급여는 매월 25일에 지급한다.",
    "문서/인사/access.toml": 'groups = ["인사팀"]',
    "문서/깨진.pdf": "내용",
    "문서/빈.txt": "",
    "답변.txt": "불량 상품의 반품은 수령일로부터 60일 이내에 신청해야 합니다. 커피는 무료입니다.",
    "답변.csv": "답변\n불량 상품의 반품 배송비는 회사가 부담합니다.\n",
    "질문.csv": f"질문\n{QUESTION}\n???\n",
    "질문.jsonl": "\n".join(map(json.dumps, LABELLED)),
    "깨진.jsonl": "{깨진",
}
DESK = f"desk --tables '{ROOT}/data/tables' --rules '{ROOT}/data/desk/rules.toml'"

# Each is a session, with the exit status that each command must have.
SESSIONS = {
    "index": [
        ("index", 3),
        ("index --forget 문서/안내.txt", 3),
        ("index --rebuild", 3),
        ("index 없는폴더", 1),
        ("index --forget 없는폴더", 2),
        ("index postgresql://서버/자료", 2),
        ("worker", 2),
    ],
    "docs": [("docs", 0), ("docs --group 인사팀", 0), ("docs --as-of 어제", 2), ("docs -x", 2)],
    "ask": [
        (f"ask '{QUESTION}'", 0),
        (f"ask '{QUESTION}' --as-of 2020-01-01", 0),
        (f"ask '{QUESTION}' --file 환불규정_2023.txt", 0),
        ("ask '우주선 주차 요금은?'", 0),
        ("ask ???", 2),
        ("ask 반품 --file 없는파일", 2),
        ("ask 반품 --user 없는사람", 2),
        ("ask 반품 --model 모델", 2),
        ("ask 반품 --index 없는색인", 1),
        ("ask 반품 --out 결과.csv", 2),
        ("ask 반품 --tables 문서", 2),
        ("ask", 2),
        ("chat", 0),
    ],
    "batch": [
        ("ask --batch 질문.csv", 1),
        ("ask --batch 질문.csv --column 없는열", 1),
        ("ask --batch 답변.txt", 2),
        ("ask --batch 없는파일.csv", 1),
        ("ask --batch 질문.csv --out 문서/결과.csv", 2),
        ("check 답변.csv", 0),
    ],
    "search": [
        ("search '반품 기간' --as-of 2020-01-01", 0),
        ("search 반품 -k 0", 2),
        ("search 반품 -k 셋", 2),
        ("show 환불규정_2024", 0),
        ("show 안내", 0),
        ("show 환불규정_2023 1", 0),
        ("show 환불규정_2024 99", 2),
        ("show 환불", 2),
    ],
    "check": [
        ("check 답변.txt", 0),
        ("check 답변.txt --strict", 1),
        ("check 답변.txt --out 결과.txt", 2),
        ("check 문서/빈.txt", 1),
        ("check 없는파일.txt", 1),
    ],
    "diff": [
        ("diff 환불규정_2023.txt 환불규정_2024.txt", 0),
        ("diff 환불규정_2024.txt 환불규정_2023.txt -o 대비표.html", 0),
        ("diff 환불규정_2023.txt 없는파일.txt", 2),
        ("diff 환불규정_2023.txt 문서/깨진.pdf", 1),
        ("diff 문서 문서", 2),
        ("diff 환불규정_2023.txt 환불규정_2024.txt -o 대비표.hwp", 2),
    ],
    "eval": [
        ("eval 질문.jsonl --min hit@1=2", 1),
        ("eval 질문.jsonl --fit", 1),
        ("eval 질문.jsonl --max 지표", 2),
        ("eval 깨진.jsonl", 1),
        ("eval 없는파일.jsonl", 1),
    ],
    "desk": [
        (f"{DESK} pending", 0),
        (f"{DESK} tickets", 0),
        (f"{DESK} approve", 2),
        (f"{DESK} approve 7", 2),
        (f"{DESK} --customer C0001", 2),
        (DESK, 2),
    ],
    "users": [
        ("users list", 0),
        ("users add 민수 --group 인사", 0),
        ("users add 민수", 2),
        ("users change 민수 --admin", 0),
        ("users token 민수", 0),
        ("users list", 0),
        ("users remove 민수", 0),
        ("users remove 민수", 2),
        ("users add", 2),
        ("users 추가", 2),
    ],
    "access": [("access", 0), ("access open 없는폴더", 2), ("access restrict 문서", 2)],
    "serve": [
        ("insights", 0),
        ("insights --export 기록.jsonl", 1),
        ("serve --port 0 --log-questions", 0),
        ("serve --port 99999", 1),
        ("serve --log-days 0", 2),
        ("serve --log-names", 2),
        ("insights", 0),
        ("insights --export 기록.jsonl", 1),
        ("insights --add-word 리턴 반품", 0),
        ("mcp", 0),
    ],
    "copy": [("copy 색인 사본", 0), ("copy 색인 사본", 2), ("database stop", 2)],
    "doctor": [("doctor", 1), ("doctor --index 없는색인", 1), ("download", 0)],
}


def latin_words(text):
    """Those that stand alone, and so are no part of a path, an option, a name or a token."""
    words = (word.strip("()[]\"'.,:;?!") for word in text.split())
    return {word for word in words if re.fullmatch("[A-Za-z]{2,}", word)}


def words_left_in_korean():
    """What the Korean catalogue keeps on purpose: commands, formats and names of products."""
    for file in (CATALOGUES / "ko").glob("*.toml"):
        for entry in tomllib.loads(file.read_text(encoding="utf-8")).values():
            text = entry if isinstance(entry, str) else entry["text"]
            yield from latin_words(re.sub("[가-힣]", " ", text))


ALLOWED = {
    *words_left_in_korean(),
    *COMMANDS,
    *(
        "action",
        "list",
        "change",
        "token",
        "remove",
        "export",
        "mrr",
        "csv",
        "tsv",
        "xlsx",
        "jsonl",
    ),
    *("MB", "Python", *platform.system().split(), platform.machine()),
}


def english_in(output):
    """The lines with any other word. argparse's usage lines are all options and their values."""
    lines = re.sub(r"사용법: .*(\n {8}.*)*", "", output).splitlines()
    return [line for line in lines if latin_words(line) - ALLOWED]


@pytest.fixture
def run(capsys, monkeypatch, environment, tmp_path):
    """Runs a command line in a folder of Korean files, and gives its status and all it printed."""
    monkeypatch.chdir(tmp_path)
    environment(RAG_LANGUAGE="ko", RAG_INDEX="색인", RAG_CACHE=tmp_path / "모델")
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")

    def run(line, typed=f"{QUESTION}\n???\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def nothing_runs_on(monkeypatch, tmp_path):
    """Servers stop once they have started, and nothing is downloaded."""
    monkeypatch.setattr(
        "rag.serve.operating.running.serve_until_stopped", lambda *given: given[-1]()
    )
    monkeypatch.setattr("rag.serve.mcp.create_server", lambda *_: SimpleNamespace(run=lambda: None))
    monkeypatch.setattr("rag.models.onnx.download.revision_of", lambda *_: "1")
    monkeypatch.setattr("rag.models.onnx.download.prepared", lambda *_, **__: tmp_path)


def test_the_sessions_leave_no_command_out():
    used = {line.split()[0] for session in SESSIONS.values() for line, _ in session}
    assert used == set(COMMANDS)


@pytest.mark.parametrize("name", SESSIONS)
def test_no_command_says_anything_in_english(run, nothing_runs_on, name):
    faults = []
    for line, expected in [("index 문서", 3), *SESSIONS[name]]:
        status, output = run(line)
        if status != expected or english_in(output) or not re.search("[가-힣]", output):
            faults.append(f"rag {line} ({status}): {english_in(output) or output}")
    assert not faults, "\n".join(faults)


def test_nor_about_what_has_changed_since_indexing(run):
    run("index 문서")
    Path("문서/인사/access.toml").unlink()
    Path("문서/환불규정_2023.txt").unlink()
    Path("문서/환불규정_2024.txt").write_text(REFUNDS.format(year=2024, days=7), encoding="utf-8")
    Path("문서/새글.txt").write_text("주차는 무료입니다.", encoding="utf-8")
    lines = [f"ask '{QUESTION}'", "docs", "doctor", "index", "access", "access open 문서/인사"]
    assert [found for line in lines for found in english_in(run(line)[1])] == []


def test_nor_when_a_model_or_a_port_fails(run, serve):
    run("index 문서")
    chosen = f"--model ollama:다른모델 --base-url {serve(Ollama()).url}"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        lines = [f"ask 반품 {chosen}", f"doctor {chosen}", f"serve --port {taken.getsockname()[1]}"]
        outcomes = [run(line) for line in lines]
    assert [(status, english_in(output)) for status, output in outcomes] == [(1, [])] * 3


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_is_korean_and_fits_the_terminal(run, environment, command):
    environment(COLUMNS=80)
    status, output = run(f"{command} --help")
    usage, text = output.split("\n\n", 1)
    assert (status, usage[:8]) == (0, "사용법: rag")
    assert max(map(columns, text.splitlines())) <= 80
    assert not re.search(r"(?<![\w/-])(the|an?|of|to|and|or|for|default|options)\b", text)


def test_the_test_knows_english_when_it_sees_it(run, environment):
    environment(RAG_LANGUAGE="en")
    for line in ("index 문서", "docs", "users list", "doctor", "docs -x"):
        assert english_in(run(line)[1])


def test_json_is_the_same_in_either_language(run, rag, environment):
    run("index 문서")
    lines = ["docs", "doctor", "access", "insights", "search 반품", "show 환불규정_2023 1", "index"]
    lines += [f"ask '{QUESTION}'", "check 답변.txt", "eval 질문.jsonl --search-only"]
    lines += ["diff 환불규정_2023.txt 환불규정_2024.txt"]
    for line in lines:
        environment(RAG_LANGUAGE="ko")
        in_korean = rag(*shlex.split(line), "--json").json
        environment(RAG_LANGUAGE="en")
        assert rag(*shlex.split(line), "--json").json == in_korean


def test_a_json_log_stays_english(run):
    status, output = run("serve --log-names --log-format json")
    line = json.loads(output)
    assert (status, line["level"], line["message"][:13]) == (2, "error", "error: --log-")


def test_columns_line_up(run):
    run("index 문서")
    table = run("eval 질문.jsonl --search-only")[1].split("\n\n")[1]
    assert len(set(map(columns, table.splitlines()))) == 1
    for line in run("doctor")[1].splitlines()[1:]:
        before_detail = next(line[:n] for n in range(len(line)) if columns(line[:n]) >= 18)
        assert re.fullmatch(r". \S+( \S+){0,2} +", before_detail)
        assert line[len(before_detail)] != " "


@pytest.mark.parametrize(
    ("setting", "question", "prefix"),
    [("ko", "returns", "error: "), ("en", "반품", "오류: "), ("ko", "30", "오류: ")],
)
def test_a_question_outranks_the_setting(run, environment, setting, question, prefix):
    environment(RAG_LANGUAGE=setting)
    assert run(f"ask {question}")[1].startswith(prefix)


def test_each_turn_of_a_chat_has_its_own_language(run):
    run("index 문서")
    lines = run("chat", typed=f"{'a' * 2001}\n???\n{'가' * 2001}\n")[1].splitlines()
    assert [line.split()[0] for line in lines] == ["error:", "오류:", "오류:"]


@pytest.mark.parametrize(
    ("system", "dotenv", "prefix"),
    [
        ("ko_KR.UTF-8", "", "오류: "),
        ("kok_IN", "", "error: "),
        ("en_US", "RAG_LANGUAGE=Korean", "오류: "),
        ("ko:en", "RAG_LANGUAGE=en", "error: "),
    ],
)
def test_the_setting_outranks_the_system(run, monkeypatch, system, dotenv, prefix):
    monkeypatch.delenv("RAG_LANGUAGE")
    monkeypatch.setenv("LANGUAGE", system)
    Path(".env").write_text(dotenv)
    assert run("docs")[1].startswith(prefix)


@pytest.mark.parametrize(
    ("dotenv", "words"),
    [
        (b"RAG_LANGUAGE=fr", ".env must be en or ko, not 'fr'"),
        (b"RAG_LANGUAGE=${LANGUAGE}", "copies a variable of the shell"),
        (b"\xff\xfe\x00\x00='\n\x80", "no index at"),
    ],
)
def test_a_broken_setting_is_one_line_and_spares_help(run, rag, monkeypatch, dotenv, words):
    monkeypatch.delenv("RAG_LANGUAGE")
    Path(".env").write_bytes(dotenv)
    assert [run(line)[1][:10] for line in ("--help", "ask --help")] == ["usage: rag"] * 2
    rag("docs").fails_with(words, status=1 if "index" in words else 2)


def test_another_threads_log_is_korean_and_hides_a_password(run, monkeypatch):
    def log_from_a_thread(_):
        note = Note("common.warning", what="postgresql://kim:secret@db/rules")
        thread = threading.Thread(target=logging.getLogger("rag.test").warning, args=[note])
        thread.start()
        thread.join()
        return 0

    monkeypatch.setattr("rag.cli.commands.doctor.run_doctor", log_from_a_thread)
    assert run("doctor") == (0, "주의: postgresql://kim@db/rules\n")
