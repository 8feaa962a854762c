"""Keeps what a server is asked, if its operator has turned that on."""

import logging
import secrets
from dataclasses import dataclass

from rag.answers.answer import Answer
from rag.errors import StoreError
from rag.insights.entries import entry_of
from rag.serve.callers import Caller
from rag.store.question_log import QuestionLog

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class QuestionLogging:
    """A server's use of the question log."""

    questions: QuestionLog
    days: int | None = None  # for which a question is kept; None: nothing new is
    names: bool = False

    @property
    def is_on(self) -> bool:
        return self.days is not None

    def new_id(self) -> str | None:
        """Only whoever asked is told it, and with it may rate the answer."""
        return secrets.token_hex(16) if self.is_on else None

    def record(self, id: str | None, question: str, answer: Answer | None, caller: Caller) -> None:
        """With no answer, the model failed. A log that cannot be written costs nobody an answer."""
        if id is None or (answer and answer.status == "no_search"):
            return
        name = caller.account.name if self.names and caller.account else None
        try:
            self.questions.add(entry_of(id, question, answer, name))
        except StoreError as error:
            log.warning("error: a question was not logged: %s", error)

    def purge(self) -> None:
        """Also on a server that is idle, or logs no more."""
        try:
            self.questions.purge()
        except StoreError as error:
            log.warning("error: old questions were not deleted: %s", error)
