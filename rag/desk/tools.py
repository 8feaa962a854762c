"""The specialists' tools: looking up a customer's orders, and acting on them."""

import re
from collections.abc import Callable, Iterator, Sequence

from rag.answers.answering import Request
from rag.desk.contact import Contact, Reason, RequestKind, judge
from rag.desk.orders import Order, plain, status_line
from rag.evidence.evidence import Evidence
from rag.messages import Note, joined
from rag.sources.columns import written
from rag.store.service.desk_records import Record, RecordKind, RecordStatus
from rag.text.strings import nfc, nfkc, one_line, squash

# The orders specialist's tools. They only read, and none takes a customer.

_LATEST = 15


def my_orders_tool(contact: Contact) -> Callable[..., str]:
    def my_orders(product: str = "") -> str:
        """List the customer's orders, newest first.

        Args:
            product: Optional. Only orders whose product name contains this.
        """
        owned = contact.orders.of_customer(contact.customer)
        if not owned:
            return contact.say(Note("desk.no_orders"))
        orders = [order for order in owned if plain(product) in plain(order.product)]
        orders.sort(key=lambda order: (order.ordered, order.id), reverse=True)
        if len(orders) > _LATEST:
            contact.notes.append(Note("desk.more_orders", total=len(orders), shown=_LATEST))
        lines = [_summary(contact, order) for order in orders[:_LATEST]]
        return contact.offer(*lines) or "No order has such a product. Leave `product` out."

    return my_orders


def lookup_tools(contact: Contact) -> list[Callable[..., str]]:
    def get_order(order_id: str) -> str:
        """One order's product, amount and status, and its delivery.

        Args:
            order_id: The order number.
        """
        if (order := contact.find(order_id)) is None:
            return contact.not_found(order_id)
        facts = {"id": order.id, "state": Note(f"desk.is_{order.state}"), "address": order.address}
        if order.delivered:
            delivery = Note("desk.delivered_on", day=order.delivered, **facts)
        else:
            delivery = Note("desk.delivery", **facts)
        return contact.offer(_summary(contact, order), (delivery, contact.row_of(order)))

    def check_stock(product: str) -> str:
        """How many of each option of a product are in stock.

        Args:
            product: The product's name, or a part of it.
        """
        if not (names := contact.orders.products(product.strip())):
            return contact.say(Note("desk.no_product"))
        stocks = [contact.stock_of(name, contact.orders.stock(name)) for name in names[:_LATEST]]
        return "\n".join(contact.say(stock.text, stock) for stock in stocks)

    def check_request(order_id: str, request: RequestKind) -> str:
        """Whether an order can still be returned, exchanged, cancelled or readdressed.

        Args:
            order_id: The order number.
            request: The first three are reasons for a return. If the customer gave no reason,
                check both change_of_mind and defect.
        """
        if (order := contact.find(order_id)) is None:
            return contact.not_found(order_id)
        judgement = judge(contact, order, request)
        return contact.say(judgement.text, *judgement.evidence)

    def my_requests(order_id: str = "") -> str:
        """The status of the customer's refunds, cancellations, exchanges and tickets.

        Args:
            order_id: Optional. Only the requests about this order.
        """
        records = contact.records.find(customer=contact.customer)
        records = [r for r in records if plain(order_id) in ("", plain(r.order_id or ""))]
        lines = [status_line(record) for record in records[-_LATEST:]]
        return "\n".join(map(contact.say, lines or [Note("desk.no_requests")]))

    return [my_orders_tool(contact), get_order, check_stock, check_request, my_requests]


def _summary(contact: Contact, order: Order) -> tuple[Note, Evidence]:
    text = Note(
        "desk.order",
        id=order.id,
        product=f"{order.product} ({order.option})" if order.option else order.product,
        quantity=order.quantity,
        amount=written(order.amount, "원"),
        ordered=order.ordered,
        state=Note(f"desk.is_{order.state}"),
    )
    return text, contact.row_of(order)


# What the customer's own words ask for. An action rests on these, not on the model's account.

# The word before or after a piece of an address, if the address goes on.
_BEFORE = re.compile(
    r"(?:(?:[가-힣]{1,6}(?:시|군|구|읍|면|동|리|대로|길)|[가-힣]{2,6}(?<![으걸소기])로|[가-힣]{2,7}(?<![라서에])도"
    r"|서울|부산|대구|인천|광주|대전|울산|세종|경기|강원|충[북남]|전[북남]|경[북남]|제주"
    r"|(?<![A-Za-z\d])\d{1,5},?) ?|[가-힣\d])$"
)
_AFTER = re.compile(
    r"[\d-]|[가-힣]{0,2}(?:동|호|층|번지|번길|길)|,? ?"
    r"(?:\(?[A-Za-z]?\d{1,5}(?![\d-]{7})|\([가-힣]{1,9}동"
    r"|[가-힣A-Za-z]{0,14}(?:아파트|빌라|빌딩|타워|오피스텔|맨션|주택|센터|마을)"
    r"|[가-힣A-Z] ?동(?![가-힣]{3})|지하|[가-힣]{1,14} \d{1,4}[동호층]"
    r"|(?i:apt|apartment|suite|unit|floor|room)\b|#)"
)
_NOT_OF_AN_ADDRESS = re.compile(r"(?:다시|혹시|잠시|즉시|새로|바로|(?:주문|번호) ?\d+,?) ?$")
_UNDECIDED = re.compile(
    r"고민|[할꿀낼]까(?! ?(?:해서|하는데))|[할꿀]지 말지|생각 ?중|망설"
    r"|\b(?:thinking (?:of|about)|wondering whether|not sure (?:if|whether)|should i"
    r"|considering)\b",
    re.IGNORECASE,
)


def names_order(message: Request, order: Order) -> bool:
    """Whether the customer wrote its number. That the desk listed it is no choice of theirs."""
    named = re.compile(rf"(?<![A-Z\d]){re.escape(plain(order.id))}(?!\d)")
    return any(named.search(plain(word)) for word in message.said.split())


def is_whole_address(address: str, message: Request) -> bool:
    """Whether the customer wrote it, with no more of it on either side."""
    for text in map(nfkc, [message.question, *(said for said, _ in message.history)]):
        for start, end in _places_of(address, text):
            before = text[max(0, start - 12) : start]
            is_cut = _BEFORE.search(before) and not _NOT_OF_AN_ADDRESS.search(before)
            if not is_cut and not _AFTER.match(text, end):
                return True
    return False


def _places_of(address: str, text: str) -> Iterator[tuple[int, int]]:
    """Where it stands, whatever its spaces and capitals."""
    wanted = squash(nfkc(address)).lower()
    letters = [(at, low) for at, own in enumerate(text) if not own.isspace() for low in own.lower()]
    squashed = "".join(letter for _, letter in letters)
    start = squashed.find(wanted) if wanted else -1
    while start >= 0:
        yield letters[start][0], letters[start + len(wanted) - 1][0] + 1
        start = squashed.find(wanted, start + len(wanted))


def is_undecided(message: Request) -> bool:
    """Whether they only think aloud. Then they hear what is possible, and nothing is done."""
    return bool(_UNDECIDED.search(message.question))


# The actions specialist's tools. Each is judged, recorded and reported by code.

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
