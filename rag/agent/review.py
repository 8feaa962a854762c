"""Checks the drafts that a model hands in. A claim that fails goes back once, by itself. If it
fails again, the clause that it cited is shown in its place.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rag.agent.replies import Draft, DraftClaim
from rag.answers.answer import Dropped
from rag.answers.answering import Event, Request, Run, Services
from rag.answers.assembly import NoClaims, Outcome, Supported
from rag.answers.layout import by_clause
from rag.evidence.evidence import Evidence
from rag.evidence.grounds import grounds_of
from rag.messages import Note
from rag.search.cases import asks
from rag.sources.computed import with_inputs
from rag.text.figures.finding import figures_in, normalised
from rag.text.markers import ends_sentence
from rag.text.strings import squash
from rag.text.terms import likeness
from rag.verify.outcome import Fault, Reasoning, Verification

_LONGEST_CLAIM = 800
_MENDS, _REPEATS = 0.15, 0.8  # the likeness of a claim to an earlier one that it stands for
_LONGEST_TOPIC = 60
_MOST_EVIDENCE = 16  # citing everything must not make every figure "present"
_UNSOURCED = ("verify.working_unsourced", "verify.figure_absent", "verify.figure_differs")
_MOST_TO_READ = 3  # clauses


@dataclass(frozen=True)
class _Checked:
    """A model's claim, and what the Verifier made of it."""

    claim: DraftClaim
    found: Verification


