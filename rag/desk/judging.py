"""Whether the rules allow a request. Questions and actions are judged by this same code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rag.answers.evidence import Evidence
from rag.desk.orders import Order, plain
from rag.desk.turn import Turn
from rag.sources.computed import calculation
from rag.sources.dates import period

Reason = Literal["change_of_mind", "defect", "wrong_item"]
Request = Literal["change_of_mind", "defect", "wrong_item", "exchange", "cancel", "address"]


@dataclass(frozen=True)
class Verdict:
    allowed: bool
    text: str
    evidence: Sequence[Evidence]


def judge(turn: Turn, order: Order, request: Request, option: str | None = None) -> Verdict:
    """`option` is the one wanted in an exchange; None asks whether any could be had."""
    evidence = [turn.row_of(order)]

    def verdict(allowed: bool, why: str, *cited: Evidence, **values: object) -> Verdict:
        what, reason = turn.words(request), turn.words(why, **values)
        text = turn.words("allowed" if allowed else "refused", id=order.id, what=what, why=reason)
        return Verdict(allowed, text, [*evidence, *cited])

    if order.state in ("cancelled", "refunded"):
        return verdict(False, "closed", state=turn.words(order.state))
    earlier = turn.records.find(customer=turn.customer, order_id=order.id)
    for record in earlier:
        if record.status in ("pending", "approved"):
            status = turn.words(record.status)
            return verdict(False, "has_request", number=record.id, status=status)
    clause = turn.clauses[request]
    if request in ("cancel", "address"):
        unshipped = order.state == "preparing"
        return verdict(unshipped, "not_shipped" if unshipped else "already_shipped", clause)
    if order.state == "preparing":
        return verdict(False, "cancel_instead", turn.clauses["cancel"])
    if order.state != "delivered" or order.delivered is None:
        return verdict(False, "not_delivered", clause)

    rule, today = turn.rules.by_name[request], turn.calendar.today()
    last = turn.calendar.add(order.delivered, rule.count, rule.span)
    length = period(rule.count, rule.span, turn.korean)
    working = turn.words("date_sum", first=order.delivered, length=length, last=last, today=today)
    evidence += [clause, calculation(working)]
    if today > last:
        return verdict(False, "too_late", last=last)
    if request != "exchange":
        return verdict(True, "in_period", last=last)

    if any(record.kind == "exchange" for record in earlier):
        return verdict(False, "exchanged", turn.clauses["exchange_once"])
    stock = turn.orders.stock(order.product)
    others = [name for name in stock if plain(name) != plain(order.option)]
    if not others:
        return verdict(False, "no_option")
    evidence.append(turn.stock_of(order.product, stock))
    wanted = [name for name in others if option is None or plain(name) == plain(option)]
    if not wanted:
        return verdict(False, "other_option", options=", ".join(others))
    if all(stock[name] < order.quantity for name in wanted):
        return verdict(False, "sold_out", turn.clauses["sold_out"])
    return verdict(True, "in_period", last=last)
