"""The reading that a snapshot and a writer share."""

import json
import os
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rag.store.sqlite.access_records import SqliteAccessRecords
from rag.store.sqlite.state import IndexState
from rag.store.stored import (
    FileState,
    FlaggedPage,
    LeftOutFile,
    StoredAccess,
    StoredDocument,
    StoredPassage,
    stored_document,
)
from rag.store.stored_notes import notices_from_column, reason_from_column


@dataclass(frozen=True)
class DocumentList:
    """Every document of one revision."""

    revision: str
    by_name: list[StoredDocument]
    by_id: dict[int, StoredDocument]
    passage_ids: dict[int, range]  # here a document's passages have consecutive ids


class DocumentCache:
    """Keeps the latest list of documents, so that a question need not read them all."""

    def __init__(self) -> None:
        self._latest: DocumentList | None = None

    def at(self, connection: sqlite3.Connection, state: IndexState) -> DocumentList:
        known = self._latest
        if known is None or known.revision != state.revision:
            known = self._latest = _read_documents(connection, state)
        return known


class SqliteCatalogue:
    """`Catalogue` on one connection."""

    def __init__(
        self, connection: sqlite3.Connection, cache: DocumentCache, access: SqliteAccessRecords
    ) -> None:
        self._connection, self._cache, self._access = connection, cache, access
        self._listed: DocumentList | None = None
        self.manifest = IndexState.read(connection)

    @property
    def documents(self) -> list[StoredDocument]:
        return self._list().by_name

    def left_out(self) -> list[LeftOutFile]:
        rows = self._query(
            "SELECT path, name, digest, reader, reason, copy_of FROM left_out ORDER BY rowid"
        )
        return [
            LeftOutFile(
                Path(os.fsdecode(path)), FileState(*state), reason_from_column(reason), copy_of
            )
            for path, *state, reason, copy_of in rows
        ]

    def stored_access(self, *, latest: bool = False) -> StoredAccess:
        return self._access.read(self._connection)  # the second copy is always the latest

    def flagged_pages(self) -> list[FlaggedPage]:
        rows = self._query(
            "SELECT document, number, ocr, problem FROM pages WHERE ocr OR problem IS NOT NULL"
        )
        return [
            FlaggedPage(self._document(document), number, bool(ocr), notices_from_column(problem))
            for document, number, ocr, problem in sorted(rows)
        ]

    def passages(self, ids: Sequence[int]) -> list[StoredPassage]:
        rows = self._query(
            "SELECT p.id, document, page, section, heading, text, first_sentence, last_sentence "
            "FROM json_each(?) wanted CROSS JOIN passages p ON p.id = wanted.value ORDER BY key",
            [json.dumps(list(ids))],
        )
        return [StoredPassage(row[0], self._document(row[1]), *row[2:]) for row in rows]

    def _list(self) -> DocumentList:
        # Kept here too, since a newer snapshot may replace the cache's.
        if self._listed is None or self._listed.revision != self.manifest.revision:
            self._listed = self._cache.at(self._connection, self.manifest)
        return self._listed

    def _document(self, document: int) -> StoredDocument:
        return self._list().by_id[document]

    def _query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self._connection.execute(sql, parameters).fetchall()


def _read_documents(connection: sqlite3.Connection, state: IndexState) -> DocumentList:
    cursor = connection.execute("SELECT * FROM documents ORDER BY name")
    cursor.row_factory = sqlite3.Row
    rows = cursor.fetchall()
    documents = [
        stored_document(row, Path(os.fsdecode(row["path"])), json.loads(row["facts"]), state)
        for row in rows
    ]
    passage_ids = {
        row["id"]: range(row["first_passage"], row["last_passage"] + 1)
        for row in rows
        if row["first_passage"] is not None
    }
    return DocumentList(state.revision, documents, {d.id: d for d in documents}, passage_ids)
