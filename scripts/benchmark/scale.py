"""A large index on each store: search time, recall against exact search, and a server's memory.

    python -m scripts.benchmark.scale build REAL_INDEX INDEX PAGES FOLDER...
    python -m scripts.benchmark.scale measure QUESTIONS INDEX...

`build` copies a real index, then adds made-up pages in the words of the FOLDERs' files, which are
not to be the real index's. Reading and embedding are left out: both cost the same for every page.
QUESTIONS are on the real index.
"""

import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean, median, quantiles
from typing import TypeVar
from unittest.mock import patch

import httpx
import numpy as np

from rag.answers.answering import Run
from rag.engine import Engine
from rag.evaluation.questions import Question, read_questions
from rag.indexing.copying import copy_index, passage_ids_of
from rag.indexing.reading import new_document
from rag.location import location_of
from rag.models.embedders import Vectors
from rag.models.registry import ModelRegistry
from rag.search.results import Hit
from rag.search.searcher import Stages
from rag.settings import load_settings
from rag.store.opening import open_store
from rag.store.protocol import Snapshot
from rag.store.stored import FileState, Filter
from scripts.benchmark.filler import PAGES_A_FILE, TOPICS, Clusters, document, words_in

T = TypeVar("T")
R = TypeVar("R")

_FILLER = Path("/made-up")
_QUERIES = 30  # of each kind, for recall
_ASKED = 12  # of the server, before its memory is read


