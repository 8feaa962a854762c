"""The tables, in a schema of their own. To change them, add a step; a released one is never edited.

The format's version is the number of steps that a database has been through.
"""

from collections.abc import Callable
from itertools import takewhile

from psycopg import errors, sql

from rag.errors import StoreError
from rag.location import DatabaseUrl
from rag.messages import Note
from rag.store.postgres.connecting import Connection
from rag.store.postgres.index_tables import INDEX_TABLES, INDEX_TABLES_2
from rag.store.postgres.service_tables import SERVICE_TABLES, SERVICE_TABLES_2
from rag.store.stored_notes import SENTENCE_COLUMNS

SCHEMA = "policy_rag"


def _store_notes(connection: Connection) -> None:
    """Schema 3 holds notes in place of English sentences."""
    # This waits for a document that an earlier release is entering, and ends that release's build.
    connection.execute("UPDATE state SET build = DEFAULT")
    for table, column, upgraded in SENTENCE_COLUMNS:
        found = connection.execute(f"SELECT DISTINCT {column} FROM {table} WHERE {column} NOTNULL")
        sentences = [sentence for (sentence,) in found]
        connection.execute(
            f"UPDATE {table} SET {column} = notes FROM unnest(%s::text[], %s::text[]) "
            f"AS new (sentence, notes) WHERE {column} = sentence",
            [sentences, list(map(upgraded, sentences))],
        )


STEPS: list[str | Callable[[Connection], None]] = [
    INDEX_TABLES + SERVICE_TABLES,
    INDEX_TABLES_2 + SERVICE_TABLES_2,
    _store_notes,
]

_MIGRATION_LOCK = 0x72616700 << 32
_INSTALLED_PGVECTOR = "SELECT extversion FROM pg_extension WHERE extname = 'vector'"
_OLDEST_PGVECTOR = (0, 8)  # the first that goes on scanning until a filter is satisfied
# Its changelog: 0.8.3 mends corruption when an HNSW index is vacuumed, and 0.8.4 two errors then.
_SOUND_PGVECTOR = (0, 8, 4)
# Each with the first PostgreSQL that has it. A build's statements take minutes, its lock's session
# is idle while files are read, and a question holds its transaction while a model thinks.
_TIMEOUTS = {
    "statement_timeout": 0,
    "lock_timeout": 0,
    "idle_in_transaction_session_timeout": 0,
    "idle_session_timeout": 14_00_00,
    "transaction_timeout": 17_00_00,
}
# pgvector may be in any schema. The keepalives free a vanished machine's locks within a minute.
_SETTINGS = f"""
SELECT set_config('search_path', concat_ws(', ', '{SCHEMA}', coalesce(
    (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'), 'public'
)), false);
SET jit = off;
SET default_transaction_isolation = 'read committed';
SET tcp_keepalives_idle = 20;
SET tcp_keepalives_interval = 5;
SET tcp_keepalives_count = 4
"""


def use_our_schema(connection: Connection) -> None:
    """For each new connection."""
    version = connection.info.server_version
    lifted = [f"SET {name} = 0;" for name, since in _TIMEOUTS.items() if version >= since]
    connection.execute("".join([*lifted, _SETTINGS]).encode())


def pgvector_defects(connection: Connection) -> list[Note]:
    """By the library on the server, which may be newer than the version that a database names."""
    found = connection.execute(
        "SELECT default_version FROM pg_available_extensions WHERE name = 'vector'"
    )
    return [
        Note("store.unsound_pgvector", version=version, schema=SCHEMA)
        for (version,) in found
        if _numbers_of(version) < _SOUND_PGVECTOR
    ]


def bring_up_to_date(connection: Connection, url: DatabaseUrl, *, make: bool) -> bool:
    """Migrates in one transaction, while others wait. False if there are no tables to use."""
    version = _known_version(connection, url)
    if version == len(STEPS) or not (version or make):
        return bool(version)
    connection.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
    try:
        version = _known_version(connection, url)
        with connection.transaction():
            if not version:
                _begin(connection, url)
            for step in STEPS[version:]:
                if isinstance(step, str):
                    connection.execute(step.encode())
                else:
                    step(connection)
            connection.execute("UPDATE format SET version = %s", [len(STEPS)])
    finally:
        if not connection.closed:
            connection.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
    return True


def _known_version(connection: Connection, url: DatabaseUrl) -> int:
    try:
        # Named in full, so that a user who may not use the schema is told so.
        found = connection.execute(f"SELECT version FROM {SCHEMA}.format").fetchone()
    except errors.UndefinedTable:
        return 0
    if found is None:
        raise StoreError(Note("store.partly_restored", place=url))
    if found[0] > len(STEPS):
        raise StoreError(Note("store.newer_database", place=url, format=found[0], known=len(STEPS)))
    return int(found[0])


def _begin(connection: Connection, url: DatabaseUrl) -> None:
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise StoreError(Note("store.not_utf8", place=url))
    # Azure refuses CREATE EXTENSION to an ordinary role, even with IF NOT EXISTS and nothing to do.
    if not connection.execute(_INSTALLED_PGVECTOR).rowcount:
        try:
            connection.execute("CREATE EXTENSION vector SCHEMA public")
        except (errors.InsufficientPrivilege, errors.FeatureNotSupported, errors.UndefinedFile):
            raise StoreError(Note("store.no_pgvector", place=url)) from None
    installed = connection.execute(_INSTALLED_PGVECTOR).fetchall()[0][0]
    if _numbers_of(installed) < _OLDEST_PGVECTOR:
        raise StoreError(Note("store.old_pgvector", place=url, version=installed))
    # An administrator may have made the schema, for a user who cannot.
    if not connection.execute("SELECT FROM pg_namespace WHERE nspname = %s", [SCHEMA]).rowcount:
        connection.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(SCHEMA)))
    use_our_schema(connection)
    connection.execute("CREATE TABLE format AS SELECT 0 AS version")


def _numbers_of(version: str) -> tuple[int, ...]:
    """A provider may add a suffix of its own, as in 0.8.0.vendor-1."""
    return tuple(map(int, takewhile(str.isdecimal, version.replace("-", ".").split("."))))
