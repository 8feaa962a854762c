"""What the commands share."""

import argparse
import json
import sys
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeAlias

from rag.location import without_password
from rag.messages import Language, worded
from rag.paths import as_text
from rag.text.strings import escaped_json, one_line, printable

if TYPE_CHECKING:
    from rag.access.viewer import Viewer
    from rag.library import Library
    from rag.settings import Settings
    from rag.store.accounts import Accounts

DONE, FAILED, WRONG_USAGE, SKIPPED_FILES = 0, 1, 2, 3

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

_spoken: ContextVar[Language] = ContextVar("spoken", default="en")

_ANY_INDEX = "the index's folder, or postgresql://... (default: RAG_INDEX, or indexes/default)"


def add_command(
    commands: Commands, name: str, summary: str, *, index: str = _ANY_INDEX
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    parser.add_argument("--index", metavar="DIR", help=index)
    return parser


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="M",
        help="quote, google_genai:NAME, openai:NAME or ollama:NAME "
        "(default: Gemini if a key is set, else quote)",
    )
    parser.add_argument("--base-url", metavar="URL", help="the model server's address")


def add_judge_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--judge",
        action="store_true",
        help="have the language model also judge each claim by its evidence; it can only reject",
    )


def add_as_of_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--as-of", metavar="DATE", help="use the editions in force on this day (default: today)"
    )


def add_viewer_options(parser: argparse.ArgumentParser) -> "argparse._ActionsContainer":
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--user", type=as_text, metavar="NAME", help="see only what this account sees"
    )
    either.add_argument(
        "--group",
        type=as_text,
        action="append",
        metavar="G",
        help="see only what these groups see; '' is someone with none",
    )
    return either


def add_today_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--today", metavar="DATE", help="count dates as if this were today")


def add_web_option(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--web",
        nargs="?",
        const=True,
        default=False,
        metavar="URL",
        help="search the web, through SearXNG if URL is given; search terms leave this machine",
    )


def add_source_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("more tools for a language model")
    group.add_argument("--calc", action="store_true", help="work out dates and sums")
    group.add_argument("--tables", metavar="DIR", help="query the CSV and Excel files in DIR")
    add_web_option(group)
    add_today_option(parser)


def add_password_option(parser: argparse.ArgumentParser, summary: str) -> None:
    parser.add_argument(
        "--password", type=as_text, action="append", default=[], metavar="P", help=summary
    )


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def open_library(options: argparse.Namespace) -> "Library":
    from rag.library import Library

    names = ["model", "base_url", "embedder", "embedder_base_url"]
    names += ["tables", "web", "today", "calc", "judge"]
    given = {name: value for name, value in vars(options).items() if name in names}
    return Library(options.index, viewer=viewer_of(options), **given)


def viewer_of(options: argparse.Namespace) -> "Viewer | None":
    """None unless --user or --group is given: whoever holds the index sees everything."""
    from rag.access.viewer import Viewer

    if (name := getattr(options, "user", None)) is not None:
        from rag.store.accounts import account_named

        return account_named(open_accounts(options), name).viewer
    groups = getattr(options, "group", None)
    return None if groups is None else Viewer(groups)


def open_accounts(options: argparse.Namespace) -> "Accounts":
    from rag.settings import load_settings
    from rag.store import opening

    return opening.open_accounts(load_settings(index=options.index).index)


def model_settings(options: argparse.Namespace) -> "Settings":
    """The settings that decide where text goes, for a command that needs no Library."""
    from rag.settings import load_settings

    return load_settings(
        index=options.index, model=options.model, base_url=options.base_url, web=options.web
    )


def as_line(message: str) -> str:
    """A message may hold a path whose bytes the locale left undecoded, or a misplaced address."""
    return one_line(" ".join(without_password(as_text(word)) for word in message.split(" ")))


def say_where_text_will_go(library: "Library") -> None:
    """For a server: its first question comes too late for whoever starts it."""
    from rag.doctor import destinations, embedder_in_use, settings_in_use
    from rag.library import engine_of

    settings = settings_in_use(engine_of(library))
    for status, detail in destinations(embedder_in_use(settings), settings):
        if status != "ok":
            notice(as_line(f"note: {detail}"))


def speak(chosen: Language) -> None:
    """Sets the language of all that the command prints from now on."""
    _spoken.set(chosen)


def language() -> Language:
    """The language that the command speaks."""
    return _spoken.get()


def show(text: str) -> None:
    print(printable(worded(text, language())))


def show_json(value: object) -> None:
    print(escaped_json(json.dumps(value, ensure_ascii=False, indent=2, default=str)))


def notice(text: str) -> None:
    print(printable(worded(text, language())), file=sys.stderr, flush=True)
