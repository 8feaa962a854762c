"""Normalises, cleans, compares and shortens strings, and finds a quote in a text."""

import re
import unicodedata
from itertools import pairwise
from typing import Literal

# Control characters move a terminal's cursor; bidirectional overrides reorder what it shows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Covers every character that is, or decomposes to, a combining mark.
_PILE_OF_MARKS = re.compile(r"(?:[^\w\x00-\u02ff]|[\uff9e\uff9f]){64}")
_SHORT_TEXT = 1000


def nfc(text: str) -> str:
    """The text with its Hangul and accents composed, as a keyboard types them."""
    return _in_normal_form("NFC", text)


def nfkc(text: str) -> str:
    """As `nfc`, and with full-width, circled and other variant characters made plain."""
    return _in_normal_form("NFKC", text)


def _in_normal_form(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a long run is done in pieces."""
    if len(text) <= _SHORT_TEXT:
        return unicodedata.normalize(form, text)
    cuts = [0, *(pile.end() for pile in _PILE_OF_MARKS.finditer(text)), len(text)]
    return "".join(unicodedata.normalize(form, text[start:end]) for start, end in pairwise(cuts))


def squash(text: str) -> str:
    """The text without whitespace, for comparisons that ignore spacing and line breaks."""
    return "".join(text.split())


def printable(text: str) -> str:
    """The text with nothing in it that a terminal would act on."""
    return _UNPRINTABLE.sub(" ", text)


def escaped_json(text: str) -> str:
    """JSON of the same value, with an escape for each character that a terminal would act on."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def one_line(text: str) -> str:
    """The text as one printable line, with single spaces."""
    return " ".join(printable(text).split())


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, ending in "…" if any were cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def width(text: str) -> int:
    """Length with a Hangul or CJK character as two: about equal in meaning across languages."""
    return (len(text) + len(text.encode("utf-8", "replace"))) // 2


# Makes text as files hold it into text as people type it.

_LIGATURES = re.compile("[\ufb00-\ufb06]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff\ufffe\uffff]")
_LETTER_SPACED = re.compile(r"[가-힣](?: [가-힣])+")


def clean(text: str) -> str:
    """One line in NFC, without ligatures, invisible characters or letter spacing."""
    text = _LIGATURES.sub(lambda m: unicodedata.normalize("NFKC", m.group()), text)
    text = one_line(nfc(_INVISIBLE.sub("", text)))
    return text.replace(" ", "") if _LETTER_SPACED.fullmatch(text) else text


# Finds a quote in a text.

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
