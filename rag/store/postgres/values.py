"""Paths, texts and passage ids, as the tables hold them."""

from pathlib import Path

from rag.paths import as_path

# A passage's id is its document's id followed by this many bits of its own number. So workers
# need not agree on ids, and a filter on documents needs no join.
NUMBER_BITS = 20


def passage_ids(document: int) -> range:
    """Every id that a passage of this document could have."""
    return range(document << NUMBER_BITS, (document + 1) << NUMBER_BITS)


def stored_path(path: Path) -> bytes:
    """The same on every system, since Windows may index what Linux serves."""
    return path.as_posix().encode("utf-8", "surrogateescape")


def path_from(stored: bytes) -> Path:
    return Path(as_path(stored.decode("utf-8", "surrogateescape")))


def storable(text: str) -> str:
    """PostgreSQL's text holds no NUL and no half of a surrogate pair. Offsets stay as they are."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def storable_row(*values: object) -> list[object]:
    return [storable(value) if isinstance(value, str) else value for value in values]
