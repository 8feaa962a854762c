"""A statement is a sentence or row with all that it cannot be read without. Its alternatives are
the statements that differ from it in their condition.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from rag.documents.content import Sentence
from rag.evidence.evidence import Evidence
from rag.evidence.reader import EvidenceReader, is_proviso
from rag.text.markers import LEGAL_HEADINGS, marker_of, without_marker, without_notes
from rag.text.morphemes import vocabulary_of

_LEANS_BACK = re.compile(
    r"\W*(?:[이그] ?(?:경우|때)|이에 |이를 |이는 |위 (?:경우|기간)|in (?:this|that|such) case|otherwise)",
    re.IGNORECASE,
)
_DEEPEST = 6  # lead-ins and rules above one sentence
_TWINS = 0.4  # the share of their words that two paragraphs have in common


@dataclass(frozen=True)
class Statement:
    """To whom or when something applies, and what follows, in the document's own sentences."""

    core: Evidence
    above: tuple[Evidence, ...] = ()  # its lead-ins, the rule that it bends, the case of "이 경우"
    exceptions: tuple[Evidence, ...] = ()  # its own and those of what is above, with their lists
    items: tuple[Evidence, ...] = ()  # the list or table that it introduces

    @cached_property
    def parts(self) -> list[Evidence]:
        """Each sentence once, in the document's order."""
        return in_order([*self.above, self.core, *self.exceptions, *self.items])

    @cached_property
    def frame(self) -> str:
        """What it shares with its alternatives: headings, lead-ins and column headers."""
        headers = (header for header, _ in self.core.cells)
        return " | ".join([*self.core.context[1:], *(e.text for e in self.above), *headers])


def statement_of(reader: EvidenceReader, core: Evidence) -> Statement:
    """The statement that a sentence or row makes."""
    above: list[Evidence] = []
    while len(above) < _DEEPEST and (parents := _parents(reader, above[-1] if above else core)):
        above += parents
    own = {item.key for item in (core, *above)}
    exceptions = []
    for item in (core, *above):
        for exception in (*reader.provisos(item), *_continuations(reader, item, core)):
            if exception.key not in own:
                own.add(exception.key)
                # The list after a proviso may be the rule's own, of which `core` is one item.
                listed = reader.items(exception)
                exceptions += [exception, *([] if any(e.key in own for e in listed) else listed)]
    return Statement(core, tuple(in_order(above)), tuple(exceptions), tuple(reader.items(core)))


def in_order(evidence: Iterable[Evidence]) -> list[Evidence]:
    """Sentences of one document, each once and in its order."""
    once = {item.key: item for item in evidence}.values()
    return sorted(once, key=lambda item: item.citations[0].sentence or 0)


def _parents(reader: EvidenceReader, item: Evidence) -> list[Evidence]:
    if item.origin is None:
        return []
    document, sentence = item.origin
    if rule := reader.rule_of(item):
        return rule
    before = [
        s for s in reader.clause_around(document, sentence).body if s.number < sentence.number
    ]
    opening = next((s for s in before if s.paragraph == sentence.paragraph), None)
    if before and _LEANS_BACK.match(without_marker(item.quote)) and not item.is_row:
        return reader.read(document, before[-1:])
    if opening and _is_item(opening) and not item.is_row:  # it goes on about that item
        return reader.read(document, [opening])
    return [lead_in for lead_in in reader.lead_in(item) if not lead_in.is_only_a_place]


def _continuations(reader: EvidenceReader, item: Evidence, core: Evidence) -> Iterator[Evidence]:
    """ "이 경우, …" after a sentence, and the notes under a table that qualify this row."""
    if item.origin is None or item is not core:
        return
    document, sentence = item.origin
    after = [s for s in reader.clause_around(document, sentence).body if s.number > sentence.number]
    if not item.is_row:
        if after and after[0].paragraph == sentence.paragraph and _LEANS_BACK.match(after[0].text):
            yield from reader.read(document, after[:1])
        return
    key = vocabulary_of(item.cells[0][1] if item.cells else "").stems
    for note in (s for s in after if s.kind == "text"):
        marker = marker_of(note.text)
        is_remark = marker is not None and marker.kind == "remark"
        if not is_remark and not is_proviso(note.text):
            return
        if is_proviso(note.text) or (key and key <= vocabulary_of(note.text).stems):
            yield from reader.read(document, [note])


# Alternatives.


def alternatives_of(reader: EvidenceReader, core: Evidence) -> list[Evidence]:
    """The rows of its table or the items of its list, itself among them. Else only itself."""
    if core.origin is None:
        return [core]
    document, own = core.origin
    if not core.is_row and not _is_item(own):
        return [core]
    body = reader.clause_around(document, own).body
    if core.is_row:
        found = [s for s in body if s.kind == "row" and _headers(s) == _headers(own)]
        # Two tables with the same headers have a line between them that tells them apart.
        cuts = [s.number for s in body if s.kind == "text" and not s.cells]
        found = [s for s in found if not any(_is_between(cut, s, own) for cut in cuts)]
    else:
        kind = _marker_kind(own)
        found = [s for s in body if s.lead_in == own.lead_in and _marker_kind(s) == kind]
    return reader.read(document, found) or [core]


def are_twins(one: Evidence, other: Evidence) -> bool:
    """Whether two paragraphs say much the same, as those for 정규직 and 계약직 do."""
    first, second = (vocabulary_of(condition_of(item)).stems for item in (one, other))
    return (
        not (one.is_row or other.is_row) and len(first & second) >= _TWINS * len(first | second) > 0
    )


def condition_of(evidence: Evidence) -> str:
    """The words by which it can differ from its alternatives."""
    if evidence.is_row and evidence.cells:
        return " | ".join(value for _, value in evidence.cells)
    return without_marker(without_notes(evidence.quote))


def _is_item(sentence: Sentence) -> bool:
    kind = _marker_kind(sentence)
    return sentence.lead_in is not None or kind not in (None, "circled", "remark", *LEGAL_HEADINGS)


def _marker_kind(sentence: Sentence) -> str | None:
    return marker.kind if (marker := marker_of(sentence.text)) else None


def _headers(row: Sentence) -> str:
    return row.cells[-1][0] if row.cells else ""  # a merged or empty cell may be missing


def _is_between(number: int, one: Sentence, other: Sentence) -> bool:
    return min(one.number, other.number) < number < max(one.number, other.number)
