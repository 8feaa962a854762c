"""Accounts and sign-ins, in a SQLite file of their own."""

import json
import sqlite3
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from rag.errors import UsageError
from rag.store.accounts import Account, new_token, no_account, token_digest
from rag.store.sqlite.migration import Step, statements
from rag.store.sqlite.side_file import SideFile

_APPLICATION = 0x52414741
_VERSION_1 = statements(
    "CREATE TABLE tokens (digest BLOB PRIMARY KEY, name TEXT NOT NULL, groups TEXT NOT NULL,"
    " is_admin INTEGER NOT NULL, expires TEXT)",
    "CREATE UNIQUE INDEX built_in ON tokens (name) WHERE expires IS NULL",
)
STEPS: list[Step] = [_VERSION_1]

_HOLDING = "SELECT name, groups, is_admin, expires FROM tokens WHERE coalesce(expires > ?, 1)"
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
                raise UsageError(
                    f"{account.name} already has an account; for a new token: rag users token NAME"
                )
            return self._insert(database, account, None)

    def sign_in(self, account: Account, until: datetime) -> str:
        with self._file.transaction() as database:
            database.execute("DELETE FROM tokens WHERE expires <= ?", [_now()])
            # The provider's latest word on someone also holds in their other browsers.
            database.execute(
                "UPDATE tokens SET groups = ?, is_admin = ? WHERE name = ? AND expires IS NOT NULL",
                [json.dumps(account.groups), account.is_admin, account.name],
            )
            return self._insert(database, account, _written(until))

    def sign_out(self, token: str) -> None:
        self._changes(
            "DELETE FROM tokens WHERE digest = ? AND expires IS NOT NULL", token_digest(token)
        )

    def holder_of(self, token: str) -> Account | None:
        return next(iter(self._holding("AND digest = ?", token_digest(token))), None)

    def listed(self) -> list[Account]:
        every = self._holding("ORDER BY name, expires")
        return list({(a.name, a.expires is None): a for a in every}.values())

    def change(self, account: Account) -> None:
        values = json.dumps(account.groups), account.is_admin, account.name
        if not self._changes(
            f"UPDATE tokens SET groups = ?, is_admin = ? WHERE {_BUILT_IN}", *values
        ):
            raise self._not_built_in(account.name)

    def replace_token(self, name: str) -> str:
        token = new_token()
        if not self._changes(
            f"UPDATE tokens SET digest = ? WHERE {_BUILT_IN}", token_digest(token), name
        ):
            raise self._not_built_in(name)
        return token

    def remove(self, name: str) -> None:
        if not self._changes("DELETE FROM tokens WHERE name = ?", name):
            raise no_account(name)

    def _not_built_in(self, name: str) -> UsageError:
        if self._holding("AND name = ?", name):
            return UsageError(f"{name} signs in through the provider, which gives their groups")
        return no_account(name)

    def _insert(self, database: sqlite3.Connection, account: Account, expires: str | None) -> str:
        token = new_token()
        database.execute(
            "INSERT INTO tokens (digest, name, groups, is_admin, expires) VALUES (?, ?, ?, ?, ?)",
            [
                token_digest(token),
                account.name,
                json.dumps(account.groups),
                account.is_admin,
                expires,
            ],
        )
        with suppress(OSError):
            self._marker.parent.mkdir(exist_ok=True)
            self._marker.touch()
        return token

    def _holding(self, rest: str, *values: object) -> list[Account]:
        if not self._file.exists():
            return []
        with self._file.reading() as database:
            rows = database.execute(f"{_HOLDING} {rest}", [_now(), *values]).fetchall()
        return [
            Account(name, tuple(json.loads(groups)), bool(is_admin), expires)
            for name, groups, is_admin, expires in rows
        ]

    def _changes(self, sql: str, *values: object) -> bool:
        """Whether any row changed. It makes no file, since that would make tokens needed."""
        if not self._file.exists():
            return False
        with self._file.transaction() as database:
            return database.execute(sql, values).rowcount > 0


def _now() -> str:
    return _written(datetime.now(UTC))


def _written(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds")
