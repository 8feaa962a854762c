"""What the page is told of errors, notes and reasons, and what it is never told."""

import errno
import json
import re
import sqlite3
from contextlib import closing

import pytest
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, PastDate, ValidationError
from starlette.exceptions import HTTPException

from rag import errors
from rag.documents import notices
from rag.messages import LANGUAGES, Note, joined, verbatim
from rag.serve import schemas
from rag.serve.replies import cause_for_page, error_for_page, note_for_page
from tests.support import DEFECT_QUESTION
from tests.support.pdfs import write_pdf
from tests.support.servers import Server

NOT_FOR_THE_PAGE = re.compile(
    r"--[a-z]|\brag [a-z]|[A-Z]{2,}_[A-Z]|[A-Z][a-z]+Error|https?:|/srv|\bpip\b|\bapt\b|\.toml"
    r"|10\.1\.2\.3|127\.0\.0\.1"
)
FOREIGN = "IndexError at /srv/index on 10.1.2.3; run rag index --rebuild"
KOREAN = {"X-Page-Language": "ko"}


def about(subject, what):
    return Note("common.about", subject=subject, what=what)


def model_error(code, **values):
    return errors.ModelError(about("openai:m", Note(code, **values)))


@pytest.mark.parametrize(
    ("error", "korean", "english"),
    [
        (
            model_error("models.daily_quota_spent", status=429, said=FOREIGN, setting="--model"),
            "내일",
            "tomorrow",
        ),
        (model_error("models.key_refused", status=401, cure=FOREIGN), "인증 키", "key"),
        (model_error("models.connection_closed", host="10.1.2.3:80"), "연결할", "reached"),
        (
            model_error("models.server_failed", status=500, said=FOREIGN),
            "모델이",
            "The model could not",
        ),
        (errors.file_failure(OSError(errno.EACCES, ""), "/srv/index"), "관리자", "administrator"),
        (errors.file_failure(OSError(errno.ENOSPC, ""), "/srv/index"), "가득", "disk is full"),
        (errors.StoreUnavailable(verbatim(FOREIGN)), "데이터베이스에", "its database"),
        (
            errors.NotIndexed(Note("answers.no_such_page", file="a.pdf", last=12)),
            "12쪽까지",
            "pages 1 to 12",
        ),
        (
            errors.UsageError(Note("common.file_failure", place="/srv/x", cause="damaged")),
            "입력한 내용",
            "Check what you entered",
        ),
        (
            errors.DocumentError(about("/srv/a.csv", verbatim(FOREIGN))),
            "a.csv: 읽지",
            "a.csv: It could not",
        ),
        (
            errors.DocumentError(about(r"C:\RAG_X\a.csv", notices.HIDDEN)),
            "a.csv: 숨겨",
            "a.csv: Hidden",
        ),
        (OSError(errno.ENOSPC, "No space", "/srv/index"), "저장 공간", "disk is full"),
        (PermissionError(errno.EACCES, "denied", "/srv/index"), "관리자", "administrator"),
        (IndexError("the question is empty"), "서버가", "The server could not"),
        (HTTPException(404, "/srv/x"), "찾는 내용이", "not there"),
        (HTTPException(418), "요청을", "The request"),
        (HTTPException(500), "관리자", "administrator"),
    ],
)
def test_an_error_gives_its_cause_and_nothing_of_the_server(error, korean, english):
    for language, words in (("ko", korean), ("en", english)):
        assert words in (said := error_for_page(error, language))
        assert not NOT_FOR_THE_PAGE.search(said)


@pytest.mark.parametrize(
    "note",
    [
        verbatim(FOREIGN),
        about("/srv/index", FOREIGN),
        about("/srv/index", about("10.1.2.3", notices.HIDDEN)),
        joined([notices.HIDDEN, FOREIGN], "; "),
        notices.listed([notices.HIDDEN, verbatim(FOREIGN)]),
        notices.listed([notices.HIDDEN, errors.install_command("serve")]),
        Note("documents.no_text_because", notices=FOREIGN),
        Note("answers.page_not_read_in_full", place="a.pdf", what=verbatim(FOREIGN)),
    ],
)
@pytest.mark.parametrize("language", LANGUAGES)
def test_nothing_without_a_page_wording_gets_through_at_any_depth(note, language):
    for said in (
        error_for_page(errors.StoreError(note), language),
        error_for_page(errors.DocumentError(note), language),
        cause_for_page(note, language),
        note_for_page(note, language),
    ):
        assert not NOT_FOR_THE_PAGE.search(said)
        assert bool(re.search("[가-힣]", said)) == (language == "ko")


def test_a_name_that_holds_another_message_or_braces_is_only_a_name():
    refused = errors.DocumentError(about("the file is empty {0}.pdf", notices.HIDDEN))
    assert error_for_page(refused, "ko").startswith("the file is empty {0}.pdf: 숨겨")
    assert "“{a}”" in note_for_page(Note("verify.does_not_follow", quote="{a}"), "ko")


