"""The one row that holds an index's manifest, and what only this store needs to know."""

import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from rag.models.embedders import EmbedderId
from rag.paths import as_path
from rag.store.postgres.connecting import Connection
from rag.store.stored import Choices, Manifest, with_paths

_MANIFEST_FIELDS = ("paths", "excluded", "stated", "glossaries", "choices", "embedder")
_COLUMNS = ("passages", "terms", "embedded", "generation", "dimension", "vectors_current")


@dataclass(frozen=True, kw_only=True)
class SharedState(Manifest):
    """The row as it was read."""

    build: str  # names the latest writer
    terms: int  # in all passages together
    embedded: int  # passages with a published vector
    generation: int  # of the published vectors
    vectors_current: bool

    @classmethod
    def read(cls, connection: Connection) -> Self | None:
        """None until a writer has been opened."""
        row = connection.execute(
            f"SELECT told, revision::text, build::text, {', '.join(_COLUMNS)} FROM state"
        ).fetchone()
        if row is None:
            return None
        told, revision, build, *counts = row
        columns = dict(zip(_COLUMNS, counts, strict=True))
        return cls(**_parsed(told), revision=revision, build=build, **columns)


def save_manifest(connection: Connection, manifest: Manifest) -> None:
    """Saves what the index was told to hold, and its embedder."""
    fields = asdict(with_paths(manifest, lambda path: Path(path).as_posix()))
    told = json.dumps({name: fields[name] for name in _MANIFEST_FIELDS})
    connection.execute("UPDATE state SET told = %s", [told])


@lru_cache(maxsize=4)
def _parsed(told: str) -> dict[str, Any]:
    fields = json.loads(told)
    embedder, choices = fields.pop("embedder", None), Choices(**fields.pop("choices", {}))
    stored = Manifest(**fields, choices=choices, embedder=embedder and EmbedderId(**embedder))
    manifest = with_paths(stored, lambda path: str(Path(as_path(path))))
    return {name: getattr(manifest, name) for name in _MANIFEST_FIELDS}
