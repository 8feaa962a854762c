"""Finds a page's footnotes, so that a sentence that runs past them stays whole."""

import re

from rag.documents.blocks import Block, Line, RawPage
from rag.text.markers import ends_sentence

_OPENING = re.compile(r"[⁰¹²³⁴-⁹*†‡]|\d{1,3}(?:\)|\s[A-Z가-힣“「])|주\s?\d?\)")
_SMALLER = 0.93


def mark_footnotes(raw_page: RawPage, body_size: float) -> None:
    """Small print at the foot of a column, under an unfinished line, with a note's mark in it."""
    if not raw_page.height:
        return

    def is_small(block: Block) -> bool:
        return isinstance(block, Line) and block.size < _SMALLER * body_size

    body = [block for block in raw_page.blocks if not is_small(block)]
    at_foot = [
        block
        for block in raw_page.blocks
        if isinstance(block, Line) and is_small(block) and _is_under(block, body)
    ]
    if not any(_OPENING.match(line.text) for line in at_foot):
        return
    notes, is_cut = set(map(id, at_foot)), False
    for block in raw_page.blocks:
        if id(block) in notes and isinstance(block, Line):
            block.aside |= is_cut
        else:
            is_cut = isinstance(block, Line) and not ends_sentence(block.text)


def _is_under(line: Line, body: list[Block]) -> bool:
    column = [block for block in body if block.left < line.right and block.right > line.left]
    return bool(column) and all(block.top < line.top for block in column)
