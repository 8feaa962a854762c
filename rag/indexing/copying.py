"""Copies an index from one store to another, with its files, uploads and access rules."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rag.access.reading import OPEN, is_there
from rag.access.rule_file import own_rule_of, write_groups
from rag.access.viewer import Needs
from rag.errors import UsageError, file_failure
from rag.indexing.added_words import pairs_in, write_pairs
from rag.indexing.build import OnProgress
from rag.indexing.files import GLOSSARIES, display_name
from rag.indexing.roots import default_uploads
from rag.indexing.stored_content import content_of, passage_ids_of
from rag.store.protocol import Snapshot, Store, Writer
from rag.store.sharing import UPLOADS
from rag.store.sight import needs_in
from rag.store.stored import NewDocument, StoredDocument, with_paths

log = logging.getLogger(__name__)

_UNFINISHED = "unfinished-copy"  # a note that names the source until the copy is whole
_VECTORS_AT_ONCE = 1000


@dataclass
class CopiedIndex:
    """What a copy brought over."""

    documents: int = 0
    uploads: int = 0
    passages: int = 0
    unembedded: int = 0  # passages that had no vector to bring
    without_file: list[str] = field(default_factory=list)  # changed or missing since indexing


def check_copy(source: Store, target: Store) -> None:
    """Raises unless there is an index to copy, and the target holds nothing that would be lost."""
    with source.snapshot(may_be_empty=True):
        pass
    if target.read_note(_UNFINISHED) == source.name.encode(errors="replace"):
        return
    if target.exists():
        with target.snapshot(may_be_empty=True) as snapshot:
            if snapshot.documents or snapshot.manifest.glossaries:
                raise UsageError(f"{target.name} already holds an index; copy to an empty place")
    uploads = default_uploads(target.workspace)
    with suppress(OSError):
        if not target.sharing and any(uploads.iterdir()):
            raise UsageError(f"{display_name(uploads)} already holds files; copy to an empty place")


def copy_index(
    source: Store, target: Store, notes: Sequence[str], progress: OnProgress
) -> CopiedIndex:
    """One state of the source, which may be in use. If it is cut short, it goes on from there."""
    try:
        with source.snapshot(may_be_empty=True) as snapshot, target.writer() as writer:
            target.write_note(_UNFINISHED, source.name.encode(errors="replace"))
            copied = _Copy(source, snapshot, target, writer).run(progress)
            for name in notes:
                if (note := source.read_note(name)) is not None:
                    target.write_note(name, note)
            target.write_note(_UNFINISHED, b"")
    except OSError as error:
        raise file_failure(error, target.name) from error
    return copied


class _Copy:
    """One copy under way."""

    def __init__(self, source: Store, snapshot: Snapshot, target: Store, writer: Writer) -> None:
        self._source, self._snapshot, self._target, self._writer = source, snapshot, target, writer
        self._uploads = UPLOADS if target.sharing else default_uploads(target.workspace)
        self._old_uploads = _upload_folders(snapshot)
        self._manifest = with_paths(snapshot.manifest, lambda path: str(self._new(Path(path))))
        self._copied = CopiedIndex(passages=snapshot.manifest.passages)

    def run(self, progress: OnProgress) -> CopiedIndex:
        needs = needs_in(self._snapshot, self._source.access)
        needs = {self._new(path): own for path, own in needs.items()}
        self._copy_rules(needs)  # first, so that no text is ever open by mistake
        self._copy_manifest()
        documents = sorted(self._snapshot.documents, key=lambda document: document.id)
        wanted = {self._new(document.path): document.state for document in documents}
        there = {document.path: document.state for document in self._writer.documents}
        self._writer.remove(path for path in there if path not in wanted)
        places = self._places_by_digest()
        for done, document in enumerate(documents):
            progress("copying", done, len(documents))
            path = self._new(document.path)
            self._copy_file(document, [path, *places.get(document.digest, [])])
            if there.get(path) != document.state:
                self._writer.put(_as_new(self._snapshot, document, path))
        progress("copying", len(documents), len(documents))
        self._copy_vectors(documents, lambda done: progress("vectors", done, len(documents)))
        self._warn_of_opened(needs)
        self._copied.documents = len(documents)
        self._copied.uploads = sum(path.parent == self._uploads for path in wanted)
        return self._copied

    def _new(self, path: Path) -> Path:
        if path in self._old_uploads:
            return self._uploads
        return self._uploads / path.name if path.parent in self._old_uploads else path

    def _copy_rules(self, needs: Mapping[Path, Needs]) -> None:
        links = [Path(link) for link in self._manifest.choices.named_as.values()]
        needs = {**needs, **self._source.access.needs(links)}
        self._target.access.adopt(needs)
        uploads = [path for path in needs if path.parent == self._uploads]
        if not self._target.sharing:
            for path in (path for path in uploads if needs[path]):
                # One file holds one list. Whoever is in every list is certainly allowed.
                write_groups(own_rule_of(path), frozenset.intersection(*needs[path]))
        elif not self._source.sharing:  # this machine goes on looking after the folders
            here = {*needs, *map(Path, self._manifest.paths)} - {*uploads, UPLOADS}
            self._target.access.settle(here, uploads)

    def _copy_manifest(self) -> None:
        told, added_words = self._manifest, self._uploads / GLOSSARIES[0]
        paths, uploads = list(dict.fromkeys(told.paths)), []
        if self._old_uploads:
            uploads = [str(self._uploads)]
            paths += [] if uploads[0] in paths else uploads
            if not self._target.sharing:
                self._uploads.mkdir(parents=True, exist_ok=True)
        if not self._target.sharing and str(added_words) in told.glossaries:
            write_pairs(added_words, pairs_in(told.glossaries[str(added_words)]))
        self._writer.choose(replace(told.choices, uploads=uploads))
        self._writer.remember(
            paths=paths,
            excluded=told.excluded,
            stated=told.stated,
            glossaries=told.glossaries,
            embedder=told.embedder,
        )
        left_out = self._snapshot.left_out()
        self._writer.save_left_out(file._replace(path=self._new(file.path)) for file in left_out)

    def _places_by_digest(self) -> dict[str | None, list[Path]]:
        """Where the documents' copies are."""
        places: dict[str | None, list[Path]] = {}
        for file in self._snapshot.left_out():
            if file.copy_of:
                places.setdefault(file.state.digest, []).append(self._new(file.path))
        return places

    def _copy_file(self, document: StoredDocument, places: list[Path]) -> None:
        if self._snapshot.file_change(document):
            self._copied.without_file.append(document.name)
            return
        is_shared = self._target.sharing is not None
        uploads = [] if is_shared else [path for path in places if path.parent == self._uploads]
        with tempfile.TemporaryDirectory() as folder:
            with (
                self._snapshot.open_file(document) as file,
                (local := Path(folder, "file")).open("wb") as written,
            ):
                shutil.copyfileobj(file, written)
            for path in uploads:
                shutil.copyfile(local, path)
            if is_shared or not all(map(is_there, places)):
                self._target.keep_file(local, document.digest)

    def _copy_vectors(
        self, documents: list[StoredDocument], progress: Callable[[int], None]
    ) -> None:
        if (embedder := self._manifest.embedder) is None:
            return
        wanted = set(self._writer.unembedded(embedder))
        with self._target.snapshot(may_be_empty=True) as written:
            twins = {document.path: document for document in written.documents}
            ids = [passage_ids_of(written, twins[self._new(d.path)]) for d in documents]
        for done, (document, new_ids) in enumerate(zip(documents, ids, strict=True)):
            progress(done)
            pairs = zip(passage_ids_of(self._snapshot, document), new_ids, strict=True)
            new_id = {old: new for old, new in pairs if new in wanted}
            old_ids = list(new_id)
            for start in range(0, len(old_ids), _VECTORS_AT_ONCE):
                if vectors := self._snapshot.vectors(old_ids[start : start + _VECTORS_AT_ONCE]):
                    rows = np.stack(list(vectors.values()))
                    self._writer.add_vectors(embedder, [new_id[old] for old in vectors], rows)
        progress(len(documents))
        self._copied.unembedded = len(self._writer.unembedded(embedder))
        self._writer.publish(embedder, complete=not self._copied.unembedded)

    def _warn_of_opened(self, before: Mapping[Path, Needs]) -> None:
        now = needs_in(self._writer, self._target.access)
        for path, needs in before.items():
            if path.parent != self._uploads and not needs <= now.get(path, OPEN):
                log.warning(
                    "warning: %s is less restricted in the copy, which obeys this machine's "
                    "access.toml files",
                    display_name(path),
                )


def _upload_folders(snapshot: Snapshot) -> set[Path]:
    """Those that become the one of the copy. Another with the same file names stays a folder."""
    manifest = snapshot.manifest
    files = [d.path for d in snapshot.documents] + [f.path for f in snapshot.left_out()]
    files += map(Path, manifest.glossaries)
    folders: set[Path] = set()
    taken: set[str] = set()
    for folder in dict.fromkeys([UPLOADS, *map(Path, manifest.choices.uploads)]):
        names = {path.name for path in files if path.parent == folder}
        is_flat = not any(folder in path.parent.parents for path in files)
        is_used = names or str(folder) in manifest.paths
        if is_used and is_flat and taken.isdisjoint(names):
            folders.add(folder)
            taken |= names
    return folders


def _as_new(snapshot: Snapshot, document: StoredDocument, path: Path) -> NewDocument:
    return NewDocument(
        path=path,
        state=document.state,
        title=document.title,
        facts=document.facts,
        content=content_of(snapshot, document),
    )
