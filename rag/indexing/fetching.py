"""A local copy of a file that is in a shared store."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rag.errors import DocumentError
from rag.store.sharing import Sharing

_PLAIN_SUFFIX = re.compile(r"\.[\w+-]{1,20}")


class NotFetched(DocumentError):
    """The bytes could not be had, which says nothing of what is in them."""


def keep(sharing: Sharing, path: Path, digest: str) -> None:
    """Gives the store a file of this machine, unless it has those bytes."""
    with _as_not_fetched():
        sharing.keep_file(path, digest)


@contextmanager
def fetched(sharing: Sharing, path: Path, digest: str, folder: Path) -> Iterator[Path]:
    """One at a time in a folder. The next clears away what a killed process left."""
    # Readers look only at the ending, and the rest may be no name on this system.
    copy = folder / f"fetched-file{path.suffix if _PLAIN_SUFFIX.fullmatch(path.suffix) else ''}"
    try:
        with _as_not_fetched():
            sharing.fetch_file(digest, copy)
        yield copy
    finally:
        with suppress(OSError):
            for left in folder.glob("fetched-file*"):
                left.unlink()


@contextmanager
def _as_not_fetched() -> Iterator[None]:
    try:
        yield
    except DocumentError as error:
        raise NotFetched(str(error)) from error
