import argparse
import sys
from typing import TYPE_CHECKING

from rag.cli import common
from rag.cli.ask import show_answer, trace
from rag.cli.lines import conversation
from rag.errors import ModelError, UsageError
from rag.messages import Note

if TYPE_CHECKING:
    from rag.answers.answer import Answer


def add_chat(commands: common.Commands) -> None:
    parser = common.add_command(commands, "chat", Note("help.chat"))
    common.add_model_options(parser)
    common.add_judge_option(parser)
    common.add_as_of_option(parser)
    parser.add_argument("--trace", action="store_true", help=Note("help.chat_trace"))
    common.add_source_options(parser)
    parser.set_defaults(run=run_chat)


def run_chat(options: argparse.Namespace) -> int:
    library = common.open_library(options)
    library.documents(as_of=options.as_of)  # a missing index or a bad date is reported at once
    if sys.stdin.isatty():
        common.notice(Note("cli.chat_greeting"))
    history: list[Answer] = []
    for question in conversation():
        if question in ("/exit", "/quit"):
            break
        if question == "/new":
            history.clear()
        else:
            on_event = trace if options.trace else None
            try:
                answer = library.ask(
                    question, as_of=options.as_of, history=history, on_event=on_event
                )
            except (UsageError, ModelError) as error:  # one failed question ends nothing
                common.report(error)
                continue
            history.append(answer)
            show_answer(answer, traced=options.trace)
            print(flush=True)
    return common.DONE
