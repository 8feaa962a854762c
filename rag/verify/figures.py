"""The exact check: every figure of a claim stands in its evidence, by value and unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.text.figures.bounds import Bound, bounded_figures, conflict, end_named
from rag.text.figures.finding import Figure, Reading, figures_in, normalised
from rag.text.figures.units import PERIODS
from rag.verify.outcome import Fault
from rag.verify.stated_figures import CURRENCIES, StatedFigure, stated_figures

_MOST_NAMED = 6
# What follows a figure that is the user's own situation, and what follows a result.
_CONDITION = re.compile(
    r"[^,.\d]{0,24}?(?:면|경우|때|[어아여라해]도|지만|므로|니까|으니|는데|아니라|아닌|아닙)(?![가-힣]{2})"
)
_RESULT = re.compile(
    r"\s?(?:간|동안|이내|까지|안에|안으로|내에|내로)?\s?"
    r"(?:입니다|이다|이며|이고|이에요|예요|임\b|[.!]?$|[을를이가]?\s?(?:맞|드|받|지급|환불|보상|가능|부과))"
)
# "10일 전에 받은 상품", "7년 거주자": the figure describes a thing or a person.
_DESCRIBES = re.compile(
    r"\s?(?:전에|째|차|짜리|동안|간\s|된|지난|[가-힣]{2,4}(?:자|생|한|하신|중))"
)
_NAMES = re.compile(r"(?:짜리|어치)? [가-힣]{2,4}[은는이] ")
_OPENS_A_CONDITION = re.compile(
    r"\b(?:if|when|since|because|although|though|as|given|not|with|after|at|for)\b"
)


@dataclass(frozen=True)
class Claimed:
    """A figure of a claim, with the figures of the evidence that have its value and unit."""

    figure: Figure
    bound: Bound
    backing: list[StatedFigure]


def claimed_figures(text: str, evidence: Sequence[Evidence]) -> list[Claimed]:
    """The figures that a `normalised` claim must prove."""
    stated = [pair for item in evidence for pair in stated_figures(item)]
    dated = _one_of_each_year(stated)
    claimed = []
    for figure, bound in bounded_figures(text):
        if not figure.incidental:
            backing = [
                pair
                for pair in stated
                if supports(pair[0], figure, dated) or _same_rate(pair, (figure, bound))
            ]
            claimed.append(Claimed(figure, bound, backing))
    return claimed


def unsupported_figure(
    text: str, claimed: Sequence[Claimed], evidence: Sequence[Evidence], question: str
) -> Fault | None:
    """Why a figure of the `normalised` claim is not borne out, or None if all are."""
    asked = figures_in(normalised(question))
    has_result = any(own.backing for own in claimed)
    for own in claimed:
        figure = own.figure
        faults = [_misstated(own, stated, claimed, text) for stated in own.backing]
        if None in faults:
            continue
        if faults and faults[0]:
            return Fault("figures", faults[0], is_contrary=True)
        falls_in = [_falls_in(figure, item) for item in evidence]
        is_case = (
            has_result
            and not own.bound.side
            and _is_condition(figure, text, own.bound, has_result=True)
        )
        if is_case and True in falls_in:
            continue
        if is_case and False in falls_in and all(item.is_row for item in evidence):
            return Fault("figures", Note("verify.outside_row", figure=figure.text), True)
        if not any(supports(other, figure, []) for other in asked):
            stated = [f for item in evidence for f, _ in stated_figures(item)]
            instead = dict.fromkeys(f.text for f in stated if is_comparable(f, figure))
            # "4만 원 주문" may be a case of "3만 원 이상": unproven, but not contradicted.
            is_within = any(_falls_in(figure, item, even_negated=True) for item in evidence)
            may_be_case = is_within and not own.bound.side and _NAMES.match(text, figure.end)
            code = "verify.figure_differs" if instead else "verify.figure_absent"
            reason = Note(code, figure=figure.text, others=list(instead)[:_MOST_NAMED])
            return Fault("figures", reason, bool(instead) and not may_be_case)
        if not _is_condition(figure, text, own.bound, has_result=has_result):
            return Fault("figures", Note("verify.figure_from_question", figure=figure.text))
    return None


def _falls_in(figure: Figure, evidence: Evidence, *, even_negated: bool = False) -> bool | None:
    """Whether a case such as "7년이면" lies in the one range of that unit. None without one."""
    sides: dict[str, bool] = {}
    for other, bound in stated_figures(evidence):
        side = bound.end_of[0] if bound.end_of else bound.side
        pairs = [(v, w) for v, u in figure.readings for w, own in other.readings if u and u == own]
        for value, limit in pairs[:1]:
            if side in sides or (bound.negated and not bound.end_of and not even_negated):
                return None
            if (
                side in ("lower", "upper")
                and isinstance(value, Fraction)
                and isinstance(limit, Fraction)
            ):
                sides[side] = value > limit if side == "lower" else value < limit
    return all(sides.values()) if sides else None


def is_comparable(one: Figure, other: Figure) -> bool:
    """Whether one could stand in the other's place: both periods, both money, or of one unit."""
    return bool(_kinds(one) & _kinds(other))


