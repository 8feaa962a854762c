"""The two fast searches, each giving passage ids with scores, best first."""

from collections.abc import Sequence

from rag.index.snapshot import Snapshot
from rag.index.terms import terms_of
from rag.index.vectors import check_width
from rag.models.shelf import Models

Scores = dict[int, float]
IdRange = tuple[int, int]

# Scoring takes time for every passage that holds a term. In a large index the commonest terms,
# which say least, are left out to stay within this many.
_POSTINGS_BUDGET = 60_000


def by_keywords(snapshot: Snapshot, query: str, limit: int, within: IdRange | None) -> Scores:
    terms = list(dict.fromkeys(terms_of(query)))
    if within is None and len(terms) * snapshot.manifest.passages > 10 * _POSTINGS_BUDGET:
        terms = _rarest(snapshot, terms)
    if not terms:
        return {}
    rows = snapshot.query(
        "SELECT rowid, -bm25(keywords) AS score FROM keywords WHERE keywords MATCH ? "
        "AND rowid BETWEEN ? AND ? ORDER BY score DESC LIMIT ?",
        [" OR ".join(f'"{term}"' for term in terms), *(within or (0, 2**62)), limit],
    )
    return dict(rows)


def by_vectors(
    snapshot: Snapshot, models: Models, query: str, limit: int, within: IdRange | None
) -> Scores:
    identity = snapshot.manifest.embedder
    if identity is None or snapshot.vector_index is None:
        return {}
    import faiss

    vector = models.embedder(identity).query(query)
    check_width(identity, vector.shape[1], snapshot.manifest.dimension)
    selector = within and faiss.IDSelectorRange(within[0], within[1] + 1)
    options = faiss.SearchParameters(sel=selector) if selector else None
    scores, ids = snapshot.vector_index.search(vector, limit, params=options)
    return {int(i): float(score) for i, score in zip(ids[0], scores[0], strict=True) if i >= 0}


def _rarest(snapshot: Snapshot, terms: Sequence[str]) -> list[str]:
    counts = [
        (row[0], term)
        for term in terms
        for row in snapshot.query("SELECT doc FROM keyword_counts WHERE term = ?", [term])
    ]
    kept: list[str] = []
    total = 0
    for count, term in sorted(counts):
        total += count
        if kept and total > _POSTINGS_BUDGET:
            break
        kept.append(term)
    return kept
