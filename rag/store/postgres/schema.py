"""The tables, in a schema of their own, and how they hold paths, texts and ids.

To change them, add a step; a released one is never edited. The format's version is the number of
steps that a database has been through.
"""

from collections.abc import Callable
from itertools import takewhile
from pathlib import Path

from psycopg import errors, sql

from rag.errors import StoreError
from rag.location import DatabaseUrl
from rag.messages import Note
from rag.paths import as_path
from rag.store.postgres.pool import Connection
from rag.store.stored_notes import SENTENCE_COLUMNS

# A passage's id is its document's id followed by this many bits of its own number. So workers
# need not agree on ids, and a filter on documents needs no join.
NUMBER_BITS = 20


def passage_ids(document: int) -> range:
    """Every id that a passage of this document could have."""
    return range(document << NUMBER_BITS, (document + 1) << NUMBER_BITS)


def stored_path(path: Path) -> bytes:
    """The same on every system, since Windows may index what Linux serves."""
    return path.as_posix().encode("utf-8", "surrogateescape")


def path_from(stored: bytes) -> Path:
    return Path(as_path(stored.decode("utf-8", "surrogateescape")))


def storable(text: str) -> str:
    """PostgreSQL's text holds no NUL and no half of a surrogate pair. Offsets stay as they are."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def storable_row(*values: object) -> list[object]:
    return [storable(value) if isinstance(value, str) else value for value in values]


# The tables of an index: format 1, and what format 2 changes.

INDEX_TABLES = """
CREATE TABLE state (  -- one row once there is an index; whoever changes the index locks it
    is_the_one boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),
    told text NOT NULL DEFAULT '{}',  -- the manifest's JSON
    revision uuid NOT NULL DEFAULT gen_random_uuid(),
    build uuid NOT NULL DEFAULT gen_random_uuid(),  -- the latest writer's
    passages bigint NOT NULL DEFAULT 0,
    terms bigint NOT NULL DEFAULT 0,
    embedded bigint NOT NULL DEFAULT 0,
    generation integer NOT NULL DEFAULT 0,  -- of the published vectors
    dimension integer NOT NULL DEFAULT 0,
    vectors_current boolean NOT NULL DEFAULT false
);
CREATE TABLE notes (  -- small things that every machine needs, such as the fitted certainty
    name text PRIMARY KEY, content bytea NOT NULL
);
CREATE SEQUENCE document_ids;
CREATE TABLE documents (
    id bigint PRIMARY KEY,
    path bytea NOT NULL,  -- absolute, with forward slashes
    name text NOT NULL,   -- as it is cited
    digest text NOT NULL,
    reader text NOT NULL,
    title text NOT NULL,
    pages integer NOT NULL,
    paged boolean NOT NULL,
    facts text NOT NULL,
    segment bigint NOT NULL,  -- which holds its terms
    lengths bytea NOT NULL,   -- of each passage, in terms
    build uuid NOT NULL       -- that entered it
);
CREATE INDEX documents_by_path ON documents USING hash (path);
CREATE INDEX documents_by_segment ON documents (segment);
CREATE TABLE left_out (  -- files that were skipped, or are copies of an indexed one
    position integer PRIMARY KEY, path bytea NOT NULL, name text NOT NULL,
    digest text, reader text NOT NULL, reason text, copy_of text
);
CREATE TABLE pages (
    document bigint, number integer, printed text, ocr boolean NOT NULL, problem text,
    text text NOT NULL, PRIMARY KEY (document, number)
);
CREATE INDEX odd_pages ON pages (document) WHERE ocr OR problem IS NOT NULL;
CREATE TABLE passages (  -- an id is its document's, followed by its own number
    id bigint PRIMARY KEY, page integer NOT NULL, section text,
    heading text NOT NULL, text text NOT NULL, digest bytea NOT NULL,
    first_sentence integer NOT NULL, last_sentence integer NOT NULL
);
CREATE TABLE sentences (
    document bigint, number integer, first_page integer NOT NULL, last_page integer NOT NULL,
    label text, json text NOT NULL, PRIMARY KEY (document, number)
);
CREATE INDEX sentences_by_page ON sentences (document, first_page);
CREATE INDEX sentences_by_label ON sentences (document, label) WHERE label IS NOT NULL;
CREATE TABLE segments (  -- the terms of one or more documents; those that were removed are not live
    id bigint PRIMARY KEY, passages integer NOT NULL, live integer NOT NULL
);
CREATE TABLE postings (
    term text COLLATE "C", segment bigint, passages integer NOT NULL, occurrences bytea NOT NULL,
    PRIMARY KEY (term, segment)
);
ALTER TABLE postings ALTER occurrences SET STORAGE EXTERNAL;
CREATE INDEX postings_by_segment ON postings (segment);
CREATE TABLE vectors (  -- by the digest of the embedded text
    embedder text COLLATE "C", digest bytea, vector halfvec NOT NULL, PRIMARY KEY (embedder, digest)
);
CREATE SEQUENCE generations AS integer;
CREATE TABLE published (  -- what vector search reads. Each generation has its own HNSW index
    generation integer, passage bigint, vector halfvec NOT NULL, PRIMARY KEY (generation, passage)
);
CREATE TABLE files (  -- the bytes of each indexed file, in parts
    digest text COLLATE "C", part integer, bytes bytea NOT NULL, PRIMARY KEY (digest, part)
);
ALTER TABLE files ALTER bytes SET STORAGE EXTERNAL;
CREATE TABLE access_rules (  -- what each file needs of its readers
    path bytea NOT NULL,
    needs text NOT NULL,
    machine text,  -- the one that read the rule files; null for an upload
    is_missing boolean NOT NULL
);
CREATE INDEX access_rules_by_path ON access_rules USING hash (path);
CREATE TABLE access_state (revision uuid NOT NULL, problems text NOT NULL);
INSERT INTO access_state VALUES (gen_random_uuid(), '{}');
"""

# Format 1 kept what each path needed. It added the rules above a link, and for a missing file those
# of its copies, at each request. Format 2 keeps the sum with each text.
INDEX_TABLES_2 = r"""
CREATE TABLE access_records (  -- what each text was last known to need, and each folder's rule
    path_digest bytea, path bytea NOT NULL, digest text COLLATE "C",
    json text NOT NULL, version bigint NOT NULL, PRIMARY KEY (path_digest, digest)
);
CREATE TABLE folder_keepers (  -- the machine that reads each indexed folder's rules
    path_digest bytea PRIMARY KEY, path bytea NOT NULL,
    machine text NOT NULL, looked timestamptz NOT NULL,
    inode text  -- by which another machine knows the very same folder
);
WITH manifest AS (  -- less the escapes that PostgreSQL's JSON refuses
    SELECT regexp_replace(told, '(?<!\\ud[89ab]..)\\ud[c-f]..|\\u0000', '\\ufffd', 'g')::json
    AS told FROM state
), keepers AS (
    INSERT INTO folder_keepers
    SELECT DISTINCT sha256(path), path, machine, now()
    FROM manifest, json_array_elements_text(told -> 'paths') AS root
    JOIN access_rules ON path = convert_to(root, 'UTF8') WHERE machine IS NOT NULL
), files AS (
    SELECT path, digest FROM documents UNION SELECT path, coalesce(digest, '') FROM left_out
), texts AS (
    SELECT path, coalesce(digest, '') AS digest, coalesce(needs, '[]')::jsonb AS needs, is_missing
    FROM files FULL JOIN access_rules USING (path)
), parts AS (
    SELECT path, digest, needs FROM texts
    UNION SELECT gone.path, gone.digest, copy.needs
    FROM texts gone JOIN texts copy USING (digest) WHERE gone.is_missing AND digest <> ''
    UNION SELECT texts.path, digest, link.needs::jsonb
    FROM manifest, json_each_text(told -> 'choices' -> 'named_as') AS named
    JOIN access_rules link ON link.path = convert_to(named.value, 'UTF8')
    JOIN texts ON position(convert_to(named.key || '/', 'UTF8') IN texts.path || '/'::bytea) = 1
), summed AS (
    SELECT path, digest, jsonb_agg(DISTINCT groups) AS needs
    FROM parts, jsonb_array_elements(needs) AS groups GROUP BY path, digest
)
INSERT INTO access_records
SELECT sha256(path), path, digest, CASE
    WHEN position('/:database/uploads/'::bytea IN path) = 1 THEN json_build_object('own', needs)
    ELSE json_build_object('needs', needs, 'rules', jsonb_array_length(needs))
