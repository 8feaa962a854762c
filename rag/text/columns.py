"""Measures and wraps text by the columns of a terminal that it fills."""

import unicodedata


def columns(text: str) -> int:
    """How many columns of a terminal the text fills. A Hangul syllable fills two."""
    return sum(map(_columns_of, text))


def wrapped(text: str, width: int) -> list[str]:
    """Lines of at most `width` columns. A word is cut only if it is wider than a line."""
    lines, filled = [""], 0
    for word in text.split():
        if filled and filled + 1 + columns(word) > width:
            lines.append("")
            filled = 0
        for character in f" {word}" if filled else word:
            if filled and filled + _columns_of(character) > width:
                lines.append("")
                filled = 0
            lines[-1] += character
            filled += _columns_of(character)
    return lines


def _columns_of(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
