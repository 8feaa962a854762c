"""The format of an index in a folder: its tables, their migrations and the stored manifest.

To change the format, add a step. A released step is never edited.
"""

import json
import secrets
import sqlite3
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from rag.models.embedders import EmbedderId
from rag.paths import as_path, replace_privately
from rag.store.sqlite.migration import Step, statements, version_of
from rag.store.stored import Choices, Manifest, with_paths
from rag.store.stored_notes import SENTENCE_COLUMNS

_VERSION_1 = """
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
INSERT INTO manifest VALUES ('{}');
"""

# Format 2 adds fields, each with a default, to the JSON of the manifest, facts and sentences.
# Its number keeps an earlier release from misreading them; readers need not wait for it.
NEW_FIELDS = statements()

# Format 3 keeps who may read each text with that text. `SqliteAccessRecords` fills the table from
# format 2's access.json, and until then reads that file, so readers need not wait for this either.
ACCESS_RECORDS = statements(
    "CREATE TABLE access_records (path BLOB NOT NULL, digest TEXT NOT NULL, json TEXT NOT NULL,"
    " version INTEGER NOT NULL, PRIMARY KEY (path, digest))",
    "CREATE TABLE access_state (revision TEXT NOT NULL)",
    "INSERT INTO access_state VALUES ('')",
)

NOTES_FORMAT = 4


def upgraded_manifest(text: str) -> str:
    """The manifest of any earlier format, as format 4 has it."""
    fields = json.loads(text)
    # Only format 1 had no choices. It skipped the sheets and slides in its folders.
    fields.setdefault("choices", {"holds_back": bool(fields.get("paths"))})
    # Earlier formats kept the glossaries among the stated editions, under a key that is no path.
    if glossaries := fields.get("stated", {}).pop(":glossaries", None):
        fields["glossaries"] = glossaries
    return json.dumps(fields)


def _store_notes(connection: sqlite3.Connection) -> None:
    """Format 4 holds notes in place of English sentences, and has a field for the glossaries."""
    for table, column, upgraded in SENTENCE_COLUMNS:
        rows = connection.execute(f"SELECT {column}, rowid FROM {table} WHERE {column} NOT NULL")
        connection.executemany(
            f"UPDATE {table} SET {column} = ? WHERE rowid = ?",
            [(upgraded(sentence), row) for sentence, row in rows],
        )
    (manifest,) = connection.execute("SELECT json FROM manifest").fetchone()
    connection.execute("UPDATE manifest SET json = ?", [upgraded_manifest(manifest)])


STEPS: list[Step] = [statements(*_VERSION_1.split(";\n")), NEW_FIELDS, ACCESS_RECORDS, _store_notes]
# A reader leaves an index as it is, perhaps on a read-only disk, if it lacks only these steps.
READABLE_WITHOUT = (NEW_FIELDS, ACCESS_RECORDS, _store_notes)


# The manifest as it is stored: one row of JSON, which also names the FAISS file.

_COPY = "paths.json"


@dataclass(frozen=True, kw_only=True)
class IndexState(Manifest):
    """The manifest, and what only this store needs to know."""

    vector_file: str | None = None
    vectors_current: bool = False  # the FAISS file holds every passage and no other

    @classmethod
    def read(cls, connection: sqlite3.Connection) -> Self:
        text = connection.execute("SELECT json FROM manifest").fetchone()[0]
        is_earlier = version_of(connection) < NOTES_FORMAT
        return cls.from_json(upgraded_manifest(text) if is_earlier else text)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        embedder = fields.pop("embedder", None)
        choices = Choices(**fields.pop("choices", {}))
        embedder = embedder and EmbedderId(**embedder)
        state = cls(**fields, embedder=embedder, choices=choices)
        return with_paths(state, as_path)  # it may have been written under another locale

    def written(self, connection: sqlite3.Connection) -> Self:
        """Stores it under a new revision, and returns it with that."""
        state = replace(self, revision=secrets.token_hex(8))
        connection.execute("UPDATE manifest SET json = ?", [state.to_json()])
        return state

    def to_json(self) -> str:
        fields = {**vars(self), "embedder": self.embedder and asdict(self.embedder)}
        fields["choices"] = asdict(self.choices)
        # An earlier release rebuilds from the copy, and lacks these fields.
        if not self.glossaries:
            del fields["glossaries"]
        if not self.choices.stated:
            del fields["choices"]["stated"]
        return json.dumps(fields)


def keep_copy(folder: Path, state: IndexState) -> None:
    """What an index was told cannot be read from the folders again, so it is kept twice."""
    told = IndexState(
        paths=state.paths, excluded=state.excluded, choices=state.choices, embedder=state.embedder
    )
    with suppress(OSError):  # the index itself has it
        replace_privately(folder / _COPY, told.to_json().encode())


def copy_in(folder: Path) -> IndexState:
    """What `keep_copy` left. Empty if it is gone or damaged too."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        return IndexState.from_json((folder / _COPY).read_text(encoding="utf-8"))
    return IndexState()
