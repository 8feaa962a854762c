"""Embeds the files that have been read while the next is being read, which takes only one core."""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from rag.indexing.embedding import store_vectors
from rag.models.embedders import Embedder, EmbedderId, LocalEmbedder, Vectors
from rag.store.protocol import Writer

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
