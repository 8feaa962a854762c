"""A stored document, as another store can be given it. No file is read."""

from collections.abc import Iterator

from rag.documents.content import Page, Passage
from rag.indexing.preparation import with_terms
from rag.store.protocol import Snapshot
from rag.store.stored import NewPassage, StoredDocument

_ALL = 2**31 - 1


def content_of(snapshot: Snapshot, document: StoredDocument) -> Iterator[Page | NewPassage]:
    """Its pages, then its passages with their sentences."""
    for number in range(1, document.pages + 1):
        if page := snapshot.page(document.id, number):
            yield page
    passages = snapshot.passages_from(document.id, 0, _ALL)
    sentences = {s.number: s for s in snapshot.sentences(document.id, 0, _ALL)}
    # A footnote's passage may lie within another's range, and each sentence goes to only one.
    ends = {number for p in passages for number in (p.first_sentence, p.last_sentence)}
    for stored in passages:
        first, last = stored.first_sentence, stored.last_sentence
        numbers = [n for n in range(first, last + 1) if n in (first, last) or n not in ends]
        own = [sentences.pop(number) for number in numbers if number in sentences]
        passage = Passage(
            page=stored.page,
            path=own[0].path,
            section=stored.section,
            text=stored.text,
            sentences=own,
        )
        yield with_terms(passage, stored.heading, document.name, document.title)


def passage_ids_of(snapshot: Snapshot, document: StoredDocument) -> list[int]:
    """In the order of `content_of`."""
    return [passage.id for passage in snapshot.passages_from(document.id, 0, _ALL)]
