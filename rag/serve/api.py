"""The HTTP API, and the web page over it."""

import logging
import mimetypes
import secrets
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import anyio
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from rag import errors
from rag.answers.amendments.tables import as_docx, as_html
from rag.answers.amendments.wording import Amendment
from rag.answers.answer import Answer
from rag.answers.run import Event
from rag.editions.changes import changes_between
from rag.editions.listing import DocumentInfo
from rag.evidence.pages import PageView
from rag.indexing.comparison import Digest
from rag.indexing.watching import Watcher
from rag.library import Library, engine_of
from rag.serve import schemas
from rag.serve.guard import Access, Guard
from rag.serve.streaming import answer_events
from rag.serve.uploads import Uploads

log = logging.getLogger(__name__)

T = TypeVar("T")

_WORKERS = 8
_STATUSES = (
    (errors.NotIndexed, 404),
    (errors.UsageError, 400),
    (errors.DocumentError, 422),
    (errors.IndexBusy, 409),
    (errors.ModelError, 502),
    (errors.RagError, 503),
)
_OPEN_API: dict[str, Any] = {
    "prefix": "/api",
    "dependencies": [Depends(HTTPBearer(auto_error=False))],  # only declared: Guard enforces it
    "responses": {status: {"model": schemas.Problem} for status in ("4XX", "5XX")},
}


