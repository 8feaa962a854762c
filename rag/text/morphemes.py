"""Reads a text into whole words: without particles and endings, and knowing which are negated.

Korean is read by a morphological analyser. Keyword search does not use it, because pairs of
syllables rank passages as well and need no second reading of the index.
"""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from rag.text.strings import nfkc, squash
from rag.text.terms import english_stems, terms_of


class Morpheme(NamedTuple):
    """One unit of a Korean word, with its tag in the Sejong set, such as NNG or JKS."""

    text: str
    tag: str  # of its first part, where several have run together as in 했 (VV+EP)
    last_tag: str
    parts: tuple[str, ...]  # of a compound noun, or of a contraction: 알려 is 알리 and 어


class Word(NamedTuple):
    """A word that means something by itself. 경조휴가 is two; 조부모 and 배송비 are one each."""

    stem: str
    typed: str  # all that stands between the spaces around it
    is_noun: bool = True  # English words all count as nouns
    is_negated: bool = False


_LOCK = threading.Lock()


@cache
def _tagger() -> Any:
    import mecab_ko

    return mecab_ko.Tagger()


@lru_cache(maxsize=512)
def morphemes_of(text: str) -> tuple[tuple[Morpheme, ...], ...]:
    """The morphemes of each stretch between spaces, in the order of `text.split()`."""
    spaced = text.split()
    if text.isascii():
        return tuple((Morpheme(word, "SL", "SL", ()),) for word in spaced)
    readable = " ".join(spaced).encode(errors="replace").decode().replace("\0", "?")
    with _LOCK:
        lines = iter(_tagger().parse(readable).split("\n"))
    words = []
    for word in spaced:
        own, length = [], 0
        while length < len(word) and "\t" in (line := next(lines, "")):
            surface, _, features = line.partition("\t")
            tags, parts = features.partition(",")[0].split("+"), features.rpartition(",")[2]
            split = tuple(part.partition("/")[0] for part in parts.split("+") if "/" in part)
            own.append(Morpheme(surface, tags[0], tags[-1], split))
            length += len(surface)
        words.append(tuple(own))
    return tuple(words)


# Whole words.

_NOMINAL = frozenset({"NNG", "NNP", "NNB", "NNBC", "NR", "XPN", "XSN", "XR", "SH", "UNKNOWN"})
_VERBS = frozenset({"VV", "VA"})
_SAY_NOTHING = """
며칠 얼마 언제 무엇 경우 최대 최소 정도 내용 관련 관하 대하 전부 모두 가능 궁금 알리 나오
어떻 어떡 그렇 이렇 그러 어쩌 드리 모르 괜찮 안녕 문의 질문 이번 지금 요즘 이것 그것 여쭈
따르 위하 의하 인하 다음 아래 각호 해당 사항 이상 이하 미만 초과 이내 프로 퍼센트 아니 건가
건지 짜리 어치 때문 동안 하나 사람 건가요 어떤 어느 무슨 이런 그런 모든 하 되 받 있 없 주
년간 개월간 그날 입니다 싶 보 가 오 맞 알 들 나 치 두
many much long get got need about should could would must may any you your we our us am why im
ve ll m d t not no non but so just been had they them he she his her than then also still hi
hello thanks please know want like without don doesn didn isn haven won cannot
"""
_NO_TOPIC = frozenset(_SAY_NOTHING.split())
_LATIN, _SYLLABLES = re.compile(r"[a-z]+"), re.compile("[가-힣一-鿿]+")
_LABEL = re.compile(
    r"제?(\d{1,2}(?:급|종|등급|등|학년|군|호봉|순위|차|단계|유형|형|분위|구간|층|인실))"
)
_GRADE = re.compile(r"(?<![가-힣a-z])[\"“‘']?([가나다라마a-f])[\"”’']? ?(?:등급|급지)")
_GRADES = re.compile(r"(?<![\d.])(\d) ?([,~∼]) ?(\d)(?=(급|학년))")
_PLURAL_OR_POLITE = re.compile(r"(?<=[가-힣]{2})(?:들|님|끼리|짜리|어치|쯤|씩)$")


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[Word, ...]:
    """The words of a text in order, without figures, asking words and other empty ones."""
    text = re.sub(r"[·ㆍ․‧/]", ", ", text)
    text = re.sub(r"(?<=\S)(?=[(\[「])|(?<=[,)\]」])(?=[^\s\d])", " ", nfkc(text).lower())
    words = [Word(f"{found[1]}등급", found[0]) for found in _GRADE.finditer(text)]
    text = _GRADES.sub(_each_grade, _GRADE.sub("등급", text))
    spaced, analysed = text.split(), morphemes_of(text)
    for place, (typed, morphemes) in enumerate(zip(spaced, analysed, strict=True)):
        own = [(label, True) for label in _LABEL.findall(typed)] + list(_korean(morphemes))
        own = [(stem, is_noun) for stem, is_noun in own if stem not in _NO_TOPIC]
        is_negated = bool(own) and _is_negated(analysed, place)
        words += [
            Word(stem, typed, is_noun, is_negated and number == len(own))
            for number, (stem, is_noun) in enumerate(own, 1)
        ]
        english = [w for w in _LATIN.findall(typed) if w not in _NO_TOPIC and terms_of(w)]
        if english:
            is_negated = _follows_a_not(spaced, place)
            words += [Word(stem, typed, True, is_negated) for stem in english_stems(english)]
    return tuple(words)


