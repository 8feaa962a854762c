"""`rag index` and `rag worker`: building an index, alone or with workers."""

import argparse
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from rag.cli import common, output
from rag.cli.logs import add_log_option, use_log_format
from rag.cli.terminal import Bars
from rag.errors import NoText, UsageError
from rag.location import names_a_database
from rag.messages import Note, joined

if TYPE_CHECKING:
    from rag.editions.listing import DocumentInfo
    from rag.indexing.folders.comparison import Digest
    from rag.indexing.report import IndexReport, Skip
    from rag.library import Library

_MOST_SET_ASIDE = 20  # of those that this build did not touch
_MOST_IN_DOUBT = 20


def add_index(commands: common.Commands) -> None:
    parser = common.add_command(commands, "index", Note("help.index"))
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help=Note("help.index_paths"),
    )
    parser.add_argument(
        "--forget",
        action="append",
        default=[],
        metavar="PATH",
        help=Note("help.index_forget"),
    )
    parser.add_argument(
        "--delete-uploads",
        action="store_true",
        help=Note("help.index_delete_uploads"),
    )
    parser.add_argument("--rebuild", action="store_true", help=Note("help.index_rebuild"))
    parser.add_argument("--watch", action="store_true", help=Note("help.index_watch"))
    parser.add_argument(
        "--all-formats",
        action="store_true",
        help=Note("help.index_all_formats"),
    )
    parser.add_argument(
        "--embedder",
        metavar="E",
        help=Note("help.index_embedder"),
    )
    parser.add_argument(
        "--base-url",
        dest="embedder_base_url",
        metavar="URL",
        help=Note("help.index_embedder_base_url"),
    )
    common.add_password_option(parser, Note("help.index_password"))
    common.add_json_option(parser)
    parser.set_defaults(run=run_index)


def run_index(options: argparse.Namespace) -> int:
    if any(map(names_a_database, [*options.paths, *options.forget])):
        raise UsageError(Note("indexing.path_is_a_database"))
    library = common.open_library(options)
    if not options.watch:
        return _build(library, options)
    try:
        _build(library, options)
    except NoText as error:  # files may yet come
        output.notice(output.as_line(error.note))
    output.notice(Note("indexing.watching"))
    with suppress(KeyboardInterrupt):
        _watch(library, options)
    return common.DONE


def _build(library: "Library", options: argparse.Namespace) -> int:
    from rag.indexing.build import BuildOptions
    from rag.library import engine_of
    from rag.paths import path_of

    started, bars = time.monotonic(), Bars()
    wanted = BuildOptions(
        paths=[path_of(path) for path in options.paths],
        forget=[path_of(path) for path in options.forget],
        deletes_uploads=options.delete_uploads,
        rebuild=options.rebuild,
        all_formats=options.all_formats,
        may_be_empty=options.watch,
        passwords=options.password,
        ask_password=_ask_password if sys.stdin and sys.stdin.isatty() else None,
        progress=bars.update,
    )
    try:
        report = engine_of(library).build(wanted)
    finally:
        bars.close()
    _show(library, report, started, as_json=options.json)
    return common.SKIPPED_FILES if report.skipped else common.DONE


def _watch(library: "Library", options: argparse.Namespace) -> None:
    import threading

    from rag.indexing.build import BuildOptions
    from rag.indexing.folders.watching import Watcher
    from rag.library import engine_of

    engine = engine_of(library)
    told = {document.file for document in library.documents()}

    def refresh(digest: "Digest") -> None:
        started = time.monotonic()
        report = engine.build(BuildOptions(passwords=options.password, digest=digest))
        skipped = {skip.file for skip in report.skipped}
        if report.added or report.changed or report.removed or skipped - told:
            _show(library, report, started, as_json=options.json)
        told.update(skipped)

    Watcher(engine.store, refresh, quotes_models=True).run(threading.Event())


def _show(library: "Library", report: "IndexReport", started: float, *, as_json: bool) -> None:
    from dataclasses import asdict

    doubted = [document for document in library.documents() if document.doubts]
    if as_json:
        output.show_json(asdict(report) | {"in_doubt": {d.file: d.doubts for d in doubted}})
    else:
        lines = [summary(report, time.monotonic() - started), *_in_doubt(doubted, report)]
        output.show(joined(lines, "\n"))
    sys.stdout.flush()


