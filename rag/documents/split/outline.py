"""Follows a document's headings, to know which section each paragraph stands in."""

import re
from dataclasses import dataclass

from rag.documents.blocks import Line
from rag.text.markers import LEGAL_HEADINGS, Marker, ends_sentence, marker_of, without_notes
from rag.text.strings import shorten, squash, width

# Among headings of one size, an earlier kind contains a later one.
_RANKS = (
    *("annex", "rider", "part", "chapter", "division", "roman", "plain", "article", "number"),
    *("decimal", "square", "syllable", "number)", "(number)", "syllable)", "bullet"),
)
_GROUPINGS = ("part", "chapter", "division")
_ITEMS = _RANKS[_RANKS.index("number") :]  # kinds that the items of a list have too
_LONGEST_HEADING = 100
_LONGEST_NAME = 120  # of a heading in the path, which every sentence under it repeats
_MAX_DEPTH = 8
_SHEET_SIZE = 1000.0
_BRACKETED_TITLE = re.compile(r"[<\[【〈《].{2,}[>\]】〉》]")
_HEADS_NOTHING = re.compile(
    r"\W{0,3}(?:목 ?차|차 ?례|(?:table of )?contents"
    r"|(?:intentionally )?(?:left )?blank|memo|(?:이하 ?)?여 ?백)\W{0,3}",
    re.IGNORECASE,
)
_REMARK = re.compile(r"단위|^\[(?:시행|종전)|이동")
_LETTER_SPACED = re.compile(r"(?<!\S)[가-힣](?: [가-힣](?!\S))+")  # "총 칙"


@dataclass(frozen=True)
class _Heading:
    """A heading that is still open, with what decides which later one closes it."""

    kind: str
    text: str
    size: float
    depth: int = 0  # 1.2.3 is deeper than 1.2

    def is_followed_by(self, other: "_Heading") -> bool:
        own, next_ = (re.match(r"(\d{1,3})\.\s", heading.text) for heading in (self, other))
        return bool(own and next_ and int(next_[1]) == int(own[1]) + 1)

    def contains(self, other: "_Heading") -> bool:
        if self.is_followed_by(other):
            return False  # the next in a series, though a long title may be set smaller
        if self.kind == "annex" and other.kind in _ITEMS and other.size < 1.4 * self.size:
            return True  # an annex's label is often set smaller than its own sections
        kinds = {self.kind, other.kind}
        by_size = (
            len(kinds) == 1 or kinds & {"plain", "rider"} or len(kinds & set(LEGAL_HEADINGS)) == 1
        )
        if by_size and abs(self.size - other.size) > 0.6:
            return self.size > other.size
        if kinds == {"plain", "rider"}:
            return False
        return (_RANKS.index(self.kind), self.depth) < (_RANKS.index(other.kind), other.depth)


