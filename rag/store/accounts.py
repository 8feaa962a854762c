"""Who may use a server: built-in accounts, and people signed in through a provider."""

import hashlib
import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol

from rag.access.viewer import Viewer, group_set
from rag.errors import UsageError
from rag.text.strings import nfc, one_line

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Account:
    """A person, with what decides what they see."""

    name: str
    groups: tuple[str, ...] = ()
    is_admin: bool = False
    expires: str | None = None  # of a provider's sign-in: UTC, ISO 8601. None: a built-in account

    @property
    def viewer(self) -> Viewer | None:
        """None for an admin, who sees everything."""
        return None if self.is_admin else Viewer(self.groups)


@dataclass(frozen=True)
class StoredToken:
    """A token's digest, and whom it stands for."""

    digest: bytes
    account: Account


class Accounts(Protocol):
    """Where they are kept. A token is stored only as its digest, and nothing is cached."""

    def have_existed(self) -> bool:
        """Whether anyone was ever added or signed in. From then on a server needs a token."""

    def add(self, account: Account) -> str:
        """Returns its token. UsageError if a built-in account has that name."""

    def sign_in(self, account: Account, until: datetime) -> str:
        """Returns a token that stands for a provider's word until then."""

    def sign_out(self, token: str) -> None:
        """Ends a sign-in. A built-in account's token is left as it is."""

    def holder_of(self, token: str) -> Account | None:
        """None if the token is unknown, replaced or expired."""

    def listed(self) -> list[Account]:
        """By name: each built-in account, then each person's latest sign-in that still holds."""

    def change(self, account: Account) -> None:
        """Gives the built-in account of that name these groups and this role."""

    def replace_token(self, name: str) -> str:
        """Returns a new token for a built-in account. The old one stops working."""

    def remove(self, name: str) -> None:
        """Removes the account and ends the sign-ins of that name."""

    def dump(self) -> set[StoredToken]:
        """Every token that still holds."""

    def load(self, tokens: Collection[StoredToken]) -> None:
        """Fills an empty one, all or nothing. Even with no token, accounts have then existed."""


def account_named(accounts: Accounts, name: str) -> Account:
    """UsageError if there is none."""
    found = next((account for account in accounts.listed() if account.name == nfc(name)), None)
    if found is None:
        raise no_account(name)
    return found


def no_account(name: str) -> UsageError:
    return UsageError(f"there is no account named {name!r}; see: rag users list")


def name_taken(name: str) -> UsageError:
    return UsageError(f"{name} already has an account; for a new token: rag users token NAME")


def not_built_in(accounts: Accounts, name: str) -> UsageError:
    """Why there is no built-in account of that name to change."""
    if any(account.name == name for account in accounts.listed()):
        return UsageError(f"{name} signs in through the provider, which gives their groups")
    return no_account(name)


def latest_of_each(accounts: Iterable[Account]) -> list[Account]:
    """As `Accounts.listed` gives them."""
    in_order = sorted(accounts, key=lambda account: (account.name, account.expires or ""))
    return list({(a.name, a.expires is None): a for a in in_order}.values())


def as_expiry(moment: datetime) -> str:
    """As `Account.expires` has it."""
    return moment.astimezone(UTC).isoformat(timespec="seconds")


def checked_name(name: str, what: str = "name") -> str:
    """A person's or a group's name as it is stored. UsageError unless it is one plain line."""
    plain = nfc(name).strip()
    if not 0 < len(plain) <= _LONGEST_NAME or plain != one_line(plain):
        raise UsageError(f"a {what} is one line of 1 to {_LONGEST_NAME} characters")
    return plain


def checked_groups(groups: Iterable[str]) -> tuple[str, ...]:
    """In order, each once."""
    checked = group_set(checked_name(group, "group") for group in groups)
    if any("," in group and "=" not in group for group in checked):  # CN=hr,OU=seoul is one
        raise UsageError("give the groups one by one, not with commas: --group hr executives")
    return tuple(sorted(checked))


def new_token() -> str:
    return f"rag_{secrets.token_urlsafe(32)}"


def token_digest(token: str) -> bytes:
    """A token is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
