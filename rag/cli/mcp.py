import argparse
from contextlib import suppress
from importlib.util import find_spec

from rag.cli import common
from rag.errors import RagError, missing_extra
from rag.messages import Note


def add_mcp(commands: common.Commands) -> None:
    parser = common.add_command(commands, "mcp", Note("help.mcp"))
    common.add_model_options(parser)
    common.add_judge_option(parser)
    common.add_viewer_options(parser).add_argument(
        "--all-documents",
        action="store_true",
        help=Note("help.mcp_all_documents"),
    )
    common.add_source_options(parser)
    parser.set_defaults(run=run_mcp)


def run_mcp(options: argparse.Namespace) -> int:
    if not find_spec("mcp"):
        raise missing_extra("rag mcp", "mcp")
    from rag.access.viewer import Viewer
    from rag.library import engine_of
    from rag.serve.mcp import create_server

    def viewer() -> Viewer | None:
        """Asked again for each call, so that removing the account takes effect at once."""
        return None if options.all_documents else common.viewer_of(options) or Viewer()

    library = common.open_library(options)
    common.say_where_text_will_go(library)
    if not (options.all_documents or common.viewer_of(options)):
        with suppress(RagError):  # the first call will say what is wrong with the index
            if engine_of(library).access().restricts_anything:
                common.notice(Note("cli.restricted_not_offered"))
    create_server(library, viewer).run()
    return common.DONE
