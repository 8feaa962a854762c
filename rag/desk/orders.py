"""A shop's orders, as the desk needs them, and the records of what was asked about them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, Protocol

from rag.errors import RagError, UsageError
from rag.messages import Note, joined
from rag.settings import read_day
from rag.sources.columns import is_blank, written
from rag.sources.tables import DataTable, read_tables
from rag.store.service.desk_records import Record, Records
from rag.text.strings import nfkc, squash

# What the desk needs from a shop's order system.

OrderState = Literal["preparing", "shipped", "delivered", "cancelled", "refunded"]


@dataclass(frozen=True, kw_only=True)
class Order:
    """One product that a customer bought, and how far its delivery has come."""

    id: str
    product: str
    option: str
    quantity: int
    amount: Decimal | int  # in won
    ordered: date
    state: OrderState
    address: str
    delivered: date | None = None
    source: str = "orders"  # what a citation names


class Orders(Protocol):
    """A shop's order system. Implement it to put the desk in front of your own."""

    def of_customer(self, customer: str) -> Sequence[Order]:
        """This customer's orders. The desk has no other way to reach an order."""

    def products(self, containing: str) -> Sequence[str]:
        """The names of the products that these words may mean."""

    def stock(self, product: str) -> Mapping[str, int]:
        """The units left of each option of the product with exactly this name."""

    def carry_out(self, record: Record) -> None:
        """Make an address change, an exchange, or an approved refund or cancellation happen.

        It runs before the record is saved, so raising leaves the record as it was. After a crash
        it may run again for the same order and kind, and must then do nothing twice.
        """


def plain(name: str) -> str:
    """An id or option as it is compared: " o000123 " is O000123."""
    return squash(nfkc(name)).upper().removeprefix("#")


# Orders from the tables `orders` and `options`, with the desk's own records laid over them.

_STATES: dict[OrderState, tuple[str, ...]] = {
    "preparing": ("결제완료", "배송준비중", "상품준비중", "PAID", "PREPARING"),
    "shipped": ("배송중", "SHIPPED"),
    "delivered": ("배송완료", "DELIVERED"),
    "cancelled": ("취소", "CANCELLED", "CANCELED"),
    "refunded": ("환불", "REFUNDED"),
}
_ORDER_COLUMNS: dict[str, type] = {
    **dict.fromkeys(["order_id", "customer_id", "product_name", "option", "status"], str),
    **{"address": str, "quantity": Decimal, "amount": Decimal},
    **{"order_date": date, "delivery_date": date},
}
_OPTION_COLUMNS: dict[str, type] = {"product_name": str, "option": str, "stock": Decimal}
_OPTIONAL = ("option", "address", "delivery_date")


class TableOrders:
    """`Orders` from a folder of CSV or Excel files."""

    def __init__(self, folder: Path, records: Records) -> None:
        self._records = records
        tables = read_tables(folder)
        for name in ("orders", "options"):
            if name not in tables:
                raise UsageError(Note("desk.no_table", place=folder, name=name))
        if (unit := tables["orders"].column("amount").unit) not in ("", "원"):
            raise RagError(Note("desk.wrong_currency", file=tables["orders"].file, unit=unit))
        self._orders: dict[str, Order] = {}
        self._owned: dict[str, list[Order]] = {}
        for where, cells in _rows(tables["orders"], _ORDER_COLUMNS):
            order = _order(cells, where)
            if self._orders.setdefault(order.id, order) is not order:
                raise RagError(Note("desk.order_twice", row=where, id=order.id))
            self._owned.setdefault(plain(cells["customer_id"]), []).append(order)
        self._stock: dict[str, dict[str, int]] = {}
        for _, cells in _rows(tables["options"], _OPTION_COLUMNS):
            options = self._stock.setdefault(cells["product_name"], {})
            options[cells["option"]] = options.get(cells["option"], 0) + int(cells["stock"])

    def of_customer(self, customer: str) -> Sequence[Order]:
        orders = {order.id: order for order in self._owned.get(plain(customer), [])}
        for record in self._records.find(customer=customer):
            if record.order_id in orders and record.status in ("done", "approved"):
                orders[record.order_id] = _changed(orders[record.order_id], record)
        return list(orders.values())

    def products(self, containing: str) -> Sequence[str]:
        return [name for name in self._stock if plain(containing) in plain(name)]

    def stock(self, product: str) -> Mapping[str, int]:
        stock = dict(self._stock.get(product, {}))
        for record in self._records.find(kind="exchange"):
            order = self._orders.get(record.order_id or "")
            # Once the table shows the new option, its stock has been counted there too.
            is_unbooked = order is not None and _changed(order, record).option != order.option
            if order and is_unbooked and order.product == product:
                stock[record.detail] = max(0, stock.get(record.detail, 0) - order.quantity)
        return stock

    def carry_out(self, record: Record) -> None:
        """The files are never written: saving the record is what changes the order."""


def _changed(order: Order, record: Record) -> Order:
    current = order.address if record.kind == "address" else order.option
    if record.replaced is not None and plain(current) != plain(record.replaced):
        return order  # the table has taken the change in, or a later one
    order = replace(order, source=joined([order.source, f"#{record.id}"], " + "))
    if record.kind == "address":
        return replace(order, address=record.detail)
    if record.kind == "exchange":
        return replace(order, option=record.detail)
    return replace(order, state="cancelled" if record.kind == "cancel" else "refunded")


def _rows(table: DataTable, types: Mapping[str, type]) -> Iterator[tuple[Note, dict[str, Any]]]:
    columns = {name: table.column(name) for name in types}
    for index, number in enumerate(table.rows):
        where = Note("desk.row", file=table.file, number=number)
        cells: dict[str, Any] = {}
        for name, column in columns.items():
            value = column.values[index]
            if value is None or (types[name] is not str and is_blank(str(value))):
                if name not in _OPTIONAL:
                    raise RagError(Note("desk.empty_cell", row=where, column=name))
                value = None
            elif types[name] is not str and not isinstance(value, types[name]):
                code = "desk.not_dates" if types[name] is date else "desk.not_numbers"
                cause = column.doubt or Note("desk.cell_has", number=number, value=value)
                raise RagError(Note(code, file=table.file, column=name, cause=cause))
            cells[name] = written(value) if types[name] is str else value
        yield where, cells


def _order(cells: dict[str, Any], where: Note) -> Order:
    state = next((s for s, names in _STATES.items() if plain(cells["status"]) in names), None)
    if state is None:
        known = [name.lower() for names in _STATES.values() for name in names]
        raise RagError(Note("desk.unknown_state", row=where, state=cells["status"], known=known))
    return Order(
        id=plain(cells["order_id"]),
        product=cells["product_name"],
        option=cells["option"],
        quantity=int(cells["quantity"]),
        amount=cells["amount"],
        ordered=read_day(cells["order_date"]),
        state=state,
        address=cells["address"],
        delivered=cells["delivery_date"] and read_day(cells["delivery_date"]),
        source=where,
    )


# A record, as customers and the people who decide are shown it.


def status_line(record: Record) -> Note:
    """A record in one line, its status first."""
    status, kind = Note(f"desk.is_{record.status}"), Note(f"desk.kind_{record.kind}")
    detail = Note(f"desk.kind_{record.detail}") if record.kind == "refund" else record.detail
    parts = [
        Note("desk.record", status=status, number=record.id, kind=kind),
        record.order_id,
        f'"{detail}"' if record.kind == "ticket" else detail,
        record.note,
    ]
    return joined(filter(None, parts), " · ")
