"""Reads stored text as evidence: sentences with what they depend on, whole clauses, and exact
quotes.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache
from itertools import groupby

from rag.documents.content import Clause, Sentence, circled_number
from rag.editions.standing import Editions, Standing
from rag.evidence.evidence import Citation, Evidence, evidence_of
from rag.store.protocol import Snapshot
from rag.store.stored import Filter, StoredDocument, StoredPassage
from rag.text.injection import TAINTED, addresses_a_model
from rag.text.markers import (
    LEGAL_HEADINGS,
    introduces_list,
    labels_in,
    marker_of,
    without_marker,
    without_notes,
)
from rag.text.strings import clean, find_span, nfc, squash, width

_PROVISO = re.compile(
    r"\W*(?:다만|단\s?[,:]|단\s|그러나|하지만"
    r"|(?:제\s?\d+\s?항|전항|이|위)[^,.]{0,30}?불구하고"
    r"|(?:however|except|provided|but|unless|notwithstanding|this does not apply)\b)",
    re.IGNORECASE,
)
_PARAGRAPHS_NAMED = re.compile(r"제\s?(\d{1,2})\s?항")
_NOT_APPLIED = re.compile(
    r"(?P<places>(?:제\d{1,4}(?:조(?:의\d{1,2})?|항)[ ,ㆍ·및와과]{0,3}){1,8})"
    r"(?:의 규정)?[은는을를] [^.]{0,80}?적용하지 (?:않|아니)"
)
_BLOCK = 64  # sentences that are fetched together
_LONGEST_LIST, _LONGEST_CLAUSE = 80, 60  # sentences
_NEIGHBOURS = 4


@dataclass(frozen=True)
class EvidenceReader:
    """Turns one snapshot's sentences into evidence, cited as they stand on one day."""

    snapshot: Snapshot
    editions: Editions
    day: date
    on_withheld: Callable[[Citation], object]  # told of each sentence that is kept back
    is_for_a_model: bool = False  # then text that gives a model orders is kept back
    # One answer reads the same few clauses many times.
    _blocks: dict[tuple[int, int], list[Sentence]] = field(default_factory=dict, repr=False)
    _clauses: dict[tuple[int, int], Clause] = field(default_factory=dict, repr=False)
    _known: dict[tuple[int, int], Evidence] = field(default_factory=dict, repr=False)

    def read(self, document: StoredDocument, sentences: Iterable[Sentence]) -> list[Evidence]:
        """The sentences as evidence. A model gets none of a paragraph that gives it orders."""
        found = []
        for sentence in sentences:
            key = document.id, sentence.number
            if key not in self._known:
                evidence = evidence_of(self.snapshot, self.standing(document), sentence)
                gives_orders = self._gives_orders(document, sentence)
                self._known[key] = replace(evidence, addresses_a_model=gives_orders)
            evidence = self._known[key]
            if evidence.addresses_a_model and self.is_for_a_model:
                self.on_withheld(evidence.citations[0])
            else:
                found.append(evidence)
        return found

    def for_a_model(self) -> "EvidenceReader":
        """The same reader, for text that a language model will read."""
        return replace(self, is_for_a_model=True)

    def on(self, day: date) -> "EvidenceReader":
        """The same reader, citing the text as it stands on another day."""
        return replace(self, day=day, _known={})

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

    def lead_ins(self, evidence: Evidence) -> list[Evidence]:
        """Its lead-in, that one's, and so on to the top of the list."""
        found: list[Evidence] = []
        while above := self.lead_in(found[0] if found else evidence):
            found = [*above, *found]
        return found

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
        if evidence.origin is None or not is_proviso(evidence.quote):
            return []
        document, sentence = evidence.origin
        clause = self.clause_around(document, sentence)
        if named := _paragraphs_bent_by(sentence):
            rules = [rule for number in named for rule in clause.paragraph(number)[:1]]
            return self.read(document, [rule for rule in rules if rule.number < sentence.number])
        if item := self._item_bent_by(document, sentence):
            return self.read(document, [item])
        before = [s for s in clause.body if s.number < sentence.number and s.kind == "text"]
        if before and before[-1].paragraph != sentence.paragraph:  # it may follow a whole list
            before = [s for s in before if s.lead_in is None or s.lead_in == sentence.lead_in]
        return self.read(document, before[-1:])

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
            if is_proviso(other.text) and not _paragraphs_bent_by(other):
                if (item := self._item_bent_by(document, other)) and item.number > sentence.number:
                    continue
                found.append(other)
            elif (
                found or other.paragraph != sentence.paragraph or other.number > sentence.number + 1
            ):
                break  # one sentence of the same paragraph may stand between
        if paragraph := circled_number(sentence):
            later = (s for s in self._after(document, sentence) if s.path == sentence.path)
            found += [s for s in later if paragraph in _paragraphs_bent_by(s)]
        if sentence.lead_in is None and (article := labels_in(sentence.section or "")[:1]):
            later = (s for s in self._after(document, sentence) if s.path != sentence.path)
            later = (s for s in later if article[0] in _articles_lifted_by(s))
            found += [s for s in later if _part(s) == _part(sentence)]
        return self.read(document, found)

    def clause(
        self, document: StoredDocument, opening: Sentence, most: int = _LONGEST_CLAUSE
    ) -> Clause:
        """The clause that a sentence opens. Of a longer one, `most` sentences after that."""
        following = self._around(document, opening.number + 1, opening.number + most)
        return Clause.opened_by(opening, following)

    def clause_around(self, document: StoredDocument, sentence: Sentence) -> Clause:
        """The clause that a sentence stands in. Under no heading, only its nearest neighbours."""
        if (key := (document.id, sentence.number)) not in self._clauses:
            reach = _LONGEST_LIST if sentence.path else _NEIGHBOURS
            nearby = self._around(document, sentence.number - reach, sentence.number + reach)
            self._clauses[key] = Clause.around(sentence, nearby)
        return self._clauses[key]

    def standing(self, document: StoredDocument) -> Standing:
        """Whether a document is in force on the day, and which are its other editions."""
        return self.editions.standing(document, self.day)

    def _item_bent_by(self, document: StoredDocument, proviso: Sentence) -> Sentence | None:
        """A proviso between two items of a list is the first one's, and not the whole list's."""
        around = self._around(document, proviso.number - 1, proviso.number + 1)
        if len(around) < 3 or around[0].lead_in is None:
            return None
        before, own, after = (m and m.kind for m in (marker_of(s.text) for s in around))
        return around[0] if before and before == after != own else None

    def _after(self, document: StoredDocument, sentence: Sentence) -> list[Sentence]:
        following = self._around(document, sentence.number + 1, sentence.number + _LONGEST_LIST)
        return [other for other in following if other.kind != "note"]

    def _around(self, document: StoredDocument, first: int, last: int) -> list[Sentence]:
        found = []
        for block in range(max(0, first) // _BLOCK, last // _BLOCK + 1):
            if (key := (document.id, block)) not in self._blocks:
                start = block * _BLOCK
                self._blocks[key] = self.snapshot.sentences(document.id, start, start + _BLOCK - 1)
            if not self._blocks[key]:
                break
            found += [s for s in self._blocks[key] if first <= s.number <= last]
        return found

    def _gives_orders(self, document: StoredDocument, sentence: Sentence) -> bool:
        before = self._around(document, sentence.number - TAINTED, sentence.number - 1)
        paragraph = [s.text for s in before if s.paragraph == sentence.paragraph]
        return any(map(_addresses_a_model, [*paragraph, sentence.reading]))


_addresses_a_model = lru_cache(maxsize=2 * TAINTED)(addresses_a_model)


def is_proviso(text: str) -> bool:
    """Whether a sentence opens as an exception does: "다만, …", "제1항에도 불구하고", "However"."""
    return bool(_PROVISO.match(without_marker(text)) or _paragraphs_lifted_by(text))


def _paragraphs_bent_by(sentence: Sentence) -> list[int]:
    opening = _PROVISO.match(without_marker(sentence.text)) if "불구" in sentence.text else None
    named = _PARAGRAPHS_NAMED.findall(opening[0]) if opening else []
    return [int(number) for number in named or _paragraphs_lifted_by(sentence.text)]


def _paragraphs_lifted_by(text: str) -> list[str]:
    """Of its own clause: "…에는 제1항을 적용하지 아니한다"."""
    found = _NOT_APPLIED.search(text) if "적용하지" in text else None
    return (
        _PARAGRAPHS_NAMED.findall(found["places"]) if found and "조" not in found["places"] else []
    )


def _articles_lifted_by(sentence: Sentence) -> list[str]:
    """Whole articles of its own document: "제5조와 제6조는 …에게 적용하지 아니한다"."""
    found = _NOT_APPLIED.search(sentence.text) if "적용하지" in sentence.text else None
    if not found or "항" in found["places"]:
        return []
    own = labels_in(sentence.text[: found.end("places")], own_only=True)
    return [label for label in labels_in(found["places"]) if label in own]


# Follows a sentence's pointer ("제12조에 따른", "별표 1") to the clause it names.


def cross_references(reader: EvidenceReader, evidence: Evidence) -> Iterator[list[Evidence]]:
    """For each clause of the same document that the evidence points to, its sentences."""
    if evidence.origin is None or evidence.origin.sentence.kind == "heading":
        return
    document, sentence = evidence.origin
    for label in labels_in(sentence.text, own_only=True):
        openings = reader.snapshot.openings(document.id, label)
        if label.startswith("제"):  # riders and 부칙 each have a 제1조 of their own
            same_part = [o for o in openings if _part(o) == _part(sentence)]
            openings = same_part or openings[:1]
        opening = min(openings, key=lambda o: abs(o.number - sentence.number), default=None)
        if opening is None or sentence.is_under(opening.path):
            continue
        meant = _meant(reader.clause(document, opening), label, sentence.text)
        if found := reader.read(document, meant):
            yield found


def _part(sentence: Sentence) -> list[str]:
    kinds = [marker.kind if (marker := marker_of(heading)) else "" for heading in sentence.path]
    ends = [i for i, kind in enumerate(kinds) if kind in LEGAL_HEADINGS and kind != "annex"]
    return sentence.path[: ends[0]] if ends else []


def _meant(clause: Clause, label: str, text: str) -> list[Sentence]:
    """For "제12조제2항", only ② and what belongs to it."""
    named = re.search(rf"{label}\s?(?:\([^)]{{0,200}}\))?\s?제\s?(\d{{1,2}})\s?항", text)
    if named and (paragraph := clause.paragraph(int(named[1]))):
        return paragraph
    return clause.body


# Clauses as people see them: found by number or heading, listed, and laid out as text.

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


# Finds where a quote stands in the index, word for word.

_MOST_PAGES = 50


def places_of(
    reader: EvidenceReader, quote: str, within: StoredDocument | None = None
) -> Iterator[Citation]:
    """Everywhere the quote stands, word for word, whitespace aside."""
    snapshot, wanted = reader.snapshot, squash(clean(quote))
    for document, number in snapshot.pages_holding(wanted, _MOST_PAGES, Filter.within(within)):
        page = snapshot.page(document.id, number)
        assert page
        if (found := find_span(page.text, wanted)) is None:
            continue
        bare = Citation(file=document.name, page=number if document.paged else None, quote="")
        holding = (
            evidence_of(snapshot, reader.standing(document), sentence).citations[index]
            for sentence in snapshot.sentences_on(document.id, number)
            for index, span in enumerate(sentence.spans)
            if span.page == number and span.end > found[0]
        )
        yield replace(next(holding, bare), quote=page.text[slice(*found)])
