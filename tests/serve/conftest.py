import shutil
from contextlib import ExitStack

import httpx
import pytest

from rag import Library
from rag.serve.api import create_app
from rag.serve.auth.callers import Access
from tests.support.browser import launched, visits
from tests.support.servers import running
from tests.support.waiting import PATIENCE

ACCESS = {"host", "allowed_hosts", "token", "admin_token", "metrics_token"}


@pytest.fixture
def start(index, tmp_path, monkeypatch):
    """Starts a real server over `index` or a database, and returns a client for it."""
    # Else a busy machine gets the store's last known state, and not the one that the test made.
    monkeypatch.setattr("rag.serve.operating.health._WAIT_SECONDS", PATIENCE)
    with ExitStack() as stack:

        def run(model="quote", *, database=None, **options):
            access = Access(**{name: options.pop(name) for name in ACCESS & options.keys()})
            uploads = None if database else tmp_path / "uploads"
            app = create_app(Library(database or index, model=model), access, uploads, **options)
            url = stack.enter_context(running(app))
            # It is plain HTTP, and loading the certificates would take a tenth of a second.
            client = httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False)
            return stack.enter_context(client)

        yield run


@pytest.fixture
def with_samples(sample_index, index):
    shutil.copytree(sample_index, index)


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    with visits(browser) as visit:
        yield visit
