"""Finds a quote in a text."""

from rag.text.strings import squash

_MOST_TRIES = 1000  # places inside a longer number that are passed over; each costs a search


def find_span(text: str, quote: str, start: int = 0) -> tuple[int, int] | None:
    """Where the quote first stands from `start` on, whitespace aside. "0일" is not in "30일"."""
    wanted, squashed = squash(quote), squash(text[start:])
    position = squashed.find(wanted) if wanted else -1
    if position < 0:
        return None
    offsets = [index for index in range(start, len(text)) if not text[index].isspace()]
    for _ in range(_MOST_TRIES):
        first, last = offsets[position], offsets[position + len(wanted) - 1] + 1
        if not _cuts_number(text, first, last):
            return first, last
        if (position := squashed.find(wanted, position + 1)) < 0:
            break
    return None


def _cuts_number(text: str, first: int, last: int) -> bool:
    before = text[max(0, first - 2) : first].rstrip(",.")
    after = text[last : last + 2].lstrip(",.")
    return (text[first].isdigit() and before[-1:].isdigit()) or (
        text[last - 1].isdigit() and after[:1].isdigit()
    )
