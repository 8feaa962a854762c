"""The log of a command that keeps running, as text or as one JSON object a line.

Another library's exception or warning may repeat a question or a key. So its kind and its place are
logged, and never its words.
"""

import argparse
import io
import json
import logging
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from copy import copy
from datetime import UTC, datetime
from typing import Any

from rag.cli.common import FAILED, WRONG_USAGE
from rag.cli.output import as_line, language, replaced, speak
from rag.errors import RagError, UsageError
from rag.messages import Note
from rag.serve.operating.request_id import REQUEST_LOG, current_request
from rag.text.strings import escaped_json, printable

log = logging.getLogger(__name__)

_LOGGERS = ("rag", "uvicorn")  # the others stay silent, as in every command


def add_log_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--log-format",
        choices=["text", "json"],
        default="text",
        help=Note("help.option_log_format"),
    )


@contextmanager
def use_log_format(options: argparse.Namespace) -> Iterator[None]:
    """Wraps the whole command, so that its notices and its last error are in that format too.

    In JSON, the dict in a record's `extra={"fields": ...}` becomes fields of its line.
    """
    is_json = options.log_format == "json"
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonFormat() if is_json else _TextFormat())
    with ExitStack() as stack:
        for name in _LOGGERS:
            stack.enter_context(replaced(logging.getLogger(name), "handlers", [handler]))
        stack.enter_context(replaced(threading, "excepthook", _log_failed_thread))
        stack.enter_context(replaced(sys, "unraisablehook", _log_failed_thread))
        stack.enter_context(replaced(warnings, "showwarning", _log_warning))
        if not is_json:
            yield
            return
        stack.callback(speak, language())
        speak("en")  # programs read these lines
        requests = logging.getLogger(REQUEST_LOG)
        stack.callback(requests.setLevel, requests.level)
        requests.setLevel(logging.DEBUG)
        stack.enter_context(redirect_stderr(_PrintedLines()))
        try:
            yield
        except RagError as error:
            log.error(Note("common.error", what=error))
            raise SystemExit(WRONG_USAGE if isinstance(error, UsageError) else FAILED) from None
        except Exception:
            log.exception(Note("cli.command_failed"))
            raise SystemExit(FAILED) from None


class _TextFormat(logging.Formatter):
    """A line, and under it a traceback if there is one."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join([_message_of(record), *_traceback_of(record)])


class _JsonFormat(logging.Formatter):
    """An object on one line."""

    def format(self, record: logging.LogRecord) -> str:
        level = max(record.levelno, logging.INFO)  # requests are logged at DEBUG, for JSON alone
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": logging.getLevelName(level).lower(),
            "logger": record.name,
            "message": _message_of(record),
            "request_id": current_request.get(),
            "traceback": _traceback_of(record) or None,
            **getattr(record, "fields", {}),
        }
        given = {name: value for name, value in line.items() if value is not None}
        return escaped_json(json.dumps(given, ensure_ascii=False, default=str))


class _PrintedLines(io.StringIO):
    """Stands in for stderr, and logs each line that is printed there."""

    def __init__(self) -> None:
        super().__init__()
        self._unfinished = threading.local()

    def write(self, text: str) -> int:
        *lines, self._unfinished.text = (getattr(self._unfinished, "text", "") + text).split("\n")
        for line in filter(str.strip, lines):
            log.info("%s", line)
        return len(text)


def _message_of(record: logging.LogRecord) -> str:
    if isinstance(record.msg, Note):
        return as_line(record.msg)
    if isinstance(values := record.args, tuple):
        record = copy(record)
        record.args = tuple(map(_loggable, values))
    return printable(as_line(record.getMessage()))


def _loggable(value: object) -> object:
    """Another library's error may quote a question or a key, so only its kind is logged."""
    return type(value).__name__ if isinstance(value, BaseException) else value


def _traceback_of(record: logging.LogRecord) -> list[str]:
    """The kind of each exception, its causes and its members, and where each was raised."""
    lines: list[str] = []
    waiting, seen = [record.exc_info[1] if record.exc_info else None], set[int]()
    while waiting:
        if (error := waiting.pop()) is None or id(error) in seen:
            continue
        seen.add(id(error))
        lines.append(type(error).__qualname__)
        for frame, number in traceback.walk_tb(error.__traceback__):
            lines.append(printable(f"  {frame.f_code.co_filename}:{number} {frame.f_code.co_name}"))
        waiting.append(error.__cause__ or error.__context__)
        if isinstance(error, BaseExceptionGroup):
            waiting += error.exceptions
    return lines


def _log_failed_thread(failure: Any) -> None:
    if failure.exc_type is not SystemExit:
        log.error(Note("cli.thread_failed"), exc_info=failure.exc_value)


def _log_warning(_: object, kind: type, file: str, line: int, *__: object) -> None:
    log.warning(Note("cli.library_warning", kind=kind.__name__, file=file, line=line))