@dataclass
class Review:
    """Takes a model's drafts of one answer, and keeps the claims that the Verifier passes."""

    request: Request
    run: Run
    services: Services
    has_looked: bool = False  # the model has used a tool
    finished: bool = False
    _sent_back: set[str] = field(default_factory=set)
    _checked: list[_Checked] = field(default_factory=list)
    _missing: str | None = None
    _cases: tuple[str, ...] = ()
    _otherwise: NoClaims = "out_of_steps"

    def __post_init__(self) -> None:
        # What a check finds beside the cited text is told to the model, and to the judge.
        self.services = self.services.for_a_model()

    @property
    def has_passed_any(self) -> bool:
        """Whether a claim has passed, while the model mends another."""
        return any(not own.found.fault for own in self._checked)

    def take(self, draft: Draft | None) -> str:
        """Checks a draft, and returns what to tell the model."""
        if draft is None:
            self._otherwise = "unverified"
            return self._once("form", "`claims` must be a list of {text, evidence}. Try again.")
        if not self.has_looked and (reminder := self._unsearched(draft)):
            return reminder
        self._checked = self._merged(self._check(draft.claims))
        self._cases = draft.cases or self._cases
        self._missing = self._topic(draft.missing) if draft.missing else self._missing
        faults = [(own.claim, fault) for own in self._checked if (fault := own.found.fault)]
        self._otherwise = "unverified" if faults or not self.has_looked else "not_found"
        if not faults:
            self.finished = True
            return "Done."
        listed = "\n".join(f'- "{claim.text}": {_advised(fault)}' for claim, fault in faults)
        return self._once(
            "claims",
            f"These claims failed:\n{listed}\nCall `answer` again with only these, mended. "
            "The others are kept. Leave out one that is wrong.",
        )

    def outcome(self) -> Outcome:
        """The answer as the last draft left it."""
        passed = [own.found for own in self._checked if not own.found.fault]
        failed = [own for own in self._checked if own.found.fault]
        supported = [
            Supported(own.claim, own.grounds.cited, own.conditions, own.checks, own.reasoning)
            for own in passed
        ]
        cited = {item.key for claim in supported for item in claim.evidence}
        # A case is offered only in the words of a claim that passed.
        said = squash(" ".join(own.claim for own in passed)).casefold()
        named = [case for case in dict.fromkeys(self._cases) if len(case) <= _LONGEST_TOPIC]
        cases = tuple(case for case in named if squash(case).casefold() in said)
        unread = [e for own in failed for e in self._named(own.claim) if not e.is_only_a_place]
        opening = self._checked[0] if self._checked else None
        return Outcome(
            supported,
            [Dropped(own.claim.text, _advised(f)) for own in failed if (f := own.found.fault)],
            self._missing,
            self._otherwise,
            to_read=by_clause([item for item in unread if item.key not in cited])[:_MOST_TO_READ],
            choices=cases if len(cases) == len(named) > 1 else (),
            lost_its_verdict=bool(opening and opening.found.fault and opening.found.reasoning),
        )

    def _unsearched(self, draft: Draft) -> str | None:
        """What to tell a model that answers before it has looked."""
        is_reminded = "search" in self._sent_back
        if draft.small_talk and (is_reminded or not asks(self.request.question)):
            self._otherwise, self.finished = "greeting", True
            return "Done."
        if is_reminded:
            return None
        self._otherwise = "unverified"
        return self._once(
            "search",
            "You have no evidence yet. Search, then call `answer`. Only if the user asks for no "
            "information at all, call `answer` with small_talk true.",
        )

    def _once(self, kind: str, message: str) -> str:
        self.finished = kind in self._sent_back
        self._sent_back.add(kind)
        return message

    def _check(self, claims: Sequence[DraftClaim]) -> list[_Checked]:
        """One that has been checked before is not put to the judge again, in hope of more luck."""
        known = {own.claim: own for own in self._checked}
        new = [claim for claim in dict.fromkeys(claims) if claim not in known]
        kept = [own.found.claim for own in self._checked if not own.found.fault]
        verified: list[Verification] = []
        earlier = [own.claim for own in self._checked if not own.found.fault]
        for claim in new:
            verified.append(found := self._verified(claim))
            lacks_a_figure = found.fault and found.fault.reason.code in _UNSOURCED
            if lacks_a_figure and any(own.working for own in earlier):
                found = self._verified(_going_on_from(earlier, claim))
                verified[-1] = verified[-1] if found.fault else found
            earlier += [] if verified[-1].fault else [claim]
        judged = self.services.verifier.judged(verified, self.request.said, kept)
        for claim, found in zip(new, judged, strict=True):
            known[claim] = _Checked(claim, found)
            self.run.note_checks(found)
            if found.fault:
                detail = {"text": claim.text, "reason": _advised(found.fault)}
                self.run.report(Event("rejected", "answer", detail))
        return [known[claim] for claim in dict.fromkeys(claims)]

    def _merged(self, resent: Sequence[_Checked]) -> list[_Checked]:
        """A mended claim takes the place of the one that it mends, so the verdict stays first."""
        earlier = self._checked
        places: list[list[_Checked]] = [[] for _ in earlier]
        failed = [at for at, own in enumerate(earlier) if own.found.fault]
        added: list[_Checked] = []
        for own in resent:
            alike = [likeness(old.claim.text, own.claim.text) for old in earlier]
            at = max(range(len(earlier)), key=alike.__getitem__, default=None)
            if at is not None and alike[at] < _REPEATS:
                at = max(failed, key=alike.__getitem__, default=None)
                is_the_only = len(failed) == len(resent) == 1
                if at is not None and alike[at] < _MENDS and not is_the_only:
                    shared = set(earlier[at].claim.numbers) & set(own.claim.numbers)
                    at = at if shared else None
            (added if at is None else places[at]).append(own)
        return [*(own for at, new in enumerate(places) for own in new or [earlier[at]]), *added]

    def _verified(self, claim: DraftClaim) -> Verification:
        reason = None
        if not re.search(r"\w", claim.text):
            reason = Note("verify.says_nothing")
        elif len(claim.text) > _LONGEST_CLAIM or len(claim.numbers) > _MOST_EVIDENCE:
            reason = Note("verify.too_long")
        elif unseen := [number for number in claim.numbers if not self.run.ledger.get(number)]:
            reason = Note("verify.never_shown", number=unseen[0])
        if reason:
            return Verification((), Fault("provenance", reason))
        grounds = grounds_of(self.services.reader, self._named(claim), seen=self.run.ledger)
        reasoning = Reasoning(claim.facts, claim.working)
        return self.services.verifier.verify(
            claim.text, grounds, said=self.request.said, reasoning=reasoning
        )

    def _named(self, claim: DraftClaim) -> list[Evidence]:
        """With a calculation come its inputs. The web is lent no clause's authority."""
        named = [item for n in claim.numbers[:_MOST_EVIDENCE] if (item := self.run.ledger.get(n))]
        return list(with_inputs([item for item in named if _is_outside(item)] or named))

    def _topic(self, missing: str) -> str:
        """The model's name for what it did not find, if that cannot be smuggling in an answer."""
        asked = {figure.text for figure in figures_in(normalised(self.request.question))}
        named = {figure.text for figure in figures_in(normalised(missing))}
        is_topic = len(missing) <= _LONGEST_TOPIC and not ends_sentence(missing)
        return missing if is_topic and named <= asked else ""


def _going_on_from(earlier: Sequence[DraftClaim], claim: DraftClaim) -> DraftClaim:
    """A claim may use an earlier one's result. It then rests on that working and evidence too."""
    chain = [*(own for own in earlier if own.working), claim]
    return replace(
        claim,
        numbers=tuple(dict.fromkeys(number for own in chain for number in own.numbers)),
        working=tuple(dict.fromkeys(line for own in chain for line in own.working)),
    )


def _advised(fault: Fault) -> Note:
    advised = Note("verify.with_advice", reason=fault.reason, advice=fault.advice)
    return advised if fault.advice else fault.reason


def _is_outside(evidence: Evidence) -> bool:
    return any(item.citations[0].kind == "web" for item in with_inputs([evidence]))
