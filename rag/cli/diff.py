import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rag.cli import common
from rag.errors import NoIndex, NotIndexed, RagError, UsageError
from rag.messages import Note
from rag.paths import as_text, path_of

if TYPE_CHECKING:
    from rag.answers.amendments.wording import Amendment
    from rag.editions.changes import Edition

_TABLE_SUFFIXES = (".docx", ".html", ".htm")


def add_to(commands: common.Commands) -> None:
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
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from concurrent.futures import ThreadPoolExecutor

    from rag.answers.amendments import terminal
    from rag.answers.amendments.wording import Amendment
    from rag.editions.changes import changes_between

    if options.output:
        _check_output(options)
    with ThreadPoolExecutor(2) as pool:  # each file is read in a process of its own
        old, new = pool.map(lambda name: _edition(name, options), (options.old, options.new))
    amendment = Amendment(old, new, changes_between(old, new))
    for warning in amendment.warnings():
        common.notice(f"warning: {warning.text(amendment.korean)}")
    if options.output:
        _write(amendment, options.output)
    if options.json:
        common.show_json({"changes": [change.to_dict() for change in amendment.changes]})
    elif options.output:
        common.show(f"{as_text(str(options.output))}: {amendment.summary().text(amendment.korean)}")
    else:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.name != "nt"
        print(terminal.as_text(amendment, colour=colour))
    return common.DONE


def _edition(name: str, options: argparse.Namespace) -> "Edition":
    from rag.documents.options import ReadOptions
    from rag.editions.reading import edition_from

    path = path_of(name)
    if os.path.isfile(path):  # noqa: PTH113 (it raises nothing, whatever the name)
        return edition_from(path, ReadOptions(tuple(options.password)))
    if os.path.isdir(path):  # noqa: PTH112
        raise UsageError(f"{name} is a folder; name two files")
    from rag.library import engine_of

    try:
        return engine_of(common.open_library(options)).edition(as_text(name))
    except (NoIndex, NotIndexed):
        raise NotIndexed(f"{name}: no such file, and no indexed file has this name") from None


def _check_output(options: argparse.Namespace) -> None:
    from rag.cli.batch_files import keep_out_of_the_index

    if options.output.suffix.lower() not in _TABLE_SUFFIXES:
        raise UsageError(f"{options.output}: the table's name must end in .docx or .html")
    if options.output.resolve() in (path_of(options.old).resolve(), path_of(options.new).resolve()):
        raise UsageError(f"{options.output} is one of the two editions; name another file")
    if options.output.exists() and _is_indexed(options.output, options):
        raise UsageError(f"{options.output} is an indexed document; name another file")
    keep_out_of_the_index(options.output, options)


def _is_indexed(path: Path, options: argparse.Namespace) -> bool:
    try:
        listed = common.open_library(options).documents()
    except RagError:  # two files are compared without an index
        return False
    return any(Path(document.path).resolve() == path.resolve() for document in listed)


def _write(amendment: "Amendment", path: Path) -> None:
    from rag.answers.amendments.tables import as_docx, as_html
    from rag.cli.batch_files import replacing

    data = as_docx(amendment) if path.suffix.lower() == ".docx" else as_html(amendment)
    with replacing(path) as staged:
        staged.write_bytes(data)
