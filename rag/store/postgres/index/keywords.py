"""Keyword search: writes the inverted index, and ranks by BM25 here to spare the database.

A document begins as a segment of its own, with one row for each of its terms, so that workers
never write the same row. Small segments are then merged, so that a query reads few rows.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import reduce
from itertools import count, pairwise, repeat

import numpy as np
from numpy.typing import NDArray

from rag.store import common_terms
from rag.store.postgres.index.catalogue import (
    LENGTH,
    DocumentTable,
    Integers,
    Selection,
    SharedState,
)
from rag.store.postgres.pool import Connection
from rag.store.postgres.schema import NUMBER_BITS, storable
from rag.store.stored import Scores

# Writes the inverted index that BM25 reads: for each term, where it occurs.
#
# A document begins as a segment of its own, with one row for each of its terms, so that workers
# never write the same row. Small segments are then merged, so that a query reads few rows.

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


# BM25 and phrases over the segments. The arithmetic is done here, to spare the one database.

# As in SQLite's FTS5, whose scores the certainty was fitted on.
_SATURATION, _LENGTH_WEIGHT, _LEAST_RARITY = 1.2, 0.75, 1e-6
_OCCURRENCES_A_FETCH = 10_000  # about; a phrase is looked for in as few segments as hold so many

HolderCounts = dict[int, int]  # by segment, the passages that hold a term


class Keywords:
    """For one snapshot. It remembers what it has fetched, since a question asks again and again."""

    def __init__(self, connection: Connection, state: SharedState, table: DocumentTable) -> None:
        self._connection, self._state, self._table = connection, state, table
        self._counts: dict[str, HolderCounts] = {}
        self._occurrences: dict[tuple[str, int], Integers] = {}

    def known(self, terms: Collection[str]) -> set[str]:
        counts = self._counted([stored_term(term) for term in terms])
        return {term for term in terms if counts[stored_term(term)]}

    def ranked(self, terms: Sequence[str], limit: int, among: Selection) -> Scores:
        counts = self._counted([stored_term(term) for term in terms])
        totals = {term: sum(found.values()) for term, found in counts.items() if found}
        is_costly = common_terms.is_costly(len(counts), among.passages)
        used = common_terms.rarest(totals) if is_costly else list(totals)
        if not used or not among.passages:
            return {}
        passages, weights = [], []
        for term, occurrences in self._fetched(used, among.segments).items():
            holders, times = passages_of(occurrences)
            is_allowed = among.holds(holders)
            passages.append(holders[is_allowed])
            saturated = self._saturated(holders[is_allowed], times[is_allowed])
            weights.append(self._rarity(totals[term]) * saturated)
        ids, places = np.unique(np.concatenate(passages), return_inverse=True)
        scores = np.bincount(places, np.concatenate(weights))
        best = np.argsort(-scores, kind="stable")[:limit]
        return dict(zip(ids[best].tolist(), scores[best].tolist(), strict=True))

    def holding(self, phrases: Sequence[Sequence[str]], limit: int, among: Selection) -> list[int]:
        phrases = [[stored_term(term) for term in phrase] for phrase in phrases]
        counts = self._counted([term for phrase in phrases for term in phrase])
        waiting = [s for s in among.segments if all(s in found for found in counts.values())]
        found: list[int] = []
        while waiting and len(found) < limit:
            segments, size = [], 0
            while waiting and size < _OCCURRENCES_A_FETCH:
                segments.append(waiting.pop(0))
                size += sum(each[segments[-1]] for each in counts.values())
            occurrences = self._fetched(list(counts), segments)
            holders = reduce(_in_both, [_in_a_row(p, occurrences) for p in phrases])
            found += holders[among.holds(holders)][:limit].tolist()
        return found[:limit]

    def _rarity(self, holders: int) -> float:
        others = max(0, self._state.passages - holders)  # removed ones count until a build ends
        return max(_LEAST_RARITY, math.log((others + 0.5) / (holders + 0.5)))

    def _saturated(self, passages: Integers, times: Integers) -> np.ndarray:
        length = self._table.lengths_of(passages) * (self._state.passages / self._state.terms)
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length)
        return times * (_SATURATION + 1) / (times + damping)

    def _counted(self, terms: list[str]) -> dict[str, HolderCounts]:
        if new := [term for term in terms if term not in self._counts]:
            self._counts |= {term: {} for term in new}
            for term, segment, passages in self._connection.execute(
                "SELECT term, segment, passages FROM postings WHERE term = ANY(%s)", [new]
            ):
                self._counts[term][segment] = passages
        return {term: self._counts[term] for term in terms}

    def _fetched(self, terms: list[str], segments: list[int]) -> dict[str, Integers]:
        wanted = {term: [s for s in segments if s in self._counts[term]] for term in terms}
        if new := [(t, s) for t in terms for s in wanted[t] if (t, s) not in self._occurrences]:
            rows = self._connection.execute(
                "SELECT t, s, (SELECT occurrences FROM postings WHERE term = t AND segment = s) "
                "FROM unnest(%s::text[], %s::bigint[]) AS wanted (t, s)",
                [[term for term, _ in new], [segment for _, segment in new]],
                binary=True,
            )
            self._occurrences |= {(t, s): np.frombuffer(data, OCCURRENCE) for t, s, data in rows}
        nothing = np.empty(0, np.int64)
        return {
            term: np.concatenate([nothing, *(self._occurrences[term, s] for s in wanted[term])])
            for term in terms
        }


def _in_a_row(phrase: Sequence[str], occurrences: dict[str, Integers]) -> Integers:
    """The passages that hold it, ascending."""
    starts = sorted((occurrences[term] - place for place, term in enumerate(phrase)), key=len)
    # Not np.unique, which hashes, and is many times slower on arrays this long.
    passages = np.sort(reduce(_in_both, starts)) >> POSITION_BITS
    is_first: NDArray[np.bool_] = np.diff(passages, prepend=-1) != 0
    return passages[is_first]


def _in_both(one: Integers, other: Integers) -> Integers:
    return np.intersect1d(one, other, assume_unique=True)
