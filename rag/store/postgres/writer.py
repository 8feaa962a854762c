"""Changes an index. Each call is one transaction, and workers' calls may run beside it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pgvector import HalfVector
from pgvector.psycopg import register_vector
from psycopg import Rollback

from rag.errors import BuildOver, DocumentError
from rag.messages import Note
from rag.models.embedders import EmbedderId, Vectors
from rag.store.postgres.access_records import PostgresAccessRecords
from rag.store.postgres.catalogue import PostgresCatalogue
from rag.store.postgres.connecting import Connection
from rag.store.postgres.document_rows import DocumentRows, delete_document
from rag.store.postgres.document_table import DocumentTable, LatestTable
from rag.store.postgres.files import keep_file
from rag.store.postgres.publishing import drop_old_indexes, publish_vectors
from rag.store.postgres.segments import tidy
from rag.store.postgres.state import SharedState, save_manifest
from rag.store.postgres.values import storable_row, stored_path
from rag.store.stored import Choices, Glossaries, LeftOutFile, NewDocument, StatedEditions
from rag.store.stored_notes import reason_to_column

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
