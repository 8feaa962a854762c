"""Questions that need no search: a clause asked for by its number, and a document's outline."""

import re
from dataclasses import replace

from rag.answers.assembly import Conclusion, Supported
from rag.answers.quoting.asking import without_summary
from rag.answers.request import Request
from rag.answers.services import Services
from rag.evidence.clauses import clauses_named, headings_of, view_of_clause
from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.search.results import SearchResult
from rag.store.stored import StoredDocument
from rag.text.markers import without_notes
from rag.text.references import labels_in
from rag.text.strings import squash
from rag.text.words import topic_words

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
        found = [d for d in found if not services.reader.standing(d).set_aside]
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
