"""Keeps the accounts, the question log and the desk's records in a SQLite file each.

Each file has a format of its own. To change one, add a step; a released step is never edited.
"""

import sqlite3
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from rag.errors import NoIndex, StoreError, file_failure
from rag.messages import Note
from rag.paths import make_private_folder
from rag.store.service.accounts import as_expiry
from rag.store.service.sql import Dialect, Transaction, Values
from rag.store.sqlite.migration import Step, migrate, statements, version_of

# A small SQLite file that is kept apart from the index, with a format of its own.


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


_ACCOUNTS_1 = statements(
    "CREATE TABLE tokens (digest BLOB PRIMARY KEY, name TEXT NOT NULL, groups TEXT NOT NULL,"
    " is_admin INTEGER NOT NULL, expires TEXT)",
    "CREATE UNIQUE INDEX built_in ON tokens (name) WHERE expires IS NULL",
)
_MARK_CHANGED = (
    "UPDATE last_change SET milliseconds ="
    " max(milliseconds + 1, CAST((julianday() - 2440587.5) * 86400000 AS INTEGER))"
)
_ACCOUNTS_2 = statements(
    # Format 1 knew a sign-in only by its name, so any of them may hold someone else's role.
    "DELETE FROM tokens WHERE expires IS NOT NULL",
    "ALTER TABLE tokens ADD COLUMN issuer TEXT",
    "ALTER TABLE tokens ADD COLUMN subject TEXT CHECK ((subject IS NULL) = (expires IS NULL))",
    "ALTER TABLE tokens ADD COLUMN groups_unknown TEXT",
    "ALTER TABLE tokens ADD COLUMN id_token TEXT",
    # Every backup of format 1 must get the same id, or restoring one would pass unnoticed.
    "CREATE TABLE last_change AS SELECT 0 AS milliseconds,"
    " iif(EXISTS (SELECT 1 FROM tokens), '', hex(randomblob(8))) AS id",
    *(
        f"CREATE TRIGGER after_{change} AFTER {change} ON tokens BEGIN {_MARK_CHANGED}; END"
        for change in ("INSERT", "UPDATE", "DELETE")
    ),
)
ACCOUNT_STEPS: list[Step] = [_ACCOUNTS_1, _ACCOUNTS_2]

# Without row ids, the table does not tell in which order an hour's questions came.
LOG_STEPS: list[Step] = [
    statements(
        "CREATE TABLE retention (days INTEGER NOT NULL)",
        """CREATE TABLE entries (
            hour INTEGER NOT NULL,
            id TEXT NOT NULL UNIQUE,
            question TEXT NOT NULL,
            outcome TEXT NOT NULL,
            cited TEXT NOT NULL,
            nearest TEXT,
            name TEXT,
            thumb TEXT CHECK (thumb IN ('up', 'down')),
            comment TEXT NOT NULL,
            PRIMARY KEY (hour, id)
        ) WITHOUT ROWID""",
        "CREATE INDEX entries_by_question ON entries (question)",
        """CREATE TABLE vectors (
            question TEXT PRIMARY KEY, embedder TEXT NOT NULL, vector BLOB NOT NULL
        )""",
    ),
]

_DESK_1 = statements(
    "CREATE TABLE records (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, kind TEXT NOT NULL,"
    " order_id TEXT, detail TEXT NOT NULL, status TEXT NOT NULL, created TEXT NOT NULL,"
    " decided TEXT, note TEXT NOT NULL)",
    "CREATE INDEX by_customer ON records (customer)",
)
DESK_STEPS: list[Step] = [_DESK_1, statements("ALTER TABLE records ADD COLUMN replaced TEXT")]


def _with_the_time(values: Values) -> Values:
    return {**values, "now": as_expiry(datetime.now(UTC)), "clock": int(time.time() * 1000)}


_DIALECT = Dialect(
    last_change="last_change",
    retention="retention",
    entries="entries",
    vectors="vectors",
    records="records",
    now=":now",
    milliseconds=":clock",
    vector_key="question",
    vector_row=":question, :embedder, :vector",
    placeholder=r":\1",
    bound=_with_the_time,
)


class _FileStorage:
    """`Storage` in a side file."""

    def __init__(self, file: SideFile) -> None:
        self._file = file

    def exists(self) -> bool:
        return self._file.exists()

    def reading(self, *, make: bool = False) -> AbstractContextManager[Transaction]:
        return self._begun(self._file.reading(), make)

    def snapshot(self) -> AbstractContextManager[Transaction]:
        return self.reading()

    def writing(self, *, make: bool = False) -> AbstractContextManager[Transaction]:
        return self._begun(self._file.transaction(), make)

    def lock(self, db: Transaction) -> None:
        """A writer holds the whole file already."""

    @contextmanager
    def _begun(self, block: AbstractContextManager[object], make: bool) -> Iterator[Transaction]:
        if not (make or self._file.exists()):
            raise NoIndex(Note("common.about", subject=self._file.path, what=Note("common.ENOENT")))
        with block as connection:
            yield Transaction(connection, _DIALECT)


class AccountsFile(_FileStorage):
    """`marker` is a file in the index, so that an index moved without them is not left open."""

    def __init__(self, path: Path, marker: Path) -> None:
        super().__init__(SideFile(path, ACCOUNT_STEPS, 0x52414741, Note("records.accounts")))
        self._marker = marker

    def exists(self) -> bool:
        with suppress(OSError):  # the index's own failure is reported by whoever opens it
            if self._marker.exists():
                return True
        return super().exists()

    @contextmanager
    def writing(self, *, make: bool = False) -> Iterator[Transaction]:
        with super().writing(make=make) as db:
            yield db
            with suppress(OSError):
                if make and not self._marker.exists():
                    make_private_folder(self._marker.parent)
                    self._marker.touch(0o600)


class LogFile(_FileStorage):
    """The question log's file."""

    def __init__(self, path: Path) -> None:
        super().__init__(SideFile(path, LOG_STEPS, 0x52414751, Note("records.log")))


class DeskFile(_FileStorage):
    """The desk's file, which is closed to other users whenever it is opened."""

    def __init__(self, path: Path) -> None:
        what, cure = Note("records.desk"), Note("records.check_option")
        super().__init__(SideFile(path, DESK_STEPS, 0x52414744, what, cure=cure))

    @contextmanager
    def _begun(self, block: AbstractContextManager[object], make: bool) -> Iterator[Transaction]:
        with super()._begun(block, make) as db:
            _close_to_others(self._file.path)  # only now is it known to be ours
            yield db


def _close_to_others(path: Path) -> None:
    """Earlier releases let every user read customers' addresses. A group that may write stays."""
    with suppress(OSError):  # only its owner can change it
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & stat.S_IROTH:
            path.chmod(mode & (0o770 if mode & stat.S_IWGRP else 0o700))
