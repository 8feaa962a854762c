"""Finds what is not the body of a page: headers, footers, page numbers, footnotes and contents."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from rag.documents.blocks import Block, Line, RawPage, Table
from rag.documents.dates import states_a_date
from rag.documents.split.line_joining import aside_continues_over_page, continues, is_full
from rag.documents.tables.grid import UNIT_CAPTION
from rag.text.markers import LEGAL_HEADINGS, ends_sentence, marker_of
from rag.text.marks import shifted
from rag.text.strings import nfkc, squash

# Finds running headers, footers and printed page numbers by comparing neighbouring pages.

_REACH = 4  # pages compared on each side; odd and even pages may differ
_MARGIN = 0.19
_FEWEST_IN_A_TAB = 4  # letters
_DIGITS = re.compile(r"\d{1,9}")
_STATES_A_FIGURE = re.compile(r"\d(?:[일년원만회명%]|개월|시간| (?:day|month|year)s?\b)|[$₩]\d")
_PAGE_NUMBER = re.compile(
    r"[-–—]\s*(\d{1,4}|[ivx]{1,6})\s*[-–—]|(?:page|p\.)\s*(\d{1,4})(?:\s*(?:of|/)\s*\d+)?"
    r"|(\d{1,4})\s*(?:쪽|페이지)",
    re.IGNORECASE,
)


@dataclass
class _Edge:
    """A line near the top or bottom of a page."""

    line: Line
    distance: float  # from the top, or negative from the bottom
    shape: str
    numbers: list[int]


def without_running_lines(raw_pages: Iterable[RawPage]) -> Iterator[RawPage]:
    window: list[tuple[RawPage, list[_Edge]]] = []
    kept_once: set[str] = set()
    counted: set[str] = set()  # the letters of running lines that bear the page number
    position = 0
    for raw_page in raw_pages:
        _take_side_tabs(raw_page)
        window.append((raw_page, _edges(raw_page)))
        if len(window) - position > _REACH:
            yield _strip(window, position, kept_once, counted)
            if position < _REACH:
                position += 1
            else:
                del window[0]
    for rest in range(position, len(window)):
        yield _strip(window, rest, kept_once, counted)


def is_worth_finding(text: str) -> bool:
    """Whether a header or a footer states something: a date, a figure or a sentence."""
    return ends_sentence(text) or bool(_STATES_A_FIGURE.search(text)) or states_a_date(text)


def _take_side_tabs(raw_page: RawPage) -> None:
    """A book names its chapters down the edge of each page, one letter under another."""
    letters = [b for b in raw_page.blocks if isinstance(b, Line) and len(b.text) == 1 and b.right]
    body = [b for b in raw_page.blocks if not isinstance(b, Line) or len(b.text) > 1]
    if len(letters) < _FEWEST_IN_A_TAB or not body:
        return
    left, right = min(block.left for block in body), max(block.right for block in body)
    for side in ([x for x in letters if x.right < left], [x for x in letters if x.left > right]):
        is_written_down = (
            sum(0 < b.top - a.top < 1.2 * a.size for a, b in pairwise(side)) > len(side) / 2
        )
        if len(side) >= _FEWEST_IN_A_TAB and is_written_down:
            tab = set(map(id, side))
            raw_page.blocks = [block for block in raw_page.blocks if id(block) not in tab]


def _edges(raw_page: RawPage) -> list[_Edge]:
    if not raw_page.paged or not raw_page.height:
        return []
    lines = sorted((b for b in raw_page.blocks if isinstance(b, Line)), key=lambda line: line.top)
    margin = _MARGIN * raw_page.height
    top = [(line, line.top) for line in lines[:4] if line.top < margin]
    bottom = [(line, line.bottom - raw_page.height) for line in lines[-4:]]
    return [
        _Edge(
            line,
            distance,
            "".join(sorted(_DIGITS.sub("#", squash(line.text)))),  # facing pages mirror it
            [int(digits) for digits in _DIGITS.findall(line.text)],
        )
        for line, distance in top + [pair for pair in bottom if pair[1] > -margin]
    ]


def _strip(
    window: list[tuple[RawPage, list[_Edge]]], position: int, kept_once: set[str], counted: set[str]
) -> RawPage:
    raw_page, edges = window[position]
    running: set[int] = set()
    printed: list[str] = []
    for edge in edges:
        text = edge.line.text
        if number := _PAGE_NUMBER.fullmatch(text):
            running.add(id(edge.line))
            printed.append(next(filter(None, number.groups())))
            continue
        marker = marker_of(text)
        if (
            marker and marker.kind in ("article", "annex", "circled", "number")
        ) or UNIT_CAPTION.search(text):
            continue
        # Such a line may come with its number misprinted, or at another height.
        letters = f"{''.join(filter(str.isalpha, edge.shape))} {round(edge.line.size)}"
        is_known = letters in counted and edge.numbers and (edge is edges[0] or edge is edges[-1])
        counters = [
            counter
            for index, (_, others) in enumerate(window)
            if index != position
            for other in others
            if (counter := _repeats(edge, other, index - position)) is not None
        ]
        counter = max(counters, default="")
        if len(counters) < (2 if len(window) > 4 else 1) and not is_known:
            continue
        if (ends_sentence(text) or _STATES_A_FIGURE.search(text)) and (
            counter or edge.shape not in kept_once
        ):
            kept_once.add(edge.shape)  # a notice on every page is still worth finding once
            continue
        running.add(id(edge.line))
        if counter:
            printed.append(counter)
            if sum(map(str.isalpha, text)) > 5:
                counted.add(letters)
    body = [block for block in raw_page.blocks if id(block) not in running]
    if body or raw_page.notices or all(len(edge.line.text) < 12 for edge in edges):
        raw_page.blocks = body
        raw_page.running += [edge.line.text for edge in edges if id(edge.line) in running]
    if printed and not raw_page.printed:
        raw_page.printed = "–".join(list(dict.fromkeys(printed))[:2])
    return raw_page


def _repeats(edge: _Edge, other: _Edge, pages_apart: int) -> str | None:
    """The page number in a repeated line, "" if it has none, None if the lines differ."""
    if edge.shape != other.shape or abs(edge.distance - other.distance) > 8:
        return None
    if abs(edge.line.size - other.line.size) > 0.5:
        return None
    changed = [(a, b) for a, b in zip(edge.numbers, other.numbers, strict=False) if a != b]
    if not changed:
        return ""
    # A spread shows two printed pages on one.
    if all(b - a == 2 * pages_apart for a, b in changed) or (
        len(changed) == 1 and changed[0][1] - changed[0][0] == pages_apart
    ):
        return str(changed[0][0])
    return None


# Finds a page's footnotes, so that a sentence that runs past them stays whole.

_OPENING = re.compile(r"[⁰¹²³⁴-⁹*†‡]|\d{1,3}(?:\)|\s[A-Z가-힣“「])|주\s?\d?\)")
_RAISED_NUMBER = re.compile("(?<!m)[⁰¹²³⁴-⁹]{1,3}")
_NUMBER = re.compile(r"([⁰¹²³⁴-⁹]{1,3}+|\d{1,3}(?=[\s)A-Z]))[)⁾]?\s?")
_SMALLER = 0.93


def mark_footnotes(raw_page: RawPage, body_size: float) -> None:
    """Small print at the foot of a column, under an unfinished line, with a note's mark in it."""
    if not raw_page.height:
        return
    body = [block for block in raw_page.blocks if not _is_small(block, body_size)]
    at_foot = [
        block
        for block in raw_page.blocks
        if isinstance(block, Line) and _is_small(block, body_size) and _is_under(block, body)
    ]
    has_notes = any(_OPENING.match(line.text) for line in at_foot)
    _move_to_their_marks(raw_page, at_foot)
    if not has_notes:
        return
    notes, is_cut = set(map(id, at_foot)), False
    for block in raw_page.blocks:
        if id(block) in notes and isinstance(block, Line):
            block.aside |= is_cut
        else:
            is_cut = isinstance(block, Line) and not ends_sentence(block.text)


