import shutil

import numpy as np
import pytest

from rag.models.embedders import LocalEmbedder, identify
from rag.models.onnx import tuning
from rag.models.onnx.download import PINNED_REVISIONS, prepared
from rag.models.onnx.encoder import Encoder, load_encoder
from rag.models.reranker import prepare_reranker
from rag.settings import DEFAULT_EMBEDDER, DEFAULT_RERANKER, load_settings

pytestmark = pytest.mark.real_models

TEXT = "월급 언제 들어와요?"


@pytest.fixture
def folder():
    identity = identify(DEFAULT_EMBEDDER, None)
    return prepared(identity.name, identity.revision, cache=load_settings().cache, role="embedder")


@pytest.fixture
def deltas():
    return tuning.deltas_for(PINNED_REVISIONS[DEFAULT_EMBEDDER])


def test_the_deltas_are_small_and_only_for_the_pinned_weights():
    files = list(tuning.DELTAS.iterdir())
    assert {path.stem for path in files} <= set(PINNED_REVISIONS.values())
    assert 0 < sum(path.stat().st_size for path in files) < 10_000_000
    assert tuning.deltas_for("another revision") is None


def test_only_the_question_side_changes(folder, deltas):
    plain, tuned = (LocalEmbedder(load_encoder(folder), given) for given in (None, deltas))
    assert np.array_equal(tuned.passages([TEXT]), plain.passages([TEXT]))
    assert tuned.query(TEXT)[0] @ plain.query(TEXT)[0] < 0.99


def test_a_converted_model_alone_is_enough_even_if_it_is_read_only(
    folder, deltas, tmp_path, monkeypatch
):
    def refuse(*_):
        raise PermissionError

    copy = shutil.copytree(folder, tmp_path / "model", ignore=shutil.ignore_patterns("tuned-*"))
    expected = load_encoder(folder).run([TEXT], deltas)
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.write_bytes", refuse)
        assert np.array_equal(Encoder(copy).run([TEXT], deltas), expected)
    assert list(copy.glob("tuned-*")) == []
    Encoder(copy).run([TEXT], deltas)
    assert len(list(copy.glob("tuned-*"))) == 1


def test_the_rerankers_deltas_do_the_same_in_its_weights_as_beside_them(tmp_path):
    folder = prepare_reranker(load_settings())
    deltas = tuning.deltas_for(PINNED_REVISIONS[DEFAULT_RERANKER])
    copy = shutil.copytree(folder, tmp_path / "model", ignore=shutil.ignore_patterns("tuned-*"))
    texts = ["임금은 매월 25일에 지급한다.", "연차휴가는 15일로 한다.", "상여금은 설에 지급한다."]
    pairs = [(question, text) for question in (TEXT, "휴가 며칠?") for text in texts]
    beside = Encoder(copy).run(pairs, deltas)
    merged, plain = (load_encoder(folder).run(pairs, given) for given in (deltas, None))
    assert np.abs(merged - beside).mean() < np.abs(plain - beside).mean() / 3
