"""The rectangles on a PDF's page that cover stretches of its stored text, found by aligning it with
the lines.
"""

import heapq
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from rag.documents.blocks import LINE_END_HYPHEN, Block, Line
from rag.documents.content import Page
from rag.documents.read.pdf.highlight import (
    PageLayout,
    Rectangle,
    check_drawable,
    layout_of,
    layout_of_scan,
)
from rag.documents.split.pairing import pair_lines
from rag.documents.tables.grid import grid_of
from rag.documents.tables.neighbours import parts_of
from rag.evidence.preview.pages import sentences_at
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument
from rag.text.strings import squash

# Ties a page's stored text to the lines on the page, so that each word has its own place.
#
# The two are nearly one text, but splitting drops running lines and moves notes, and an earlier
# reader may have taken things in another order. So they are tiled with runs of words, longest
# first, and no word is used twice. What could stand in several places is left without one.

_TELLING = 8  # characters; a shorter run may be alike by chance
_MOST_OCCURRENCES = 500_000  # of all words; only thousands of equal cells reach it


class LineStretch(NamedTuple):
    """Characters of one line, counted without whitespace."""

    line: int
    start: int
    end: int


class _Word(NamedTuple):
    """A word of a line."""

    text: str
    place: LineStretch
    ends_line: bool


class _WordRun(NamedTuple):
    """Words that follow each other on the page, and where the stored text has them in a row."""

    first: int
    end: int
    position: int  # in the stored text without its whitespace


