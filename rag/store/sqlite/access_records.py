"""The access records of an index in a folder.

They are in the index's own file, with the text. A second copy is kept with the accounts, so that
an index which is restored, deleted or rebuilt does not forget what was restricted meanwhile.
"""

import json
import os
import secrets
import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from rag.access.folders import FolderLook, is_there
from rag.access.records import FOLDER, AccessRecord, AccessRecords, Doubt, FileText, newest_of
from rag.access.rule_file import OWN_RULES
from rag.access.viewer import Needs, needs_from
from rag.errors import StoreError
from rag.messages import Note
from rag.paths import as_path, beside, make_private_folder, replace_privately
from rag.store.sqlite.connection import FILE_NAME, explaining_failures, uri_of
from rag.store.sqlite.migration import version_of
from rag.store.stored import StoredAccess

_FIRST_FORMAT = 3  # of the index, that has the table
_FORMAT_2_FILE = "access.json"
_COPY_VERSION = 1
_PATIENCE = 30  # seconds


class SqliteAccessRecords:
    """`AccessStorage`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._latest = StoredAccess("", {})

    @property
    def _copy(self) -> Path:
        return beside(self._folder, "service") / "access-records.json"

    def read(self, connection: sqlite3.Connection) -> StoredAccess:
        """The newer of each record's two copies."""
        has_table = version_of(connection) >= _FIRST_FORMAT
        own = "SELECT revision FROM access_state" if has_table else "SELECT json FROM manifest"
        revision = f"{connection.execute(own).fetchone()[0]} {_stamp_of(self._copy)}"
        if (known := self._latest).revision != revision:
            in_index = _in_table(connection) if has_table else self._in_format_2(connection)
            records = newest_of(in_index, copied := self._in_copy())
            differ = bool(_newer(records, copied) or (has_table and _newer(records, in_index)))
            known = self._latest = StoredAccess(revision, records, copies_differ=differ)
        return known

    def save(self, records: AccessRecords, *, waits: bool) -> None:
        """A question does not wait for a build, and saves only the second copy meanwhile."""
        records = newest_of(self._latest.records, self._in_copy(), records)
        if not records:
            return
        is_copied = self._write_copy(records)
        uri = f"{uri_of((self._folder / FILE_NAME).resolve())}?mode=rw"
        with (
            explaining_failures(self._folder),
            closing(sqlite3.connect(uri, uri=True, timeout=_PATIENCE if waits else 0)) as database,
            database,
        ):
            if version_of(database) >= _FIRST_FORMAT:
                _write_table(database, records)
            elif not is_copied:
                raise StoreError(Note("store.cannot_write", place=self._copy.parent))

    def note_looked_at(self, roots: Collection[Path], *, takes_over: bool) -> None:
        """There is no other machine to tell."""

    def migrate(self, connection: sqlite3.Connection) -> None:
        """Fills the new table, in the transaction that makes it."""
        _write_table(connection, self._in_format_2(connection))

    def tidy(self) -> None:
        """Deletes format 2's file, once the index has been migrated."""
        (self._folder / _FORMAT_2_FILE).unlink(missing_ok=True)

    def _in_copy(self) -> AccessRecords:
        """Empty if it is missing or damaged: the index has the records too, and mends it."""
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            stored = json.loads(self._copy.read_bytes())
            if stored["version"] == _COPY_VERSION:
                return {
                    FileText(Path(as_path(path)), digest): AccessRecord.from_json(*rest)
                    for path, digest, *rest in stored["records"]
                }
        return {}

    def _write_copy(self, records: AccessRecords) -> bool:
        rows = [[str(t.path), t.digest, r.to_json(), r.version] for t, r in records.items()]
        with suppress(OSError):
            # A folder made here would be in the way of the one that is still to be moved.
            if not self._copy.parent.exists() and (self._folder / "has-accounts").exists():
                return False
            # Under sudo it would make a folder that the server's own user cannot open.
            if os.name == "nt" or os.geteuid() == (self._folder / FILE_NAME).stat().st_uid:
                if _newer(records, self._in_copy()):
                    make_private_folder(self._copy.parent)
                    content = json.dumps({"version": _COPY_VERSION, "records": rows})
                    replace_privately(self._copy, content.encode())
                return True
        return False

    def _in_format_2(self, connection: sqlite3.Connection) -> AccessRecords:
        """Format 2 kept what each restricted folder, upload and missing file needed in a file."""
        rows = connection.execute(
            "SELECT path, digest FROM documents "
            "UNION SELECT path, coalesce(digest, '') FROM left_out"
        )
        texts = [FileText(Path(os.fsdecode(path)), digest) for path, digest in rows]
        places = _places_in(self._folder / _FORMAT_2_FILE, texts)
        if places is None and self._in_copy():  # which was made while more could be told
            return {}
        if places is None:
            unknown = (text for text in texts if not is_there(text.path))
            return {text: AccessRecord(doubt=Doubt("unknown", text.path)) for text in unknown}
        manifest = json.loads(connection.execute("SELECT json FROM manifest").fetchone()[0])
        uploads = manifest.get("choices", {}).get("uploads", [])
        records = {}
        for text in (text for text in texts if text.path in places):
            needs, folder = places[text.path], text.path.parent
            is_own = str(folder) in uploads or is_there(folder / OWN_RULES / text.path.name)
            records[text] = AccessRecord(own=needs) if is_own else _by_rules(needs)
        files = {text.path for text in texts if text.digest}
        for place in places.keys() - files:
            digest = "" if place.is_file() or place.name.startswith("glossary.") else FOLDER
            records[FileText(place, digest)] = _by_rules(places[place])
        return records


def _by_rules(needs: Needs) -> AccessRecord:
    return AccessRecord(needs=needs, rules=len(needs))


def _places_in(file: Path, texts: list[FileText]) -> dict[Path, Needs] | None:
    """None if the file is damaged, or is missing although there are rules."""
    try:
        places = json.loads(file.read_bytes())["places"]
        return {Path(as_path(place)): needs_from(needs) for place, needs in places.items()}
    except (FileNotFoundError, NotADirectoryError):
        look = FolderLook({}, {})
        ruled = (look.rules_of(path).by_folder or look.own_rule_of(path) for path, _ in texts)
        return None if any(ruled) else {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _in_table(connection: sqlite3.Connection) -> AccessRecords:
    rows = connection.execute("SELECT path, digest, json, version FROM access_records")
    return {
        FileText(Path(os.fsdecode(p)), d): AccessRecord.from_json(*rest) for p, d, *rest in rows
    }


def _write_table(connection: sqlite3.Connection, records: AccessRecords) -> None:
    if newer := _newer(records, _in_table(connection)):
        connection.executemany(
            "INSERT INTO access_records VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
            "SET json = excluded.json, version = excluded.version WHERE version < excluded.version",
            [(os.fsencode(t.path), t.digest, r.to_json(), r.version) for t, r in newer.items()],
        )
        connection.execute("UPDATE access_state SET revision = ?", [secrets.token_hex(8)])


def _newer(records: AccessRecords, copy: AccessRecords) -> AccessRecords:
    return {t: r for t, r in records.items() if t not in copy or copy[t].version < r.version}


def _stamp_of(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_ctime_ns
    return ()
