"""A figure belongs to something: its column, its row, its part of a sentence, its clause."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rag.evidence.evidence import Evidence
from rag.evidence.grounds import Grounds
from rag.messages import Note
from rag.text.figures.finding import Figure, normalised, without_figures
from rag.text.parts import phrase_at
from rag.text.strings import shorten, squash
from rag.text.words import topic_words
from rag.verify.figures import Claimed, is_comparable, supports
from rag.verify.stated_figures import stated_figures

_NAMED = 0.5  # of the words that set a label apart, in a claim that is about it
_KEY_CELLS = 3
_QUOTED = 120  # characters of a rival, in a reason
_SEVERAL_MARKS = re.compile(r"[○◯●◎✓✔√O](?:\s+[○◯●◎✓✔√O])+")


def unpaired_marks(cited: Sequence[Evidence]) -> Note | None:
    """A cell of several marks stands for several lines, and which has which is lost."""
    cells = ((header, value.strip()) for item in cited for header, value in item.cells)
    for header, value in cells:
        if _SEVERAL_MARKS.fullmatch(value):
            return Note("verify.unpaired_marks", cell=f"{header}: {value}")
    return None


def misplaced(text: str, claimed: Sequence[Claimed], grounds: Grounds) -> Note | None:
    """Names a figure that the claim gives to another cell, part or row than its own."""
    for own in (own for own in claimed if own.backing):
        phrase = phrase_at(text, own.figure.start)
        labels = " | ".join(_label(figure) for figure, _ in own.backing)
        sources = [item for item in grounds.cited if _states(item, own.figure)]
        if not all(figure.label for figure, _ in own.backing):
            continue  # it stands in a heading, which all that is under it shares
        for item in sources:
            for other in _alternatives(item, own.figure):
                is_apart = all(other.label != figure.label for figure, _ in own.backing)
                is_said = any(
                    supports(other, c.figure, []) and phrase_at(text, c.figure.start) == phrase
                    for c in claimed
                )
                if is_apart and not is_said and _is_about(_label(other), labels, phrase, text):
                    return _reason(own.figure, own.backing[0][0].label, other, other.label)
        if not sources or not all(item.is_row for item in sources):
            continue
        keys = " | ".join(_key(item, own.figure) for item in sources)
        for row in (*grounds.cited, *grounds.rivals):
            if row.shares_table_with(sources[0]) and not _states(row, own.figure):
                others = list(_alternatives(row, own.figure))
                key = _key(row, own.figure)
                names = (key, _key(row, own.figure, cells=1))  # later cells may dilute the first
                if others and any(_is_about(name, keys, phrase, text) for name in names):
                    return _reason(own.figure, keys, _in_column_of(own, others), key)
    return None


def better_fitting(
    text: str, claimed: Sequence[Claimed], grounds: Grounds
) -> Iterator[tuple[Evidence, str]]:
    """Sentences with another figure, and with more of the claim's words than its own has.

    Each comes with the claim as it would read with that figure.
    """
    words = topic_words(without_figures(text))
    for own in (own for own in claimed if own.backing):
        # Evidence that gives no such figure is cited for the subject, as a lead-in is.
        unused = [e for e in grounds.cited if not any(_states(e, c.figure) for c in claimed)]
        others = [e for e in unused if any(_alternatives(e, own.figure))]
        leaned_on = [e for e in (*grounds.cited, *grounds.background) if e not in others]
        had = _found(words, " ".join(e.text for e in leaned_on))
        for rival in (*others, *grounds.rivals):
            if had and _found(words, rival.text) > had and not _states(rival, own.figure):
                for figure in islice(_alternatives(rival, own.figure), 1):
                    yield rival, text[: own.figure.start] + figure.text + text[own.figure.end :]


def _alternatives(evidence: Evidence, figure: Figure) -> Iterator[Figure]:
    """Its own figures that could stand in this one's place."""
    stated = list(stated_figures(evidence))
    # A threshold is no alternative to an amount.
    roles = {bound.side == "lower" for own, bound in stated if supports(own, figure, [])}
    for other, bound in stated:
        is_other = not other.incidental and not supports(other, figure, [])
        if roles and (bound.side == "lower") not in roles:
            continue
        if other.label and is_other and is_comparable(other, figure):
            yield other


def _states(evidence: Evidence, figure: Figure) -> bool:
    return any(supports(other, figure, []) for other, _ in stated_figures(evidence))


def _label(figure: Figure) -> str:
    return figure.label.replace(figure.text, " ")


def _key(row: Evidence, figure: Figure, cells: int = _KEY_CELLS) -> str:
    """The cells that say whose row it is."""
    valued = {f.text for f, _ in stated_figures(row) if f.label and is_comparable(f, figure)}
    first, *rest = [normalised(value) for _, value in row.cells][:cells] or [""]
    names = [first, *(value for value in rest if without_figures(value).strip())]  # no amounts
    return " ".join(name for name in names if not any(v in name for v in valued))


def _in_column_of(own: Claimed, others: list[Figure]) -> Figure:
    column = _label(own.backing[0][0])
    return next((figure for figure in others if _label(figure) == column), others[0])


def _is_about(theirs: str, own: str, phrase: str, claim: str) -> bool:
    """Whether the claim names what sets `theirs` apart, and nothing that sets `own` apart."""
    their_words = set(topic_words(theirs)) - _found(topic_words(theirs), own)
    own_words = set(topic_words(own)) - _found(topic_words(own), theirs)
    if not (their_words and own_words):
        return False
    for text in (phrase, claim):  # the subject may stand in an earlier phrase
        if _found([w if w.isascii() else w[:2] for w in own_words], text):
            return False
        if named := _found(their_words, text):
            return len(named) >= _NAMED * len(their_words)
    return False


def _found(words: Iterable[str], text: str) -> set[str]:
    squashed = squash(text).lower()
    return {word for word in words if word.removesuffix("s") in squashed}


def _reason(figure: Figure, label: str, other: Figure, their_label: str) -> Note:
    own, theirs = (shorten(text.strip(" ,|"), _QUOTED) for text in (label, their_label))
    return Note(
        "verify.figure_misplaced", figure=figure.text, own=own, theirs=theirs, other=other.text
    )
