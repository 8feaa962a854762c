"""What splitting returns, and the index stores."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# Raise when reading or splitting gives other results, so that indexed files are read again.
READER_VERSION = 1

SentenceKind = Literal["text", "heading", "row", "note"]


class Span(NamedTuple):
    """A stretch of one page's text."""

    page: int
    start: int
    end: int
    quote: str


@dataclass(slots=True, kw_only=True)
class Page:
    number: int
    text: str
    paged: bool
    printed: str | None
    ocr: bool
    problem: str | None


@dataclass(slots=True, kw_only=True)
class Sentence:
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

    @property
    def labels(self) -> str | None:
        """Its table row, each value under its column header, with the unit caption."""
        cells = [f"{header}: {value}" if header else value for header, value in self.cells]
        return " ".join(filter(None, [" | ".join(cells), self.caption])) or None

    @property
    def reading(self) -> str:
        """The sentence as it must be read to be understood."""
        if self.kind == "row":
            return self.labels or self.text
        return f"[{self.labels}] {self.text}" if self.labels else self.text

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Sentence":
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


Record = Page | Passage | Facts


def to_json(record: object) -> str:
    """Several times faster than dataclasses.asdict, which copies everything."""
    return json.dumps(record, default=_fields, separators=(",", ":"), ensure_ascii=False)


def _fields(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__}