def _kinds(figure: Figure) -> set[str]:
    units = {unit for _, unit in figure.readings if unit}
    return {"period" if u in PERIODS else "money" if u in CURRENCIES else u for u in units}


def _misstated(
    own: Claimed, stated: StatedFigure, claimed: Sequence[Claimed], text: str
) -> Note | None:
    figure, bound = own.figure, stated[1]
    if words := conflict(own.bound, bound):
        return Note("verify.other_bound", figure=figure.text, theirs=words[1], own=words[0])
    if bound.end_of is None:
        return None
    end, whole = bound.end_of
    named = end_named(figure, own.bound, text)
    others = [other for other in claimed if other is not own]
    ends = {b.end_of for other in others for _, b in other.backing if b.end_of}
    is_whole = any(other_end != end and other == whole for other_end, other in ends)
    # "3년 근속이면 10일" picks a case from "3~5년"; a day or an hour is a start or an end anyway.
    is_case = bool(others) and _is_condition(figure, text, own.bound, has_result=True)
    is_point = bool(_kinds(figure) & {"date", "time", "age"})
    if is_whole or named == end or own.bound.negated or is_case or (is_point and not named):
        return None
    return Note("verify.one_end_of_range", figure=figure.text, end=end, whole=whole)


def _same_rate(stated: StatedFigure, claimed: StatedFigure) -> bool:
    """주 2회 is two days a week."""
    if stated[1].per not in ("week", "month") or stated[1].per != claimed[1].per:
        return False
    readings = stated[0].readings | claimed[0].readings
    return readings == {(claimed[0].number, "times"), (claimed[0].number, "day")}


def _one_of_each_year(stated: Sequence[StatedFigure]) -> list[StatedFigure]:
    """Enough of the other figures to give a date its year, however many there are."""
    years = {v[0]: pair for pair in stated for v, _ in pair[0].readings if isinstance(v, tuple)}
    return list(years.values())


def supports(stated: Figure, claimed: Figure, others: Sequence[StatedFigure]) -> bool:
    if stated.readings & claimed.readings:
        return True
    if claimed.is_bare:
        years = {Fraction(v[0]) for v, _ in stated.readings if isinstance(v, tuple) and v[0]}
        return claimed.number in {stated.number, *years} or any(
            value == claimed.number for value, unit in stated.readings if unit in CURRENCIES
        )
    if stated.number == claimed.number and stated.open_units & {u for _, u in claimed.readings}:
        return True
    return any(_same_date(a, b, others) for a in stated.readings for b in claimed.readings)


def _same_date(stated: Reading, claimed: Reading, others: Sequence[StatedFigure]) -> bool:
    have, want = stated[0], claimed[0]
    if not isinstance(want, tuple):
        return False
    if not isinstance(have, tuple):  # English writes a year as a bare number
        return stated[1] is None and want[1:] == (None, None) and have == want[0]
    if have[0] is None and want[0] and want[1]:  # "2025. 4. 7. ~ 4. 11." names the year once
        dates = [v for figure, _ in others for v, _ in figure.readings if isinstance(v, tuple)]
        have = (want[0], *have[1:]) if any(date[0] == want[0] for date in dates) else have
    return all(part is None or part == other for part, other in zip(want, have, strict=True))


def _is_condition(figure: Figure, text: str, bound: Bound, *, has_result: bool) -> bool:
    """A figure from the question may be repeated as the user's situation, never as the result."""
    before, after = text[: figure.start], text[figure.end :]
    if re.match(r"\s?[이가은는]?\s?(?:아니|아닌|아닙)", after) or re.search(r"\bnot $", before):
        return True
    if re.search("[가-힣]", text):
        marked, is_result = _CONDITION.match(after), _RESULT.match(after)
    else:
        clause = re.split("[,.;]", before)[-1]
        marked = _OPENS_A_CONDITION.search(clause) if "," in after or " if " in before else None
        is_result = None if marked else re.search(r"\b(?:is|are|be|have|get|of|for) $", before)
    if is_result and not (marked and has_result):
        return False
    if bound.side == "upper":  # "60일 이내이면 됩니다" states a rule
        return bool(marked) and has_result
    return bool(marked) or (has_result and bool(_DESCRIBES.match(after)))
