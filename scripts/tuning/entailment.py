"""Tunes the entailment model on chatbots' claims about rules, worded as the Verifier words them."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModelForSequenceClassification

from rag.answers.answering import Services
from rag.evidence.grounds import grounds_of
from rag.settings import ENTAILMENT_MODEL
from rag.text.figures.finding import normalised
from rag.text.terms import likeness
from rag.verify.meaning import worded
from scripts.tuning.examples import DATA, Claim, labelled_in
from scripts.tuning.low_rank import Deltas, Matrix, base_model, has_fast_bfloat16, padded
from scripts.tuning.statements import claims_on

_BATCH, _RANK, _RATE = 16, 8, 4e-4
_REPLAYED = 0.12  # of the first stage's claims go into the second, so that it forgets nothing
_FROZEN_LAYERS = 4
_LONGEST = 200  # tokens; longer pairs cost more than they teach
_ELSEWHERE = 0.2  # of the right claims are also shown, as wrong, under a rival sentence
_REPEAT = 0.4  # the likeness from which a rival may well say the same
# Places among a layer's six products. Query and key also make the graph's fixed position tables.
_PRODUCTS = {
    "attention.self.value_proj": 2,
    "attention.output.dense": 3,
    "intermediate.dense": 4,
    "output.dense": 5,
}

Case = tuple[list[int], bool]


def tune_entailment(indexes: Mapping[str, Services]) -> None:
    train(_of_fields(indexes))


def tune_entailment_on_cases(
    indexes: Mapping[str, Services], collections: Mapping[str, Services]
) -> None:
    earlier = _of_fields(indexes)
    claims = [claim for pair in collections.items() for claim in claims_on(*pair)]
    train([*claims, *Random(0).sample(earlier, round(_REPLAYED * len(earlier)))], goes_on=True)


def _of_fields(indexes: Mapping[str, Services]) -> list[Claim]:
    random = Random(0)
    return [c for field, services in indexes.items() for c in claims_in(field, services, random)]


def train(claims: Sequence[Claim], *, goes_on: bool = False) -> None:
    """Only "entailed or not" is trained, so the model keeps its own sense of contradiction."""
    random = Random(0)
    model, tokenize = base_model(ENTAILMENT_MODEL, AutoModelForSequenceClassification)
    deltas = Deltas(
        [
            Matrix(layer.get_submodule(name), [6 * index + place])
            for index, layer in enumerate(model.deberta.encoder.layer)
            for name, place in _PRODUCTS.items()
            if index >= _FROZEN_LAYERS
        ],
        _RANK,
    )

    def backward(batch: list[Case]) -> float:
        rows, labels = zip(*batch, strict=True)
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16()):
            logits = model(**padded(rows, model.config.pad_token_id)).logits.float()
        entailed = logits[:, 0] - logits[:, 1:].logsumexp(dim=1)
        loss = binary_cross_entropy_with_logits(entailed, torch.tensor(labels, dtype=torch.float32))
        loss.backward()
        return float(loss.detach())

    if goes_on:
        deltas.load(ENTAILMENT_MODEL)
    cases: list[Case] = []
    for claim, grounds, is_right in claims:
        if len(ids := tokenize(worded(normalised(claim), grounds))) <= _LONGEST:
            cases.append((ids, is_right))
    cases.sort(key=lambda case: len(case[0]) + 6 * random.random())  # so that little is padding
    batches = [cases[start : start + _BATCH] for start in range(0, len(cases), _BATCH)]
    deltas.train(random.sample(batches, len(batches)), backward, _RATE)
    deltas.save(ENTAILMENT_MODEL)


def claims_in(field: str, services: Services, random: Random) -> Iterator[Claim]:
    reader = services.reader
    for is_right, claim, places in labelled_in(DATA / field / "claims.tsv", services):
        named = reader.read(places[0][0].document, [sentence for _, sentence in places])
        if not named:
            continue
        grounds = grounds_of(reader, named)
        yield Claim(claim, grounds, is_right)
        own = " ".join(item.quote for item in named)
        rivals = [r for r in grounds.rivals if r.is_row or likeness(r.quote, own) < _REPEAT]
        if is_right and rivals and random.random() < _ELSEWHERE:
            elsewhere = grounds_of(reader, [max(rivals, key=lambda r: likeness(r.text, claim))])
            if not any(item in named for item in (*elsewhere.cited, *elsewhere.background)):
                yield Claim(claim, elsewhere, is_right=False)
