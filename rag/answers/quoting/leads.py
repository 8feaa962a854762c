"""Finds the lead, the sentence or row that best answers, and any other rule that gives another
figure.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rag.answers.answering import Services
from rag.answers.quoting.question import EVENT, wanted_units
from rag.documents.content import Sentence
from rag.evidence.evidence import Evidence
from rag.evidence.stated_figures import stated_figures
from rag.search.lazy_reranking import Contender, logits_of
from rag.search.query import Query
from rag.search.results import Hit
from rag.store.stored import under_heading
from rag.text.figures.finding import Reading, figures_in, normalised
from rag.text.markers import without_marker, without_notes
from rag.text.strings import squash

# Finds the sentence or row that best answers a question, among the passages that search found.

_RIVAL_PASSAGE = 2.0  # a passage that scores within this of the best is read too
_PASSAGES, _SENTENCES = 3, 8  # that are read; that the reranker scores
# In a sentence's score, beside its logit. They are chosen on data/calibration.
_PASSAGE_WEIGHT, _COVERAGE_WEIGHT, _FIGURE_WEIGHT = 0.7, 5.0, 3.0
_OPENING, _OPENING_OF_THE_TOPIC, _ALL_WORDS = 1.0, 4.0, 0.9
_MOST_LOGIT_GAIN = 2.0  # as a logit; chosen there too
_FAQ_QUESTION = re.compile(r"(?:Q|문|질문)\s?\d{0,3}\s?[.:)]", re.IGNORECASE)
_UNTIL_AN_EVENT = re.compile(
    r"[가-힣] (?:전에?만|전까지|이?전에|때까지|[가-힣]{0,3}날까지)|\b(?:before|until|when)\b"
)
_LONGEST_REPLY = 12  # sentences of an FAQ's answer


@dataclass(frozen=True)
class Lead:
    """A sentence or row that may answer, and what speaks for it."""

    evidence: Evidence
    hit: Hit  # its passage, or the best one of its clause
    logit: float
    coverage: float  # of the question's topic words, with its heading
    has_figure: bool  # of the kind that is asked for
    precedence: float = 0  # for the sentence that opens its clause, which is the main rule

    @property
    def score(self) -> float:
        """What leads are ordered by."""
        figure = _FIGURE_WEIGHT if self.has_figure else 0
        words = _COVERAGE_WEIGHT * self.coverage
        return self.logit + _PASSAGE_WEIGHT * self.hit.score + words + figure + self.precedence


def leads_in(hits: Sequence[Hit], query: Query, services: Services) -> list[Lead]:
    """The sentences of the top passages, and of the best one's whole clause, best first."""
    rivals = [hit for hit in hits[:_PASSAGES] if hit.score > hits[0].score - _RIVAL_PASSAGE]
    reader, units = services.reader, wanted_units(query.case.asking)
    found = {e.key: (e, hit) for hit in reversed(rivals) for e in reader.read_passage(hit.passage)}
    own = {e.key for e, _ in found.values()}
    origin = next((e.origin for e, hit in found.values() if hit is hits[0]), None)
    if origin and origin.sentence.path:
        for item in reader.read(origin.document, reader.clause_around(*origin).body):
            found.setdefault(item.key, (item, hits[0]))
    headers = {header for e, _ in found.values() for header, _ in e.cells}
    unscored = [
        Lead(
            e,
            hit,
            0,
            query.coverage(_headed(e)),
            has_figure(e, units),
            _precedence(e, query, services),
        )
        for e, hit in found.values()
        if (not e.is_only_a_place or is_faq_question(e)) and not _is_header_row(e, headers)
    ] or [Lead(e, hit, 0, 0, False) for e, hit in found.values()]
    unscored.sort(key=lambda lead: (lead.score, lead.evidence.key in own), reverse=True)
    unscored = unscored[:_SENTENCES]
    contenders = [Contender(_section(u.evidence), u.evidence.text, u.score) for u in unscored]
    reranker = services.models.reranker()
    logits = logits_of(
        reranker, query.text, contenders, shallow=_SENTENCES, most_gain=_MOST_LOGIT_GAIN
    )
    logits += [min(logits, default=0)] * (len(unscored) - len(logits))
    leads = [replace(lead, logit=logit) for lead, logit in zip(unscored, logits, strict=True)]
    return sorted(leads, key=lambda lead: lead.score, reverse=True)


def has_figure(evidence: Evidence, units: frozenset[str]) -> bool:
    """Whether its own words state a figure in one of these units. A bare cell may be in any."""
    if not units:
        return False
    if EVENT in units and _UNTIL_AN_EVENT.search(evidence.quote):
        return True
    own = squash(evidence.quote).lower()
    for figure, _ in stated_figures(replace(evidence, context=())):
        is_cell = evidence.is_row and figure.is_bare
        in_unit = units & {*(unit for _, unit in figure.readings), *figure.open_units}
        if (is_cell or in_unit) and not figure.incidental and squash(figure.text) in own:
            return True
    return False


def is_faq_question(evidence: Evidence) -> bool:
    return not evidence.is_row and _asks(evidence.quote)


def faq_reply(question: Evidence, services: Services) -> list[Evidence]:
    """What follows an FAQ's question, up to the next question or heading."""
    assert question.origin
    document, asked = question.origin
    reply: list[Sentence] = []
    following = asked.number + 1, asked.number + _LONGEST_REPLY
    for sentence in services.snapshot.sentences(document.id, *following):
        if sentence.paragraph == asked.paragraph and sentence.text.endswith("?"):
            continue  # the question goes on
        if _asks(sentence.text) or (sentence.kind == "heading" and reply):
            break
        reply.append(sentence)
    return services.reader.read(document, [s for s in reply if s.kind != "note"])


def _precedence(evidence: Evidence, query: Query, services: Services) -> float:
    """A question that says no more than the heading asks for the rule, not for a special case."""
    assert evidence.origin
    document, sentence = evidence.origin
    before = services.snapshot.sentences(document.id, sentence.number - 2, sentence.number - 1)
    if evidence.is_row or any(
        s.path == sentence.path and s.kind in ("text", "row") for s in before
    ):
        return 0
    is_topic = query.coverage(f"{evidence.context[0]} {evidence.context[-1]}") >= _ALL_WORDS
    return _OPENING_OF_THE_TOPIC if is_topic else _OPENING


def _is_header_row(evidence: Evidence, headers: set[str]) -> bool:
    values = {value for _, value in evidence.cells}
    return evidence.is_row and len(values) > 1 and values <= headers


def _asks(text: str) -> bool:
    return text.endswith("?") or bool(_FAQ_QUESTION.match(text))


def _headed(evidence: Evidence) -> str:
    return under_heading(_section(evidence), evidence.text)


def _section(evidence: Evidence) -> str:
    return evidence.citations[0].section or ""


# Spots another rule in force that gives a different figure for the thing that is asked.

_READ = 2  # passages of other rules
_RIVAL = 2.0  # how far behind the other rule's sentence may be
_COVERED = 0.9  # of the question's topic words, by each of the two


def differing(lead: Lead, hits: Sequence[Hit], query: Query, services: Services) -> Lead | None:
    """Another rule's sentence with a different figure. Both must have all the question's words."""
    units, reader = wanted_units(query.case.asking), services.reader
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
        and not hit.is_demoted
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
