"""Accounts and sign-ins, in any store's tables."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, UpdateBase, bindparam, case, select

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
from rag.store.service.tables import Storage


class SqlAccounts:
    """The methods of `Accounts`, which `GuardedAccounts` wraps in its checks for a restore.

    Where there are no tables there are no accounts, while a database that is down raises.
    """

    def __init__(self, storage: Storage) -> None:
        self._storage, self._tables = storage, storage.tables
        self._tokens = tokens = storage.tables.tokens
        # A server runs these for every request, so they are built only once.
        self._last_change = select(storage.tables.last_change)
        self._valid = select(tokens).where(
            tokens.c.expires.is_(None) | (tokens.c.expires > storage.tables.now)
        )
        self._by_digest = self._valid.where(tokens.c.digest == bindparam("digest"))

    def have_existed(self) -> bool:
        return self._storage.exists()

    def last_change(self) -> tuple[str, int] | None:
        """An id of these tables, and a time that every change raises. None if there are none."""
        with suppress(NoIndex), self._storage.reading() as db:
            if row := db.execute(self._last_change).first():
                return row.id, row.milliseconds
        return None

    def mark_changed(self) -> None:
        """Raises that time, as the trigger on the tokens does."""
        table, now = self._tables.last_change, self._tables.milliseconds
        later = case((now > table.c.milliseconds, now), else_=table.c.milliseconds + 1)
        self._changes(table.update().values(milliseconds=later))

    def add(self, account: Account) -> str:
        with self._storage.writing(make=True) as db:
            return self._issue(db, replace(account, expires=None))

    def sign_in(self, account: Account, until: datetime, id_token: str | None = None) -> str:
        tokens = self._tokens
        said = _rights(account) | {"name": account.name, "groups_unknown": account.groups_unknown}
        with self._storage.writing(make=True) as db:
            self._storage.lock(db)  # or two sign-ins would miss each other's new row
            db.execute(tokens.delete().where(tokens.c.expires <= self._tables.now))
            db.execute(tokens.update().where(self._is_signed_in(account)).values(said))
            return self._issue(db, replace(account, expires=as_expiry(until)), id_token)

    def sign_out(self, token: str) -> str | None:
        tokens, digest = self._tokens, token_digest(token)
        found = self._found(self._by_digest, digest=digest)
        self._changes(
            tokens.delete().where(tokens.c.digest == digest, tokens.c.expires.is_not(None))
        )
        return found[0].id_token if found else None

    def holder_of(self, token: str) -> Account | None:
        found = self._found(self._by_digest, digest=token_digest(token))
        return found[0].account if found else None

    def listed(self) -> list[Account]:
        accounts = (token.account for token in self._found(self._valid))
        in_order = sorted(accounts, key=lambda account: (account.name, account.expires or ""))
        return list({account.id: account for account in in_order}.values())

    def change(self, account: Account) -> None:
        self._update_built_in(account.name, _rights(account))

    def replace_token(self, name: str) -> str:
        token = new_token()
        self._update_built_in(name, {"digest": token_digest(token)})
        return token

    def remove(self, account: Account) -> None:
        is_built_in = account.subject is None
        own = self._is_built_in(account.name) if is_built_in else self._is_signed_in(account)
        self._changes(self._tokens.delete().where(own))

    def dump(self) -> set[StoredToken]:
        return set(self._found(self._valid))

    def load(self, tokens: Collection[StoredToken]) -> None:
        with self._storage.writing(make=True) as db:
            if tokens:
                db.execute(self._tokens.insert(), [_token_row(token) for token in tokens])

    def _issue(self, db: Connection, account: Account, id_token: str | None = None) -> str:
        token = new_token()
        row = _token_row(StoredToken(token_digest(token), account, id_token))
        insert = self._tables.insert(self._tokens).on_conflict_do_nothing()
        if not db.execute(insert.execution_options(preserve_rowcount=True), row).rowcount:
            raise UsageError(Note("records.name_taken", name=account.name))
        return token

    def _update_built_in(self, name: str, values: dict[str, object]) -> None:
        if self._changes(self._tokens.update().where(self._is_built_in(name)).values(values)):
            return
        if any(found.subject is not None for found in accounts_matching(self.listed(), name)):
            raise UsageError(Note("records.not_built_in", name=name))
        raise no_account(name)

    def _is_built_in(self, name: str) -> ColumnElement[bool]:
        return (self._tokens.c.name == name) & self._tokens.c.expires.is_(None)

    def _is_signed_in(self, account: Account) -> ColumnElement[bool]:
        # Core writes `== None` as IS NULL, which must not match the built-in accounts.
        tokens = self._tokens
        is_same = (tokens.c.issuer == account.issuer) & (tokens.c.subject == account.subject)
        return is_same & tokens.c.expires.is_not(None)

    def _found(self, query: Select[Any], **values: object) -> list[StoredToken]:
        with suppress(NoIndex), self._storage.reading() as db:
            return [_stored_token(**row) for row in db.execute(query, values).mappings()]
        return []

    def _changes(self, statement: UpdateBase) -> bool:
        """Whether any row changed. It makes no tables, since a server would then need tokens."""
        with suppress(NoIndex), self._storage.writing() as db:
            return db.execute(statement).rowcount > 0
        return False


def _rights(account: Account) -> dict[str, object]:
    return {"groups": json.dumps(account.groups), "is_admin": account.is_admin}


def _token_row(token: StoredToken) -> dict[str, object]:
    secrets = {"digest": token.digest, "id_token": token.id_token}
    return asdict(token.account) | _rights(token.account) | secrets


def _stored_token(digest: bytes, id_token: str | None, groups: str, **rest: Any) -> StoredToken:
    return StoredToken(digest, Account(groups=tuple(json.loads(groups)), **rest), id_token)
