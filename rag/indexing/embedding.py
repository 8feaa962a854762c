"""A build's second stage: embeds the passages that have no vector yet, and publishes them."""

import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache
from typing import Self

from rag.indexing.workers.dispatch import PROBE, EmbedJob, dispatched
from rag.messages import Note
from rag.models.embedders import OBJECT, Embedder, EmbedderId, LocalEmbedder, Vectors, check_width
from rag.models.registry import ModelRegistry
from rag.store.jobs import JobArguments, Jobs
from rag.store.protocol import Writer

log = logging.getLogger(__name__)

_CHUNK = 100  # passages a transaction: the most that a killed build loses
_SHARED_CHUNK = 32  # about two seconds of one core, so that workers finish together
_FIRST_PUBLISH = 30.0  # seconds; the pause doubles, so that publishing stays a small share


def embed_and_publish(
    writer: Writer,
    identity: EmbedderId,
    models: ModelRegistry,
    jobs: Jobs,
    progress: Callable[[int, int], None],
) -> int:
    """Returns how many passages were embedded. Any workers do what they can."""
    missing = writer.unembedded(identity)
    if missing:
        progress(0, len(missing))
    has_workers = bool(missing and jobs.workers())
    is_only_here = identity.name.startswith(OBJECT)
    if has_workers and is_only_here:
        log.warning(Note("indexing.no_worker_embeds", embedder=identity.name))

    @cache
    def probe() -> list[float]:
        return [float(value) for value in models.embedder(identity).passages([PROBE])[0]]

    def job(ids: Sequence[int]) -> JobArguments:
        embedding = EmbedJob(build=writer.build, embedder=identity, passages=ids, probe=probe())
        return embedding.arguments()

    size = _SHARED_CHUNK if has_workers and identity.is_local else _CHUNK
    chunks = [tuple(missing[start : start + size]) for start in range(0, len(missing), size)]
    done, pause, published = 0, _FIRST_PUBLISH, time.monotonic()
    all_here = nullcontext((ids, "here") for ids in chunks)
    with all_here if is_only_here else dispatched(jobs, chunks, job) as outcomes:
        for ids, outcome in outcomes:
            if outcome != "done":  # an index cannot do without any of its vectors
                embed(writer, identity, models, ids)
            done += len(ids)
            progress(done, len(missing))
            # A new embedder takes over only when it is complete; the index's own shows progress.
            if time.monotonic() - published > pause and writer.manifest.embedder == identity:
                writer.publish(identity, complete=False)
                pause, published = 2 * pause, time.monotonic()
    writer.publish(identity, complete=True)
    return len(missing)


def embed(writer: Writer, identity: EmbedderId, models: ModelRegistry, ids: Sequence[int]) -> None:
    """Adds the vectors of these passages, in one transaction."""
    if passages := writer.passages(ids):
        vectors = models.embedder(identity).passages([p.headed_text for p in passages])
        store_vectors(writer, identity, [passage.id for passage in passages], vectors)


def store_vectors(
    writer: Writer, identity: EmbedderId, ids: Sequence[int], vectors: Vectors
) -> None:
    """Refuses them unless they are as wide as those that the index has."""
    check_width(identity, vectors.shape[1], writer.vector_width(identity))
    writer.add_vectors(identity, ids, vectors)


# Embeds the files that have been read while the next is being read, which takes only one core.

_AHEAD_CHUNK = 16  # passages: the most that stopping waits for
_MOST_CHUNKS = 64  # in hand at once
_PAUSE = 20  # times as long as the last look for passages took, which grows with the index


class EmbeddingAhead:
    """A head start for the embedding stage, which does whatever is left, and reports any failure.

    Only the caller's thread uses the writer. With no embedder it does nothing.
    """

    def __init__(self, writer: Writer, identity: EmbedderId, embedder: Embedder | None) -> None:
        self._writer, self._identity, self._embedder = writer, identity, embedder
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="ahead")
        self._waiting: deque[list[int]] = deque()
        self._in_hand: deque[tuple[list[int], Future[Vectors]]] = deque()
        self._next_look = 0.0
        self.embedded = 0

    def __enter__(self) -> Self:
        # A later build may find that it has nothing to embed.
        if isinstance(self._embedder, LocalEmbedder) and not self._writer.manifest.passages:
            self._thread.submit(self._embedder.load)
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._thread.shutdown(wait=failure is None, cancel_futures=True)
        if failure is None:
            self._store_finished()

    def advance(self) -> None:
        """To be called between files: stores the vectors that are ready, and starts on more."""
        self._store_finished()
        if self._embedder is None:
            return
        if not self._waiting and time.monotonic() >= self._next_look:
            self._look()
        while self._waiting and len(self._in_hand) < _MOST_CHUNKS:
            if passages := self._writer.passages(self._waiting.popleft()):
                texts = [passage.headed_text for passage in passages]
                work = self._thread.submit(self._embedder.passages, texts)
                self._in_hand.append(([passage.id for passage in passages], work))

    def _look(self) -> None:
        started = time.monotonic()
        taken = {passage for ids, _ in self._in_hand for passage in ids}
        missing = [i for i in self._writer.unembedded(self._identity) if i not in taken]
        starts = range(0, len(missing), _AHEAD_CHUNK)
        self._waiting.extend(missing[start : start + _AHEAD_CHUNK] for start in starts)
        self._next_look = started + _PAUSE * (time.monotonic() - started)

    def _store_finished(self) -> None:
        while self._in_hand and self._in_hand[0][1].done():
            ids, work = self._in_hand.popleft()
            if work.cancelled() or work.exception():
                self._embedder = None
                continue
            store_vectors(self._writer, self._identity, ids, work.result())
            self.embedded += len(ids)
