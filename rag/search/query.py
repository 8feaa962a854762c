"""Adds the documents' own words to a question: glossary terms, corrections and aliases."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from rag.search.cases import Case
from rag.store.protocol import Snapshot
from rag.store.stored import Filter, Glossaries
from rag.text.jamo import jamo_changed, letter_changed
from rag.text.morphemes import Word, topic_words, vocabulary_of, words_of
from rag.text.strings import nfkc, squash
from rag.text.terms import english_stems, terms_of

# Everyday words, and the formal terms that rules use for them.

_FOLDER = Path(__file__).with_name("words")
_WORD = re.compile(r"[^\W_]+")
_PARTICLE = re.compile("[이가은는을를의도과와]?|한테|에게|에는?|이?랑|으?로|인데요?|이요|이면요?")
_SAME = "="  # before a term that names the same thing
_ANY_SPACING = 3  # syllables from which spacing is ignored: "안 내" is not "안내"
_LONGEST_FORM, _MOST_ENGLISH_WORDS = 40, 5


class Lexicon:
    """A Korean form matches the start of a word, but one syllable only before a particle: 딸이 and
    not 딸기. An English form matches whole words by their stems.
    """

    def __init__(self, entries: Iterable[tuple[str, Sequence[str]]]) -> None:
        self._terms: dict[str, list[str]] = {}
        self._spaced: dict[str, list[str]] = {}
        for form, terms in entries:
            self._spaced.setdefault(_key(_words(form)), []).append(" ".join(_words(form)))
            self._terms.setdefault(_key(_words(form)), []).extend(terms)

    def matches(self, question: str) -> Iterator[tuple[str, list[str]]]:
        """The longest form at each word: the form as typed, and its terms."""
        words, covered = _words(question), 0
        for start in range(len(words)):
            for form in _beginnings(words[start : start + _LONGEST_FORM]):
                if (terms := self._terms.get(_key(form))) and self._is_spaced_so(form):
                    if start + len(form) > covered:  # else it lies within a longer form
                        yield " ".join(form), terms
                        covered = start + len(form)
                    break

    def _is_spaced_so(self, typed: list[str]) -> bool:
        """A lone syllable is not part of the next word: "사망 시 부모" has no 시부모."""
        has_lone_syllable = len(typed) == 2 and 1 in map(len, typed)
        begins = " ".join(typed)
        parts_there = any(own.startswith(f"{typed[0]} ") for own in self._spaced[_key(typed)])
        return not has_lone_syllable or begins.isascii() or parts_there


@cache
def built_in() -> Lexicon:
    """The lexicon that comes with the package. Each line is forms, a tab, and terms.

    A term that begins with "=" names the same thing, or its kind: 어머니 is a 부모. Any other only
    helps to find a clause. In a term, "_" is a space.
    """
    entries = []
    for path in sorted(_FOLDER.glob("*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            forms, terms = line.split("\t")
            entries += [
                (form, [t.replace("_", " ") for t in terms.split()]) for form in forms.split("|")
            ]
    return Lexicon(entries)


def _words(text: str) -> list[str]:
    return _WORD.findall(nfkc(text).lower())


def _key(words: list[str]) -> str:
    text = " ".join(words)
    if text.isascii():
        return " ".join(english_stems(words))
    return squash(text) if len(squash(text)) >= _ANY_SPACING else text


def _beginnings(words: list[str]) -> Iterator[list[str]]:
    """Each form that could begin here, longest first."""
    text = " ".join(words)[:_LONGEST_FORM]
    for end in range(len(text), 0, -1):
        begun = text[:end].split()
        if end == 1 and not _PARTICLE.fullmatch(words[0][1:]):
            continue
        # A particle may follow an English word: "PTO는".
        ends_word = not (text[end : end + 1].isalnum() and text[end].isascii())
        if text[end - 1] == " " or (text[:end].isascii() and len(begun) > _MOST_ENGLISH_WORDS):
            continue
        if ends_word or not text[:end].isascii():
            yield begun


# Asks an index which words it has: to keep useless terms out, mend typos and learn aliases.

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


# Turns a question as it was typed into one that the documents' own words can match.

_MOST_WORDS = 32  # of a message, that are looked up
_LONG, _STORY_WORDS = 10, 8  # words: from which a message is long; of its story, that are kept
_MOST_CORRECTED = 3
_MOST_TERMS = 12  # added to one question
_TERMS_A_FORM = 3
_PHONE = re.compile(r"(?<![\d,.-])(?:\d{7,11}|\d{2,4}(?:-\d{3,4}){1,2})(?![\d,-])")


@dataclass(frozen=True)
class TopicWord:
    """A word of the asker's case, with what the documents may say in its place."""

    word: Word
    distance: int  # 0 in what is asked; 1 in the story or the turn before, and so on
    same: tuple[str, ...] = ()  # names for the same thing, which may settle a row
    related: tuple[str, ...] = ()  # terms that only find a clause
    rarity: float = 1  # of the commonest of these in the index: 1 if it has none of them

    @property
    def weight(self) -> float:
        """How much it says about the topic."""
        return (0.3 + self.rarity) * (1 if self.word.is_noun else 0.5)

    @property
    def in_documents_words(self) -> str:
        """Its first name for the same thing, or else itself."""
        own = self.word.typed.strip(".,") if self.word.stem.isascii() else self.word.stem
        return (*self.same, own)[0]

    @cached_property
    def names(self) -> list[tuple[str, ...]]:
        """The stems of itself, and of each name for the same thing."""
        return [(self.word.stem,), *filter(None, map(_stems, self.same))]

    def is_in(self, text: str) -> bool:
        """Whether it, or any of its terms, stands in a text as a whole word."""
        return any(map(vocabulary_of(text).has_all, self._stand_ins))

    def share_in(self, terms: set[str]) -> float:
        """How much of it, or of one of its terms, is among a text's terms: from 0 to 1."""
        return max((len(terms & own) / len(own) for own in self._spellings), default=0)

    @cached_property
    def _stand_ins(self) -> list[tuple[str, ...]]:
        return [*self.names, *filter(None, map(_stems, self.related))]

    @cached_property
    def _spellings(self) -> list[set[str]]:
        spellings = (self.word.stem, *self.same, *self.related)
        return [set(own) for spelling in spellings if (own := terms_of(spelling))]


