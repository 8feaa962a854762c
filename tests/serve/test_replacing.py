"""Replacing a document, and saying which edition is in force, through the API on both stores."""

import shutil
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

from rag import Library, Viewer
from rag.errors import ModelError
from rag.indexing.build import BuildOptions
from rag.indexing.folders.watching import SETTLE_SECONDS, Watcher
from rag.library import engine_of
from rag.messages import verbatim
from rag.serve.api import create_app
from rag.serve.auth.callers import Access
from tests.support.editions import rules, write_rules

NAME, KEPT, TODAY = "복무규정.txt", "복무규정 (2024-01-01).txt", "2026-06-15"
OLD, NEW = rules(15, "2024년 1월 1일"), rules(20, "2026년 1월 1일")
PARKING = {"주차.txt": "주차 요금은 하루 5000원이다."}
FOR_HR = {"인사/access.toml": 'groups = ["hr"]'}


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def index(request, tmp_path):
    return tmp_path / "index" if request.param == "sqlite" else request.getfixturevalue("database")


@pytest.fixture
def library(index):
    return Library(index, today=TODAY)


@pytest.fixture
def api(library):
    with TestClient(create_app(library, Access(), None), "http://127.0.0.1") as client:
        yield client


def upload(api, text, name=NAME, status=201, headers=None, **options):
    reply = api.put(f"/api/documents/{name}", content=text, params=options, headers=headers)
    assert reply.status_code == status, reply.text
    return reply.json()


def say(api, route, **said):
    api.put(f"/api/{route}", params=said).raise_for_status()


def leave(library, as_of=None, **scope):
    """The days of leave that each edition which search reaches gives."""
    results = library.search("연차휴가", k=50, as_of=as_of, **scope)
    return sorted(days for r in results for days in (15, 20, 25) if f"{days}일로" in r.text)


def statuses(library):
    return {d.file: d.standing or d.status for d in library.documents()}


def test_a_dated_upload_is_kept_as_its_earlier_edition_each_time(api, library):
    upload(api, OLD)
    assert upload(api, NEW, replaces=NAME)["previous"] == KEPT
    assert upload(api, NEW, replaces=NAME)["previous"] == KEPT  # as a page resends it
    # Its text has a date on which the edition before had not begun.
    third = upload(api, rules(25, "2025년 6월 1일"), replaces=NAME)
    assert (third["effective_date"], third["stated"]) == (TODAY, {"effective": TODAY})
    assert third["date_source"] == "page"
    days = ("2025-01-01", "2026-03-01", None)
    assert [leave(library, day) for day in days] == [[15], [20], [25]]
    api.delete("/api/documents/복무규정 (2026-01-01).txt").raise_for_status()
    assert [leave(library, day) for day in days] == [[15], [15], [25]]
    api.delete(f"/api/documents/{NAME}").raise_for_status()
    upload(api, PARKING["주차.txt"])  # another text under that name replaces nothing
    assert statuses(library) == {KEPT: "current", NAME: "current"}


def sure_days(library, as_of):
    answer = library.ask("연차휴가는 며칠로 하나요?", as_of=as_of)
    said = " ".join(claim.text for claim in answer.claims) if answer.certainty == "sure" else ""
    return [days for days in (15, 20, 25) if f"{days}일로" in said]


@pytest.mark.parametrize("title", ["복무규정", "근무수칙"])
def test_the_same_first_day_is_in_doubt_until_it_is_called_a_correction(api, library, docs, title):
    old, days = f"인사/{NAME}", ("2025-01-01", "2026-03-01", None)
    library.index(write_rules(docs, {"인사/복무규정_2024.txt": OLD, old: NEW}))
    added = upload(api, rules(25, "2026년 1월 1일", title), replaces=old)
    assert (added["same_day_as"], added["previous"], added["folders"]) == ([old], old, ["인사"])
    assert library.index(rebuild=True).set_aside[old].code == "indexing.superseded"
    assert [leave(library, day, folder="인사") for day in days] == [[15], [20, 25], [25]]
    assert [sure_days(library, day) for day in days] == [[15], [], [25]]
    assert statuses(library)[old] == "superseded"
    say(api, "replacements", old=old, new=NAME)
    assert [sure_days(library, day) for day in days] == [[15], [25], [25]]
    assert "20일" in library.read_page(old).text


