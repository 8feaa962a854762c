"""Reading a document: a page, an outline, a part, a link to it, and what changed between two."""

import hashlib
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from rag.answers.amendments.comparison import Amendment
from rag.answers.amendments.reports import as_docx, as_html
from rag.answers.answering import Run
from rag.editions.changes import changes_between
from rag.errors import NoIndex
from rag.evidence.examples import example_questions
from rag.evidence.preview.pages import PageView, marking_of, sentences_at
from rag.evidence.preview.reader_view import ReaderView, reader_view_of
from rag.serve import schemas
from rag.serve.auth.callers import Asker, Caller
from rag.serve.replies import Refusal, download, note_for_page
from rag.serve.schemas import DocumentLink, LinkedPlace
from rag.serve.service import Service, api_router
from rag.store.names import documents_chosen, find_document
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument
from rag.text.strings import nfc

# Links to places in documents, which may stay in a browser's history or be sent to anyone.
#
# Both hashes in a link are made from the digest of the file's bytes. So without the file itself,
# nobody can test a guess at its name or its words against a link.


def link_id(document: StoredDocument) -> str:
    """What a link calls a document."""
    return _hash(document)


def link_to(
    snapshot: Snapshot,
    document: StoredDocument,
    page: int | None,
    quote: str,
    sentence: int | None,
    last_sentence: int | None,
) -> DocumentLink:
    """It numbers the sentences in which the quote stands now, wherever it stood when cited."""
    link = DocumentLink(doc=link_id(document), page=page)
    marking = marking_of(snapshot, document, page, quote, sentence, last_sentence)
    numbers = [
        marked.number
        for number in {span.page for span in marking.spans}
        for marked in sentences_at(snapshot, document, number, marking.stretches_on(number))
    ]
    if numbers:
        link.sentence, link.last_sentence = min(numbers), max(numbers)
        link.check = _check_of(snapshot, document, link)
    return link


def place_of(snapshot: Snapshot, link: DocumentLink) -> LinkedPlace:
    """A hidden document is refused in the same words as one that has changed or never existed."""
    document = next((d for d in snapshot.documents if link_id(d) == link.doc), None)
    if document is None:
        raise Refusal("dead_link")
    # A later reader may number the sentences of the same file differently.
    if link.sentence is not None and link.check != _check_of(snapshot, document, link):
        return LinkedPlace(file=document.name, moved=True)
    return LinkedPlace(
        file=document.name, page=link.page, sentence=link.sentence, last_sentence=link.last_sentence
    )


def _check_of(snapshot: Snapshot, document: StoredDocument, link: DocumentLink) -> str:
    spans = marking_of(snapshot, document, None, "", link.sentence, link.last_sentence).spans
    return _hash(document, "marked", *(f"{span.page} {span.start} {span.quote}" for span in spans))[
        :8
    ]


def _hash(document: StoredDocument, *texts: str) -> str:
    return hashlib.sha256("\n".join([document.digest, *texts]).encode()).hexdigest()[:20]


def router_of(service: Service) -> APIRouter:
    router, engine, read = api_router(), service.engine, service.reading.run

    @router.get("/page")
    async def page(
        caller: Asker,
        file: str,
        page: int | None = None,
        quote: str = "",
        sentence: int | None = None,
        last_sentence: int | None = None,
    ) -> PageView:
        """A page's text, and where a quote stands in it and on its image."""
        library = service.library_of(caller)
        return await read(
            lambda: library.read_page(
                file, page, quote=quote, sentence=sentence, last_sentence=last_sentence
            )
        )

    @router.get("/page/image", response_class=Response)
    async def page_image(caller: Asker, file: str, page: int) -> Response:
        """A page of an indexed PDF, as PNG."""
        image = await read(partial(service.library_of(caller).page_image, file, page))
        return Response(image, media_type="image/png")

    @router.get("/outline")
    async def outline(caller: Asker, file: str) -> schemas.OutlineReply:
        """A document's headings, in order."""
        headings = await read(partial(service.library_of(caller).outline, file))
        return schemas.OutlineReply(headings=headings)

    @router.get("/reader")
    async def reader(
        caller: Asker,
        file: str,
        part: int | None = None,
        quote: str = "",
        sentence: int | None = None,
        last_sentence: int | None = None,
    ) -> ReaderView:
        """A part of a document as headings, paragraphs and rows, with a clause marked."""

        def view() -> ReaderView:
            with engine.store.snapshot(caller.viewer) as snapshot:
                document = find_document(snapshot, file)
                return reader_view_of(
                    snapshot,
                    document,
                    part,
                    nfc(quote),
                    sentence=sentence,
                    last_sentence=last_sentence,
                )

        return await read(view)

    @router.get("/link")
    async def link(
        caller: Asker,
        file: str,
        page: int | None = None,
        quote: str = "",
        sentence: int | None = None,
        last_sentence: int | None = None,
    ) -> schemas.DocumentLink:
        """A place in a form that tells nothing to someone who may not read the document."""

        def made() -> schemas.DocumentLink:
            with engine.store.snapshot(caller.viewer) as snapshot:
                document = find_document(snapshot, file)
                return link_to(snapshot, document, page, nfc(quote), sentence, last_sentence)

        return await read(made)

    @router.get("/place")
    async def place(
        caller: Asker, link: Annotated[schemas.DocumentLink, Query()]
    ) -> schemas.LinkedPlace:
        """The place that a link stands for, among the caller's own documents."""

        def found() -> schemas.LinkedPlace:
            with engine.store.snapshot(caller.viewer) as snapshot:
                return place_of(snapshot, link)

        return await read(found)

    @router.get("/examples")
    async def examples(
        caller: Asker, file: Annotated[list[str] | None, Query()] = None, folder: str | None = None
    ) -> schemas.ExamplesReply:
        """Questions to begin with, from the headings of the caller's documents."""

        def questions() -> list[str]:
            try:
                with engine.services(Run(), viewer=caller.viewer) as services:
                    chosen = documents_chosen(services.snapshot, file or [], folder)
                    return example_questions(services.reader, caller.language, chosen)
            except NoIndex:
                return []

        return schemas.ExamplesReply(questions=await read(questions))

    def compared(old: str, new: str, caller: Caller) -> Amendment:
        before, after = (engine.edition(name, caller.viewer) for name in (old, new))
        return Amendment(before, after, changes_between(before, after))

    @router.get("/diff")
    async def diff(caller: Asker, old: str, new: str) -> schemas.DiffReply:
        """What changed from one indexed document to another."""
        amendment, language = await read(partial(compared, old, new, caller)), caller.language
        return schemas.DiffReply(
            changes=[schemas.ClauseChange.model_validate(change) for change in amendment.changes],
            warnings=[
                note_for_page(note, language) if language else note.text(amendment.language)
                for note in amendment.warnings()
            ],
        )

    @router.get("/diff/table", response_class=Response)
    async def diff_table(
        caller: Asker, old: str, new: str, kind: Literal["docx", "html"] = "docx"
    ) -> Response:
        """The same as a table of old and new clauses (신구조문대비표), to download."""
        as_table = as_docx if kind == "docx" else as_html
        return download(await read(lambda: as_table(compared(old, new, caller))), f"changes.{kind}")

    return router
