"""Recognises a table of contents: it matches every search and answers none."""

import re
from itertools import pairwise

from rag.documents.blocks import Block, Line, RawPage, Table
from rag.text.markers import LEGAL_HEADINGS, ends_sentence, marker_of
from rag.text.strings import squash

_TITLE = re.compile(
    r"\W*(?:목차|차례|순서|조문(?:순서|목차|목록)|(?:tableof)?contents)\W*", re.IGNORECASE
)
# Only the leader's end: matching all of it would read a long one again from each dot.
_LEADER = re.compile(r"(?:(?:[.·ㆍ‥⋯․_-]\s?){5}|…)\s*\d{1,4}$")
_LAST_NUMBER = re.compile(r"(\d{1,4})$")
_ENDS_IN_PAGE = re.compile(r"[^\d\s,.]\s+\d{1,3}$")


def contents_lines(raw_page: RawPage, *, after_contents: bool) -> set[int]:
    """The ids of this page's lines that belong to a table of contents.

    Entries and page numbers in two columns look like a table; those become lines again.
    """
    if any(isinstance(block, Table) and block.in_sheet for block in raw_page.blocks):
        return set()
    lines = [line for block in raw_page.blocks for line in _as_lines(block)]
    announced = after_contents or any(_TITLE.fullmatch(squash(line.text)) for line in lines)

    def is_entry(text: str) -> bool:
        if _LEADER.search(text) or (announced and _ENDS_IN_PAGE.search(text)):
            return True
        marker = marker_of(text)
        if marker is None or marker.kind not in LEGAL_HEADINGS:
            return False
        rest = text[len(marker.text) :].strip()
        return marker.kind != "article" or not rest or rest.isdigit()

    entries = [line for line in lines if is_entry(line.text)]
    sentences = sum(ends_sentence(line.text) for line in lines)
    # A price list has leaders too, but its numbers are not pages in order.
    pages = [int(found[1]) for line in entries if (found := _LAST_NUMBER.search(line.text))]
    # Two columns of entries are read across, and so out of order.
    disorder = 0.5 if announced else 0.15
    if (
        sum(a > b for a, b in pairwise(pages)) > disorder * len(pages)
        or min(pages, default=0) > 999
    ):
        return set()
    # "본인 결혼 ........ 7" in a list of days off: nothing calls it contents, or looks like them.
    numbered = sum(marker_of(line.text) is not None for line in entries)
    spread = max(pages, default=0) - min(pages, default=0)
    if not announced and numbered < len(entries) / 2 and (len(entries) < 10 or spread < 10):
        return set()
    fewest = 3 if after_contents else 5
    if len(entries) >= max(fewest, 0.55 * len(lines)) and sentences <= 0.1 * len(lines):
        raw_page.blocks = list(lines)
        return {id(line) for line in lines if not ends_sentence(line.text)}
    return {id(line) for line in entries if announced and _LEADER.search(line.text)}


def _as_lines(block: Block) -> list[Line]:
    if isinstance(block, Line):
        return [block]
    rows: dict[tuple[int, int], list[str]] = {}
    for cell in sorted(block.cells, key=lambda cell: cell.left):
        for line in cell.lines:
            rows.setdefault((cell.row, round(line.top / 4)), []).append(line.text)
    return [Line(" ".join(texts), whole=True) for _, texts in sorted(rows.items())]
