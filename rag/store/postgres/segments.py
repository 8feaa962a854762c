"""Writes the inverted index that BM25 reads: for each term, where it occurs.

A document begins as a segment of its own, with one row for each of its terms, so that workers
never write the same row. Small segments are then merged, so that a query reads few rows.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise, repeat

import numpy as np

from rag.store.postgres.connecting import Connection
from rag.store.postgres.document_table import LENGTH, Integers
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
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)  # of each term
        self._terms, self._occurrences = array("i"), array("q")
        self._lengths: list[int] = []

    @property
    def lengths(self) -> bytes:
        return np.array(self._lengths, LENGTH).tobytes()

    def add(self, passage: int, heading: Sequence[str], text: Sequence[str]) -> None:
        first, last = passage << POSITION_BITS, ((passage + 1) << POSITION_BITS) - 1
        # With a gap, so that no phrase runs from the heading into the text.
        for start, terms in ((first, heading), (first + len(heading) + 1, text)):
            self._terms.extend(map(self._numbers.__getitem__, terms))
            self._occurrences.extend(map(min, range(start, start + len(terms)), repeat(last)))
        self._lengths.append(len(heading) + len(text))

    def write(self, connection: Connection) -> None:
        spelled = np.array([stored_term(term) for term in self._numbers], object)
        terms, places = np.unique(spelled, return_inverse=True)
        owners = places[np.frombuffer(self._terms, np.intc)]
        order = np.argsort(owners, kind="stable")
        occurrences = np.frombuffer(self._occurrences, np.int64)[order]
        _write(connection, self._document, terms.tolist(), owners[order], occurrences)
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
                sizes = [len(found) // OCCURRENCE.itemsize for _, found in rows]
                owners = np.arange(len(rows)).repeat(sizes)
                every = np.frombuffer(b"".join(found for _, found in rows), OCCURRENCE)
                is_live = np.isin(every >> (POSITION_BITS + NUMBER_BITS), documents)
                _write(connection, new, [row[0] for row in rows], owners[is_live], every[is_live])
        _register(connection, new, live)
    connection.execute("DELETE FROM postings WHERE segment = ANY(%s)", [old], prepare=False)
    connection.execute("DELETE FROM segments WHERE id = ANY(%s)", [old])


def _write(
    connection: Connection, segment: int, terms: list[str], owners: Integers, occurrences: Integers
) -> None:
    """A row for each term that occurs. `owners`, ascending, gives each occurrence's term."""
    begins_term = np.diff(owners, prepend=-1) != 0
    begins_passage = begins_term | (np.diff(occurrences >> POSITION_BITS, prepend=-1) != 0)
    passages = np.bincount(owners[begins_passage]).tolist()
    edges = np.append(np.flatnonzero(begins_term), len(owners)) * OCCURRENCE.itemsize
    content = occurrences.astype(OCCURRENCE).tobytes()
    with connection.cursor().copy("COPY postings FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["text", "int8", "int4", "bytea"])
        spans = zip(owners[begins_term].tolist(), pairwise(edges.tolist()), strict=True)
        for term, (start, end) in spans:
            copy.write_row((terms[term], segment, passages[term], content[start:end]))


def _register(connection: Connection, segment: int, passages: int) -> None:
    if passages:
        connection.execute(
            "INSERT INTO segments VALUES (%s, %s, %s)", [segment, passages, passages]
        )
