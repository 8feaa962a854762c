"""glossary.csv: an organisation's own words, each beside the terms that its documents use."""

import re
from pathlib import Path

from rag.errors import DocumentError, StoreError
from rag.indexing.files import FoundFiles, display_name
from rag.store.stored import Glossaries
from rag.text.decoding import decode
from rag.text.delimited import delimited_lines

_LARGEST = 2**20  # bytes; every question reads it
LONGEST_WORD = 40
_SEVERAL = re.compile("[,;|]")
_FORM = "each row has a word that people type, then the documents' term for it"


def read_glossaries(found: FoundFiles, before: Glossaries) -> Glossaries:
    """One in a folder that is out of reach now is kept, as that folder's text is."""
    glossaries = {
        path: words
        for path, words in before.items()
        if found.is_unseen(Path(path)) or found.held.has_neighbour(Path(path))
    }
    for path in dict.fromkeys(found.glossaries):
        try:
            glossaries[str(path)] = words_in(path)
        except DocumentError as error:
            raise StoreError(f"{display_name(path)}: {error}") from error
    return glossaries


def words_in(path: Path) -> dict[str, list[str]]:
    """Each word of one glossary, with its terms."""
    if path.stat().st_size > _LARGEST:
        raise DocumentError("a glossary may be at most 1 MB")
    words: dict[str, list[str]] = {}
    for number, cells in delimited_lines(decode(path.read_bytes())):
        first, *others = filter(None, cells)
        if first.startswith("#") or (number == 1 and not others):  # a comment, or a title
            continue
        typed, terms = _listed(first), [term for cell in others for term in _listed(cell)]
        if not (typed and terms):
            raise DocumentError(f"row {number} has only one column; {_FORM}")
        if max(map(len, [*typed, *terms])) > LONGEST_WORD:
            raise DocumentError(
                f"row {number} has over {LONGEST_WORD} characters in a word; {_FORM}"
            )
        for word in typed:
            words[word] = list(dict.fromkeys([*words.get(word, []), *terms]))
    return words


def _listed(cell: str) -> list[str]:
    return list(filter(None, map(str.strip, _SEVERAL.split(cell))))
