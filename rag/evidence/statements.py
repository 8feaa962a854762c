"""A statement is a sentence or row with all that it cannot be read without. Its alternatives are
the statements that differ from it in their condition.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile

from rag.documents.content import Clause, Sentence, circled_number
from rag.evidence.evidence import Evidence
from rag.evidence.reader import EvidenceReader, is_proviso
from rag.text.markers import (
    LEGAL_HEADINGS,
    introduces_list,
    labels_in,
    marker_of,
    without_marker,
    without_notes,
)
from rag.text.marks import NOTE_MARKS
from rag.text.morphemes import vocabulary_of
from rag.text.polarity import is_denying_label
from rag.text.strings import width

_LEANS_BACK = re.compile(
    r"\W*(?:[이그] ?(?:경우|때)|그렇지 (?:않|아니)|이에 |이를 |이는 |위 (?:경우|기간)"
    r"|in (?:this|that|such) case|otherwise)",
    re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"(?=제\s?\d)(?P<article>제\s?\d{1,4}조(?:의\d{1,3})?)?\s?(?:제\s?(?P<paragraph>\d{1,2})\s?항)?"
    r"\s?(?:제\s?(?P<item>\d{1,2})\s?호)?"
)
# What explains a mark in a cell: "△: 1년 이상 근무자", "¹ Field staff only".
_LEGEND = re.compile(rf"(?:^|(?<=[ ,(]))([△▲○◯●◎×✓✗](?= ?[:=은는])|[†‡]|^[{NOTE_MARKS}]+)")
_GRADE = re.compile("^[가나다라마A-F]$")  # alone in its cell
_DELETED = re.compile(r"\S{1,4} ?[<(\[]?삭 ?제[^가-힣]{0,40}")
_SHORT = 400  # in text width: about 200 characters of Korean
_SAYS_ENOUGH = 100  # in text width, beside its references
_DEEPEST = 6  # lead-ins and rules above one sentence
_TWINS = 0.4  # the share of their words that two paragraphs have in common


@dataclass(frozen=True)
class Statement:
    """To whom or when something applies, and what follows, in the document's own sentences."""

    core: Evidence
    above: tuple[Evidence, ...] = ()  # its lead-ins, the rule that it bends, the case of "이 경우"
    exceptions: tuple[Evidence, ...] = ()  # its own and those of what is above, with their lists
    items: tuple[Evidence, ...] = ()  # the list or table that it introduces
    referred: tuple[Evidence, ...] = ()  # what its "제1항에 따른" stands for

    @cached_property
    def parts(self) -> list[Evidence]:
        """Each sentence once, in the document's order; but what it refers to comes last."""
        return parts_of([self])

    @cached_property
    def frame(self) -> str:
        """What it shares with its alternatives: headings, lead-ins and column headers."""
        headers = (header for header, _ in self.core.cells)
        return " | ".join(
            [*self.core.context[1:], *(e.text for e in (*self.above, *self.referred)), *headers]
        )


def statement_of(reader: EvidenceReader, core: Evidence) -> Statement:
    """The statement that a sentence or row makes."""
    above: list[Evidence] = []
    while len(above) < _DEEPEST and (parents := _parents(reader, above[-1] if above else core)):
        above += parents
    own = {item.key for item in (core, *above)}
    exceptions = []
    provisos = [proviso for item in (core, *above) for proviso in reader.provisos(item)]
    for exception in (*provisos, *_continuations(reader, core)):
        if exception.key not in own:
            own.add(exception.key)
            # The list after a proviso may be the rule's own, of which `core` is one item.
            listed = reader.items(exception)
            exceptions += [exception, *([] if any(e.key in own for e in listed) else listed)]
    referred = tuple(item for item in _referred_to(reader, core) if item.key not in own)
    items = tuple(
        reader.items(core) or [i for rule in reader.rule_of(core) for i in reader.items(rule)]
    )
    return Statement(core, tuple(in_order(above)), tuple(exceptions), items, referred)


def parts_of(statements: Sequence[Statement]) -> list[Evidence]:
    """The sentences of several statements of one document, as they are to be read."""
    own = in_order(e for s in statements for e in (*s.above, s.core, *s.exceptions, *s.items))
    referred = in_order(item for statement in statements for item in statement.referred)
    return list({item.key: item for item in (*own, *referred)}.values())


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
    body = reader.clause_around(document, sentence).body
    before = [s for s in body if s.number < sentence.number and s.kind == "text"]
    opening = next((s for s in before if s.paragraph == sentence.paragraph), None)
    if before and _LEANS_BACK.match(without_marker(item.quote)) and not item.is_row:
        return reader.read(document, before[-1:])
    if opening and _is_item(opening) and not item.is_row:  # it goes on about that item
        return reader.read(document, [opening])
    if sentence.lead_in is None and _is_item(sentence) and not sentence.cells:
        kind = _marker_kind(sentence)
        items = {s.paragraph for s in before if _marker_kind(s) == kind}
        unlisted = [s for s in before if s.paragraph not in items][-1:]
        return reader.read(document, [s for s in unlisted if introduces_list(s.text)])
    return [e for e in reader.lead_in(item) if not e.is_only_a_place or is_denying_label(e.quote)]


