"""The manifest as it is stored: one row of JSON, which also names the FAISS file."""

import json
import secrets
import sqlite3
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from rag.models.embedders import EmbedderId
from rag.paths import as_path, replace_privately
from rag.store.sqlite.migration import version_of
from rag.store.sqlite.schema import NOTES_FORMAT, upgraded_manifest
from rag.store.stored import Choices, Manifest, with_paths

_COPY = "paths.json"


@dataclass(frozen=True, kw_only=True)
class IndexState(Manifest):
    """The manifest, and what only this store needs to know."""

    vector_file: str | None = None
    vectors_current: bool = False  # the FAISS file holds every passage and no other

    @classmethod
    def read(cls, connection: sqlite3.Connection) -> Self:
        text = connection.execute("SELECT json FROM manifest").fetchone()[0]
        is_earlier = version_of(connection) < NOTES_FORMAT
        return cls.from_json(upgraded_manifest(text) if is_earlier else text)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        embedder = fields.pop("embedder", None)
        choices = Choices(**fields.pop("choices", {}))
        embedder = embedder and EmbedderId(**embedder)
        state = cls(**fields, embedder=embedder, choices=choices)
        return with_paths(state, as_path)  # it may have been written under another locale

    def written(self, connection: sqlite3.Connection) -> Self:
        """Stores it under a new revision, and returns it with that."""
        state = replace(self, revision=secrets.token_hex(8))
        connection.execute("UPDATE manifest SET json = ?", [state.to_json()])
        return state

    def to_json(self) -> str:
        fields = {**vars(self), "embedder": self.embedder and asdict(self.embedder)}
        fields["choices"] = asdict(self.choices)
        if not self.glossaries:  # an earlier release rebuilds from the copy, and lacks this field
            del fields["glossaries"]
        return json.dumps(fields)


def keep_copy(folder: Path, state: IndexState) -> None:
    """What an index was told cannot be read from the folders again, so it is kept twice."""
    told = IndexState(
        paths=state.paths, excluded=state.excluded, choices=state.choices, embedder=state.embedder
    )
    with suppress(OSError):  # the index itself has it
        replace_privately(folder / _COPY, told.to_json().encode())


def copy_in(folder: Path) -> IndexState:
    """What `keep_copy` left. Empty if it is gone or damaged too."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        return IndexState.from_json((folder / _COPY).read_text(encoding="utf-8"))
    return IndexState()
