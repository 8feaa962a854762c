import pytest

from rag.location import location_of
from rag.store.opening import open_records, open_store

# A new kind of store adds its name here, and says below where an empty one is.
KINDS = ["sqlite", "postgres"]


@pytest.fixture(params=KINDS)
def location(request, tmp_path):
    if request.param == "postgres":
        return location_of(request.getfixturevalue("database"))
    return tmp_path / "색인"


@pytest.fixture
def store(location):
    return open_store(location)


@pytest.fixture
def records(location):
    return open_records(location)
