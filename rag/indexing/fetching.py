"""Local files to read documents from, where a store holds their bytes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rag.errors import DocumentError
from rag.store.protocol import Store

_PLAIN_SUFFIX = re.compile(r"\.[\w+-]{1,20}")


class NotFetched(DocumentError):
    """The bytes could not be had, which says nothing of what is in them."""


@contextmanager
def file_to_read(store: Store, path: Path, digest: str) -> Iterator[Path]:
    """The file from which this machine's build reads the document at `path`."""
    with spare_file(path, store.workspace) as spare:
        try:
            file = store.file_to_read(path, digest, spare)
        except DocumentError as error:
            raise NotFetched(error.note) from error
        yield file


@contextmanager
def spare_file(path: Path, folder: Path) -> Iterator[Path]:
    """A place for a document's copy, one at a time. It also clears what a killed process left."""
    # Readers look only at the ending, and the rest may be no name on this system.
    ending = path.suffix if _PLAIN_SUFFIX.fullmatch(path.suffix) else ""
    try:
        yield folder / f"fetched-file{ending}"
    finally:
        with suppress(OSError):
            for left in folder.glob("fetched-file*"):
                left.unlink()
