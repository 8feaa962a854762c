"""Reads an index. A snapshot never changes, even while builds and workers write."""

import errno
import json
import os
import tempfile
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import BinaryIO, Self

import numpy as np
from pgvector import HalfVector

from rag.documents.content import Page, Sentence
from rag.models.embedders import Vectors
from rag.store.postgres.index.access_records import PostgresAccessRecords
from rag.store.postgres.index.catalogue import (
    DocumentTable,
    LatestTable,
    PostgresCatalogue,
    Selection,
    SharedState,
)
from rag.store.postgres.index.files import copy_file, has_file
from rag.store.postgres.index.keywords import Keywords
from rag.store.postgres.index.vectors import nearest
from rag.store.postgres.pool import Connection
from rag.store.postgres.schema import passage_ids, storable
from rag.store.stored import FileChange, Filter, Scores, StoredDocument, StoredPassage
from rag.store.stored_notes import notices_from_column


class PostgresSnapshot(PostgresCatalogue):
    """`Snapshot`, as one repeatable-read transaction. Files are the store's own copies."""

    def __init__(
        self,
        connection: Connection,
        state: SharedState,
        tables: LatestTable,
        access: PostgresAccessRecords,
    ) -> None:
        super().__init__(connection, access)
        self.manifest, self._tables = state, tables
        self._own_table: DocumentTable | None = None
        self._selections: dict[Filter, Selection] = {}

    @property
    def unrestricted(self) -> Self:
        return self

    @property
    def embedded_share(self) -> float:
        state = self.manifest
        return 1.0 if state.vectors_current else state.embedded / max(1, state.passages)

    def by_keywords(self, terms: Sequence[str], limit: int, among: Filter) -> Scores:
        return self._keywords.ranked(terms, limit, self._selected(among))

    def holding(self, phrases: Sequence[Sequence[str]], limit: int, among: Filter) -> list[int]:
        if not (phrases and all(phrases)):
            return []
        return self._keywords.holding(phrases, limit, self._selected(among))

    def possible_terms(self, terms: Collection[str]) -> Collection[str]:
        return self._keywords.known(terms)

    def by_vector(self, vector: Vectors, limit: int, among: Filter) -> Scores:
        selection = self._selected(among)
        return nearest(self._connection, self.manifest, self._table(), vector, limit, selection)

    def vectors(self, passages: Sequence[int]) -> dict[int, Vectors]:
        rows = self._query(
            "SELECT passage, halfvec_send(vector) FROM published "
            "WHERE generation = %s AND passage = ANY(%s::bigint[])",
            [self.manifest.generation, list(passages)],
        )
        return {p: HalfVector.from_binary(data).to_numpy().astype(np.float32) for p, data in rows}

    def passages_from(self, document: int, sentence: int, limit: int) -> list[StoredPassage]:
        ids = passage_ids(document)
        return self._passages(
            "id >= %s AND id < %s AND last_sentence >= %s ORDER BY id LIMIT %s",
            [ids.start, ids.stop, sentence, limit],
        )

    def sentences(self, document: int, first: int, last: int) -> list[Sentence]:
        return self._sentences(document, "number BETWEEN %s AND %s", first, last)

    def sentences_on(self, document: int, page: int) -> list[Sentence]:
        condition = "first_page BETWEEN %s AND %s AND last_page >= %s"
        return self._sentences(document, condition, page - 2, page, page)

    def openings(self, document: int, label: str) -> list[Sentence]:
        return self._sentences(document, "label = %s", storable(label))

    def page(self, document: int, number: int) -> Page | None:
        rows = self._query(
            "SELECT text, printed, ocr, problem FROM pages WHERE document = %s AND number = %s",
            [document, number],
        )
        if not rows:
            return None
        text, printed, ocr, problem = rows[0]
        paged = self._table().by_id[document].paged
        return Page(
            number=number,
            text=text,
            paged=paged,
            printed=printed,
            ocr=ocr,
            notices=notices_from_column(problem),
        )

    def pages_holding(
        self, text: str, limit: int, among: Filter
    ) -> list[tuple[StoredDocument, int]]:
        # Document by document, so that it stops at the limit.
        rows = self._query(
            "SELECT own.* FROM unnest(%s::bigint[]) AS wanted, LATERAL ("
            "  SELECT document, number FROM pages WHERE document = wanted"
            "  AND strpos(replace(replace(text, ' ', ''), chr(10), ''), %s) > 0 ORDER BY number"
            ") AS own LIMIT %s",
            [self._selected(among).documents.tolist(), storable(text), limit],
        )
        return [(self._table().by_id[document], number) for document, number in rows]

    def file_change(self, document: StoredDocument) -> FileChange | None:
        return None if has_file(self._connection, document.digest) else "missing"

    def open_file(self, document: StoredDocument) -> BinaryIO:
        with ExitStack() as unless_whole:
            file = unless_whole.enter_context(tempfile.TemporaryFile())
            if not copy_file(self._connection, document.digest, file):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), document.name)
            file.seek(0)
            unless_whole.pop_all()
        return file

    @cached_property
    def _keywords(self) -> Keywords:
        return Keywords(self._connection, self.manifest, self._table())

    def _table(self) -> DocumentTable:
        # Kept here too, since a newer snapshot may replace the shared one.
        if self._own_table is None:
            self._own_table = self._tables.at(self._connection, self.manifest)
        return self._own_table

    def _selected(self, among: Filter) -> Selection:
        if among not in self._selections:
            self._selections[among] = self._table().selected(among)
        return self._selections[among]

    def _sentences(self, document: int, condition: str, *values: object) -> list[Sentence]:
        rows = self._query(
            f"SELECT json FROM sentences WHERE document = %s AND {condition}", [document, *values]
        )
        found = [Sentence.from_json(json.loads(row[0])) for row in rows]
        return sorted(found, key=lambda sentence: sentence.number)
