"""For a load balancer, an orchestrator and Prometheus. None waits for a question's thread."""

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response

from rag.errors import StoreError
from rag.serve import schemas
from rag.serve.operating.metrics import CONTENT_TYPE
from rag.serve.public_errors import RETRY_SECONDS
from rag.serve.replies import Refusal
from rag.serve.service import Service


def router_of(service: Service) -> APIRouter:
    router, lifecycle = APIRouter(), service.lifecycle

    @router.get("/api/live")
    @router.head("/api/live", include_in_schema=False)
    async def live() -> schemas.Liveness:
        """The process answers. It needs no token, and never touches the store."""
        return schemas.Liveness()

    @router.get("/api/ready", responses={503: {"model": schemas.Readiness}})
    @router.head("/api/ready", include_in_schema=False)
    async def ready(response: Response) -> schemas.Readiness:
        """Whether to send requests here. An empty index is ready, for its first upload."""
        if (status := await _readiness(service)) != "ready":
            response.status_code, response.headers["Retry-After"] = 503, str(RETRY_SECONDS)
        return schemas.Readiness(status=status)

    @router.get("/metrics", response_class=Response)
    async def metrics(request: Request) -> Response:
        """For Prometheus, with RAG_METRICS_TOKEN or an admin's token."""
        may_count_documents = await _checked_reader(service, request)
        state, jobs = await service.probe.state(), dict[str, int]()
        is_counted = may_count_documents and state.has_answered
        if is_counted:
            jobs |= await service.measuring.run(lambda: _jobs(service))
        passages = state.passages if is_counted else None
        text = service.metrics.text(lifecycle.in_flight, state.has_answered, passages, jobs)
        return Response(text, media_type=CONTENT_TYPE)

    return router


async def _readiness(service: Service) -> schemas.ReadinessStatus:
    if service.lifecycle.is_stopping:
        return "stopping"
    if (state := await service.probe.state()).failure:
        return "store_unavailable" if state.is_down else "store_failed"
    if service.lifecycle.models == "failed":
        return "models_failed"
    return "ready" if state.has_answered and service.lifecycle.models == "loaded" else "starting"


async def _checked_reader(service: Service, request: Request) -> bool:
    """Whether they may also know how much the index holds, of which some may be hidden."""
    if service.callers.is_scraper(request):
        return True
    caller = await service.callers.of(request)
    if caller.is_admin:
        return True
    if not caller.may_edit:  # whoever comes to a server that asks for no token may
        raise Refusal("metrics" if caller.is_admitted else "token")
    try:
        return not await service.measuring.run(lambda: service.hides_anything_from(caller))
    except StoreError:
        return False


def _jobs(service: Service) -> Mapping[str, int]:
    try:
        counts = service.engine.store.jobs.counts()
    except StoreError:
        return {}
    return counts._asdict() if counts else {}
