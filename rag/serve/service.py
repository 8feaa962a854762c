"""What the routes of one server share."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer

from rag.engine import Engine
from rag.errors import NoIndex
from rag.library import Library, engine_of
from rag.serve import schemas
from rag.serve.callers import Caller, Callers
from rag.serve.lifecycle import Lifecycle
from rag.serve.limits import QuestionCap, Workers
from rag.serve.metrics import Metrics
from rag.serve.question_logging import QuestionLogging
from rag.serve.replies import JsonReply
from rag.serve.store_probe import StoreProbe
from rag.serve.uploading import Uploads
from rag.store.accounts import Accounts

if TYPE_CHECKING:
    from rag.serve.oidc import IdentityProvider


@dataclass(frozen=True, kw_only=True)
class Service:
    """One library, served. Routes reach documents only through the caller's viewer."""

    library: Library
    uploads: Uploads
    accounts: Accounts
    callers: Callers
    provider: "IdentityProvider | None"
    logging: QuestionLogging
    cap: QuestionCap
    probe: StoreProbe
    lifecycle: Lifecycle
    metrics: Metrics = field(default_factory=Metrics)
    # Each kind of work has its own threads, so that a hung model blocks only those who asked it.
    waiting_on_model: Workers = field(default_factory=partial(Workers, 32))
    searching: Workers = field(default_factory=partial(Workers, 8))
    reading: Workers = field(default_factory=partial(Workers, 8))
    queued_changes: Workers = field(default_factory=partial(Workers, 1))
    reporting: Workers = field(default_factory=partial(Workers, 1))
    measuring: Workers = field(default_factory=partial(Workers, 1))

    @property
    def engine(self) -> Engine:
        return engine_of(self.library)

    def library_of(self, caller: Caller) -> Library:
        return self.library.seen_by(caller.viewer)

    def hides_anything_from(self, caller: Caller) -> bool:
        try:
            viewer = caller.viewer
            return viewer is not None and self.engine.access().hides_anything_from(viewer)
        except NoIndex:
            return False

    def shows_insights_to(self, caller: Caller) -> bool:
        """To admins; and on one's own machine with nothing restricted, to whoever is there."""
        if caller.is_admin:
            return True
        return self.logging.is_on and caller.may_edit and not self.hides_anything_from(caller)


def api_router() -> APIRouter:
    """A router for routes under /api."""
    responses: dict[int | str, Any] = {s: {"model": schemas.Problem} for s in ("4XX", "5XX")}
    return APIRouter(
        prefix="/api",
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # only declared: Guard enforces it
        responses=responses,
        default_response_class=JsonReply,
    )
