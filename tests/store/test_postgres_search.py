"""PostgreSQL ranks as SQLite does, however its segments and its vector index came to be."""

from random import Random

import numpy as np
import pytest

from rag.location import location_of
from rag.store.opening import open_store
from rag.store.stored import Filter
from tests.support.stored import EMBEDDER, document, fill

WORDS = [f"w{number}" for number in range(30)]


def found(snapshot, ids):
    return [(passage.document.name, passage.page) for passage in snapshot.passages(list(ids))]


def only(snapshot, names):
    return Filter(frozenset(d.id for d in snapshot.documents if d.name in names))


def test_scores_and_phrases_equal_sqlites_through_merges_and_removals(
    database, postgres, tmp_path, monkeypatch
):
    monkeypatch.setattr("rag.store.postgres.index.keywords._OCCURRENCES_A_FETCH", 5)
    random, stores = Random(0), [open_store(tmp_path / "a"), open_store(location_of(database))]

    def words(most):
        return random.choices(WORDS, range(30, 0, -1), k=random.randint(1, most))

    for budget in (10**6, 10**6, 40):
        monkeypatch.setattr("rag.store.common_terms.POSTINGS_BUDGET", budget)
        texts = {n: [" ".join(words(12)) for _ in range(4)] for n in random.sample(range(25), 18)}
        for store in stores:
            with store.writer() as writer:
                writer.remove([stored.path for stored in writer.documents[:3]])
            fill(store, *(document(f"{n}.pdf", *pages) for n, pages in texts.items()))
        with stores[0].snapshot() as one, stores[1].snapshot() as other:
            for _ in range(20):
                terms, phrases = [*words(9), "rules"], [words(2), words(1)]
                names = {f"{n}.pdf" for n in random.sample(range(25), 25 if budget == 40 else 9)}
                scores, holders = [], []
                for snapshot in (one, other):
                    ranked = snapshot.by_keywords(terms, 999, only(snapshot, names))
                    scores.append(dict(zip(found(snapshot, ranked), ranked.values(), strict=True)))
                    ids = snapshot.holding(phrases, 999, only(snapshot, names))
                    holders.append(sorted(found(snapshot, ids)))
                assert scores[0]
                assert (scores[1], holders[1]) == (pytest.approx(scores[0]), holders[0])
    segments = postgres.execute("SELECT passages - live FROM policy_rag.segments", database)
    assert (len(segments) < 12, set(segments)) == (True, {(0,)})


def test_no_phrase_runs_from_the_heading_into_the_text_and_odd_text_is_kept(database):
    store, long = open_store(location_of(database)), "x" * 5000
    fill(store, document("a.pdf", f"gym {long} a\0b"))
    with store.snapshot() as snapshot:
        assert snapshot.holding([["rules", "gym"]], 9, Filter()) == []
        assert len(snapshot.holding([[long, "a\0b"]], 9, Filter())) == 1
        assert snapshot.possible_terms(["gym", "pool", "\ud800"]) == {"gym"}
        assert snapshot.pages_holding("\0\ud800", 9, Filter()) == []


def test_through_hnsw_a_filter_of_one_document_still_gets_its_best(database, postgres, monkeypatch):
    monkeypatch.setattr("rag.store.postgres.index.vectors._MOST_EXACT", 0)
    store, random = open_store(location_of(database)), np.random.default_rng(0)
    vectors = random.normal(size=(12, 1, 16)) + random.normal(size=(12, 50, 16)) / 2
    vectors = (vectors / np.linalg.norm(vectors, axis=2, keepdims=True)).astype(np.float32)
    with store.writer() as writer:
        for number, own in enumerate(vectors):
            writer.put(document(f"{number:02}.pdf", *(f"{number} {page}" for page in range(50))))
            writer.add_vectors(EMBEDDER, writer.unembedded(EMBEDDER), own)
            if number in (9, 11):  # a new index, and then additions to it
                writer.publish(EMBEDDER, complete=True)

    def check(chosen, query):
        with store.snapshot() as snapshot:
            among = only(snapshot, {f"{number:02}.pdf" for number in chosen})
            hits = found(snapshot, snapshot.by_vector(query[None], 5, among))
        best = np.argsort(-(vectors[chosen] @ query), axis=None)[:5]
        assert set(hits) == {(f"{chosen[i // 50]:02}.pdf", i % 50 + 1) for i in best}

    with monkeypatch.context() as patch:
        patch.setattr("rag.store.postgres.index.vectors._exactly", None)
        check(list(range(12)), vectors[11, 0])
        check([3], vectors[0, 0])
    monkeypatch.setattr("rag.store.postgres.index.vectors._BY_INDEX", "SET LOCAL enable_sort = off")
    check([3], vectors[0, 0])  # the graph search gives up
    indexes = postgres.execute("SELECT indexdef FROM pg_indexes WHERE indexdef ~ 'hnsw'", database)
    assert len(indexes) == 1
