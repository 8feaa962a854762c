"""What the log keeps of one question."""

from datetime import UTC, datetime

from rag.answers.answer import Answer
from rag.evidence.citation import Citation
from rag.search.results import SearchResult
from rag.settings import MAX_QUESTION_LENGTH
from rag.store.question_log import LogEntry, LoggedQuote, QuestionOutcome, loggable
from rag.text.strings import printable

_MOST_CITED = 10
_LONGEST_QUOTE, _LONGEST_NAME = 500, 200


def entry_of(id: str, question: str, answer: Answer | None, name: str | None) -> LogEntry:
    """`answer` is None if the model failed. Only documents are kept of what it cites.

    A row of the user's tables may be about a person, and a model's own words may repeat anything.
    """
    citations = [c for c in answer.citations if c.kind == "document"] if answer else []
    return LogEntry(
        id=id,
        hour=datetime.now(UTC).replace(minute=0, second=0, microsecond=0),
        question=loggable(question, MAX_QUESTION_LENGTH),
        outcome=outcome_of(answer),
        cited=tuple(map(_cited, citations[:_MOST_CITED])),
        nearest=_nearest(answer.nearest[0]) if answer and answer.nearest else None,
        name=loggable(name, _LONGEST_NAME) if name else None,
    )


def outcome_of(answer: Answer | None) -> QuestionOutcome:
    """A model that did not finish has failed: that says nothing of the documents."""
    if answer is None:
        return "failed"
    if answer.certainty == "sure":
        return "sure" if answer.status == "answered" else "partial"
    if answer.certainty == "likely":
        return "likely"
    return "failed" if answer.status == "incomplete" else "none"


def _cited(citation: Citation) -> LoggedQuote:
    return LoggedQuote(
        file=printable(citation.file or ""),
        page=citation.page,
        section=citation.section and printable(citation.section),
        text=loggable(citation.quote, _LONGEST_QUOTE),
        sentence=getattr(citation, "sentence", None),
        last_sentence=getattr(citation, "sentence", None),
    )


def _nearest(result: SearchResult) -> LoggedQuote:
    return LoggedQuote(
        file=printable(result.file),
        page=result.page,
        section=result.section and printable(result.section),
        text=loggable(result.text, _LONGEST_QUOTE),
        sentence=getattr(result, "sentence", None),
        last_sentence=getattr(result, "last_sentence", None),
    )
