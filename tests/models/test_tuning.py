import shutil

import numpy as np
import pytest

from rag.models.cross_encoders import prepare_reranker
from rag.models.embedders import LocalEmbedder, identify
from rag.models.onnx import download
from rag.models.onnx.download import PINNED_REVISIONS, is_prepared, prepared
from rag.models.onnx.encoder import Encoder, load_encoder
from rag.settings import DEFAULT_EMBEDDER, DEFAULT_RERANKER, load_settings

pytestmark = pytest.mark.real_models

TEXT = "월급 언제 들어와요?"


@pytest.fixture
def folder():
    identity = identify(DEFAULT_EMBEDDER, None)
    return prepared(identity.name, identity.revision, cache=load_settings().cache, role="embedder")


@pytest.fixture
def deltas():
    return download.deltas_for(PINNED_REVISIONS[DEFAULT_EMBEDDER])


def test_the_deltas_are_small_and_only_for_the_pinned_weights():
    files = list(download.DELTAS.iterdir())
    assert {path.stem for path in files} <= set(PINNED_REVISIONS.values())
    assert 0 < sum(path.stat().st_size for path in files) < 10_000_000
    assert download.deltas_for("another revision") is None


def test_only_the_question_side_changes(folder, deltas):
    plain, tuned = (LocalEmbedder(load_encoder(folder), given) for given in (None, deltas))
    assert np.array_equal(tuned.passages([TEXT]), plain.passages([TEXT]))
    assert tuned.query(TEXT)[0] @ plain.query(TEXT)[0] < 0.99


def cache_without_tuned_graphs(folder, cache):
    """As a release without deltas left it. The large files are links."""
    copy = cache / "models" / folder.name
    copy.mkdir(parents=True)
    for file in set(folder.iterdir()) - set(folder.glob("tuned-*")):
        (copy / file.name).symlink_to(file)
    return copy


def test_an_embedder_in_an_earlier_cache_is_tuned_with_no_network(
    folder, deltas, tmp_path, monkeypatch
):
    monkeypatch.delattr("rag.models.onnx.download._download")
    copy = cache_without_tuned_graphs(folder, tmp_path)
    assert prepared(DEFAULT_EMBEDDER, deltas.stem, cache=tmp_path, role="embedder") == copy
    expected = load_encoder(folder).run([TEXT], deltas)
    assert np.array_equal(Encoder(copy).run([TEXT], deltas), expected)


def test_a_complete_cache_is_only_read(folder, deltas, monkeypatch):
    monkeypatch.delattr("rag.models.onnx.download._complete")
    monkeypatch.delattr("filelock.FileLock")
    cache = load_settings().cache
    assert prepared(DEFAULT_EMBEDDER, deltas.stem, cache=cache, role="embedder") == folder


def test_a_reranker_in_an_earlier_cache_gets_its_deltas_into_its_weights(tmp_path):
    copy = cache_without_tuned_graphs(prepare_reranker(load_settings()), tmp_path)
    deltas = download.deltas_for(PINNED_REVISIONS[DEFAULT_RERANKER])
    assert not is_prepared(DEFAULT_RERANKER, "", cache=tmp_path, role="reranker")
    prepared(DEFAULT_RERANKER, deltas.stem, cache=tmp_path, role="reranker")
    assert is_prepared(DEFAULT_RERANKER, "", cache=tmp_path, role="reranker")
    texts = ["임금은 매월 25일에 지급한다.", "연차휴가는 15일로 한다.", "상여금은 설에 지급한다."]
    pairs = [(question, text) for question in (TEXT, "휴가 며칠?") for text in texts]
    merged, plain = (Encoder(copy).run(pairs, given) for given in (deltas, None))
    # Branches apply the deltas with no rounding, so they show what the weights should give.
    exact = shutil.copytree(copy, tmp_path / "exact", symlinks=True)
    graph = download.with_branches((copy / "model.onnx").read_bytes(), np.load(deltas))
    download.tuned_file(exact, deltas).write_bytes(graph)
    beside = Encoder(exact).run(pairs, deltas)
    assert np.abs(merged - beside).mean() < np.abs(plain - beside).mean() / 3
