"""Finds a page's footnotes, so that a sentence that runs past them stays whole."""

import re

from rag.documents.blocks import Block, Line, RawPage

_OPENING = re.compile(r"[⁰¹²³⁴-⁹*†‡]|\d{1,3}(?:\)|\s?[A-Z가-힣“「])|주\s?\d?\)")
_SMALLER = 0.93


def mark_footnotes(raw_page: RawPage, body_size: float) -> None:
    """Small print at the foot of a column, under a gap, with a note's mark among it."""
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
    if any(_OPENING.match(line.text) for line in at_foot):
        for line in at_foot:
            line.aside = True


def _is_under(line: Line, body: list[Block]) -> bool:
    column = [block for block in body if block.left < line.right and block.right > line.left]
    return bool(column) and all(block.top < line.top for block in column)
