"""Finds the document that a person or a model means by a name."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from rag.errors import NotIndexed, UsageError
from rag.messages import Note
from rag.store.protocol import Catalogue
from rag.store.stored import StoredDocument
from rag.text.strings import nfc, printable, squash

_MOST_CHOICES = 5


def find_document(catalogue: Catalogue, name: str) -> StoredDocument:
    """By its name or a copy's, or by a part of its name or title that only one document has."""
    name = _plain(name)
    originals = (file.copy_of for file in catalogue.left_out() if file.state.name == name)
    name = next(originals, None) or name
    wanted, documents = squash(name).casefold(), catalogue.documents
    found = (
        [document for document in documents if document.name == name]
        or [document for document in documents if wanted in _spellings(document)]
        or [d for d in documents if wanted and any(wanted in s for s in _spellings(d))]
    )
    if len(found) == 1:
        return found[0]
    if found:
        choices = [document.name for document in found[:_MOST_CHOICES]]
        raise UsageError(Note("store.several_files", name=name, files=choices))
    raise NotIndexed(Note("store.no_such_file", name=name))


def documents_chosen(
    catalogue: Catalogue, names: Iterable[str], folder: str | None
) -> list[StoredDocument]:
    """Those named, and those in a folder, each once."""
    found = [find_document(catalogue, name) for name in names]
    found += _under(catalogue, folder) if folder else []
    return list({document.id: document for document in found}.values())


def prefix_of(folder: str) -> str:
    """How the names of a folder's files begin."""
    return f"{_plain(folder).strip('/')}/"


def _under(catalogue: Catalogue, folder: str) -> list[StoredDocument]:
    """Those in a folder as their names spell it, and those of which it holds a copy."""
    prefix = prefix_of(folder)
    copied = {file.copy_of for file in catalogue.left_out() if file.state.name.startswith(prefix)}
    found = [d for d in catalogue.documents if d.name.startswith(prefix) or d.name in copied]
    if not found:
        raise NotIndexed(Note("store.no_such_folder", name=_plain(folder)))
    return found


def _plain(name: str) -> str:
    return printable(nfc(name)).strip().replace("\\", "/")


def _spellings(document: StoredDocument) -> list[str]:
    path = PurePosixPath(document.name)
    return [squash(s).casefold() for s in (str(path), path.name, path.stem, document.title)]
