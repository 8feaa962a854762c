"""An article or a headed section, whole. It is made from sentences, so it needs no index."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple, Self

from rag.documents.content import Sentence
from rag.text.markers import marker_of
from rag.text.references import label_opened
from rag.text.strings import squash

_FIRST_CIRCLE, _LAST_CIRCLE = "①", "⑳"


@dataclass(frozen=True)
class Clause:
    """A heading and all that stands under it: paragraphs, items, table rows and subsections."""

    sentences: tuple[Sentence, ...]  # in order, from the one that opens it

    @classmethod
    def opened_by(cls, opening: Sentence, following: Iterable[Sentence]) -> Self:
        """It ends before the first of the following sentences that is not under its heading."""

        def belongs(other: Sentence) -> bool:
            return other.is_under(opening.path) and not _opens_again(other, opening)

        return cls((opening, *takewhile(belongs, following)))

    @classmethod
    def around(cls, sentence: Sentence, nearby: Sequence[Sentence]) -> Self:
        """The innermost one that holds a sentence, as far as `nearby` reaches."""

        def is_beside(other: Sentence) -> bool:
            return other.path == sentence.path

        before = [other for other in reversed(nearby) if other.number < sentence.number]
        after = [other for other in nearby if other.number > sentence.number]
        earlier: list[Sentence] = []
        for other in takewhile(is_beside, before):
            if _opens_again(earlier[-1] if earlier else sentence, other):
                break
            earlier.append(other)
        later = takewhile(
            lambda other: is_beside(other) and not _opens_again(other, sentence), after
        )
        return cls((*reversed(earlier), sentence, *later))

    @property
    def body(self) -> list[Sentence]:
        """What it states: its sentences and rows, without headings and amendment notes."""
        return [sentence for sentence in self.sentences if sentence.kind in ("text", "row")]

    def paragraph(self, number: int) -> list[Sentence]:
        """What stands from that circled number (2 is ②) to the next. Empty if there is none."""
        current, found = None, []
        for sentence in self.body:
            current = circled_number(sentence) or current
            if current == number:
                found.append(sentence)
        return found


def _opens_again(sentence: Sentence, earlier: Sentence) -> bool:
    """As an article does that is printed twice, in its present and its coming wording."""
    is_label = sentence.kind == "heading" and sentence.label is not None
    return is_label and sentence.path == earlier.path


class OutlinePlace(NamedTuple):
    """The clause that a sentence counts to when editions are compared."""

    kind: Literal["front", "article", "addendum", "annex", "section"]
    depth: int  # how many headings of the sentence's path lead to it
    label: str | None = None  # "제4조", "별표 1", "Section 2"


def place_in_outline(sentence: Sentence) -> OutlinePlace:
    """Its annex or 부칙, whole; else its article; else its innermost section."""
    return _place(tuple(sentence.path))


@lru_cache(maxsize=1024)
def _place(path: tuple[str, ...]) -> OutlinePlace:
    for depth, heading in enumerate(path, 1):
        marker = marker_of(heading)
        if marker and marker.kind in ("annex", "article"):
            if squash(heading).startswith("부칙"):
                return OutlinePlace("addendum", depth, "부칙")
            label = label_opened(heading, heading, is_heading=True)
            return OutlinePlace("annex" if marker.kind == "annex" else "article", depth, label)
    if not path:
        return OutlinePlace("front", 0)
    return OutlinePlace("section", len(path), label_opened(path[-1], path[-1], is_heading=True))


def circled_number(sentence: Sentence) -> int | None:
    """2 for a sentence that opens with ②."""
    first = sentence.text[0]
    return ord(first) - ord(_FIRST_CIRCLE) + 1 if _FIRST_CIRCLE <= first <= _LAST_CIRCLE else None
