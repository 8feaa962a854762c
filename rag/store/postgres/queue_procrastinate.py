"""Both ends of the queue on Procrastinate: a build's submission, and a worker's lease.

Its own worker loop is not used: that runs a job on a thread that no signal can stop, and ends
when the database restarts. Only the manager's documented methods are called. What we need beyond
them (the schema's text, a connector's query methods and some columns) may change in a minor
release, so pyproject.toml allows only one, and tests/store/test_procrastinate.py lists it all.
"""

import asyncio
import hashlib
import json
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, LiteralString

import psycopg
from procrastinate import SyncPsycopgConnector, jobs
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from psycopg import errors, sql

from rag.documents.blocks import SECONDS_A_FILE
from rag.errors import StoreError
from rag.messages import Note, from_json, to_json
from rag.store.jobs import Job, JobArguments, JobEnding, LiveWorker, QueueMismatch
from rag.store.postgres import queue
from rag.store.postgres.database import Database, Lock
from rag.store.postgres.failures import explaining_failures
from rag.store.postgres.pool import Connection

# Procrastinate's tables and its job manager, on our connections.
#
# Its own worker loop is not used: that runs a job on a thread that no signal can stop, and ends
# when the database restarts. Only the manager's documented methods are called. What we need beyond
# them (the schema's text, a connector's query methods and some columns) may change in a minor
# release, so pyproject.toml allows only one, and tests/store/test_procrastinate.py lists it all.

JOBS_CHANNEL, ENDINGS_CHANNEL = "policy_rag_jobs", "policy_rag_endings"

_TABLES = SchemaManager.get_schema() + queue.QUEUE_TABLES
_DIGEST = hashlib.sha256(_TABLES.encode()).hexdigest()


class _Connector(SyncPsycopgConnector):
    """Runs the manager's queries inside a transaction of ours. Its coroutines simply block."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection

    def execute_query_all(self, query: LiteralString, **arguments: Any) -> list[dict[str, Any]]:
        try:
            return self.execute_query_all_with_connection(self._connection, query, **arguments)
        except ConnectorException as error:  # the driver's own says what went wrong
            raise error.__cause__ or psycopg.Error(str(error)) from None

    def execute_query_one(self, query: LiteralString, **arguments: Any) -> dict[str, Any]:
        return self.execute_query_all(query, **arguments)[0]

    async def execute_query_all_async(
        self, query: LiteralString, **arguments: Any
    ) -> list[dict[str, Any]]:
        return self.execute_query_all(query, **arguments)

    async def execute_query_one_async(
        self, query: LiteralString, **arguments: Any
    ) -> dict[str, Any]:
        return self.execute_query_one(query, **arguments)

    async def execute_query_async(self, query: LiteralString, **arguments: Any) -> None:
        self.execute_query_all(query, **arguments)


def manager_on(connection: Connection) -> JobManager:
    return JobManager(_Connector(connection))


@contextmanager
def using_queue(database: Database, channel: str, *, make: bool) -> Iterator[Connection]:
    """A session that listens to a channel, and keeps the tables from being replaced.

    With `make`, tables of another layout are replaced if nobody uses them. No job is worth keeping.
    """
    key = [Lock.QUEUE.key]
    with database.session(make=make) as session:
        if make and not _is_ours(session):
            with session.transaction():
                is_free = session.execute("SELECT pg_try_advisory_xact_lock(%s)", key).fetchall()
                if is_free[0][0] and not _is_ours(session):
                    session.execute(queue.DROP_QUEUE.encode())
                    session.execute(_TABLES.encode())
                    session.execute("INSERT INTO queue_format VALUES (%s)", [_DIGEST])
        session.execute("SELECT pg_advisory_lock_shared(%s)", key)
        if not _is_ours(session):
            cause = Note("store.queue_mismatch")
            raise QueueMismatch(Note("store.cannot_use", place=database.url, cause=cause))
        session.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
        yield session


def wait_for_notification(session: Connection, seconds: float) -> None:
    """Waits for a notification. It returns at once if one has come since the last call."""
    list(session.notifies(timeout=seconds, stop_after=1))


@contextmanager
def every_beat(action: Callable[[], None]) -> Iterator[None]:
    """Repeats it on a thread of its own, also while the database is away."""
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(queue.BEAT_SECONDS):
            with suppress(StoreError):
                action()

    thread = threading.Thread(target=repeat, name="queue", daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _is_ours(session: Connection) -> bool:
    if not queue.has_queue(session):
        return False
    return session.execute("SELECT digest FROM queue_format").fetchall() == [(_DIGEST,)]


# The submitter's end of the queue.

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
            for job, worker in self._session.execute(_ORPHANS, [queue.GONE_SECONDS]):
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
            [queue.SILENT_SECONDS],
        )
        for worker, name, application in silent.fetchall():
            log.warning(Note("store.worker_silent", name=name))
            # Only its own role may; otherwise the server's timeouts free its locks.
            with suppress(errors.InsufficientPrivilege), connection.transaction():
                connection.execute(_DISCONNECT, [application])
            asyncio.run(manager_on(connection).unregister_worker(worker))


# A worker's end of the queue.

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
