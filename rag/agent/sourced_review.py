"""The review of answers that may rest on calculations and the web."""

from dataclasses import replace

from rag.agent.draft import Draft, DraftClaim
from rag.agent.review import Review
from rag.answers.answer import Answer, Usage
from rag.answers.evidence import Evidence
from rag.answers.rendering import kind_label
from rag.sources.computed import with_inputs

_NOT_POLICY = (
    "※ 외부 출처는 웹 검색 결과이며, 색인된 문서의 규정이 아닙니다.",
    "Note: an outside source is a web search result, not a rule of the indexed documents.",
)


class SourcedReview(Review):
    def take(self, draft: Draft | None) -> str:
        return super().take(draft and replace(draft, claims=tuple(map(self._whole, draft.claims))))

    def answer(self, model: str, usage: Usage) -> Answer:
        answer, korean = super().answer(model, usage), self.inquiry.korean
        web = {n for n, citation in enumerate(answer.citations, 1) if citation.kind == "web"}
        if not web:
            return answer
        mark = f"({kind_label('web', korean)}) "
        outside = [claim for claim in answer.claims if web & set(claim.citations)]
        starts = tuple(f"{claim.text} [" for claim in outside)
        lines = [mark * line.startswith(starts) + line for line in answer.answer.split("\n")]
        return replace(
            answer,
            answer="\n".join([*lines, _NOT_POLICY[not korean]]),
            claims=tuple(replace(c, text=mark * (c in outside) + c.text) for c in answer.claims),
            # The web alone does not answer a question put to the documents.
            status="partial" if len(outside) == len(answer.claims) else answer.status,
        )

    def _whole(self, claim: DraftClaim) -> DraftClaim:
        """Cites a calculation's inputs with it, and lends no clause's authority to the web."""
        ledger = self.inquiry.ledger
        cited = [item for number in claim.numbers if (item := ledger.get(number))]
        if len(cited) < len(claim.numbers):
            return claim  # to be rejected as it stands
        cited = [item for item in cited if _is_outside(item)] or cited
        return replace(claim, numbers=tuple(dict.fromkeys(map(ledger.show, with_inputs(cited)))))


def _is_outside(evidence: Evidence) -> bool:
    return any(item.citations[0].kind == "web" for item in with_inputs([evidence]))
