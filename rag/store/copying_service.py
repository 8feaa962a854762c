"""Copies what is kept apart from an index: the accounts, the question log and the desk's records.

Each is written whole or not at all, and one that is already there is left as it is. So a copy
that was interrupted is finished by running it again.
"""

from dataclasses import dataclass

from rag.errors import StoreError
from rag.location import Location
from rag.store.opening import open_accounts, open_question_log, open_records


@dataclass(frozen=True)
class ServiceCounts:
    """What the target now holds of the source's."""

    accounts: int
    sign_ins: int
    questions: int


def copy_service(source: Location, target: Location) -> ServiceCounts:
    """The accounts and the log of one index, to another. Every token goes on working."""
    accounts, new_accounts = open_accounts(source), open_accounts(target)
    tokens, tokens_there = accounts.dump(), new_accounts.dump()
    if tokens and tokens_there and tokens != tokens_there:
        raise _holds_other("accounts", target)
    new_log = open_question_log(target)
    log_there, log = new_log.dump(), open_question_log(source).dump()
    questions_there = log_there.entries if log_there else []
    if log and log.entries and questions_there and log.entries != questions_there:
        raise _holds_other("logged questions", target)

    if accounts.have_existed():
        new_accounts.load(tokens - tokens_there)
    if log and not questions_there:
        new_log.load(log)
    sign_ins = sum(token.account.expires is not None for token in tokens)
    return ServiceCounts(len(tokens) - sign_ins, sign_ins, len(log.entries) if log else 0)


def copy_records(source: Location, target: Location) -> int:
    """The desk's records, each a file or a database. Returns how many."""
    old, new = open_records(source), open_records(target)
    if not (records := old.find() if old.exists() else []):
        return 0
    with new.transaction():
        if not (there := new.find()):
            new.load(records)
        elif there != records:
            raise _holds_other("records of the desk", target)
    return len(records)


def _holds_other(what: str, target: Location) -> StoreError:
    return StoreError(f"{target} already has other {what}; copy to a new folder or database")
