"""`Jobs` on Procrastinate, which is imported only by a worker, or by a build that has one."""

from contextlib import AbstractContextManager, suppress
from typing import Any

from rag.errors import NoIndex
from rag.store.jobs import JobCounts, Lease, LiveWorker, Submission
from rag.store.postgres import queue_tables
from rag.store.postgres.database import Database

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
        from rag.store.postgres.queue_submission import submitting

        return submitting(self._database, version)

    def attending(self, worker: LiveWorker) -> AbstractContextManager[Lease]:
        from rag.store.postgres.queue_attendance import attending

        return attending(self._database, worker)

    def _about_live_workers(self, query: str) -> list[Any]:
        with suppress(NoIndex), self._database.transaction() as connection:
            if queue_tables.has_queue(connection):
                return connection.execute(query.encode(), [queue_tables.SILENT_SECONDS]).fetchall()
        return []
