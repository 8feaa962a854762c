"""Accounts and sign-ins, in a SQLite file of their own."""

import json
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from rag.store.accounts import (
    Account,
    StoredToken,
    as_expiry,
    latest_of_each,
    name_taken,
    new_token,
    no_account,
    not_built_in,
    token_digest,
)
from rag.store.sqlite.migration import Step, statements
from rag.store.sqlite.side_file import SideFile

_APPLICATION = 0x52414741
_VERSION_1 = statements(
    "CREATE TABLE tokens (digest BLOB PRIMARY KEY, name TEXT NOT NULL, groups TEXT NOT NULL,"
    " is_admin INTEGER NOT NULL, expires TEXT)",
    "CREATE UNIQUE INDEX built_in ON tokens (name) WHERE expires IS NULL",
)
STEPS: list[Step] = [_VERSION_1]

_COLUMNS = "digest, name, groups, is_admin, expires"
_HOLDING = f"SELECT {_COLUMNS} FROM tokens WHERE coalesce(expires > ?, 1)"
_BUILT_IN = "name = ? AND expires IS NULL"


class SqliteAccounts:
    """`Accounts` in one file.

    `marker` is a file in the index, so that an index moved without them is not left open.
    """

    def __init__(self, path: Path, marker: Path) -> None:
        self._file, self._marker = SideFile(path, STEPS, _APPLICATION, "accounts"), marker

    def have_existed(self) -> bool:
        with suppress(OSError):  # the index's own failure is reported by whoever opens it
            if self._marker.exists():
                return True
        return self._file.exists()

    def add(self, account: Account) -> str:
        with self._file.transaction() as database:
            if database.execute(
                f"SELECT 1 FROM tokens WHERE {_BUILT_IN}", [account.name]
            ).fetchone():
                raise name_taken(account.name)
            return self._issue(database, replace(account, expires=None))

    def sign_in(self, account: Account, until: datetime) -> str:
        with self._file.transaction() as database:
            database.execute("DELETE FROM tokens WHERE expires <= ?", [_now()])
            # The provider's latest word on someone also holds in their other browsers.
            database.execute(
                "UPDATE tokens SET groups = ?, is_admin = ? WHERE name = ? AND expires IS NOT NULL",
                [json.dumps(account.groups), account.is_admin, account.name],
            )
            return self._issue(database, replace(account, expires=as_expiry(until)))

    def sign_out(self, token: str) -> None:
        self._changes(
            "DELETE FROM tokens WHERE digest = ? AND expires IS NOT NULL", token_digest(token)
        )

    def holder_of(self, token: str) -> Account | None:
        found = self._holding("AND digest = ?", token_digest(token))
        return found[0].account if found else None

    def listed(self) -> list[Account]:
        return latest_of_each(token.account for token in self._holding())

    def change(self, account: Account) -> None:
        values = json.dumps(account.groups), account.is_admin, account.name
        if not self._changes(
            f"UPDATE tokens SET groups = ?, is_admin = ? WHERE {_BUILT_IN}", *values
        ):
            raise not_built_in(self, account.name)

    def replace_token(self, name: str) -> str:
        token = new_token()
        if not self._changes(
            f"UPDATE tokens SET digest = ? WHERE {_BUILT_IN}", token_digest(token), name
        ):
            raise not_built_in(self, name)
        return token

    def remove(self, name: str) -> None:
        if not self._changes("DELETE FROM tokens WHERE name = ?", name):
            raise no_account(name)

    def dump(self) -> set[StoredToken]:
        return set(self._holding())

    def load(self, tokens: Collection[StoredToken]) -> None:
        with self._file.transaction() as database:
            self._insert(database, tokens)

    def _issue(self, database: sqlite3.Connection, account: Account) -> str:
        token = new_token()
        self._insert(database, [StoredToken(token_digest(token), account)])
        return token

    def _insert(self, database: sqlite3.Connection, tokens: Collection[StoredToken]) -> None:
        for token in tokens:
            account, groups = token.account, json.dumps(token.account.groups)
            database.execute(
                f"INSERT INTO tokens ({_COLUMNS}) VALUES (?, ?, ?, ?, ?)",
                [token.digest, account.name, groups, account.is_admin, account.expires],
            )
        with suppress(OSError):
            self._marker.parent.mkdir(exist_ok=True)
            self._marker.touch()

    def _holding(self, rest: str = "", *values: object) -> list[StoredToken]:
        if not self._file.exists():
            return []
        with self._file.reading() as database:
            rows = database.execute(f"{_HOLDING} {rest}", [_now(), *values]).fetchall()
        return [
            StoredToken(digest, Account(name, tuple(json.loads(groups)), bool(is_admin), expires))
            for digest, name, groups, is_admin, expires in rows
        ]

    def _changes(self, sql: str, *values: object) -> bool:
        """Whether any row changed. It makes no file, since that would make tokens needed."""
        if not self._file.exists():
            return False
        with self._file.transaction() as database:
            return database.execute(sql, values).rowcount > 0


def _now() -> str:
    return as_expiry(datetime.now(UTC))
