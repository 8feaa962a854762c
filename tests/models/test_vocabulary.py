import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rag.models.onnx.download import prepared, revision_of
from rag.models.onnx.tokens import Vocabulary, tokenizer_from
from rag.settings import DEFAULT_EMBEDDER, DEFAULT_RERANKER, load_settings

WORDS = [
    "반품",
    "청약철회는",
    " ",
    "  ",
    "\n",
    "Refunds",
    "don't",
    "30,000원",
    "①",
    "㎡",
    "ㆍ",
    "～",
]
WORDS += [
    "</s>",
    "<|return|>",
    "é",
    "😀",
    "漢字",
    "뷁",
    "(단위: 천원)",
    "…",
    "ＡＢ",
    "internationalisation",
]


@pytest.fixture(scope="module", params=[DEFAULT_EMBEDDER, DEFAULT_RERANKER])
def tokenizers(request):
    name, cache = request.param, load_settings().cache
    folder = prepared(
        name,
        revision_of(name),
        cache=cache,
        role="reranker" if name == DEFAULT_RERANKER else "embedder",
    )
    return tokenizer_from((folder / "tokenizer.json").read_text("utf-8")), Vocabulary(folder)


texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map("".join)


@settings(max_examples=40)
@given(texts | st.tuples(texts, texts))
def test_a_narrowed_tokenizer_gives_the_ids_of_the_whole_one(tokenizers, text):
    whole, vocabulary = tokenizers
    assert vocabulary.tokenizer_for([text])(text) == whole(text)
