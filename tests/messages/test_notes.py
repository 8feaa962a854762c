import copy
import errno
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import pytest

from rag.errors import file_failure, missing_extra
from rag.location import DatabaseUrl
from rag.messages import Note, from_json, joined, to_json, verbatim
from rag.messages.particles import with_particle
from rag.settings import default_language

DENIED = file_failure(OSError(errno.EACCES, "denied"), Path("규정"))


def test_programs_get_english_and_people_their_language():
    assert str(DENIED) == DENIED.note == "규정: Permission denied"
    assert json.dumps(DENIED.note, ensure_ascii=False) == '"규정: Permission denied"'
    assert DENIED.note.text("ko") == "규정: 접근 권한이 없습니다"
    assert DENIED.note.text("ko").text("en") == DENIED.note


def test_the_page_has_its_own_wording_also_inside_another_note():
    note = Note("common.about", subject="a.pdf", what=missing_extra("OCR", "ocr"))
    assert "pip install" in note
    assert note.for_page("en").startswith("a.pdf: The server lacks a part")
    assert not DENIED.note.has_page_wording


def test_a_value_is_never_read_as_a_template():
    assert verbatim("{text} {0} 은(는)").text("ko") == "{text} {0} 은(는)"
    assert joined(["{a}", "b"], " | ") == "{a} | b"
    assert joined(["a", "b"], "") == "ab"


def test_a_note_survives_storing_and_copying():
    @dataclass
    class Holder:
        note: Note

    note = joined([DENIED.note, 3], "; ")
    for same in (from_json(to_json([note]))[0], copy.deepcopy(note), asdict(Holder(note))["note"]):
        assert (same, same.text("ko")) == (note, "규정: 접근 권한이 없습니다; 3")


def test_a_note_keeps_no_password():
    note = verbatim(DatabaseUrl("postgresql://kim:s3cret@localhost/rules"))
    assert "s3cret" not in to_json([note]) + repr(note.values)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("규정", "은 이 을 과 으로"),
        ("내규", "는 가 를 와 로"),
        ("파일", "은 이 을 과 로"),
        ("취업규칙.pdf", "는 가 를 와 로"),
        ("규정.hwp", "는 가 를 와 로"),
        ("규정.docx", "는 가 를 와 로"),
        ("약관.html", "은 이 을 과 로"),
        ("access.toml", "은 이 을 과 로"),
        ("paths.json", "은 이 을 과 으로"),
        ("OCR", "은 이 을 과 로"),
        ("DRM", "은 이 을 과 으로"),
        ("제4조(불량·반품)", "는 가 를 와 로"),
        ("별표 1", "은 이 을 과 로"),
        ("별표 2", "는 가 를 와 로"),
        ("30", "은 이 을 과 으로"),
        ("15%", "는 가 를 와 로"),
        ("2026-03-02", "은 이 을 과 로"),
        ("'인사팀'", "은 이 을 과 으로"),
        ("\u1100\u1172\u110c\u1165\u11bc", "은 이 을 과 으로"),  # 규정, as macOS spells it
        ("", "는 가 를 와 로"),
    ],
)
def test_the_particle_fits_the_value(value, expected):
    written = ("은(는)", "이(가)", "을(를)", "와(과)", "(으)로")
    assert " ".join(with_particle(value, particle) for particle in written) == expected


def test_a_particle_may_follow_a_closing_quote():
    assert with_particle("인사팀", "’(이)라는 그룹") == "’이라는 그룹"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"LANG": "ko_KR.UTF-8"}, "ko"),
        ({"LANG": "ko_KR.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "ko_KR.UTF-8", "RAG_LANGUAGE": "en"}, "en"),
        ({"LANG": "en_US.UTF-8", "RAG_LANGUAGE": "ko"}, "ko"),
    ],
)
def test_the_setting_comes_before_the_system(monkeypatch, variables, expected):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert default_language() == expected
