"""Normalises, compares and shortens strings."""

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
