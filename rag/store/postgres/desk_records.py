"""The desk's records, in a database that many desks share."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import astuple, replace
from typing import Any

from psycopg import sql
from psycopg.errors import LockNotAvailable

from rag.errors import StoreError
from rag.location import DatabaseUrl
from rag.store.desk_records import RECORD_FIELDS, Record, RecordKind, RecordStatus, record_time
from rag.store.postgres.database import Lock, database_at
from rag.store.postgres.pool import Connection
from rag.store.postgres.values import storable_row

_COLUMNS = ", ".join(RECORD_FIELDS)
_PATIENCE = "30s"


class PostgresRecords:
    """`Records` in one table. Ids have no gaps, since every writer holds one lock."""

    def __init__(self, url: DatabaseUrl) -> None:
        self.location = str(url)
        self._database, self._thread = database_at(url), threading.local()

    def exists(self) -> bool:
        return self._current() is not None or self._database.exists()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        if current := self._current():
            yield current
            return
        # Not a pooled connection: a shop's own code runs inside, and may take its time.
        with self._database.session(make=True) as connection, connection.transaction():
            connection.execute(f"SET LOCAL lock_timeout = '{_PATIENCE}'")
            try:
                connection.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.RECORDS.key])
            except LockNotAvailable:
                raise StoreError(
                    f"another desk is holding the records at {self.location}; try again"
                ) from None
            self._thread.connection = connection
            try:
                yield connection
            finally:
                self._thread.connection = None

    def find(self, **equal: str | int) -> list[Record]:
        conditions = [sql.SQL("{} = %s").format(sql.Identifier(column)) for column in equal]
        query = sql.SQL("SELECT {} FROM desk_records WHERE {} ORDER BY id").format(
            sql.SQL(_COLUMNS), sql.SQL(" AND ").join([sql.SQL("true"), *conditions])
        )
        with self._reading() as connection:
            return list(map(_record, connection.execute(query, storable_row(*equal.values()))))

    def add(
        self,
        customer: str,
        kind: RecordKind,
        order_id: str | None,
        detail: str,
        status: RecordStatus,
        replaced: str | None = None,
    ) -> Record:
        with self.transaction() as connection:
            added = connection.execute(
                "INSERT INTO desk_records"
                " (id, customer, kind, order_id, detail, status, created, note, replaced)"
                " SELECT coalesce(max(id), 0) + 1, %s, %s, %s, %s, %s, %s, '', %s"
                f" FROM desk_records RETURNING {_COLUMNS}",
                storable_row(customer, kind, order_id, detail, status, record_time(), replaced),
            )
            return _record(added.fetchall()[0])

    def decide(self, record: Record, status: RecordStatus, note: str) -> Record:
        decided = replace(record, status=status, decided=record_time(), note=note)
        with self.transaction() as connection:
            connection.execute(
                "UPDATE desk_records SET status = %s, decided = %s, note = %s WHERE id = %s",
                storable_row(status, decided.decided, note, record.id),
            )
        return decided

    def load(self, records: Iterable[Record]) -> None:
        marks = ", ".join(["%s"] * len(RECORD_FIELDS))
        with self.transaction() as connection:
            connection.cursor().executemany(
                f"INSERT INTO desk_records ({_COLUMNS}) VALUES ({marks})",
                (storable_row(*astuple(record)) for record in records),
            )

    def _current(self) -> Connection | None:
        return getattr(self._thread, "connection", None)

    def _reading(self) -> AbstractContextManager[Connection]:
        current = self._current()
        return nullcontext(current) if current else self._database.transaction(make=True)


def _record(row: Iterable[Any]) -> Record:
    return Record(**dict(zip(RECORD_FIELDS, row, strict=True)))
