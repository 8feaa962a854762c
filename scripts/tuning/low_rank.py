"""Trains low-rank deltas on a frozen PyTorch model, and saves them as the runtime reads them."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from huggingface_hub import snapshot_download

from rag.models.onnx.download import DELTAS, PINNED_REVISIONS
from rag.models.onnx.tokens import Tokenize, tokenizer_from

T = TypeVar("T")

RANK, _SCALE = 16, 2.0
_WARM_UP = 0.05  # of the steps


class Matrix(NamedTuple):
    """A linear layer, and the places of its int8 products among those of the ONNX graph."""

    module: Any
    numbers: Sequence[int]  # several where the graph cuts one matrix into equal parts


def base_model(name: str, loader: Any) -> tuple[Any, Tokenize]:
    """The pinned weights, frozen and with no dropout, and the runtime's own tokenizer."""
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    folder = Path(snapshot_download(name, revision=PINNED_REVISIONS[name], allow_patterns=files))
    model = loader.from_pretrained(folder, dtype=torch.float32).eval().requires_grad_(False)
    return model, tokenizer_from((folder / "tokenizer.json").read_text(encoding="utf-8"))


def has_fast_bfloat16() -> bool:
    """Where the processor lacks it, half precision is slower than full."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def padded(rows: Sequence[list[int]], pad: int) -> dict[str, Any]:
    length = max(map(len, rows))
    ids = torch.tensor([row + [pad] * (length - len(row)) for row in rows])
    mask = torch.tensor([[1] * len(row) + [0] * (length - len(row)) for row in rows])
    return {"input_ids": ids, "attention_mask": mask}


class Deltas:
    """Two thin factors beside each matrix. They start at zero, as the base model."""

    def __init__(self, matrices: Sequence[Matrix], rank: int = RANK) -> None:
        torch.manual_seed(0)
        self._factors = [(matrix, *self._attach(matrix.module, rank)) for matrix in matrices]

    def train(self, batches: Sequence[T], backward: Callable[[T], float], rate: float) -> None:
        """`backward` works out one batch's gradients, and returns its loss."""
        optimiser = torch.optim.AdamW([f for _, *pair in self._factors for f in pair], rate)
        losses, started = [], time.monotonic()
        for step, batch in enumerate(batches, 1):
            done = step / (len(batches) + 1)
            optimiser.param_groups[0]["lr"] = rate * min(done / _WARM_UP, 1 - done)
            optimiser.zero_grad()
            losses.append(backward(batch))
            torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0)
            optimiser.step()
            if step % 20 == 0:
                loss, seconds = np.mean(losses[-20:]), time.monotonic() - started
                print(
                    f"step {step} of {len(batches)}: loss {loss:.3f}, {seconds:.0f} s", flush=True
                )

    def load(self, name: str) -> None:
        """Goes on from the deltas that the package has."""
        saved = np.load(DELTAS / f"{PINNED_REVISIONS[name]}.npz")
        for matrix, down, up in self._factors:
            ups = np.concatenate([saved[f"up{number}"] for number in matrix.numbers], axis=1)
            down.data = torch.tensor(saved[f"down{matrix.numbers[0]}"]).float()
            up.data = torch.tensor(ups).float() / _SCALE

    def save(self, name: str) -> None:
        arrays: dict[str, Any] = {}
        for matrix, down, up in self._factors:
            parts = (_SCALE * up.detach()).chunk(len(matrix.numbers), dim=1)
            for number, part in zip(matrix.numbers, parts, strict=True):
                arrays[f"down{number}"] = down.detach().numpy().astype(np.float16)
                arrays[f"up{number}"] = part.numpy().astype(np.float16)
        DELTAS.mkdir(exist_ok=True)
        np.savez_compressed(DELTAS / f"{PINNED_REVISIONS[name]}.npz", **arrays)

    @staticmethod
    def _attach(module: Any, rank: int) -> tuple[Any, Any]:
        down = (torch.randn(module.in_features, rank) / module.in_features**0.5).requires_grad_()
        up = torch.zeros(rank, module.out_features, requires_grad=True)
        module.register_forward_hook(lambda _, x, y: y + (x[0] @ down * _SCALE) @ up)
        return down, up
