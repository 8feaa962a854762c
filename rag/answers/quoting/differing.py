"""Spots another rule in force that gives a different figure for the thing that is asked."""

from collections.abc import Sequence

from rag.answers.quoting.asking import wanted_units
from rag.answers.quoting.leads import Lead, leads_in
from rag.answers.services import Services
from rag.evidence.evidence import Evidence
from rag.search.query import Query
from rag.search.results import Hit
from rag.text.figures.finding import Reading, figures_in, normalised
from rag.text.markers import without_marker, without_notes

_READ = 2  # passages of other rules
_RIVAL = 2.0  # how far behind the other rule's sentence may be
_COVERED = 0.9  # of the question's topic words, by each of the two


def differing(lead: Lead, hits: Sequence[Hit], query: Query, services: Services) -> Lead | None:
    """Another rule's sentence with a different figure. Both must have all the question's words."""
    units, reader = wanted_units(query.question), services.reader
    own = _readings(lead.evidence, units)
    if not own or query.coverage(lead.hit.passage.headed_text) < _COVERED:
        return None
    standing = reader.standing(lead.hit.passage.document)
    # Other editions have their own notes.
    same_rule = {d.id for d in (standing.document, *standing.editions, *standing.lookalikes)}
    others = [
        hit
        for hit in hits
        if hit.passage.document.id not in same_rule
        and not hit.stray
        and query.coverage(hit.passage.headed_text) >= _COVERED
        and reader.standing(hit.passage.document).in_force
    ]
    for other in (best for hit in others[:_READ] for best in leads_in([hit], query, services)[:1]):
        theirs = _readings(other.evidence, frozenset(unit for _, unit in own if unit))
        is_as_good = other.logit > lead.logit - _RIVAL and other.coverage >= lead.coverage - 0.1
        if theirs and not theirs & own and is_as_good:
            return other
    return None


def _readings(evidence: Evidence, units: frozenset[str]) -> set[Reading]:
    figures = figures_in(normalised(without_marker(without_notes(evidence.quote))))
    readings = {reading for f in figures if not f.incidental for reading in f.readings}
    return {(value, unit) for value, unit in readings if unit in units}
