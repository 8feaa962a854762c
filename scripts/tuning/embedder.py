"""Tunes the embedder's question side against passage vectors that stay as they are."""

from collections.abc import Mapping
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize
from transformers import AutoModel

from rag.answers.answering import Services
from rag.settings import DEFAULT_EMBEDDER
from rag.text.terms import likeness
from scripts.tuning.examples import examples_in, passages_in
from scripts.tuning.low_rank import Deltas, Matrix, base_model, padded

_EPOCHS, _BATCH, _RATE, _TEMPERATURE = 2, 32, 5e-4, 0.015
_REPEAT = 0.6  # the likeness from which another passage is no wrong answer


def tune_embedder(indexes: Mapping[str, Services], work: Path) -> None:
    """Each question must pick its passage from its own document and all the other fields."""
    passages = [(field, p) for field, services in indexes.items() for p in passages_in(services)]
    row_of = {(field, passage.id): row for row, (field, passage) in enumerate(passages)}
    if not (saved := work / "passage-vectors.npy").exists():
        services = next(iter(indexes.values()))
        assert services.snapshot.manifest.embedder
        embedder = services.models.embedder(services.snapshot.manifest.embedder)
        np.save(saved, embedder.passages([passage.headed_text for _, passage in passages]))
    vectors = torch.from_numpy(np.load(saved))
    model, tokenize = base_model(DEFAULT_EMBEDDER, AutoModel)
    cases = []
    for field, services in indexes.items():
        for example in (e for e in examples_in(field, services) if e.answers):
            own, target = example.passage, row_of[field, example.passage.id]
            # Another rule of the same field may well answer too.
            hidden = [f == field and p.document.id != own.document.id for f, p in passages]
            for row in (vectors @ vectors[target]).topk(4).indices.tolist():
                if row != target and likeness(passages[row][1].text, own.text) >= _REPEAT:
                    hidden[row] = True
            cases.append((tokenize(example.query), target, torch.tensor(hidden)))
    matrices = []
    for index, layer in enumerate(model.layers):
        first = 7 * index
        matrices += [
            Matrix(layer.attn.Wqkv, range(first, first + 3)),
            Matrix(layer.attn.Wo, [first + 3]),
            Matrix(layer.mlp.Wi, [first + 4, first + 5]),
            Matrix(layer.mlp.Wo, [first + 6]),
        ]
    deltas, random, batches = Deltas(matrices), Random(0), []
    for _ in range(_EPOCHS):  # of like length, so that little is padding
        order = sorted(range(len(cases)), key=lambda i: len(cases[i][0]) + 4 * random.random())
        epoch = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
        batches += random.sample(epoch, len(epoch))

    def backward(batch: list[int]) -> float:
        ids, targets, hidden = zip(*(cases[i] for i in batch), strict=True)
        output = model(**padded(ids, model.config.pad_token_id)).last_hidden_state[:, 0]
        scores = (normalize(output) @ vectors.T / _TEMPERATURE).masked_fill(
            torch.stack(hidden), -1e4
        )
        loss = cross_entropy(scores, torch.tensor(targets))
        loss.backward()
        return float(loss.detach())

    deltas.train(batches, backward, _RATE)
    deltas.save(DEFAULT_EMBEDDER)
