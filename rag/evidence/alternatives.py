"""Decides which of several alternatives a case fits. Only what differs between them counts: whole
words, what is negated, and bands, by arithmetic.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from rag.evidence.evidence import Evidence
from rag.evidence.stated_figures import StatedFigure, stated_figures
from rag.evidence.statements import condition_of
from rag.search.cases import is_opposite, sides_named
from rag.search.query import Query, TopicWord
from rag.text.figures.finding import Figure, normalised
from rag.text.language import is_korean
from rag.text.markers import ends_sentence
from rag.text.morphemes import Vocabulary, Word, is_form_of, vocabulary_of, words_of


@dataclass(frozen=True)
class Choice:
    """The alternatives that a case leaves."""

    fitting: tuple[Evidence, ...]  # all of them, if it names none; none, if it rules out each
    is_named: bool = False  # the case has told some of them from others
    by_band: bool = False
    is_whole: bool = False  # it names a whole phrase of each that fits, and not only a word of it


def choose(query: Query, alternatives: Sequence[Evidence], frame: str = "") -> Choice:
    """`frame` is the text that they all stand under. Its words name the topic, not the case."""
    shared = set.intersection(*(set(item.context) for item in alternatives))
    everyone = [
        _Alternative(
            item, " | ".join([*(h for h in item.context if h not in shared), condition_of(item)])
        )
        for item in alternatives
    ]
    live = [a for a in everyone if not is_opposite(query.case.asking, a.condition)]
    live = _not_negated(query, live)
    in_band = _in_band(query.case.figures, live, only_if_disjoint=True)
    live = live if in_band is None else in_band
    for distance in sorted({word.distance for word in query.words}):
        live = _best_named([w for w in query.words if w.distance == distance], live, query, frame)
    if in_band is None and (in_band := _in_band(query.case.figures, live)) is not None:
        live = in_band
    whole = [a for a in live if a.has_phrase_named_by(query)]
    if len(live) < len(everyone) and whole:  # "배우자" means that row, not "배우자의 부모"
        live = whole
    fitting = tuple(a.evidence for a in live)
    return Choice(fitting, len(live) < len(everyone), bool(in_band), bool(live) and live == whole)


# Words.

_PHRASES = re.compile(r"[|,·ㆍ․‧/:;()]| (?:및|또는|과|와|and|or) |(?<=[가-힣]{2})[과와] ")
_GOES_WITHOUT_SAYING = frozenset({"본인", "직원", "근로자", "고객", "회원", "학생", "자신"})


class _Alternative(NamedTuple):
    """A row, item or paragraph, with the words by which it can differ from the others."""

    evidence: Evidence
    condition: str

    @property
    def words(self) -> Vocabulary:
        return vocabulary_of(self.condition)

    def phrases_named_by(self, query: Query, text: str | None = None) -> Iterator[set[str]]:
        """The words of each of its phrases that the case names in full."""
        for phrase in _PHRASES.split(text or self.condition):
            own = vocabulary_of(phrase)
            names = (name for word in query.words for name in word.names if own.has_all(name))
            said = {stem for name in names for stem in name}
            # The analyser finds a verb in a name such as 푸른병원, which is part of that name.
            typed = {word.typed for word in words_of(phrase) if word.is_noun}
            nouns = {w.stem for w in words_of(phrase) if w.is_noun or _opens_a_name(w, typed)}
            if not _is_about_another(query, own):
                nouns -= _GOES_WITHOUT_SAYING
            if nouns and all(any(is_form_of(stem, noun) for stem in said) for noun in nouns):
                yield nouns

    def has_phrase_named_by(self, query: Query) -> bool:
        return any(self.phrases_named_by(query))

    def is_keyed_by(self, word: TopicWord, query: Query) -> bool:
        """Whether the word is in a whole phrase of its first cell, or of its words to a colon."""
        stems = {stem for name in word.names for stem in name}
        key = re.split("[|:]", self.condition)[0]
        return any(stems & phrase for phrase in self.phrases_named_by(query, key))


def _opens_a_name(word: Word, nouns_as_typed: set[str]) -> bool:
    return word.typed in nouns_as_typed and words_of(word.typed)[:1] == (word,)


def _is_about_another(query: Query, phrase: Vocabulary) -> bool:
    """Whether a noun that it lacks leads up to one that it has: 삼촌 결혼 is not 본인 결혼."""
    named = [(word, any(map(phrase.has_all, word.names))) for word in query.words]
    first = next((place for place, (_, is_named) in enumerate(named) if is_named), 0)
    return first > 0 and named[first - 1][0].word.is_noun


def _best_named(
    words: Sequence[TopicWord], live: list[_Alternative], query: Query, frame: str
) -> list[_Alternative]:
    """Without each alternative of whose named words another has all, and more."""
    named: list[set[object]] = [set() for _ in live]
    for word in words:
        holders = _holders(word, live)
        is_own_word = any(word.word.stem in live[number].words.stems for number in holders)
        in_frame = any(map(vocabulary_of(frame).has_all, word.names[: 1 if is_own_word else None]))
        if in_frame or not (word.word.is_noun or word.same):
            holders = [number for number in holders if live[number].is_keyed_by(word, query)]
        for number in holders:
            named[number].add(word.word.stem)
    for side, _ in sides_named(query.case.asking):
        for own, alternative in zip(named, live, strict=True):
            if side.search(alternative.condition):
                own.add(side)
    return [a for a, own in zip(live, named, strict=True) if not any(own < o for o in named)]


def _holders(word: TopicWord, live: Sequence[_Alternative]) -> list[int]:
    """Those that have the very word; or else a name for the same thing; or else a form of one."""
    having = [n for n, own in enumerate(live) if any(map(own.words.has_all, word.names))]
    for names in (word.names[:1], word.names):
        if exact := [n for n in having if any(map(live[n].words.stems.issuperset, names))]:
            return exact
    return having


def _not_negated(query: Query, live: list[_Alternative]) -> list[_Alternative]:
    """Without those that affirm what the case denies, or the reverse, if others do not."""
    for word in query.words:
        stem = word.word.stem
        holding = [a for a in live if stem in a.words.stems]
        clashing = [a for a in holding if (stem in a.words.affirmed) == word.word.is_negated]
        has_both_sides = len(clashing) < len(holding)
        if has_both_sides or (word.word.is_negated and len(holding) < len(live)):
            live = [a for a in live if a not in clashing]
    return live


# Bands.

_EXCLUSIVE = re.compile(
    "미만|초과|넘|지난|(?:more|less|fewer|longer) than|over|under|below|above|exceed(?:s|ing)|after"
)
_MEASURES = frozenset({"percent", "square metre", "point"})
_MOST_FIGURES = 4  # of a case, that are tried


class Band(NamedTuple):
    """A range of one unit. An end is a value, and whether that value is itself left out."""

    low: tuple[Fraction, bool] | None = None
    high: tuple[Fraction, bool] | None = None

    def holds(self, value: Fraction) -> bool:
        is_above = self.low is None or (value, False) >= self.low
        return is_above and (self.high is None or (value, self.high[1]) < (self.high[0], True))


_END_OF_CONDITION = re.compile(r":|경우|때에?는|[이하으]면 |[자원람]에?게?[은는] ")
_RESTATED = re.compile(r"(?<=[월일년째]) ?\(\d{1,4} ?(?:일|개월|년)\)")  # "3개월(90일) 이상"
_JOINED = 10  # characters between the two ends of a band


def bands_in(evidence: Evidence, figure: Figure) -> list[tuple[Band, Fraction]]:
    """The ranges that its condition states in a figure's unit, each with that figure's value.

    A figure with no bound is a range of one value, unless it is the last one: that is the outcome.
    """
    text = normalised(condition_of(evidence))
    ends = [found.end() for found in _END_OF_CONDITION.finditer(text)]
    if not evidence.is_row and ends:
        cut = text.index(":") if ":" in text else ends[-1]
        stated = _figures(replace(evidence, quote=f"{text[:cut]}.", cells=()))
        return list(_bands(stated, figure, is_key=True))
    if not evidence.is_row:
        is_outcome = is_korean(text) and ends_sentence(text)
        stated = _figures(replace(evidence, cells=()))
        return list(
            _bands(stated[:-1] if is_outcome and len(stated) == 1 else stated, figure, is_key=False)
        )
    cells = [
        _bands(_figures(replace(evidence, cells=(cell,))), figure, is_key=is_key)
        for place, cell in enumerate(evidence.cells, 1)
        for is_key in [place < len(evidence.cells)]
    ]
    # A later key cell narrows an earlier one: "15일 초과 | 31일~60일 | 20%".
    narrower = (own for own in reversed(cells[:-1]) if any(b.low != b.high for b, _ in own))
    return next(narrower, next(filter(None, cells), []))


def _figures(evidence: Evidence) -> list[StatedFigure]:
    cells = tuple((header, _RESTATED.sub("", value)) for header, value in evidence.cells)
    quote = _RESTATED.sub("", evidence.quote)
    stated = stated_figures(replace(evidence, context=(), quote=quote, cells=cells))
    return [(figure, bound) for figure, bound in stated if figure.label and not figure.incidental]


def _bands(
    stated: Sequence[StatedFigure], figure: Figure, *, is_key: bool
) -> list[tuple[Band, Fraction]]:
    bands: list[tuple[Band, Fraction]] = []
    last_end = 0
    for place, (own, bound) in enumerate(stated):
        if not (values := _in_one_unit(own, figure)):
            continue
        limit, value = values
        side = bound.end_of[0] if bound.end_of else bound.side
        end = limit, bool(_EXCLUSIVE.fullmatch(bound.word))
        last = bands[-1][0] if bands and own.start - last_end <= _JOINED else Band()
        last_end = own.end
        if side == "upper" and last.low and last.high in (None, last.low):
            bands[-1] = Band(*sorted([last.low, end])), value  # "90일 ~ 61일 전" runs downwards
        elif side == "lower" and last.high and not last.low and limit < last.high[0]:
            bands[-1] = Band(end, last.high), value
        elif side == "upper":
            bands.append((Band(None, end), value))
        elif side:  # "7일 전까지" is 7 days or more
            bands.append((Band(end, None), value))
        elif is_key or place < len(stated) - 1:
            bands.append((Band(end, end), value))
    return bands


def _in_one_unit(stated: Figure, given: Figure) -> tuple[Fraction, Fraction] | None:
    for value, unit in given.readings:
        for limit, own in stated.readings:
            is_alike = own == unit or (own is None and unit in stated.open_units)
            if is_alike and isinstance(limit, Fraction) and isinstance(value, Fraction):
                return limit, value
    # People leave a measure's unit out: "수치 0.12", "전용 59".
    is_measure = any(unit in _MEASURES for _, unit in stated.readings)
    if given.is_bare and is_measure and given.number is not None and stated.number is not None:
        return stated.number, given.number
    return None


def _in_band(
    figures: Sequence[Figure], live: list[_Alternative], *, only_if_disjoint: bool = False
) -> list[_Alternative] | None:
    """Those that the asker's figures leave. None if the alternatives are not bands of any.

    Bounds that all point one way may be steps (5년 이상, 10년 이상), but also each row's own limit.
    """
    result = None
    for figure in figures[:_MOST_FIGURES]:
        bands = [bands_in(alternative.evidence, figure) for alternative in live]
        ranges = {band for own in bands for band, _ in own}
        is_disjoint = any(b.low for b in ranges) and any(b.high for b in ranges)
        if sum(map(bool, bands)) < 2 or len(ranges) < 2 or (only_if_disjoint and not is_disjoint):
            continue
        holding = [[band for band, value in own if band.holds(value)] for own in bands]
        steps = [band for own in holding for band in own]
        if not steps and all(band.low == band.high for band in ranges):
            continue
        lows = [band.low for band in steps if band.low and not band.high]
        highs = [band.high for band in steps if band.high and not band.low]
        nearest = {Band(max(lows, default=None), None), Band(None, min(highs, default=None))}
        live = result = [
            alternative
            for alternative, own in zip(live, holding, strict=True)
            if any(band in nearest or (band.low and band.high) for band in own)
        ]
    return result
