"""rag copy, there and back."""

import shutil
from dataclasses import replace

from fastapi.testclient import TestClient

from rag import Library, Viewer
from rag.indexing import copying
from rag.indexing.copying import content_of
from rag.library import engine_of
from rag.location import location_of
from rag.serve.api import create_app
from rag.serve.auth.callers import Access
from rag.store.opening import open_records
from tests.support import SAMPLES
from tests.support.editions import rules, write_rules
from tests.support.fakes import FakeEmbedder


def client_of(index, headers):
    app = create_app(Library(index), Access(), None, log_days=9)
    return TestClient(app, "http://127.0.0.1", headers=headers)


def as_users_find_it(index, headers):
    library, client = Library(index), client_of(index, headers)
    with engine_of(library).store.snapshot() as snapshot:
        contents = [list(content_of(snapshot, document)) for document in snapshot.documents]
    return {
        "contents": contents,
        "listed": client.get("/api/documents").json()["documents"],
        "words": client.get("/api/glossary").json(),
        "public": [replace(e, path="") for e in library.seen_by(Viewer()).documents()],
        "found": [(r.file, r.text) for r in library.search("배송비 lido", k=3)],
        "picture": library.page_image("배송정책.pdf", 1),
        "fit": engine_of(library).store.read_small_file("certainty.json"),
    }


def test_there_and_back_with_nothing_embedded(
    library, docs, index, database, rag, add_user, tmp_path, monkeypatch
):
    shutil.copy(SAMPLES / "배송정책.pdf", docs)
    files = {"old.txt": rules(15, "2020년 1월 1일"), "b/pay.txt": "Pay is yearly.", "empty.txt": ""}
    library.index(write_rules(docs, {**files, "b/access.toml": 'groups = ["board"]'}))
    admin = add_user("admin", admin=True)
    client = client_of(index, admin)
    for name in ("pool.txt?group=hr", "same.txt?everyone=true"):
        client.put(f"/api/documents/{name}", content="The pool is closed.").raise_for_status()
    client.put("/api/replacements?old=old.txt&new=pool.txt").raise_for_status()
    client.put("/api/glossary?word=lido&term=pool").raise_for_status()
    client.post("/api/ask", json={"question": "pool?"}).raise_for_status()
    (index / "certainty.json").write_text('{"version": 0}')
    record = open_records(tmp_path / "desk").add("C1", "ticket", None, "문의", "received")
    before = as_users_find_it(index, admin)

    with monkeypatch.context() as patch:
        embed = FakeEmbedder.passages
        patch.setattr(FakeEmbedder, "query", lambda self, text: embed(self, [text]))
        patch.setattr(FakeEmbedder, "passages", None)
        there = rag("copy", index, database, "--records", tmp_path / "desk")
        assert (there.status, "logged questions: 1" in there.out) == (0, True), there.err
        for folder in (docs, index, tmp_path / "index-uploads", tmp_path / "index-service"):
            shutil.rmtree(folder)
        assert as_users_find_it(database, admin) == before
        back = rag("copy", database, tmp_path / "back", "--records", tmp_path / "desk2")
        assert (back.status, "logged questions: 1" in back.out) == (0, True), back.err
        assert as_users_find_it(tmp_path / "back", admin) == before
        assert open_records(tmp_path / "desk2").find() == [record]
        assert client_of(tmp_path / "back", {}).get("/api/documents").status_code == 401
        for copy in (database, tmp_path / "back"):
            report = Library(copy).index()
            assert (report.added, report.changed, report.removed) == ([], [], [])
            public = Library(copy).seen_by(Viewer()).documents()
            assert {"b/pay.txt", "pool.txt"}.isdisjoint(entry.file for entry in public)
    assert (tmp_path / "back-uploads/same.txt").read_text() == "The pool is closed."


def test_a_copy_goes_on_after_a_kill_and_never_overwrites(
    library, docs, index, database, rag, tmp_path, monkeypatch
):
    rag("copy", index, database).fails_with("no index at")
    library.index(write_rules(docs, {"a.txt": "The gym opens.", "b.txt": "The pool is closed."}))
    (docs / "b.txt").write_text("Changed since.")

    def until_the_second(snapshot, document):
        if document.name == "b.txt":
            raise KeyboardInterrupt
        return content_of(snapshot, document)

    with monkeypatch.context() as patch:
        patch.setattr(copying, "content_of", until_the_second)
        assert rag("copy", index, database).status == 130
    again = rag("copy", index, database)
    assert (again.status, again.out.strip().endswith("since indexing: b.txt")) == (3, True)
    with engine_of(Library(database)).store.snapshot() as snapshot:
        assert (snapshot.manifest.passages, snapshot.embedded_share) == (2, 1)
    for source, target in [(index, database), (database, index)]:
        rag("copy", source, target).fails_with(f"{location_of(target)} already holds an index", 2)