@dataclass(frozen=True)
class Query:
    """A case, with its words and what is searched for beside them."""

    case: Case
    added: tuple[str, ...] = ()
    words: tuple[TopicWord, ...] = ()

    @property
    def text(self) -> str:
        """What keywords and the embedder are given."""
        return " ".join([self.case.whole, *self.added])

    @cached_property
    def focus(self) -> str:
        """What the reranker is given. Of a long story it reads only the rarest words."""
        if len(self.words) < _LONG or not self.case.context:
            return self.text
        story = [w for w in self.words if w.distance and w.word.is_noun and w.rarity < 1]
        rarest = sorted(story, key=lambda word: -word.rarity)[:_STORY_WORDS]
        terms = (term for word in self.asked for term in (*word.same, *word.related))
        told = " ".join(dict.fromkeys(word.in_documents_words for word in rarest))
        return " ".join([f"{told}.", self.case.asking, *dict.fromkeys(terms)])

    @cached_property
    def asked(self) -> list[TopicWord]:
        """The words of the asking sentence."""
        return [word for word in self.words if not word.distance]

    def coverage(self, text: str) -> float:
        """The share of the asked words that a text has, the rarer ones counting for more."""
        terms, words = set(terms_of(text)), self.asked or self.words
        found = sum(word.weight * word.share_in(terms) for word in words)
        return found / sum(word.weight for word in words) if words else 0


