import argparse
from importlib.util import find_spec

from rag.cli import common
from rag.errors import missing_extra


def add_to(commands: common.Commands) -> None:
    parser = common.add_command(commands, "mcp", "offer the index to other agents over MCP (stdio)")
    common.add_model_options(parser)
    common.add_judge_option(parser)
    common.add_viewer_options(parser)
    common.add_source_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if not find_spec("mcp"):
        raise missing_extra("rag mcp", "mcp")
    from rag.serve.mcp import create_server

    common.say_where_text_will_go(options)
    library = common.open_library(options)
    # Asked again for each call, so that removing the account takes effect at once.
    create_server(library, lambda: common.viewer_of(options)).run()
    return common.DONE
