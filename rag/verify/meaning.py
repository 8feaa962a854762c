"""The estimated check: whether a claim follows from its evidence, with the entailment model or
without.
"""

import re
from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from itertools import groupby
from pathlib import PurePosixPath

from rag.evidence.evidence import Evidence
from rag.evidence.grounds import Grounds
from rag.messages import Note
from rag.models.cross_encoders import Chances, probability
from rag.models.registry import ModelRegistry
from rag.search.thresholds import CONTRADICTED, ENTAILED, RELATED
from rag.text.figures.bounds import NEGATION, bounded_figures
from rag.text.figures.finding import normalised, without_figures
from rag.text.language import is_korean
from rag.text.markers import without_marker, without_notes
from rag.text.morphemes import topic_words
from rag.text.strings import shorten, squash
from rag.text.terms import likeness, terms_of
from rag.verify.figures import Claimed, claimed_figures
from rag.verify.outcome import Fault

# Words a claim and its grounds for the entailment model. Its tuning uses the same wording.

_LONGEST_HEADING, _HEADINGS = 40, 2
_SAME_NAME = 0.5  # the likeness from which a file's name adds nothing to its title


def worded(text: str, grounds: Grounds) -> tuple[str, str]:
    """The premise and the `normalised` claim, as the model reads them."""
    return premise_of(grounds), _as_in_evidence(text, claimed_figures(text, grounds.cited))


def premise_of(grounds: Grounds) -> str:
    """The evidence in the document's order, each stretch under its title and headings."""
    items = [*grounds.background, *grounds.cited]
    items.sort(
        key=lambda e: (e.origin.document.id, e.origin.sentence.number) if e.origin else (0, 0)
    )
    stretches = [
        f"[{heading}] {' '.join(map(_stated, under))}"
        for heading, under in groupby(items, _heading)
    ]
    return normalised(" ".join(stretches).removeprefix("[] "))


def _as_in_evidence(text: str, claimed: Sequence[Claimed]) -> str:
    """The claim with each figure spelt as its evidence has it: the model cannot convert units."""
    for own in reversed(claimed):
        spellings = [figure.text for figure, _ in own.backing]
        digits = _digits(own.figure.text)
        is_date = any(unit == "date" for _, unit in own.figure.readings)
        if spellings and not is_date and not (digits and digits in map(_digits, spellings)):
            text = text[: own.figure.start] + spellings[0] + text[own.figure.end :]
    return text


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _stated(evidence: Evidence) -> str:
    return without_notes(evidence.text if evidence.is_row else without_marker(evidence.text))


def _heading(evidence: Evidence) -> str:
    names = [*evidence.context[:1], *evidence.context[1:][-_HEADINGS:]]
    if evidence.origin:
        stem = PurePosixPath(evidence.origin.document.name).stem
        file = " ".join(re.findall(r"[^\W\d_]{2,}", re.sub(r"\([^()]*\)", " ", stem)))
        if likeness(file, names[0]) < _SAME_NAME:
            names.insert(0, file)
    return " > ".join(shorten(name, _LONGEST_HEADING) for name in dict.fromkeys(names) if name)


# The estimated check: does the claim follow from its evidence?

_MOST_WORDS, _QUOTED = 5, 200


def not_entailed(claim: str, premise: str, grounds: Grounds, chances: Chances) -> Fault | None:
    """Why the claim does not follow, or None."""
    quote = shorten(grounds.cited[-1].text, _QUOTED)
    # A sum or a query's row is no prose: it may rule a claim out, but can hardly spell one out.
    is_data = any(item.citations[0].kind in ("row", "calculation") for item in grounds.cited)
    if chances.entailment >= ENTAILED or (is_data and chances.contradiction < CONTRADICTED):
        return None
    if chances.contradiction >= CONTRADICTED:
        advice = "Check who, which case, and may or may not"
        return Fault("meaning", Note("verify.contradicted", quote=quote), True, advice)
    absent = [w for w in topic_words(without_figures(claim)) if w not in squash(premise)]
    if absent and is_korean(claim) == is_korean(premise):
        advice = "Cite the sentence that does, or keep to its words and conditions"
        reason = Note("verify.words_lacking", words=absent[:_MOST_WORDS])
        return Fault("meaning", reason, advice=advice)
    advice = "Keep its conditions, and add nothing"
    return Fault("meaning", Note("verify.does_not_follow", quote=quote), advice=advice)


# What stands in for the entailment model where that cannot be had. Its claims are unsure.

_SHARED_TERMS = 0.6
_ENDING, _PREDICATE = 45, 14  # characters
_NEAR_COPY = 0.75
_MOST_PAIRS = 4_000_000  # of characters compared: six times two sentences of 800


def unrelated(claim: str, evidence: Sequence[Evidence], models: ModelRegistry) -> Note | None:
    context, text = _context_and_text(evidence)
    terms = set(terms_of(claim))
    if terms and len(terms & set(terms_of(f"{context} {text}"))) >= _SHARED_TERMS * len(terms):
        return None
    if relatedness(claim, evidence, models) >= RELATED:
        return None
    absent = [word for word in topic_words(claim) if word not in f"{context} {text}".lower()]
    return Note("verify.unrelated_words", words=absent) if absent else Note("verify.unrelated")


def relatedness(claim: str, evidence: Sequence[Evidence], models: ModelRegistry) -> float:
    """The probability that the evidence, with its headings or without, is about the claim."""
    context, text = _context_and_text(evidence)
    logits = models.reranker(tuned=False).scores(claim, [text, f"{context}\n{text}"])
    return probability(max(logits))


def _context_and_text(evidence: Sequence[Evidence]) -> tuple[str, str]:
    context = " > ".join(dict.fromkeys(heading for item in evidence for heading in item.context))
    return context, " ".join(item.text for item in evidence)


def reversed_copy(claim: str, evidence: Sequence[Evidence]) -> Note | None:
    """Catches only a near copy with a "not" put in or taken out, never a reworded reversal."""
    said = _ending(claim)
    endings = [_ending(item.quote) for item in evidence]
    # A claim may join a rule and its exception, so any cited sentence can supply its "not".
    if _is_negative(said) in map(_is_negative, endings):
        return None
    for ending in endings:
        # "Not after 7 days" restates "within 7 days".
        if _BoundedMatcher(said, ending).ratio() >= _NEAR_COPY and _sides(said) == _sides(ending):
            return Note("verify.reversed")
    return None


class _BoundedMatcher(SequenceMatcher[str]):
    """Stops finding matches once its work is spent: difflib takes cubic time on repeats."""

    def __init__(self, one: str, other: str) -> None:
        super().__init__(None, one, other, autojunk=False)
        self._pairs_left = _MOST_PAIRS

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        assert ahi is not None and bhi is not None  # ratio() always gives them
        self._pairs_left -= (ahi - alo) * (bhi - blo)
        if self._pairs_left < 0:
            return Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def _ending(sentence: str) -> str:
    """Korean negates at the end of a sentence; English anywhere."""
    text = normalised(re.sub(r"\([^()]*\)", "", without_notes(sentence)))
    return text[-_ENDING:] if is_korean(text) else text


def _is_negative(ending: str) -> bool:
    return bool(NEGATION.search(ending[-_PREDICATE:] if is_korean(ending) else ending))


def _sides(text: str) -> list[str]:
    return [bound.side for _, bound in bounded_figures(text) if bound.side]
