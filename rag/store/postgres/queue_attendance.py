"""A worker's end of the queue."""

import asyncio
import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from procrastinate.jobs import Status

from rag.documents.options import SECONDS_A_FILE
from rag.errors import StoreError
from rag.messages import to_json
from rag.store.jobs import Job, JobEnding, LiveWorker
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

_LONGEST_JOB = 2 * SECONDS_A_FILE  # after this a worker is stuck, and its heartbeat stops
_FORGET_AFTER = 24 * 3600  # seconds for which a dead worker stays registered


class PostgresLease:
    """`Lease` on Procrastinate."""

    def __init__(self, database: Database, session: Connection, worker: LiveWorker) -> None:
        self._database, self._session, self._worker = database, session, worker
        self._id, self._last_free = 0, time.monotonic()

    def take(self, seconds: float) -> Job | None:
        self._last_free = time.monotonic()
        with explaining_failures(self._database.url):
            wait_for_notification(self._session, 0)  # drops those that came during the last job
            if job := self._fetch():
                return job
            wait_for_notification(self._session, seconds)
        return None

    def holds(self, job: Job) -> bool:
        with self._database.transaction() as connection:
            return self._holds(connection, job)

    def finish(self, job: Job, ending: JobEnding) -> None:
        with self._database.transaction() as connection:
            if not self._holds(connection, job):
                return
            manager = manager_on(connection)
            (queued,) = manager.list_jobs(id=job.id)
            asyncio.run(manager.finish_job(queued, Status.SUCCEEDED, delete_job=True))
            reason = to_json([ending.reason] if ending.reason else [])
            connection.execute(
                "INSERT INTO queue_endings VALUES (%s, %s, %s, %s)",
                [job.id, ending.state, reason, self._worker.name],
            )
            if ending.state == "unfit":
                unfit = "UPDATE queue_workers SET is_unfit = true WHERE id = %s"
                connection.execute(unfit, [self._id])
            connection.execute(f"NOTIFY {ENDINGS_CHANNEL}".encode())

    def register(self) -> None:
        with self._database.transaction() as connection:
            self._unregister(connection)
            manager = manager_on(connection)
            asyncio.run(manager.prune_stalled_workers(_FORGET_AFTER))
            self._id = asyncio.run(manager.register_worker())
            connection.execute(
                "INSERT INTO queue_workers VALUES (%s, %s, %s, %s)",
                [self._id, *self._worker, _application_of(self._worker)],
            )

    def beat(self) -> None:
        if time.monotonic() - self._last_free < _LONGEST_JOB:
            with self._database.transaction() as connection:
                connection.execute("SET LOCAL synchronous_commit = off")
                asyncio.run(manager_on(connection).update_heartbeat(self._id))

    def leave(self) -> None:
        with self._database.transaction() as connection:
            self._unregister(connection)
            connection.execute(f"NOTIFY {ENDINGS_CHANNEL}".encode())

    def _fetch(self) -> Job | None:
        query = "SELECT is_unfit FROM queue_workers WHERE id = %s"
        standing = self._session.execute(query, [self._id]).fetchone()
        if standing is None:  # the submitter ended its lease
            self.register()
        elif standing[0]:
            return None
        job = asyncio.run(manager_on(self._session).fetch_job([self._worker.version], self._id))
        return Job(job.id, json.loads(str(job.task_kwargs["json"]))) if job and job.id else None

    def _holds(self, connection: Connection, job: Job) -> bool:
        query = "SELECT FROM procrastinate_jobs WHERE id = %s AND worker_id = %s FOR UPDATE"
        return bool(connection.execute(query, [job.id, self._id]).rowcount)

    def _unregister(self, connection: Connection) -> None:
        """By name, so that what it held when it lost the database is let go too."""
        own = "SELECT id FROM queue_workers WHERE name = %s"
        for (worker,) in connection.execute(own, [self._worker.name]).fetchall():
            asyncio.run(manager_on(connection).unregister_worker(worker))


@contextmanager
def attending(database: Database, worker: LiveWorker) -> Iterator[PostgresLease]:
    database.options["application_name"] = _application_of(worker)
    database.close()  # the connections that have another name
    with using_queue(database, JOBS_CHANNEL, make=True) as session:
        lease = PostgresLease(database, session, worker)
        try:
            lease.register()
            with every_beat(lease.beat):
                yield lease
        finally:
            with suppress(StoreError):
                lease.leave()


def _application_of(worker: LiveWorker) -> str:
    """PostgreSQL keeps only 63 characters, and only ASCII."""
    return f"policy-rag worker {hashlib.sha256(worker.name.encode()).hexdigest()[:16]}"
