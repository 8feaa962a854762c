"""Ranks the statements of the passages that search found. The best, the lead, may get the tick."""

import json
import math
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from rag.answers.answering import Services
from rag.answers.quoting.question import EVENT, asks_for_the_law, wanted_units
from rag.documents.content import Sentence, place_in_outline
from rag.evidence.alternatives import Choice, bands_in, choose
from rag.evidence.evidence import Evidence
from rag.evidence.reader import cross_references, is_proviso
from rag.evidence.stated_figures import stated_figures
from rag.evidence.statements import (
    Statement,
    alternatives_of,
    are_twins,
    condition_of,
    in_order,
    parts_of,
    statement_of,
)
from rag.search.cases import is_opposite, sides_named
from rag.search.query import Query, TopicWord
from rag.search.results import Hit
from rag.search.scopes import unnamed_scopes
from rag.store.stored import under_heading
from rag.text.figures.finding import figures_in, normalised
from rag.text.markers import ends_sentence, without_notes
from rag.text.morphemes import vocabulary_of
from rag.text.polarity import denies
from rag.text.strings import shorten, squash, width

WEIGHTS = Path(__file__).with_name("ranking.json")  # scripts/fit_quoting.py makes it
Features = dict[str, float]

_PASSAGES, _RIVAL_PASSAGE = 8, 7.0  # that are read: so many, if they score within this of the best
_WHOLE_CLAUSES = 2  # of the best passages, the rest of the clause is read too
_CONSIDERED = 24  # statements
_LOGITS = (-8.0, 6.0)  # beyond these a logit says nothing more
_LEAD_IN, _CORE = 70, 320  # characters of each that the reranker reads


@dataclass(frozen=True)
class Lead:
    """A statement that may answer, or several alternatives together, and what speaks for it."""

    statements: tuple[Statement, ...]
    hit: Hit  # its passage, or the best one of its clause
    choice: Choice | None = None  # what the case makes of its table or list
    features: Features = field(default_factory=dict)

    @property
    def core(self) -> Evidence:
        return self.statements[0].core

    @cached_property
    def parts(self) -> list[Evidence]:
        """The words that would be ticked, in the document's order."""
        return parts_of(self.statements)

    @cached_property
    def score(self) -> float:
        """What leads are ordered by."""
        weights = ranking_weights()
        return sum(weights.get(name, 0) * value for name, value in self.features.items())

    @property
    def reading(self) -> str:
        """What the reranker reads."""
        statement = self.statements[0]
        leaned_on = (*statement.referred, *statement.above)[-1:]
        above = [shorten(without_notes(item.text), _LEAD_IN) for item in leaned_on]
        own = shorten(without_notes(self.core.text), _CORE)
        return under_heading(_section(self.core), " ".join([*above, own]))


@cache
def ranking_weights() -> Mapping[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_bytes())
    return weights


def read_leads(leads: Sequence[Lead], services: Services) -> list[Lead]:
    """The same leads once the reranker has read them, best first."""
    readings = list(dict.fromkeys(lead.reading for lead in leads))
    scores = services.models.reranker().scores(leads[0].hit.query.focus, readings)
    logits = dict(zip(readings, map(clipped, scores), strict=True))
    leads = [replace(n, features=n.features | {"sentence": logits[n.reading]}) for n in leads]
    return sorted(leads, key=lambda lead: lead.score, reverse=True)


def unread_leads(hits: Sequence[Hit], services: Services) -> list[Lead]:
    """The statements of the top passages, ordered with no further model."""
    query = hits[0].query
    leads = list(_candidates(hits, services))
    leads = [lead for lead in leads if not _only_borrows(lead, leads, query)]
    has_own_rule = any(not _is_statute(lead, services) for lead in leads)
    prefers_own_rule = has_own_rule and not asks_for_the_law(query.case.whole)
    for lead in leads:
        lead.features.update(_of_words(lead, query) | _of_kind(lead, query) | _of_case(lead, query))
        lead.features["named"] = lead.hit.named and not _in_other_paragraph(lead, query, services)
        lead.features["statute"] = prefers_own_rule and _is_statute(lead, services)
    if query.case.earlier:
        leads = [lead for lead in leads if not _answers_the_last_turn(lead, leads)]
    if len(query.case.earlier) > 1:
        leads = [lead for lead in leads if not _is_on_an_older_topic(lead, leads)]
    for lead in leads:
        lead.features.update(_against_twins(lead, leads, query))
    return sorted(leads, key=lambda lead: lead.score, reverse=True)