def _continuations(reader: EvidenceReader, core: Evidence) -> list[Evidence]:
    """The rest of a short paragraph or cell, or the notes under a table that qualify this row."""
    if core.origin is None:
        return []
    document, own = core.origin
    body = reader.clause_around(document, own).body
    if core.is_row:
        return reader.read(document, _notes_on(own, [s for s in body if s.number > own.number]))
    rest = [
        s
        for s in body
        if s is not own and (s.cells == own.cells if own.cells else s.paragraph == own.paragraph)
    ]
    rest = [s for s in rest if not (_is_item(s) and _marker_kind(s) == _marker_kind(own))]
    rest = [s for s in rest if vocabulary_of(s.text).stems - {"개정", "신설"}]
    if sum(width(s.text) for s in (own, *rest)) > _SHORT:
        rest = [s for s in rest if s.number == own.number + 1 and _LEANS_BACK.match(s.text)]
    return [other for other in reader.read(document, rest) if not are_twins(core, other)]


def _notes_on(row: Sentence, following: Sequence[Sentence]) -> list[Sentence]:
    lines = (s for s in following if not s.cells or (s.kind == "row" and len(s.cells) == 1))
    notes = list(takewhile(_is_a_note, (s for s in lines if s.kind == "text" or _is_a_note(s))))
    keyed = [n for n in notes if any(mark in row.reading for mark in _LEGEND.findall(n.text))]
    notes = [note for note in notes if not _LEGEND.match(note.text)]
    if sum(width(note.text) for note in notes) > _SHORT / 2:
        key = vocabulary_of(row.cells[0][1] if row.cells else "").stems
        notes = [
            n for n in notes if is_proviso(n.text) or (key and key <= vocabulary_of(n.text).stems)
        ]
    return [*keyed, *notes]


def _is_a_note(sentence: Sentence) -> bool:
    text = sentence.text
    return _marker_kind(sentence) == "remark" or is_proviso(text) or bool(_LEGEND.match(text))


def _referred_to(reader: EvidenceReader, core: Evidence) -> list[Evidence]:
    """The paragraph or item that "제8항에 따른" or "제25조제2항제6호" stands for, if short."""
    if core.origin is None or core.is_row:
        return []
    document, own = core.origin
    found: list[Sentence] = []
    for named in _REFERENCE.finditer(core.quote):
        if named["article"] and not labels_in(
            core.quote[max(0, named.start() - 12) : named.end()], own_only=True
        ):
            return []  # another document's, and so are the paragraphs named after it
        clause = reader.clause_around(document, own)
        if named["article"] and width(_REFERENCE.sub("", core.quote)) > _SAYS_ENOUGH:
            return []  # it may waive that article, whose items would then read as its own
        if named["article"]:
            openings = reader.snapshot.openings(document.id, labels_in(named["article"])[0])
            clause = reader.clause(document, openings[0]) if openings else Clause(())
        if named["paragraph"]:
            within = clause.paragraph(int(named["paragraph"]))
        elif named["article"]:
            within = clause.body
        else:  # the list of its own paragraph
            circled = [circled_number(s) for s in clause.body if s.number <= own.number]
            within = clause.paragraph(max(filter(None, circled), default=0)) or clause.body
        if named["item"]:
            found += [s for s in within if s.text.startswith(f"{named['item']}.")][:1]
        elif named["paragraph"]:
            found += [s for s in within[:1] if not introduces_list(s.text)]
    return reader.read(document, found) if sum(width(s.text) for s in found) <= _SHORT else []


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
    return reader.read(document, [s for s in found if not _DELETED.fullmatch(s.text)]) or [core]


def are_twins(one: Evidence, other: Evidence) -> bool:
    """Whether two paragraphs say much the same, as those for 정규직 and 계약직 do."""
    first, second = (vocabulary_of(condition_of(item)).stems for item in (one, other))
    return (
        not (one.is_row or other.is_row) and len(first & second) >= _TWINS * len(first | second) > 0
    )


def condition_of(evidence: Evidence) -> str:
    """The words by which it can differ from its alternatives."""
    if evidence.is_row and evidence.cells:
        return " | ".join(_GRADE.sub(r"\g<0>등급", value) for _, value in evidence.cells)
    return _bare(evidence.quote)


@lru_cache(maxsize=1024)  # each statement is compared with each other one
def _bare(quote: str) -> str:
    return without_marker(without_notes(quote))


def _is_item(sentence: Sentence) -> bool:
    kind = _marker_kind(sentence)
    return sentence.lead_in is not None or kind not in (None, "circled", "remark", *LEGAL_HEADINGS)


def _marker_kind(sentence: Sentence) -> str | None:
    return marker.kind if (marker := marker_of(sentence.text)) else None


def _headers(row: Sentence) -> str:
    return row.cells[-1][0] if row.cells else ""  # a merged or empty cell may be missing


def _is_between(number: int, one: Sentence, other: Sentence) -> bool:
    return min(one.number, other.number) < number < max(one.number, other.number)
