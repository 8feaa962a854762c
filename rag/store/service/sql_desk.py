"""The desk's records, in any store's tables."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from datetime import UTC, datetime

from sqlalchemy import Connection, func, select

from rag.store.service.desk_records import Record, RecordKind, RecordStatus
from rag.store.service.tables import Storage


class SqlRecords:
    """`Records` in one table. Ids have no gaps, since every writer holds one lock."""

    def __init__(self, storage: Storage, location: str) -> None:
        self.location = location
        self._storage, self._records = storage, storage.tables.records
        self._thread = threading.local()

    def exists(self) -> bool:
        return self._current() is not None or self._storage.exists()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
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
        query = select(self._records).filter_by(**equal).order_by(self._records.c.id)
        current = self._current()
        with nullcontext(current) if current else self._storage.reading(make=True) as db:
            return [Record(**row) for row in db.execute(query).mappings()]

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
                id=(db.scalar(select(func.max(self._records.c.id))) or 0) + 1,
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
        update = self._records.update().where(self._records.c.id == record.id)
        with self.transaction() as db:
            db.execute(update.values(status=status, decided=decided.decided, note=note))
        return decided

    def load(self, records: Iterable[Record]) -> None:
        with self.transaction() as db:
            if rows := [asdict(record) for record in records]:
                db.execute(self._records.insert(), rows)

    def _current(self) -> Connection | None:
        return getattr(self._thread, "connection", None)


def _record_time() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