def clipped(logit: float) -> float:
    return min(max(logit, _LOGITS[0]), _LOGITS[1])


# What may answer.


def _candidates(hits: Sequence[Hit], services: Services) -> Iterator[Lead]:
    """Each promising statement, as the case narrows or widens it within its table or list."""
    reader, query = services.reader, hits[0].query
    choices: dict[Hashable, Choice] = {}

    def choice_around(evidence: Evidence) -> Choice | None:
        first, *others = alternatives_of(reader, evidence)
        if others and first.key not in choices:
            choices[first.key] = choose(query, [first, *others], statement_of(reader, first).frame)
        choice = choices.get(first.key)
        # A list of whole sentences is mostly of separate rules, and no word chooses among those.
        is_by_chance = choice and choice.is_named and not _is_clear(choice, evidence)
        return None if is_by_chance and _is_a_sentence(evidence) else choice

    def promise(pair: tuple[Evidence, Hit]) -> float:
        evidence, hit = pair
        choice = choice_around(evidence)
        is_chosen = choice is not None and choice.is_named and evidence in choice.fitting
        return 0.5 * hit.score + 5 * query.coverage(_headed(evidence)) + 2 * is_chosen

    near = _sentences_near(hits, services)
    pending = sorted(near.values(), key=promise, reverse=True)[:_CONSIDERED]
    seen, grouped = {evidence.key for evidence, _ in pending}, set()
    referrers: dict[Hashable, Evidence] = {}  # of an annex's rows: the sentence that cites it
    for evidence, hit in pending:
        statement, choice = statement_of(reader, evidence), choice_around(evidence)
        if len(rules := reader.rule_of(evidence)) > 1:  # it bends the twins of several cases
            kept = choose(query, rules).fitting or rules
            above = tuple(item for item in statement.above if item in kept or item not in rules)
            statement = replace(statement, above=above)
        if is_faq_question(evidence):
            statement = replace(statement, items=tuple(faq_reply(evidence, services)))
        if referrer := referrers.get(evidence.key):
            statement = replace(statement, referred=(referrer,))
        annex = [] if statement.items else _annexed_rows(evidence, services)
        listed = statement.items or annex
        inner = choice_around(listed[-1 if annex else 0]) if listed else None
        if inner and inner.is_named and inner.fitting and _is_clear(inner, inner.fitting[0]):
            pending += [(item, hit) for item in inner.fitting[:1] if item.key not in seen]
            seen.add(inner.fitting[0].key)
            referrers |= {row.key: evidence for row in annex}
            continue  # the case has picked from its list, and that item brings it along
        if annex and sum(width(row.text) for row in annex) <= _SMALL_ANNEX:
            statement = replace(statement, items=tuple(annex))
        is_inside = hit.passage.first_sentence <= _number(evidence) <= hit.passage.last_sentence
        if not (choice and _names_no_case(query, choice, statement, hit)):
            opens = _opens_the_topic(evidence, query, services)
            yield Lead((statement,), hit, choice, {"in_passage": is_inside, "opens_topic": opens})
        fitting = choice.fitting if choice and evidence in choice.fitting else ()
        if len(fitting) > 1 and fitting[0].key not in grouped:
            grouped.add(fitting[0].key)
            others = (statement_of(reader, e) for e in fitting[:_MOST_TOGETHER] if e != evidence)
            is_cut = len(fitting) > _MOST_TOGETHER
            yield Lead((statement, *others), hit, choice, {"in_passage": True, "cut": is_cut})


def _is_clear(choice: Choice, alternative: Evidence) -> bool:
    """Prose may have one word of the question by chance, unlike a row, band or whole phrase."""
    return choice.by_band or choice.is_whole or alternative.is_row


def _is_a_sentence(item: Evidence) -> bool:
    text = condition_of(item)
    return ends_sentence(text) and ":" not in text


def _names_no_case(query: Query, choice: Choice, statement: Statement, hit: Hit) -> bool:
    """Whether the question is about the whole table or list, since all its words stand above it."""
    above = f"{hit.passage.document.title} | {statement.frame}"
    nouns = [word for word in query.words if word.word.is_noun]
    return not choice.is_named and not query.case.figures and all(w.is_in(above) for w in nouns)


_MOST_TOGETHER = 30  # rows or items
_SMALL_ANNEX = 500  # in text width


