"""What is indexed, as the caller sees it."""

from datetime import date
from pathlib import Path

from fastapi import APIRouter

from rag.access.reading import OPEN
from rag.access.viewer import in_order
from rag.answers.phrases import phrase
from rag.editions.listing import DocumentInfo, without_place
from rag.errors import NoIndex, UsageError
from rag.serve import schemas
from rag.serve.callers import Asker, Caller
from rag.serve.page_warnings import problem_for_page
from rag.serve.page_wording import note_for_page
from rag.serve.refusals import Refusal
from rag.serve.service import Service, api_router
from rag.store.accounts import account_named


def router_of(service: Service) -> APIRouter:
    router, engine = api_router(), service.engine

    @router.get("/health")
    def health() -> schemas.Health:
        """Needs no token."""
        return schemas.Health(status="ok" if engine.has_passages() else "no_index")

    @router.get("/documents")
    def documents(
        caller: Asker, as_of: date | None = None, user: str | None = None
    ) -> schemas.Documents:
        """What is indexed, what was skipped and why, and how far an upload has got.

        An admin may name a `user`, to list what they see.
        """
        viewer = caller.viewer
        if user is not None:
            caller.must_be_admin()
            try:
                viewer = account_named(service.accounts, user).viewer
            except UsageError:
                raise Refusal("no_user") from None
        try:
            listed = engine.documents(as_of, viewer)
            entries = shown_to(caller, listed, service)
            problems = engine.access()[1] if caller.is_admin else []
        except NoIndex:
            entries, problems = [], []
        step = service.uploads.progress
        if step and service.hides_anything_from(caller):
            step = None
        return schemas.Documents(
            documents=entries,
            indexing=schemas.Progress(stage=step[0], done=step[1], total=step[2]) if step else None,
            editing=caller.editing,
            model=service.library.model_name,
            model_host=engine.model_host(),
            as_of=engine.day(as_of),
            access_problems=[
                str(problem) if caller.korean is None else problem_for_page(problem, caller.korean)
                for problem in problems
            ],
        )

    return router


def shown_to(
    caller: Caller, listed: list[DocumentInfo], service: Service
) -> list[schemas.Document]:
    """Entries without their places on the disk. Only an admin is told who may read each."""
    engine = service.engine
    needs = engine.access()[0] if caller.is_admin else {}
    every = engine.documents() if any(needs.values()) else []
    restricted = {entry.file for entry in every if needs.get(Path(entry.path))}
    entries = []
    for entry in listed if caller.may_edit else map(without_place, listed):  # a name removes it
        shown, path = schemas.Document.model_validate(entry), Path(entry.path)
        shown.is_upload = path.parent == service.uploads.folder
        shown.access = in_order(needs.get(path, OPEN))
        if shown.is_upload and shown.access:
            shown.groups = service.uploads.groups_of(path)
        if entry.note and caller.korean is not None:
            shown.note = note_for_page(entry.note, caller.korean)
        if shown.is_upload and not shown.access and entry.previous in restricted:
            opened = phrase("page.opened_edition", bool(caller.korean))
            shown.note = " ".join(filter(None, [opened, shown.note]))
        entries.append(shown)
    return entries