class Outline:
    """The headings that are open at this point of a document."""

    def __init__(self) -> None:
        self.body_size = 0.0
        self.title = ""
        self._open: list[_Heading] = []
        self._last_article: list[_Heading] = []  # the path down to it
        self._article_number = 0
        self._previous: tuple[str, float] | None = None  # a short paragraph just before
        self._list_kind: str | None = None
        self._previous_kind = self._kind = ""

    @property
    def path(self) -> list[str]:
        return [heading.text for heading in self._open]

    @property
    def section(self) -> str | None:
        """Chapters are left out beside an article, whose number alone finds it."""
        headings = self._open
        if any(heading.kind == "article" for heading in headings):
            headings = [heading for heading in headings if heading.kind not in _GROUPINGS]
        return " > ".join(heading.text for heading in headings[-3:]) or None

    def start_anew(self, name: str) -> None:
        """Closes every heading, as a new sheet or slide does. A sheet's name heads all of it."""
        self._open = [_Heading("plain", _tidy(name), _SHEET_SIZE)] if name else []
        self._last_article, self._previous = [], None

    def end_cover(self) -> None:
        """The name at the foot of a cover page is its issuer's, and heads nothing."""
        is_last = self._previous and self.path[-1:] == [self._previous[0]]
        if is_last and not self._article_number and [h.kind for h in self._open] == ["plain"]:
            self._open, self._previous = [], None

    def enter(self, text: str, first: Line, *, in_list: bool) -> int:
        """Take the next paragraph. Returns how many of its characters are a heading."""
        marker = marker_of(text)
        kind = marker.kind if marker else "plain"
        label = _tidy(text)
        short = width(label) <= _LONGEST_HEADING and not ends_sentence(label)
        previous, list_kind = self._previous, self._list_kind
        is_item = (
            kind != "plain" and (in_list or kind == list_kind) and first.size <= self.body_size
        )
        may_be_title = (
            short
            and kind in ("plain", "number")
            and label
            and not is_item
            and not _REMARK.search(label)
        )
        self._previous = (label, first.size) if may_be_title else None
        self._list_kind, self._previous_kind, self._kind = None, self._kind, kind
        if marker and kind == "article":
            return self._enter_article(marker, text, first, previous)
        if marker and kind in LEGAL_HEADINGS and (short or kind == "annex"):
            name = label if short else shorten(marker.text, _LONGEST_NAME)
            self._open_legal(_Heading(kind, name, first.size), previous)
            return len(text) if short else 0
        if kind == "circled" and marker and marker.text != "①" and self._last_article:
            self._open = list(self._last_article)  # the article goes on after a boxed aside
        if (short and label in self.title and not self._open) or _HEADS_NOTHING.fullmatch(label):
            self._previous = None
            return len(text)
        if short and self._is_heading(label, kind, first, in_list or kind == list_kind):
            depth = marker.text.rstrip(".").count(".") if marker else 0
            if kind == "plain" and _BRACKETED_TITLE.fullmatch(label) and not first.heading:
                kind = "bullet" if first.size < 1.3 * self.body_size else kind  # a caption
            self._push(_Heading(kind if kind in _RANKS else "plain", label, first.size, depth))
            return len(text)
        if marker and kind == "decimal" and self._continues_numbering(marker.text):
            number = marker.text.rstrip(".")
            self._push(_Heading(kind, number, first.size, number.count(".")))
        elif not (in_list or kind == list_kind):
            self._close_sibling(_Heading(kind, label, first.size))
        self._list_kind = kind if marker else None
        return 0

    def _close_sibling(self, paragraph: _Heading) -> None:
        """The next of a series does not stand under the last, even if it is too long to head."""
        for at, heading in reversed(list(enumerate(self._open))):
            if heading.kind == "article":
                return
            if heading.is_followed_by(paragraph) and abs(heading.size - paragraph.size) < 0.6:
                self._open = self._open[:at]
                return

    def _is_heading(self, label: str, kind: str, line: Line, in_list: bool) -> bool:
        if line.heading:
            return True
        if sum(character.isalpha() for character in label) < 2 or label.endswith(","):
            return False
        is_bulleted = line.depth and kind in ("bullet", "dash")
        if (line.depth > 1 and in_list) or is_bulleted or (label.endswith(":") and kind != "plain"):
            return False
        if kind not in _RANKS or (kind in ("bullet", "syllable") and width(label) > 44):
            return False
        if kind == "number" and any(h.kind == kind and h.size > line.size + 1 for h in self._open):
            return False  # an item of a list, under a numbered heading
        if line.size > 1.12 * self.body_size:
            return True
        if any(heading.kind == "article" for heading in self._open):
            return False
        if line.size < 0.9 * self.body_size:
            return False
        if line.bold and width(label) <= 70:
            return True
        if kind == "plain":
            return bool(_BRACKETED_TITLE.fullmatch(label)) and not _REMARK.search(label)
        numbered = kind in ("roman", "number", "decimal", "square")
        return numbered and width(label) <= 44 and (kind == "square" or not in_list)

    def _continues_numbering(self, number: str) -> bool:
        major, minor = number.split(".")[:2]
        return minor == "1" or any(
            h.text.startswith((f"{major}.", f"{major} ")) for h in self._open
        )

    def _enter_article(
        self, marker: Marker, text: str, first: Line, previous: tuple[str, float] | None
    ) -> int:
        number = int(re.findall(r"\d{1,9}", marker.text)[0])
        rest = without_notes(text[len(marker.text) :])
        titled_after = marker.text[-1] not in ")]】）" and width(rest) < 50
        length = len(text) if titled_after and not ends_sentence(rest) else len(marker.text)
        is_first = number == 1 and not re.search(r"조\s*의\s*\d", marker.text[:8])
        # Excerpts from several laws jump in number, each under a heading like the last one's.
        riders = [heading for heading in self._last_article if heading.kind == "rider"]
        moved_on = number > self._article_number + 1 and any(r not in self._open for r in riders)
        if self._last_article and number >= self._article_number and not (is_first or moved_on):
            self._open = self._last_article[:-1]
        else:
            self._restart(previous)
            kinds = [heading.kind for heading in self._open]
            del self._open[kinds.index("article") if "article" in kinds else len(kinds) :]
        self._open.append(_Heading("article", _tidy(text[:length]), first.size))
        self._last_article, self._article_number = list(self._open), number
        return length

    def _open_legal(self, heading: _Heading, previous: tuple[str, float] | None) -> None:
        if heading.kind == "annex":
            self._open = [h for h in self._open if h.kind == "rider" and h.size >= heading.size]
        elif re.search(r"(?<!\d)1(?!\d)", heading.text[:5]):
            self._restart(previous)
        elif self._last_article:
            self._open = self._last_article[:-1]
        kinds = [other.kind for other in self._open]
        if heading.kind in kinds:
            del self._open[kinds.index(heading.kind) :]
        while self._open and self._open[-1].kind in LEGAL_HEADINGS:
            if self._open[-1].contains(heading):
                break
            self._open.pop()
        self._open.append(heading)
        self._last_article = []

    def _restart(self, previous: tuple[str, float] | None) -> None:
        """Numbering starts again: the line just before is the title of a rider or a new part."""
        self._open = [  # an item before the first article heads none
            h
            for h in self._open
            if h.kind not in _ITEMS
            or h.size > 1.12 * self.body_size
            or h.text == (previous or [""])[0]
        ]
        # A note may stand between the two, so a large heading since the last article comes first.
        large = [h for h in self._open if h.kind in ("plain", "number") and h.size > self.body_size]
        if large and self._article_number and large[-1] not in self._last_article:
            previous = large[-1].text, large[-1].size
        if previous is None:
            return
        rider = _Heading("rider", *previous)
        has_sibling = any(h.kind == "rider" and h.size < rider.size + 0.6 for h in self._open)
        in_new_annex = any(h.kind == "annex" for h in self._open) and not self._last_article
        is_heading = rider.text in self.path[-1:]
        if (in_new_annex and not has_sibling) or not (is_heading or self._article_number):
            return
        self._open = [
            heading
            for heading in self._open
            if heading.kind not in LEGAL_HEADINGS
            and heading.size > rider.size + 0.6
            and marker_of(heading.text) is None
        ]
        self._open.append(rider)

    def _push(self, heading: _Heading) -> None:
        # An annex's own title is often set larger than its label.
        titles_annex = self._previous_kind == "annex" and heading.kind == "plain"
        while self._open and not titles_annex and not self._open[-1].contains(heading):
            closed = self._open.pop()
            if closed.kind in ("roman", *_ITEMS) and closed in self._last_article:
                self._last_article = []  # it was only quoted in that section
        self._open = [*self._open[: _MAX_DEPTH - 1], heading]


def _tidy(text: str) -> str:
    text = re.sub(r"^제\s*(\d+)\s*([편장절관조])", r"제\1\2", without_notes(text))
    spaced = list(_LETTER_SPACED.finditer(text))
    if spaced and spaced[-1].end() == len(text):
        text = text[: spaced[-1].start()] + squash(spaced[-1].group())
    return shorten(text, _LONGEST_NAME)
