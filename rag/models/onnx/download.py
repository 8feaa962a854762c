"""Fetches a local model, converts it and applies its deltas, once, into the cache."""

import functools
import hashlib
import json
import logging
import shutil
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import numpy as np

from rag.errors import ModelError, system_cause
from rag.messages import Note, verbatim
from rag.models.privacy import forbid_telemetry
from rag.paths import replacing
from rag.settings import DEFAULT_EMBEDDER, DEFAULT_RERANKER, ENTAILMENT_MODEL
from rag.text.strings import one_line, shorten

# Applies the package's low-rank deltas to a converted model. scripts/tuning makes them.
#
# Each model has one way. The reranker runs many times a question, so its deltas go into the
# original weights before they are rounded (`Graph.int8`), which costs no time. The embedder and the
# entailment model get theirs as branches beside the int8 matrices, which keeps them exact.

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


# Finds a local model's files: in a folder, or on Hugging Face. Converts them once.

log = logging.getLogger(__name__)

Role = Literal["embedder", "reranker", "entailment"]

PINNED_REVISIONS = {
    DEFAULT_EMBEDDER: "d0638e6c9b1f30388df3fd3187951b547c422883",
    DEFAULT_RERANKER: "1427fd652930e4ba29e8149678df786c240d8825",
    ENTAILMENT_MODEL: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}
_CONVERSION = 2  # raise when files that were converted before would no longer serve
_HEADS = {"reranker": "score", "entailment": "labels"}
_REQUIRED = ("config.json", "tokenizer.json", "model.safetensors")
_OPTIONAL = ("1_Pooling/config.json", "config_sentence_transformers.json", "modules.json")


def revision_of(name: str, cache: Path | None = None) -> str:
    """What identifies the model's weights: a commit on the hub, or a folder's digest.

    With a cache, the hub is asked once for a name, so that later runs need no network.
    """
    if known := _known_revision(name, cache):
        return known
    if name.count("/") != 1 or name.startswith((".", "/", "~")):
        raise ModelError(Note("models.no_model_folder", model=name))
    revision = _download(name, None, ("config.json",), ()).name
    if cache:
        with suppress(OSError):  # storing the model itself says what is wrong with the cache
            _revision_file(name, cache).parent.mkdir(parents=True, exist_ok=True)
            _revision_file(name, cache).write_text(revision, encoding="ascii")
    return revision


def is_prepared(name: str, revision: str, *, cache: Path, role: Role) -> bool:
    """Whether the model can be used with no network. `revision` may be empty."""
    if Path(name).expanduser().is_dir():
        return True
    known = revision or _known_revision(name, cache)
    return known is not None and _is_complete(_folder(known, cache, role), known)


def prepared(name: str, revision: str, *, cache: Path, role: Role) -> Path:
    """The folder of the converted model. After the first call this needs no network."""
    target = _folder(revision, cache, role)
    if _is_complete(target, revision):
        return target
    from filelock import FileLock

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not _is_complete(target, revision):
                log.info(Note(f"models.preparing_{role}", model=name))
                _complete(target, name, revision, role)
    except OSError as error:
        cause = system_cause(error)
        raise ModelError(
            Note("models.cannot_store", model=name, cache=cache, cause=cause)
        ) from error
    except (ValueError, KeyError) as error:
        is_ours = bool(error.args) and isinstance(error.args[0], Note)
        cause = verbatim(error.args[0] if is_ours else one_line(str(error)))
        raise ModelError(Note("models.cannot_use", model=name, cause=cause)) from error
    return target


def _is_complete(folder: Path, revision: str) -> bool:
    deltas = deltas_for(revision)
    return tuned_file(folder, deltas).is_file() if deltas else folder.is_dir()


