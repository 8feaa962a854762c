"""Reads what a user hands us, and refuses it in one line once it is past its limit.

The bytes are counted as they are read, since a pipe or a device states no size.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from rag.errors import DocumentError
from rag.messages import Note
from rag.text.decoding import decode

MAX_TEXT_BYTES = 50 * 2**20  # of a text, Markdown, HTML or CSV file, which is decoded whole
MAX_TOML_BYTES = 5 * 2**20
MAX_ROWS = 100_000  # that hold anything: of a sheet to index, or of questions or replies
MAX_CELLS = 10_000_000

_FILLED_LINE = re.compile(r"\S[^\n]*")


def bounded_bytes(source: Path | IO[bytes], most: int = MAX_TEXT_BYTES) -> bytes:
    """All of a file or a stream. DocumentError if that is over `most` bytes."""
    if isinstance(source, Path):
        _check_size(source.stat().st_size, most)
        with source.open("rb") as file:
            return bounded_bytes(file, most)
    data = source.read(most + 1)
    _check_size(len(data), most)
    return data


def bounded_text(source: Path | IO[bytes], most: int = MAX_TEXT_BYTES) -> str:
    """The same as text, in whichever encoding it was saved."""
    return decode(bounded_bytes(source, most))


def bounded_toml(path: Path) -> dict[str, Any]:
    """A TOML file's tables. DocumentError if it is too large, or is not TOML."""
    text = bounded_text(path, MAX_TOML_BYTES)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise DocumentError(Note("documents.values_too_deep")) from None
    except ValueError as error:  # a number of thousands of digits is no TOMLDecodeError
        raise DocumentError(
            Note("documents.not_toml", cause=str(error).partition(";")[0])
        ) from None


def bounded_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that hold anything, each with its number."""
    lines: list[tuple[int, str]] = []
    for line in _numbered(bounded_text(path)):
        lines.append(line)
        check_row_count(len(lines), MAX_ROWS)
    return lines


def check_row_count(rows: int, most: int) -> None:
    """DocumentError if there are more than `most`."""
    if rows > most:
        raise DocumentError(Note("documents.too_many_rows", most=most))


def check_cell_count(cells: int) -> None:
    """DocumentError if a table, with its short rows filled out, is too large to go through."""
    if cells > MAX_CELLS:
        raise DocumentError(Note("documents.too_many_cells", most=MAX_CELLS))


def _numbered(text: str) -> Iterator[tuple[int, str]]:
    number, counted = 1, 0
    for line in _FILLED_LINE.finditer(text):
        number, counted = number + text.count("\n", counted, line.start()), line.start()
        yield number, line[0]


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise DocumentError(Note("documents.text_too_large", megabytes=most >> 20))
