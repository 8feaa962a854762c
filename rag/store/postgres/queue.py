"""The workers' queue: our tables beside Procrastinate's, and which workers are alive.

None of it is part of the index's format: the first worker makes it, and it can be made again.
Procrastinate itself is imported only by a worker, or by a build that has one.
"""

from contextlib import AbstractContextManager, suppress
from typing import Any

from rag.errors import NoIndex
from rag.store.jobs import JobCounts, Lease, LiveWorker, Submission
from rag.store.postgres.database import Database
from rag.store.postgres.pool import Connection
from rag.store.postgres.schema import SCHEMA

# What we keep beside Procrastinate's tables, and how a worker is known to be alive.
#
# None of it is part of the index's format: the first worker makes it, and it can be made again.

BEAT_SECONDS = 1.0
GONE_SECONDS = 3.0  # with no connection and no heartbeat; a live worker reconnects sooner
SILENT_SECONDS = 20.0  # with a connection but no heartbeat: frozen, or cut off

QUEUE_TABLES = """
CREATE TABLE queue_format (digest text NOT NULL);
CREATE TABLE queue_workers (  -- every release reads these columns
    id bigint PRIMARY KEY REFERENCES procrastinate_workers ON DELETE CASCADE,
    name text NOT NULL,
    version text NOT NULL,
    application text NOT NULL,  -- the application_name of all its connections
    is_unfit boolean NOT NULL DEFAULT false  -- for the present submission
);
CREATE TABLE queue_endings (  -- Procrastinate keeps no results
    job bigint PRIMARY KEY, state text NOT NULL, reason text NOT NULL, worker text NOT NULL
);
CREATE VIEW queue_presence AS
SELECT id, name, version, application, extract(epoch FROM now() - last_heartbeat) AS silence,
    application IN (
        SELECT application_name FROM pg_stat_get_activity(NULL) WHERE application_name <> ''
    ) AS is_connected
FROM queue_workers JOIN procrastinate_workers USING (id);
"""

DROP_QUEUE = f"""
DO $$ DECLARE command text; BEGIN FOR command IN
    SELECT format('DROP TABLE IF EXISTS {SCHEMA}.%I CASCADE', relname) FROM pg_class
    WHERE relnamespace = '{SCHEMA}'::regnamespace AND relname ~ '^(procrastinate|queue)_'
        AND relkind = 'r'
    UNION ALL
    SELECT format('DROP ROUTINE IF EXISTS {SCHEMA}.%I CASCADE', proname) FROM pg_proc
    WHERE pronamespace = '{SCHEMA}'::regnamespace AND proname ~ '^procrastinate_'
    UNION ALL
    SELECT format('DROP TYPE IF EXISTS {SCHEMA}.%I CASCADE', typname) FROM pg_type
    WHERE typnamespace = '{SCHEMA}'::regnamespace AND typname ~ '^procrastinate_'
LOOP EXECUTE command; END LOOP; END $$
"""


def has_queue(connection: Connection) -> bool:
    found = connection.execute("SELECT to_regclass(%s)", [f"{SCHEMA}.queue_format"])
    return found.fetchall()[0][0] is not None


# `Jobs` on Procrastinate, which is imported only by a worker, or by a build that has one.

_LIVE = "FROM queue_presence WHERE is_connected AND silence < %s"
_COUNTS = f"""
SELECT count(*) FILTER (WHERE status = 'todo'), count(*) FILTER (WHERE status = 'doing'),
    (SELECT count(*) {_LIVE})
FROM procrastinate_jobs
"""


class PostgresJobs:
    """`Jobs` in the index's own database."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def counts(self) -> JobCounts:
        rows = self._about_live_workers(_COUNTS)
        return JobCounts(*rows[0]) if rows else JobCounts(0, 0, 0)

    def workers(self) -> list[LiveWorker]:
        return [
            LiveWorker(*row) for row in self._about_live_workers(f"SELECT name, version {_LIVE}")
        ]

    def check_attendable(self) -> None:
        self._database.exists()

    def submitting(self, version: str) -> AbstractContextManager[Submission]:
        from rag.store.postgres.queue_procrastinate import submitting

        return submitting(self._database, version)

    def attending(self, worker: LiveWorker) -> AbstractContextManager[Lease]:
        from rag.store.postgres.queue_procrastinate import attending

        return attending(self._database, worker)

    def _about_live_workers(self, query: str) -> list[Any]:
        with suppress(NoIndex), self._database.transaction() as connection:
            if has_queue(connection):
                return connection.execute(query.encode(), [SILENT_SECONDS]).fetchall()
        return []
