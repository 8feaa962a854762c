"""The commands: parsing and printing only. Each imports what it needs when it runs."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Any

from rag.cli.common import FAILED, WRONG_USAGE
from rag.cli.output import as_line, notice, report, speak
from rag.cli.parser import Parser, argparse_translated
from rag.cli.terminal import between_bars
from rag.errors import RagError, UsageError
from rag.messages import Note
from rag.settings import default_language, system_language, version

# Each command's module, whose add_NAME declares its options and the function that runs it.
_COMMANDS = {
    "index": "rag.cli.commands.index",
    "worker": "rag.cli.commands.index",
    "ask": "rag.cli.commands.ask",
    "chat": "rag.cli.commands.ask",
    "search": "rag.cli.commands.lookup",
    "show": "rag.cli.commands.lookup",
    "docs": "rag.cli.commands.lookup",
    "diff": "rag.cli.commands.diff",
    "check": "rag.cli.commands.check",
    "eval": "rag.cli.commands.evaluate",
    "desk": "rag.cli.commands.desk",
    "serve": "rag.cli.commands.serve",
    "users": "rag.cli.commands.access",
    "access": "rag.cli.commands.access",
    "insights": "rag.cli.commands.insights",
    "mcp": "rag.cli.commands.serve",
    "copy": "rag.cli.commands.stores",
    "database": "rag.cli.commands.stores",
    "doctor": "rag.cli.commands.doctor",
    "download": "rag.cli.commands.doctor",
}
_INTERRUPTED = 130


def build_parser(wanted: Collection[str] = _COMMANDS) -> argparse.ArgumentParser:
    """Lists every command. Only the wanted ones are imported and get their options."""
    parser: argparse.ArgumentParser = Parser(prog="rag", description=Note("help.program"))
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help=Note("help.version"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        if name in wanted:
            getattr(import_module(module), f"add_{name}")(commands)
        else:
            commands.add_parser(name, help=Note(f"help.{name}"))
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe may default to a Western encoding
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:] if arguments is None else arguments
    named = [word for word in arguments if word in _COMMANDS]
    fault = _choose_language()
    with argparse_translated():
        options = build_parser(named[:1]).parse_args(arguments)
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
