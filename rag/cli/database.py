import argparse

from rag.cli import common
from rag.errors import UsageError
from rag.messages import Note, verbatim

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
        common.notice(Note("indexing.database_stopped"))
        return common.DONE
    if port is None:
        server.start(port := options.port or _USUAL_PORT)
    elif options.port not in (None, port):
        raise UsageError(Note("indexing.database_on_other_port", folder=server.folder, port=port))
    else:
        server.keep_private()
    common.notice(Note("indexing.database_running"))
    common.show(verbatim(server.address(port)))
    return common.DONE