def mark_rest_of_note(raw_page: RawPage, note: Line, body_size: float) -> None:
    """Small print at the top of a page, where the page before ended in the middle of a note."""
    if note.column or note.ocr or not _is_small(note, body_size):
        return
    before = note
    for index, line in enumerate(raw_page.blocks):
        if not isinstance(line, Line) or not _is_small(line, body_size):
            return
        if index == 0:
            goes_on = aside_continues_over_page(before, line)
        else:
            goes_on = continues(before, line, full=is_full(raw_page.blocks, index - 1, line))
        if not goes_on:
            return
        line.aside, before = True, line


def _move_to_their_marks(raw_page: RawPage, at_foot: list[Line]) -> None:
    """Puts each numbered note after the line that points to it."""
    own = set(map(id, at_foot))
    marked = {
        nfkc(mark): block
        for block in raw_page.blocks
        if isinstance(block, Line) and id(block) not in own
        for mark in _RAISED_NUMBER.findall(block.text)
    }
    notes: defaultdict[int, list[Line]] = defaultdict(list)
    anchor = None
    for line in at_foot:
        opening = _NUMBER.match(line.text)
        if opening and (pointing := marked.pop(nfkc(opening[1]), None)):
            anchor = pointing
            line.text = f"{shifted(nfkc(opening[1]), '')} {line.text[opening.end() :]}".strip()
        if anchor:
            line.aside = True
            notes[id(anchor)].append(line)
    moved = {id(line) for lines in notes.values() for line in lines}
    staying = [block for block in raw_page.blocks if id(block) not in moved]
    raw_page.blocks = [each for block in staying for each in (block, *notes.get(id(block), []))]


def _is_small(block: Block, body_size: float) -> bool:
    return isinstance(block, Line) and block.size < _SMALLER * body_size


def _is_under(line: Line, body: list[Block]) -> bool:
    column = [block for block in body if block.left < line.right and block.right > line.left]
    return bool(column) and all(block.top < line.top for block in column)


# Recognises a table of contents: it matches every search and answers none.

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
    if any(isinstance(block, Table) and block.sheet_row for block in raw_page.blocks):
        return set()
    if any(c.tables for block in raw_page.blocks if isinstance(block, Table) for c in block.cells):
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
