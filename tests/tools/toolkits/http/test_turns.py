"""Writes through the engine, against a shop that counts its refunds."""

import json
import shutil

import pytest

from agentops.testing import Point, wait_until
from tests.support.configuring import add_settings
from tests.tools.toolkits.http.conftest import SHOP
from tests.tools.toolkits.http.server import Says
from turns.actions.approve import approve

REFUND = {"order_id": "7", "body": {"amount": 19.99}}
SEND = {"method": "POST", "path": "/orders/7/refunds", "body": {"amount": 19.99}}
DESCRIBED = """
openapi = "shop.yaml"
operations = ["refundOrder", "logins/create"]
[http.shop.tools.refundOrder]
"""
FACTS = 'facts = {operation = "getOrder", fields = ["refunds"], if_match = true}\n'
RECONCILE = 'reconcile = {operation = "getRefund", arguments = {key = "{idempotency_key}"}}\n'


@pytest.fixture
def refunds(server, home):
    """The key of each refund that the shop has made. It makes one for each key."""
    shutil.copy(SHOP, home)
    made = []

    def answer(seen):
        if seen.method == "POST":
            made.extend({seen.headers["Idempotency-Key"]} - set(made))
            return Says({"refund": len(made)}, 201)
        if seen.target.startswith("/orders/"):
            return Says({"refunds": len(made)}, headers={"ETag": f'"{len(made)}"'})
        is_made = seen.target.rpartition("/")[2] in made
        return Says({"refund": len(made)}) if is_made else Says({}, 404)

    server.answer = answer
    return made


def table(server, text):
    return f'[http.shop]\nbase_url = "{server.url}"\n{text}'


def posts(server):
    return [each for each in server.seen if each.method == "POST"]


def crash(engine, turn, point=Point.WRITE_RETURNED):
    request = engine.request(turn)
    approve(request.pk, reviewer=engine.reviewer, seen_hash=request.action_hash)
    engine.crash(point)
    engine.work(turn)


def test_a_reviewer_sees_the_request_and_it_depends_on_the_facts(
    engine, configure, call, server, refunds
):
    configure(table(server, DESCRIBED + FACTS))
    turn = call("shop__refundOrder", **REFUND)
    request = engine.request(turn)
    assert request.summary == "Refund an order (POST /orders/7/refunds)"
    assert json.loads(request.preview.text)[0]["rows"] == [
        ["Method", "POST"],
        ["URL", f"{server.url}/orders/7/refunds"],
        ["If-Match", '"0"'],
        ["Content-Type", "application/json"],
        ["body[amount]", "19.99"],
    ]
    refunds.append("by someone else")
    engine.approve(turn)
    assert (engine.request(turn).facts, posts(server)) == ({"refunds": 1, "ETag": '"1"'}, [])
    engine.approve(turn)
    [sent] = posts(server)
    assert (turn.status, sent.headers["If-Match"]) == ("completed", '"1"')
    assert sent.headers["Idempotency-Key"] == turn.items.get().idempotency_key


def test_a_bad_path_reaches_no_reviewer(engine, configure, call, server):
    configure(table(server, 'methods = ["POST"]'))
    turn = call("shop__send", method="POST", path="/../admin")
    assert turn.items.get().error_code == "invalid_arguments"
    assert (engine.pending(turn), server.seen) == ([], [])


def test_a_password_reaches_the_service_and_no_page(engine, configure, call, server, refunds):
    configure(table(server, DESCRIBED))
    turn = call("shop__logins_create", body={"name": "ann", "password": 'open "sesame"'})
    preview = engine.request(turn).preview.text
    server.answer = Says({"weak": 'open "sesame"'}, 400)
    engine.approve(turn)
    assert server.seen[0].body == b"name=ann&password=open%20%22sesame%22"
    error = turn.items.get().error
    assert "weak" in error
    assert "sesame" not in preview + error


@pytest.mark.parametrize(
    ("text", "tool", "status", "sent"),
    [
        ('methods = ["POST"]', "send", "needs_operator", 1),
        ('methods = ["POST"]\nidempotent = true', "send", "completed", 2),
        (DESCRIBED, "refundOrder", "needs_operator", 1),
        (DESCRIBED + "idempotent = true", "refundOrder", "completed", 2),
        (DESCRIBED + FACTS + RECONCILE, "refundOrder", "completed", 1),
    ],
    ids=["blind", "keyed", "blind operation", "keyed operation", "findable"],
)
def test_a_worker_lost_after_the_effect_does_not_refund_twice(
    engine, configure, call, server, refunds, text, tool, status, sent
):
    configure(table(server, text))
    turn = call(f"shop__{tool}", **(SEND if tool == "send" else REFUND))
    crash(engine, turn)
    assert (turn.status, len(posts(server)), len(refunds)) == (status, sent, 1)


def test_a_write_that_is_not_found_is_sent_once_its_time_is_up(
    engine, configure, call, server, refunds, clock
):
    configure(table(server, DESCRIBED + RECONCILE))
    turn = call("shop__refundOrder", **REFUND)
    crash(engine, turn, Point.WRITE_INTENDED)
    assert not refunds
    clock.advance(seconds=31)
    engine.work(turn)
    assert (turn.status, len(posts(server))) == ("completed", 1)


@pytest.mark.processes
def test_a_killed_worker_does_not_refund_twice(stack, home, server, refunds):
    add_settings(home, table(server, DESCRIBED + FACTS + RECONCILE))
    stack.start_worker()
    stack.start_web()
    stack.faults.arm(Point.WRITE_RETURNED)
    turn = stack.sam.submit("call_tool", tool="shop__refundOrder", arguments=REFUND)
    [request] = wait_until(lambda: stack.rita.pending(turn), "a request")
    stack.rita.approve(request)
    stack.wait_for_status(stack.sam, turn, "completed")
    assert stack.faults.victim(Point.WRITE_RETURNED)
    assert (len(posts(server)), len(refunds)) == (1, 1)
