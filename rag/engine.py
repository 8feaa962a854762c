"""Puts the parts together: a store, the models, a verifier and an answerer."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from rag.access.viewer import Viewer
from rag.answers.amendments.questions import what_changed
from rag.answers.answer import Answer
from rag.answers.answering import (
    Answerer,
    EarlierTurn,
    Request,
    Run,
    Services,
    checked_question,
    remembered,
)
from rag.answers.asked_dates import dated_request, for_the_whole_period, on_the_day
from rag.answers.assembly import Outcome, assemble
from rag.answers.fallback import Outages, WithFallback
from rag.answers.quoting.answerer import QuotingAnswerer
from rag.editions.changes import Edition, edition_in
from rag.editions.listing import DocumentInfo, list_documents
from rag.editions.standing import EditionsCache
from rag.errors import NoIndex, RagError, UsageError
from rag.evidence.reader import EvidenceReader
from rag.messages import Note
from rag.models.registry import ModelRegistry
from rag.search.folders import folders_of_uploads, uploaded_successors
from rag.search.searcher import Searcher
from rag.settings import QUOTE, current_day, read_day
from rag.store.access import Permissions
from rag.store.names import documents_chosen, find_document
from rag.store.opening import open_store
from rag.store.protocol import Snapshot
from rag.store.stored import maybe_corrected
from rag.text.courtesies import is_greeting
from rag.text.figures.dates import Calendar
from rag.verify.verifier import CodeVerifier, Judge, Verifier

if TYPE_CHECKING:
    from rag.agent.runner import Agent
    from rag.indexing.added_words import AddedWords
    from rag.indexing.build import BuildOptions
    from rag.indexing.folders.watching import PendingFile
    from rag.indexing.report import IndexReport
    from rag.sources.configured import SourcesCache

log = logging.getLogger(__name__)

Day = date | str | None  # the day whose editions apply; None is today
Files = str | Sequence[str] | None  # the indexed files to answer from; None is all


@dataclass(frozen=True)
class Inquiry:
    """A question as a caller puts it, before its names are looked up."""

    text: str
    viewer: Viewer | None
    file: Files = None
    folder: str | None = None
    as_of: Day = None
    history: Iterable[EarlierTurn] = ()
    fallback: bool = True  # False: a model's failure is not made up for by quoting


class _AccessLost(RagError):
    """A question has read what its viewer may no longer see."""


class Engine:
    """What outlives a question. `Library` is its public face; the desk and the server share it."""

    def __init__(self, models: ModelRegistry) -> None:
        self.models, self.settings = models, models.settings
        if self.settings.judge and models.chat_name == QUOTE:
            raise UsageError(Note("answers.judge_needs_model"))
        self.store = open_store(self.settings.index)
        self._editions = EditionsCache()
        self._locked = "", False  # a revision of the index, and whether it has locked files
        self._has_told_of_model = False
        self._outages = Outages()

    @contextmanager
    def services(
        self, run: Run, as_of: Day = None, viewer: Viewer | None = None
    ) -> Iterator[Services]:
        """The index as the viewer sees it now, for the length of one run."""
        with self.store.snapshot(viewer) as snapshot:
            day, editions = self.day(as_of), self._editions.of(snapshot)
            calendar = replace(Calendar.of(self.settings), fixed_today=day)
            self._warn_of_unused_embedder(snapshot)
            yield Services(
                snapshot=snapshot,
                day=day,
                calendar=calendar,
                searcher=Searcher(snapshot, editions, self.models, day),
                reader=EvidenceReader(
                    snapshot, editions, day, run.warn_of_injection, run.is_for_a_model
                ),
                verifier=self.verifier(snapshot, calendar, run),
                models=self.models,
            )

    @contextmanager
    def open_request(self, inquiry: Inquiry, run: Run) -> Iterator[tuple[Request, Services]]:
        """The inquiry as a request, and the services narrowed to the documents that it names."""
        question, names = checked_question(inquiry.text), _names_in(inquiry.file)
        with self.services(run, inquiry.as_of, inquiry.viewer) as services:
            chosen = documents_chosen(services.snapshot, names, inquiry.folder)
            within = chosen[0] if len(chosen) == 1 and not inquiry.folder else None
            request = Request(question, within, remembered(inquiry.history))
            if inquiry.folder:
                snapshot, editions, day = services.snapshot, services.reader.editions, services.day
                chosen += uploaded_successors(snapshot, editions, day, chosen, inquiry.folder)
            yield request, services if within else services.among(chosen)

    def ask(self, inquiry: Inquiry, run: Run, *, by_quoting: bool = False) -> Answer:
        """The answer. `by_quoting` passes over the language model, if there is one.

        A model may take minutes. If the viewer loses a document meanwhile, the work starts again.
        """
        while True:
            try:
                return self._answer(inquiry, run, by_quoting)
            except _AccessLost:
                run.start_again()

    def _check_access(self, viewer: Viewer, snapshot: Snapshot, run: Run) -> None:
        if read := run.documents_read():
            needs = self.store.access.of(snapshot.unrestricted, latest=True).needs
            if not all(viewer.meets(needs[document.path]) for document in read):
                raise _AccessLost(Note("answers.access_lost"))

    def _answer(self, inquiry: Inquiry, run: Run, by_quoting: bool) -> Answer:
        with self.open_request(inquiry, run) as (request, services):
            by_quoting = by_quoting or self._withholds_model(services.snapshot.unrestricted)
            if inquiry.viewer:
                run.guard = partial(self._check_access, inquiry.viewer, services.snapshot, run)
            if outcome := self.greeting_or_changes(request, services):
                answer = assemble(outcome, request, run, services)
            else:
                answerer = quoting = self._quoting
                if not by_quoting and self._agent:
                    answerer = self._agent_or_quoting(inquiry.viewer, services)
                    if inquiry.fallback and self.settings.fallback:
                        answerer = WithFallback(answerer, quoting, self._outages)
                answer = _answer_as_of(answerer, request, run, services, inquiry.as_of)
        return replace(answer, model=QUOTE) if by_quoting else answer

    def greeting_or_changes(self, request: Request, services: Services) -> Outcome | None:
        """The reply to a greeting or to a question on what changed, which code alone gives."""
        if is_greeting(request.question):
            return Outcome(otherwise="greeting")
        return what_changed(request, services)

    def answerer(self, viewer: Viewer | None, services: Services) -> Answerer:
        """The agent, or with no language model, quoting."""
        if self._withholds_model(services.snapshot.unrestricted):
            return self._quoting
        return self._agent_or_quoting(viewer, services)

    def _agent_or_quoting(self, viewer: Viewer | None, services: Services) -> Answerer:
        """The answerer, once it is known that the model is not withheld."""
        whole = services.snapshot.unrestricted
        if (agent := self._agent) is None:
            return self._quoting
        if not self.settings.calc:
            return agent
        return replace(
            agent, sources=self._sources.of(viewer, partial(self.store.access.of_paths, whole))
        )

    def _withholds_model(self, snapshot: Snapshot) -> bool:
        """A Google key may have been set for another tool, so it alone does not choose Gemini for
        an index that has restricted or locked documents.
        """
        settings = self.settings
        if not settings.model_is_implied or not self._is_confidential(snapshot):
            return False
        cause = Note("answers.model_not_named", model=settings.model)
        if settings.judge or settings.tables or settings.web:
            raise UsageError(cause)
        if not self._has_told_of_model:
            self._has_told_of_model = True
            log.warning(Note("answers.quoting_instead", cause=cause))
        return True

    def _is_confidential(self, snapshot: Snapshot) -> bool:
        from rag.indexing.locked_files import locked_in

        access, tables = self.store.access, self.settings.tables
        if self._locked[0] != (revision := snapshot.manifest.revision):
            self._locked = revision, bool(locked_in(snapshot))
        if self._locked[1] or access.of(snapshot).restricts_anything:
            return True
        return bool(tables and any(access.of_paths(snapshot, [tables.absolute()])))

    def withholds_model(self) -> bool:
        """Whether answers are quoted although a Google key is set."""
        if self.settings.model_is_implied:
            with suppress(NoIndex), self.store.snapshot(may_be_empty=True) as snapshot:
                return self._withholds_model(snapshot)
        return False

    @property
    def model_name(self) -> str:
        """The language model that answers now, or "quote"."""
        with suppress(RagError):  # a question will say what is wrong
            if self.withholds_model():
                return QUOTE
        return self.models.chat_name

    @property
    def agent(self) -> "Agent | None":
        """The agent with only the document tools, or None with no model. It imports LangChain."""
        return None if self.withholds_model() else self._agent

    @cached_property
    def _agent(self) -> "Agent | None":
        settings = self.settings
        if (model := self.models.chat()) is None:
            if settings.tables or settings.web:
                raise UsageError(Note("answers.sources_need_model"))
            if settings.calc:
                log.warning(Note("answers.sums_need_model"))
            return None
        from rag.agent.runner import Agent

        return Agent(model)

    @cached_property
    def _sources(self) -> "SourcesCache":
        from rag.sources.configured import SourcesCache

        return SourcesCache(self.settings)

    @property
    def _quoting(self) -> Answerer:
        return QuotingAnswerer(self.store)

    def documents(self, as_of: Day = None, viewer: Viewer | None = None) -> list[DocumentInfo]:
        """Every file found by the last build, even if none of them gave any text."""
        with self.store.snapshot(viewer, may_be_empty=True) as snapshot:
            listed = list_documents(snapshot, self._editions.of(snapshot), self.day(as_of))
            return _with_maybe_corrected(listed, snapshot)

    def folders_of_uploads(self, snapshot: Snapshot, as_of: Day = None) -> dict[int, set[str]]:
        """By an upload's id, the folders of the files that it stands in for."""
        return folders_of_uploads(snapshot, self._editions.of(snapshot), self.day(as_of))

    def access(self) -> Permissions:
        """What each file needs of its readers, and what an admin has to settle."""
        with self.store.snapshot(may_be_empty=True) as snapshot:
            return self.store.access.of(snapshot)

    def added_words(self, uploads: Path | None = None) -> "AddedWords":
        """The glossary that is kept with the uploads."""
        from rag.indexing.added_words import AddedWords

        return AddedWords(self.store, self.models, uploads or self.store.uploads().folders[0])

    def close(self) -> None:
        """Lets go of the index's vectors, the tables and the language model's client."""
        self.store.close()
        self.store, self._editions = open_store(self.settings.index), EditionsCache()
        for name in ("_agent", "_sources"):
            vars(self).pop(name, None)

    def build(self, options: "BuildOptions") -> "IndexReport":
        """Brings the index up to date."""
        from rag.indexing.build import build

        return build(self.store, self.models, options)

    def edition(self, name: str, viewer: Viewer | None = None) -> Edition:
        """The text of an indexed document, to compare with another."""
        with self.store.snapshot(viewer) as snapshot:
            return edition_in(snapshot, find_document(snapshot, name))

    def pending_files(self) -> "list[PendingFile]":
        """The files that are new, changed or missing since the last build."""
        from rag.indexing.folders.watching import pending_files

        with self.store.snapshot(may_be_empty=True) as snapshot:
            return pending_files(snapshot, self.store)

    def has_passages(self) -> bool:
        """Whether there is anything to ask. Costs the same whatever the index's size."""
        try:
            with self.store.snapshot():
                return True
        except NoIndex:
            return False

    def model_host(self) -> str | None:
        """Where a question would go, if beyond this machine."""
        from rag.models.chat import chat_endpoint

        if self.settings.model == QUOTE or self.model_name == QUOTE:
            return None
        with suppress(UsageError):  # a question will say what is wrong with the address
            endpoint = chat_endpoint(self.settings)
            return None if endpoint.stays_local else endpoint.forwards_to or endpoint.host
        return None

    def verifier(self, snapshot: Snapshot, calendar: Calendar, run: Run) -> Verifier:
        """What checks one run's claims about this snapshot, for the agent and `rag check` alike."""
        judge = cache(partial(self._judge, snapshot, calendar, run))
        return CodeVerifier(
            self.models, calendar, lambda *case: own(*case) if (own := judge()) else {}
        )

    def _judge(self, snapshot: Snapshot, calendar: Calendar, run: Run) -> Judge | None:
        """It is made when first needed, since it imports LangChain."""
        # With --judge, withholding the model raises an error. `rag check` has no other guard.
        if self._withholds_model(snapshot.unrestricted) or (agent := self._agent) is None:
            return None
        from rag.agent.judge import ModelJudge

        return ModelJudge(agent.model, self.models, run, calendar.today())

    def day(self, as_of: Day) -> date:
        """The day whose editions apply."""
        if as_of is None:
            return current_day(self.settings.timezone, self.settings.today)
        return read_day(as_of)

    def _warn_of_unused_embedder(self, snapshot: Snapshot) -> None:
        own, asked = snapshot.manifest.embedder, self.settings.embedder
        if own and asked and own.name not in (asked, str(Path(asked).expanduser().resolve())):
            log.warning(Note("answers.embedder_unused", own=own.name, asked=asked))


def _answer_as_of(
    answerer: Answerer, request: Request, run: Run, services: Services, as_of: Day
) -> Answer:
    """The answer as of the date in the question, unless the caller has given a day."""
    period = dated_request(request, services.day).period if as_of is None else None
    if period:
        services = on_the_day(period, services, run)
    answer = assemble(answerer.outcome(request, run, services), request, run, services)
    return for_the_whole_period(answer, period, request, run, services) if period else answer


def _names_in(file: Files) -> list[str]:
    if file is None or isinstance(file, str):
        return [file] if file else []
    names = list(file) if isinstance(file, Iterable) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise UsageError(Note("answers.bad_files"))
    return list(dict.fromkeys(names))


def _with_maybe_corrected(listed: list[DocumentInfo], snapshot: Snapshot) -> list[DocumentInfo]:
    """A text that ended when its successor came is listed as superseded, and not as repealed."""
    entries = {entry.file: entry for entry in listed}
    for old, new in maybe_corrected(snapshot.documents):
        entries[new.name] = replace(entries[new.name], previous=old.name)
        if entries[old.name].standing == "repealed":
            entries[old.name] = replace(entries[old.name], standing=None, superseded_by=new.name)
    return [entries[e.file] if e.status != "skipped" else e for e in listed]
