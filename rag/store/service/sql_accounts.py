"""Accounts and sign-ins, in any store's tables."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, fields, replace
from datetime import datetime
from typing import Any

from rag.errors import NoIndex, UsageError
from rag.messages import Note
from rag.store.service.accounts import (
    Account,
    StoredToken,
    accounts_matching,
    as_expiry,
    new_token,
    no_account,
    token_digest,
)
from rag.store.service.sql import Storage, Transaction, insert_into

_COLUMNS = ("digest", "id_token", *(field.name for field in fields(Account)))
_INSERT = insert_into("tokens", _COLUMNS)
_VALID = f"SELECT {', '.join(_COLUMNS)} FROM tokens WHERE (expires IS NULL OR expires > {{now}})"
_BY_DIGEST = f"{_VALID} AND digest = :digest"
_IS_BUILT_IN = "name = :name AND expires IS NULL"
_IS_SIGNED_IN = "coalesce(issuer, '') = coalesce(:issuer, '') AND subject = :subject"
_RIGHTS = "groups = :groups, is_admin = :is_admin"


class SqlAccounts:
    """The methods of `Accounts`, which `GuardedAccounts` wraps in its checks for a restore.

    Where there are no tables there are no accounts, while a database that is down raises.
    """

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def have_existed(self) -> bool:
        return self._storage.exists()

    def last_change(self) -> tuple[str, int] | None:
        """An id of these tables, and a time that every change raises. None if there are none."""
        with suppress(NoIndex), self._storage.reading() as db:
            if row := db.run("SELECT id, milliseconds FROM {last_change}").fetchone():
                return row[0], row[1]
        return None

    def mark_changed(self) -> None:
        """Raises that time, as the trigger on the tokens does."""
        self._changes(
            "UPDATE {last_change} SET milliseconds = CASE WHEN {milliseconds} > milliseconds"
            " THEN {milliseconds} ELSE milliseconds + 1 END"
        )

    def add(self, account: Account) -> str:
        with self._storage.writing(make=True) as db:
            return self._issue(db, replace(account, expires=None))

    def sign_in(self, account: Account, until: datetime, id_token: str | None = None) -> str:
        with self._storage.writing(make=True) as db:
            self._storage.lock(db)  # or two sign-ins would miss each other's new row
            db.run("DELETE FROM tokens WHERE expires <= {now}")
            db.run(
                f"UPDATE tokens SET {_RIGHTS}, name = :name, groups_unknown = :groups_unknown"
                f" WHERE {_IS_SIGNED_IN}",
                **_account_row(account),
            )
            return self._issue(db, replace(account, expires=as_expiry(until)), id_token)

    def sign_out(self, token: str) -> str | None:
        digest = token_digest(token)
        found = self._found(_BY_DIGEST, digest=digest)
        self._changes(
            "DELETE FROM tokens WHERE digest = :digest AND expires IS NOT NULL", digest=digest
        )
        return found[0].id_token if found else None

    def holder_of(self, token: str) -> Account | None:
        found = self._found(_BY_DIGEST, digest=token_digest(token))
        return found[0].account if found else None

    def listed(self) -> list[Account]:
        accounts = (token.account for token in self._found(_VALID))
        in_order = sorted(accounts, key=lambda account: (account.name, account.expires or ""))
        return list({account.id: account for account in in_order}.values())

    def change(self, account: Account) -> None:
        self._update_built_in(_RIGHTS, **_account_row(account))

    def replace_token(self, name: str) -> str:
        token = new_token()
        self._update_built_in("digest = :digest", name=name, digest=token_digest(token))
        return token

    def remove(self, account: Account) -> None:
        is_own = _IS_BUILT_IN if account.subject is None else _IS_SIGNED_IN
        self._changes(f"DELETE FROM tokens WHERE {is_own}", **_account_row(account))

    def dump(self) -> set[StoredToken]:
        return set(self._found(_VALID))

    def load(self, tokens: Collection[StoredToken]) -> None:
        with self._storage.writing(make=True) as db:
            db.run_for_each(_INSERT, map(_token_row, tokens))

    def _issue(self, db: Transaction, account: Account, id_token: str | None = None) -> str:
        token = new_token()
        row = _token_row(StoredToken(token_digest(token), account, id_token))
        if not db.run(f"{_INSERT} ON CONFLICT DO NOTHING", **row).rowcount:
            raise UsageError(Note("records.name_taken", name=account.name))
        return token

    def _update_built_in(self, changes: str, /, name: str, **values: object) -> None:
        if self._changes(f"UPDATE tokens SET {changes} WHERE {_IS_BUILT_IN}", name=name, **values):
            return
        if any(found.subject is not None for found in accounts_matching(self.listed(), name)):
            raise UsageError(Note("records.not_built_in", name=name))
        raise no_account(name)

    def _found(self, query: str, **values: object) -> list[StoredToken]:
        with suppress(NoIndex), self._storage.reading() as db:
            rows = db.run(query, **values)
            return [_stored_token(**dict(zip(_COLUMNS, row, strict=True))) for row in rows]
        return []

    def _changes(self, statement: str, /, **values: object) -> bool:
        """Whether any row changed. It makes no tables, since a server would then need tokens."""
        with suppress(NoIndex), self._storage.writing() as db:
            return bool(db.run(statement, **values).rowcount)
        return False


def _account_row(account: Account) -> dict[str, Any]:
    return asdict(account) | {"groups": json.dumps(account.groups)}


def _token_row(token: StoredToken) -> dict[str, object]:
    return _account_row(token.account) | {"digest": token.digest, "id_token": token.id_token}


def _stored_token(
    digest: bytes,
    id_token: str | None,
    groups: str,
    is_admin: int,
    expires: datetime | str | None,  # as the driver gives it
    **rest: Any,
) -> StoredToken:
    until = as_expiry(expires) if isinstance(expires, datetime) else expires
    account = Account(
        groups=tuple(json.loads(groups)), is_admin=bool(is_admin), expires=until, **rest
    )
    return StoredToken(digest, account, id_token)
