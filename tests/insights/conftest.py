from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from rag.store.opening import open_question_log
from rag.store.service.question_log import LogEntry


@pytest.fixture
def log(index):
    return open_question_log(index)


@pytest.fixture
def asked(log):
    """Adds an entry to the log, and returns it."""
    ids = count(1)

    def add(question, outcome="sure", *, hours_ago=0, **fields):
        now = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        fields.setdefault("hour", now - timedelta(hours=hours_ago))
        entry = LogEntry(id=str(next(ids)), question=question, outcome=outcome, **fields)
        log.add(entry)
        return entry

    return add


@pytest.fixture
def indexed(library, docs):
    """The library, with two clauses in its index."""
    (docs / "휴가.md").write_text(
        "# 휴가 규정\n\n## 제1조(연차)\n\n연차 휴가는 15일로 한다.\n\n"
        "## 제2조(병가)\n\n병가는 60일 이내로 한다.\n",
        encoding="utf-8",
    )
    library.index(docs)
    return library
