"""Library: index, search, ask. The one door to everything below it."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rag.answers.amendments.questions import what_changed
from rag.answers.answer import Answer
from rag.answers.assembly import Conclusion, assemble
from rag.answers.audit.auditing import audit
from rag.answers.audit.finding import Finding
from rag.answers.audit.sentences import sentences_of
from rag.answers.request import REMEMBERED_TURNS, Request, checked_question
from rag.answers.run import Event, Run
from rag.answers.services import Services
from rag.documents.options import ocr_cache_in
from rag.editions.listing import DocumentInfo
from rag.engine import Day, Engine
from rag.errors import NotIndexed, UsageError
from rag.evidence.citation import Citation
from rag.evidence.clauses import ClauseView, Heading, clauses_named, outline_of, view_of_clause
from rag.evidence.pages import PageView, image_of, view_of
from rag.evidence.quotes import places_of
from rag.indexing.report import IndexReport
from rag.models.registry import ModelRegistry
from rag.paths import path_of
from rag.search.results import SearchResult, result_of
from rag.settings import QUOTE, load_settings
from rag.store.names import find_document
from rag.text.greetings import is_greeting
from rag.text.language import is_korean
from rag.text.strings import nfc, one_line

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
EarlierTurn = Answer | tuple[str, str]

_MOST_RESULTS = 200


class Library:
    """An index of documents, and the model that answers from it.

    An option left out comes from the environment, then from .env, then from its default.
    Nothing is opened or loaded until it is needed. One Library may serve many threads.

    `tables` (a folder), `web` (True, or a SearXNG address), `today` and `calc` give a language
    model more tools; see docs/desk.md. With `judge` it also judges each claim, and can only reject.
    """

    def __init__(
        self,
        index: PathLike | None = None,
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
        )
        chat = None if isinstance(model, str) else model
        embeddings = None if isinstance(embedder, str) else embedder
        self._engine = Engine(ModelRegistry(settings, chat=chat, embeddings=embeddings))

    @property
    def model_name(self) -> str:
        """The language model that answers, or "quote" if there is none."""
        return self._engine.models.chat_name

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
        return self._engine.documents(as_of)

    def search(
        self, query: str, *, k: int = 5, file: str | None = None, as_of: Day = None
    ) -> list[SearchResult]:
        """The k best passages, with no language model."""
        if not 1 <= k <= _MOST_RESULTS:
            raise UsageError(f"k must be between 1 and {_MOST_RESULTS}")
        run = Run()
        with self._asked(query, run, file, as_of) as (request, services):
            hits = run.search(services.searcher, request.question, k, request.within)
            _log_warnings(run, request.korean)
            return [result_of(hit, services.reader.standing(hit.passage.document)) for hit in hits]

    def ask(
        self,
        question: str,
        *,
        file: str | None = None,
        as_of: Day = None,
        history: Sequence[EarlierTurn] = (),
        on_event: Callable[[Event], object] | None = None,
    ) -> Answer:
        """An answer whose every citation has been checked. `file` limits it to one document.

        `history` holds earlier answers, or (question, answer) pairs, to make sense of a follow-up.
        """
        run = Run(on_event)
        with self._asked(question, run, file, as_of, history) as (request, services):
            if is_greeting(request.question):
                return assemble(Conclusion(otherwise="greeting"), request, run, services)
            if comparison := what_changed(request, services):
                return assemble(comparison, request, run, services)
            return self._engine.answerer.answer(request, run, services)

    async def aask(
        self,
        question: str,
        *,
        file: str | None = None,
        as_of: Day = None,
        history: Sequence[EarlierTurn] = (),
        on_event: Callable[[Event], object] | None = None,
    ) -> Answer:
        """`ask`, on a worker thread, which is also where `on_event` is called."""
        import asyncio

        return await asyncio.to_thread(
            self.ask, question, file=file, as_of=as_of, history=history, on_event=on_event
        )

    def check(self, text: str, *, as_of: Day = None) -> list[Finding]:
        """For each sentence written elsewhere, courtesies aside: what the documents make of it."""
        sentences, run = sentences_of(text), Run()
        with self._engine.services(run, as_of) as services:
            findings = audit(sentences, run, services)
        _log_warnings(run, is_korean(text))
        return findings

    def find_quote(self, quote: str, *, file: str | None = None) -> list[Citation]:
        """Everywhere the quote stands word for word, whitespace aside. Empty: it is nowhere."""
        with self._asked(quote, Run(), file, None) as (request, services):
            return list(places_of(services.reader, request.question, request.within))

    def read_page(self, file: str, page: int | None = None, *, quote: str = "") -> PageView:
        """A page's text, and where `quote` stands on it. With no page, the one that holds it."""
        store = self._engine.store
        with store.snapshot() as snapshot:
            document = find_document(snapshot, file)
            return view_of(snapshot, document, page, nfc(quote), ocr_cache_in(store.workspace))

    def outline(self, file: str) -> list[Heading]:
        """A document's headings, in order."""
        with self._engine.services(Run()) as services:
            return outline_of(services.reader, find_document(services.snapshot, file))

    def read_clause(self, file: str, clause: str) -> list[ClauseView]:
        """Each clause with this number ("제4조", "4", "별표 1"), or these words in its heading."""
        run = Run()
        with self._asked(clause, run, file, None) as (request, services):
            if request.within is None:
                raise UsageError("name the file")
            found = clauses_named(services.reader, request.within, request.question)
            _log_warnings(run, request.korean)
            if not found:
                name = request.within.name
                raise NotIndexed(f"{name} has no clause {request.question!r}; see: rag show FILE")
            return [view_of_clause(sentences) for sentences in found]

    def page_image(self, file: str, page: int) -> bytes:
        """A PDF's page as PNG."""
        with self._engine.store.snapshot() as snapshot:
            return image_of(snapshot, find_document(snapshot, file), page)

    def peek(
        self, question: str, *, file: str | None = None, as_of: Day = None
    ) -> list[dict[str, Any]]:
        """The first tool calls that `ask` would make, without running them."""
        run = Run()
        with self._asked(question, run, file, as_of) as (request, services):
            if is_greeting(request.question) or what_changed(request, services):
                return []
            return self._engine.answerer.first_calls(request, run, services)

    @contextmanager
    def _asked(
        self, text: str, run: Run, file: str | None, as_of: Day, history: Sequence[EarlierTurn] = ()
    ) -> Iterator[tuple[Request, Services]]:
        question = checked_question(text)
        with self._engine.services(run, as_of) as services:
            within = find_document(services.snapshot, file) if file else None
            yield Request(question, within, _remembered(history)), services


def engine_of(library: Library) -> Engine:
    """The engine behind a library, for the desk and the server. It is not public."""
    return library._engine  # noqa: SLF001 (this module's own class)


def _remembered(history: Sequence[EarlierTurn]) -> tuple[tuple[str, str], ...]:
    latest = history[-REMEMBERED_TURNS:]
    turns = [(t.question, t.answer) if isinstance(t, Answer) else t for t in latest]
    return tuple((one_line(nfc(asked)), told) for asked, told in turns if not is_greeting(asked))


def _log_warnings(run: Run, korean: bool) -> None:
    for warning in run.warnings:
        log.warning(warning.text(korean))
