"""Decides whether a line carries on the paragraph of the line before it."""

import re
from collections.abc import Sequence

from rag.documents.blocks import LINE_END_HYPHEN, Block, Line
from rag.text.language import is_hangul
from rag.text.markers import ends_sentence, marker_of
from rag.text.raised import NOTE_MARKS
from rag.text.strings import width

_NARROWEST_COLUMN = 13  # in font sizes; in anything narrower every line stands alone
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
    next_word = width(following.text.split(" ", 1)[0]) * 0.55 * line.size
    return line.right + next_word + 1.5 * line.size > edge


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
