"""Follows a document's lists, to know the lead-in that each item cannot be read without."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rag.documents.content import Sentence
from rag.documents.tables.grid import UNIT_CAPTION, is_label
from rag.text.markers import (
    LEGAL_HEADINGS,
    Marker,
    ends_sentence,
    introduces_list,
    marker_of,
    without_notes,
)
from rag.text.polarity import is_denied_by, is_denying_label

_INDENT, _WIDEST_INDENT = 0.8, 6  # in font sizes; a wider step is another column of the page
_BULLETS = ("bullet", "square", "dash")
_NUMBER = re.compile(r"[0-9]{1,3}")
_FIRST = re.compile(r"\W?(?:1(?!\d)|[가ai①⑴㉠Ⅰ])")


class Place(NamedTuple):
    """Where a paragraph stands, as far as its format tells."""

    depth: int = 0  # in a list that the file has as such
    indent: float | None = None  # in font sizes
    page: int = 0


@dataclass
class _Level:
    """An open list."""

    style: str  # of its markers; empty if it has none
    place: Place  # of its last item
    lead_in: int | None
    marker: str = ""  # of its last item
    last: int | None = None  # the sentence that a list under its last item would hang from


class Lists:
    """Takes the paragraphs and tables under one heading, in order."""

    def __init__(self, denial: Sentence | None = None) -> None:
        self._denial = denial  # a heading such as "Not permitted", until the next title
        self._open: list[_Level] = []
        self._announcement: int | None = None  # the last paragraph's "다음과 같다"
        self._title: int | None = None  # the last paragraph, if it is only a few words
        self._title_text = self._row_label = ""
        self._ends_in_colon = self._has_ended = False
        self._is_remark = False
        self._is_after_table = False

    @property
    def _label(self) -> int | None:
        """What a list or table stands under, if no sentence announces it."""
        return self._title or (self._denial.number if self._denial else None)

    def expects(self, text: str) -> bool:
        """Whether a paragraph would be the first or the next item of a list with a lead-in."""
        if self._announcement is not None and not self._is_after_table:
            return True
        if not (marker := marker_of(text)):
            return False
        style, number = self._style_of(marker), _NUMBER.search(marker.text)
        for level in self._open:
            if level.style == style and level.lead_in is not None:
                last = _NUMBER.search(level.marker)
                return not (number and last) or int(number[0]) == int(last[0]) + 1
        return False

    def close(self) -> None:
        """Ends the open lists, as a blank row of a sheet does."""
        self._open = []

    def table(self) -> int | None:
        """Takes a row of a table, and returns its lead-in."""
        self._open, self._is_after_table, self._ends_in_colon = [], True, False
        return self._announcement or self._label

    def label_row(self, label: str, *, follows_break: bool) -> None:
        """A title that labelled some rows does not lead to those under another label.

        A table's first band is taken for a title if a page break parts it from its rows.
        """
        ends_first_band = follows_break and self._is_after_table and label and not self._row_label
        if ends_first_band or self._row_label == self._title_text != label:
            self._title = None
        self._row_label = label

    def enter(self, text: str, place: Place) -> int | None:
        """Takes a paragraph, and returns its lead-in. `note` must follow."""
        marker = marker_of(text)
        self._is_remark = bool((marker and marker.kind == "remark") or UNIT_CAPTION.fullmatch(text))
        if self._is_remark:
            return None
        if self._is_after_table:
            self._announcement = self._title = None
            self._is_after_table = False
        if not self._is_item(text, marker, place):
            if not (marker or self._has_ended) and self._step_to(place) > 0:
                self._is_remark = True  # the rest of the last item
                return self._open[-1].last
            self._denial, self._open = None if self._open else self._denial, []
            denial = None if marker or _is_title(text) or introduces_list(text) else self._denial
            return denial.number if denial and is_denied_by(denial.text, text) else None
        style = self._style_of(marker)
        if (level := self._level_of(style, marker, place)) is not None:
            del self._open[level + 1 :]
            self._open[-1].style, self._open[-1].place = style, place
        elif marker and marker.kind == "circled" and marker.text != "①" and not place.depth:
            self._open = [_Level(style, place, None)]
        else:
            while not self._announcement and self._step_to(place) < 0:
                closed = self._open.pop()
                self._title = None if self._open else closed.lead_in
            self._open.append(_Level(style, place, self._new_lead_in(style)))
        self._open[-1].marker = marker.text if marker else ""
        return self._open[-1].lead_in

    def note(self, sentences: Sequence[Sentence]) -> None:
        """Takes the sentences that the paragraph turned out to have."""
        said = [sentence for sentence in sentences if sentence.kind != "note"]
        if self._is_remark or not said:
            return
        self._announcement = next((s.number for s in said if introduces_list(s.text)), None)
        text = without_notes(said[-1].text)
        self._ends_in_colon, self._has_ended = text.endswith(":"), ends_sentence(text)
        self._title = said[0].number if len(said) == 1 and _is_title(text) else None
        self._title_text, self._row_label = said[0].text, ""
        if self._title and not self._open:
            self._denial = said[0] if is_denying_label(text) else None
        elif self._announcement and not self._open:
            self._denial = None
        if self._open:
            self._open[-1].last = self._announcement or said[0].number

    def _step_to(self, place: Place) -> int:
        """Whether a place is further in or further out than the last item."""
        return _compare(place, self._open[-1].place) if self._open else 0

    def _style_of(self, marker: Marker | None) -> str:
        """What the markers of one list have in common."""
        if marker is None or marker.kind in _BULLETS:
            return marker.text if marker else ""
        if marker.kind != "letter":
            return marker.kind
        letters = marker.text.strip("().")
        before = marker.text.replace(letters, chr(ord(letters[0]) - 1))  # (i) may follow (h)
        is_roman = set(letters) <= set("ivx") and all(x.marker != before for x in self._open)
        return marker.text.replace(letters, "i" if is_roman else "a")

    def _is_item(self, text: str, marker: Marker | None, place: Place) -> bool:
        if marker and marker.kind in LEGAL_HEADINGS:
            return False
        if place.depth or (marker and marker.kind != "decimal"):
            return True
        # Under "Drivers must never:", lines are items even without a bullet.
        goes_on = self._ends_in_colon or bool(self._open and not self._open[-1].style)
        return goes_on and not marker and not ends_sentence(text) and not text.endswith(":")

    def _level_of(self, style: str, marker: Marker | None, place: Place) -> int | None:
        """The open list that an item goes on with. None if it begins one."""
        levels = list(enumerate(self._open))[::-1]
        if place.depth:
            for at, level in levels:
                if level.place.depth == place.depth:
                    return at if style or not level.style else None  # else more of that item
            if any(level.place.depth for level in self._open):
                return None
        alike = [(at, level) for at, level in levels if level.style == style]
        may_begin = marker is None or marker.kind in _BULLETS or _FIRST.match(marker.text)
        is_announced = self._announcement is not None and bool(alike) and alike[0] != levels[0]
        step = self._step_to(place) if alike else 0
        if may_begin and (step > 0 or (is_announced and step == 0)):
            return None
        for at, level in alike:  # also from one page to the next
            if place.indent and level.place.indent and abs(place.indent - level.place.indent) < 0.1:
                return at
        level_with = (at for at, level in alike if _compare(place, level.place) >= 0)
        return next(level_with, alike[-1][0] if alike else None)

    def _new_lead_in(self, style: str) -> int | None:
        if not self._open:
            return self._announcement or (None if style == "circled" else self._label)
        parent = self._open[-1]
        if parent.style == "circled" and not parent.place.depth:  # a paragraph, and no item
            return self._announcement or self._title or parent.lead_in
        return parent.last


def _is_title(text: str) -> bool:
    return is_label(text) and not ends_sentence(text)


def _compare(one: Place, other: Place) -> int:
    """1 if the first is surely further in, -1 if further out, and otherwise 0."""
    if one.depth and other.depth:
        return (one.depth > other.depth) - (one.depth < other.depth)
    if one.indent is None or other.indent is None or one.page != other.page:
        return 0
    step = one.indent - other.indent
    return (step > 0) - (step < 0) if _INDENT < abs(step) < _WIDEST_INDENT else 0
