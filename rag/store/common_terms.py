"""Which of a query's terms a large index leaves out. Every store does it alike."""

from collections.abc import Mapping

# Scoring takes time for every passage that holds a term. In a large index the commonest terms,
# which say least, are left out to stay within this many.
POSTINGS_BUDGET = 60_000


def is_costly(terms: int, passages: int) -> bool:
    """Whether scoring this many passages by all of the terms may pass the budget by far."""
    return terms * passages > 10 * POSTINGS_BUDGET


def rarest(counts: Mapping[str, int]) -> list[str]:
    """Given the number of passages that hold each term, those within the budget; at least one."""
    kept: list[str] = []
    total = 0
    for term in sorted(counts, key=lambda term: (counts[term], term)):
        total += counts[term]
        if kept and total > POSTINGS_BUDGET:
            break
        kept.append(term)
    return kept
