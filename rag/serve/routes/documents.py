"""What is indexed, as the caller sees it."""

from contextlib import suppress
from datetime import date
from pathlib import Path

from fastapi import APIRouter

from rag.access.viewer import OPEN, groups_in, in_order
from rag.editions.listing import DocumentInfo, without_place
from rag.errors import NoIndex, StoreError, UsageError
from rag.indexing.folders.files import display_name
from rag.serve import schemas
from rag.serve.auth.callers import Asker, Caller
from rag.serve.replies import Refusal, cause_for_page, note_for_page
from rag.serve.routes.reading import link_id
from rag.serve.service import Service, api_router
from rag.store.service.accounts import account_named
from rag.store.stored import maybe_corrected

_MOST_NAMED = 20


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
            entries = shown_to(caller, listed, service, as_of)
            doubts = _doubts(caller, service) if caller.is_admin else []
        except NoIndex:
            entries, doubts = [], []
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
            today=engine.day(None),
            access_problems=[doubt.message for doubt in doubts],
            doubts=doubts,
        )

    return router


def _doubts(caller: Caller, service: Service) -> list[schemas.AccessDoubt]:
    engine, language = service.engine, caller.language
    problems, option = engine.access().problems, engine.store.access.index_option
    names = {Path(entry.path): entry.file for entry in engine.documents()} if problems else {}
    doubts = []
    for problem in problems:
        paths = dict.fromkeys(text.path for text in problem.texts)
        files = [names.get(path) or display_name(Path(path.name)) for path in paths]
        note = problem.line(option)
        doubts.append(
            schemas.AccessDoubt(
                id=problem.id,
                kind=problem.kind,
                message=note_for_page(note, language) if language else note,
                files=files[:_MOST_NAMED],
                count=len(files),
                can_open=problem.can_be_opened,
            )
        )
    losses = []
    for kept in (service.accounts, service.logging.questions):
        with suppress(StoreError):  # the admin token works while they are damaged
            losses += kept.losses()
    for loss in losses:
        message = note_for_page(loss, language) if language else loss
        doubts.append(schemas.AccessDoubt(id="", kind="restored", message=message))
    return list({doubt.id or doubt.message: doubt for doubt in doubts}.values())


def shown_to(
    caller: Caller, listed: list[DocumentInfo], service: Service, as_of: date | None = None
) -> list[schemas.Document]:
    """Entries without their places on the disk. Only an admin is told who may read each."""
    permissions = service.engine.access() if caller.is_admin else None
    with service.engine.store.snapshot(caller.viewer, may_be_empty=True) as snapshot:
        indexed = {document.name: document for document in snapshot.documents}
        folders = service.engine.folders_of_uploads(snapshot, as_of)
        unsettled = maybe_corrected(snapshot.documents)
    entries = []
    for entry in listed if caller.may_edit else map(without_place, listed):  # a name removes it
        shown, path = schemas.Document.model_validate(entry), Path(entry.path)
        shown.is_upload = service.uploads.holds(path) or not entry.path
        if document := indexed.get(entry.file):
            shown.doc, shown.stated = link_id(document), dict(document.said)
            shown.folders = sorted(folders.get(document.id, ()))
            shown.same_day_as = [old.name for old, new in unsettled if new.id == document.id]
        if permissions:
            shown.access = in_order(permissions.needs.get(path, OPEN))
            shown.groups = sorted(groups_in([permissions.of_uploads.get(path, OPEN)]))
        if entry.note and caller.language:
            shown.note = cause_for_page(entry.note, caller.language)
        entries.append(shown)
    return entries
