"""The desk's records, in any store's tables."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime

from rag.store.service.desk_records import Record, RecordKind, RecordStatus
from rag.store.service.sql import Storage, Transaction, insert_into

_COLUMNS = tuple(field.name for field in fields(Record))


class SqlRecords:
    """`Records` in one table. Ids have no gaps, since every writer holds one lock."""

    def __init__(self, storage: Storage, location: str) -> None:
        self.location = location
        self._storage = storage
        self._thread = threading.local()

    def exists(self) -> bool:
        return self._current() is not None or self._storage.exists()

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        if current := self._current():
            yield current
            return
        with self._storage.writing(make=True) as db:
            self._storage.lock(db)
            self._thread.connection = db
            try:
                yield db
            finally:
                self._thread.connection = None

    def find(self, **equal: str | int) -> list[Record]:
        conditions = " AND ".join(f"{column} = :{column}" for column in equal) or "true"
        query = f"SELECT {', '.join(_COLUMNS)} FROM {{records}} WHERE {conditions} ORDER BY id"
        current = self._current()
        with nullcontext(current) if current else self._storage.reading(make=True) as db:
            return [
                Record(**dict(zip(_COLUMNS, row, strict=True))) for row in db.run(query, **equal)
            ]

    def add(
        self,
        customer: str,
        kind: RecordKind,
        order_id: str | None,
        detail: str,
        status: RecordStatus,
        replaced: str | None = None,
    ) -> Record:
        with self.transaction() as db:
            record = Record(
                id=db.value("SELECT coalesce(max(id), 0) + 1 FROM {records}"),
                customer=customer,
                kind=kind,
                order_id=order_id,
                detail=detail,
                status=status,
                created=_record_time(),
                replaced=replaced,
            )
            self.load([record])
            return self.find(id=record.id)[0]  # as the database holds it

    def decide(self, record: Record, status: RecordStatus, note: str) -> Record:
        decided = replace(record, status=status, decided=_record_time(), note=note)
        with self.transaction() as db:
            db.run(
                "UPDATE {records} SET status = :status, decided = :decided, note = :note"
                " WHERE id = :id",
                **asdict(decided),
            )
        return decided

    def load(self, records: Iterable[Record]) -> None:
        with self.transaction() as db:
            db.run_for_each(insert_into("{records}", _COLUMNS), map(asdict, records))

    def _current(self) -> Transaction | None:
        return getattr(self._thread, "connection", None)


def _record_time() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
