"""argparse in the language that the command speaks: help, headings and usage errors."""

import argparse
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from rag.cli.output import in_words, language, replaced
from rag.location import without_password
from rag.messages import Note
from rag.text.columns import columns

_ARGPARSE_PHRASES = (
    *("usage", "positionals", "options", "help", "error", "about", "required", "one_required"),
    *("unrecognized", "ambiguous", "not_together", "no_value", "one_value", "some_value"),
    *("values", "wrong_type", "wrong_choice"),
)
# argparse and textwrap count characters. This stands in for the second column of a wide one.
_FILLER = "\0"


class Parser(argparse.ArgumentParser):
    """A parser whose help texts and headings may be notes."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"formatter_class": HelpFormatter, **settings})

    def error(self, message: str) -> NoReturn:
        """argparse quotes the arguments that it refuses, and one may be a database's address."""
        super().error(without_password(message))


class HelpFormatter(argparse.HelpFormatter):
    """Words each note, and wraps lines by the columns that they fill."""

    def start_section(self, heading: str | None) -> None:
        super().start_section(heading and in_words(heading))

    def add_text(self, text: str | None) -> None:
        super().add_text(text and in_words(text))

    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: str | None = None) -> None:
        if prefix is None:
            prefix = _widened(in_words(Note("help.argparse_usage")))
        super().add_usage(usage, actions, groups, prefix)

    def format_help(self) -> str:
        return super().format_help().replace(_FILLER, "")

    def _get_help_string(self, action: argparse.Action) -> str | None:
        return action.help and in_words(action.help)

    def _split_lines(self, text: str, width: int) -> list[str]:
        return textwrap.wrap(_widened(text), width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(indent + line for line in self._split_lines(text, width - len(indent)))


@contextmanager
def argparse_translated() -> Iterator[None]:
    """argparse passes its own words through gettext, whose place the catalogue takes in here."""
    if language() == "en":
        yield
        return
    notes = (Note(f"help.argparse_{name}") for name in _ARGPARSE_PHRASES)
    phrases: dict[str, str] = {note: in_words(note) for note in notes}
    with (
        replaced(argparse, "_", lambda text: phrases.get(text, text)),
        replaced(argparse, "ngettext", lambda _, many, __: phrases.get(many, many)),
    ):
        yield


def _widened(text: str) -> str:
    return text if text.isascii() else "".join(c.ljust(columns(c), _FILLER) for c in text)
