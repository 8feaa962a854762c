"""Decides whether a line carries on the paragraph before it, and whether a space joins them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from rag.documents.blocks import LINE_END_HYPHEN, Block, Cell, Line, RawPage, Table
from rag.text.language import is_hangul
from rag.text.markers import ends_sentence, marker_of
from rag.text.marks import NOTE_MARKS
from rag.text.strings import width

_NARROWEST_COLUMN = 13  # in font sizes; in anything narrower every line stands alone
_CELL_MARGIN = 7  # points
_ENDS_IN_AMOUNT = re.compile(r"\d\s?[만천억]?\s?[원%]$")
_HANGS = re.compile(
    r"(?:,|[가-힣](?:[을를은는]|으로|에서|하여|하고)| (?:및|또는|of|the|to|and|or|is|if))$"
)
_LEADS_TO_VALUE = re.compile(r"[.·…]{3}\s?[$₩]?\d[^\s.]{0,12}$")
_OPEN_NOTE = re.compile(r"<\s?(?:개정|신설)[\d\s.,]{0,190}$")
_BEFORE_FINAL_DA = (
    "니한된있없는이하본른둔진았었였"  # so that the next line's "다." is no item marker
)


def is_full(blocks: Sequence[Block], index: int, following: Line) -> bool:
    """Whether the line at `index` ended only because the next word would not have fitted."""
    line = blocks[index]
    assert isinstance(line, Line)
    column = [
        other
        for other in blocks[max(0, index - 4) : index + 5]
        if isinstance(other, Line)
        and other.left < line.right
        and other.right > line.left
        and abs(other.size - line.size) < 0.15 * line.size
        and (other is line or not other.whole)
        and other.aside == line.aside
    ] or [line]
    # The second widest, since one may be a title or a footnote that spans the columns.
    edges = sorted(other.right for other in column)
    edge = max(line.right, edges[-2] if len(edges) > 5 else edges[-1])
    if edge - min(other.left for other in column) < _NARROWEST_COLUMN * line.size:
        return False
    return line.right + line.room_for_word_of(following) + 1.5 * line.size > edge


def continues(before: Line, after: Line, *, full: bool, same_page: bool = True) -> bool:
    if before.ocr != after.ocr or before.column != after.column:
        return False
    if before.whole or after.whole or before.heading or after.heading:
        return False
    if abs(before.size - after.size) > 0.15 * before.size:
        return False
    if same_page and after.top - before.bottom > 1.7 * before.size:
        return False
    if before.text.endswith(LINE_END_HYPHEN):
        return True
    if _OPEN_NOTE.search(before.text[-200:]) and after.text[0].isdigit():
        return True
    finished = ends_sentence(before.text)
    if _LEADS_TO_VALUE.search(before.text) or (after.aside and after.text[0] in NOTE_MARKS):
        return False
    if marker := marker_of(after.text):
        if not full or finished:
            return False
        if marker.text == "다.":
            return before.text[-1] in _BEFORE_FINAL_DA
        if marker.kind == "annex":  # "…금액은 / 별표 1과 같다"
            return ends_sentence(after.text) or before.text[-1] in "은는을를의,"
        return marker.kind == "decimal" or before.text.rfind("<") > before.text.rfind(">")
    if after.text == "다." and is_hangul(before.text[-1]):
        return True
    if (opening := marker_of(before.text)) and opening.text == before.text:
        return opening.kind != "article" and opening.kind != "annex"
    if before.bold and not after.bold and width(before.text) < 50:
        return False
    if after.text[0].islower() and not finished and width(before.text) > 20:
        return True
    moved_up = not same_page or after.top < before.top
    return full and not (moved_up and finished)


def aside_continues_over_page(before: Line, after: Line) -> bool:
    """The lines around an aside are gone with its page, so its length tells whether it was full."""
    return continues(before, after, full=width(before.text) > 25, same_page=False)


def doubt_cut_cells(before: RawPage, after: RawPage) -> None:
    """Half of a sentence, which a page break has cut inside a cell, may say its opposite."""
    if not (before.height and before.blocks and after.blocks):
        return
    upper, lower = before.blocks[-1], after.blocks[0]
    if not (isinstance(upper, Table) and isinstance(lower, Table)):
        return
    end = max(cell.row + cell.rows for cell in upper.cells)
    last = [cell for cell in upper.cells if cell.lines and cell.row + cell.rows == end]
    headers = {c.lines[0].text for c in upper.cells if c.lines and c.row + c.rows < min(end, 4)}
    body = [cell for cell in lower.cells if cell.lines and cell.lines[0].text not in headers]
    top = min((cell.row for cell in body), default=0)
    first = [cell for cell in body if cell.row == top]
    shift = lower.left - upper.left
    halves = [(a, b) for a in last for b in first if abs(a.left + shift - b.left) < _CELL_MARGIN]
    unfinished = [(a, b) for a, b in halves if not ends_sentence(a.lines[-1].text)]
    is_partial = len(first) < len(last)  # a row that fills every column again may be another
    merged = [(a, b) for a, b in unfinished if a.rows + b.rows > 2 and _is_cut(a, b.lines[0], True)]
    is_row_cut = any(_is_cut(a, b.lines[0], is_partial) for a, b in unfinished)
    for cell, rest in unfinished if is_row_cut else merged:
        cell.lines[-1].doubt = rest.lines[0].doubt = "cut"
    # A note that is merged down may reach over the break, where its cell is then blank.
    for blank in (cell for cell in lower.cells if cell.row == top and not cell.lines):
        notes = (a for a in last if abs(a.left + shift - blank.left) < _CELL_MARGIN)
        is_at_right = any(cell.left < blank.left for cell in first)
        if is_at_right and any(a.rows + blank.rows > 2 and len(a.lines) > 1 for a in notes):
            for cell in (c for c in body if c.row < top + blank.rows and c.left < blank.left):
                cell.lines[0].doubt = "cut"


def _is_cut(cell: Cell, rest: Line, is_partial: bool) -> bool:
    text, line = " ".join(line.text for line in cell.lines), cell.lines[-1]
    if not continues(line, rest, full=True, same_page=False):
        return False
    is_prose = len(line.text.split()) > 2 and fills(cell, line, rest)
    return (
        text.count("(") > text.count(")")
        or bool(_HANGS.search(text[-9:]))
        or (is_prose and (is_partial or (text[0].isupper() and rest.text[0].islower())))
    )


def fills(cell: Cell, line: Line, following: Line) -> bool:
    """Whether a cell has no room left on a line for the next one's first word or syllable."""
    needed = line.size if is_hangul(following.text[0]) else line.room_for_word_of(following)
    start = min(other.left for other in cell.lines)
    return cell.right - line.right < needed + max(
        _CELL_MARGIN, min(start - cell.left, 2 * line.size)
    )


