"""Turns a question as it was typed into one that the documents' own words can match."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from rag.search.index_words import IndexWords
from rag.search.lexicon import Lexicon, built_in
from rag.store.stored import Glossaries
from rag.text.strings import squash
from rag.text.terms import terms_of
from rag.text.words import topic_words

_MOST_WORDS = 16  # of a question, that are looked up
_MOST_CORRECTED = 3
_MOST_TERMS = 12  # added to one question
_TERMS_A_FORM = 3
_PHONE = re.compile(r"(?<![\d,.-])(?:\d{7,11}|\d{2,4}(?:-\d{3,4}){1,2})(?![\d,-])")


@dataclass(frozen=True)
class TopicWord:
    """A word that says what a question is about."""

    stem: str
    stand_ins: tuple[str, ...]  # what the documents may say in its place
    rarity: float  # of the commonest of these in the index: 1 if it has none of them

    def is_in(self, text: str) -> bool:
        """Whether it, or a stand-in, stands whole in a text."""
        squashed = squash(text).lower()
        return any(squash(word).lower() in squashed for word in (self.stem, *self.stand_ins))

    def share_in(self, terms: set[str]) -> float:
        """How much of it, or of a stand-in, is among a text's terms: from 0 to 1."""
        return max(len(terms & own) / len(own) for own in self._spellings)

    @cached_property
    def _spellings(self) -> list[set[str]]:
        return [set(own) for word in (self.stem, *self.stand_ins) if (own := terms_of(word))]


@dataclass(frozen=True)
class Query:
    """A question with what is searched for beside it."""

    question: str
    added: tuple[str, ...] = ()
    words: tuple[TopicWord, ...] = ()

    @property
    def text(self) -> str:
        """What keywords, the embedder and the reranker are given."""
        return " ".join([self.question, *self.added])

    def coverage(self, text: str) -> float:
        """The share of the topic words that a text has, the rarer ones counting for more."""
        terms = set(terms_of(text))
        weights = [0.3 + word.rarity for word in self.words]
        found = sum(w * word.share_in(terms) for w, word in zip(weights, self.words, strict=True))
        return found / sum(weights) if weights else 0


def expanded(question: str, index: IndexWords) -> Query:
    """Adds, where the index has them: glossary and lexicon terms, corrections and aliases."""
    stems = topic_words(question)[:_MOST_WORDS]
    own = list(_glossary(index.snapshot.manifest.glossaries).matches(question))
    found: dict[str, list[str]] = {}
    for typed, terms in [*own, *built_in().matches(question)]:
        present = [term for term in dict.fromkeys(terms) if index.has(term)]
        if typed not in present:  # else it is the documents' own word, and the rest only neighbours
            found.setdefault(typed, present[:_TERMS_A_FORM])
    unknown = [s for s in stems if not index.has(s) and not any(_accounts_for(f, s) for f in found)]
    for stem in unknown[:_MOST_CORRECTED]:
        if correction := index.corrected(stem):
            found[stem] = [correction]
    for stem in stems:
        found[stem] = [*found.get(stem, []), *list(dict.fromkeys(index.aliases(stem)))[:1]]
    for number, spelling in _phone_numbers(question, index):
        found[number] = [spelling]
    typed = squash(question).lower()
    new = (term for terms in found.values() for term in terms if squash(term).lower() not in typed)
    words = []
    for stem in stems:
        stand_ins = _stand_ins(stem, found)
        words.append(TopicWord(stem, stand_ins, min(map(index.rarity, (stem, *stand_ins)))))
    return Query(question, tuple(dict.fromkeys(new))[:_MOST_TERMS], tuple(words))


def _stand_ins(stem: str, found: Mapping[str, list[str]]) -> tuple[str, ...]:
    terms = (term for form, own in found.items() if _accounts_for(form, stem) for term in own)
    return tuple(dict.fromkeys(terms))


def _accounts_for(form: str, stem: str) -> bool:
    """A verb's form may lack a syllable of what was typed; 출산 is only half of 출산휴가."""
    return any(
        word.startswith(stem) or (stem.startswith(word) and len(stem) - len(word) < 2)
        for word in form.split()
    )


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
    return Lexicon(entries)
