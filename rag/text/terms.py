"""The terms of keyword search."""

import re
import threading

import Stemmer

from rag.text.marks import without_note_marks
from rag.text.strings import nfkc

# Keyword terms. Pairs of syllables match Korean whatever its particles and spacing.

_SYLLABLE = "가-힣\u3040-\u30ff\u4e00-\u9fff"
_TOKEN = re.compile(
    rf"(?P<syllables>[{_SYLLABLE}]+(?:[ ·ㆍ․]+[{_SYLLABLE}]+)*)"
    rf"|(?P<number>\d+(?:[.,]\d+)*)(?=(?P<unit>[가-힣])?)|(?P<word>[^\W\d_{_SYLLABLE}]+)"
)
_STOP_WORDS = frozenset(
    [
        "a",
        "an",
        "and",
        "are",
        "as",
        "at",
        "be",
        "by",
        "can",
        "did",
        "do",
        "does",
        "for",
        "from",
        "has",
        "have",
        "how",
        "i",
        "if",
        "in",
        "is",
        "it",
        "its",
        "me",
        "my",
        "of",
        "on",
        "or",
        "s",
        "that",
        "the",
        "their",
        "there",
        "this",
        "to",
        "was",
        "were",
        "what",
        "when",
        "where",
        "which",
        "who",
        "will",
        "with",
    ]
)
_STEMMER = Stemmer.Stemmer("english")
_STEMMER_LOCK = threading.Lock()


def terms_of(text: str) -> list[str]:
    """What keyword search matches: pairs of syllables, English stems and numbers."""
    terms: list[str] = []
    text = re.sub("[①-⑳ㆍ․]", " ", text)  # NFKC would make digits and letters of these
    for token in _TOKEN.finditer(nfkc(without_note_marks(text)).lower()):
        if token["syllables"]:
            run = re.sub("[ ·]", "", token["syllables"])
            terms += [run[i : i + 2] for i in range(max(1, len(run) - 1))]
        elif token["number"]:
            number = token["number"].replace(",", "").replace(".", "p")
            terms += [number, number + token["unit"]] if token["unit"] else [number]
        elif token["word"] not in _STOP_WORDS:
            with _STEMMER_LOCK:
                terms.append(_STEMMER.stemWord(token["word"]))
    return terms


def english_stems(words: list[str]) -> list[str]:
    """The stem of each lower-case word."""
    with _STEMMER_LOCK:
        return list(_STEMMER.stemWords(words))


def likeness(one: str, other: str) -> float:
    """The share of their terms that two texts have in common."""
    first, second = set(terms_of(one)), set(terms_of(other))
    return len(first & second) / max(1, len(first | second))
