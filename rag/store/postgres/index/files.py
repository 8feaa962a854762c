"""The files that a database holds: each indexed one by its digest, and small ones by name."""

import hashlib
from pathlib import Path
from typing import BinaryIO

from rag.errors import DocumentError, system_cause
from rag.messages import Note
from rag.store.postgres.pool import Connection

# The bytes of the indexed files, by their digest, so that no server needs their folder.

_PART_BYTES = 2**20


def has_file(connection: Connection, digest: str) -> bool:
    found = connection.execute("SELECT FROM files WHERE digest = %s AND part = 0", [digest])
    return bool(found.rowcount)


def keep_file(connection: Connection, path: Path, digest: str) -> None:
    """As `Store.keep_file`. It is stored whole or not at all."""
    if has_file(connection, digest):
        return
    read, part = hashlib.sha256(), 0
    try:
        with connection.transaction(), path.open("rb") as file:
            while content := file.read(_PART_BYTES):
                read.update(content)
                connection.execute(
                    "INSERT INTO files VALUES (%s, %s, %b) ON CONFLICT DO NOTHING",
                    [digest, part, content],
                )
                part += 1
            if read.hexdigest() != digest:
                raise DocumentError(Note("store.file_changed"))
    except OSError as error:
        raise DocumentError(Note("store.file_unreadable", cause=system_cause(error))) from error


def copy_file(connection: Connection, digest: str, target: BinaryIO) -> bool:
    """Writes the bytes with this digest to `target`. False if the database lacks them."""
    parts = connection.cursor(binary=True).stream(
        "SELECT bytes FROM files WHERE digest = %s ORDER BY part", [digest]
    )
    return sum(target.write(content) for (content,) in parts) > 0


def drop_unused_files(connection: Connection) -> None:
    """Deletes the bytes that nothing needs. A copy needs its own, in case its original goes."""
    connection.execute(
        "DELETE FROM files f WHERE NOT EXISTS (SELECT FROM documents WHERE digest = f.digest) "
        "AND NOT EXISTS (SELECT FROM left_out WHERE digest = f.digest AND copy_of IS NOT NULL)",
        prepare=False,
    )


# Small things that every machine needs, by name.


def read_small_file(connection: Connection, name: str) -> bytes | None:
    found = connection.execute("SELECT content FROM notes WHERE name = %s", [name]).fetchone()
    return found[0] if found else None


def write_small_file(connection: Connection, name: str, content: bytes) -> None:
    if not content:
        connection.execute("DELETE FROM notes WHERE name = %s", [name])
        return
    connection.execute(
        "INSERT INTO notes VALUES (%s, %s) ON CONFLICT (name) DO UPDATE SET content = %s",
        [name, content, content],
    )
