"""Writes a Hugging Face encoder as an int8 ONNX graph, so that nothing needs PyTorch."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from rag.messages import Note
from rag.models.onnx.tokens import MAX_TOKENS

# The parts that every ONNX graph is written from: a model's weights, and its operations.

Floats = NDArray[np.float32]
Config = dict[str, Any]
Factors = Mapping[str, NDArray[Any]]  # of low-rank deltas, named as in download.py

MICROSOFT = "com.microsoft"


class Weights:
    """The tensors of a safetensors file, as float32, under their names without a model prefix."""

    def __init__(self, path: Path) -> None:
        self._bytes = np.memmap(path, dtype=np.uint8, mode="r")
        self._start = 8 + int.from_bytes(self._bytes[:8].tobytes(), "little")
        header = json.loads(self._bytes[8 : self._start].tobytes())
        self._entries = {
            re.sub(r"^(?:roberta|deberta|bert|model)\.", "", name): entry
            for name, entry in header.items()
        }

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> Floats:
        entry = self._entries[name]
        first, last = entry["data_offsets"]
        raw = self._bytes[self._start + first : self._start + last]
        values: NDArray[Any]
        if entry["dtype"] == "BF16":
            values = (raw.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
        else:
            values = raw.view({"F32": np.float32, "F16": np.float16}[entry["dtype"]])
        return np.asarray(values, dtype=np.float32).reshape(entry["shape"])


class Graph:
    """An ONNX graph while it is being written."""

    def __init__(self, weights: Weights, config: Config, factors: Factors | None = None) -> None:
        """With `factors`, the tuned model: each delta is added to its matrix before rounding."""
        self.weights = weights
        self.config = config
        self._factors, self._products = factors or {}, 0
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def constant(self, value: Any) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def op(self, kind: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        name = f"n{len(self._nodes)}"
        while not inputs[-1]:  # ONNX Runtime's optimiser crashes on a trailing absent input
            inputs = inputs[:-1]
        self._nodes.append(helper.make_node(kind, inputs, [name], domain=domain, **attributes))
        return name

    def bias(self, name: str) -> str:
        return self.constant(self.weights[f"{name}.bias"]) if f"{name}.bias" in self.weights else ""

    def norm(self, x: str, name: str) -> str:
        epsilon = self.config.get("norm_eps") or self.config["layer_norm_eps"]
        scale = self.constant(self.weights[f"{name}.weight"])
        return self.op("LayerNormalization", x, scale, self.bias(name), epsilon=epsilon)

    def int8(self, x: str, matrix: Floats, bias: str = "") -> str:
        number, self._products = self._products, self._products + 1
        if f"down{number}" in self._factors:
            down, up = (self._factors[f"{n}{number}"].astype(np.float32) for n in ("down", "up"))
            matrix = matrix + (down @ up).T
        # Seven bits, because eight can overflow the 16-bit sums of processors without VNNI.
        scale = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 63
        quantised = np.rint(matrix / scale[:, None]).astype(np.int8).T
        inputs = (x, self.constant(quantised), self.constant(scale.astype(np.float32)), "", bias)
        return self.op("DynamicQuantizeMatMul", *inputs, domain=MICROSOFT)

    def int8_by_token(self, x: str, matrix: Floats) -> str:
        """For inputs where a few tokens are huge, so that one scale would crush the others."""
        peak = self.op("ReduceMax", self.op("Abs", x), self.constant([-1]))
        peak = self.op("Add", peak, self.constant(np.float32(1e-9)))
        return self.op("Mul", self.int8(self.op("Div", x, peak), matrix), peak)

    def linear(self, x: str, name: str) -> str:
        return self.int8(x, self.weights[f"{name}.weight"], self.bias(name))

    def exact_linear(self, x: str, name: str) -> str:
        product = self.op("MatMul", x, self.constant(self.weights[f"{name}.weight"].T))
        return self.op("Add", product, self.bias(name))

    def activation(self, x: str, kind: str) -> str:
        if kind == "silu":
            return self.op("QuickGelu", x, domain=MICROSOFT, alpha=1.0)
        if kind == "gelu":
            return self.op("Gelu", x, domain=MICROSOFT)
        raise ValueError(Note("models.unsupported_activation", kind=kind))

    def attention(self, query: str, key: str, value: str, mask: str = "", **more: Any) -> str:
        heads = self.config["num_attention_heads"]
        inputs = (query, key, value, "", "", mask)
        return self.op("MultiHeadAttention", *inputs, domain=MICROSOFT, num_heads=heads, **more)

    def head_of(self, x: str, length: str, *axes: int) -> str:
        """The first `length` entries of x along each axis."""
        ends = self.op("Concat", *[length] * len(axes), axis=0)
        return self.op("Slice", x, self.constant([0] * len(axes)), ends, self.constant(axes))

    def first_token(self, x: str) -> str:
        return self.head_of(x, self.constant([1]), 1)

    def finish(self, output: str) -> bytes:
        shape: list[int | str] = [1, "tokens", self.config["hidden_size"]]
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("embeddings", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(MICROSOFT, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        return bytes(model.SerializeToString())


# DeBERTa-v3 with a classifier, as an ONNX graph. Its attention also scores relative positions.

# What sets version 3 apart within its family: each setting's value there, and when it is left out.
_VERSION_3 = {
    "relative_attention": (True, False),
    "share_att_key": (True, False),
    "position_biased_input": (False, True),
    "norm_rel_ebd": ("layer_norm", "none"),
    "conv_kernel_size": (0, 0),
    "type_vocab_size": (0, 0),
    "max_position_embeddings": (MAX_TOKENS, MAX_TOKENS),
}


def is_deberta_v3(config: Config) -> bool:
    """Version 2 has the same `model_type`, and would run here with wrong results."""
    scores = str(config.get("pos_att_type"))  # a list, or one text with "|"
    return (
        config.get("model_type") == "deberta-v2"
        and all(config.get(name, usual) == value for name, (value, usual) in _VERSION_3.items())
        and config.get("position_buckets", -1) > 0
        and config.get("max_relative_positions", -1) in (-1, MAX_TOKENS)
        and "c2p" in scores
        and "p2c" in scores
    )


def deberta_classifier(g: Graph) -> str:
    """One logit for each label."""
    config, layers = g.config, g.config["num_hidden_layers"]
    heads = config["num_attention_heads"]
    size = config["hidden_size"] // heads
    scale = (3 * size) ** -0.5  # three scores are summed
    length = g.op("Shape", "embeddings", start=1, end=2)
    buckets = g.head_of(g.constant(_buckets(config["position_buckets"])[None, None]), length, 2, 3)
    # A short text reaches few of the buckets, and only those are scored.
    flat = g.op("Reshape", buckets, g.constant([-1]))
    first = g.op("ReduceMin", flat)
    end = g.op("Add", g.op("ReduceMax", flat), g.constant([1]))
    by_query = g.op("Expand", g.op("Sub", buckets, first), g.constant([1, heads, 1, 1]))
    by_key = g.op("Transpose", by_query, perm=[0, 1, 3, 2])
    positions = _relative_embeddings(g)

    def position_scores(content: str, projection: str, places: str) -> str:
        table = positions @ g.weights[f"{projection}.weight"].T + g.weights[f"{projection}.bias"]
        table = (scale * table).reshape(-1, heads, size).transpose(1, 2, 0).astype(np.float32)
        reached = g.op("Slice", g.constant(table), first, end, g.constant([2]))
        content = g.op("Reshape", content, g.constant([1, -1, heads, size]))
        scores = g.op("MatMul", g.op("Transpose", content, perm=[0, 2, 1, 3]), reached)
        return g.op("GatherElements", scores, places, axis=3)

    def linear(x: str, name: str) -> str:
        # Plain int8, with one scale for all tokens, turns this model's output to noise.
        return g.op("Add", g.int8_by_token(x, g.weights[f"{name}.weight"]), g.bias(name))

    x = g.norm("embeddings", "embeddings.LayerNorm")
    for index in range(layers):
        layer = f"encoder.layer.{index}"
        names = [f"{layer}.attention.self.{part}_proj" for part in ("query", "key", "value")]
        query, key, value = (linear(x, name) for name in names)
        from_keys = g.op("Transpose", position_scores(key, names[0], by_key), perm=[0, 1, 3, 2])
        bias = g.op("Add", position_scores(query, names[1], by_query), from_keys)
        mixed = g.attention(query, key, value, bias, scale=scale)
        if index == layers - 1:
            x, mixed = g.first_token(x), g.first_token(mixed)
        x = g.op("Add", x, linear(mixed, f"{layer}.attention.output.dense"))
        x = g.norm(x, f"{layer}.attention.output.LayerNorm")
        wide = g.activation(linear(x, f"{layer}.intermediate.dense"), config["hidden_act"])
        x = g.op("Add", x, linear(wide, f"{layer}.output.dense"))
        x = g.norm(x, f"{layer}.output.LayerNorm")
    pooled = g.activation(g.exact_linear(x, "pooler.dense"), config["pooler_hidden_act"])
    return g.exact_linear(pooled, "classifier")


def _buckets(span: int) -> NDArray[np.int64]:
    """The row of the relative embeddings for each pair of places: exact if near, else by log."""
    offset = np.arange(MAX_TOKENS)[:, None] - np.arange(MAX_TOKENS)
    near = span // 2
    distance = np.maximum(np.abs(offset), near)
    far = np.ceil(np.log(distance / near) / np.log((MAX_TOKENS - 1) / near) * (near - 1)) + near
    bucket = np.where(np.abs(offset) <= near, offset, far * np.sign(offset))
    return np.asarray(np.clip(bucket + span, 0, 2 * span - 1), dtype=np.int64)


def _relative_embeddings(g: Graph) -> Floats:
    rows = g.weights["encoder.rel_embeddings.weight"]
    spread = np.sqrt(rows.var(axis=1, keepdims=True) + g.config["layer_norm_eps"])
    rows = (rows - rows.mean(axis=1, keepdims=True)) / spread
    normed: Floats = rows * g.weights["encoder.LayerNorm.weight"]
    return normed + g.weights["encoder.LayerNorm.bias"]


# Writes a Hugging Face encoder as an int8 ONNX graph, so that nothing needs PyTorch.
#
# A graph takes one unpadded text as token embeddings. The embedding table stays outside it, in a
# memory-mapped file, because loading the table would be most of the start-up time.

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
