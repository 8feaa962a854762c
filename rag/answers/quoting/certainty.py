"""How probable it is that a lead is right: the features of an attempt, and the logistic fit on
them.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Self

from rag.answers.answering import Services
from rag.answers.quoting.leads import Lead, differing, leads_in
from rag.answers.quoting.question import wanted_units
from rag.errors import StoreError
from rag.messages import Note
from rag.models.cross_encoders import probability
from rag.search.query import Query
from rag.search.results import Hit
from rag.store.protocol import Store
from rag.text.markers import labels_in

# One reading of a question, tried: what was found for it, and the features of that result.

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
        """The inputs of the logistic fit below. A change here needs a new fit."""
        lead, hit = self.lead, self.lead.hit
        searched, document = hit.query, hit.passage.document
        text = f"{document.name} {hit.passage.headed_text} {lead.evidence.text}"
        title = f"{document.name} {document.title}"
        topic = [word for word in searched.words if not word.is_in(title)]
        own = " ".join([*lead.evidence.context[1:], lead.evidence.text])
        lacking = [word for word in searched.words if not word.is_in(text)]
        rivals = " ".join(other.passage.text for other in self.hits[:_RIVALS])
        lacks_figure = bool(wanted_units(self.query.case.asking)) and not lead.has_figure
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


# How probable it is that an attempt is right: a logistic fit, made for one pair of models.

BUILT_IN = Path(__file__).with_name("certainty.json")
FILE_NAME = "certainty.json"  # among a store's small files
_VERSION = 1  # raise it when the features or the deltas change, so that older fits are passed over

Coefficients = Mapping[str, float]  # by feature, and "bias"


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Weights for the features of an attempt, and the models that they hold for."""

    embedder: str
    reranker: str
    questions: int
    right: Coefficients  # that the lead is from a right page
    on_topic: Coefficients  # that the clauses found are worth reading
    version: int = _VERSION

    @classmethod
    def parsed(cls, content: bytes, place: str) -> Self | None:
        """None if it is of another version."""
        try:
            fields = json.loads(content)
            if fields["version"] != _VERSION:
                return None
            for name in ("right", "on_topic"):
                fields[name] = {feature: float(weight) for feature, weight in fields[name].items()}
            return cls(**fields)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise StoreError(Note("answers.damaged_fit", place=place)) from error

    def to_json(self) -> bytes:
        return f"{json.dumps(asdict(self), indent=2)}\n".encode()


def chance(weights: Coefficients, features: Mapping[str, float]) -> float:
    """The probability that these weights give these features."""
    total = sum(weights.get(name, 0) * value for name, value in features.items())
    return probability(weights.get("bias", 0) + total)


def fit_for(embedder: str, reranker: str, store: Store) -> tuple[Fit, bool]:
    """The index's own fit or else the package's, and whether it was made on these models."""
    note = store.read_small_file(FILE_NAME)
    own = None if note is None else Fit.parsed(note, store.place_of(FILE_NAME))
    for fit in (own, _built_in()):
        if fit and (fit.embedder, fit.reranker) == (embedder, reranker):
            return fit, True
    return _built_in(), False


@cache
def _built_in() -> Fit:
    fit = Fit.parsed(BUILT_IN.read_bytes(), str(BUILT_IN))
    assert fit
    return fit
