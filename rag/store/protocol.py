"""What every store promises. tests/store/test_contract.py holds each of them to it.

A failure of the store itself is a StoreError, whose one line gives the cure.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO, Protocol

from rag.access.viewer import Viewer
from rag.documents.content import Page, Sentence
from rag.models.embedders import EmbedderId, Vectors
from rag.store.access import IndexAccess
from rag.store.jobs import Jobs
from rag.store.stored import (
    Choices,
    FileChange,
    Filter,
    FlaggedPage,
    Glossaries,
    LeftOutFile,
    Manifest,
    NewDocument,
    Scores,
    StatedEditions,
    StoredAccess,
    StoredDocument,
    StoredPassage,
)
from rag.store.uploads import UploadStorage


class Store(Protocol):
    """One index. Making the object touches nothing, and many threads may share it."""

    @property
    def name(self) -> str:
        """How a message names it. It holds no password."""

    @property
    def address(self) -> str:
        """Its name as it can be given from any working folder. It holds no password."""

    @property
    def outage_seconds(self) -> float | None:
        """How long a quick call may take before the store counts as down. None: however long."""

    @property
    def jobs(self) -> Jobs:
        """The queue from which workers take a build's reading and embedding."""

    @property
    def workspace(self) -> Path:
        """A local folder for what can be made again, such as OCR results. It is never indexed."""

    @property
    def access(self) -> IndexAccess:
        """Says who may read each of its texts. Its snapshots obey that."""

    def exists(self) -> bool:
        """Whether a writer has ever been opened on it."""

    def snapshot(
        self, viewer: Viewer | None = None, *, may_be_empty: bool = False
    ) -> AbstractContextManager["Snapshot"]:
        """The index as it is now. NoIndex if there is none, or, unless allowed, no passage.

        It holds only what the viewer may see, and ranks only that. With no viewer, it holds all.
        """

    def writer(
        self, *, rebuild: bool = False, may_lose_paths: bool = False
    ) -> AbstractContextManager["Writer"]:
        """Makes the index if need be. IndexBusy, at once, while another writer is open.

        With `rebuild`, every file counts as unread and every passage as unembedded, and the index
        answers meanwhile. A damaged one is emptied instead, keeping its paths and choices; where
        those are lost too, it is left alone unless `may_lose_paths`.
        """

    def assisting(self, build: str) -> AbstractContextManager["Writer"]:
        """A worker's writer, for `put` and `add_vectors` beside the one of this `Writer.build`.

        Once another writer has been opened, each change is BuildOver and has no effect. Nor has
        putting a path that this build has put already. UsageError if the store can have no workers.
        """

    def uploads(self, folder: Path | None = None) -> UploadStorage:
        """Its uploads, with new ones going to `folder`. UsageError if it keeps none in folders."""

    def read_small_file(self, name: str) -> bytes | None:
        """A small named file that is kept with the index, or None."""

    def write_small_file(self, name: str, content: bytes) -> None:
        """Replaces that file in one step, as questions may be reading it. b"" deletes it."""

    def place_of(self, name: str) -> str:
        """How a message names that file."""

    def keep_file(self, path: Path, digest: str, *, unless_at: Sequence[Path] = ()) -> None:
        """Takes in a file's bytes, so that a document with this digest can be cited.

        A store that cites files where they lie does nothing if all of `unless_at` are on this
        machine. One that holds every file raises DocumentError if the digest differs.
        Bytes that no document needs are dropped when a writer closes.
        """

    def fetch_file(self, digest: str, target: Path) -> None:
        """Writes bytes that were kept to a local file. DocumentError if it does not have them."""

    def file_to_read(self, path: Path, digest: str, spare: Path) -> Path:
        """The local file from which a build is to read this document: `path`, or `spare`.

        A store that holds the bytes writes them to `spare`, which the caller deletes. It needs
        nothing at `path` if it had them already, and raises DocumentError if it cannot get them.
        """

    def held_roots(self, roots: Sequence[Path]) -> list[Path]:
        """The places whose files the store holds itself, so that a build can do without the disk.

        They are among these roots and the place of its uploads.
        """

    def indexed_elsewhere(self, roots: Sequence[Path]) -> list[Path]:
        """Those of these roots that another machine may have been the last to index."""

    def close(self) -> None:
        """Lets go of idle connections. A later call opens them again."""


