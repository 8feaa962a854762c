"""What the desk's customers have asked for. An action's status is read from here alone."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Protocol

DEFAULT_RECORDS = "records/desk.sqlite"  # for an index in a folder

RecordKind = Literal["address", "exchange", "ticket", "refund", "cancel"]
RecordStatus = Literal["done", "received", "pending", "approved", "rejected"]


@dataclass(frozen=True, kw_only=True)
class Record:
    """One request of one customer, and what became of it."""

    id: int
    customer: str
    kind: RecordKind
    order_id: str | None
    detail: str  # the new address, the new option, the refund's reason or the ticket's text
    status: RecordStatus
    created: str  # UTC, ISO 8601
    decided: str | None = None
    note: str = ""  # from the person who decided
    replaced: str | None = None  # the address or option that the order had; None: not recorded


class Records(Protocol):
    """Where the records are kept. Many threads and processes may share it."""

    @property
    def location(self) -> str:
        """How a message names it."""

    def exists(self) -> bool:
        """Whether it has been made. Any other method makes it."""

    def transaction(self) -> AbstractContextManager[object]:
        """Makes this thread's calls inside it one step, which no other writer comes between."""

    def find(self, **equal: str | int) -> list[Record]:
        """The records whose fields have these values, oldest first."""

    def add(
        self,
        customer: str,
        kind: RecordKind,
        order_id: str | None,
        detail: str,
        status: RecordStatus,
        replaced: str | None = None,
    ) -> Record:
        """Returns the new record, with its id and time."""

    def decide(self, record: Record, status: RecordStatus, note: str) -> Record:
        """Returns the record with its new status, the note and the time."""

    def load(self, records: Iterable[Record]) -> None:
        """Fills an empty one, all or nothing. The ids are kept, and the next one follows them."""
