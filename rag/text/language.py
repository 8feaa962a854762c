"""Tells Korean from English."""

import re

from rag.messages import Language

_HANGUL = re.compile("[가-힣]")
_LATIN_WORD = re.compile("[A-Za-z]+")


def is_hangul(character: str) -> bool:
    """Whether a character is a whole Hangul syllable."""
    return "가" <= character <= "힣"


def is_korean(text: str) -> bool:
    """Whether the text is written in Korean, though it may borrow words from English."""
    korean_words = sum(1 for word in text.split() if _HANGUL.search(word))
    other_words = sum(
        1 for word in text.split() if _LATIN_WORD.search(word) and not _HANGUL.search(word)
    )
    # A Korean sentence ends in Korean, however many English names come before.
    ends_in_korean = bool(re.search("[가-힣][요까다죠][?.! ]*$", text))
    return ends_in_korean or (korean_words > 0 and 2 * korean_words >= other_words)


def language_of(text: str) -> Language:
    """The language in which to speak to whoever wrote this."""
    return "ko" if is_korean(text) else "en"
