"""`rag copy` and `rag database`: moving an index to another store, and starting a local one."""

import argparse
from typing import TYPE_CHECKING

from rag.cli import common, output
from rag.errors import UsageError
from rag.messages import Note, verbatim

if TYPE_CHECKING:
    from rag.indexing.copying import CopiedIndex
    from rag.location import Location

_MOST_NAMED = 10


def add_copy(commands: common.Commands) -> None:
    parser = common.add_command(commands, "copy", Note("help.copy"), index=None)
    parser.add_argument("source", metavar="FROM", help=Note("help.copy_source"))
    parser.add_argument("target", metavar="TO", help=Note("help.copy_target"))
    parser.add_argument(
        "--records",
        metavar="FILE",
        help=Note("help.copy_records"),
    )
    parser.set_defaults(run=run_copy)


def run_copy(options: argparse.Namespace) -> int:
    from rag.answers.quoting.certainty import FILE_NAME
    from rag.cli.terminal import Bars
    from rag.indexing.copying import (
        begin_copy,
        check_copy,
        copy_index,
        end_copy,
        is_unfinished_copy,
    )
    from rag.location import location_of
    from rag.store.opening import open_store
    from rag.store.service.copying import (
        check_records,
        check_service,
        copy_records,
        copy_service,
        records_to_copy,
    )

    source, target = location_of(options.source), location_of(options.target)
    records = records_to_copy(source, target, options.records)
    stores = open_store(source), open_store(target)
    if not (is_resumed := is_unfinished_copy(*stores)):
        check_copy(*stores)
        check_service(source, target)
    if records:
        check_records(*records)
    begin_copy(*stores)
    # Accounts first: a server on the copy must never take it for one that needs no token.
    service = copy_service(source, target, is_resumed=is_resumed)
    bars = Bars()
    try:
        copied = copy_index(*stores, [FILE_NAME], bars.update)
    finally:
        bars.close()
    # Last, since records that the source changes after an interruption could not be merged.
    requests = copy_records(*records) if records else 0
    end_copy(stores[1])
    counts = {
        "documents": copied.documents,
        "uploads": copied.uploads,
        "passages": copied.passages,
        "accounts": service.accounts,
        "questions": service.questions,
    }
    if requests and records:
        desk = {"records": requests, "source": records[0], "target": records[1]}
        note = Note("indexing.copied_with_records", index=target, **counts, **desk)
    else:
        note = Note("indexing.copied", index=target, **counts)
    output.show(output.as_line(note))
    _say_what_is_lacking(copied, target)
    return common.SKIPPED_FILES if copied.without_file else common.DONE


def _say_what_is_lacking(copied: "CopiedIndex", target: "Location") -> None:
    names = copied.without_file
    for name in names[:_MOST_NAMED]:
        output.show(Note("indexing.copied_without_file", file=name))
    if len(names) > _MOST_NAMED:
        output.show(Note("indexing.and_more", count=len(names) - _MOST_NAMED))
    if copied.unembedded:
        output.show(Note("indexing.copied_unembedded", count=copied.unembedded, index=target))


_USUAL_PORT = 54329  # not PostgreSQL's own, which another server may have


def add_database(commands: common.Commands) -> None:
    parser = common.add_command(commands, "database", Note("help.database"), index=None)
    parser.add_argument("action", choices=["start", "stop"], help=Note("help.database_action"))
    parser.add_argument(
        "--data", default="database", metavar="DIR", help=Note("help.database_data")
    )
    parser.add_argument(
        "--port", type=int, metavar="N", help=Note("help.database_port", port=_USUAL_PORT)
    )
    parser.set_defaults(run=run_database)


def run_database(options: argparse.Namespace) -> int:
    if options.port is not None and not 1 <= options.port <= 65535:
        raise UsageError(Note("indexing.database_wrong_port", port=options.port))
    from rag.paths import path_of
    from rag.store.opening import local_server

    server = local_server(path_of(options.data))
    port = server.running_port()
    if options.action == "stop":
        if not server.exists():
            raise UsageError(Note("indexing.database_not_there", folder=server.folder))
        if port:
            server.stop()
        output.notice(Note("indexing.database_stopped"))
        return common.DONE
    if port is None:
        server.start(port := options.port or _USUAL_PORT)
    elif options.port not in (None, port):
        raise UsageError(Note("indexing.database_on_other_port", folder=server.folder, port=port))
    else:
        server.keep_private()
    output.notice(Note("indexing.database_running"))
    output.show(verbatim(server.address(port)))
    return common.DONE
