"""What was asked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rag.answers.answer import Answer
from rag.errors import UsageError
from rag.messages import Language, Note
from rag.settings import MAX_QUESTION_LENGTH
from rag.store.stored import StoredDocument
from rag.text.greetings import is_greeting
from rag.text.language import language_of
from rag.text.strings import nfc, one_line

REMEMBERED_TURNS = 6  # of a conversation, that a follow-up is read against

EarlierTurn = Answer | tuple[str, str] | Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    """One question, with what it is to be read against. Answering it changes nothing here."""

    question: str
    within: StoredDocument | None = None  # the one document to answer from
    history: tuple[tuple[str, str], ...] = ()  # earlier questions and their answers

    @property
    def language(self) -> Language:
        """The language to answer in."""
        return language_of(self.question)

    @property
    def said(self) -> str:
        """All that the user has said, whose figures a claim may repeat as conditions."""
        return " ".join([*(question for question, _ in self.history), self.question])


def checked_question(text: str) -> str:
    """The text as one plain line. UsageError if it is empty or over the limit."""
    if len(text) > MAX_QUESTION_LENGTH:
        raise UsageError(Note("answers.long_question", count=len(text), most=MAX_QUESTION_LENGTH))
    question = one_line(nfc(text))
    if not any(character.isalnum() for character in question):
        raise UsageError(Note("answers.empty_question"))
    return question


def remembered(history: Iterable[EarlierTurn]) -> tuple[tuple[str, str], ...]:
    """The latest turns as questions and answers. UsageError if one is of another form."""
    turns = map(_pair, list(history)[-REMEMBERED_TURNS:])
    return tuple((one_line(nfc(asked)), told) for asked, told in turns if not is_greeting(asked))


def _pair(turn: object) -> tuple[str, str]:
    match turn:
        case Answer():
            return turn.question, turn.answer
        case {"question": str(question), "answer": str(answer)} | [str(question), str(answer)]:
            return question, answer
    raise UsageError(Note("answers.bad_history"))
