"""The terms of keyword search, and the words of a question that say what it is about."""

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


# The words of a question that say what it is about, without particles, endings or asking words.
#
# There is no morphological analyser here: endings are cut by a list, which is enough to look a word
# up and is never shown as the user's own.

_WORD = re.compile(r"[가-힣]+|[a-z]+|\d+(?:[.,]\d+)*+[가-힣]?")
_PARTICLES = (
    "에서는 에서도 으로는 으로도 에게는 까지는 부터는 이랑 에서 에게 한테 으로 까지 부터 마다 보다 "
    "처럼 이나 에는 에도 이란 은 는 이 가 을 를 에 의 도 만 로 랑"
)
_ENDINGS = (
    "인가요 인데요 이에요 입니까 이라면 이라도 인지 인데 이면 이야 이고 이죠 예요 에요 은요 는요 "
    "나요 까요 어요 아요 는데 려면 으면 는지 려고 요"
)
# What makes a verb of a noun: 신청+하려면, 환불+되나요, 지원+받으려면.
_LIGHT_VERB = re.compile(
    r"(?<=[가-힣]{2})(?:[했되된될됨됩돼됐받]|하[나는면고려기지거다여죠]|해[야요도서주줘]"
    r"|합니|할[까때래수]|[할해]$)"
)
_SUFFIXES = sorted(f"{_PARTICLES} {_ENDINGS}".split(), key=len, reverse=True)
_EMPTY = re.compile(
    r"(?:며칠|몇|얼마|언제|어떻|어떤|어떡|어디|어느|무엇|무슨|뭐|뭔|뭘|누가|누구|왜|알려|궁금|가능"
    r"|있|없|싶|같|되|돼|됩|됐|됨|하나요|하면|하는|하고|하려|해야|해요|해도|했|합니|받|주나|주는|줘"
    r"|나오|나와|그럼|그러면|그리고|혹시|경우|최대|최소|정도|제가|저는|내가|우리|저희|내용|관련|대해"
    r"|대한|전부|모두)[가-힣]*|many|much|long|get|need|about|should|could|would|must|may|any|you|we|our|am|why"
)


def topic_words(question: str) -> list[str]:
    """Each once, in order. A Korean word is cut to its stem; one of one syllable is left out."""
    words = [word for word in _WORD.findall(nfkc(question).lower()) if not _EMPTY.fullmatch(word)]
    stems = (stem_of(word) for word in words)
    return list(dict.fromkeys(stem for stem in stems if len(stem) > 1 and terms_of(stem)))


def stem_of(word: str) -> str:
    """A Korean word without its particle or ending."""
    if verb := _LIGHT_VERB.search(word):
        return word[: verb.start()]
    for suffix in _SUFFIXES:
        stem = word.removesuffix(suffix)
        # 휴가 and 한도 only look like one syllable and a particle.
        if stem != word and (len(stem) >= 2 or len(suffix) >= 2 or suffix in "은는을를에요"):
            return stem
    return word
