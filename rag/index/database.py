"""The SQLite file that is the truth of an index: its schema, and how it is opened."""

import json
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from rag.errors import NoIndex, StoreError
from rag.models.embedders import EmbedderId

FORMAT_VERSION = 1
FILE_NAME = "index.sqlite"
CANNOT_WRITE = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_FULL,
)

_SCHEMA = f"""
BEGIN;
CREATE TABLE manifest (json TEXT NOT NULL);
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL UNIQUE,  -- absolute, as the file system spells it
    name TEXT NOT NULL,         -- as it is cited
    digest TEXT NOT NULL,
    reader TEXT NOT NULL,
    title TEXT NOT NULL,
    pages INTEGER NOT NULL,
    paged INTEGER NOT NULL,
    first_passage INTEGER,
    last_passage INTEGER,
    facts TEXT NOT NULL
);
CREATE INDEX documents_by_name ON documents (name);
CREATE TABLE left_out (  -- files that were skipped, or are copies of an indexed one
    path BLOB PRIMARY KEY, name TEXT NOT NULL, digest TEXT, reader TEXT, reason TEXT, copy_of TEXT
);
CREATE TABLE pages (
    document INTEGER NOT NULL, number INTEGER NOT NULL, printed TEXT, ocr INTEGER NOT NULL,
    problem TEXT, text TEXT NOT NULL, PRIMARY KEY (document, number)
);
CREATE INDEX odd_pages ON pages (document) WHERE ocr OR problem IS NOT NULL;
CREATE TABLE passages (  -- an id is never used twice, so an old FAISS file cannot mislead
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document INTEGER NOT NULL, page INTEGER NOT NULL, section TEXT,
    heading TEXT NOT NULL, text TEXT NOT NULL, digest BLOB NOT NULL,
    first_sentence INTEGER NOT NULL, last_sentence INTEGER NOT NULL
);
CREATE INDEX passages_by_document ON passages (document, digest);
CREATE TABLE sentences (  -- with their character offsets on the page
    document INTEGER NOT NULL, number INTEGER NOT NULL,
    first_page INTEGER NOT NULL, last_page INTEGER NOT NULL, label TEXT, json TEXT NOT NULL,
    PRIMARY KEY (document, number)
);
CREATE INDEX sentences_by_page ON sentences (document, first_page);
CREATE INDEX sentences_by_label ON sentences (label, document) WHERE label IS NOT NULL;
CREATE TABLE vectors (  -- float16, by the digest of the embedded text
    embedder TEXT NOT NULL, digest BLOB NOT NULL, vector BLOB NOT NULL,
    PRIMARY KEY (embedder, digest)
);
CREATE VIRTUAL TABLE keywords USING fts5 (heading, text, tokenize = 'ascii');
CREATE VIRTUAL TABLE keyword_counts USING fts5vocab (keywords, 'row');
INSERT INTO manifest VALUES ('{{}}');
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass
class Manifest:
    paths: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)  # forgotten files inside those paths
    embedder: EmbedderId | None = None
    dimension: int = 0
    vector_file: str | None = None
    vectors_current: bool = False  # the FAISS file holds every passage and no other
    passages: int = 0
    stated: dict[str, dict[str, str]] = field(default_factory=dict)  # from editions.toml
    revision: str = ""  # differs after every write

    @classmethod
    def read(cls, connection: sqlite3.Connection) -> "Manifest":
        fields = json.loads(connection.execute("SELECT json FROM manifest").fetchone()[0])
        embedder = fields.pop("embedder", None)
        return cls(**fields, embedder=embedder and EmbedderId(**embedder))

    def write(self, connection: sqlite3.Connection) -> None:
        self.revision = secrets.token_hex(8)
        connection.execute("UPDATE manifest SET json = ?", [json.dumps(asdict(self))])


def ocr_cache_of(folder: Path) -> str:
    return str(folder.resolve() / "ocr")


def no_index(folder: Path) -> StoreError:
    return NoIndex(f"no index at {folder}; build one with: rag index PATH --index {folder}")


def open_for_reading(folder: Path) -> sqlite3.Connection:
    """A connection that sees one unchanging state of the index, whatever a build does."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise no_index(folder)
    uri = f"{path.resolve().as_uri()}?mode=ro"
    try:
        return _begin(folder, uri)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in CANNOT_WRITE:
            raise
    # Readers and the writer meet in a small shared file. On a read-only or full disk it cannot
    # be made, but neither can a build write there; so read without it.
    if (folder / f"{FILE_NAME}-wal").exists() and os.name == "posix":
        return _begin(folder, f"{uri}&vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE")
    return _begin(folder, f"{uri}&immutable=1")


def _begin(folder: Path, uri: str, *setup: str) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
    try:
        for statement in (*setup, "BEGIN"):
            connection.execute(statement)
        if not _version(connection, folder):
            raise no_index(folder)
    except BaseException:
        connection.close()
        raise
    return connection


def open_for_writing(folder: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(folder / FILE_NAME, timeout=30)
    try:
        if not _version(connection, folder):
            connection.execute("PRAGMA journal_mode = WAL")
            connection.executescript(_SCHEMA)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA journal_size_limit = 16000000")
    except BaseException:
        connection.close()
        raise
    return connection


def _version(connection: sqlite3.Connection, folder: Path) -> int:
    version = int(connection.execute("PRAGMA user_version").fetchone()[0])
    if version > FORMAT_VERSION:
        raise StoreError(
            f"the index at {folder} has format {version}, newer than this policy-rag's "
            f"{FORMAT_VERSION}; upgrade policy-rag, or rebuild with: rag index PATH --rebuild "
            f"--index {folder}"
        )
    return version


@contextmanager
def explaining_failures(folder: Path) -> Iterator[None]:
    """Turns what SQLite and the file system raise into one line about the index."""
    damaged = (
        f"the index at {folder} is damaged; rebuild it with: rag index PATH --rebuild "
        f"--index {folder}"
    )
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            message = f"cannot write to {folder}: the disk is full or failing; free space and retry"
        elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_BUSY):
            message = f"cannot use the index at {folder}: {error}"
        else:
            message = damaged
        raise StoreError(message) from error
    except json.JSONDecodeError as error:
        raise StoreError(damaged) from error
    except OSError as error:
        raise StoreError(f"{error.filename or folder}: {error.strerror or error}") from error
