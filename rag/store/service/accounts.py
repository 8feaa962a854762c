"""Who may use a server: built-in accounts, and people signed in through a provider."""

import hashlib
import json
import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, Protocol

from rag.access.viewer import Viewer, group_set
from rag.errors import UsageError
from rag.messages import Note
from rag.text.strings import nfc, one_line

# Why a provider did not tell someone's groups.
GroupsUnknown = Literal["too_many", "userinfo_failed"]

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Account:
    """A person, with what decides what they see.

    A built-in account is known by its name. A provider's user is known by issuer and subject,
    because two of them may have one name, and may be able to choose it.
    """

    name: str
    groups: tuple[str, ...] = ()
    is_admin: bool = False
    expires: str | None = None  # of a provider's sign-in: UTC, ISO 8601. None: a built-in account
    issuer: str | None = None
    subject: str | None = None  # the provider's `sub` claim
    groups_unknown: GroupsUnknown | None = None  # they then have none

    @property
    def id(self) -> str:
        """Tells this person from all others, also from those of the same name."""
        identity = [self.name] if self.subject is None else [self.issuer, self.subject]
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]

    @property
    def viewer(self) -> Viewer | None:
        """None for an admin, who sees everything."""
        return None if self.is_admin else Viewer(self.groups)


@dataclass(frozen=True)
class StoredToken:
    """A token's digest, and whom it stands for."""

    digest: bytes
    account: Account
    id_token: str | None = field(default=None, repr=False)  # of a sign-in, to end it with


class Accounts(Protocol):
    """The accounts of one index. A token is stored only as its digest, and nothing is cached."""

    def have_existed(self) -> bool:
        """Whether anyone was ever added or signed in. From then on a server needs a token."""

    def add(self, account: Account) -> str:
        """Returns its token. UsageError if a built-in account has that name."""

    def sign_in(self, account: Account, until: datetime, id_token: str | None = None) -> str:
        """Returns a token that holds until then, with the name, groups and role given.

        These also replace those of the same person's sign-ins in other browsers.
        """

    def sign_out(self, token: str) -> str | None:
        """Ends a sign-in, and returns its ID token. A built-in account's token is left as it is."""

    def holder_of(self, token: str) -> Account | None:
        """None if the token is unknown, replaced or expired."""

    def listed(self) -> list[Account]:
        """By name: each built-in account, then each person's latest sign-in that still holds."""

    def change(self, account: Account) -> None:
        """Gives the built-in account of that name these groups and this role."""

    def replace_token(self, name: str) -> str:
        """Returns a new token for a built-in account. The old one stops working."""

    def remove(self, account: Account) -> None:
        """Removes a built-in account, or ends every sign-in of one person."""

    def dump(self) -> set[StoredToken]:
        """Every token that still holds."""

    def load(self, tokens: Collection[StoredToken]) -> None:
        """Adds them, all or nothing. Even with no token, accounts have then existed."""

    def losses(self) -> list[Note]:
        """What a restore has lately done to them."""


def account_named(accounts: Accounts, name: str) -> Account:
    """As `only_account_named`, except that nobody can displace a built-in account by their name."""
    found = accounts_matching(accounts.listed(), name)
    return _the_one([account for account in found if account.subject is None] or found, name)


def only_account_named(accounts: Accounts, name: str) -> Account:
    """By its id or its name. UsageError unless that is exactly one person."""
    return _the_one(accounts_matching(accounts.listed(), name), name)


def accounts_matching(listed: list[Account], name: str) -> list[Account]:
    """The account with this id, or else all that have this name."""
    return [a for a in listed if a.id == name] or [a for a in listed if a.name == nfc(name)]


def _the_one(found: list[Account], name: str) -> Account:
    if not found:
        raise no_account(name)
    if len(found) > 1:
        raise UsageError(Note("records.several_named", name=name))
    return found[0]


def no_account(name: str) -> UsageError:
    return UsageError(Note("records.no_account", name=name))


def as_expiry(moment: datetime) -> str:
    """A time in the form of `Account.expires`."""
    return moment.astimezone(UTC).isoformat(timespec="seconds")


def checked_name(name: str) -> str:
    """A person's name as it is stored. UsageError unless it is one plain line."""
    return _plain_line(name, Note("records.bad_name", most=_LONGEST_NAME))


def _plain_line(name: str, otherwise: Note) -> str:
    plain = nfc(name).strip()
    if not 0 < len(plain) <= _LONGEST_NAME or plain != one_line(plain):
        raise UsageError(otherwise)
    return plain


def checked_groups(groups: Iterable[str]) -> tuple[str, ...]:
    """Groups as they are stored: sorted, and each once."""
    refusal = Note("records.bad_group", most=_LONGEST_NAME)
    checked = group_set(_plain_line(group, refusal) for group in groups)
    if any("," in group and "=" not in group for group in checked):  # CN=hr,OU=seoul is one
        raise UsageError(Note("records.groups_with_commas"))
    return tuple(sorted(checked))


def new_token() -> str:
    return f"rag_{secrets.token_urlsafe(32)}"


def token_digest(token: str) -> bytes:
    """A token is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
