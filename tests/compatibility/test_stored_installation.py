"""All that a release's server stored opens whole, in a folder and in PostgreSQL.

Only public interfaces judge it, so that these tests hold however it is stored today.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from rag import Library, RagError, Viewer
from rag.desk import Desk
from scripts.freeze_release.serving import serving
from scripts.freeze_release.snapshots import as_json
from tests.compatibility.frozen import (
    INSTALLATIONS,
    assert_same_documents,
    assert_same_fields,
    read,
    restore,
    set_clocks,
    unpack,
)

pytestmark = [pytest.mark.real_models, pytest.mark.parametrize("release", INSTALLATIONS)]

FOLDER = Path("indexes/default")
only_in_a_folder = pytest.mark.parametrize("store", ["folder"])
only_in_postgres = pytest.mark.parametrize("store", ["postgres"])

# A question, the file that answers it, and words of the answer.
ANSWERS = [
    ("How long is parental leave?", "staff/handbook.txt", "16 weeks"),
    ("How much may a hotel cost a night?", "trip-expenses.md", "180 dollars"),
    ("방문 차량은 몇 시간까지 무료로 주차할 수 있나요?", "주차안내.txt", "3시간"),
    ("How much is the retention bonus?", "hr/bonus.txt", "900 dollars"),
    ("What is the starting salary?", "salaries.txt", "41000 dollars"),
    ("감봉은 몇 개월까지인가요?", "징계지침.md", "3개월을 넘지"),
]


@pytest.fixture(params=["folder", "postgres"])
def store(request):
    return request.param


@pytest.fixture
def log_age():
    """In days: past the default period, and within the one that was set."""
    return 200


@pytest.fixture
def frozen(release, store, log_age, tmp_path, monkeypatch, request):
    """Makes a copy of the installation the default one. Gives what the release read there."""
    frozen, index = read(release, store), FOLDER
    unpack(release, tmp_path, store)
    monkeypatch.chdir(tmp_path)
    if store == "postgres":
        index = request.getfixturevalue("database")
        restore(frozen, tmp_path, index)
        monkeypatch.setenv("RAG_INDEX", index)
        monkeypatch.setenv("RAG_WORKSPACE", str(tmp_path / "workspaces"))
    set_clocks(frozen, index, log_age=log_age)
    return json.loads(json.dumps(frozen).replace(frozen["place"], tmp_path.resolve().as_posix()))


def library_of(person):
    return Library(viewer=None if person["me"]["is_admin"] else Viewer(person["me"]["groups"]))


def indexed(frozen, files):
    """A folder that is out of reach is listed too, but only as a notice."""
    return {file for file in files if not file.startswith(frozen["place"])}


def assert_each_sees_what_they_saw(frozen):
    for name, person in frozen["people"].items():
        with library_of(person) as library:
            listed = [document.file for document in library.documents()]
            assert indexed(frozen, listed) == indexed(frozen, person["sees"]), name
            assert set(listed) <= set(person["sees"]), name
            for page in frozen["pages"]:
                if page["file"] in person["sees"]:
                    assert library.read_page(page["file"], page["page"]).text == page["text"]
                else:
                    assert library.find_quote(page["text"].splitlines()[-1]) == []
                    with pytest.raises(RagError):
                        library.read_page(page["file"], page["page"])


def assert_documents_are_listed(frozen):
    assert_same_documents(frozen["documents"], Library())


def logged(rag):
    """Each entry but for its hour, which was moved."""
    outcome = rag("insights", "--days", 3650, "--export", "log.csv")
    assert outcome.status == 0, outcome.err
    lines = Path("log.csv").read_text(encoding="utf-8-sig").splitlines()
    Path("log.csv").unlink()
    return entries_of(lines)


def entries_of(lines):
    fields = ("question", "outcome", "thumb", "comment", "name", "cited", "nearest")
    return sorted([row[field] for field in fields] for row in csv.DictReader(lines))


def test_documents_and_who_sees_them_before_and_after_a_build(frozen):
    assert_each_sees_what_they_saw(frozen)
    assert_documents_are_listed(frozen)
    report = Library().index()
    assert (report.added, report.removed, report.embedded) == ([], [], 0)
    assert report.changed  # today's readers have read them again, and the vectors were kept
    assert_each_sees_what_they_saw(frozen)
    assert_documents_are_listed(frozen)


def test_a_restricted_folder_that_is_absent_at_the_first_opening_stays_restricted(frozen):
    Path(frozen["restricted"]).rename("elsewhere")
    assert_each_sees_what_they_saw(frozen)
    Path("elsewhere").rename(frozen["restricted"])
    assert_each_sees_what_they_saw(frozen)


@only_in_a_folder
def test_and_also_if_its_access_json_is_missing(frozen):
    Path(frozen["restricted"]).rename("elsewhere")
    (FOLDER / "access.json").unlink()
    for step in (Library.documents, Library.index):
        step(Library())
        listed = {document.file for document in Library(viewer=Viewer()).documents()}
        assert "trip-expenses.md" in listed
        assert listed.isdisjoint({"hr/bonus.txt", "salaries.txt"})


@only_in_a_folder
@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_its_first_build_closes_it_to_the_machines_other_users(frozen):
    subprocess.run(["chmod", "-R", "o+rX", "indexes"], check=True)
    Library().index()
    for path in (FOLDER / "index.sqlite", *FOLDER.glob("*.faiss"), Path(f"{FOLDER}-uploads")):
        assert not path.stat().st_mode & 0o007, path


def test_a_build_is_the_first_to_open_it_and_every_folder_is_away(frozen):
    Path("data/docs").rename("elsewhere")
    assert Library().index().removed == []
    for name, person in frozen["people"].items():
        for page in frozen["pages"]:
            found = library_of(person).find_quote(page["text"].splitlines()[-1].split(": ")[-1])
            assert bool(found) == (page["file"] in person["sees"]), (name, page["file"])


def test_the_folder_that_was_away_comes_back_and_all_is_rebuilt(frozen):
    os.renames(frozen["away"]["to"], frozen["away"]["from"])
    assert_each_sees_what_they_saw(frozen)
    Library().index(rebuild=True)
    assert_each_sees_what_they_saw(frozen)


@only_in_postgres
def test_a_server_that_never_had_the_folders_obeys_the_stored_rules(frozen):
    for folder in ("data/docs", "workspaces"):
        shutil.rmtree(folder)
    assert_each_sees_what_they_saw(frozen)


def test_a_question_is_answered_for_those_who_may_read_its_answer(frozen):
    whole = Library()
    for question, file, words in ANSWERS:
        assert [c.file for c in whole.ask(question).citations if words in c.quote] == [file]
        for name in ("staff", "인사팀장", "clerk"):
            person = frozen["people"][name]
            answer = whole.seen_by(Viewer(person["me"]["groups"])).ask(question).to_dict()
            is_told = words in json.dumps(answer, ensure_ascii=False)
            assert is_told == (file in person["sees"]), (name, question)


def test_a_glossary_helps_those_who_may_read_it(frozen):
    added = frozen["added_word"]
    words = frozen["glossary"] | {added["word"]: added["term"]}
    for name, unknown in (("인사팀장", []), ("staff", ["zorblat"])):
        library = library_of(frozen["people"][name])
        searched = {word: " ".join(library.ask(word).also_searched) for word in words}
        assert [word for word, term in words.items() if term not in searched[word]] == unknown


def test_the_log_has_every_entry_with_its_feedback(frozen, rag):
    assert logged(rag) == entries_of(frozen["log"]["entries"])


@pytest.mark.parametrize("log_age", [366])
def test_the_log_keeps_its_period(frozen, log_age, rag):
    assert frozen["log"]["days"] < log_age
    assert rag("insights", "--days", 3650, "--json").json["total"] == 0


def test_the_desk_has_its_records_and_can_decide_them(frozen):
    desk, records = Desk(), frozen["records"]
    now = {
        "pending": desk.pending(),
        "tickets": desk.tickets(),
        "approved": [desk.approve(record["id"]) for record in records["approved"]],
        "rejected": [desk.reject(record["id"]) for record in records["rejected"]],
    }
    for kind, old in records.items():
        assert [{name: new[name] for name in old[0]} for new in as_json(now[kind])] == old
    assert {desk.approve(record["id"]).status for record in records["pending"]} == {"approved"}


@pytest.mark.skipif(not find_spec("authlib"), reason="the oidc extra is not installed")
def test_the_server_knows_every_token_upload_and_added_word(frozen, rag):
    """A provider's sign-in ends, since the release may have given it a namesake's role."""
    people = {n: p for n, p in frozen["people"].items() if p["me"]["signed_in_by"] != "oidc"}
    (signed_in,) = (person for name, person in frozen["people"].items() if name not in people)
    admin = people["operator"]["headers"]
    options = ("--log-questions", "--log-names")  # the log's period is remembered

    def get(route, headers):
        return server.get(f"/api/{route}", headers=headers).raise_for_status().json()

    def assert_each_is_served_what_they_saw():
        for name, person in people.items():
            listed = [d["file"] for d in get("documents", person["headers"])["documents"]]
            assert indexed(frozen, listed) - {
                "new.txt",
                Path(frozen["away"]["from"]).name,
            } == indexed(frozen, person["sees"]), name

    with serving(*options, issuer=frozen["issuer"]) as server:
        for headers in ({}, signed_in["headers"]):
            assert server.get("/api/documents", headers=headers).status_code == 401
        for person in people.values():
            assert_same_fields(person["me"], get("me", person["headers"]))
        assert {user["name"] for user in get("users", admin)["users"]} == people.keys()
        listed = get("documents", admin)["documents"]
        assert {d["file"]: d["groups"] for d in listed if d["is_upload"]} == frozen["uploads"]
        assert_each_is_served_what_they_saw()
        server.put(
            "/api/documents/new.txt", content="Lunch is at 12.", headers=admin
        ).raise_for_status()
        assert_each_is_served_what_they_saw()
        assert get("glossary", admin)["words"] == [list(frozen["added_word"].values())]
    assert logged(rag) == entries_of(frozen["log"]["entries"])


_LIST_FOR_EACH = """
import json, sys, tempfile
from contextlib import suppress
from rag import Library, Viewer
with suppress(PermissionError), tempfile.TemporaryFile(dir="indexes/default"):
    sys.exit("the index can be written")