class Alignment:
    """Where on the page each character of its stored text stands, as far as that is certain."""

    def __init__(self, text: str, lines: Sequence[str]) -> None:
        """`lines` are in the order in which they were most likely written down."""
        stored_words = text.split()
        self._stored = "".join(stored_words)
        self._word_edges = {0, *accumulate(map(len, stored_words))}
        self._letters_before = [0, *accumulate(not character.isspace() for character in text)]
        self._words = list(_words_of(lines))
        self._starts = [0, *accumulate(len(word.text) for word in self._words)]
        self._owners: list[int | None] = [None] * len(self._stored)  # each character's word
        self._positions: dict[int, int] = {}  # of the words that are placed
        self._tile()

    def places(self, start: int, end: int) -> list[LineStretch]:
        """For a stretch of the stored text, what it covers of each word that has a place."""
        first, last = self._letters_before[start], self._letters_before[end]
        found = []
        for index, _ in groupby(self._owners[first:last]):
            if index is not None:
                line, begins, ends = self._words[index].place
                shift = begins - self._positions[index]
                found.append(LineStretch(line, max(begins, first + shift), min(ends, last + shift)))
        return found

    def _tile(self) -> None:
        waiting: list[tuple[int, _WordRun]] = []

        def wait(run: _WordRun) -> None:
            for part in self._without_loose_ends(run):
                heapq.heappush(waiting, (-self._length(part), part))

        for run in self._runs():
            wait(run)
        while waiting:
            alike: defaultdict[str, list[_WordRun]] = defaultdict(list)
            longest = waiting[0][0]
            while waiting and waiting[0][0] == longest:
                run = heapq.heappop(waiting)[1]
                alike[self._stored[run.position : run.position - longest]].append(run)
            for runs in alike.values():
                for run in self._chosen([run for run in runs if self._is_free(run)]):
                    if self._is_free(run):
                        self._place(run)
                for run in runs:
                    for rest in self._free_parts(run):
                        if rest != run:
                            wait(rest)

    def _runs(self) -> list[_WordRun]:
        """Every run that cannot be made longer."""
        occurrences = {text: self._occurrences(text) for text in {w.text for w in self._words}}
        if sum(len(occurrences[word.text]) for word in self._words) > _MOST_OCCURRENCES:
            whole = "".join(word.text for word in self._words)
            return [_WordRun(0, len(self._words), 0)] if whole == self._stored else []
        runs: list[_WordRun] = []
        growing: dict[int, tuple[int, int]] = {}  # by where it ends: its first word and position
        for index, word in enumerate(self._words):
            grown = {
                position + len(word.text): growing.pop(position, (index, position))
                for position in occurrences[word.text]
            }
            runs += [_WordRun(first, index, position) for first, position in growing.values()]
            growing = grown
        return runs + [_WordRun(first, len(self._words), at) for first, at in growing.values()]

    def _occurrences(self, word: str) -> list[int]:
        found, position = [], -1
        while (position := self._stored.find(word, position + 1)) >= 0:
            found.append(position)
        return found

    def _without_loose_ends(self, run: _WordRun) -> list[_WordRun]:
        """A run may reach by chance into the line before or after it. That bit waits its turn."""
        line_ends = [i + 1 for i in range(run.first, run.end - 1) if self._words[i].ends_line]
        if not line_ends:
            return [run]
        head, tail = (
            self._part(run, run.first, line_ends[0]),
            self._part(run, line_ends[-1], run.end),
        )
        first = head.end if self._is_loose(head, run.position) else run.first
        end = tail.first if self._is_loose(tail, run.position + self._length(run)) else run.end
        edges = [(run.first, first), (first, end), (end, run.end)]
        return [self._part(run, a, b) for a, b in edges if a < b]

    def _is_loose(self, part: _WordRun, outer_edge: int) -> bool:
        cuts_word = self._length(part) < _TELLING and outer_edge not in self._word_edges
        return cuts_word or not self._is_whole_lines(part)

    def _chosen(self, alike: list[_WordRun]) -> list[_WordRun]:
        """Of the ways to pair the places that have the same characters, those that are sure."""
        telling = [run for run in alike if self._is_telling(run)]
        firsts = sorted({run.first for run in telling})
        positions = sorted({run.position for run in telling})
        if telling and len(firsts) == len(positions):
            in_turn = set(zip(firsts, positions, strict=True))
            return [run for run in telling if (run.first, run.position) in in_turn]
        by_position: defaultdict[int, list[_WordRun]] = defaultdict(list)
        for run in filter(self._adjoins, alike):
            by_position[run.position].append(run)
        return [runs[0] for runs in by_position.values() if len(runs) == 1]

    def _is_telling(self, run: _WordRun) -> bool:
        edges = {run.position, run.position + self._length(run)}
        is_a_cell = self._is_whole_lines(run) and edges <= self._word_edges
        return is_a_cell or self._length(run) >= _TELLING

    def _adjoins(self, run: _WordRun) -> bool:
        """Whether it is next to the same placed word in both texts, but for a few characters."""
        end = run.position + self._length(run)
        before = self._owners[max(0, run.position - _TELLING) : run.position]
        after = self._owners[end : end + _TELLING]
        previous = next((index for index in reversed(before) if index is not None), None)
        following = next((index for index in after if index is not None), None)
        return (previous is not None and 0 < run.first - previous <= 2) or (
            following is not None and 0 <= following - run.end < 2
        )

    def _is_whole_lines(self, run: _WordRun) -> bool:
        return self._words[run.first].place.start == 0 and self._words[run.end - 1].ends_line

    def _is_free(self, run: _WordRun) -> bool:
        return all(self._is_word_free(run, index) for index in range(run.first, run.end))

    def _free_parts(self, run: _WordRun) -> Iterator[_WordRun]:
        indexes = range(run.first, run.end)
        for is_free, group in groupby(indexes, key=lambda index: self._is_word_free(run, index)):
            if is_free:
                free = list(group)
                yield self._part(run, free[0], free[-1] + 1)

    def _is_word_free(self, run: _WordRun, index: int) -> bool:
        if index in self._positions:
            return False
        word = self._part(run, index, index + 1)
        owners = self._owners[word.position : word.position + self._length(word)]
        return all(owner is None for owner in owners)

    def _place(self, run: _WordRun) -> None:
        for index in range(run.first, run.end):
            word = self._part(run, index, index + 1)
            length = self._length(word)
            self._positions[index] = word.position
            self._owners[word.position : word.position + length] = [index] * length

    def _part(self, run: _WordRun, first: int, end: int) -> _WordRun:
        return _WordRun(first, end, run.position + self._starts[first] - self._starts[run.first])

    def _length(self, run: _WordRun) -> int:
        return self._starts[run.end] - self._starts[run.first]


