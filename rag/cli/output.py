"""What the commands print, and the language that they print it in."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rag.errors import RagError
from rag.location import without_password
from rag.messages import Language, Note, verbatim, worded
from rag.text.columns import columns
from rag.text.decoding import as_text
from rag.text.language import language_of
from rag.text.strings import escaped_json, one_line, printable

_NARROWEST, _USUAL_WIDTH, _WIDEST = 40, 80, 100

_spoken: Language = "en"  # for the whole process, since its other threads print too


def speak(chosen: Language) -> None:
    """Sets the language of all that the command prints from now on."""
    global _spoken
    _spoken = chosen


def speak_language_of(text: str) -> None:
    """Speaks the language of what the user wrote, unless it has no letters to tell by."""
    if any(map(str.isalpha, text)):
        speak(language_of(text))


def language() -> Language:
    """The language that the command speaks."""
    return _spoken


def in_words(message: str) -> str:
    """A note as plain text in the language that the command speaks. Other text stays as it is."""
    return str(worded(message, _spoken))


def table_width() -> int:
    """How many columns a document's table may fill."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _USUAL_WIDTH
    return min(max(width, _NARROWEST), _WIDEST)


def padded(text: str, width: int, *, right: bool = False) -> str:
    """A table's cell, in words and filled to `width` columns."""
    words = in_words(text)
    fill = " " * (width - columns(words))
    return fill + words if right else words + fill


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Gives an attribute another value for a while."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def show(text: str) -> None:
    print(printable(in_words(text)))


def show_json(value: object) -> None:
    print(escaped_json(json.dumps(value, ensure_ascii=False, indent=2, default=str)))


def notice(message: Note) -> None:
    print(printable(in_words(message)), file=sys.stderr, flush=True)


def report(error: RagError) -> None:
    """Prints an error on one line of stderr."""
    notice(as_line(Note("common.error", what=error)))


def as_line(message: str) -> Note:
    """A message on one line, in the language spoken now, and with no password in it.

    It may hold a path whose bytes the locale left undecoded, or a misplaced address.
    """
    words = in_words(message).split(" ")
    return verbatim(one_line(" ".join(without_password(as_text(word)) for word in words)))
