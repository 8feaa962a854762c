"""An index that a release wrote opens whole, and can be kept up."""

import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from rag import Library
from rag.serve.api import create_app
from rag.serve.auth.callers import Access
from scripts.freeze_release.snapshots import as_json
from tests.compatibility.frozen import assert_same_documents, assert_same_fields, each_release

pytestmark = [pytest.mark.real_models, each_release]

UPLOADS = Path("indexes/default-uploads")


@pytest.fixture
def index_alone(stored):
    """Without the files, nothing can be mended by reading them again."""
    shutil.rmtree("data/docs")
    shutil.rmtree(UPLOADS)
    return Library()


def listed():
    return [document.file for document in Library().documents()]


def assert_documents_are_listed(stored):
    assert_same_documents(stored["documents"], Library())


def assert_text_is_whole(stored, library):
    for page in stored["pages"]:
        assert_same_fields(page, as_json(library.read_page(page["file"], page["page"])))
    for citation in stored["quotes"]:
        found = as_json(library.find_quote(citation["quote"], file=citation["file"]))
        (there,) = [place for place in found if place["page"] == citation["page"]]
        assert_same_fields(citation, there)


def test_every_document_is_listed_as_it_was(stored, index_alone):
    assert_documents_are_listed(stored)


def test_every_page_and_sentence_is_there(stored, index_alone):
    assert_text_is_whole(stored, index_alone)


def test_search_reaches_all_the_text(stored, index_alone):
    titles = {document["file"]: document["title"] for document in stored["documents"]}
    for file in {passage["file"] for passage in stored["passages"]}:
        results = index_alone.search(titles[file], file=file, k=200)
        reached = {(result.page, word) for result in results for word in result.text.split()}
        passages = [passage for passage in stored["passages"] if passage["file"] == file]
        assert {(p["page"], word) for p in passages for word in p["text"].split()} <= reached


def test_the_stored_vectors_find_a_page_by_meaning_alone(stored, index_alone):
    crowded = Library("indexes/crowded")  # more passages than the reranker reads
    for question, file, page in stored["by_meaning"]:
        assert [(r.file, r.page) for r in crowded.search(question, k=1)] == [(file, page)]


def test_the_stored_keywords_find_what_has_no_meaning(stored, index_alone):
    for word, file, page in stored["by_keyword"]:
        assert [(r.file, r.page) for r in index_alone.search(word, k=1)] == [(file, page)]


def test_indexing_again_loses_nothing_and_embeds_nothing(stored, rag):
    outcome = rag("index", "--json")
    report = outcome.json
    assert (outcome.status, report["added"], report["removed"]) == (3, [], [])
    assert (report["embedded"], report["passages"]) == (0, len(stored["passages"]))
    assert_documents_are_listed(stored)
    assert_text_is_whole(stored, Library())


def test_a_forgotten_file_stays_forgotten_until_it_is_named(stored):
    Library().index("data/docs")
    assert stored["forgotten"] not in listed()
    report = Library().index(Path("data/docs", stored["forgotten"]))
    assert (report.added, report.embedded) == ([stored["forgotten"]], 1)


def test_a_rebuild_reads_the_same_files_and_editions(stored):
    Library().index(rebuild=True)
    assert_documents_are_listed(stored)


def test_an_upload_is_listed_and_can_be_deleted(stored):
    upload, before = stored["upload"], listed()
    assert (UPLOADS / upload).exists()
    with TestClient(create_app(Library(), Access(), UPLOADS), "http://127.0.0.1") as client:
        assert upload in [d["file"] for d in client.get("/api/documents").json()["documents"]]
        assert client.delete(f"/api/documents/{upload}").status_code == 204
    assert not (UPLOADS / upload).exists()
    assert set(listed()) == set(before) - {upload}
