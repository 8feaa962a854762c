"""Applies the package's low-rank deltas to a converted model. scripts/tuning makes them.

A delta is added to the graph as a branch beside its int8 matrix. So it needs neither the original
weights nor a network. Adding it to the rounded matrix would lose it: most of its entries are under
one int8 step. Branches take an eighth of the time, so where the reranker is converted afresh, its
deltas go into the original weights instead.
"""

import os
import zlib
from contextlib import suppress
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


def tuned_graph(folder: Path, deltas: Path) -> bytes:
    """The model in `folder` with the deltas applied. It is kept there, if that can be written."""
    kept = tuned_file(folder, deltas)
    if kept.is_file():
        return kept.read_bytes()
    with np.load(deltas, allow_pickle=False) as factors:
        graph = _with_branches((folder / "model.onnx").read_bytes(), factors)
    staged = kept.with_suffix(f".{os.getpid()}.part")
    with suppress(OSError):
        try:
            staged.write_bytes(graph)
            staged.replace(kept)
        finally:
            staged.unlink(missing_ok=True)
    return graph


def _with_branches(graph: bytes, factors: Any) -> bytes:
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
