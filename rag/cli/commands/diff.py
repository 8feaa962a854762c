"""`rag diff`: what changed between two editions."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rag.cli import common, output
from rag.errors import NoIndex, NotIndexed, RagError, UsageError
from rag.messages import Note
from rag.paths import path_of
from rag.text.decoding import as_text

if TYPE_CHECKING:
    from rag.answers.amendments.comparison import Amendment
    from rag.editions.changes import Edition
    from rag.library import Library

_TABLE_SUFFIXES = (".docx", ".html", ".htm")


def add_diff(commands: common.Commands) -> None:
    parser = common.add_command(commands, "diff", Note("help.diff"))
    for name in ("old", "new"):
        parser.add_argument(name, metavar=name.upper(), help=Note("help.diff_edition"))
    parser.add_argument(
        "-o",
        "--output",
        type=path_of,
        metavar="FILE",
        help=Note("help.diff_output"),
    )
    common.add_password_option(parser, Note("help.diff_password"))
    common.add_json_option(parser)
    parser.set_defaults(run=run_diff)


def run_diff(options: argparse.Namespace) -> int:
    from concurrent.futures import ThreadPoolExecutor

    from rag.answers.amendments import reports
    from rag.answers.amendments.comparison import Amendment
    from rag.editions.changes import changes_between

    if options.output:
        _check_output(options)
    names = (options.old, options.new)
    # Opened here, and only if it is needed, so that the two threads share it.
    library = None if all(map(_is_file, names)) else common.open_library(options)
    with ThreadPoolExecutor(2) as pool:  # each file is read in a process of its own
        old, new = pool.map(lambda name: _edition(name, options.password, library), names)
    amendment = Amendment(old, new, changes_between(old, new))
    output.speak(amendment.language)
    for warning in amendment.warnings():
        output.notice(Note("common.warning", what=warning))
    if options.output:
        _write(amendment, options.output)
    if options.json:
        output.show_json({"changes": [change.to_dict() for change in amendment.changes]})
    elif options.output:
        written = as_text(str(options.output))
        output.show(Note("common.about", subject=written, what=amendment.summary()))
    else:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.name != "nt"
        print(reports.as_text(amendment, colour=colour))
    return common.DONE


def _is_file(name: str) -> bool:
    return os.path.isfile(path_of(name))  # noqa: PTH113 (it raises nothing, whatever the name)


def _edition(name: str, passwords: list[str], library: "Library | None") -> "Edition":
    from rag.documents.blocks import ReadOptions
    from rag.editions.changes import edition_from

    path = path_of(name)
    if library is None or _is_file(name):
        return edition_from(path, ReadOptions(tuple(passwords)))
    if os.path.isdir(path):  # noqa: PTH112
        raise UsageError(Note("cli.diff_of_folder", name=name))
    from rag.library import engine_of

    try:
        return engine_of(library).edition(as_text(name))
    except (NoIndex, NotIndexed):
        raise NotIndexed(Note("cli.no_such_edition", name=name)) from None


def _check_output(options: argparse.Namespace) -> None:
    from rag.cli.batches import keep_out_of_the_index

    if options.output.suffix.lower() not in _TABLE_SUFFIXES:
        raise UsageError(Note("cli.table_suffix", file=options.output))
    if options.output.resolve() in (path_of(options.old).resolve(), path_of(options.new).resolve()):
        raise UsageError(Note("cli.table_is_an_edition", file=options.output))
    if options.output.exists() and _is_indexed(options.output, options):
        raise UsageError(Note("cli.table_is_indexed", file=options.output))
    keep_out_of_the_index(options.output, options)


def _is_indexed(path: Path, options: argparse.Namespace) -> bool:
    try:
        listed = common.open_library(options).documents()
    except RagError:  # two files are compared without an index
        return False
    return any(Path(document.path).resolve() == path.resolve() for document in listed)


def _write(amendment: "Amendment", path: Path) -> None:
    from rag.answers.amendments.reports import as_docx, as_html
    from rag.cli.batches import replacing

    data = as_docx(amendment) if path.suffix.lower() == ".docx" else as_html(amendment)
    with replacing(path) as staged:
        staged.write_bytes(data)
