"""What splitting returns and a store keeps: pages, sentences, passages, facts, and the clauses that
sentences make up.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import Any, Literal, NamedTuple, Self

from rag import messages
from rag.documents.blocks import ReadingDoubt
from rag.documents.names import Void
from rag.messages import Note
from rag.text.markers import label_opened, marker_of
from rag.text.strings import squash

# Raise when reading or splitting gives other results, so that indexed files are read again.
READER_VERSION = 7

SentenceKind = Literal["text", "heading", "row", "note"]


class Span(NamedTuple):
    """A stretch of one page's text."""

    page: int
    start: int
    end: int
    quote: str


@dataclass(slots=True, kw_only=True)
class Page:
    """A page's text, which quotes are stretches of."""

    number: int
    text: str
    paged: bool
    printed: str | None
    ocr: bool
    notices: tuple[Note, ...] = ()  # why some or all of its text is missing

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Page":
        """The reverse of `to_json`, once that is parsed."""
        page = cls(**fields)
        page.notices = messages.from_json(fields["notices"])
        return page


@dataclass(slots=True, kw_only=True)
class Sentence:
    """The unit that is cited: a sentence, a heading, a table row or an amendment note."""

    number: int  # its position in the document
    kind: SentenceKind
    text: str
    spans: list[Span]  # two when it crosses a page break
    path: list[str]  # every heading above it
    section: str | None  # the part of the path that a citation names
    paragraph: int
    lead_in: int | None = None  # the sentence that introduces the list this is an item of
    cells: list[tuple[str, str]] = field(default_factory=list)  # (column header, value)
    caption: str | None = None  # its table's unit caption
    ocr: bool = False  # recognised from a picture on a page of text
    running: bool = False  # it stands in the page's header or footer
    doubt: ReadingDoubt | None = None  # it may be misread, so it gets no tick and confirms nothing

    @property
    def label(self) -> str | None:
        """The label of the clause that it opens, such as "제4조" or "별표 1"."""
        if not self.path:
            return None
        return label_opened(self.text, self.path[-1], is_heading=self.kind == "heading")

    @property
    def headed_cells(self) -> str | None:
        """Its table row, each value under its column header, with the unit caption."""
        cells = [f"{header}: {value}" if header else value for header, value in self.cells]
        return " ".join(filter(None, dict.fromkeys([" | ".join(cells), self.caption]))) or None

    @property
    def reading(self) -> str:
        """The sentence as it must be read to be understood."""
        if self.kind == "row":
            return self.headed_cells or self.text
        return f"[{self.headed_cells}] {self.text}" if self.headed_cells else self.text

    def is_under(self, path: list[str]) -> bool:
        """Whether it stands under these headings, however many more lie between."""
        return self.path[: len(path)] == path

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Sentence":
        """The reverse of `to_json`, once that is parsed."""
        sentence = cls(**fields)
        sentence.spans = [Span(*span) for span in sentence.spans]
        sentence.cells = [(header, value) for header, value in sentence.cells]
        return sentence


@dataclass(slots=True, kw_only=True)
class Passage:
    """A few sentences of one clause: the unit that search finds."""

    page: int
    path: list[str]
    section: str | None
    text: str
    sentences: list[Sentence]


@dataclass(slots=True, kw_only=True)
class Facts:
    """What is known of a document once all of it is read."""

    title: str | None
    effective: str | None = None  # an ISO date
    date_source: str | None = None
    is_draft: bool = False
    suggests: Void | None = None  # a line of it can be read as saying so, or not
    is_adopted: bool = False  # a line at its top records its approval
    # For each time that it says it starts, what `year_of_start` makes of the words.
    start_years: list[int] = field(default_factory=list)
    starts_at_an_event: bool = False  # such as its promulgation
    identifiers: list[int] = field(default_factory=list)  # look like years, but name things
    subjects: list[str] = field(default_factory=list)  # words such as 폐기 that its text uses
    opening: str = ""  # its first words, in lower case, which may say whose it is
    is_amendment: bool = False  # it holds only the clauses that it amends
    ends: str | None = None  # the first day on which it no longer applies, by its own words
    repeals: list[str] = field(default_factory=list)  # the titles of other documents
    history: list[str] = field(default_factory=list)  # the latest days that its 부칙 name
    owners: list[str] = field(default_factory=list)  # organisations that its opening names
    sentences: int = 0
    sketch: str = ""  # of its wording, for `overlap`
    # Clauses with a date of their own: each is an OwnDate's fields.
    own_dates: list[list[Any]] = field(default_factory=list)


