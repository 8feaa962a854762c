"""What the commands share."""

import argparse
import json
import re
import sys
from typing import TYPE_CHECKING, TypeAlias

from rag.text import printable

if TYPE_CHECKING:
    from rag.library import Library

DONE, FAILED, WRONG_USAGE, SKIPPED_FILES = 0, 1, 2, 3

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_command(commands: Commands, name: str, summary: str) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    parser.add_argument(
        "--index", metavar="DIR", help="the index folder (default: indexes/default)"
    )
    return parser


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="M",
        help="quote, google_genai:NAME, openai:NAME or ollama:NAME "
        "(default: Gemini if a key is set, else quote)",
    )
    parser.add_argument("--base-url", metavar="URL", help="the model server's address")


def add_as_of_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--as-of", metavar="DATE", help="use the editions in force on this day (default: today)"
    )


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def open_library(options: argparse.Namespace) -> "Library":
    from rag.library import Library

    names = ("model", "base_url", "embedder", "embedder_base_url")
    return Library(options.index, **{name: getattr(options, name, None) for name in names})


def show(text: str) -> None:
    print(printable(text))


def show_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2, default=str)
    print(re.sub("[\x7f-\x9f]", lambda control: f"\\u{ord(control.group()):04x}", text))


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
