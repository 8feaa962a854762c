"""Looks for a statement that fits a claim's case better than those it cites, and says otherwise:
another row or item, an exception, or a rule that has more of its words.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from rag.evidence.alternatives import Choice, choose
from rag.evidence.evidence import Evidence
from rag.evidence.grounds import Grounds
from rag.evidence.statements import alternatives_of, condition_of
from rag.messages import Note
from rag.models.cross_encoders import Entailment
from rag.search.query import Query
from rag.search.thresholds import BEYOND_DOUBT, CLEAR, CONFIRMED_LATER, CONTRADICTED
from rag.text.figures.finding import Figure, figures_in, normalised
from rag.text.polarity import denies
from rag.text.sentences import phrase_at
from rag.text.strings import shorten
from rag.text.terms import likeness
from rag.verify.cases import (
    case_of,
    exceptions_met,
    exclusion_of,
    may_be_the_aside,
    named_in,
    own_sentence_of,
    rules_out,
)
from rag.verify.figures import (
    Claimed,
    claimed_figures,
    in_place_of,
    is_comparable,
    misplacement,
    states,
    supports,
    unsupported_figure,
)
from rag.verify.meaning import worded
from rag.verify.outcome import Check, Fault

_MOST_RIVALS, _MOST_READ = 6, 2  # that are looked at; passes of the entailment model
_QUOTED, _KEY_CELLS = 200, 3
_HEDGED = re.compile("제외|다만|빼고|말고|지만|으나|않|아니|없")  # it may give the exception too
_NAMED = 0.6  # of a claim's words, in a rule of another clause that can tell against it


def other_rows_figure(text: str, claimed: Sequence[Claimed], grounds: Grounds) -> Note | None:
    """Names a figure of the cited row or item, where the `normalised` claim is about another."""
    for core, choice in _ruled_out(case_of(text), claimed, grounds):
        is_plain = core.is_row or choice.by_band or choice.is_whole
        if is_plain and (found := _other_figure(text, claimed, choice.fitting[:1])):
            own, other = found
            return misplacement(own, _key(core, own), other, _key(choice.fitting[0], own))
    return None


def overruled(
    text: str, claimed: Sequence[Claimed], grounds: Grounds, model: Entailment | None, own: float
) -> Fault | None:
    """Words cannot tell a rival from a rule on another side of the subject, so the model is asked.

    `own` is how well the claim follows from what it cites.
    """
    case, read = case_of(text), 0
    if fault := _excepted(text, case, claimed, grounds) or _of_one_row_only(
        text, case, claimed, grounds
    ):
        return fault
    if (
        model
        and own < BEYOND_DOUBT
        and (its := own_sentence_of(case, grounds.cited, grounds.rivals))
    ):
        return _fits_better(its, "meaning", is_contrary=False)
    for rival, kind in islice(_rivals(case, claimed, grounds), _MOST_RIVALS):
        if read >= _MOST_READ or (kind == "as_close" and (not model or own >= BEYOND_DOUBT)):
            break
        theirs = grounds.on([rival])
        found = _other_figure(text, claimed, theirs.cited)
        if found and (mended := _mended(text, *found, theirs)):
            read += 1
            # One that is only as close must bear its own figure out better than the cited one does.
            least = max(own, CONFIRMED_LATER) if kind == "as_close" else CONFIRMED_LATER
            if not model or model.chances(*worded(mended, theirs)).entailment >= least:
                return _fits_better(rival, "figures", is_contrary=kind != "as_close")
        if model and (kind == "of_its_rule" or (kind == "closer" and not found)):
            read += 1
            against = model.chances(*worded(text, theirs)).contradiction
            if against >= CONTRADICTED:
                return _fits_better(rival, "meaning", is_contrary=against >= CLEAR)
    return None


def _fits_better(rival: Evidence, check: Check, *, is_contrary: bool) -> Fault:
    reason = Note("verify.better_sentence", quote=shorten(rival.text, _QUOTED))
    return Fault(check, reason, is_contrary, rival=rival)


def _excepted(text: str, case: Query, claimed: Sequence[Claimed], grounds: Grounds) -> Fault | None:
    """The model takes a rule for proof of a case that its own exception names."""
    if (reader := grounds.reader) is None or _HEDGED.search(text) or denies(text):
        return None
    for rule in grounds.cores:
        if not denies(rule.quote) and (exclusion := exclusion_of(case, rule, reader)):
            return _fits_better(exclusion, "meaning", is_contrary=True)
        backed = [own.backing[0][0].text for own in claimed if own.backing]
        quote = normalised(rule.quote)
        if len(backed) == 1 and f"{backed[0]}(" in quote and may_be_the_aside(case, rule):
            return Fault("meaning", Note("verify.mixes_cases", quote=shorten(quote, _QUOTED)))
    return None


def _of_one_row_only(
    text: str, case: Query, claimed: Sequence[Claimed], grounds: Grounds
) -> Fault | None:
    """A row's figure holds for that row's case, and the claim must leave no other."""
    if (reader := grounds.reader) is None:
        return None
    rows = [core for core in grounds.cores if core.is_row]
    for row in rows:
        alternatives = alternatives_of(reader, row)
        choice = choose(case, alternatives, " | ".join(header for header, _ in row.cells))
        own = [one for one in claimed if states(row, one.figure)]
        # The case may come from another table, or fit a like row under another band.
        is_borrowed = not choice.is_named and any(other not in alternatives for other in rows)
        for other in choice.fitting:
            is_open = is_borrowed or (row in choice.fitting and _are_banded_twins(row, other))
            if is_open and other not in grounds.cited and _other_figure(text, own, [other]):
                return Fault(
                    "meaning", Note("verify.mixes_cases", quote=shorten(row.text, _QUOTED))
                )
    return None


def _are_banded_twins(one: Evidence, other: Evidence) -> bool:
    """Whether two rows have one label, under different bands."""
    if len(one.cells) < 3 or one.cells[0][0] or not one.cells[1][0]:
        return False
    return one.cells[0] != other.cells[0] and one.cells[1:2] == other.cells[1:2]


def _mended(text: str, own: Figure, other: Figure, theirs: Grounds) -> str | None:
    """The claim with the rival's figure, if the rival then bears out all of its figures."""
    mended = text[: own.start] + other.text + text[own.end :]
    claimed = claimed_figures(mended, theirs.cited)
    return None if unsupported_figure(mended, claimed, theirs.cited, "") else mended


