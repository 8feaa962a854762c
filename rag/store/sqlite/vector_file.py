"""The FAISS file that vector search reads, and the ranges of passage ids that filter a search.

The file is derived from SQLite, and named by its checksum.
"""

import os
import secrets
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rag.errors import StoreError
from rag.messages import Note
from rag.models.embedders import EmbedderId, Vectors
from rag.store.sqlite.connection import FILE_NAME
from rag.store.sqlite.schema import IndexState
from rag.store.stored import Filter, Scores

# A filter on documents, as the passage ids that FTS5 and FAISS can test quickly.


@dataclass(frozen=True)
class Scope:
    """The passages that a search may return."""

    first: int = 0
    last: int = 2**62
    mask: bytes | None = None  # by passage id: 1 if allowed


def scope_of(among: Filter, passage_ids: Mapping[int, range]) -> Scope:
    if among.only is None and not among.without:
        return Scope()
    candidates = passage_ids if among.only is None else among.only & passage_ids.keys()
    allowed = [passage_ids[document] for document in candidates if among.allows(document)]
    if not allowed:
        return Scope(0, 0)  # ids begin at 1
    if len(allowed) == 1:
        return Scope(allowed[0][0], allowed[0][-1])
    mask = bytearray(max(ids.stop for ids in allowed))
    for ids in allowed:
        mask[ids.start : ids.stop] = b"\1" * len(ids)
    return Scope(mask=bytes(mask))


# The FAISS file that vector search reads. It is derived from SQLite, and named by its checksum.


class VectorIndex:
    """The published vectors, in memory."""

    def __init__(self, index: Any) -> None:
        self._index = index

    def __len__(self) -> int:
        return int(self._index.ntotal)

    @property
    def last_id(self) -> int:
        import faiss

        return int(faiss.vector_to_array(self._index.id_map).max(initial=0))

    def nearest(self, vector: Vectors, limit: int, scope: Scope) -> Scores:
        import faiss

        if scope.mask:
            bits = np.packbits(np.frombuffer(scope.mask, np.uint8), bitorder="little")
            selector = faiss.IDSelectorBitmap(bits)
        else:
            selector = faiss.IDSelectorRange(scope.first, scope.last + 1)
        options = faiss.SearchParameters(sel=selector)
        # OpenMP's threads spin after a search, on the cores that the reranker needs next.
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        try:
            scores, ids = self._index.search(vector, limit, params=options)
        finally:
            faiss.omp_set_num_threads(threads)
        return {int(i): float(score) for i, score in zip(ids[0], scores[0], strict=True) if i >= 0}


class VectorCache:
    """Keeps a folder's vectors in memory until a build replaces them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._name: str | None = None
        self._loaded: VectorIndex | None = None
        self._lock = threading.Lock()

    def at(self, connection: sqlite3.Connection, state: IndexState) -> VectorIndex:
        with self._lock:
            if self._loaded is None or self._name != state.vector_file:
                self._loaded = None  # free the old one first
                self._loaded = VectorIndex(_load(connection, self._folder, state))
                self._name = state.vector_file
            return self._loaded


def write_vector_file(
    connection: sqlite3.Connection, folder: Path, identity: EmbedderId, dimension: int
) -> str:
    """Returns the new file's name. Nothing reads it until the manifest names it."""
    import faiss

    staged, checksum = folder / "vectors-staged.faiss", _Checksum()
    # Not `paths.replacing`: the name is known only at the end, and the next build clears away
    # what a killed one left under this name.
    try:
        # Python does the writing, because FAISS cannot open Korean paths on Windows.
        with staged.open("wb") as file:
            with suppress(OSError):  # some shares have no permissions
                shutil.copymode(folder / FILE_NAME, staged)
            output = faiss.PyCallbackIOWriter(lambda data: file.write(checksum.of(data)))
            faiss.write_index(_from_database(connection, identity, dimension), output)
            file.flush()
            os.fsync(file.fileno())
        name = f"vectors-{secrets.token_hex(4)}-{checksum.value:08x}.faiss"
        staged.replace(folder / name)
    except RuntimeError as error:  # FAISS wraps what the callback raised
        raise StoreError(Note("store.vectors_not_written", place=staged)) from error
    finally:
        staged.unlink(missing_ok=True)
    return name


def delete_vector_files(folder: Path, *, but: str | None) -> None:
    for old in folder.glob("vectors-*.faiss"):
        if old.name != but:
            # Windows refuses while a reader has it open; the next build will try again.
            with suppress(PermissionError):
                old.unlink()


def is_intact(folder: Path, name: str) -> bool:
    checksum = _Checksum()
    try:
        with (folder / name).open("rb") as file:
            while checksum.of(file.read(1 << 20)):
                pass
    except OSError:
        return False
    return name.endswith(f"-{checksum.value:08x}.faiss")


def _load(connection: sqlite3.Connection, folder: Path, state: IndexState) -> Any:
    """If the file was damaged, or replaced a moment ago, SQLite supplies the vectors."""
    import faiss

    assert state.embedder and state.vector_file
    with suppress(FileNotFoundError):
        if is_intact(folder, state.vector_file):
            with (folder / state.vector_file).open("rb") as file:
                return faiss.read_index(faiss.PyCallbackIOReader(file.read))
    return _from_database(connection, state.embedder, state.dimension)


class _Checksum:
    """A running CRC of the bytes that pass through it."""

    value = 0

    def of(self, data: bytes) -> bytes:
        self.value = zlib.crc32(data, self.value)
        return data


def _from_database(connection: sqlite3.Connection, identity: EmbedderId, dimension: int) -> Any:
    import faiss

    half = faiss.ScalarQuantizer.QT_fp16
    index = faiss.IndexIDMap(
        faiss.IndexScalarQuantizer(dimension, half, faiss.METRIC_INNER_PRODUCT)
    )
    rows = connection.execute(
        "SELECT p.id, v.vector FROM passages p CROSS JOIN vectors v "
        "ON v.embedder = ? AND v.digest = p.digest",
        [identity.key],
    )
    while batch := rows.fetchmany(8192):
        vectors = np.frombuffer(b"".join(row[1] for row in batch), dtype="<f2")
        ids = np.array([row[0] for row in batch], dtype=np.int64)
        index.add_with_ids(vectors.reshape(-1, dimension).astype(np.float32), ids)
    return index
