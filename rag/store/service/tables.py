"""The tables of the accounts, the question log and the desk's records, in SQLAlchemy Core.

These definitions serve queries only. Each store makes and migrates its tables by its own released
steps, and lends its own connections, so that its locks, limits and messages apply here too.

SQLAlchemy takes 0.2 s to import, so `opening.py` loads the modules that use it only on demand.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Integer,
    LargeBinary,
    MetaData,
    NullPool,
    Table,
    create_engine,
    event,
)
from sqlalchemy.types import TypeEngine


class Tables:
    """The tables, and the few things that each database spells in its own way."""

    def __init__(
        self,
        *,
        names: Mapping[str, str],  # of the tables that this database calls something else
        text: TypeEngine[str],
        time: TypeEngine[str],  # to Python it is a string, as in `Account.expires`
        now: ColumnElement[Any],  # of type `time`
        milliseconds: ColumnElement[int],  # now, counted from 1970
        insert: Callable[[Table], Any],  # the dialect's own, which has ON CONFLICT
        vector_key: Column[bytes] | None = None,  # where a question is too long for a key
    ) -> None:
        self.now, self.milliseconds, self.insert = now, milliseconds, insert
        metadata = MetaData()

        def table(name: str, *columns: Column[Any]) -> Table:
            return Table(names.get(name, name), metadata, *columns)

        self.tokens = table(
            "tokens",
            Column("digest", LargeBinary, primary_key=True),
            Column("id_token", text),
            Column("name", text),
            Column("groups", text),  # JSON
            Column("is_admin", Boolean),
            Column("expires", time),  # null for a built-in account
            Column("issuer", text),
            Column("subject", text),
            Column("groups_unknown", text),
        )
        # One row, whose time a trigger raises whenever a token changes.
        self.last_change = table(
            "last_change", Column("id", text), Column("milliseconds", BigInteger)
        )
        self.retention = table("retention", Column("days", Integer))
        self.entries = table(
            "entries",
            Column("hour", Integer),  # counted from 1970
            Column("id", text, primary_key=True),
            Column("question", text),
            Column("outcome", text),
            Column("cited", text),  # JSON
            Column("nearest", text),  # JSON
            Column("name", text),
            Column("thumb", text),
            Column("comment", text),
        )
        self.vectors = table(
            "vectors",
            *([] if vector_key is None else [vector_key]),
            Column("question", text, primary_key=vector_key is None),
            Column("embedder", text),
            Column("vector", LargeBinary),
        )
        self.records = table(
            "records",
            Column("id", BigInteger, primary_key=True, autoincrement=False),
            Column("customer", text),
            Column("kind", text),
            Column("order_id", text),
            Column("detail", text),
            Column("status", text),
            Column("created", text),
            Column("decided", text),
            Column("note", text),
            Column("replaced", text),
        )


class Storage(Protocol):
    """Where a store keeps one of the three. Many threads and processes may share it.

    Each block is a transaction, in which a failure of the database becomes a StoreError. Never open
    one inside another. If the tables are missing, `make` makes them; without it, that is NoIndex.
    """

    tables: Tables

    def exists(self) -> bool:
        """Whether anything was ever written here with `make`."""

    def reading(self, *, make: bool = False) -> AbstractContextManager[Connection]:
        """For queries that need not see the same moment as each other."""

    def snapshot(self) -> AbstractContextManager[Connection]:
        """For queries that must all see one moment."""

    def writing(self, *, make: bool = False) -> AbstractContextManager[Connection]:
        """Commits at the end, unless the block raises."""

    def lock(self, db: Connection) -> None:
        """Makes other writers that call this wait until the transaction has ended."""


class BorrowingEngine:
    """Runs Core statements on a driver's connection that someone else opens, commits and closes."""

    def __init__(self, dialect: str, **options: object) -> None:
        self._lent = ContextVar[object]("lent")
        self._engine = create_engine(
            f"{dialect}://",
            creator=lambda: _Borrowed(self._lent.get()),
            poolclass=NullPool,
            hide_parameters=True,
            **options,
        )
        # The lender words its driver's own errors. SQLAlchemy's wrapper would hide them from it.
        event.listen(self._engine, "handle_error", lambda failure: failure.original_exception)

    @contextmanager
    def on(self, lending: AbstractContextManager[object]) -> Iterator[Connection]:
        """Enters `lending`, and gives the connection that it yields as one of SQLAlchemy's."""
        with lending as connection:
            token = self._lent.set(connection)
            try:
                borrowed = self._engine.connect()
            finally:
                self._lent.reset(token)
            with borrowed:
                yield borrowed


class _Borrowed:
    """A driver's connection that SQLAlchemy can query, but cannot end or leave a handler on."""

    def __init__(self, connection: object) -> None:
        self._connection = connection

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)

    def _leave_to_the_lender(self, *_: object) -> None:
        pass

    commit = rollback = close = add_notice_handler = _leave_to_the_lender
