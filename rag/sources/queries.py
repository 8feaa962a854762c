"""One SELECT over the tables, in a DuckDB that can reach nothing else."""

import json
import threading
from collections.abc import Mapping, Set
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from typing import Any

from rag.errors import RagError, missing_extra
from rag.messages import Note
from rag.sources.columns import Column
from rag.sources.computed import BadToolCall
from rag.sources.query_figures import nodes_of, typed_in_figure
from rag.sources.tables import DataTable
from rag.text.strings import one_line, shorten

try:
    import duckdb
except ImportError:
    raise missing_extra("--tables", "tables") from None

MOST_ROWS = 50
_SECONDS = 10.0
_LONGEST_QUERY = 4000
_CONFIG: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "1GB",
    "max_temp_directory_size": "0B",
    "threads": 2,
    "lock_configuration": True,
}
# These tell of the machine, or of a "today" that is not the one that was set.
_NOT_DATA = {"current_setting", "getenv", "now", "today", "current_date", "current_timestamp"}


@dataclass(frozen=True)
class Result:
    """The rows of one query, and the files that it read."""

    files: list[str]
    columns: list[str]
    rows: list[tuple[object, ...]]
    cut_short: bool


class TableDatabase:
    """The user's data tables in memory, where a model may query but not change them."""

    def __init__(self, tables: Mapping[str, DataTable], *, seconds: float = _SECONDS) -> None:
        self._tables, self._seconds = tables, seconds
        self._connection = duckdb.connect(config=_CONFIG)
        for table in tables.values():
            # A column travels as one JSON text: inserting row by row is far slower.
            columns = ", ".join(
                f"unnest(from_json(?, '[\"VARCHAR\"]'))::{sql_type(c)} AS {sql_name(c.name)}"
                for c in table.columns
            )
            try:
                self._connection.execute(
                    f"CREATE TABLE {sql_name(table.name)} AS SELECT {columns}",
                    [json.dumps(column.values, default=_literal) for column in table.columns],
                )
            except duckdb.Error as error:
                raise RagError(
                    Note("common.about", subject=table.file, what=_cause(error))
                ) from None

    def select(self, query: str, known: Set[Fraction] = frozenset()) -> Result:
        """Runs one SELECT within the limits. It may multiply by `known` figures only."""
        if len(query) > _LONGEST_QUERY:
            raise BadToolCall(f"a query can have at most {_LONGEST_QUERY:,} characters")
        with self._connection.cursor() as cursor:
            timer = threading.Timer(self._seconds, cursor.interrupt)
            try:
                files = self._files_read(cursor, query, known)
                cursor.execute("BEGIN TRANSACTION READ ONLY")
                timer.start()
                relation = cursor.sql(query)
                rows = relation.limit(MOST_ROWS + 1).fetchall()
                return Result(files, relation.columns, rows[:MOST_ROWS], len(rows) > MOST_ROWS)
            except duckdb.InterruptException:
                raise BadToolCall(f"the query ran over {self._seconds:g} s; simplify it") from None
            except (duckdb.Error, RecursionError, OverflowError) as error:
                raise BadToolCall(_cause(error)) from None
            finally:
                timer.cancel()

    def _files_read(
        self, cursor: duckdb.DuckDBPyConnection, query: str, known: Set[Fraction]
    ) -> list[str]:
        """Refuses, before anything runs, a query whose figures could not come from the tables."""
        ((tree,),) = cursor.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
        parsed = json.loads(tree)
        if parsed.get("error_type") == "parser":
            raise BadToolCall(shorten(one_line(parsed["error_message"]), 300))
        if parsed["error"] or len(parsed["statements"]) != 1:
            raise BadToolCall("give exactly one SELECT")
        nodes = list(nodes_of(parsed))
        own = {e["key"].lower() for n in nodes for e in n.get("cte_map", {}).get("map", [])}
        read = {n["table_name"].lower() for n in nodes if n.get("type") == "BASE_TABLE"}
        names = {
            str(n.get("function_name") or n.get("column_names", [""])[0]).lower() for n in nodes
        }
        if names & _NOT_DATA:
            raise BadToolCall(f"{min(names & _NOT_DATA)} is not available; write dates out")
        made_up = any(
            n.get("type") in ("TABLE_FUNCTION", "EXPRESSION_LIST", "SHOW_REF") for n in nodes
        )
        if made_up or not read - own or not read - own <= self._tables.keys():
            raise BadToolCall(f"a query must read these tables only: {', '.join(self._tables)}")
        if (typed := typed_in_figure(parsed, known)) is not None:
            raise BadToolCall(
                f"a figure typed into SELECT is no evidence ({typed}); compute it from columns, "
                "name groups in words, and use `calculate` for the rest"
            )
        return [table.file for name, table in self._tables.items() if name in read - own]


def sql_type(column: Column) -> str:
    """The DuckDB type that holds a column's values exactly."""
    if column.kind == "number":
        exponents = [v.as_tuple().exponent for v in column.values if isinstance(v, Decimal)]
        places = min(18, -min(0, *map(int, exponents)))
        return f"DECIMAL(38,{places})" if places else "BIGINT"
    if column.kind == "date":
        return "TIMESTAMP" if any(isinstance(v, datetime) for v in column.values) else "DATE"
    return "VARCHAR"


def sql_name(name: str) -> str:
    """A table's or column's name as a quoted SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def _literal(value: object) -> str:
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def _cause(error: Exception) -> str:
    return shorten(one_line(str(error).split("\n\nLINE")[0]), 300)
