"""Library: index, search, ask. The one door to everything below it."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from typing import TYPE_CHECKING, Any, Self

from rag.access.viewer import Viewer
from rag.answers.answer import Answer
from rag.answers.answering import EarlierTurn, Event, Request, Run, Services
from rag.answers.assembly import shown_by
from rag.answers.audit import Finding, audit, sentences_of
from rag.cancelling import Cancellation
from rag.documents.blocks import ocr_cache_in
from rag.editions.listing import DocumentInfo
from rag.engine import Day, Engine, Files, Inquiry
from rag.errors import NotIndexed, UsageError
from rag.evidence.evidence import Citation, Evidence
from rag.evidence.preview.pages import PageView, image_of, view_of
from rag.evidence.reader import (
    ClauseView,
    Heading,
    clauses_named,
    outline_of,
    places_of,
    view_of_clause,
)
from rag.indexing.report import IndexReport
from rag.location import Location
from rag.messages import Language, Note
from rag.models.registry import ModelRegistry
from rag.paths import path_of
from rag.search.results import SearchResult
from rag.settings import QUOTE, load_settings
from rag.store.names import find_document
from rag.text.language import language_of
from rag.text.strings import nfc

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

_MOST_RESULTS = 200


class Library:
    """An index of documents, and the model that answers from it.

    `index` is a folder, or a postgresql:// address.
    An option left out comes from the environment, then from .env, then from its default.
    Nothing is opened or loaded until it is needed. One Library may serve many threads.

    `tables` (a folder), `web` (True, or a SearXNG address), `today` and `calc` give a language
    model more tools; see docs/answers.md. With `judge` it judges every claim, and not only those
    in doubt. If it fails, the answer is quoted, unless `fallback` is False.
    With a `viewer`, documents that their groups may not read do not exist; with none, all do.
    """

    def __init__(
        self,
        index: PathLike | Location | None = None,
        *,
        model: "str | BaseChatModel | None" = None,
        base_url: str | None = None,
        embedder: "str | Embeddings | None" = None,
        embedder_base_url: str | None = None,
        tables: PathLike | None = None,
        web: bool | str = False,
        today: Day = None,
        calc: bool = False,
        judge: bool = False,
        fallback: bool = True,
        viewer: Viewer | None = None,
    ) -> None:
        settings = load_settings(
            index=index,
            model=model if isinstance(model, str | None) else QUOTE,
            base_url=base_url,
            embedder=embedder if isinstance(embedder, str) else None,
            embedder_base_url=embedder_base_url,
            tables=tables,
            web=web,
            today=today,
            calc=calc,
            judge=judge,
            fallback=fallback,
        )
        chat = None if isinstance(model, str) else model
        embeddings = None if isinstance(embedder, str) else embedder
        self._engine = Engine(ModelRegistry(settings, chat=chat, embeddings=embeddings))
        self._viewer = _checked(viewer)
        self._is_for_a_model = False

    def seen_by(self, viewer: Viewer | None) -> Self:
        """This library for another viewer. It shares the open index and the models."""
        shown = copy(self)
        shown._viewer = _checked(viewer)  # noqa: SLF001 (this same class)
        return shown

    def close(self) -> None:
        """Frees the index's vectors and the model's client. A later call opens them again."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def model_name(self) -> str:
        """The language model that answers, or "quote" if there is none."""
        return self._engine.model_name

    def index(
        self,
        *paths: PathLike,
        forget: Iterable[PathLike] = (),
        rebuild: bool = False,
        all_formats: bool = False,
        passwords: Iterable[str] = (),
        ask_password: Callable[[str], str | None] | None = None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> IndexReport:
        """Add these files and folders to the index, and refresh those it already has.

        `progress` is called with "reading" or "embedding", the number done and the total.
        `ask_password` is given the name of a PDF that none of `passwords` opens.
        `all_formats` lets an index of the first release take in sheets, slides and pictures.
        """
        from rag.indexing.build import BuildOptions

        if self._viewer:
            raise UsageError(Note("indexing.viewer_cannot_index"))
        options = BuildOptions(
            paths=[path_of(path) for path in paths],
            forget=[path_of(path) for path in forget],
            rebuild=rebuild,
            all_formats=all_formats,
            passwords=[passwords] if isinstance(passwords, str) else list(passwords),
            ask_password=ask_password,
            progress=progress or (lambda *_: None),
        )
        return self._engine.build(options)

    def documents(self, *, as_of: Day = None) -> list[DocumentInfo]:
        """Every file found by the last build: indexed, skipped or a duplicate."""
        return self._engine.documents(as_of, self._viewer)

    def search(
        self,
        query: str,
        *,
        k: int = 5,
        file: Files = None,
        folder: str | None = None,
        as_of: Day = None,
    ) -> list[SearchResult]:
        """The k best passages, with no language model."""
        if not 1 <= k <= _MOST_RESULTS:
            raise UsageError(Note("indexing.wrong_result_count", most=_MOST_RESULTS))
        run = self._run()
        with self._asked(query, run, file, folder, as_of) as (request, services):
            hits = run.search(services.searcher, request.question, k, request.within)
            _log_warnings(run, request.language)
            return [shown_by(services.reader, hit) for hit in hits]

    def ask(
        self,
        question: str,
        *,
        file: Files = None,
        folder: str | None = None,
        as_of: Day = None,
        history: Sequence[EarlierTurn] = (),
        on_event: Callable[[Event], object] | None = None,
    ) -> Answer:
        """An answer whose every citation has been checked.

        `file` (a name, or several) and `folder` limit it to those documents. `history` makes sense
        of a follow-up: earlier answers, their `to_dict()`, or (question, answer) pairs.
        """
        inquiry = Inquiry(question, self._viewer, file, folder, as_of, history)
        return self._engine.ask(inquiry, self._run(on_event))

    async def aask(
        self,
        question: str,
        *,
        file: Files = None,
        folder: str | None = None,
        as_of: Day = None,
        history: Sequence[EarlierTurn] = (),
        on_event: Callable[[Event], object] | None = None,
    ) -> Answer:
        """`ask`, on a worker thread, where `on_event` is called too. It can be cancelled."""
        import asyncio

        inquiry = Inquiry(question, self._viewer, file, folder, as_of, history)
        cancellation = Cancellation()
        try:
            return await asyncio.to_thread(
                cancellation.run, lambda: self._engine.ask(inquiry, self._run(on_event))
            )
        finally:
            cancellation.cancel()

    def check(self, text: str, *, as_of: Day = None) -> list[Finding]:
        """For each sentence written elsewhere, courtesies aside: what the documents make of it."""
        sentences, run = sentences_of(text), self._run()
        with self._engine.services(run, as_of, self._viewer) as services:
            findings = audit(sentences, run, services)
        _log_warnings(run, language_of(text))
        return findings

    def find_quote(self, quote: str, *, file: Files = None) -> list[Citation]:
        """Everywhere the quote stands word for word, whitespace aside. Empty: it is nowhere."""
        with self._asked(quote, self._run(), file) as (request, services):
            searched = services.searcher.chosen or [request.within]
            return [
                p for one in searched for p in places_of(services.reader, request.question, one)
            ]

    def read_page(
        self,
        file: str,
        page: int | None = None,
        *,
        quote: str = "",
        sentence: int | None = None,
        last_sentence: int | None = None,
    ) -> PageView:
        """A page's text, and where `quote` stands on it. With no page, the one that holds it.

        A citation's or a result's `sentence` tells its own place from others with the same words.
        """
        store = self._engine.store
        with store.snapshot(self._viewer) as snapshot:
            document = find_document(snapshot, file)
            return view_of(
                snapshot,
                document,
                page,
                nfc(quote),
                ocr_cache_in(store.workspace),
                sentence=sentence,
                last_sentence=last_sentence,
            )

    def outline(self, file: str) -> list[Heading]:
        """A document's headings, in order."""
        with self._engine.services(self._run(), viewer=self._viewer) as services:
            return outline_of(services.reader, find_document(services.snapshot, file))

    def read_clause(self, file: str, clause: str) -> list[ClauseView]:
        """Each clause with this number ("제4조", "4", "별표 1"), or these words in its heading."""
        return [view_of_clause(sentences) for sentences in self._clauses(file, clause)]

    def _clauses(self, file: str, clause: str) -> list[list[Evidence]]:
        run = self._run()
        with self._asked(clause, run, file) as (request, services):
            if request.within is None:
                raise UsageError(Note("indexing.file_needed"))
            found = clauses_named(services.reader, request.within, request.question)
            _log_warnings(run, request.language)
            if not found:
                name, wanted = request.within.name, request.question
                raise NotIndexed(Note("indexing.no_such_clause", file=name, clause=wanted))
            return found

    def page_image(self, file: str, page: int) -> bytes:
        """A PDF's page as PNG."""
        with self._engine.store.snapshot(self._viewer) as snapshot:
            return image_of(snapshot, find_document(snapshot, file), page)

    def peek(
        self, question: str, *, file: Files = None, folder: str | None = None, as_of: Day = None
    ) -> list[dict[str, Any]]:
        """The first tool calls that `ask` would make, without running them."""
        run = self._run()
        with self._asked(question, run, file, folder, as_of) as (request, services):
            if self._engine.greeting_or_changes(request, services):
                return []
            return self._engine.answerer(self._viewer, services).first_calls(request, run, services)

    def _run(self, on_event: Callable[[Event], object] | None = None) -> Run:
        return Run(on_event, self._is_for_a_model)

    def _asked(
        self, text: str, run: Run, file: Files, folder: str | None = None, as_of: Day = None
    ) -> AbstractContextManager[tuple[Request, Services]]:
        return self._engine.open_request(Inquiry(text, self._viewer, file, folder, as_of), run)


def engine_of(library: Library) -> Engine:
    """The engine behind a library, for the desk and the server. It is not public."""
    return library._engine  # noqa: SLF001 (this module's own class)


def for_a_model(library: Library) -> Library:
    """The library as a language model's tool: text that gives it orders is withheld. Not public."""
    shown = copy(library)
    shown._is_for_a_model = True  # noqa: SLF001 (this module's own class)
    return shown


def sentences_of_clauses(library: Library, file: str, clause: str) -> list[list[Evidence]]:
    """What `read_clause` reads, for the terminal to draw its tables. It is not public."""
    return library._clauses(file, clause)  # noqa: SLF001 (this module's own class)


def _checked(viewer: object) -> Viewer | None:
    """Anything else, such as an empty list of groups, must not pass for "sees everything"."""
    if viewer is None or isinstance(viewer, Viewer):
        return viewer
    raise UsageError(Note("indexing.wrong_viewer"))


def _log_warnings(run: Run, language: Language) -> None:
    for warning in run.warnings:
        log.warning(warning.text(language))
