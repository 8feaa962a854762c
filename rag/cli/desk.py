import argparse
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

from rag.cli import common
from rag.cli.ask import trace
from rag.cli.lines import messages
from rag.errors import RagError, UsageError
from rag.messages import Note
from rag.paths import as_text
from rag.text.strings import one_line

if TYPE_CHECKING:
    from rag.desk import Desk, Record

_NONE = {"pending": "Nothing is waiting for approval.", "tickets": "There are no tickets."}


def add_to(commands: common.Commands) -> None:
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
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from rag.desk import Desk

    library = common.open_library(options)
    desk = Desk(library, orders=options.orders, rules=options.rules, records=options.records)
    if options.decision is None:
        return _talk(desk, options)
    listing = {"pending": desk.pending, "tickets": desk.tickets}.get(options.decision)
    if options.customer or (listing and options.id):
        raise UsageError(
            "use rag desk pending, tickets, approve ID or reject ID, without --customer"
        )
    if listing:
        records = listing()
    else:
        number = (options.id or "").removeprefix("#")
        if not (number.isdecimal() and len(number) < 20):
            raise UsageError(f"{options.decision} needs a request number from rag desk pending")
        decide = desk.approve if options.decision == "approve" else desk.reject
        records = [decide(int(number), note=options.note)]
    if options.json:
        common.show_json({"records": [asdict(record) for record in records]})
    else:
        common.show("\n".join(map(_line, records)) or _NONE[options.decision])
    return common.DONE


def _line(record: "Record") -> str:
    from rag.desk.wording import status_line

    return one_line(f"{status_line(record, True)} ({record.customer}, {record.created})")


def _talk(desk: "Desk", options: argparse.Namespace) -> int:
    if not options.customer:
        raise UsageError("name the customer with --customer, or give pending, approve or reject")
    if options.json or options.note:
        raise UsageError("--json and --note go with pending, approve and reject")
    session, status = desk.session(options.customer), common.DONE
    for message in messages():
        try:
            common.show(session.reply(message, on_event=trace if options.trace else None) + "\n")
            sys.stdout.flush()
        except RagError as error:  # one bad message does not end a conversation
            common.notice(f"error: {one_line(str(error))}")
            status = common.FAILED
    return status
