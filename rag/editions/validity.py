"""Whether a document is a draft, and when it ends: by editions.toml, else its text or its name."""

from datetime import date, timedelta
from pathlib import PurePosixPath

from rag.documents.status import names_a_draft, names_a_repeal
from rag.editions.names import stem_of
from rag.store.stored import StoredDocument
from rag.text.strings import squash


def is_draft(document: StoredDocument) -> bool:
    """By editions.toml; else by its text, its name or a folder's."""
    if stated := document.stated.get("draft"):
        return stated == "true"
    return document.facts.is_draft or any(map(names_a_draft, _names_in_path(document)))


def end_of(document: StoredDocument) -> date | None:
    """The first day on which it no longer applies; `date.min` if only that it has ended."""
    if last := document.stated.get("ends"):
        return min(date.fromisoformat(last), date.max - timedelta(1)) + timedelta(1)
    if document.facts.ends:
        return date.fromisoformat(document.facts.ends)
    return date.min if any(map(names_a_repeal, _names_in_path(document))) else None


def _names_in_path(document: StoredDocument) -> list[str]:
    """The names of its folders and its file, which may say that it is a draft or is repealed.

    Its title is taken out, since a rule named "입법예고_운영규정" is about drafts and is not one.
    """
    stem, title = stem_of(document), squash(document.facts.title or "").casefold()
    is_titled = title and title in squash(stem.replace("_", "")).casefold()
    own = squash(stem.replace("_", "")).casefold().replace(title, "_") if is_titled else stem
    names = [*PurePosixPath(document.name).parent.parts, own]
    return [*names, stem] if is_titled and not _speaks_of_drafts(title) else names


def _speaks_of_drafts(title: str) -> bool:
    return any(
        word in title for word in ("안", "예고", "폐", "draft", "propos", "withdraw", "의견")
    )
