"""All that the queue needs of Procrastinate beyond its documented API.

When one of these fails, mend rag/store/postgres/queue*.py before moving the bound.
"""

import ast
import inspect
import re
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.metadata import version

import pytest

from rag.location import location_of
from rag.store.jobs import JobEnding, LiveWorker
from rag.store.opening import open_store
from tests.support import ROOT

manager = pytest.importorskip("procrastinate.manager")

QUEUE = "".join(
    path.read_text(encoding="utf-8") for path in (ROOT / "rag/store/postgres").glob("queue*.py")
)
COLUMNS = {
    "procrastinate_jobs": {"id": "int8", "status": "procrastinate_job_status", "worker_id": "int8"},
    "procrastinate_workers": {"id": "int8", "last_heartbeat": "timestamptz"},
}
OUR_OBJECTS = """
SELECT relname::text FROM pg_class WHERE relnamespace = 'policy_rag'::regnamespace UNION ALL
SELECT proname::text FROM pg_proc WHERE pronamespace = 'policy_rag'::regnamespace UNION ALL
SELECT typname::text FROM pg_type WHERE typnamespace = 'policy_rag'::regnamespace ORDER BY 1
"""


@pytest.fixture
def jobs(database):
    return open_store(location_of(database)).jobs


def test_only_the_minor_release_that_was_tested_can_be_installed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    major, minor = map(int, version("procrastinate").split(".")[:2])
    bound = f"procrastinate>={major}.{minor},<{major}.{minor + 1}"
    assert bound in project["optional-dependencies"]["postgres"]


def test_only_the_managers_documented_methods_are_called():
    """Its reference page lists every method that has a docstring."""
    methods = dict(inspect.getmembers(manager.JobManager, inspect.isfunction))
    named = {node.attr for node in ast.walk(ast.parse(QUEUE)) if isinstance(node, ast.Attribute)}
    called = named & methods.keys() - {"__init__"}
    assert len(called) >= 8
    assert [name for name in called if not methods[name].__doc__] == []


def test_the_connector_still_has_the_methods_that_we_replace():
    from procrastinate import SyncPsycopgConnector

    from rag.store.postgres.queue_procrastinate import _Connector

    replaced = [name for name in vars(_Connector) if name.startswith("execute")]
    assert replaced
    for name in replaced:
        theirs = inspect.signature(getattr(SyncPsycopgConnector, name))
        assert list(theirs.parameters) == ["self", "query", "arguments"]
    ours = inspect.signature(SyncPsycopgConnector.execute_query_all_with_connection)
    assert list(ours.parameters) == ["self", "connection", "query", "arguments"]


def test_the_tables_have_what_our_own_sql_reads(jobs, postgres, database):
    assert set(re.findall(r"procrastinate_[a-z_]+", QUEUE)) == COLUMNS.keys()
    with jobs.attending(LiveWorker("w", "1")):
        for table, columns in COLUMNS.items():
            found = postgres.execute(
                "SELECT column_name, udt_name FROM information_schema.columns "
                f"WHERE table_name = '{table}'",
                database,
            )
            assert columns.items() <= dict(found).items()


def test_a_job_goes_through_the_states_that_we_count(jobs):
    with ExitStack() as worker:
        attendance = worker.enter_context(jobs.attending(LiveWorker("w", "1")))
        with jobs.submitting("1") as submission:
            done, dropped, withdrawn = (submission.submit({"n": n}) for n in range(3))
            assert jobs.counts() == (3, 0, 1)
            first, second = attendance.take(0), attendance.take(0)
            assert (first, second, jobs.counts()) == (
                (done, {"n": 0}),
                (dropped, {"n": 1}),
                (1, 2, 1),
            )
            assert (submission.withdraw(), jobs.counts()) == ([withdrawn], (0, 2, 1))
            attendance.finish(first, JobEnding("done"))
            worker.close()  # a job loses the id of a worker that has left
            states = {job: ending.state for job, ending in submission.endings(0).items()}
            assert (states, jobs.counts()) == ({done: "done", dropped: "interrupted"}, (0, 0, 0))


def test_a_new_job_wakes_a_waiting_worker(jobs):
    with jobs.attending(LiveWorker("w", "1")) as attendance, jobs.submitting("1") as submission:
        with ThreadPoolExecutor() as threads:
            waiting = threads.submit(attendance.take, 40)
            time.sleep(0.1)
            job = submission.submit({})
            taken = waiting.result(20) or attendance.take(0)
        assert taken.id == job


def test_all_that_its_schema_makes_can_be_dropped_by_name(jobs, postgres, database):
    from rag.store.postgres.queue import DROP_QUEUE

    with open_store(location_of(database)).writer():
        before = postgres.execute(OUR_OBJECTS, database)
    with jobs.attending(LiveWorker("w", "1")):
        assert postgres.execute(OUR_OBJECTS, database) != before
    postgres.execute(DROP_QUEUE, database)
    assert postgres.execute(OUR_OBJECTS, database) == before
