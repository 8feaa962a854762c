"""What goes into a store and comes out of it, whichever store it is."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple, TypeVar

from rag.access.records import AccessRecords
from rag.documents.content import Facts, Page, Passage
from rag.documents.names import date_in_name
from rag.messages import Note
from rag.models.embedders import EmbedderId
from rag.text.strings import shorten

Scores = dict[int, float]  # by passage id, best first
StatedEditions = Mapping[str, Mapping[str, str]]  # by a document's path: editions.toml's keys
Glossaries = Mapping[str, Mapping[str, Sequence[str]]]  # by a file's path: each word's terms
FileChange = Literal["changed", "missing"]

DIGEST = "digest"  # in `Choices.stated`, the key of the bytes that an entry is about
# There too: the last day on which a text may have applied, if its successor has the same first day
# and nobody has said whether that corrects it or amends it.
UNSURE_UNTIL = "unsure_until"
_LONGEST_TITLE = 100


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What people decided about an index, which no folder records."""

    uploads: Sequence[str] = ()  # those of its paths that hold uploaded files
    replaced_by: Mapping[str, str] = field(default_factory=dict)  # a path, and its successor's
    stated: StatedEditions = field(default_factory=dict)  # on the page, each with its DIGEST
    forgotten: Mapping[str, str] = field(default_factory=dict)  # such a file's path, and digest
    named_as: Mapping[str, str] = field(default_factory=dict)  # a path, and a link it was given by
    # The first release skipped sheets, slides and pictures, so its folders may hold confidential
    # ones. The migration sets this, and a build then skips them until it is told otherwise.
    holds_back: bool = False
    mounts: Sequence[str] = ()  # its folders where a disk or a share was mounted
    forgotten_uploads: Sequence[str] = ()  # folders of uploads that it is not to take in again
    locked: Sequence[str] | None = None  # digests of PDFs with a password; None: not yet known


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What an index was told to hold, and how much it holds."""

    paths: Sequence[str] = ()
    excluded: Sequence[str] = ()  # forgotten files inside those paths
    stated: StatedEditions = field(default_factory=dict)  # from editions.toml
    glossaries: Glossaries = field(default_factory=dict)
    choices: Choices = Choices()
    embedder: EmbedderId | None = None
    dimension: int = 0  # of the published vectors; 0 while there are none
    passages: int = 0
    revision: str = ""  # differs after any change to the documents or to the fields above


class Keeper(NamedTuple):
    """The machine that last read one folder's access rules for a store that many machines use."""

    is_this_machine: bool
    is_in_sight: bool  # this machine is that one, or has the very same folder and not a copy
    host: str
    looked: datetime
    age: float  # seconds since then, by the store's clock

    @property
    def last_seen(self) -> Note:
        time = f"{self.looked.astimezone(UTC):%Y-%m-%d %H:%M}"
        return Note("store.rules_last_read", host=self.host, time=time)


@dataclass(frozen=True)
class StoredAccess:
    """What an index has recorded of who may read its texts."""

    revision: str  # differs after any change to the records
    records: AccessRecords
    keepers: Mapping[Path, Keeper] | None = None  # None: one machine has all the folders
    copies_differ: bool = False  # a store that keeps them twice has one copy to mend


class FileState(NamedTuple):
    """While these stay the same, reading a file again would give the same result."""

    name: str  # as it is cited
    digest: str | None  # None: the file was not read, or its refusal is not to be remembered
    reader: str  # the READER_VERSION that read it


@dataclass(frozen=True, kw_only=True)
class StoredDocument:
    """An indexed file. Its id means nothing beyond telling it from the others."""

    id: int
    path: Path
    name: str
    digest: str
    reader: str
    title: str
    pages: int
    paged: bool
    facts: Facts
    effective: date | None
    date_source: str | None  # sidecar, page, text, header, notice, revision, cover or file name
    policy: str | None  # the sidecar's name for what this is an edition of
    stated: Mapping[str, str] = field(default_factory=dict, compare=False)  # all said of it
    said: Mapping[str, str] = field(default_factory=dict, compare=False)  # on the page alone
    replaced_by: Path | None = None  # as editions.toml or the page says
    # In place of that, a successor with the same first day. Both count until UNSURE_UNTIL.
    maybe_corrected_by: Path | None = None
    is_upload: bool = False

    @property
    def effective_date(self) -> str | None:
        """The day it takes effect, as JSON writes it."""
        return self.effective.isoformat() if self.effective else None

    @property
    def state(self) -> FileState:
        """The file as it was when it was read."""
        return FileState(self.name, self.digest, self.reader)


@dataclass(frozen=True)
class StoredPassage:
    """A passage as search finds it. Its sentences are fetched by their numbers."""

    id: int
    document: StoredDocument
    page: int
    section: str | None
    heading: str
    text: str
    first_sentence: int
    last_sentence: int

    @property
    def headed_text(self) -> str:
        """What the embedder and the reranker read."""
        return under_heading(self.heading, self.text)


class LeftOutFile(NamedTuple):
    """A file that was skipped, or is a copy of an indexed one."""

    path: Path
    state: FileState
    reason: Note | None = None
    copy_of: str | None = None


