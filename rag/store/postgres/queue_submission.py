"""The submitter's end of the queue."""

import asyncio
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from procrastinate import jobs
from psycopg import errors

from rag.errors import StoreError
from rag.messages import Note, from_json
from rag.store.jobs import JobArguments, JobEnding
from rag.store.postgres import queue_tables
from rag.store.postgres.connecting import Connection
from rag.store.postgres.database import Database
from rag.store.postgres.failures import explaining_failures
from rag.store.postgres.queue_manager import (
    ENDINGS_CHANNEL,
    JOBS_CHANNEL,
    every_beat,
    manager_on,
    using_queue,
    wait_for_notification,
)

log = logging.getLogger(__name__)

# A job no longer names a worker that left or whose lease was ended. It still names one that died.
_ORPHANS = """
DELETE FROM procrastinate_jobs j WHERE status = 'doing' AND (worker_id IS NULL OR worker_id IN (
    SELECT id FROM queue_presence WHERE NOT is_connected AND silence > %s
)) RETURNING id, (SELECT name FROM queue_workers w WHERE w.id = j.worker_id)
"""
_DISCONNECT = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = %s"


class PostgresSubmission:
    """`Submission` on Procrastinate."""

    def __init__(self, database: Database, session: Connection, version: str) -> None:
        self._database, self._session, self._version = database, session, version

    def submit(self, arguments: JobArguments) -> int:
        # As text, since jsonb refuses the undecodable bytes that a path may hold.
        job = jobs.Job(
            queue=self._version,
            task_name="index",
            task_kwargs={"json": json.dumps(arguments)},
            lock=None,
            queueing_lock=None,
        )
        with explaining_failures(self._database.url):
            deferred = manager_on(self._session).defer_job(job)
            self._session.execute(f"NOTIFY {JOBS_CHANNEL}".encode())
        assert deferred.id
        return deferred.id

    def withdraw(self) -> list[int]:
        with explaining_failures(self._database.url):
            manager = manager_on(self._session)
            waiting = [job.id for job in manager.list_jobs(status="todo") if job.id]
            # One that a worker has taken meanwhile is not cancelled.
            return [job for job in waiting if manager.cancel_job_by_id(job, delete_job=True)]

    def endings(self, seconds: float) -> dict[int, JobEnding]:
        with explaining_failures(self._database.url):
            wait_for_notification(self._session, seconds)
            told = "DELETE FROM queue_endings RETURNING job, state, reason, worker"
            endings = {
                job: JobEnding(state, next(iter(from_json(reason)), None), worker)
                for job, state, reason, worker in self._session.execute(told)
            }
            for job, worker in self._session.execute(_ORPHANS, [queue_tables.GONE_SECONDS]):
                endings[job] = JobEnding("lost" if worker else "interrupted", worker=worker or "")
        return endings


@contextmanager
def submitting(database: Database, version: str) -> Iterator[PostgresSubmission]:
    with (
        using_queue(database, ENDINGS_CHANNEL, make=False) as session,
        every_beat(lambda: _end_expired_leases(database)),
    ):
        _clear(session)
        try:
            yield PostgresSubmission(database, session, version)
        finally:
            with suppress(StoreError), explaining_failures(database.url):
                _clear(session)


def _clear(session: Connection) -> None:
    session.execute("DELETE FROM procrastinate_jobs")
    session.execute("DELETE FROM queue_endings")
    session.execute("UPDATE queue_workers SET is_unfit = false WHERE is_unfit")


def _end_expired_leases(database: Database) -> None:
    """Disconnects each frozen worker, which may hold a lock that the whole build waits for."""
    with database.transaction() as connection:
        silent = connection.execute(
            "SELECT id, name, application FROM queue_presence WHERE is_connected AND silence > %s",
            [queue_tables.SILENT_SECONDS],
        )
        for worker, name, application in silent.fetchall():
            log.warning(Note("store.worker_silent", name=name))
            # Only its own role may; otherwise the server's timeouts free its locks.
            with suppress(errors.InsufficientPrivilege), connection.transaction():
                connection.execute(_DISCONNECT, [application])
            asyncio.run(manager_on(connection).unregister_worker(worker))