END::text, 0 FROM summed;
DROP TABLE access_rules;
ALTER TABLE access_state DROP problems;
UPDATE access_state SET revision = gen_random_uuid();
"""


# The tables of the accounts, the question log and the desk's records, a step for each format.

SERVICE_TABLES = """
CREATE TABLE accounts_have_existed (  -- one row from the first account on
    is_the_one boolean PRIMARY KEY DEFAULT true CHECK (is_the_one)
);
CREATE TABLE tokens (
    digest bytea PRIMARY KEY,
    name text COLLATE "C" NOT NULL,
    groups text NOT NULL,  -- JSON
    is_admin boolean NOT NULL,
    expires timestamptz    -- of a provider's sign-in; null for a built-in account
);
CREATE UNIQUE INDEX built_in ON tokens (name) WHERE expires IS NULL;
CREATE TABLE log_retention (  -- one row once there is a question log
    is_the_one boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),
    days integer NOT NULL
);
CREATE TABLE log_entries (
    hour integer NOT NULL,  -- since 1970
    id text COLLATE "C" PRIMARY KEY,
    question text NOT NULL,
    outcome text NOT NULL,
    cited text NOT NULL,
    nearest text,
    name text,
    thumb text CHECK (thumb IN ('up', 'down')),
    comment text NOT NULL
);
CREATE INDEX log_by_hour ON log_entries (hour);
CREATE INDEX log_by_question ON log_entries USING hash (question);
CREATE TABLE log_vectors (  -- by the question's digest, since a question is too long for a key
    digest bytea PRIMARY KEY, question text NOT NULL, embedder text NOT NULL, vector bytea NOT NULL
);
CREATE UNLOGGED TABLE recent_questions (  -- for the cap, so a crash may forget them
    asker bytea PRIMARY KEY, times timestamptz[] NOT NULL
);
CREATE TABLE desk_records (
    id bigint PRIMARY KEY, customer text NOT NULL, kind text NOT NULL, order_id text,
    detail text NOT NULL, status text NOT NULL, created text NOT NULL, decided text,
    note text NOT NULL, replaced text
);
CREATE INDEX records_by_customer ON desk_records USING hash (customer);
"""

SERVICE_TABLES_2 = """
-- Format 1 knew a sign-in only by its name, so any of them may hold someone else's role.
DELETE FROM tokens WHERE expires IS NOT NULL;
ALTER TABLE tokens
    ADD issuer text COLLATE "C",
    ADD subject text COLLATE "C",
    ADD groups_unknown text,
    ADD id_token text,
    ADD CHECK ((subject IS NULL) = (expires IS NULL));
-- Every backup of format 1 must get the same id, or restoring one would pass unnoticed.
CREATE TABLE accounts_changed AS SELECT 0::bigint AS milliseconds,
    CASE WHEN EXISTS (SELECT FROM tokens) THEN '' ELSE gen_random_uuid()::text END AS id;
CREATE FUNCTION mark_accounts_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE policy_rag.accounts_changed SET milliseconds =
        greatest(milliseconds + 1, (extract(epoch FROM clock_timestamp()) * 1000)::bigint);
    RETURN NULL;
END $$;
CREATE TRIGGER marks_a_change BEFORE INSERT OR UPDATE OR DELETE ON tokens
    FOR EACH STATEMENT EXECUTE FUNCTION mark_accounts_changed();
"""


# The tables, in a schema of their own. To change them, add a step; a released one is never edited.
#
# The format's version is the number of steps that a database has been through.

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
