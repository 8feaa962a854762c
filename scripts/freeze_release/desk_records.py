"""Has the release's support desk store a request of each kind, and decide some."""

import shutil
from pathlib import Path
from typing import Any, Self

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from rag import Library
from rag.desk import Desk

TODAY = "2026-10-01"
CUSTOMER = "C0001"
APPROVED = {5: "검수를 마쳤습니다", 8: ""}
REJECTED = {6: "사용 흔적이 있습니다", 9: "Already packed"}

_ORDERS = """\
order_id,customer_id,product_name,quantity,amount,order_date,status,option,address,delivery_date
O000440,C0001,텀블러,1,24000,2026-10-01,배송준비중,블랙,가상시 견본로 1,
O000441,C0001,후드 티셔츠,1,49000,2026-09-20,배송완료,M,가상시 견본로 1,2026-09-24
O000442,C0001,후드 티셔츠,1,49000,2026-09-20,배송완료,M,가상시 견본로 1,2026-09-24
O000443,C0001,후드 티셔츠,1,49000,2026-09-20,배송완료,M,가상시 견본로 1,2026-09-24
O000444,C0001,후드 티셔츠,1,49000,2026-09-20,배송완료,M,가상시 견본로 1,2026-09-24
O000445,C0001,텀블러,1,24000,2026-10-01,배송준비중,블랙,가상시 견본로 1,
O000446,C0001,텀블러,1,24000,2026-10-01,배송준비중,블랙,가상시 견본로 1,
O000447,C0001,텀블러,1,24000,2026-10-01,배송준비중,블랙,가상시 견본로 1,
"""
_OPTIONS = "product_name,option,stock\n후드 티셔츠,M,5\n후드 티셔츠,XL,3\n텀블러,블랙,9\n"
# They become records 1 to 9.
_REQUESTS = (
    ("change_address", {"order_id": "O000440", "address": "가상시 새주소로 77"}),
    ("request_exchange", {"order_id": "O000441", "option": "XL"}),
    ("open_ticket", {"order_id": "O000441"}),
    ("request_refund", {"order_id": "O000442", "reason": "defect"}),
    ("request_refund", {"order_id": "O000443", "reason": "change_of_mind"}),
    ("request_refund", {"order_id": "O000444", "reason": "wrong_item"}),
    ("request_cancellation", {"order_id": "O000445"}),
    ("request_cancellation", {"order_id": "O000446"}),
    ("request_cancellation", {"order_id": "O000447"}),
)


class _Scripted(GenericFakeChatModel):
    """A chat model that makes the tool calls it was given, in order."""

    def bind_tools(self, *_: Any, **__: Any) -> Self:
        return self


def store_records(source: Path) -> None:
    shutil.copytree(source / "data" / "desk", "data/desk")
    Path("data/tables").mkdir()
    Path("data/tables/orders.csv").write_text(_ORDERS, encoding="utf-8")
    Path("data/tables/options.csv").write_text(_OPTIONS, encoding="utf-8")
    for tool, arguments in _REQUESTS:
        replies = [
            _call("route", {"specialists": ["actions"]}),
            _call(tool, arguments),
            _call("answer", {"claims": []}),
        ]
        library = Library(model=_Scripted(messages=iter(replies)), today=TODAY)
        Desk(library).session(CUSTOMER).reply(f"{' '.join(arguments.values())} 처리해 주세요")
    desk = Desk()
    for decide, notes in ((desk.approve, APPROVED), (desk.reject, REJECTED)):
        for number, note in notes.items():
            decide(number, note=note)


def _call(tool: str, arguments: dict[str, Any]) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": tool}])
