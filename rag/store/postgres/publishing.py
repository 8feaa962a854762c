"""Moves stored vectors to the table that search reads, and keeps its HNSW index."""

from contextlib import suppress

from psycopg import errors, sql

from rag.models.embedders import EmbedderId
from rag.store.postgres.connecting import Connection
from rag.store.postgres.nearest import WIDEST_INDEXED
from rag.store.postgres.state import SharedState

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
