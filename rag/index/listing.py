"""What an index holds, and what it left out, as `rag docs` lists it."""

import os
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Literal

from rag.index.snapshot import Snapshot

DocumentStatus = Literal["current", "superseded", "upcoming", "skipped", "duplicate"]


@dataclass(frozen=True, kw_only=True)
class DocumentInfo:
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
    note: str | None = None  # why it, or a part of it, was not read


def list_documents(snapshot: Snapshot, day: date) -> list[DocumentInfo]:
    odd_pages: defaultdict[int, list[tuple[int, bool, str | None]]] = defaultdict(list)
    for document_id, *page in snapshot.query(
        "SELECT document, number, ocr, problem FROM pages WHERE ocr OR problem IS NOT NULL"
    ):
        odd_pages[document_id].append((page[0], page[1], page[2]))
    left_out = {
        name: DocumentInfo(
            file=name,
            path=os.fsdecode(path),
            status="duplicate" if original else "skipped",
            duplicate_of=original,
            note=reason,
        )
        for path, name, reason, original in snapshot.query(
            "SELECT path, name, reason, copy_of FROM left_out"
        )
    }
    listed = []
    for document in snapshot.documents:
        standing, odd = snapshot.editions.standing(document, day), sorted(odd_pages[document.id])
        successor, stale = standing.superseded_by, left_out.pop(document.name, None)
        notes = dict.fromkeys([stale.note if stale else None, *(problem for _, _, problem in odd)])
        listed.append(
            DocumentInfo(
                file=document.name,
                path=str(document.path),
                status="superseded"
                if successor
                else "upcoming"
                if standing.upcoming
                else "current",
                title=document.title,
                pages=document.pages if document.paged else None,
                ocr_pages=tuple(number for number, ocr, _ in odd if ocr),
                unread_pages=tuple(n for n, _, problem in odd if problem and document.paged),
                effective_date=document.effective_date,
                date_source=document.date_source,
                superseded_by=successor.name if successor else None,
                stale=stale is not None,
                note="; ".join(filter(None, notes)) or None,
            )
        )
    return [*listed, *left_out.values()]
