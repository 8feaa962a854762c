"""Runs a converted model on ONNX Runtime."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rag.errors import ModelError
from rag.models.tokens import Text, tokenizer_from

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
# One unpadded text a call and one thread a core beats batches, and a text's result
# does not depend on its neighbours.
_WORKERS = ThreadPoolExecutor(min(_CORES or 1, 16), thread_name_prefix="encoder")


class Encoder:
    def __init__(self, folder: Path) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan for every text length
        try:
            self._session = onnxruntime.InferenceSession(
                (folder / "model.onnx").read_bytes(), options, providers=["CPUExecutionProvider"]
            )
            self._table = np.load(folder / "embeddings.npy", mmap_mode="r", allow_pickle=False)
            self._tokenize = tokenizer_from((folder / "tokenizer.json").read_text(encoding="utf-8"))
            self.prompts: dict[str, str] = json.loads((folder / "prompts.json").read_bytes())
        except Exception as error:  # both libraries raise plain exceptions
            raise ModelError(
                f"{folder}: the cached model is damaged; delete this folder"
            ) from error

    def run(self, texts: Sequence[Text]) -> NDArray[np.float32]:
        """One row of output for each text, or pair of texts."""
        return np.stack(list(_WORKERS.map(self._run_one, texts)))

    def _run_one(self, text: Text) -> NDArray[np.float32]:
        ids = self._tokenize(text)
        inputs = {"embeddings": self._table[ids].astype(np.float32)[None]}
        return np.asarray(self._session.run(None, inputs)[0], dtype=np.float32).ravel()


@cache
def load_encoder(folder: Path) -> Encoder:
    """One copy of a model serves every Library in the process."""
    return Encoder(folder)