Content = Page | Passage | Facts  # a document is a stream of these


def sheet_and_row(section: str | None) -> tuple[str, int | None]:
    """The section of a sheet's row, "여비 > row 7", in its parts. Any other is whole, with None."""
    sheet, _, last = (section or "").rpartition(" > ")
    word, _, number = last.partition(" ")
    return (sheet, int(number)) if word == "row" and number.isdecimal() else (section or "", None)


def to_json(content: object) -> str:
    """Several times faster than dataclasses.asdict, which copies everything."""
    return json.dumps(content, default=_fields, separators=(",", ":"), ensure_ascii=False)


def _fields(content: Any) -> dict[str, Any]:
    fields = {name: getattr(content, name) for name in content.__slots__}
    if isinstance(content, Page):
        fields["notices"] = messages.to_json(content.notices)
    return fields


# An article or a headed section, whole. It is made from sentences, so it needs no index.

_FIRST_CIRCLE, _LAST_CIRCLE = "①", "⑳"


@dataclass(frozen=True)
class Clause:
    """A heading and all that stands under it: paragraphs, items, table rows and subsections."""

    sentences: tuple[Sentence, ...]  # in order, from the one that opens it

    @classmethod
    def opened_by(cls, opening: Sentence, following: Iterable[Sentence]) -> Self:
        """It ends before the first of the following sentences that is not under its heading."""

        def belongs(other: Sentence) -> bool:
            return other.is_under(opening.path) and not _opens_again(other, opening)

        return cls((opening, *takewhile(belongs, following)))

    @classmethod
    def around(cls, sentence: Sentence, nearby: Sequence[Sentence]) -> Self:
        """The innermost one that holds a sentence, as far as `nearby` reaches."""

        def is_beside(other: Sentence) -> bool:
            return other.path == sentence.path

        before = [other for other in reversed(nearby) if other.number < sentence.number]
        after = [other for other in nearby if other.number > sentence.number]
        earlier: list[Sentence] = []
        for other in takewhile(is_beside, before):
            if _opens_again(earlier[-1] if earlier else sentence, other):
                break
            earlier.append(other)
        later = takewhile(
            lambda other: is_beside(other) and not _opens_again(other, sentence), after
        )
        return cls((*reversed(earlier), sentence, *later))

    @property
    def body(self) -> list[Sentence]:
        """What it states: its sentences and rows, without headings and amendment notes."""
        return [sentence for sentence in self.sentences if sentence.kind in ("text", "row")]

    def paragraph(self, number: int) -> list[Sentence]:
        """What stands from that circled number (2 is ②) to the next. Empty if there is none."""
        current, found = None, []
        for sentence in self.body:
            current = circled_number(sentence) or current
            if current == number:
                found.append(sentence)
        return found


def _opens_again(sentence: Sentence, earlier: Sentence) -> bool:
    """As an article does that is printed twice, in its present and its coming wording."""
    is_label = sentence.kind == "heading" and sentence.label is not None
    return is_label and sentence.path == earlier.path


class OutlinePlace(NamedTuple):
    """The clause that a sentence counts to when editions are compared."""

    kind: Literal["front", "article", "addendum", "annex", "section"]
    depth: int  # how many headings of the sentence's path lead to it
    label: str | None = None  # "제4조", "별표 1", "Section 2"


def place_in_outline(sentence: Sentence) -> OutlinePlace:
    """Its annex or 부칙, whole; else its article; else its innermost section."""
    return _place(tuple(sentence.path))


@lru_cache(maxsize=1024)
def _place(path: tuple[str, ...]) -> OutlinePlace:
    for depth, heading in enumerate(path, 1):
        marker = marker_of(heading)
        if marker and marker.kind in ("annex", "article"):
            if squash(heading).startswith("부칙"):
                return OutlinePlace("addendum", depth, "부칙")
            label = label_opened(heading, heading, is_heading=True)
            return OutlinePlace("annex" if marker.kind == "annex" else "article", depth, label)
    if not path:
        return OutlinePlace("front", 0)
    return OutlinePlace("section", len(path), label_opened(path[-1], path[-1], is_heading=True))


def circled_number(sentence: Sentence) -> int | None:
    """2 for a sentence that opens with ②."""
    first = sentence.text[0]
    return ord(first) - ord(_FIRST_CIRCLE) + 1 if _FIRST_CIRCLE <= first <= _LAST_CIRCLE else None