def test_or_an_amendment_and_the_doubt_goes_with_the_new_text(api, library):
    days = ("2026-02-01", "2026-04-01", None)
    upload(api, rules(15, "2026년 1월 1일"))
    (first,) = upload(api, NEW, replaces=NAME)["same_day_as"]
    (second,) = upload(api, rules(25, "2026년 1월 1일"), replaces=NAME)["same_day_as"]
    assert [leave(library, day) for day in days] == [[15, 20, 25], [15, 20, 25], [25]]
    say(api, "replacements", old=first, new=second, effective="2026-03-01")
    assert [leave(library, day) for day in days] == [[15], [20, 25], [25]]
    api.delete(f"/api/documents/{NAME}").raise_for_status()
    assert [leave(library, day) for day in days] == [[15], [20], [20]]
    # The text that it replaces gives that day too, although it began later.
    upload(api, rules(25, "2026년 1월 1일"), replaces=second)
    assert [leave(library, day) for day in days] == [[15], [20, 25], [25]]


def test_a_program_overwrites_an_upload_unless_it_asks_to_keep_it(api, library):
    upload(api, OLD)
    upload(api, NEW)
    assert statuses(library) == {NAME: "current"}
    upload(api, rules(25, None), keep=True, effective="2026-09-01")
    assert (leave(library), leave(library, "2026-09-01")) == ([20], [25])
    # A correction of the new edition begins when that did.
    upload(api, rules(15, None), replaces=NAME, keep=False)
    assert (leave(library), leave(library, "2026-09-01")) == ([20], [15])


def test_an_unreadable_upload_loses_and_adds_nothing(api, library, docs):
    library.index(write_rules(docs, {"여비규정.txt": rules(25, "2020년 1월 1일", "여비규정")}))
    upload(api, OLD)
    before = library.documents()
    upload(api, b"\0\1", replaces=NAME, status=422)
    upload(api, b"\0\1", "여비규정.txt", replaces="여비규정.txt", keep=False, status=422)
    upload(api, NEW, replaces="없는 파일.txt", status=404)
    assert library.documents() == before
    assert leave(library) == [15, 25]


def test_a_folders_file_stays_replaced_and_unaltered(api, library, docs, rag, index, tmp_path):
    old = f"인사/{NAME}"
    library.index(write_rules(docs, {old: OLD, "인사/주차.txt": PARKING["주차.txt"]}))
    upload(api, rules(20, None, "근무규칙"), replaces=old)
    upload(api, rules(25, None, "근무지침"), replaces=NAME)
    library.index(rebuild=True)
    assert rag("copy", index, tmp_path / "copy").status == 0
    for each in (library, Library(tmp_path / "copy", today=TODAY)):
        each.index()
        assert (leave(each), leave(each, folder="인사")) == ([25], [25])
        assert leave(each, "2025-01-01", folder="인사") == [15]
    assert (docs / old).read_text(encoding="utf-8") == OLD


def test_a_statement_follows_its_bytes_and_not_their_successor_at_that_path(api, library, docs):
    library.index(write_rules(docs, {NAME: OLD, **PARKING}))
    upload(api, rules(20, None, "근무규칙"))
    (docs / NAME).rename(docs / "옮김.txt")
    library.index()
    assert leave(library) == [20]
    shutil.move(docs, moved := docs.with_name("moved"))
    library.index(moved)
    assert leave(library) == [20]
    write_rules(moved, {"옮김.txt": rules(25, "2026년 3월 1일")})
    library.index()
    assert leave(library) == [20, 25]
    assert not any(document.stated_successor for document in library.documents())


def test_a_folders_file_that_is_not_kept_is_only_left_out(api, library, docs):
    library.index(write_rules(docs, {f"인사/{NAME}": OLD, "인사/주차.txt": PARKING["주차.txt"]}))
    upload(api, NEW, replaces=f"인사/{NAME}", keep=False)
    upload(api, NEW, replaces=f"인사/{NAME}", keep=False)
    library.index()
    assert statuses(library) == {NAME: "current", "인사/주차.txt": "current"}
    assert leave(library, folder="인사") == [20]
    assert (docs / "인사" / NAME).exists()


def test_an_upload_of_that_name_which_is_another_rule_is_not_overwritten(api, library, docs):
    library.index(write_rules(docs, {f"인사/{NAME}": OLD}))
    upload(api, PARKING["주차.txt"])
    assert upload(api, NEW, replaces=f"인사/{NAME}")["file"] == "복무규정 (2).txt"
    assert "5000원" in library.read_page(NAME).text


def test_neither_edition_is_open_at_any_step(api, library, docs, add_user, monkeypatch):
    library.index(write_rules(docs, {"인사/급여.txt": "급여일은 25일이다.", **FOR_HR, **PARKING}))
    admin, seen = add_user("ann", admin=True), set()
    upload(api, OLD, group="hr", headers=admin)

    def look(*_):
        engine_of(library).store.access.forget()
        seen.update(statuses(library.seen_by(Viewer())))

    monkeypatch.setattr("rag.serve.uploads.Uploads._report", look)
    upload(api, "보수는 매달 20일에 준다.", "보수.txt", replaces="인사/급여.txt", headers=admin)
    assert seen == set(PARKING)
    upload(api, NEW, replaces=NAME, everyone=True, headers=admin)
    library.index(rebuild=True)
    look()
    assert seen == {NAME, *PARKING}
    assert {KEPT, "보수.txt"} <= statuses(library.seen_by(Viewer(["hr"]))).keys()


