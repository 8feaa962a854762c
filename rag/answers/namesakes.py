"""Compares cited text with the files of the same title or name that are in force beside it.

They are other owners' rules, whose wording is shown too, or they may be other editions, and then
only what all of them say is sure.
"""

import re
from collections.abc import Iterator, Sequence

from rag.answers.answering import Services
from rag.editions.families import are_two_formats, is_partial, owner_words
from rag.evidence.evidence import Evidence
from rag.evidence.reader import EvidenceReader
from rag.evidence.statements import alternatives_of, statement_of
from rag.messages import Note
from rag.store.stored import StoredDocument
from rag.text.markers import without_marker, without_notes
from rag.text.strings import squash
from rag.text.terms import likeness

_MOST_SHOWN = 3  # files
_PASSAGES = 8  # of a namesake, in which the same sentence is looked for
_SAME_SENTENCE = 0.5  # share of terms that two editions' versions of a sentence have in common
_PUNCTUATION = re.compile(r"[“”‘’\"'「」·ㆍ|]|[.,](?!\d)")


def counterparts(services: Services, evidence: Evidence, question: str) -> Iterator[Evidence]:
    """The same sentence as namesakes word it otherwise, unless the question says whose is meant."""
    if evidence.origin is None:
        return
    reader, document = services.reader, evidence.origin.document
    standing, asked = reader.standing(document), question.casefold()

    def is_named(own: StoredDocument, other: StoredDocument) -> bool:
        return any(word in asked for word in owner_words(own, other))

    others = {d.id: d for d in (*standing.rivals, *standing.lookalikes[:_MOST_SHOWN])}
    for other in list(others.values())[:_MOST_SHOWN]:
        if is_named(document, other) and not is_named(other, document):
            continue
        if reader.standing(other).in_force and other in services.documents:
            found = _counterpart(services, evidence, other)
            if found and _wording(found) != _wording(evidence):
                yield found


def doubt_between_editions(services: Services, cited: Sequence[Evidence]) -> Note | None:
    """Why the cited text may not be the rule, if a file that may be in force instead differs.

    Text of a file that may be a draft or repealed needs another file to say the same.
    """
    for item in cited:
        if item.origin is None or not item.citations[0].in_force:
            continue
        document, sentence = item.origin
        standing = services.reader.standing(document)
        suggested = standing.name_suggests_at(sentence)
        for rival in standing.rivals:
            found = _counterpart(services, item, rival)
            if found is None and is_partial(rival, document):
                continue
            if found is None or not _agree(services.reader, item, found, cited):
                return Note("audit.editions_differ", file=document.name, other=rival.name)
            assert found.origin
            if not services.reader.standing(rival).name_suggests_at(found.origin.sentence):
                suggested = None
        if suggested:
            return Note(f"audit.name_suggests_{suggested}", file=document.name)
    return None


def _counterpart(services: Services, evidence: Evidence, other: StoredDocument) -> Evidence | None:
    """The most alike sentence of another file; under the same headings, if there is one."""
    headings = _headings(evidence)
    passages = services.searcher.by_keywords(f"{headings} {evidence.text}", _PASSAGES, other)
    read = (item for passage in passages for item in services.reader.read_passage(passage))
    likenesses = ((likeness(_bare(evidence), _bare(item)), item) for item in read)
    alike = [
        (likeness(headings, _headings(item)), _wording(item) == _wording(evidence), share, item)
        for share, item in likenesses
        if share >= _SAME_SENTENCE and item.citations[0].in_force
    ]
    return max(alike, key=lambda ranked: ranked[:3])[3] if alike else None


def _agree(
    reader: EvidenceReader, one: Evidence, other: Evidence, cited: Sequence[Evidence]
) -> bool:
    """The same words say the same only under the same heading, lead-ins and exceptions.

    Where a whole list or table is cited, the other must have no entry more. Two formats of one
    edition may be cut into headings and lists differently, so of them only the words are compared.
    """
    if one.origin and other.origin and are_two_formats(one.origin.document, other.origin.document):
        return _wording(one) == _wording(other)
    first, second = (squash(_headings(item, 1)).casefold() for item in (one, other))
    if first not in second and second not in first:
        return False
    keys = {item.key for item in cited}
    entries = alternatives_of(reader, one)
    is_whole = all(entry.key in keys for entry in entries)

    def reading(item: Evidence) -> list[str]:
        statement = statement_of(reader, item)
        parts = [item, *statement.above, *statement.exceptions, *statement.referred]
        return sorted(map(_wording, [*parts, *(alternatives_of(reader, item) if is_whole else ())]))

    return reading(one) == reading(other)


def _headings(evidence: Evidence, most: int = 3) -> str:
    """The innermost ones, without their numbers, which an amendment may shift."""
    return " ".join(
        re.sub(r"제?\d+[조장절]?(?:의\d+)?|\W", " ", h) for h in evidence.context[1:][-most:]
    )


def _bare(evidence: Evidence) -> str:
    return without_notes(
        evidence.text if evidence.cells or evidence.is_row else without_marker(evidence.quote)
    )


def _wording(evidence: Evidence) -> str:
    """Without what differs between two formats of one text."""
    return squash(_PUNCTUATION.sub("", _bare(evidence))).casefold()
