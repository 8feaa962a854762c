import pytest


@pytest.fixture(params=["sqlite", "postgres"])
def index(request, tmp_path):
    """Every permission test runs on both stores."""
    return tmp_path / "index" if request.param == "sqlite" else request.getfixturevalue("database")
