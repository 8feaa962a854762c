"""Raw pages in; pages and passages out, as a stream, so a long document needs no more memory."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from rag.documents import notices
from rag.documents.blocks import Block, Line, RawPage, Table
from rag.documents.content import Content, Page, Passage, Sentence
from rag.documents.facts import FactFinder
from rag.documents.split.composer import Composer, PlacedLine
from rag.documents.split.framed_articles import FramedArticles
from rag.documents.split.line_joining import (
    aside_continues_over_page,
    continues,
    doubt_cut_cells,
    is_full,
)
from rag.documents.split.outside_body import (
    contents_lines,
    is_worth_finding,
    mark_footnotes,
    mark_rest_of_note,
    without_running_lines,
)
from rag.documents.split.pairing import pair_lines
from rag.documents.tables.legends import explains_shades
from rag.documents.tables.tabbed import with_tabbed_tables
from rag.text.markers import ends_sentence, marker_of
from rag.text.strings import clean, shorten, squash, width

# Groups sentences into passages: short, inside one section, on one page.

PASSAGE_WIDTH = 520  # about 300 characters of Korean


class PassageBuilder:
    """Takes sentences in order, and gives back each passage once it is full."""

    def __init__(self) -> None:
        self._sentences: list[Sentence] = []
        self._body: list[Sentence] = []
        self._lead_ins: dict[int, str] = {}

    def add(self, sentence: Sentence) -> Iterator[Passage]:
        if self._sentences and sentence.kind != "note" and self._is_closed_to(sentence):
            yield from self.finish()
        if sentence.kind == "heading":
            self._lead_ins.clear()
        self._lead_ins[sentence.number] = sentence.text
        if len(self._lead_ins) > 1000:
            del self._lead_ins[next(iter(self._lead_ins))]
        self._sentences.append(sentence)
        if sentence.kind in ("text", "row"):
            self._body.append(sentence)

    def finish(self) -> Iterator[Passage]:
        if not self._sentences:
            return
        sentences, anchor = self._sentences, (self._body or self._sentences[-1:])[0]
        self._sentences, self._body = [], []
        in_path = {squash(heading) for heading in anchor.path}
        shown = [
            sentence
            for sentence in sentences
            if sentence.kind != "note"
            and not (sentence.kind == "heading" and squash(sentence.text) in in_path)
        ]
        parts, labels = [], None
        if anchor.lead_in in self._lead_ins and anchor.lead_in < sentences[0].number:
            parts.append(shorten(self._lead_ins[anchor.lead_in], 100))
        for sentence in shown or sentences:
            repeats_labels = sentence.kind != "row" and sentence.headed_cells == labels
            parts.append(sentence.text if repeats_labels else sentence.reading)
            labels = sentence.headed_cells
        yield Passage(
            page=_main_page(anchor),
            path=anchor.path,
            section=anchor.section,
            text=" ".join(parts),
            sentences=sentences,
        )

    def _is_closed_to(self, sentence: Sentence) -> bool:
        if not self._body:  # headings wait for the text under them
            last = self._sentences[-1]
            left_behind = _main_page(last) != _main_page(sentence) and sentence.kind == "heading"
            return left_behind or sum(width(s.text) for s in self._sentences) > PASSAGE_WIDTH
        last = self._body[-1]
        if sentence.kind == "heading" or sentence.path != last.path:
            return True
        if sentence.section != last.section or sentence.running != last.running:
            return True  # each row of a sheet is cited by its own number
        if _main_page(sentence) != _main_page(last):
            return True
        size = sum(width(s.reading if s.kind == "row" else s.text) for s in [*self._body, sentence])
        # A paragraph may run over, so that an exception stays with its rule.
        return size > PASSAGE_WIDTH * (1.4 if sentence.paragraph == last.paragraph else 1)


def _main_page(sentence: Sentence) -> int:
    return max(sentence.spans, key=lambda span: len(span.quote)).page


_BATCH = 40  # pages that are studied together for their spacing and font sizes
_LINES_OF_A_COVER = 25
_LONGEST_PARAGRAPH = 200  # lines
# Inside a line, that is; at its start it is only a bullet.
_UNKNOWN_SYMBOL = re.compile(
    "(?<=.)[\ufffd\ue000-\uf8ff\U000f0000-\U000ffffd]|^.$(?<=[\ufffd\ue000-\uf8ff])"
)


def split(raw_pages: Iterable[RawPage]) -> Iterator[Content]:
    splitter = _Splitter()
    stream = without_running_lines(raw_pages)
    last: list[RawPage] = []
    while batch := list(islice(stream, _BATCH)):
        contents = [splitter.untangle(raw_page) for raw_page in batch]
        for before, after in pairwise([*last, *batch]):
            doubt_cut_cells(before, after)
        last = batch[-1:]
        splitter.study(batch)
        for raw_page, unsearched in zip(batch, contents, strict=True):
            yield from splitter.add(raw_page, unsearched)
    yield from splitter.finish()


class _Splitter:
    """What must be remembered from one page to the next while a document is split."""

    def __init__(self) -> None:
        self._composer = Composer()
        self._passages = PassageBuilder()
        self._facts = FactFinder()
        self._sizes: Counter[float] = Counter()
        self._title: str | None = None
        self._page = 0
        self._unfinished: dict[int, RawPage] = {}
        self._paragraph: list[PlacedLine] = []
        self._asides: list[list[PlacedLine]] = []  # paragraphs that wait for the open one to end
        self._frames = FramedArticles()
        self._last_place: tuple[list[Block], int] = ([], 0)
        self._in_contents = self._has_cover = False

    def study(self, raw_pages: list[RawPage]) -> None:
        lines: list[Line] = []
        breaks = []
        for raw_page in raw_pages:
            for index, block in enumerate(raw_page.blocks):
                if isinstance(block, Table):
                    lines += block.lines()
                    continue
                lines.append(block)
                self._sizes[round(block.size, 1)] += len(block.text)
                before = raw_page.blocks[index - 1] if index else None
                if isinstance(before, Line) and continues(
                    before, block, full=is_full(raw_page.blocks, index - 1, block)
                ):
                    breaks.append((before, block))
        self._composer.spacing.learn(lines, breaks)
        if self._sizes:
            self._composer.outline.body_size = self._sizes.most_common(1)[0][0]
        if self._page == 0:
            self._title = _title_of(raw_pages[0], self._composer.outline.body_size)
            self._composer.outline.title = self._title or ""
            first = raw_pages[0].blocks
            self._has_cover = (
                len(raw_pages) > 2
                and len(first) <= _LINES_OF_A_COVER
                and all(isinstance(b, Line) for b in first)
            )

    def add(self, raw_page: RawPage, contents: set[int]) -> Iterator[Content]:
        self._page += 1
        self._unfinished[self._page] = raw_page
        if raw_page.sheet is not None:
            yield from self._end_paragraph()
            self._composer.start_anew(raw_page.sheet)
        elif self._page == 2 and raw_page.paged and self._has_cover:
            yield from self._end_paragraph()
            self._composer.outline.end_cover()
        yield from self._running(raw_page)
        self._composer.shades_mean_something = explains_shades(raw_page.blocks)
        mark_footnotes(raw_page, self._composer.outline.body_size)
        if self._asides and self._asides[-1][-1][0] == self._page - 1:
            mark_rest_of_note(raw_page, self._asides[-1][-1][1], self._composer.outline.body_size)
        if not raw_page.blocks:
            yield from self._end_paragraph()
        for index, block in enumerate(raw_page.blocks):
            if isinstance(block, Table):
                yield from self._end_paragraph()
                yield from self._group(self._composer.table(self._page, block))
            elif id(block) in contents:
                yield from self._end_paragraph()
                self._composer.unsearched(self._page, block)
            elif block.aside:
                self._set_aside(raw_page.blocks, index)
            else:
                if not self._goes_on_with(block):
                    yield from self._end_paragraph()
                self._paragraph.append((self._page, block))
                self._last_place = (raw_page.blocks, index)
        if not self._paragraph or len(self._asides) > _LONGEST_PARAGRAPH:
            yield from self._end_paragraph()
        yield from self._pages(before=self._paragraph[0][0] if self._paragraph else self._page + 1)

    def finish(self) -> Iterator[Content]:
        yield from self._end_paragraph()
        yield from self._passages.finish()
        yield from self._pages(before=self._page + 1)
        yield self._facts.result(self._title)

    def _running(self, raw_page: RawPage) -> Iterator[Passage]:
        """What the first page's margins state can be found and cited, outside any clause."""
        for text in filter(None, map(clean, raw_page.running)):
            self._facts.see_running(text)
            if self._page == 1 and (
                is_worth_finding(text) or (not raw_page.paged and width(text) > 40)
            ):
                for sentence in self._composer.running(self._page, text):
                    yield from self._passages.add(sentence)
            elif not raw_page.paged:
                self._composer.unsearched(self._page, Line(text))

    def untangle(self, raw_page: RawPage) -> set[int]:
        """Frees framed articles and splits stacked rows. Returns the ids of its contents lines."""
        contents = contents_lines(raw_page, after_contents=self._in_contents)
        self._in_contents = bool(contents)
        blocks: list[Block] = []
        for block in raw_page.blocks if contents else with_tabbed_tables(raw_page.blocks):
            if isinstance(block, Table):
                blocks += self._frames.unframed(block)
            else:
                blocks.append(block)
                self._frames.close()
        raw_page.blocks = blocks
        for block in blocks:
            if isinstance(block, Table) and not block.sheet_row:
                pair_lines(block)
            for line in [block] if isinstance(block, Line) else block.lines():
                if _UNKNOWN_SYMBOL.search(line.text):
                    raw_page.add_notice(notices.UNKNOWN_SYMBOL)
                elif line.text[0] == "\ufffd":
                    line.text = "•" + line.text[1:]
        return contents

    def _set_aside(self, blocks: list[Block], index: int) -> None:
        line, before = blocks[index], blocks[index - 1]
        assert isinstance(line, Line)
        page, last = self._asides[-1][-1] if self._asides else (0, None)
        follows = last is before
        if (
            last
            and (line.column or (index == 0 and not line.ocr))
            and page < self._page
            and not ends_sentence(last.text)
            and aside_continues_over_page(last, line)
        ):
            self._asides[-1].append((self._page, line))
            return
        if (
            follows
            and isinstance(before, Line)
            and continues(before, line, full=is_full(blocks, index - 1, line))
        ):
            self._asides[-1].append((self._page, line))
        else:
            self._asides.append([(self._page, line)])

    def _goes_on_with(self, line: Line) -> bool:
        if not 0 < len(self._paragraph) < _LONGEST_PARAGRAPH:
            return False
        page, before = self._paragraph[-1]
        if self._asides and self._asides[-1][0][1].ocr:  # the text goes on under the picture
            return False
        full = is_full(*self._last_place, line)
        return continues(before, line, full=full, same_page=page == self._page)

    def _end_paragraph(self) -> Iterator[Passage]:
        waiting, self._paragraph, self._asides = [self._paragraph, *self._asides], [], []
        for lines in filter(None, waiting):
            yield from self._group(self._composer.paragraph(lines))

    def _group(self, sentences: Iterable[Sentence]) -> Iterator[Passage]:
        for sentence in sentences:
            self._facts.see(sentence)
            for span in sentence.spans:
                if sentence.doubt and span.page in self._unfinished:
                    self._unfinished[span.page].add_notice(notices.notice_of(sentence.doubt))
            yield from self._passages.add(sentence)

    def _pages(self, *, before: int) -> Iterator[Page]:
        for number in [number for number in self._unfinished if number < before]:
            raw_page = self._unfinished.pop(number)
            yield Page(
                number=number,
                text=self._composer.take_page_text(number),
                paged=raw_page.paged,
                printed=raw_page.printed if raw_page.printed != str(number) else None,
                ocr=raw_page.ocr,
                notices=tuple(raw_page.notices),
            )


def _title_of(raw_page: RawPage, body_size: float) -> str | None:
    """The largest text near the top of the first page, or else a short first line."""

    def may_be_title(line: Line) -> bool:
        letters = sum(character.isalpha() for character in line.text)
        marker = marker_of(line.text)
        plain = marker is None or marker.kind in ("square", "bullet")
        states = ends_sentence(line.text) or line.text.endswith(":")
        return letters >= 2 and plain and width(line.text) <= 120 and not states

    lines = [block for block in raw_page.blocks[:15] if isinstance(block, Line) and not block.ocr]
    candidates = [line for line in lines if may_be_title(line)]
    if not candidates:
        return None
    largest = max(candidates, key=lambda line: round(line.size))
    if largest.size <= 1.1 * body_size:
        return lines[0].text if lines[0] is candidates[0] and width(lines[0].text) <= 60 else None
    parts = [largest.text]
    for line in lines[lines.index(largest) + 1 :][:2]:
        if line.whole or abs(line.size - largest.size) > 0.5 or not may_be_title(line):
            break
        parts.append(line.text)
    return " ".join(parts)
