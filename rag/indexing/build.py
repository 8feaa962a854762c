"""Brings an index up to date: text first, file by file; then the vectors still missing."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from rag.documents.blocks import ReadOptions, ocr_cache_in
from rag.errors import NoText, StoreError, UsageError, file_failure
from rag.indexing.embedding import EmbeddingAhead, embed_and_publish
from rag.indexing.folders.comparison import (
    Comparison,
    Digest,
    refuse_to_delete_uploads,
    warn_of_restored_uploads,
)
from rag.indexing.folders.files import FoundFiles, display_name, find_files, stored_files
from rag.indexing.folders.roots import Roots, first_roots, located, roots_of, with_renamed
from rag.indexing.following import follow_predecessors
from rag.indexing.glossary import read_glossaries
from rag.indexing.locked_files import locked_after
from rag.indexing.reading import AskPassword, Refresh
from rag.indexing.report import IndexReport, set_aside_in
from rag.indexing.restrictions import decide_files, decide_uploads, record_access
from rag.indexing.stated_editions import read_sidecars, with_copies
from rag.indexing.statements import Replacement, after_reading
from rag.messages import Note
from rag.models.embedders import Embedder, EmbedderId, LocalEmbedder, identify
from rag.models.registry import ModelRegistry
from rag.settings import DEFAULT_EMBEDDER, current_day
from rag.store.protocol import Store, Writer
from rag.store.stored import FileState, Manifest, digest_of

log = logging.getLogger(__name__)

OnProgress = Callable[[str, int, int], None]  # "reading" or "embedding", done, total

UNFINISHED_COPY = "unfinished-copy"  # a note that names the source until `rag copy` is done
_MOST_CAUSES = 5


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    """The arguments of `Library.index`."""

    paths: Sequence[Path] = ()
    forget: Sequence[Path] = ()
    rebuild: bool = False
    all_formats: bool = False
    may_be_empty: bool = False  # a folder that is named may be
    uploads: Path | None = None  # a folder of uploads, which is indexed like one of `paths`
    arriving: Mapping[Path, Path] = field(default_factory=dict)  # an upload, and its bytes' file
    uploaded: Path | None = None  # the upload that a server has just changed
    replacement: Replacement | None = None  # what that upload takes the place of
    deletes_uploads: bool = False  # those of `forget` whose only copy is in a shared store
    looks_at_folders: bool = True  # if not, it takes from the store all that the store holds
    digest: Digest = digest_of
    passwords: Sequence[str] = field(default=(), repr=False)
    ask_password: AskPassword | None = None
    progress: OnProgress = lambda stage, done, total: None


def build(store: Store, models: ModelRegistry, options: BuildOptions) -> IndexReport:
    """Makes the store hold what its paths hold now. Only what changed is read and embedded."""
    try:
        for path in options.paths:
            if not path.exists():
                raise StoreError(Note("indexing.no_such_path", path=display_name(path)))
        if not store.exists() and not options.uploads:
            first_roots(options.paths, options.forget)  # fail before making an index
    except OSError as error:
        raise file_failure(error, store.workspace) from error
    if source := store.read_small_file(UNFINISHED_COPY):
        named = source.decode(errors="replace")
        raise UsageError(Note("indexing.unfinished_copy", index=store.name, source=named))
    with store.writer(rebuild=options.rebuild, may_lose_paths=bool(options.paths)) as writer:
        return _update(writer, store, models, options)


def _update(
    writer: Writer, store: Store, models: ModelRegistry, options: BuildOptions
) -> IndexReport:
    before, workspace = writer.manifest, store.workspace
    located_roots, found = _look(writer, store, options)
    roots, excluded, choices = located_roots.paths, located_roots.excluded, located_roots.choices
    for root in (path.resolve() for path in options.paths if not options.may_be_empty):
        if str(root) not in before.paths and root.is_dir() and not any(root.iterdir()):
            raise StoreError(Note("indexing.no_text_in_empty_folder", folder=display_name(root)))
    identity = _choose_embedder(before, models)
    stated = read_sidecars(found, before.stated)
    glossaries = read_glossaries(found, before.glossaries)
    comparison = Comparison(
        writer,
        found,
        moved=located_roots.moved,
        named={*map(located, options.paths), *options.arriving, *filter(None, [options.uploaded])},
        digest=options.digest,
    )
    if comparison.to_read:
        # A model that cannot be had stops the build before anything has changed.
        models.prepare_reranker()
        models.embedder(identity).query("ready")
    if options.forget and not options.deletes_uploads:
        refuse_to_delete_uploads(writer, comparison)
    warn_of_restored_uploads(writer, comparison, found, options.uploaded)
    for folder in (path for path in excluded if not options.forget and os.path.isdir(path)):  # noqa: PTH112
        log.info(Note("indexing.folder_forgotten", folder=display_name(folder)))
    unlocked = comparison.to_read if options.passwords or options.ask_password else {}
    # A server may have no connection to spare for looking at an earlier format's files.
    locked = locked_after(store, writer, unlocked, may_look=options.looks_at_folders)
    choices, paths = replace(choices, locked=locked), [str(root) for root in roots]
    planned = replace(before, paths=paths, choices=choices, glossaries=glossaries)
    # Before any text is stored or moved, so that none is ever open by mistake.
    record_access(store, writer, comparison, planned, found.held)
    for old, new in located_roots.moved.items():
        writer.move(old, new)
    for path in options.arriving.keys() & found.held.files.keys():
        store.keep_file(options.arriving[path], found.held.files[path].digest or "")
    writer.choose(choices)
    writer.remember(
        paths=paths,
        excluded=[str(path) for path in excluded],
        stated=with_copies(stated, comparison.originals),
        glossaries=glossaries,
        embedder=identity,
    )
    reading = ReadOptions(tuple(options.passwords), ocr_cache_in(workspace))
    refresh = Refresh(store, writer, comparison, reading, options.ask_password)
    with EmbeddingAhead(
        writer, identity, _embedder_while_reading(comparison, store, identity, models)
    ) as ahead:

        def between_files(done: int, total: int) -> None:
            options.progress("reading", done, total)
            if 0 < done < total:
                ahead.advance()

        report = refresh.run(between_files)
    after_reading(writer, comparison.indexed, options.replacement)
    follow_predecessors(store, writer, options.arriving)
    decide_files(store, writer)
    report.moved = {
        display_name(old): display_name(new) for old, new in located_roots.moved.items()
    }
    report.set_aside = set_aside_in(
        writer.documents, current_day(models.settings.timezone, models.settings.today)
    )
    report.passages = writer.manifest.passages
    if not writer.is_published(identity):
        progress = partial(options.progress, "embedding")
        report.embedded = ahead.embedded + embed_and_publish(
            writer, identity, models, store.jobs, progress
        )
    try:
        decide_uploads(store, writer)
    except OSError as error:
        raise file_failure(error, workspace) from error
    store.access.of(writer)  # which tells of what is in doubt
    if not report.passages and not options.forget and not report.removed:
        raise _no_text(roots, report)
    return report


def _embedder_while_reading(
    comparison: Comparison, store: Store, identity: EmbedderId, models: ModelRegistry
) -> Embedder | None:
    """The embedder, if it is to work while files are read: our own, and only without workers."""
    if not comparison.to_read or store.jobs.workers():
        return None
    embedder = models.embedder(identity)
    return embedder if isinstance(embedder, LocalEmbedder) else None


def _look(writer: Writer, store: Store, options: BuildOptions) -> tuple[Roots, FoundFiles]:
    """The index's paths from now on, and the files in them."""
    added = [*options.paths, *filter(None, [options.uploads]), *options.arriving]
    is_first = not (writer.manifest.paths or added or options.rebuild)
    unindexed = [] if is_first else store.uploads().unindexed_folders(writer.manifest)
    roots = roots_of(writer, store, [*added, *unindexed], options.forget)
    uploads = [*(f for f in unindexed if f in roots.paths), *filter(None, [options.uploads])]
    choices = replace(roots.choices, uploads=sorted({*roots.choices.uploads, *map(str, uploads)}))
    if options.all_formats:
        choices = replace(choices, holds_back=False)
    roots = replace(roots, choices=choices)
    named = [located(path) for path in options.paths]
    held = stored_files(
        writer, store, roots.paths, named=named, looks_at_folders=options.looks_at_folders
    )
    arriving = {
        path: FileState("", digest_of(file), "")
        for path, file in options.arriving.items()
        if held.covers(path)  # any other is in its folder by now, where the walk finds it
    }
    find = partial(
        find_files,
        roots.paths,
        index=store.workspace,
        choices=choices,
        held=replace(held, files={**held.files, **arriving}),
    )
    found = find(excluded=roots.excluded)
    roots = with_renamed(roots, writer, found.files, added)
    return roots, found if roots.excluded == found.excluded else find(excluded=roots.excluded)


def _no_text(roots: list[Path], report: IndexReport) -> NoText:
    places = [display_name(root) for root in roots]
    if not report.skipped:
        return NoText(Note("indexing.no_files", places=places))
    causes = [Note("common.about", subject=s.file, what=s.reason) for s in report.skipped]
    if len(causes) > _MOST_CAUSES:
        causes[_MOST_CAUSES:] = [Note("indexing.and_more", count=len(causes) - _MOST_CAUSES)]
    return NoText(Note("indexing.no_text", places=places, causes=causes))


def _choose_embedder(manifest: Manifest, models: ModelRegistry) -> EmbedderId:
    name, own = models.settings.embedder, manifest.embedder
    address = models.settings.embedder_base_url
    base_url, cache = address.value if address else None, models.settings.cache
    if own and (name is None or (name == own.name and not Path(name).is_dir())):
        return identify(own.name, base_url, cache) if own.is_remote and base_url else own
    chosen = identify(name or DEFAULT_EMBEDDER, base_url, cache)
    if own and own.key != chosen.key:
        log.info(Note("indexing.embedding_again", new=chosen.name, old=own.name))
    return chosen
