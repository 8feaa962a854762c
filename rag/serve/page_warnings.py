"""Warnings, for someone at the page."""

from pathlib import Path

from rag.access.rules import BrokenRule
from rag.answers.notes import Note
from rag.answers.phrases import has_phrase
from rag.indexing.files import display_name
from rag.serve.page_wording import note_for_page


def warning_for_page(warning: Note, korean: bool) -> str:
    """In the page's language, and with no command to run."""
    values = dict(warning.values)
    if isinstance(what := values.get("what"), Note) and what.name == "verbatim":
        values["what"] = note_for_page(str(what.values["text"]), korean).rstrip(".")
    name = f"page.{warning.name}"
    return Note(name if has_phrase(name) else warning.name, **values).text(korean)


def problem_for_page(rule: BrokenRule, korean: bool) -> str:
    """It names the rule by its folder, and not by its place on the server."""
    return Note("page.broken_rule", file=display_name(Path(*rule.path.parts[-2:]))).text(korean)