def _words_of(lines: Sequence[str]) -> Iterator[_Word]:
    for number, line in enumerate(lines):
        words, start = line.split(), 0
        for count, text in enumerate(words, 1):
            yield _Word(text, LineStretch(number, start, start + len(text)), count == len(words))
            start += len(text)


# The rectangles on a PDF's page that cover stretches of its stored text.

_LEAST_FOUND = 0.7  # of a stretch's characters; with less, no mark is better than a misleading one
_REMEMBERED_PAGES = 8  # an answer's citations are often on one page, and laying it out is slow

_latest: OrderedDict[Hashable, "_Highlighter"] = OrderedDict()
_latest_lock = threading.Lock()


def highlights_of(
    snapshot: Snapshot,
    document: StoredDocument,
    page: Page,
    stretches: Sequence[tuple[int, int]],
    ocr_cache: str,
) -> list[Rectangle]:
    """DocumentError if the file is no PDF that can be drawn. It must be as it was indexed."""
    if not stretches:
        with snapshot.open_file(document) as file:
            check_drawable(file, page.number)
        return []
    marked = sentences_at(snapshot, document, page.number, stretches)
    with_pictures = any(sentence.ocr for sentence in marked)
    key = (document.digest, page.number, page.text, with_pictures)
    with _latest_lock:
        highlighter = _latest.pop(key, None)
    if highlighter is None:
        with snapshot.open_file(document) as file:
            if page.ocr:
                layout = layout_of_scan(file, page.number, ocr_cache)
            else:
                layout = layout_of(file, page.number, ocr_cache, with_pictures=with_pictures)
        highlighter = _Highlighter(page.text, layout)
    with _latest_lock:
        _latest[key] = highlighter
        if len(_latest) > _REMEMBERED_PAGES:
            _latest.popitem(last=False)
    return highlighter.rectangles(stretches)


class _Highlighter:
    """Marks one page. It never changes, so threads may share it."""

    def __init__(self, text: str, layout: PageLayout) -> None:
        self._text, self._layout = text, layout
        self._lines = list(_in_written_order(layout.blocks))
        spelled = [line.text.replace(LINE_END_HYPHEN, "-") for line in self._lines]
        self._alignment = Alignment(text, spelled)

    def rectangles(self, stretches: Sequence[tuple[int, int]]) -> list[Rectangle]:
        """One for each line of the stretches, and for each of a row's cells."""
        places = [place for stretch in stretches for place in self._places(*stretch)]
        found = []
        for number, group in groupby(places, key=lambda place: place.line):
            words = list(group)
            start, end = min(word.start for word in words), max(word.end for word in words)
            found.append(self._layout.rectangle(self._lines[number], start, end))
        return found

    def _places(self, start: int, end: int) -> list[LineStretch]:
        places = self._alignment.places(start, end)
        found = sum(place.end - place.start for place in places)
        return places if found >= _LEAST_FOUND * len(squash(self._text[start:end])) else []


def _in_written_order(blocks: Sequence[Block]) -> Iterator[Line]:
    """As splitting writes them: neighbouring tables in turn, and a row as the file stores it."""
    for block in blocks:
        if isinstance(block, Line):
            yield block
            continue
        pair_lines(block)
        for cell in block.cells:
            cell.text = " ".join(line.text for line in cell.lines)
        for row in (row for part in parts_of(grid_of(block.cells)) for row in part.rows):
            for cell in sorted(row.own, key=lambda cell: cell.order):
                yield from cell.lines
                yield from _in_written_order(cell.tables)
