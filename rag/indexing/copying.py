"""Copies an index from one store to another, with its files, uploads and access rules."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rag.access.records import Doubt, FileText
from rag.access.viewer import CLOSED, OPEN, Needs, is_as_strict
from rag.documents.content import Page, Passage
from rag.errors import UsageError, file_failure
from rag.indexing.added_words import glossary_bytes, pairs_in
from rag.indexing.build import UNFINISHED_COPY, OnProgress
from rag.indexing.folders.files import GLOSSARIES, display_name
from rag.indexing.reading import with_terms
from rag.messages import Note
from rag.store.access import texts_in
from rag.store.protocol import Snapshot, Store, Writer
from rag.store.stored import NewDocument, NewPassage, StoredDocument, with_paths
from rag.store.uploads import UPLOADS

# A stored document, as another store can be given it. No file is read.

_ALL = 2**31 - 1


def content_of(snapshot: Snapshot, document: StoredDocument) -> Iterator[Page | NewPassage]:
    """Its pages, then its passages with their sentences."""
    for number in range(1, document.pages + 1):
        if page := snapshot.page(document.id, number):
            yield page
    passages = snapshot.passages_from(document.id, 0, _ALL)
    sentences = {s.number: s for s in snapshot.sentences(document.id, 0, _ALL)}
    # A footnote's passage may lie within another's range, and each sentence goes to only one.
    ends = {number for p in passages for number in (p.first_sentence, p.last_sentence)}
    for stored in passages:
        first, last = stored.first_sentence, stored.last_sentence
        numbers = [n for n in range(first, last + 1) if n in (first, last) or n not in ends]
        own = [sentences.pop(number) for number in numbers if number in sentences]
        passage = Passage(
            page=stored.page,
            path=own[0].path,
            section=stored.section,
            text=stored.text,
            sentences=own,
        )
        yield with_terms(passage, stored.heading, document.name, document.title)


def passage_ids_of(snapshot: Snapshot, document: StoredDocument) -> list[int]:
    """In the order of `content_of`."""
    return [passage.id for passage in snapshot.passages_from(document.id, 0, _ALL)]


log = logging.getLogger(__name__)

_VECTORS_AT_ONCE = 1000


@dataclass
class CopiedIndex:
    """What a copy brought over."""

    documents: int = 0
    uploads: int = 0
    passages: int = 0
    unembedded: int = 0  # passages that had no vector to bring
    without_file: list[str] = field(default_factory=list)  # changed or missing since indexing


def begin_copy(source: Store, target: Store) -> None:
    """Marks the target as a copy under way, before anything is written to it."""
    with target.writer():
        target.write_small_file(UNFINISHED_COPY, _name_of(source))


def end_copy(target: Store) -> None:
    """Takes that mark away."""
    target.write_small_file(UNFINISHED_COPY, b"")


def is_unfinished_copy(source: Store, target: Store) -> bool:
    """Whether an earlier copy from this source was cut short."""
    return target.read_small_file(UNFINISHED_COPY) in (
        _name_of(source),
        source.name.encode(errors="replace"),
    )


def _name_of(store: Store) -> bytes:
    return store.address.encode(errors="replace")


def check_copy(source: Store, target: Store) -> None:
    """Raises unless there is an index to copy, and the target holds nothing that would be lost."""
    with source.snapshot(may_be_empty=True):
        pass
    if target.exists():
        with target.snapshot(may_be_empty=True) as snapshot:
            if snapshot.documents or snapshot.manifest.glossaries:
                raise UsageError(Note("indexing.copy_target_has_index", index=target.name))
    uploads = target.uploads().default_folder
    with suppress(OSError):
        if any(uploads.iterdir()):
            raise UsageError(Note("indexing.copy_target_has_files", folder=display_name(uploads)))


def copy_index(
    source: Store, target: Store, notes: Sequence[str], progress: OnProgress
) -> CopiedIndex:
    """One state of the source, which may be in use. If it is cut short, it goes on from there."""
    try:
        with source.snapshot(may_be_empty=True) as snapshot, target.writer() as writer:
            copied = _Copy(source, snapshot, target, writer).run(progress)
            for name in notes:
                if (note := source.read_small_file(name)) is not None:
                    target.write_small_file(name, note)
    except OSError as error:
        raise file_failure(error, target.name) from error
    return copied


class _Copy:
    """One copy under way."""

    def __init__(self, source: Store, snapshot: Snapshot, target: Store, writer: Writer) -> None:
        self._source, self._snapshot, self._target, self._writer = source, snapshot, target, writer
        self._storage = target.uploads()
        self._uploads = self._storage.default_folder
        self._old_uploads = _upload_folders(snapshot)
        self._manifest = with_paths(snapshot.manifest, lambda path: str(self._new(Path(path))))
        self._copied = CopiedIndex(passages=snapshot.manifest.passages)

    def run(self, progress: OnProgress) -> CopiedIndex:
        needs = self._copy_access()  # first, so that no text is ever open by mistake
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

    def _copy_access(self) -> dict[Path, Needs]:
        """Returns what each file needed in the source."""
        permissions = self._source.access.of(self._snapshot)
        there = self._writer.stored_access().records
        records = {}
        for (path, digest), record in permissions.records.items():
            text, doubt = FileText(self._new(path), digest), record.doubt
            record = replace(record, follows=tuple(map(self._new, record.follows)))
            if text.path.parent == self._uploads and record.needs:
                # The rules above the old folder of uploads do not govern the new one.
                record = replace(record, needs=OPEN, rules=0, own=record.last_known)
            if doubt and doubt.kind == "groups":
                record = replace(record, own=CLOSED, doubt=Doubt("groups", text.path))
            version = there[text].version if text in there else 0
            records[text] = replace(record, version=max(record.version, version + 1))
        roots = [root for root in map(Path, self._manifest.paths) if root != UPLOADS]
        # If the source left the files on this machine's disk, this machine reads their rules.
        self._target.access.save(records, now_ours=set(roots) - {*self._source.held_roots(roots)})
        for path, digest in texts_in(self._snapshot):
            text = FileText(self._new(path), digest)
            if text.path.parent == self._uploads and text in records:
                self._storage.write_groups(text.path, records[text].own or OPEN)
        return {self._new(path): needs for path, needs in permissions.needs.items()}

    def _copy_manifest(self) -> None:
        told, added_words = self._manifest, self._uploads / GLOSSARIES[0]
        paths, uploads = list(dict.fromkeys(told.paths)), []
        if self._old_uploads:
            uploads = [str(self._uploads)]
            paths += [] if uploads[0] in paths else uploads
            self._storage.make_folder(self._uploads)
        if (words := told.glossaries.get(str(added_words))) is not None:
            self._storage.write(added_words, glossary_bytes(pairs_in(words)))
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
        with self._snapshot.open_file(document) as file:
            content = file.read()
        for path in places:
            if path.parent == self._uploads:
                self._storage.write(path, content)
        with tempfile.TemporaryDirectory() as folder:
            (local := Path(folder, "file")).write_bytes(content)
            self._target.keep_file(local, document.digest, unless_at=places)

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
        now = self._target.access.of(self._writer).needs
        for path, needs in before.items():
            if path.parent != self._uploads and not is_as_strict(now.get(path, OPEN), needs):
                log.warning(Note("indexing.copy_less_restricted", file=display_name(path)))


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
