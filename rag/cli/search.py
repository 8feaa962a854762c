import argparse

from rag.cli import common
from rag.messages import Note, joined
from rag.text.decoding import as_text


def add_search(commands: common.Commands) -> None:
    parser = common.add_command(commands, "search", Note("help.search"))
    parser.add_argument("terms", type=as_text)
    parser.add_argument("-k", type=int, default=5, metavar="N", help=Note("help.search_k"))
    parser.add_argument("--file", type=as_text, metavar="NAME", help=Note("help.search_file"))
    common.add_as_of_option(parser)
    common.add_viewer_options(parser)
    common.add_json_option(parser)
    parser.set_defaults(run=run_search)


def run_search(options: argparse.Namespace) -> int:
    from dataclasses import asdict

    from rag.answers.rendering import place_of

    common.follow(options.terms)
    results = common.open_library(options).search(
        options.terms, k=options.k, file=options.file, as_of=options.as_of
    )
    if options.json:
        common.show_json({"query": options.terms, "results": [asdict(r) for r in results]})
        return common.DONE
    for rank, result in enumerate(results, 1):
        where = [place_of(result.file, result.page), result.section]
        if not result.in_force:
            where.append(Note("cli.not_in_force_since", date=result.effective_date))
        place = common.in_words(joined(filter(None, where), " · "))
        common.show(f"{rank}. {place}  ({result.score:.2f})")
        common.show(f"   {result.text}\n")
    if not results:
        common.notice(Note("cli.nothing_found"))
    return common.DONE
