"""Embeds passages into SQLite, and derives from it the FAISS file that search reads."""

import os
import secrets
import sqlite3
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rag.errors import ModelError
from rag.index.database import Manifest
from rag.index.writer import Writer, embedded_text
from rag.models.embedders import Embedder, EmbedderId

_CHUNK = 100  # passages a transaction: the most that a killed build loses
_FIRST_PUBLISH = 30.0  # seconds; the pause doubles, so that publishing stays a small share


def missing_passages(connection: sqlite3.Connection, identity: EmbedderId) -> list[int]:
    """One passage for each text that has no vector yet."""
    rows = connection.execute(
        "SELECT min(id) FROM passages p WHERE NOT EXISTS (SELECT 1 FROM vectors v "
        "WHERE v.embedder = ? AND v.digest = p.digest) GROUP BY digest ORDER BY 1",
        [identity.key],
    )
    return [row[0] for row in rows]


def embed(
    writer: Writer,
    folder: Path,
    identity: EmbedderId,
    embedder: Embedder,
    passages: list[int],
    advance: Callable[[int], object],
) -> None:
    db = writer.connection
    pause, published = _FIRST_PUBLISH, time.monotonic()
    for start in range(0, len(passages), _CHUNK):
        ids = passages[start : start + _CHUNK]
        rows = db.execute(
            f"SELECT digest, heading, text FROM passages WHERE id IN ({','.join('?' * len(ids))})",
            ids,
        ).fetchall()
        vectors = embedder.passages([embedded_text(heading, text) for _, heading, text in rows])
        check_width(identity, vectors.shape[1], _width(db, identity))
        with db:
            db.executemany(
                "INSERT INTO vectors VALUES (?, ?, ?)",
                [
                    (identity.key, row[0], vector.astype("<f2").tobytes())
                    for row, vector in zip(rows, vectors, strict=True)
                ],
            )
        advance(len(ids))
        # A new embedder takes over only when it is complete; the index's own shows its progress.
        if writer.manifest.embedder == identity and time.monotonic() - published > pause:
            publish(writer, folder, identity, complete=False)
            pause, published = 2 * pause, time.monotonic()


def check_width(identity: EmbedderId, width: int, expected: int) -> None:
    if expected and width != expected:
        raise ModelError(
            f"{identity.name} now gives {width} dimensions but the index holds {expected}; "
            "rebuild it with: rag index --rebuild"
        )


def publish(writer: Writer, folder: Path, identity: EmbedderId, *, complete: bool) -> None:
    """Write a new FAISS file, then switch to it in one transaction."""
    import faiss

    db, manifest = writer.connection, writer.manifest
    dimension = _width(db, identity)
    name = None
    if dimension:
        staged, checksum = folder / "vectors-staged.faiss", _Checksum()
        try:
            # Python does the writing, because FAISS cannot open Korean paths on Windows.
            with staged.open("wb") as file:
                output = faiss.PyCallbackIOWriter(lambda data: file.write(checksum.of(data)))
                faiss.write_index(_from_database(db, identity, dimension), output)
                file.flush()
                os.fsync(file.fileno())
            name = f"vectors-{secrets.token_hex(4)}-{checksum.value:08x}.faiss"
            staged.replace(folder / name)
        except RuntimeError as error:  # FAISS wraps what the callback raised
            raise OSError(28, "cannot write; the disk may be full", str(staged)) from error
        finally:
            staged.unlink(missing_ok=True)
    manifest.embedder, manifest.dimension = identity, dimension
    manifest.vector_file, manifest.vectors_current = name, complete
    with db:
        manifest.write(db)
        if complete:
            db.execute(
                "DELETE FROM vectors WHERE embedder != ? OR digest NOT IN "
                "(SELECT digest FROM passages)",
                [identity.key],
            )
    for old in folder.glob("vectors-*.faiss"):
        if old.name != name:
            try:
                old.unlink()
            except PermissionError:  # Windows, while a reader has it open; the next build will
                continue


def is_intact(folder: Path, manifest: Manifest) -> bool:
    """A FAISS file's name ends with its checksum."""
    if manifest.vector_file is None:
        return True
    checksum = _Checksum()
    try:
        with (folder / manifest.vector_file).open("rb") as file:
            while checksum.of(file.read(1 << 20)):
                pass
    except OSError:
        return False
    return manifest.vector_file.endswith(f"-{checksum.value:08x}.faiss")


def load(connection: sqlite3.Connection, folder: Path, manifest: Manifest) -> Any:
    """The FAISS index. If its file was damaged, or replaced a moment ago, SQLite supplies it."""
    import faiss

    assert manifest.embedder and manifest.vector_file
    try:
        if is_intact(folder, manifest):
            with (folder / manifest.vector_file).open("rb") as file:
                return faiss.read_index(faiss.PyCallbackIOReader(file.read))
    except FileNotFoundError:
        pass
    return _from_database(connection, manifest.embedder, manifest.dimension)


class _Checksum:
    value = 0

    def of(self, data: bytes) -> bytes:
        self.value = zlib.crc32(data, self.value)
        return data


def _width(connection: sqlite3.Connection, identity: EmbedderId) -> int:
    query = "SELECT length(vector) / 2 FROM vectors WHERE embedder = ? LIMIT 1"
    row = connection.execute(query, [identity.key]).fetchone()
    return int(row[0]) if row else 0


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
