"""A record, as customers and the people who decide are shown it."""

from rag.messages import Note, joined
from rag.store.desk_records import Record


def status_line(record: Record) -> Note:
    """A record in one line, its status first."""
    status, kind = Note(f"desk.is_{record.status}"), Note(f"desk.kind_{record.kind}")
    detail = Note(f"desk.kind_{record.detail}") if record.kind == "refund" else record.detail
    parts = [
        Note("desk.record", status=status, number=record.id, kind=kind),
        record.order_id,
        f'"{detail}"' if record.kind == "ticket" else detail,
        record.note,
    ]
    return joined(filter(None, parts), " · ")
