"""The access records in a database, and which machine reads each folder's rules.

The machine that last indexed a folder stores what its files need, and so does any that sees the
very same folder. The others obey what is stored.
"""

import secrets
import socket
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from rag.access.records import AccessRecord, AccessRecords, FileText
from rag.paths import make_private_folder, replace_privately
from rag.store.postgres.database import Database
from rag.store.postgres.pool import Connection
from rag.store.postgres.schema import path_from, stored_path
from rag.store.stored import Keeper, StoredAccess

_LAST_COMMON_INODE = 256  # up to here, as at the top of a disk, different folders share numbers


class PostgresAccessRecords:
    """`AccessStorage`. `name_file` holds this machine's random name."""

    def __init__(self, database: Database, name_file: Path) -> None:
        self._database, self._name_file = database, name_file
        self._latest: tuple[str, AccessRecords] = "", {}

    def read(self, connection: Connection | None = None) -> StoredAccess:
        """As that connection's transaction sees them, or as they are now."""
        if connection is None:
            with self._database.transaction() as own:
                return self.read(own)
        revision = connection.execute("SELECT revision::text FROM access_state").fetchall()[0][0]
        known_revision, records = self._latest
        if known_revision != revision:
            rows = connection.execute("SELECT path, digest, json, version FROM access_records")
            records = {
                FileText(path_from(p), d): AccessRecord.from_json(*rest) for p, d, *rest in rows
            }
            self._latest = revision, records
        rows = connection.execute(
            "SELECT path, machine, inode, looked, extract(epoch FROM now() - looked) "
            "FROM folder_keepers"
        )
        own_name, keepers = self._machine(), {}
        for path, machine, inode, looked, age in rows:
            root, is_own = path_from(path), machine == own_name
            is_in_sight = is_own or (inode is not None and inode == _inode_of(root))
            host = machine.partition(" ")[0]
            keepers[root] = Keeper(is_own, is_in_sight, host, looked, float(age))
        return StoredAccess(revision, records, keepers)

    def save(self, records: AccessRecords, *, waits: bool) -> None:
        if not records:
            return
        columns = [
            [stored_path(text.path) for text in records],
            [text.digest for text in records],
            [record.to_json() for record in records.values()],
            [record.version for record in records.values()],
        ]
        with self._database.transaction() as connection:
            connection.execute("UPDATE access_state SET revision = gen_random_uuid()")
            connection.execute(
                "INSERT INTO access_records SELECT sha256(path), * FROM unnest(%s::bytea[], "
                "%s::text[], %s::text[], %s::bigint[]) AS new (path, digest, json, version) "
                "ON CONFLICT (path_digest, digest) DO UPDATE "
                "SET json = excluded.json, version = excluded.version "
                "WHERE access_records.version < excluded.version",
                columns,
            )

    def note_looked_at(self, roots: Collection[Path], *, takes_over: bool) -> None:
        if takes_over and not self._name_file.exists():
            make_private_folder(self._name_file.parent)
            replace_privately(self._name_file, secrets.token_hex(8).encode())
        roots = list(set(roots))
        with self._database.transaction() as connection:
            connection.execute(
                "INSERT INTO folder_keepers AS old SELECT sha256(path), path, %(machine)s, now(), "
                "inode FROM unnest(%(paths)s::bytea[], %(inodes)s::text[]) AS new (path, inode) "
                "ON CONFLICT (path_digest) DO UPDATE "
                "SET looked = now(), inode = coalesce(excluded.inode, old.inode), "
                "machine = CASE WHEN %(takes_over)s THEN excluded.machine ELSE old.machine END "
                "WHERE %(takes_over)s OR old.machine = excluded.machine "
                "OR old.inode = excluded.inode",
                {
                    "machine": self._machine(),
                    "paths": list(map(stored_path, roots)),
                    "inodes": list(map(_inode_of, roots)),
                    "takes_over": takes_over,
                },
            )

    def _machine(self) -> str:
        """This machine's name. It includes the host's, as a container's image may copy the file."""
        with suppress(OSError):
            return f"{socket.gethostname()} {self._name_file.read_bytes().hex()[:32]}"
        return ""


def _inode_of(root: Path) -> str | None:
    """It is the same through any mount of a share, and differs for a copy."""
    with suppress(OSError):
        if (inode := root.stat().st_ino) > _LAST_COMMON_INODE:
            return str(inode)
    return None