def _complete(folder: Path, name: str, revision: str, role: Role) -> None:
    """Adds what the folder lacks. One made before its deltas lacks only the tuned graph."""
    import numpy as np

    source = functools.cache(lambda: _source(name, revision, role))
    if not folder.is_dir():
        with replacing(folder) as staged:
            _convert(source(), staged, role)
    if (deltas := deltas_for(revision)) is None:
        return
    with np.load(deltas, allow_pickle=False) as factors:
        if role == "reranker":
            graph, _ = _graph(source(), role, factors)
        else:
            graph = with_branches((folder / "model.onnx").read_bytes(), factors)
    with replacing(tuned_file(folder, deltas)) as staged:
        staged.write_bytes(graph)


def _folder(revision: str, cache: Path, role: Role) -> Path:
    return cache / "models" / f"{role}-{revision}-v{_CONVERSION}"


def _known_revision(name: str, cache: Path | None) -> str | None:
    if name in PINNED_REVISIONS:
        return PINNED_REVISIONS[name]
    if Path(name).is_dir():
        return _digest(name)
    if cache:
        with suppress(OSError, ValueError):
            return _revision_file(name, cache).read_text(encoding="ascii").strip() or None
    return None


def _digest(folder: str) -> str:
    for file in _REQUIRED:
        if not (Path(folder) / file).is_file():
            raise ModelError(Note("models.folder_incomplete", folder=folder, file=file))
    with (Path(folder) / "model.safetensors").open("rb") as weights:
        return hashlib.file_digest(weights, "sha256").hexdigest()[:40]


def _revision_file(name: str, cache: Path) -> Path:
    return cache / "models" / f"{quote(name, safe='')}.revision"


def _source(name: str, revision: str, role: Role) -> Path:
    if not Path(name).is_absolute() and not Path(name).is_dir():
        if role == "entailment":  # one that cannot be run is refused before its weights are fetched
            from rag.models.onnx.graphs import label_order

            config = _download(name, revision, ("config.json",), ()) / "config.json"
            label_order(json.loads(config.read_bytes()))
        return _download(name, revision, _REQUIRED, _OPTIONAL if role == "embedder" else ())
    if not Path(name).is_dir() or _digest(name) != revision:
        raise ModelError(Note("models.changed_since_indexing", model=name))
    return Path(name)


def _download(
    name: str, revision: str | None, required: tuple[str, ...], optional: tuple[str, ...]
) -> Path:
    forbid_telemetry()
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    # The library logs each of its own retries; the user needs only the outcome.
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    if not sys.stderr.isatty():
        disable_progress_bars()
    try:
        wanted = [*required, *optional]
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
    except Exception as error:  # the hub client raises from three unrelated families
        cause = shorten(one_line(str(error)), 100)
        raise ModelError(Note("models.download_failed", model=name, cause=cause)) from error
    for file in required:
        if not (folder / file).is_file():
            raise ModelError(Note("models.file_not_downloaded", file=file, model=name))
    return folder


def _convert(source: Path, target: Path, role: Role) -> None:
    import numpy as np

    from rag.models.onnx import tokens

    graph, table = _graph(source, role)
    target.mkdir()
    (target / "model.onnx").write_bytes(graph)
    np.save(target / "embeddings.npy", table, allow_pickle=False)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    tokens.write_vocabulary(source / "tokenizer.json", target)
    prompts = _read(source / "config_sentence_transformers.json").get("prompts") or {}
    (target / "prompts.json").write_text(json.dumps(prompts), encoding="utf-8")


def _graph(source: Path, role: Role, factors: Any = None) -> tuple[bytes, Any]:
    """The graph and its embedding table, from the model's original files."""
    from rag.models.onnx import graphs
    from rag.models.onnx import graphs as builder

    if any(module["type"].endswith("Dense") for module in _read(source / "modules.json")):
        raise ValueError(Note("models.unsupported_dense"))
    pooling = _read(source / "1_Pooling/config.json")
    pools_first = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    head = _HEADS.get(role, "cls" if pools_first else "mean")
    weights = builder.Weights(source / "model.safetensors")
    return graphs.convert(weights, _read(source / "config.json"), head=head, factors=factors)


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