def _each_grade(found: re.Match[str]) -> str:
    """Writes out "3, 4급" and "1~3학년"."""
    first, last = int(found[1]), int(found[3])
    numbers = (first, last) if found[2] == "," else range(first, max(first, last) + 1)
    return f"{found[4]}, ".join(map(str, numbers))


def _korean(morphemes: Sequence[Morpheme]) -> Iterator[tuple[str, bool]]:
    """Each stem, and whether it is a noun."""
    run: list[str] = []
    is_unit = False
    unknown = [
        n for n, m in enumerate(morphemes) if m.tag == "UNKNOWN" and _SYLLABLES.match(m.text)
    ]
    if unknown:  # a typo, whose pieces mean nothing
        typo = "".join(morpheme.text for morpheme in morphemes[: unknown[-1] + 1])
        yield from ((noun, True) for noun in _SYLLABLES.findall(typo) if len(noun) > 1)
        return
    for place, morpheme in enumerate(morphemes):
        tag = morpheme.tag
        is_unit = tag == "SN" or (
            is_unit
            and (
                tag in ("NR", "NNBC", "XSN")
                or morpheme.text[0] in "차째"
                or len(morpheme.text) == 1
            )
        )
        if not is_unit and (tag in _NOMINAL or _is_misread_noun(morphemes, place)):
            is_compound = "".join(morpheme.parts) == morpheme.text
            run += morpheme.parts if is_compound else [morpheme.text]
            continue
        yield from ((noun, True) for noun in _glued(run))
        run, lemma = [], (*morpheme.parts, morpheme.text)[0]
        if not is_unit and (tag in _VERBS or (tag == "MM" and len(lemma) > 1)):
            yield lemma, False
    yield from ((noun, True) for noun in _glued(run))


def _is_misread_noun(morphemes: Sequence[Morpheme], place: int) -> bool:
    """The analyser may take the end of 배송비 for a verb, or the 한 of 한빛 for "one"."""
    own = morphemes[place]
    is_odd = own.tag == own.last_tag and own.tag in ("VV", "MM", "MAG", "NP", "IC")
    if not place and own.last_tag == "ETM" and morphemes[1:]:  # the 본 of 본섬, as "seen"
        is_odd = morphemes[1].tag == "NNG" and len(morphemes[1].text) == 1
    if not is_odd or len(own.text) > 1 or own.text in "하되받있없안못주쓰내가오몇뭐왜좀제그이각":
        return False
    if place:
        return morphemes[place - 1].tag in ("NNG", "NNP")
    return len(morphemes) > 1 and morphemes[1].tag in _NOMINAL - {"NNBC"}


def _glued(pieces: Sequence[str]) -> list[str]:
    """One syllable is no word of its own: it joins the word before it, or else the next."""
    words: list[str] = []
    is_whole = True
    for piece in filter(_SYLLABLES.fullmatch, pieces):
        if words and (len(piece) == 1 or not is_whole):
            words[-1] += piece
            is_whole = is_whole or len(piece) > 1
        else:
            words.append(piece)
            is_whole = len(piece) > 1
    return [_PLURAL_OR_POLITE.sub("", word) for word in words if len(word) > 1]


