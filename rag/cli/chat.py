import argparse
import sys
from typing import TYPE_CHECKING

from rag.cli import common
from rag.cli.ask import show_answer, trace
from rag.cli.lines import messages
from rag.errors import ModelError, UsageError
from rag.messages import Note

if TYPE_CHECKING:
    from rag.answers.answer import Answer


def add_to(commands: common.Commands) -> None:
    parser = common.add_command(commands, "chat", Note("help.chat"))
    common.add_model_options(parser)
    common.add_judge_option(parser)
    common.add_as_of_option(parser)
    parser.add_argument("--trace", action="store_true", help=Note("help.chat_trace"))
    common.add_source_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    library = common.open_library(options)
    library.documents(as_of=options.as_of)  # a missing index or a bad date is reported at once
    if sys.stdin.isatty():
        common.notice("Ask a question. /new forgets the conversation, and /exit ends it.")
    history: list[Answer] = []
    for question in messages():
        if question in ("/exit", "/quit"):
            break
        if question == "/new":
            history.clear()
        else:
            report = trace if options.trace else None
            try:
                answer = library.ask(
                    question, as_of=options.as_of, history=history, on_event=report
                )
            except (UsageError, ModelError) as error:  # one failed question ends nothing
                common.notice(f"error: {error}")
                continue
            history.append(answer)
            show_answer(answer, traced=options.trace)
            print(flush=True)
    return common.DONE
