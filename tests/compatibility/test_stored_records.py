"""Desk records that a release wrote open whole, under its rules.toml."""

import pytest

from rag import Library
from rag.desk import Desk
from scripts.freeze_release.snapshots import as_json
from tests.compatibility.frozen import each_release
from tests.support.scripted import Scripted, answers, call

pytestmark = [pytest.mark.real_models, each_release]


def having(stored, **fields):
    records = [record for record in stored["records"] if fields.items() <= record.items()]
    assert records
    return records


def assert_same(records, frozen):
    assert [{name: as_json(record)[name] for name in frozen[0]} for record in records] == frozen


def reply(stored, specialist, step, *cited):
    steps = [call("route", specialists=[specialist]), step, answers(*cited)]
    desk = Desk(Library(model=Scripted(steps=steps), today=stored["today"]))
    message = f"{' '.join(step['args'].values())} 부탁합니다"
    return desk.session(stored["records"][0]["customer"]).reply(message)


def test_waiting_requests_and_tickets_are_listed(stored):
    assert_same(Desk().pending(), having(stored, status="pending"))
    assert_same(Desk().tickets(), having(stored, kind="ticket"))


def test_decisions_keep_their_time_and_note(stored):
    """Repeating a decision returns its record."""
    for status, decide in (("approved", Desk().approve), ("rejected", Desk().reject)):
        frozen = having(stored, status=status)
        assert_same([decide(record["id"]) for record in frozen], frozen)


def test_a_pending_request_can_be_approved(stored):
    for record in having(stored, status="pending"):
        approved = Desk().approve(record["id"], note="확인")
        changes = {"status": "approved", "decided": approved.decided, "note": "확인"}
        assert approved.decided
        assert_same([approved], [record | changes])
    assert Desk().pending() == []


def test_the_customer_is_told_of_every_record(stored):
    told = reply(stored, "orders", call("my_requests")).splitlines()
    for record in stored["records"]:
        (line,) = (line for line in told if f"#{record['id']} " in line)
        assert record["order_id"] in line
        assert record["note"] in line


@pytest.mark.parametrize("kind", ["address", "exchange"])
def test_a_change_still_shows_on_its_order(stored, kind):
    (record,) = having(stored, kind=kind)
    step = call("get_order", order_id=record["order_id"])
    assert record["detail"] in reply(stored, "orders", step, ("", record["detail"]))


def test_a_new_request_is_added_after_the_old(stored):
    (rejected,) = having(stored, kind="refund", status="rejected")
    reply(stored, "actions", call("request_refund", order_id=rejected["order_id"], reason="defect"))
    *old, new = Desk().pending()
    assert_same(old, having(stored, status="pending"))
    assert new.order_id == rejected["order_id"]
    assert new.id > stored["records"][-1]["id"]