def _sentences_near(
    hits: Sequence[Hit], services: Services
) -> dict[Hashable, tuple[Evidence, Hit]]:
    """Those of the best passages, the rest of their clauses, and the annexes that they cite."""
    reader = services.reader
    rivals = [hit for hit in hits[:_PASSAGES] if hit.score > hits[0].score - _RIVAL_PASSAGE]
    found = {e.key: (e, hit) for hit in reversed(rivals) for e in reader.read_passage(hit.passage)}
    for hit in rivals[:_WHOLE_CLAUSES]:
        own = [e for e, of in found.values() if of is hit and e.origin]
        if own and own[-1].origin and own[-1].origin.sentence.path:
            body = reader.clause_around(*own[-1].origin).body
            annexes = [row for evidence in own for row in _annexed_rows(evidence, services)]
            for item in (*reader.read(hit.passage.document, body), *annexes):
                found.setdefault(item.key, (item, hit))
    headers = {header for e, _ in found.values() for header, _ in e.cells}
    stating = {
        key: (e, hit)
        for key, (e, hit) in found.items()
        if (not e.is_only_a_place or is_faq_question(e)) and not _is_header_row(e, headers)
    }
    return stating or found


_ANNEX = re.compile(r"별\s?표|\b(?:Annex|Appendix|Schedule) ")


def _annexed_rows(evidence: Evidence, services: Services) -> list[Evidence]:
    """The table of the last annex that a sentence cites."""
    clauses = cross_references(services.reader, evidence) if _ANNEX.search(evidence.quote) else ()
    tables = [rows for clause in clauses if (rows := [item for item in clause if item.is_row])]
    return tables[-1] if tables else []


def _is_header_row(evidence: Evidence, headers: set[str]) -> bool:
    values = {value for _, value in evidence.cells}
    return evidence.is_row and len(values) > 1 and values <= headers


# What speaks for a lead. A change here needs a new fit.

_ALL_WORDS = 0.9
_POINTS_ELSEWHERE = re.compile(
    r"별\s?표|별\s?지|준용|따로 정|별도로 정|정하는 바|[령칙]으로 정|\b(?:see|refer to)\b"
)
_DEFINES = re.compile(r"[이]?[라란] 함은|[”’\"']이?란 | means ")
_ASKS_MEANING = re.compile(
    r"뜻|의미|정의|[뭐뭔]|무엇|[이]?란|해당|포함|기준|\bmean|\bcount|what is"
)
_ON_THE_RULE_ITSELF = re.compile(r"목적으로 한다|\(목적\)|부터 시행한다")


def _of_words(lead: Lead, query: Query) -> Features:
    statement, hit = lead.statements[0], lead.hit
    title, context = title_of(lead), [word for word in query.words if word.distance]
    texts = [lead.core.text, statement.frame, title, *(part.text for part in lead.parts[:12])]

    def share(words: Sequence[TopicWord], texts: Sequence[str]) -> float:
        total = sum(word.weight for word in words)
        return sum(w.weight for w in words if any(map(w.is_in, texts))) / total if total else 0

    titled = vocabulary_of(lead.core.context[0]).stems
    return {
        "passage": clipped(hit.logit),
        "sentence": clipped(hit.logit),  # until the reranker has read it
        "fused": hit.fused,
        "demoted": hit.is_demoted,
        "coverage": query.coverage(_headed(lead.core)),
        "asked_in_heading": share(query.asked, lead.core.context[1:][-1:]),
        "asked_in_title": share(query.words, [title]),
        "asked_anywhere": share(query.asked, texts),
        "context_in_core": share(context, texts[:1]),
        "nearest_context_anywhere": share([w for w in context if w.distance == 1], texts),
        "subject_anywhere": share(
            [w for w in query.asked if w.word.stem in query.case.subject], texts
        ),
        "context_anywhere": share(context, texts),
        "title_named": sum(any(w.is_in(stem) for w in query.words) for stem in titled)
        / max(1, len(titled)),
    }


def _of_kind(lead: Lead, query: Query) -> Features:
    core, units = lead.core, wanted_units(query.case.asking)
    statement = lead.statements[0]
    assert core.origin
    has_figure = any(_has_figure(e, units) for e in (core, *statement.items[:4]))
    return {
        "has_figure": has_figure,
        "lacks_figure": bool(units) and not any(_has_figure(e, units) for e in lead.parts[:8]),
        "row": core.is_row,
        "proviso": is_proviso(core.quote),
        "list": bool(statement.items),
        "fragment": not core.is_row
        and not statement.above
        and not statement.items
        and width(core.text) < 30,
        "length": math.log1p(sum(width(part.text) for part in lead.parts) / 100),
        "points_elsewhere": bool(_POINTS_ELSEWHERE.search(core.quote)),
        "on_the_rule_itself": bool(_ON_THE_RULE_ITSELF.search(_headed(core))),
        "defines": bool(_DEFINES.search(core.quote))
        and not _ASKS_MEANING.search(query.case.asking),
        "addendum": place_in_outline(core.origin.sentence).kind == "addendum",
    }


