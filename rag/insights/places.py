"""A logged quote's place, held against the index as it is now."""

from dataclasses import replace

from rag.errors import StoreError
from rag.store.protocol import Snapshot, Store
from rag.store.question_log import LoggedQuote
from rag.text.strings import one_line, squash

_COMPARED = 30  # characters


def placed_now(quotes: list[LoggedQuote], store: Store) -> dict[LoggedQuote, LoggedQuote]:
    """Each loses its sentence numbers unless they still name its words: an edit shifts them."""
    try:
        with store.snapshot() as snapshot:
            ids = {document.name: document.id for document in snapshot.documents}
            holding = {q for q in quotes if q.file in ids and _holds(q, ids[q.file], snapshot)}
    except StoreError:  # the log outlives a missing or damaged index
        holding = set()
    return {q: q if q in holding else replace(q, sentence=None, last_sentence=None) for q in quotes}


def _holds(quote: LoggedQuote, document: int, snapshot: Snapshot) -> bool:
    if quote.sentence is None:
        return False
    logged = squash(quote.text).removesuffix("…")
    for sentence in snapshot.sentences(document, quote.sentence, quote.sentence):
        present = squash(one_line(sentence.text))
        return present[:_COMPARED] in logged or logged in present
    return False
