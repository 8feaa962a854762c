"""Finds a page's footnotes, so that a sentence that runs past them stays whole."""

import re
from collections import defaultdict

from rag.documents.blocks import Block, Line, RawPage
from rag.documents.split.wrapping import aside_continues_over_page, continues, is_full
from rag.text.markers import ends_sentence
from rag.text.raised import shifted
from rag.text.strings import nfkc

_OPENING = re.compile(r"[⁰¹²³⁴-⁹*†‡]|\d{1,3}(?:\)|\s[A-Z가-힣“「])|주\s?\d?\)")
_RAISED_NUMBER = re.compile("(?<!m)[⁰¹²³⁴-⁹]{1,3}")
_NUMBER = re.compile(r"([⁰¹²³⁴-⁹]{1,3}+|\d{1,3}(?=[\s)A-Z]))[)⁾]?\s?")
_SMALLER = 0.93


def mark_footnotes(raw_page: RawPage, body_size: float) -> None:
    """Small print at the foot of a column, under an unfinished line, with a note's mark in it."""
    if not raw_page.height:
        return
    body = [block for block in raw_page.blocks if not _is_small(block, body_size)]
    at_foot = [
        block
        for block in raw_page.blocks
        if isinstance(block, Line) and _is_small(block, body_size) and _is_under(block, body)
    ]
    has_notes = any(_OPENING.match(line.text) for line in at_foot)
    _move_to_their_marks(raw_page, at_foot)
    if not has_notes:
        return
    notes, is_cut = set(map(id, at_foot)), False
    for block in raw_page.blocks:
        if id(block) in notes and isinstance(block, Line):
            block.aside |= is_cut
        else:
            is_cut = isinstance(block, Line) and not ends_sentence(block.text)


def mark_rest_of_note(raw_page: RawPage, note: Line, body_size: float) -> None:
    """Small print at the top of a page, where the page before ended in the middle of a note."""
    if note.column or note.ocr or not _is_small(note, body_size):
        return
    before = note
    for index, line in enumerate(raw_page.blocks):
        if not isinstance(line, Line) or not _is_small(line, body_size):
            return
        if index == 0:
            goes_on = aside_continues_over_page(before, line)
        else:
            goes_on = continues(before, line, full=is_full(raw_page.blocks, index - 1, line))
        if not goes_on:
            return
        line.aside, before = True, line


def _move_to_their_marks(raw_page: RawPage, at_foot: list[Line]) -> None:
    """Puts each numbered note after the line that points to it."""
    own = set(map(id, at_foot))
    marked = {
        nfkc(mark): block
        for block in raw_page.blocks
        if isinstance(block, Line) and id(block) not in own
        for mark in _RAISED_NUMBER.findall(block.text)
    }
    notes: defaultdict[int, list[Line]] = defaultdict(list)
    anchor = None
    for line in at_foot:
        opening = _NUMBER.match(line.text)
        if opening and (pointing := marked.pop(nfkc(opening[1]), None)):
            anchor = pointing
            line.text = f"{shifted(nfkc(opening[1]), '')} {line.text[opening.end() :]}".strip()
        if anchor:
            line.aside = True
            notes[id(anchor)].append(line)
    moved = {id(line) for lines in notes.values() for line in lines}
    staying = [block for block in raw_page.blocks if id(block) not in moved]
    raw_page.blocks = [each for block in staying for each in (block, *notes.get(id(block), []))]


def _is_small(block: Block, body_size: float) -> bool:
    return isinstance(block, Line) and block.size < _SMALLER * body_size


def _is_under(line: Line, body: list[Block]) -> bool:
    column = [block for block in body if block.left < line.right and block.right > line.left]
    return bool(column) and all(block.top < line.top for block in column)
