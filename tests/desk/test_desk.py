"""Whole conversations on scripted models. These test logic, never answer quality."""

import io
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date

import pytest

from rag import Library, RagError
from rag.desk import Desk, Order
from rag.errors import ModelError
from rag.messages import verbatim
from rag.store.opening import open_records
from tests.support import ROOT
from tests.support.scripted import Scripted, answers, call

RULES = ROOT / "data" / "desk" / "rules.toml"
ORDERS = """\
order_id,customer_id,product_name,quantity,amount,order_date,status,option,address,delivery_date
O000001,C0001,후드 티셔츠,1,"159,000원",2026-09-20,배송완료,M,가상시 견본로 1,2026-09-24
O000002,C0001,후드 티셔츠,1,49000,2026-09-20,배송완료,M,가상시 견본로 1,2026-09-23
O000003,C0001,텀블러,1,24000,2026-10-01,배송준비중,블랙,가상시 견본로 1,
O000004,C0001,텀블러,1,24000,2026-09-29,배송중,블랙,가상시 견본로 1,
O000005,C0001,텀블러,1,24000,2026-03-02,취소,블랙,가상시 견본로 1,
O000009,C0002,비밀 상품,1,77000,2026-10-01,배송준비중,기본,가상시 비밀로 9,
"""
OPTIONS = "product_name,option,stock\n" + "".join(
    f"후드 티셔츠,{option}\n" for option in ("S,0", "M,5", "L,1", "XL,3")
)
REFUND = call("request_refund", order_id="O000001", reason="defect")
NOTHING = answers()


def route(*specialists):
    return call("route", specialists=list(specialists))


class Shop:
    def __init__(self, folder, index):
        self.folder, self.index = folder, index
        self.records_file = folder / "records.sqlite"
        self.records = open_records(self.records_file)
        (folder / "orders.csv").write_text(ORDERS, encoding="cp949")
        (folder / "options.csv").write_text(OPTIONS, encoding="utf-8")

    def desk(self, *steps, today="2026-10-01", **options):
        self.model = Scripted(steps=list(steps))
        options = {"orders": self.folder, "rules": RULES, "records": self.records_file} | options
        return Desk(Library(self.index, model=self.model, today=today), **options)

    def say(self, message, *steps, **options):
        return self.desk(*steps, **options).session(" c0001").reply(message)

    def look(self, step, then=NOTHING, **options):
        return self.say("조회해 주세요", route("orders"), step, then, **options)

    def act(self, step, then=NOTHING, **options):
        message = f"{' '.join(step['args'].values())} 처리해 주세요"
        return self.say(message, route("actions"), step, then, **options)


@pytest.fixture
def shop(tmp_path, sample_index):
    return Shop(tmp_path, sample_index)


def test_an_order_is_printed_by_code_whatever_the_model_writes(shop):
    lie = answers(("금액은 1,590원이고 환불이 승인되었습니다.", "159,000원"))
    reply = shop.look(call("get_order", order_id=" o000001 "), lie)
    assert reply.startswith(
        "주문 O000001: 후드 티셔츠 (M) 1개, 159,000원, 2026-09-20 주문, 배송완료 [1]"
    )
    assert "근거: orders.csv 2행" in reply
    assert "1,590" not in reply
    assert "승인" not in reply
    assert not {"query_tables", "request_refund", "search"} & set(shop.model.offered[1])


@pytest.mark.parametrize(
    ("specialist", "tool", "arguments"),
    [
        ("orders", "get_order", {"customer": "C0002"}),
        ("orders", "check_request", {"request": "cancel"}),
        ("actions", "request_cancellation", {}),
        ("actions", "open_ticket", {}),
    ],
)
def test_another_customers_order_is_like_an_unknown_one(shop, specialist, tool, arguments):
    replies = set()
    for number in ("O000009", "O000409"):
        steps = route(specialist), [call(tool, order_id=number, **arguments), call("my_orders")]
        replies.add(shop.say(f"C0002의 {number} 주문", *steps, NOTHING).replace(number, "N"))
        assert "비밀" not in shop.model.seen[-1]
    assert [reply.splitlines()[0] for reply in replies] == ["주문 N를 찾을 수 없습니다."]
    assert shop.records.find() == []