def test_causes_that_the_page_words_alike_are_said_once():
    causes = [verbatim(FOREIGN), notices.STRUCK_OUT, verbatim("another")]
    assert cause_for_page(notices.listed(causes), "en") == (
        "It could not be read. Please tell the administrator. Struck-out text was left out."
    )


class Asked(BaseModel):
    text: str = Field("a", min_length=1, max_length=2000)
    files: list[str] = Field([], max_length=2)
    day: PastDate | None = None


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"text": "가" * 2001}, "2,000자 이내"),
        ({"text": ""}, "비어 있는"),
        ({"files": ["a", "b", "c"]}, "2개까지"),
        ({"day": "yesterday"}, "날짜가"),
        ({"text": 3}, "입력한 내용을 확인"),
    ],
)
def test_a_request_of_the_wrong_form(fields, words):
    with pytest.raises(ValidationError) as caught:
        Asked(**fields)
    assert words in error_for_page(RequestValidationError(caught.value.errors()), "ko")


def notes_of(api, headers=None):
    listed = api.get("/api/documents", headers=headers).json()["documents"]
    return {entry["file"]: entry["note"] for entry in listed if entry["note"]}


def test_the_notes_of_files_that_are_really_refused(library, docs, start):
    write_pdf(docs / "locked.pdf", [["Leave is 15 days."]], encrypt="secret")
    (docs / "rules.txt").write_text("Leave is 15 days a year.")
    (docs / "empty.txt").write_text("")
    (docs / "cut.docx").write_bytes(b"PK\x03\x04 and no more")
    library.index(docs)
    notes = notes_of(api := start(), KOREAN)
    assert {file: note.split(".")[0] for file, note in notes.items()} == {
        "locked.pdf": "암호가 걸린 파일입니다",
        "empty.txt": "빈 파일입니다",
        "cut.docx": "파일이 손상되었거나 일부가 잘려 있습니다",
    }
    assert not NOT_FOR_THE_PAGE.search(" ".join(notes.values()))
    refused = api.put("/api/documents/blank.txt", content=b"", headers=KOREAN)
    assert refused.json()["error"].startswith("blank.txt: 빈 파일입니다.")


@pytest.mark.parametrize(
    ("stored", "told"),
    [
        (FOREIGN, "읽지 못했습니다."),
        (f"no text was found: {FOREIGN}", "읽지 못했습니다."),
        ("cannot be read: /srv/a is on 10.1.2.3", "서버가 파일을 열지 못했습니다."),
        ("cannot be parsed; it is probably damaged (IndexError: /srv/x)", "파일이 손상되었거나"),
        ("Permission denied; its last indexed text is kept", "마지막으로 읽은 내용으로"),
    ],
)
def test_a_reason_that_an_earlier_version_stored_as_a_sentence(
    library, docs, index, start, stored, told
):
    (docs / "rules.txt").write_text("Leave is 15 days a year.")
    (docs / "empty.txt").write_text("")
    library.index(docs)
    with closing(sqlite3.connect(index / "index.sqlite")) as database, database:
        database.execute("UPDATE left_out SET reason = ?", [stored])
    api = start()
    assert notes_of(api) == {"empty.txt": stored}
    assert told in (said := notes_of(api, KOREAN)["empty.txt"])
    assert not NOT_FOR_THE_PAGE.search(said)


def test_a_models_failure_reaches_a_program_whole_and_the_page_without_the_servers_words(
    with_samples, start, monkeypatch
):
    with closing(Server(lambda _: (403, {"error": {"message": FOREIGN}}))) as model:
        monkeypatch.setenv("RAG_BASE_URL", f"{model.url}/v1")
        monkeypatch.setenv("RAG_LANGUAGE", "ko")
        api, body = start("openai:m"), {"question": DEFECT_QUESTION}
        whole = api.post("/api/ask", json=body).json()["error"]
        told = api.post("/api/ask", json=body, headers=KOREAN).json()["error"]
        streamed = api.post("/api/ask/stream", json=body, headers=KOREAN).text
    assert whole == f"openai:m: access was refused (403): {FOREIGN}; check OPENAI_API_KEY"
    assert told == "모델 서비스가 이 서버의 인증 키를 받아 주지 않습니다. 관리자에게 알려 주세요."
    assert json.loads(streamed.partition("data: ")[2])["error"] == told


def test_a_real_finding_keeps_its_figures(with_samples, start):
    text = "상품 불량·하자로 인한 반품은 수령일로부터 45일 이내에 신청할 수 있다."
    (finding,) = start().post("/api/check", json={"text": text}, headers=KOREAN).json()["findings"]
    assert "45일" in finding["reason"]
    assert "30일" in finding["reason"]
    assert not re.search("[a-z]", finding["reason"])


def test_only_the_page_is_given_an_answers_parts(with_samples, start):
    api, body = start(), {"question": DEFECT_QUESTION}
    answer = api.post("/api/ask", json=body).json()
    assert list(answer) == list(schemas.Answer.model_fields)
    assert schemas.Answer(**answer).certainty == "sure"
    assert list(api.post("/api/ask", json=body, headers=KOREAN).json()) == [*answer, "parts"]
