"""What servers and workers on other machines need of the store."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rag.errors import DocumentError, NoIndex
from rag.messages import Note
from rag.store.postgres.access_records import PostgresAccessRecords
from rag.store.postgres.database import Database, Lock
from rag.store.postgres.document_table import LatestTable
from rag.store.postgres.files import copy_file, keep_file
from rag.store.postgres.locks import holding, is_held
from rag.store.postgres.notes import read_note, write_note
from rag.store.postgres.writer import PostgresWriter
from rag.store.sharing import BuildProgress

if TYPE_CHECKING:
    from rag.store.jobs import Jobs

_PROGRESS = "progress"


class PostgresSharing:
    """`Sharing` through one database."""

    def __init__(self, database: Database, access: PostgresAccessRecords) -> None:
        self._database, self._access = database, access
        self._tables = LatestTable()

    @cached_property
    def jobs(self) -> "Jobs":
        from rag.store.postgres.queue import PostgresJobs

        return PostgresJobs(self._database)

    def keep_file(self, path: Path, digest: str) -> None:
        with self._database.transaction() as connection:
            keep_file(connection, path, digest)

    def fetch_file(self, digest: str, target: Path) -> None:
        with self._database.transaction() as connection, target.open("wb") as file:
            if not copy_file(connection, digest, file):
                raise DocumentError(Note("store.file_gone"))

    @contextmanager
    def assisting(self, build: str) -> Iterator[PostgresWriter]:
        with self._database.session() as connection:
            yield PostgresWriter(connection, build, self._tables, self._access, assists=True)

    def indexed_elsewhere(self, roots: Sequence[Path]) -> list[Path]:
        keepers = self._access.read().keepers or {}
        return [root for root in roots if not (root in keepers and keepers[root].is_this_machine)]

    @contextmanager
    def changing_uploads(self) -> Iterator[None]:
        busy = Note("store.uploads_busy")
        with self._database.session(make=True) as own, holding(own, Lock.UPLOADS, busy):
            write_note(own, _PROGRESS, b"null")
            yield

    def report(self, progress: BuildProgress) -> None:
        with self._database.transaction() as connection:
            write_note(connection, _PROGRESS, json.dumps(progress).encode())

    def progress(self) -> BuildProgress | None:
        with suppress(NoIndex), self._database.transaction() as connection:
            noted = json.loads(read_note(connection, _PROGRESS) or "null")
            if noted and is_held(connection, Lock.UPLOADS):  # a killed server leaves its note
                return noted[0], noted[1], noted[2]
        return None