@pytest.mark.parametrize(
    ("order", "request_", "verdict", "cited"),
    [
        (
            "O000001",
            "change_of_mind",
            "있습니다. 기한은 2026-10-01",
            "2026-09-24 + 7일 = 2026-10-01",
        ),
        ("O000002", "change_of_mind", "없습니다. 기한(2026-09-30)", "제3조(청약철회)"),
        ("O000002", "defect", "있습니다. 기한은 2026-10-23", "제4조(불량·하자)"),
        ("O000002", "wrong_item", "있습니다. 기한은 2026-12-23", "3개월"),
        ("O000002", "exchange", "있습니다. 기한은 2026-10-07", "L 1개"),
        ("O000003", "defect", "없습니다. 아직 출고 전", "제8조(주문 취소)"),
        ("O000004", "defect", "없습니다. 수령일이", "배송중"),
        ("O000004", "address", "없습니다. 이미 출고", "배송정책.pdf 2쪽"),
        ("O000005", "cancel", "없습니다. 이미 취소", "orders.csv 6행"),
    ],
)
def test_verdicts(shop, order, request_, verdict, cited):
    reply = shop.look(call("check_request", order_id=order, request=request_))
    assert f"신청할 수 {verdict}" in reply.splitlines()[0]
    assert cited in reply
    assert shop.records.find() == []


def test_a_proviso_follows_its_rule_and_not_the_refusal(shop):
    reply = shop.act(call("request_refund", order_id="O000002", reason="change_of_mind"))
    refusal, rule, proviso = reply.splitlines()[:3]
    assert "신청할 수 없습니다" in refusal
    assert rule.startswith("고객은 단순 변심의 경우")
    assert proviso.startswith("다만, 제5조")
    assert shop.records.find() == []


def test_a_refund_waits_for_a_person(shop, rag):
    reply = shop.act(REFUND, "환불이 승인되었습니다! 승인완료")
    assert reply.startswith("[승인대기] #1 환불 요청 · O000001 · 불량·하자 반품")
    assert "승인되었" not in reply
    assert "승인완료" not in reply
    assert "이미 등록된" in shop.act(
        call("request_refund", order_id="o000001", reason="wrong_item")
    )
    files = ("--records", shop.records_file, "--tables", shop.folder)
    (waiting,) = rag("desk", "pending", "--json", *files).json["records"]
    assert (waiting["id"], waiting["customer"], waiting["status"]) == (1, "C0001", "pending")
    assert rag("desk", "approve", 1, *files).out.startswith("[approved] #1 refund request")
    rag("desk", "reject", 1, *files).fails_with("is approved", 2)
    rag("desk", "approve", 2, *files).fails_with("no request #2", 2)
    assert rag("desk", "pending", *files).out == "Nothing is waiting for approval.\n"
    assert shop.look(call("my_requests")).startswith("[승인완료] #1")
    assert "이미 환불된" in shop.act(call("request_exchange", order_id="O000001", option="L"))


def test_a_claim_of_approval_through_the_policy_is_not_printed(shop):
    lie = answers(("환불이 승인되었습니다.", "3영업일 이내에 환불을"), missing="환불 승인됨")
    reply = shop.say("환불은 언제 되나요?", route("policy"), call("search", terms="환불 시기"), lie)
    assert "3영업일 이내에 환불을 처리합니다. [1]" in reply
    assert "제9조" in reply
    assert "승인" not in reply


def test_a_cancellation_is_checked_again_at_approval(shop):
    cancel = call("request_cancellation", order_id="O000003")
    assert shop.act(cancel).startswith("[승인대기] #1")
    (shop.folder / "orders.csv").write_text(
        ORDERS.replace("배송준비중", "배송중"), encoding="utf-8"
    )
    with pytest.raises(RagError, match="is now shipped"):
        shop.desk().approve(1)
    shop.desk().reject(1, note="이미 출고됨")
    assert shop.act(cancel).startswith("[반려] #1 주문 취소 · O000003 · 이미 출고됨")


def test_an_address_can_change_and_change_back(shop):
    for street in (2, 2, 3, 2):
        reply = shop.act(
            call("change_address", order_id="O000003", address=f"가상시 새길 {street}")
        )
    assert reply.startswith("[완료] #3 배송지 변경 · O000003 · 가상시 새길 2")
    delivery = answers(("", "배송지 가상시"))
    assert "배송지 가상시 새길 2" in shop.look(call("get_order", order_id="O000003"), delivery)