def _ask_password(file: str) -> str | None:
    from getpass import getpass

    try:
        return getpass("\n" + output.in_words(Note("indexing.password_prompt", file=file)))
    except EOFError:
        return None


def summary(report: "IndexReport", seconds: float) -> Note:
    """The counts, then a line for each thing that someone may need to see to."""
    from rag.indexing.report import HELD_BACK

    counts = Note(
        "indexing.report_counts",
        added=len(report.added),
        changed=len(report.changed),
        removed=len(report.removed),
        unchanged=len(report.unchanged),
        skipped=len(report.skipped),
        passages=report.passages,
        embedded=report.embedded,
        seconds=seconds,
    )
    skipped = [([s.file], s.reason) for s in report.skipped if s.reason.code != HELD_BACK.code]
    if held := [skip.file for skip in report.skipped if skip.reason.code == HELD_BACK.code]:
        skipped.append((held, HELD_BACK))
    copies = report.duplicates.items()
    lines = [
        counts,
        *(Note("indexing.report_moved", old=old, new=new) for old, new in report.moved.items()),
        *(Note("indexing.report_skipped", files=files, reason=why) for files, why in skipped),
        *map(_unread, report.unread_pages),
        *(Note("indexing.report_duplicate", copy=copy, original=first) for copy, first in copies),
        *_set_aside(report),
    ]
    return joined(lines, "\n")


def _unread(skip: "Skip") -> Note:
    from rag.indexing.report import page_ranges

    if not skip.pages:
        return Note("indexing.report_unread", file=skip.file, reason=skip.reason)
    pages = page_ranges(skip.pages)
    return Note("indexing.report_unread_pages", file=skip.file, pages=pages, reason=skip.reason)


def _set_aside(report: "IndexReport") -> list[Note]:
    """First all that this build has set aside, then some of the others."""
    touched = {*report.added, *report.changed}
    new: list[Note] = []
    earlier: list[Note] = []
    for file, why in report.set_aside.items():
        successor = why.values["file"] if why.code == "indexing.superseded" else None
        line = Note("indexing.report_set_aside", file=file, reason=why)
        (new if file in touched or successor in touched else earlier).append(line)
    if (more := len(earlier) - _MOST_SET_ASIDE) > 0:
        earlier[_MOST_SET_ASIDE:] = [Note("indexing.report_more_set_aside", count=more)]
    return new + earlier


def _in_doubt(doubted: list["DocumentInfo"], report: "IndexReport") -> list[Note]:
    """Those that this build touched come first. The last line says how to settle them."""
    touched = {*report.added, *report.changed}
    lines = [
        Note("editions.report_doubt", file=document.file, reason=reason)
        for document in sorted(doubted, key=lambda d: d.file not in touched)[:_MOST_IN_DOUBT]
        for reason in document.doubts
    ]
    if (more := len(doubted) - _MOST_IN_DOUBT) > 0:
        lines.append(Note("editions.report_more_doubts", count=more))
    return [*lines, Note("editions.report_how_to_settle")] if lines else []


def add_worker(commands: common.Commands) -> None:
    parser = common.add_command(
        commands, "worker", Note("help.worker"), index=Note("help.worker_index")
    )
    parser.add_argument(
        "--base-url",
        dest="embedder_base_url",
        metavar="URL",
        help=Note("help.worker_embedder_base_url"),
    )
    add_log_option(parser)
    parser.set_defaults(run=run_worker)


def run_worker(options: argparse.Namespace) -> int:
    stop = threading.Event()

    def interrupt(*_: object) -> None:
        if not stop.is_set():  # a second signal must not cut the handing back short
            stop.set()
            raise KeyboardInterrupt

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with use_log_format(options):
        try:
            with suppress(KeyboardInterrupt):
                for number in before:
                    signal.signal(number, interrupt)
                _work(options, stop)
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        output.notice(Note("indexing.worker_stopped"))
    return common.DONE


def _work(options: argparse.Namespace, stop: threading.Event) -> None:
    from rag.indexing.workers.worker import work
    from rag.library import engine_of

    engine = engine_of(common.open_library(options))
    work(engine.store, engine.models, stop)
