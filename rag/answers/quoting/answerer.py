"""Answers with no language model: with quotes if it is sure, with whole clauses if likely, or not
at all.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import PurePosixPath
from typing import Any

from rag.answers.answering import Event, Request, Run, Services
from rag.answers.asked_dates import dated_request, to_search_for
from rag.answers.assembly import Outcome, Supported, quoted
from rag.answers.choices import choices_among
from rag.answers.quoting.certainty import Attempt, Fit, attempt, chance, fit_for
from rag.answers.quoting.leads import Lead, is_faq_question
from rag.answers.quoting.question import (
    case_of,
    parts_of,
    surely_follows_up,
    without_repeat,
    without_summary,
)
from rag.evidence.evidence import Evidence
from rag.evidence.reader import clauses_named, headings_of
from rag.messages import Note
from rag.search.cases import Case, read_case
from rag.search.results import Hit
from rag.search.scopes import unnamed_scopes
from rag.search.thresholds import LIKELY, SURE
from rag.settings import MAX_QUESTION_LENGTH
from rag.store.protocol import Store
from rag.store.stored import StoredDocument
from rag.text.markers import labels_in, without_notes
from rag.text.morphemes import topic_words, words_of
from rag.text.strings import squash

SEARCHED = 10  # passages


@dataclass(frozen=True)
class QuotingAnswerer:
    """`Answerer` that writes nothing of its own, so that there is nothing to verify."""

    store: Store  # where an index's own fit is

    def outcome(self, request: Request, run: Run, services: Services) -> Outcome:
        request = to_search_for(dated_request(request, services.today), services)
        outcome = looked_up(request, services)
        if outcome is None:
            fit, is_own = fit_for(*model_names(services), self.store)
            if not is_own:
                run.warn(Note("answers.unfitted"))
            outcome = _Quoting(request, run, services, fit).outcome()
        return outcome

    def first_calls(self, request: Request, run: Run, services: Services) -> list[dict[str, Any]]:
        return [{"tool": "search", "arguments": {"terms": request.question}}]


def model_names(services: Services) -> tuple[str, str]:
    """The embedder and the reranker, as a fit names them."""
    embedder = services.snapshot.manifest.embedder
    return embedder.name if embedder else "", services.models.settings.reranker


@dataclass(frozen=True)
class _Quoting:
    """Tries each part of one question, in each way that it can be read."""

    request: Request
    run: Run
    services: Services
    fit: Fit

    def outcome(self) -> Outcome:
        earlier = [asked[:MAX_QUESTION_LENGTH] for asked, _ in self.request.history]
        first, *others = parts = parts_of(without_repeat(self.request.question, earlier))
        attempts = [self._best_reading(case_of(first, earlier), surely_follows_up(first))]
        for part in others:  # "…, 배송비는 누가 내요?" goes on about the first part's subject
            attempts.append(self._best_reading(read_case(part, [first]), False))
        sure = [tried for tried in attempts if tried and self._chance(tried) >= SURE]
        unsure = [(p, tried) for p, tried in zip(parts, attempts, strict=True) if tried not in sure]
        worth_reading = [
            tried
            for _, tried in unsure
            if tried and chance(self.fit.on_topic, tried.features) >= LIKELY
        ]
        outcome = _likely(worth_reading)
        if not sure:
            return outcome
        ticked = {part.key: part for tried in sure for part in _ticked(tried.lead)}
        return Outcome(
            [quoted(part) for part in ticked.values()],
            missing=" / ".join(part for part, _ in unsure) if unsure else None,
            to_read=outcome.to_read,
            beside=[law.parts for tried in sure for law in _law_beside(tried)],
        )

    def _best_reading(self, case: Case, follows_up: bool) -> Attempt | None:
        """With the turns before it, or else by itself if it can stand alone."""
        carried = self._attempt(case)
        if follows_up or not case.earlier or self._chance(carried) >= SURE:
            return carried
        alone = replace(case, earlier=())
        if sum(word.is_noun for word in words_of(alone.whole)) < 2:
            return carried
        return max(carried, self._attempt(alone), key=self._chance)

    def _attempt(self, case: Case) -> Attempt | None:
        """Text that was planted for a model must not take the place of a rule that answers."""
        hits = self._search(case)
        tried = attempt(hits, self.services)
        if tried and any(part.addresses_a_model for lead in tried.leads for part in lead.parts):
            without = attempt(hits, self.services.for_a_model())
            return without if self._chance(without) >= SURE else tried
        return tried

    def _chance(self, tried: Attempt | None) -> float:
        """That the lead is right. Where the case bars it, too little for the tick."""
        probable = chance(self.fit.right, tried.features) if tried else 0
        return probable * SURE if tried and tried.bar else probable

    def _search(self, case: Case) -> Sequence[Hit]:
        self.run.report(Event("call", "search", {"terms": case.whole}))
        hits = self.run.search(self.services.lead_searcher, case, SEARCHED, self.request.within)
        found = [f"{hit.score:5.1f} {hit.passage.heading}" for hit in hits[:5]]
        self.run.report(Event("result", "search", {"text": "\n".join(found)}))
        return hits


# Turns attempts into what the answer states and shows.

_MOST_LIKELY = 3  # clauses
_RARE = 0.7  # a commoner word, such as 직원 or 한도, names no case


def _ticked(lead: Lead) -> list[Evidence]:
    return [part for part in lead.parts if not is_faq_question(part)] or lead.parts


def _law_beside(tried: Attempt) -> list[Lead]:
    """A statute's statement on the same question, where the organisation's own rule answers."""
    own = tried.lead.features
    laws = [
        lead
        for lead in tried.leads
        if lead.features["statute"]
        and lead.features["sentence"] > max(0, own["sentence"] - 2)
        and not lead.features["ruled_out"]
    ]
    return [] if own["statute"] else laws[:1]


def _likely(attempts: Sequence[Attempt]) -> Outcome:
    """The best clauses of each attempt in turn, and why the first is not sure."""
    marks: dict[object, list[Evidence]] = {}
    for own in filter(None, chain.from_iterable(zip_longest(*map(_marks, attempts)))):
        marks.setdefault(_clause_at(own[0]), own)
    outcome = Outcome(to_read=list(marks.values())[:_MOST_LIKELY])
    if not attempts:
        return outcome
    tried = attempts[0]
    lead, choice = tried.lead, tried.lead.choice
    if tried.differing:
        files = (own.hit.passage.document.name for own in (lead, tried.differing))
        note = Note("answers.differs", used=next(files), file=next(files))
        return replace(
            outcome, before=[note], choices=choices_among([lead.core, tried.differing.core])
        )
    if tried.bar == "other_scope":
        title = lead.core.context[0]
        note = Note(
            "answers.covers_only", title=title, who=", ".join(unnamed_scopes(title, tried.query))
        )
        return replace(
            outcome, before=[note], choices=choices_among([m[0] for m in outcome.to_read])
        )
    if choice and choice.is_named and len(choice.fitting) > 1:
        listed = " ".join(item.text for item in choice.fitting)
        asked = (word.word.stem for word in tried.unexplained if word.rarity > _RARE)
        if unknown := [
            stem for stem in asked if stem in tried.query.case.asking and stem not in listed
        ]:
            note = Note("answers.not_listed", words=unknown)
        else:
            note = Note("answers.several_fit")
        return replace(outcome, before=[note], choices=choices_among(choice.fitting))
    return outcome


def _marks(tried: Attempt) -> Iterator[list[Evidence]]:
    """For each lead, its sentences and those of the alternatives that fit as well."""
    others = [*tried.leads[1:], *tried.unread]
    of_best_passage = [lead for lead in (tried.lead, *others) if lead.hit is tried.hits[0]][:1]
    for lead in (tried.lead, *filter(None, [tried.differing]), *of_best_passage, *others):
        if lead is tried.lead or not lead.features["demoted"]:
            fitting = lead.choice.fitting if lead.choice and lead.choice.is_named else ()
            yield list({e.key: e for e in (lead.core, *_ticked(lead), *fitting)}.values())


def _clause_at(evidence: Evidence) -> object:
    place = evidence.citations[0]
    return place.file, evidence.context[1:] or place.page


# Questions that need no search: a clause asked for by its number, and a document's outline.

_NO_TOPIC = re.compile(
    r"\d.*|제?\d*[조항호]|별표|별지|조항|조문|전문|전체|원문|보여.*|읽어.*|문서|파일|이거"
    r"|article|section|clause|annex|appendix|show|say|says|read|tell|please|give|text|document"
)
_MOST_CLAUSES, _MOST_HEADINGS = 3, 80


def looked_up(request: Request, services: Services) -> Outcome | None:
    """None unless the question names nothing but a document, and a clause or a summary of it."""
    subject, labels = without_summary(request.question), labels_in(request.question)
    if subject is None and len(labels) != 1:
        return None
    words = topic_words(request.question if subject is None else subject)
    documents = _named([w for w in words if not _NO_TOPIC.fullmatch(w)], request, services)
    if labels:
        return _clause(documents, request.question, services)
    return _outline(documents[0], services) if len(documents) == 1 else None


def _named(words: list[str], request: Request, services: Services) -> list[StoredDocument]:
    """The documents whose name or title has all the words. An exact title wins."""
    held = [request.within] if request.within else services.documents
    found = [d for d in held if all(w in squash(d.name + d.title).lower() for w in words)]
    if not request.within:
        current = [d for d in found if not services.reader.standing(d).set_aside]
        # An earlier edition is meant only by a name of its own, such as 식대규정_2023.
        asked, names = squash(request.question), " ".join(squash(d.name + d.title) for d in current)
        stems = ((d, squash(PurePosixPath(d.name).stem)) for d in found)
        if earlier := [d for d, stem in stems if stem in asked and stem not in names]:
            return earlier
        found = current
    return [d for d in found if squash(d.title).lower() == "".join(words)] or found


def _clause(documents: list[StoredDocument], name: str, services: Services) -> Outcome | None:
    clauses: list[list[Evidence]] = []
    for document in documents:
        found = clauses_named(services.reader, document, name)
        # The addenda count from 제1조 again, and nobody means those.
        clauses += [c for c in found if "부칙" not in squash("".join(c[0].context))] or found
        if len(clauses) >= _MOST_CLAUSES:
            break
    if len(clauses) == 1:
        return Outcome([Supported(without_notes(e.text) or e.text, [e]) for e in clauses[0]])
    return Outcome(to_read=clauses[:_MOST_CLAUSES]) if clauses else None


def _outline(document: StoredDocument, services: Services) -> Outcome | None:
    """The document's headings, down to as many levels as fit."""
    every = headings = headings_of(services.reader, document)
    while len(headings) > _MOST_HEADINGS:
        deepest = max(len(sentence.path) for sentence in headings)
        headings = [s for s in headings if len(s.path) < deepest] or headings[:_MOST_HEADINGS]
    if not (shown := services.reader.read(document, headings)):
        return None
    # With no origin, a heading brings no proviso or note on what it defers to.
    lines = [
        Supported(e.context[-1], [e if e is shown[0] else replace(e, origin=None)]) for e in shown
    ]
    code = "answers.outline" if headings == every else "answers.outline_in_part"
    return Outcome(lines, before=[Note(code, file=document.name)])
