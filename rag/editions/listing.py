"""What an index holds, and what it left out, as `rag docs` lists it."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PureWindowsPath
from typing import Literal

from rag.documents import notices
from rag.editions.families import are_two_formats
from rag.editions.standing import Editions, Standing, Void
from rag.messages import Note
from rag.store.protocol import Snapshot
from rag.store.stored import FlaggedPage

DocumentStatus = Literal["current", "superseded", "upcoming", "skipped", "duplicate"]


@dataclass(frozen=True, kw_only=True)
class DocumentInfo:
    """One line of `rag docs`."""

    file: str
    path: str  # absolute
    status: DocumentStatus
    title: str | None = None
    pages: int | None = None  # None where a format has no pages
    ocr_pages: tuple[int, ...] = ()
    unread_pages: tuple[int, ...] = ()
    effective_date: str | None = None
    date_source: str | None = None
    superseded_by: str | None = None
    duplicate_of: str | None = None
    stale: bool = False  # the file can no longer be read, so its last indexed text is used
    note: Note | None = None  # why it, or a part of it, was not read
    standing: Void | None = None  # why it is not in force, whatever its editions
    previous: str | None = None  # the edition that it replaces
    stated_successor: bool = False  # people, and not the files, say what supersedes it
    # Files that may be editions of it and are in force too, where nothing settles which applies.
    in_doubt_with: tuple[str, ...] = ()
    name_suggests: Void | None = None  # its name or a folder's can be read as that, or not
    start_in_doubt: bool = False  # a name dates it, but its text gives a start that may lie ahead

    @property
    def doubts(self) -> list[Note]:
        """Why someone must say whether it is in force."""
        notes = []
        if self.in_doubt_with:
            notes.append(Note("editions.in_doubt_with", files=list(self.in_doubt_with)))
        if self.name_suggests:
            notes.append(Note(f"editions.name_suggests_{self.name_suggests}"))
        if self.start_in_doubt:
            notes.append(Note("editions.start_in_doubt"))
        return notes


def list_documents(snapshot: Snapshot, editions: Editions, day: date) -> list[DocumentInfo]:
    """The indexed documents as they stand on a day, then the files that were left out."""
    flagged: defaultdict[int, list[FlaggedPage]] = defaultdict(list)
    for page in snapshot.flagged_pages():
        flagged[page.document.id].append(page)
    left_out = {
        file.state.name: DocumentInfo(
            file=file.state.name,
            path=str(file.path),
            status="duplicate" if file.copy_of else "skipped",
            duplicate_of=file.copy_of,
            note=file.reason,
        )
        for file in snapshot.left_out()
    }
    listed = []
    for document in snapshot.documents:
        standing, pages = editions.standing(document, day), flagged[document.id]
        stale = left_out.pop(document.name, None)
        causes = [stale.note] if stale and stale.note else []
        causes += [notice for page in pages for notice in page.notices]
        listed.append(
            DocumentInfo(
                file=document.name,
                path=str(document.path),
                status=_status(standing),
                title=document.title,
                pages=document.pages if document.paged else None,
                ocr_pages=tuple(page.number for page in pages if page.ocr),
                unread_pages=tuple(p.number for p in pages if p.notices and document.paged),
                effective_date=document.effective_date,
                date_source=document.date_source,
                superseded_by=standing.superseded_by.name if standing.superseded_by else None,
                stale=stale is not None,
                standing=standing.void,
                previous=previous.name if (previous := editions.before(document)) else None,
                stated_successor=str(document.path) in snapshot.manifest.choices.replaced_by,
                in_doubt_with=tuple(
                    r.name for r in standing.rivals if not are_two_formats(document, r)
                ),
                name_suggests=standing.name_suggests,
                start_in_doubt=standing.start_in_doubt,
                note=notices.listed(causes) if causes else None,
            )
        )
    return [*listed, *left_out.values()]


def without_place(entry: DocumentInfo) -> DocumentInfo:
    """A root that is out of reach is named by its whole path. This leaves its last part."""
    path = PureWindowsPath(entry.file)  # which also reads the paths of other systems
    return (
        replace(entry, file=path.name or "…") if entry.status == "skipped" and path.root else entry
    )


def _status(standing: Standing) -> DocumentStatus:
    if standing.is_superseded or standing.void == "repealed":
        return "superseded"
    return "current" if standing.in_force else "upcoming"