def _of_case(lead: Lead, query: Query) -> Features:
    choice, own = (
        lead.choice,
        " | ".join([title_of(lead), lead.statements[0].frame, lead.core.text]),
    )
    fits = choice is not None and lead.core in choice.fitting
    is_alone, is_named = len(lead.statements) == 1, bool(choice and choice.is_named)
    is_the_one = bool(choice and fits and len(choice.fitting) == 1)
    return {
        "the_one": is_the_one,
        "the_one_wholly": bool(choice and is_the_one and choice.is_whole),
        "in_band": bool(choice and fits and choice.by_band),
        "outside_band": _is_outside(lead.core, query),
        "ruled_out": choice is not None and not fits,
        "own_outcome": bool(choice) and _has_own_outcome(lead.core),
        "one_of_several": fits and is_alone and is_named and not is_the_one,
        "one_of_all": fits and is_alone and not is_named,
        "several": not is_alone and is_named,
        "all": not is_alone and not is_named,
        "opposite": is_opposite(query.case.asking, own) or is_opposite(query.case.whole, own),
        "same_side": any(side.search(own) for side, _ in sides_named(query.case.whole)),
        "side_lacking": any(not side.search(own) for side, _ in sides_named(query.case.asking)),
        "affirms": _affirms_what_is_denied(lead, query),
        "set_aside": _is_set_aside(lead, query),
        "other_scope": bool(unnamed_scopes(lead.core.context[0], query)),
    }


def _has_own_outcome(item: Evidence) -> bool:
    """A row has, and "자녀 결혼: 1일". A bare item shares the outcome of its lead-in."""
    text = condition_of(item)
    return item.is_row or ":" in text or ends_sentence(text) or bool(figures_in(normalised(text)))


_REQUIRES = re.compile(r"[어여아해]야|필요|만 |한하|\b(?:must|shall|need|requir|only|unless)")


def _affirms_what_is_denied(lead: Lead, query: Query) -> bool:
    """Whether it is for those "with a certificate", and the asker is "without" one.

    A rule that demands or forbids the thing does answer them.
    """
    ticked = [part.text for part in lead.parts]
    denied = {word.word.stem for word in query.asked if word.word.is_negated}
    if not denied or any(denies(text) or _REQUIRES.search(text) for text in ticked):
        return False
    own = vocabulary_of(" | ".join([lead.core.context[-1], *ticked]))
    return any(stem in own.affirmed for stem in denied) and not denied & own.negated


_EXCEPT = re.compile(
    r"\([^()]{0,80}제외[^()]{0,20}\)"
    r"|\b(?:except(?! as| where| when)|exception of|excluding) [^,.;()]{1,60}"
)
_LEFT_OUT = re.compile(r"\(([가-힣]{3,12})[은는을를] 제외")


def _is_set_aside(lead: Lead, query: Query) -> bool:
    """Whether it has an asked word only in an aside that leaves it out: "(긴급여권은 제외한다)"."""
    text = " ".join(item.text for item in (*lead.statements[0].above, lead.core))
    asides, rest = " ".join(_EXCEPT.findall(text)), _EXCEPT.sub(" ", text)
    own = (word for word in query.asked if word.word.is_noun and not word.word.is_negated)
    # The analyser may cut a rare compound differently in the question.
    typed = (name for name in _LEFT_OUT.findall(asides) if name in query.case.asking)
    return bool(asides) and (
        any(word.is_in(asides) and not word.is_in(rest) for word in own)
        or any(name not in rest for name in typed)
    )


def _is_outside(core: Evidence, query: Query) -> bool:
    """Whether it sets ranges, in its words or its headers, and the asker's figure is in none."""
    headers = replace(core, cells=(*(("", header) for header, _ in core.cells), ("", "")))
    columns = [replace(headers, cells=(cell, ("", ""))) for cell in headers.cells] * core.is_row
    for figure in query.case.figures[:2]:
        bands = [(band, value) for band, value in bands_in(core, figure) if band.low != band.high]
        if (
            not bands
            and len(own := [b for column in columns for b in bands_in(column, figure)]) > 1
        ):
            bands = own
        if bands and not any(band.holds(value) for band, value in bands):
            return True
    return False


