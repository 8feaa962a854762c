"""Writes the inverted index that BM25 reads: for each term, where it occurs.

A document begins as a segment of its own, with one row for each of its terms, so that workers
never write the same row. Small segments are then merged, so that a query reads few rows.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from rag.store.postgres.document_table import LENGTH, Integers
from rag.store.postgres.pool import Connection
from rag.store.postgres.values import NUMBER_BITS, storable

# An occurrence is a passage's id followed by this many bits of the term's position in it.
POSITION_BITS = 16
OCCURRENCE = np.dtype("<i8")

_LONGEST_TERM = 200  # characters; a key has at most 2,700 bytes
_MERGED_AT_ONCE = 8  # segments of about one size
_LARGE = 8**5  # passages, from which a segment grows no more
_LEAST_LIVE = 0.5  # of a segment's passages; with fewer it is written again
_TERMS_A_FETCH = 5000


def stored_term(term: str) -> str:
    return storable(term[:_LONGEST_TERM])


def passages_of(occurrences: Integers) -> tuple[Integers, Integers]:
    """Each passage once, with the number of its occurrences, which must stand together."""
    passages = occurrences >> POSITION_BITS
    firsts = np.flatnonzero(np.diff(passages, prepend=-1))
    return passages[firsts], np.diff(firsts, append=len(passages))


class NewSegment:
    """The terms of one document, while it is being written."""

    def __init__(self, document: int) -> None:
        self._document = document
        self._occurrences: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        self._lengths: list[int] = []

    @property
    def lengths(self) -> bytes:
        return np.array(self._lengths, LENGTH).tobytes()

    def add(self, passage: int, heading: Sequence[str], text: Sequence[str]) -> None:
        first, last = passage << POSITION_BITS, ((passage + 1) << POSITION_BITS) - 1
        # With a gap, so that no phrase runs from the heading into the text.
        for start, terms in ((first, heading), (first + len(heading) + 1, text)):
            for occurrence, term in enumerate(terms, start):
                self._occurrences[term[:_LONGEST_TERM]].append(min(occurrence, last))
        self._lengths.append(len(heading) + len(text))

    def write(self, connection: Connection) -> None:
        rows = ((stored_term(term), found) for term, found in sorted(self._occurrences.items()))
        _write(connection, self._document, rows)
        _register(connection, self._document, len(self._lengths))


def tidy(connection: Connection, *, thoroughly: bool = False) -> None:
    """Merges what is due. `thoroughly` leaves no term of a removed document. It needs the lock."""
    while due := _due(connection, 1 if thoroughly else _LEAST_LIVE):
        _merge(connection, due)


def _due(connection: Connection, least_live: float) -> dict[int, int]:
    """Segments to make one of, each with its passages that are still there."""
    by_size: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for segment, passages, live in connection.execute("SELECT id, passages, live FROM segments"):
        if live < least_live * passages:
            return {segment: live}
        if live < _LARGE:
            alike = by_size[int(math.log(live, _MERGED_AT_ONCE))]
            alike[segment] = live
            if len(alike) == _MERGED_AT_ONCE or sum(alike.values()) >= _LARGE:
                return alike
    return {}


def _merge(connection: Connection, segments: dict[int, int]) -> None:
    old = list(segments)
    if live := sum(segments.values()):
        new = connection.execute("SELECT nextval('document_ids')").fetchall()[0][0]
        moved = connection.execute(
            "UPDATE documents SET segment = %s WHERE segment = ANY(%s) RETURNING id", [new, old]
        )
        documents = np.array([row[0] for row in moved], np.int64)
        with connection.cursor("merging", binary=True) as terms:
            terms.execute(
                "WITH old AS MATERIALIZED (SELECT * FROM postings WHERE segment = ANY(%s)) "
                "SELECT term, string_agg(occurrences, '') FROM old GROUP BY term ORDER BY term",
                [old],
            )
            while rows := terms.fetchmany(_TERMS_A_FETCH):
                _write(connection, new, _still_in(documents, rows))
        _register(connection, new, live)
    connection.execute("DELETE FROM postings WHERE segment = ANY(%s)", [old], prepare=False)
    connection.execute("DELETE FROM segments WHERE id = ANY(%s)", [old])


def _still_in(documents: Integers, rows: list[tuple[str, bytes]]) -> Iterable[tuple[str, Integers]]:
    every = np.frombuffer(b"".join(row[1] for row in rows), OCCURRENCE)
    is_live = np.isin(every >> (POSITION_BITS + NUMBER_BITS), documents)
    start = 0
    for term, occurrences in rows:
        end = start + len(occurrences) // OCCURRENCE.itemsize
        if len(kept := every[start:end][is_live[start:end]]):
            yield term, kept
        start = end


def _write(
    connection: Connection, segment: int, terms: Iterable[tuple[str, "Integers | array[int]"]]
) -> None:
    with connection.cursor().copy("COPY postings FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["text", "int8", "int4", "bytea"])
        for term, found in terms:
            occurrences = np.asarray(found, OCCURRENCE)
            passages = occurrences >> POSITION_BITS
            count = 1 + int(np.count_nonzero(passages[1:] != passages[:-1]))
            copy.write_row((term, segment, count, occurrences.tobytes()))


def _register(connection: Connection, segment: int, passages: int) -> None:
    if passages:
        connection.execute(
            "INSERT INTO segments VALUES (%s, %s, %s)", [segment, passages, passages]
        )