def test_a_hidden_file_cannot_be_replaced_or_told_from_none(api, library, docs):
    library.index(write_rules(docs, {f"인사/{NAME}": OLD, **FOR_HR, **PARKING}))
    hidden, absent = (
        upload(api, NEW, replaces=f"{f}/{NAME}", status=404) for f in ("인사", "총무")
    )
    assert hidden["error"].replace("인사", "총무") == absent["error"]


def test_a_doubt_is_settled_either_way_and_taken_back(api, library, docs):
    one, other = "가/복무규정.txt", "나/복무규정.txt"
    library.index(write_rules(docs, {one: rules(15, None), other: rules(20, None)}))
    in_doubt = library.documents()
    assert in_doubt[0].in_doubt_with == (other,)
    say(api, "replacements", old=one, new=other, effective="2026-03-01")
    assert (leave(library, "2026-02-28"), leave(library, "2026-03-01")) == ([15], [20])
    api.delete("/api/replacements", params={"old": one}).raise_for_status()
    assert library.documents() == in_doubt
    say(api, "statements/different", file=[one, other])
    library.index()
    assert [(d.status, d.in_doubt_with) for d in library.documents()] == [("current", ())] * 2
    api.delete("/api/statements", params={"file": other}).raise_for_status()
    assert library.documents() == in_doubt


def test_a_standing_overrules_editions_toml_until_the_file_changes(api, library, docs):
    library.index(write_rules(docs, {NAME: OLD, "editions.toml": f'["{NAME}"]\nrepealed = true'}))
    assert statuses(library) == {NAME: "repealed"}
    for standing in ("current", "draft", "repealed"):
        say(api, "statements/standing", file=NAME, standing=standing)
        assert statuses(library) == {NAME: standing}
    too_early = {"file": NAME, "standing": "repealed", "since": "0001-01-01"}
    assert api.put("/api/statements/standing", params=too_early).status_code == 400
    say(api, "statements/standing", file=NAME, standing="repealed", since="2026-06-16")
    assert statuses(library) == {NAME: "current"}
    assert library.documents(as_of="2026-06-16")[0].standing == "repealed"
    library.index(write_rules(docs, {NAME: NEW, "editions.toml": ""}))
    assert library.documents(as_of="2026-06-16")[0].standing is None


def test_a_folder_reaches_an_upload_that_may_be_its_files_successor(api, library, docs):
    library.index(write_rules(docs, {f"인사/{NAME}": rules(15, None)}))
    upload(api, rules(20, None))
    upload(api, rules(25, None, "여비규정"), "여비규정.txt")
    assert leave(library, folder="인사") == [15, 20]


def test_a_link_of_an_earlier_release_holds_until_its_file_changes(library, docs):
    library.index(write_rules(docs, {NAME: OLD, "새 규칙.txt": rules(20, None, "근무규칙")}))
    with engine_of(library).store.writer() as writer:
        old, new = (str(document.path) for document in writer.documents)
        writer.choose(replace(writer.manifest.choices, replaced_by={old: new}))
    assert leave(library) == [20]
    library.index(write_rules(docs, {NAME: rules(25, "2026년 3월 1일")}))
    assert leave(library) == [20, 25]


def test_watching_keeps_a_replacement(api, library, docs):
    library.index(write_rules(docs, {NAME: OLD}))
    upload(api, rules(20, None, "근무규칙"))
    engine = engine_of(library)
    watcher = Watcher(engine.store, lambda digest: engine.build(BuildOptions(digest=digest)))
    write_rules(docs, PARKING)
    for now in (0, SETTLE_SECONDS):
        watcher.look(now)
    assert (leave(library), statuses(library)["주차.txt"]) == ([20], "current")


def test_a_failure_after_reading_loses_no_text_and_can_be_tried_again(api, library, monkeypatch):
    def failing(self, stage, done, total):
        if stage == "embedding" and leave(library) == [20]:
            raise ModelError(verbatim("the embedder is down"))

    upload(api, OLD)
    with monkeypatch.context() as outage:
        outage.setattr("rag.serve.uploads.Uploads._report", failing)
        upload(api, NEW, replaces=NAME, status=502)
    assert leave(library, "2025-01-01") == [15]
    upload(api, NEW, replaces=NAME)
    assert statuses(library) == {KEPT: "superseded", NAME: "current"}


