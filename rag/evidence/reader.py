"""Reads sentences as evidence, with the lead-in, list and provisos that they depend on."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache

from rag.documents.clause import Clause
from rag.documents.content import Sentence
from rag.editions.standing import Editions, Standing
from rag.evidence.citation import Citation
from rag.evidence.evidence import Evidence, evidence_of
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument, StoredPassage
from rag.text.injection import addresses_a_model
from rag.text.markers import introduces_list

_PROVISO = re.compile(
    r"\W*(?:다만|단\s?[,:]|단\s|그러나|하지만|(?:제\s?\d+\s?항|전항|이)\S{0,8}\s?(?:\S+\s)?불구하고"
    r"|(?:however|except|provided|but|unless|notwithstanding|this does not apply)\b)",
    re.IGNORECASE,
)
_LONGEST_LIST, _LONGEST_CLAUSE = 80, 60  # sentences
_NEIGHBOURS = 4
_TAINTED = 3  # sentences of a paragraph that are withheld after one that gives a model orders


@dataclass(frozen=True)
class EvidenceReader:
    """Turns one snapshot's sentences into evidence, cited as they stand on one day."""

    snapshot: Snapshot
    editions: Editions
    day: date
    on_withheld: Callable[[Citation], object]  # told of each sentence that is kept back

    def read(self, document: StoredDocument, sentences: Iterable[Sentence]) -> list[Evidence]:
        """The sentences as evidence, without any paragraph that gives a model orders."""
        found, standing, gives_orders = [], self.standing(document), cache(addresses_a_model)
        seen: dict[int, Sentence] = {}
        for sentence in sentences:
            evidence = evidence_of(self.snapshot, standing, sentence)
            earlier = range(max(0, sentence.number - _TAINTED), sentence.number)
            if not all(number in seen for number in earlier):
                seen |= {s.number: s for s in self._around(document, earlier[0], earlier[-1])}
            before = [seen[number] for number in earlier if number in seen]
            seen[sentence.number] = sentence
            paragraph = [s.text for s in before if s.paragraph == sentence.paragraph]
            if any(map(gives_orders, [*paragraph, sentence.reading])):
                self.on_withheld(evidence.citations[0])
            else:
                found.append(evidence)
        return found

    def read_passage(self, passage: StoredPassage) -> list[Evidence]:
        """Its sentences, without amendment notes."""
        sentences = self._around(passage.document, passage.first_sentence, passage.last_sentence)
        return self.read(passage.document, [s for s in sentences if s.kind != "note"])

    def lead_in(self, evidence: Evidence) -> list[Evidence]:
        """The sentence that introduces the list which this is an item of."""
        if evidence.origin is None or (number := evidence.origin.sentence.lead_in) is None:
            return []
        document = evidence.origin.document
        return self.read(document, self._around(document, number, number))

    def items(self, evidence: Evidence) -> list[Evidence]:
        """The list or table that this sentence introduces."""
        if evidence.origin is None:
            return []
        document, sentence = evidence.origin
        nearby = self._around(document, sentence.number - 2, sentence.number + _LONGEST_LIST)
        leading = {sentence.number}
        if introduces_list(sentence.text):  # a proviso may stand between it and its list
            leading |= {s.number for s in nearby if s.paragraph == sentence.paragraph}
        items, paragraphs = [], set()
        for other in nearby:
            if other.kind != "note" and (other.lead_in in leading or other.paragraph in paragraphs):
                items.append(other)
                leading.add(other.number)  # an item may have items
                paragraphs.add(other.paragraph)
        return self.read(document, [item for item in items if item.number > sentence.number])

    def rule_of(self, evidence: Evidence) -> list[Evidence]:
        """The sentence that this proviso is an exception to."""
        if evidence.origin is None or not _PROVISO.match(evidence.quote):
            return []
        document, sentence = evidence.origin
        before = self._around(document, sentence.number - 1, sentence.number - 1)
        return self.read(
            document, [s for s in before if s.kind == "text" and s.path == sentence.path]
        )

    def provisos(self, evidence: Evidence) -> list[Evidence]:
        """The provisos that follow. Without them an answer may be the reverse of the rule."""
        if evidence.origin is None:
            return []
        document, sentence = evidence.origin
        found: list[Sentence] = []
        for other in self._after(document, sentence):
            if other.lead_in == sentence.number:
                continue
            if other.path != sentence.path or other.kind != "text":
                break
            if _PROVISO.match(other.text):
                found.append(other)
            elif (
                found or other.paragraph != sentence.paragraph or other.number > sentence.number + 1
            ):
                break  # one sentence of the same paragraph may stand between
        return self.read(document, found)

    def clause(
        self, document: StoredDocument, opening: Sentence, most: int = _LONGEST_CLAUSE
    ) -> Clause:
        """The clause that a sentence opens. Of a longer one, `most` sentences after that."""
        following = self._around(document, opening.number + 1, opening.number + most)
        return Clause.opened_by(opening, following)

    def clause_around(self, document: StoredDocument, sentence: Sentence) -> Clause:
        """The clause that a sentence stands in. Under no heading, only its nearest neighbours."""
        reach = _LONGEST_LIST if sentence.path else _NEIGHBOURS
        nearby = self._around(document, sentence.number - reach, sentence.number + reach)
        return Clause.around(sentence, nearby)

    def standing(self, document: StoredDocument) -> Standing:
        """Whether a document is in force on the day, and which are its other editions."""
        return self.editions.standing(document, self.day)

    def _after(self, document: StoredDocument, sentence: Sentence) -> list[Sentence]:
        following = self._around(document, sentence.number + 1, sentence.number + _LONGEST_LIST)
        return [other for other in following if other.kind != "note"]

    def _around(self, document: StoredDocument, first: int, last: int) -> list[Sentence]:
        return self.snapshot.sentences(document.id, first, last)
