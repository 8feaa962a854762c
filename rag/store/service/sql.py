"""Lets one SQL statement serve both databases, for the accounts, the log and the desk's records.

A statement gives its values as `:name`. It writes a table, or anything else that the two spell
differently, as `{word}`, which the store's `Dialect` fills in. SQLAlchemy would do the same, but
importing it adds 0.3 s to the start of the server and of every command that looks up an account.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

Values = Mapping[str, object]


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """What one database spells in its own way. A statement may name any of the strings."""

    # Tables. All have one called tokens.
    last_change: str  # one row, whose time a trigger raises whenever a token changes
    retention: str
    entries: str
    vectors: str
    records: str

    now: str  # comparable with a token's `expires`
    milliseconds: str  # now, counted from 1970
    vector_key: str  # the column that makes a question's vector unique
    vector_row: str  # the values of a row of vectors, from :question, :embedder and :vector
    placeholder: str  # how the driver writes the value \1
    bound: Callable[[Values], Values]  # makes a statement's values fit for the driver


@dataclass(frozen=True)
class Transaction:
    """Runs statements on a driver's connection, which the store opens, commits and closes."""

    connection: Any
    dialect: Dialect

    def run(self, statement: str, /, **values: object) -> Any:
        """The driver's cursor."""
        dialect = self.dialect
        return self.connection.execute(_spelt(statement, dialect), dialect.bound(values))

    def value(self, query: str, /, **values: object) -> Any:
        """The one value of a query that gives exactly one."""
        return self.run(query, **values).fetchone()[0]

    def run_for_each(self, statement: str, rows: Iterable[Values]) -> None:
        bound = list(map(self.dialect.bound, rows))
        self.connection.cursor().executemany(_spelt(statement, self.dialect), bound)


def insert_into(table: str, columns: Iterable[str]) -> str:
    """The statement that adds a row, whose values are named as its columns."""
    names = list(columns)
    return f"INSERT INTO {table} ({', '.join(names)}) VALUES (:{', :'.join(names)})"


@cache
def _spelt(statement: str, dialect: Dialect) -> str:
    return re.sub(r":(\w+)", dialect.placeholder, statement.format_map(vars(dialect)))


class Storage(Protocol):
    """Where a store keeps one of the three. Many threads and processes may share it.

    Each block is a transaction, in which a failure of the database becomes a StoreError. Never open
    one inside another. If the tables are missing, `make` makes them; without it, that is NoIndex.
    """

    def exists(self) -> bool:
        """Whether anything was ever written here with `make`."""

    def reading(self, *, make: bool = False) -> AbstractContextManager[Transaction]:
        """For queries that need not see the same moment as each other."""

    def snapshot(self) -> AbstractContextManager[Transaction]:
        """For queries that must all see one moment."""

    def writing(self, *, make: bool = False) -> AbstractContextManager[Transaction]:
        """Commits at the end, unless the block raises."""

    def lock(self, db: Transaction) -> None:
        """Makes other writers that call this wait until the transaction has ended."""
