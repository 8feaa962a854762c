"""The tools that look rows up in the user's data tables, and query them."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction

from rag.agent.tools.formatting import shown
from rag.answers.answering import Request, Run
from rag.errors import UsageError
from rag.evidence.evidence import Evidence
from rag.sources.columns import written
from rag.sources.computed import row, topic_only
from rag.sources.queries import MOST_ROWS, TableDatabase, sql_name, sql_type
from rag.sources.tables import DataTable
from rag.text.figures.finding import figures_in, normalised
from rag.text.injection import addresses_a_model
from rag.text.strings import nfc, one_line, shorten, squash

_LONGEST_CELL = 300
_MOST_COLUMNS = 60
_FEW_VALUES = 12  # a column with no more than this is a set of categories, worth listing
_DATE = re.compile(r"'(\d{4}-\d\d(?:-\d\d)?)")


def table_tools(
    request: Request,
    run: Run,
    tables: Mapping[str, DataTable],
    database: TableDatabase,
    notes: str = "",
) -> list[Callable[..., str]]:
    topic = topic_only(request.question)

    def show(rows: Iterable[Evidence], cut_short: bool) -> str:
        safe = []
        for item in rows:
            if any(addresses_a_model(value) for _, value in item.cells):
                run.warn_of_injection(item.citations[0])
            else:
                safe.append(item)
        text = shown(run.ledger, safe) or "No row matches. Check the value, or try another."
        if cut_short:
            return f"{text}\nOnly the first {MOST_ROWS} rows are shown. Filter or aggregate."
        return text

    def find_rows(table: str, column: str, value: str) -> str:
        """Look up the rows whose column equals a value, such as one order by its id.

        Args:
            table: The table's name.
            column: The column to compare.
            value: The value. Case and spaces do not matter.
        """
        found = tables.get(nfc(table).strip().lower().removesuffix(".csv"))
        if found is None:
            return f"There is no such table. The tables are {', '.join(tables)}."
        try:
            compared = found.column(column)
        except UsageError as error:
            return f"{error}."
        wanted = _key(value)
        matches = [
            index
            for index, cell in enumerate(compared.values)
            if wanted in (_key(written(cell)), _key(written(cell, compared.unit)))
        ]
        rows = (
            row(found.file, f"row {found.rows[index]}", _short(found.cells(index)), [topic])
            for index in matches[:MOST_ROWS]
        )
        return show(rows, len(matches) > MOST_ROWS)

    def query_tables(sql: str) -> str:
        """Count, sum, rank or join with one DuckDB SELECT. Returns numbered rows.

        Args:
            sql: One SELECT. Name each result column with its unit, as in AS "매출(원)". Write
                months with strftime(day, '%Y-%m').
        """
        shown_text = " ".join(item.text for item in run.ledger if item.origin)
        try:
            result = database.select(nfc(sql), _factors(f"{request.said} {notes} {shown_text}"))
        except UsageError as error:
            return f"Not run: {error}."
        if len(result.columns) > _MOST_COLUMNS:
            return f"Select at most {_MOST_COLUMNS} columns."
        context = [topic, *(f"({day})" for day in _DATE.findall(sql))]  # the period asked about
        units = {
            c.name: c.unit for t in tables.values() if t.file in result.files for c in t.columns
        }
        is_ranked = len(result.rows) > 1 and re.search(r"\border\s+by\b", sql, re.IGNORECASE)
        rows = []
        for rank, values in enumerate(result.rows, 1):
            cells = [("#", str(rank))] if is_ranked else []
            for name, value in zip(result.columns, values, strict=True):
                cells.append((name, written(value, units.get(name, "")) or "NULL"))
            item = row(", ".join(result.files), one_line(sql), _short(cells), context)
            # The model chose these names, so a figure in one proves nothing.
            named = tuple((re.sub(r"\d+", "", name), value) for name, value in item.cells)
            rows.append(replace(item, cells=named))
        return show(rows, result.cut_short)

    return [find_rows, query_tables]


def schema_of(table: DataTable) -> str:
    lines = [f"{sql_name(table.name)} ({len(table.rows):,} rows)"]
    for column in table.columns:
        values = list(dict.fromkeys(value for value in column.values if value is not None))
        is_category = column.kind == "text" and len(values) <= _FEW_VALUES
        examples = [shorten(str(value), 40) for value in (values if is_category else values[:1])]
        listed = ", ".join(text for text in examples if not addresses_a_model(text))
        unit = column.unit and f" in {column.unit}"
        kind = f"{sql_type(column)}{unit}, {'one of' if is_category else 'such as'}"
        lines.append(f"  {sql_name(column.name)} {kind} {listed}")
    return "\n".join(lines)


def _factors(text: str) -> set[Fraction]:
    """What a query may multiply by: the figures of this text, and for 10% also 0.1, 0.9 and 1.1."""
    factors = set()
    for figure in figures_in(normalised(text)):
        for value, unit in figure.readings:
            if isinstance(value, Fraction):
                factors.add(value)
                if unit == "percent":
                    factors |= {value / 100, 1 - value / 100, 1 + value / 100}
    return factors


def _key(text: str) -> str:
    return squash(nfc(text)).replace(",", "").casefold()


def _short(cells: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, shorten(value, _LONGEST_CELL)) for name, value in cells]
