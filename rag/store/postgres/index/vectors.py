"""Vector search, and publishing the vectors that it reads with their HNSW index."""

from contextlib import suppress

import numpy as np
from pgvector import HalfVector
from psycopg import errors, sql

from rag.models.embedders import EmbedderId, Vectors
from rag.store.postgres.index.catalogue import DocumentTable, Selection, SharedState
from rag.store.postgres.pool import Connection
from rag.store.postgres.schema import NUMBER_BITS
from rag.store.stored import Scores

# Vector search: through the HNSW index, or exactly where a filter leaves few passages.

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


# Moves stored vectors to the table that search reads, and keeps its HNSW index.

# Building an index is several times faster than adding to one, vector for vector.
_FEWEST_FOR_A_NEW_INDEX, _SHARE_FOR_A_NEW_INDEX = 2000, 1 / 3
_GRAPH = "m = 16, ef_construction = 128"
_NODE_BYTES, _MOST_MEMORY = 900, 2**30  # of the graph: for each vector beside its numbers; in all
# The graph is built in the table's order, and one built topic after topic loses its way between
# them. Runs of eight, about a disk page, keep reading one document's vectors cheap.
_SHUFFLED = "hashint8(p.id >> 3), p.id"

_STORED = "FROM passages p JOIN vectors v ON v.embedder = %(embedder)s AND v.digest = p.digest"
_UNPUBLISHED = (
    f"{_STORED} WHERE NOT EXISTS "
    "(SELECT FROM published WHERE generation = %(generation)s AND passage = p.id)"
)


def publish_vectors(
    connection: Connection, state: SharedState, embedder: EmbedderId, dimension: int
) -> None:
    """Inside the writer's transaction. Readers go on with the earlier vectors meanwhile."""
    names = {"embedder": embedder.key, "generation": state.generation}
    is_same = state.embedder and state.embedder.key == embedder.key and state.dimension == dimension
    kept = state.embedded if is_same else 0
    if kept:
        counted = connection.execute(f"SELECT count(*) {_UNPUBLISHED}", names, prepare=False)
        if counted.fetchall()[0][0] > max(_FEWEST_FOR_A_NEW_INDEX, kept * _SHARE_FOR_A_NEW_INDEX):
            kept = 0
    if not kept:
        connection.execute("DELETE FROM published")
        names["generation"] = connection.execute("SELECT nextval('generations')").fetchall()[0][0]
    added = connection.execute(
        "INSERT INTO published SELECT %(generation)s, p.id, v.vector "
        f"{_UNPUBLISHED if kept else _STORED} ORDER BY {_SHUFFLED}",
        names,
        prepare=False,
    ).rowcount
    if not kept and 0 < dimension <= WIDEST_INDEXED:
        _make_index(connection, str(names["generation"]), dimension, added)
    connection.execute(
        "UPDATE state SET generation = %s, dimension = %s, embedded = %s",
        [names["generation"], dimension, kept + added],
    )


def drop_old_indexes(connection: Connection, generation: int) -> None:
    """Outside any transaction. One that a question still uses is left for the next build."""
    old = connection.execute(
        "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema() "
        "AND indexname LIKE 'nearest%%' AND indexname <> %s",
        [f"nearest_{generation}"],
    ).fetchall()
    connection.execute("SET lock_timeout = '1s'")
    for (name,) in old:
        with suppress(errors.LockNotAvailable):
            connection.execute(sql.SQL("DROP INDEX CONCURRENTLY {}").format(sql.Identifier(name)))
    connection.execute("SET lock_timeout = 0")  # RESET would bring back the server's own


def _make_index(connection: Connection, generation: str, dimension: int, vectors: int) -> None:
    # A graph that does not fit in memory is built many times slower. Parallel workers would take
    # that memory as shared memory, which a container may lack, so they go only with the DBA's own.
    connection.execute(
        "SELECT set_config('maintenance_work_mem', (%(bytes)s / 1024)::text, true), "
        "set_config('max_parallel_maintenance_workers', '0', true) "
        "WHERE pg_size_bytes(current_setting('maintenance_work_mem')) < %(bytes)s",
        {"bytes": min(_MOST_MEMORY, vectors * (2 * dimension + _NODE_BYTES))},
    )
    connection.execute(
        f"CREATE INDEX nearest_{generation} ON published "
        f"USING hnsw ((vector::halfvec({dimension})) halfvec_ip_ops) WITH ({_GRAPH}) "
        f"WHERE generation = {generation}"
    )
