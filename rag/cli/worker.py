import argparse
import signal
import threading
from contextlib import suppress

from rag.cli import common
from rag.cli.logs import add_log_option, use_log_format
from rag.messages import Note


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
        common.notice(Note("indexing.worker_stopped"))
    return common.DONE


def _work(options: argparse.Namespace, stop: threading.Event) -> None:
    from rag.indexing.working import work
    from rag.library import engine_of

    engine = engine_of(common.open_library(options))
    work(engine.store, engine.models, stop)
