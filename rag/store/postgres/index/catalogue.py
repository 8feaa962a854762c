"""What a snapshot and a writer both read: the manifest, the documents and their passages."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from psycopg.rows import dict_row

from rag.models.embedders import EmbedderId
from rag.paths import as_path
from rag.store.postgres.index.access_records import PostgresAccessRecords
from rag.store.postgres.pool import Connection
from rag.store.postgres.schema import NUMBER_BITS, path_from
from rag.store.stored import (
    Choices,
    FileState,
    Filter,
    FlaggedPage,
    LeftOutFile,
    Manifest,
    StoredAccess,
    StoredDocument,
    StoredPassage,
    stored_document,
    with_paths,
)
from rag.store.stored_notes import notices_from_column, reason_from_column

# The one row that holds an index's manifest, and what only this store needs to know.

_MANIFEST_FIELDS = ("paths", "excluded", "stated", "glossaries", "choices", "embedder")
_COLUMNS = ("passages", "terms", "embedded", "generation", "dimension", "vectors_current")


@dataclass(frozen=True, kw_only=True)
class SharedState(Manifest):
    """The row as it was read."""

    build: str  # names the latest writer
    terms: int  # in all passages together
    embedded: int  # passages with a published vector
    generation: int  # of the published vectors
    vectors_current: bool

    @classmethod
    def read(cls, connection: Connection) -> Self | None:
        """None until a writer has been opened."""
        row = connection.execute(
            f"SELECT told, revision::text, build::text, {', '.join(_COLUMNS)} FROM state"
        ).fetchone()
        if row is None:
            return None
        told, revision, build, *counts = row
        columns = dict(zip(_COLUMNS, counts, strict=True))
        return cls(**_parsed(told), revision=revision, build=build, **columns)


def save_manifest(connection: Connection, manifest: Manifest) -> None:
    """Saves what the index was told to hold, and its embedder."""
    fields = asdict(with_paths(manifest, lambda path: Path(path).as_posix()))
    told = json.dumps({name: fields[name] for name in _MANIFEST_FIELDS})
    connection.execute("UPDATE state SET told = %s", [told])


@lru_cache(maxsize=4)
def _parsed(told: str) -> dict[str, Any]:
    fields = json.loads(told)
    embedder, choices = fields.pop("embedder", None), Choices(**fields.pop("choices", {}))
    stored = Manifest(**fields, choices=choices, embedder=embedder and EmbedderId(**embedder))
    manifest = with_paths(stored, lambda path: str(Path(as_path(path))))
    return {name: getattr(manifest, name) for name in _MANIFEST_FIELDS}


# Every document of one revision, kept in memory so that a question need not read them all.

Integers = NDArray[np.int64]
LENGTH = np.dtype("<u4")  # of each entry in `documents.lengths`


@dataclass(frozen=True)
class Selection:
    """The documents that one search may return."""

    documents: Integers  # their ids, ascending
    passages: int
    segments: list[int]  # that hold their terms, in the order of the documents

    def holds(self, passages: Integers) -> NDArray[np.bool_]:
        return np.isin(passages >> NUMBER_BITS, self.documents)


class DocumentTable:
    """It never changes, so threads may share it."""

    def __init__(self, connection: Connection, manifest: Manifest) -> None:
        cursor = connection.cursor(row_factory=dict_row, binary=True)
        rows = cursor.execute("SELECT * FROM documents ORDER BY id").fetchall()
        self.revision = manifest.revision
        self.by_id = {
            row["id"]: stored_document(
                row, path_from(row["path"]), json.loads(row["facts"]), manifest
            )
            for row in rows
        }
        self.by_name: list[StoredDocument] = sorted(self.by_id.values(), key=lambda d: d.name)
        self.ids = _integers(self.by_id)
        self._segments = _integers(row["segment"] for row in rows)
        self._counts = _integers(len(row["lengths"]) // LENGTH.itemsize for row in rows)
        self._starts = np.cumsum(self._counts) - self._counts
        self._lengths = np.frombuffer(b"".join(row["lengths"] for row in rows), LENGTH)

    def selected(self, among: Filter) -> Selection:
        is_allowed = ~np.isin(self.ids, _integers(among.without))
        if among.only is not None:
            is_allowed &= np.isin(self.ids, _integers(among.only))
        segments = list(dict.fromkeys(self._segments[is_allowed].tolist()))
        return Selection(self.ids[is_allowed], int(self._counts[is_allowed].sum()), segments)

    def lengths_of(self, passages: Integers) -> NDArray[np.uint32]:
        """In terms."""
        places = np.searchsorted(self.ids, passages >> NUMBER_BITS)
        numbers: Integers = self._starts[places] + (passages & (2**NUMBER_BITS - 1))
        return self._lengths[numbers]


class LatestTable:
    """Keeps the table of the revision that was last asked for."""

    def __init__(self) -> None:
        self._latest: DocumentTable | None = None

    def at(self, connection: Connection, manifest: Manifest) -> DocumentTable:
        known = self._latest
        if known is None or known.revision != manifest.revision:
            known = self._latest = DocumentTable(connection, manifest)
        return known


def _integers(values: Iterable[int]) -> Integers:
    return np.fromiter(values, np.int64)


# The reading that a snapshot and a writer share.


class PostgresCatalogue(ABC):
    """`Catalogue` on one connection, less the manifest."""

    def __init__(self, connection: Connection, access: PostgresAccessRecords) -> None:
        self._connection, self._access = connection, access

    @property
    def documents(self) -> list[StoredDocument]:
        return self._table().by_name

    def left_out(self) -> list[LeftOutFile]:
        rows = self._query(
            "SELECT path, name, digest, reader, reason, copy_of FROM left_out ORDER BY position"
        )
        return [
            LeftOutFile(path_from(path), FileState(*state), reason_from_column(reason), copy_of)
            for path, *state, reason, copy_of in rows
        ]

    def stored_access(self, *, latest: bool = False) -> StoredAccess:
        return self._access.read(None if latest else self._connection)

    def flagged_pages(self) -> list[FlaggedPage]:
        rows = self._query(
            "SELECT document, number, ocr, problem FROM pages WHERE ocr OR problem IS NOT NULL"
        )
        known = self._table().by_id
        return [
            FlaggedPage(known[document], number, ocr, notices_from_column(problem))
            for document, number, ocr, problem in sorted(rows)
            if document in known
        ]

    def passages(self, ids: Sequence[int]) -> list[StoredPassage]:
        if not ids:
            return []
        found = {p.id: p for p in self._passages("id = ANY(%s::bigint[])", [list(ids)])}
        return [found[passage] for passage in ids if passage in found]

    def _passages(self, condition: str, parameters: Sequence[object]) -> list[StoredPassage]:
        rows = self._query(
            "SELECT id, page, section, heading, text, first_sentence, last_sentence "
            f"FROM passages WHERE {condition}",
            parameters,
        )
        known = self._table().by_id  # for a writer, a worker may have changed it meanwhile
        return [
            StoredPassage(row[0], document, *row[1:])
            for row in rows
            if (document := known.get(row[0] >> NUMBER_BITS))
        ]

    @abstractmethod
    def _table(self) -> DocumentTable: ...

    def _query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self._connection.execute(sql, parameters, binary=True).fetchall()
