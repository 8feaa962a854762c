"""The commands: parsing and printing only. Each imports what it needs when it runs."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import Any

from rag.cli import (
    access,
    ask,
    chat,
    check,
    copy,
    database,
    desk,
    diff,
    docs,
    doctor,
    download,
    evaluate,
    index,
    insights,
    mcp,
    search,
    serve,
    show,
    users,
    worker,
)
from rag.cli.common import FAILED, WRONG_USAGE, as_line, notice, speak
from rag.cli.parser import Parser, argparse_translated
from rag.cli.progress import between_bars
from rag.errors import RagError, UsageError
from rag.messages import Note
from rag.settings import default_language, system_language, version

_COMMANDS = (
    index,
    worker,
    ask,
    chat,
    search,
    show,
    docs,
    diff,
    check,
    evaluate,
    desk,
    serve,
    users,
    access,
    insights,
    mcp,
    copy,
    database,
    doctor,
    download,
)
_INTERRUPTED = 130


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="rag", description=Note("help.program"))
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help=Note("help.version"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        command.add_to(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe may default to a Western encoding
            stream.reconfigure(encoding="utf-8", errors="replace")
    fault = _choose_language()
    with argparse_translated():
        options = build_parser().parse_args(arguments)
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
        notice(as_line(Note("cli.error", what=error)))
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
