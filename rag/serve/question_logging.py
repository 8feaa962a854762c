"""Keeps what a server is asked, if its operator has turned that on."""

import logging
import secrets
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from rag.answers.answer import Answer
from rag.errors import StoreError, StoreUnavailable
from rag.insights.entries import entry_of
from rag.messages import Note
from rag.serve.callers import Caller
from rag.store.question_log import LogEntry, QuestionLog

log = logging.getLogger(__name__)

_MOST_HELD = 1000


@dataclass(frozen=True)
class QuestionLogging:
    """A server's use of the question log."""

    questions: QuestionLog
    days: int | None = None  # for which a question is kept; None: nothing new is
    names: bool = False
    # Of questions that were answered just as the database went away.
    _held: deque[LogEntry] = field(default_factory=lambda: deque(maxlen=_MOST_HELD), repr=False)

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
        self._add(entry_of(id, question, answer, name))

    def catch_up(self) -> None:
        """Writes what was held back during an outage."""
        with suppress(IndexError):
            while self._add(self._held.popleft()):
                pass

    def _add(self, entry: LogEntry) -> bool:
        """False if it has to wait for the database."""
        try:
            self.questions.add(entry)
        except StoreUnavailable:
            self._held.append(entry)
            return False
        except StoreError as error:
            log.error(Note("serve.question_not_logged", cause=error))
        return True

    def purge(self) -> None:
        """Also on a server that is idle, or logs no more."""
        try:
            self.questions.purge()
        except StoreError as error:
            log.error(Note("serve.log_not_purged", cause=error))
