"""Through the engine: whatever goes wrong, nobody gets a mail twice."""

import json

import pytest

from agentops.testing import Point, wait_until
from tests.support.configuring import add_settings
from tests.tools.toolkits.mail.server import HANG_UP, MAIL, SENDER
from turns.actions.approve import approve

CATCH = f'[mail]\ncatch_in = "var/mail"\nsender = "{SENDER}"'


@pytest.fixture
def approved(call, engine):
    def approved():
        turn = call("send_mail", **MAIL)
        request = engine.request(turn)
        approve(request.pk, reviewer=engine.reviewer, seen_hash=request.action_hash)
        return turn

    return approved


def test_a_busy_server_gets_the_mail_later_under_one_approval(
    configure, approved, engine, smtp, clock
):
    configure(smtp.table())
    smtp.answers, turn = {"END": "451 Later"}, approved()
    engine.work(turn)
    assert smtp.letters == []

    smtp.answers = {}
    clock.advance(seconds=60)
    engine.work(turn)
    assert (turn.status, len(smtp.letters), turn.items.get().attempts) == ("completed", 1, 2)


def test_a_connection_dropped_after_data_waits_for_an_operator(
    configure, approved, engine, smtp, clock
):
    configure(smtp.table())
    smtp.answers, turn = {"END": HANG_UP}, approved()
    engine.work()
    smtp.answers = {}
    clock.advance(seconds=3600)
    engine.work(turn)

    [letter], item = smtp.letters, turn.items.get()
    assert (turn.status, item.status) == ("needs_operator", "in_doubt")
    assert letter["Message-ID"] in item.error


def test_a_worker_lost_after_sending_does_not_send_again(configure, approved, engine, smtp, clock):
    configure(smtp.table())
    turn = approved()
    engine.crash(Point.WRITE_RETURNED)
    clock.advance(seconds=3600)
    engine.work(turn)
    assert (turn.status, len(smtp.letters)) == ("needs_operator", 1)


@pytest.mark.parametrize(("point", "attempts"), [("WRITE_RETURNED", 1), ("WRITE_INTENDED", 2)])
def test_a_caught_mail_settles_a_crash_by_itself(
    configure, approved, engine, home, clock, point, attempts
):
    configure(CATCH)
    turn = approved()
    engine.crash(Point[point])
    clock.advance(seconds=60)
    engine.work(turn)

    [file] = (home / "var/mail").iterdir()
    assert (turn.status, turn.items.get().attempts) == ("completed", attempts)
    assert json.loads(turn.output_text)["message_id"].encode() in file.read_bytes()


@pytest.mark.processes
def test_a_killed_worker_does_not_send_twice(stack, home, smtp):
    add_settings(home, smtp.table())
    stack.start_worker()
    stack.start_web()
    stack.faults.arm(Point.WRITE_RETURNED)
    turn = stack.sam.submit("call_tool", tool="send_mail", arguments=MAIL)
    [request] = wait_until(lambda: stack.rita.pending(turn), "a request")
    stack.rita.approve(request)

    stack.wait_for_status(stack.sam, turn, "needs_operator")
    assert stack.faults.victim(Point.WRITE_RETURNED)
    assert len(smtp.letters) == 1
