"""Tries each part of an installation, and says how to mend what does not work.

It downloads and builds nothing, and a served model sees only made-up text.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from rag.documents.read.programs import missing_for_ocr
from rag.engine import Engine
from rag.errors import RagError, StoreError, set_variable
from rag.location import remote_hosts
from rag.messages import Note, verbatim
from rag.models.chat import chat_client, chat_endpoint, remote_chat
from rag.models.cross_encoders import load_entailment, load_reranker
from rag.models.embedders import OBJECT, EmbedderId, embedder_endpoint, identify, load_embedder
from rag.models.endpoints import GEMINI_HOST, Endpoint
from rag.models.onnx.download import is_prepared
from rag.models.providers import traced
from rag.models.registry import ModelRegistry
from rag.settings import DEFAULT_EMBEDDER, DEFAULT_INDEX, QUOTE, Settings
from rag.store.opening import known_defects, losses_of, open_store

DiagnosisStatus = Literal["ok", "note", "failed"]
Observation = tuple[DiagnosisStatus, Note]


@dataclass(frozen=True)
class Diagnosis:
    """What was found of one part of the installation."""

    name: Note
    status: DiagnosisStatus  # note: it works, but there is something to know
    detail: Note  # what was found, then any cure


def examine(settings: Settings) -> Iterator[Diagnosis]:
    """Checks each part in turn. The hosts are named before any of them is asked anything."""
    engine, embedder = Engine(ModelRegistry(settings)), embedder_in_use(settings)
    engine.store.access.warns = False  # they have lines of their own
    settings = settings_in_use(engine)
    yield _diagnosed(Note("doctor.part_index"), partial(_index, engine))
    yield from (
        Diagnosis(Note("doctor.part_database"), "note", defect)
        for defect in _server_defects(settings)
    )
    yield from (
        Diagnosis(Note("doctor.part_access"), *observation) for observation in _access(engine)
    )
    yield from (Diagnosis(Note("doctor.part_restore"), "note", loss) for loss in _losses(settings))
    sent = [*_remote_store(settings), *destinations(embedder, settings)]
    for observation in sent or [("ok", Note("doctor.nothing_leaves"))]:
        yield Diagnosis(Note("doctor.part_privacy"), *observation)
    yield _diagnosed(Note("doctor.part_embedder"), partial(_embedder, embedder, settings))
    yield _diagnosed(Note("doctor.part_reranker"), partial(_reranker, settings))
    yield _diagnosed(Note("doctor.part_entailment"), partial(_entailment, settings))
    yield _diagnosed(Note("doctor.part_ocr"), _ocr)
    yield _diagnosed(Note("doctor.part_language_model"), partial(_language_model, settings))


def settings_in_use(engine: Engine) -> Settings:
    """The settings, without a language model that only a key chose and that is withheld."""
    with suppress(StoreError):  # the index's own line says why
        if engine.withholds_model():
            return replace(engine.settings, model=QUOTE)
    return engine.settings


def embedder_in_use(settings: Settings) -> EmbedderId:
    """The index's embedder, or else the one that a new index would get."""
    with suppress(RagError), open_store(settings.index).snapshot(may_be_empty=True) as snapshot:
        if own := snapshot.manifest.embedder:
            return own
    return EmbedderId(settings.embedder or DEFAULT_EMBEDDER)


def _diagnosed(name: Note, attempt: Callable[[], Observation]) -> Diagnosis:
    try:
        return Diagnosis(name, *attempt())
    except RagError as error:
        return Diagnosis(name, "failed", error.note)


def _index(engine: Engine) -> Observation:
    settings = engine.settings
    option = "" if settings.index == DEFAULT_INDEX else f" --index {settings.index}"
    with engine.store.snapshot() as snapshot:
        documents = snapshot.documents
        found = Note("doctor.documents", index=settings.index, count=len(documents))
        if snapshot.embedded_share < 1:
            return "note", Note("doctor.embedding_unfinished", found=found, option=option)
        changes = Counter(filter(None, map(snapshot.file_change, documents)))
    if changes:
        counts = [Note(f"doctor.files_{change}", count=count) for change, count in changes.items()]
        return "note", Note("doctor.files_differ", found=found, counts=counts, option=option)
    entries = engine.documents()
    if unread := sum(1 for entry in entries if entry.status == "skipped" or entry.unread_pages):
        return "note", Note("doctor.files_unread", found=found, count=unread, option=option)
    return "ok", found


