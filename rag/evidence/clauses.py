"""Clauses as people see them: found by number or heading, listed, and laid out as text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from rag.documents.content import Sentence
from rag.evidence.evidence import Evidence
from rag.evidence.reader import EvidenceReader
from rag.store.stored import StoredDocument
from rag.text.markers import without_notes
from rag.text.references import labels_in
from rag.text.strings import nfc, squash, width

GAP = "…"
_WHOLE = 2000  # sentences of a clause that is asked for
_PARAGRAPH = re.compile(r"(?<!\d)(\d{1,2})\s?항|([①-⑳])")
_BARE_NUMBER = re.compile(r"\d{1,4}(?:의\d{1,3}|(?:\.\d{1,3}){1,3})?")


@dataclass(frozen=True, kw_only=True)
class Heading:
    """One line of a document's outline."""

    text: str
    depth: int  # from 1
    page: int | None
    sentence: int | None = None  # its number in the document


@dataclass(frozen=True, kw_only=True)
class ClauseView:
    """A clause as `Library.read_clause` returns it."""

    file: str
    page: int | None  # where it begins
    section: str | None
    text: str  # a line for each paragraph, item or row
    effective_date: str | None
    in_force: bool


def headings_of(reader: EvidenceReader, document: StoredDocument) -> list[Sentence]:
    """The first sentence under each heading, which is as a rule the heading itself."""
    found: list[Sentence] = []
    path: list[str] = []
    for sentence in reader.snapshot.sentences(document.id, 0, 2**31):
        if sentence.path and sentence.path != path[: len(sentence.path)]:
            found.append(sentence)
        path = sentence.path
    return found


def outline_of(reader: EvidenceReader, document: StoredDocument) -> list[Heading]:
    """Every heading of a document, in order."""
    shown = reader.read(document, headings_of(reader, document))
    return [
        Heading(
            text=item.context[-1],
            depth=len(item.context) - 1,
            page=item.citations[0].page,
            sentence=item.citations[0].sentence,
        )
        for item in shown
    ]


def clauses_named(
    reader: EvidenceReader, document: StoredDocument, name: str
) -> list[list[Evidence]]:
    """Each clause of this number, or whose heading has these words. "제4조 제2항" gives only ②."""
    name = nfc(name).strip()
    labels = labels_in(name)[:1]
    if _BARE_NUMBER.fullmatch(name):
        labels = [*labels_in(re.sub(r"^(\d+)(?=의|$)", r"제\1조", name)), f"Section {name}"]
    openings = [o for label in labels for o in reader.snapshot.openings(document.id, label)]
    if not labels and (wanted := squash(name).casefold()):
        headings = headings_of(reader, document)
        openings = [s for s in headings if wanted in squash(s.path[-1]).casefold()]
    clauses = []
    for opening in openings:
        clause = reader.clause(document, opening, _WHOLE)
        sentences = [sentence for sentence in clause.sentences if sentence.kind != "note"]
        if (named := _PARAGRAPH.search(name)) and (body := clause.paragraph(_number(named))):
            sentences = [opening, *body] if opening.kind == "heading" else body
        if found := reader.read(document, sentences):
            clauses.append(found)
    return clauses


def clause_of(reader: EvidenceReader, evidence: Evidence, room: int) -> list[Evidence | None]:
    """The clause around it. If that is wider than `room`, its nearest part; None marks a cut."""
    assert evidence.origin
    document, own = evidence.origin
    sentences = [s for s in reader.clause_around(document, own).sentences if s.kind != "note"]
    needed = {own.number, own.lead_in}

    def distance(sentence: Sentence) -> float:
        if sentence.number in needed or sentence.kind == "heading":
            return 0
        return abs(sentence.number - own.number - 0.4)  # what follows qualifies it, so goes first

    kept = set()
    for sentence in sorted(sentences, key=distance):
        room -= width(sentence.reading)
        if room < 0 and distance(sentence):
            break
        kept.add(sentence.number)
    pieces: list[Evidence | None] = []
    for is_kept, run in groupby(sentences, key=lambda sentence: sentence.number in kept):
        pieces += reader.read(document, run) if is_kept else [None]
    return pieces


def lines_of(pieces: Sequence[Evidence | None]) -> list[str]:
    """A line for each heading, paragraph, item and row."""
    lines: list[str] = []
    last = None
    for item in pieces:
        sentence = item.origin.sentence if item and item.origin else None
        if item is None or sentence is None:
            lines.append(GAP)
        elif last and last.kind == sentence.kind == "text" and last.paragraph == sentence.paragraph:
            lines[-1] += f" {without_notes(item.quote)}"
        else:
            lines.append(without_notes(item.text))
        last = sentence
    return lines


def view_of_clause(clause: Sequence[Evidence]) -> ClauseView:
    """A clause's sentences as one text, with the place of the first."""
    first = clause[0].citations[0]
    return ClauseView(
        file=first.file or "",
        page=first.page,
        section=first.section,
        text="\n".join(lines_of(clause)),
        effective_date=first.effective_date,
        in_force=first.in_force,
    )


def _number(paragraph: re.Match[str]) -> int:
    return int(paragraph[1]) if paragraph[1] else ord(paragraph[2]) - ord("①") + 1