# Joins the lines of a paragraph. Korean may break inside a word, and PDFs rarely say whether.
#
# The document itself is the dictionary: how it spaces two syllables inside its lines tells how to
# join them across a line break.

_WORD = re.compile(r"[A-Za-z]+(?:-[A-Za-z]+)*")
_MAX_KNOWN = 400_000  # stop learning here, so that memory stays flat


class Spacing:
    """Learns from a document's own lines where it puts spaces."""

    def __init__(self) -> None:
        self._joined: Counter[str] = Counter()
        self._spaced: Counter[str] = Counter()
        self._words: set[str] = set()
        self._mid_word_share = 0.0
        self._keeps_spaces = False

    def learn(self, lines: Iterable[Line], breaks: list[tuple[Line, Line]]) -> None:
        """Take in more lines, and the breaks among them that fall inside a paragraph."""
        for line in lines:
            if len(self._joined) + len(self._words) < _MAX_KNOWN:
                self._count(line.text)
        korean = [(a, b) for a, b in breaks if is_hangul(a.text[-1]) and is_hangul(b.text[0])]
        unmarked = [self._odds(a.text, b.text) for a, b in korean if not a.ends_in_space]
        if korean:
            inside, between = (sum(sign * odds > 3 for odds in unmarked) for sign in (1, -1))
            self._mid_word_share = inside / (inside + between + 1)
            self._keeps_spaces = len(unmarked) < 0.8 * len(korean) and self._mid_word_share > 0.7

    def join(self, before: Line, after: Line) -> tuple[str, str]:
        """The first line's text as it should end, and what goes between the two lines."""
        left, right = before.text, after.text
        if left.endswith(LINE_END_HYPHEN):
            return (left[:-1] + "-" if self._keeps_hyphen(left[:-1], right) else left), ""
        if right[0] in ".,)" or left[-1] == "(":
            return left, ""
        if before.ends_in_space or not is_hangul(right[0]):
            return left, "" if left[-1] == "-" and left[-2:-1].isalnum() else " "
        if right.startswith("다.") and is_hangul(left[-1]):
            return left, ""
        if _ENDS_IN_AMOUNT.search(left[-8:]) and right[0] not in "이을은의에으까부과도만씩미":
            return left, " "
        if self._mid_word_share < 0.15 or left[-1] in ".,:":  # it breaks only between words
            return left, " "
        # Where real spaces are kept at line ends, the lack of one is strong evidence.
        return left, "" if self._odds(left, right) > (-2 if self._keeps_spaces else 0) else " "

    def _count(self, text: str) -> None:
        self._words.update(word.lower() for word in _WORD.findall(text))
        words = text.split()
        for word in words:
            for index in range(1, len(word)):
                if is_hangul(word[index]):
                    left, right = word[max(0, index - 2) : index], word[index : index + 2]
                    self._joined.update(_contexts(left, right))
        for left, right in pairwise(words):
            if is_hangul(right[0]):
                self._spaced.update(_contexts(left, right))

    def _odds(self, left: str, right: str) -> float:
        """Log odds that the break falls inside a word."""
        contexts = _contexts(left.rsplit(" ", 1)[-1], right.split(" ", 1)[0])
        weights = (0.4, 0.4, 1.0, 0.6, 0.6)
        return sum(
            weight * math.log((self._joined[context] + 0.3) / (self._spaced[context] + 0.3))
            for weight, context in zip(weights, contexts, strict=True)
        )

    def _keeps_hyphen(self, left: str, right: str) -> bool:
        first, second = _WORD.findall(left)[-1:], _WORD.findall(right)[:1]
        if not first or not second or not right[0].islower():
            return True
        start, end = first[0].lower(), second[0].lower()
        return f"{start}-{end}" in self._words and start + end not in self._words


def _contexts(left: str, right: str) -> tuple[str, ...]:
    before, after = f" {left}"[-2:], f"{right} "[:2]
    return f"{before[1]}|", f"|{after[0]}", f"{before[1]}|{after[0]}", f"{before}|", f"|{after}"
