"""Chooses the store for a location. A new kind of store is named here, and nowhere else."""

from pathlib import Path

from rag.paths import beside
from rag.store.accounts import Accounts
from rag.store.desk_records import Records
from rag.store.protocol import Store
from rag.store.question_log import QuestionLog
from rag.store.sqlite.accounts import SqliteAccounts
from rag.store.sqlite.desk_records import SqliteRecords
from rag.store.sqlite.question_log import SqliteQuestionLog
from rag.store.sqlite.store import SqliteStore


def open_store(location: Path) -> Store:
    """The store of the index at `location`, which need not exist yet."""
    return SqliteStore(location)


def open_records(location: Path) -> Records:
    """The desk's records at `location`, which need not exist yet."""
    return SqliteRecords(location)


def open_accounts(index: Path) -> Accounts:
    """The accounts of the index at this location. They are kept beside it, and outlive it."""
    return SqliteAccounts(beside(index, "service") / "accounts.sqlite", index / "has-accounts")


def open_question_log(index: Path) -> QuestionLog:
    """The questions asked of the index at this location. They are kept beside it too."""
    return SqliteQuestionLog(beside(index, "service") / "questions.sqlite")