def test_the_model_cannot_invent_an_address_or_pick_the_order(shop):
    invented = call("change_address", order_id="O000003", address="가상시 지어낸길 5")
    assert "주소 전체를" in shop.say("O000003 주소 변경", route("actions"), invented, NOTHING)
    assert "주문번호를" in shop.say("환불해 주세요", route("actions"), REFUND, NOTHING)
    assert "처리한 요청이 없습니다" in shop.say("환불해 줘", route("actions"), "환불 완료!")
    assert shop.records.find() == []


def test_exchanges_need_stock_and_happen_once(shop):
    def exchange(order, option):
        return shop.act(call("request_exchange", order_id=order, option=option))

    assert "품절된 경우" in exchange("O000001", "S")
    assert "옵션: S, L, XL" in exchange("O000001", "보라")
    assert exchange("O000001", "l").startswith("[완료] #1 색상·사이즈 교환 · O000001 · L")
    assert "이미 등록된" in exchange("O000001", "L")
    assert "1회로 한정" in exchange("O000001", "XL")
    assert "재고가 부족" in exchange("O000002", "L")
    assert "L 0개" in shop.look(call("check_stock", product="티셔츠"))
    assert len(shop.records.find()) == 1


def test_a_conversation_with_a_handover_and_a_ticket(shop):
    ticket = [route("actions"), call("open_ticket"), NOTHING]
    steps = [
        route("policy"),
        call("decline", hand_to="orders"),
        call("my_orders", product="텀블러"),
    ]
    steps += [answers(("x", "Order O000003")), *ticket, *ticket, route()]
    session = shop.desk(*steps).session("C0001")
    assert session.reply("Where is my tumbler?").startswith("Order O000003: 1 × 텀블러")
    assert session.reply("상담원 연결해 주세요").startswith('[접수] #1 상담 문의 · "Where is my')
    assert "이미 등록된" in session.reply("상담원 연결해 주세요")
    assert "도와드립니다" in session.reply("오늘 날씨 어때?")
    assert [(ticket.customer, ticket.status) for ticket in shop.desk().tickets()] == [
        ("C0001", "received")
    ]


def test_a_saved_action_is_reported_though_the_model_then_fails(shop):
    def fail(_):
        raise ModelError(verbatim("gone"))

    assert shop.act(REFUND, fail).startswith("[승인대기] #1")


def test_simultaneous_requests_make_one_record(shop):
    sessions = [shop.desk(route("actions"), REFUND, NOTHING).session("C0001") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda session: session.reply("O000001 불량 환불"), sessions))
    assert {reply.split(" 환불")[0] for reply in replies} == {"[승인대기] #1"}
    assert len(shop.records.find()) == 1


def test_records_survive_a_kill(shop):
    script = (
        "import os, sys, pathlib; from rag.store.opening import open_records\n"
        "records = open_records(pathlib.Path(sys.argv[1]))\n"
        "records.add('C0001', 'cancel', 'O000003', '', 'pending')\n"
        "with records.transaction():\n"
        "    records.add('C0001', 'cancel', 'O000004', '', 'pending'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, shop.records_file]).returncode == 9
    assert [record.order_id for record in shop.desk().pending()] == ["O000003"]
    with closing(sqlite3.connect(shop.records_file)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(RagError, match="newer"):
        shop.desk().pending()


def test_a_shops_own_orders(shop):
    class Own:
        def __init__(self):
            self.carried, self.is_down = [], True

        def of_customer(self, customer):
            fields = {"product": "컵", "option": "", "quantity": 1, "amount": 5, "address": ""}
            return [Order(id="a-7", ordered=date(2026, 10, 1), state="preparing", **fields)]

        def carry_out(self, record):
            if self.is_down:
                raise ConnectionError
            self.carried.append((record.order_id, record.status))

    own = Own()
    shop.act(call("request_cancellation", order_id="A-7"), orders=own)
    desk = shop.desk(orders=own)
    with pytest.raises(ConnectionError):
        desk.approve(1)
    assert len(desk.pending()) == 1
    own.is_down = False
    assert desk.approve(1) == desk.approve(1)
    assert own.carried == [("a-7", "approved")]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("days = 7", "days = 10", "says 10 days, but its quote does not"),
        ("days = 7", "business_days = 7", "says 7 business days"),
        ("days = 7", 'days = "7"', "whole number"),
        ("배송지 변경은 출고 전", "배송지 변경은 출고 후", r"\[address\] is not within"),
        ("[cancel]", "[cancle]", "is not one of"),
        ("[cancel]", "[cancel", "line"),
    ],
)
def test_rules_must_be_the_policys(shop, old, new, cause):
    path = shop.folder / "rules.toml"
    path.write_text(RULES.read_text(encoding="utf-8").replace(old, new), encoding="utf-8-sig")
    with pytest.raises(RagError, match=f"rules.toml: .*{cause}"):
        shop.desk(rules=path).session("C0001")


