"""Every sentence of the desk's own, in Korean, then English."""

from rag.desk.records import Record

_WORDS = {
    "preparing": ("배송준비중", "being prepared"),
    "shipped": ("배송중", "on its way"),
    "delivered": ("배송완료", "delivered"),
    "cancelled": ("취소", "cancelled"),
    "refunded": ("환불", "refunded"),
    "done": ("완료", "done"),
    "received": ("접수", "received"),
    "pending": ("승인대기", "awaiting approval"),
    "approved": ("승인완료", "approved"),
    "rejected": ("반려", "rejected"),
    "address": ("배송지 변경", "address change"),
    "exchange": ("색상·사이즈 교환", "colour or size exchange"),
    "ticket": ("상담 문의", "ticket"),
    "refund": ("환불 요청", "refund request"),
    "cancel": ("주문 취소", "cancellation"),
    "change_of_mind": ("단순 변심 반품", "return for a change of mind"),
    "defect": ("불량·하자 반품", "return for a defect"),
    "wrong_item": ("오배송 반품", "return of a wrong item"),
    "columns": (
        "주문번호,상품,옵션,수량,금액,주문일,상태,배송지,수령일",
        "order,product,option,quantity,amount,ordered,status,address,delivered",
    ),
    "order": (
        "주문 {id}: {product} {quantity}개, {amount}, {ordered} 주문, {state}",
        "Order {id}: {quantity} × {product}, {amount}, ordered {ordered}, {state}",
    ),
    "delivery": ("주문 {id} 배송: {state}, 배송지 {address}", "Order {id}: {state}, to {address}"),
    "delivered_on": (", {day} 수령", ", received {day}"),
    "stock": ("{product} 재고: {counts}", "Stock of {product}: {counts}"),
    "units": ("{option} {count}개", "{option} {count}"),
    "no_orders": ("주문 내역이 없습니다.", "You have no orders."),
    "more_orders": (
        "주문 {total}건 중 최근 {shown}건을 조회했습니다.",
        "Only the latest {shown} of your {total} orders were looked up.",
    ),
    "no_requests": ("접수된 요청이 없습니다.", "You have made no requests."),
    "no_order": ("주문{id}을(를) 찾을 수 없습니다.", "Order{id} was not found."),
    "no_product": ("그 상품을 찾을 수 없습니다.", "That product was not found."),
    "allowed": (
        "주문 {id} {what}: 신청할 수 있습니다. {why}",
        "Order {id}, {what}: possible. {why}",
    ),
    "refused": (
        "주문 {id} {what}: 신청할 수 없습니다. {why}",
        "Order {id}, {what}: not possible. {why}",
    ),
    "not_shipped": ("아직 출고 전입니다.", "It has not shipped yet."),
    "already_shipped": ("이미 출고되었습니다.", "It has already shipped."),
    "closed": ("이미 {state}된 주문입니다.", "It is already {state}."),
    "cancel_instead": (
        "아직 출고 전이므로 주문 취소를 요청해 주세요.",
        "It has not shipped, so ask to cancel it instead.",
    ),
    "not_delivered": (
        "수령일이 기록된 뒤에 신청할 수 있습니다.",
        "You can ask once its delivery is recorded.",
    ),
    "in_period": ("기한은 {last}까지입니다.", "The last day is {last}."),
    "too_late": ("기한({last})이 지났습니다.", "The last day was {last}."),
    "date_sum": (
        "수령일 {first} + {length} = {last}, 오늘 {today}",
        "received {first} + {length} = {last}; today is {today}",
    ),
    "has_request": (
        "이 주문에는 요청 #{number}({status})이 있습니다.",
        "It has request #{number} ({status}).",
    ),
    "exchanged": ("이미 한 번 교환한 상품입니다.", "It has been exchanged once already."),
    "sold_out": ("교환할 옵션의 재고가 부족합니다.", "Too few are in stock."),
    "other_option": ("교환할 수 있는 옵션: {options}.", "Choose one of: {options}."),
    "no_option": ("교환할 다른 옵션이 없습니다.", "There is no other option to exchange it for."),
    "ask_order": ("어느 주문인지 주문번호를 알려 주세요.", "Please give the order number."),
    "ask_address": ("새 배송지 주소 전체를 적어 주세요.", "Please write the whole new address."),
    "repeat": ("이미 등록된 요청입니다.", "This request is already on record."),
    "awaits": ("담당자가 승인한 뒤에 처리됩니다.", "A person must approve it first."),
    "nothing_done": (
        "처리한 요청이 없습니다. 주문번호와 원하시는 내용(새 주소, 교환할 옵션, 반품 사유)을 "
        "알려 주세요.",
        "Nothing was done. Please give the order number and what you need: the new address, the "
        "option you want, or the reason for the return.",
    ),
    "unanswered": (
        "일부 또는 전체 문의의 답을 찾지 못했습니다. 원하시면 상담 문의를 남겨 드립니다.",
        "I could not answer some or all of that. I can open a ticket if you like.",
    ),
    "scope": (
        "정책 안내, 주문·배송·재고 조회, 배송지 변경, 교환, 환불·취소 요청, 상담 문의를 "
        "도와드립니다.",
        "I can help with policies, your orders, delivery and stock, address changes, exchanges, "
        "refunds, cancellations and tickets.",
    ),
    "interrupted": (
        "오류가 생겨 나머지는 처리하지 못했습니다.",
        "An error stopped me from handling the rest.",
    ),
}


def words(name: str, korean: bool, /, **values: object) -> str:
    return _WORDS[name][not korean].format(**values).strip()


def status_line(record: Record, korean: bool) -> str:
    detail = words(record.detail, korean) if record.kind == "refund" else record.detail
    parts = [
        f"[{words(record.status, korean)}] #{record.id} {words(record.kind, korean)}",
        record.order_id,
        f'"{detail}"' if record.kind == "ticket" else detail,
        record.note,
    ]
    return " · ".join(filter(None, parts))
