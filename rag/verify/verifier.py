"""Decides whether evidence bears a claim out. No other package calls the single checks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol

from rag.errors import ModelError
from rag.evidence.grounds import Grounds
from rag.messages import Note
from rag.models.cross_encoders import Entailment
from rag.models.registry import ModelRegistry
from rag.search.thresholds import CONFIRMED
from rag.text.figures.finding import normalised
from rag.text.strings import shorten
from rag.verify.conditions import omitted_conditions
from rag.verify.figures import (
    better_fitting,
    claimed_figures,
    misplaced,
    swapped_term,
    unpaired_marks,
    unsupported_figure,
)
from rag.verify.meaning import not_entailed, premise_of, reversed_copy, unrelated, worded
from rag.verify.outcome import Check, Fault, Verification
from rag.verify.provenance import misattributed, without_own_places

Judge = Callable[[str, str], Note | None]  # from evidence and a claim to an objection

_MOST_RIVALS, _QUOTED = 2, 200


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
        text, cited = normalised(claim), grounds.cited
        claimed = claimed_figures(text, cited)
        exact: tuple[Check, ...] = ("provenance", "figures")
        if fault := unsupported_figure(text, claimed, cited, said):
            return Verification(exact, fault)
        if reason := unpaired_marks(cited):
            return Verification(exact, Fault("figures", reason))
        if reason := misplaced(text, claimed, grounds) or swapped_term(text, premise_of(grounds)):
            return Verification(exact, Fault("figures", reason, is_contrary=True))
        model, unchecked = self._entailment()
        for rival, mended in islice(better_fitting(text, claimed, grounds), _MOST_RIVALS):
            # Words alone cannot tell a rival from a rule on another side of the same subject.
            theirs = premise_of(Grounds([rival]))
            if model is None or model.chances(theirs, mended).entailment >= CONFIRMED:
                reason = Note("verify.better_sentence", quote=shorten(rival.text, _QUOTED))
                return Verification(exact, Fault("figures", reason, True), unchecked=unchecked)
        if model is None:
            reverse = reversed_copy(claim, cited)
            reason = reverse or unrelated(claim, cited, self.models)
            fault = Fault("meaning", reason, bool(reverse)) if reason else None
            return Verification(exact, fault, unchecked=unchecked)
        premise, hypothesis = worded(text, grounds)
        chances = model.chances(premise, hypothesis)
        fault = not_entailed(claim, premise, grounds, chances)
        return Verification((*exact, "meaning"), fault, entailment=chances.entailment)

    def _entailment(self) -> tuple[Entailment | None, Note | None]:
        try:
            return self.models.entailment(), None
        except ModelError as error:
            return None, error.note
