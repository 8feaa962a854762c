"""Embeds the passages that have no vector yet, publishing as it goes."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache

from rag.indexing.dispatch import dispatched
from rag.indexing.jobs import PROBE, EmbedJob
from rag.messages import Note
from rag.models.embedders import OBJECT, EmbedderId, Vectors, check_width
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
