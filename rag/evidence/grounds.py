"""What a claim is judged on: the evidence it cites, what that leans on, and its rivals."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rag.evidence.evidence import Evidence
from rag.evidence.reader import EvidenceReader
from rag.evidence.statements import statement_of
from rag.text.markers import without_marker
from rag.text.strings import width

_POINTS_BACK = re.compile(
    r"\W*(?:전항|위 |해당 |그 |이 |또한|(?:it|this|these|they|such|that)\b)", re.IGNORECASE
)
_BACKGROUND_ROOM = 360  # in text width, for each cited sentence


@dataclass(frozen=True)
class Grounds:
    """Only `cited` proves a figure. `background` explains it; `rivals` can only tell against."""

    cited: Sequence[Evidence]
    background: Sequence[Evidence] = ()
    rivals: Sequence[Evidence] = ()
    reader: EvidenceReader | None = None  # that knows their exceptions and alternatives

    @property
    def cores(self) -> list[Evidence]:
        """What is cited for its own sake, and not as the lead-in of a cited item."""
        origins = [item.origin for item in self.cited if item.origin and not item.is_row]
        lead_ins = {(document.id, sentence.lead_in) for document, sentence in origins}
        return [item for item in self.cited if item.key not in lead_ins]

    def on(self, named: Sequence[Evidence]) -> "Grounds":
        """The grounds of other evidence, of which all that was cited here is a rival."""
        if self.reader is None:
            return Grounds(named)
        return grounds_of(self.reader, named, [*self.cited, *self.rivals])


def grounds_of(
    reader: EvidenceReader, named: Iterable[Evidence], seen: Iterable[Evidence] = ()
) -> Grounds:
    """The rivals are the rest of each cited clause, and whatever else was `seen`."""
    cited: dict[Hashable, Evidence] = {}
    for item in named:
        # An item means nothing without the sentence that introduces its list.
        lead_in = [] if item.is_row else reader.lead_ins(item)
        cited |= {piece.key: piece for piece in [*lead_in, item]}
    background, rivals = {}, {item.key: item for item in seen if item.origin}
    for item in cited.values():
        if item.origin is None:
            continue
        document = item.origin.document
        rivals |= {e.key: e for e in reader.read(document, reader.clause_around(*item.origin).body)}
        room = _BACKGROUND_ROOM
        for other in _leaned_on(reader, item):
            if width(other.text) <= room and other.key not in cited and other.key not in background:
                background[other.key], room = other, room - width(other.text)
    others = [item for key, item in rivals.items() if key not in cited]
    return Grounds(list(cited.values()), list(background.values()), others, reader)


def _leaned_on(reader: EvidenceReader, item: Evidence) -> Iterator[Evidence]:
    """What stands above it in its statement, and what its "그" or "제1항에 따른" stands for."""
    assert item.origin
    document, sentence = item.origin
    statement = statement_of(reader, item)
    yield from reversed(statement.above)
    if not item.is_row and _POINTS_BACK.match(without_marker(item.quote)):
        body = reader.clause_around(document, sentence).body
        yield from reader.read(document, [s for s in body if s.number < sentence.number][-1:])
    yield from statement.referred
