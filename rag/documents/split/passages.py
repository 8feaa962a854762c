"""Groups sentences into passages: short, inside one section, on one page."""

from collections.abc import Iterator

from rag.documents.content import Passage, Sentence
from rag.text.strings import shorten, squash, width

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
