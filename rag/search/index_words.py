"""Asks an index which words it has: to keep useless terms out, mend typos and learn aliases."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from rag.store.protocol import Snapshot
from rag.store.stored import Filter
from rag.text.jamo import jamo_changed, letter_changed
from rag.text.strings import squash
from rag.text.terms import terms_of

_COUNTED = 100  # passages; a word in more than these is simply common
_READ = 5
_KOREAN_TYPOS, _ENGLISH_TYPOS = range(2, 9), range(6, 16)  # the lengths that are corrected
_ALIAS = re.compile(
    r"\(\s?(?:이하|hereinafter|the)[^()“\"‘'「]{0,24}[“\"‘'「](?P<alias>[^()”\"’'」]{1,20})[”\"’'」]"
)
_NAME_WORDS = 3  # before the bracket, which may be the name that an alias stands for
_DIGIT_GROUPS = ((3, 4, 4), (3, 3, 4), (2, 4, 4), (2, 3, 4), (4, 4), (3, 4), (3, 2, 5))


@dataclass(frozen=True)
class IndexWords:
    """The words of the documents that one search may return."""

    snapshot: Snapshot
    among: Filter

    def has(self, word: str) -> bool:
        """Whether any passage holds it, whatever the spacing."""
        return bool(self._holding(1, word))

    def rarity(self, word: str) -> float:
        """From 1, for a word in no passage, down to 0 for one in a hundred or more."""
        return 1 - math.log1p(len(self._holding(_COUNTED, word))) / math.log1p(_COUNTED)

    def corrected(self, word: str) -> str | None:
        """For a word that the index lacks: its commonest word one jamo or letter away."""
        if word.isascii():
            is_worth_trying = word.isalpha() and len(word) in _ENGLISH_TYPOS
            spellings = letter_changed(word) if is_worth_trying else iter(())
        elif len(word) in _KOREAN_TYPOS and not self._is_compound(word):
            # Nearly every two syllables are one jamo from some other word: 통금, 통근.
            spellings = jamo_changed(word, only_alike=len(word) == 2)
        else:
            return None
        # Hundreds of them: one question to the store rules out nearly all.
        terms = {spelling: set(terms_of(spelling)) for spelling in spellings}
        possible = set(self.snapshot.possible_terms(set().union(*terms.values())))
        found = [s for s in terms if terms[s] <= possible and self.has(s) and self._is_a_word(s)]
        return min(found, key=self.rarity, default=None)

    def regrouped(self, digits: str) -> str | None:
        """A phone number typed without its hyphens, as the documents write it."""
        for sizes in _DIGIT_GROUPS:
            if sum(sizes) == len(digits):
                rest = iter(digits)
                grouped = "-".join("".join(next(rest) for _ in range(size)) for size in sizes)
                if self.has(grouped):
                    return grouped
        return None

    def aliases(self, word: str) -> Iterator[str]:
        """What documents call a name from then on: 한빛전자(이하 "회사"라 한다) gives 회사."""
        ids = self._holding(_READ, word) if word.isascii() else self._holding(_READ, word, "이하")
        for passage in self.snapshot.passages(ids):
            for found in _ALIAS.finditer(passage.text):
                before = passage.text[max(0, found.start() - 60) : found.start()].lower().split()
                name, alias = before[-_NAME_WORDS:], found["alias"].strip()
                if word not in squash(alias).lower() and _is_named_by(word, name):
                    yield alias

    def _is_compound(self, word: str) -> bool:
        return any(self.has(word[:at]) and self.has(word[at:]) for at in range(2, len(word) - 1))

    def _is_a_word(self, spelling: str) -> bool:
        """Terms run across spaces, so the text itself must show a word that begins so."""
        for passage in self.snapshot.passages(self._holding(_READ, spelling)):
            words = re.findall(r"[^\W\d_]+", passage.headed_text.lower())
            if any(word.startswith(spelling) for word in words):
                return True
        return False

    def _holding(self, limit: int, *words: str) -> list[int]:
        return self.snapshot.holding([terms_of(word) for word in words], limit, self.among)


def _is_named_by(word: str, name: list[str]) -> bool:
    """The name's last word will do; an earlier one only before a word such as 주식회사 or Inc."""
    words = [part.strip("「」“”\"',.") for part in name]
    if words and words[-1] in ("주식회사", "유한회사", "inc", "ltd", "llc", "corp", "corporation"):
        return word in words[:-1]
    return bool(words) and word in (
        words[-1].removeprefix("(주)").removeprefix("㈜"),
        "".join(words[-2:]),
    )
