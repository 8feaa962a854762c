"""Turns paragraphs and table rows into numbered sentences, each tied to its place on a page."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from rag.documents.blocks import LINE_END_HYPHEN, Cell, Line, ReadingDoubt, Table
from rag.documents.content import Sentence, SentenceKind, Span
from rag.documents.split.line_joining import Spacing, continues
from rag.documents.split.outline import Outline
from rag.documents.tables import UNIT_CAPTION, Entry, Headers, read_rows
from rag.text.language import is_hangul
from rag.text.markers import AMENDMENT_NOTE, LEGAL_HEADINGS, introduces_list, marker_of
from rag.text.sentences import sentence_ranges
from rag.text.strings import shorten, width

_LONGEST_VALUE = 220  # a cell wider than this is prose, and is cited by the sentence

PlacedLine = tuple[int, Line]  # with its page number


@dataclass
class _Written:
    """A paragraph, and for each page it touches: page, start and end in it, offset on the page."""

    text: str = ""
    places: list[tuple[int, int, int, int]] = field(default_factory=list)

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
        self._lists: list[tuple[str, int | None]] = []  # open lists: marker kind, lead-in
        self._lead_in: int | None = None  # the last paragraph's sentence that introduces a list
        self._captions: list[str | None] = []  # of the last two paragraphs
        self._headers = Headers()
        self._table_page: int | None = None  # set while the last block is a table
        self._is_ocr = False  # of the block that is being written
        self._doubt: ReadingDoubt | None = None  # of the paragraph or row that is being written
        self._sheet_row: str | None = None

    def start_anew(self, name: str) -> None:
        """A sheet or a slide begins, to which no heading or caption reaches."""
        self.outline.start_anew(name)
        self._captions, self._table_page = [], None

    def take_page_text(self, page: int) -> str:
        self._page_lengths.pop(page, None)
        return "\n".join(self._page_texts.pop(page, []))

    def unsearched(self, page: int, line: Line) -> None:
        """Keep a line in its page's text without making a sentence of it."""
        self._write([(page, line)])

    def paragraph(self, lines: list[PlacedLine]) -> Iterator[Sentence]:
        written, first = self._write(lines), lines[0][1]
        self._is_ocr, self._sheet_row = first.ocr, None
        self._doubt = next((line.doubt for _, line in lines if line.doubt), None)
        if first.aside:
            yield from self._aside(written, first.column)
            return
        text = written.text.replace(LINE_END_HYPHEN, "-")
        caption = UNIT_CAPTION.search(text)
        self._captions = [*self._captions[-1:], caption.group() if caption else None]
        if not (caption and caption.group() == text):
            self._table_page = None
        heading = self.outline.enter(text, first, in_list=self._lead_in is not None)
        if heading:
            self._lists, self._lead_in = [], None
            yield self._sentence("heading", written, 0, heading)
        yield from self._prose(written, heading)

    def running(self, page: int, text: str) -> Iterator[Sentence]:
        """A header or a footer that states something."""
        written, self._doubt = self._write([(page, Line(text))]), None
        for first, last in sentence_ranges(text):
            yield self._sentence("text", written, first, last, running=True)

    def _aside(self, written: _Written, column: str) -> Iterator[Sentence]:
        """It heads nothing, and leaves an open list open."""
        lists, lead_in = self._lists, self._lead_in
        self._lists, self._lead_in = [], None
        yield from self._prose(written, 0, cells=[("", column)] if column else [])
        self._lists, self._lead_in = lists, lead_in

    def table(self, page: int, table: Table) -> Iterator[Sentence]:
        self._is_ocr, self._sheet_row = table.ocr, None
        may_continue = self._table_page in (page - 1, page)
        caption = next(filter(None, reversed(self._captions)), None)
        if not may_continue:
            self._headers = Headers()
        headers, lead_in = self._headers, self._lead_in
        for row in read_rows(table, self._cell_text, headers, may_continue=may_continue):
            own = sorted((e for e in row.entries if e.own), key=lambda entry: entry.cell.order)
            lines = (line for entry in row.entries for line in entry.cell.lines)
            self._doubt = table.doubt or next((line.doubt for line in lines if line.doubt), None)
            if table.in_sheet and own:
                self._sheet_row = f"row {own[0].cell.row}"
            if len(row.entries) == 1 and (inner := UNIT_CAPTION.search(row.entries[0].text)):
                caption = inner.group()
            headers.caption = caption or headers.caption
            if row.is_header:
                self.unsearched(page, Line(" ".join(entry.text for entry in own)))
            elif own:
                yield from self._row(page, row.entries, own, headers.caption, lead_in)
        self._lists, self._lead_in, self._captions, self._table_page = [], None, [], page

    def _row(
        self,
        page: int,
        entries: list[Entry],
        own: list[Entry],
        caption: str | None,
        lead: int | None,
    ) -> Iterator[Sentence]:
        labels = [(e.header, e.text) for e in entries if width(e.text) <= _LONGEST_VALUE]
        if not labels and len(entries) == 2 and "?" in entries[0].text:  # an FAQ's long question
            labels = [(entries[0].header, shorten(entries[0].text, _LONGEST_VALUE))]
        if all(width(entry.text) <= _LONGEST_VALUE for entry in own):
            written = self._write([(page, Line(" ".join(entry.text for entry in own)))])
            details = {"cells": labels, "caption": caption, "lead_in": lead}
            yield self._sentence("row", written, 0, len(written.text), **details)
            return
        for entry in own:
            self._lists, self._lead_in = [], None
            if width(entry.text) <= _LONGEST_VALUE:
                self.unsearched(page, Line(entry.text))
                continue
            context = [*labels, ("", entry.header)] if entry.header else labels
            for lines in self._cell_paragraphs(entry.cell):
                written = self._write([(page, line) for line in lines])
                yield from self._prose(written, 0, cells=context, caption=caption)

    def _prose(self, written: _Written, start: int, **details: Any) -> Iterator[Sentence]:
        if not written.text[start:].strip():
            return
        lead_in = self._list_lead_in(written.text[start:].lstrip())
        self._lead_in = None
        for first, last in sentence_ranges(written.text, start):
            text = written.text[first:last]
            kind: SentenceKind = "text" if AMENDMENT_NOTE.sub("", text).strip() else "note"
            sentence = self._sentence(kind, written, first, last, lead_in=lead_in, **details)
            if self._lead_in is None and introduces_list(text):
                self._lead_in = sentence.number
            yield sentence

    def _list_lead_in(self, text: str) -> int | None:
        marker = marker_of(text)
        if marker is None or marker.kind in (*LEGAL_HEADINGS, "decimal"):
            self._lists = []
            return None
        if marker.kind == "remark":
            return None
        kinds = [kind for kind, _ in self._lists]
        if marker.kind in kinds:
            del self._lists[kinds.index(marker.kind) + 1 :]
        elif marker.kind == "circled" and marker.text != "①":
            self._lists = [(marker.kind, None)]
        else:
            inherited = self._lists[-1][1] if self._lists else None
            self._lists.append((marker.kind, inherited if self._lead_in is None else self._lead_in))
        return self._lists[-1][1]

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
            doubt=self._doubt,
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
        written = _Written()
        ranges: dict[int, list[int]] = {}
        joined = self._joined([line for _, line in lines])
        for (page, _), (text, separator) in zip(lines, joined, strict=True):
            start = len(written.text)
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