# Negation of a case ("승인 없이", "정규직이 아닌"), and not of the outcome that ends a sentence.

_NEGATING = frozenset(
    {"아니", "없", "없이", "않", "못하", "아니하", "말고", "빼", "제외", "이외", "외"}
)
_NOT = re.compile(r"(?:without|not|no|non|never|except|exception|excluding|\w+n['’]t)")
_ENGLISH_REACH = 3  # words


def _is_negated(analysed: Sequence[Sequence[Morpheme]], place: int) -> bool:
    def lemma(morpheme: Morpheme) -> str:
        return morpheme.text if morpheme.tag[0] == "N" else (*morpheme.parts, morpheme.text)[0]

    def negates(at: int) -> bool:
        own = analysed[at] if at < len(analysed) else ()
        if own and own[0].text in ("안", "못") and own[0].tag == "MAG":
            return not _ends_sentence(analysed, at + (len(own) == 1))
        has_negation = any(lemma(m) in _NEGATING for m in (own[1:] if at == place else own[:1]))
        return has_negation and not _ends_sentence(analysed, at)

    if analysed[place][-1].text == ",":
        return False
    if negates(place) or negates(place + 1):
        return True
    following = analysed[place + 1] if place + 1 < len(analysed) else ()
    # "승인을 받지 않은"
    return len(following) == 2 and following[1].text == "지" and negates(place + 2)


def _ends_sentence(analysed: Sequence[Sequence[Morpheme]], place: int) -> bool:
    return place >= len(analysed) - 1 or any(m.text in ".?!" for m in analysed[place][-1:])


def _follows_a_not(spaced: Sequence[str], place: int) -> bool:
    if spaced[place].startswith("non-"):
        return True
    for earlier in reversed(spaced[max(0, place - _ENGLISH_REACH) : place]):
        if not earlier[-1].isalpha():
            return False
        if _NOT.fullmatch(earlier):
            return True
    return False


# Matching whole words.


def is_form_of(word: str, other: str) -> bool:
    """Whether `other` may be what `word` means: 제주 for 제주도, but never 부모 for 조부모."""
    if word == other:
        return True
    if word.isascii() or word[0].isdigit() or _GRADE.match(word) or min(len(word), len(other)) < 2:
        return False
    return other.startswith(word) or word[:-1] == other


class Vocabulary:
    """The words of one text, to look others up in."""

    def __init__(self, text: str) -> None:
        words, squashed = words_of(text), squash(text)
        self.stems = frozenset(word.stem for word in words)
        self.affirmed = frozenset(word.stem for word in words if not word.is_negated)
        self.negated = frozenset(word.stem for word in words if word.is_negated)
        # The analyser cuts 계약직원 into 계약 and 직원, and 계약직 is neither.
        joined = (a.stem + b.stem for a, b in pairwise(words) if a.is_noun and b.is_noun)
        self._forms = self.stems | {pair for pair in joined if pair in squashed}
        self._text = " ".join(word.stem for word in words)
        self._all = " ".join(self._forms)

    def has(self, stem: str) -> bool:
        """Whether it has this word, or a form of it."""
        if stem in self._forms:
            return True
        return stem[:2] in self._all and any(is_form_of(stem, form) for form in self._forms)

    def has_all(self, stems: Sequence[str]) -> bool:
        """Whether it has the words of a term, in order: 배우자의 형제 is not 형제의 배우자."""
        if not all(map(self.has, stems)):
            return False
        return len(stems) == 1 or self._text.find(stems[0]) <= self._text.rfind(stems[-1])


@lru_cache(maxsize=4096)
def vocabulary_of(text: str) -> Vocabulary:
    """The words of a text. Recent texts are remembered."""
    return Vocabulary(text)


def topic_words(text: str) -> list[str]:
    """The nouns that say what a text is about, each once and as written: 출산휴가 stays one."""
    found: list[str] = []
    last = None
    for word in words_of(text):
        if word.stem.isascii():
            found += [w for w in _LATIN.findall(word.typed) if english_stems([w]) == [word.stem]]
        elif (
            word.is_noun
            and last
            and last.typed is word.typed
            and found[-1] + word.stem in word.typed
        ):
            found[-1] += word.stem
        elif word.is_noun:
            found.append(word.stem)
        last = word if found else None
    return list(dict.fromkeys(word for word in found if len(word) > 1))