def query_of(case: Case, index: IndexWords | None = None) -> Query:
    """Adds glossary and lexicon terms. With an index: those it has, corrections and aliases."""
    found = dict(_entries(case.whole, index))
    if index:
        for typed, spelling in _spellings(case.whole, found, index):
            found[typed] = [*found.get(typed, []), f"{_SAME}{spelling}"]
    words: dict[str, TopicWord] = {}
    for distance, text in enumerate([case.asking, *case.context]):
        # The analyser's words have two syllables or more, so only the lexicon knows 딸 and 형.
        short = (
            Word(own[0], own)
            for own in _words(text)
            if own[0] in found and _PARTICLE.fullmatch(own[1:])
        )
        for word in (*short, *words_of(text)):
            if word.stem not in words and len(words) < _MOST_WORDS:
                words[word.stem] = _topic_word(word, distance, found, index)
    said = squash(case.whole).lower()
    nearest = (term for word in words.values() for term in (*word.same, *word.related))
    terms = (*nearest, *(term.removeprefix(_SAME) for own in found.values() for term in own))
    new = dict.fromkeys(term for term in terms if squash(term).lower() not in said)
    return Query(case, tuple(new)[:_MOST_TERMS], tuple(words.values()))


def _entries(text: str, index: IndexWords | None) -> Iterator[tuple[str, list[str]]]:
    own = dict(_glossary(index.snapshot.manifest.glossaries).matches(text)) if index else {}
    for typed, terms in (dict(built_in().matches(text)) | own).items():
        present = [term for term in dict.fromkeys(terms) if not index or index.has(term)]
        if typed in (term.removeprefix(_SAME) for term in present):  # the documents' own word
            present = [term for term in present if term.startswith(_SAME)]
        if present:
            yield typed, present[:_TERMS_A_FORM]


def _spellings(
    text: str, found: Mapping[str, list[str]], index: IndexWords
) -> list[tuple[str, str]]:
    """How the documents write a word that was mistyped, a name, or a phone number."""
    stems = topic_words(text)[-_MOST_WORDS:]
    explained = squash(" ".join(found))
    unknown = [s for s in stems if s[:-1] not in explained and not index.has(s)]
    corrected = [(stem, index.corrected(stem)) for stem in unknown[-_MOST_CORRECTED:]]
    aliases = [(stem, next(index.aliases(stem), None)) for stem in stems]
    pairs = [*corrected, *aliases, *_phone_numbers(text, index)]
    return [(typed, spelling) for typed, spelling in pairs if spelling]


def _topic_word(
    word: Word, distance: int, found: Mapping[str, list[str]], index: IndexWords | None
) -> TopicWord:
    terms = dict.fromkeys(t for form, own in found.items() if _covers(form, word) for t in own)
    same = tuple(term.removeprefix(_SAME) for term in terms if term.startswith(_SAME))
    related = tuple(term for term in terms if not term.startswith(_SAME))
    rarity = min(map(index.rarity, (word.stem, *same, *related))) if index else 1
    return TopicWord(word, distance, same, related, rarity)


def _covers(form: str, word: Word) -> bool:
    """Whether a form that was matched in the question stands where this word does."""
    if len(word.stem) == 1 and word.is_noun:
        return form == word.stem
    if word.stem.isascii():
        return word.stem in english_stems(form.split())
    if not word.is_noun:
        return any(word.typed.startswith(part) for part in form.split())
    return word.stem in squash(form) or (len(word.stem) > 2 and word.stem[:-1] in form.split())


def _stems(term: str) -> tuple[str, ...]:
    return tuple(word.stem for word in words_of(term))


def _phone_numbers(question: str, index: IndexWords) -> Iterator[tuple[str, str]]:
    for number in _PHONE.findall(question)[:_MOST_CORRECTED]:
        digits = number.replace("-", "")
        if not index.has(number):
            spelling = digits if index.has(digits) else index.regrouped(digits)
            if spelling:
                yield number, spelling


def _glossary(glossaries: Glossaries) -> Lexicon:
    entries = (item for words in glossaries.values() for item in words.items())
    return _lexicon_of(tuple((word, tuple(terms)) for word, terms in entries))


@lru_cache(maxsize=4)
def _lexicon_of(entries: tuple[tuple[str, tuple[str, ...]], ...]) -> Lexicon:
    return Lexicon((word, [f"{_SAME}{term}" for term in terms]) for word, terms in entries)
