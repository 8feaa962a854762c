"""Runs a converted model on ONNX Runtime."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rag.errors import ModelError
from rag.messages import Note
from rag.models.onnx.download import tuned_file
from rag.models.onnx.tokens import Text, Tokenize, Vocabulary, tokenizer_from
from rag.models.privacy import forbid_telemetry

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
# One unpadded text a call and one thread a core beats batches, and a text's result
# does not depend on its neighbours.
_WORKERS = ThreadPoolExecutor(min(_CORES or 1, 16), thread_name_prefix="encoder")
# One question stays within these. Past them, loading the whole tokenizer pays.
NARROW_CALLS, _NARROW_TEXTS = 24, 50


class Encoder:
    """A converted model with its tokenizer. Many threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sessions: dict[Path | None, Any] = {}
        self._whole: Tokenize | None = None
        self._vocabulary: Vocabulary | None = None
        self._calls = 0
        self._lock = threading.Lock()
        with self._loading():
            self._table = np.load(folder / "embeddings.npy", mmap_mode="r", allow_pickle=False)
            self._can_narrow = (folder / "vocabulary.npy").exists()
            self.prompts: dict[str, str] = json.loads((folder / "prompts.json").read_bytes())

    def load(self) -> None:
        """Loads now what a long run of the untuned model would wait for."""
        self._open(None)
        with self._lock, self._loading():
            self._whole_tokenizer()

    def run(self, texts: Sequence[Text], deltas: Path | None = None) -> NDArray[np.float32]:
        """One row of output for each text, or pair of texts; with `deltas`, by the tuned model."""
        self._open(deltas)
        tokenize = self._tokenizer_for(texts)
        rows = _WORKERS.map(lambda text: self._run_one(tokenize(text), deltas), texts)
        return np.stack(list(rows))

    def _open(self, deltas: Path | None) -> None:
        with self._lock:
            if deltas not in self._sessions:
                self._sessions[deltas] = self._session(deltas)

    def _session(self, deltas: Path | None) -> Any:
        forbid_telemetry()
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # those that Windows collects
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan for every text length
        with self._loading():
            file = tuned_file(self._folder, deltas) if deltas else self._folder / "model.onnx"
            graph = file.read_bytes()
            return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def _run_one(self, ids: list[int], deltas: Path | None) -> NDArray[np.float32]:
        inputs = {"embeddings": self._table[ids].astype(np.float32)[None]}
        return np.asarray(self._sessions[deltas].run(None, inputs)[0], dtype=np.float32).ravel()

    def _tokenizer_for(self, texts: Sequence[Text]) -> Tokenize:
        with self._lock, self._loading():
            self._calls += 1
            # A byte-level vocabulary is slow to narrow for more than a query.
            is_small = len(texts) <= (1 if isinstance(texts[0], str) else _NARROW_TEXTS)
            if self._can_narrow and not self._whole and is_small and self._calls <= NARROW_CALLS:
                self._vocabulary = self._vocabulary or Vocabulary(self._folder)
                return self._vocabulary.tokenizer_for(texts)
            return self._whole_tokenizer()

    def _whole_tokenizer(self) -> Tokenize:
        if self._whole is None:
            definition = (self._folder / "tokenizer.json").read_text(encoding="utf-8")
            self._whole, self._vocabulary = tokenizer_from(definition), None
        return self._whole

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # both libraries raise plain exceptions
            raise ModelError(Note("models.cache_damaged", folder=self._folder)) from error


@cache
def load_encoder(folder: Path) -> Encoder:
    """One copy of a model serves every Library in the process."""
    return Encoder(folder)
