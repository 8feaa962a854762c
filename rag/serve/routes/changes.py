"""Changing documents. The guard has refused whoever may not."""

import logging
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Annotated, TypeVar

import anyio
from fastapi import APIRouter, Query, Request

from rag.access.viewer import Needs
from rag.engine import Engine
from rag.errors import IndexBusy, NoIndex, StoreError, UsageError
from rag.indexing import statements
from rag.messages import Note
from rag.serve import schemas
from rag.serve.auth.callers import Asker, Caller
from rag.serve.replies import Refusal
from rag.serve.routes.documents import shown_to
from rag.serve.service import Service, api_router
from rag.serve.uploads import Replacing
from rag.store.access_decisions import needing_one_of, opening

log = logging.getLogger(__name__)

T = TypeVar("T")
GroupList = Annotated[list[str] | None, Query(description="Repeat it for each group.")]

_BINARY = {"requestBody": {"content": {"application/octet-stream": {}}, "required": True}}


def router_of(service: Service) -> APIRouter:
    router, uploads, engine = api_router(), service.uploads, service.engine

    async def change(caller: Caller, work: Callable[[], T], *, queue: bool = False) -> T:
        """The page's changes wait their turn. A program's are refused meanwhile, unless it asks."""
        waits = queue or caller.language is not None
        changing = partial(_change, service, caller, work, waits)
        return await (service.queued_changes.run if waits else anyio.to_thread.run_sync)(changing)

    @router.put("/documents/{name:path}", status_code=201, openapi_extra=_BINARY)
    async def upload(
        caller: Asker,
        name: str,
        request: Request,
        group: GroupList = None,
        everyone: bool = False,
        replace: bool = True,
        replaces: str | None = None,
        keep: bool | None = None,
        effective: date | None = None,
        queue: bool = False,
    ) -> schemas.Document:
        """The body is the file itself. The reply comes when it is indexed.

        With no group, it gets those of any restricted document that it may be an edition of,
        unless an admin says `everyone`.

        It replaces the document that `replaces` names, or else the one of its own name. With
        `keep`, the old text stays as the earlier edition: that is the default for a folder's file,
        and for a dated upload that `replaces` names. `effective` is the new file's first day.

        If both texts give one first day and there is no `effective`, neither is sure for the days
        from then until today, and the reply has `same_day_as`. /api/replacements settles that.
        """
        _refuse_misspelt_group(request)
        if group and everyone:
            raise Refusal("groups")
        target = uploads.path_for(name)
        needs = _needs(caller, group or []) if group or everyone else None
        received = uploads.new_part()
        replacing = Replacing(replaces, keep, effective) if replace or replaces else None
        adding = partial(
            uploads.add, received, target, caller.viewer, needs=needs, replacing=replacing
        )
        try:
            async with await anyio.open_file(received, "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
            entry = await change(caller, adding, queue=queue)
        finally:
            received.unlink(missing_ok=True)
        return (await service.reading.run(partial(shown_to, caller, [entry], service)))[0]

    @router.delete("/documents/{name:path}", status_code=204)
    async def remove(caller: Asker, name: str) -> None:
        """Removes a document from the index. Only an uploaded file is also deleted."""
        await change(caller, partial(uploads.remove, name, caller.viewer))

    @router.put("/groups", status_code=204)
    async def set_groups(
        caller: Asker, request: Request, file: str, group: GroupList = None
    ) -> None:
        """Says who may read an upload. With no group, everyone may."""
        _refuse_misspelt_group(request)
        await change(caller, partial(uploads.set_groups, file, _needs(caller, group or [])))

    @router.put("/access/open", status_code=204)
    async def open_access(caller: Asker, problem: str) -> None:
        """Lifts a restriction that no rule holds up any more. `problem` is a doubt's id."""
        caller.must_be_admin()
        await change(caller, partial(_open, engine, problem))

    async def state(caller: Caller, saying: Callable[..., None], *said: object) -> None:
        await change(caller, partial(saying, engine.store, *said, caller.viewer))

    @router.put("/replacements", status_code=204)
    async def state_replacement(
        caller: Asker, old: str, new: str, effective: date | None = None
    ) -> None:
        """Says that one indexed file replaces another: from `effective`, else from its own date,
        else at once.
        """
        await state(caller, statements.state_successor, old, new, effective)

    @router.delete("/replacements", status_code=204)
    async def undo_replacement(caller: Asker, old: str) -> None:
        """Takes back what was said to replace a file, and from when."""
        await state(caller, statements.take_back_successor, old)

    @router.put("/statements/standing", status_code=204)
    async def state_standing(
        caller: Asker, file: str, standing: statements.StatedStanding, since: date | None = None
    ) -> None:
        """Says that a file is in force, a draft or repealed, whatever its name or its text says."""
        await state(caller, statements.state_standing, file, standing, since, engine.day(None))

    @router.put("/statements/different", status_code=204)
    async def state_different_rules(
        caller: Asker, file: Annotated[list[str], Query(min_length=2)]
    ) -> None:
        """Says that these files are different rules, and no editions of one another."""
        await state(caller, statements.state_different_rules, file)

    @router.delete("/statements", status_code=204)
    async def take_back(caller: Asker, file: str) -> None:
        """Takes back those two statements about a file, and any date that it was given."""
        await state(caller, statements.take_back, file)

    @router.put("/glossary", status_code=204)
    async def add_glossary_word(caller: Asker, word: str, term: str) -> None:
        """From now on, a question with `word` is also searched for `term`."""
        await change(caller, partial(engine.added_words(uploads.folder).add, word, term))

    @router.delete("/glossary", status_code=204)
    async def remove_glossary_word(caller: Asker, word: str, term: str) -> None:
        """Takes that back."""
        await change(caller, partial(engine.added_words(uploads.folder).remove, word, term))

    return router


def _change(service: Service, caller: Caller, work: Callable[[], T], waits: bool) -> T:
    try:
        return service.uploads.change(work, wait=waits)
    except StoreError as error:
        # A build reads every folder, so its complaint may name a hidden file.
        if isinstance(error, IndexBusy | NoIndex) or not service.hides_anything_from(caller):
            raise
        log.error(Note("common.error", what=error))
        raise Refusal("build") from None


def _refuse_misspelt_group(request: Request) -> None:
    """Passing over `groups=hr` would publish the file."""
    if any(name != "group" and "group" in name.lower() for name in request.query_params):
        raise Refusal("groups")


def _open(engine: Engine, problem_id: str) -> None:
    with engine.store.snapshot(may_be_empty=True) as snapshot:
        access = engine.store.access
        meant = [p for p in access.of(snapshot).problems if p.id == problem_id and p.can_be_opened]
        if not meant:
            raise Refusal("no_doubt")
        decided = opening(access, snapshot, meant)
    access.save(decided)


def _needs(caller: Caller, given: list[str]) -> Needs:
    caller.must_be_admin()
    try:
        return needing_one_of(given)
    except UsageError:
        raise Refusal("groups") from None
