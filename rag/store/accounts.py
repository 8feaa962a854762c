"""Who may use a server: built-in accounts, and people signed in through a provider."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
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


def account_named(accounts: Accounts, name: str) -> Account:
    """UsageError if there is none."""
    found = next((account for account in accounts.listed() if account.name == nfc(name)), None)
    if found is None:
        raise no_account(name)
    return found


def no_account(name: str) -> UsageError:
    return UsageError(f"there is no account named {name!r}; see: rag users list")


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
