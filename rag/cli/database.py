import argparse
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rag.cli import common
from rag.errors import UsageError, missing_extra

if TYPE_CHECKING:
    from rag.store.postgres.local_server import LocalServer

_USUAL_PORT = 54329  # not PostgreSQL's own, which another server may have


def add_to(commands: common.Commands) -> None:
    summary = "start or stop a local PostgreSQL server, for trying the shared store"
    parser = commands.add_parser("database", help=summary, description=f"S{summary[1:]}.")
    parser.add_argument("action", choices=["start", "stop"], help="start prints its address")
    parser.add_argument(
        "--data", default="database", metavar="DIR", help="where it keeps all (default: database)"
    )
    parser.add_argument("--port", type=int, metavar="N", help=f"(default: {_USUAL_PORT})")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if options.port is not None and not 1 <= options.port <= 65535:
        raise UsageError(f"--port must be from 1 to 65535, not {options.port}")
    if not find_spec("psycopg"):
        raise missing_extra("a local PostgreSQL server", "postgres")
    from rag.paths import path_of
    from rag.store.postgres.local_server import LocalServer

    server = LocalServer(path_of(options.data))
    if options.action == "start":
        _start(server, options.port)
    elif server.running_port():
        server.stop()
        common.notice("Stopped. The data is kept.")
    else:
        common.notice(common.as_line(f"No server is running from {server.folder}."))
    return common.DONE


def _start(server: "LocalServer", wanted: int | None) -> None:
    port = server.running_port()
    if port is None:
        server.start(port := wanted or _USUAL_PORT)
    elif wanted not in (None, port):
        raise UsageError(f"the server of {server.folder} is on port {port}; stop it first")
    common.notice("PostgreSQL is running. Give its address as --index, or in RAG_INDEX.")
    common.show(str(server.address(port)))
