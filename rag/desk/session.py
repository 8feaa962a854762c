"""One customer's conversation with the desk."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from rag.access.viewer import Viewer
from rag.agent.runner import Agent
from rag.answers.assembly import Conclusion, assemble
from rag.answers.request import REMEMBERED_TURNS, Request, checked_question
from rag.answers.run import Event, Run
from rag.desk.contact import Contact
from rag.desk.orders import Orders
from rag.desk.rules import Rules
from rag.desk.specialists import handle
from rag.engine import Engine
from rag.errors import RagError
from rag.messages import Note
from rag.sources.dates import Calendar
from rag.store.desk_records import Records
from rag.text.greetings import is_greeting
from rag.text.language import language_of

log = logging.getLogger(__name__)


@dataclass
class Session:
    """One customer's conversation. `Desk.session` makes it."""

    _customer: str
    _engine: Engine
    _agent: Agent
    _orders: Orders
    _records: Records
    _rules: Rules
    _calendar: Calendar
    _history: tuple[tuple[str, str], ...] = ()
    _worded: str = "안녕하세요"  # the last message with a language: "O000123" has none

    def reply(self, message: str, *, on_event: Callable[[Event], object] | None = None) -> str:
        """The desk's answer, with its sources."""
        request, run = Request(checked_question(message), history=self._history), Run(on_event)
        with self._engine.services(run, self._calendar.today(), Viewer()) as services:
            if re.search("[가-힣]|[A-Za-z]{3}", request.question):
                self._worded = request.question
            contact = Contact(
                customer=self._customer,
                message=request,
                run=run,
                services=services,
                language=language_of(self._worded),
                orders=self._orders,
                records=self._records,
                rules=self._rules,
                rule_evidence=self._rules.evidence(services.reader),
                calendar=self._calendar,
            )
            self._fill(contact)
            answer = assemble(Conclusion(contact.reply), request, run, services)
        after = (*answer.after, *dict.fromkeys(contact.notes))
        answer = replace(answer, question=self._worded, after=after)
        self._history = (*self._history, (request.question, answer.answer))[-REMEMBERED_TURNS:]
        for warning in answer.warnings:
            log.warning(warning)
        return str(answer)

    def _fill(self, contact: Contact) -> None:
        try:
            if not is_greeting(contact.message.question):
                handle(self._agent, contact)
        except RagError as error:
            if not contact.reply:
                raise
            # An action may have been saved already, and the customer must hear of it.
            log.warning(error.note)
            contact.say(Note("desk.interrupted"))
        if not contact.reply:
            contact.say(Note("desk.scope"))
