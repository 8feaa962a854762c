"""`rag desk`: talks with a customer, or decides their requests."""

import argparse
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

from rag.cli import common, output
from rag.cli.commands.ask import trace
from rag.cli.terminal import conversation
from rag.errors import RagError, UsageError
from rag.messages import Note
from rag.text.decoding import as_text
from rag.text.strings import one_line

if TYPE_CHECKING:
    from rag.desk import Desk, Record

_NONE = {"pending": "cli.none_pending", "tickets": "cli.no_tickets"}


def add_desk(commands: common.Commands) -> None:
    parser = common.add_command(commands, "desk", Note("help.desk"))
    parser.add_argument(
        "decision",
        nargs="?",
        choices=("pending", "approve", "reject", "tickets"),
        help=Note("help.desk_decision"),
    )
    parser.add_argument("id", nargs="?", metavar="ID", help=Note("help.desk_id"))
    parser.add_argument("--customer", type=as_text, metavar="ID", help=Note("help.desk_customer"))
    common.add_model_options(parser)
    parser.add_argument("--tables", dest="orders", metavar="DIR", help=Note("help.desk_orders"))
    parser.add_argument("--rules", metavar="FILE", help=Note("help.desk_rules"))
    parser.add_argument(
        "--records",
        metavar="FILE",
        help=Note("help.desk_records"),
    )
    common.add_today_option(parser)
    parser.add_argument(
        "--note", type=as_text, default="", metavar="TEXT", help=Note("help.desk_note")
    )
    parser.add_argument("--json", action="store_true", help=Note("help.desk_json"))
    parser.add_argument("--trace", action="store_true", help=Note("help.desk_trace"))
    parser.set_defaults(run=run_desk)


def run_desk(options: argparse.Namespace) -> int:
    from rag.desk import Desk

    library = common.open_library(options)
    desk = Desk(library, orders=options.orders, rules=options.rules, records=options.records)
    if options.decision is None:
        return _talk(desk, options)
    listing = {"pending": desk.pending, "tickets": desk.tickets}.get(options.decision)
    if options.customer or (listing and options.id):
        raise UsageError(Note("cli.desk_usage"))
    if listing:
        records = listing()
    else:
        number = (options.id or "").removeprefix("#")
        if not (number.isdecimal() and len(number) < 20):
            raise UsageError(Note("cli.needs_request_number", decision=options.decision))
        decide = desk.approve if options.decision == "approve" else desk.reject
        records = [decide(int(number), note=options.note)]
    if options.json:
        output.show_json({"records": [asdict(record) for record in records]})
    else:
        output.show("\n".join(map(_line, records)) or Note(_NONE[options.decision]))
    return common.DONE


def _line(record: "Record") -> str:
    from rag.desk.orders import status_line

    status, customer, created = status_line(record), record.customer, record.created
    line = Note("cli.desk_record", status=status, customer=customer, created=created)
    return one_line(output.in_words(line))


def _talk(desk: "Desk", options: argparse.Namespace) -> int:
    if not options.customer:
        raise UsageError(Note("cli.needs_customer"))
    if options.json or options.note:
        raise UsageError(Note("cli.decision_options_alone"))
    session, status = desk.session(options.customer), common.DONE
    for message in conversation():
        try:
            output.show(session.reply(message, on_event=trace if options.trace else None) + "\n")
            sys.stdout.flush()
        except RagError as error:  # one bad message does not end a conversation
            output.report(error)
            status = common.FAILED
    return status
