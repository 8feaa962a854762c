"""The support desk. Only the names here are public."""

from rag.desk.desk import Desk
from rag.desk.orders import Order, Orders
from rag.store.service.desk_records import Record

__all__ = ["Desk", "Order", "Orders", "Record"]
