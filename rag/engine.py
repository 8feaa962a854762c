"""Puts the parts together: a store, the models, a verifier and an answerer."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rag.answers.answerer import Answerer
from rag.answers.quoting.answerer import QuotingAnswerer
from rag.answers.run import Run
from rag.answers.services import Services
from rag.editions.changes import Edition, edition_in
from rag.editions.listing import DocumentInfo, list_documents
from rag.editions.standing import EditionsCache
from rag.errors import NoIndex, UsageError
from rag.evidence.reader import EvidenceReader
from rag.models.registry import ModelRegistry
from rag.search.searcher import Searcher
from rag.settings import QUOTE, current_day, read_day
from rag.store.names import find_document
from rag.store.opening import open_store
from rag.store.protocol import Snapshot
from rag.verify.verifier import CodeVerifier, Verifier

if TYPE_CHECKING:
    from rag.agent.runner import Agent
    from rag.indexing.build import BuildOptions
    from rag.indexing.pending import PendingFile
    from rag.indexing.report import IndexReport

log = logging.getLogger(__name__)

Day = date | str | None  # the day whose editions apply; None is today


class Engine:
    """What outlives a question. `Library` is its public face; the desk and the server share it."""

    def __init__(self, models: ModelRegistry) -> None:
        self.models, self.settings = models, models.settings
        if self.settings.judge and models.chat_name == QUOTE:
            raise UsageError("--judge (or RAG_JUDGE) needs a language model; name one with --model")
        self.store = open_store(self.settings.index)
        self.verifier: Verifier = CodeVerifier(models, self._judge if self.settings.judge else None)
        self._editions = EditionsCache()

    @contextmanager
    def services(self, run: Run, as_of: Day = None) -> Iterator[Services]:
        """The index as it is now, for the length of one run."""
        with self.store.snapshot() as snapshot:
            day, editions = self._day(as_of), self._editions.of(snapshot)
            self._warn_of_unused_embedder(snapshot)
            yield Services(
                snapshot=snapshot,
                day=day,
                searcher=Searcher(snapshot, editions, self.models, day),
                reader=EvidenceReader(snapshot, editions, day, run.warn_of_injection),
                verifier=self.verifier,
                models=self.models,
            )

    @property
    def answerer(self) -> Answerer:
        """The agent, or with no language model, quoting."""
        return self.agent or QuotingAnswerer(self.store.workspace)

    @cached_property
    def agent(self) -> "Agent | None":
        """None with no language model. It imports LangChain, which takes a second."""
        settings = self.settings
        if (model := self.models.chat()) is None:
            if settings.tables or settings.web:
                raise UsageError("--tables and --web need a language model; name one with --model")
            if settings.calc:
                log.warning("Dates and sums are worked out only with a language model (--model).")
            return None
        from rag.agent.runner import Agent

        if not settings.calc:
            return Agent(model)
        from rag.sources.configured import open_sources

        return Agent(model, open_sources(settings))

    def documents(self, as_of: Day = None) -> list[DocumentInfo]:
        """Every file found by the last build, even if none of them gave any text."""
        with self.store.snapshot(may_be_empty=True) as snapshot:
            return list_documents(snapshot, self._editions.of(snapshot), self._day(as_of))

    def build(self, options: "BuildOptions") -> "IndexReport":
        """Brings the index up to date."""
        from rag.indexing.build import build

        return build(self.store, self.models, options)

    def edition(self, name: str) -> Edition:
        """The text of an indexed document, to compare with another."""
        with self.store.snapshot() as snapshot:
            return edition_in(snapshot, find_document(snapshot, name))

    def pending_files(self) -> "list[PendingFile]":
        """The files that are new, changed or missing since the last build."""
        from rag.indexing.pending import pending_files

        with self.store.snapshot(may_be_empty=True) as snapshot:
            return pending_files(snapshot, self.store.workspace)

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

        if self.settings.model == QUOTE:
            return None
        with suppress(UsageError):  # a question will say what is wrong with the address
            endpoint = chat_endpoint(self.settings)
            return None if endpoint.stays_local else endpoint.forwards_to or endpoint.host
        return None

    def _judge(self, evidence: str, claim: str) -> str | None:
        from rag.agent.judge import objection

        assert self.agent
        return objection(self.agent.model, self.models, evidence, claim)

    def _day(self, as_of: Day) -> date:
        if as_of is None:
            return current_day(self.settings.timezone, self.settings.today)
        return read_day(as_of)

    def _warn_of_unused_embedder(self, snapshot: Snapshot) -> None:
        own, asked = snapshot.manifest.embedder, self.settings.embedder
        if own and asked and own.name not in (asked, str(Path(asked).expanduser().resolve())):
            log.warning("The index was built with %s, which is used, not %s.", own.name, asked)
