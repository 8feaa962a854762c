"""Training examples from data/cases/training: the statements and passages that search really
finds for its questions, and the statements that its claims are judged on.
"""

from collections.abc import Iterator
from pathlib import Path

from rag.answers.answering import Services
from rag.answers.quoting.leads import Lead, unread_leads
from rag.evaluation.fitting import hits_for, is_right
from rag.evaluation.questions import Question, read_questions
from rag.evidence.statements import statement_of
from rag.search.lazy_reranking import Contender
from rag.search.results import Hit
from rag.store.names import find_document
from rag.text.terms import likeness, terms_of
from scripts.benchmark.claims import grounds_for, read_claims
from scripts.tuning.examples import Choice, Claim

CASES = Path(__file__).parents[2] / "data" / "cases" / "training"
COLLECTIONS = sorted(path.name for path in CASES.iterdir())
_WRONG_STATEMENTS, _WRONG_PASSAGES = 4, 2


def choices_in(collection: str, services: Services) -> Iterator[Choice]:
    path = CASES / collection / "questions.jsonl"
    for question in read_questions(path) if path.exists() else ():
        if hits := hits_for(question, services):
            yield from _statements(question, hits, services)
            yield from _passages(question, hits)


def _statements(question: Question, hits: list[Hit], services: Services) -> Iterator[Choice]:
    query, leads = hits[0].query.focus, unread_leads(hits, services)
    # A sentence that only stands beside the deciding one is neither right nor wrong.
    near = {lead.reading for lead in leads if _has_evidence(question, lead)}
    wrong = list(dict.fromkeys(lead.reading for lead in leads if lead.reading not in near))
    if not question.is_answerable:
        yield Choice(query, wrong[:_WRONG_STATEMENTS], is_answered=False)
        return
    own = (lead for lead in leads if question.has_evidence_in(lead.core.text))
    decided = (lead for lead in leads if is_right(question, lead))
    if right := next(own, None) or next(decided, None) or _missed(question, hits[0], services):
        wrong = [reading for reading in wrong if reading != right.reading]
        yield Choice(query, [right.reading, *wrong[:_WRONG_STATEMENTS]], is_answered=True)


def _has_evidence(question: Question, lead: Lead) -> bool:
    return question.has_evidence_in(" ".join(part.text for part in lead.parts))


def _missed(question: Question, hit: Hit, services: Services) -> Lead | None:
    """The deciding statement, where search did not find it."""
    document = find_document(services.snapshot, question.file or "")
    every = services.reader.read(document, services.snapshot.sentences(document.id, 0, 10**9))
    own = [item for item in every if question.has_evidence_in(item.text)]
    return Lead((statement_of(services.reader, own[0]),), hit) if len(own) == 1 else None


def _passages(question: Question, hits: list[Hit]) -> Iterator[Choice]:
    """Each as a short stretch, since cost grows with length."""
    query = hits[0].query.focus
    right = next((h.passage for h in hits if question.has_evidence_in(h.passage.text)), None)
    if right is None:
        return
    others = [
        passage
        for passage in (hit.passage for hit in hits)
        if passage.heading != right.heading
        and not question.has_evidence_in(passage.text)
        and likeness(passage.text, right.text) < 0.8
    ]
    texts = [
        Contender(p.heading, p.text, 0).excerpt(
            set(terms_of(question.evidence or "" if p is right else query))
        )
        for p in (right, *others[:_WRONG_PASSAGES])
    ]
    yield Choice(query, texts, is_answered=True)


_TRUE_BUT_FOR_AN_EXCEPTION = ("exception", "exclusion")


def claims_on(collection: str, services: Services) -> Iterator[Claim]:
    """`rag check` tries several sources, so a false claim also meets the likest of the others."""
    path = CASES / collection / "claims.jsonl"
    for row in read_claims(path) if path.exists() else ():
        claim, grounds = row["claim"], grounds_for(row, services)
        yield Claim(claim, grounds, row["right"])
        if grounds.rivals and not row["right"] and row["kind"] not in _TRUE_BUT_FOR_AN_EXCEPTION:
            likest = max(grounds.rivals, key=lambda rival: likeness(rival.text, claim))
            yield Claim(claim, grounds.on([likest]), is_right=False)
