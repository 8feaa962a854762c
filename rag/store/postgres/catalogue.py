"""The reading that a snapshot and a writer share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from rag.store.postgres.access_records import PostgresAccessRecords
from rag.store.postgres.connecting import Connection
from rag.store.postgres.document_table import DocumentTable
from rag.store.postgres.values import NUMBER_BITS, path_from
from rag.store.stored import (
    FileState,
    FlaggedPage,
    LeftOutFile,
    StoredAccess,
    StoredDocument,
    StoredPassage,
)
from rag.store.stored_notes import notices_from_column, reason_from_column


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
