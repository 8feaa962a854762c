"""Changes an index. Each call is one transaction, and workers' calls may run beside it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from pgvector import HalfVector
from pgvector.psycopg import register_vector
from psycopg import Rollback

from rag.documents.content import Page, to_json
from rag.errors import BuildOver, DocumentError, StoreError
from rag.messages import Note
from rag.models.embedders import EmbedderId, Vectors
from rag.store.postgres.index.access_records import PostgresAccessRecords
from rag.store.postgres.index.catalogue import (
    LENGTH,
    DocumentTable,
    LatestTable,
    PostgresCatalogue,
    SharedState,
    save_manifest,
)
from rag.store.postgres.index.files import keep_file
from rag.store.postgres.index.keywords import NewSegment, tidy
from rag.store.postgres.index.vectors import drop_old_indexes, publish_vectors
from rag.store.postgres.pool import Connection
from rag.store.postgres.schema import passage_ids, storable_row, stored_path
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

# Writes and deletes the rows of one document.

_BUFFERED_ROWS = 5000


class DocumentRows:
    """A new document. Its content is written first, which takes no lock; `enter` makes it count."""

    def __init__(self, connection: Connection, document: NewDocument) -> None:
        self._connection, self._document = connection, document
        self._id = connection.execute("SELECT nextval('document_ids')").fetchall()[0][0]
        self._segment = NewSegment(self._id)
        self._rows: dict[str, list[list[object]]] = {"pages": [], "passages": [], "sentences": []}
        self._pages, self._paged, self._ids = 0, True, iter(passage_ids(self._id))

    def write_content(self) -> None:
        for content in self._document.content:
            if isinstance(content, Page):
                self._add_page(content)
            else:
                self._add_passage(content)
            if sum(map(len, self._rows.values())) > _BUFFERED_ROWS:
                self._flush()
        self._flush()
        self._segment.write(self._connection)

    def is_there_from(self, build: str) -> bool:
        """Whether that build has already entered a document from the same path."""
        query = "SELECT FROM documents WHERE path = %s AND build = %s"
        return bool(
            self._connection.execute(query, [stored_path(self._document.path), build]).rowcount
        )

    def enter(self, build: str) -> None:
        """In place of any document from the same path. It needs the lock."""
        document, lengths = self._document, self._segment.lengths
        delete_document(self._connection, document.path)
        named = [self._id, stored_path(document.path), *document.state, document.title]
        content = [self._pages, self._paged, to_json(document.facts)]
        self._connection.execute(
            "INSERT INTO documents VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
            storable_row(*named, *content, self._id, lengths, build),
        )
        _count(self._connection, lengths, 1)

    def _add_page(self, page: Page) -> None:
        notices = notices_to_column(page.notices)
        self._rows["pages"].append(
            storable_row(self._id, page.number, page.printed, page.ocr, notices, page.text)
        )
        self._pages, self._paged = self._pages + 1, page.paged

    def _add_passage(self, new: NewPassage) -> None:
        if (passage_id := next(self._ids, None)) is None:
            raise StoreError(Note("store.too_many_passages", file=self._document.state.name))
        passage, sentences = new.passage, new.passage.sentences
        texts = [new.heading, passage.text, text_digest(new.heading, passage.text)]
        numbers = [sentences[0].number, sentences[-1].number]
        self._rows["passages"].append(
            storable_row(passage_id, passage.page, passage.section, *texts, *numbers)
        )
        self._rows["sentences"] += [
            storable_row(self._id, s.number, s.spans[0].page, s.spans[-1].page, s.label, to_json(s))
            for s in sentences
        ]
        self._segment.add(passage_id, new.heading_terms, new.text_terms)

    def _flush(self) -> None:
        for table, rows in self._rows.items():
            with self._connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            rows.clear()


def delete_document(connection: Connection, path: Path) -> None:
    """If there is one. Its terms stay in their segment until that is tidied. It needs the lock."""
    found = connection.execute(
        "DELETE FROM documents WHERE path = %s RETURNING id, segment, lengths", [stored_path(path)]
    ).fetchone()
    if found is None:
        return
    document, segment, lengths = found
    ids = passage_ids(document)
    for table in ("pages", "sentences"):
        connection.execute(f"DELETE FROM {table} WHERE document = %s", [document])
    connection.execute("DELETE FROM passages WHERE id >= %s AND id < %s", [ids.start, ids.stop])
    embedded = connection.execute(
        "DELETE FROM published WHERE generation = (SELECT generation FROM state) "
        "AND passage >= %s AND passage < %s",
        [ids.start, ids.stop],
    ).rowcount
    connection.execute("UPDATE state SET embedded = embedded - %s", [embedded])
    connection.execute(
        "UPDATE segments SET live = live - %s WHERE id = %s",
        [len(lengths) // LENGTH.itemsize, segment],
    )
    _count(connection, lengths, -1)


def _count(connection: Connection, lengths: bytes, sign: int) -> None:
    terms = np.frombuffer(lengths, LENGTH)
    connection.execute(
        "UPDATE state SET passages = passages + %s, terms = terms + %s, vectors_current = false",
        [sign * len(terms), sign * int(terms.sum())],
    )


_NO_VECTOR = "NOT EXISTS (SELECT FROM vectors v WHERE v.embedder = %s AND v.digest = p.digest)"


class PostgresWriter(PostgresCatalogue):
    """`Writer`, for the holder of the build's lock and for its workers."""

    def __init__(
        self,
        connection: Connection,
        build: str,
        tables: LatestTable,
        access: PostgresAccessRecords,
        *,
        assists: bool = False,
    ) -> None:
        super().__init__(connection, access)
        self.build, self._tables, self._assists = build, tables, assists
        register_vector(connection)

    @property
    def manifest(self) -> SharedState:
        state = SharedState.read(self._connection)
        assert state
        return state

    def remember(
        self,
        *,
        paths: Sequence[str],
        excluded: Sequence[str],
        stated: StatedEditions,
        glossaries: Glossaries,
        embedder: EmbedderId | None,
    ) -> None:
        with self._revising() as db:
            state = self.manifest
            told = replace(
                state, paths=paths, excluded=excluded, stated=stated, glossaries=glossaries
            )
            save_manifest(db, told if state.dimension else replace(told, embedder=embedder))

    def choose(self, choices: Choices) -> None:
        with self._revising() as db:
            save_manifest(db, replace(self.manifest, choices=choices))

    def move(self, old: Path, new: Path) -> None:
        moved = [document for document in self.documents if document.path.is_relative_to(old)]
        targets = {document.path: new / document.path.relative_to(old) for document in moved}
        with self._revising() as db:
            for document in moved:
                delete_document(db, targets[document.path])
                db.execute(
                    "UPDATE documents SET path = %s WHERE id = %s",
                    [stored_path(targets[document.path]), document.id],
                )

    def put(self, document: NewDocument) -> None:
        with self._connection.transaction() as whole:
            with suppress(DocumentError):  # it is then cited as a file that is missing
                keep_file(self._connection, document.path, document.state.digest or "")
            rows = DocumentRows(self._connection, document)
            rows.write_content()
            with self._revising() as db:
                if self._assists and rows.is_there_from(self.build):  # a job that was done twice
                    raise Rollback(whole)
                rows.enter(self.build)
                tidy(db)

    def remove(self, paths: Iterable[Path]) -> None:
        if paths := list(paths):
            with self._revising() as db:
                for path in paths:
                    delete_document(db, path)
                tidy(db)

    def save_left_out(self, files: Iterable[LeftOutFile]) -> None:
        rows = [
            storable_row(
                position, stored_path(f.path), *f.state, reason_to_column(f.reason), f.copy_of
            )
            for position, f in enumerate(files)
        ]
        with self._connection.transaction():
            self._connection.execute("DELETE FROM left_out")
            with self._connection.cursor().copy("COPY left_out FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)

    def unembedded(self, embedder: EmbedderId) -> list[int]:
        rows = self._connection.execute(
            f"SELECT min(id) FROM passages p WHERE {_NO_VECTOR} GROUP BY digest ORDER BY 1",
            [embedder.key],
            prepare=False,  # the tables may have grown a thousandfold since a plan was made
        )
        return [row[0] for row in rows]

    def vector_width(self, embedder: EmbedderId) -> int:
        rows = self._query(
            "SELECT vector_dims(vector) FROM vectors WHERE embedder = %s LIMIT 1", [embedder.key]
        )
        return int(rows[0][0]) if rows else 0

    def add_vectors(self, embedder: EmbedderId, passages: Sequence[int], vectors: Vectors) -> None:
        assert len(passages) == len(vectors)
        with self._connection.transaction():
            self._check_build("SELECT build::text FROM state")
            self._connection.execute(
                "INSERT INTO vectors SELECT %s, digest, vector "
                "FROM unnest(%s::bigint[], %b::halfvec[]) AS new (id, vector), "
                "LATERAL (SELECT digest FROM passages WHERE id = new.id OFFSET 0) AS passage "
                "ORDER BY digest ON CONFLICT DO NOTHING",
                [embedder.key, list(passages), [HalfVector(vector) for vector in vectors]],
            )

    def publish(self, embedder: EmbedderId, *, complete: bool) -> None:
        with self._revising() as db:
            state = self.manifest
            if state.passages > 2 * state.embedded:  # plans that suit a small index would not end
                db.execute("ANALYZE documents, passages, sentences, pages, postings, vectors")
            publish_vectors(db, state, embedder, self.vector_width(embedder))
            save_manifest(db, replace(state, embedder=embedder))
            db.execute("UPDATE state SET vectors_current = %s", [complete])
            if complete:
                db.execute(
                    "DELETE FROM vectors v WHERE embedder <> %s", [embedder.key], prepare=False
                )
                db.execute(
                    "DELETE FROM vectors v "
                    "WHERE NOT EXISTS (SELECT FROM passages WHERE digest = v.digest)",
                    prepare=False,
                )
                tidy(db, thoroughly=True)
        drop_old_indexes(self._connection, self.manifest.generation)

    def is_published(self, embedder: EmbedderId) -> bool:
        state = self.manifest
        return state.vectors_current and state.embedder == embedder

    def _table(self) -> DocumentTable:
        return self._tables.at(self._connection, self.manifest)

    @contextmanager
    def _revising(self) -> Iterator[Connection]:
        """A transaction that holds the lock on the index, and gives it a new revision."""
        with self._connection.transaction():
            # A machine that freezes here must not keep the lock from all the others.
            self._connection.execute("SET LOCAL idle_in_transaction_session_timeout = '60s'")
            self._check_build("UPDATE state SET revision = DEFAULT RETURNING build::text")
            yield self._connection

    def _check_build(self, query: str) -> None:
        if self._query(query) != [(self.build,)]:
            raise BuildOver(Note("store.build_over"))