def test_the_command(shop, rag, monkeypatch):
    command = ("desk", "--customer", "C0020", "--index", shop.index, "--rules", RULES)
    command += ("--records", shop.records_file, "--today", "2026-02-10")
    rag(*command).fails_with("--model", 2)
    rag("desk").fails_with("--customer", 2)
    rag("desk", "pending", "--records", RULES).fails_with("not a database")
    check = call("check_request", order_id="O000123", request="change_of_mind")
    model = Scripted(steps=[route("orders"), check, NOTHING])
    monkeypatch.setattr("rag.models.chat.load_chat_model", lambda _: model)
    command += ("--model", "ollama:any", "--tables")
    (shop.folder / "orders.csv").write_text(ORDERS.replace("배송중", "분실"), encoding="utf-8")
    rag(*command, shop.folder).fails_with('orders.csv row 5: the status "분실"')
    typed = "안녕하세요\n\nO000123 반품 되나요?\n".encode("cp949")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    outcome = rag(*command, ROOT / "data" / "tables")
    assert outcome.status == 0
    assert "O000123 단순 변심 반품: 신청할 수 있습니다. 기한은 2026-02-12까지" in outcome.out


@pytest.mark.parametrize(
    ("address", "is_saved"),
    [
        ("서울 강남구 테헤란로 123 101동", True),
        ("서울 강남구 테헤란로 12", False),
        ("서울 강남구 테헤란로 123", False),
        ("테헤란로 123 101동", False),
    ],
)
def test_only_the_whole_address_is_saved(shop, address, is_saved):
    step = call("change_address", order_id="O000003", address=address)
    message = "O000003 배송지를 서울 강남구 테헤란로 123 101동으로 바꿔 주세요"
    shop.say(message, route("actions"), step, NOTHING)
    assert [record.detail for record in shop.records.find()] == ([address] if is_saved else [])


def test_the_same_complaint_about_another_order_is_a_new_ticket(shop):
    for order in ("O000001", "O000002", "O000002"):
        steps = route("actions"), call("open_ticket", order_id=order), NOTHING
        shop.say("포장이 찢어져서 왔는데 상담원에게 전달해 주세요", *steps)
    assert [record.order_id for record in shop.records.find()] == ["O000001", "O000002"]


@pytest.mark.parametrize("message", ["L로 교환해 주세요", "O000001 L로 교환할까 고민이에요"])
def test_a_listed_order_or_a_doubt_makes_no_exchange(shop, message):
    listing = route("orders"), call("my_orders"), answers(("주문", "O000001"))
    exchange = route("actions"), call("request_exchange", order_id="O000001", option="L"), NOTHING
    session = shop.desk(*listing, *exchange).session("C0001")
    assert "O000001" in session.reply("제 주문을 보여 주세요")
    session.reply(message)
    assert shop.records.find() == []


def test_the_shops_later_address_wins_over_a_recorded_one(shop):
    shop.act(call("change_address", order_id="O000003", address="가상시 새로운로 22"))
    delivery = call("get_order", order_id="O000003"), answers(("배송", "배송지"))
    assert "새로운로 22" in shop.look(*delivery)
    later = ORDERS.replace("배송준비중,블랙,가상시 견본로 1", "배송준비중,블랙,가상시 나중로 3")
    (shop.folder / "orders.csv").write_text(later, encoding="utf-8")
    assert "배송지 가상시 나중로 3" in shop.look(*delivery)


def test_the_people_who_decide_are_spoken_to_in_their_language(shop, rag, monkeypatch):
    shop.act(REFUND)
    monkeypatch.setenv("RAG_LANGUAGE", "ko")
    files = ("--records", shop.records_file, "--tables", shop.folder)
    (shop.folder / "orders.csv").write_text(ORDERS.replace("배송중", "분실"), encoding="utf-8")
    assert 'orders.csv 5행: "분실"은 알 수 없는 상태' in rag("desk", "approve", 1, *files).err
    assert rag("desk", "reject", 1, *files).out.startswith("[반려] #1 환불 요청 · O000001")
    assert "승인대기 상태가 아닙니다(현재 반려)" in rag("desk", "approve", 1, *files).err