def _only_borrows(lead: Lead, leads: Sequence[Lead], query: Query) -> bool:
    """Whether it answers only by another lead, which it refers to: "제1항에 따라 신청할 때에는"."""
    own = {word for word in query.asked if word.is_in(lead.core.text)}
    referred = lead.statements[0].referred
    lenders = (other.core for other in leads if other.core in referred and not query.case.context)
    return any(own < {word for word in query.asked if word.is_in(e.text)} for e in lenders)


def _answers_the_last_turn(lead: Lead, leads: Sequence[Lead]) -> bool:
    """Whether it has no word of a follow-up, and another of its clause has them all."""
    beside = (o.features for o in leads if o.core.context == lead.core.context)
    has_all = any(other["asked_anywhere"] >= _ALL_WORDS for other in beside)
    return has_all and not lead.features["asked_anywhere"]


def _is_on_an_older_topic(lead: Lead, leads: Sequence[Lead]) -> bool:
    """Whether another has as much of the question, and clearly more of the turn before it."""
    own, last_turn = lead.features, "nearest_context_anywhere"
    as_apt = [o.features for o in leads if o.features["asked_anywhere"] >= own["asked_anywhere"]]
    return max(other[last_turn] for other in as_apt) - own[last_turn] > 0.5


def _against_twins(lead: Lead, leads: Sequence[Lead], query: Query) -> Features:
    """Twins are paragraphs that differ in their case, in one clause, two clauses or two rules."""
    own = {part.key for part in lead.parts}
    is_law = lead.features["statute"]
    rivals = (o.core for o in leads if o.core.key not in own and o.features["statute"] == is_law)
    twins = in_order([e for e in rivals if are_twins(lead.core, e)][:_MOST_TWINS])
    if lead.choice:  # its own table or list has been chosen among
        twins = [twin for twin in twins if twin.context != lead.core.context]
    if not twins:
        return {}
    fitting = choose(query, [lead.core, *twins]).fitting
    others = {squash(condition_of(twin)) for twin in fitting} - {squash(condition_of(lead.core))}
    fits = lead.core in fitting
    return {
        "twin_fits_better": not fits,
        "twin_fits_too": fits and bool(others),
        "twins_ruled_out": fitting == (lead.core,),
    }


_MOST_TWINS = 5


def _opens_the_topic(evidence: Evidence, query: Query, services: Services) -> bool:
    """A question that says no more than the heading asks for the rule, not for a special case."""
    assert evidence.origin
    body = services.reader.clause_around(*evidence.origin).body
    if evidence.is_row or not body or body[0].number != _number(evidence):
        return False
    return query.coverage(f"{evidence.context[0]} {evidence.context[-1]}") >= _ALL_WORDS


_UNTIL_AN_EVENT = re.compile(
    r"[가-힣] (?:전에?만|전까지|이?전에|때까지|[가-힣]{0,3}날까지)|\b(?:before|until|when)\b"
)


def _has_figure(evidence: Evidence, units: frozenset[str]) -> bool:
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


_NAMES_A_PARAGRAPH = re.compile(r"조(?:의\d{1,3})? ?제? ?(\d{1,2}) ?항")


def _in_other_paragraph(lead: Lead, query: Query, services: Services) -> bool:
    """Whether the question names a paragraph of the lead's clause, and the lead is not in it."""
    assert lead.core.origin
    clause = services.reader.clause_around(*lead.core.origin)
    named = _NAMES_A_PARAGRAPH.findall(query.case.asking)
    meant = {sentence.number for number in named for sentence in clause.paragraph(int(number))}
    return bool(meant) and _number(lead.core) not in meant


def _is_statute(lead: Lead, services: Services) -> bool:
    return services.reader.standing(lead.hit.passage.document).is_statute


def title_of(lead: Lead) -> str:
    """Its document's title and name."""
    document = lead.hit.passage.document
    return f"{document.title} | {document.name}"


def _headed(evidence: Evidence) -> str:
    return under_heading(_section(evidence), evidence.text)


def _section(evidence: Evidence) -> str:
    return evidence.citations[0].section or ""


def _number(evidence: Evidence) -> int:
    return evidence.citations[0].sentence or 0


# An FAQ's question is answered by what follows it.

_FAQ_QUESTION = re.compile(r"(?:Q|문|질문)\s?\d{0,3}\s?[.:)]", re.IGNORECASE)
_LONGEST_REPLY = 12  # sentences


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


def _asks(text: str) -> bool:
    return text.endswith("?") or bool(_FAQ_QUESTION.match(text))
