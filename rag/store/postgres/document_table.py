"""Every document of one revision, kept in memory so that a question need not read them all."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from psycopg.rows import dict_row

from rag.store.postgres.connecting import Connection
from rag.store.postgres.values import NUMBER_BITS, path_from
from rag.store.stored import Filter, Manifest, StoredDocument, stored_document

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
