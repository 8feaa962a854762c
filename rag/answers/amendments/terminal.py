"""A comparison as text. Changed words stand in [-…-] and {+…+}, or in colour."""

from collections.abc import Iterator

from rag.answers.amendments.wording import Amendment, figures_of, label_of, named
from rag.editions.changes import Change, ClauseVersion
from rag.messages import Note, worded
from rag.text.strings import printable

_BRACKETS = {"-": ("[-", "-]"), "+": ("{+", "+}")}
_COLOURS = {"-": ("\x1b[9;31m", "\x1b[0m"), "+": ("\x1b[4;32m", "\x1b[0m")}


def as_text(amendment: Amendment, *, colour: bool) -> str:
    """Safe to print: the only control characters in it are the colours'."""
    language = amendment.language
    lines = [f"{named(amendment.old).text(language)} → {named(amendment.new).text(language)}"]
    lines.append(amendment.summary().text(language))
    if with_figures := [change for change in amendment.changes if change.figures]:
        lines += ["", Note("diff.figures").text(language)]
        lines += [f"  {worded(label_of(c), language)}: {figures_of(c)}" for c in with_figures]
    lines = [printable(line) for line in lines]
    for change in amendment.changes:
        sides = [side for side in (change.old, change.new) if side and side.page]
        pages = " → ".join(Note("diff.page", page=side.page).text(language) for side in sides)
        heading = (
            f"[{Note(f'diff.{change.kind}').text(language)}] {worded(label_of(change), language)}"
        )
        lines += ["", printable(f"{heading}  {pages}".rstrip()), *_body(change, colour)]
    return "\n".join(lines)


def _body(change: Change, colour: bool) -> Iterator[str]:
    if change.kind == "moved" and change.new:
        yield "  " + printable(change.new.text.partition("\n")[0])
        return
    for sign, side in (("-", change.old), ("+", change.new)):
        if side and change.kind == "changed":
            marks = (_COLOURS if colour else _BRACKETS)[sign]
            yield from (f"{sign} {line}" for line in _marked_lines(side, marks))
        elif side:
            yield from (f"{sign} {printable(line)}" for line in side.text.split("\n"))


def _marked_lines(side: ClauseVersion, marks: tuple[str, str]) -> list[str]:
    """Only the lines in which something differs."""
    lines, differs = [""], [False]
    for text, is_marked in side.pieces:
        for number, part in enumerate(printable(text).split("\n")):
            if number:
                lines.append("")
                differs.append(False)
            lines[-1] += f"{marks[0]}{part}{marks[1]}" if is_marked else part
            differs[-1] |= is_marked
    return [line for line, is_shown in zip(lines, differs, strict=True) if is_shown]
