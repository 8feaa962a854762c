"""The training questions and claims, each with its sentences in an index of its field."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rag.answers.answering import Services
from rag.documents.content import Sentence
from rag.evidence.grounds import Grounds
from rag.store.stored import StoredPassage
from rag.text.strings import squash

DATA = Path(__file__).parents[2] / "data" / "tuning"
FIELDS = sorted(path.name for path in DATA.iterdir() if path.is_dir())

Place = tuple[StoredPassage, Sentence]


@dataclass(frozen=True)
class Example:
    """A question about one sentence, which answers it or is a near miss for it."""

    question: str
    query: str  # with the terms that search adds
    passage: StoredPassage
    sentence: Sentence
    answers: bool


class Choice(NamedTuple):
    """Texts for one query. The first answers it, unless none does."""

    query: str
    texts: list[str]
    is_answered: bool


class Claim(NamedTuple):
    """A claim, and whether it follows from these grounds."""

    text: str
    grounds: Grounds
    is_right: bool


def mark_of(sentence: str) -> str:
    """Names a sentence without copying it, wherever a later reader may number it."""
    return hashlib.sha256(squash(sentence).encode()).hexdigest()[:8]


def passages_in(services: Services) -> list[StoredPassage]:
    snapshot = services.snapshot
    return [p for d in snapshot.documents for p in snapshot.passages_from(d.id, 0, 10**9)]


def sentences_of(services: Services, passage: StoredPassage) -> list[Sentence]:
    span = passage.first_sentence, passage.last_sentence
    found = services.snapshot.sentences(passage.document.id, *span)
    return [sentence for sentence in found if sentence.kind in ("text", "row")]


def examples_in(field: str, services: Services) -> Iterator[Example]:
    for is_right, question, (place,) in labelled_in(DATA / field / "questions.tsv", services):
        yield Example(question, services.searcher.query(question).text, *place, is_right)


def labelled_in(path: Path, services: Services) -> Iterator[tuple[bool, str, list[Place]]]:
    """The lines whose sentences are in the index. Of equal sentences, the nearest to its number."""
    places: dict[tuple[str, str], list[Place]] = {}
    for passage in passages_in(services):
        for sentence in sentences_of(services, passage):
            key = passage.document.name, mark_of(sentence.text)
            places.setdefault(key, []).append((passage, sentence))

    def nearest(mark: str, number: str) -> Place | None:
        found = places.get((file, mark), [])
        return min(found, key=lambda place: abs(place[1].number - int(number)), default=None)

    file = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            file = line.removeprefix("# ")
            continue
        sign, numbers, marks, text = line.split("\t")
        own = list(map(nearest, marks.split(","), numbers.split(",")))
        if all(own):
            yield sign == "+", text, list(filter(None, own))
