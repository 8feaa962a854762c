"""Answers with no language model: finds the sentences that answer, and quotes them."""

import re

from rag.answers.answer import Answer
from rag.answers.assembly import assemble, quoted
from rag.answers.evidence import Evidence
from rag.answers.inquiry import Event, Inquiry
from rag.answers.targets import targets
from rag.settings import QUOTE
from rag.text import width

_PASSAGES = 3
_LOWEST_RELEVANCE = -2.0
_LONGEST_LIST = 1200  # in text width
_LONGEST_TARGET = 400
_GREETING = re.compile(
    r"(?:\W*(?:안녕\w*|반가\w*|반갑\w*|(?:정말 |너무 )?"
    r"(?:감사(?:합니다|해요|드립니다)|고마워요?|고맙습니다)"
    r"|수고(?:하세요|하셨습니다)|좋은 (?:아침|하루)\w*|하이|ㅎㅇ"
    r"|hi|hello|hey|there|thanks?(?: you)?"
    r"(?: very much| a lot)?|good (?:morning|afternoon|evening)|(?:good)?bye|how are you))+\W*",
    re.IGNORECASE,
)


def is_greeting(question: str) -> bool:
    return len(question) < 60 and bool(_GREETING.fullmatch(question))


def answer_by_quoting(inquiry: Inquiry) -> Answer:
    inquiry.on_event(Event("call", "search", {"terms": inquiry.question}))
    hits = inquiry.search(inquiry.question, 5)
    found = [f"{h.relevance:5.1f} {h.passage.document.name} p.{h.passage.page}" for h in hits]
    inquiry.on_event(Event("result", "search", {"text": "\n".join(found)}))
    candidates = [
        (hit, evidence)
        for hit in hits[:_PASSAGES]
        for evidence in inquiry.evidence_in(hit.passage)
        if evidence.origin and evidence.origin[1].kind != "heading"
    ]
    texts = [f"{hit.passage.heading}\n{evidence.text}" for hit, evidence in candidates]
    scores = inquiry.searcher.models.reranker().scores(inquiry.question, texts)
    ranked = sorted(zip(scores, candidates, strict=True), key=lambda p: -p[0] - p[1][0].score)
    if not ranked or max(ranked[0][0], ranked[0][1][0].relevance) < _LOWEST_RELEVANCE:
        return assemble(inquiry, QUOTE, [])
    return assemble(inquiry, QUOTE, [quoted(e) for e in _whole_thought(inquiry, ranked[0][1][1])])


def _whole_thought(inquiry: Inquiry, best: Evidence) -> list[Evidence]:
    items = inquiry.items(best)
    while sum(width(item.text) for item in items) > _LONGEST_LIST:
        items.pop()
    pointed_to = next(targets(inquiry, best), [])
    if sum(width(item.text) for item in pointed_to) > _LONGEST_TARGET:
        scores = inquiry.searcher.models.reranker().scores(
            inquiry.question, [e.text for e in pointed_to]
        )
        pointed_to = [pointed_to[scores.index(max(scores))]]
    return [*inquiry.lead_in(best), best, *items, *pointed_to]