def build(real: str, index: str, pages: int, folders: Sequence[Path]) -> None:
    words, store = words_in(folders), open_store(location_of(index))
    copy_index(open_store(location_of(real)), store, [], lambda *_: None)
    with store.snapshot() as snapshot:
        clusters, embedder = _clusters(snapshot), snapshot.manifest.embedder
    assert embedder
    started = time.perf_counter()
    with store.writer() as writer:
        for number in range(pages // PAGES_A_FILE):
            state = FileState(f"{number}.pdf", str(number), "")
            writer.put(new_document(_FILLER / str(number), state, document(words, number)))
        wanted = set(writer.unembedded(embedder))
        with store.snapshot() as snapshot:
            made_up = {
                int(d.path.name): [i for i in passage_ids_of(snapshot, d) if i in wanted]
                for d in snapshot.documents
                if d.path.parent == _FILLER
            }
        for number, ids in made_up.items():
            writer.add_vectors(embedder, ids, clusters.of_file(number, len(ids)))
        stored = time.perf_counter()
        writer.publish(embedder, complete=True)
    print(
        f"{pages} pages from {len(words)} words: stored in {stored - started:.0f} s, "
        f"published in {time.perf_counter() - stored:.0f} s"
    )


def measure(questions: list[Question], index: str) -> None:
    engine = Engine(ModelRegistry(load_settings(index=index)))
    print(engine.store.name)
    usual = _searched(engine, questions, "without reranking")
    with patch("rag.store.common_terms.POSTINGS_BUDGET", 10**12):
        whole = _searched(engine, questions, "with every term")
    pairs = list(zip(usual, whole, strict=True))
    same = mean(_ids(one[:1]) == _ids(other[:1]) for one, other in pairs)
    shared = mean(len(_ids(one[:10]) & _ids(other[:10])) / 10 for one, other in pairs)
    print(f"  leaving out common terms: the same first passage {same:.2f}, first ten {shared:.2f}")
    with engine.store.snapshot() as snapshot:
        assert snapshot.manifest.embedder
        embedder = engine.models.embedder(snapshot.manifest.embedder)
        asked = np.concatenate([embedder.query(q.question) for q in questions[::3][:_QUERIES]])
        _recall(snapshot, asked)
    print(f"  a server's peak memory after {_ASKED} answers: {_server_memory(index, questions)} MB")


def _searched(engine: Engine, questions: list[Question], name: str) -> list[list[Hit]]:
    """Each on a snapshot of its own, with the query's embedding and its everyday words."""

    def search(question: Question) -> list[Hit]:
        with engine.services(Run()) as services:
            searcher = replace(services.searcher, stages=Stages(rerank=False))
            return searcher.search(question.question, 30)

    search(replace(questions[0], question="연차휴가"))
    results, times = _timed(search, questions)
    ranks = [
        next((n for n, hit in enumerate(hits, 1) if _answers(hit, question)), len(hits) + 1)
        for question, hits in zip(questions, results, strict=True)
    ]
    found = ", ".join(f"{mean(r <= most for r in ranks):.2f} in {most}" for most in (1, 12, 30))
    print(f"  search {name}: {times}; right page {found}")
    return results


def _recall(snapshot: Snapshot, asked: Vectors) -> None:
    """For real questions, and for vectors from within the made-up clusters."""
    rng, clusters = random.Random(0), _clusters(snapshot)
    numbers = {d.id: int(d.path.name) for d in snapshot.documents if d.path.parent == _FILLER}
    homes = rng.choices(sorted(numbers.values()), k=_QUERIES)
    queries = np.concatenate([asked, *(clusters.of_file(n, 1, draw=1) for n in homes)])
    passages, owners, scores = _exact_scores(snapshot, queries)
    every = [document.id for document in snapshot.documents]

    def some(share: float) -> Callable[[int], Filter]:
        return lambda _: Filter(frozenset(rng.sample(every, max(1, int(share * len(every))))))

    def without_nearest_topic(query: int) -> Filter:
        topic = numbers.get(int(owners[scores[query].argmax()]), -1) % TOPICS
        return Filter(without=frozenset(d for d in every if numbers.get(d, -1) % TOPICS == topic))

    filters = {"no filter": lambda _: Filter(), "all but the nearest topic": without_nearest_topic}
    filters |= {f"{share:.1%} of files": some(share) for share in (0.5, 0.2, 0.1, 0.01, 0.001)}
    for name, filter_for in filters.items():
        chosen = [filter_for(query) for query in range(len(queries))]
        found, times = _timed(
            lambda pair: list(snapshot.by_vector(pair[0][None], 100, pair[1]))[:10],
            list(zip(queries, chosen, strict=True)),
        )
        recalls = []
        for ids, own, among in zip(found, scores, chosen, strict=True):
            allowed = np.isin(owners, list(filter(among.allows, every)))
            best = passages[allowed][np.argpartition(-own[allowed], 9)[:10]]
            recalls.append(len(set(best.tolist()) & set(ids)) / 10)
        print(
            f"  recall@10, {name}: {mean(recalls[: len(asked)]):.3f} for questions, "
            f"{mean(recalls[len(asked) :]):.3f} within clusters; {times}"
        )


def _exact_scores(snapshot: Snapshot, queries: Vectors) -> tuple[np.ndarray, ...]:
    """Every passage's id, its document, and its score for each query."""
    passages: list[int] = []
    owners, scores = [], []
    for stored in snapshot.documents:
        vectors = snapshot.vectors(passage_ids_of(snapshot, stored))
        passages += vectors
        owners += [stored.id] * len(vectors)
        scores.append(queries @ np.stack(list(vectors.values())).T)
    return np.array(passages), np.array(owners), np.concatenate(scores, axis=1)


def _clusters(snapshot: Snapshot) -> Clusters:
    real = [document for document in snapshot.documents if document.path.parent != _FILLER]
    ids = [passage for document in real for passage in passage_ids_of(snapshot, document)]
    vectors = snapshot.vectors(ids)
    return Clusters(np.stack([vectors[passage] for passage in ids]))


def _server_memory(index: str, questions: list[Question]) -> int:
    command = [sys.executable, "-m", "rag", "serve", "--index", index, "--port", "0"]
    with subprocess.Popen([*command, "--model", "quote"], stderr=subprocess.PIPE, text=True) as run:
        try:
            assert run.stderr
            url = next(found[0] for line in run.stderr if (found := re.search(r"http\S+/", line)))
            for question in questions[:_ASKED]:
                asked = {"question": question.question}
                httpx.post(
                    f"{url}api/ask", json=asked, timeout=120, trust_env=False
                ).raise_for_status()
            status = Path(f"/proc/{run.pid}/status").read_text()
        finally:
            run.terminate()
    return int(status.split("VmHWM:")[1].split()[0]) >> 10


def _timed(work: Callable[[T], R], inputs: Sequence[T]) -> tuple[list[R], str]:
    results, times = [], []
    for each in inputs:
        started = time.perf_counter()
        results.append(work(each))
        times.append(1000 * (time.perf_counter() - started))
    return results, f"median {median(times):.0f} ms, p95 {quantiles(times, n=20)[-1]:.0f} ms"


def _answers(hit: Hit, question: Question) -> bool:
    return question.is_answered_at(hit.passage.document.name, hit.passage.page)


def _ids(hits: list[Hit]) -> set[int]:
    return {hit.passage.id for hit in hits}


if __name__ == "__main__":
    if sys.argv[1] == "build":
        build(sys.argv[2], sys.argv[3], int(sys.argv[4]), [Path(name) for name in sys.argv[5:]])
    else:
        for location in sys.argv[3:]:
            measure([q for q in read_questions(Path(sys.argv[2])) if q.pages], location)
