"""A short sketch of a document's wording, which tells how much of it another document shares."""

import re
import zlib
from functools import lru_cache

_SIZE = 64
_RUN = 6  # letters
_LONGEST = 300_000  # letters that are looked at
_NOT_LETTERS = re.compile(r"[\W\d_]+")


class Sketch:
    """The smallest hashes of a text's runs of letters. Figures and spacing do not count."""

    def __init__(self) -> None:
        self._hashes: set[int] = set()
        self._length = 0

    def add(self, text: str) -> None:
        if self._length > _LONGEST:
            return
        letters = _NOT_LETTERS.sub("", text.lower()).encode("utf-16-le", "replace")
        self._length += len(letters) // 2
        starts = range(0, len(letters) - 2 * _RUN + 1, 2)
        self._hashes.update(zlib.crc32(letters[start : start + 2 * _RUN]) for start in starts)
        if len(self._hashes) > 50 * _SIZE:
            self._hashes = set(sorted(self._hashes)[:_SIZE])

    def __str__(self) -> str:
        return "".join(f"{value:08x}" for value in sorted(self._hashes)[:_SIZE])


def overlap(one: str, other: str) -> float | None:
    """About what share of the shorter one's wording the other has. None if either is unknown."""
    if not (one and other):
        return None
    first, second = hashes_in(one), hashes_in(other)
    # A full sketch says nothing of hashes above its largest.
    limit = min(max(hashes) if len(hashes) == _SIZE else 2**32 for hashes in (first, second))
    fewest = min(sum(value <= limit for value in hashes) for hashes in (first, second))
    return len(first & second) / max(fewest, min(8, len(first), len(second)))


@lru_cache(maxsize=4096)
def hashes_in(sketch: str) -> frozenset[int]:
    """A hash for each piece of wording that a sketch holds."""
    return frozenset(int(sketch[start : start + 8], 16) for start in range(0, len(sketch), 8))
