import gc
import hashlib
import json
import os
import secrets
import ssl
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

from rag import Library
from rag.cli import main
from rag.documents.worker import FileReader
from rag.errors import RagError, missing_extra
from rag.models import remote
from rag.models.onnx.encoder import Encoder
from rag.models.registry import ModelRegistry
from tests.support import ROOT, SAMPLES
from tests.support.fakes import registry_with_fakes
from tests.support.reader_process import read_plain_text_in_this_process
from tests.support.servers import Server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100
)
settings.load_profile("seeded")

_STEERING = ("RAG_", "GOOGLE_", "GEMINI_", "OPENAI_", "AZURE_", "OLLAMA_", "LANGSMITH", "LANGCHAIN")
_TESTS_OF_READING = {"documents", "indexing", "compatibility", "test_systems.py"}


def pytest_sessionstart():
    """Else a twentieth of the run goes on searching the imported libraries for garbage."""
    gc.set_threshold(20_000, 20, 20)
    # Else each of the hundreds of processes that the tests start compiles the package again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_modifyitems(items):
    """The slow files go first, so that the two processes end together."""
    slow = {item.path for item in items if item.get_closest_marker("real_models")}
    items.sort(key=lambda item: item.path not in slow)


def pytest_collection_finish():
    gc.freeze()


@contextmanager
def without_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(_STEERING) and name not in ("RAG_CACHE", "RAG_POSTGRES_BIN"):
                patch.delenv(name)
        yield patch


@pytest.fixture(scope="session", autouse=True)
def user_environment(tmp_path_factory):
    """Hides the user's keys and .env from every test. Opt-in tests find them here."""
    original = dict(os.environ)
    with without_settings() as patch:
        patch.setenv("CLOUDSDK_CONFIG", str(tmp_path_factory.mktemp("no-gcloud-login")))
        patch.setenv("LANGUAGE", "en")
        patch.chdir(tmp_path_factory.mktemp("elsewhere"))
        yield original


@pytest.fixture(scope="session", autouse=True)
def remembered_results(tmp_path_factory, worker_id):
    """The real local models run once on each input, whichever test or process gives it to them."""
    run_one, own = Encoder._run_one, tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "model-results"
    folder.mkdir(exist_ok=True)

    def remembering(self, ids, deltas):
        kept = folder / hashlib.sha256(repr((self._folder, deltas, list(ids))).encode()).hexdigest()
        if not kept.exists():
            staged = folder / secrets.token_hex(8)
            run_one(self, ids, deltas).tofile(staged)
            staged.replace(kept)
        return np.fromfile(kept, np.float32)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Encoder, "_run_one", remembering)
        yield


@contextmanager
def models_in_use(*, real):
    """Inside, every new Library gets these models, also one that a command makes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rag.library.ModelRegistry", ModelRegistry if real else registry_with_fakes)
        yield


@pytest.fixture(autouse=True)
def has_real_models(request):
    real = request.node.get_closest_marker("real_models") is not None
    with models_in_use(real=real):
        yield real


@pytest.fixture(autouse=True)
def quick_reading(request, has_real_models, monkeypatch):
    """Where a text file is only the setting for a test, no process is started to read it."""
    topic = request.path.relative_to(ROOT / "tests").parts[0]
    if not has_real_models and topic not in _TESTS_OF_READING:
        monkeypatch.setattr(FileReader, "read", read_plain_text_in_this_process)


@pytest.fixture(autouse=True)
def no_certificates(request, has_real_models, monkeypatch):
    """The mocks speak plain HTTP, and each client would spend 40 ms on loading certificates."""
    if not has_real_models and request.path.parent.name == "services":
        for loading in ("set_default_verify_paths", "load_verify_locations"):
            monkeypatch.setattr(ssl.SSLContext, loading, lambda *_, **__: None)


@pytest.fixture(scope="session")
def indexed_samples(tmp_path_factory, user_environment):
    """The samples' index and a Library on it, built once for each kind of model."""

    @cache
    def build(*, real):
        folder = tmp_path_factory.mktemp("samples") / "색인"
        # The first test to ask may have set a mock's key, which would outlive the mock.
        with models_in_use(real=real), without_settings():
            Library(folder).index(SAMPLES)
            library = Library(folder)
        assert library.model_name == "quote"
        return SimpleNamespace(folder=folder, library=library)

    return build


@pytest.fixture
def sample_index(indexed_samples, has_real_models):
    return indexed_samples(real=has_real_models).folder


@pytest.fixture
def samples(indexed_samples, has_real_models):
    return indexed_samples(real=has_real_models).library


@pytest.fixture(scope="session")
def sample_questions():
    lines = (ROOT / "data" / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.fixture
def index(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def library(index):
    return Library(index)


@pytest.fixture(scope="session")
def postgres():
    """A real server, one for each test process. A test may stop(), kill() and start() it."""
    give_up = pytest.fail if os.environ.get("TESTS_NEED_POSTGRES") else pytest.skip
    try:
        from rag.store.postgres.local_server import find_installation
        from tests.support.postgres import Postgres

        find_installation()
    except ImportError:
        give_up(str(missing_extra("PostgreSQL", "postgres")))
    except RagError as error:
        give_up(str(error))
    with closing(Postgres()) as server:
        server.set_up()
        yield server


@pytest.fixture
def database(postgres, tmp_path, monkeypatch):
    """The address of an empty database, with a password in it."""
    monkeypatch.setenv("RAG_WORKSPACE", str(tmp_path / "workspace"))
    url = postgres.new_database()
    yield url
    postgres.start()
    postgres.drop(url)


@pytest.fixture
def rules_at_once(monkeypatch):
    """A changed access.toml holds at the next call, not a second later."""
    monkeypatch.setattr("rag.store.access.FRESH_SECONDS", 0)


@pytest.fixture
def add_user(rag, index):
    """Adds an account, and returns the header that its token goes in."""

    def add(name, *groups, admin=False):
        flags = [*(f"--group={group}" for group in groups), *(["--admin"] if admin else [])]
        token = rag("users", "add", name, *flags, "--index", index).out.strip()
        return {"Authorization": f"Bearer {token}"}

    return add


@pytest.fixture
def environment(monkeypatch):
    """Sets variables for one test."""

    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    return set_all


@pytest.fixture
def proxy(serve, monkeypatch):
    """Makes a loopback server the proxy for every address."""

    def start(respond=lambda request: (502, {})):
        server = serve(respond)
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else server.url)
        return server

    return start


@pytest.fixture
def serve():
    servers = []

    def start(respond):
        servers.append(Server(respond))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def waits(monkeypatch):
    """The pauses between retries, recorded and not waited for."""
    pauses = []
    monkeypatch.setattr(remote, "time", SimpleNamespace(sleep=pauses.append))
    return pauses


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def fails_with(self, words, status=1):
        errors = [line for line in self.err.splitlines() if line.startswith(("error: ", "오류: "))]
        assert (self.status, len(errors), self.out) == (status, 1, ""), self.err
        assert words in errors[0]
        assert self.err.endswith(errors[0] + "\n")


@pytest.fixture
def rag(capsys):
    """Runs a command in this process."""

    def run(*arguments):
        capsys.readouterr()
        return Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run
