"""Decides whether evidence bears a claim out. No other package calls the single checks.

Code's exact checks come first, and are final. The entailment model then decides the plain claims
that it is sure of. All other claims, and every conclusion, go to a judge in one call.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from rag.errors import ModelError
from rag.evidence.grounds import Grounds
from rag.messages import Note
from rag.models.cross_encoders import Entailment
from rag.models.registry import ModelRegistry
from rag.search.cases import read_case
from rag.search.thresholds import CLEAR, CONFIRMED, NEEDS_NO_JUDGE
from rag.text.figures.dates import Calendar
from rag.text.figures.finding import normalised
from rag.text.pairs import unpaired
from rag.verify.cases import case_of, named_in
from rag.verify.conclusions import examined, is_conclusion, repeats_the_asker
from rag.verify.conditions import omitted_conditions
from rag.verify.crosses import crossed_out
from rag.verify.figures import (
    claimed_figures,
    in_place_of,
    misplaced,
    swapped_term,
    unpaired_marks,
    unsupported_figure,
)
from rag.verify.meaning import doubt_of, not_entailed, reversed_copy, unrelated, worded
from rag.verify.outcome import Check, Fault, Reasoning, Verification
from rag.verify.provenance import misattributed, without_own_places
from rag.verify.rivals import other_rows_figure, overruled

# From claims, what the asker said and the answer's other sentences, to the objection (or None) to
# each claim that it ruled on, by its position. A judge that is not believed has ruled on none.
Judge = Callable[[Sequence[Verification], str, Sequence[str]], dict[int, Note | None]]

# The entailment model's own misgivings, as against those that code has found.
_ESTIMATES = ("verify.contradicted", "verify.does_not_follow")
_FROM_THE_ASKER = "verify.figure_from_question"
# A figure that is not in the cited words, but may have another source.
_UNBACKED = ("verify.figure_absent", "verify.figure_differs", "verify.outside_row", _FROM_THE_ASKER)
_NO_REASONING = Reasoning()


class Verifier(Protocol):
    """Checks the claims of one answer or one text."""

    def verify(
        self, claim: str, grounds: Grounds, *, said: str = "", reasoning: Reasoning = _NO_REASONING
    ) -> Verification:
        """Runs the checks that stay on this machine, until one fails.

        `said` is all that the asker has said. A conclusion that passes still lacks "meaning".
        """

    def judged(
        self, found: Sequence[Verification], said: str = "", kept: Sequence[str] = ()
    ) -> list[Verification]:
        """The same claims, after the judge has ruled on those that need it.

        `kept` are the claims of the same answer that have passed already.
        """


@dataclass(frozen=True)
class CodeVerifier:
    """`Verifier` that checks provenance, figures and working exactly, and meaning by models."""

    models: ModelRegistry
    calendar: Calendar
    judge: Judge | None = None

    def verify(
        self, claim: str, grounds: Grounds, *, said: str = "", reasoning: Reasoning = _NO_REASONING
    ) -> Verification:
        reason = misattributed(claim, grounds.cited)
        if not reason and all(item.is_only_a_place for item in grounds.cited):
            reason = Note("verify.only_a_heading")
        if reason:
            return Verification(("provenance",), Fault("provenance", reason), claim=claim)
        # With no asker, as in `rag check`, a "yes" answers nothing that is known.
        if (said or reasoning.working) and is_conclusion(claim, reasoning, grounds.cited):
            return self._conclusion(claim, grounds, said, reasoning)
        found = replace(self._content(claim, grounds, said), claim=claim, grounds=grounds)
        fault = found.fault
        is_unbacked = fault is not None and fault.reason.code in _UNBACKED
        if is_unbacked and repeats_the_asker(claim, grounds.cited, said):
            return self._conclusion(claim, grounds, said, reasoning)
        if fault and (fault.is_doubt or is_unbacked):
            # The checks stopped at this fault, and a judge may overrule it only if no figure fails.
            exact = examined(claim, grounds, reasoning, said, self.calendar)
            if exact.fault:
                return replace(found, fault=exact.fault if fault.is_doubt else fault)
            fault = replace(fault, is_doubt=fault.reason.code != "verify.outside_row")
            found = replace(found, fault=fault, grounds=exact.grounds)
        return replace(found, conditions=omitted_conditions(claim, grounds.cited, said))

    def judged(
        self, found: Sequence[Verification], said: str = "", kept: Sequence[str] = ()
    ) -> list[Verification]:
        has_a_case = bool(said) and _states_a_case(said)
        places = [
            at
            for at, own in enumerate(found)
            if (not own.fault or own.fault.is_doubt)
            # The opening claim is read as the verdict, which only a judge can hold to the case.
            and (self.models.settings.judge or _is_in_doubt(own) or (at == 0 and has_a_case))
        ]
        others = [own.claim for at, own in enumerate(found) if at not in places and not own.fault]
        asked = [found[at] for at in places]
        rulings = self.judge(asked, said, [*kept, *others]) if self.judge and asked else {}
        judged = list(found)
        for position, at in enumerate(places):
            if position in rulings:
                judged[at] = _ruled(found[at], rulings[position])
            elif found[at].reasoning:
                judged[at] = self._unjudged(found[at], said)
        return judged

    def _conclusion(
        self, claim: str, grounds: Grounds, said: str, reasoning: Reasoning
    ) -> Verification:
        exact = examined(claim, grounds, reasoning, said, self.calendar)
        checks: list[Check] = ["provenance", "figures"]
        if reasoning.working:
            checks.append("working")
        marks = unpaired_marks(grounds.cited)
        return Verification(
            tuple(checks),
            exact.fault or (Fault("figures", marks) if marks else None),
            claim=exact.claim,
            grounds=exact.grounds,
            reasoning=exact.reasoning,
        )

    def _unjudged(self, found: Verification, said: str) -> Verification:
        """A conclusion that no judge has read gets no tick. Nor is it shown if it seems wrong."""
        assert found.reasoning
        if found.reasoning.working:  # the entailment model cannot follow a sum
            return found
        fault = self._content(found.claim, found.grounds, said).fault
        if fault and not fault.is_contrary and fault.reason.code != _FROM_THE_ASKER:
            reason = unrelated(found.claim, found.grounds.cited, self.models)
            fault = Fault("meaning", reason) if reason else None
        return replace(found, fault=fault)

    def _content(self, claim: str, grounds: Grounds, said: str) -> Verification:
        """A claim that pairs several cases with their outcomes is judged a case at a time."""
        claim = without_own_places(claim, grounds.cited)
        parts, found = unpaired(claim), []
        for part in parts:
            own = _narrowed(normalised(part), grounds, is_a_part=len(parts) > 1)
            found.append(last := self._one_case(part, own, said))
            if last.fault and last.fault.reason.code not in _ESTIMATES:
                return last
        worst = min(found, key=lambda one: (not one.fault, one.entailment or 0))
        if worst.fault and len(parts) > 1:  # a part may read badly without the rest
            whole = self._one_case(claim, grounds, said)
            is_denied = any(o.fault and o.fault.reason.code == _ESTIMATES[0] for o in found)
            if not whole.fault and (whole.entailment or 0) >= (CLEAR if is_denied else CONFIRMED):
                return whole
        return worst

    def _one_case(self, claim: str, grounds: Grounds, said: str) -> Verification:
        text, cited = normalised(claim), grounds.cited
        claimed = claimed_figures(text, cited)
        exact: tuple[Check, ...] = ("provenance", "figures")
        if fault := unsupported_figure(text, claimed, cited, said):
            return Verification(exact, fault)
        if reason := unpaired_marks(cited):
            return Verification(exact, Fault("figures", reason))
        premise, hypothesis = worded(text, grounds)
        if reason := (
            misplaced(text, claimed, cited)
            or other_rows_figure(text, claimed, grounds)
            or swapped_term(text, premise)
        ):
            return Verification(exact, Fault("figures", reason, is_contrary=True))
        if reason := crossed_out(claim, grounds):
            return Verification(exact, _doubt(Fault("meaning", reason)))
        model, unchecked = self._entailment()
        if model is None:
            reverse = reversed_copy(claim, cited)
            reason = reverse or unrelated(claim, cited, self.models)
            fault = Fault("meaning", reason, bool(reverse)) if reason else None
            fault = overruled(text, claimed, grounds, None, 0) or fault
            return Verification(exact, _doubt(fault), unchecked=unchecked)
        chances = model.chances(premise, hypothesis)
        fault = (
            not_entailed(grounds, chances)
            or overruled(text, claimed, grounds, model, chances.entailment)
            or doubt_of(claim, grounds, chances)
        )
        return Verification((*exact, "meaning"), _doubt(fault), entailment=chances.entailment)

    def _entailment(self) -> tuple[Entailment | None, Note | None]:
        try:
            return self.models.entailment(), None
        except ModelError as error:
            return None, error.note


def _doubt(estimated: Fault | None) -> Fault | None:
    return estimated and replace(estimated, is_doubt=True)


def _states_a_case(said: str) -> bool:
    case = read_case(said)
    return bool(case.story or case.assumed or any(figure.number for figure in case.figures))


def _is_in_doubt(found: Verification) -> bool:
    return bool(found.fault) or (found.entailment or 0) < NEEDS_NO_JUDGE


def _ruled(found: Verification, objection: Note | None) -> Verification:
    exact = (check for check in found.checks if check != "meaning")
    fault = Fault("judge", objection) if objection else None
    return replace(found, checks=(*exact, "meaning", "judge"), fault=fault, unchecked=None)


def _narrowed(text: str, grounds: Grounds, *, is_a_part: bool) -> Grounds:
    """What is cited for another figure or case than the claim's can only tell against it."""
    cores = grounds.cores
    if len(cores) < 2:
        return grounds
    figures = [own.figure for own in claimed_figures(text, grounds.cited)]
    own = [grounds.on([core]).cited for core in cores]
    backs = [any(c.backing for c in claimed_figures(text, cited)) for cited in own]
    differs = [any(any(in_place_of(e, f)) for e in cited for f in figures) for cited in own]
    kept = [at for at in range(len(cores)) if backs[at] or not (differs[at] and any(backs))]
    if is_a_part and not any(backs):
        named = [len(named_in(case_of(text), cited)) for cited in own]
        kept = [at for at in kept if named[at] == max(named)]
    return grounds.on([cores[at] for at in kept]) if len(kept) < len(cores) else grounds
