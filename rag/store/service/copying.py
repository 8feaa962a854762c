"""Copies what is kept apart from an index: the accounts, the question log and the desk's records.

Each is written whole or not at all. A copy that was interrupted is brought up to date with its
source, which may have been used meanwhile. Any other target must not have its own.
"""

import logging
from dataclasses import dataclass
from pathlib import Path

from rag.errors import StoreError, UsageError
from rag.location import Location
from rag.messages import Note
from rag.paths import path_of
from rag.store.opening import open_accounts, open_question_log, open_records
from rag.store.service.desk_records import DEFAULT_RECORDS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServiceCounts:
    """What the target now holds of the source's."""

    accounts: int
    sign_ins: int
    questions: int


def check_service(source: Location, target: Location) -> None:
    """StoreError if the target has accounts or a log of its own."""
    tokens, there = open_accounts(source).dump(), open_accounts(target).dump()
    if there and tokens and tokens != there:
        raise StoreError(Note("records.has_other_accounts", place=target))
    own, other = open_question_log(source).dump(), open_question_log(target).dump()
    if own and other and own.entries and other.entries not in ([], own.entries):
        raise StoreError(Note("records.has_other_log", place=target))


def copy_service(source: Location, target: Location, *, is_resumed: bool = False) -> ServiceCounts:
    """The accounts and the log of one index, to another. Every token goes on working."""
    accounts, new_accounts = open_accounts(source), open_accounts(target)
    tokens = accounts.dump()
    if accounts.have_existed():
        for withdrawn in new_accounts.dump() - tokens if is_resumed else ():
            new_accounts.remove(withdrawn.account)
            if withdrawn.account.id not in {token.account.id for token in tokens}:
                log.warning(Note("records.not_in_source", name=withdrawn.account.name))
        new_accounts.load(tokens - new_accounts.dump())
    if asked := open_question_log(source).dump():
        open_question_log(target).load(asked)
    sign_ins = sum(token.account.expires is not None for token in tokens)
    return ServiceCounts(len(tokens) - sign_ins, sign_ins, len(asked.entries) if asked else 0)


def records_to_copy(
    source: Location, target: Location, given: str | None
) -> tuple[Location, Location] | None:
    """Where the desk's records are, and where they go, when the index `source` is copied.

    A database keeps its own. With a folder they are in a file that no index names, which is `given`
    or else the usual one. Between two folders there is nothing to copy.
    """
    if isinstance(source, Path) == isinstance(target, Path):
        if given:
            raise UsageError(Note("records.option_not_needed"))
        return None if isinstance(source, Path) else (source, target)
    file = path_of(given or DEFAULT_RECORDS)
    if not isinstance(source, Path):
        return source, file
    if given and not file.is_file():
        raise UsageError(Note("records.no_such_file", place=file))
    return file, target


def check_records(source: Location, target: Location) -> None:
    """StoreError if the target has records of the desk that are not the source's."""
    old, new = open_records(source), open_records(target)
    there = new.find() if new.exists() else []
    if there and old.exists() and old.find() not in ([], there):
        raise StoreError(Note("records.has_other_records", place=target))


def copy_records(source: Location, target: Location) -> int:
    """The desk's records, each a file or a database. Returns how many."""
    old, new = open_records(source), open_records(target)
    if not (records := old.find() if old.exists() else []):
        return 0
    with new.transaction():
        if not (there := new.find()):
            new.load(records)
        elif there != records:
            raise StoreError(Note("records.has_other_records", place=target))
    return len(records)
