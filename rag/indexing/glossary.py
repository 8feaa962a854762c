"""glossary.csv: an organisation's own words, each beside the terms that its documents use."""

import logging
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rag.documents.read.spreadsheets.reader import read_delimited
from rag.errors import DocumentError, system_cause
from rag.indexing.folders.files import FoundFiles, display_name
from rag.messages import Note
from rag.store.stored import Glossaries

log = logging.getLogger(__name__)

_LARGEST = 2**20  # bytes; every question reads it
LONGEST_WORD = 40
_SEVERAL = re.compile("[,;|]")


def read_glossaries(found: FoundFiles, before: Glossaries) -> Glossaries:
    """One that is out of reach or unreadable now keeps its words. None ever stops a build."""
    glossaries = {
        path: words
        for path, words in before.items()
        if found.is_unseen(Path(path)) or found.held.has_neighbour(Path(path))
    }
    for path in dict.fromkeys(found.glossaries):
        try:
            glossaries[str(path)] = words_in(path, partial(_warn, path))
        except (DocumentError, OSError) as error:
            _warn(path, system_cause(error) if isinstance(error, OSError) else error.note)
            if str(path) in before:
                glossaries[str(path)] = before[str(path)]
    return glossaries


def _warn(path: Path, cause: Note) -> None:
    log.warning(Note("sheets.glossary_warning", file=display_name(path), cause=cause))


def words_in(path: Path, warn: Callable[[Note], None] | None = None) -> dict[str, list[str]]:
    """Each word of one glossary, with its terms. Without `warn`, a bad row is a DocumentError."""
    words: dict[str, list[str]] = {}
    faults = []
    for row in read_delimited(path, most_bytes=_LARGEST).shown_rows:
        number, (first, *others) = row.number, row.own
        if first.startswith("#") or (number == 1 and not others):  # a comment, or a title
            continue
        typed, terms = _listed(first), [term for cell in others for term in _listed(cell)]
        if not (typed and terms):
            faults.append(Note("sheets.glossary_one_column", row=number))
        elif max(map(len, [*typed, *terms])) > LONGEST_WORD:
            faults.append(Note("sheets.glossary_long_word", row=number, most=LONGEST_WORD))
        else:
            for word in typed:
                words[word] = list(dict.fromkeys([*words.get(word, []), *terms]))
    if faults and warn is None:
        raise DocumentError(Note("sheets.glossary_refused", fault=faults[0]))
    if faults and warn:
        code = "sheets.glossary_rows_skipped" if faults[1:] else "sheets.glossary_row_skipped"
        warn(Note(code, fault=faults[0], more=len(faults) - 1))
    return words


def _listed(cell: str) -> list[str]:
    return list(filter(None, map(str.strip, _SEVERAL.split(cell))))
