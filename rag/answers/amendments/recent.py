"""Keeps the comparisons that answers have needed lately, since each reads two documents."""

from threading import Lock

from rag.editions.changes import Change, changes_between, edition_in
from rag.store.protocol import Snapshot
from rag.store.stored import FileState, StoredDocument

_MOST_KEPT = 32

_kept: dict[tuple[int, FileState, int, FileState], list[Change]] = {}
_lock = Lock()


def changes_in(snapshot: Snapshot, old: StoredDocument, new: StoredDocument) -> list[Change]:
    """What differs between two indexed documents."""
    key = old.id, old.state, new.id, new.state  # a file that is read again gets a new id
    if (changes := _kept.get(key)) is None:
        changes = changes_between(edition_in(snapshot, old), edition_in(snapshot, new))
        with _lock:
            _kept[key] = changes
            if len(_kept) > _MOST_KEPT:
                del _kept[next(iter(_kept))]
    return changes
