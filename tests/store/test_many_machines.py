"""Machines that share a database and no disk."""

import shutil
from contextlib import ExitStack, contextmanager
from pathlib import PureWindowsPath

import pytest
from fastapi.testclient import TestClient

from rag import Library, Viewer
from rag.indexing.folders.watching import Watcher
from rag.library import engine_of
from rag.serve.api import create_app
from rag.serve.auth.callers import Access
from tests.support import SAMPLES
from tests.support.editions import write_rules

pytestmark = pytest.mark.usefixtures("rules_at_once")

GYM, PAY, POOL = "The gym opens at 6 a.m.", "Directors are paid yearly.", "The pool is closed."
BOARD = 'groups = ["board"]'


@pytest.fixture
def index(database):
    return database


@pytest.fixture
def machine(database, tmp_path, monkeypatch):
    def named(name):
        monkeypatch.setenv("RAG_WORKSPACE", str(tmp_path / name / "cache"))
        return Library(database)

    return named


@pytest.fixture
def indexer(machine, docs):
    library = machine("indexer")
    library.index(write_rules(docs, {"gym.txt": GYM, "b/pay.txt": PAY, "b/access.toml": BOARD}))
    return library


@pytest.fixture
def server(machine, add_user):
    """Starts one on a machine of its own, and returns an admin's client."""
    admin = add_user("admin", admin=True)
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(
            TestClient(create_app(machine(name), Access(), None), "http://127.0.0.1", headers=admin)
        )


@contextmanager
def out_of_reach(folder):
    away = folder.rename(folder.with_name("away"))
    yield
    shutil.rmtree(folder, ignore_errors=True)
    away.rename(folder)


def seen(library, *groups):
    return sorted(entry.file for entry in library.seen_by(Viewer(groups)).documents())


def test_a_server_without_the_folder_cites_draws_and_obeys(indexer, machine, docs):
    shutil.copy(SAMPLES / "배송정책.pdf", docs)
    indexer.index(write_rules(docs, {"b/copy.txt": GYM}))
    picture, other = indexer.page_image("배송정책.pdf", 1), machine("server")
    with out_of_reach(docs):
        assert (seen(other), len(seen(other, "board"))) == (["gym.txt", "배송정책.pdf"], 4)
        assert other.page_image("배송정책.pdf", 1) == picture
        assert not other.ask("When does the gym open?").warnings
        assert engine_of(other).pending_files() == []


def test_a_changed_rule_reaches_it_from_the_watching_indexer(indexer, machine, docs):
    other, watcher = machine("server"), Watcher(engine_of(indexer).store, lambda digest: None)
    (docs / "b/access.toml").write_text('groups = ["audit"]')
    watcher.look(0)
    with out_of_reach(docs):
        assert (seen(other, "board"), len(seen(other, "audit"))) == (["gym.txt"], 2)
    (docs / "b/access.toml").write_text("broken")
    indexer.index()
    with out_of_reach(docs):
        assert seen(other, "audit") == ["gym.txt"]
        assert [problem.place.name for problem in engine_of(other).access().problems] == [
            "access.toml"
        ]


def test_a_stale_copy_of_the_folder_opens_nothing(indexer, machine, docs, tmp_path):
    laptop = machine("laptop")
    with out_of_reach(docs):
        write_rules(docs, {"b/pay.txt": PAY})
        assert seen(laptop) == ["gym.txt"]
        report = laptop.index(write_rules(tmp_path / "more", {"gym.txt": POOL, "same.txt": GYM}))
        assert (report.added, report.removed, report.skipped) == (["more/gym.txt"], [], [])
        assert seen(laptop) == ["gym.txt", "more/gym.txt", "same.txt"]
    with out_of_reach(tmp_path / "more"):
        (docs / "gym.txt").unlink()
        assert indexer.index().added == ["same.txt"]  # from the database's bytes
        assert len(indexer.index(rebuild=True).changed) == 3
        assert seen(indexer) == ["more/gym.txt", "same.txt"]


def test_a_moved_folder_is_never_open_for_a_moment(indexer, machine, docs, monkeypatch):
    def stop(*_, **__):
        raise KeyboardInterrupt

    other = machine("server")
    monkeypatch.setattr("rag.store.postgres.index.writer.PostgresWriter.choose", stop)
    with pytest.raises(KeyboardInterrupt):
        indexer.index(docs.rename(docs.with_name("new")))
    assert [d.path.startswith(str(docs.with_name("new"))) for d in other.documents()] == [True] * 2
    with out_of_reach(docs.with_name("new")):
        assert seen(other) == ["gym.txt"]


