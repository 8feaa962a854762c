"""The actions specialist's tools. Each is judged, recorded and reported by code."""

from collections.abc import Callable, Sequence

from rag.desk.contact import Contact
from rag.desk.judging import Reason, RequestKind, judge
from rag.desk.orders import Order, plain
from rag.desk.said import is_undecided, is_whole_address, names_order
from rag.desk.wording import status_line
from rag.evidence.evidence import Evidence
from rag.messages import Note, joined
from rag.store.desk_records import Record, RecordKind, RecordStatus
from rag.text.strings import nfc, one_line

_ADDRESS_LENGTHS = range(8, 201)
_SHORT_MESSAGE = 20  # characters


def action_tools(contact: Contact) -> list[Callable[..., str]]:
    def change_address(order_id: str, address: str) -> str:
        """Change where an order is sent.

        Args:
            order_id: The order number.
            address: The whole new address, exactly as the customer wrote it.
        """
        address = one_line(nfc(address))
        if len(address) not in _ADDRESS_LENGTHS or not is_whole_address(address, contact.message):
            address = ""
        return _act(contact, order_id, "address", "address", address)

    def request_exchange(order_id: str, option: str) -> str:
        """Exchange an order for another colour or size of the same product.

        Args:
            order_id: The order number.
            option: The colour or size that the customer wants.
        """
        return _act(contact, order_id, "exchange", "exchange", option)

    def request_refund(order_id: str, reason: Reason) -> str:
        """Ask for a delivered order to be returned and refunded. A person decides later.

        Args:
            order_id: The order number.
            reason: The reason that the customer gave. Never guess it.
        """
        return _act(contact, order_id, "refund", reason, reason)

    def request_cancellation(order_id: str) -> str:
        """Ask for an order that has not shipped to be cancelled. A person decides later.

        Args:
            order_id: The order number.
        """
        return _act(contact, order_id, "cancel", "cancel", "")

    def open_ticket(order_id: str = "") -> str:
        """Pass the customer's message on to a person.

        Args:
            order_id: Optional. The order that it is about.
        """
        order = contact.find(order_id) if order_id.strip() else None
        if order_id.strip() and order is None:
            return contact.not_found(order_id)
        text = contact.message.question
        # "Yes, please" tells a person nothing without the message before it.
        before = [said for said, _ in contact.message.history if plain(said) != plain(text)][-1:]
        about = order.id if order else None
        with contact.records.transaction():
            tickets = contact.records.find(customer=contact.customer, kind="ticket")
            whole = " / ".join([*before, text]) if len(text) < _SHORT_MESSAGE else text
            wordings = plain(text), plain(whole)
            same = [t for t in tickets if t.order_id == about and plain(t.detail) in wordings]
            if same:
                return _report(contact, same[-1], is_repeat=True)
            record = contact.records.add(contact.customer, "ticket", about, whole, "received")
        return _report(contact, record)

    return [change_address, request_exchange, request_refund, request_cancellation, open_ticket]


def _act(
    contact: Contact, order_id: str, kind: RecordKind, request: RequestKind, detail: str
) -> str:
    with contact.records.transaction():
        if (order := contact.find(order_id)) is None:
            return contact.not_found(order_id)
        if not names_order(contact.message, order):
            return contact.say(Note("desk.ask_order"))
        if kind == "exchange":  # as the shop spells it
            options = contact.orders.stock(order.product)
            detail = next((name for name in options if plain(name) == plain(detail)), "")
        if repeated := _repeated(contact, order, kind, detail):
            return _report(contact, repeated, is_repeat=True)
        judgement = judge(contact, order, request, detail)
        if not judgement.allowed or is_undecided(contact.message):
            return contact.say(judgement.text, *judgement.evidence)
        if kind == "address" and not detail:
            return contact.say(Note("desk.ask_address"))
        status: RecordStatus = "pending" if kind in ("refund", "cancel") else "done"
        replaced = {"address": order.address, "exchange": order.option}.get(kind)
        record = contact.records.add(contact.customer, kind, order.id, detail, status, replaced)
        if status == "done":
            contact.orders.carry_out(record)
    return _report(contact, record, judgement.evidence)  # only once it is saved


def _repeated(contact: Contact, order: Order, kind: RecordKind, detail: str) -> Record | None:
    earlier = contact.records.find(customer=contact.customer, order_id=order.id, kind=kind)
    for record in reversed(earlier[-1:] if kind == "address" else earlier):  # one may move back
        is_same = plain(record.detail) == plain(detail)
        if kind == "address":  # the shop may have changed it since
            is_same = is_same and plain(order.address) in (
                plain(detail),
                plain(record.replaced or order.address),
            )
        if record.status in ("pending", "approved") or is_same:
            return record
    return None


def _report(
    contact: Contact, record: Record, evidence: Sequence[Evidence] = (), *, is_repeat: bool = False
) -> str:
    notes = [Note("desk.repeat")] if is_repeat else []
    if record.status == "pending":
        notes.append(Note("desk.awaits"))
    line = status_line(record)
    return contact.say(joined([line, joined(notes, " ")], " — ") if notes else line, *evidence)
