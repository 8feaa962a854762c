"""Embedding while later files are read."""

import numpy as np
import pytest

from rag import Library
from rag.errors import ModelError
from rag.indexing import build, embedding
from rag.indexing.copying import passage_ids_of
from rag.library import engine_of
from tests.support.editions import write_rules
from tests.support.fakes import FakeEmbedder

FILES = {f"{number}.txt": f"Gate {number} opens at {number + 1} o'clock." for number in range(6)}


class Ahead(FakeEmbedder):
    """Tells what was embedded ahead from what was embedded afterwards."""

    def __init__(self, failure=None):
        self.texts, self._failure = [], failure

    def passages(self, texts):
        if self._failure:
            raise self._failure
        self.texts += texts
        return super().passages(texts)


@pytest.mark.parametrize("failure", [None, ModelError("no model")])
def test_every_passage_gets_its_own_vector_once(docs, index, monkeypatch, failure):
    embedder = Ahead(failure)
    monkeypatch.setattr(build, "_embedder_while_reading", lambda *_: embedder)
    monkeypatch.setattr(embedding, "_PAUSE", 0)
    report = (library := Library(index)).index(write_rules(docs, FILES))
    assert (report.embedded, bool(embedder.texts)) == (6, failure is None)
    assert len(set(embedder.texts)) == len(embedder.texts)
    with engine_of(library).store.snapshot() as snapshot:
        ids = [i for document in snapshot.documents for i in passage_ids_of(snapshot, document)]
        stored, passages = snapshot.vectors(ids), snapshot.passages(ids)
    expected = FakeEmbedder().passages([passage.headed_text for passage in passages])
    assert np.allclose([stored[passage.id] for passage in passages], expected, atol=1e-3)
