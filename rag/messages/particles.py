"""Chooses a Korean particle by the sound that the word before it ends in."""

import re
import unicodedata
from typing import Literal

Ending = Literal["vowel", "ㄹ", "consonant"]

# As a catalogue writes it: the form after a consonant, then the form after a vowel.
_PARTICLES = {
    "은(는)": ("은", "는"),
    "이(가)": ("이", "가"),
    "을(를)": ("을", "를"),
    "와(과)": ("과", "와"),
    "(으)로": ("으로", "로"),
    "(이)": ("이", ""),  # as in (이)라는 and (이)나
}
_CLOSING_MARKS = "\"'’”」』>》〉)]"
_LONGEST_WORD = 80
_ASIDE = re.compile(r"(?<=\S)\([^()]{0,40}\)$")  # 제4조(불량)는: a particle follows 제4조
_DAY = re.compile(r"\d{4}-\d\d-\d\d$")  # read as …일
_SPELT_OUT = re.compile(r"(?:[A-Z]|(?<![a-z])[b-df-hj-np-tv-xz]{1,5})$")  # PDF, .hwp, but not json
_CONSONANT_IN_ENGLISH = re.compile(r"(?:[mn]e?|ng|ck|[aeiou][kpt])$")
_RIEUL = 8  # ㄹ's place among a syllable's 28 finals


def with_particle(value: str, following: str) -> str:
    """What follows a value in a template, with the particle at its start settled."""
    rest = following.lstrip(_CLOSING_MARKS)
    for written, (after_consonant, after_vowel) in _PARTICLES.items():
        if rest.startswith(written):
            ending = _ending_of(value)
            is_open = ending == "vowel" or (ending == "ㄹ" and written == "(으)로")
            marks = following[: len(following) - len(rest)]
            return marks + (after_vowel if is_open else after_consonant) + rest[len(written) :]
    return following


def _ending_of(value: str) -> Ending:
    word = _ASIDE.sub("", unicodedata.normalize("NFKC", value[-_LONGEST_WORD:]))
    while word and not (word[-1].isalnum() or word[-1] == "%"):
        word = word[:-1]
    last = word[-1:].lower()
    if "가" <= last <= "힣":
        final = (ord(last) - ord("가")) % 28
        return "vowel" if final == 0 else "ㄹ" if final == _RIEUL else "consonant"
    if _DAY.search(word):
        return "ㄹ"
    if last.isdigit() or _SPELT_OUT.search(word):
        return "ㄹ" if last in "178lr" else "consonant" if last in "036mn" else "vowel"
    if word.endswith(("l", "le")):
        return "ㄹ"
    return "consonant" if _CONSONANT_IN_ENGLISH.search(word) else "vowel"
