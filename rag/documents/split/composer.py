"""Turns paragraphs and table rows into numbered sentences, each tied to its place on a page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rag.documents.blocks import LINE_END_HYPHEN, Cell, Entry, Line, ReadingDoubt, Row, Table
from rag.documents.content import Sentence, SentenceKind, Span
from rag.documents.split.line_joining import Spacing, continues, fills
from rag.documents.split.lists import Lists, Place
from rag.documents.split.outline import Outline
from rag.documents.tables.grid import COLUMN_WIDTH, UNIT_CAPTION, is_value
from rag.documents.tables.nesting import only_holds_tables, tables_in
from rag.documents.tables.rows import OpenTable, read_rows
from rag.text.language import is_hangul
from rag.text.markers import AMENDMENT_NOTE, LEGAL_HEADINGS, marker_of
from rag.text.polarity import is_denying_label
from rag.text.sentences import sentence_ranges
from rag.text.strings import shorten, width

_LONGEST_VALUE = 220  # a cell wider than this is prose, and is cited by the sentence
_REACH_OF_A_HEADING = 30  # sentences, past which it may only seem to be open

PlacedLine = tuple[int, Line]  # with its page number


@dataclass
class _Written:
    """A paragraph, and for each page it touches: page, start and end in it, offset on the page."""

    place: Place  # of its first line, in a list
    text: str = ""
    places: list[tuple[int, int, int, int]] = field(default_factory=list)
    doubts: list[tuple[int, int, ReadingDoubt]] = field(default_factory=list)  # of its lines

    def doubt_in(self, start: int, end: int) -> ReadingDoubt | None:
        return next((why for first, last, why in self.doubts if first < end and start < last), None)

    def spans(self, start: int, end: int) -> list[Span]:
        spans = []
        for page, first, last, offset in self.places:
            begin = max(start, first)
            quote = self.text[begin : max(begin, min(end, last))].replace(LINE_END_HYPHEN, "-")
            if quote:
                position = offset + begin - first
                spans.append(Span(page, position, position + len(quote), quote))
        return spans


class Composer:
    """Writes a page's text, and numbers the sentences in it as it goes."""

    def __init__(self) -> None:
        self.spacing = Spacing()
        self.outline = Outline()
        self._page_texts: dict[int, list[str]] = {}
        self._page_lengths: dict[int, int] = {}
        self._sentences = 0
        self._paragraphs = 0
        self._lists = Lists()
        self._denying_heading: Sentence | None = None
        self.shades_mean_something = False  # on this page, as "grey rows are withdrawn" says
        self._captions: list[str | None] = []  # of the last two paragraphs
        self._open_table = OpenTable()
        self._unit: str | None = None  # the caption of that table
        self._table_top, self._was_cut = 0.0, False
        self._last_page = 0  # of the last table or paragraph
        self._table_page: int | None = None  # set while the last block is a table
        self._is_ocr = False  # of the block that is being written
        self._doubt: ReadingDoubt | None = None  # of the row that is being written
        self._sheet_row: str | None = None
        self._last_row = 0  # of a sheet

    def start_anew(self, name: str) -> None:
        """A sheet or a slide begins, to which no heading or caption reaches."""
        self.outline.start_anew(name)
        self._captions, self._table_page, self._unit, self._lists = [], None, None, Lists()

    def take_page_text(self, page: int) -> str:
        self._page_lengths.pop(page, None)
        return "\n".join(self._page_texts.pop(page, []))

    def unsearched(self, page: int, line: Line) -> None:
        """Keep a line in its page's text without making a sentence of it."""
        self._write([(page, line)])

    def paragraph(self, lines: list[PlacedLine]) -> Iterator[Sentence]:
        written, first = self._write(lines), lines[0][1]
        self._is_ocr, self._sheet_row = first.ocr, None
        self._doubt = None
        if first.aside:
            yield from self._aside(written, first.column)
            return
        text = written.text.replace(LINE_END_HYPHEN, "-")
        caption, self._last_page = UNIT_CAPTION.search(text), lines[-1][0]
        self._captions = [*self._captions[-1:], caption.group() if caption else None]
        if not (caption and caption.group() == text):
            self._table_page = None
        heading = self.outline.enter(text, first, in_list=self._lists.expects(text))
        if heading:
            yield (sentence := self._sentence("heading", written, 0, heading))
            self._lists = Lists(self._denial_over(sentence, is_alone=heading == len(text)))
        yield from self._prose(written, heading, self._lists)

    def _denial_over(self, heading: Sentence, *, is_alone: bool) -> Sentence | None:
        """The heading such as "금지 사항" that this one is or stands just under.

        An article's sentences say themselves what they forbid.
        """
        marker, last = marker_of(heading.text), self._denying_heading
        is_legal = marker and marker.kind in LEGAL_HEADINGS
        if is_alone and not is_legal and is_denying_label(heading.text):
            self._denying_heading = heading
            return heading
        if last and last.path and heading.path[:-1] == last.path and not is_legal:
            return last if heading.number - last.number < _REACH_OF_A_HEADING else None
        return None

    def running(self, page: int, text: str) -> Iterator[Sentence]:
        """A header or a footer that states something."""
        written, self._doubt = self._write([(page, Line(text))]), None
        for first, last in sentence_ranges(text):
            yield self._sentence("text", written, first, last, running=True)

    def _aside(self, written: _Written, column: str) -> Iterator[Sentence]:
        """It heads nothing, and leaves an open list open."""
        yield from self._prose(written, 0, Lists(), cells=[("", column)] if column else [])

    def table(self, page: int, table: Table) -> Iterator[Sentence]:
        self._is_ocr, self._sheet_row = table.ocr, None
        caption = next(filter(None, reversed(self._captions)), None)
        last_page, self._captions, self._table_page = self._table_page, [], page
        if row := table.sheet_row:
            if row.number > self._last_row + 1:
                self._lists.close()
            self._sheet_row, self._last_row = f"row {row.number}", row.number
        rows = [row] if row else self._rows_of(table, page, last_page)
        self._unit, self._table_top, self._last_page = caption or self._unit, table.top, page
        yield from self._rows(page, rows, self._lists)

    def _rows_of(self, table: Table, page: int, last_page: int | None) -> Iterable[Row]:
        """`last_page` is that of the table just before it, whose rest it may be."""
        is_beside_rest = last_page and self._was_cut and abs(table.top - self._table_top) < 3
        opens_page = page > 1 and (page != self._last_page or is_beside_rest)
        opens_column = last_page and table.bottom < self._table_top
        self._was_cut = table.bottom > table.top and bool(opens_page or opens_column)
        if last_page not in (page - 1, page) or not self._open_table.is_continued_by(table):
            if self._was_cut and last_page and self._open_table.is_in_header:
                table.doubt = "shape"  # that header's columns cannot be found here
            self._open_table, self._unit = OpenTable(), None
        return read_rows(self._with_texts(table), self._open_table, follows_break=self._was_cut)

    def _with_texts(self, table: Table) -> Table:
        for cell in table.cells:
            cell.text = self._cell_text(cell)
        return table

    def _rows(
        self, page: int, rows: Iterable[Row], lists: Lists, outer: Sequence[Entry] = ()
    ) -> Iterator[Sentence]:
        """`outer` has the labels of the row that their table stands in."""
        for row in rows:
            own = sorted((e for e in row.entries if e.own and e.text), key=lambda e: e.cell.order)
            is_shaded = any(entry.cell.shade is not None for entry in own[1:])
            self._doubt = row.doubt or (
                "mark" if is_shaded and self.shades_mean_something else None
            )
            if not (row.is_header or row.is_outside):
                label = "" if row.entries[0].header else row.entries[0].text
                lists.label_row(label, follows_break=self._was_cut)
            if len(row.entries) == 1 and (unit := UNIT_CAPTION.search(row.entries[0].text)):
                self._unit = unit.group()
            if own and (row.is_header or only_holds_tables(row)):
                self.unsearched(page, Line(" ".join(entry.text for entry in own)))
            elif own:
                yield from self._row(page, [*outer, *row.entries], own, lists, row.is_outside)
            for inner, labels in tables_in(row):
                inner.doubt = inner.doubt or row.doubt
                yield from self._inner_table(page, inner, [*outer, *labels])

    def _inner_table(self, page: int, table: Table, labels: list[Entry]) -> Iterator[Sentence]:
        outer_unit = self._unit
        for title in table.titles:
            self._unit = unit.group() if (unit := UNIT_CAPTION.search(title)) else self._unit
        rows = read_rows(self._with_texts(table), OpenTable())
        yield from self._rows(page, rows, Lists(), labels)
        self._unit = outer_unit

    def _row(
        self, page: int, entries: list[Entry], own: list[Entry], lists: Lists, is_outside: bool
    ) -> Iterator[Sentence]:
        """Its short cells are one sentence. A long cell is prose, with those as its labels."""
        named = (entry for entry in entries if 0 < width(entry.text) <= _LONGEST_VALUE)
        labels = [(entry.header, entry.repeats or entry.text) for entry in named]
        if not labels and len(entries) == 2 and "?" in entries[0].text:  # an FAQ's long question
            labels = [(entries[0].header, shorten(entries[0].text, _LONGEST_VALUE))]
        own_key = min(own, key=lambda entry: entry.cell.left)
        short = [entry for entry in own if width(entry.text) <= _LONGEST_VALUE]
        long = [entry for entry in own if width(entry.text) > _LONGEST_VALUE]
        reach = min((entry.cell.rows for entry in long), default=0)
        # A value says something itself, and so does a cell that labels none of the prose.
        others = (entry for entry in short if entry is not entries[0])
        if not long or any(is_value(e.text) or e.cell.rows < reach for e in others):
            said = [*short, *(entry for entry in entries if not entry.own and entry.header)]
            doubt = next((x.doubt for e in said for x in e.cell.lines if x.doubt), None)
            written = self._write([(page, Line(" ".join(e.text for e in short), doubt=doubt))])
            place = _place_of(own[0].cell)
            lead_in = lists.enter(written.text, place) if is_outside else lists.table()
            details = {"cells": labels, "caption": self._unit, "lead_in": lead_in}
            yield (sentence := self._sentence("row", written, 0, len(written.text), **details))
            if is_outside:
                lists.note([sentence])
            own = long
        for entry in own:
            if width(entry.text) <= _LONGEST_VALUE:
                self.unsearched(page, Line(entry.text))
                continue
            # A note that is merged down beside several rows is not only the first one's.
            cell = entry.cell
            shared = {e.text for e in entries if not e.own or e.cell.rows >= cell.rows}
            context = [label for label in labels if cell.rows == 1 or label[1] in shared]
            if 0 < width(entry.beside) <= _LONGEST_VALUE:
                context.append((own_key.header, entry.beside))
            context += [("", entry.header)] if entry.header else []
            in_cell = Lists()
            for lines in self._cell_paragraphs(cell):
                written = self._write([(page, line) for line in lines])
                yield from self._prose(written, 0, in_cell, cells=context, caption=self._unit)

    def _prose(
        self, written: _Written, start: int, lists: Lists, **details: Any
    ) -> Iterator[Sentence]:
        if not (rest := written.text[start:].strip()):
            return
        lead_in, sentences = lists.enter(rest, written.place), []
        for first, last in sentence_ranges(written.text, start):
            text = written.text[first:last]
            kind: SentenceKind = "text" if AMENDMENT_NOTE.sub("", text).strip() else "note"
            sentences.append(self._sentence(kind, written, first, last, lead_in=lead_in, **details))
        lists.note(sentences)
        yield from sentences

    def _sentence(
        self, kind: SentenceKind, written: _Written, start: int, end: int, **details: Any
    ) -> Sentence:
        self._sentences += 1
        return Sentence(
            number=self._sentences,
            kind=kind,
            text=written.text[start:end].replace(LINE_END_HYPHEN, ""),
            spans=written.spans(start, end),
            path=self.outline.path,
            section=" > ".join(filter(None, [self.outline.section, self._sheet_row])) or None,
            ocr=self._is_ocr,
            doubt=self._doubt or written.doubt_in(start, end),
            paragraph=self._paragraphs,
            **details,
        )

    def _joined(self, lines: list[Line]) -> Iterator[tuple[str, str]]:
        for line, following in zip(lines, [*lines[1:], None], strict=True):
            if following is None:
                yield line.text.replace(LINE_END_HYPHEN, "-"), ""
            else:
                yield self.spacing.join(line, following)

    def _write(self, lines: list[PlacedLine]) -> _Written:
        self._paragraphs += 1
        page, first = lines[0]
        written = _Written(Place(first.depth, first.left / max(1, first.size), page))
        ranges: dict[int, list[int]] = {}
        joined = self._joined([line for _, line in lines])
        for (page, line), (text, separator) in zip(lines, joined, strict=True):
            start = len(written.text)
            if line.doubt:
                written.doubts.append((start, start + len(text), line.doubt))
            ranges.setdefault(page, [start, start])[1] = start + len(text)
            written.text += text + separator
        for page, (start, end) in ranges.items():
            offset = self._page_lengths.get(page, 0)
            written.places.append((page, start, end, offset))
            text = written.text[start:end].replace(LINE_END_HYPHEN, "-")
            self._page_texts.setdefault(page, []).append(text)
            self._page_lengths[page] = offset + len(text) + 1
        return written

    def _cell_paragraphs(self, cell: Cell) -> list[list[Line]]:
        paragraphs: list[list[Line]] = []
        for line in cell.lines:
            before = paragraphs[-1][-1] if paragraphs else None
            if before and not before.whole and not fills(cell, before, line):
                before.ends_in_space = True  # it was not broken inside a word
            if before and continues(before, line, full=before.right > cell.right - 6 * line.size):
                paragraphs[-1].append(line)
            else:
                paragraphs.append([line])
        return paragraphs

    def _cell_text(self, cell: Cell) -> str:
        if all(len(line.text) == 1 and is_hangul(line.text) for line in cell.lines):
            return "".join(line.text for line in cell.lines)  # a label written downwards
        paragraphs = self._cell_paragraphs(cell)
        text = " ".join("".join(a + b for a, b in self._joined(lines)) for lines in paragraphs)
        return text.replace(LINE_END_HYPHEN, "-")


def _place_of(cell: Cell) -> Place:
    """A list in a sheet is nested by moving to the next column, or by indenting its cells."""
    first = cell.lines[0] if cell.lines else Line(cell.text)
    steps = cell.left / COLUMN_WIDTH + first.left
    return Place(first.depth, None if first.right else steps)
