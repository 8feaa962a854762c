"""An index in a PostgreSQL database."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rag.access.viewer import Viewer
from rag.errors import DocumentError, NoIndex, file_failure
from rag.location import DatabaseUrl
from rag.messages import Note
from rag.store.access import IndexAccess
from rag.store.postgres.database import Lock, database_at, holding
from rag.store.postgres.failures import no_index
from rag.store.postgres.index.access_records import PostgresAccessRecords
from rag.store.postgres.index.catalogue import LatestTable, SharedState
from rag.store.postgres.index.files import (
    copy_file,
    drop_unused_files,
    keep_file,
    read_small_file,
    write_small_file,
)
from rag.store.postgres.index.snapshot import PostgresSnapshot
from rag.store.postgres.index.uploads import DatabaseUploads
from rag.store.postgres.index.writer import PostgresWriter
from rag.store.postgres.pool import Connection
from rag.store.postgres.queue import PostgresJobs
from rag.store.protocol import Snapshot
from rag.store.restricted import as_seen_by
from rag.store.uploads import UPLOADS


class PostgresStore:
    """`Store` that any number of machines share. Each has a workspace under `workspaces`."""

    outage_seconds = 5.0

    def __init__(self, url: DatabaseUrl, workspaces: Path) -> None:
        self._database = database_at(url)
        self.name = self.address = str(url)
        self.workspace = workspaces / hashlib.sha256(self.name.encode()).hexdigest()[:16]
        self._records = PostgresAccessRecords(self._database, workspaces / "machine")
        self.access = IndexAccess(self._records, self.name)
        self.jobs = PostgresJobs(self._database)
        self._tables = LatestTable()

    def exists(self) -> bool:
        with suppress(NoIndex), self._database.transaction() as connection:
            return bool(connection.execute("SELECT FROM state").rowcount)
        return False

    @contextmanager
    def snapshot(
        self, viewer: Viewer | None = None, *, may_be_empty: bool = False
    ) -> Iterator[Snapshot]:
        with self._database.reading() as connection:
            state = SharedState.read(connection)
            if state is None or not (state.passages or may_be_empty):
                raise no_index(self._database.url)
            whole = PostgresSnapshot(connection, state, self._tables, self._records)
            yield as_seen_by(viewer, whole, self.access)

    @contextmanager
    def writer(
        self, *, rebuild: bool = False, may_lose_paths: bool = False
    ) -> Iterator[PostgresWriter]:
        busy = Note("store.busy", place=self.name)
        try:
            with self._database.session(make=True) as db, holding(db, Lock.BUILD, busy):
                self.workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
                yield PostgresWriter(db, _begin_build(db, rebuild), LatestTable(), self._records)
                db.execute("UPDATE state SET build = DEFAULT")  # a late worker changes nothing
                drop_unused_files(db)
        except OSError as error:
            raise file_failure(error, self.workspace) from error

    @contextmanager
    def assisting(self, build: str) -> Iterator[PostgresWriter]:
        with self._database.session() as connection:
            yield PostgresWriter(connection, build, self._tables, self._records, assists=True)

    def uploads(self, folder: Path | None = None) -> DatabaseUploads:
        return DatabaseUploads(self, self._database, folder)

    def read_small_file(self, name: str) -> bytes | None:
        with suppress(NoIndex), self._database.transaction() as connection:
            return read_small_file(connection, name)
        return None

    def write_small_file(self, name: str, content: bytes) -> None:
        with self._database.transaction() as connection:
            write_small_file(connection, name, content)

    def place_of(self, name: str) -> str:
        return Note("store.place_in_database", name=name, place=self.name)

    def keep_file(self, path: Path, digest: str, *, unless_at: Sequence[Path] = ()) -> None:
        with self._database.transaction() as connection:
            keep_file(connection, path, digest)

    def fetch_file(self, digest: str, target: Path) -> None:
        with self._database.transaction() as connection, target.open("wb") as file:
            if not copy_file(connection, digest, file):
                raise DocumentError(Note("store.file_gone"))

    def file_to_read(self, path: Path, digest: str, spare: Path) -> Path:
        self.keep_file(path, digest)
        self.fetch_file(digest, spare)
        return spare

    def held_roots(self, roots: Sequence[Path]) -> list[Path]:
        return list(dict.fromkeys([UPLOADS, *roots]))

    def indexed_elsewhere(self, roots: Sequence[Path]) -> list[Path]:
        keepers = self._records.read().keepers or {}
        return [root for root in roots if not (root in keepers and keepers[root].is_this_machine)]

    def close(self) -> None:
        self._database.close()


def _begin_build(connection: Connection, rebuild: bool) -> str:
    """Ends any earlier build that workers are still busy with, and returns this one's name."""
    with connection.transaction():
        named = connection.execute(
            "INSERT INTO state DEFAULT VALUES ON CONFLICT (is_the_one) "
            "DO UPDATE SET build = DEFAULT RETURNING build::text"
        ).fetchall()
        if rebuild:
            # The list of what was left out stays: no other place knows of an uploaded copy.
            connection.execute(
                "UPDATE documents SET reader = ''; UPDATE left_out SET reader = ''; "
                "DELETE FROM vectors; "
                "UPDATE state SET vectors_current = false, revision = DEFAULT"
            )
    return str(named[0][0])
