"""The parts that every ONNX graph is written from: a model's weights, and its operations."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from rag.messages import Note

Floats = NDArray[np.float32]
Config = dict[str, Any]
Factors = Mapping[str, NDArray[Any]]  # of low-rank deltas, named as in tuning.py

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
