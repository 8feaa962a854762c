"""A small SQLite file that is kept apart from the index, with a format of its own."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from rag.errors import StoreError, file_failure
from rag.messages import Note
from rag.paths import make_private_folder
from rag.store.sqlite.migration import Step, migrate, version_of


class SideFile:
    """Made or migrated when it is first used. Many threads and processes may share it."""

    def __init__(
        self,
        path: Path,
        steps: Sequence[Step],
        application_id: int,  # tells it from any other SQLite file
        what: Note,  # what it holds
        *,
        cure: Note | None = None,
    ) -> None:
        self.path, self._steps, self._application_id = path, steps, application_id
        self._what, self._cure = what, cure or Note("records.check_file")

    def exists(self) -> bool:
        try:
            return self.path.exists()
        except OSError as error:
            raise file_failure(error, self.path) from None

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        """Holds the write lock, and commits unless the block raises."""
        return self._begun("BEGIN IMMEDIATE")

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """One unchanging state, which other readers need not wait for."""
        return self._begun("BEGIN")

    @contextmanager
    def _begun(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            make_private_folder(self.path.parent)
            if not self.path.exists():
                self.path.touch(0o600)
        except OSError as error:
            raise file_failure(error, self.path) from None
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
                database.execute("PRAGMA secure_delete = ON")
                is_due = version_of(database) < len(self._steps)
                database.execute("BEGIN IMMEDIATE" if is_due else begin)
                self._check_format(database)
                yield database
                database.execute("COMMIT")
        except sqlite3.Error as error:
            failure = Note("records.file_failed", place=self.path, cause=error, cure=self._cure)
            raise StoreError(failure) from None

    def _check_format(self, database: sqlite3.Connection) -> None:
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            database.execute(f"PRAGMA application_id = {self._application_id}")
        if database.execute("PRAGMA application_id").fetchone()[0] != self._application_id:
            raise StoreError(
                Note("records.other_file", place=self.path, what=self._what, cure=self._cure)
            )
        if version_of(database) > len(self._steps):
            raise StoreError(Note("records.newer_file", place=self.path))
        migrate(database, self._steps)