class Catalogue(Protocol):
    """What both a snapshot and a writer can tell of an index."""

    @property
    def manifest(self) -> Manifest:
        """Costs the same whatever the index's size."""

    @property
    def documents(self) -> Sequence[StoredDocument]:
        """In the order of their names."""

    def left_out(self) -> list[LeftOutFile]:
        """The files that are not indexed, in the order in which they were last saved."""

    def stored_access(self, *, latest: bool = False) -> StoredAccess:
        """The access records. Each is stored before its text, so no text here is newer.

        With `latest`, it also has those that were stored after this snapshot was taken.
        """

    def flagged_pages(self) -> list[FlaggedPage]:
        """The pages that were read by OCR or have notices, by document and then by number."""

    def passages(self, ids: Sequence[int]) -> list[StoredPassage]:
        """In the order asked for, without those that are gone. No id is ever used twice."""


class Snapshot(Catalogue, Protocol):
    """One state of an index, which no writer changes. One thread uses it at a time."""

    @property
    def unrestricted(self) -> "Snapshot":
        """The same state with the hidden documents too, only for deciding editions and access."""

    @property
    def embedded_share(self) -> float:
        """About how much of the index `by_vector` can find. 1 only if it can find all."""

    def by_keywords(self, terms: Sequence[str], limit: int, among: Filter) -> Scores:
        """The best passages with any of the terms, by BM25: above zero, and higher is better.

        The filter applies before the limit. A large index may leave out the commonest terms.
        """

    def holding(self, phrases: Sequence[Sequence[str]], limit: int, among: Filter) -> list[int]:
        """Passages whose heading or text has each phrase's terms in a row. Nothing is ranked.

        Within a document, earlier passages come first. The cost is bounded by the limit.
        """

    def possible_terms(self, terms: Collection[str]) -> Collection[str]:
        """In one step, all of these that any passage holds, and perhaps others."""

    def vectors(self, passages: Sequence[int]) -> dict[int, Vectors]:
        """By passage, the row from the index's embedder, for those that have one."""

    def by_vector(self, vector: Vectors, limit: int, among: Filter) -> Scores:
        """The published passages nearest to a matrix's one row, by inner product.

        The filter applies before the limit. Passages removed since publishing may be among them.
        """

    def passages_from(self, document: int, sentence: int, limit: int) -> list[StoredPassage]:
        """The passage that holds a sentence, and those after it in its document."""

    def sentences(self, document: int, first: int, last: int) -> list[Sentence]:
        """Those numbered from `first` to `last`, both included, in order."""

    def sentences_on(self, document: int, page: int) -> list[Sentence]:
        """Those that stand on a page, wholly or in part, in order."""

    def openings(self, document: int, label: str) -> list[Sentence]:
        """The sentences that open a clause with this label, such as "제4조", in order."""

    def page(self, document: int, number: int) -> Page | None:
        """None if the document has no such page."""

    def pages_holding(
        self, text: str, limit: int, among: Filter
    ) -> list[tuple[StoredDocument, int]]:
        """The pages whose text, without its spaces and line breaks, contains this."""

    def file_change(self, document: StoredDocument) -> FileChange | None:
        """None if `open_file` would give the very bytes that were indexed."""

    def open_file(self, document: StoredDocument) -> BinaryIO:
        """The file itself, to draw a page from. OSError if it is missing."""


class Writer(Catalogue, Protocol):
    """Changes an index. Each call happens whole or not at all, and later snapshots see it."""

    @property
    def build(self) -> str:
        """Names this writer to the workers of a shared store."""

    def remember(
        self,
        *,
        paths: Sequence[str],
        excluded: Sequence[str],
        stated: StatedEditions,
        glossaries: Glossaries,
        embedder: EmbedderId | None,
    ) -> None:
        """Saves these in the manifest; the embedder only while no vectors are published."""

    def choose(self, choices: Choices) -> None:
        """Saves these in the manifest."""

    def move(self, old: Path, new: Path) -> None:
        """Gives the documents under one path their places under another. Nothing is read."""

    def put(self, document: NewDocument) -> None:
        """Adds a document, in place of any from the same path. Keywords find it at once."""

    def remove(self, paths: Iterable[Path]) -> None:
        """Removes the documents from these paths, if there are any."""

    def save_left_out(self, files: Iterable[LeftOutFile]) -> None:
        """Replaces the list of the files that are not indexed."""

    def unembedded(self, embedder: EmbedderId) -> list[int]:
        """One passage for each headed text that has no vector from this embedder."""

    def vector_width(self, embedder: EmbedderId) -> int:
        """The width of the vectors that this embedder has given, or 0."""

    def add_vectors(self, embedder: EmbedderId, passages: Sequence[int], vectors: Vectors) -> None:
        """A row for each passage. They are kept by its headed text, so they outlive its id."""

    def publish(self, embedder: EmbedderId, *, complete: bool) -> None:
        """Makes this the index's embedder, and its vectors those that search uses.

        `complete` says that every passage has one, so that all other vectors can go.
        """

    def is_published(self, embedder: EmbedderId) -> bool:
        """Whether a complete publishing by this embedder still holds, and is undamaged."""
