"""The review of answers that may rest on calculations and the web."""

from dataclasses import replace

from rag.agent.draft import Draft, DraftClaim
from rag.agent.review import Review
from rag.evidence.evidence import Evidence
from rag.sources.computed import with_inputs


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
