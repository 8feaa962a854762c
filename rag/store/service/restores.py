"""Notices that the accounts or the question log have been put back to an earlier moment.

What they last held is noted in another place: in the index's folder, or for a database, in each
machine's workspace. A restore must not bring back a token that an admin has withdrawn.
"""

import hashlib
import json
import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from rag.errors import StoreUnavailable
from rag.messages import Note, from_json, joined, to_json
from rag.paths import make_private_folder, replace_privately
from rag.store.service.accounts import Account, StoredToken

if TYPE_CHECKING:
    from rag.store.service.sql_accounts import SqlAccounts

log = logging.getLogger(__name__)

T = TypeVar("T")

_REPORTED_FOR = 7 * 86400  # seconds
_MOST_NAMED = 20


class LastSeen:
    """A small JSON file. If it is missing, damaged or read-only, that is never an error."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._cached: tuple[object, dict[str, Any]] = None, {}

    def read(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, AttributeError):
            status = self._path.stat()
            if (stamp := (status.st_ino, status.st_ctime_ns)) != self._cached[0]:
                self._cached = stamp, dict(json.loads(self._path.read_bytes()).items())
            return self._cached[1]
        return {}

    def update(self, **fields: object) -> None:
        with suppress(OSError):
            make_private_folder(self._path.parent)
            replace_privately(self._path, json.dumps(self.read() | fields).encode())

    def report(self, loss: Note, *, gone: bool = False) -> None:
        """Says it now, and keeps it for `losses`. `gone` is for a file that may yet come back."""
        log.warning(Note("common.warning", what=loss))
        self.update(loss=loss, notes=to_json([loss]), noticed=time.time(), gone=gone)

    def take_back(self) -> None:
        """What was reported as gone has come back."""
        self.update(noticed=0, gone=False)

    def losses(self) -> list[Note]:
        """What was reported in the last week."""
        seen = self.read()
        if time.time() - seen.get("noticed", 0) >= _REPORTED_FOR:
            return []
        with suppress(KeyError, ValueError):
            return list(from_json(seen["notes"]))
        # Another release wrote it, so only its English sentence can be read.
        return [Note("records.stored_loss", sentence=seen["loss"])]


class GuardedAccounts:
    """`Accounts` that a restore cannot take back to tokens or groups which were withdrawn."""

    def __init__(self, tables: "SqlAccounts", last_seen: Path) -> None:
        self._tables, self._seen, self._lock = tables, LastSeen(last_seen), threading.Lock()
        self._unnoted: tuple[str, int] | None = None  # a state that could not be written down

    def have_existed(self) -> bool:
        return self._tables.have_existed()

    def losses(self) -> list[Note]:
        self._check()
        return self._seen.losses()

    def add(self, account: Account) -> str:
        return self._changing(lambda: self._tables.add(account))

    def sign_in(self, account: Account, until: datetime, id_token: str | None = None) -> str:
        return self._changing(lambda: self._tables.sign_in(account, until, id_token))

    def sign_out(self, token: str) -> str | None:
        return self._changing(lambda: self._tables.sign_out(token))

    def change(self, account: Account) -> None:
        self._changing(lambda: self._tables.change(account))

    def replace_token(self, name: str) -> str:
        return self._changing(lambda: self._tables.replace_token(name))

    def remove(self, account: Account) -> None:
        self._changing(lambda: self._tables.remove(account))

    def load(self, tokens: Collection[StoredToken]) -> None:
        self._changing(lambda: self._tables.load(tokens))

    def holder_of(self, token: str) -> Account | None:
        self._check()
        return self._tables.holder_of(token)

    def listed(self) -> list[Account]:
        self._check()
        return self._tables.listed()

    def dump(self) -> set[StoredToken]:
        self._check()
        return self._tables.dump()

    def _changing(self, change: Callable[[], T]) -> T:
        self._check()
        result = change()
        with suppress(StoreUnavailable):  # the change is made, and the next check will note it
            self._check()
        return result

    def _check(self) -> None:
        with self._lock:
            seen = self._seen.read()  # first, so that it is never newer than what is read next
            state = self._tables.last_change()
            if state is None:
                if (names := _names_in(seen.get("tokens", {}).values())) and not seen.get("gone"):
                    self._seen.report(Note("records.accounts_missing", names=names), gone=True)
                return
            tables_id, changed = state
            is_same = seen.get("id") == tables_id
            if is_same and seen.get("gone"):
                self._seen.take_back()
            # Tables that were lost and made anew have another id, and may yet be restored.
            known_ids = sorted({tables_id, *seen.get("ids", ())})
            is_earlier = not is_same and tables_id in seen.get("ids", ())
            if is_earlier or (is_same and changed < seen["changed"]):
                self._withdraw_again(seen["tokens"])
                tables_id, changed = self._tables.last_change() or state
            elif (is_same and changed == seen["changed"]) or state == self._unnoted:
                return
            elif changed < seen.get("changed", 0):  # unknown tables, which may be another index's
                there = set(map(_built_in_name, self._tables.dump()))
                if lost := _names_in(set(seen["tokens"].values()) - there):
                    self._seen.report(Note("records.accounts_replaced", names=lost))
            if not changed and not self._tables.have_existed():
                return
            tokens = {_fingerprint(t): _built_in_name(t) for t in self._tables.dump()}
            self._seen.update(
                id=tables_id, ids=known_ids, changed=changed, tokens=tokens, gone=False
            )
            self._unnoted = None if self._seen.read().get("changed") == changed else state

    def _withdraw_again(self, latest: dict[str, str | None]) -> None:
        """No account is deleted: it only needs a new token, once an admin has looked at it."""
        restored = self._tables.dump()
        outdated = [token for token in restored if _fingerprint(token) not in latest]
        for token in outdated:
            if token.account.subject is None:
                self._tables.replace_token(token.account.name)
            else:
                self._tables.remove(token.account)
        self._tables.mark_changed()
        lost = _names_in(set(latest.values()) - set(map(_built_in_name, restored)))
        stopped = _names_in(map(_built_in_name, outdated))
        if lost and stopped:
            self._seen.report(Note("records.restored_both", lost=lost, stopped=stopped))
        elif lost:
            self._seen.report(Note("records.restored_lost", lost=lost))
        elif stopped:
            self._seen.report(Note("records.restored_stopped", stopped=stopped))


def _fingerprint(token: StoredToken) -> str:
    """Differs if the token, its groups or its role do."""
    rights = json.dumps([token.account.groups, token.account.is_admin]).encode()
    return hashlib.sha256(token.digest + rights).hexdigest()[:24]


def _built_in_name(token: StoredToken) -> str | None:
    return token.account.name if token.account.subject is None else None


def _names_in(names: Iterable[str | None]) -> Note | None:
    ordered = sorted(filter(None, names))
    if more := len(ordered[_MOST_NAMED:]):
        return Note("records.and_more", names=ordered[:_MOST_NAMED], count=more)
    return joined(ordered) if ordered else None
