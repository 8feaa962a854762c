"""What the log keeps of one question."""

from collections.abc import Iterable
from datetime import UTC, datetime

from rag.answers.answer import Answer
from rag.evidence.evidence import Citation
from rag.search.results import SearchResult
from rag.settings import MAX_QUESTION_LENGTH
from rag.store.service.question_log import LogEntry, LoggedQuote, QuestionOutcome, loggable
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
        outcome=_outcome_of(answer),
        cited=tuple(map(_cited, citations[:_MOST_CITED])),
        nearest=_nearest(answer.nearest[0]) if answer and answer.nearest else None,
        name=loggable(name, _LONGEST_NAME) if name else None,
    )


def _outcome_of(answer: Answer | None) -> QuestionOutcome:
    """A model that did not finish has failed: that says nothing of the documents."""
    if answer is None:
        return "failed"
    if answer.certainty == "sure":
        return "sure" if answer.status == "answered" else "partial"
    if answer.certainty == "likely":
        return "likely"
    return "failed" if answer.status == "incomplete" else "none"


def entries_by_question(entries: Iterable[LogEntry]) -> dict[str, list[LogEntry]]:
    """The entries of each wording, in the order given."""
    by_question: dict[str, list[LogEntry]] = {}
    for entry in entries:
        by_question.setdefault(entry.question, []).append(entry)
    return by_question


def _cited(citation: Citation) -> LoggedQuote:
    return LoggedQuote(
        file=printable(citation.file or ""),
        page=citation.page,
        section=citation.section and printable(citation.section),
        text=loggable(citation.quote, _LONGEST_QUOTE),
        sentence=citation.sentence,
        last_sentence=citation.sentence,
    )


def _nearest(result: SearchResult) -> LoggedQuote:
    return LoggedQuote(
        file=printable(result.file),
        page=result.page,
        section=result.section and printable(result.section),
        text=loggable(result.text, _LONGEST_QUOTE),
        sentence=result.sentence,
        last_sentence=result.last_sentence,
    )
