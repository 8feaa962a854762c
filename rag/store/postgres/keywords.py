"""BM25 and phrases over the segments. The arithmetic is done here, to spare the one database."""

import math
from collections.abc import Collection, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from rag.store import common_terms
from rag.store.postgres.connecting import Connection
from rag.store.postgres.document_table import DocumentTable, Integers, Selection
from rag.store.postgres.segments import OCCURRENCE, POSITION_BITS, passages_of, stored_term
from rag.store.postgres.state import SharedState
from rag.store.stored import Scores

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
