"""Whether the rules allow a request. Questions and actions are judged by this same code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rag.desk.contact import Contact
from rag.desk.orders import Order, plain
from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.sources.computed import calculation
from rag.sources.dates import period_of

Reason = Literal["change_of_mind", "defect", "wrong_item"]
RequestKind = Literal["change_of_mind", "defect", "wrong_item", "exchange", "cancel", "address"]


@dataclass(frozen=True)
class Judgement:
    """Whether a request is allowed, in words for the customer, with what that rests on."""

    allowed: bool
    text: Note
    evidence: Sequence[Evidence]


def judge(
    contact: Contact, order: Order, request: RequestKind, option: str | None = None
) -> Judgement:
    """`option` is the one wanted in an exchange; None asks whether any could be had."""
    evidence = [contact.row_of(order)]

    def judgement(allowed: bool, why: Note, *cited: Evidence) -> Judgement:
        what = Note(f"desk.kind_{request}")
        text = Note("desk.allowed" if allowed else "desk.refused", id=order.id, what=what, why=why)
        return Judgement(allowed, text, [*evidence, *cited])

    if order.state in ("cancelled", "refunded"):
        return judgement(False, Note("desk.closed", state=Note(f"desk.is_{order.state}")))
    earlier = contact.records.find(customer=contact.customer, order_id=order.id)
    for record in earlier:
        if record.status in ("pending", "approved"):
            status = Note(f"desk.is_{record.status}")
            return judgement(False, Note("desk.has_request", number=record.id, status=status))
    clause = contact.rule_evidence[request]
    if request in ("cancel", "address"):
        unshipped = order.state == "preparing"
        why = Note("desk.not_shipped" if unshipped else "desk.already_shipped")
        return judgement(unshipped, why, clause)
    if order.state == "preparing":
        return judgement(False, Note("desk.cancel_instead"), contact.rule_evidence["cancel"])
    if order.state != "delivered" or order.delivered is None:
        return judgement(False, Note("desk.not_delivered"), clause)

    rule, today = contact.rules.by_name[request], contact.calendar.today()
    last = contact.calendar.add(order.delivered, rule.count, rule.unit)
    length = period_of(rule.count, rule.unit)
    working = Note("desk.date_sum", first=order.delivered, length=length, last=last, today=today)
    evidence += [clause, calculation(contact.words(working))]
    if today > last:
        return judgement(False, Note("desk.too_late", last=last))
    if request != "exchange":
        return judgement(True, Note("desk.in_period", last=last))

    if any(record.kind == "exchange" for record in earlier):
        return judgement(False, Note("desk.exchanged"), contact.rule_evidence["exchange_once"])
    stock = contact.orders.stock(order.product)
    others = [name for name in stock if plain(name) != plain(order.option)]
    if not others:
        return judgement(False, Note("desk.no_option"))
    evidence.append(contact.stock_of(order.product, stock))
    wanted = [name for name in others if option is None or plain(name) == plain(option)]
    if not wanted:
        return judgement(False, Note("desk.other_option", options=others))
    if all(stock[name] < order.quantity for name in wanted):
        return judgement(False, Note("desk.sold_out"), contact.rule_evidence["sold_out"])
    return judgement(True, Note("desk.in_period", last=last))
