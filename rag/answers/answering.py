"""What an answerer works with: the request, the run so far, and the services of one snapshot."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, Protocol

from rag.answers.answer import Answer, Usage, place_of
from rag.cancelling import stop_if_cancelled
from rag.errors import NotIndexed, UsageError
from rag.evidence.evidence import Citation, Ledger
from rag.evidence.reader import EvidenceReader
from rag.messages import Language, Note
from rag.models.registry import ModelRegistry
from rag.search.cases import Case
from rag.search.results import Hit
from rag.search.searcher import Searcher
from rag.settings import MAX_QUESTION_LENGTH
from rag.store.names import find_document
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument
from rag.text.courtesies import is_greeting
from rag.text.figures.dates import Calendar
from rag.text.language import language_of
from rag.text.strings import nfc, one_line
from rag.verify.outcome import Check, Verification
from rag.verify.verifier import Verifier

if TYPE_CHECKING:
    from rag.answers.assembly import Outcome

# What was asked.

REMEMBERED_TURNS = 6  # of a conversation, that a follow-up is read against

EarlierTurn = Answer | tuple[str, str] | Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    """One question, with what it is to be read against. Answering it changes nothing here."""

    question: str
    within: StoredDocument | None = None  # the one document to answer from
    history: tuple[tuple[str, str], ...] = ()  # earlier questions and their answers
    typed: str = ""  # the question as it was typed, if `question` has lost the words of a date

    @property
    def language(self) -> Language:
        """The language to answer in."""
        return language_of(self.typed or self.question)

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


# What answering one question has done so far.


@dataclass(frozen=True)
class Event:
    """One step of the work, reported as it happens."""

    kind: Literal["call", "result", "usage", "rejected"]
    name: str  # the tool, or the model
    detail: dict[str, Any]


@dataclass
class Run:
    """One question's searches, the evidence it has shown, and what to warn of."""

    on_event: Callable[[Event], object] | None = None
    is_for_a_model: bool = False  # its caller is one, so text that gives a model orders is withheld
    guard: Callable[[], None] | None = None  # called at each step, which it may forbid by raising
    searches: list[str] = field(default_factory=list)
    also_searched: list[str] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    ledger: Ledger = field(default_factory=Ledger)
    warnings: list[Note] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def search(
        self,
        searcher: Searcher,
        asked: str | Case,
        limit: int,
        within: StoredDocument | None = None,
    ) -> list[Hit]:
        """Searches, and keeps the terms and the hits for the answer to list."""
        stop_if_cancelled()
        hits = searcher.search(asked, limit, within)
        terms = asked if isinstance(asked, str) else asked.whole
        if terms not in self.searches:
            self.searches.append(terms)
        self.hits += hits
        if hits:
            self.also_searched += [t for t in hits[0].query.added if t not in self.also_searched]
        if (share := searcher.snapshot.embedded_share) < 1:
            self.warn(Note("answers.embedding", share=share))
        return hits

    def report(self, event: Event) -> None:
        """Tells the caller of a step, if they listen."""
        self.check_leave()
        if self.on_event:
            self.on_event(event)

    def check_leave(self) -> None:
        """Raises if the caller has left, or may no longer see what has been read."""
        stop_if_cancelled()
        if self.guard:
            self.guard()

    def spend(self, model: str, input_tokens: int, output_tokens: int) -> None:
        """Counts one call to the language model, the agent's or the judge's."""
        self.usage = Usage(
            self.usage.model_calls + 1,
            self.usage.input_tokens + input_tokens,
            self.usage.output_tokens + output_tokens,
        )
        tokens = {"input_tokens": input_tokens, "output_tokens": output_tokens}
        self.report(Event("usage", model, tokens))

    def documents_read(self) -> list[StoredDocument]:
        """The documents that its hits and its evidence come from."""
        shown = (item.origin.document for item in self.ledger if item.origin)
        return [*(hit.passage.document for hit in self.hits), *shown]

    def start_again(self) -> None:
        """Forgets all that it has done."""
        vars(self).update(vars(Run(self.on_event, self.is_for_a_model)))

    def warn(self, note: Note) -> None:
        """Adds a warning, once."""
        if note not in self.warnings:
            self.warnings.append(note)

    def note_checks(self, verification: Verification) -> None:
        """Keeps which checks have run, and warns of one that could not."""
        self.checks += [check for check in verification.checks if check not in self.checks]
        if verification.unchecked:
            self.warn(Note("answers.unchecked", cause=verification.unchecked))

    def warn_of_injection(self, withheld: Citation) -> None:
        """Says where text was kept back because it gives a model orders."""
        self.warn(
            Note("answers.injection", place=withheld.url or place_of(withheld.file, withheld.page))
        )


# What a question is answered with.


@dataclass(frozen=True, kw_only=True)
class Services:
    """One snapshot as it stands on one day, and the means to search, read and verify it."""

    snapshot: Snapshot
    day: date  # whose editions apply
    calendar: Calendar
    searcher: Searcher
    reader: EvidenceReader
    verifier: Verifier
    models: ModelRegistry

    @property
    def today(self) -> date:
        """The day that it is asked on. A date in the question changes `day`, but not this."""
        return self.calendar.today()

    @property
    def documents(self) -> Sequence[StoredDocument]:
        """The documents to answer from: all that the viewer sees, or those that they chose."""
        return self.searcher.chosen or self.snapshot.documents

    @property
    def lead_searcher(self) -> Searcher:
        """The faster searcher that quoted answers use, and that certainty is fitted on."""
        return replace(self.searcher, for_a_lead=True)

    def among(self, chosen: Sequence[StoredDocument]) -> "Services":
        """The same services, answering from these documents alone."""
        return replace(self, searcher=replace(self.searcher, chosen=tuple(chosen)))

    def on(self, day: date) -> "Services":
        """The same services, with the editions of another day."""
        searcher = replace(self.searcher, day=day)
        return replace(self, day=day, searcher=searcher, reader=self.reader.on(day))

    def for_a_model(self) -> "Services":
        """The same services, keeping back any text that gives a language model orders."""
        return replace(self, reader=self.reader.for_a_model())

    def find(self, name: str) -> StoredDocument:
        """The one of `documents` that a name means."""
        document = find_document(self.snapshot, name)
        if self.searcher.chosen and document not in self.searcher.chosen:
            raise NotIndexed(Note("answers.not_among_chosen", file=document.name))
        return document


# What `Library.ask` needs of whoever answers.


class Answerer(Protocol):
    """Quoting, or the agent. It keeps nothing between questions, and many threads may share it."""

    def outcome(self, request: Request, run: Run, services: Services) -> "Outcome":
        """What to answer with. Its claims are quotes, or have passed `services.verifier`."""

    def first_calls(self, request: Request, run: Run, services: Services) -> list[dict[str, Any]]:
        """The first tool calls that `outcome` would make, each as "tool" and "arguments"."""
