import argparse

from rag.cli import common
from rag.messages import Note
from rag.paths import as_text


def add_to(commands: common.Commands) -> None:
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
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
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
        page = f"  (p. {heading.page})" if heading.page else ""
        common.show(f"{'  ' * (heading.depth - 1)}{heading.text}{page}")
    if not headings:
        common.notice("No headings were found in it; try rag search with --file.")


def _show_clauses(options: argparse.Namespace) -> None:
    from dataclasses import asdict

    from rag.answers.notes import place_of
    from rag.answers.phrases import phrase
    from rag.text.language import is_korean

    clauses = common.open_library(options).read_clause(options.file, " ".join(options.clause))
    if options.json:
        common.show_json({"clauses": [asdict(clause) for clause in clauses]})
        return
    for clause in clauses:
        korean = is_korean(clause.text)
        caution = None if clause.in_force else phrase("not_in_force", korean)
        where = [place_of(clause.file, clause.page).text(korean), clause.section, caution]
        common.show(f"{' · '.join(filter(None, where))}\n{clause.text}\n")
