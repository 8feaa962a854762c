"""Decides whether evidence bears a claim out. No other package calls the single checks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from rag.errors import ModelError
from rag.evidence.grounds import Grounds
from rag.messages import Note
from rag.models.cross_encoders import Entailment
from rag.models.registry import ModelRegistry
from rag.search.thresholds import CLEAR, CONFIRMED
from rag.text.figures.finding import normalised
from rag.text.pairs import unpaired
from rag.verify.cases import case_of, named_in
from rag.verify.conditions import omitted_conditions
from rag.verify.figures import (
    claimed_figures,
    in_place_of,
    misplaced,
    swapped_term,
    unpaired_marks,
    unsupported_figure,
)
from rag.verify.meaning import doubt_of, not_entailed, premise_of, reversed_copy, unrelated, worded
from rag.verify.outcome import Check, Fault, Verification
from rag.verify.provenance import misattributed, without_own_places
from rag.verify.rivals import other_rows_figure, overruled

Judge = Callable[[str, str], Note | None]  # from evidence and a claim to an objection

# The entailment model's own misgivings, as against those that code has found.
_ESTIMATES = ("verify.contradicted", "verify.words_lacking", "verify.does_not_follow")


class Verifier(Protocol):
    """Judges claims. It keeps nothing between calls, and many threads may share it."""

    def verify(self, claim: str, grounds: Grounds, *, said: str = "") -> Verification:
        """Runs the checks until one fails.

        `said` is what the user has said, whose figures the claim may repeat as conditions.
        """


@dataclass(frozen=True)
class CodeVerifier:
    """`Verifier` that checks provenance and figures exactly, and meaning by entailment."""

    models: ModelRegistry
    judge: Judge | None = None

    def verify(self, claim: str, grounds: Grounds, *, said: str = "") -> Verification:
        if reason := misattributed(claim, grounds.cited):
            return Verification(("provenance",), Fault("provenance", reason))
        found = self._content(without_own_places(claim, grounds.cited), grounds, said)
        if self.judge and not found.fault:
            objection = self.judge(premise_of(grounds), claim)
            fault = Fault("judge", objection) if objection else None
            found = replace(found, checks=(*found.checks, "judge"), fault=fault)
        if found.fault:
            return found
        return replace(found, conditions=omitted_conditions(claim, grounds.cited, said))

    def _content(self, claim: str, grounds: Grounds, said: str) -> Verification:
        """A claim that pairs several cases with their outcomes is judged a case at a time."""
        if all(item.is_only_a_place for item in grounds.cited):
            return Verification(("provenance",), Fault("provenance", Note("verify.only_a_heading")))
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
        model, unchecked = self._entailment()
        if model is None:
            reverse = reversed_copy(claim, cited)
            reason = reverse or unrelated(claim, cited, self.models)
            fault = Fault("meaning", reason, bool(reverse)) if reason else None
            fault = overruled(text, claimed, grounds, None, 0) or fault
            return Verification(exact, fault, unchecked=unchecked)
        chances = model.chances(premise, hypothesis)
        fault = (
            not_entailed(claim, premise, grounds, chances)
            or overruled(text, claimed, grounds, model, chances.entailment)
            or doubt_of(claim, grounds, chances)
        )
        return Verification((*exact, "meaning"), fault, entailment=chances.entailment)

    def _entailment(self) -> tuple[Entailment | None, Note | None]:
        try:
            return self.models.entailment(), None
        except ModelError as error:
            return None, error.note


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
