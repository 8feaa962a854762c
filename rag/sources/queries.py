"""One SELECT over the tables, in a DuckDB that can reach nothing else, with no figure typed in."""

import json
import re
import threading
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from typing import Any

from rag.errors import RagError, missing_extra
from rag.messages import Note
from rag.sources.columns import Column
from rag.sources.computed import BadToolCall
from rag.sources.tables import DataTable
from rag.text.strings import one_line, shorten

# Finds a figure that a model typed into a query, where it would come back looking like data.

Node = dict[str, Any]  # of DuckDB's parse tree

# These choose rows or branches, and put no value into the result.
_CHOOSING = {"when_expr", "filter", "order_bys", "partitions", "orders", "subquery", "offset_expr"}
_TESTS = {"COMPARISON", "CONJUNCTION", "BETWEEN"}
# Past the first, their arguments say how, not how much.
_WITH_SETTINGS = re.compile(
    r"round\w*|trunc|substr\w*|left|right|quantile\w*|nullif|split_part|strftime|regexp_extract|arg_m\w+"
)
_ON_DATES = re.compile(r"date_?(?:diff|sub|trunc|part)|age|to_(?:days|months|years|weeks)|ntile")
_SCALES = {Fraction(n) for n in (7, 12, 24, 30, 60, 100, 365, 10**3, 10**4, 10**6, 10**8)}


def nodes_of(tree: Any, skip: str = "") -> Iterator[Node]:
    """Every node of a parse tree, outside subqueries of the type to `skip`."""
    if isinstance(tree, dict):
        if skip and tree.get("subquery_type") == skip:
            return
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes_of(child, skip)


def typed_in_figure(tree: Any, known: Set[Fraction]) -> str | None:
    """Allowed are a CASE's 0 and 1, a change of scale, and a factor that is `known`."""
    for node in nodes_of(tree, skip="EXISTS"):  # EXISTS (SELECT 1 …) shows nothing
        for column in node.get("select_list", []):
            if not _reads_data(column) and (typed := _any_figure(column)):
                return typed
            if typed := _typed_in(column, known):
                return typed
    return None


def _typed_in(node: Any, known: Set[Fraction]) -> str | None:
    if isinstance(node, list):
        return next(filter(None, (_typed_in(child, known) for child in node)), None)
    if not isinstance(node, dict) or node.get("class") in _TESTS:
        return None
    if node.get("class") == "CONSTANT":
        return None if _number(node) in (0, 1) else _any_figure(node)
    name = str(node.get("function_name", "")).lower()
    arguments = _arguments(node)
    if _ON_DATES.fullmatch(name) or (_is_date(node) and not _reads_data(node)):
        return None
    if _WITH_SETTINGS.fullmatch(name):
        return _typed_in(arguments[:1], known)
    if name == "if":
        return _typed_in(arguments[1:], known)
    if name in ("*", "/", "//", "+", "-") and len(arguments) == 2:
        return _in_arithmetic(name, arguments, known)
    return _typed_in([child for key, child in node.items() if key not in _CHOOSING], known)


def _in_arithmetic(sign: str, sides: list[Node], known: Set[Fraction]) -> str | None:
    values = [_number(side) for side in sides]
    if None not in values:  # only as in (1 - 0.1)
        is_share = sign in "+-" and values[0] == 1 and values[1] in known - {1}
        return None if is_share else _any_figure(sides[0])
    for place, (side, value) in enumerate(zip(sides, values, strict=True)):
        allowed: set[Fraction | int] = {1} if sign in "+-" else {1, 100, *filter(None, known)}
        if place and sign in "//":
            allowed |= _SCALES
        if value is None and (typed := _typed_in(side, known)):
            return typed
        if value is not None and value not in allowed:
            return _any_figure(side)
    return None


def _arguments(node: Node) -> list[Node]:
    arguments = node.get("children") or node.get("arguments") or []
    return [argument.get("expression", argument) for argument in arguments]


def _is_date(node: Node) -> bool:
    name = str(node.get("type_expr", {}).get("type_name")).upper()
    return name.startswith(("DATE", "TIME", "INTERVAL"))


def _reads_data(expression: Node) -> bool:
    return any(
        node.get("class") in ("COLUMN_REF", "STAR", "WINDOW")
        or node.get("function_name") in ("count", "count_star")
        for node in nodes_of(expression)
    )


def _number(node: Node) -> Fraction | None:
    text = _any_figure(node) if node.get("class") == "CONSTANT" else None
    return Fraction(text) if text and re.fullmatch(r"-?\d{1,40}(?:\.\d{1,40})?", text) else None


def _any_figure(expression: Node) -> str | None:
    for constant in (node for node in nodes_of(expression) if node.get("class") == "CONSTANT"):
        for value in (n.get(field) for n in nodes_of(constant) for field in ("value", "text")):
            if not isinstance(value, dict) and re.search(r"\d", str(value)):
                return str(value)
    return None


# One SELECT over the tables, in a DuckDB that can reach nothing else.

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
