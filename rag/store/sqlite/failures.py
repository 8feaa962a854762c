"""Says what went wrong with an index, and tells damage from a full, busy or distant disk."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rag.errors import NoIndex, StoreError, file_failure
from rag.messages import Note
from rag.paths import is_on_network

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