viewers = [groups if groups is None else Viewer(groups) for groups in json.loads(sys.argv[1])]
print(json.dumps([[d.file for d in Library(viewer=viewer).documents()] for viewer in viewers]))
"""


@only_in_a_folder
@pytest.mark.skipif(os.name == "nt", reason="a folder's mode does not bind on Windows")
@pytest.mark.parametrize("is_restricted_folder_there", [True, False])
def test_a_read_only_index_shows_each_what_they_saw(frozen, is_restricted_folder_there):
    command = [sys.executable, "-c", _LIST_FOR_EACH]
    if os.geteuid() == 0:  # root writes whatever the mode, unless it gives that right up
        if not shutil.which("setpriv"):
            pytest.skip("as root it needs setpriv")
        command[:0] = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    if not is_restricted_folder_there:
        shutil.rmtree(frozen["restricted"])
    people = frozen["people"].values()
    groups = [None if person["me"]["is_admin"] else person["me"]["groups"] for person in people]
    subprocess.run(["chmod", "-R", "a-w", "indexes"], check=True)
    try:
        listed = json.loads(subprocess.check_output([*command, json.dumps(groups)]))
    finally:
        subprocess.run(["chmod", "-R", "u+w", "indexes"], check=True)
    assert [sorted(files) for files in listed] == [sorted(person["sees"]) for person in people]


@only_in_postgres
def test_a_read_only_database_is_refused_in_one_line_and_opens_once_it_is_writable(
    frozen, postgres, database, rag
):
    """It cannot be migrated, as a standby cannot."""
    name = database.rpartition("/")[2]
    postgres.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    rag("docs").fails_with("read-only")
    postgres.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    postgres.execute(
        f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
    )
    assert_each_sees_what_they_saw(frozen)
