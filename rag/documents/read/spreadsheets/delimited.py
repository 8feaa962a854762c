"""CSV and its kin, as spreadsheets save them: any separator, with or without a sep= line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from rag.errors import DocumentError
from rag.messages import Note
from rag.text.bounded import check_cell_count, check_row_count
from rag.text.strings import nfc, one_line

_SEPARATORS = ",\t;|"
MOST_LINES = 2_000_000  # empty ones too; about twice what a sheet of Excel holds
_SAMPLE = 20_000  # characters that decide the separator
_INVISIBLE = re.compile("[\ufeff\u200b\u2060]")
_KEPT_AS_TEXT = re.compile(r'="(.*)"|\'(\d+)')  # how exports guard leading zeros from Excel


def delimited_rows(text: str, most_rows: int = MOST_LINES) -> tuple[str, Iterator[list[str]]]:
    """The separator, which is found by trying, and every row as it was written.

    `most_rows` of them may hold anything. They are counted before any is kept, since a row
    takes forty times its size in memory.
    """
    if (lines := max(text.count("\n"), text.count("\r"))) > MOST_LINES:
        check_row_count(lines, most_rows)
    separators = _SEPARATORS
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        text, separators = text[declared.end() :], declared[1]
    separator = max(separators, key=lambda candidate: _regularity(text[:_SAMPLE], candidate))
    filled = last = widest = 0
    for count, cells in enumerate(_rows(text, separator), 1):
        widest = max(widest, len(cells))
        if any(cells):  # Excel may save a million empty rows under the last
            filled, last = filled + 1, count
            check_row_count(filled, most_rows)
            check_cell_count(last * widest)
    return separator, islice(_rows(text, separator), last)


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    number = 1
    try:
        for cells in reader:
            yield cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise DocumentError(Note("sheets.bad_quoting", row=number, cause=str(error))) from None


def _regularity(sample: str, separator: str) -> tuple[int, int]:
    """How many lines split into the same number of cells, and into how many.

    csv.Sniffer cannot do this job: it gives up on a title, a remark, ragged rows or one column,
    and its time is quadratic in stray quotation marks.
    """
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def clean_cell(cell: str) -> str:
    """A cell as one line, without what exports add to it."""
    cell = one_line(nfc(_INVISIBLE.sub("", cell)))
    guarded = _KEPT_AS_TEXT.fullmatch(cell)
    return guarded[1] or guarded[2] or "" if guarded else cell
