"""Answers with no language model: with quotes if it is sure, with whole clauses if likely, or not
at all.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import PurePosixPath
from typing import Any

from rag.answers.answer import Answer
from rag.answers.answering import Event, Request, Run, Services
from rag.answers.assembly import Conclusion, Supported, assemble, quoted
from rag.answers.choices import choices_among
from rag.answers.quoting.certainty import Attempt, Fit, attempt, chance, fit_for
from rag.answers.quoting.leads import faq_reply, is_faq_question
from rag.answers.quoting.question import (
    parts_of,
    split_follow_up,
    surely_follows_up,
    topic_of,
    without_summary,
)
from rag.evidence.evidence import Evidence
from rag.evidence.reader import (
    clause_of,
    clauses_named,
    cross_references,
    headings_of,
    lines_of,
    view_of_clause,
)
from rag.messages import Note
from rag.search.query import Query
from rag.search.results import Hit, SearchResult, result_of
from rag.search.thresholds import LIKELY, SURE
from rag.settings import MAX_QUESTION_LENGTH
from rag.store.protocol import Store
from rag.store.stored import StoredDocument
from rag.text.figures.finding import figures_in, normalised
from rag.text.markers import labels_in, without_notes
from rag.text.morphemes import topic_words
from rag.text.strings import squash, width

SEARCHED = 10  # passages
_ABOUT_THE_NEW_PART = 0.5  # of its words, in a passage that answers a follow-up


@dataclass(frozen=True)
class QuotingAnswerer:
    """`Answerer` that writes nothing of its own, so that there is nothing to verify."""

    store: Store  # where an index's own fit is

    def answer(self, request: Request, run: Run, services: Services) -> Answer:
        conclusion = looked_up(request, services)
        if conclusion is None:
            fit, is_own = fit_for(*model_names(services), self.store)
            if not is_own:
                run.warn(Note("answers.unfitted"))
            conclusion = _Quoting(request, run, services, fit).conclusion()
        return assemble(conclusion, request, run, services)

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

    def conclusion(self) -> Conclusion:
        first, *others = parts = parts_of(self.request.question)
        attempts = [self._opening(first)]
        for part in others:  # "…, 배송비는 누가 내요?" goes on about the first part's subject
            attempts.append(self._best_reading(topic_of(first), part, follows_up=False))
        sure = [tried for tried in attempts if tried and self._chance(tried) >= SURE]
        unsure = [(p, tried) for p, tried in zip(parts, attempts, strict=True) if tried not in sure]
        worth_reading = [
            tried.hits
            for _, tried in unsure
            if tried and chance(self.fit.on_topic, tried.features) >= LIKELY
        ]
        in_turn = list(filter(None, chain.from_iterable(zip_longest(*worth_reading))))
        likely = likely_clauses(in_turn, self.services)
        if not sure:
            return Conclusion(likely=likely)
        missing = " / ".join(part for part, _ in unsure) if unsure else None
        return self._stated(sure, missing, likely)

    def _stated(
        self, sure: list[Attempt], missing: str | None, likely: list[SearchResult]
    ) -> Conclusion:
        supported: dict[str, Supported] = {}
        choices: Sequence[str] = ()
        clauses, after = [], []
        for tried in sure:
            stated = statements(tried.lead.evidence, tried.query, self.services)
            clauses.append(in_its_clause(tried.lead.evidence, stated, self.services))
            if tried.other:
                file = tried.other.hit.passage.document.name
                theirs = statements(tried.other.evidence, tried.query, self.services)[0]
                stated.append(Supported(f"{file}: {theirs.text}", theirs.evidence))
                after.append(
                    Note("answers.differs", file=file, used=tried.lead.hit.passage.document.name)
                )
                choices = choices_among([tried.lead.evidence, tried.other.evidence])
            for claim in stated:
                supported.setdefault(claim.text, claim)
        return Conclusion(
            list(supported.values()),
            missing=missing,
            likely=likely,
            clauses=list(dict.fromkeys(tuple(lines) for lines in clauses if lines)),
            after=after,
            choices=choices,
        )

    def _opening(self, question: str) -> Attempt | None:
        earlier = [asked[:MAX_QUESTION_LENGTH] for asked, _ in self.request.history]
        if follow_up := split_follow_up(question, earlier):
            topic, new = follow_up
            return self._best_reading(topic, new, follows_up=surely_follows_up(question))
        return attempt(self._search(question), self.services)

    def _best_reading(self, topic: str, new: str, *, follows_up: bool) -> Attempt | None:
        """The new part under the earlier topic, or by itself."""
        by_itself = None
        if stands_alone := not follows_up and len(topic_words(new)) > 1:
            by_itself = attempt(self._search(new), self.services)
            if self._chance(by_itself) >= SURE:
                return by_itself
        query = self.services.searcher.query(new, self.request.within)
        # Only a passage about the new part will do, or the last answer would come again.
        hits = [
            hit
            for hit in self._search(f"{topic} {new}")
            if not query.words or query.coverage(hit.passage.text) >= _ABOUT_THE_NEW_PART
        ]
        carried = attempt(hits, self.services, query)
        if self._chance(carried) >= SURE:
            return carried
        if not stands_alone:
            by_itself = attempt(self._search(new), self.services)
        return max(carried, by_itself, key=self._chance)

    def _chance(self, tried: Attempt | None) -> float:
        return chance(self.fit.right, tried.features) if tried and not tried.is_wrong_row else 0

    def _search(self, terms: str) -> Sequence[Hit]:
        self.run.report(Event("call", "search", {"terms": terms}))
        hits = self.run.search(self.services.lead_searcher, terms, SEARCHED, self.request.within)
        found = [f"{hit.score:5.1f} {hit.passage.heading}" for hit in hits[:5]]
        self.run.report(Event("result", "search", {"text": "\n".join(found)}))
        return hits


# Turns the lead of an attempt into what the answer states and shows.

_CLAUSE_ROOM, _LIKELY_ROOM = 1600, 6000  # in text width
_LONGEST_REFERENCE = 400
_MOST_LIKELY = 3


def statements(lead: Evidence, query: Query, services: Services) -> list[Supported]:
    """The lead, then what it cannot be read without: its list, and the clause it points to."""
    reader = services.reader
    if is_faq_question(lead) and (reply := faq_reply(lead, services)):
        return [quoted(item) for item in reply]
    above = [*reader.rule_of(lead), *reader.lead_in(lead)]
    if above and _is_any_item(lead, above[-1], query):
        lead, above = above[-1], []
    text = _asked_cells(lead, query) or quoted(lead).text
    # What stands above it is cited with it, and read in its clause.
    first = Supported(text, [lead] if lead.is_row else [lead, *above])
    rest = [*reader.items(lead), *_referred_to(lead, query, services)]
    return [first, *map(quoted, rest)]


def in_its_clause(lead: Evidence, stated: Sequence[Supported], services: Services) -> list[str]:
    """The clause in order. Empty if the statements and their provisos are all of it, in order."""
    pieces = clause_of(services.reader, lead, _CLAUSE_ROOM)
    said = {claim.evidence[0].key for claim in stated}
    said |= {e.key for claim in stated for e in services.reader.provisos(claim.evidence[0])}
    is_all_said = all(item and (item.key in said or item.is_only_a_place) for item in pieces)
    has_clause = lead.origin is not None and (lead.origin.sentence.path or stated[0].evidence[1:])
    return lines_of(pieces) if has_clause and not is_all_said else []


def likely_clauses(hits: Sequence[Hit], services: Services) -> list[SearchResult]:
    """The whole clauses of the best hits, each once."""
    reader = services.reader
    shown: set[object] = set()
    clauses: list[SearchResult] = []
    for hit in hits:
        found = [item for item in reader.read_passage(hit.passage) if not item.is_only_a_place]
        if not found or found[0].key in shown:
            continue
        pieces = clause_of(reader, found[len(found) // 2], _LIKELY_ROOM)
        shown |= {item.key for item in pieces if item}
        result = result_of(hit, reader.standing(hit.passage.document))
        numbers = [item.citations[0].sentence for item in pieces if item]
        text = "\n".join(lines_of(pieces))
        clauses.append(replace(result, text=text, sentence=numbers[0], last_sentence=numbers[-1]))
        if len(clauses) == _MOST_LIKELY:
            break
    return clauses


def _is_any_item(item: Evidence, lead_in: Evidence, query: Query) -> bool:
    """Whether the question is about the list, since this item has none of its words."""
    is_item = item.origin is not None and item.origin.sentence.lead_in is not None
    above = " ".join([*item.context, lead_in.text])
    adds_nothing = query.coverage(f"{above} {item.text}") <= query.coverage(above)
    return is_item and not item.is_row and adds_nothing and query.coverage(above) > 0.8


def _asked_cells(row: Evidence, query: Query) -> str | None:
    """The row without the columns of figures that the question does not name, if it names any."""
    valued = [cell for cell in row.cells[1:] if figures_in(normalised(cell[1]))]
    fits = {cell: query.coverage(cell[0]) for cell in valued}
    best = max(fits.values(), default=0)
    # Only on a clear difference, and never a cell whose value the question names.
    unasked = [c for c, fit in fits.items() if best - fit > 0.15 and not query.coverage(c[1])]
    if not row.is_row or not unasked:
        return None
    kept = [
        f"{name}: {value}" if name else value
        for name, value in row.cells
        if (name, value) not in unasked
    ]
    return " ".join(filter(None, [" | ".join(kept), row.caption]))


def _referred_to(lead: Evidence, query: Query, services: Services) -> list[Evidence]:
    """The first clause that the sentence points to. Of a long one, its best sentence."""
    clause = next(cross_references(services.reader, lead), [])
    if sum(width(item.text) for item in clause) <= _LONGEST_REFERENCE:
        return clause
    clause = sorted(clause, key=lambda item: -query.coverage(item.text))[:6]
    scores = services.models.reranker().scores(query.text, [item.text for item in clause])
    return [clause[scores.index(max(scores))]]


# Questions that need no search: a clause asked for by its number, and a document's outline.

_NO_TOPIC = re.compile(
    r"\d.*|제?\d*[조항호]|별표|별지|조항|조문|전문|전체|원문|보여.*|읽어.*|문서|파일|이거"
    r"|article|section|clause|annex|appendix|show|say|says|read|tell|please|give|text|document"
)
_MOST_CLAUSES, _MOST_HEADINGS = 3, 80


def looked_up(request: Request, services: Services) -> Conclusion | None:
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


def _clause(documents: list[StoredDocument], name: str, services: Services) -> Conclusion | None:
    clauses: list[list[Evidence]] = []
    for document in documents:
        found = clauses_named(services.reader, document, name)
        # The addenda count from 제1조 again, and nobody means those.
        clauses += [c for c in found if "부칙" not in squash("".join(c[0].context))] or found
        if len(clauses) >= _MOST_CLAUSES:
            break
    if len(clauses) == 1:
        return Conclusion([Supported(without_notes(e.text) or e.text, [e]) for e in clauses[0]])
    likely = [
        SearchResult(
            **vars(view_of_clause(clause)),
            score=0,
            sentence=clause[0].citations[0].sentence,
            last_sentence=clause[-1].citations[0].sentence,
        )
        for clause in clauses[:_MOST_CLAUSES]
    ]
    return Conclusion(likely=likely) if likely else None


def _outline(document: StoredDocument, services: Services) -> Conclusion | None:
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
    return Conclusion(lines, before=[Note(code, file=document.name)])
