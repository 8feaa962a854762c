"""The comparison of two editions that answers and reports share, and a cache of recent ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock
from typing import get_args

from rag.answers.answer import warning_of
from rag.documents.notices import NO_TEXT
from rag.editions.changes import Change, ChangeKind, Edition, changes_between, edition_in
from rag.editions.provisions import FRONT
from rag.messages import Language, Note
from rag.store.protocol import Snapshot
from rag.store.stored import FileState, StoredDocument
from rag.text.language import language_of

# The words that every account of a comparison shares.


@dataclass(frozen=True)
class Amendment:
    """Two editions, and what differs between them."""

    old: Edition
    new: Edition
    changes: Sequence[Change]

    @property
    def language(self) -> Language:
        """The language of the new edition, in which the comparison is worded."""
        return language_of(" ".join(sentence.text for sentence in self.new.sentences[:60]))

    def summary(self) -> Note:
        counts = Counter(change.kind for change in self.changes)
        kinds = [
            Note("diff.count", kind=Note(f"diff.{k}"), count=counts[k])
            for k in get_args(ChangeKind)
            if counts[k]
        ]
        return Note("diff.summary", counts=kinds) if kinds else Note("diff.none")

    def warnings(self) -> list[Note]:
        """A warning for each page that was not read in full, and so was not compared in full."""
        return [
            warning_of(edition.file, page if edition.paged else None, notice)
            for edition in (self.old, self.new)
            for page, notice in edition.notices
            if notice.code != NO_TEXT.code
        ]


def label_of(change: Change) -> str:
    """The clause's label, with both numbers if it was renumbered."""
    if change.label == FRONT:
        return Note("diff.front")
    labels = dict.fromkeys(side.label for side in (change.old, change.new) if side)
    return " → ".join(labels)


def figures_of(change: Change) -> str:
    return "; ".join(f"{old} → {new}" for old, new in change.figures)


def named(edition: Edition) -> Note:
    """The edition's file, with its date if it has one."""
    if edition.effective_date:
        return Note("answers.dated", file=edition.file, date=edition.effective_date)
    return Note("answers.file", file=edition.file)


# Keeps the comparisons that answers have needed lately, since each reads two documents.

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
