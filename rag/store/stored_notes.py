"""A page's notices and a left-out file's reason, as a column of either store holds them.

They are notes in JSON. SQLite formats before 4 and PostgreSQL schemas before 3 held English
sentences. Those are still read here, because an index on a read-only disk cannot be migrated.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

from rag.documents.notices import listed
from rag.messages import Note, from_json, to_json

_JSON_START = '[{"code": '
# What an earlier build added after the cause, if the index still had text from there.
_ENDINGS = {
    "; its last indexed text is kept": "indexing.text_kept",
    "; its last indexed text is kept (--forget drops an indexed path)": "indexing.folder_text_kept",
}
# What an earlier build said of a file, by how it began. Its other sentences came from a reader.
_SAID_BY_A_BUILD = {
    "this index was made before such files were supported": "indexing.held_back",
    "the file is empty (0 bytes)": "indexing.file_empty",
    "the uploaded file is missing, as after a restore": "indexing.lost_upload",
    "two workers died while reading it": "indexing.kills_workers",
}


def notices_to_column(notices: Sequence[Note]) -> str | None:
    """None for a page without any, which keeps it out of the index of flagged pages."""
    return to_json(notices) if notices else None


def reason_to_column(reason: Note | None) -> str | None:
    return to_json([reason]) if reason else None


@lru_cache(maxsize=4096)
def notices_from_column(column: str | None) -> tuple[Note, ...]:
    if not column:
        return ()
    if not column.startswith(_JSON_START):
        from rag.documents.stored_sentences import notes_of

        return notes_of(column)
    try:
        return from_json(column)
    except LookupError:  # a later release that shares the database has a code that this one lacks
        return (Note("store.unknown_notice"),)


@lru_cache(maxsize=4096)
def reason_from_column(column: str | None) -> Note | None:
    if not column:
        return None
    for ending, code in _ENDINGS.items():
        if column.endswith(ending):
            return Note(code, cause=reason_from_column(column.removesuffix(ending)))
    for start, code in _SAID_BY_A_BUILD.items():
        if column.startswith(start):
            return Note(code)
    return listed(notices_from_column(column))


# For the migrations: each table and column that held sentences, and what gives its new value.
SENTENCE_COLUMNS: Sequence[tuple[str, str, Callable[[str], str | None]]] = (
    ("pages", "problem", lambda column: notices_to_column(notices_from_column(column))),
    ("left_out", "reason", lambda column: reason_to_column(reason_from_column(column))),
)
