"""What the program says: a code with values, worded by one catalogue a language.

`Note("store.busy", place=folder)` is worded by the key `busy` of `en/store.toml` and
`ko/store.toml`. An entry is a template, or a table with the template as `text` and another as
`page`, for people at the web page, who must be shown no path, host or command.

A template is written as for `str.format`, with three additions:

    {count:file|files}    the first word if the value is 1, else the second
    {causes:; }           a list, joined by what follows the colon; by ", " if nothing does
    {file}은(는)           the Korean particle that fits the value
"""

import json
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Literal, Self

from rag.messages.particles import with_particle

Language = Literal["en", "ko"]
LANGUAGES: tuple[Language, ...] = ("en", "ko")
CATALOGUES = Path(__file__).parent


class Note(str):
    """A message. As a string it is its English wording, which programs, JSON and models are given.

    Code decides by `code` and `values`, never by the wording. An f-string or a `join` leaves plain
    English, so a note goes into another as a value. A value may be a note, a list, or a `RagError`.
    """

    code: str
    values: Mapping[str, Any]

    def __new__(cls, code: str, /, **values: object) -> Self:
        return cls._worded(code, {name: _kept(value) for name, value in values.items()}, "en")

    @classmethod
    def _worded(cls, code: str, values: Mapping[str, Any], language: Language) -> Self:
        note = super().__new__(cls, _fill(code, values, language, page=False))
        note.code, note.values = code, values
        return note

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies, such as `dataclasses.asdict` makes, keep the code and the wording."""
        return str.__new__, (type(self), str(self)), vars(self)

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, handler: Any) -> Any:
        """In the API's schemas a note is a string."""
        return handler(str)

    def text(self, language: Language) -> "Note":
        """The same note, which as a string is its wording in that language."""
        return self._worded(self.code, self.values, language)

    def for_page(self, language: Language) -> str:
        """Its wording for the web page: the entry's `page`, or its `text` if it has none."""
        return _fill(self.code, self.values, language, page=True)

    @property
    def has_page_wording(self) -> bool:
        """Whether its entry has a `page`. An error without one is told there only by its kind."""
        return "page" in _entry(self.code, "en")


def verbatim(text: object) -> Note:
    """Words that are not ours, such as a document's or a library's. A note stays as it is."""
    kept = _kept(text)
    return kept if isinstance(kept, Note) else Note("common.verbatim", text=kept)


def joined(parts: Iterable[object], separator: str = ", ") -> Note:
    """Several notes or strings as one, which can still be put into any language."""
    return Note("common.joined", parts=list(parts), separator=separator)


def worded(text: str, language: Language) -> str:
    """A note in that language. Any other string stays as it is."""
    return text.text(language) if isinstance(text, Note) else text


def to_json(notes: Iterable[Note]) -> str:
    """Notes as they are stored, or sent to another process. A stored code must keep its entry."""
    return json.dumps(_as_data(list(notes)), default=str)


def from_json(stored: str) -> tuple[Note, ...]:
    """The notes that `to_json` wrote."""
    return tuple(_from_data(json.loads(stored)))


def _as_data(value: object) -> object:
    if isinstance(value, Note):
        return {"code": value.code, "values": {k: _as_data(v) for k, v in value.values.items()}}
    return [_as_data(item) for item in value] if isinstance(value, list) else value


def _from_data(data: Any) -> Any:
    if isinstance(data, dict):
        return Note(data["code"], **{k: _from_data(v) for k, v in data["values"].items()})
    return [_from_data(item) for item in data] if isinstance(data, list) else data


def _kept(value: object) -> object:
    """A note holds only text, figures and dates: an address's password stays out of it."""
    if isinstance(value, list | tuple):
        return [_kept(item) for item in value]
    if isinstance(value, Exception) and isinstance(note := getattr(value, "note", None), Note):
        return note
    return str(value) if type(value).__format__ is object.__format__ else value


@cache
def _catalogue(area: str, language: Language) -> dict[str, Any]:
    """One area at a time, so that a command reads only the few that it speaks from."""
    return tomllib.loads((CATALOGUES / language / f"{area}.toml").read_text(encoding="utf-8"))


def _entry(code: str, language: Language) -> Mapping[str, str]:
    area, _, name = code.partition(".")
    if (entry := _catalogue(area, language).get(name)) is None:
        raise KeyError(f"add {name} to rag/messages/{language}/{area}.toml")
    return {"text": entry} if isinstance(entry, str) else entry


def _fill(code: str, values: Mapping[str, Any], language: Language, *, page: bool) -> str:
    entry = _entry(code, language)
    template = entry["page"] if page and "page" in entry else entry["text"]

    def shown(value: Any, form: str) -> str:
        if isinstance(value, Note):
            return format(_fill(value.code, value.values, language, page=page), form)
        if isinstance(value, list):
            return form.join(shown(item, "") for item in value)
        return form.split("|")[value != 1] if "|" in form else format(value, form)

    text = last = ""
    for fixed, name, form, conversion in Formatter().parse(template):
        text += with_particle(last, fixed) if language == "ko" else fixed
        if name is not None:
            if name not in values:
                raise KeyError(f"the {language} entry of {code} needs the value {name}=")
            value = repr(values[name]) if conversion == "r" else values[name]
            usual = ", " if isinstance(value, list) else ""
            last = shown(value, (form or usual).format_map(values))
            text += last
    return text
