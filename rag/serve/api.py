"""The HTTP API, and the web page over it."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles

from rag.errors import StoreUnavailable, UsageError, missing_extra
from rag.library import Library, engine_of
from rag.messages import Note
from rag.serve.auth.admission import OidcSettings
from rag.serve.auth.callers import Access, Callers
from rag.serve.auth.guard import Guard
from rag.serve.operating.background import in_background
from rag.serve.operating.health import Lifecycle, StoreProbe
from rag.serve.operating.metrics import Observer
from rag.serve.replies import EXPECTED, problem
from rag.serve.routes import (
    changes,
    documents,
    insights,
    labels,
    operations,
    people,
    questions,
    reading,
)
from rag.serve.routes import people as sign_in
from rag.serve.service import QuestionCap, QuestionLogging, Service
from rag.serve.uploads import Uploads
from rag.store.opening import open_accounts, open_question_counts, open_question_log
from rag.store.service.question_log import check_log_days

if TYPE_CHECKING:
    from rag.serve.auth.oidc import IdentityProvider


def create_app(
    library: Library,
    access: Access,
    uploads_folder: Path | None,
    *,
    watch: bool = False,
    oidc: OidcSettings | None = None,
    questions_per_minute: int | None = None,
    log_questions: bool = False,
    log_days: int | None = None,  # turns the log on too; None: the period that it has
    log_names: bool = False,
    warm_up: bool = False,  # loads the models at its start, and is not ready until then
) -> FastAPI:
    """The API and the page over one library. With `watch`, it follows the indexed folders."""
    engine = engine_of(library)
    accounts, log = open_accounts(engine.settings.index), open_question_log(engine.settings.index)
    if log_days is not None:
        check_log_days(log_days)
    elif log_questions:
        log_days = log.days_kept()
    probe = StoreProbe(engine.store)
    callers = Callers(
        accounts,
        access,
        has_provider=oidc is not None,
        probe=probe,
    )
    service = Service(
        library=library,
        uploads=Uploads(engine, uploads_folder),
        accounts=accounts,
        callers=callers,
        provider=_provider(oidc, access) if oidc else None,
        logging=QuestionLogging(log, log_days, log_names),
        cap=QuestionCap(questions_per_minute, open_question_counts(engine.settings.index)),
        probe=probe,
        lifecycle=Lifecycle(models="loading" if warm_up else "loaded"),
    )
    service.uploads.remember_place()
    if log_days is not None:
        log.keep_for(log_days)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with in_background(service, watch=watch):
            yield

    # FastAPI's own docs pages load scripts from other hosts.
    app = FastAPI(
        title="policy-rag",
        version="1",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        # Else OTEL_* variables would export each request's address, which holds search terms.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.has_tls = bool(oidc and (oidc.public_url or "").startswith("https://"))
    app.state.lifecycle = service.lifecycle
    modules = (questions, reading, documents, changes, people, insights, operations)
    routers = [*(module.router_of(service) for module in modules), *sign_in.routers_of(service)]
    for router in (*routers, labels.router_of()):
        app.include_router(router)
    routes = [route for router in routers for route in router.routes if isinstance(route, APIRoute)]
    app.add_middleware(Guard, access, callers, service.lifecycle, probe)
    app.add_middleware(Observer, service.metrics, routes)

    async def failed(request: Request, error: Exception) -> Response:
        if isinstance(error, StoreUnavailable):
            probe.look_again()
        return problem(request, error)

    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, failed)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _provider(oidc: OidcSettings, access: Access) -> "IdentityProvider":
    if access.is_shared and not oidc.public_url:
        raise UsageError(Note("serve.needs_public_url"))
    if not all(map(find_spec, ("authlib", "httpx2"))):
        raise missing_extra("OpenID Connect", "oidc")
    from rag.serve.auth.oidc import IdentityProvider

    return IdentityProvider(oidc)
