"""A part of a document as paragraphs, headings and rows, for formats that have no page to show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from rag.documents.content import Clause, Page, Sentence, SentenceKind
from rag.evidence.preview.pages import Marking, marking_of, page_at, sentences_at
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument

_REACH = 400  # sentences on either side of the place in which its clause is looked for
_ORDINARY_CLAUSE = 8000  # characters; of a longer one, only what is in the part is shown


@dataclass(frozen=True, kw_only=True)
class ReaderBlock:
    """A paragraph, a heading or a table row."""

    kind: SentenceKind
    depth: int  # how many headings it stands under; a heading counts itself
    in_clause: bool  # it belongs to the clause around the marked place
    cells: tuple[tuple[str, str], ...]  # of a row: each column header, and the value under it
    pieces: tuple[tuple[str, bool], ...]  # its text, with whether each piece is marked


@dataclass(frozen=True, kw_only=True)
class ReaderView:
    """One part, with the rest of the marked clause where that runs into the parts beside it."""

    file: str
    title: str
    part: int
    parts: int
    changed: bool  # the file is no longer the one that was indexed
    found: bool  # the wanted place is in the document, or none was asked for
    blocks: tuple[ReaderBlock, ...]


class _Stretch(NamedTuple):
    """The text of one block, and the sentences in it. A table's header row has none."""

    start: int
    end: int
    sentences: list[Sentence]


def reader_view_of(
    snapshot: Snapshot,
    document: StoredDocument,
    part: int | None,
    quote: str,
    *,
    sentence: int | None = None,
    last_sentence: int | None = None,
) -> ReaderView:
    """A part with those sentences marked, or else the quote. With no number, their part."""
    marking = marking_of(snapshot, document, part, quote, sentence, last_sentence)
    shown = marking.page.number
    clause = _clause_around(snapshot, document, marking)
    is_ordinary = sum(len(sentence.text) for sentence in clause) <= _ORDINARY_CLAUSE
    numbers = {shown}
    if is_ordinary and marking.stretches_on(shown):
        numbers |= {span.page for sentence in clause for span in sentence.spans}
    blocks: list[ReaderBlock] = []
    for number in range(min(numbers), max(numbers) + 1):
        page = page_at(snapshot, document, number)
        on_page = _blocks(page, snapshot.sentences_on(document.id, number), clause, marking)
        blocks += [block for block in on_page if number == shown or block.in_clause]
    is_asked = sentence is not None or bool(quote.strip())
    return ReaderView(
        file=document.name,
        title=document.title,
        part=shown,
        parts=document.pages,
        changed=snapshot.file_change(document) is not None,
        found=bool(marking.spans) or not is_asked,
        blocks=tuple(blocks),
    )


def _clause_around(
    snapshot: Snapshot, document: StoredDocument, marking: Marking
) -> list[Sentence]:
    """From the start of the first marked sentence's clause to the end of the last one's."""
    if not marking.spans:
        return []
    ends = [
        sentence
        for mark in (marking.spans[0], marking.spans[-1])
        for sentence in sentences_at(snapshot, document, mark.page, [(mark.start, mark.end)])
    ]
    if not ends:
        return []
    nearby = snapshot.sentences(document.id, ends[0].number - _REACH, ends[-1].number + _REACH)
    start = _own_clause(ends[0], nearby)[0].number
    end = _own_clause(ends[-1], nearby)[-1].number
    return [sentence for sentence in nearby if start <= sentence.number <= end]


def _own_clause(sentence: Sentence, nearby: Sequence[Sentence]) -> Sequence[Sentence]:
    """Under no heading there is no clause, and its paragraph stands for one."""
    if sentence.path:
        return Clause.around(sentence, nearby).sentences
    return [other for other in nearby if other.paragraph == sentence.paragraph]


def _blocks(
    page: Page, sentences: Sequence[Sentence], clause: Sequence[Sentence], marking: Marking
) -> Iterator[ReaderBlock]:
    marks = marking.stretches_on(page.number)
    # By offsets, so that a header row between the clause's sentences belongs to it.
    own = [span for sentence in clause for span in sentence.spans]
    begins = min(((span.page, span.start) for span in own), default=(0, 0))
    ends = max(((span.page, span.end) for span in own), default=(0, 0))
    depth = max(0, len(sentences[0].path) - (sentences[0].kind == "heading")) if sentences else 0
    for start, end, held in _stretches(page, sentences):
        kind = _kind_of(held)
        depth = len(held[0].path) if held else depth
        yield ReaderBlock(
            kind=kind,
            depth=depth,
            in_clause=begins < (page.number, end) and (page.number, start) < ends,
            cells=tuple(held[0].cells) if kind == "row" else (),
            pieces=_pieces(page.text, start, end, marks),
        )


def _stretches(page: Page, sentences: Sequence[Sentence]) -> Iterator[_Stretch]:
    """Each line of a page's text is a paragraph. A heading that opens one is parted from it."""
    placed = [(span, s) for s in sentences for span in s.spans if span.page == page.number]
    waiting = sorted(placed, key=lambda pair: -pair[0].start)
    start = 0
    for line in page.text.split("\n"):
        end = start + len(line)
        held: list[Sentence] = []
        while waiting and waiting[-1][0].start < end:
            span, sentence = waiting.pop()
            held.append(sentence)
            if sentence.kind == "heading" and (rest := page.text[span.end : end].lstrip()):
                yield _Stretch(start, span.end, held)
                start, held = end - len(rest), []
        if start < end:
            yield _Stretch(start, end, held)
        start = end + 1


def _kind_of(sentences: Sequence[Sentence]) -> SentenceKind:
    """A paragraph that only ends in an amendment note is text."""
    kinds = {sentence.kind for sentence in sentences}
    return kinds.pop() if len(kinds) == 1 else "text"


def _pieces(
    text: str, start: int, end: int, marks: Sequence[tuple[int, int]]
) -> tuple[tuple[str, bool], ...]:
    cuts = [start]  # between them, pieces are unmarked and marked by turns
    for first, last in marks:
        if first < end and start < last:
            if len(cuts) > 1 and not text[cuts[-1] : first].strip():
                cuts[-1] = min(last, end)  # one mark runs on over the space between sentences
            else:
                cuts += [max(first, start), min(last, end)]
    pieces = enumerate(pairwise([*cuts, end]))
    return tuple((text[a:b], index % 2 == 1) for index, (a, b) in pieces if a < b)