def _rivals(
    case: Query, claimed: Sequence[Claimed], grounds: Grounds
) -> Iterator[tuple[Evidence, Literal["of_its_rule", "closer", "as_close"]]]:
    """The likeliest to matter first."""
    if (reader := grounds.reader) is None:
        return
    for _, choice in _ruled_out(case, claimed, grounds):
        yield choice.fitting[0], "of_its_rule"
    taken = {item.key for core in grounds.cited for item in alternatives_of(reader, core)}
    for core in grounds.cores:
        for exception in exceptions_met(case, core, reader):
            if exception.key not in taken:
                taken.add(exception.key)
                yield exception, "of_its_rule"
    taken |= {item.key for item in grounds.background}
    own = named_in(case, grounds.cited)
    others = [
        item for item in grounds.rivals if item.key not in taken and not rules_out(case, item)
    ]
    weighed = [(named_in(case, [*reader.lead_in(item), item]), item) for item in others]
    for named, item in sorted(weighed, key=lambda pair: -len(pair[0])):
        if own <= named and len(named) >= _NAMED * len(case.words) > 0:
            is_closer = own < named or _is_closer_twin(case, item, grounds)
            yield item, "closer" if is_closer else "as_close"


def _is_closer_twin(case: Query, rival: Evidence, grounds: Grounds) -> bool:
    """A heading that they share names the cases of both, so only their own words count."""
    is_beside = all(item.context == rival.context for item in grounds.cited)
    own, theirs = (named_in(case, items, headed=False) for items in (grounds.cited, [rival]))
    return is_beside and own < theirs


def _ruled_out(
    case: Query, claimed: Sequence[Claimed], grounds: Grounds
) -> Iterator[tuple[Evidence, Choice]]:
    """Each cited row or item that the case does not fit, with those that it does."""
    if (reader := grounds.reader) is None:
        return
    for core in grounds.cores:
        headers = " | ".join(header for header, _ in core.cells)
        choice = choose(case, alternatives_of(reader, core), headers)
        if not choice.fitting or any(item in grounds.cited for item in choice.fitting):
            continue
        # A claim that repeats its row's band beside a result has named that row.
        bounds = [own.figure for own in claimed if own.bound.side and states(core, own.figure)]
        has_its_band = any(not states(choice.fitting[0], figure) for figure in bounds)
        if not (has_its_band and sum(bool(own.backing) for own in claimed) > 1):
            yield core, choice


def _other_figure(
    text: str, claimed: Sequence[Claimed], rival: Sequence[Evidence]
) -> tuple[Figure, Figure] | None:
    """A figure of the claim that the rival lacks, and the one that it has in that place."""
    for own in claimed:
        if not own.backing or any(states(item, own.figure) for item in rival):
            continue
        others = [
            figure
            for item in rival
            for figure in in_place_of(item, own.figure)
            if not any(supports(figure, other.figure, []) for other in claimed)
        ]
        place = f"{own.backing[0][0].label} {phrase_at(text, own.figure.start)}"
        if others:
            return own.figure, max(others, key=lambda figure: likeness(figure.label, place))
    return None


def _key(evidence: Evidence, figure: Figure) -> str:
    """The words that say whose row or item it is."""
    first, *rest = normalised(condition_of(evidence)).split(" | ")[:_KEY_CELLS]
    names = [
        c for c in rest if not any(is_comparable(f, figure) or f.text == c for f in figures_in(c))
    ]
    return " ".join([first, *names])
