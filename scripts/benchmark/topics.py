"""Measures how `rag insights` groups questions, and how long it takes on a large log.

python -m scripts.benchmark.topics                 pairwise precision and recall
python -m scripts.benchmark.topics --speed 50000   seconds, on a log of that many questions
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from rag import Library
from rag.insights import topics as vectors
from rag.insights.entries import entry_of
from rag.insights.report import insights_of
from rag.insights.topics import SAME_TOPIC_BY_MEANING, SAME_TOPIC_BY_WORDS, grouped, linked
from rag.library import engine_of
from rag.models.embedders import Embedder, Vectors, identify
from rag.settings import DEFAULT_EMBEDDER
from rag.store.opening import open_question_log
from rag.text.language import is_korean
from rag.text.terms import terms_of

DATA = Path(__file__).parents[2] / "data"
CUTOFFS = [step / 100 for step in range(4, 99, 2)]


def read_set(name: str) -> dict[str, str]:
    """The topic of each question."""
    lines = (DATA / "topics" / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    return {question: topic for topic, question in (line.split("\t") for line in lines)}


def scores(groups: Sequence[Sequence[str]], topics: dict[str, str]) -> tuple[float, float, float]:
    """Precision, recall and F1, over pairs of questions."""
    together = [topics[a] == topics[b] for group in groups for a, b in combinations(group, 2)]
    wanted = sum(a == b for a, b in combinations(topics.values(), 2))
    right = sum(together)
    return right / max(1, len(together)), right / wanted, 2 * right / (len(together) + wanted)


def recall_in_one_language(groups: Sequence[Sequence[str]], topics: dict[str, str]) -> float:
    """Leaves out the pairs of a Korean and an English question."""
    return scores(groups, {q: f"{topic} {is_korean(q)}" for q, topic in topics.items()})[1]


def groups_at(cutoff: float, questions: Sequence[str], matrix: Vectors) -> list[list[str]]:
    return [[questions[row] for row in rows] for rows in linked(matrix, cutoff)]


def tf_idf(questions: Sequence[str]) -> Vectors:
    """The plain baseline: the terms of keyword search, the rarer counting for more."""
    terms = [set(terms_of(question)) for question in questions]
    every_term = sorted({term for own in terms for term in own})
    present = np.array([[term in own for term in every_term] for own in terms])
    weighted = present * np.log(1 + len(questions) / present.sum(axis=0))
    lengths = np.maximum(np.linalg.norm(weighted, axis=1, keepdims=True), 1e-9)
    return np.asarray(weighted / lengths, np.float32)


def measure_grouping(embedder: Embedder) -> None:
    choose, report = read_set("choose"), read_set("report")
    by_meaning = partial(vectors.meaning_vectors, embedder=embedder)
    methods: dict[str, Callable[[Sequence[str]], Vectors]] = {
        "baseline: TF-IDF": tf_idf,
        "baseline: the embedder as it is": embedder.passages,
        "by words": vectors.word_vectors,
        "by meaning": by_meaning,
    }
    questions = list(report)

    def show(name: str, cutoff: float, groups: Sequence[Sequence[str]]) -> None:
        values = (*scores(groups, report), recall_in_one_language(groups, report))
        print(f"{name:34}{cutoff:8.2f}", *(f"{value:9.2f}" for value in values))

    print(f"{len(choose)} questions choose each cut-off, by F1; {len(report)} others are measured.")
    print(f"{'':34} cut-off precision    recall        F1  recall in one language")
    for name, vectors_of in methods.items():
        matrix = vectors_of(list(choose))
        f1 = {c: scores(groups_at(c, list(choose), matrix), choose)[2] for c in CUTOFFS}
        best = max(f1, key=f1.__getitem__)
        show(name, best, groups_at(best, questions, vectors_of(questions)))
    embedded = dict(zip(questions, by_meaning(questions), strict=True))
    show("as shipped, with no index", SAME_TOPIC_BY_WORDS, grouped(questions, {}))
    show("as shipped", SAME_TOPIC_BY_MEANING, grouped(questions, embedded))


def measure_speed(count: int, folder: Path) -> None:
    """At worst: no two are worded alike, and most get a random vector, which fits no topic."""
    library, log = Library(folder / "index", model="quote"), open_question_log(folder / "index")
    library.index(DATA / "docs")
    files = sorted(DATA.glob("tuning/*/questions.tsv"))
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    wordings = [line.split("\t")[3] for line in lines if line[:1] in ("+", "-")]
    chance = random.Random(0)
    answers = [library.ask(question) for question in chance.sample(list(read_set("choose")), 30)]

    def timed(name: str, action: Callable[[], object]) -> None:
        started, used = time.perf_counter(), time.process_time()
        action()
        seconds, used = time.perf_counter() - started, time.process_time() - used
        print(f"{name:36}{seconds:8.2f} s{used:8.2f} s of processor time", flush=True)

    def fill() -> None:
        for number in range(count):
            question = f"{chance.choice(wordings)} {number}"
            entry = entry_of(f"{chance.getrandbits(64):x}", question, chance.choice(answers), None)
            log.add(replace(entry, hour=entry.hour - timedelta(hours=chance.randrange(24 * 29))))

    with log._file.transaction():  # type: ignore[attr-defined]  # noqa: SLF001 (one commit)
        timed(f"adding {count:,} entries", fill)
    timed("adding one more", partial(log.add, entry_of("last", "연차", answers[0], None)))
    timed("the first report", partial(insights_of, log, library, 30))
    timed("embedding one more lot", partial(vectors.embed_waiting, log, engine_of(library)))
    with engine_of(library).store.snapshot() as snapshot:
        assert snapshot.manifest.embedder
        key, width = vectors.key_of(snapshot.manifest.embedder), snapshot.manifest.dimension
    waiting = log.without_vectors(key, count)
    noise = np.random.default_rng(0).normal(size=(len(waiting), width)) / np.sqrt(width)
    log.keep_vectors(
        key, {q: v.astype("<f2").tobytes() for q, v in zip(waiting, noise, strict=True)}
    )
    timed("a report with every vector kept", partial(insights_of, log, library, 30))
    print(f"{next(folder.rglob('questions.sqlite')).stat().st_size / 2**20:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", type=int, metavar="QUESTIONS")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.speed:
            measure_speed(options.speed, Path(folder))
        else:
            engine = engine_of(Library(folder, model="quote"))
            identity = identify(DEFAULT_EMBEDDER, None, engine.settings.cache)
            measure_grouping(engine.models.embedder(identity))


if __name__ == "__main__":
    main()
