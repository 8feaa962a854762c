import argparse
import socket
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from rag.cli import common
from rag.errors import RagError, missing_extra


def add_to(commands: common.Commands) -> None:
    parser = common.add_command(commands, "serve", "open the web page and serve the HTTP API")
    common.add_model_options(parser)
    common.add_judge_option(parser)
    add = parser.add_argument
    add("--port", type=int, default=8000, metavar="N", help="default: 8000; 0 takes a free one")
    add("--host", default="127.0.0.1", help="the address to bind; beyond loopback it needs a token")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a name it is reached by")
    add("--token", metavar="T", help="required of every request (default: RAG_TOKEN)")
    add(
        "--admin-token", metavar="T", help="required to change documents (default: RAG_ADMIN_TOKEN)"
    )
    add(
        "--uploads",
        type=Path,
        metavar="DIR",
        help="where uploads are kept (default: INDEX-uploads)",
    )
    add("--watch", action="store_true", help="follow the indexed folders while serving")
    add("--no-browser", action="store_true", help="do not open the page")
    common.add_source_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if not all(map(find_spec, ("fastapi", "uvicorn"))):
        raise missing_extra("rag serve", "serve")
    import threading
    import webbrowser

    import uvicorn

    from rag.indexing.roots import default_uploads
    from rag.serve.api import create_app
    from rag.serve.guard import Access
    from rag.settings import load_settings, server_tokens

    token, admin_token = server_tokens()
    access = Access(
        host=options.host,
        allowed_hosts=tuple(options.allow_host),
        token=options.token or token,
        admin_token=options.admin_token or admin_token,
    )
    uploads = options.uploads or default_uploads(load_settings(index=options.index).index)
    app = create_app(common.open_library(options), access, uploads, watch=options.watch)
    is_v6 = ":" in options.host
    try:
        family = socket.AF_INET6 if is_v6 else socket.AF_INET
        listener = socket.create_server((options.host, options.port), family=family)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise RagError(
            f"cannot listen on {options.host}:{options.port}: {cause}; try --port"
        ) from None
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
    url = f"http://{f'[{name}]' if is_v6 else name}:{listener.getsockname()[1]}/"
    common.notice(f"Serving at {url} (Ctrl+C stops it)")
    common.say_where_text_will_go(options)
    if not options.no_browser and sys.stderr.isatty():
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    # No access log: addresses hold search terms and quotes.
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=5)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
    return common.DONE