# An upload that stands in for a folder's file stays as restricted as that file.

FILE, PUBLIC = f"인사/{NAME}", set(PARKING)
UNLIKE = "숙직비는 하루 3만 원이다."  # nothing but a statement connects it with the file


@pytest.fixture
def public(library, docs):
    """A folder that has no rule yet."""
    library.index(write_rules(docs, {FILE: OLD, **PARKING}))


def seen(library, *groups):
    engine_of(library).store.access.forget()
    return {document.file for document in library.seen_by(Viewer(groups)).documents()}


@pytest.mark.parametrize("keep", [True, False])
def test_a_chain_of_replacements_follows_a_later_rule(public, api, library, docs, keep):
    upload(api, UNLIKE, "가.txt", replaces=FILE, keep=keep)
    upload(api, "숙직비는 없다.", "가.txt", keep=True)
    upload(api, "당직은 돌아가며 선다.", "나.txt", replaces="가.txt", keep=keep)
    uploads = seen(library) - {FILE, *PUBLIC}
    assert len(uploads) == 2 + keep
    write_rules(docs, FOR_HR)
    assert seen(library) == PUBLIC
    library.index(rebuild=True)
    assert (seen(library), seen(library, "hr") >= uploads) == (PUBLIC, True)
    write_rules(docs, {"인사/access.toml": "groups = ["})
    assert seen(library, "hr") == PUBLIC
    write_rules(docs, FOR_HR)
    shutil.rmtree(docs / "인사")
    for _ in range(2):
        assert seen(library) == PUBLIC
        library.index()


def test_so_do_a_linked_upload_and_an_edition_but_not_chosen_groups(
    public, api, library, docs, add_user
):
    admin = add_user("ann", admin=True)
    upload(api, NEW, "복무규정_2026.txt", headers=admin)
    upload(api, OLD, "사본.txt", headers=admin)
    upload(api, rules(25, "2026년 3월 1일"), "공개.txt", everyone=True, headers=admin)
    for name, text in (
        ("가.txt", UNLIKE),
        ("나.txt", "당직은 없다."),
        ("식대.txt", "식대는 없다."),
    ):
        upload(api, text, name, headers=admin)
    api.headers.update(admin)
    say(api, "replacements", old="가.txt", new="나.txt")
    say(api, "replacements", old=FILE, new="가.txt")
    write_rules(docs, FOR_HR)
    assert seen(library) == {"공개.txt", "식대.txt", *PUBLIC}
    listed = {entry["file"]: entry for entry in api.get("/api/documents").json()["documents"]}
    assert listed["나.txt"]["groups"] == ["hr"]
    say(api, "groups", file="나.txt", group="sales")
    library.index()
    assert seen(library, "sales") == {"나.txt", "공개.txt", "식대.txt", *PUBLIC}


def test_a_link_to_a_restricted_file_follows_it_too(public, api, library, docs, add_user):
    upload(api, UNLIKE, "가.txt")
    write_rules(docs, FOR_HR)
    api.headers.update(add_user("ann", admin=True))
    say(api, "replacements", old=FILE, new="가.txt")
    assert "가.txt" in seen(library, "hr")
    write_rules(docs, {"인사/access.toml": 'groups = ["board"]'})
    assert seen(library, "hr") == PUBLIC


@pytest.mark.parametrize("keep", [True, False])
def test_it_follows_a_file_that_moves(public, api, library, docs, keep):
    upload(api, UNLIKE, "가.txt", replaces=FILE, keep=keep)
    (docs / "인사").rename(docs / "급여")
    engine = engine_of(library)
    watcher = Watcher(engine.store, lambda digest: engine.build(BuildOptions(digest=digest)))
    write_rules(docs, {"주차.txt": "주차는 무료다."})
    for now in (0, SETTLE_SECONDS):
        watcher.look(now)
    shutil.move(docs, moved := docs.with_name("moved"))
    library.index(moved)
    assert "가.txt" in seen(library)
    write_rules(moved, {"급여/access.toml": 'groups = ["hr"]'})
    assert seen(library) == PUBLIC


def test_it_follows_the_folder_of_a_deleted_file_in_a_copy_too(
    public, api, library, docs, rag, index
):
    upload(api, UNLIKE, "가.txt", replaces=FILE)
    (docs / FILE).unlink()
    assert seen(library) == {FILE, "가.txt", *PUBLIC}  # where nothing is restricted, as ever
    library.index()
    assert rag("copy", index, copy := docs.with_name("copy")).status == 0
    write_rules(docs, FOR_HR)
    assert seen(library) == seen(Library(copy)) == PUBLIC
