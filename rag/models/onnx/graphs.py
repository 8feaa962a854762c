"""Writes a Hugging Face encoder as an int8 ONNX graph, so that nothing needs PyTorch.

A graph takes one unpadded text as token embeddings. The embedding table stays outside it, in a
memory-mapped file, because loading the table would be most of the start-up time.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rag.messages import Note
from rag.models.onnx.builder import MICROSOFT, Config, Factors, Graph, Weights
from rag.models.onnx.deberta import deberta_classifier, is_deberta_v3
from rag.models.onnx.tokens import MAX_TOKENS

# Added to the attention scores outside the window. It leaves a weight too small for a float32 sum
# to notice. Far lower, the weights become subnormal numbers, which are slow to multiply.
_OUT_OF_SIGHT = -50
_ROBERTA = ("roberta", "xlm-roberta")
_LABEL_SETS = (("entailment", "neutral", "contradiction"), ("entailment", "not_entailment"))


def _tokens_that_count(config: Config) -> dict[int, int]:
    """For the last layers, how many leading tokens can still affect the first token's output."""
    counts, count = {}, 1
    for index in reversed(range(config["num_hidden_layers"])):
        counts[index] = count
        if _is_global(config, index):
            break
        count += config["local_attention"] // 2
    return counts


def _is_global(config: Config, layer: int) -> bool:
    return bool(layer % config["global_attn_every_n_layers"] == 0)


def _modernbert(g: Graph, first_token_only: bool) -> str:
    config, layers = g.config, g.config["num_hidden_layers"]
    heads = config["num_attention_heads"]
    head_size = config["hidden_size"] // heads
    positions = np.arange(MAX_TOKENS)
    near = np.abs(positions[:, None] - positions) <= config["local_attention"] // 2
    window = g.constant(np.where(near, 0, _OUT_OF_SIGHT).astype(np.float32)[None, None])
    window = g.head_of(window, g.op("Shape", "embeddings", start=1, end=2), 2, 3)
    counting = _tokens_that_count(config) if first_token_only else {}

    def rotation(theta: float) -> Callable[[str], str]:
        angles = positions[:, None] * theta ** (-np.arange(0, head_size, 2) / head_size)
        tables = [g.constant(f(angles).astype(np.float32)) for f in (np.cos, np.sin)]
        offset = g.constant([0])
        return lambda x: g.op("RotaryEmbedding", x, offset, *tables, domain=MICROSOFT)

    rotations = {
        True: rotation(config["global_rope_theta"]),
        False: rotation(config["local_rope_theta"]),
    }
    x = g.norm("embeddings", "embeddings.norm")
    for index in range(layers):
        layer = f"layers.{index}"
        is_global = _is_global(config, index)
        normed = g.norm(x, f"{layer}.attn_norm") if index else x
        asking, mask = normed, window
        if index in counting:
            count = g.constant([counting[index]])
            x, asking = g.head_of(x, count, 1), g.head_of(normed, count, 1)
            mask, window = g.head_of(window, count, 2), g.head_of(window, count, 2, 3)
        matrices = np.split(g.weights[f"{layer}.attn.Wqkv.weight"], 3)
        query, key, value = map(g.int8, (asking, normed, normed), matrices)
        rotate = rotations[is_global]
        mixed = g.attention(rotate(query), rotate(key), value, "" if is_global else mask)
        x = g.op("Add", x, g.linear(mixed, f"{layer}.attn.Wo"))
        normed = g.norm(x, f"{layer}.mlp_norm")
        signal, gate = (g.int8(normed, m) for m in np.split(g.weights[f"{layer}.mlp.Wi.weight"], 2))
        gated = g.op("Mul", g.activation(signal, config["hidden_activation"]), gate)
        x = g.op("Add", x, g.int8_by_token(gated, g.weights[f"{layer}.mlp.Wo.weight"]))
    return g.norm(x, "final_norm")


def _bert(g: Graph, first_token_only: bool) -> str:
    config, layers = g.config, g.config["num_hidden_layers"]
    # RoBERTa counts positions from after its padding id.
    offset = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    added = g.weights["embeddings.position_embeddings.weight"][offset:]
    added = added + g.weights["embeddings.token_type_embeddings.weight"][0]
    length = g.op("Shape", "embeddings", start=1, end=2)
    x = g.op("Add", "embeddings", g.head_of(g.constant(added), length, 0))
    x = g.norm(x, "embeddings.LayerNorm")
    for index in range(layers):
        layer = f"encoder.layer.{index}"
        key, value = (g.linear(x, f"{layer}.attention.self.{part}") for part in ("key", "value"))
        if first_token_only and index == layers - 1:
            x = g.first_token(x)
        mixed = g.attention(g.linear(x, f"{layer}.attention.self.query"), key, value)
        x = g.op("Add", x, g.linear(mixed, f"{layer}.attention.output.dense"))
        x = g.norm(x, f"{layer}.attention.output.LayerNorm")
        wide = g.activation(g.linear(x, f"{layer}.intermediate.dense"), config["hidden_act"])
        x = g.op("Add", x, g.linear(wide, f"{layer}.output.dense"))
        x = g.norm(x, f"{layer}.output.LayerNorm")
    return x


def _roberta_classifier(g: Graph, x: str) -> str:
    pooled = g.op("Tanh", g.exact_linear(x, "classifier.dense"))
    return g.exact_linear(pooled, "classifier.out_proj")


def label_order(config: Config) -> list[int]:
    """Which of an entailment model's outputs is each label. ValueError if it cannot be run."""
    if (kind := config.get("model_type")) not in _ROBERTA and not is_deberta_v3(config):
        raise ValueError(Note("models.unsupported_entailment", kind=repr(kind)))
    labels = {int(n): str(name).lower() for n, name in (config.get("id2label") or {}).items()}
    for names in _LABEL_SETS:
        if sorted(labels.values()) == sorted(names):
            return sorted(labels, key=lambda number: names.index(labels[number]))
    raise ValueError(Note("models.unsupported_labels"))


def convert(
    weights: Weights, config: Config, *, head: str, factors: Factors | None = None
) -> tuple[bytes, NDArray[np.float16]]:
    """The graph and its embedding table. `head` is "cls" or "mean" pooling, "score" or "labels"."""
    g = Graph(weights, config, factors)
    kind = config.get("model_type")
    if head == "labels":
        order = g.constant(np.array(label_order(config), dtype=np.int64))
        x = _roberta_classifier(g, _bert(g, True)) if kind in _ROBERTA else deberta_classifier(g)
        rows = weights["embeddings.word_embeddings.weight"]
        return g.finish(g.op("Gather", x, order, axis=-1)), rows.astype(np.float16)
    if head == "score" and kind not in _ROBERTA:
        raise ValueError(Note("models.unsupported_reranker", kind=repr(kind)))
    if kind == "modernbert":
        if config["attention_bias"] or config["mlp_bias"]:
            raise ValueError(Note("models.unsupported_biases"))
        x, table = _modernbert(g, head != "mean"), "embeddings.tok_embeddings.weight"
    elif kind in ("bert", "roberta", "xlm-roberta"):
        x, table = _bert(g, head != "mean"), "embeddings.word_embeddings.weight"
    else:
        raise ValueError(Note("models.unsupported_embedder", kind=repr(kind)))
    if head == "mean":
        x = g.op("ReduceMean", x, g.constant([1]))
    elif head == "score":
        x = _roberta_classifier(g, x)
    return g.finish(x), weights[table].astype(np.float16)
