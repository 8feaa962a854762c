"""Opens an index's SQLite file on any disk and at any earlier version, and explains failures."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from rag.errors import IndexBusy, NoIndex, StoreError, file_failure
from rag.messages import Note
from rag.paths import is_on_network, make_private_folder
from rag.store.sqlite.migration import migrate, version_of
from rag.store.sqlite.schema import ACCESS_RECORDS, READABLE_WITHOUT, STEPS

# Says what went wrong with an index, and tells damage from a full, busy or distant disk.

_CANNOT_WRITE = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_PERM,
)
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def no_index(folder: Path) -> StoreError:
    return NoIndex(Note("store.no_index", place=folder))


def _code_of(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def is_damage(error: Exception) -> bool:
    """Whether the file is at fault, and not the disk, the network, a lock or the memory."""
    return _code_of(error) not in (*_CANNOT_WRITE, *_BUSY, sqlite3.SQLITE_NOMEM)


@contextmanager
def explaining_failures(folder: Path) -> Iterator[None]:
    """Turns what SQLite and the file system raise into one line about the index."""
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(_explained(error, folder)) from error
    except json.JSONDecodeError as error:
        raise StoreError(Note("store.damaged", place=folder)) from error
    except OSError as error:
        raise file_failure(error, folder) from error


def _explained(error: sqlite3.Error, folder: Path) -> Note:
    code = _code_of(error)
    if is_damage(error):
        return Note("store.damaged", place=folder)
    if code != sqlite3.SQLITE_FULL and is_on_network(folder):
        if code in _BUSY:
            return Note("store.share_busy", place=folder, cause=error)
        return Note("store.share_failed", place=folder, cause=error)
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return Note("store.disk_full", place=folder)
    return Note("store.cannot_use", place=folder, cause=error)


def cannot_write(error: Exception) -> bool:
    return _code_of(error) in _CANNOT_WRITE


# Opens an index's SQLite file, on any disk and at any earlier version.

FILE_NAME = "index.sqlite"
_MADE_EARLIER = {"build.lock", "has-accounts", "last-logged.json"}  # before it is an index
_PATIENCE = 30  # seconds to wait for a lock


class _Outdated(Exception):
    """The index has an earlier format."""


FillTable = Callable[[sqlite3.Connection], None]  # with the access records of format 2


def open_for_reading(folder: Path, fill: FillTable) -> sqlite3.Connection:
    """A connection that sees one unchanging state of the index, whatever a build does."""
    try:
        return _open_as_it_is(folder)
    except _Outdated:
        _upgrade(folder, fill)
    return _open_as_it_is(folder)


def _open_as_it_is(folder: Path) -> sqlite3.Connection:
    path = folder / FILE_NAME
    if not path.is_file():
        raise no_index(folder)
    uri = uri_of(path.resolve())
    try:
        return _begin(folder, f"{uri}?mode=ro")
    except sqlite3.OperationalError as error:
        if not cannot_write(error):
            raise
    if (folder / f"{FILE_NAME}-journal").exists():  # a killed build's, which must be rolled back
        return _begin(folder, f"{uri}?mode=rw")
    # Readers and the writer meet in a small shared file. On a read-only or full disk it cannot
    # be made, but neither can a build write there; so read without it.
    if (folder / f"{FILE_NAME}-wal").exists():
        unlocked = "win32-none" if os.name == "nt" else "unix-none"
        return _begin(folder, f"{uri}?mode=ro&vfs={unlocked}", "PRAGMA locking_mode = EXCLUSIVE")
    return _begin(folder, f"{uri}?mode=ro&immutable=1")


def uri_of(path: PurePath) -> str:
    """SQLite takes no host in a URI: a share, //nas/docs, has to be a part of the path."""
    place = path.as_posix()
    return "file://" + quote(os.fsencode(place if place.startswith("/") else f"/{place}"), "/:")


def _begin(folder: Path, uri: str, *setup: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        uri, uri=True, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
    )
    try:
        for statement in (*setup, "BEGIN"):
            connection.execute(statement)
        version = _known_version(connection, folder)
        if not version:
            raise no_index(folder)
        if any(step not in READABLE_WITHOUT for step in STEPS[version:]):
            raise _Outdated
    except BaseException:
        connection.close()
        raise
    return connection


def _upgrade(folder: Path, fill: FillTable) -> None:
    """Migrates under the build's lock, as the earlier release may still be building."""
    try:
        with build_lock(folder, wait=_PATIENCE):
            open_for_writing(folder, fill).close()
    except (OSError, sqlite3.OperationalError) as error:
        if isinstance(error, sqlite3.Error) and not cannot_write(error):
            raise
        raise StoreError(Note("store.cannot_upgrade", place=folder)) from error


def migrate_index(connection: sqlite3.Connection, fill: FillTable) -> None:
    """Runs the steps that are due, in the caller's transaction."""
    version = version_of(connection)
    migrate(connection, STEPS)
    if version and ACCESS_RECORDS in STEPS[version:]:
        fill(connection)


def open_for_writing(folder: Path, fill: FillTable) -> sqlite3.Connection:
    """Makes the tables or migrates them. The caller holds the build's lock."""
    if not (folder / FILE_NAME).exists():
        (folder / FILE_NAME).touch(0o600)  # SQLite gives its other files the same permissions
        if {path.name for path in folder.iterdir()} <= {FILE_NAME, *_MADE_EARLIER}:
            with suppress(OSError):  # a volume that belongs to another user
                folder.chmod(0o700)
    connection = sqlite3.connect(folder / FILE_NAME, timeout=_PATIENCE)
    try:
        version = _known_version(connection, folder)
        # WAL lets questions run during a build, but needs memory that two machines cannot share.
        connection.execute(f"PRAGMA journal_mode = {'DELETE' if is_on_network(folder) else 'WAL'}")
        if version < len(STEPS):
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                migrate_index(connection, fill)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA journal_size_limit = 16000000")
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def build_lock(folder: Path, *, wait: float = 0) -> Iterator[None]:
    from filelock import FileLock, Timeout

    make_private_folder(folder)
    lock = FileLock(folder / "build.lock")
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise IndexBusy(Note("store.busy", place=folder)) from None
    try:
        yield
    finally:
        lock.release()


def _known_version(connection: sqlite3.Connection, folder: Path) -> int:
    if (version := version_of(connection)) > len(STEPS):
        raise StoreError(Note("store.newer_folder", place=folder, format=version, known=len(STEPS)))
    return version
