"""Reads an index. A snapshot never changes, even while a build writes."""

import json
import os
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from rag.documents.content import Page, Sentence
from rag.models.embedders import Vectors
from rag.store import common_terms
from rag.store.sqlite.access_records import SqliteAccessRecords
from rag.store.sqlite.schema import IndexState
from rag.store.sqlite.vector_file import Scope, VectorCache, VectorIndex, scope_of
from rag.store.stored import (
    FileChange,
    FileState,
    Filter,
    FlaggedPage,
    LeftOutFile,
    Scores,
    StoredAccess,
    StoredDocument,
    StoredPassage,
    digest_of,
    stored_document,
)
from rag.store.stored_notes import notices_from_column, reason_from_column

# The reading that a snapshot and a writer share.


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


_MATCHING = (
    "FROM keywords WHERE keywords MATCH ?1 AND rowid BETWEEN ?2 AND ?3 "
    "AND (?4 IS NULL OR substr(?4, rowid + 1, 1) = x'01')"
)


class SqliteSnapshot(SqliteCatalogue):
    """`Snapshot`, as one read transaction. Files are read from where they were indexed."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        documents: DocumentCache,
        vectors: VectorCache,
        kept_files: Path,
        access: SqliteAccessRecords,
    ) -> None:
        super().__init__(connection, documents, access)
        self._vector_cache, self._kept_files = vectors, kept_files
        self._scopes: dict[Filter, Scope] = {}

    @property
    def unrestricted(self) -> Self:
        return self

    @cached_property
    def embedded_share(self) -> float:
        if self.manifest.vectors_current:
            return 1.0
        if self._vectors is None:
            return 0.0
        # Ids only grow, and passages are embedded in order.
        kept = self._query("SELECT count(*) FROM passages WHERE id <= ?", [self._vectors.last_id])
        return float(min(kept[0][0], len(self._vectors)) / max(1, self.manifest.passages))

    def by_keywords(self, terms: Sequence[str], limit: int, among: Filter) -> Scores:
        scope, terms = self._scope(among), list(dict.fromkeys(terms))
        searched = min(self.manifest.passages, scope.last - scope.first)
        if common_terms.is_costly(len(terms), searched):
            terms = self._rarest(terms)
        if not terms:
            return {}
        rows = self._query(
            f"SELECT rowid, -bm25(keywords) AS score {_MATCHING} ORDER BY score DESC LIMIT ?5",
            [" OR ".join(map(_quoted, terms)), scope.first, scope.last, scope.mask, limit],
        )
        return dict(rows)

    def holding(self, phrases: Sequence[Sequence[str]], limit: int, among: Filter) -> list[int]:
        if not (phrases and all(phrases)):
            return []
        scope, wanted = self._scope(among), " AND ".join(_quoted(" ".join(p)) for p in phrases)
        rows = self._query(
            f"SELECT rowid {_MATCHING} ORDER BY rowid LIMIT ?5",
            [wanted, scope.first, scope.last, scope.mask, limit],
        )
        return [row[0] for row in rows]

    def possible_terms(self, terms: Collection[str]) -> Collection[str]:
        return terms  # asking for each costs no more than this would

    def vectors(self, passages: Sequence[int]) -> dict[int, Vectors]:
        embedder = self.manifest.embedder
        rows = self._query(
            "SELECT p.id, v.vector FROM json_each(?) wanted CROSS JOIN passages p "
            "ON p.id = wanted.value CROSS JOIN vectors v ON v.embedder = ? AND v.digest = p.digest",
            [json.dumps(list(passages)), embedder and embedder.key],
        )
        return {passage: np.frombuffer(data, "<f2").astype(np.float32) for passage, data in rows}

    def by_vector(self, vector: Vectors, limit: int, among: Filter) -> Scores:
        if self._vectors is None:
            return {}
        return self._vectors.nearest(vector, limit, self._scope(among))

    def passages_from(self, document: int, sentence: int, limit: int) -> list[StoredPassage]:
        ids = self._list().passage_ids.get(document, range(0))
        rows = self._query(
            "SELECT id FROM passages WHERE id >= ? AND id < ? AND last_sentence >= ? "
            "ORDER BY id LIMIT ?",
            [ids.start, ids.stop, sentence, limit],
        )
        return self.passages([row[0] for row in rows])

    def sentences(self, document: int, first: int, last: int) -> list[Sentence]:
        return self._sentences("document = ? AND number BETWEEN ? AND ?", [document, first, last])

    def sentences_on(self, document: int, page: int) -> list[Sentence]:
        return self._sentences(
            "document = ?1 AND first_page BETWEEN ?2 - 2 AND ?2 AND last_page >= ?2",
            [document, page],
        )

    def openings(self, document: int, label: str) -> list[Sentence]:
        return self._sentences("label = ? AND document = ?", [label, document])

    def page(self, document: int, number: int) -> Page | None:
        rows = self._query(
            "SELECT text, printed, ocr, problem FROM pages WHERE document = ? AND number = ?",
            [document, number],
        )
        if not rows:
            return None
        text, printed, ocr, problem = rows[0]
        paged = self._document(document).paged
        return Page(
            number=number,
            text=text,
            paged=paged,
            printed=printed,
            ocr=bool(ocr),
            notices=notices_from_column(problem),
        )

    def pages_holding(
        self, text: str, limit: int, among: Filter
    ) -> list[tuple[StoredDocument, int]]:
        only = None if among.only is None else json.dumps(list(among.only))
        rows = self._query(
            "SELECT document, number FROM pages "
            "WHERE (?1 IS NULL OR document IN (SELECT value FROM json_each(?1))) "
            "AND document NOT IN (SELECT value FROM json_each(?2)) "
            "AND instr(replace(replace(text, ' ', ''), char(10), ''), ?3) LIMIT ?4",
            [only, json.dumps(list(among.without)), text, limit],
        )
        return [(self._document(document), number) for document, number in rows]

    def file_change(self, document: StoredDocument) -> FileChange | None:
        try:
            return None if digest_of(self._file_of(document)) == document.digest else "changed"
        except OSError:
            return "missing"

    def open_file(self, document: StoredDocument) -> BinaryIO:
        return self._file_of(document).open("rb")

    def _file_of(self, document: StoredDocument) -> Path:
        """An index that was copied here brought along the files that this machine lacks."""
        return document.path if document.path.exists() else self._kept_files / document.digest

    @cached_property
    def _vectors(self) -> VectorIndex | None:
        """None until a build has published vectors."""
        if self.manifest.vector_file is None:
            return None
        return self._vector_cache.at(self._connection, self.manifest)

    def _scope(self, among: Filter) -> Scope:
        if among not in self._scopes:
            self._scopes[among] = scope_of(among, self._list().passage_ids)
        return self._scopes[among]

    def _sentences(self, condition: str, parameters: Sequence[object]) -> list[Sentence]:
        rows = self._query(f"SELECT json FROM sentences WHERE {condition}", parameters)
        found = [Sentence.from_json(json.loads(row[0])) for row in rows]
        return sorted(found, key=lambda sentence: sentence.number)

    def _rarest(self, terms: Sequence[str]) -> list[str]:
        counts = {
            term: row[0]
            for term in terms
            for row in self._query("SELECT doc FROM keyword_counts WHERE term = ?", [term])
        }
        return common_terms.rarest(counts)


def _quoted(terms: str) -> str:
    """As a phrase of FTS5, in which nothing is syntax."""
    return '"' + terms.replace('"', '""') + '"'
