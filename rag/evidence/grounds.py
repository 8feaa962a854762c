"""What a claim is judged on: the evidence it cites, what that leans on, and its rivals."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rag.evidence.evidence import Evidence
from rag.evidence.reader import EvidenceReader, cross_references
from rag.text.strings import width

_PARAGRAPH = re.compile(r"(?<![조\d)])(?<![조)] )제\s?(\d{1,2})\s?항")
_LEANS_BACK = re.compile(
    r"\W*(?:이 ?경우|이 ?때|전항|이에|이를|이는|위 |해당 |그 |이 |또한"
    r"|(?:it|this|these|they|such|that)\b)",
    re.IGNORECASE,
)
_BACKGROUND_ROOM = 360  # in text width, for each cited sentence


@dataclass(frozen=True)
class Grounds:
    """Only `cited` proves a figure. `background` explains it; `rivals` can only tell against."""

    cited: Sequence[Evidence]
    background: Sequence[Evidence] = ()
    rivals: Sequence[Evidence] = ()


def grounds_of(
    reader: EvidenceReader, named: Iterable[Evidence], seen: Iterable[Evidence] = ()
) -> Grounds:
    """The rivals are the rest of each cited clause, and whatever else was `seen`."""
    cited: dict[Hashable, Evidence] = {}
    for item in named:
        # An item means nothing without the sentence that introduces its list.
        lead_in = [] if item.is_row else reader.lead_in(item)
        cited |= {piece.key: piece for piece in [*lead_in, item]}
    background, rivals = {}, {item.key: item for item in seen if item.origin}
    for item in cited.values():
        if item.origin is None:
            continue
        document = item.origin.document
        rivals |= {e.key: e for e in reader.read(document, reader.clause_around(*item.origin).body)}
        room = _BACKGROUND_ROOM
        for other in _leaned_on(reader, item):
            if width(other.text) <= room and other.key not in cited:
                background[other.key], room = other, room - width(other.text)
    others = [item for key, item in rivals.items() if key not in cited]
    return Grounds(list(cited.values()), list(background.values()), others)


def _leaned_on(reader: EvidenceReader, item: Evidence) -> Iterator[Evidence]:
    """The rule of a proviso, the subject of "이 경우", and the target of "제1항에 따른"."""
    assert item.origin
    document, sentence = item.origin
    if item.is_row:
        yield from reader.lead_in(item)
        return
    clause = reader.clause_around(document, sentence)
    yield from reader.rule_of(item)
    if _LEANS_BACK.match(item.quote.lstrip("①②③④⑤⑥⑦⑧⑨⑩")):
        yield from reader.read(
            document, [s for s in clause.body if s.number < sentence.number][-1:]
        )
    for number in _PARAGRAPH.findall(item.quote)[:2]:
        yield from reader.read(document, clause.paragraph(int(number))[:1])
    yield from next(cross_references(reader, item), [])[:1]