def create_app(
    library: Library, access: Access, uploads_folder: Path, *, watch: bool = False
) -> FastAPI:
    """The API and the page over one library. With `watch`, it follows the indexed folders."""
    uploads = Uploads(library, uploads_folder)
    # FastAPI's own docs pages load scripts from other hosts.
    app = FastAPI(
        title="policy-rag",
        version="1",
        docs_url=None,
        redoc_url=None,
        lifespan=partial(_watching, library, uploads) if watch else None,
        # Else OTEL_* variables would export each request's address, which holds search terms.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.add_middleware(Guard, access=access)
    for kind in (errors.RagError, HTTPException, RequestValidationError, OSError, ClientDisconnect):
        app.add_exception_handler(kind, _problem)
    app.include_router(_questions(library))
    app.include_router(_documents(library, access, uploads))
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


@asynccontextmanager
async def _watching(library: Library, uploads: Uploads, _: FastAPI) -> AsyncIterator[None]:
    def refresh(digest: Digest) -> None:
        report = uploads.refresh(digest)
        for group in ("added", "changed", "removed"):
            for file in getattr(report, group):
                log.info("%s %s", group, file)
        news = [f"skipped {skip.file}: {skip.reason}" for skip in report.skipped]
        news += [f"not read: {skip.file}: {skip.reason}" for skip in report.unread_pages]
        news += [f"set aside {file}: {why}" for file, why in report.set_aside.items()]
        for line in (line for line in news if line not in told):
            log.info("%s", line)
        told.update(news)

    stop, told = threading.Event(), set[str]()
    watcher = Watcher(engine_of(library).store, refresh)
    threading.Thread(target=watcher.run, args=[stop], daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _questions(library: Library) -> APIRouter:
    router, workers = APIRouter(**_OPEN_API), anyio.CapacityLimiter(_WORKERS)

    async def work(function: Callable[..., T], *arguments: Any, **options: Any) -> T:
        call = partial(function, *arguments, **options)
        return await anyio.to_thread.run_sync(call, limiter=workers)

    async def answer(body: schemas.AskRequest, report: Callable[[Event], None] | None) -> Answer:
        history = [(turn.question, turn.answer) for turn in body.history]
        options = {"file": body.file, "as_of": body.as_of, "history": history, "on_event": report}
        return await work(library.ask, body.question, **options)

    @router.post("/ask")
    async def ask(body: schemas.AskRequest) -> Answer:
        """An answer whose citations have been checked, as `rag ask --json` prints it."""
        return await answer(body, None)

    @router.post("/ask/stream", response_class=StreamingResponse)
    async def ask_streamed(body: schemas.AskRequest) -> Response:
        """Server-sent events: a `step` for each tool call, then `answer` or `error`."""
        return StreamingResponse(
            answer_events(partial(answer, body)), media_type="text/event-stream"
        )

    @router.post("/check")
    async def check(body: schemas.CheckRequest) -> schemas.CheckReply:
        """What the documents make of each sentence, as `rag check --json` prints it."""
        return schemas.CheckReply(findings=await work(library.check, body.text, as_of=body.as_of))

    @router.get("/search")
    async def search(
        q: str, k: int = 5, file: str | None = None, as_of: date | None = None
    ) -> schemas.SearchReply:
        """The best passages, with no language model."""
        results = await work(library.search, q, k=k, file=file, as_of=as_of)
        return schemas.SearchReply(query=q, results=results)

    def compared(old: str, new: str) -> Amendment:
        before, after = (engine_of(library).edition(name) for name in (old, new))
        return Amendment(before, after, changes_between(before, after))

    @router.get("/diff")
    async def diff(old: str, new: str) -> schemas.DiffReply:
        """What changed from one indexed document to another."""
        amendment = await work(compared, old, new)
        return schemas.DiffReply(
            changes=[schemas.ClauseChange.model_validate(change) for change in amendment.changes],
            warnings=[note.text(amendment.korean) for note in amendment.warnings()],
        )

    @router.get("/diff/table", response_class=Response)
    async def diff_table(old: str, new: str, kind: Literal["docx", "html"] = "docx") -> Response:
        """The same as a table of old and new clauses (신구조문대비표), to download."""
        data = await work(as_docx if kind == "docx" else as_html, await work(compared, old, new))
        download = {"Content-Disposition": f'attachment; filename="changes.{kind}"'}
        return Response(data, media_type="application/octet-stream", headers=download)

    @router.get("/page")
    async def page(file: str, page: int | None = None, quote: str = "") -> PageView:
        """A page's text, and where a quote stands in it and on its image."""
        return await work(library.read_page, file, page, quote=quote)

    @router.get("/page/image", response_class=Response)
    async def page_image(file: str, page: int) -> Response:
        """A page of an indexed PDF, as PNG."""
        return Response(await work(library.page_image, file, page), media_type="image/png")

    return router


def _documents(library: Library, access: Access, uploads: Uploads) -> APIRouter:
    router, engine = APIRouter(**_OPEN_API), engine_of(library)

    def listed(as_of: date | None = None) -> list[DocumentInfo]:
        try:
            return library.documents(as_of=as_of)
        except errors.NoIndex:
            return []

    @router.get("/health")
    def health() -> schemas.Health:
        """Needs no token."""
        return schemas.Health(status="ok" if engine.has_passages() else "no_index")

    @router.get("/documents")
    def documents(as_of: date | None = None) -> schemas.Documents:
        """What is indexed, what was skipped and why, and how far an upload has got."""
        step = uploads.progress
        return schemas.Documents(
            documents=[schemas.Document.model_validate(entry) for entry in listed(as_of)],
            indexing=schemas.Progress(stage=step[0], done=step[1], total=step[2]) if step else None,
            editing=access.editing,
            model=library.model_name,
            model_host=engine.model_host(),
        )

    binary = {"requestBody": {"content": {"application/octet-stream": {}}, "required": True}}

    @router.put("/documents/{name:path}", status_code=201, openapi_extra=binary)
    async def upload(name: str, request: Request) -> schemas.Document:
        """The body is the file itself. The reply comes when it is indexed."""
        target = uploads.path_for(name)
        uploads.folder.mkdir(parents=True, exist_ok=True)
        received = uploads.folder / f".{secrets.token_hex(8)}.part"  # hidden, so never indexed
        try:
            async with await anyio.open_file(received, "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
            entry = await anyio.to_thread.run_sync(uploads.add, received, target)
        finally:
            received.unlink(missing_ok=True)
        return schemas.Document.model_validate(entry)

    @router.delete("/documents/{name:path}", status_code=204)
    def remove(name: str) -> None:
        """Removes a document from the index. Only an uploaded file is also deleted."""
        uploads.remove(name)

    @router.put("/replacements", status_code=204)
    def replace(old: str, new: str) -> None:
        """Says that one indexed file replaces another, from its effective date or else at once."""
        uploads.state_successor(old, new)

    @router.delete("/replacements", status_code=204)
    def undo_replacement(old: str) -> None:
        """Takes back what was said to replace a file."""
        uploads.state_successor(old, None)

    return router


def _problem(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse({"error": f"{first['loc'][-1]!s}: {first['msg']}"}, 422)
    if isinstance(error, OSError):
        return JSONResponse({"error": f"the server's disk failed: {error.strerror}"}, 507)
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 400)
    return JSONResponse({"error": str(error)}, status)
