"""Vector search: through the HNSW index, or exactly where a filter leaves few passages."""

import numpy as np
from pgvector import HalfVector

from rag.models.embedders import Vectors
from rag.store.postgres.connecting import Connection
from rag.store.postgres.document_table import DocumentTable, Selection
from rag.store.postgres.state import SharedState
from rag.store.postgres.values import NUMBER_BITS
from rag.store.stored import Scores

WIDEST_INDEXED = 4000  # pgvector's limit; wider vectors are searched exactly

_MOST_EXACT = 60_000  # passages, which take about as long to compare as a filtered graph search
_CANDIDATES = 1000  # that HNSW keeps while it searches: pgvector's most
# Without sorting, the index is the only plan. It goes on until the filter has let enough through.
_BY_INDEX = f"""
SET LOCAL enable_sort = off;
SET LOCAL hnsw.ef_search = {_CANDIDATES};
SET LOCAL hnsw.iterative_scan = relaxed_order;
SET LOCAL hnsw.scan_mem_multiplier = 8
"""


def nearest(
    connection: Connection,
    state: SharedState,
    table: DocumentTable,
    vector: Vectors,
    limit: int,
    among: Selection,
) -> Scores:
    """As `Snapshot.by_vector`."""
    if not state.dimension or not among.passages:
        return {}
    query, rows = HalfVector(vector[0]).to_text(), []
    if among.passages > _MOST_EXACT and state.dimension <= WIDEST_INDEXED:
        left_out = np.setdiff1d(table.ids, among.documents).tolist()
        rows = _by_index(connection, state, query, limit, left_out)
    if len(rows) < limit:  # the graph search gave up: all that is near the query is filtered out
        rows = _exactly(connection, state, query, limit, among)
    return {passage: -distance for passage, distance in sorted(rows, key=lambda r: (r[1], r[0]))}


def _by_index(
    connection: Connection, state: SharedState, query: str, limit: int, left_out: list[int]
) -> list[tuple[int, float]]:
    kind = f"halfvec({state.dimension})"
    connection.execute(_BY_INDEX)
    rows = connection.execute(
        f"SELECT passage, vector::{kind} <#> %s::{kind} FROM published "
        f"WHERE generation = {state.generation} AND passage >> {NUMBER_BITS} <> ALL(%s::bigint[]) "
        "ORDER BY 2 LIMIT %s",
        [query, left_out, limit],
        prepare=False,  # only a plan for these very values hashes the list
    ).fetchall()
    connection.execute("SET LOCAL enable_sort = on")
    return rows


def _exactly(
    connection: Connection, state: SharedState, query: str, limit: int, among: Selection
) -> list[tuple[int, float]]:
    # OFFSET 0 keeps the planner to one range of the primary key for each document.
    return connection.execute(
        "SELECT own.* FROM unnest(%s::bigint[]) AS document, LATERAL ("
        "  SELECT passage, vector <#> %s::halfvec FROM published WHERE generation = %s"
        f"  AND passage >= document << {NUMBER_BITS} AND passage < (document + 1) << {NUMBER_BITS}"
        "  OFFSET 0"
        ") AS own ORDER BY 2, 1 LIMIT %s",
        [among.documents.tolist(), query, state.generation, limit],
        prepare=False,
    ).fetchall()
