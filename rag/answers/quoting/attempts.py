"""One reading of a question, tried: what was found for it, and the features of that result."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from rag.answers.quoting.asking import wanted_units
from rag.answers.quoting.differing import differing
from rag.answers.quoting.leads import Lead, leads_in
from rag.answers.services import Services
from rag.search.query import Query
from rag.search.results import Hit
from rag.text.references import labels_in

_WIDEST_MARGIN = 6.0
_ENOUGH_WORDS = 4
_RIVALS = 4  # passages
_LOGITS = (-8.0, 6.0)  # beyond these a logit says nothing more


@dataclass(frozen=True)
class Attempt:
    """The hits for a question, the sentence that would lead its answer, and any that differs."""

    query: Query
    hits: Sequence[Hit]
    lead: Lead
    other: Lead | None  # another rule's figure for the same thing
    is_wrong_row: bool = False  # the question names what only another row of its table has

    @property
    def features(self) -> dict[str, float]:
        """The inputs of the logistic fit in certainty.py. A change here needs a new fit."""
        lead, hit = self.lead, self.lead.hit
        searched, document = hit.query, hit.passage.document
        text = f"{document.name} {hit.passage.headed_text} {lead.evidence.text}"
        title = f"{document.name} {document.title}"
        topic = [word for word in searched.words if not word.is_in(title)]
        own = " ".join([*lead.evidence.context[1:], lead.evidence.text])
        lacking = [word for word in searched.words if not word.is_in(text)]
        rivals = " ".join(other.passage.text for other in self.hits[:_RIVALS])
        lacks_figure = bool(wanted_units(self.query.question)) and not lead.has_figure
        return {
            "passage": _clipped(hit.logit),
            "sentence": _clipped(lead.logit),
            "fused": hit.fused,
            "margin": self._margin(),
            "coverage": searched.coverage(text),
            "topic_in_lead": fmean(word.is_in(own) for word in topic) if topic else 1,
            "topic_in_heading": fmean(w.is_in(_last_heading(lead)) for w in topic) if topic else 0,
            "words_found": min(_ENOUGH_WORDS, len(searched.words) - len(lacking)),
            "word_elsewhere": 1 if any(word.is_in(rivals) for word in lacking) else 0,
            "lacks_figure": 1 if lacks_figure else 0,
            "named": 1 if hit.named else 0,
        }

    def _margin(self) -> float:
        """How far its passage outscores the clauses that are not shown and do not refer to it."""
        shown = [_place(lead.hit) for lead in (self.lead, self.other) if lead]
        rivals = [
            hit.score
            for hit in self.hits
            if _place(hit) not in shown and not _points_to(hit, self.lead.hit)
        ]
        return min(_WIDEST_MARGIN, self.lead.hit.score - max(rivals, default=-99))


def attempt(hits: Sequence[Hit], services: Services, query: Query | None = None) -> Attempt | None:
    """Picks the sentence that answers. In a follow-up, `query` is only the new part."""
    if not hits:
        return None
    query = query or hits[0].query
    if not (leads := leads_in(hits, query, services)):
        return None
    other = differing(leads[0], hits, query, services)
    return Attempt(query, hits, leads[0], other, _names_another_row(query, leads))


def _names_another_row(query: Query, leads: Sequence[Lead]) -> bool:
    row, *rest = [lead.evidence for lead in leads]
    keys = " | ".join(e.cells[0][1] for e in rest if e.cells and e.shares_table_with(row))
    own = " ".join([*row.context, row.text])
    return any(word.is_in(keys) and not word.is_in(own) for word in query.words)


def _last_heading(lead: Lead) -> str:
    return "".join(lead.evidence.context[1:][-1:])


def _points_to(hit: Hit, target: Hit) -> bool:
    labels = labels_in(target.passage.section or "")[:1]
    is_same_rule = hit.passage.document.id == target.passage.document.id
    return is_same_rule and bool(set(labels) & set(labels_in(hit.passage.text, own_only=True)))


def _place(hit: Hit) -> tuple[int, object]:
    return hit.passage.document.id, hit.passage.section or hit.passage.page


def _clipped(logit: float) -> float:
    return min(max(logit, _LOGITS[0]), _LOGITS[1])
