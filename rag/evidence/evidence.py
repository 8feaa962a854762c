"""Evidence, which code ties to its citation, and the ledger that numbers it for a model."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rag.documents.blocks import ReadingDoubt
from rag.documents.content import Sentence
from rag.editions.standing import Standing
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument
from rag.text.figures.finding import figures_in, normalised
from rag.text.markers import without_marker
from rag.text.strings import squash

# Where a quote stands.


@dataclass(frozen=True, kw_only=True)
class Citation:
    """A quote and its place. Code looks both up; no model writes them."""

    kind: str = "document"  # or "row", "calculation", "web"
    file: str | None = None
    page: int | None = None  # 1-based position in the file; None where a format has no pages
    section: str | None = None
    quote: str
    printed_page: str | None = None  # only where it differs from `page`
    headers: str | None = None  # a table row's values under their column headers, with its unit
    ocr: bool = False  # the quote was recognised from a picture, and may be misread
    effective_date: str | None = None
    in_force: bool = True  # False: superseded, or not yet in force, on the day asked about
    url: str | None = None  # of a web result
    sentence: int | None = None  # its number in the document, until that is indexed again


# What tools show a model: numbered pieces of text, each tied by code to its citation.


class Origin(NamedTuple):
    """The stored sentence that a piece of evidence is."""

    document: StoredDocument
    sentence: Sentence


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Something that a claim can rest on: a sentence, a row, a calculation or a web result."""

    key: Hashable
    text: str  # as it is shown and read
    citations: tuple[Citation, ...]  # two for a sentence that crosses a page break
    quote: str
    context: tuple[str, ...] = ()  # the title and headings above it
    is_row: bool = False
    cells: tuple[tuple[str, str], ...] = ()
    caption: str | None = None
    origin: Origin | None = None  # None: it is not from a document
    addresses_a_model: bool = False  # it gives a language model orders, or follows such a sentence

    @property
    def doubt(self) -> ReadingDoubt | None:
        """How it may have been misread."""
        return self.origin.sentence.doubt if self.origin else None

    @property
    def is_only_a_place(self) -> bool:
        """A heading that states nothing: the path of the sentences under it already shows it."""
        if squash(self.quote) not in map(squash, self.context):
            return False
        return not figures_in(normalised(without_marker(self.quote)))

    def shares_table_with(self, other: "Evidence") -> bool:
        """Whether both are rows under the same headings and headers."""
        headers = [[header for header, _ in row.cells] for row in (self, other)]
        return self.is_row and self.context == other.context and headers[0] == headers[1]


def evidence_of(snapshot: Snapshot, standing: Standing, sentence: Sentence) -> Evidence:
    document, citations = standing.document, []
    has_headers = any(header for header, _ in sentence.cells)
    for span in sentence.spans:
        page = snapshot.page(document.id, span.page)
        assert page
        citations.append(
            Citation(
                file=document.name,
                page=span.page if document.paged else None,
                section=sentence.section,
                quote=span.quote,
                printed_page=page.printed,
                ocr=page.ocr or sentence.ocr,
                effective_date=document.effective_date,
                in_force=standing.in_force_at(sentence.number),
                headers=sentence.headed_cells if has_headers else sentence.caption,
                sentence=sentence.number,
            )
        )
    return Evidence(
        key=(document.id, sentence.number),
        text=sentence.reading,
        citations=tuple(citations),
        quote=sentence.text,
        context=(document.title, *sentence.path),
        is_row=sentence.kind == "row",
        cells=tuple(sentence.cells),
        caption=sentence.caption,
        origin=Origin(document, sentence),
    )


# Numbers the evidence that a model is shown.


class Ledger:
    """The evidence shown in one run. A number that is not here cannot be cited."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._shown: list[Evidence] = []

    def __len__(self) -> int:
        return len(self._shown)

    def __contains__(self, evidence: Evidence) -> bool:
        return evidence.key in self._numbers

    def show(self, evidence: Evidence) -> int:
        """Its number, which stays the same if it is shown again."""
        if evidence not in self:
            self._shown.append(evidence)
            self._numbers[evidence.key] = len(self._shown)
        return self._numbers[evidence.key]

    def get(self, number: int) -> Evidence | None:
        """None for a number that was never shown."""
        return self._shown[number - 1] if 1 <= number <= len(self._shown) else None

    def __iter__(self) -> Iterator[Evidence]:
        return iter(self._shown)
