"""The commands: parsing and printing only. Each imports what it needs when it runs."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import Any

from rag.cli.access import add_to as add_access
from rag.cli.ask import add_ask
from rag.cli.chat import add_chat
from rag.cli.check import add_check
from rag.cli.common import FAILED, WRONG_USAGE, as_line, notice, report, speak
from rag.cli.copy import add_to as add_copy
from rag.cli.database import add_to as add_database
from rag.cli.desk import add_desk
from rag.cli.diff import add_diff
from rag.cli.docs import add_to as add_docs
from rag.cli.doctor import add_doctor
from rag.cli.download import add_download
from rag.cli.evaluate import add_eval
from rag.cli.index import add_to as add_index
from rag.cli.insights import add_insights
from rag.cli.mcp import add_mcp
from rag.cli.parser import Parser, argparse_translated
from rag.cli.progress import between_bars
from rag.cli.search import add_search
from rag.cli.serve import add_serve
from rag.cli.show import add_show
from rag.cli.users import add_users
from rag.cli.worker import add_to as add_worker
from rag.errors import RagError, UsageError
from rag.messages import Note
from rag.settings import default_language, system_language, version

_COMMANDS = {
    "index": add_index,
    "worker": add_worker,
    "ask": add_ask,
    "chat": add_chat,
    "search": add_search,
    "show": add_show,
    "docs": add_docs,
    "diff": add_diff,
    "check": add_check,
    "eval": add_eval,
    "desk": add_desk,
    "serve": add_serve,
    "users": add_users,
    "access": add_access,
    "insights": add_insights,
    "mcp": add_mcp,
    "copy": add_copy,
    "database": add_database,
    "doctor": add_doctor,
    "download": add_download,
}
_INTERRUPTED = 130


def build_parser(command: str = "") -> argparse.ArgumentParser:
    """The parser of every command, or of only the one named, which is quicker to make."""
    parser: argparse.ArgumentParser = Parser(prog="rag", description=Note("help.program"))
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help=Note("help.version"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in [command] if command in _COMMANDS else _COMMANDS:
        _COMMANDS[name](commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe may default to a Western encoding
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:] if arguments is None else arguments
    fault = _choose_language()
    with argparse_translated():
        options = build_parser(arguments[0] if arguments else "").parse_args(arguments)
    logger, notices = logging.getLogger("rag"), _Notices()
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    silence = logging.NullHandler()  # else Python prints other libraries' warnings
    logging.getLogger().addHandler(silence)
    try:
        if fault:
            raise fault
        status = int(options.run(options))
        sys.stdout.flush()
        return status
    except RagError as error:
        report(error)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except KeyboardInterrupt:
        notice(Note("cli.interrupted"))
        return _INTERRUPTED
    except BrokenPipeError:  # as in "rag search … | head"
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    finally:
        logger.removeHandler(notices)
        logging.getLogger().removeHandler(silence)


def _choose_language() -> RagError | None:
    """Returns what is wrong with the setting, to be reported later so that --help still works."""
    try:
        speak(default_language())
    except RagError as error:
        speak(system_language())
        return error
    return None


class _ShowVersion(argparse.Action):
    """Looks the version up only when asked, since that takes as long as the rest of starting."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"policy-rag {version()}")
        parser.exit()


class _Notices(logging.Handler):
    """Prints the package's log messages on stderr, a line each."""

    def emit(self, record: logging.LogRecord) -> None:
        with between_bars():
            notice(as_line(record.msg if isinstance(record.msg, Note) else record.getMessage()))
