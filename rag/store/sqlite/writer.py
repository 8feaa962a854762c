"""Changes an index. Each call is one transaction."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rag.documents.content import Page, to_json
from rag.models.embedders import EmbedderId, Vectors
from rag.store.sqlite.access_records import SqliteAccessRecords
from rag.store.sqlite.schema import keep_copy
from rag.store.sqlite.snapshot import DocumentCache, SqliteCatalogue
from rag.store.sqlite.vector_file import delete_vector_files, is_intact, write_vector_file
from rag.store.stored import (
    Choices,
    Glossaries,
    LeftOutFile,
    NewDocument,
    NewPassage,
    StatedEditions,
    text_digest,
)
from rag.store.stored_notes import notices_to_column, reason_to_column


class SqliteWriter(SqliteCatalogue):
    """`Writer`, for whoever holds the build's lock."""

    build = ""  # no worker can join it

    def __init__(
        self, connection: sqlite3.Connection, folder: Path, access: SqliteAccessRecords
    ) -> None:
        super().__init__(connection, DocumentCache(), access)
        self._folder = folder

    def remember(
        self,
        *,
        paths: Sequence[str],
        excluded: Sequence[str],
        stated: StatedEditions,
        glossaries: Glossaries,
        embedder: EmbedderId | None,
    ) -> None:
        with self._revising():
            self.manifest = replace(
                self.manifest, paths=paths, excluded=excluded, stated=stated, glossaries=glossaries
            )
            if not self.manifest.vector_file:
                self.manifest = replace(self.manifest, embedder=embedder)
        keep_copy(self._folder, self.manifest)

    def choose(self, choices: Choices) -> None:
        with self._revising():
            self.manifest = replace(self.manifest, choices=choices)
        keep_copy(self._folder, self.manifest)

    def move(self, old: Path, new: Path) -> None:
        moved = [document.path for document in self.documents if document.path.is_relative_to(old)]
        with self._revising() as db:
            for path in moved:
                self._delete(target := new / path.relative_to(old))
                db.execute(
                    "UPDATE documents SET path = ? WHERE path = ?",
                    [os.fsencode(target), os.fsencode(path)],
                )

    def put(self, document: NewDocument) -> None:
        with self._revising() as db:
            self._delete(document.path)
            path, facts = os.fsencode(document.path), to_json(document.facts)
            row = db.execute(
                "INSERT INTO documents (path, name, digest, reader, title, pages, paged, facts) "
                "VALUES (?, ?, ?, ?, ?, 0, 1, ?)",
                [path, *document.state, document.title, facts],
            ).lastrowid
            passages = 0
            for content in document.content:
                if isinstance(content, Page):
                    self._add_page(row, content)
                else:
                    self._add_passage(row, content)
                    passages += 1
            db.execute(
                "UPDATE documents SET (first_passage, last_passage) = "
                "(SELECT min(id), max(id) FROM passages WHERE document = ?1) WHERE id = ?1",
                [row],
            )
            self._count(passages)

    def remove(self, paths: Iterable[Path]) -> None:
        if paths := list(paths):
            with self._revising():
                for path in paths:
                    self._delete(path)

    def save_left_out(self, files: Iterable[LeftOutFile]) -> None:
        rows = [
            (os.fsencode(f.path), *f.state, reason_to_column(f.reason), f.copy_of) for f in files
        ]
        with self._connection as db:
            db.execute("DELETE FROM left_out")
            db.executemany(
                "INSERT INTO left_out (path, name, digest, reader, reason, copy_of) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                rows,
            )

    def unembedded(self, embedder: EmbedderId) -> list[int]:
        rows = self._query(
            "SELECT min(id) FROM passages p WHERE NOT EXISTS (SELECT 1 FROM vectors v "
            "WHERE v.embedder = ? AND v.digest = p.digest) GROUP BY digest ORDER BY 1",
            [embedder.key],
        )
        return [row[0] for row in rows]

    def vector_width(self, embedder: EmbedderId) -> int:
        rows = self._query(
            "SELECT length(vector) / 2 FROM vectors WHERE embedder = ? LIMIT 1", [embedder.key]
        )
        return int(rows[0][0]) if rows else 0

    def add_vectors(self, embedder: EmbedderId, passages: Sequence[int], vectors: Vectors) -> None:
        rows = [
            (embedder.key, vector.astype("<f2").tobytes(), passage)
            for passage, vector in zip(passages, vectors, strict=True)
        ]
        with self._connection as db:
            db.executemany(
                "INSERT INTO vectors (embedder, digest, vector) "
                "SELECT ?, digest, ? FROM passages WHERE id = ?",
                rows,
            )

    def publish(self, embedder: EmbedderId, *, complete: bool) -> None:
        """Writes a new FAISS file, then switches to it in one transaction."""
        name = None
        if dimension := self.vector_width(embedder):
            name = write_vector_file(self._connection, self._folder, embedder, dimension)
        with self._revising() as db:
            self.manifest = replace(
                self.manifest,
                embedder=embedder,
                dimension=dimension,
                vector_file=name,
                vectors_current=complete,
            )
            if complete:
                db.execute(
                    "DELETE FROM vectors WHERE embedder != ? OR digest NOT IN "
                    "(SELECT digest FROM passages)",
                    [embedder.key],
                )
        delete_vector_files(self._folder, but=name)

    def is_published(self, embedder: EmbedderId) -> bool:
        state = self.manifest
        if not state.vectors_current or state.embedder != embedder:
            return False
        return state.vector_file is None or is_intact(self._folder, state.vector_file)

    @contextmanager
    def _revising(self) -> Iterator[sqlite3.Connection]:
        """A transaction that ends by saving the manifest, or by putting back the one before."""
        before = self.manifest
        try:
            with self._connection:
                yield self._connection
                self.manifest = self.manifest.written(self._connection)
        except BaseException:
            self.manifest = before
            raise

    def _add_page(self, document: int | None, page: Page) -> None:
        self._connection.execute(
            "INSERT INTO pages (document, number, printed, ocr, problem, text) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            [
                document,
                page.number,
                page.printed,
                page.ocr,
                notices_to_column(page.notices),
                page.text,
            ],
        )
        self._connection.execute(
            "UPDATE documents SET pages = pages + 1, paged = ? WHERE id = ?", [page.paged, document]
        )

    def _add_passage(self, document: int | None, new: NewPassage) -> None:
        db, passage, sentences = self._connection, new.passage, new.passage.sentences
        digest = text_digest(new.heading, passage.text)
        place = [document, passage.page, passage.section]
        row = db.execute(
            "INSERT INTO passages (document, page, section, heading, text, digest, "
            "first_sentence, last_sentence) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [*place, new.heading, passage.text, digest, sentences[0].number, sentences[-1].number],
        ).lastrowid
        db.execute(
            "INSERT INTO keywords (rowid, heading, text) VALUES (?, ?, ?)",
            [row, " ".join(new.heading_terms), " ".join(new.text_terms)],
        )
        db.executemany(
            "INSERT INTO sentences (document, number, first_page, last_page, label, json) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            [
                (document, s.number, s.spans[0].page, s.spans[-1].page, s.label, to_json(s))
                for s in sentences
            ],
        )

    def _delete(self, path: Path) -> None:
        db = self._connection
        found = db.execute(
            "SELECT id FROM documents WHERE path = ?", [os.fsencode(path)]
        ).fetchone()
        if found is None:
            return
        owned = "SELECT id FROM passages WHERE document = ?"
        self._count(-db.execute(f"SELECT count(*) FROM ({owned})", found).fetchone()[0])
        db.execute(f"DELETE FROM keywords WHERE rowid IN ({owned})", found)
        for table in ("passages", "sentences", "pages"):
            db.execute(f"DELETE FROM {table} WHERE document = ?", found)
        db.execute("DELETE FROM documents WHERE id = ?", found)

    def _count(self, added: int) -> None:
        passages = self.manifest.passages + added
        self.manifest = replace(self.manifest, passages=passages, vectors_current=False)
