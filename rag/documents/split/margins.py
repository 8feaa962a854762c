"""Finds running headers, footers and printed page numbers by comparing neighbouring pages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rag.documents.blocks import Line, RawPage
from rag.documents.dates import states_a_date
from rag.documents.tables import UNIT_CAPTION
from rag.text.markers import ends_sentence, marker_of
from rag.text.strings import squash

_REACH = 4  # pages compared on each side; odd and even pages may differ
_MARGIN = 0.19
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
