"""`rag insights`: what people ask, from the question log."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING

from rag.cli import common, output
from rag.errors import RagError, UsageError
from rag.messages import Note, verbatim
from rag.paths import path_of
from rag.text.decoding import as_text

if TYPE_CHECKING:
    from rag.store.service.question_log import QuestionLog

_DAYS = 30


def add_insights(commands: common.Commands) -> None:
    parser = common.add_command(commands, "insights", Note("help.insights"))
    parser.add_argument(
        "--days", type=int, default=_DAYS, metavar="N", help=Note("help.insights_days", days=_DAYS)
    )
    common.add_json_option(parser)
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--export", metavar="FILE", help=Note("help.insights_export"))
    instead.add_argument(
        "--add-word",
        nargs=2,
        type=as_text,
        metavar=("WORD", "TERM"),
        help=Note("help.insights_add_word"),
    )
    parser.set_defaults(run=run_insights)


def run_insights(options: argparse.Namespace) -> int:
    from rag.insights.output import as_text_report
    from rag.insights.report import insights_of
    from rag.library import engine_of
    from rag.store.opening import open_question_log

    library = common.open_library(options)
    engine = engine_of(library)
    if options.add_word:
        word, term = options.add_word
        engine.added_words().add(word, term)
        _say_done(options, Note("cli.word_added", word=word, term=term), word=word, term=term)
        return common.DONE
    log = open_question_log(engine.settings.index)
    if options.export:
        _export(log, options)
        return common.DONE
    insights = insights_of(log, library, options.days)
    if options.json:
        output.show_json(asdict(insights))
        if not log.exists():
            output.notice(Note("cli.log_is_off"))
    elif log.exists():
        output.show(as_text_report(insights, log.days_kept()))
    else:
        output.show(Note("cli.log_is_off"))
    return common.DONE


def _export(log: "QuestionLog", options: argparse.Namespace) -> None:
    from rag.cli.batches import keep_out_of_the_index, replacing
    from rag.insights.output import exported

    target = path_of(options.export)
    suffix = target.suffix.lower()
    if suffix not in (".jsonl", ".csv"):
        raise UsageError(Note("cli.export_suffix"))
    if not log.exists():
        raise RagError(Note("cli.no_log_to_export"))
    if target.exists():  # it may have someone's labels in it by now
        raise RagError(Note("cli.export_exists", file=target))
    keep_out_of_the_index(target, options)
    content = exported(log, options.days, "csv" if suffix == ".csv" else "jsonl", output.language())
    if not content:
        raise RagError(Note("cli.nothing_to_export", days=options.days))
    with replacing(target) as staged:
        staged.write_bytes(content)
    _say_done(options, verbatim(f"→ {target}"), out=str(target))


def _say_done(options: argparse.Namespace, message: Note, **fields: str) -> None:
    if options.json:
        output.show_json(fields)
    else:
        output.show(output.as_line(message))
