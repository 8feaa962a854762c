"""Turns the English sentences that earlier versions stored into notes. Only migrations use it.

A sentence is matched against the English catalogue. Whoever rewords an entry that was stored must
add its earlier wording to `_REWORDED`; tests/documents/stored_sentences.txt lists what was stored.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from string import Formatter
from typing import NamedTuple

from rag.messages import CATALOGUES, Note, verbatim

_AREAS = ("notices", "documents", "sheets", "common")
_SUPPORTED_AT_FIRST = "PDF, DOCX, HWP, HWPX, HTML, Markdown or text"
_REWORDED = {
    f"not a supported format; save it as {_SUPPORTED_AT_FIRST}": "documents.unknown_format",
    f"a script or data file is not a supported format; save it as {_SUPPORTED_AT_FIRST}": (
        "documents.script_or_data"
    ),
    "the text is larger than {megabytes} MB; split it into smaller files": (
        "documents.file_too_large"
    ),
    "{count:d} picture was not read": "documents.unread_pictures",
    "{count:d} pictures were not read": "documents.unread_pictures",
    "{count:d} embedded document was not read": "documents.unread_documents",
    "{count:d} embedded documents were not read": "documents.unread_documents",
}
_SEPARATOR = re.compile(r"; (?![^()]{0,200}\))")  # but not inside brackets
_MOST_PARTS = 3  # of one sentence, which may have separators of its own
_NUMBER_FORMATS = (",", "d")


class _Wording(NamedTuple):
    """An entry of the English catalogue, as a pattern that finds its values again."""

    code: str
    pattern: re.Pattern[str]
    formats: dict[str, str]  # of each value
    fixed_lengths: tuple[int, int]  # of the words before its first value, and of all its words


@lru_cache(maxsize=1024)
def notes_of(sentence: str) -> tuple[Note, ...]:
    """A page's stored notices, or a file's stored refusal. Unknown text is kept verbatim."""
    parts = _SEPARATOR.split(sentence) if sentence else []
    notes = []
    while parts:
        beginnings = ("; ".join(parts[:count]) for count in range(1, _MOST_PARTS + 1))
        found = ((count, _note_of(text)) for count, text in enumerate(beginnings, 1))
        count, note = next(((n, note) for n, note in found if note), (1, verbatim(parts[0])))
        notes.append(note)
        del parts[:count]
    return tuple(notes)


def _note_of(text: str) -> Note | None:
    for wording in _wordings():
        if match := wording.pattern.fullmatch(text):
            values = {name: _value(match[name], form) for name, form in wording.formats.items()}
            return Note(wording.code, **values)
    return None


def _value(text: str, form: str) -> object:
    if form in _NUMBER_FORMATS:
        return int(text.replace(",", ""))
    return text.split(form) if form else _note_of(text) or text


@cache
def _wordings() -> list[_Wording]:
    """The most specific first."""
    wordings = []
    for template, code in (*_REWORDED.items(), *_english_templates()):
        pattern, fixed_text, formats = "", "", {}
        for fixed, name, form, _ in Formatter().parse(template):
            pattern, fixed_text = pattern + re.escape(fixed), fixed_text + fixed
            if name in formats or "|" in (form or ""):
                break  # no stored sentence repeated a value, or chose a word by one
            if name:
                formats[name] = form or ""
                pattern += (
                    rf"(?P<{name}>\d[\d,]*)" if form in _NUMBER_FORMATS else f"(?P<{name}>.+?)"
                )
        else:
            if re.search("[a-zA-Z]{3}", fixed_text):
                lengths = len(template.partition("{")[0]), len(fixed_text)
                wordings.append(_Wording(code, re.compile(pattern), formats, lengths))
    return sorted(wordings, key=lambda wording: wording.fixed_lengths, reverse=True)


def _english_templates() -> Iterator[tuple[str, str]]:
    for area in _AREAS:
        for file in (CATALOGUES / "en").glob(f"{area}.toml"):
            for name, entry in tomllib.loads(file.read_text(encoding="utf-8")).items():
                yield entry if isinstance(entry, str) else entry["text"], f"{area}.{name}"
