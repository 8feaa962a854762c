"""Chooses the store for a location. A new kind of store is named here, and nowhere else.

A database's driver is slow to import and may be absent, so each function imports what it needs.
"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from rag.errors import missing_extra
from rag.location import Location, location_of
from rag.messages import Note
from rag.paths import beside
from rag.settings import workspaces_folder
from rag.store.protocol import Store
from rag.store.service.accounts import Accounts
from rag.store.service.desk_records import DEFAULT_RECORDS, Records
from rag.store.service.question_log import CountsInMemory, QuestionCounts, QuestionLog
from rag.store.sqlite.store import SqliteStore

if TYPE_CHECKING:
    from rag.store.postgres.local_server import LocalServer


def open_store(location: Location) -> Store:
    """The store of the index at `location`, which need not exist yet."""
    if isinstance(location, Path):
        return SqliteStore(location)
    _require_postgres()
    from rag.store.postgres.index.store import PostgresStore

    return PostgresStore(location, workspaces_folder())


def usual_records(index: Location) -> Location:
    """Where the desk keeps its records unless it is told: in the index's database, or in a file."""
    return location_of(DEFAULT_RECORDS) if isinstance(index, Path) else index


def open_records(location: Location) -> Records:
    """The desk's records in a file or a database, which need not exist yet."""
    from rag.store.service.sql_desk import SqlRecords

    if isinstance(location, Path):
        from rag.store.sqlite.service_files import DeskFile

        return SqlRecords(DeskFile(location), str(location))
    _require_postgres()
    from rag.store.postgres.service_storage import DeskStorage

    return SqlRecords(DeskStorage(location), str(location))


def open_accounts(index: Location) -> Accounts:
    """The accounts of the index at this location. A folder's are beside it, and outlive it."""
    from rag.store.service.restores import GuardedAccounts
    from rag.store.service.sql_accounts import SqlAccounts

    if isinstance(index, Path):
        from rag.store.sqlite.service_files import AccountsFile

        file, last_seen = beside(index, "service") / "accounts.sqlite", index / "has-accounts"
        return GuardedAccounts(SqlAccounts(AccountsFile(file, last_seen)), last_seen)
    _require_postgres()
    from rag.store.postgres.service_storage import accounts_storage

    last_seen = open_store(index).workspace / "accounts.json"
    return GuardedAccounts(SqlAccounts(accounts_storage(index)), last_seen)


def open_question_log(index: Location) -> QuestionLog:
    """The questions asked of the index at this location. A folder's are beside it too."""
    from rag.store.service.sql_question_log import GuardedQuestionLog, SqlQuestionLog

    if isinstance(index, Path):
        from rag.store.sqlite.service_files import LogFile

        file, last_seen = beside(index, "service") / "questions.sqlite", index / "last-logged.json"
        return GuardedQuestionLog(LogFile(file), last_seen)
    _require_postgres()
    from rag.store.postgres.service_storage import log_storage

    return SqlQuestionLog(log_storage(index))


def losses_of(index: Location) -> list[Note]:
    """What a restore has lately done to an index's accounts and question log, a line each."""
    return [*open_accounts(index).losses(), *open_question_log(index).losses()]


def open_question_counts(index: Location) -> QuestionCounts:
    """For the cap. All servers on a database count together."""
    if isinstance(index, Path):
        return CountsInMemory()
    _require_postgres()
    from rag.store.postgres.service_storage import PostgresQuestionCounts

    return PostgresQuestionCounts(index)


def local_server(folder: Path) -> "LocalServer":
    """A PostgreSQL server that keeps everything in `folder`, and need not exist yet."""
    _require_postgres()
    from rag.store.postgres.local_server import LocalServer

    return LocalServer(folder)


def _require_postgres() -> None:
    if not all(map(find_spec, ("psycopg", "pgvector"))):
        raise missing_extra(Note("records.postgres_feature"), "postgres")


def known_defects(location: Location) -> list[Note]:
    """What is known to be wrong with the software that serves this index, each with its cure."""
    if isinstance(location, Path):
        return []
    _require_postgres()
    from rag.store.postgres.database import database_at

    return database_at(location).known_defects()
