"""Judges the drafts that a model hands in. A failed claim goes back once, and is then dropped."""

import re
from dataclasses import dataclass, field, replace

from rag.agent.replies import Draft, DraftClaim
from rag.answers.answer import Answer, Dropped, Usage
from rag.answers.answering import Event, Request, Run, Services
from rag.answers.assembly import Conclusion, NoClaims, Supported, assemble
from rag.answers.choices import choices_among
from rag.evidence.evidence import Evidence
from rag.evidence.grounds import grounds_of
from rag.messages import Note
from rag.sources.computed import with_inputs
from rag.text.figures.finding import figures_in, normalised
from rag.text.markers import ends_sentence
from rag.text.terms import likeness

_LONGEST_CLAIM = 800
_SAME_CLAIM = 0.15
_LONGEST_TOPIC = 60
_MOST_EVIDENCE = 16  # citing everything must not make every figure "present"


@dataclass
class Review:
    """Takes a model's drafts of one answer, and keeps the claims that the Verifier passes."""

    request: Request
    run: Run
    services: Services
    has_looked: bool = False  # the model has used a tool
    finished: bool = False
    _sent_back: set[str] = field(default_factory=set)
    _supported: list[Supported] = field(default_factory=list)
    _dropped: list[Dropped] = field(default_factory=list)
    _missing: str | None = None
    _cases: tuple[int, ...] = ()
    _outcome: NoClaims = "out_of_steps"

    @property
    def is_mending(self) -> bool:
        """An answer has been judged, and its failed claims have gone back to the model."""
        return "claims" in self._sent_back

    def take(self, draft: Draft | None) -> str:
        """Judge a draft, and return what to tell the model."""
        if draft is None:
            self._outcome = "unverified"
            return self._once("form", "`claims` must be a list of {text, evidence}. Try again.")
        if not self.has_looked:
            if draft.small_talk:
                self._outcome, self.finished = "greeting", True
                return "Done."
            if "search" not in self._sent_back:
                self._judge(draft.claims)
                self._outcome = "unverified"
                return self._once(
                    "search",
                    "You have no evidence yet. Search, then call `answer`. If the user only "
                    "greeted you, call `answer` with small_talk true.",
                )
        earlier_supported, earlier_dropped = self._supported, self._dropped
        self._judge(draft.claims)
        self._cases = draft.cases or self._cases
        self._missing = self._topic(draft.missing) if draft.missing else None
        self._outcome = "unverified" if self._dropped or not self.has_looked else "not_found"
        if "claims" in self._sent_back:
            self._carry_over(earlier_supported, earlier_dropped)
        if not self._dropped:
            self.finished = True
            return "Done."
        faults = "\n".join(f'- "{claim.text}": {claim.reason}' for claim in self._dropped)
        return self._once(
            "claims",
            f"These claims failed verification:\n{faults}\nCall `answer` again with the whole "
            "answer. Cite the sentences that prove each claim, keep to their words and figures, "
            "or leave the claim out.",
        )

    def answer(self, usage: Usage) -> Answer:
        """The answer as the last draft left it."""
        # A case is offered only if a claim that passed covers it.
        cited = {item.key for claim in self._supported for item in claim.evidence}
        cases = [e for e in map(self.run.ledger.get, self._cases) if e and e.key in cited]
        conclusion = Conclusion(
            self._supported,
            self._dropped,
            self._missing,
            self._outcome,
            usage,
            choices=choices_among(cases),
        )
        return assemble(conclusion, self.request, self.run, self.services)

    def _once(self, kind: str, message: str) -> str:
        self.finished = kind in self._sent_back
        self._sent_back.add(kind)
        return message

    def _judge(self, claims: tuple[DraftClaim, ...]) -> None:
        self._supported, self._dropped = [], []
        for claim in dict.fromkeys(claims):
            verdict = self._verdict(claim)
            if isinstance(verdict, Supported):
                self._supported.append(verdict)
            else:
                self._dropped.append(Dropped(claim.text, verdict))
                self.run.report(
                    Event("rejected", "answer", {"text": claim.text, "reason": verdict})
                )

    def _carry_over(self, supported: list[Supported], dropped: list[Dropped]) -> None:
        """A model asked to mend a claim may resend only that claim, or only the others."""
        earlier: list[Supported | Dropped] = [*supported, *dropped]
        resent: list[Supported | Dropped] = [*self._supported, *self._dropped]
        replaced = []
        for claim in resent:
            closest = max(earlier, key=lambda old: likeness(old.text, claim.text))
            # Where there was only one claim, whatever comes back stands for it.
            if len(earlier) == 1 or likeness(closest.text, claim.text) >= _SAME_CLAIM:
                replaced.append(closest)
        self._supported = [c for c in supported if c not in replaced] + self._supported
        self._dropped = [c for c in dropped if c not in replaced] + self._dropped

    def _verdict(self, claim: DraftClaim) -> Supported | Note:
        if not re.search(r"\w", claim.text):
            return Note("verify.says_nothing")
        if len(claim.text) > _LONGEST_CLAIM or len(claim.numbers) > _MOST_EVIDENCE:
            return Note("verify.too_long")
        ledger, named = self.run.ledger, []
        for number in claim.numbers:
            if (item := ledger.get(number)) is None:
                return Note("verify.never_shown", number=number)
            named.append(item)
        grounds = grounds_of(self.services.reader, named, seen=ledger)
        found = self.services.verifier.verify(claim.text, grounds, said=self.request.said)
        self.run.note_checks(found)
        if fault := found.fault:
            advised = Note("verify.with_advice", reason=fault.reason, advice=fault.advice)
            return advised if fault.advice else fault.reason
        return Supported(claim.text, grounds.cited, found.conditions, found.checks)

    def _topic(self, missing: str) -> str:
        """The model's name for what it did not find, if that cannot be smuggling in an answer."""
        asked = {figure.text for figure in figures_in(normalised(self.request.question))}
        named = {figure.text for figure in figures_in(normalised(missing))}
        is_topic = len(missing) <= _LONGEST_TOPIC and not ends_sentence(missing)
        return missing if is_topic and named <= asked else ""


# The review of answers that may rest on calculations and the web.


class SourcedReview(Review):
    """Cites a calculation with its inputs, and a web result with no clause beside it."""

    def take(self, draft: Draft | None) -> str:
        return super().take(draft and replace(draft, claims=tuple(map(self._whole, draft.claims))))

    def _whole(self, claim: DraftClaim) -> DraftClaim:
        """Cites a calculation's inputs with it, and lends no clause's authority to the web."""
        ledger = self.run.ledger
        cited = [item for number in claim.numbers if (item := ledger.get(number))]
        if len(cited) < len(claim.numbers):
            return claim  # to be rejected as it stands
        cited = [item for item in cited if _is_outside(item)] or cited
        return replace(claim, numbers=tuple(dict.fromkeys(map(ledger.show, with_inputs(cited)))))


def _is_outside(evidence: Evidence) -> bool:
    return any(item.citations[0].kind == "web" for item in with_inputs([evidence]))
