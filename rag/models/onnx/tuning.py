"""Applies the package's low-rank deltas to a converted model. scripts/tuning makes them.

Each model has one way. The reranker runs many times a question, so its deltas go into the original
weights before they are rounded (`Graph.int8`), which costs no time. The embedder and the entailment
model get theirs as branches beside the int8 matrices, which keeps them exact.
"""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

DELTAS = Path(__file__).with_name("deltas")


def deltas_for(revision: str) -> Path | None:
    """The deltas that were made for exactly these weights, if there are any."""
    path = DELTAS / f"{revision}.npz"
    return path if path.is_file() else None


def tuned_file(folder: Path, deltas: Path) -> Path:
    """Where a converted model keeps its graph with these deltas."""
    return folder / f"tuned-{zlib.crc32(deltas.read_bytes()):08x}.onnx"


def with_branches(graph: bytes, factors: Any) -> bytes:
    """`down7` and `up7` are the factors for the graph's eighth int8 product."""
    import onnx
    from onnx import helper, numpy_helper

    model, nodes, number = onnx.load_model_from_string(graph), [], 0
    for node in model.graph.node:
        nodes.append(node)
        if node.op_type != "DynamicQuantizeMatMul":
            continue
        down, up, output = f"down{number}", f"up{number}", node.output[0]
        number += 1
        if down not in factors:
            continue
        for name in (down, up):
            matrix = numpy_helper.from_array(factors[name].astype(np.float32), name)
            model.graph.initializer.append(matrix)
        node.output[0] = f"{output}-base"
        nodes += [
            helper.make_node("MatMul", [node.input[0], down], [f"{output}-low"]),
            helper.make_node("MatMul", [f"{output}-low", up], [f"{output}-delta"]),
            helper.make_node("Add", [f"{output}-base", f"{output}-delta"], [output]),
        ]
    parts = model.graph.input, model.graph.output, model.graph.initializer
    model.graph.CopyFrom(helper.make_graph(nodes, model.graph.name, *parts))
    return bytes(model.SerializeToString())
