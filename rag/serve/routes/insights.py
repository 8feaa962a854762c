"""What people ask."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response

from rag.insights.output import exported
from rag.insights.report import Insights, insights_of
from rag.serve import schemas
from rag.serve.auth.callers import Asker
from rag.serve.replies import Refusal, download
from rag.serve.service import Service, api_router
from rag.store.service.question_log import MOST_LOG_DAYS

DayCount = Annotated[int, Query(ge=1, le=MOST_LOG_DAYS)]


def router_of(service: Service) -> APIRouter:
    router, log, report = api_router(), service.logging.questions, service.reporting.run

    def permitted(caller: Asker) -> None:
        if not service.shows_insights_to(caller):
            raise Refusal("admin")

    @router.get("/insights", dependencies=[Depends(permitted)])
    async def insights(days: DayCount = 30) -> Insights:
        """For an admin: what `rag insights --json` prints."""
        return await report(partial(insights_of, log, service.library, days))

    @router.get("/insights/export", dependencies=[Depends(permitted)], response_class=Response)
    async def export(
        caller: Asker, days: DayCount = 30, kind: Literal["jsonl", "csv"] = "jsonl"
    ) -> Response:
        """For an admin: the questions, for `rag eval` or for a spreadsheet."""
        content = await report(partial(exported, log, days, kind, caller.language or "en"))
        return download(content, f"questions.{kind}")

    @router.get("/glossary", dependencies=[Depends(permitted)])
    def glossary() -> schemas.GlossaryReply:
        """For an admin: the words that were added through this API."""
        return schemas.GlossaryReply(
            words=service.engine.added_words(service.uploads.folder).listed()
        )

    return router
