"""What a build did."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from rag.editions.standing import Editions, Standing
from rag.messages import Note, verbatim
from rag.store.stored import StoredDocument, maybe_corrected

HELD_BACK = Note("indexing.held_back")


@dataclass(frozen=True)
class Skip:
    """A file, or some of its pages, that could not be read."""

    file: str
    reason: Note
    pages: tuple[int, ...] = ()  # empty: the whole file


@dataclass
class IndexReport:
    """What a build did with each file, by the name it is cited by."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    unread_pages: list[Skip] = field(default_factory=list)
    duplicates: dict[str, str] = field(default_factory=dict)  # a copy, and the file it equals
    passages: int = 0
    embedded: int = 0  # passages embedded by this run
    set_aside: dict[str, Note] = field(default_factory=dict)  # a file not in force, and why
    moved: dict[str, str] = field(default_factory=dict)  # an indexed path, and where it is now


def cause_in(reason: Note) -> Note:
    """Why a file was skipped, without the remark that its earlier text is kept."""
    return verbatim(reason.values["cause"]) if reason.code == "indexing.text_kept" else reason


def set_aside_in(documents: Sequence[StoredDocument], day: date) -> dict[str, Note]:
    """The documents that are not in force on that day, and why."""
    editions = Editions(documents)
    standings = (editions.standing(document, day) for document in documents)
    successors = {old.id: new for old, new in maybe_corrected(documents)}
    aside = (standing for standing in standings if standing.set_aside or standing.void)
    return {s.document.name: _why(s, successors.get(s.document.id)) for s in aside}


def _why(standing: Standing, corrector: StoredDocument | None) -> Note:
    if successor := standing.superseded_by or corrector:
        return Note("indexing.superseded", file=successor.name)
    if standing.void:
        return Note("indexing.draft") if standing.void == "draft" else Note("indexing.repealed")
    if earlier := standing.among.before(standing.document):
        return Note("indexing.will_replace", file=earlier.name)
    return Note("indexing.takes_effect_later")


def page_ranges(pages: tuple[int, ...]) -> str:
    """(1, 2, 3, 7) reads "1-3, 7"."""
    starts = [page for page in pages if page - 1 not in pages]
    ends = [page for page in pages if page + 1 not in pages]
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True))