def _server_defects(settings: Settings) -> list[Note]:
    with suppress(RagError):  # the index's own line says why
        return known_defects(settings.index)
    return []


def _access(engine: Engine) -> list[Observation]:
    """The problems with the access rules, or how much they restrict. Nothing if there are none."""
    with suppress(RagError):  # the index's own line says why
        permissions, option = engine.access(), engine.store.access.index_option
        if permissions.problems:
            return [
                ("note" if problem.kind == "stale" else "failed", problem.line(option))
                for problem in permissions.problems
            ]
        if restricted := sum(map(bool, permissions.needs.values())):
            total = len(permissions.needs)
            return [("ok", Note("doctor.some_restricted", restricted=restricted, total=total))]
    return []


def _losses(settings: Settings) -> list[Note]:
    with suppress(RagError):  # the index's own line says why
        return losses_of(settings.index)
    return []


def _remote_store(settings: Settings) -> list[Observation]:
    hosts = remote_hosts(settings.index)
    return [("note", Note("doctor.sent_to_store", where=host)) for host in hosts]


def destinations(embedder: EmbedderId, settings: Settings) -> list[Observation]:
    """Which model or service would get which text; a note for each that is not this machine."""
    observations: list[Observation] = []
    try:
        if settings.model != QUOTE:
            endpoint = _traced(chat_endpoint(settings), settings)
            where = endpoint.describe(settings.model_choice)
            observations.append(_sent(Note("doctor.sent_to_model", where=where), endpoint))
        if embedder.is_remote:
            endpoint = _traced(embedder_endpoint(embedder, settings), settings)
            where = endpoint.describe()
            observations.append(_sent(Note("doctor.sent_to_embedder", where=where), endpoint))
        if settings.web:
            from rag.sources.configured import web_of

            if web := web_of(settings):
                observations.append(("note", Note("doctor.sent_to_web", where=web.route)))
    except RagError as error:
        observations.append(("failed", error.note))
    return observations


def _traced(endpoint: Endpoint, settings: Settings) -> Endpoint:
    with suppress(RagError):  # the model's own check reports a server that is down
        return traced(endpoint, settings)
    return endpoint


def _sent(sent: Note, endpoint: Endpoint) -> Observation:
    detail = Note("doctor.google_may_train", sent=sent) if endpoint.host == GEMINI_HOST else sent
    return "ok" if endpoint.stays_local else "note", detail


def _embedder(identity: EmbedderId, settings: Settings) -> Observation:
    name = identity.name
    if name.startswith(OBJECT):
        return "note", Note("doctor.embedder_of_a_program", name=name)
    if identity.is_local:
        if not is_prepared(name, identity.revision, cache=settings.cache, role="embedder"):
            return "failed", Note("doctor.not_downloaded", name=name)
        identity = identity if identity.revision else identify(name, None, settings.cache)
    load_embedder(identity, settings).query("umbrella")
    return "ok", verbatim(name)


def _reranker(settings: Settings) -> Observation:
    if not is_prepared(settings.reranker, "", cache=settings.cache, role="reranker"):
        return "failed", Note("doctor.not_downloaded", name=settings.reranker)
    load_reranker(settings).scores("umbrella", ["A visitor may borrow an umbrella."])
    return "ok", verbatim(settings.reranker)


def _entailment(settings: Settings) -> Observation:
    if not is_prepared(settings.entailment, "", cache=settings.cache, role="entailment"):
        return "note", Note("doctor.not_downloaded_yet", name=settings.entailment)
    load_entailment(settings).chances("A visitor may borrow an umbrella.", "Umbrellas are lent.")
    return "ok", verbatim(settings.entailment)


def _ocr() -> Observation:
    if missing := missing_for_ocr():
        return "note", Note("doctor.no_ocr", cure=missing)
    return "ok", Note("doctor.ocr_works")


def _language_model(settings: Settings) -> Observation:
    if settings.model == QUOTE:
        gemini = set_variable("GOOGLE_API_KEY", "...")
        return "ok", Note("doctor.no_language_model", command=gemini)
    from rag.agent.probe import answers_from_a_tool

    model, remote = chat_client(settings), remote_chat(settings.model, settings)
    if answers_from_a_tool(model, remote, settings):
        return "ok", Note("doctor.model_answered", model=settings.model)
    return "note", Note("doctor.model_gave_no_answer", model=settings.model)
