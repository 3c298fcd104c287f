import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from agentops.testing.stack import wait_until
from tests.turns.notifications.conftest import REFUND
from tests.turns.notifications.servers import links_in
from turns.jobs.queue import enqueue_job
from turns.jobs.running import claim_job
from turns.models import BackgroundJob, Delivery, Notice
from turns.notifications.administering import retry_delivery
from turns.notifications.rounds import call_a_round
from turns.notifications.settings import NotificationSettings
from turns.workers.settings import WorkerSettings

MAIL = """
[notifications]
burst_seconds = 0
timeout_seconds = 120

[notifications.mail]
host = "127.0.0.1"
port = {port}
security = "none"
sender = "agents@example.com"
"""
GIVE_ADDRESSES = (
    "from approvals.models import User\n"
    "for user in User.objects.all(): user.email = f'{user.username}@example.com'; user.save()"
)


def test_mail_outlasts_an_outage_and_what_piled_up_comes_as_one(office, smtp):
    smtp.stop()
    for _ in range(6):
        office.ask()
        office.wait(hours=1)
    assert "Connection refused" in Delivery.objects.first().error
    assert Delivery.objects.filter(attempts__gt=0).count() == 1  # The others wait behind it.
    assert BackgroundJob.objects.count() == 1

    smtp.start()
    office.wait(minutes=10)
    reviews = [each.get_content().count("Review needed") for each in smtp.letters]
    assert sorted(reviews) == [1, 5, 6]
    assert not BackgroundJob.objects.exists()


def test_a_delivery_fails_in_the_end_and_an_admin_can_retry_it(office, smtp, trouble, ada):
    smtp.stop()
    trouble.question(to="rita")
    trouble.question(to="ravi")
    office.wait(hours=23)
    assert {each.status for each in Delivery.objects.all()} == {"queued"}
    office.wait(hours=2)
    assert {each.status for each in Delivery.objects.all()} == {"failed"}

    smtp.start()
    delivery = retry_delivery(Delivery.objects.get(recipient__username="rita").pk, actor=ada)
    [letter] = office.letters()
    assert letter["Message-ID"] == f"<{delivery.pk}@example.com>"


def test_a_delivery_whose_channel_was_removed_fails(office, engine, settings):
    office.share()
    office.ask()
    engine.run_jobs()
    settings.NOTIFICATIONS = NotificationSettings()
    office.wait()
    assert Delivery.objects.get().error == "agentops.toml no longer has this channel."


def test_old_deliveries_and_notices_are_forgotten(office, trouble, clock):
    trouble.question()
    office.wait()
    for days in (29, 2):
        clock.advance(days=days)
        office.engine.run("refund", **REFUND)
        office.wait()
        assert Delivery.objects.filter(about="1 question").exists() == (days == 29)
        assert Notice.objects.filter(kind="question").exists() == (days == 29)


def test_rounds_take_one_worker_however_many_ask_at_once(transactional_db):
    together = Barrier(4)

    def take(_):
        together.wait()
        try:
            return claim_job()
        finally:
            connection.close()

    for _ in range(4):
        call_a_round()
    with ThreadPoolExecutor(4) as workers:
        assert len(list(filter(None, workers.map(take, range(4))))) == 1
    other = enqueue_job("Export", "export")
    assert (claim_job(), claim_job()) == (other, None)


def test_a_lone_worker_serves_turns_before_notifications(engine, settings):
    settings.WORKERS = WorkerSettings(processes=1)
    call_a_round()
    engine.submit("refund", **REFUND)
    assert claim_job() is None
    engine.work()
    assert claim_job()


@pytest.mark.processes
@pytest.mark.once
def test_turns_finish_while_the_mail_server_hangs_or_is_down(stack, smtp):
    def refund():
        turn_id = stack.sam.submit("refund", **REFUND)
        stack.wait_for_status(stack.sam, turn_id, "awaiting_approval")
        return turn_id

    def finish(turn_id):
        stack.rita.approve(*stack.rita.pending(turn_id))
        stack.wait_for_status(stack.sam, turn_id, "completed")

    def deliveries():
        return stack.ada.get("deliveries")["results"]

    with (stack.home / "agentops.toml").open("a") as config:
        config.write(MAIL.format(port=smtp.port))
    stack.run("shell", "--command", GIVE_ADDRESSES)
    stack.wait_for_web(stack.start("up", f"--port={stack.port}"))
    with socket.create_server(("127.0.0.1", smtp.port)) as silent:
        silent.settimeout(60)
        first = refund()
        with silent.accept()[0]:
            finish(first)
            finish(refund())
            assert not any(each["error"] for each in deliveries())  # The attempt still hangs.
    wait_until(lambda: any(each["error"] for each in deliveries()), "the attempt to fail")
    finish(refund())

    smtp.start()

    def has_all_gone():
        stack.clock.advance(minutes=1)
        return sum(each.get_content().count("Approved:") for each in smtp.letters) == 3

    wait_until(has_all_gone, "the mail")
    assert all(links_in(each)[0].startswith(stack.url) for each in smtp.letters)