class FlaggedPage(NamedTuple):
    """A page that was read by OCR, or not in full."""

    document: StoredDocument
    number: int
    ocr: bool
    notices: tuple[Note, ...]


@dataclass(frozen=True, kw_only=True)
class NewPassage:
    """A passage with the heading and the terms that it is to be found by."""

    passage: Passage
    heading: str
    heading_terms: Sequence[str]
    text_terms: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class NewDocument:
    """A file that has been read. `content` is a stream, so that it need not fit in memory."""

    path: Path
    state: FileState
    title: str
    facts: Facts
    content: Iterable[Page | NewPassage]


@dataclass(frozen=True)
class Filter:
    """The documents that a search may return, by id."""

    only: frozenset[int] | None = None  # None: any
    without: frozenset[int] = frozenset()

    @classmethod
    def within(cls, document: StoredDocument | None) -> "Filter":
        """One document, or with None, all of them."""
        return cls(frozenset([document.id])) if document else cls()

    def allows(self, document: int) -> bool:
        return document not in self.without and (self.only is None or document in self.only)


AnyManifest = TypeVar("AnyManifest", bound=Manifest)


def with_paths(manifest: AnyManifest, changed: Callable[[str], str]) -> AnyManifest:
    """The manifest with every path in it changed."""
    choices = manifest.choices
    return replace(
        manifest,
        paths=list(map(changed, manifest.paths)),
        excluded=list(map(changed, manifest.excluded)),
        stated={
            changed(path): {k: changed(v) if k == "replaced_by" else v for k, v in entry.items()}
            for path, entry in manifest.stated.items()
        },
        glossaries={changed(path): words for path, words in manifest.glossaries.items()},
        choices=replace(
            choices,
            uploads=list(map(changed, choices.uploads)),
            mounts=list(map(changed, choices.mounts)),
            forgotten_uploads=list(map(changed, choices.forgotten_uploads)),
            named_as={changed(path): changed(link) for path, link in choices.named_as.items()},
            forgotten={changed(path): digest for path, digest in choices.forgotten.items()},
            replaced_by={changed(old): changed(new) for old, new in choices.replaced_by.items()},
            stated={changed(path): entry for path, entry in choices.stated.items()},
        ),
    )


def stored_document(
    row: Mapping[str, Any], path: Path, facts: Mapping[str, Any], manifest: Manifest
) -> StoredDocument:
    """Makes a document from its row in a store and what the manifest says of it."""
    said = dict(manifest.choices.stated.get(str(path), {}))
    successor = manifest.choices.replaced_by.get(str(path))
    if said.pop(DIGEST, row["digest"]) != row["digest"]:  # it was said of other bytes
        said, successor = {}, None
    known, stated = Facts(**facts), {**manifest.stated.get(str(path), {}), **said}
    corrector = successor if UNSURE_UNTIL in said else None
    successor = None if corrector else successor or stated.get("replaced_by")
    if corrector:
        stated["ends"] = said[UNSURE_UNTIL]
    effective, date_source = effective_day(row["name"], known, stated)
    return StoredDocument(
        **{name: row[name] for name in ("id", "name", "digest", "reader", "title", "pages")},
        path=path,
        paged=bool(row["paged"]),
        facts=known,
        effective=effective,
        date_source="page" if "effective" in said else date_source,
        policy=stated.get("policy"),
        stated=stated,
        said=said,
        replaced_by=Path(successor) if successor else None,
        maybe_corrected_by=Path(corrector) if corrector else None,
        is_upload=str(path.parent) in manifest.choices.uploads,
    )


def maybe_corrected(
    documents: Sequence[StoredDocument],
) -> list[tuple[StoredDocument, StoredDocument]]:
    """Each document whose successor may correct it or amend it, with that successor."""
    by_path = {document.path: document for document in documents}
    return [(d, by_path[p]) for d in documents if (p := d.maybe_corrected_by) and p in by_path]


def effective_day(
    name: str, facts: Facts, stated: Mapping[str, str]
) -> tuple[date | None, str | None]:
    """When a document takes effect and who says so: editions.toml, else its text, else its name."""
    if stated.get("effective"):
        return date.fromisoformat(stated["effective"]), "sidecar"
    in_name = date_in_name(name.rpartition("/")[2])
    if facts.effective and not (in_name and facts.date_source == "revision"):
        return date.fromisoformat(facts.effective), facts.date_source
    if in_name:
        return in_name, "file name"
    return None, None


def name_in_words(name: str) -> str:
    """A file's name without its folders and its ending, as a title would spell it."""
    return PurePosixPath(name).stem.replace("_", " ")


def title_of(name: str, facts: Facts) -> str:
    """A document's own title, or else its file's name."""
    return shorten(facts.title or name_in_words(name), _LONGEST_TITLE)


def under_heading(heading: str, text: str) -> str:
    """The text that is embedded. Passages for which it is equal share one vector."""
    return f"{heading}\n{text}"


def text_digest(heading: str, text: str) -> bytes:
    """The key under which a passage's vector is stored."""
    return hashlib.sha256(under_heading(heading, text).encode()).digest()[:16]


def digest_of(path: Path) -> str:
    """The digest by which an index knows a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
