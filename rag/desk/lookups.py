"""The orders specialist's tools. They only read, and none takes a customer."""

from collections.abc import Callable

from rag.desk.contact import Contact
from rag.desk.judging import RequestKind, judge
from rag.desk.orders import Order, plain
from rag.desk.wording import status_line
from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.sources.columns import written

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
