import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rag import Library
from rag.models.cross_encoders import load_entailment, load_reranker
from rag.models.embedders import identify, load_embedder
from rag.settings import DEFAULT_EMBEDDER, load_settings
from tests.support import SAMPLES
from tests.support.services import KEY, vector_of
from tests.support.services.gemini import Gemini, google_error
from tests.support.services.ollama import Ollama
from tests.support.services.openai import Compatible

pytestmark = pytest.mark.real_models

REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text(encoding="utf-8"))


def test_the_int8_embedder_matches_sentence_transformers():
    embedder = load_embedder(identify(DEFAULT_EMBEDDER, None), load_settings())
    cosines = (embedder.passages(REFERENCE["texts"]) * REFERENCE["vectors"]).sum(axis=1)
    assert cosines.min() > 0.99


def test_the_int8_reranker_matches_sentence_transformers():
    scores = load_reranker(load_settings(), tuned=False).scores(
        REFERENCE["query"], REFERENCE["texts"]
    )
    assert scores == pytest.approx(REFERENCE["scores"], abs=0.8)


def test_a_model_folder_with_mean_pooling(tmp_path, monkeypatch):
    from huggingface_hub import snapshot_download

    files = ["config.json", "tokenizer.json", "model.safetensors", "1_Pooling/*"]
    folder = snapshot_download("sentence-transformers/all-MiniLM-L6-v2", allow_patterns=files)
    monkeypatch.setenv("RAG_CACHE", str(tmp_path))
    embedder = load_embedder(identify(folder, None), load_settings())
    assert embedder.query(REFERENCE["texts"][0])[0] @ REFERENCE["minilm"] > 0.98


def test_only_the_refused_batch_is_sent_again(serve, waits, monkeypatch):
    def refuse_second(request):
        if len(server.requests) == 2:
            return google_error(429, "RESOURCE_EXHAUSTED", delay="3s")
        return Gemini()(request)

    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    server = serve(refuse_second)
    settings = load_settings(embedder_base_url=server.url)
    embedder = load_embedder(identify("google_genai:gemini-embedding-2", server.url), settings)
    texts = [f"passage {number}" for number in range(250)]
    vectors = embedder.passages(texts)
    assert [len(request.body["requests"]) for request in server.requests] == [100, 100, 100, 50]
    assert (server.requests[1].body, waits) == (server.requests[2].body, [3])
    expected = [vector_of(f"title: none | text: {text}")[1] for text in texts]
    assert np.allclose(vectors[:, 1] / vectors[:, 0], expected)


@pytest.mark.parametrize(
    ("name", "service", "path"),
    [
        ("google_genai:gemini-embedding-2-preview", Gemini, ""),
        ("openai:m", Compatible, "/v1"),
        ("ollama:m", Ollama, ""),
    ],
)
def test_an_index_is_queried_with_its_own_embedder(
    serve, index, monkeypatch, caplog, name, service, path
):
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    server = serve(service())
    Library(index, embedder=name, embedder_base_url=server.url + path).index(
        SAMPLES / "배송정책.pdf"
    )
    if service is Gemini:  # it needs the key, which the index's word alone does not get it
        monkeypatch.setenv("RAG_EMBEDDER_BASE_URL", server.url)
    assert Library(index, embedder=DEFAULT_EMBEDDER).search("배송지 변경")[0].page == 2
    assert "배송지 변경" in json.dumps(server.requests[-1].body, ensure_ascii=False)
    assert f"built with {name}, which is used, not {DEFAULT_EMBEDDER}" in caplog.text


@pytest.mark.parametrize("working_requests", [0, 1])
def test_a_retired_embedder_leaves_the_old_index(
    rag, serve, library, index, monkeypatch, working_requests
):
    def retire(request):
        retired = len(server.requests) > working_requests
        return google_error(404, "NOT_FOUND") if retired else Gemini()(request)

    library.index(SAMPLES / "배송정책.pdf")
    before = library.search("배송지 변경")
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    server = serve(retire)
    paths = [SAMPLES / "환불교환정책.pdf"] * working_requests
    outcome = rag(
        "index",
        *paths,
        "--index",
        index,
        "--embedder",
        "google_genai:old",
        "--base-url",
        server.url,
    )
    outcome.fails_with("choose another with rag index --embedder")
    assert library.search("배송지 변경")[0].text == before[0].text
    assert len(server.requests) == working_requests + 1


def test_a_model_that_cannot_be_downloaded(serve, tmp_path):
    hub = serve(lambda request: (403, {"error": "forbidden"}))
    empty = {"RAG_CACHE": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": hub.url}
    command = [sys.executable, "-m", "rag", "index", SAMPLES, "--index", tmp_path / "index"]
    done = subprocess.run(command, env=os.environ | empty, capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (
        1,
        2,
    )  # "Preparing…", then the cause
    assert done.stderr.splitlines()[1].startswith("error: cannot download cross-encoder/")


@pytest.mark.parametrize(("premise", "claim", "chances"), REFERENCE["entailment"])
def test_the_int8_entailment_model_matches_sentence_transformers(premise, claim, chances):
    model = load_entailment(load_settings(), tuned=False)
    assert model.chances(premise, claim) == pytest.approx(chances, abs=0.08)