def test_rules_that_nobody_has_looked_at_for_long_are_reported(
    indexer, machine, docs, postgres, index
):
    def stale(library):
        return [(p.kind, p.place, p.cause[:24]) for p in engine_of(library).access().problems]

    other = machine("server")
    with out_of_reach(docs):
        assert stale(other) == []
        postgres.execute("UPDATE policy_rag.folder_keepers SET looked = '2020-01-01'", index)
        assert stale(other) == [("stale", docs, "its rules were last read")]
    assert (stale(indexer), stale(other)) == ([], [])
    with out_of_reach(docs):  # and a copy of it stands there
        write_rules(docs, {"b/pay.txt": PAY, "b/access.toml": 'groups = ["audit"]'})
        assert stale(other) == [("stale", docs, "its rules are stricter n")]
        assert seen(other, "board") == ["gym.txt"]
    assert len(seen(indexer, "board")) == 2


def test_a_machine_that_sees_the_very_same_folder_records_its_rules_too(indexer, machine, docs):
    (docs / "access.toml").write_text(BOARD)
    assert seen(machine("on the same share")) == []
    (docs / "access.toml").unlink()
    with out_of_reach(docs):
        assert seen(machine("elsewhere")) == []
    assert seen(indexer, "board") == []


def test_a_server_without_the_folder_lifts_only_the_rule_that_has_gone(indexer, server, docs):
    (docs / "access.toml").write_text(BOARD)
    (docs / "b/access.toml").unlink()
    indexer.index()
    with out_of_reach(docs):
        admin = server("one")
        (doubt,) = admin.get("/api/documents").json()["doubts"]
        admin.put("/api/access/open", params={"problem": doubt["id"]}).raise_for_status()
        listed = admin.get("/api/documents").json()
        assert ([e["access"] for e in listed["documents"]], listed["doubts"]) == (
            [[["board"]]] * 2,
            [],
        )


def test_forgetting_an_upload_does_not_delete_its_only_copy_unasked(indexer, server, rag, index):
    admin = server("one")
    for name in ("pool.txt", "same.txt"):
        admin.put(f"/api/documents/{name}", content=POOL).raise_for_status()
    assert admin.put("/api/documents/same.txt", content=b"\0\1").status_code == 422
    for name in ("pool.txt", "same.txt"):
        rag("index", "--forget", name, "--index", index).fails_with("--delete-uploads", 2)
    assert seen(indexer) == ["gym.txt", "pool.txt", "same.txt"]
    assert rag("index", "--forget", "pool.txt", "--delete-uploads", "--index", index).status == 0
    assert seen(indexer) == ["gym.txt", "same.txt"]


def test_paths_are_stored_alike_on_every_system(database):
    from rag.store.postgres.schema import path_from, stored_path

    stored = stored_path(PureWindowsPath(r"D:\규정\hr\pay.pdf"))
    assert path_from(stored).parts[-3:] == ("규정", "hr", "pay.pdf")


def test_two_servers_share_uploads_their_groups_and_words(indexer, server, docs, postgres, index):
    def listed(client):
        entries = client.get("/api/documents").json()["documents"]
        return {e["file"]: (e["status"], e["groups"]) for e in entries if e["is_upload"]}

    with out_of_reach(docs):
        one, two = server("one"), server("two")
        assert one.put("/api/documents/gym.txt?group=hr", content=POOL).status_code == 201
        assert two.put("/api/documents/same.txt?everyone=true", content=POOL).status_code == 201
        assert two.put("/api/documents/gym.txt?group=x", content=b"\0\1").status_code == 422
        assert two.put("/api/documents/gym.txt?replace=false", content=PAY).status_code == 412
        assert listed(one) == {
            "uploads/gym.txt": ("duplicate", ["hr"]),
            "same.txt": ("current", []),
        }
        assert two.put("/api/glossary?word=lido&term=pool").status_code == 204
        assert one.put("/api/groups?file=same.txt&group=staff").status_code == 204
        with engine_of(indexer).store.uploads().changing():
            assert one.put("/api/documents/late.txt", content=PAY).status_code == 409
    indexer.index(rebuild=True)
    assert (seen(indexer), seen(indexer, "staff")) == (["gym.txt"], ["gym.txt", "same.txt"])
    assert indexer.ask("lido hours").also_searched == ("pool",)
    with out_of_reach(docs):
        assert two.delete("/api/documents/uploads/gym.txt").status_code == 204
        assert listed(one) == {"same.txt": ("current", ["staff"])}
        for name in ("same.txt", "b/pay.txt"):
            assert one.delete(f"/api/documents/{name}").status_code == 204
        lunch = two.put("/api/documents/same.txt?everyone=true", content="Lunch is at noon.")
        assert lunch.status_code == 201
    assert (indexer.index().added, seen(indexer, "board")) == ([], ["gym.txt", "same.txt"])
    assert postgres.execute("SELECT count(*) FROM policy_rag.files", index) == [(2,)]


def test_the_first_document_may_be_an_upload(server):
    client = server("one")
    assert client.put("/api/documents/empty.txt", content=b"\0\1").status_code == 422
    assert client.put("/api/documents/gym.txt?group=hr", content=GYM).status_code == 201
    assert [e["file"] for e in client.get("/api/documents").json()["documents"]] == ["gym.txt"]
