"""The orders specialist's tools. They only read, and none takes a customer."""

from collections.abc import Callable

from rag.answers.evidence import Evidence
from rag.desk.judging import Request, judge
from rag.desk.orders import Order, plain
from rag.desk.turn import Turn
from rag.desk.wording import status_line
from rag.sources.columns import written

_LATEST = 15


def my_orders_tool(turn: Turn) -> Callable[..., str]:
    def my_orders(product: str = "") -> str:
        """List the customer's orders, newest first.

        Args:
            product: Optional. Only orders whose product name contains this.
        """
        owned = turn.orders.of_customer(turn.customer)
        if not owned:
            return turn.say(turn.words("no_orders"))
        orders = [order for order in owned if plain(product) in plain(order.product)]
        orders.sort(key=lambda order: (order.ordered, order.id), reverse=True)
        if len(orders) > _LATEST:
            turn.notes.append(turn.words("more_orders", total=len(orders), shown=_LATEST))
        lines = [_summary(turn, order) for order in orders[:_LATEST]]
        return turn.offer(*lines) or "No order has such a product. Leave `product` out."

    return my_orders


def lookup_tools(turn: Turn) -> list[Callable[..., str]]:
    def get_order(order_id: str) -> str:
        """One order's product, amount and status, and its delivery.

        Args:
            order_id: The order number.
        """
        if (order := turn.find(order_id)) is None:
            return turn.not_found(order_id)
        state = turn.words(order.state)
        delivery = turn.words("delivery", id=order.id, state=state, address=order.address)
        delivery += turn.words("delivered_on", day=order.delivered) if order.delivered else ""
        return turn.offer(_summary(turn, order), (delivery, turn.row_of(order)))

    def check_stock(product: str) -> str:
        """How many of each option of a product are in stock.

        Args:
            product: The product's name, or a part of it.
        """
        if not (names := turn.orders.products(product.strip())):
            return turn.say(turn.words("no_product"))
        stocks = [turn.stock_of(name, turn.orders.stock(name)) for name in names[:_LATEST]]
        return "\n".join(turn.say(stock.text, stock) for stock in stocks)

    def check_request(order_id: str, request: Request) -> str:
        """Whether an order can still be returned, exchanged, cancelled or readdressed.

        Args:
            order_id: The order number.
            request: The first three are reasons for a return. If the customer gave no reason,
                check both change_of_mind and defect.
        """
        if (order := turn.find(order_id)) is None:
            return turn.not_found(order_id)
        verdict = judge(turn, order, request)
        return turn.say(verdict.text, *verdict.evidence)

    def my_requests(order_id: str = "") -> str:
        """The status of the customer's refunds, cancellations, exchanges and tickets.

        Args:
            order_id: Optional. Only the requests about this order.
        """
        records = turn.records.find(customer=turn.customer)
        records = [r for r in records if plain(order_id) in ("", plain(r.order_id or ""))]
        lines = [status_line(record, turn.korean) for record in records[-_LATEST:]]
        return "\n".join(map(turn.say, lines or [turn.words("no_requests")]))

    return [my_orders_tool(turn), get_order, check_stock, check_request, my_requests]


def _summary(turn: Turn, order: Order) -> tuple[str, Evidence]:
    text = turn.words(
        "order",
        id=order.id,
        product=f"{order.product} ({order.option})" if order.option else order.product,
        quantity=order.quantity,
        amount=written(order.amount, "원"),
        ordered=order.ordered,
        state=turn.words(order.state),
    )
    return text, turn.row_of(order)
