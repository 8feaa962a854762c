"""Tunes the reranker on its two jobs, choosing a passage and a sentence, and on saying no."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from random import Random

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from transformers import AutoModelForSequenceClassification

from rag.answers.answering import Services
from rag.documents.content import Sentence
from rag.search.searcher import Stages
from rag.settings import DEFAULT_RERANKER
from rag.store.stored import StoredPassage, under_heading
from rag.text.terms import likeness
from scripts.tuning.examples import Choice, Example, examples_in, sentences_of
from scripts.tuning.low_rank import Deltas, Matrix, base_model, has_fast_bfloat16, padded
from scripts.tuning.statements import choices_in

_BATCH = 12
# Each pass: its rate, its share of the answered questions, and the share asked in another field.
_PASSES = ((7e-4, 1.0, 0.0), (5e-4, 0.6, 0.2))
_RATE_ON_CASES = 5e-4
_FROZEN_LAYERS = 3  # the lowest; going back through them costs more than it gives
_REPEAT = 0.5  # the likeness from which another passage is no wrong answer
_CANDIDATES, _WRONG = 6, 2
_EXCERPT = 170  # characters of a passage that are trained on, since cost grows with length
_PRODUCTS = (  # in the order of the ONNX graph
    "attention.self.key",
    "attention.self.value",
    "attention.self.query",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)


def tune_reranker(indexes: Mapping[str, Services]) -> None:
    passes = enumerate(_PASSES)
    train((rate, _drawn(indexes, Random(seed), share, off)) for seed, (rate, share, off) in passes)


def tune_reranker_on_cases(collections: Mapping[str, Services]) -> None:
    choices = [choice for pair in collections.items() for choice in choices_in(*pair)]
    train([(_RATE_ON_CASES, Random(0).sample(choices, len(choices)))], goes_on=True)


def train(passes: Iterable[tuple[float, list[Choice]]], *, goes_on: bool = False) -> None:
    """Each pass is a rate and its choices. With `goes_on`, it starts from the present deltas."""
    model, tokenize = base_model(DEFAULT_RERANKER, AutoModelForSequenceClassification)
    deltas = Deltas(
        [
            Matrix(layer.get_submodule(name), [len(_PRODUCTS) * index + place])
            for index, layer in enumerate(model.roberta.encoder.layer)
            for place, name in enumerate(_PRODUCTS)
            if index >= _FROZEN_LAYERS
        ]
    )

    def backward(batch: list[Choice]) -> float:
        rows = [tokenize((choice.query, text)) for choice in batch for text in choice.texts]
        order = sorted(range(len(rows)), key=lambda row: len(rows[row]))
        parts = [[rows[row] for row in order[at : at + 6]] for at in range(0, len(order), 6)]
        pad = model.config.pad_token_id
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16()):
            logits = torch.cat([model(**padded(part, pad)).logits[:, 0] for part in parts]).float()
        logits = logits[torch.tensor(order).argsort()].split([len(c.texts) for c in batch])
        loss = torch.zeros(())
        for choice, own in zip(batch, logits, strict=True):
            labels = torch.zeros(len(own))
            if choice.is_answered:
                labels[0] = 1
                loss = loss + cross_entropy(own, torch.tensor(0))
            loss = loss + binary_cross_entropy_with_logits(own, labels)
        (loss / len(batch)).backward()
        return float(loss.detach()) / len(batch)

    if goes_on:
        deltas.load(DEFAULT_RERANKER)
    for rate, choices in passes:
        batches = [choices[start : start + _BATCH] for start in range(0, len(choices), _BATCH)]
        deltas.train(batches, backward, rate)
    deltas.save(DEFAULT_RERANKER)


def _drawn(
    indexes: Mapping[str, Services], random: Random, share: float, off_topic: float
) -> list[Choice]:
    choices: list[Choice] = []
    for field, services in indexes.items():
        others = [other for name, other in indexes.items() if name != field]
        for example in examples_in(field, services):
            if share == 1 or not example.answers or random.random() < share:
                choices += _choices(example, services, random)
            if off_topic and random.random() < off_topic:
                choices += _in_another_field(example.question, random.choice(others))
    random.shuffle(choices)
    return choices


def _in_another_field(question: str, services: Services) -> Iterator[Choice]:
    """Search always finds something, and the reranker must say that this is not it."""
    for hit in replace(services.searcher, stages=Stages(rerank=False)).search(question, 1):
        yield Choice(hit.query.text, [hit.passage.headed_text], is_answered=False)


def _choices(example: Example, services: Services, random: Random) -> Iterator[Choice]:
    own, sentence = example.passage, example.sentence
    siblings = [s for s in sentences_of(services, own) if s.text != sentence.text]
    by_sentence = bool(siblings) and random.random() < 0.35
    right = _alone(sentence) if by_sentence else _excerpt(services, own, sentence)
    if not example.answers:
        yield Choice(example.query, [right], is_answered=False)
    elif by_sentence:
        siblings.sort(key=lambda other: -likeness(other.reading, example.query))
        yield Choice(example.query, [right, *map(_alone, siblings[:_WRONG])], is_answered=True)
    else:
        searcher = replace(services.searcher, stages=Stages(rerank=False))
        near = [hit.passage for hit in searcher.search(example.question, _CANDIDATES, own.document)]
        # The rest of the clause may answer too.
        near = [p for p in near if p.section != own.section or own.section is None]
        near = [p for p in near if likeness(p.text, own.text) < _REPEAT]
        wrong = [*near[:1], *random.sample(near[1:], min(_WRONG - 1, len(near[1:])))]
        texts = [_excerpt(services, p, _likest(services, p, example.query)) for p in wrong]
        yield Choice(example.query, [right, *texts], is_answered=True)


def _alone(sentence: Sentence) -> str:
    return under_heading(sentence.section or "", sentence.reading)


def _likest(services: Services, passage: StoredPassage, query: str) -> Sentence | None:
    sentences = sentences_of(services, passage)
    return max(sentences, key=lambda sentence: likeness(sentence.reading, query), default=None)


def _excerpt(services: Services, passage: StoredPassage, kept: Sentence | None) -> str:
    """The passage without the sentences furthest from one, until it is short."""
    if kept is None:
        return passage.headed_text
    sentences = sentences_of(services, passage)
    while len(sentences) > 1 and sum(len(sentence.reading) for sentence in sentences) > _EXCERPT:
        sentences.remove(max(sentences, key=lambda other: abs(other.number - kept.number)))
    return under_heading(passage.heading, " ".join(sentence.reading for sentence in sentences))
