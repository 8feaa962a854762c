import argparse

from rag.cli import common
from rag.messages import Note, joined
from rag.text.decoding import as_text


def add_show(commands: common.Commands) -> None:
    parser = common.add_command(commands, "show", Note("help.show"))
    parser.add_argument("file", type=as_text, metavar="FILE", help=Note("help.show_file"))
    parser.add_argument(
        "clause",
        nargs="*",
        type=as_text,
        metavar="CLAUSE",
        help=Note("help.show_clause"),
    )
    common.add_json_option(parser)
    parser.set_defaults(run=run_show)


def run_show(options: argparse.Namespace) -> int:
    if options.clause:
        _show_clauses(options)
    else:
        _show_outline(options)
    return common.DONE


def _show_outline(options: argparse.Namespace) -> None:
    from dataclasses import asdict

    headings = common.open_library(options).outline(options.file)
    if options.json:
        common.show_json({"outline": [asdict(heading) for heading in headings]})
        return
    for heading in headings:
        line = "  " * (heading.depth - 1) + heading.text
        common.show(
            Note("cli.heading_on_page", heading=line, page=heading.page) if heading.page else line
        )
    if not headings:
        common.notice(Note("cli.no_headings"))


def _show_clauses(options: argparse.Namespace) -> None:
    from dataclasses import asdict

    from rag.answers.rendering import place_of

    common.follow(wanted := " ".join(options.clause))
    clauses = common.open_library(options).read_clause(options.file, wanted)
    if options.json:
        common.show_json({"clauses": [asdict(clause) for clause in clauses]})
        return
    for clause in clauses:
        caution = None if clause.in_force else Note("answers.not_in_force")
        where = [place_of(clause.file, clause.page), clause.section, caution]
        common.show(joined(filter(None, where), " · "))
        common.show(f"{clause.text}\n")
